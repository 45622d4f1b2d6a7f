"""What lies in cells: their terrain records, and the references (REFR) that place water."""

import math
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....model import Array, DamagedDataError, Progress, Steps
from ..files.plugin import Plugin
from ..files.records import COMPRESSED, DELETED, DISABLED, Fields, numbers
from ..files.tables import Stored, last_of_each
from ..install.load_order import LoadOrder
from .budget import too_much
from .cell_records import Records, records_in
from .cells import CELL_UNITS, MAX_GRID, Velocity, read_current
from .locator import Locator, Seen

MIN_SCALE, MAX_SCALE = 0.001, 1000.0
MAX_REFERENCES = 50_000
_MAX_PARENTS = 64
_MAP_MARKER_ID, _PLAYER_ID = 0x10, 0x14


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
    def name(self) -> str:
        return f"{self.base.name} {self.key & 0xFFFFFF:06X}"

    @property
    def grid(self) -> tuple[int, int]:
        return int(self.position[0] // CELL_UNITS), int(self.position[1] // CELL_UNITS)


@dataclass(frozen=True)
class Children:
    #: Each cell's winning terrain record as a row of the cell's key, its plugin's position and its offset.
    lands: Array
    water: list[Reference]
    #: The winning record of each map marker, by ascending key.
    markers: list[Stored]
    seen: Seen


class References:
    def __init__(self, order: LoadOrder) -> None:
        self._order = order
        self._locator = Locator(order)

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
        name = plugin.text(fields.get(b"EDID", b"")) or f"Activator {self._order.keys.label(key)}"
        model, bounds = plugin.text(fields.get(b"MODL", b"")), numbers(fields, b"OBND", "<6h", (0,) * 6)
        return Activator(key, name, plugin, plugin.linked(fields, b"WNAM"), model, bounds)

    def read(self, groups: Array, progress: Progress, *, land: bool, water: bool) -> Steps[Children]:
        """What lies in some groups of children."""
        order = self._order
        lands = [np.zeros((0, 4), np.int64)]
        found: dict[int, tuple[Plugin, int, int]] = {}
        markers: dict[int, Stored] = {}
        seen = Seen()
        for records in records_in(order, groups):
            self._note_markers(records, forms := records.bases(order), markers)
            seen.tables.append((records, forms))
            if land:
                terrain = records.tagged(b"LAND")
                lands.append(
                    np.column_stack(
                        [terrain.cells, terrain.positions, terrain.offsets, terrain.starts["flags"]]
                    )
                )
            if water and self.activators:
                found |= self._placing_water(records, forms)
                if len(found) > MAX_REFERENCES:
                    raise too_much(f"more than {MAX_REFERENCES:,} references to placed water")
            yield progress
        winners = np.vstack(lands)
        winners = winners[last_of_each(winners[:, 0])]
        references = yield from self._winning_water(found, seen, progress)
        standing = winners[winners[:, 3] & DELETED == 0, :3]
        return Children(standing, references, [markers[key] for key in sorted(markers)], seen)

    def positions(self, groups: Array) -> Array:
        """Where the references in some groups stand, in game units, less the deleted and the disabled."""
        keys, flags, words = [np.zeros(0, np.int64)], [np.zeros(0, np.uint32)], [np.zeros((0, 3), np.uint32)]
        for records in records_in(self._order, groups):
            references = records.tagged(b"REFR")
            keys.append(references.keys(self._order))
            flags.append(references.starts["flags"])
            words.append(references.words(self._order, np.arange(len(references.offsets)), b"DATA", 3))
        winners = last_of_each(np.concatenate(keys))
        positions = np.vstack(words).view(np.float32)[
            winners[np.concatenate(flags)[winners] & (DELETED | DISABLED) == 0]
        ]
        with np.errstate(invalid="ignore"):
            return positions[(np.abs(positions) < MAX_GRID * CELL_UNITS).all(axis=1)].astype(np.float64)

    def _note_markers(self, records: Records, forms: Array, markers: dict[int, Stored]) -> None:
        is_deleted = records.starts["flags"] & DELETED != 0
        for row in np.flatnonzero((forms == _MAP_MARKER_ID) | is_deleted).tolist():
            plugin = self._order.plugins[records.positions[row]]
            key = plugin.key(int(records.starts["form"][row]))
            if is_deleted[row]:
                markers.pop(key, None)
            else:
                markers[key] = plugin, int(records.offsets[row])

    def _placing_water(self, records: Records, forms: Array) -> dict[int, tuple[Plugin, int, int]]:
        """The plugin, offset and cell of each reference to a water activator, by its key."""
        # Sixteen bits of the object id rule out nearly all, before any form id is translated.
        rows = np.flatnonzero(self._water_ids.take(forms & 0xFFFF))
        found = {}
        for row in rows.tolist():
            plugin = self._order.plugins[records.positions[row]]
            if plugin.key(int(forms[row])) in self.activators:
                offset = int(records.offsets[row])
                found[plugin.key(plugin.header(offset)[3])] = plugin, offset, int(records.cells[row])
        return found

    @cached_property
    def _water_ids(self) -> Array:
        return np.bincount([key & 0xFFFF for key in self.activators], minlength=0x10000) > 0

    def _winning_water(
        self, found: dict[int, tuple[Plugin, int, int]], seen: Seen, progress: Progress
    ) -> Steps[list[Reference]]:
        states = yield from self.states({key: place[:2] for key, place in found.items()}, seen, progress)
        references = []
        for key in sorted(states):
            plugin, offset, cell = found[key]
            try:
                references.append(self._reference(key, plugin, offset, cell, states[key]))
            except DamagedDataError as error:
                plugin.skip(error, offset)
            yield progress
        return references

    def states(
        self, found: dict[int, Stored], seen: Seen, progress: Progress, parentless: Container[int] = ()
    ) -> Steps[dict[int, bool]]:
        """Whether each reference starts enabled, less those that are deleted or overridden elsewhere.

        The fields of those known to be `parentless` are not read again.
        """
        holders = {key: plugin for key, (plugin, _) in found.items()}
        overridden = yield from self._locator.overridden(holders, progress)
        parents, states = {self._order.keys.main << 24 | _PLAYER_ID: True}, {}
        for key, (plugin, offset) in found.items():
            if key not in overridden and not (flags := plugin.header(offset)[2]) & DELETED:
                try:
                    states[key] = (
                        not flags & DISABLED
                        if key in parentless
                        else self._is_enabled((plugin, offset), seen, parents)
                    )
                except DamagedDataError as error:
                    plugin.skip(error, offset)
                if not len(states) % 256:
                    yield progress
        return states

    def _is_enabled(self, record: Stored, seen: Seen, states: dict[int, bool], depth: int = 0) -> bool:
        """The state at the start of the game: the enable parent's if there is one, or else the flag's."""
        plugin, offset = record
        own = not plugin.header(offset)[2] & (DISABLED | DELETED)
        form, flags = numbers(plugin.fields(offset), b"XESP", "<IB", (0, 0))
        parent = plugin.key(form)
        if (
            parent
            and parent not in states
            and depth < _MAX_PARENTS
            and (found := self._locator.winner(parent, seen))
        ):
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
        name, current = plugin.text(fields.get(b"EDID", b"")), read_current(fields)
        return Reference(
            key, plugin, name, cell, base, placement[:3], placement[3:], scale, current, is_enabled
        )
