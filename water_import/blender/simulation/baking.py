"""What the floating, swimming and wake bakes share: their objects, their frames and their water."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import bpy
import numpy as np
from bpy.types import Object

from ...model import Array, Progress, Steps, UsageError
from ...simulate.query import Water
from ...simulate.surroundings import WaterAt
from ..data.objects import ancestry, world_bounds
from ..data.timeline import frame_rate, frames_of, go_to, returning, switched_off
from ..data.transaction import upkeep_held
from ..water import SceneWater, WaterBody, role_of, units_per_metre
from ..water.scene import exclusion_volumes
from . import keys
from .flow_nodes import flow_modifier
from .motion import moves
from .reading import current_water
from .staleness import KeyRecord, baked_objects
from .wake_nodes import wake_modifiers
from .wave_nodes import wave_modifier

_Read = TypeVar("_Read")


@dataclass
class Outcome:
    summary: str
    warnings: list[str] = field(default_factory=list)


def is_bakeable(obj: Object | None) -> bool:
    return obj is not None and not role_of(obj)


def topmost(objects: Sequence[Object]) -> list[Object]:
    """The objects, without those that ride on another of them."""
    given = set(objects)
    return [obj for obj in objects if given.isdisjoint(ancestry(obj.parent))]


def bakeable_among(objects: Iterable[Object]) -> list[Object]:
    """Those of a selection that are to be baked. The others are scenery, or ride on one that is."""
    ground = set(SceneWater.of(bpy.context.scene).ground)
    return topmost(
        [obj for obj in objects if is_bakeable(obj) and obj not in ground and not WaterBody.of(obj)]
    )


class SceneBake:
    """The scene as one bake sees it."""

    def __init__(self, objects: Sequence[Object]) -> None:
        self.scene = bpy.context.scene
        self.objects = objects
        if not objects:
            raise UsageError("select the objects to bake; water and its ground do not count")
        self.parts = SceneWater.of(self.scene, objects)
        if not self.parts.bodies:
            raise UsageError("the scene has no visible water")
        for body in self.parts.bodies:
            body.check()
        self.frames = frames_of(self.scene)
        place: Array = np.array(objects[0].matrix_world.translation)
        surfaces = self.parts.surfaces
        is_mixed = len(set(map(units_per_metre, surfaces))) > 1
        self.unit = units_per_metre(min(surfaces, key=lambda b: _gap(place, b)) if is_mixed else surfaces[0])

    @property
    def times(self) -> Array:
        return self.frames / frame_rate(self.scene)

    @contextmanager
    def at_start(self, is_animated: bool) -> Iterator[None]:
        """The first frame, from which `each_frame` goes on."""
        self._is_animated = is_animated
        # Playing the water at every frame would take longer than the bake.
        playing = [
            item
            for obj in self.parts.surfaces
            for item in (wave_modifier(obj), flow_modifier(obj), *wake_modifiers(obj))
        ]
        with returning(self.scene), switched_off(playing if is_animated else ()):
            if is_animated:
                self.scene.frame_set(self.scene.frame_current)
                go_to(self.scene, self.frames[0])
            yield

    def each_frame(self, read: Callable[[], _Read]) -> Steps[list[_Read]]:
        if not self._is_animated:
            return [read()] * len(self.frames)
        values: list[_Read] = []
        for frame in self.frames.tolist():
            go_to(self.scene, frame)
            values.append(read())
            yield Progress(len(values) / len(self.frames), "Reading the animation")
        return values

    @contextmanager
    def water(self, without: Iterable[Object]) -> Iterator[WaterAt]:
        """The water at each time, apart from these objects. Frames are visited only if it moves."""
        left_out = set(without)

        def water_at(time: float) -> Water:
            if not reading.moves:
                return reading.water
            go_to(self.scene, time * frame_rate(self.scene))
            return current_water(left_out, self.unit).water

        with returning(self.scene), self._without_holes():
            reading = current_water(left_out, self.unit)
            yield water_at

    @contextmanager
    def _without_holes(self) -> Iterator[None]:
        """Close the holes that exclusion volumes cut, for a while.

        A boat would fall through the hole that its own exclusion volume cuts. The query needs no holes.
        """
        volumes = exclusion_volumes(self.scene)
        bodies = [body for body in self.parts.bodies if volumes and body.cuts_exclusions]
        try:
            for body in bodies:
                body.cut_exclusions(False)
            with upkeep_held():
                yield
        finally:
            for body in bodies:
                body.cut_exclusions(True)


class KeyBake(SceneBake):
    """A bake whose result is keys. `properties` are the custom properties that it keys too."""

    def __init__(self, objects: Sequence[Object], properties: Sequence[str] = ()) -> None:
        super().__init__(objects)
        for obj in objects:
            keys.free_paths(obj, properties)
        #: What an earlier bake moves is neither ground nor an exclusion volume to this one.
        self.movers = [*objects, *baked_objects(self.scene)]

    @contextmanager
    def as_authored(self, others: Iterable[Object] = ()) -> Iterator[None]:
        """The first frame, without the objects' earlier bakes. `others` will be read too."""
        is_animated = any(map(_is_authored, self.objects)) or any(map(moves, others))
        with keys.unbaked(self.objects), self.at_start(is_animated):
            yield

    def finish(
        self,
        kind: str,
        channels: Sequence[dict[str, Array]],
        facts: Sequence[Mapping[str, object]],
        tracks: Sequence[Array],
    ) -> list[str]:
        """Key each object's channels, and return warnings. `tracks` are their places in metres."""
        warnings = []
        for obj, keyed, known in zip(self.objects, channels, facts, strict=True):
            if keys.is_edited(obj):
                warnings.append(f"{obj.name}: your edits to the last bake are kept as an action of their own")
            if (keys.is_overruled(obj) and not keys.uses_limits(keyed)) or obj.rigid_body:
                warnings.append(f"{obj.name}: its constraints or rigid body act on top of the bake")
            keys.write_keys(
                obj, self.frames, keyed, {"kind": kind, "first_frame": int(self.frames[0]), **known}
            )
        for obj, track in zip(self.objects, tracks, strict=True):
            KeyRecord(self.scene, obj).write_for_track(track, self.unit)
        return warnings


def _gap(place: Array, surface: Object) -> float:
    return float(np.linalg.norm(place - np.clip(place, *world_bounds([surface]))))


def _is_authored(obj: Object) -> bool:
    """Whether the artist has animated anything about the object or its parents."""
    return bool(keys.own_curves(obj)) or keys.has_own_motion(obj) or bool(obj.parent and moves(obj.parent))
