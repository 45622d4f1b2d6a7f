"""Cells (CELL) as the load order leaves them, read without opening what lies in them."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....model import Array, Progress, Steps
from ....model.options import METRES_PER_CREATION_UNIT
from ..files.plugin import Plugin
from ..files.records import DELETED, HEADER_SIZE, PARTIAL, Fields
from ..files.tables import FieldTable, field_tables, last_of_each, rows_of
from ..install.load_order import LoadOrder
from .worldspaces import Worldspace

UNIT = METRES_PER_CREATION_UNIT
CELL_UNITS = 4096
CELL_METRES = CELL_UNITS * UNIT
MAX_GRID = 32767
#: Heights this far from zero are markers: the default height if positive, no visible water if negative.
MARKER = 1e6

#: The lowest x and y and the highest, ends included.
Box = tuple[int, int, int, int]
Velocity = tuple[float, ...]

CELL = np.dtype(
    [
        ("key", np.int64),
        # The winning record, as its plugin's position in the load order and its offset.
        ("position", np.int64),
        ("offset", np.int64),
        ("grid", np.int64, 2),
        # In game units; infinite for the default height, minus infinite for no visible water.
        ("height", np.float64),
        ("water", np.int64),
        # A bit for each quadrant whose land is not drawn: south-west, south-east, north-west, north-east.
        ("hidden", np.uint8),
        # Where a city and its outer world both have a cell, the LAND of the higher rank is taken.
        ("land_rank", np.int8),
        ("is_replaced", bool),
        ("has_grid", bool),
        ("has_water", bool),
        ("has_current", bool),
        ("has_name", bool),
        # Whether the plugin that made it is loaded, and whether a chosen plugin holds it.
        ("has_origin", bool),
        ("is_touched", bool),
        ("is_deleted", bool),
    ],
    align=True,
)
#: The range of a cell's children in one plugin.
GROUP = np.dtype([("position", np.int64), ("cell", np.int64), ("start", np.int64), ("end", np.int64)])

ALL_QUADRANTS = 15
_HAS_WATER = 0x02
_INTERIOR_BLOCK, _INTERIOR_SUB_BLOCK, _BLOCK, _SUB_BLOCK, _CELL_CHILDREN = 2, 3, 4, 5, 6
_TAGS = (b"DATA", b"XCLC", b"XCLW", b"XCWT", b"XWCU", b"EDID", b"FULL")


@dataclass(frozen=True)
class CellSet:
    """The cells of one worldspace, or all interiors."""

    #: `CELL` rows by ascending key, and `GROUP` rows in load order.
    cells: Array
    groups: Array

    def exteriors(self) -> Array:
        """The outdoor cells, from south to north and west to east.

        Of two at one place, the later one wins.
        """
        live = np.flatnonzero(self.cells["has_grid"] & ~self.cells["is_deleted"] & ~self.cells["is_replaced"])
        live = live[np.argsort(self.cells["position"][live], kind="stable")]
        return self.cells.take(live[last_of_each(self.cells["grid"][live] @ (1, 4 * MAX_GRID))])

    def children_of(self, wanted: Array) -> Array:
        """The groups of those cells that are marked as wanted and are not deleted."""
        rows = rows_of(self.cells["key"], self.groups["cell"])
        return self.groups[np.append(wanted & ~self.cells["is_deleted"], True)[rows]]


def in_box(box: Box | None, grid: Array) -> Array:
    if box is None:
        return np.ones(len(grid), bool)
    x, y = grid.T
    return (x >= box[0]) & (y >= box[1]) & (x <= box[2]) & (y <= box[3])


def read_current(fields: Fields) -> Velocity:
    """The linear and the angular velocity of a cell or reference, as six numbers; none if it has neither."""
    entries = fields.get(b"XWCU", b"")
    linear = entries[:12] or fields.get(b"XCVL", b"")[:12]
    angular = entries[16:28] or fields.get(b"XCVR", b"")[:12]
    values = struct.unpack("<6f", linear.ljust(12, b"\0") + angular.ljust(12, b"\0"))
    return values if (linear or angular) and all(map(math.isfinite, values)) else ()


def fields_of(order: LoadOrder, cell: np.void) -> Fields:
    """All the fields of a cell's winning record, which the table has found to be sound."""
    return order.plugins[cell["position"]].fields(int(cell["offset"]))


def read_exteriors(
    order: LoadOrder, world: Worldspace, box: Box | None, progress: Progress
) -> Steps[CellSet]:
    """The persistent cell, and at least the cells in the box."""
    scan = _Scan(order)
    for plugin, start, end in world.children:
        scan.add(plugin, start, end, on_grid=False)
        for block in _blocks(plugin, start, end, _BLOCK, box):
            for sub_block in _blocks(plugin, *block, _SUB_BLOCK, box):
                scan.add(plugin, *sub_block, on_grid=True)
            yield progress
    found = yield from scan.resolve(progress)
    if world.values.hides_land:
        found.cells["hidden"] = ALL_QUADRANTS
    return found


