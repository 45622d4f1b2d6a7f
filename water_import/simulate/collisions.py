"""What stops a boat sideways: other boats, walls and mooring lines. All of it acts as seen from above."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import point_boxes
from ..geometry.splitting import level_lines
from ..model import Array
from ..model.settings import setting
from .rigid import RigidBodies, dot
from .routes import Anchor
from .solids import Solids

_ANGLES = (np.arange(24) + 0.37) * np.pi / 12
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_ROUNDS = 4
#: Seconds in which an overlap is undone, and in which a line comes taut.
_HARD, _SOFT = 0.05, 0.4
#: An overlap is left no faster than this, in m/s.
_FASTEST_ESCAPE = 1.0
#: A step this low, as a share of the hull's height, is ground to run onto and no wall.
_LOW_STEP = 0.1


@dataclass(frozen=True, eq=False)
class Mooring:
    anchor: Anchor
    line_length: float = setting(
        0.0,
        "",
        "Line Length",
        "In metres, seen from above. 0 means as far as the mooring is at the start",
        limits=(0, 1e4),
    )


class Outline(NamedTuple):
    """A hull seen from above, anticlockwise, and its lowest and highest point."""

    corners: Array
    bottom: float
    top: float

    @classmethod
    def of(cls, points: Array) -> "Outline":
        extreme = (points[:, :2] @ _DIRECTIONS.T).argmax(axis=0)
        corners = points[extreme, :2]
        corners = corners[np.abs(corners - np.roll(corners, 1, axis=0)).sum(axis=1) > 1e-9]
        return cls(corners if len(corners) else points[:1, :2], points[:, 2].min(), points[:, 2].max())

    @property
    def sides(self) -> Array:
        return np.stack([self.corners, np.roll(self.corners, -1, axis=0)], axis=1)


def _right_of(segments: Array) -> Array:
    along = segments[:, 1] - segments[:, 0]
    return along[:, ::-1] * (1, -1) / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-30)


def touches(outline: Outline, segments: Array, margin: float) -> tuple[Array, Array, Array]:
    """Where (n, 2, 2) segments come within `margin` of an outline: places, the ways to push it, and gaps."""
    corners, outward = outline.corners, _right_of(outline.sides)
    facing = _right_of(segments)
    facing *= np.where(dot(facing, corners.mean(axis=0) - segments[:, 0]) < 0, -1, 1)[:, None]
    corner_gaps = facing @ corners.T - dot(facing, segments[:, 0])[:, None]
    end_gaps = segments @ outward.T - dot(outward, corners)
    # Two convex shapes are as far apart as along the axis that parts them best.
    rows, side = np.arange(len(segments)), end_gaps.min(axis=1).argmax(axis=1)
    end_gaps = end_gaps[rows, :, side]
    by_corner = corner_gaps.min(axis=1) >= end_gaps.min(axis=1) - 1e-6
    along = segments[:, 1] - segments[:, 0]
    share = (along @ corners.T - dot(along, segments[:, 0])[:, None]) / (dot(along, along)[:, None] + 1e-30)
    is_deepest = corner_gaps == corner_gaps.min(axis=1, keepdims=True)
    row, corner = np.nonzero(
        by_corner[:, None] & (corner_gaps < margin) & (is_deepest | (np.abs(share - 0.5) <= 0.5))
    )
    ends = np.flatnonzero(~by_corner & (end_gaps.min(axis=1) < margin))
    return (
        np.vstack([corners[corner], segments[ends, end_gaps[ends].argmin(axis=1)]]),
        np.vstack([facing[row], -outward[side[ends]]]),
        np.concatenate([corner_gaps[row, corner], end_gaps[ends].min(axis=1)]),
    )


class _Limits(NamedTuple):
    """Gaps that must not close, one a row. `other` is a body, or -1 for the world, which moves at `speed`."""

    body: Array
    other: Array
    place: Array
    normal: Array
    gap: Array
    speed: Array
    seconds: Array


def _limits(
    body: int, other: int, place: Array, normal: Array, gap: Array, speed: float = 0.0, seconds: float = _HARD
) -> _Limits:
    body_rows, other_rows, speeds, times = (
        np.full(len(gap), value) for value in (body, other, speed, seconds)
    )
    return _Limits(body_rows, other_rows, place, normal, gap, speeds, times)


class Collisions:
    """`skins` are points on each hull, from its centre of mass. Nothing pushes a body that `is_fixed`."""

    def __init__(
        self,
        bodies: RigidBodies,
        skins: Sequence[Array],
        collides: Array,
        is_fixed: Array,
        moorings: Sequence[Mooring | None],
    ) -> None:
        self._bodies, self._skins, self._collides, self._is_fixed = bodies, skins, collides, is_fixed
        self._reach = np.array([np.linalg.norm(skin, axis=1).max() for skin in skins])
        self._lines = [self._tied(body, mooring) for body, mooring in enumerate(moorings) if mooring]
        self._outlines: dict[int, Outline] = {}
        self._limits: _Limits | None = None
        # What starts within another, such as a crate in a boat, would be thrown out of it.
        self._nested = {pair for pair in self._pairs(np.zeros(len(skins))) if self._is_nested(*pair)}

    def _tied(self, body: int, mooring: Mooring) -> tuple[int, Anchor, Array, float]:
        """A mooring's body, anchor, point on the hull and length.

        The line is made fast where the hull is nearest to the anchor.
        """
        anchor = mooring.anchor.state(self._bodies, 0, 0.0, 1.0)[0]
        distances = np.linalg.norm(self._skin(body)[:, :2] - anchor, axis=1)
        near = self._skins[body][distances <= distances.min() + self._reach[body] / 20].mean(axis=0)
        start = (self._bodies.rotation[body] @ near + self._bodies.position[body])[:2]
        return body, mooring.anchor, near, mooring.line_length or float(np.linalg.norm(start - anchor))

    def _skin(self, body: int) -> Array:
        return self._skins[body] @ self._bodies.rotation[body].T + self._bodies.position[body]

    def _outline(self, body: int) -> Outline:
        if body not in self._outlines:
            self._outlines[body] = Outline.of(self._skin(body))
        return self._outlines[body]

    def _is_nested(self, one: int, other: int) -> bool:
        """Whether the two overlap so far that no side of either parts them."""
        first, second = self._outline(one), self._outline(other)
        gaps = [
            (b.corners @ _right_of(a.sides).T - dot(_right_of(a.sides), a.corners)).min(axis=0).max()
            for a, b in ((first, second), (second, first))
        ]
        return max(gaps) < -0.3 * min(self._reach[one], self._reach[other])

    def _pairs(self, margins: Array) -> list[tuple[int, int]]:
        place, reach = self._bodies.position[:, :2], self._reach + margins
        near = np.linalg.norm(place[:, None] - place, axis=2) < reach[:, None] + reach
        near &= np.outer(self._collides, self._collides) & ~np.outer(self._is_fixed, self._is_fixed)
        return [(one, other) for one, other in np.argwhere(np.triu(near, 1)).tolist()]

    def _between_boats(self, margins: Array) -> Iterator[_Limits]:
        pairs = self._pairs(margins)
        self._nested.intersection_update(pairs)
        for one, other in pairs:
            if (one, other) not in self._nested:
                first, second = self._outline(one), self._outline(other)
                if first.bottom < second.top and second.bottom < first.top:
                    yield _limits(one, other, *touches(first, second.sides, margins[one] + margins[other]))

    def _against_walls(self, ground: Solids, margins: Array) -> Iterator[_Limits]:
        place, reach = self._bodies.position, (self._reach + margins)[:, None]
        for body, walls in ground.walls_within(point_boxes(place, reach)):
            if not self._is_fixed[body]:
                corners, bottom, top = outline = self._outline(body)
                segments = _sliced(walls, bottom + _LOW_STEP * (top - bottom), top)
                if len(segments) and len(corners) > 2:
                    yield _limits(body, -1, *touches(outline, segments, margins[body]))

    def _on_lines(self, frame: int, share: float, frame_length: float) -> Iterator[_Limits]:
        for body, anchor, cleat, length in self._lines:
            place = (self._bodies.rotation[body] @ cleat + self._bodies.position[body])[:2]
            held, velocity = anchor.state(self._bodies, frame, share, frame_length)
            distance = np.linalg.norm(held - place)
            way = (held - place) / (distance + 1e-30)
            yield _limits(
                body, -1, place[None], way[None], np.array([length - distance]), float(velocity @ way), _SOFT
            )

    def find(self, ground: Solids, span: float, frame: int, share: float, frame_length: float) -> None:
        """Look for what may be met in the next `span` seconds."""
        bodies = self._bodies
        speed = np.linalg.norm(bodies.velocity, axis=1) + np.abs(bodies.spin[:, 2]) * self._reach
        margins, self._outlines = 0.05 + 2 * speed * span, {}
        found = [
            *self._between_boats(margins),
            *self._against_walls(ground, margins),
            *self._on_lines(frame, share, frame_length),
        ]
        found = [limits for limits in found if len(limits.gap)]
        self._limits = _Limits(*map(np.concatenate, zip(*found, strict=True))) if found else None

    def resolve(self, step: float) -> None:
        if self._limits is None:
            return
        bodies, limits, count = self._bodies, self._limits, len(self._limits.gap)
        # Each limit acts on its body and, the opposite way, on the other. It acts at the height of their
        # centres of mass, so that it does not roll them over.
        shared = np.flatnonzero(limits.other >= 0)
        row = np.concatenate([np.arange(count), shared])
        owner = np.concatenate([limits.body, limits.other[shared]])
        normal, arms = np.zeros((2, len(row), 3))
        normal[:, :2] = np.vstack([limits.normal, -limits.normal[shared]])
        arms[:, :2] = limits.place[row] - bodies.position[owner, :2]
        is_free = ~self._is_fixed[owner]
        response = bodies.response(owner, arms, normal) * np.bincount(owner)[owner] * is_free
        weight = 1 / np.maximum(np.bincount(row, response), 1e-30)
        least = np.minimum(-limits.gap / np.maximum(limits.seconds, step), _FASTEST_ESCAPE)

        def opening() -> Array:
            return np.bincount(row, dot(bodies.velocity_at(owner, arms), normal)) - limits.speed

        impulse = np.zeros(count)
        for _ in range(_ROUNDS):
            wanted = np.maximum(impulse + (least - opening()) * weight, 0)
            bodies.push(owner, arms, normal * ((wanted - impulse)[row] * is_free)[:, None])
            impulse = wanted
        limits.gap[:] += opening() * step


def _sliced(triangles: Array, bottom: float, top: float) -> Array:
    """The (n, 2, 2) level cuts through (n, 3, 3) triangles, each halfway up its part between two heights."""
    heights = triangles[:, :, 2]
    low, high = np.maximum(heights.min(axis=1), bottom), np.minimum(heights.max(axis=1), top)
    reaches = low < high
    segments, _ = level_lines(triangles[reaches, :, :2], (heights - (low + high)[:, None] / 2)[reaches])
    return segments[np.abs(segments[:, 1] - segments[:, 0]).sum(axis=1) > 1e-9]
