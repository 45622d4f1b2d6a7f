"""Float rigid objects on the water."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, radians

import numpy as np

from ..model import Array, Progress, Steps, UsageError
from ..model.settings import setting
from . import GRAVITY, WATER_DENSITY
from .collisions import Collisions, Mooring
from .directing import Pilot, Voyage, headings, leaning, smoothed, turns
from .hulls import Hull
from .query import Water
from .rigid import Contacts, RigidBodies, apply, dot, rotations
from .routes import Anchor
from .surroundings import LONGEST_SPAN, Surroundings, WaterAt, query_spans

#: In seconds: four steps to a frame at 24 frames a second.
_LONGEST_STEP = 1 / 96
#: Light or tiny objects need shorter steps. Past this many a second they are refused.
_MOST_STEPS = 6000
#: Directed and moored objects float in place for this many seconds before the first frame.
_SETTLING = 3.0
#: How quickly a boat takes up the rate of turn that it is steered to, per second.
_STEERING_RESPONSE = 6.0
#: Unreal's law in SI units: lift for each m³, the two damping factors, the cap, and the ramp's speeds.
_UNREAL_LIFT, _UNREAL_DAMPING, _UNREAL_CAP = 1000.0, (1000.0, 100.0), 50_000.0
_UNREAL_RAMP = (20 / 3.6, 50 / 3.6)

#: What is kept of each pontoon at each frame. The query's plane passes through `surface`.
RECORD = np.dtype(
    [
        ("centre", float, 3),
        ("surface", float, 3),
        ("normal", float, 3),
        ("velocity", float, 3),
        ("immersion", float),
        ("depth", float),
        ("body", float),
    ]
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Floater:
    """A setting that can be keyed is one value, or one for each frame."""

    hull: Hull
    #: Where the object's origin and axes are at the start.
    position: Array
    rotation: Array
    name: str = ""
    density: float = setting(
        500.0, "", "Density", "In kg/m³ of the whole hull. Water is 1000", limits=(1, 25_000), soft_max=1500
    )
    mass: float = setting(0.0, "", "Mass", "In kg. At 0 it follows from the density", limits=(0, 1e12))
    #: From the hull's centroid to the centre of mass.
    ballast: Sequence[float] = (0.0, 0.0, 0.0)
    drag: float = setting(
        2.0, "", "Drag", "How quickly, per second, it takes the water's speed", limits=(0, 50)
    )
    friction: float = setting(0.5, "", "Friction", "Against the ground", limits=(0, 5))
    forward: Sequence[float] = (1.0, 0.0, 0.0)
    thrust: Array | float = setting(
        0.0,
        "",
        "Thrust",
        "In m/s². Top speed is this divided by Drag. It can be keyed",
        limits=(-200, 200),
        can_be_keyed=True,
    )
    steering: Array | float = setting(
        0.0,
        "",
        "Steering",
        "Turn to the left each second. It can be keyed",
        unit="ANGLE",
        limits=(-7, 7),
        can_be_keyed=True,
    )
    heading: float = setting(0.0, "", "Follow Flow", "How strongly the bow turns downstream", limits=(0, 5))
    #: With a number, Unreal's force law is used, and that is its ramp's maximum.
    unreal_ramp: float | None = None
    #: The artist's own unscaled matrix at each frame. Its place and heading, seen from above, are kept.
    track: Array | None = None
    course: Voyage | None = None
    mooring: Mooring | None = None
    collides: bool = setting(True, "", "Collide", "Bump into other floating objects")
    lean: float = setting(
        1.0,
        "",
        "Lean",
        "How far a directed boat banks into a turn: 1 for a planing boat, -0.3 for a ship",
        limits=(-3, 3),
    )
    bow_lift: float = setting(
        radians(4),
        "",
        "Bow Lift",
        "How far a directed boat lifts its bow at planing speed",
        unit="ANGLE",
        limits=(0, 0.5),
    )

    @property
    def is_directed(self) -> bool:
        return self.track is not None or self.course is not None

    @property
    def matrix(self) -> Array:
        return np.vstack([np.column_stack([self.rotation, self.position]), (0, 0, 0, 1)])

    @property
    def length(self) -> float:
        return float(np.ptp(self.hull.skin @ self.forward))

    @property
    def centre_of_mass(self) -> Array:
        return self.hull.centroid + self.ballast

    def shares(self) -> Array:
        """The part of the weight that each sample bears when the hull is level."""
        arms = self.hull.centre - self.centre_of_mass
        balance = np.vstack([np.ones(len(arms)), arms[:, 0], arms[:, 1]])
        shares = np.maximum(np.linalg.lstsq(balance, [1.0, 0.0, 0.0], rcond=1e-9)[0], 1e-6)
        return shares / shares.sum()

    def lifts(self) -> Array:
        """Each sample's lift for each m³ that it displaces."""
        if self.unreal_ramp is None:
            return np.full(len(self.hull.volume), WATER_DENSITY * GRAVITY)
        return _UNREAL_LIFT * self.shares()

    def total_mass(self) -> float:
        """The mass. From a density, it is what sinks that share of the hull under either force law."""
        return self.mass or self.density / WATER_DENSITY * float(self.lifts() @ self.hull.volume) / GRAVITY


