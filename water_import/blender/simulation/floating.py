"""Float objects on the scene's water, and key the result."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...model import Array, Steps, UsageError, tags
from ...model.mesh import transformed
from ...model.summary import counted
from ...simulate.buoyancy import Floater, FloatResult, float_objects
from ...simulate.collisions import Mooring
from ...simulate.directing import Voyage
from ...simulate.hulls import Hull, fit_pontoons, pontoon_hull, voxel_hull
from ...simulate.loops import float_in_loop
from ...simulate.query import Water
from ...simulate.routes import Anchor
from ...simulate.wakes.frames import Wake
from ..data.objects import ancestry, collection_of, new_object, require_local
from ..water import units_per_metre
from . import keys
from .baking import KeyBake, Outcome
from .motion import moves
from .pontoons import pontoons_of, stored_record
from .settings import FLOATING, values_for
from .shapes import forward_of, hull_mesh, is_path, path_of, solid_parts, unscaled
from .staleness import FELT_WAKES, baked_objects
from .wake_store import wakes_in


def bake_floating(objects: Sequence[Object]) -> Steps[Outcome]:
    """Float the objects, and key their motion. Nothing is changed until all is computed."""
    # A camera, a lamp or a path that was selected with the boats is no reason to fail.
    paths = {obj.water_float.target for obj in objects if is_path(obj.water_float.target)}
    able = [
        obj
        for obj in objects
        if obj not in paths and (solid_parts(obj) or pontoons_of(obj) or obj.water_float.hull)
    ]
    bake = FloatBake(able or objects)
    yield from bake.solve()
    return bake.store()


def floated_objects(scene: Scene) -> list[Object]:
    return [obj for obj in baked_objects(scene) if obj[tags.BAKE]["kind"] == FLOATING]


def keeps_track(obj: Object) -> bool:
    """Whether the object goes where the artist has animated it."""
    is_animated = keys.has_own_motion(obj) or bool(obj.parent and moves(obj.parent))
    return is_animated and obj.water_float.keep_animation and not obj.water_float.target


@dataclass(frozen=True)
class _Moment:
    """What can be keyed about an object, at one frame."""

    pose: keys.Pose
    thrust: float
    steering: float
    speed: float
    target: tuple[float, ...]
    mooring: tuple[float, ...]

    @classmethod
    def of(cls, obj: Object) -> Self:
        settings = obj.water_float
        target, mooring = (
            (other or obj).matrix_world.translation[:] for other in (settings.target, settings.mooring)
        )
        return cls(keys.Pose.of(obj), settings.thrust, settings.steering, settings.speed, target, mooring)


class FloatBake(KeyBake):
    def solve(self, wakes: Sequence[Wake] | None = None) -> Steps[None]:
        """Work out the objects' motion. `wakes` take the place of the scene's."""
        others = self._obstacles()
        anchors = [
            other for obj in self.objects for other in (obj.water_float.target, obj.water_float.mooring)
        ]
        with self.as_authored([*others, *filter(None, anchors)]):
            floaters = {obj: _floater(obj, self.unit) for obj in self.objects}
            for obj in others:
                with suppress(UsageError):
                    floaters[obj] = _floater(obj, self.unit)
            paths = {
                obj: path_of(path) / self.unit
                for obj in self.objects
                if is_path(path := obj.water_float.target)
            }
            frames = yield from self.each_frame(lambda: [_Moment.of(obj) for obj in floaters])
        self._moments = dict(zip(floaters, zip(*frames, strict=True), strict=True))
        self._floaters = floaters
        directed = [self._directed(obj, paths.get(obj)) for obj in floaters]
        with self.water(self.movers) as water_at:

            def with_wakes(time: float) -> Water:
                water = copy(water_at(time))
                water.wakes = water.wakes if wakes is None else wakes
                return water

            is_loop = self.scene.get(tags.LOOP_FRAMES) == len(self.frames)
            results = yield from (float_in_loop if is_loop else float_objects)(
                directed, with_wakes, self.times
            )
            self._names = water_at(self.times[-1]).names
        self._results = dict(zip(self.objects, results, strict=False))

    def store(self) -> Outcome:
        wakes, channels, facts = wakes_in(self.scene), [], []
        for obj, result in self._results.items():
            poses = [moment.pose for moment in self._moments[obj]]
            matrices = _matrices(poses, result, self.unit)
            channels.append(keys.transform_channels(obj, poses, matrices, on_top=keeps_track(obj)))
            felt = [wake.run for wake in wakes if obj not in wake.makers and wake.reaches(matrices[:, :3, 3])]
            facts.append({**stored_record(result, self._names, self.unit), FELT_WAKES: " ".join(felt)})
            facts[-1][keys.REPEATS] = result.repeats
        warnings = self.finish(FLOATING, channels, facts, [r.position for r in self._results.values()])
        dry = [obj.name for obj, result in self._results.items() if not result.wetted]
        warnings += [f"{name} never touched water; place it over the surface" for name in dry]
        return Outcome(
            f"Floated {counted(len(self.objects), 'object')} over {len(self.frames)} frames", warnings
        )

    def _obstacles(self) -> list[Object]:
        """What was floated before. It keeps its motion, and is in the way."""
        own = set(self.objects)
        carriers = {link for obj in own for link in ancestry(obj)}
        others = (
            obj for obj in floated_objects(self.scene) if obj.water_float.collides and obj.visible_get()
        )
        return [obj for obj in others if obj not in carriers and own.isdisjoint(ancestry(obj))]

    def _track(self, obj: Object) -> Array:
        return np.array([unscaled(moment.pose.world, self.unit) for moment in self._moments[obj]])

    def _directed(self, obj: Object, path: Array | None) -> Floater:
        floater, settings, moments = self._floaters[obj], obj.water_float, self._moments[obj]

        def keyed(name: str) -> Array:
            return np.array([getattr(moment, name) for moment in moments])

        if obj not in self.objects or keeps_track(obj):
            return replace(floater, track=self._track(obj), thrust=0.0, steering=0.0, heading=0.0)
        floater = replace(floater, thrust=keyed("thrust"), steering=keyed("steering"))
        if settings.target:
            goal = self._anchor(settings.target, keyed("target")) if path is None else path
            floater = replace(
                floater,
                course=replace(Voyage(goal=goal, **values_for(Voyage, settings)), speed=keyed("speed")),
            )
        if settings.mooring:
            floater = replace(
                floater,
                mooring=Mooring(self._anchor(settings.mooring, keyed("mooring")), settings.line_length),
            )
        return floater

    def _anchor(self, holder: Object, places: Array) -> Anchor:
        """Where a mooring is held. One on an object of this bake goes where that floats to."""
        places = places / self.unit
        carrier = next((link for link in ancestry(holder) if link in self.objects), None)
        if carrier is None:
            return Anchor(places)
        own = (
            transformed(places[:1], np.linalg.inv(self._track(carrier)[0]))
            - self._floaters[carrier].centre_of_mass
        )
        return Anchor(np.repeat(own, len(places), axis=0), self.objects.index(carrier))


def _hull(obj: Object, unit: float) -> Hull:
    settings, pontoons = obj.water_float, pontoons_of(obj)
    if pontoons and settings.method != "VOXELS":
        places = np.array([pontoon.matrix_world.translation for pontoon in pontoons])
        radii = [item.empty_display_size * np.abs(item.matrix_world.to_scale()).max() for item in pontoons]
        return pontoon_hull(
            transformed(places, np.linalg.inv(unscaled(obj.matrix_world))) / unit, np.array(radii) / unit
        )
    positions, triangles = hull_mesh(obj, unit)
    if settings.method in ("PONTOONS", "UNREAL"):
        return fit_pontoons(positions.min(axis=0), positions.max(axis=0))
    return voxel_hull(positions, triangles, settings.samples)


def _floater(obj: Object, unit: float) -> Floater:
    settings, frame = obj.water_float, unscaled(obj.matrix_world, unit)
    try:
        hull = _hull(obj, unit)
    except UsageError as error:
        raise UsageError(error.cause, place=obj.name) from error
    forward = forward_of(obj, settings.forward)
    if not np.hypot(*forward[:2]) > 0.1:
        if settings.target:
            raise UsageError("its Forward axis points up or down; choose the axis of its bow", place=obj.name)
        forward = np.array([1.0, 0.0, 0.0]) if not settings.thrust else forward
    return Floater(
        name=obj.name,
        hull=hull,
        position=frame[:3, 3],
        rotation=frame[:3, :3],
        ballast=tuple(value / unit for value in settings.ballast),
        forward=tuple(forward @ frame[:3, :3]),
        unreal_ramp=settings.ramp if settings.method == "UNREAL" else None,
        **values_for(Floater, settings),
    )


def _matrices(poses: Sequence[keys.Pose], result: FloatResult, unit: float) -> Array:
    start = poses[0].world
    matrices = np.tile(np.eye(4), (len(result.position), 1, 1))
    matrices[:, :3, :3] = result.rotation @ unscaled(start)[:3, :3].T @ np.array(start.to_3x3())
    matrices[:, :3, 3] = result.position * unit
    return matrices


def add_mooring(obj: Object) -> Object:
    """Tie an object to a new empty, half its length ahead of its bow."""
    require_local(obj)
    forward = forward_of(obj, obj.water_float.forward)
    along = transformed(hull_mesh(obj, 1.0)[0], unscaled(obj.matrix_world)) @ forward
    place: Array = np.array(obj.matrix_world.translation)
    post = new_object(f"{obj.name} Mooring", None, collection_of(obj))
    post.empty_display_size = units_per_metre(obj) / 2
    post.matrix_world = Matrix.Translation(
        place + forward * (along.max() + np.ptp(along) / 2 - place @ forward)
    )
    obj.water_float.mooring = post
    return post
