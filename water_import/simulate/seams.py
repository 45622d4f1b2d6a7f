"""Several pieces of water as one mesh, so that they are refined alike where they meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..geometry.rings import border_edges
from ..geometry.splitting import Pieces, refined
from ..model import Array

#: In metres. Points that are much nearer than this are one.
_GRAIN = 0.02
#: Closing a seam on one side can split the other again, but ever less.
_MOST_ROUNDS = 6
_SCATTER = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def _keys(points: Array, shift: float) -> Array:
    """One number for each cell of a grid. Two shifted grids are used, since twins may straddle a line."""
    return np.floor(points[:, :3] / _GRAIN + shift).astype(np.int64).view(np.uint64) @ _SCATTER


def _rim(mesh: Pieces) -> Array:
    return np.unique(border_edges(mesh.triangles))


def twins(mesh: Pieces) -> tuple[Array, Array]:
    """The vertices of the rim that share their place with another, and a number for each one's place."""
    rim = _rim(mesh)
    places = np.arange(len(rim))
    for shift in (0.25, 0.75):
        cell = np.unique(_keys(mesh.points[rim], shift), return_inverse=True)[1]
        first = np.full(len(rim), len(rim))
        np.minimum.at(first, cell, places)
        places = first[cell]
    is_shared = np.bincount(places, minlength=1)[places] > 1
    return rim[is_shared], places[is_shared]


def with_seams_closed(mesh: Pieces) -> Pieces:
    """Halve every edge whose middle is a vertex across a seam, which a wave would lift off that edge."""
    for _ in range(_MOST_ROUNDS):
        edges = border_edges(mesh.triangles)
        rim = mesh.points[np.unique(edges)]
        lies_on_rim = _Places(rim).halve
        start, end = mesh.points[edges[:, 0], :3], mesh.points[edges[:, 1], :3]
        if not lies_on_rim((start + end) / 2, np.linalg.norm(end - start, axis=1)).any():
            break
        mesh = refined(mesh, lies_on_rim)
    return mesh


class _Places:
    def __init__(self, points: Array) -> None:
        self._keys = {shift: np.unique(_keys(points, shift)) for shift in (0.25, 0.75)}

    def halve(self, middles: Array, lengths: Array) -> Array:
        """Whether one of the places halves each of these edges."""
        found = np.zeros(len(middles), bool)
        for shift, known in self._keys.items():
            keys = _keys(middles, shift)
            found |= known[np.searchsorted(known, keys).clip(max=len(known) - 1)] == keys
        return found & (lengths > 4 * _GRAIN)


@dataclass(frozen=True, eq=False)
class Quilt:
    """Meshes laid side by side in one. Their vertices are not merged."""

    mesh: Pieces
    #: Where each mesh's points and triangles begin, and where the last ones end.
    first_points: Array
    first_triangles: Array

    @classmethod
    def of(cls, meshes: Sequence[Pieces]) -> Self:
        first_points = np.cumsum([0, *(len(mesh.points) for mesh in meshes)])
        triangles = [mesh.triangles + first for mesh, first in zip(meshes, first_points, strict=False)]
        whole = Pieces.whole(np.vstack([mesh.points for mesh in meshes]), np.vstack(triangles))
        return cls(whole, first_points, np.cumsum([0, *map(len, triangles)]))

    def taken_apart(self, finer: Pieces) -> list[tuple[Pieces, Array]]:
        """Each mesh's part of a refinement, and its points' indices in that. Its own points come first."""
        count = len(self.first_points) - 1
        triangle_owner = np.searchsorted(self.first_triangles, finer.parents, "right") - 1
        point_owner = np.searchsorted(self.first_points, np.arange(len(finer.points)), "right") - 1
        point_owner[finer.triangles] = triangle_owner[:, None]
        own_index, parts = np.zeros(len(finer.points), np.int64), []
        members = zip(_members(point_owner, count), _members(triangle_owner, count), strict=True)
        for first, (points, triangles) in zip(self.first_triangles, members, strict=False):
            own_index[points] = np.arange(len(points))
            part = Pieces(
                finer.points[points], own_index[finer.triangles[triangles]], finer.parents[triangles] - first
            )
            parts.append((part, points))
        return parts


def _members(owners: Array, count: int) -> list[Array]:
    order = np.argsort(owners, kind="stable")
    return np.split(order, np.searchsorted(owners[order], np.arange(1, count)))
