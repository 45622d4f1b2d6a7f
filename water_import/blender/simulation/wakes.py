"""Bake the wakes of moving objects, and let the boats that they reach feel them."""

from collections.abc import Iterable, Sequence

import numpy as np
from bpy.types import Object, Scene

from ...model import Array, Steps, UsageError, finish, tags
from ...model.summary import counted
from ...simulate.wakes.costs import Estimate, estimate, require_affordable
from ...simulate.wakes.frames import Wake
from ...simulate.wakes.makers import Maker, Passage
from ...simulate.wakes.solving import SolvedWake, solve_wake
from ...simulate.wakes.windows import WakeSettings, Window, plan_windows
from ..data.objects import require_local, world_bounds
from ..data.timeline import frame_rate
from ..water import is_ground, sheets, stack, units_per_metre
from ..water.stack import Stage
from . import keys
from .baking import Outcome, SceneBake, bakeable_among, topmost
from .floating import FloatBake, floated_objects
from .motion import changes_shape, moves
from .refining import follow_surfaces
from .settings import values_for
from .shapes import hull_mesh, is_path, solid_parts, unscaled
from .splashes import add_splash
from .staleness import KeyRecord, WakeRecord
from .wake_store import StoredWake, waked_surfaces, wakes_in, wakes_on
from .wave_nodes import UNIT_INPUT

#: In metres. Marked ground up to this size may be a pier or a rock; anything larger is the land.
_LARGEST_PIER = 100.0
_FRAMES_TO_ESTIMATE = 30


def makers_among(objects: Sequence[Object]) -> list[Object]:
    """Those of a selection that can stir the water."""
    marked = [obj for obj in objects if is_ground(obj) and obj.get(tags.GROUND)]
    piers = [
        obj
        for obj in marked
        if np.ptp(world_bounds([obj]), axis=0).max() < _LARGEST_PIER * units_per_metre(obj)
    ]
    able = topmost([*bakeable_among(objects), *piers])
    paths = {
        target
        for obj in able
        for target in (obj.water_float.target, obj.water_swim.target)
        if is_path(target)
    }
    return [obj for obj in able if obj not in paths and (solid_parts(obj) or obj.water_float.hull)]


