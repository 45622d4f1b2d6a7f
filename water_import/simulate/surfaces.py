"""Every body's still surface as one mesh, and where on it a point belongs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import point_boxes, triangle_boxes
from ..geometry.columns import ColumnIndex, best_of_each
from ..geometry.edges import outline_edges
from ..geometry.nearest import SegmentTree
from ..geometry.splitting import clamped
from ..model import Array
from ..model.lake import COPLANAR
from .solids import Solids
from .surf import Shore
from .waves import Waves

#: In metres. An overlay with no other water this near is water of its own.
_OVERLAY_REACH = 40.0
#: An overlay within the first height of its water lies on it. From the second on it is a fall.
_OVERLAY_LIFT = (0.5, 1.5)
#: The seconds over which the speed of breakers is measured.
_MOMENT = 0.01


@dataclass(frozen=True, eq=False, kw_only=True)
class Surface:
    """One body of water without its waves, in the world. The optional arrays have one row a vertex."""

    name: str = ""
    positions: Array
    triangles: Array
    flow: Array | None = None
    #: NaN where unknown.
    depth: Array | None = None
    waves: Waves | None = None
    #: The size of the mesh's cells, which limits the waves that it carries. Without it, all of them.
    cell: Array | None = None
    #: How much of the waves each vertex has, besides what its depth takes.
    wave_share: Array | float = 1.0
    #: Where its waves break. None if they do so nowhere.
    shore: Shore | None = None
    priority: int = 0
    #: Foam or spray that is drawn over other water. That water answers for it.
    is_overlay: bool = False


#: What `Surfaces` holds for each vertex. All are numbers of one type, so that one sum blends them all.
_FIELDS = np.dtype([("level", "f8"), ("flow", "f8", 2), ("depth", "f8"), ("damping", "f8"), ("cell", "f8")])


class Fields(NamedTuple):
    level: Array
    flow: Array
    depth: Array
    damping: Array
    cell: Array


def _fields_of(body: Surface, vertices: Array) -> Array:
    fields = np.zeros(len(vertices), _FIELDS)
    fields["level"] = body.positions[vertices, 2]
    fields["depth"] = np.nan if body.depth is None else body.depth[vertices]
    if body.flow is not None:
        fields["flow"] = body.flow[vertices, :2]
    if body.waves:
        share = np.broadcast_to(body.wave_share, len(body.positions))[vertices]
        fields["damping"] = body.waves.damping(fields["depth"]) * share
    if body.cell is not None:
        fields["cell"] = body.cell[vertices]
    return fields


class Surfaces:
    """`like` is an earlier set, whose index is taken over if only heights and attributes have changed."""

    def __init__(self, bodies: Sequence[Surface], like: "Surfaces | None" = None) -> None:
        self.bodies = bodies
        starts = np.cumsum([0, *(len(body.positions) for body in bodies)]).tolist()
        firsts = np.cumsum([0, *(len(body.triangles) for body in bodies)]).tolist()
        self.positions = np.vstack([np.zeros((0, 3)), *(body.positions for body in bodies)])
        self.triangles = np.empty((firsts[-1], 3), np.int32)
        for body, start, faces in zip(bodies, starts, pairwise(firsts), strict=False):
            np.add(body.triangles, start, out=self.triangles[slice(*faces)], casting="unsafe")
        self._starts, self._fields = starts, np.empty(starts[-1], _FIELDS)
        #: The triangles at whose vertices `_fields` has been filled in.
        self._is_filled = np.zeros(len(self.triangles), bool)
        #: The body of each triangle.
        self.owner = np.repeat(np.arange(len(bodies), dtype=np.int32), np.diff(firsts))
        self._rank = np.argsort(
            sorted(range(len(bodies)), key=lambda i: (-bodies[i].priority, bodies[i].name))
        )
        self._is_overlay = np.array([body.is_overlay for body in bodies], bool)
        self.index: ColumnIndex = (
            like.index if like and self._has_plan_of(like) else ColumnIndex(self.positions, self.triangles)
        )
        self._outline: _Outline | None = None

    def _has_plan_of(self, other: "Surfaces") -> bool:
        return np.array_equal(self.triangles, other.triangles) and np.array_equal(
            self.positions[:, :2], other.positions[:, :2]
        )

    def fields(self, triangle: Array, plan: Array) -> Fields:
        """The values at points in, or next to, their triangles."""
        return self._blend(triangle, clamped(self.index.weights(triangle, plan)))

    def _fields_for(self, triangle: Array) -> Array:
        """A row of numbers for each vertex. Only those of these triangles are sure to be valid."""
        if not self._is_filled[triangle].all():
            self.index.cover(triangle_boxes(self.positions, self.triangles[triangle]))
            nearby, is_used = self.index.nearby, np.zeros(len(self.positions), bool)
            is_used[self.triangles[nearby]] = self._is_filled[nearby] = True
            for number in np.unique(self.owner[nearby]).tolist():
                start, end = self._starts[number : number + 2]
                vertices = np.flatnonzero(is_used[start:end])
                self._fields[start + vertices] = _fields_of(self.bodies[number], vertices)
        return self._fields.view(np.float64).reshape(-1, _FIELDS.itemsize // 8)

    def _blend(self, triangle: Array, weights: Array) -> Fields:
        corners = self._fields_for(triangle).take(self.triangles.take(triangle, axis=0), axis=0)
        values = np.einsum("ij,ijk->ik", weights, corners, order="C").view(_FIELDS).ravel()
        return Fields(*(values[name] for name in Fields._fields))

    def surf(self, triangle: Array, plan: Array, time: float) -> tuple[Array, Array, Array]:
        """The height, the slope and the upward speed that breakers give points, exactly as the mesh shows."""
        corners, owners = self.triangles.take(triangle, axis=0), self.owner[triangle]
        heights, later = np.zeros((2, *corners.shape))
        for number in np.unique(owners).tolist():
            body, rows = self.bodies[number], np.flatnonzero(owners == number)
            if body.shore and body.waves and body.waves.surf:
                rows = rows[body.shore.share[corners[rows] - self._starts[number]].any(axis=1)]
                vertices = corners[rows] - self._starts[number]
                shore, places = body.shore.at(vertices), body.positions[vertices, :2]
                heights[rows], later[rows] = (
                    body.waves.surf.lift(places, shore, t) for t in (time, time + _MOMENT)
                )
        weights = clamped(self.index.weights(triangle, plan))
        rise, rising = ((weights * values).sum(axis=1) for values in (heights, (later - heights) / _MOMENT))
        return rise, self.index.slopes(triangle, heights), rising

    def slopes(self, triangle: Array) -> Array:
        return self.index.slopes(triangle, self.positions[self.triangles.take(triangle, axis=0), 2])

    def still_water(self, triangle: Array, plan: Array) -> tuple[Array, Fields, Array]:
        """The triangle that answers each point, its values and its slope.

        Where a foam strip or a fall reaches past its river, the river's nearest edge answers for it.
        """
        fields, slope = self.fields(triangle, plan), self.slopes(triangle)
        rows = np.flatnonzero(self._is_overlay[self.owner[triangle]])
        if not len(rows):
            return triangle, fields, slope
        nearest, edge = self.nearest_edge(np.column_stack([plan[rows], fields.level[rows]]))
        is_near = np.linalg.norm(edge[:, :2] - plan[rows], axis=1) < _OVERLAY_REACH
        is_near &= ~self._is_overlay[self.owner[nearest]]
        rows, nearest, edge = rows[is_near], nearest[is_near], edge[is_near]
        lift = fields.level[rows] - edge[:, 2]
        falling = np.interp(np.abs(lift), _OVERLAY_LIFT, (0, 1))
        for column, values in zip(fields, self.fields(nearest, edge[:, :2]), strict=True):
            column[rows] = values
        fields.level[rows] += lift * falling
        slope[rows] *= falling[:, None]
        triangle = triangle.copy()
        triangle[rows] = nearest
        return triangle, fields, slope

    def over(self, points: Array, ground: Solids) -> Array:
        """The triangle that serves each point, or -1 where its column holds no water.

        Of stacked surfaces that is the nearest above the point whose bed is below it, or else the nearest.
        """
        self.index.cover(point_boxes(points))
        point, triangle, weights = self.index.hits(points)
        chosen = np.full(len(points), -1)
        chosen[point] = triangle
        shared = np.flatnonzero(np.bincount(point)[point] > 1)
        if not len(shared):
            return chosen
        point, triangle = point[shared], triangle[shared]
        fields, z = self._blend(triangle, weights[shared]), points[point, 2]
        bed, is_overlay = fields.level - fields.depth, self._is_overlay[self.owner[triangle]]
        lowest = np.full(len(points), np.inf)
        np.minimum.at(lowest, point[~is_overlay], fields.level[~is_overlay])
        is_stacked = np.isin(point, point[~is_overlay & (fields.level >= lowest[point] + COPLANAR)])
        unknown = np.flatnonzero(is_stacked & ~is_overlay & np.isnan(bed) & (fields.level >= z))
        bed[unknown] = ground.floor(
            np.column_stack([points[point[unknown], :2], fields.level[unknown]])
        ).height
        holds = (fields.level >= z) & (bed <= z)
        best = best_of_each(point, is_overlay, ~holds, np.abs(fields.level - z))
        level = np.empty(len(points))
        level[point[best]] = fields.level[best]
        apart = np.abs(fields.level - level[point]) >= COPLANAR
        best = best_of_each(point, apart, is_overlay, self._rank[self.owner[triangle]])
        chosen[point[best]] = triangle[best]
        return chosen

    def follow(self, triangle: Array, plan: Array) -> Array:
        """The triangles of points that have moved a little way from these, over the same water."""
        left = np.flatnonzero((self.index.weights(triangle, plan) < -1e-6).any(axis=1))
        if not len(left):
            return triangle
        level = self.fields(triangle[left], plan[left]).level
        point, found, weights = self.index.hits(plan[left])
        strange = self.owner[found] != self.owner[triangle[left[point]]]
        step = np.abs(self._blend(found, weights).level - level[point])
        best = best_of_each(point, strange, step)
        best = best[~strange[best] | (step[best] < COPLANAR)]
        triangle = triangle.copy()
        triangle[left[point[best]]] = found[best]
        lost = np.delete(np.arange(len(left)), point[best])
        if len(lost):
            triangle[left[lost]] = self.nearest_edge(np.column_stack([plan[left[lost]], level[lost]]))[0]
        return triangle

    def nearest_edge(self, points: Array) -> tuple[Array, Array]:
        """The nearest place on the outline of a body that is no overlay, as a triangle and a location."""
        if self.index.is_empty:
            raise ValueError("there is no water to be near")
        reach: Array | float = 0.0
        while True:
            self.index.cover(point_boxes(points, reach))
            outline = self._nearby_outline()
            if outline.tree is None:
                reach = 4 * reach + 1
                continue
            segment, place = outline.tree.nearest(points)
            # The nearby triangles also have an outline where the index ends, and a nearer one may lie beyond.
            reach = np.linalg.norm(place - points, axis=1, keepdims=True)
            if self.index.holds(point_boxes(points, reach)):
                return outline.triangles[segment], place

    def _nearby_outline(self) -> "_Outline":
        nearby = self.index.nearby
        if self._outline is None or self._outline.among is not nearby:
            covering = nearby[self.index.nearby_covers]
            is_water = ~self._is_overlay[self.owner[covering]]
            has_only_overlays = self._is_overlay.all() or (
                len(nearby) == len(self.owner) and not is_water.any()
            )
            covering = covering if has_only_overlays else covering[is_water]
            edges, which = outline_edges(self.positions, self.triangles[covering])
            tree = SegmentTree(*self.positions[edges.T]) if len(edges) else None
            self._outline = _Outline(nearby, tree, covering[which])
        return self._outline


class _Outline(NamedTuple):
    """The outline of the triangles `among`, and the triangle of each of its segments."""

    among: Array
    tree: SegmentTree | None
    triangles: Array
