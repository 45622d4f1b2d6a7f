"""TextureMaps, whose largest levels may lie in entries of their own."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from ...model import DamagedDataError, Texture
from ..anvil import COMMON_CODECS
from ..anvil.textures import stored_content, upright
from ..binary import Reader
from ..dds import MAX_STORED_SIDE, level_size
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
    pixels: memoryview


class _Level(NamedTuple):
    width: int
    height: int
    #: Its CompiledMip, or else the bytes that begin with it.
    source: int | memoryview


@dataclass(frozen=True)
class StoredTexture:
    """A TextureMap of a known format, whose largest levels have not been read yet."""

    install: Install
    entry: Entry
    stored: _TextureMap

    @property
    def size(self) -> tuple[int, int]:
        return self.stored.width, self.stored.height

    def as_stored(self) -> Texture | None:
        """Its largest level that can be read and is within the limit. Plain pixels have v = 0 first."""
        width, height = self.size
        if width * height > MAX_TEXELS:
            cause = f"it has {width} x {height} texels; a smaller level is used"
            self.install.warn(self.entry, f"{cause}, within the limit of {MAX_TEXELS:,}")
        return self._first_sound(
            [level for level in self._levels() if level.width * level.height <= MAX_TEXELS]
        )

    def upright(self, side: int) -> Texture | None:
        """Its largest level with no longer side than this, or else its smallest. The first row is on top."""
        levels = self._levels()
        within = [level for level in levels if max(level.width, level.height) <= side]
        texture = self._first_sound(within or levels[-1:])
        return texture and upright(texture)

    def _levels(self) -> list[_Level]:
        """The texture's mip levels, the largest first. A first one that is cut short is among them."""
        stored, levels, pixels = self.stored, [], self.stored.pixels
        for number in range(max(self.size).bit_length()):
            width, height = max(1, stored.width >> number), max(1, stored.height >> number)
            size = level_size(_CODECS[stored.format], width, height)
            if number < len(stored.external):
                levels.append(_Level(width, height, stored.external[number]))
            elif number == len(stored.external) or size <= len(pixels):
                levels.append(_Level(width, height, pixels))
                pixels = pixels[size:]
            else:
                break
        return levels

    def _first_sound(self, levels: list[_Level]) -> Texture | None:
        for width, height, source in levels:
            pixels: bytes | memoryview | None
            if isinstance(source, int):
                pixels = self.install.load(source, "CompiledMip", _read_mip, self.entry)
            else:
                pixels = source
            try:
                if pixels is not None:
                    content = stored_content(_CODECS[self.stored.format], width, height, pixels)
                    return Texture(self.entry.name, content, self.stored.is_srgb)
            except DamagedDataError as error:
                self.install.skip(self.entry, error.cause)
        return None


def open_texture(install: Install, entry: Entry) -> StoredTexture | None:
    return _of_known_format(install, entry, install.read(entry, _read_texture_map))


def load_texture(install: Install, texture_id: int, user: Entry) -> Texture | None:
    """A texture of water, at its full size."""
    entry = install.find(texture_id)
    stored = install.load(texture_id, "TextureMap", _read_texture_map, user, entry)
    opened = entry and _of_known_format(install, entry, stored)
    return opened.as_stored() if opened else None


def _of_known_format(install: Install, entry: Entry, stored: _TextureMap | None) -> StoredTexture | None:
    if stored and stored.format not in _CODECS:
        install.warn(entry, f"texture format {stored.format} is not read; a stand-in is used")
        return None
    return StoredTexture(install, entry, stored) if stored else None


def image_bytes(texture: Texture) -> int:
    """What it takes in Blender, at four bytes a texel."""
    if isinstance(texture.content, bytes):
        return 4 * math.prod(Reader(texture.content, 12).unpack("2I"))
    return texture.content.nbytes


def _read_texture_map(body: bytes) -> _TextureMap:
    reader = Reader(body, 1)
    width, height, texture_format, transfer, external_count = reader.unpack("2I8xI4xI18xI")
    if external_count > _MOST_LEVELS:
        raise DamagedDataError(f"the texture claims {external_count} levels stored apart")
    if not (0 < width <= MAX_STORED_SIDE and 0 < height <= MAX_STORED_SIDE):
        raise DamagedDataError(
            f"a texture claims {width} x {height} texels; the limit is {MAX_STORED_SIDE} a side"
        )
    external = reader.unpack("xQ" * external_count)
    mark, size = reader.unpack("9xI52xI")
    if mark != _COMPILED_TEXTURE:
        raise DamagedDataError("the texture's image is not where it belongs")
    pixels = memoryview(body)[reader.skip(size) : reader.offset]
    return _TextureMap(width, height, texture_format, transfer == 1, external, pixels)


def _read_mip(body: bytes) -> bytes:
    reader = Reader(body, 1)
    return reader.take(reader.u32())
