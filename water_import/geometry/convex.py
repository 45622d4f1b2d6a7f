"""Polygons as convex pieces."""

import numpy as np

from ..model import Array, DamagedDataError, Mesh
from .columns import runs
from .rings import cross, segments_of

#: Physics engines limit a hull's vertices; a prism on 32 corners has 64.
MOST_CORNERS = 32
_MOST_TRAPEZOIDS = 100_000


def trapezoids(ring: Array) -> Mesh:
    """A ring's inside as level strips between the heights of its points. It needs no triangulator."""
    segments = segments_of([ring])
    heights = np.unique(ring[:, 1])
    first, last = np.searchsorted(heights, np.sort(segments[:, :, 1], axis=1)).T
    if (last - first).sum() > 2 * _MOST_TRAPEZOIDS:
        raise DamagedDataError("the outline doubles back too often to be a shore")
    segment, place = runs(last - first)
    strip = first[segment] + place
    start, step = segments[segment, 0], segments[segment, 1] - segments[segment, 0]
    y = heights[np.column_stack([strip, strip + 1])]
    x = start[:, :1] + (y - start[:, 1:]) * step[:, :1] / step[:, 1:]
    # Along each strip, the sides enter and leave the ring in turn.
    order = np.lexsort((x.sum(axis=1), strip))
    positions = np.stack([x[order], y[order], np.zeros_like(x)], axis=2).reshape(-1, 3)
    return Mesh(positions, (np.arange(0, len(positions), 4)[:, None] + (0, 2, 3, 0, 3, 1)).reshape(-1, 3))


def convex_pieces(points: Array, triangles: Array) -> list[Array]:
    """Merge anticlockwise triangles across their longest shared edges, while the pieces stay convex.

    The pieces, and the corners of each, come in an order that depends on their positions alone.
    """
    order = np.lexsort((points[:, 1], points[:, 0]))
    points, triangles = points[order], np.argsort(order)[triangles]
    # The pieces are cycles of directed edges, which a merge splices together.
    following: dict[tuple[int, int], tuple[int, int]] = {}
    for a, b, c in triangles.tolist():
        following |= {(a, b): (b, c), (b, c): (c, a), (c, a): (a, b)}
    shared = [(a, b) for a, b in following if a < b and (b, a) in following]
    shared.sort(key=lambda edge: (-float(((points[edge[0]] - points[edge[1]]) ** 2).sum()), edge))

    def cycle(edge: tuple[int, int]) -> list[tuple[int, int]]:
        edges = [edge]
        while following[edges[-1]] != edge:
            edges.append(following[edges[-1]])
        return edges

    def turns_left(arriving: tuple[int, int], leaving: tuple[int, int]) -> bool:
        start, corner, end = points[[*arriving, leaving[1]]]
        # Two pieces may share two edges in a line. Merging across one would leave the other as a spike.
        return arriving[0] != leaving[1] and bool(cross(corner - start, end - corner) >= 0)

    for a, b in shared:
        left, right = cycle((a, b)), cycle((b, a))
        small = len(left) + len(right) - 2 <= MOST_CORNERS
        if small and turns_left(left[-1], right[1]) and turns_left(right[-1], left[1]):
            following[left[-1]], following[right[-1]] = right[1], left[1]
            del following[a, b], following[b, a]

    pieces, seen = [], set()
    for edge in sorted(following):
        if edge not in seen:
            edges = cycle(edge)
            seen.update(edges)
            pieces.append(points[[start for start, _ in edges]])
    return pieces


def prism(corners: Array, bottom: float, top: float) -> Mesh:
    """The closed solid over a convex, anticlockwise polygon."""
    count = len(corners)
    here = np.arange(count)
    onward = np.roll(here, -1)
    fan = np.column_stack([np.zeros(count - 2, int), here[1:-1], here[2:]])
    walls = np.column_stack([here, onward, onward + count, here, onward + count, here + count]).reshape(-1, 3)
    positions = np.column_stack([np.tile(corners, (2, 1)), np.repeat([bottom, top], count)])
    return Mesh(positions, np.concatenate([fan[:, ::-1], fan + count, walls]))
