"""Ground with few vertices would bridge narrow water, so it is lowered there."""

from dataclasses import replace
from itertools import product

import numpy as np

from ....geometry.tiles import SAMPLES, SPAN
from ....model import Array
from .cell_table import CellTable
from .cells import UNIT
from .land import SAMPLE_METRES, UNITS_A_STEP, Land
from .placed_shapes import PlacedShape

_CELLS_AT_ONCE = 256


def under_its_water(sheet: CellTable, divisions: Array, ponds: list[PlacedShape]) -> CellTable:
    """The sheet with land that, divided so often, covers no sample that is wet in the game."""
    land = sheet.land
    is_coarse = land.known & (divisions < SPAN) & (land.lowest < land.highest)
    if not is_coarse.any():
        return sheet
    ponds_of: dict[int, list[PlacedShape]] = {}
    for pond in ponds:
        for row in land.index.rows(pond.cells).tolist():
            ponds_of.setdefault(row, []).append(pond)
    has_shore = (land.lowest < sheet.levels) & (sheet.levels <= land.highest)
    has_shore[list(ponds_of)] = True
    rises = land.rises.copy()
    for fineness in np.unique(divisions[is_coarse & has_shore]).tolist():
        alike = np.flatnonzero(is_coarse & has_shore & (divisions == fineness))
        for rows in np.split(alike, range(_CELLS_AT_ONCE, len(alike), _CELLS_AT_ONCE)):
            levels = (_levels(sheet, rows, ponds_of) - land.bases[rows, None, None]) / UNITS_A_STEP
            drops = _drops(land.rises[rows].astype(np.float32), levels.astype(np.float32), SPAN // fineness)
            _lower(land, rises, rows, drops)
    return replace(sheet, land=replace(land, rises=rises))


def _levels(sheet: CellTable, rows: Array, ponds_of: dict[int, list[PlacedShape]]) -> Array:
    """The height of the highest water at each sample, in game units; NaN for none."""
    levels = np.tile(sheet.levels[rows, None, None], (1, SAMPLES, SAMPLES))
    for own, row in zip(levels, rows.tolist(), strict=True):
        for pond in ponds_of.get(row, ()):
            low, high = pond.bounds[:, :2] / SAMPLE_METRES - sheet.grid[row] * SPAN
            (west, south), (east, north) = np.ceil([low, np.floor(high) + 1]).clip(0, SAMPLES).astype(int)
            own[south:north, west:east] = np.fmax(own[south:north, west:east], pond.bounds[0, 2] / UNIT)
    return levels


def _drops(heights: Array, levels: Array, step: int) -> Array:
    """By how much each vertex of a grid on every `step`th sample must sink."""
    squares = np.minimum(np.arange(SAMPLES) // step, SPAN // step - 1)
    east = (np.arange(SAMPLES) / step - squares).astype(np.float32)
    north, corners = east[:, None], heights[:, ::step, ::step]
    south_west, south_east, north_west, north_east = (
        corners.take(squares + y, axis=1).take(squares + x, axis=2) for y, x in product((0, 1), repeat=2)
    )
    # A square may be halved along either diagonal, so the higher of the two surfaces counts.
    twist = south_west + north_east - south_east - north_west
    surface = south_west + (south_east - south_west) * east + (north_west - south_west) * north
    surface += np.maximum(twist * np.minimum(east, north), twist * np.maximum(east + north - 1, 0))
    excess = np.where((heights < levels) & (surface >= levels), np.ceil(surface - levels + 1), 0)
    for axis in (1, 2):
        excess = np.maximum.reduceat(excess, np.arange(0, SPAN, step), axis=axis)
    around = np.pad(excess, ((0, 0), (1, 1), (1, 1)))
    return np.maximum.reduce([around[:, 1:, 1:], around[:, 1:, :-1], around[:, :-1, 1:], around[:, :-1, :-1]])


def _lower(land: Land, rises: Array, rows: Array, drops: Array) -> None:
    """Sink vertices in their own cells, and in the cells that share them."""
    cells, y, x = np.nonzero(drops)
    places = land.grid[rows[cells]] * SPAN + np.column_stack([x, y]) * (SPAN // (drops.shape[1] - 1))
    for nudge in product((0, 1), repeat=2):
        corners = (places - nudge) // SPAN
        found = land.index.find(corners)
        column, row = (places - corners * SPAN)[found >= 0].T
        at = found[found >= 0], row, column
        np.minimum.at(rises, at, land.rises[at] - drops[cells, y, x][found >= 0].astype(np.int16))
