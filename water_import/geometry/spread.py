"""Spread scattered values over a grid."""

import numpy as np

from ..model import Array


def spread(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Array:
    """A smooth grid that has the mean of the values in each cell, and elsewhere follows the nearest ones."""
    cells, size = rows * shape[1] + columns, shape[0] * shape[1]
    counts = np.bincount(cells, minlength=size).reshape(shape).astype(np.float32)
    sums = np.bincount(cells, values, size).reshape(shape).astype(np.float32)
    return _filled(sums, counts)


def _filled(sums: Array, counts: Array) -> Array:
    means = sums / np.maximum(counts, 1)
    known = counts > 0
    if known.all() or sums.size == 1:
        return means
    # Growing by a cell at every scale keeps far values from leaking in beside near ones.
    neighbours = _around(known.astype(np.float32))
    means, known = np.where(known, means, _around(means) / np.maximum(neighbours, 1)), neighbours > 0
    coarse = _filled(_halved(means), _halved(known.astype(np.float32)))
    return np.where(known, means, doubled(coarse)[: sums.shape[0], : sums.shape[1]])


def _around(grid: Array) -> Array:
    """The sum of each cell's 3 x 3 neighbourhood."""
    padded = np.pad(grid, 1)
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]


def _halved(grid: Array) -> Array:
    even = np.pad(grid, [(0, side % 2) for side in grid.shape])
    return even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]


def doubled(grid: Array) -> Array:
    """Each cell as four, interpolated between the cells' centres."""
    for _ in range(2):
        padded = np.pad(grid, [(1, 1), (0, 0)], mode="edge")
        halves = np.stack([padded[:-2], padded[2:]], axis=1)
        grid = (grid[:, None] + (halves - grid[:, None]) / 4).reshape(-1, grid.shape[1]).T
    return grid
