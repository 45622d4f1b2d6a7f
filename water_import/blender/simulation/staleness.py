"""The records of flows, keys and wakes: what each was baked from, and whether the scene still agrees.

A bake is stale if baking again would give something else. It is also wrong if what it shows contradicts the
scene. The water is compared by samples where the bake lies, so that a far or a small edit does not count.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from math import ceil

import bpy
import numpy as np
from bpy.types import ID, NodesModifier, Object, Scene

from ...geometry.columns import ColumnIndex
from ...model import Array, tags
from ...simulate.query import Water
from ..data.animation import curves_of
from ..data.checksums import checksum, curve_checksum
from ..data.compat import get_modifier_input
from ..data.meshes import read_attribute, read_mesh
from ..data.objects import is_local, world_bounds, world_points
from ..water import SceneWater, WaterBody, role_of, stack, units_per_metre, with_role
from ..water.bakes import Record
from ..water.census import all_scenery, notable
from ..water.ledger import before_undo
from ..water.roles import HORIZON
from ..water.stack import Stage
from . import keys
from .fingerprints import hull_checksum, motion_checksum, object_checksum, settings_checksum, source_checksum
from .flow_nodes import STATES_INPUT, flow_modifier
from .flow_sheets import baked_vertices
from .flow_store import flow_sheet, flows_in, run_of
from .motion import has_moving_holes, moves
from .reading import current_water, table_checksum
from .shapes import solid_parts
from .sources import RATE, SOURCE, SPEED, has_keyed_rate
from .wake_nodes import wake_modifiers
from .wake_store import RECORD, StoredWake, waked_surfaces, wakes_in
from .wave_nodes import read_table, wave_modifier

#: In a bake of keys: the runs of the wakes that rocked the object.
FELT_WAKES = "wakes"
_MOST_PLACES, _MOMENTS = 1000, 12
#: In metres. A bed that lies deeper than this, or higher, is all the same to a bake.
_FELT_DEPTH = 5.0
#: The roles of the objects that a bake meets.
_MET = ("water", "ground")


def baked_objects(scene: Scene) -> list[Object]:
    return [obj for obj in notable(scene) if tags.BAKE in obj]


def _thinned(rows: Array, most: int) -> Array:
    return rows[:: ceil(len(rows) / most) or 1]


def _met(scene: Scene) -> list[Object]:
    return [*(obj for obj in notable(scene) if role_of(obj) in _MET), *all_scenery(scene)]


def _is_whole(obj: Object) -> bool:
    """Whether it shows in the viewport as it does in a render."""
    differ = (item.show_render and not item.show_viewport for item in obj.modifiers)
    return obj.visible_get() and not obj.hide_render and not any(differ)


def _name_checksums(objects: Iterable[Object]) -> Array:
    return np.array([checksum(obj.name) for obj in objects], np.uint32)


class BakeRecord:
    """One bake of a scene. A kind of bake says what its `Record` holds, and how it stops playing.

    It samples the water once, so make a new one after the scene has changed.
    """

    #: The share of the samples that may differ before it is wrong.
    share = 0.0
    plays = True

    def __init__(self, scene: Scene, block: ID, key: str) -> None:
        self.scene, self.record = scene, Record(block, key)

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def blocks(self) -> list[ID]:
        """What its panel is about."""
        return [self.record.block]

    def inputs(self) -> int:
        """A checksum of the motion that the bake must agree with."""
        raise NotImplementedError

    def settings(self) -> int:
        raise NotImplementedError

    def places(self) -> tuple[Array, float]:
        """Where it meets the water, in metres, and the length of one."""
        raise NotImplementedError

    def set_paused(self, paused: bool) -> None:
        raise NotImplementedError

    def is_recorded(self) -> bool:
        """Formats 1 and 2 kept checksums of another kind, so their bakes are taken as they are found."""
        return "settings" in self.record.facts

    def is_sampled(self) -> bool:
        return "samples" in self.record.facts

    def write(self, places: tuple[Array, float] | None = None) -> None:
        """Note that it agrees with the scene as it is."""
        self.write_inputs()
        self.write_samples(places)

    def write_inputs(self) -> None:
        self.record.write(self.scene, self.inputs(), settings=self.settings(), plays=self.plays)

    def write_samples(self, places: tuple[Array, float] | None = None) -> None:
        points, unit = places or self.places()
        facts = self.record.block[self.record.key]
        for name in ("places", "seen", "samples"):
            # Bytes that are assigned over others end at their first zero.
            facts.pop(name, None)
        facts["places"], facts["metre"] = (
            np.asarray(_thinned(points, _MOST_PLACES), np.float64).tobytes(),
            unit,
        )
        facts["seen"] = _name_checksums(filter(_is_whole, _met(self.scene))).tobytes()
        samples, facts["moving"] = self._surroundings()
        self.record.write_samples(samples)

    def accept_motion(self) -> None:
        self.record.block[self.record.key]["inputs"] = str(self.inputs())

    def is_stale(self) -> bool:
        if not self.is_recorded():
            return False
        samples, is_moved = self._compared
        return is_moved or self.record.is_stale(self.scene, self.inputs(), samples, self.settings())

    def is_wrong(self) -> bool:
        if not self.is_recorded():
            return False
        samples, is_moved = (None, False) if self._is_blind() else self._compared
        return is_moved or self.record.is_wrong(self.scene, self.inputs(), samples, self.share)

    def _is_blind(self) -> bool:
        """What the artist has hidden or left in another scene, as for a render pass, has not changed."""
        here = set(_met(self.scene))
        elsewhere = {obj for scene in bpy.data.scenes if scene != self.scene for obj in _met(scene)} - here
        hidden = _name_checksums([*elsewhere, *(obj for obj in here if not _is_whole(obj))])
        return bool(np.isin(hidden, np.frombuffer(self.record.facts.get("seen", b""), np.uint32)).any())

    @cached_property
    def _compared(self) -> tuple[Array | None, bool]:
        """Today's samples, and whether water that moves does so differently."""
        if not self.is_sampled():
            return None, False
        samples, moving = self._surroundings()
        return samples, moving != self.record.facts["moving"]

    def _surroundings(self) -> tuple[Array, str]:
        """Samples of what stays in place, and a checksum of the water that does not."""
        baked = baked_objects(self.scene)
        parts = SceneWater.of(self.scene, set(baked))
        restless = [body.surface for body in parts.bodies if moves(body.surface) or has_moving_holes(body)]
        without = {*baked, *restless, *filter(moves, parts.objects)}
        water = copy(current_water(without, self.record.facts["metre"]).water)
        water.wakes = ()
        points = np.frombuffer(self.record.facts["places"]).reshape(-1, 3)
        return self._sampled(water, points), str(checksum(sorted(map(self._restless_checksum, restless))))

    def _restless_checksum(self, obj: Object) -> int:
        flow = flow_modifier(obj)
        return checksum(source_checksum(obj), flow and flow.show_viewport and run_of(obj))

    def _sampled(self, water: Water, points: Array) -> Array:
        """The water's values at points, and a column with the waves of a few of them, at a moment each."""
        still = water.query(points, None, depth=True, tops=points[:, 2] + 1)
        is_wet = (still.inside & still.valid)[:, None]
        level, depth = still.location[:, 2] - points[:, 2], np.fmin(still.depth, _FELT_DEPTH)
        ground = np.nan_to_num(water.ground.bed(points).height - points[:, 2], nan=-_FELT_DEPTH)
        wet = np.where(is_wet, np.column_stack([level, still.velocity[:, :2], depth]), np.nan)
        return np.column_stack([wet, ground.clip(-_FELT_DEPTH, _FELT_DEPTH)])


