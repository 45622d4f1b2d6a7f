"""From a resource id to its row, for tables too long for a dict."""

from bisect import bisect_left

import numpy as np

from ...model import Array


class RowIndex:
    def __init__(self, ids: Array) -> None:
        ids = np.ascontiguousarray(ids, np.uint64)
        order = np.argsort(ids)
        # A memoryview hands out Python integers, which compare exactly where numpy would go through floats.
        self._ids = ids[order].data
        self._rows = order.data

    def find(self, resource_id: int) -> int | None:
        at = bisect_left(self._ids, resource_id)
        return self._rows[at] if at < len(self._ids) and self._ids[at] == resource_id else None