@dataclass(frozen=True, eq=False)
class FloatResult:
    """One object's origin and axes at each frame, and the (frames, pontoons) `RECORD` of its spheres."""

    position: Array
    rotation: Array
    record: Array
    #: Whether it ever touched water.
    wetted: bool
    #: Whether the frame after the last is the first again.
    repeats: bool = False


def float_objects(floaters: Sequence[Floater], water_at: WaterAt, times: Array) -> Steps[list[FloatResult]]:
    """Follow the objects from the first of `times` to the last. Free ones are released there, at rest."""
    solver = _Solver(floaters, len(times))
    if held := [index for index, floater in enumerate(floaters) if floater.is_directed or floater.mooring]:
        solver.start_from(
            held, (yield from _settled([floaters[i] for i in held], water_at(times[0]), times[0]))
        )
    states = yield from solver.frames(water_at, times)
    centre, rotation, record, afloat, current = map(np.array, zip(*states, strict=True))
    pontoon_owner = solver.owner[solver.pontoons]
    return [
        FloatResult(
            *_posed(floater, centre[:, i], rotation[:, i], afloat[:, i], current[:, i], times),
            record[:, pontoon_owner == i],
            bool(solver.wetted[i]),
        )
        for i, floater in enumerate(floaters)
    ]


def _settled(floaters: Sequence[Floater], water: Water, start: float) -> Steps[RigidBodies]:
    """The objects after floating in place for a while, so that a shot does not open with their drop."""
    times = start + np.linspace(-_SETTLING, 0, round(_SETTLING / LONGEST_SPAN) + 1)
    held = [
        replace(
            floater,
            track=np.tile(floater.matrix, (len(times), 1, 1)),
            course=None,
            mooring=None,
            thrust=0.0,
            steering=0.0,
        )
        for floater in floaters
    ]
    solver = _Solver(held, len(times))
    for _ in solver.frames(lambda _: water, times):
        yield Progress(0.0, "Settling")
    return solver.bodies


def _posed(
    floater: Floater, centre: Array, rotation: Array, afloat: Array, current: Array, times: Array
) -> tuple[Array, Array]:
    """The origin and the axes, with what is added after the solver."""
    forward, track = np.array(floater.forward), floater.track
    if floater.is_directed:
        lean = leaning(
            centre, rotation, forward, current, times, floater.length, floater.lean, floater.bow_lift
        )
        rotation = rotations(lean * smoothed(afloat, times)[:, None]) @ rotation
    if track is not None:
        heading = headings(track[:, :3, :3], forward)
        # Whatever else than its heading the artist has animated comes on top.
        level = turns(heading - heading[0]) @ track[0, :3, :3]
        rotation = turns(heading - headings(rotation, forward)) @ rotation
        rotation = rotation @ level.transpose(0, 2, 1) @ track[:, :3, :3]
    position = centre - rotation @ floater.centre_of_mass
    if track is not None:
        position[:, :2] = track[:, :2, 3]
    return position, rotation


def _steps_a_second(floater: Floater, inverse_inertia: Array) -> float:
    """Enough steps for the stiffest bobbing and the strongest drag that the hull can meet."""
    hull, mass, lifts = floater.hull, floater.total_mass(), floater.lifts()
    arms = hull.centre - floater.centre_of_mass
    height = np.where(hull.radius > 0, hull.radius * 4 / 3, np.median(hull.size[:, 2]))
    damping = floater.drag * lifts * hull.volume / GRAVITY
    if floater.unreal_ramp is not None:
        damping = damping + 2 * _UNREAL_DAMPING[0] * floater.shares()

    def rate(strengths: Array) -> float:
        spread = (arms * strengths[:, None]).T @ arms
        turning = inverse_inertia @ (np.trace(spread) * np.eye(3) - spread)
        return max(strengths.sum() / mass, np.linalg.eigvals(turning).real.max())

    steps = max(1 / _LONGEST_STEP, 1.5 * np.sqrt(rate(lifts * hull.volume / height)), rate(damping))
    if steps > _MOST_STEPS:
        cause = (
            f"{mass:.3g} kg is too light for a hull of {hull.volume.sum():.3g} m³; raise its mass or density"
        )
        raise UsageError(cause, place=floater.name)
    return steps


