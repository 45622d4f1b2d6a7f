"""TextureMaps, whose largest levels may lie in entries of their own."""

from dataclasses import dataclass

import numpy as np

from ...model import DamagedDataError, Texture
from ..anvil import dds_file, level_size
from ..binary import Reader
from .install import Entry, Install

_CODECS = {
    0: "BGRA",
    2: "BC1",
    3: "BC1",
    4: "BC2",
    5: "BC3",
    6: "BC4",
    7: "BC5",
    10: "BC7",
    11: "R8",
    12: "R8",
}
_COMPILED_TEXTURE = 0x13237FE9
_MOST_LEVELS = 15


@dataclass(frozen=True)
class _TextureMap:
    width: int
    height: int
    format: int
    is_srgb: bool
    #: The CompiledMips that hold the first levels. `pixels` begins with the level after them.
    external: tuple[int, ...]
    pixels: bytes


def load_texture(install: Install, texture_id: int, user: Entry) -> Texture | None:
    """A texture's largest level that can be read."""
    entry = install.find(texture_id)
    stored = install.load(texture_id, "TextureMap", _read_texture_map, user, entry)
    if stored is None or entry is None:
        return None
    if stored.format not in _CODECS:
        install.warn(entry, f"texture format {stored.format} is not read; a stand-in is used")
        return None
    for level, mip in enumerate((*stored.external, None)):
        pixels = stored.pixels if mip is None else install.load(mip, "CompiledMip", _read_mip, entry)
        if pixels is not None:
            try:
                return _texture(entry.name, stored, level, pixels)
            except DamagedDataError as error:
                install.skip(entry, error.cause)
    return None


def _read_texture_map(body: bytes) -> _TextureMap:
    reader = Reader(body, 1)
    width, height, texture_format, transfer, external_count = reader.unpack("2I8xI4xI18xI")
    if external_count > _MOST_LEVELS:
        raise DamagedDataError(f"the texture claims {external_count} levels stored apart")
    external = reader.unpack("xQ" * external_count)
    mark, size = reader.unpack("9xI52xI")
    if mark != _COMPILED_TEXTURE:
        raise DamagedDataError("the texture's image is not where it belongs")
    return _TextureMap(width, height, texture_format, transfer == 1, external, reader.take(size))


def _read_mip(body: bytes) -> bytes:
    reader = Reader(body, 1)
    return reader.take(reader.u32())


def _texture(name: str, stored: _TextureMap, level: int, pixels: bytes) -> Texture:
    codec = _CODECS[stored.format]
    width, height = max(1, stored.width >> level), max(1, stored.height >> level)
    if codec.startswith("BC"):
        return Texture(name, dds_file(codec, width, height, pixels), stored.is_srgb)
    size = level_size(codec, width, height)
    if len(pixels) < size:
        raise DamagedDataError(f"a {width} x {height} texture needs {size} bytes, not {len(pixels)}")
    texels = np.frombuffer(pixels, np.uint8, size).reshape(height, width, -1)
    if codec == "R8":
        return Texture(name, texels.repeat(4, axis=2), stored.is_srgb)
    rgba = texels.copy()
    rgba[..., 0], rgba[..., 2] = texels[..., 2], texels[..., 0]
    return Texture(name, rgba, stored.is_srgb)
