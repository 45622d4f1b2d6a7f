"""One mesh over land that reaches far: tiles that grow with distance, each with only the triangles it needs.

Places are whole numbers of the finest spacing, east and north. A box is its lowest and its highest place.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..model import Array
from .bintree import Bintree, bintree


@dataclass(frozen=True, eq=False)
class Tiles:
    """Squares that do not overlap, of `cells` cells a side. Neighbours' steps differ by two times at most."""

    #: The south-west corner (n, 2) of each, and the distance (n,) between its samples, a power of two.
    corners: Array
    steps: Array
    cells: int

    def places(self) -> tuple[Array, Array]:
        """The x (n, 1, columns) and the y (n, rows, 1) of all samples. Together they broadcast."""
        x, y = self.corners.T[..., None] + self.steps[:, None] * np.arange(self.cells + 1, dtype=np.int64)
        return x[:, None], y[..., None]

    def distances(self, boxes: Array) -> Array:
        """How far each sample (n, rows, columns) lies from the nearest of the boxes (m, 2, 2)."""
        x, y = self.places()
        nearest = np.full((len(self.steps), self.cells + 1, self.cells + 1), np.inf, np.float32)
        for low, high in boxes:
            gaps = (along - along.clip(low[axis], high[axis]) for axis, along in enumerate((x, y)))
            np.minimum(nearest, sum(gap.astype(np.float32) ** 2 for gap in gaps), out=nearest)
        return np.sqrt(nearest)

    def cells_in(self, boxes: Array) -> Array:
        """Which cells (n, rows, columns) have their middles in any of the boxes (m, 2, 2)."""
        x, y = (along + self.steps[:, None, None] / 2 for along in self.places())
        x, y = x[..., :-1], y[:, :-1]
        inside = np.zeros((len(self.steps), self.cells, self.cells), bool)
        for (west, south), (east, north) in boxes:
            inside |= ((west < x) & (x < east)) & ((south < y) & (y < north))
        return inside


class Land(NamedTuple):
    #: Each vertex as a place and a height, and as an index into a flattened array of all samples.
    positions: Array
    samples: Array
    #: The triangles, which face up and come tile by tile, and the tile of each.
    triangles: Array
    tiles: Array
    #: By how much the tolerances were multiplied to stay within the budget; 1 if they hold.
    coarsening: float