def _in_plan(track: Array, floater: Floater) -> Array:
    centre = track[:, :2, :3] @ floater.centre_of_mass + track[:, :2, 3]
    return np.column_stack([centre, headings(track[:, :3, :3], np.array(floater.forward))])


class _Solver:
    """All objects' samples in one set of arrays, so that a step costs the same few numpy calls for any."""

    def __init__(self, floaters: Sequence[Floater], frames: int) -> None:
        def each(name: str) -> Array:
            return np.array([getattr(floater, name) for floater in floaters], float)

        def samples(name: str) -> Array:
            return np.concatenate([getattr(floater.hull, name) for floater in floaters])

        mass = np.array([floater.total_mass() for floater in floaters])
        inverse_inertia = np.linalg.inv([f.hull.inertia() * f.total_mass() for f in floaters])
        is_tracked = np.array([floater.track is not None for floater in floaters])
        self.centre_of_mass, rotation = each("centre_of_mass"), each("rotation")
        position = each("position") + apply(rotation, self.centre_of_mass)
        self.bodies = RigidBodies(mass, inverse_inertia, position, rotation)
        self.steps_a_second = max(map(_steps_a_second, floaters, inverse_inertia))
        self.owner = np.repeat(np.arange(len(floaters)), [len(f.hull.volume) for f in floaters])
        self.starts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        self.contacts = Contacts(self.bodies, self.owner, each("friction") * ~is_tracked)
        self.arms = samples("centre") - self.centre_of_mass[self.owner]
        self.volume, self.radius, self.size = samples("volume"), samples("radius"), samples("size")
        self.reach = self.radius + np.linalg.norm(self.size, axis=1) / 2
        self.pontoons = np.flatnonzero(self.radius > 0)
        self.lift = np.concatenate([floater.lifts() for floater in floaters])
        self.drag = each("drag")
        self.forward, self.heading = each("forward"), each("heading")
        self.thrust = np.column_stack([np.broadcast_to(f.thrust, frames) for f in floaters])
        self.steering = np.column_stack([np.broadcast_to(f.steering, frames) for f in floaters])
        self.pilots = {
            row: Pilot(
                f.course, f.length, position[row], headings(rotation[[row]], self.forward[row])[0], frames
            )
            for row, f in enumerate(floaters)
            if f.course
        }
        self.is_driven = self.thrust.any() or self.steering.any() or self.heading.any() or bool(self.pilots)
        self.tracked, self.on_track = np.flatnonzero(is_tracked), np.flatnonzero(is_tracked[self.owner])
        self.directed = np.flatnonzero(each("is_directed")[self.owner])
        #: The X and Y of each tracked centre of mass and its heading, at each frame.
        self.tracks = np.array([_in_plan(f.track, f) for f in floaters if f.track is not None])
        self.track_speeds = np.zeros((len(self.tracked), 3))
        skins = [floater.hull.skin - floater.centre_of_mass for floater in floaters]
        self.collisions = Collisions(
            self.bodies, skins, each("collides") > 0, is_tracked, [f.mooring for f in floaters]
        )
        self.names = np.array([floater.name for floater in floaters])[self.owner]
        self.unreal = np.flatnonzero(np.isfinite(each("unreal_ramp"))[self.owner])
        self.ramp = each("unreal_ramp")[self.owner][self.unreal]
        self.share = np.concatenate([floater.shares() for floater in floaters])[self.unreal]
        self.wetted = np.zeros(len(floaters), bool)

    def _placed(self) -> tuple[Array, Array, Array]:
        """Each sample's rotation, its arm from the centre of mass, and its place in the world."""
        rotation = self.bodies.rotation.take(self.owner, axis=0)
        arms = apply(rotation, self.arms)
        return rotation, arms, arms + self.bodies.position.take(self.owner, axis=0)

    def start_from(self, rows: list[int], settled: RigidBodies) -> None:
        bodies = self.bodies
        bodies.position[rows], bodies.rotation[rows] = settled.position, settled.rotation
        bodies.velocity[rows, 2], bodies.spin[rows, :2] = settled.velocity[:, 2], settled.spin[:, :2]
        bodies.advance(0.0)
        for row, pilot in self.pilots.items():
            bodies.velocity[row, :2] = pilot.velocity

    def frames(self, water_at: WaterAt, times: Array) -> Steps[list[tuple[Array, ...]]]:
        """At each time: centres of mass, axes, the pontoons' record, who is afloat, and the current."""
        states: list[tuple[Array, ...]] = []
        for frame, (time, end) in enumerate(zip(times, [*times[1:], times[-1]], strict=True)):
            water = water_at(time)
            around = self._surroundings(water, time)
            is_wet = around.level > around.points[:, 2] - self.reach
            afloat = np.maximum.reduceat(is_wet, self.starts) * 1.0
            states.append(
                (
                    self.bodies.position.copy(),
                    self.bodies.rotation,
                    self.record(around),
                    afloat,
                    self._current(around),
                )
            )
            for start, span in query_spans(time, end):
                if start != time:
                    water = water_at(start)
                    around = self._surroundings(water, start)
                self._direct(around, span, frame, (start - time) / (end - time), end - time)
                self.collisions.find(water.ground, span, frame, (start - time) / (end - time), end - time)
                count = ceil(span * self.steps_a_second - 1e-6)
                for index in range(count):
                    self._step(around, index * span / count, span / count, frame)
            yield Progress((frame + 1) / len(times), "Floating")
        return states

    def _surroundings(self, water: Water, time: float) -> Surroundings:
        points = self._placed()[2]
        tops = np.maximum.reduceat(points[:, 2] + self.reach, self.starts)
        return Surroundings.around(water, points, tops[self.owner], time, self.names)

    def _current(self, around: Surroundings) -> Array:
        wet = np.add.reduceat(around.water.inside * 1.0, self.starts)
        return np.add.reduceat(around.water.velocity, self.starts) / np.maximum(wet, 1)[:, None]

    def _direct(
        self, around: Surroundings, span: float, frame: int, share: float, frame_length: float
    ) -> None:
        """Decide how the directed objects move in the next `span` seconds."""
        bodies = self.bodies
        for row, pilot in self.pilots.items():
            goal = pilot.course.goal
            target = goal.state(bodies, frame, share, frame_length) if isinstance(goal, Anchor) else None
            pilot.plan(bodies.position[row, :2], self._current(around)[row, :2], target, frame, span)
        if len(rows := self.tracked):
            before, after = self.tracks[:, frame], self.tracks[:, frame + 1]
            miss = before + (after - before) * (share + span / frame_length)
            bow = apply(bodies.rotation[rows], self.forward[rows])
            miss -= np.column_stack([bodies.position[rows, :2], np.arctan2(bow[:, 1], bow[:, 0])])
            miss[:, 2] = (miss[:, 2] + np.pi) % (2 * np.pi) - np.pi
            self.track_speeds = miss / span
            self._keep_to_tracks()

    def _keep_to_tracks(self) -> None:
        self.bodies.velocity[self.tracked, :2] = self.track_speeds[:, :2]
        self.bodies.spin[self.tracked, 2] = self.track_speeds[:, 2]

    def record(self, around: Surroundings) -> Array:
        rows, water = self.pontoons, around.water
        record = np.empty(len(rows), RECORD)
        record["centre"], record["surface"] = around.points[rows], water.location[rows]
        record["normal"], record["velocity"] = water.normal[rows], water.velocity[rows]
        under = around.level[rows] - around.points[rows, 2] + self.radius[rows]
        record["immersion"] = np.clip(under, 0, 2 * self.radius[rows])
        record["depth"], record["body"] = water.depth[rows], np.where(water.valid, water.body, -1)[rows]
        return record

    def _step(self, around: Surroundings, elapsed: float, step: float, frame: int) -> None:
        rotation, arms, points = self._placed()
        displaced, to_wet_centre = self._displaced(rotation, around.level_at(points, elapsed) - points[:, 2])
        wet_arms = arms + to_wet_centre
        velocity = self.bodies.velocity_at(self.owner, wet_arms)
        borne = displaced * self.lift / GRAVITY
        passing, rows = around.water.velocity - velocity, self.directed
        # A hull that is driven up a slope of water is lifted by it, and does not plough in.
        passing[rows, 2] -= dot(passing[rows, :2], around.slope[rows])
        force = passing * (self.drag[self.owner] * borne)[:, None]
        force[:, 2] += self._lift(displaced, velocity)
        if self.is_driven:
            # Thrust acts under water, where the drag does, so that it does not trip the boat.
            force[:, :2] += (
                self._drive(borne, around.water.velocity, step, frame)[self.owner] * borne[:, None]
            )
        # Nothing balances the drag on a hull that is moved along its track, so that would trip it.
        force[self.on_track, :2] = 0
        self.bodies.push(self.owner, wet_arms, force * step)
        self.bodies.velocity[:, 2] -= GRAVITY * step
        self.wetted[self.owner[displaced > 0]] = True
        self._touch(around, rotation, arms, points, np.sqrt(dot(velocity, velocity)), step)
        self._keep_to_tracks()
        self.collisions.resolve(step)
        self.bodies.advance(step)

    def _displaced(self, rotation: Array, under: Array) -> tuple[Array, Array]:
        """The wet volume of samples whose centres are `under` the surface, and the way to its centre."""
        upright = rotation[:, 2] * self.size
        extent = np.einsum("ij->i", np.abs(upright)) + 1e-30
        share = np.clip(0.5 + under / extent, 0, 1)
        to_centre = apply(rotation, upright * self.size * ((share - 1) / (2 * extent))[:, None])
        if len(self.pontoons):
            wet = np.clip(1 + under[self.pontoons] / self.radius[self.pontoons], 0, 2)
            share[self.pontoons] = wet * wet * (3 - wet) / 4
        return share * self.volume, to_centre

    def _lift(self, displaced: Array, velocity: Array) -> Array:
        lift = self.lift * displaced
        if len(self.unreal):
            rows = self.unreal
            speed = dot(self.bodies.velocity, apply(self.bodies.rotation, self.forward))[self.owner[rows]]
            ramp = 1 + (self.ramp - 1) * np.interp(speed, _UNREAL_RAMP, (0, 1))
            lift[rows] = unreal_lift(displaced[rows] * ramp, velocity[rows, 2]) * self.share
        return lift

    def _drive(self, borne: Array, current: Array, step: float, frame: int) -> Array:
        """Steer each object, and return its thrust. `borne` is the mass that each sample holds up."""
        bow = apply(self.bodies.rotation, self.forward)[:, :2]
        thrust = bow * self.thrust[frame, :, None]
        spin, total = self.bodies.spin[:, 2], np.add.reduceat(borne, self.starts)
        stream = np.add.reduceat(current[:, :2] * borne[:, None], self.starts) / (total[:, None] + 1e-30)
        off_course = np.arctan2(bow[:, 0] * stream[:, 1] - bow[:, 1] * stream[:, 0], dot(bow, stream))
        turn = self.steering[frame] + self.heading * off_course * np.minimum(dot(stream, stream), 1)
        steered = (self.heading > 0) | (self.steering[frame] != 0)
        for row, pilot in self.pilots.items():
            velocity = self.bodies.velocity[row, :2]
            thrust[row], push, turn[row] = pilot.controls(velocity, bow[row], self.drag[row])
            # Under water this would heel the boat, and how it banks is the artist's choice.
            velocity += push * min(total[row] / self.bodies.mass[row], 1) * step
            steered[row] = True
        # The first term makes up for the water's own drag on the turn.
        spin += (
            (self.drag * turn + _STEERING_RESPONSE * (turn - spin))
            * steered
            * np.minimum(total / self.bodies.mass, 1)
            * step
        )
        return thrust

    def _touch(
        self, around: Surroundings, rotation: Array, arms: Array, points: Array, speed: Array, step: float
    ) -> None:
        clearance = (points[:, 2] - around.floor_at(points)) * around.floor_normal[:, 2]
        margin = 0.01 + 2 * speed * step
        near = np.flatnonzero(clearance < self.reach + margin)
        normal, rotation = around.floor_normal[near], rotation[near]
        facing = np.einsum("ij,ijk->ik", normal, rotation)
        gap = clearance[near] - self.radius[near] - dot(np.abs(facing), self.size[near]) / 2
        # The lowest corner of a box, eased to the middle of a side that lies flat.
        corner = apply(rotation, np.clip(facing * 20, -1, 1) * self.size[near] / 2)
        lowest = arms[near] - corner - normal * self.radius[near, None]
        touching = gap < margin[near]
        self.contacts.resolve(near[touching], lowest[touching], normal[touching], gap[touching], step)


def unreal_lift(volume: Array, rising: Array) -> Array:
    """Unreal's force on a pontoon, in newtons, before its share of the mass is applied."""
    damping = np.maximum(_UNREAL_DAMPING[0] * rising + _UNREAL_DAMPING[1] * rising * np.abs(rising), 0)
    return np.clip(_UNREAL_LIFT * volume - damping, 0, _UNREAL_CAP)
