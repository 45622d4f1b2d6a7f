"""Depth and foam from imported scenery, and from what Measure Depth was given.

They lie on a sheet over the artist's mesh, which is laid again when the water or one of those solids changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...geometry.area import Area
from ...geometry.boxes import box_around, overlap, point_boxes
from ...geometry.shore import FAR
from ...geometry.splitting import packed, unpacked
from ...model import Array, Progress, Steps, WaterError, tags
from ...model.attributes import DEPTH, DEPTH_KNOWN, FOAM, SHORE_DISTANCE
from ...model.scenery import WET_LEVEL
from ...simulate.shallows import MOST_NEW_VERTICES, SCENERY_GAUGE, SHORE_REACH, Gauge, Shallows, measure
from ...simulate.solids import Instances
from ..data.checksums import checksum
from ..data.objects import corners_of, is_local, rendered, require_local, world_bounds, world_points
from ..data.remeshing import Original
from ..materials import look_node
from ..water import WaterBody, bodies_in, is_water, sheets
from ..water.census import all_scenery, notable
from ..water.changes import depend_on, revision
from ..water.scene import ground_in, scenery_in
from ..water.solids import instance_checksums, instances_of, is_animated
from ..water.stack import Stage
from .river.river import River

#: Carried through refinement: the vertices in the object's own coordinates.
_OWN = "own"
#: When no more than this share of the solids' area has changed, only that is measured again.
_SMALL_CHANGE = 0.25
#: Among fewer objects, going over the scene takes no time to speak of.
_MANY_OBJECTS = 1000


class _Plan(NamedTuple):
    """What one water is to be measured against, in metres."""

    kinds: list[tuple[Instances, Gauge]]
    #: A checksum of the water's place and of the gauges.
    setting: int
    #: Each solid's box, by a checksum of its shape and its place.
    boxes: dict[int, Array]

    @property
    def recipe(self) -> int:
        return checksum(self.setting, sorted(self.boxes))


class _Measured(NamedTuple):
    """The last result for one water, from which a small change goes on."""

    source: int
    setting: int
    boxes: dict[int, Array]
    shallows: Shallows


@dataclass
class _Memory:
    #: What the scene was like when all sheets were last found right.
    state: tuple[int, ...] = ()
    #: By the surfaces' session ids. They hold arrays alone, which undo cannot free.
    measured: dict[int, _Measured] = field(default_factory=dict)


_memory = _Memory()


def measure_depth(
    body: WaterBody, solids: Sequence[Object], spacing: float = 0.3, foam: float = 0.8
) -> Steps[int]:
    """From now on, take a water's depth and foam from these solids too. Returns how many vertices they mark.

    Vertices near them are `spacing` metres apart.
    """
    water = body.surface
    if not body.own_meshes:
        raise WaterError("measures its own depth, from the terrain that it carves", water.name)
    require_local(water)
    yield Progress(0.0, "Measuring depth")
    chosen = _chosen_kind(body, solids, spacing, foam)
    if not any(len(mesh().triangles) for mesh in chosen[0].meshes):
        raise WaterError("the selected objects have no faces to measure against")
    plan = _plan(body, _scenery_by_water(bpy.context.scene, [body]), chosen)
    source = sheets.surface_below(water, Stage.SOLIDS)
    shallows = _measured(body, source, plan)
    marks = [one for one in shallows.marks if one.gauge == chosen[1]]
    if not (count := int(Shallows(shallows.pieces, marks).is_marked.sum())):
        raise WaterError("none of the selected meshes lies under this water", water.name)
    _lay(body, source, shallows, plan)
    water[tags.MEASURED] = {
        "spacing": spacing,
        "foam": foam,
        "solids": {str(n): s for n, s in enumerate(solids)},
    }
    for node in filter(None, map(look_node, filter(is_local, body.materials))):
        if "Measured Depth" in node.inputs:
            node.inputs["Measured Depth"].default_value = True
    return count


def expect_solids(objects: Sequence[Object]) -> None:
    """Before a large import is first evaluated, give a sheet to each of its waters that scenery stands in.

    Adding one afterwards would have Blender go over the whole scene a second time.
    """
    if len(objects) < _MANY_OBJECTS or not (places := [o.location[:2] for o in objects if WET_LEVEL in o]):
        return
    wet = point_boxes(np.array(places))
    for body in bodies_in(rendered(obj for obj in objects if tags.KIND in obj and not obj.modifiers)):
        if _may_have_sheet(body) and overlap(wet, box_around(corners_of(body.surface)[:, :2])).any():
            sheets.reserve(body.surface, Stage.SOLIDS)


def follow_solids(scene: Scene, _: list[WaterBody]) -> None:
    """Lay anew each sheet whose water or solids have changed."""
    if scene != bpy.context.scene:
        return
    bpy.context.evaluated_depsgraph_get()
    if _memory.state == _state_of(scene):
        return
    has_scenery = bool(all_scenery(scene))
    waters = (obj for obj in notable(scene) if has_scenery or tags.MEASURED in obj or obj.modifiers)
    bodies = [body for body in bodies_in(rendered(filter(is_water, waters))) if _may_have_sheet(body)]
    last = {body: body.surface.get(tags.MEASURED) for body in bodies}
    chosen = {
        body: _present(scene, settings["solids"].values()) for body, settings in last.items() if settings
    }
    depend_on((obj for solids in chosen.values() for obj in solids), "measuring")
    scenery = _scenery_by_water(scene, bodies) if has_scenery else None
    kinds = {
        body: _chosen_kind(body, solids, last[body]["spacing"], last[body]["foam"])
        for body, solids in chosen.items()
    }
    plans = {body: _plan(body, scenery, kinds.get(body)) for body in bodies if body.surface.mode == "OBJECT"}
    # All are read before any is laid, since Blender evaluates the whole scene again after each new sheet.
    stale = [body for body, plan in plans.items() if not _is_current(body, plan)]
    sources = sheets.surfaces_below([body.surface for body in stale], Stage.SOLIDS)
    for body, source in zip(stale, sources, strict=True):
        if len(source.mesh.triangles):
            shallows = _measured(body, source, plans[body])
            # A sheet stays when its last solid goes, so that whatever reads its foam still finds that.
            if sheets.sheet_of(body.surface, Stage.SOLIDS) or shallows.is_marked.any():
                _lay(body, source, shallows, plans[body])
    present = {body.surface.session_uid for body in bodies}
    _memory.measured = {key: found for key, found in _memory.measured.items() if key in present}
    bpy.context.evaluated_depsgraph_get()
    _memory.state = _state_of(scene)


def _state_of(scene: Scene) -> tuple[int, ...]:
    # Hiding an object is no change of it.
    return revision(), scene.session_uid, len(bpy.context.visible_objects)


def _may_have_sheet(body: WaterBody) -> bool:
    """A river that was drawn has rocks of its own, which lead its flow too."""
    is_near_water = not body.is_veil and tags.HELPER not in body.surface
    return is_near_water and is_local(body.surface) and not isinstance(body, River)


def _present(scene: Scene, objects: Sequence[Object | None]) -> list[Object]:
    """Naming a deleted object keeps it in the file, though not in the scene."""
    in_scene = set(scene.objects)
    return [obj for obj in objects if obj in in_scene]


def _chosen_kind(
    body: WaterBody, solids: Sequence[Object], spacing: float, foam: float
) -> tuple[Instances, Gauge]:
    gauge = Gauge(spacing, foam, is_whole_bed=set(ground_in(bpy.context.scene)) <= set(solids))
    return instances_of(solids, body.units_per_metre, is_props=True), gauge


def _scenery_by_water(scene: Scene, bodies: Sequence[WaterBody]) -> Instances | None:
    """The scenery near these waters, in the scene's units. What is animated would leave its foam behind."""
    objects = [obj for obj in scenery_in(scene) if not is_animated(obj)]
    if not objects or not bodies:
        return None
    scenery = instances_of(objects, is_props=True)
    area = Area(scenery.bounds)
    area.grow(np.array([_reach_of(body, SCENERY_GAUGE) * body.units_per_metre for body in bodies]))
    return scenery.only(np.flatnonzero(area.touches(scenery.boxes)))


