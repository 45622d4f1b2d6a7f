"""Take vertices out of those parts of a mesh that are a grid from above, as games' ground and water are."""

from typing import NamedTuple

import numpy as np

from ..model import Array
from .bintree import Bintree, bintree

_CELLS = 32
#: A tile with no more triangles than this has little to lose.
_FEW_TRIANGLES = 32
#: The lattice's step is the least that this share of the triangles has.
_LEAST_SHARE = 0.05


class Thinned(NamedTuple):
    #: Over the same vertices: the new triangles, and the rows of the old ones that stay.
    triangles: Array
    rows: Array


def thinned(
    plan: Array, triangles: Array, values: Array, tolerances: Array, locked: Array, between: bool
) -> Thinned | None:
    """Keep each column of `values` within its tolerance. None if the mesh is not mostly a grid.

    The triangles round a locked vertex stay, and so do all that are not halves of the grid's squares.
    """
    if not (lattice := _lattice(plan, triangles)):
        return None
    x, y, is_on = lattice
    tree, first = bintree(_CELLS), triangles.T
    corners = first.copy()
    usable = np.logical_and.reduce((is_on & ~locked)[corners])
    tolerances = _chequer(x, y, corners, usable, values, tolerances, between)
    rows, tiles, samples, apexes = _in_tiles(tree, x[corners], y[corners], usable)
    if len(rows) < len(triangles) / 2:
        return None

    count = int(tiles.max()) + 1
    slots, ids = samples * count + tiles, np.full((len(tree.places), count), -1, np.int32)
    own = corners[:, rows]
    ids.ravel()[slots] = own
    # In eighths of a turn. A vertex can go only if the tile's triangles reach all round it.
    angles = np.bincount(slots.ravel(), (1 + (samples == apexes)).ravel(), ids.size).reshape(ids.shape)
    present = ids >= 0
    stays = tree.orphans(present) | (present & (angles != np.where(tree.on_border, 4, 8)[:, None]))
    # A tile with two vertices in one place has two layers, or a tear.
    stays[:, tiles[(ids.ravel()[slots] != own).any(axis=0)]] = True
    is_pinned = np.zeros(len(plan) + 1, bool)
    is_pinned[np.delete(corners, rows, axis=1)] = True
    is_pinned[own[stays.ravel()[slots]]] = True
    excess = np.where(is_pinned[ids], np.float32(np.inf), np.float32(0))
    for column, allowed in zip(values.T, tolerances.T, strict=True):
        excess = np.maximum(excess, tree.excess(np.where(present, column[ids], np.nan), allowed[ids]))
    gone = present & (tree.settled(excess, ids) <= 1)

    made, owners = tree.triangles_over(present & ~gone, gone, smallest=False)
    is_gone = np.zeros(len(plan), bool)
    is_gone[ids[gone]] = True
    left = np.flatnonzero(~is_gone[corners].any(axis=0))
    is_turned = (corners[:, left] != first[:, left]).any(axis=0)
    return Thinned(np.vstack([ids[made, owners[:, None]], corners.T[left[is_turned]]]), left[~is_turned])


def _lattice(plan: Array, triangles: Array) -> tuple[Array, Array, Array] | None:
    """Each vertex's nearest place in the lattice, along x and along y, and whether it lies there."""
    xs, ys = (along.astype(float) for along in plan.T[:2])
    width, height = (np.ptp(along[triangles.T], axis=0) for along in (xs, ys))
    squares = width[(np.abs(width - height) < 0.01 * width)]
    if len(squares) < len(triangles) / 2:
        return None
    step = np.quantile(squares[:: len(squares) // 10_000 + 1], _LEAST_SHARE)
    step = squares[np.abs(squares - step) < 0.01 * step].mean()
    in_tiles = np.zeros(len(plan), bool)
    in_tiles[triangles[np.maximum(width, height) < (_CELLS + 0.5) * step]] = True
    places, is_on = [], in_tiles.copy()
    for along in (xs, ys):
        offsets = along - along[in_tiles].min()
        places.append(np.rint(offsets / step * in_tiles).astype(np.int32))
        # Positions have 32 bits, and the step was measured from them.
        is_on &= np.abs(offsets - places[-1] * step) <= 1e-6 * max(offsets[in_tiles].max(), 100)
    return places[0], places[1], is_on


def _chequer(
    x: Array, y: Array, corners: Array, usable: Array, values: Array, tolerances: Array, between: bool
) -> Array:
    """Turn the cells' diagonals in `corners` (3, n) so that they alternate. Returns the tolerances left."""
    xs, ys = x[corners], y[corners]
    is_half = usable & (np.ptp(xs, axis=0) == 1) & (np.ptp(ys, axis=0) == 1)
    wrong = np.flatnonzero(is_half & ((xs + ys).sum(axis=0) % 2 == 0))
    cells = ys[:, wrong].min(axis=0).astype(np.int64) << 32 | xs[:, wrong].min(axis=0)
    order = np.argsort(cells, kind="stable")
    wrong, pairs = wrong[order], np.flatnonzero(np.diff(cells[order]) == 0)
    turns = ((xs + ys)[:, wrong] % 2).argmin(axis=0)
    from_apex = corners[(turns + np.arange(3)[:, None]) % 3, wrong]
    (apex, left, right), (opposite, its_left, its_right) = from_apex[:, pairs], from_apex[:, pairs + 1]
    turnable = (left == its_right) & (right == its_left)
    quads = np.stack([apex, left, opposite, right])
    if between:
        # Turning moves the cell's middle, which may take half of the tolerance.
        twist = np.abs(values[apex] + values[opposite] - values[left] - values[right]) / 2
        turnable &= (twist <= tolerances[quads].min(axis=0) / 2).all(axis=1)
        tolerances = tolerances.copy()
        tolerances[quads[:, turnable]] /= 2
    apex, left, opposite, right = quads[:, turnable]
    corners[:, wrong[pairs[turnable]]] = left, opposite, apex
    corners[:, wrong[pairs[turnable] + 1]] = right, apex, opposite
    return tolerances


def _in_tiles(tree: Bintree, xs: Array, ys: Array, usable: Array) -> tuple[Array, Array, Array, Array]:
    """The rows, tiles, samples (3, n) and right angles of the triangles that the tree has too."""
    column, row = xs.min(axis=0) // _CELLS, ys.min(axis=0) // _CELLS
    xs, ys = xs - column * _CELLS, ys - row * _CELLS
    usable = usable & (np.maximum(xs, ys).max(axis=0) <= _CELLS)
    xs, ys = xs * usable, ys * usable
    usable &= (xs[1] - xs[0]) * (ys[2] - ys[0]) > (ys[1] - ys[0]) * (xs[2] - xs[0])
    # No two of the tree's triangles have the same centre.
    by_centre = np.zeros((3 * _CELLS + 1,) * 2, np.int32)
    by_centre[*tree.places[tree.triangles].sum(axis=1).T] = np.arange(len(tree.triangles))
    match, samples = by_centre[xs.sum(axis=0), ys.sum(axis=0)], ys * (_CELLS + 1) + xs
    for measure in (np.min, np.max, np.sum):
        usable &= measure(samples, axis=0) == measure(tree.triangles, axis=1)[match]
    rows = np.flatnonzero(usable)
    keys = row[rows].astype(np.int64) << 32 | column[rows]
    _, tiles, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_busy = counts > _FEW_TRIANGLES
    rows, tiles = rows[is_busy[tiles]], (np.cumsum(is_busy) - 1)[tiles[is_busy[tiles]]]
    return rows, tiles, samples[:, rows], tree.triangles[match[rows], 0]
