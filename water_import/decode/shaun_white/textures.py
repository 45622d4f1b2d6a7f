"""TextureMap objects as images that Blender can use."""

import struct
from typing import NamedTuple

import numpy as np

from ...model import Array, DamagedDataError, Texture
from ..anvil import COMMON_CODECS, level_size, rgba_of_bgra
from ..anvil.textures import stored_content, upright
from ..block_compression import decode_pixels
from .archive import Record, Work
from .records import TEXTURE

MAX_SIDE = 4096
MAX_CUBE_SIDE = 2048

_NORMAL_FORMAT = 12
_CODECS = COMMON_CODECS | {_NORMAL_FORMAT: "BC3"}
_CUBE = 2
_HEADER = struct.Struct("<9x2I4x3I52xI")
_PIXELS_AT = _HEADER.size
_ROWS_PER_STEP = 128
_PANORAMA_HEIGHTS = (64, 512)

#: For +X, -X, +Y, -Y, +Z and -Z, the directions in which a Direct3D cube's columns and rows run.
_FACE_RIGHT = np.array([(0, 0, -1), (0, 0, 1), (1, 0, 0), (1, 0, 0), (1, 0, 0), (-1, 0, 0)], np.float32)
_FACE_DOWN = np.array([(0, -1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1), (0, -1, 0), (0, -1, 0)], np.float32)


class FlatMap(NamedTuple):
    """A colour map of scenery, before its pixels are read."""

    name: str
    codec: str
    is_srgb: bool
    width: int
    height: int
    #: Where in the object its pixels begin, and how many bytes they and their smaller levels have.
    start: int
    size: int

    def level_within(self, side: int) -> "FlatMap":
        """Its largest level with no side longer than this, or else the smallest that it holds."""
        own = level_size(self.codec, self.width, self.height)
        width, height = max(self.width // 2, 1), max(self.height // 2, 1)
        if max(self.width, self.height) <= side or own + level_size(self.codec, width, height) > self.size:
            return self._replace(size=own)
        smaller = self._replace(width=width, height=height, start=self.start + own, size=self.size - own)
        return smaller.level_within(side)

    def texture(self, pixels: bytes) -> Texture:
        content = stored_content(self.codec, self.width, self.height, pixels)
        return upright(Texture(self.name, content, self.is_srgb))


def read_flat_map(record: Record) -> FlatMap:
    if record.class_id != TEXTURE:
        raise DamagedDataError(f"{record.name} is named as a texture, but is none")
    width, height, code, _, is_srgb, total = _HEADER.unpack(record.read(0, _PIXELS_AT))
    if code not in _CODECS:
        raise DamagedDataError(f"{record.name} is of texture format {code}, which is not known")
    if not level_size(_CODECS[code], width, height) <= total <= record.size - _PIXELS_AT:
        raise DamagedDataError(f"{record.name} holds too few bytes for {width} x {height} texels")
    return FlatMap(record.name, _CODECS[code], bool(is_srgb), width, height, record.start + _PIXELS_AT, total)


def read_texture(record: Record, role: str) -> Work[Texture]:
    """The largest mip of a `diffuse`, `normal` or `specular` map, or a `cube` as a panorama."""
    width, height, code, dimension, is_srgb, total = _HEADER.unpack(record.read(0, _PIXELS_AT))
    if code not in _CODECS:
        raise DamagedDataError(f"{record.name} is of texture format {code}, which is not known")
    most = MAX_CUBE_SIDE if role == "cube" else MAX_SIDE
    if max(width, height) > most:
        raise DamagedDataError(f"{record.name} claims {width} x {height} texels; the limit is {most} a side")
    if (dimension == _CUBE) != (role == "cube"):
        raise DamagedDataError(f"{record.name} is of the wrong shape for a {role} map")
    face_count = 6 if role == "cube" else 1
    if level_size(_CODECS[code], width, height) * face_count > total:
        raise DamagedDataError(f"{record.name} holds too few bytes for {width} x {height} texels")
    faces = []
    for start in range(_PIXELS_AT, _PIXELS_AT + total - face_count + 1, total // face_count):
        faces.append((yield from _read_face(record, start, code, width, height)))
    pixels = (yield from _panorama(np.stack(faces))) if role == "cube" else faces[0][::-1]
    return Texture(record.name, np.ascontiguousarray(pixels), is_color=bool(is_srgb) and role != "normal")


def _read_face(record: Record, start: int, code: int, width: int, height: int) -> Work[Array]:
    strips = []
    for top in range(0, height, _ROWS_PER_STEP):
        rows = min(_ROWS_PER_STEP, height - top)
        stored = yield from record.fetch(start, level_size(_CODECS[code], width, rows))
        if _CODECS[code] == "BGRA":
            strip = rgba_of_bgra(width, rows, stored)
        else:
            strip = decode_pixels(_CODECS[code], width, rows, stored)
        strips.append(_repacked_normals(strip) if code == _NORMAL_FORMAT else strip)
        start += len(stored)
    return np.concatenate(strips)


def _repacked_normals(pixels: Array) -> Array:
    """A normal map in the usual channels. The game keeps X in alpha and Y in green, and no Z."""
    x, y = pixels[..., 3], pixels[..., 1]
    z = np.sqrt(np.maximum(0, 1 - (x / 127.5 - 1) ** 2 - (y / 127.5 - 1) ** 2))
    return np.stack([x, y, np.rint(127.5 + 127.5 * z).astype(np.uint8), np.full_like(x, 255)], axis=-1)


def _panorama(faces: Array) -> Work[Array]:
    """What Blender's Environment Texture needs to look up the cube by a direction in the cube's own axes."""
    height = int(np.clip(2 * faces.shape[1], *_PANORAMA_HEIGHTS))
    latitudes = ((np.arange(height) + 0.5) / height - 0.5) * np.pi
    longitude = (1 - (np.arange(2 * height) + 0.5) / height) * np.pi
    strips = []
    for latitude in np.array_split(latitudes[:, None], height // 32):
        x, y = np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude)
        strips.append(_cube_texels(faces, np.stack(np.broadcast_arrays(x, y, np.sin(latitude)), axis=-1)))
        yield None
    return np.concatenate(strips)


def _cube_texels(faces: Array, directions: Array) -> Array:
    axis = np.abs(directions).argmax(axis=-1)
    major = np.take_along_axis(directions, axis[..., None], axis=-1)
    face = 2 * axis + (major[..., 0] < 0)
    on_face = directions / np.abs(major)
    row, column = (
        np.clip(((on_face * along[face]).sum(axis=-1) + 1) / 2 * size, 0, size - 1).astype(np.intp)
        for along, size in ((_FACE_DOWN, faces.shape[1]), (_FACE_RIGHT, faces.shape[2]))
    )
    return faces[face, row, column]


def sky_is_along_y(panorama: Array) -> bool:
    """The files do not say which way up a cube is, but a sky is brighter than the ground opposite."""
    light = panorama[..., :3].mean(axis=-1)
    height, width = light.shape
    cap, band = height // 6, slice(height // 3, 2 * height // 3)
    plus_y, minus_y = (light[band, middle - cap : middle + cap] for middle in (width // 4, 3 * width // 4))
    return bool(plus_y.mean() - minus_y.mean() > max(light[-cap:].mean() - light[:cap].mean(), 0) + 1)
