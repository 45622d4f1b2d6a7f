"""The container of a mesh file (NIF): its header, its strings and its numbered blocks."""

from ....model import DamagedDataError
from ...binary import Reader
from .records import text

MAX_BLOCKS = 1 << 16

_VERSION = 0x14020007
_SKYRIM, _FALLOUT4 = (83, 100), (130, 132, 139)


class Blocks:
    def __init__(self, data: bytes) -> None:
        self._data = data
        reader = Reader(data, data.find(b"\n", 0, 128) + 1)
        if not data.startswith(b"Gamebryo File Format"):
            raise DamagedDataError("this is not a NIF file")
        version, count, stream = reader.unpack("I5xII")
        if version != _VERSION or stream not in (*_SKYRIM, *_FALLOUT4):
            raise DamagedDataError(f"NIF version {version:08X}, {stream} is not Fallout 4's or Skyrim's")
        self.is_fallout = stream in _FALLOUT4
        self.has_packed_partitions = stream > _SKYRIM[0]
        #: Whether shaders list their flags by name.
        self.has_named_flags = stream > 130
        _within_limit(count, "blocks")
        reader.skip(reader.u8() + 4 * (stream > 130))
        for _ in range(3 if stream == 130 else 2):
            reader.skip(reader.u8())
        names = dict(enumerate(sized_text(reader) for _ in range(reader.u16())))
        #: Each block's type by its number.
        self.types = {
            at: names.get(kind & 0x7FFF, "") for at, kind in enumerate(reader.array("<u2", count).tolist())
        }
        sizes = reader.array("<u4", count).tolist()
        strings, _ = reader.unpack("II")
        self._strings = dict(enumerate(sized_text(reader) for _ in range(_within_limit(strings, "strings"))))
        reader.skip(4 * reader.u32())
        self._spans = [(reader.skip(size), reader.offset) for size in sizes]
        self.roots = links(reader)

    def reader(self, link: int) -> Reader:
        return Reader(self._data, *self._spans[link])

    def open(self, link: int, *types: str) -> Reader | None:
        """A reader over a block, if the link names one of these types."""
        return self.reader(link) if self.types.get(link) in types else None

    def string(self, number: int) -> str:
        return self._strings.get(number, "")

    def head(self, block: Reader) -> tuple[str, int]:
        """The name and the first controller, which nodes, shapes and properties begin with."""
        name, extras = block.unpack("iI")
        block.skip(4 * extras)
        return self.string(name), block.i32()


def sized_text(reader: Reader) -> str:
    return text(reader.take(reader.u32()))


def links(reader: Reader) -> list[int]:
    return reader.array("<i4", _within_limit(reader.u32(), "links")).tolist()


def _within_limit(count: int, what: str) -> int:
    if count > MAX_BLOCKS:
        raise DamagedDataError(f"its {count} {what} are past the limit of {MAX_BLOCKS}")
    return count
