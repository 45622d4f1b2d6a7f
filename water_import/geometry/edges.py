"""The edges of triangles."""

import numpy as np

from ..model import Array


def edge_keys(triangles: Array) -> Array:
    """One number for the edge from each corner to the next, the same from both of its sides."""
    start = triangles.astype(np.int64)
    end = start[:, [1, 2, 0]]
    return np.minimum(start, end) << 32 | np.maximum(start, end)


def edge_ends(keys: Array) -> tuple[Array, Array]:
    """The lower and the higher vertex of edges, from their `edge_keys`."""
    return keys >> 32, keys & np.int64(0xFFFFFFFF)


def open_edges(triangles: Array) -> tuple[Array, Array]:
    """The directed edges (k, 2) that no neighbouring triangle runs back along, and the triangle of each."""
    starts, ends = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    edge = np.unique(edge_keys(triangles).ravel(), return_inverse=True)[1]
    direction = (starts < ends).astype(np.intp) - (starts > ends)
    surplus = np.bincount(edge, direction).astype(np.intp)
    sides = np.flatnonzero(direction * surplus[edge] > 0)
    which, first = np.unique(edge[sides], return_index=True)
    sides = sides[first].repeat(np.abs(surplus[which]))
    return np.column_stack([starts[sides], ends[sides]]), sides // 3


def outline_edges(positions: Array, triangles: Array) -> tuple[Array, Array]:
    """`open_edges` as seen from above, however the triangles are wound. A ball's outline is its equator."""
    first, second, third = (positions[corner, :2] for corner in triangles.T)
    (ax, ay), (bx, by) = (second - first).T, (third - first).T
    return open_edges(np.where((ax * by < ay * bx)[:, None], triangles[:, ::-1], triangles))
