"""TextureMaps, whose largest levels may lie in entries of their own."""

from dataclasses import dataclass

import numpy as np

from ...model import Array, DamagedDataError, Texture
from ..anvil import COMMON_CODECS, dds_file, level_size, rgba_of_bgra
from ..binary import Reader
from .install import Entry, Install

MAX_TEXELS = 4096 * 4096
#: Of one import's textures together, at four bytes a texel.
MAX_TEXTURE_BYTES = 512 << 20

_CODECS = COMMON_CODECS | {6: "BC4", 7: "BC5", 10: "BC7", 11: "R8", 12: "R8"}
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
    if install.texture_bytes >= MAX_TEXTURE_BYTES:
        install.skip(user, f"its texture is left out, being past the limit of {MAX_TEXTURE_BYTES >> 20} MB")
        return None
    entry = install.find(texture_id)
    stored = install.load(texture_id, "TextureMap", _read_texture_map, user, entry)
    if stored is None or entry is None:
        return None
    if stored.format not in _CODECS:
        install.warn(entry, f"texture format {stored.format} is not read; a stand-in is used")
        return None
    for level, mip in enumerate((*stored.external, None)):
        pixels = stored.pixels if mip is None else install.load(mip, "CompiledMip", _read_mip, entry)
        width, height = max(1, stored.width >> level), max(1, stored.height >> level)
        if pixels is not None:
            try:
                content = _content(_CODECS[stored.format], width, height, pixels)
            except DamagedDataError as error:
                install.skip(entry, error.cause)
            else:
                install.texture_bytes += 4 * width * height
                return Texture(entry.name, content, stored.is_srgb)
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


def _content(codec: str, width: int, height: int, pixels: bytes) -> bytes | Array:
    if width * height > MAX_TEXELS:
        raise DamagedDataError(f"a texture claims {width} x {height} texels; the limit is {MAX_TEXELS:,}")
    if codec.startswith("BC"):
        return dds_file(codec, width, height, pixels)
    size = level_size(codec, width, height)
    if len(pixels) < size:
        raise DamagedDataError(f"a {width} x {height} texture needs {size} bytes, not {len(pixels)}")
    if codec == "R8":
        return np.frombuffer(pixels, np.uint8, size).reshape(height, width, 1).repeat(4, axis=2)
    return rgba_of_bgra(width, height, pixels)
