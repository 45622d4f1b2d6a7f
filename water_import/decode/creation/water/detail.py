"""How finely each cell's water and ground are divided, within a budget of vertices."""

from dataclasses import dataclass

import numpy as np

from ....geometry.tiles import SPAN, finest_neighbour
from ....model import Array, Selection, WaterError
from ....model.looks.creation import CreationLook, Fallout4Look
from .cell_table import CellTable
from .cells import CELL_METRES, MARKER, UNIT

MAX_GROUND_VERTICES = 16_000_000

#: The artist may raise Clarity, and see this many times deeper than the game lets one.
_CLARITY = 12
#: Foam and wet sand need the grid in water this shallow, however murky, in game units.
_LEAST_SHORE, _LEAST_SHELF = 2 / UNIT, 8 / UNIT

_SHORE, _SHELF, _DRY, _UNSEEN = range(4)
#: The divisions of each of those classes of cell, from the best that an import can get to the least.
_LADDER = np.array(
    [
        (32, 32, 32, 8),
        (32, 16, 16, 4),
        (32, 8, 8, 2),
        (16, 8, 8, 2),
        (16, 4, 4, 2),
        (8, 4, 4, 2),
        (8, 2, 2, 1),
        (4, 2, 2, 1),
        (2, 1, 1, 1),
        (1, 1, 1, 1),
    ]
)


@dataclass(frozen=True)
class Detail:
    water: Array
    ground: Array
    #: The divisions of a cell that the shore runs through, and what the choice costs of the budget.
    shore: int
    vertices: int


def opaque_depth(look: CreationLook) -> float:
    """The depth, in game units, below which the game shows no more change in this water."""
    values = {**look.drawn, **look.fields}
    if isinstance(look, Fallout4Look):
        deep_range = min(values["Alpha Deep Range"], values["Color Deep Range"], 1)
        return min(abs(values["Depth Amount"]) * (1 - deep_range), MARKER)
    return min(abs(values["Above Water Fog Far"]), MARKER)


def visible_depth(opaque: Array) -> Array:
    """The depth below which nothing changes, even with Clarity raised."""
    return np.maximum(opaque * _CLARITY, _LEAST_SHELF)


def choose_detail(
    sheet: CellTable, opaque: Array, rivers: Array, ponds: Array, budget: float, selection: Selection
) -> Detail:
    """Choose how finely each cell's water is divided.

    `rivers` marks the cells with a flow map and `ponds` those under placed water.
    """
    land = sheet.land
    least, most = sheet.levels - land.highest, sheet.levels - land.lowest
    classes = np.select(
        [
            land.has_holes,
            land.lowest == land.highest,
            ponds,
            ~(most > 0),
            least < np.maximum(opaque, _LEAST_SHORE),
        ],
        [_SHORE, _UNSEEN, _SHORE, _DRY, _SHORE],
        np.where(least < visible_depth(opaque), _SHELF, _UNSEEN),
    )
    gridded = ((most > 0) | land.has_holes) & (classes != _UNSEEN)
    # Paint needs its vertices even on flat ground, unless deep water hides it.
    is_painted = (classes == _UNSEEN) & ~(least >= visible_depth(opaque)) & selection.scenery
    fixed_ground = _fixed_ground(int(land.known.sum()), selection)
    # An open side adds vertices of its own, and those of the horizon's cell or the bare cell beyond it.
    weights = 1 + (~land.known[sheet.neighbours] | (sheet.neighbours < 0)).sum(axis=1, dtype=np.int64)
    for rung in _LADDER:
        ground = rung[np.where(is_painted, _DRY, classes)]
        water = np.where(rivers, rung[_SHORE], np.where(gridded, ground, 1))
        vertices = int((water**2 * weights)[sheet.has_water].sum())
        if selection.ground and not fixed_ground:
            vertices += int((ground * (ground + weights - 1))[land.known].sum())
        if vertices <= budget:
            break
    # A lone square could not be reshaped: deleting any of its vertices would delete all of it.
    least_water = 2 if sheet.has_water.sum() == 1 else 1
    water = np.where(sheet.has_water, np.maximum(water, least_water), 1)
    water = np.where(
        land.known, water, np.maximum(water, finest_neighbour(water * land.known, sheet.neighbours))
    )
    if fixed_ground:
        ground = np.full_like(ground, fixed_ground)
    # A hidden quadrant needs a vertex in the middle of each side.
    at_holes = land.has_holes | (land.has_holes[sheet.neighbours] & (sheet.neighbours >= 0)).any(axis=1)
    return Detail(water, np.maximum(ground, 1 + at_holes), int(rung[_SHORE]), vertices)


def _fixed_ground(cells: int, selection: Selection) -> int:
    """The divisions nearest to the spacing asked for; 0 if none is."""
    if not (selection.ground and selection.ground_spacing):
        return 0
    divisions = 2 ** round(np.log2(np.clip(CELL_METRES / selection.ground_spacing, 1, SPAN)))
    if cells * divisions**2 > MAX_GROUND_VERTICES:
        raise WaterError(
            f"this ground would have {cells * divisions**2:,} vertices, past the limit of "
            f"{MAX_GROUND_VERTICES:,}; raise --ground-spacing, or choose less with --cells"
        )
    return divisions