def read_interiors(order: LoadOrder, progress: Progress) -> Steps[CellSet]:
    scan = _Scan(order)
    for plugin in order.plugins:
        for start, end in plugin.top_groups[b"CELL"]:
            for _, first, last in plugin.groups(start, end, _INTERIOR_BLOCK):
                for _, *span in plugin.groups(first, last, _INTERIOR_SUB_BLOCK):
                    scan.add(plugin, span[0], span[1], on_grid=False)
            yield progress
    return (yield from scan.resolve(progress))


def _blocks(
    plugin: Plugin, start: int, end: int, group_type: int, box: Box | None
) -> Iterator[tuple[int, int]]:
    size = 32 if group_type == _BLOCK else 8
    for label, first, last in plugin.groups(start, end, group_type):
        y, x = struct.unpack("<2h", label.to_bytes(4, "little"))
        if box is None or (box[0] // size <= x <= box[2] // size and box[1] // size <= y <= box[3] // size):
            yield first, last


class _Scan:
    """Every version of the cells, gathered in load order."""

    def __init__(self, order: LoadOrder) -> None:
        self._order = order
        self._records: list[int] = []
        self._groups: list[int] = []

    def add(self, plugin: Plugin, start: int, end: int, *, on_grid: bool) -> None:
        position, records, groups = plugin.position, self._records, self._groups
        for tag, flags, form, offset, stop in plugin.entries(start, end):
            if tag == b"CELL":
                records += position, form, offset, flags, on_grid
            elif tag == b"GRUP" and form == _CELL_CHILDREN:
                groups += position, flags, offset + HEADER_SIZE, stop

    def resolve(self, progress: Progress) -> Steps[CellSet]:
        order = self._order
        positions, forms, offsets, flags, on_grid = np.array(self._records, np.int64).reshape(-1, 5).T
        versions = np.zeros(len(forms), CELL)
        versions["position"], versions["offset"] = positions, offsets
        keys = versions["key"] = order.keys_of(positions, forms)
        is_sound = np.zeros(len(forms), bool)
        for run, table in field_tables(order.plugins, positions, offsets, _TAGS):
            self._fill(
                versions[run], table, on_grid[run].astype(bool) & (flags[run] & (DELETED | PARTIAL) == 0)
            )
            is_sound[run] = table.is_sound
            yield progress

        # A partial record only holds children: it wins only where nothing else is known.
        ranks = np.where(flags & DELETED, 2, is_sound * np.where(flags & PARTIAL, 1, 2))
        versions["has_water"] &= ranks == 2
        versions["has_grid"] &= ranks == 2
        versions["is_deleted"] = (flags & DELETED != 0) | (ranks == 0)
        by_rank = np.argsort(ranks, kind="stable")
        cells = versions.take(by_rank[last_of_each(keys[by_rank])])
        rows = cells["key"].searchsorted(keys)
        cells["is_touched"][rows[np.array([plugin.chosen for plugin in order.plugins])[positions]]] = True
        cells["has_origin"][rows[order.have_origin(positions, keys)]] = True
        groups = np.array(self._groups, np.int64).view(GROUP)
        groups["cell"] = order.keys_of(groups["position"], groups["cell"])
        return CellSet(cells, groups)

    def _fill(self, cells: Array, table: FieldTable, on_grid: Array) -> None:
        cells["grid"] = table.values(b"XCLC", "<i4", 2)
        cells["has_grid"] = table.has(b"XCLC") & on_grid
        # The field's upper bytes are noise, and old records end before it.
        cells["hidden"] = table.byte(b"XCLC", 8) & ALL_QUADRANTS
        too_far = (np.abs(cells["grid"]) > MAX_GRID).any(axis=1)
        table.refuse(cells["has_grid"] & too_far, f"its grid position is past the limit of {MAX_GRID}")
        stated = table.values(b"XCLW", "<f4")[:, 0]
        with np.errstate(invalid="ignore"):
            is_height = table.has(b"XCLW") & (np.abs(stated) < MARKER)
            cells["height"] = np.where(is_height, stated, np.where(stated < 0, -np.inf, np.inf))
        cells["water"] = self._order.keys_of(cells["position"], table.values(b"XCWT", "<u4")[:, 0])
        cells["has_water"] = table.values(b"DATA", "u1")[:, 0] & _HAS_WATER != 0
        cells["has_current"] = table.has(b"XWCU")
        cells["has_name"] = table.has(b"EDID") | table.has(b"FULL")
