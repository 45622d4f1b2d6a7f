"""The references that place scenery and waterfalls, chosen before any mesh is opened."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from itertools import compress

import numpy as np

from ....model import Array, Progress, Steps
from ... import scenery_limits
from ..files.plugin import Plugin
from ..files.records import DELETED, DISABLED
from ..files.tables import FieldTable, field_tables, last_of_each
from ..water.cell_records import Records
from ..water.cells import CELL_UNITS, MAX_GRID
from ..water.context import Context
from ..water.locator import Seen
from .bases import Base, Bases, are_scales

_TAGS = (b"DATA", b"XSCL", b"XMSP", b"XRDS", b"XLIG", b"XESP", b"XPDD")
_ROW = np.dtype(
    [
        ("place", np.float64, 7),
        ("swap", np.int64),
        ("light", np.float64, 3),
        ("stretch", np.float64, 2),
        ("has_parent", bool),
        ("is_sound", bool),
    ],
    align=True,
)

#: Tells from their records, their positions and their reach which references are wanted.
Area = Callable[[Records, Array, Array], Array]


class TooManyError(Exception):
    """The choice holds more objects than an import takes."""


@dataclass(frozen=True, slots=True)
class Placement:
    key: int
    plugin: Plugin
    base: Base
    #: Position in game units, rotation in radians, and scale.
    place: list[float]
    swap: int
    #: Added to a lamp's radius, cone and brightness.
    light: list[float]
    #: Multiplies a decal's width and height.
    stretch: list[float]


class Placements:
    """Serves one read, whose objects it counts."""

    def __init__(self, context: Context, wants: Callable[[Base], bool]) -> None:
        self._context = context
        self._bases = Bases(context)
        self._wants = wants
        self._objects = 0

    def read(
        self, seen: Seen, area: Area | None, whole_cells: Array, progress: Progress
    ) -> Steps[list[Placement]]:
        """The references among those seen that stand when the game starts.

        `whole_cells` are the keys of cells that lie in the area. They show at once if it holds too many.
        """
        context, order = self._context, self._context.order
        if context.selection.scenery:
            tables = [records.tagged(b"REFR") for records, _ in seen.tables]
        else:
            tables = yield from self._candidates(seen, progress)
        if not tables:
            return []
        records, bases, kinds = yield from self._wanted(_stacked(tables), progress)
        objects = np.array([base.objects for base in bases], np.int64)[kinds]
        is_sure = np.isin(records.cells, whole_cells) & (records.starts["flags"] & DISABLED == 0)
        self._check(int(objects[is_sure].sum()))
        rows = yield from self._rows(records, progress)
        is_wanted = rows["is_sound"]
        if area:
            reach = np.array([base.reach for base in bases])[kinds] * rows["place"][:, 6]
            is_wanted = is_wanted & area(records, rows["place"][:, :2], reach)
        records, rows, kinds = records.only(np.flatnonzero(is_wanted)), rows[is_wanted], kinds[is_wanted]
        self._check(count := int(objects[is_wanted].sum()))
        self._objects += count

        keys, plugins = records.keys(order).tolist(), [order.plugins[at] for at in records.positions.tolist()]
        stored = dict(zip(keys, zip(plugins, records.offsets.tolist(), strict=True), strict=True))
        parentless = set(compress(keys, ~rows["has_parent"]))
        states = yield from context.references.states(stored, seen, progress, parentless)
        columns = kinds.tolist(), *(rows[name].tolist() for name in ("place", "swap", "light", "stretch"))
        return [
            Placement(key, plugin, bases[kind], *values)
            for key, plugin, kind, *values in zip(keys, plugins, *columns, strict=True)
            if key in states and (states[key] or context.selection.disabled)
        ]

    def count_actors(self, seen: Seen, area: Area | None) -> int:
        order = self._context.order
        actors = _stacked([records.tagged(b"ACHR") for records, _ in seen.tables])
        winners = np.sort(last_of_each(actors.keys(order)))
        actors = actors.only(winners[actors.starts["flags"][winners] & (DELETED | DISABLED) == 0])
        if not area:
            return len(actors.offsets)
        positions = actors.words(order, np.arange(len(actors.offsets)), b"DATA", 2).view(np.float32)
        positions = np.nan_to_num(positions).clip(-MAX_GRID * CELL_UNITS, MAX_GRID * CELL_UNITS)
        return int(area(actors, positions.astype(np.float64), np.zeros(len(positions))).sum())

    def _candidates(self, seen: Seen, progress: Progress) -> Steps[list[Records]]:
        """Every version of the references that may have a wanted base. Without scenery they are very few."""
        order, ids = self._context.order, np.zeros(0x10000, bool)
        for records, forms in seen.tables:
            pairs = records.positions << 32 | forms
            distinct = np.unique(pairs)
            keys = order.keys_of(distinct >> 32, distinct & 0xFFFFFFFF).tolist()
            wanted = [bool((base := self._bases.get(key)) and self._wants(base)) for key in keys]
            # All versions of a reference share the low bits of its form id.
            ids[records.starts["form"][np.isin(pairs, distinct[np.array(wanted, bool)])] & 0xFFFF] = True
            yield progress
        return [
            records.only(np.flatnonzero(ids.take(records.starts["form"] & 0xFFFF))).tagged(b"REFR")
            for records, _ in (seen.tables if ids.any() else ())
        ]

    def _wanted(self, records: Records, progress: Progress) -> Steps[tuple[Records, list[Base], Array]]:
        """The winning references whose base is wanted, those bases, and the number of each one's."""
        order = self._context.order
        winners = np.sort(last_of_each(records.keys(order)))
        records = records.only(winners[records.starts["flags"][winners] & DELETED == 0])
        keys, kinds, counts = np.unique(
            order.keys_of(records.positions, records.bases(order)), return_inverse=True, return_counts=True
        )
        bases, is_wanted = [], np.zeros(len(keys), bool)
        for at, key in enumerate(keys.tolist()):
            if (base := self._bases.get(key)) and self._wants(base):
                bases.append(base)
                is_wanted[at] = True
            elif key and key >> 24 not in order.loaded and self._context.selection.scenery:
                self._context.report.counts["references to objects of a missing master"] += int(counts[at])
            if not at % 256:
                yield progress
        rows = np.flatnonzero(is_wanted[kinds])
        return records.only(rows), bases, (is_wanted.cumsum() - 1)[kinds[rows]]

    def _rows(self, records: Records, progress: Progress) -> Steps[Array]:
        order, rows = self._context.order, np.zeros(len(records.offsets), _ROW)
        for run, table in field_tables(order.plugins, records.positions, records.offsets, _TAGS):
            with np.errstate(invalid="ignore"):
                _fill(rows[run], table)
            yield progress
        rows["swap"] = order.keys_of(records.positions, rows["swap"])
        return rows

    def _check(self, count: int) -> None:
        if self._objects + count > scenery_limits.MAX_OBJECTS:
            raise TooManyError


def _stacked(tables: list[Records]) -> Records:
    return Records(
        *(np.concatenate([getattr(one, column.name) for one in tables]) for column in fields(Records))
    )


def _fill(rows: Array, table: FieldTable) -> None:
    scales = np.where(table.has(b"XSCL"), table.values(b"XSCL", "<f4")[:, 0], 1)
    rows["place"] = np.column_stack([table.values(b"DATA", "<f4", 6), scales])
    rows["light"] = np.column_stack([table.values(b"XRDS", "<f4"), table.values(b"XLIG", "<f4", 2)])
    stretch = table.values(b"XPDD", "<f4", 2)
    rows["stretch"], rows["has_parent"] = np.where(are_scales(stretch), stretch, 1), table.has(b"XESP")
    rows["swap"] = table.values(b"XMSP", "<u4")[:, 0]
    is_near = (np.abs(np.hstack([rows["place"], rows["light"]])) < MAX_GRID * CELL_UNITS).all(axis=1)
    table.refuse(
        ~(table.has(b"DATA") & is_near & are_scales(scales)),
        "its position, rotation, scale or light is missing, out of range or not a finite number",
    )
    rows["is_sound"] = table.is_sound
    rows["place"][~table.is_sound] = 0
