"""Split a triangle mesh's edges without opening cracks: to refine it, or to cut it along a contour."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ..model import Array
from .contour import used_vertices
from .edges import edge_ends, edge_keys


class Pieces(NamedTuple):
    """A split mesh. Columns of `points` after the third are carried along, as attributes are."""

    points: Array
    triangles: Array
    #: The triangle of the first mesh that each triangle lies in.
    parents: Array

    @classmethod
    def whole(cls, points: Array, triangles: Array) -> Self:
        return cls(points.astype(np.float64), triangles.astype(np.int64), np.arange(len(triangles)))

    def only(self, chosen: Array) -> "Pieces":
        """The chosen triangles, and the points that they use."""
        used, triangles = used_vertices(self.triangles[chosen], len(self.points))
        return Pieces(self.points[used], triangles.astype(np.int64), self.parents[chosen])


def packed(positions: Array, triangles: Array, attributes: Mapping[str, Array]) -> Pieces:
    """A mesh that carries named attributes along."""
    return Pieces.whole(np.column_stack([positions, *attributes.values()]), triangles)


def unpacked(pieces: Pieces, like: Mapping[str, Array]) -> dict[str, Array]:
    """The attributes of pieces of a mesh that was `packed` with those of `like`."""
    ends = np.cumsum([3, *(np.prod(values.shape[1:], dtype=int) for values in like.values())]).tolist()
    return {
        name: pieces.points[:, start:end].reshape(-1, *values.shape[1:])
        for (name, values), (start, end) in zip(like.items(), pairwise(ends), strict=True)
    }


class _Rows:
    """An array to which rows are added."""

    def __init__(self, first: Array) -> None:
        self._room, self.all = first, first

    def add(self, rows: Array) -> None:
        count, end = len(self.all), len(self.all) + len(rows)
        if end > len(self._room):
            self._room = np.empty((2 * end, *rows.shape[1:]), self.all.dtype)
            self._room[:count] = self.all
        self._room[count:end] = rows
        self.all = self._room[:end]


class _Settled:
    """The triangles that need no more halving, unless a neighbour splits one of their edges."""

    def __init__(self, triangles: Array, parents: Array) -> None:
        self._corners = [_Rows(np.ascontiguousarray(corner)) for corner in triangles.T]
        self._parents, self._stays = _Rows(parents), _Rows(np.ones(len(parents), bool))

    def add(self, triangles: Array, parents: Array) -> None:
        for rows, corner in zip(self._corners, triangles.T, strict=True):
            rows.add(corner)
        self._parents.add(parents)
        self._stays.add(np.ones(len(parents), bool))

    def _rows(self, chosen: Array) -> tuple[Array, Array]:
        return np.column_stack([corner.all[chosen] for corner in self._corners]), self._parents.all[chosen]

    def take_along(self, keys: Array, point_count: int) -> tuple[Array, Array]:
        """Take out those that have one of these edges."""
        is_end = np.zeros(point_count, np.uint8)
        is_end[np.concatenate(edge_ends(keys))] = 1
        first, second, third = (is_end.take(corner.all) for corner in self._corners)
        near = np.flatnonzero((first + second + third > 1) & self._stays.all)
        taken = near[_is_among(edge_keys(self._rows(near)[0]), keys).any(axis=1)]
        self._stays.all[taken] = False
        return self._rows(taken)

    def staying(self) -> tuple[Array, Array]:
        return self._rows(self._stays.all)


def refined(mesh: Pieces, too_long: Callable[[Array, Array], Array], among: Array | None = None) -> Pieces:
    """Halve edges until `too_long(middles, lengths)` holds for none. The first points keep their numbers.

    Only the triangles of the mask `among` are asked.

    A triangle is always halved across its longest edge first (Rivara). Halving only the edges that are
    asked for would make ever thinner slivers, without end, where the wanted size changes in a step.
    """
    among = np.ones(len(mesh.triangles), bool) if among is None else among
    points, settled = _Rows(mesh.points), _Settled(mesh.triangles[~among], mesh.parents[~among])
    triangles, parents = mesh.triangles[among], mesh.parents[among]
    # The edges that have been halved, in ascending order, and the point in the middle of each.
    halved, middle_of = np.zeros((2, 0), np.int64)
    while len(triangles):
        corners = points.all[triangles, :3]
        spans = corners[:, [1, 2, 0]] - corners
        lengths, keys = np.sqrt(np.einsum("ijk,ijk->ij", spans, spans)), edge_keys(triangles)
        middles = (corners[:, [1, 2, 0]] + corners).reshape(-1, 3) / 2
        must_go = _is_among(keys, halved) | too_long(middles, lengths.ravel()).reshape(-1, 3)
        is_busy = must_go[:, 0] | must_go[:, 1] | must_go[:, 2]
        settled.add(triangles[~is_busy], parents[~is_busy])
        busy = np.flatnonzero(is_busy)
        side = lengths[busy].argmax(axis=1)
        longest = keys[busy, side]
        new = np.unique(longest[~_is_among(longest, halved)])
        places = halved.searchsorted(new)
        halved = np.insert(halved, places, new)
        middle_of = np.insert(middle_of, places, len(points.all) + np.arange(len(new)))
        start, end = edge_ends(new)
        points.add((points.all[start] + points.all[end]) / 2)
        neighbours, their_parents = settled.take_along(new, len(points.all))
        halves = _halves(triangles[busy], side, middle_of[halved.searchsorted(longest)])
        triangles = np.vstack([halves, neighbours])
        parents = np.concatenate([parents[busy], parents[busy], their_parents])
    return Pieces(points.all, *settled.staying())


def _is_among(keys: Array, ascending: Array) -> Array:
    if not len(ascending):
        return np.zeros(keys.shape, bool)
    return ascending.take(ascending.searchsorted(keys), mode="clip") == keys


def _halves(triangles: Array, side: Array, middle: Array) -> Array:
    """All first halves and then all second ones, when each triangle gets a point on one of its sides."""
    a, b, c = (triangles[np.arange(len(triangles)), (side + turn) % 3] for turn in range(3))
    return np.vstack([np.column_stack([a, middle, c]), np.column_stack([middle, b, c])])


def cut(mesh: Pieces, values: Array) -> Pieces:
    """Add edges along the line where the points' `values` pass through 0."""
    signs = np.sign(values)[mesh.triangles]
    keys = np.unique(edge_keys(mesh.triangles)[signs * signs[:, [1, 2, 0]] < 0])
    start, end = (values[ends] for ends in edge_ends(keys))
    return _split(mesh, keys, start / (start - end))


