"""Where solids meet water: the depth over them, the distance from their waterline, and a mesh fine enough."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.area import Area
from ..geometry.boxes import box_around, point_boxes, triangle_boxes
from ..geometry.nearest import SegmentTree
from ..geometry.nearness import Nearness
from ..geometry.splitting import Pieces, level_lines, refined
from ..model import Array
from .query import Water
from .solids import Instances, Solids
from .stand_ins import stand_ins
from .surfaces import Surface, Surfaces

#: About the most vertices that one kind of solid adds to one water. With more, their spacing grows.
MOST_NEW_VERTICES = 400_000
#: In metres. No look has foam further from a shore than this, so no distance beyond it is measured.
SHORE_REACH = 5.2

#: In metres, and in spacings: foam reaches as far from a waterline as the greater of the two.
_FOAM_METRES, _FOAM_SPACINGS = 1.3, 3.2
#: Water whose heights differ by less than this, in metres, is level.
_SAME_LEVEL = 0.01


@dataclass(frozen=True)
class Gauge:
    """How one kind of solid marks the water. Lengths are metres."""

    #: Between vertices at the waterline.
    spacing: float
    #: The amount at the waterline.
    foam: float
    #: What lies deeper is left out.
    deepest: float = np.inf
    #: Whether the water ends at these solids, as at a shore. Otherwise it is `_THINNEST` deep within them.
    is_shore: bool = True
    #: Whether they are the whole bed, and so may also make the water deeper than it was.
    is_whole_bed: bool = False

    @property
    def foam_reach(self) -> float:
        return min(max(_FOAM_METRES, _FOAM_SPACINGS * self.spacing), SHORE_REACH)

    @property
    def reach(self) -> float:
        """How far from a waterline the water is marked."""
        return SHORE_REACH if self.is_shore else self.foam_reach


#: In metres. A game's deck may have no underside, and then looks from below like the inside of a rock.
_THINNEST = 0.25
SCENERY_GAUGE = Gauge(spacing=0.63, foam=0.72, deepest=6.0, is_shore=False)


class Marks(NamedTuple):
    """At each vertex, the depth down to one kind of solid or NaN, and the distance from its waterline."""

    gauge: Gauge
    depth: Array
    distance: Array

    def over_depth(self, own: Array) -> Array:
        """A rock reaches below the bed that it stands on, and that part is no deeper water."""
        found = self.depth if self.gauge.is_shore else np.maximum(self.depth, _THINNEST)
        return np.where(np.isnan(found), own, found) if self.gauge.is_whole_bed else np.fmin(found, own)

    def over_foam(self, own: Array) -> Array:
        nearness = 1 - np.minimum(self.distance / self.gauge.foam_reach, 1) ** 1.5
        return np.maximum(own, self.gauge.foam * nearness)

    def over_shore_distance(self, own: Array) -> Array:
        signed = np.where(self.depth < 0, -np.minimum(self.distance, SHORE_REACH), self.distance)
        return np.minimum(own, signed) if self.gauge.is_shore else own


@dataclass(frozen=True, eq=False)
class Shallows:
    """A water's refined mesh, and the marks that each kind of solid leaves on it."""

    pieces: Pieces
    marks: Sequence[Marks]

    @property
    def is_marked(self) -> Array:
        """For each vertex, whether any solid gives it depth or foam."""
        found = [np.isfinite(one.depth) | (one.distance < one.gauge.foam_reach) for one in self.marks]
        return np.any([np.zeros(len(self.pieces.points), bool), *found], axis=0)


def measure(
    water: Pieces,
    kinds: Sequence[tuple[Instances, Gauge]],
    last: Shallows | None = None,
    changed: Array | None = None,
) -> Shallows:
    """Refine water, which is in metres, near each kind of solid, and measure.

    Given the `last` result for this water and these gauges, it works only round the `changed` boxes.
    """
    if last is None or changed is None:
        nothing = np.zeros(0, np.float32)
        last = Shallows(water, [Marks(gauge, nothing, nothing) for _, gauge in kinds])
        changed = np.concatenate([np.zeros((0, 2, 3)), *(instances.boxes for instances, _ in kinds)])
    margin = np.array([[-SHORE_REACH], [SHORE_REACH]])
    bounds = box_around(water.points[:, :3]) + margin
    # What is measured anew, and round that, all that bears on it.
    inner, outer = Area(bounds), Area(bounds)
    inner.grow(changed)
    outer.grow(inner.squares + margin)
    heights, pieces, lines = _Heights(water), last.pieces, []
    kinds = [(_meeting(instances, gauge, heights), gauge) for instances, gauge in kinds]
    for instances, gauge in kinds:
        line, bed = _contacts(instances, gauge, heights, outer)
        lines.append(line)
        pieces = _refined_near(pieces, line, bed, gauge, inner)
    points = pieces.points[:, :3]
    is_stale = inner.touches(point_boxes(points))
    is_stale[len(last.pieces.points) :] = True
    stale, marks = points[is_stale], []
    for (instances, gauge), line, old in zip(kinds, lines, last.marks, strict=True):
        depth, distance = np.full(len(points), np.nan, np.float32), np.full(len(points), np.inf, np.float32)
        depth[: len(old.depth)], distance[: len(old.depth)] = old.depth, old.distance
        found = stale[:, 2] - Solids([instances]).bed(stale).height
        depth[is_stale] = np.where(found <= gauge.deepest, found, np.nan)
        distance[is_stale] = _distances(stale, line, gauge.reach)
        marks.append(Marks(gauge, depth, distance))
    return Shallows(pieces, marks)