def _reach_of(body: WaterBody, gauge: Gauge) -> Array:
    """In metres, a box round all that can mark this water."""
    box = world_bounds([body.surface]) / body.units_per_metre
    return box + np.array(
        [(-SHORE_REACH, -SHORE_REACH, -min(gauge.deepest, 1e6)), (SHORE_REACH, SHORE_REACH, 0)]
    )


def _plan(body: WaterBody, scenery: Instances | None, chosen: tuple[Instances, Gauge] | None) -> _Plan:
    unit, kinds = body.units_per_metre, [chosen] if chosen else []
    if scenery:
        near = scenery.only(np.flatnonzero(overlap(scenery.boxes / unit, _reach_of(body, SCENERY_GAUGE))))
        matrices = np.diag([1 / unit] * 3 + [1]) @ near.matrices
        kinds.append((Instances(near.meshes, near.own_boxes, matrices, is_props=True), SCENERY_GAUGE))
    boxes = {
        number << 32 | key: box
        for number, (instances, _) in enumerate(kinds)
        for key, box in zip(instance_checksums(instances), instances.boxes, strict=True)
    }
    setting = checksum(np.array(body.surface.matrix_world), unit, [gauge for _, gauge in kinds])
    return _Plan(kinds, setting, boxes)


def _is_current(body: WaterBody, plan: _Plan) -> bool:
    if sheets.sheet_of(body.surface, Stage.SOLIDS):
        return sheets.is_current(body.surface, Stage.SOLIDS, plan.recipe)
    return not plan.boxes


