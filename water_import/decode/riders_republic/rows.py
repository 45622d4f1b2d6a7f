"""From a resource id to its row, for tables too long for a dict."""

from bisect import bisect_left

import numpy as np

from ...model import Array

_SCRAMBLE = 0x9E3779B97F4A7C15
_ID_BITS = 64


class RowIndex:
    """A hash table with one row in a slot. Only the few rows that lose their slot need sorting."""

    def __init__(self, ids: Array) -> None:
        ids = np.ascontiguousarray(ids, np.uint64)
        self._shift = _ID_BITS - len(ids).bit_length() - 1
        slots = (ids * np.uint64(_SCRAMBLE) >> np.uint64(self._shift)).view(np.int64)
        rows = np.arange(len(ids), dtype=np.int32)
        table = np.full(1 << _ID_BITS - self._shift, -1, np.int32)
        table[slots] = rows
        others = np.flatnonzero(table[slots] != rows)
        # A memoryview hands out Python integers, which compare exactly where numpy would go through floats.
        self._ids, self._table, self._others = ids.data, table.data, others[np.argsort(ids[others])].data

    def find(self, resource_id: int) -> int | None:
        row = self._table[resource_id * _SCRAMBLE % 2**_ID_BITS >> self._shift]
        if row < 0:
            return None
        if self._ids[row] == resource_id:
            return row
        at = bisect_left(self._others, resource_id, key=self._ids.__getitem__)
        is_found = at < len(self._others) and self._ids[self._others[at]] == resource_id
        return self._others[at] if is_found else None