def part_above(mesh: Pieces, values: Array) -> Pieces:
    """The part of a mesh where the points' `values` are above 0, cut off along that line."""
    pieces = cut(mesh, values)
    is_above = np.pad(values > 0, (0, len(pieces.points) - len(values)))
    return pieces.only(np.flatnonzero(is_above[pieces.triangles].any(axis=1)))


def level_lines(corners: Array, values: Array) -> tuple[Array, Array]:
    """The segments (k, 2, d) where values (n, 3) pass through 0 in triangles (n, 3, d), and in which."""
    is_above = values > 0
    rows, sides = np.nonzero(is_above != is_above[:, [1, 2, 0]])
    start, end, here = corners[rows, sides], corners[rows, (sides + 1) % 3], values[rows, sides]
    places = start + (end - start) * (here / (here - values[rows, (sides + 1) % 3]))[:, None]
    # A triangle that crosses does so with two edges.
    return places.reshape(-1, 2, corners.shape[2]), rows[::2]


def _split(mesh: Pieces, keys: Array, shares: Array) -> Pieces:
    """Put a new point on each of the sorted edges `keys`, at its share of the way."""
    if not len(keys):
        return mesh
    start, end = (mesh.points[ends] for ends in edge_ends(keys))
    points = np.vstack([mesh.points, start + shares[:, None] * (end - start)])
    lengths = np.linalg.norm((end - start)[:, :3], axis=1) + 1e-30
    triangles, parents, done = mesh.triangles, mesh.parents, []
    while len(triangles):
        edges = edge_keys(triangles)
        found = np.minimum(np.searchsorted(keys, edges), len(keys) - 1)
        marked = keys[found] == edges
        busy = marked.any(axis=1)
        done.append((triangles[~busy], parents[~busy]))
        rows = np.flatnonzero(busy)
        side = np.argmax(lengths[found[rows]] * marked[rows], axis=1)
        triangles = _halves(triangles[rows], side, len(mesh.points) + found[rows, side])
        parents = np.tile(parents[rows], 2)
    return Pieces(points, *map(np.concatenate, zip(*done, strict=True)))


def corner_weights(points: Array, corners: Array) -> Array:
    """How much of each of its (n, 3, 3) triangle's corners a point takes, kept within that triangle."""
    a, b, to = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], points - corners[:, 0]
    aa, ab, bb, ta, tb = (np.einsum("ij,ij->i", *pair) for pair in ((a, a), (a, b), (b, b), (to, a), (to, b)))
    area = np.maximum(aa * bb - ab * ab, 1e-30)
    u, v = (bb * ta - ab * tb) / area, (aa * tb - ab * ta) / area
    return clamped(np.column_stack([1 - u - v, u, v]))


def clamped(weights: Array) -> Array:
    """Corner weights brought back inside their triangle."""
    weights = np.maximum(weights, 0)
    return weights / (weights[:, :1] + weights[:, 1:2] + weights[:, 2:])
