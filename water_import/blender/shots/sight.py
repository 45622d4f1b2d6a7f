"""What rays meet in the scene round one place. Lengths are the scene's metres."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from mathutils.bvhtree import BVHTree

from ...geometry.clustering import clustered
from ...model import Array, Mesh
from ...model.mesh import joined

UP = np.array([0.0, 0.0, 1.0])
#: Detail smaller than this share of its distance is left out, and still more from `_FAR` metres on.
_FINEST, _FAR = 1 / 70, 300.0


class Kind(IntEnum):
    NOTHING = 0
    WATER = 1
    FALL = 2
    LAND = 3
    SCENERY = 4
    #: What the artist has selected.
    CHOSEN = 5


class Hits(NamedTuple):
    """For each ray. One that meets nothing ends far away."""

    kind: Array
    distance: Array
    place: Array
    #: Whether it meets a face from behind, or water from below.
    is_back: Array

    def among(self, *kinds: Kind) -> Array:
        return np.isin(self.kind, kinds)

    @property
    def is_solid(self) -> Array:
        return self.among(Kind.LAND, Kind.SCENERY, Kind.CHOSEN)


def detail_at(distances: Array, nearest: float) -> Array:
    """The size of the least detail that is kept at these distances. It is no finer than at `nearest`."""
    return np.maximum(distances, nearest) * _FINEST * np.maximum(distances / _FAR, 1) ** 0.7


class Sight:
    """A whole world has millions of triangles, so it is made coarser the further it lies from `focus`."""

    def __init__(self, meshes: Mapping[Kind, Iterable[Mesh]], focus: Array, nearest: float) -> None:
        parts = [_coarsened(joined(list(some)), focus, nearest) for some in meshes.values()]
        whole = joined(parts)
        self._focus, points = focus, whole.positions - focus
        self._tree = BVHTree.FromPolygons(points.tolist(), whole.triangles.tolist(), all_triangles=True)
        first, second, third = points[whole.triangles.T]
        # A ray that meets nothing takes the last row.
        self._normals = np.vstack([np.cross(second - first, third - first), np.zeros(3)])
        self._kinds = np.repeat([*meshes, Kind.NOTHING], [*(len(part.triangles) for part in parts), 1])
        self.sky = float(whole.positions[:, 2].max(initial=focus[2])) + 1

    def cast(self, origins: Array, directions: Array) -> Hits:
        """What rays meet. The two are broadcast against each other, and end in an axis of 3."""
        origins, directions = np.broadcast_arrays(origins, directions)
        directions = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
        starts, ways = ((origins - self._focus).reshape(-1, 3).tolist(), directions.reshape(-1, 3).tolist())
        found = np.array([hit[2:] for hit in map(self._tree.ray_cast, starts, ways)], float)
        face, distance = np.moveaxis(found.reshape(*origins.shape[:-1], 2), -1, 0)
        face, distance = np.nan_to_num(face, nan=-1).astype(np.intp), np.nan_to_num(distance, nan=1e6)
        kind, is_behind = self._kinds[face], (self._normals[face] * directions).sum(axis=-1) > 0
        is_back = np.where(kind == Kind.WATER, directions[..., 2] > 0, is_behind & (kind != Kind.FALL))
        return Hits(kind, distance, origins + directions * distance[..., None], is_back)

    def top(self, places: Array) -> Hits:
        """The highest surface over each place."""
        return self.cast(places * (1, 1, 0) + UP * self.sky, -UP)


def _coarsened(mesh: Mesh, focus: Array, nearest: float) -> Mesh:
    """The vertices within one cube of the local detail's size become one of them."""
    offsets = mesh.positions - focus.astype(np.float32)
    sizes = detail_at(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), nearest)
    levels = np.rint(np.log2(sizes)).astype(np.int64)
    x, y, z = (np.floor(offsets / np.exp2(levels, dtype=np.float32)[:, None]).astype(np.int64) + 512).T
    return clustered(mesh, levels << 30 | x << 20 | y << 10 | z)
