"""The fields of many records at once. A world has too many cells to take each apart in Python."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple, cast

import numpy as np

from ....model import Array, DamagedDataError
from ...threads import in_rounds
from .plugin import Plugin
from .records import MOST_FIELDS, field_headers, locate_fields, sliding

_RECORDS_A_TABLE = 2048
#: Terrain records are large: zlib unpacks them without Python's lock, and few of them fill the cache.
_LARGE_RECORDS_A_TABLE = 256
_MOST_BYTES_A_TABLE = 8 << 20
#: Lets a field at the very end be read at any width in use.
_PADDING = bytes(4096)
_BROKEN = f"a field runs past its end, or it holds more than {MOST_FIELDS}"

Stored = tuple[Plugin, int]
Payload = bytes | DamagedDataError


class _Run(NamedTuple):
    """Records that are unpacked together.

    Two lists, since a pair for each record would keep Python's collector busy.
    """

    plugins: list[Plugin]
    offsets: list[int]


class FieldTable:
    """Some fields of a run of records. A damaged record is reported, and then has no fields."""

    def __init__(
        self,
        records: _Run,
        payloads: list[Payload],
        tags: Sequence[bytes],
        first_only: bool,
    ) -> None:
        self._records = records
        self.is_sound = np.fromiter(map(isinstance, payloads, repeat(bytes)), bool, len(payloads))
        for row in np.flatnonzero(~self.is_sound).tolist():
            records.plugins[row].skip(cast(DamagedDataError, payloads[row]), records.offsets[row])
            payloads[row] = b""
        contents = cast(list[bytes], payloads)
        self._data = b"".join([*contents, _PADDING])
        sizes = np.fromiter(map(len, contents), np.int64)
        self._ends = np.cumsum(sizes)
        self._starts = self._ends - sizes
        #: The 32-bit word that begins at each byte of the records.
        self.words = sliding(self._data, "<u4")
        self._places, broken = locate_fields(self.words, self._starts, self._ends, tags, first_only)
        self.refuse(broken, _BROKEN)

    def every_field(self) -> Array:
        """The record, the tag, the size and the start (4, n) of all fields of the sound records, in order."""
        rows = np.flatnonzero((self._starts < self._ends) & self.is_sound)
        at, steps, broken = self._starts[rows], [np.zeros((4, 0), np.int64)], np.zeros(len(self._ends), bool)
        while len(rows) and len(steps) <= MOST_FIELDS:
            tags, sizes, at = field_headers(self.words, at)
            steps.append(np.array([rows, tags, sizes, at], np.int64))
            left = self._ends[rows] - at - sizes
            broken[rows[left < 0]] = True
            rows, at = rows[left > 0], (at + sizes)[left > 0]
        broken[rows] = True
        self.refuse(broken, _BROKEN)
        fields = np.hstack(steps)
        fields = fields[:, self.is_sound[fields[0]]]
        return fields[:, np.argsort(fields[0], kind="stable")]

    def has(self, tag: bytes) -> Array:
        return (self._places[tag][1] > 0) & self.is_sound

    def values(self, tag: bytes, dtype: str, count: int = 1) -> Array:
        """A field's leading values (records, count), zeros where it is absent."""
        starts, sizes = self._places[tag]
        width = np.dtype(dtype).itemsize * count
        self.refuse(self.has(tag) & (sizes < width), f"its {tag.decode()} is shorter than {width} bytes")
        values = sliding(self._data, f"V{width}")[starts].view(dtype).reshape(-1, count)
        values[~self.has(tag)] = 0
        return values

    def byte(self, tag: bytes, offset: int) -> Array:
        """One byte of a field; 0 where the field ends before it."""
        starts, sizes = self._places[tag]
        return np.where(sizes > offset, self.words[starts + offset] & 0xFF, 0)

    def refuse(self, damaged: Array, cause: str) -> None:
        for row in np.flatnonzero(damaged & self.is_sound).tolist():
            self._records.plugins[row].skip(DamagedDataError(cause), self._records.offsets[row])
            self.is_sound[row] = False


def field_tables(
    plugins: list[Plugin], positions: Array, offsets: Array, tags: Sequence[bytes], *, large: bool = False
) -> Iterator[tuple[slice, FieldTable]]:
    """Tables over records given by their plugin's position and their offset, with the rows each covers.

    Large records are unpacked on several threads, and are read no further than the first field wanted.
    """
    size = _LARGE_RECORDS_A_TABLE if large else _RECORDS_A_TABLE
    runs = [
        _Run(
            [plugins[at] for at in positions[start : start + size].tolist()],
            offsets[start : start + size].tolist(),
        )
        for start in range(0, len(offsets), size)
    ]
    unpacked = in_rounds(_payloads, runs) if large and len(runs) > 1 else map(_payloads, runs)
    start = 0
    for records, payloads in zip(runs, unpacked, strict=True):
        while payloads:
            yield slice(start, start + len(payloads)), FieldTable(records, payloads, tags, first_only=large)
            done = len(payloads)
            start, records = start + done, _Run(records.plugins[done:], records.offsets[done:])
            payloads = _payloads(records)


def _payloads(records: _Run) -> list[Payload]:
    """The data of as many of the first records as one table takes."""
    payloads: list[Payload] = []
    size = 0
    for plugin, offset in zip(*records, strict=True):
        try:
            payloads.append(payload := plugin.payload(offset))
            size += len(payload)
        except DamagedDataError as error:
            payloads.append(error.with_traceback(None))
        if size > _MOST_BYTES_A_TABLE:
            break
    return payloads


def last_of_each(keys: Array) -> Array:
    """The row of each key's last appearance, in the order of the keys."""
    return len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]


def rows_of(ascending: Array, keys: Array) -> Array:
    """The row of each key among sorted ones; -1 where it is absent."""
    if not len(ascending):
        return np.full(len(keys), -1)
    rows = np.minimum(ascending.searchsorted(keys), len(ascending) - 1)
    return np.where(ascending[rows] == keys, rows, -1)
