"""The one question that everything asks of the water."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ..geometry.boxes import point_boxes
from ..model import Array
from .solids import Solids
from .surfaces import Surfaces
from .wakes.frames import Wake
from .waves import Waves

#: Points are answered this many at a time, which keeps the arrays in the processor's cache.
_CHUNK = 4096
#: How exactly the waves' sideways shift is undone, in metres.
_PRECISION = 1e-4
_MOST_ROUNDS = 40
#: A point this near an outline is on the body: tiles stored in single precision leave hairline gaps.
_SEAM = 1e-3


@dataclass(frozen=True, eq=False)
class WaterSample:
    """The water at the nearest point of the nearest body, with one row for each point asked about."""

    #: False in an exclusion volume, and where there is no water at all.
    valid: Array
    #: Whether the point is over or under the body, rather than beside it.
    inside: Array
    location: Array
    normal: Array
    velocity: Array
    #: From the surface down to the bed; NaN if unknown or not asked for.
    depth: Array
    #: How far the point is under the surface; 0 if it is above, beside or excluded.
    immersion: Array
    #: An index into `names`, or -1.
    body: Array
    names: tuple[str, ...] = ()

    @classmethod
    def dry(cls, points: Array, names: tuple[str, ...]) -> Self:
        count = len(points)
        return cls(
            valid=np.zeros(count, bool),
            inside=np.zeros(count, bool),
            location=np.array(points, np.float64),
            normal=np.tile([0.0, 0.0, 1.0], (count, 1)),
            velocity=np.zeros((count, 3)),
            depth=np.full(count, np.nan),
            immersion=np.zeros(count),
            body=np.full(count, -1),
            names=names,
        )

    def rows(self, chosen: slice) -> "WaterSample":
        """A view: writing to it writes to this sample."""
        arrays = {field.name: getattr(self, field.name)[chosen] for field in fields(self)[:-1]}
        return WaterSample(**arrays, names=self.names)


class Water:
    """All of a scene's water, with its ground, its exclusion volumes and its wakes."""

    def __init__(
        self,
        surfaces: Surfaces,
        ground: Solids | None = None,
        exclusions: Solids | None = None,
        wakes: Sequence[Wake] = (),
    ) -> None:
        self.surfaces = surfaces
        self.ground = ground or Solids()
        self.exclusions = exclusions or Solids()
        self.wakes = wakes
        self.names = tuple(body.name for body in surfaces.bodies)
        self._tables = list(dict.fromkeys(body.waves for body in surfaces.bodies if body.waves))
        self._table_of = np.array(
            [self._tables.index(body.waves) if body.waves else -1 for body in surfaces.bodies]
        )

    def query(
        self,
        points: Array,
        time: float | None = 0.0,
        depth: bool = False,
        *,
        tops: Array | None = None,
        askers: Array | None = None,
    ) -> WaterSample:
        """Sample the water at (n, 3) points. With no `time` it has neither waves nor wakes.

        Physics passes `tops`, the heights from which each point chooses between stacked surfaces, so
        that all of a hull chooses alike. Points beside the water are then left dry, which is quicker.
        `askers` names the object that each point belongs to. None feels its own wake, which would feed back.
        """
        sample = WaterSample.dry(points, self.names)
        if self.surfaces.index.is_empty:
            return sample
        if len(points) > _CHUNK:
            self.surfaces.index.cover(point_boxes(points))
            if depth:
                self.ground.cover(points)
        for start in range(0, len(points), _CHUNK):
            part = slice(start, start + _CHUNK)
            self._answer(
                sample.rows(part), time, depth, *(None if a is None else a[part] for a in (tops, askers))
            )
        return sample

    def _answer(
        self, sample: WaterSample, time: float | None, depth: bool, tops: Array | None, askers: Array | None
    ) -> None:
        points = sample.location.copy()
        triangle = self._locate(sample, tops)
        rows = np.flatnonzero(triangle >= 0)
        plan = sample.location[rows, :2]
        triangle, still, slope = self.surfaces.still_water(triangle[rows], plan)
        level = still.level.copy()
        velocity = np.column_stack([still.flow, np.einsum("ij,ij->i", still.flow, slope)])
        body = self.surfaces.owner[triangle]
        excluded = self.exclusions.contain(points[rows])
        if tops is not None and excluded.any():
            # A hull that only dips into a submerged volume still has water round it.
            highest = np.column_stack([plan, np.minimum(level, tops[rows]) - _SEAM])
            excluded[excluded] = self.exclusions.contain(highest[excluded])
        if time is not None:
            for number, waves in enumerate(self._tables):
                wavy = np.flatnonzero((self._table_of[body] == number) & ~excluded)
                rise, tilt, orbit = self._on_waves(waves, triangle[wavy], plan[wavy], time)
                level[wavy] += rise
                slope[wavy] += tilt
                velocity[wavy] += orbit
            for wake in self.wakes:
                feels = np.array([name in wake.bodies for name in self.names])[body] & ~excluded
                if askers is not None:
                    feels &= ~np.isin(askers[rows], wake.makers)
                rise, tilt, rising = wake.at(plan[feels], time)
                level[feels] += rise
                slope[feels] += tilt
                velocity[feels, 2] += rising
        slope[excluded], velocity[excluded], plan[excluded] = 0, 0, points[rows[excluded], :2]
        sample.valid[rows], sample.body[rows], sample.velocity[rows] = ~excluded, body, velocity
        sample.location[rows] = np.column_stack([plan, level])
        sample.normal[rows] = normals(slope)
        sample.inside[rows[excluded]] = False
        sample.immersion[rows] = np.maximum(level - points[rows, 2], 0) * sample.inside[rows]
        if depth:
            # A hull that touches a rock is not inside it.
            bed_of = self.ground.bed if tops is None else self.ground.floor
            bed = bed_of(np.column_stack([plan, still.level])).height
            bed = np.where(np.isnan(bed), still.level - still.depth, bed)
            sample.depth[rows] = np.maximum(level - bed, 0) * ~excluded

    def _locate(self, sample: WaterSample, tops: Array | None) -> Array:
        """Each point's triangle. Points beside the water are moved to its edge."""
        points = sample.location
        seen_from = points if tops is None else np.column_stack([points[:, :2], tops])
        triangle = self.surfaces.over(seen_from, self.ground)
        sample.inside[:] = triangle >= 0
        beside = np.flatnonzero(triangle < 0)
        if len(beside) and tops is None:
            triangle[beside], edge = self.surfaces.nearest_edge(points[beside])
            gap = np.linalg.norm((edge - points[beside])[:, :2], axis=1)
            on_body = gap <= _SEAM + self._swing(triangle[beside], edge)
            sample.inside[beside] = on_body
            points[beside[~on_body]] = edge[~on_body]
        return triangle

    def _swing(self, triangle: Array, places: Array) -> Array:
        """How far the waves can carry these places of the outline sideways."""
        swings = np.array([*(waves.shift.sum() for waves in self._tables), 0])
        return (
            swings[self._table_of[self.surfaces.owner[triangle]]]
            * self.surfaces.fields(triangle, places).damping
        )

    def _on_waves(
        self, waves: Waves, triangle: Array, plan: Array, time: float
    ) -> tuple[Array, Array, Array]:
        """The waves' height, slope and velocity over points.

        Waves move water sideways too, so Newton's method looks for the still point that lands on each.
        """
        level, slope, velocity = np.empty(len(plan)), np.empty((len(plan), 2)), np.empty((len(plan), 3))
        rows, offset, angles = np.arange(len(plan)), np.zeros((len(plan), 2)), waves.angles(plan, time)
        still = self.surfaces.fields(triangle, plan)
        flat, sources, places = still.level, triangle.copy(), plan.copy()
        for _ in range(_MOST_ROUNDS):
            motion = waves.motion(angles, offset, still.damping, still.cell)
            level[rows], velocity[rows] = still.level + motion.displacement[:, 2], motion.velocity
            slope[rows] = motion.unstretched(motion.rise)
            miss = offset + motion.displacement[:, :2]
            busy = np.flatnonzero(np.einsum("ij,ij->i", miss, miss) > _PRECISION**2)
            if not len(busy):
                break
            offset = (offset - motion.unstretched(miss))[busy]
            rows, plan, angles = rows[busy], plan[busy], angles[busy]
            triangle = self.surfaces.follow(triangle[busy], plan + offset)
            still = self.surfaces.fields(triangle, plan + offset)
            if waves.surf:
                sources[rows], places[rows] = triangle, plan + offset
        if waves.surf:
            rise, tilt, rising = self.surfaces.surf(sources, places, time)
            level, slope, velocity[:, 2] = level + rise, slope + tilt, velocity[:, 2] + rising
        return level - flat, slope, velocity


def normals(slopes: Array) -> Array:
    """The unit normals of surfaces with these (n, 2) gradients."""
    up = 1 / np.sqrt(1 + np.einsum("ij,ij->i", slopes, slopes))
    return np.column_stack([0.0 - slopes * up[:, None], up])