class _Heights:
    """Tells how far points lie over a water, or over its nearest edge."""

    def __init__(self, water: Pieces) -> None:
        levels = water.points[:, 2]
        self._level = float(levels.mean())
        surface = Surface(positions=water.points[:, :3], triangles=water.triangles)
        self._water = Water(Surfaces([surface])) if np.ptp(levels) > _SAME_LEVEL else None

    def of(self, points: Array) -> Array:
        return points[:, 2] - (self._water.query(points, None).location[:, 2] if self._water else self._level)

    def may_meet(self, boxes: Array, gauge: Gauge) -> Array:
        """Whether each box comes near the water. That may slope, so it goes by the ball round the box."""
        if self._water is None:
            return (boxes[:, 0, 2] < self._level) & (boxes[:, 1, 2] > self._level - gauge.deepest)
        middles = boxes.mean(axis=1)
        gaps = np.linalg.norm(middles - self._water.query(middles, None).location, axis=1)
        return gaps < np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1) + gauge.reach + gauge.deepest


def _meeting(instances: Instances, gauge: Gauge, heights: _Heights) -> Instances:
    """The instances that may mark the water.

    A shore stays exact, and the rest are as coarse as their marks.
    """
    near = instances.only(np.flatnonzero(heights.may_meet(instances.boxes, gauge)))
    return near if gauge.is_shore else stand_ins(near, 1.1 * gauge.spacing)


def _contacts(instances: Instances, gauge: Gauge, heights: _Heights, area: Area) -> tuple[Array, Array]:
    """Segments (n, 2, 3) in the area: of the waterline, and the edges of the faces that make a bed.

    For the second, Z is the height over the water.
    """
    solid = instances.solid(np.flatnonzero(area.touches(instances.boxes)))
    if solid is None:
        return np.zeros((0, 2, 3)), np.zeros((0, 2, 3))
    over = heights.of(solid.positions)
    first, second, third = over.take(solid.triangles.T)
    is_wet = np.minimum(np.minimum(first, second), third) <= 0
    is_wet &= np.maximum(np.maximum(first, second), third) > -gauge.deepest
    triangles = solid.triangles[is_wet]
    if not area.holds(solid.bounds[None]):
        triangles = triangles[area.touches(triangle_boxes(solid.positions[:, :2], triangles))]
    corners, over = solid.positions[triangles], over[triangles]
    line, _ = level_lines(corners, over)
    corners[..., 2] = over
    (ax, ay), (bx, by) = (corners[:, 1, :2] - corners[:, 0, :2]).T, (corners[:, 2, :2] - corners[:, 0, :2]).T
    return line, corners[ax * by > ay * bx][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2, 3)


def _refined_near(pieces: Pieces, line: Array, bed: Array, gauge: Gauge, area: Area) -> Pieces:
    """Depth changes its course only over a bed's edges, and shows less of that the deeper they lie."""
    segments, longest = np.concatenate([line, bed]), 1.5 * gauge.spacing
    if not len(segments):
        return pieces
    among = area.touches(triangle_boxes(pieces.points[:, :2], pieces.triangles))
    while True:
        wanted = np.append(np.full(len(line), longest), np.maximum(-bed[..., 2].max(axis=1), 2 * longest))
        near = Nearness(segments, wanted, longest, area.box)
        if (excess := near.vertex_estimate / MOST_NEW_VERTICES) <= 1:
            return refined(pieces, near.too_long, among)
        longest *= max(1.1 * excess**0.5, 1.3)


def _distances(points: Array, line: Array, reach: float) -> Array:
    """From the nearest segment, and infinite beyond `reach`."""
    distances = np.full(len(points), np.inf)
    if len(line) and len(points):
        side = 2 * reach
        near = Nearness(
            line, np.full(len(line), side), side, box_around(points) + np.array([[-side], [side]])
        )
        if len(rows := np.flatnonzero(near.too_long(points, np.full(len(points), side)))):
            nearest = SegmentTree(line[:, 0], line[:, 1]).nearest(points[rows])[1]
            distances[rows] = np.linalg.norm(nearest - points[rows], axis=1)
    return np.where(distances <= reach, distances, np.inf)
