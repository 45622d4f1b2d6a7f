"""Walled cities. Each is a world of its own, and its outer world holds a rough stand-in where it lies."""

from dataclasses import dataclass, field

import numpy as np

from ....geometry.tiles import TileIndex
from ....model import Array
from ..files.tables import rows_of
from .cells import CELL_UNITS, CellSet
from .references import References
from .worldspaces import Defaults

#: A city's world also has cells outside its walls, with stand-ins for the country. Such a cell is known by
#: the outer world having many times as many references there, and more than a stand-in of a town takes.
_TIMES_AS_MANY, _MOST_STAND_INS = 4, 16


@dataclass
class Cities:
    """Which of two worlds is shown where."""

    #: The keys of the cities' cells, and the places on the grid that they took and that they left.
    keys: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    taken: Array = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    left: Array = field(default_factory=lambda: np.zeros((0, 2), np.int64))

    def lay_over(
        self, outer: CellSet, city: CellSet, defaults: Defaults, has_own_land: bool, references: References
    ) -> CellSet:
        """The cells of both worlds, with those that are not shown marked as replaced."""
        cells, others = city.exteriors(), outer.exteriors()
        rivals = TileIndex(others["grid"]).find(cells["grid"])
        own, rivalling = (_references_at(one, cells["grid"], references) for one in (city, outer))
        differs = (own > 0) | cells["has_name"] | np.isfinite(cells["height"])
        takes = (rivals < 0) | (differs & (rivalling <= _TIMES_AS_MANY * own + _MOST_STAND_INS))
        self.keys = np.r_[self.keys, city.cells["key"]]
        self.taken = np.vstack([self.taken, cells["grid"][takes]])
        self.left = np.vstack([self.left, cells["grid"][~takes]])

        inner = city.cells.copy()
        inner["is_replaced"] = ~np.isin(inner["key"], cells["key"][takes])
        inner["land_rank"] = np.where(has_own_land & ~inner["is_replaced"], 1, -1)
        inner["water"][inner["water"] == 0] = defaults.water
        if defaults.water_height is not None:
            inner["height"][np.isposinf(inner["height"])] = defaults.water_height
        merged = np.concatenate([outer.cells, inner])
        merged["is_replaced"][rows_of(outer.cells["key"], others["key"][rivals[takes & (rivals >= 0)]])] = (
            True
        )
        groups = np.concatenate([outer.groups, city.groups])
        return CellSet(
            merged[np.argsort(merged["key"], kind="stable")],
            groups[np.argsort(groups["position"], kind="stable")],
        )

    def stand_ins(self, cells: Array, grid: Array) -> Array:
        """Which references give way to the other world, by their cells' keys and their places on the grid."""
        is_left, is_taken = (TileIndex(places).find(grid) >= 0 for places in (self.left, self.taken))
        return np.where(np.isin(cells, self.keys), is_left & ~is_taken, is_taken)


def _references_at(world: CellSet, grid: Array, references: References) -> Array:
    index = TileIndex(grid)
    groups = world.children_of((index.find(world.cells["grid"]) >= 0) | ~world.cells["has_grid"])
    return np.bincount(index.rows(references.positions(groups)[:, :2] // CELL_UNITS), minlength=len(grid))