class WakeBake(SceneBake):
    """The bake of some objects' wakes.

    It replaces the objects' earlier wakes. Whatever shared one of those is baked again too.
    """

    def __init__(self, objects: Sequence[Object]) -> None:
        super().__init__(objects)
        present, wakes = set(self.scene.objects), wakes_in(self.scene)
        self._replaced = [
            wake for wake in wakes if set(objects) & set(wake.makers) or present.isdisjoint(wake.makers)
        ]
        self._kept = [wake for wake in wakes if wake not in self._replaced]
        sharing = (obj for wake in self._replaced for obj in wake.makers if obj in present)
        self.objects = list(dict.fromkeys([*objects, *sharing]))
        self.settings = WakeSettings(**values_for(WakeSettings, self.scene.water_wakes))
        if len(self.frames) < 2:
            raise UsageError("a wake needs at least two frames; lengthen the scene's frame range")
        require_local(*waked_surfaces(self.scene))

    def estimate(self) -> Estimate:
        """From a few frames. The bake cannot be run afterwards."""
        frames = len(self.frames)
        self.frames = np.unique(np.linspace(self.frames[0], self.frames[-1], _FRAMES_TO_ESTIMATE).round())
        windows = finish(self._plan())
        require_affordable(windows, frames)
        return estimate(windows, frames, 1 / frame_rate(self.scene), self.settings)

    def _plan(self) -> Steps[list[Window]]:
        floated, camera = floated_objects(self.scene), self.scene.camera
        watched = list(dict.fromkeys(filter(None, (*self.objects, *floated, camera))))
        with self.at_start(any(map(moves, watched))):
            meshes = [hull_mesh(obj, self.unit) for obj in self.objects]
            frames = yield from self.each_frame(
                lambda: [unscaled(obj.matrix_world, self.unit) for obj in watched]
            )
        self._matrices = dict(zip(watched, np.swapaxes(frames, 0, 1), strict=True))
        makers = [
            Maker(
                name=obj.name_full,
                positions=positions,
                triangles=triangles,
                matrices=self._matrices[obj],
                is_afloat=obj in floated,
                **values_for(Maker, obj.water_wake),
            )
            for obj, (positions, triangles) in zip(self.objects, meshes, strict=True)
        ]
        with self.water([*self.objects, *floated]) as water_at:
            passages = yield from Passage.of_each(makers, water_at, self.times)
        if not (windows := plan_windows(passages, self.settings)):
            names = ", ".join(obj.name for obj in self.objects[:3])
            raise UsageError("it never touches water; move it there, or press Float first", place=names)
        return windows

    def _makers(self, window: Window) -> list[Object]:
        by_name = {obj.name_full: obj for obj in self.objects}
        return [by_name[passage.maker.name] for passage in window.passages]

    def _solve(self, window: Window) -> Steps[SolvedWake]:
        # A pier is land to every wake but its own.
        moving = [obj for obj in self._matrices if not is_ground(obj)]
        with self.water([*moving, *self._makers(window)]) as water_at:
            return (yield from solve_wake(window, water_at, self.settings.lead_in))

    def run(self) -> Steps[Outcome]:
        """Bake the wakes. Nothing that the scene shows is changed until all is computed."""
        windows = yield from self._plan()
        require_affordable(windows, len(self.frames))
        solved: list[SolvedWake] = []
        for window in windows:
            solved.append((yield from self._solve(window)))
        surfaces = [[obj for obj in self.parts.surfaces if obj.name in result.bodies] for result in solved]
        waked = list(dict.fromkeys(obj for group in surfaces for obj in group))
        require_local(*waked)
        warnings: list[str] = []
        rocked = self._rocked(windows, solved, warnings)
        if rocked:
            yield from rocked.solve(self._as_felt(windows, solved))
        warnings += [
            f"{body.name} changes from frame to frame, so its wakes are only as fine as its own mesh"
            for body in self.parts.bodies
            if body.surface in waked and changes_shape(body)
        ]
        viewpoints = self._matrices[self.scene.camera][:, :3, 3] if self.scene.camera else np.zeros((0, 3))
        facts = (int(self.frames[0]), self.unit, viewpoints, self.settings.vertex_budget)
        stored: list[StoredWake] = []
        for window, result in zip(windows, solved, strict=True):
            stored.append((yield from StoredWake.create(result, self._makers(window), *facts)))

        fitting = [wake for wake in self._kept if not WakeRecord(self.scene, wake).is_wrong()]
        _remove_wakes(self._replaced, waked_surfaces(self.scene))
        for wake, result, group in zip(stored, solved, surfaces, strict=True):
            if len(result.drops.birth):
                wake.record["splash"] = add_splash(result.drops, wake.makers[0], self.unit)
            for obj in group:
                sheets.remove(obj, Stage.FINE)
                stack.add(obj, wake.tree.name, wake.tree, {UNIT_INPUT: units_per_metre(obj)})
        follow_surfaces(self.scene)
        if rocked:
            warnings += rocked.store().warnings
            # Being rocked changes a boat's keys, but too little to change its wake.
            for wake in fitting:
                WakeRecord(self.scene, wake).accept_motion()
        for wake in stored:
            WakeRecord(self.scene, wake).write()
        wet = {obj for wake in stored for obj in wake.makers}
        warnings += [f"{obj.name} never touches water" for obj in self.objects if obj not in wet]
        summary = f"Baked {counted(len(stored), 'wake')} over {len(self.frames)} frames"
        return Outcome(
            summary + (f", and floated {counted(len(rocked.objects), 'object')} again" if rocked else ""),
            warnings,
        )

    def _rocked(
        self, windows: Sequence[Window], solved: Sequence[SolvedWake], warnings: list[str]
    ) -> FloatBake | None:
        """A bake of the floated objects that another's wake reaches."""

        def is_reached(obj: Object) -> bool:
            places: Array = self._matrices[obj][:, :3, 3]
            others = (
                result
                for window, result in zip(windows, solved, strict=True)
                if obj not in self._makers(window)
            )
            return any(result.detail.reaches(places) for result in others)

        reached = list(filter(is_reached, floated_objects(self.scene)))
        left = [
            obj
            for obj in reached
            if not keys.may_bake_unasked(obj) or KeyRecord(self.scene, obj).is_stale_apart_from_wakes()
        ]
        warnings += [
            f"{obj.name} was changed after it was floated; press Float to have it feel the wakes"
            for obj in left
        ]
        return FloatBake([obj for obj in reached if obj not in left]) if len(left) < len(reached) else None

    def _as_felt(self, windows: Sequence[Window], solved: Sequence[SolvedWake]) -> list[Wake]:
        """The wakes that the scene will have."""
        with self.water(self._matrices) as water_at:
            kept = {wake.run for wake in self._kept}
            old = [wake for wake in water_at(self.times[0]).wakes if wake.run in kept]
        timing = {"start": self.times[0], "step": self.times[1] - self.times[0]}
        return old + [
            Wake(
                frames=result.frames,
                cell=window.cell,
                bodies=result.bodies,
                makers=[obj.name for obj in self._makers(window)],
                **timing,
            )
            for window, result in zip(windows, solved, strict=True)
        ]


def _remove_wakes(wakes: Sequence[StoredWake], surfaces: Sequence[Object]) -> None:
    for obj in surfaces:
        if set(wakes_on(obj)) & set(wakes):
            sheets.remove(obj, Stage.FINE)
    for wake in wakes:
        wake.remove_from(surfaces)


def clear_wakes(scene: Scene, objects: Iterable[Object]) -> None:
    """Remove the wakes that the objects made or, if they made none, all wakes."""
    wakes, surfaces, chosen = wakes_in(scene), waked_surfaces(scene), set(objects)
    require_local(*surfaces)
    _remove_wakes([wake for wake in wakes if chosen & set(wake.makers)] or wakes, surfaces)