def tiles_around(
    near: Array, world: Array, cells: int = 128, reach: float = 2.0, largest_step: int = 0
) -> Tiles:
    """Tiles over the box `world`, counted from its lowest corner.

    A tile is split while one of the boxes `near` (m, 2, 2) is within `reach` of its sides. A reach of 1.5
    or more keeps neighbours within two times of each other.
    """
    near, (low, high) = np.asarray(near), np.asarray(world, np.int64)
    step = largest_step or 1 << int(((high - low).max() - 1) // cells).bit_length()
    corners = np.mgrid[low[0] : high[0] : step * cells, low[1] : high[1] : step * cells].reshape(2, -1).T
    leaves, steps = [], []
    while len(corners):
        side = step * cells
        gaps = np.maximum(near[:, 0] - corners[:, None] - side, corners[:, None] - near[:, 1]).clip(0)
        splits = (np.linalg.norm(gaps, axis=2) < reach * side).any(axis=1) & (step > 1)
        leaves.append(corners[~splits])
        steps.append(np.full(len(leaves[-1]), step, np.int64))
        quarters = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * (side // 2)
        corners, step = (corners[splits, None] + quarters).reshape(-1, 2), step // 2
        corners = corners[(corners < high).all(axis=1)]
    return Tiles(np.concatenate(leaves).astype(np.int64), np.concatenate(steps), cells)


def mesh_land(
    tiles: Tiles,
    heights: Array,
    tolerances: Array | float,
    holes: Array | None = None,
    most_triangles: int = 1_000_000,
) -> Land:
    """One welded mesh that is within its tolerance of each of the `heights` (tiles, rows, columns).

    Where tiles meet, the coarser one's border counts for both. The cells that are `holes` get no triangles,
    and every sample on their rim is a vertex, so that another mesh can meet it. An infinite tolerance
    says that a sample does not matter.
    """
    tree, count = bintree(tiles.cells), len(tiles.steps)
    x, y = tiles.places()
    ids = _by_sample((y - y.min()) * (x.max() - x.min() + 1) + x - x.min())
    values = _by_sample(heights).astype(np.float32)
    _join_borders(tree, tiles.steps, ids, values)
    allowed = _by_sample(np.broadcast_to(np.asarray(tolerances, np.float32), heights.shape))
    holes = np.zeros((count, tiles.cells, tiles.cells), bool) if holes is None else holes
    touches_land = _by_sample(_corners_of(~holes))
    excess = tree.excess(values, np.where(touches_land, allowed, np.float32(np.inf)))
    excess[_on_rim(tree, ids, _by_sample(_corners_of(holes)), touches_land)] = np.inf
    excess = tree.settled(excess, ids)

    # A mesh has fewer than two triangles for each vertex.
    wanted, most = excess[(excess > 1) & touches_land], most_triangles // 2
    limit = float(np.partition(wanted, -most - 1)[-most - 1]) if len(wanted) > most else 1.0
    kept = (excess > limit) | (excess == np.inf)
    samples, owners = tree.triangles_over(kept, ~kept, smallest=True)
    column, row = (tree.places[samples].sum(axis=1) // 3).T
    is_land = ~holes[owners, row, column]
    samples, owners = samples[is_land], owners[is_land]

    is_used = np.zeros_like(kept)
    is_used[samples, owners[:, None]] = True
    _, firsts, vertices = np.unique(ids[is_used], return_index=True, return_inverse=True)
    numbers = np.zeros(ids.shape, np.int32)
    numbers[is_used] = vertices
    sample, tile = (index[firsts] for index in np.nonzero(is_used))
    places = tiles.corners[tile] + tree.places[sample] * tiles.steps[tile, None]
    positions = np.column_stack([places, values[sample, tile]])
    return Land(positions, tile * len(ids) + sample, numbers[samples, owners[:, None]], owners, limit)


def _by_sample(grids: Array) -> Array:
    return grids.reshape(len(grids), -1).T


def _corners_of(cells: Array) -> Array:
    """Which samples are a corner of one of the cells."""
    padded = np.pad(cells, ((0, 0), (1, 1), (1, 1)))
    return padded[:, 1:, 1:] | padded[:, 1:, :-1] | padded[:, :-1, 1:] | padded[:, :-1, :-1]


def _on_rim(tree: Bintree, ids: Array, touches_hole: Array, touches_land: Array) -> Array:
    """The samples between a hole and land, which may lie in two tiles."""
    rim, border = touches_hole & touches_land, tree.on_border
    both = np.intersect1d(ids[border][touches_hole[border]], ids[border][touches_land[border]])
    rim[border] = np.isin(ids[border], both)
    return rim


def _join_borders(tree: Bintree, steps: Array, ids: Array, values: Array) -> None:
    """Give shared samples one height, and lay those that a coarser neighbour lacks on its straight edge."""
    border = np.ix_(np.flatnonzero(tree.on_border), np.argsort(-steps, kind="stable"))
    _, firsts, shared, uses = np.unique(
        ids[border].T, return_index=True, return_inverse=True, return_counts=True
    )
    shared = shared.reshape(len(steps), -1).T
    values[border] = values[border].T.ravel()[firsts][shared]
    is_shared = np.zeros(ids.shape, bool)
    is_shared[border] = uses[shared] > 1
    for axis in (0, 1):
        for at in (0, tree.cells):
            side = np.flatnonzero(tree.places[:, axis] == at)
            before, odd, after = side[:-1:2], side[1::2], side[2::2]
            lacking = is_shared[before] & is_shared[after] & ~is_shared[odd]
            values[odd] = np.where(lacking, (values[before] + values[after]) / 2, values[odd])
