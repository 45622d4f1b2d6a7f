"""Textures as packed images, so that a saved file needs nothing beside it."""

from collections.abc import Callable

import bpy
import numpy as np

from ...model import Array, Texture
from ...storage.png import encode_png
from .colors import set_color_space
from .objects import find_tagged
from .tagged import index_by_tag

KEY = "water_image"


def image_for(texture: Texture) -> bpy.types.Image:
    """The file's one image of this texture. A DDS keeps its own row order: its first row is at v = 1."""
    return made_once(_key_of(texture), lambda: texture)


class Images:
    """`image_for` for thousands of textures: the file's images are gone through only once."""

    def __init__(self) -> None:
        self._stored = index_by_tag(bpy.data.images, KEY)

    def of(self, texture: Texture) -> bpy.types.Image:
        key = _key_of(texture)
        if key not in self._stored:
            self._stored[key] = _new_image(key, texture)
        return self._stored[key]


def made_once(key: str, make: Callable[[], Texture]) -> bpy.types.Image:
    """The image stored under `key`; `make` is called only if the file has none yet."""
    return find_tagged(bpy.data.images, KEY, key) or _new_image(key, make())


def _new_image(key: str, texture: Texture) -> bpy.types.Image:
    # Packed file bytes are decoded only when drawn, which is much quicker than setting `pixels`.
    data = content if isinstance(content := texture.content, bytes) else encode_png(content, level=0)
    # A city's textures take gigabytes, and Blender is about to have its own copy.
    texture.let_go()
    image = packed_image(texture.name, data, texture.is_color)
    image[KEY] = key
    return image


def _key_of(texture: Texture) -> str:
    return f"{texture.digest}/{texture.is_color}"


def packed_image(name: str, data: bytes, is_color: bool = False) -> bpy.types.Image:
    """An image of a file's bytes."""
    image = bpy.data.images.new(name, 1, 1, alpha=True)
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    image.alpha_mode = "CHANNEL_PACKED"
    set_color_space(image, is_color)
    return image


def repack(image: bpy.types.Image, data: bytes) -> bpy.types.Image:
    image.pack(data=data, data_len=len(data))
    image.buffers_free()
    image.update_tag()
    return image


def read_pixels(image: bpy.types.Image) -> Array:
    """An image's values as stored, in rows (height, width, 4) from the bottom. Empty if it cannot be read."""
    pixels = np.empty(len(image.pixels), np.float32)
    if len(pixels):
        image.pixels.foreach_get(pixels)
    return pixels.reshape(image.size[1], image.size[0], 4)
