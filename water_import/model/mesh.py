"""Triangle meshes as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import DamagedDataError

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Local float32 `positions` (n, 3) in metres, int32 `triangles` (m, 3) and per-vertex `attributes`.

    An attribute's width decides its type in Blender: (n,) a float, (n, 2) or (n, 3) a vector, (n, 4) a
    linear colour. One named `uv`, or starting with `uv_`, becomes a UV map. Water uses `depth` (metres,
    negative under land, NaN where unknown), `flow` (m/s along world X and Y) and `foam` (0 to 1).
    """

    positions: Array
    triangles: Array
    attributes: Mapping[str, Array] = field(default_factory=dict)
    #: A UV map with seams: (3m, 2), in the order of `triangles.ravel()`.
    corner_uv: Array | None = None

    def __post_init__(self) -> None:
        # Blender trusts indices and crashes on a bad one, so no mesh exists without this check.
        if self.triangles.size and (self.triangles.min() < 0 or self.triangles.max() >= len(self.positions)):
            raise DamagedDataError(f"a triangle names a vertex beyond the {len(self.positions)} stored")
        with np.errstate(over="ignore"):
            positions = np.ascontiguousarray(self.positions, np.float32)
        if not np.isfinite(positions).all():
            raise DamagedDataError("a vertex position is not a finite number")
        object.__setattr__(self, "positions", positions)
        object.__setattr__(self, "triangles", np.ascontiguousarray(self.triangles, np.int32))


def translation(origin: Any) -> Array:
    """The placement that only moves a mesh to `origin`."""
    matrix = np.eye(4)
    matrix[:3, 3] = origin
    return matrix


def transformed(points: Array, matrix: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def triangle_areas(positions: Array, triangles: Array) -> Array:
    first = positions[triangles[:, 0]]
    normals = np.cross(positions[triangles[:, 1]] - first, positions[triangles[:, 2]] - first)
    return np.linalg.norm(normals, axis=1) / 2
