"""The named places of a worldspace: map markers, named cells and placed water with a name of its own."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from ....model import Array, DamagedDataError, Place
from ..files.records import numbers
from ..files.tables import Stored
from ..install.load_order import LoadOrder
from ..install.strings import Names
from .cells import CELL_METRES, CELL_UNITS, MAX_GRID, UNIT, fields_of
from .references import Reference


def map_markers(markers: list[Stored], names: Names, world: str) -> Iterator[Place]:
    """Read map markers as places. Those that share a name are numbered, to tell them apart."""
    seen: Counter[str] = Counter()
    for plugin, offset in markers:
        try:
            fields = plugin.fields(offset)
            position = numbers(fields, b"DATA", "<3f")
            if not position or not all(abs(value) <= MAX_GRID * CELL_UNITS for value in position):
                raise DamagedDataError("its position is missing or out of range")
        except DamagedDataError as error:
            plugin.skip(error, offset)
            continue
        editor_id = plugin.text(fields.get(b"EDID", b""))
        if name := names.display_name(plugin, fields).strip() or editor_id:
            seen[name] += 1
            name = f"{name} {seen[name]}" if seen[name] > 1 else name
            yield Place(name, world, tuple(value * UNIT for value in position), "marker", editor_id)


def named_cells(order: LoadOrder, names: Names, cells: Array, levels: Array, world: str) -> list[Place]:
    """A place for each named cell, at its height in `levels`.

    Of those with one name, the middle one is first.
    """
    by_name: dict[str, list[Place]] = {}
    for row in np.flatnonzero(cells["has_name"]).tolist():
        plugin, fields = order.plugins[cells["position"][row]], fields_of(order, cells[row])
        editor_id = plugin.text(fields.get(b"EDID", b""))
        if name := names.display_name(plugin, fields).strip() or editor_id:
            x, y = ((cells["grid"][row] + 0.5) * CELL_METRES).tolist()
            position = x, y, float(np.nan_to_num(levels[row])) * UNIT
            by_name.setdefault(name, []).append(Place(name, world, position, "cell", editor_id))
    return [place for group in by_name.values() for place in _middle_first(group)]


def _middle_first(places: list[Place]) -> list[Place]:
    x, y = (sum(place.position[axis] for place in places) / len(places) for axis in (0, 1))
    return sorted(places, key=lambda place: abs(place.position[0] - x) + abs(place.position[1] - y))


def named_water(references: Iterable[Reference], world: str) -> list[Place]:
    named = (one for one in references if one.editor_id)
    return [Place(one.editor_id, world, tuple(value * UNIT for value in one.position)) for one in named]


def near_water(places: Iterable[Place], wet: Array, radius: float) -> Iterator[Place]:
    """The places whose square reaches into one of the wet cells."""
    columns, rows = wet[np.argsort(wet[:, 1])].T.astype(np.int64, order="C")
    for place in places:
        west, south, east, north = (int(edge // CELL_METRES) for edge in place.square(radius))
        across = columns[rows.searchsorted(south) : rows.searchsorted(north, "right")]
        if ((across >= west) & (across <= east)).any():
            yield place
