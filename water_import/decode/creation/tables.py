"""The fields of many records at once. A world has too many cells to take each apart in Python."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...model import Array, DamagedDataError
from .plugin import Plugin
from .records import MOST_FIELDS, locate_fields, sliding

_RECORDS_A_TABLE = 2048
#: A table this small stays in the processor's cache.
_BYTES_A_TABLE = 2 << 20
#: Lets a field at the very end be read at any width in use.
_PADDING = bytes(2048)


class FieldTable:
    """Some fields of a run of records. A damaged record is reported, and then has no fields."""

    def __init__(
        self,
        records: list[tuple[Plugin, int]],
        payloads: list[bytes | None],
        tags: Sequence[bytes],
        first_only: bool,
    ) -> None:
        self._records = records
        self._data = b"".join([*filter(None, payloads), _PADDING])
        sizes = np.array([-1 if payload is None else len(payload) for payload in payloads])
        self.is_sound = sizes >= 0
        ends = np.cumsum(sizes * self.is_sound)
        self._places, broken = locate_fields(
            sliding(self._data, "<u4"), ends - sizes * self.is_sound, ends, tags, first_only
        )
        self.refuse(broken, f"a field runs past its end, or it holds more than {MOST_FIELDS}")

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

    def refuse(self, damaged: Array, cause: str) -> None:
        for row in np.flatnonzero(damaged & self.is_sound).tolist():
            plugin, offset = self._records[row]
            plugin.skip(DamagedDataError(cause), offset)
            self.is_sound[row] = False


def field_tables(
    plugins: list[Plugin], positions: Array, offsets: Array, tags: Sequence[bytes], first_only: bool = False
) -> Iterator[tuple[slice, FieldTable]]:
    """Tables over records given by their plugin's position and their offset, with the rows each covers."""
    start = 0
    while start < len(offsets):
        run = slice(start, start + _RECORDS_A_TABLE)
        records = list(
            zip([plugins[at] for at in positions[run].tolist()], offsets[run].tolist(), strict=True)
        )
        while records:
            payloads = _payloads(records)
            yield slice(start, start + len(payloads)), FieldTable(records, payloads, tags, first_only)
            start, records = start + len(payloads), records[len(payloads) :]


def _payloads(records: list[tuple[Plugin, int]]) -> list[bytes | None]:
    """The data of as many of the first records as one table takes."""
    payloads: list[bytes | None] = []
    size = 0
    for plugin, offset in records:
        try:
            payloads.append(payload := plugin.payload(offset))
        except DamagedDataError as error:
            plugin.skip(error, offset)
            payloads.append(None)
            continue
        size += len(payload)
        if size > _BYTES_A_TABLE:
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
