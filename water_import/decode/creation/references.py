"""What lies in cells: their terrain records, and the references (REFR) that place water."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...model import Array, DamagedDataError, Progress, Steps
from .cells import CELL_UNITS, MAX_GRID, CellSet, Velocity, read_current
from .load_order import LoadOrder
from .plugin import Plugin
from .records import COMPRESSED, DELETED, DISABLED, IGNORED, Fields, numbers, tag_number, text

MIN_SCALE, MAX_SCALE = 0.001, 1000.0
_MAX_PARENTS = 64
_PLAYER_ID = 0x14
_GROUPS_A_STEP = 4096

#: A record, as its plugin and offset.
Stored = tuple[Plugin, int]


@dataclass(frozen=True)
class Activator:
    """A base object that is a water surface."""

    key: int
    name: str
    plugin: Plugin
    water: int
    model: str
    bounds: tuple[int, ...]


@dataclass(frozen=True)
class Reference:
    key: int
    plugin: Plugin
    editor_id: str
    cell: int
    base: Activator
    #: In game units and radians.
    position: tuple[float, ...]
    rotation: tuple[float, ...]
    scale: float
    current: Velocity
    is_enabled: bool

    @property
    def grid(self) -> tuple[int, int]:
        return int(self.position[0] // CELL_UNITS), int(self.position[1] // CELL_UNITS)


@dataclass
class Children:
    #: The winning terrain record of each cell that has one, by the cell's key.
    lands: dict[int, Stored] = field(default_factory=dict)
    water: list[Reference] = field(default_factory=list)


@dataclass(frozen=True)
class _Records:
    """Many records of one plugin."""

    plugin: Plugin
    offsets: Array
    cells: Array

    def tagged(self, tag: bytes) -> "_Records":
        wanted = np.flatnonzero(self.plugin.words(self.offsets) == tag_number(tag))
        wanted = wanted[self.plugin.words(self.offsets[wanted] + 8) & IGNORED == 0]
        return _Records(self.plugin, self.offsets[wanted], self.cells[wanted])

    @cached_property
    def flags(self) -> Array:
        return self.plugin.words(self.offsets + 8)

    @cached_property
    def keys(self) -> Array:
        return self.plugin.keys(self.plugin.words(self.offsets + 12))

    def find(self, key: int) -> Stored | None:
        found = self.offsets[self.keys == key]
        return (self.plugin, int(found[-1])) if len(found) else None


def _records_in(plugin: Plugin, groups: list[tuple[int, int, int]]) -> _Records:
    cells, starts, ends = np.array(groups, np.int64).reshape(-1, 3).T
    offsets, owners = plugin.records_within(starts, ends)
    return _Records(plugin, offsets, cells[owners])


def _batches(cells: CellSet) -> Iterator[_Records]:
    for plugin, groups in cells.children.items():
        for start in range(0, len(groups), _GROUPS_A_STEP):
            yield _records_in(plugin, groups[start : start + _GROUPS_A_STEP])


def _among(keys: Array, ascending: Array) -> Array:
    """`numpy.isin` without its cost on small arrays, of which a load order has hundreds."""
    return ascending.take(np.searchsorted(ascending, keys), mode="clip") == keys


class References:
    def __init__(self, order: LoadOrder) -> None:
        self._order = order
        self._whole_plugins: dict[Plugin, _Records] = {}

    @cached_property
    def activators(self) -> dict[int, Activator]:
        found: dict[int, Activator] = {}
        for plugin in self._order.plugins:
            for key, flags, offset, end in plugin.top_records(b"ACTI"):
                if flags & DELETED or not (flags & COMPRESSED or plugin.data.find(b"WNAM", offset, end) >= 0):
                    found.pop(key, None)
                    continue
                try:
                    found[key] = self._activator(key, plugin, plugin.fields(offset))
                except DamagedDataError as error:
                    plugin.skip(error, offset)
        return {key: activator for key, activator in found.items() if activator.water}

    def _activator(self, key: int, plugin: Plugin, fields: Fields) -> Activator:
        name = text(fields.get(b"EDID", b"")) or f"Activator {self._order.keys.label(key)}"
        model, bounds = text(fields.get(b"MODL", b"")), numbers(fields, b"OBND", "<6h", (0,) * 6)
        return Activator(key, name, plugin, plugin.linked(fields, b"WNAM"), model, bounds)

    def read(self, cells: CellSet, progress: Progress, *, land: bool, water: bool) -> Steps[Children]:
        children = Children()
        bases = np.array(sorted(self.activators) if water else (), np.int64)
        if not land and not len(bases):
            return children
        found: dict[int, tuple[Plugin, int, int]] = {}
        seen: list[_Records] = []
        for records in _batches(cells):
            plugin = records.plugin
            if land:
                _add_lands(records.tagged(b"LAND"), children.lands)
            if len(bases):
                seen.append(references := records.tagged(b"REFR"))
                names = plugin.keys(plugin.leading_words(references.offsets, b"NAME")[:, 0])
                for index in np.flatnonzero(_among(names, bases)).tolist():
                    offset = int(references.offsets[index])
                    found[plugin.key(plugin.header(offset)[3])] = plugin, offset, int(references.cells[index])
            yield progress
        overridden = yield from self._overridden({key: place[0] for key, place in found.items()}, progress)
        states: dict[int, bool] = {self._order.keys.main << 24 | _PLAYER_ID: True}
        for key, (plugin, offset, cell) in sorted(found.items()):
            is_live = cell not in cells.cells or not cells.cells[cell].is_deleted
            if is_live and key not in overridden and not plugin.header(offset)[2] & DELETED:
                try:
                    is_enabled = self._is_enabled((plugin, offset), seen, states)
                    children.water.append(self._reference(key, plugin, offset, cell, is_enabled))
                except DamagedDataError as error:
                    plugin.skip(error, offset)
                yield progress
        return children

    def positions(self, cells: CellSet) -> Array:
        """Where the cells' references stand, in game units, less the deleted and the disabled."""
        placed: dict[int, Array | None] = {}
        for plugin, groups in cells.children.items():
            references = _records_in(plugin, groups).tagged(b"REFR")
            positions = plugin.leading_words(references.offsets, b"DATA", 3).view(np.float32)
            hidden = (references.flags & (DELETED | DISABLED)).tolist()
            rows = [None if gone else row for gone, row in zip(hidden, positions, strict=True)]
            placed.update(zip(references.keys.tolist(), rows, strict=True))
        positions = np.array([row for row in placed.values() if row is not None]).reshape(-1, 3)
        return positions[(np.abs(positions) < MAX_GRID * CELL_UNITS).all(axis=1)].astype(np.float64)

    def _all_of(self, plugin: Plugin) -> _Records:
        if plugin not in self._whole_plugins:
            groups = [(0, *group) for tag in (b"CELL", b"WRLD") for group in plugin.top_groups[tag]]
            self._whole_plugins[plugin] = _records_in(plugin, groups).tagged(b"REFR")
        return self._whole_plugins[plugin]

    def _overridden(self, holders: dict[int, Plugin], progress: Progress) -> Steps[set[int]]:
        """The references that a later plugin deletes, gives another base or moves to a cell not read."""
        overridden: set[int] = set()
        keys = np.array(sorted(holders), np.int64)
        owners = {key >> 24 for key in holders}
        first = min((plugin.position for plugin in holders.values()), default=len(self._order.plugins))
        for plugin in self._order.plugins[first + 1 :]:
            if plugin.number in owners or not owners.isdisjoint(plugin.master_numbers):
                held = self._all_of(plugin).keys
                again = held[_among(held, keys)].tolist()
                overridden.update(key for key in again if holders[key].position < plugin.position)
                yield progress
        return overridden

    def _winner(self, key: int, seen: Iterable[_Records]) -> Stored | None:
        """Any reference's winning record. It is usually among those seen, which spares reading its master."""
        near = max(filter(None, (records.find(key) for records in seen)), key=_position, default=None)
        for plugin in reversed(self._order.plugins[_position(near) + 1 if near else 0 :]):
            can_hold = key >> 24 == plugin.number or key >> 24 in plugin.master_numbers
            if can_hold and (found := self._all_of(plugin).find(key)):
                return found
        return near

    def _is_enabled(
        self, record: Stored, seen: list[_Records], states: dict[int, bool], depth: int = 0
    ) -> bool:
        """The state at the start of the game: the enable parent's if there is one, or else the flag's."""
        plugin, offset = record
        own = not plugin.header(offset)[2] & (DISABLED | DELETED)
        form, flags = numbers(plugin.fields(offset), b"XESP", "<IB", (0, 0))
        parent = plugin.key(form)
        if parent and parent not in states and depth < _MAX_PARENTS and (found := self._winner(parent, seen)):
            # Set first, so that a ring of parents ends here.
            states[parent] = own
            states[parent] = self._is_enabled(found, seen, states, depth + 1)
        return states[parent] != bool(flags & 1) if parent in states else own

    def _reference(self, key: int, plugin: Plugin, offset: int, cell: int, is_enabled: bool) -> Reference:
        fields = plugin.fields(offset)
        base = self.activators.get(plugin.linked(fields, b"NAME"))
        placement, (scale,) = numbers(fields, b"DATA", "<6f"), numbers(fields, b"XSCL", "<f", (1.0,))
        if base is None:
            raise DamagedDataError("it names two base objects")
        if not placement or not all(map(math.isfinite, placement)):
            raise DamagedDataError("its position or rotation is missing or not a finite number")
        if max(map(abs, placement[:3])) > MAX_GRID * CELL_UNITS or not MIN_SCALE <= scale <= MAX_SCALE:
            raise DamagedDataError(f"its position or its scale ({scale:g}) is out of range")
        name, current = text(fields.get(b"EDID", b"")), read_current(fields)
        return Reference(
            key, plugin, name, cell, base, placement[:3], placement[3:], scale, current, is_enabled
        )


def _position(record: Stored) -> int:
    return record[0].position


def _add_lands(records: _Records, lands: dict[int, Stored]) -> None:
    for cell, offset, flags in zip(
        records.cells.tolist(), records.offsets.tolist(), records.flags.tolist(), strict=True
    ):
        if flags & DELETED:
            lands.pop(cell, None)
        else:
            lands[cell] = records.plugin, offset
