"""Stored pixels: the formats that both games share."""

import numpy as np

from ...model import Array, DamagedDataError, Texture
from ..dds import dds_file, level_size

#: The format codes that mean the same in both games.
COMMON_CODECS = {0: "BGRA", 2: "BC1", 3: "BC1", 4: "BC2", 5: "BC3"}


def rgba_of_bgra(width: int, height: int, pixels: bytes | memoryview) -> Array:
    stored = np.frombuffer(pixels, np.uint8, 4 * width * height).reshape(height, width, 4)
    rgba = stored.copy()
    rgba[..., 0], rgba[..., 2] = stored[..., 2], stored[..., 0]
    return rgba


def stored_content(codec: str, width: int, height: int, pixels: bytes | memoryview) -> bytes | Array:
    """A DDS file, which Blender decodes itself, or RGBA pixels with their rows in the stored order."""
    if codec.startswith("BC"):
        return dds_file(codec, width, height, pixels)
    size = level_size(codec, width, height)
    if len(pixels) < size:
        raise DamagedDataError(f"a {width} x {height} texture needs {size} bytes, not {len(pixels)}")
    if codec == "R8":
        # A view, since it may yet be thinned.
        grey = np.frombuffer(pixels, np.uint8, size).reshape(height, width, 1)
        return np.broadcast_to(grey, (height, width, 4))
    return rgba_of_bgra(width, height, pixels)


def upright(texture: Texture) -> Texture:
    """The texture with its first stored row at v = 1, where Blender puts that of a DDS file."""
    if isinstance(texture.content, bytes):
        return Texture(f"{texture.name}.dds", texture.content, texture.is_color)
    return Texture(texture.name, texture.content[::-1], texture.is_color)