def _own_values(source: Original) -> dict[str, Array]:
    """What the refinement carries along, with the values that a mesh without these attributes stands for."""
    count = len(source.mesh.positions)

    def values(name: str, missing: float) -> Array:
        layer = source.layers.get(name)
        fits = layer is not None and (layer.domain, layer.data_type) == ("POINT", "FLOAT")
        return layer.values[:, 0] if fits else np.full(count, missing, np.float32)

    return {
        _OWN: source.mesh.positions,
        DEPTH: np.where(values(DEPTH_KNOWN, 1) > 0.5, values(DEPTH, np.nan), np.nan),
        FOAM: values(FOAM, 0),
        SHORE_DISTANCE: values(SHORE_DISTANCE, FAR),
    }


def _measured(body: WaterBody, source: Original, plan: _Plan) -> Shallows:
    key, surface = body.surface.session_uid, source.checksum()
    positions = world_points(body.surface, source.mesh.positions, body.units_per_metre)
    water = packed(positions, source.mesh.triangles, _own_values(source))
    last, earlier, changed = _memory.measured.get(key), None, None
    if last and (last.source, last.setting) == (surface, plan.setting):
        both = last.boxes | plan.boxes
        changed = np.reshape([both[one] for one in last.boxes.keys() ^ plan.boxes.keys()], (-1, 2, 3))
        is_small = _area(changed) <= _SMALL_CHANGE * _area(np.reshape(list(both.values()), (-1, 2, 3)))
        # Where a solid was, the mesh stays fine until all is measured anew.
        has_room = len(last.shallows.pieces.points) < len(positions) + 2 * MOST_NEW_VERTICES
        earlier = last.shallows if is_small and has_room else None
    shallows = measure(water, plan.kinds, earlier, changed)
    _memory.measured[key] = _Measured(surface, plan.setting, plan.boxes, shallows)
    return shallows


def _area(boxes: Array) -> float:
    return float(np.ptp(boxes[..., :2], axis=1).prod(axis=1).sum())


def _lay(body: WaterBody, source: Original, shallows: Shallows, plan: _Plan) -> None:
    values = unpacked(shallows.pieces, _own_values(source))
    depth, foam, shore = values[DEPTH], values[FOAM], values[SHORE_DISTANCE]
    for marks in shallows.marks:
        depth, foam, shore = marks.over_depth(depth), marks.over_foam(foam), marks.over_shore_distance(shore)
    attributes = {
        DEPTH: np.nan_to_num(depth),
        DEPTH_KNOWN: np.isfinite(depth),
        FOAM: foam,
        SHORE_DISTANCE: shore,
    }
    pieces = shallows.pieces._replace(points=values[_OWN])
    sheets.lay(body.surface, Stage.SOLIDS, source, pieces, attributes, plan.recipe)
