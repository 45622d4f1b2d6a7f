"""A forge's headers and tables."""

import struct
import zlib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ...model import Array, DamagedDataError, WaterError
from ..binary import Reader, map_file

MAGIC = b"scimitar\0"
SHAUN_WHITE_VERSION, RIDERS_VERSION = 26, 27
#: The largest known forge has 767,463.
MAX_ENTRIES = 8_000_000

_TYPE_AT = 16
_NAME_AT = 44
_NAME_SIZE = 128


@dataclass(frozen=True)
class _Layout:
    #: Bytes between the entry count and the number of file sets.
    gap: int
    index_row: np.dtype
    name_row_size: int
    #: Bytes between an entry's offset and its payload.
    entry_header_size: int


_LAYOUTS = {
    26: _Layout(24, np.dtype([("offset", "<i8"), ("id", "<u4"), ("size", "<i4")]), 188, 440),
    27: _Layout(28, np.dtype([("offset", "<i8"), ("id", "<u8"), ("size", "<i4")]), 192, 0),
}


def class_id(name: str) -> int:
    """The number that the engine stores for a class name or a material's label."""
    return zlib.crc32(name.encode())


def forge_version(path: Path) -> int | None:
    """The version that a file states, or None if it does not begin like a forge."""
    try:
        with path.open("rb") as file:
            head = file.read(len(MAGIC) + 4)
    except OSError:
        return None
    if len(head) < len(MAGIC) + 4 or not head.startswith(MAGIC):
        return None
    return int.from_bytes(head[len(MAGIC) :], "little", signed=True)


def version_at(path: Path) -> int | None:
    """The version to read a file or folder by; None if it is no forge, and holds none.

    A forge too damaged to tell goes by its neighbours, so that its own game can say what is wrong with it.
    """
    if not path.is_dir():
        version = forge_version(path)
        if version is not None or path.suffix.lower() != ".forge":
            return version
    versions = {forge_version(file) for file in forges_beside(path).values()}
    if SHAUN_WHITE_VERSION in versions and RIDERS_VERSION not in versions:
        return SHAUN_WHITE_VERSION
    return RIDERS_VERSION if versions else None


def forges_beside(path: Path) -> dict[str, Path]:
    """The .forge files in a folder, or in a file's folder, by their names in lower case."""
    folder = path if path.is_dir() else path.parent
    try:
        files = sorted(folder.iterdir())
    except OSError as error:
        raise WaterError(f"cannot be read ({error.strerror})", folder) from None
    # A copy made by macOS has a "._" file of its own beside each of the game's.
    named = (file for file in files if file.suffix.lower() == ".forge" and not file.name.startswith("._"))
    return {file.name.lower(): file for file in named if file.is_file()}


class Forge:
    """One archive, mapped read-only as `data`. Entries are addressed by their row in its tables."""

    def __init__(self, path: Path, version: int) -> None:
        self.path = path
        self._layout = _LAYOUTS[version]
        self.data = map_file(path)
        try:
            self._read_headers(version)
        except WaterError as error:
            self.close()
            cause = (
                f"the file is cut off or damaged: its header {error.cause}" if error.place else error.cause
            )
            raise DamagedDataError(cause, path, error.place) from None

    def _read_headers(self, version: int) -> None:
        if not MAGIC.startswith(self.data[: len(MAGIC)]):
            raise DamagedDataError("this is not a forge: it does not begin with 'scimitar'")
        reader = Reader(self.data)
        found, reader.offset = reader.unpack("9xiq")
        if found != version:
            known = "26 (Shaun White Skateboarding) and 27 (Riders Republic)"
            raise DamagedDataError(f"a version {found} forge, not {version}; the versions read are {known}")
        self.count, file_sets, reader.offset = reader.unpack(f"i{self._layout.gap}xiq")
        rows, self._index_at, next_set, self._names_at = reader.unpack("i4xqq8xq")
        if file_sets > 1 or next_set > 0:
            raise DamagedDataError("its tables are a chain of file sets, as only other Anvil games have")
        if rows != self.count or not 0 <= rows <= MAX_ENTRIES:
            raise DamagedDataError(f"its headers claim {self.count} and {rows} entries (limit {MAX_ENTRIES})")
        tables = (
            (self._index_at, self._layout.index_row.itemsize),
            (self._names_at, self._layout.name_row_size),
        )
        if any(start < 0 or start + rows * size > len(self.data) for start, size in tables):
            raise DamagedDataError(
                f"the file is cut off: it ends at byte {len(self.data)}, inside its tables"
            )

    @cached_property
    def index(self) -> Array:
        """The `offset`, `id` and `size` of every row."""
        return Reader(self.data, self._index_at).array(self._layout.index_row, self.count)

    @cached_property
    def _by_id(self) -> tuple[memoryview, memoryview]:
        # A memoryview hands out Python integers, which compare exactly where numpy would go through floats.
        ids = self.index["id"].astype(np.uint64)
        return ids.data, ids.argsort().data

    def row_of(self, resource_id: int) -> int | None:
        ids, rows = self._by_id
        after = bisect_right(rows, resource_id, key=ids.__getitem__)
        return rows[after - 1] if after and ids[rows[after - 1]] == resource_id else None

    @property
    def is_cut_off(self) -> bool:
        """Whether some entry lies past the end of the file."""
        room = len(self.data) - self._layout.entry_header_size
        return bool((self.index["offset"] > room - self.index["size"].astype(np.int64)).any())

    def span(self, row: int) -> tuple[int, int]:
        """Where an entry's payload starts and ends in `data`."""
        offset, _, size = self.index.item(row)
        start = offset + self._layout.entry_header_size
        if offset < 0 or size < 0 or start + size > len(self.data):
            raise DamagedDataError(f"the entry lies past the end of the file, at byte {len(self.data)}")
        return start, start + size

    def name(self, row: int) -> str:
        start = self._name_row(row) + _NAME_AT
        return self.data[start : start + _NAME_SIZE].partition(b"\0")[0].decode(errors="replace")

    def type_of(self, row: int) -> int:
        """An entry's class. Version 26 stores 0 throughout."""
        return struct.unpack_from("<I", self.data, self._name_row(row) + _TYPE_AT)[0]

    @cached_property
    def types(self) -> Array:
        """Every entry's class."""
        return self._column(_TYPE_AT, "<u4").copy()

    def name_starts(self, rows: Array) -> Array:
        """The first eight bytes of these entries' names, each as one number."""
        return self._column(_NAME_AT, "<u8")[rows]

    def _column(self, at: int, dtype: str) -> Array:
        """One field of every name row, as a view. The file cannot be closed while such a view is kept."""
        if not self.count:
            return np.zeros(0, dtype)
        return np.ndarray(self.count, dtype, self.data, self._names_at + at, (self._layout.name_row_size,))

    def place(self, row: int) -> str:
        """An entry as a message names it."""
        return f"{self.name(row)} (row {row}, offset {self.index.item(row)[0]})"

    def _name_row(self, row: int) -> int:
        return self._names_at + row * self._layout.name_row_size

    def close(self) -> None:
        self.data.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
