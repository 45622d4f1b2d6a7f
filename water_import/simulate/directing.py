"""Boats that go where they are told: along a line, after an object, or by the artist's own animation."""

from dataclasses import dataclass
from math import atan2, cos, exp, hypot, radians, remainder, sin, sqrt, tau

import numpy as np

from ..geometry.easing import smoothstep
from ..model import Array
from ..model.settings import setting
from . import GRAVITY
from .rigid import apply, rotations
from .routes import Anchor, Route

#: In m/s².
_ACCELERATION, _BRAKING = 2.0, 0.5
#: The point aimed at is this many seconds ahead, and at least one hull length.
_LOOK_AHEAD = 1.5
#: How quickly, per second, an error of velocity and one of heading are made up.
_SPEED_GAIN, _HEADING_GAIN = 2.0, 2.0
#: Seconds over which the current is averaged, so that the boat does not fight each wave.
_CURRENT_MEMORY = 1.0
_MOST_BANK, _BANK_SECONDS = radians(25), 0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class Voyage:
    """A line to follow, or an anchor to go after."""

    goal: Array | Anchor
    speed: Array | float = setting(
        4.0,
        "",
        "Speed",
        "In m/s, over the ground. It can be keyed",
        limits=(0, 60),
        soft_max=20,
        can_be_keyed=True,
    )
    turn_radius: float = setting(
        0.0, "", "Turn Radius", "Its tightest turn, in metres. 0 means two hull lengths", limits=(0, 1e4)
    )
    running_start: bool = setting(False, "", "Running Start", "Be at full speed at the first frame")


class Pilot:
    """Pure pursuit. It turns the course over the ground, not the bow, which points off it in a current."""

    def __init__(self, course: Voyage, hull_length: float, place: Array, heading: float, frames: int) -> None:
        self.course, self._length, self._heading = course, hull_length, heading
        self._speeds = np.broadcast_to(course.speed, frames)
        self._speed = float(self._speeds[0]) * course.running_start
        self.velocity = self._speed * _towards(heading)
        self._current: Array | None = None
        self._route = None if isinstance(course.goal, Anchor) else Route(course.goal)
        self._reached = 0.0
        if route := self._route:
            self._reached = route.nearest(place, 0, route.length, 4096)
            if route.length - self._reached < hull_length:
                self._reached = 0.0

    def _aim(self, place: Array, target: tuple[Array, Array] | None) -> tuple[Array, float]:
        """The way to the point to make for, and the highest speed that can still stop in time."""
        if target is not None:
            way = target[0] - place
            left, away = hypot(*way) - 2 * self._length, float(target[1] @ way) / (hypot(*way) + 1e-9)
            return way, max(away + np.sign(left) * sqrt(2 * _BRAKING * abs(left)), 0)
        route, ahead = self._route, max(self._length, _LOOK_AHEAD * self._speed)
        assert route is not None
        self._reached = route.nearest(place, self._reached, self._reached + ahead)
        way = route.round_at(self._reached + ahead)[:2] - place
        if route.is_closed:
            return way, np.inf
        left = route.length - self._reached
        if hypot(*way) > 2 * self._length:
            left = max(left, hypot(*way))
        return way, sqrt(2 * _BRAKING * max(left - self._length / 50, 0))

    def plan(
        self, place: Array, current: Array, target: tuple[Array, Array] | None, frame: int, span: float
    ) -> None:
        """Choose the velocity for the next `span` seconds. `target` is the anchor's place and velocity."""
        kept = exp(-span / _CURRENT_MEMORY)
        self._current = current if self._current is None else current + (self._current - current) * kept
        way, limit = self._aim(place, target)
        wanted = min(float(self._speeds[frame]), limit)
        self._speed += np.clip(wanted - self._speed, -_ACCELERATION * span, _ACCELERATION * span)
        off_course = remainder(atan2(way[1], way[0]) - self._heading, tau)
        tightest = 1 / (self.course.turn_radius or 2 * self._length)
        # A point far away would otherwise be turned to in a needlessly wide arc.
        reach = min(max(hypot(*way), self._length / 2), max(2 * self._length, 2 * _LOOK_AHEAD * self._speed))
        bend = 2 * sin(off_course) / reach if abs(off_course) < tau / 4 else off_course
        self._turning = self._speed * np.clip(bend, -tightest, tightest)
        self._heading += self._turning * span
        velocity = self._speed * _towards(self._heading)
        self._acceleration, self.velocity = (velocity - self.velocity) / span, velocity

    def controls(self, velocity: Array, bow: Array, drag: float) -> tuple[Array, Array, float]:
        """In m/s², the thrust that balances the drag and what is needed beyond it. Then the rate of turn."""
        assert self._current is not None
        through, along = self.velocity - self._current, _towards(self._heading)
        push = self._acceleration + _SPEED_GAIN * (self.velocity - velocity)
        # Going slower than the current, the boat backs its engine and does not turn round.
        facing = through + along * max(0.5 + self._speed / 2 - float(through @ along), 0)
        error = remainder(atan2(facing[1], facing[0]) - atan2(bow[1], bow[0]), tau)
        return drag * through, push, self._turning + _HEADING_GAIN * float(np.clip(error, -0.3, 0.3))


def _towards(angle: float) -> Array:
    return np.array([cos(angle), sin(angle)])


def headings(rotation: Array, forward: Array) -> Array:
    """The bow's angle from +X under each of the rotations, without jumps."""
    bow = rotation @ forward
    return np.unwrap(np.arctan2(bow[:, 1], bow[:, 0]))


def turns(angles: Array) -> Array:
    """The matrices that turn about Z."""
    return rotations(np.outer(angles, (0, 0, 1)))


def leaning(
    centre: Array,
    rotation: Array,
    forward: Array,
    current: Array,
    times: Array,
    hull_length: float,
    lean: float,
    bow_lift: float,
) -> Array:
    """For each frame, the rotation vector that banks a boat into its turn and lifts its bow with speed."""
    if len(times) < 2:
        return np.zeros((len(times), 3))
    heading = headings(rotation, forward)
    bow = np.column_stack([np.cos(heading), np.sin(heading), np.zeros(len(times))])
    velocity = np.gradient(centre, times, axis=0)
    speed, through = (smoothed((v * bow).sum(axis=1), times) for v in (velocity, velocity - current))
    bank = lean * np.arctan(speed * smoothed(np.gradient(heading, times), times) / GRAVITY)
    lift = bow_lift * smoothstep(0.3, 0.6, through / sqrt(GRAVITY * hull_length))
    starboard = apply(turns(np.full(len(times), -tau / 4)), bow)
    return starboard * lift[:, None] - bow * np.clip(bank, -_MOST_BANK, _MOST_BANK)[:, None]


def smoothed(values: Array, times: Array) -> Array:
    if len(times) < 2:
        return values
    half = round(_BANK_SECONDS / (times[1] - times[0]))
    weights = np.hanning(2 * half + 3)[1:-1]
    return np.convolve(np.pad(values, half, mode="edge"), weights / weights.sum(), "valid")
