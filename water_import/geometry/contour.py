"""Cut a triangle mesh along the border between its inside and outside vertices."""

import numpy as np

from ..model import Array

#: By which corners are inside, as bits: the corner that is alone on its side.
_LONE_CORNER = np.array([0, 0, 1, 2, 2, 1, 0, 0])


def cut_triangles(triangles: Array, inside: Array) -> tuple[Array, Array]:
    """The inside part of every triangle, wound as it was, and the edges that were cut.

    New vertex `len(inside) + i` belongs on edge i, which runs from an inside to an outside vertex. An edge
    is listed once for each triangle that it borders.
    """
    corners = inside.view(np.uint8)[triangles]
    cases = corners[:, 0] | corners[:, 1] << 1 | corners[:, 2] << 2
    crossed = np.flatnonzero((cases != 0) & (cases != 7))
    turn = (_LONE_CORNER[cases[crossed], None] + np.arange(3)) % 3
    lone, second, third = np.take_along_axis(triangles[crossed], turn, axis=1).T
    tip = inside[lone]
    edges = np.column_stack([np.tile(lone, 2), np.concatenate([second, third])])
    edges = np.where(np.tile(tip, 2)[:, None], edges, edges[:, ::-1])
    near, far = len(inside) + np.arange(len(edges), dtype=triangles.dtype).reshape(2, -1)
    kept = [
        triangles.compress(cases == 7, axis=0),
        np.column_stack([lone, near, far])[tip],
        np.column_stack([near, second, third])[~tip],
        np.column_stack([near, third, far])[~tip],
    ]
    return np.concatenate(kept), edges


def used_vertices(triangles: Array, count: int) -> tuple[Array, Array]:
    """Which of `count` vertices the triangles use, and the triangles renumbered over only those."""
    used = np.zeros(count, bool)
    used[triangles] = True
    return np.flatnonzero(used), (used.cumsum(dtype=np.int32) - 1).take(triangles)


def grid_triangles(lower_left: Array, row_length: int) -> Array:
    """Two upward triangles for each cell of a grid of vertices, given the cells' lower left vertices."""
    steps = np.array([0, 1, row_length + 1, 0, row_length + 1, row_length], np.int32)
    return (lower_left.astype(np.int32).reshape(-1, 1) + steps).reshape(-1, 3)
