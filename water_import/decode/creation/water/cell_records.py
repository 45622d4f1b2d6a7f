"""The records that lie in cells, as a table of their headers."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from ....model import Array
from ..files.records import COMPRESSED, IGNORED, START, tag_number
from ..install.load_order import LoadOrder

_GROUPS_A_STEP = 2048


@dataclass(frozen=True)
class Records:
    """The records of cells, in load order."""

    positions: Array
    offsets: Array
    cells: Array
    #: Each record's header and the start of its first field, as `records.START`.
    starts: Array

    def tagged(self, tag: bytes) -> "Records":
        return self.only(np.flatnonzero(is_tagged(self.starts, tag)))

    def only(self, rows: Array) -> "Records":
        return Records(*(getattr(self, column.name).take(rows) for column in fields(self)))

    def keys(self, order: LoadOrder) -> Array:
        return order.keys_of(self.positions, self.starts["form"])

    def words(self, order: LoadOrder, rows: Array, tag: bytes, count: int = 1) -> Array:
        """The first 32-bit words of one field of some of the records; zeros where it is absent."""
        words = np.zeros((len(rows), count), np.uint32)
        for position, run in runs_of(self.positions[rows]):
            words[run] = order.plugins[position].leading_words(self.offsets[rows[run]], tag, count)
        return words

    def bases(self, order: LoadOrder) -> Array:
        """The form id of each reference's base, nearly always its first field; 0 for other records."""
        starts, is_reference = self.starts, is_tagged(self.starts, b"REFR")
        is_first = (starts["field"] == tag_number(b"NAME")) & (starts["flags"] & COMPRESSED == 0)
        others = np.flatnonzero(is_reference & ~(is_first & (starts["size"] >= 10)))
        forms = starts["word"] * is_reference
        forms[others] = self.words(order, others, b"NAME")[:, 0]
        return forms


def is_tagged(starts: Array, tag: bytes) -> Array:
    return (starts["tag"] == tag_number(tag)) & (starts["flags"] & IGNORED == 0)


def runs_of(positions: Array) -> list[tuple[int, slice]]:
    """Each plugin's position, and its rows in a column that is in load order."""
    starts = np.flatnonzero(np.diff(positions, prepend=-1)).tolist()
    runs = map(slice, starts, [*starts[1:], len(positions)])
    return list(zip(positions[starts].tolist(), runs, strict=True))


def records_in(order: LoadOrder, groups: Array) -> Iterator[Records]:
    """The records in `cells.GROUP` rows, a table at a time."""
    for first in range(0, len(groups), _GROUPS_A_STEP):
        batch = groups[first : first + _GROUPS_A_STEP]
        starts, ends = batch["start"], batch["end"]
        found = []
        for position, run in runs_of(batch["position"]):
            plugin = order.plugins[position]
            offsets, owners = plugin.records_within(starts[run], ends[run])
            found.append((offsets, owners + run.start, plugin.starts_of(offsets)))
        offsets, rows, headers = (np.concatenate(column) for column in zip(*found, strict=True))
        yield Records(batch["position"][rows], offsets, batch["cell"][rows], headers.view(START))
