"""Polygons as convex pieces."""

import numpy as np

from ..model import Array, Mesh
from .rings import cross

#: Physics engines limit a hull's vertices; a prism on 32 corners has 64.
MOST_CORNERS = 32


def ear_clipped(ring: Array) -> Array:
    """Triangles (m, 3) that fill an anticlockwise ring. One that crosses itself is covered roughly."""
    count = len(ring)
    before, after = np.roll(np.arange(count), 1), np.roll(np.arange(count), -1)
    reflex = cross(ring - ring[before], ring[after] - ring) <= 0
    triangles = []
    corner, misses = 0, 0
    while count > 2:
        ear = [before[corner], corner, after[corner]]
        if misses < count and (reflex[corner] or _holds_any(ring[ear], ring[reflex])):
            corner, misses = ear[2], misses + 1
            continue
        triangles.append(ear)
        after[ear[0]], before[ear[2]], reflex[corner] = ear[2], ear[0], False
        for end in (ear[0], ear[2]):
            reflex[end] = cross(ring[end] - ring[before[end]], ring[after[end]] - ring[end]) <= 0
        # Once no ear is left, none will turn up: the rest is clipped unchecked.
        corner, misses, count = after[ear[2]], 0 if misses < count else count, count - 1
    return np.array(triangles, np.int32).reshape(-1, 3)


def _holds_any(triangle: Array, points: Array) -> bool:
    gaps = points[:, None] - triangle
    inside = (cross(triangle[[1, 2, 0]] - triangle, gaps) >= 0).all(axis=1)
    return bool((inside & gaps.any(axis=2).all(axis=1)).any())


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
        return bool(cross(corner - start, end - corner) >= 0)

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
