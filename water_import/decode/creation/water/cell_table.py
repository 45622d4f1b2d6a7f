"""The selected cells of a worldspace as one table, with their water and their terrain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....geometry.tiles import neighbours_of
from ....model import Array
from .cells import MARKER
from .land import Land
from .worldspaces import Defaults


@dataclass(frozen=True)
class CellTable:
    """One row for each cell, from south to north and west to east. Heights are in game units."""

    #: `cells.CELL` rows.
    cells: Array
    land: Land
    #: The water's height, NaN in a cell that has none to import, and its type's key.
    levels: Array
    waters: Array
    #: The bed's height in a cell without terrain, NaN where that is unknown.
    assumed_beds: Array
    #: The cells beside which the world may go on, unimported.
    is_cut: Array

    @property
    def grid(self) -> Array:
        return self.land.grid

    @cached_property
    def has_water(self) -> Array:
        return ~np.isnan(self.levels)

    @cached_property
    def neighbours(self) -> Array:
        return neighbours_of(self.grid)

    def only(self, rows: Array) -> "CellTable":
        columns = self.levels, self.waters, self.assumed_beds, self.is_cut
        return CellTable(self.cells[rows], self.land.only(rows), *(column[rows] for column in columns))

    def extent_in_id(self, rows: Array) -> str:
        """What tells a piece that the selection cut from the whole, so that neither replaces the other."""
        if not self.is_cut[rows].any():
            return ""
        (west, south), (east, north) = self.grid[rows].min(axis=0), self.grid[rows].max(axis=0)
        return f":{len(rows)}-in-{west},{south},{east},{north}"

    def depth_at(self, rows: Array, samples: Array) -> Array:
        """The signed depth at samples of cells, in game units; NaN where unknown."""
        depths = self._base_depths.take(rows) - self.land.rise_at(rows, samples)
        if self.land.has_holes.any():
            depths[self.land.is_hidden(rows, samples) & self.land.known.take(rows)] = np.nan
        return depths

    @cached_property
    def _base_depths(self) -> Array:
        return (self.levels - np.where(self.land.known, self.land.bases, self.assumed_beds)).astype(
            np.float32
        )


def is_height(height: float | None) -> bool:
    return height is not None and abs(height) < MARKER


def water_levels(cells: Array, default: float | None) -> tuple[Array, int, int]:
    """Each cell's water height or NaN; how many lack it for want of the default, and how many hide it."""
    stated = np.where(cells["has_water"], cells["height"], np.nan)
    takes_default = np.isposinf(stated)
    levels = np.where(takes_default, np.nan if default is None else default, stated)
    hidden = ~np.isnan(levels) & ~(np.abs(levels) < MARKER)
    # Adding zero makes one level of 0 and -0.
    levels = np.where(hidden, np.nan, levels) + 0.0
    return levels, int(takes_default.sum()) if default is None else 0, int(hidden.sum())


def assumed_beds(levels: Array, land: Land, is_complete: Array, defaults: Defaults) -> Array:
    """The height of the bed in each cell that has no terrain, or NaN.

    Where a world with terrain leaves a cell without, the game lays a floor at the default land height. That
    holds only if no missing master may have the terrain, and it never buries water.
    """
    floor = defaults.land_height
    if floor is None or not is_height(floor) or not land.known.any():
        return np.full(len(levels), np.nan)
    return np.where(is_complete & (levels > floor) & (land.hidden == 0), floor, np.nan)