class KeyRecord(BakeRecord):
    """The record of a floated object's or a swimmer's keys."""

    def __init__(self, scene: Scene, obj: Object) -> None:
        super().__init__(scene, obj, tags.BAKE)
        self.obj = obj

    @property
    def name(self) -> str:
        return f"The baked motion of {self.obj.name}"

    def inputs(self) -> int:
        return motion_checksum(self.obj, is_subject=True)

    def settings(self) -> int:
        return checksum(
            hull_checksum(self.obj), settings_checksum(getattr(self.obj, self.record.facts["kind"]))
        )

    def places(self) -> tuple[Array, float]:
        unit = self.record.facts.get("unit", units_per_metre())
        return self._swept(np.array([self.obj.matrix_world.translation]) / unit, unit), unit

    def write_for_track(self, track: Array, unit: float) -> None:
        self.write((self._swept(track, unit), unit))

    def _swept(self, track: Array, unit: float) -> Array:
        """The track, and four more round it at the object's own reach."""
        reach = np.ptp(world_bounds([self.obj]), axis=0)[:2].max() / unit / 2
        around = np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)]) * reach
        return (_thinned(track, _MOST_PLACES // len(around)) + around[:, None]).reshape(-1, 3)

    def _restless_checksum(self, obj: Object) -> int:
        waves = (
            (modifier := wave_modifier(obj)) and modifier.show_viewport and read_table(modifier.node_group)
        )
        return checksum(super()._restless_checksum(obj), table_checksum(waves or None))

    def _sampled(self, water: Water, points: Array) -> Array:
        """With a column for the waves, which a few places have at a moment each."""
        rises = np.full(len(points), np.nan)
        for moment, row in enumerate(_thinned(np.arange(len(points)), _MOMENTS)):
            place = points[row : row + 1]
            rises[row] = water.query(place, moment * 0.7, tops=place[:, 2] + 1).location[0, 2] - place[0, 2]
        return np.column_stack([super()._sampled(water, points), rises])

    def _misses_a_wake(self) -> bool:
        runs = {wake.run for wake in wakes_in(self.scene) if wake.has_its_makers(self.scene)}
        return not runs.issuperset(self.record.facts.get(FELT_WAKES, "").split())

    def is_stale_apart_from_wakes(self) -> bool:
        return super().is_stale()

    def is_stale(self) -> bool:
        return self._misses_a_wake() or super().is_stale()

    def is_wrong(self) -> bool:
        return self._misses_a_wake() or super().is_wrong()

    def set_paused(self, paused: bool) -> None:
        """Keys that the artist has edited are theirs, and always play."""
        if not paused or keys.is_edited(self.obj):
            keys.resume(self.obj)
        else:
            keys.pause(self.obj)
            before_undo(keys.resume, self.obj)


class WakeRecord(BakeRecord):
    share = 0.1

    def __init__(self, scene: Scene, wake: StoredWake) -> None:
        super().__init__(scene, wake.tree, RECORD)
        self.wake = wake

    @property
    def name(self) -> str:
        return self.wake.tree.name

    def inputs(self) -> int:
        return checksum(*map(motion_checksum, self.wake.makers))

    def settings(self) -> int:
        makers = [(hull_checksum(obj), settings_checksum(obj.water_wake)) for obj in self.wake.makers]
        return checksum(makers, settings_checksum(self.scene.water_wakes))

    def places(self) -> tuple[Array, float]:
        detail, unit = self.wake.detail, self.wake.record["unit"]
        plan = detail.places(*np.nonzero(detail.need))
        surface = next(obj for obj in waked_surfaces(self.scene) if self._modifiers_on(obj))
        return np.column_stack([plan, np.full(len(plan), WaterBody.of(surface).level / unit)]), unit

    def _has_its_hulls(self) -> bool:
        """An empty that carried a boat's meshes stays when those are deleted."""
        has_shapes = all(solid_parts(obj) or obj.water_float.hull for obj in self.wake.makers)
        return has_shapes and self.wake.has_its_makers(self.scene)

    def is_stale(self) -> bool:
        return not self._has_its_hulls() or super().is_stale()

    def is_wrong(self) -> bool:
        return not self._has_its_hulls() or super().is_wrong()

    def _modifiers_on(self, obj: Object) -> list[NodesModifier]:
        return [item for item in wake_modifiers(obj) if item.node_group == self.wake.tree]

    def set_paused(self, paused: bool) -> None:
        splash = self.wake.record.get("splash")
        playing = [item for obj in waked_surfaces(self.scene) for item in self._modifiers_on(obj)]
        for modifier in (*playing, *(splash.modifiers if splash else ())):
            if is_local(modifier.id_data):
                stack.set_paused(modifier, paused)


class FlowRecord(BakeRecord):
    """The record of one run of baked flow. Each sheet has a copy, so any of its bodies can be deleted."""

    share = 0.02

    def __init__(self, scene: Scene, bodies: Sequence[Object]) -> None:
        super().__init__(scene, flow_sheet(bodies[0]), tags.MADE_FROM)
        self.bodies = bodies
        self.plays = bool(get_modifier_input(flow_modifier(bodies[0]), STATES_INPUT))

    @property
    def name(self) -> str:
        return f"The baked flow of {self.bodies[0].name}"

    @property
    def blocks(self) -> list[ID]:
        return [*self.bodies]

    def _sources(self) -> list[Object]:
        return [obj for obj in with_role(notable(self.scene), SOURCE) if not obj.hide_render]

    def inputs(self) -> int:
        return checksum(sorted(map(motion_checksum, self._sources())))

    def settings(self) -> int:
        rates = (
            checksum(
                object_checksum(obj),
                has_keyed_rate(obj) or obj.get(RATE),
                obj.get(SPEED),
                obj.visible_get(),
                *map(curve_checksum, curves_of(obj)),
            )
            for obj in self._sources()
        )
        return checksum(sorted(rates), settings_checksum(self.scene.water_flow))

    def places(self) -> tuple[Array, float]:
        unit, baked = units_per_metre(self.bodies[0]), []
        for obj in self.bodies:
            sheet = flow_sheet(obj)
            baked.append(
                world_points(obj, read_attribute(sheet.data, "position")[: baked_vertices(sheet)], unit)
            )
        points, is_near = np.vstack(baked), np.ones(sum(map(len, baked)), bool)
        # The horizon only stands in for water that a later import may bring.
        for horizon in with_role(self.bodies, HORIZON):
            mesh = read_mesh(horizon.data)
            index = ColumnIndex(world_points(horizon, mesh.positions, unit), mesh.triangles)
            is_near[index.hits(points).point] = False
        points = points[is_near] if is_near.any() else points
        # In any order, since every so many of a grid's cells could all lie in one column.
        return np.random.default_rng(0).permutation(points), unit

    def write_samples(self, places: tuple[Array, float] | None = None) -> None:
        super().write_samples(places)
        for obj in self.bodies[1:]:
            if flow_sheet(obj) != self.record.block:
                flow_sheet(obj)[self.record.key] = self.record.block[self.record.key].to_dict()

    def _surroundings(self) -> tuple[Array, str]:
        with stack.below([obj for bodies in flows_in(self.scene) for obj in bodies], Stage.FLOW):
            return super()._surroundings()

    def set_paused(self, paused: bool) -> None:
        for obj in filter(is_local, self.bodies):
            stack.set_paused(flow_modifier(obj), paused)


def flow_records(scene: Scene) -> list[FlowRecord]:
    return [FlowRecord(scene, bodies) for bodies in flows_in(scene)]


def key_records(scene: Scene) -> list[KeyRecord]:
    return [KeyRecord(scene, obj) for obj in baked_objects(scene)]


def wake_records(scene: Scene) -> list[WakeRecord]:
    return [WakeRecord(scene, wake) for wake in wakes_in(scene)]


def records_in(scene: Scene) -> list[BakeRecord]:
    """The records of the scene's bakes, in the order in which the bakes feel each other."""
    return [*flow_records(scene), *key_records(scene), *wake_records(scene)]
