"""One quadtree over all water, finer near chosen points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model import Array, WaterError
from .rings import subdivided, winding

MOST_LEAVES = 1_000_000

_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


@dataclass(frozen=True, eq=False)
class Focus:
    """A cell is split while one of `points` (n, 3; Z from the water) is within `reach` of its widths.

    A reach of at least √2 is what keeps neighbouring leaves within one level of each other.
    """

    points: Array
    finest: float
    reach: float = 1.5


@dataclass(frozen=True, eq=False)
class Leaves:
    #: The lowest corner (n, 2) and the width (n,) of each.
    origins: Array
    sizes: Array

    @property
    def corners(self) -> Array:
        """Every leaf's corners, each once."""
        corners = self.origins[:, None] + self.sizes[:, None, None] * _CORNERS
        return np.unique(corners.reshape(-1, 2).round(6), axis=0)

    def bounds(self, bottom: float, top: float) -> Array:
        """Each leaf's box (n, 2, 3), for water that stays between two heights."""
        heights = np.ones((len(self.sizes), 1))
        low = np.hstack([self.origins, heights * bottom])
        return np.stack([low, np.hstack([self.origins + self.sizes[:, None], heights * top])], axis=1)


def quadtree_leaves(region: Array, leaf: float, foci: Sequence[Focus] = ()) -> Leaves:
    """The leaves that cover a region, given as segments. The tree is aligned to the origin."""
    low, high = np.floor(region.min(axis=(0, 1)) / leaf), np.ceil(region.max(axis=(0, 1)) / leaf)
    _check_count((high - low).prod())
    cells = _block(low.astype(int), high.astype(int))
    origins, sizes, size = [], [], leaf
    while len(cells):
        cells = cells[_touch(cells, size, region)]
        near = [_cells_near(focus, size) for focus in foci if size / 2 >= focus.finest * (1 - 1e-9)]
        split = np.isin(_keys(cells), np.concatenate([np.zeros(0, np.int64), *near]))
        origins.append(cells[~split] * size)
        sizes.append(np.full(len(origins[-1]), size))
        cells, size = (cells[split, None] * 2 + _CORNERS).reshape(-1, 2), size / 2
        _check_count(len(cells) + sum(map(len, sizes)))
    return Leaves(np.concatenate(origins), np.concatenate(sizes))


def _check_count(count: float) -> None:
    if count > MOST_LEAVES:
        raise WaterError(f"the surface would need more than {MOST_LEAVES:,} leaves; choose larger ones")


def _block(low: Array, high: Array) -> Array:
    return np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1).T


def _keys(cells: Array) -> Array:
    whole = cells.astype(np.int64)
    return (whole[..., 0] << 32) + whole[..., 1]


def _touch(cells: Array, size: float, region: Array) -> Array:
    """Whether each cell holds some of the region. Sharing only its border does not count."""
    inset = (cells[:, None] + 0.5 + (_CORNERS - 0.5) * 0.999) * size
    wet = (winding(inset.reshape(-1, 2), region) > 0).reshape(-1, 4).any(axis=1)
    outline = subdivided(region, size / 4).mean(axis=1) / size
    within = (abs(outline - outline.round()) > 1e-6).all(axis=1)
    return wet | np.isin(_keys(cells), _keys(np.floor(outline[within])))


def _cells_near(focus: Focus, size: float) -> Array:
    radius = int(np.ceil(focus.reach))
    stencil = _block(np.full(2, -radius), np.full(2, radius + 1))
    points = focus.points[:, None] / size
    cells = np.floor(points[..., :2]) + stencil
    gaps = np.maximum(abs(points[..., :2] - cells - 0.5) - 0.5, 0)
    return _keys(cells[(gaps**2).sum(axis=2) + points[..., 2] ** 2 < focus.reach**2])
