"""Placed water's shapes: an activator's mesh or bounds, put in the world by a reference."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ....geometry.columns import ColumnIndex
from ....geometry.rings import cross
from ....geometry.splitting import Pieces
from ....model import Array, DamagedDataError, Mesh, Progress, Steps
from ....model.mesh import transformed, translation, triangle_areas
from ..files.folders import asset_path
from ..files.nif import water_shapes
from .cells import CELL_METRES, UNIT
from .context import Context
from .references import Activator, Reference

#: Surfaces closer in height than this, in metres, lie at one level.
SAME_LEVEL = 0.01
#: Placed water is looked up in the terrain this many cells around its reference, and no further.
REACH = 8

_DEFAULT_SIDE = 1024


@dataclass(eq=False)
class PlacedShape:
    """A reference's water, in the world's metres and facing up."""

    reference: Reference
    matrix: Array
    #: The activator's shape, and the same as the reference places it.
    shape: Mesh
    points: Array
    triangles: Array
    #: Each triangle's area as seen from above.
    areas: Array
    #: `mesh` or `bounds`.
    shape_from: str
    #: What it covers from above as convex polygons, once that has been needed.
    outline: list[Array] | None = None

    @cached_property
    def bounds(self) -> Array:
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    @cached_property
    def level(self) -> float:
        """Its height; NaN if it slopes."""
        low, high = self.bounds[:, 2].tolist()
        return (low + high) / 2 if high - low < SAME_LEVEL else np.nan

    @cached_property
    def cells(self) -> Array:
        """The cells that its bounds reach into."""
        spans = [
            range(max(int(low // CELL_METRES), home - REACH), min(int(high // CELL_METRES), home + REACH) + 1)
            for home, low, high in zip(self.reference.grid, *self.bounds.tolist(), strict=False)
        ]
        return np.array(list(product(*spans)), np.int64).reshape(-1, 2)

    def lies_at(self, height: float) -> bool:
        return abs(self.level - height) < SAME_LEVEL


def cells_under(ponds: list[PlacedShape]) -> Array:
    return np.vstack([np.zeros((0, 2), np.int64), *(pond.cells for pond in ponds)])


def placement(position: Sequence[float], rotation: Sequence[float], scale: float) -> Array:
    """A reference's matrix, in metres. The engine turns clockwise: about z first, then y, then x."""
    (cx, sx), (cy, sy), (cz, sz) = ((math.cos(angle), math.sin(-angle)) for angle in rotation)
    matrix = translation(np.multiply(position, UNIT))
    matrix[:3, :3] = [
        (cy * cz, -cy * sz, sy),
        (cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy),
        (sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy),
    ]
    matrix[:3, :3] *= scale
    return matrix


def _upward_areas(points: Array, triangles: Array) -> Array:
    first, second, third = (points[triangles[:, corner], :2] for corner in range(3))
    return cross(second - first, third - first) / 2


class Shapes:
    """Each activator's shape in game units, read once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._shapes: dict[int, tuple[Mesh, str]] = {}
        self._meshes: dict[str, Mesh | None] = {}

    def ponds(self, references: list[Reference], progress: Progress) -> Steps[list[PlacedShape]]:
        """The references that the selection asks for by state, name and region."""
        context, ponds = self._context, []
        wanted = [reference for reference in references if context.selection.wants_name(reference.name)]
        if not context.selection.disabled and (disabled := sum(not one.is_enabled for one in wanted)):
            context.report.counts["disabled references left out (see --disabled)"] += disabled
            wanted = [reference for reference in wanted if reference.is_enabled]
        context.budget.claim_bodies(len(wanted))
        for reference in wanted:
            shape, origin = self._affordable_shape(reference.base)
            matrix = placement(reference.position, reference.rotation, reference.scale)
            points = transformed(shape.positions.astype(np.float64) * UNIT, matrix)
            areas = _upward_areas(points, shape.triangles)
            triangles = np.where(areas[:, None] < 0, shape.triangles[:, ::-1], shape.triangles)
            pond = PlacedShape(reference, matrix, shape, points, triangles, np.abs(areas), origin)
            if context.selection.touches_region(pond.bounds):
                ponds.append(pond)
            yield progress
        return ponds

    def _affordable_shape(self, base: Activator) -> tuple[Mesh, str]:
        budget = self._context.budget
        if budget.placed_triangles > 0:
            if base.key not in self._shapes:
                self._shapes[base.key] = self._shape(base)
            budget.placed_triangles -= len(self._shapes[base.key][0].triangles)
            return self._shapes[base.key]
        self._context.report.warn(
            "placed water has reached the limit of triangles, so the rest is shaped by its bounds; "
            "choose less with --cells or --world"
        )
        return self._bounds(base), "bounds"

    def _shape(self, base: Activator) -> tuple[Mesh, str]:
        path = asset_path(base.model, "meshes")
        if path not in self._meshes:
            self._meshes[path] = self._context.assets.load(path, _welded_water)
        if mesh := self._meshes[path]:
            return mesh, "mesh"
        self._context.report.counts["activators shaped by their bounds, for want of the mesh"] += 1
        return self._bounds(base), "bounds"

    def _bounds(self, base: Activator) -> Mesh:
        left, bottom, low, right, top, high = base.bounds
        if left >= right or bottom >= top:
            named = re.findall(r"[1-9]\d{1,4}", base.model.replace("\\", "/").rpartition("/")[2])
            side = max([int(number) for number in named if int(number) >= 32], default=_DEFAULT_SIDE)
            left, bottom, right, top = -side // 2, -side // 2, side // 2, side // 2
            cause = f"it has neither mesh nor bounds, so its water is a square of {side} units"
            self._context.report.warn(cause, base.plugin.path, base.name)
        return rectangle((left, bottom), (right, top), 0 if low <= 0 <= high else high)


def rectangle(low: Sequence[float] | Array, high: Sequence[float] | Array, z: float) -> Mesh:
    corners = [(low[0], low[1], z), (high[0], low[1], z), (high[0], high[1], z), (low[0], high[1], z)]
    return Mesh(np.array(corners), np.array([(0, 1, 2), (0, 2, 3)]))


def _without_undersides(points: Array, triangles: Array) -> Array:
    """A back face need not share the front's points or diagonal, so it is told by lying under the front."""
    areas = _upward_areas(points, triangles)
    backs, fronts = np.flatnonzero(areas < 0), triangles[areas > 0]
    if not (len(backs) and len(fronts)):
        return triangles
    covered = ColumnIndex(points, np.unique(fronts, axis=0)).hits(points[triangles[backs]].mean(axis=1)).point
    return np.delete(triangles, backs[covered], axis=0)


def _welded_water(data: bytes) -> Mesh:
    """A mesh's water with each point and each triangle once, even if the file has it two-sided."""
    mesh = water_shapes(data)
    points, merged = np.unique(mesh.positions.astype(np.float64), axis=0, return_inverse=True)
    if np.abs(points).max() > 1e6:
        raise DamagedDataError("its water reaches further than a million units")
    triangles = _without_undersides(points, merged.ravel()[mesh.triangles])
    triangles = triangles[np.sort(np.unique(np.sort(triangles, axis=1), axis=0, return_index=True)[1])]
    pieces = Pieces.whole(points, triangles).only(triangle_areas(points, triangles) > 0)
    if not len(pieces.triangles):
        raise DamagedDataError("its water has no area")
    return Mesh(pieces.points, pieces.triangles)
