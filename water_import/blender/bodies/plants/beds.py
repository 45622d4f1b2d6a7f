"""The beds that plants grow on. Each is a holder, with a modifier for each of its grounds."""

from collections.abc import Iterable, Sequence

import bpy
import numpy as np
from bpy.types import NodesModifier, Object, Scene

from ....geometry.boxes import overlap
from ....model import Array, tags
from ....model.plants import PLANTS
from ...data.compat import get_modifier_input, set_modifier_input
from ...data.objects import is_local, world_bounds
from ...nodes.modifiers import add_modifier, modifier_of, modifiers_of
from ...water import SceneWater, WaterBody, stack, units_per_metre, with_role
from ...water.census import notable
from ...water.holders import new_holder
from ...water.ledger import before_undo
from ...water.record import world_of
from ...water.roles import GROUND
from .bed_nodes import BED, BED_GROUND, GROUND_INPUT, UNIT_INPUT
from .scatter_nodes import BED_INPUT, SCATTER

#: On the bed of an imported world, which has all of its ground: the world's key.
_WORLD = "water_bed_world"
#: On a bed's mesh: what it was made from. A level is its west, south, east, north and height.
_VIEWPOINTS, _LEVELS = "water_viewpoints", "water_levels"
_MOST_LEVELS = 64
#: In metres: water that spans more height is no level, and a level that moves by less has not moved.
_MOST_TILT, _SAME_LEVEL = 1.0, 0.02


def plants_in(scene: Scene) -> list[Object]:
    """The scene's own scatters."""
    if not any(map(SCATTER.made, bpy.data.node_groups)):
        return []
    return [obj for obj in with_role(notable(scene), PLANTS) if is_local(obj) and modifier_of(obj, SCATTER)]


def bed_of(plants: Object) -> Object | None:
    modifier = modifier_of(plants, SCATTER)
    bed = modifier and get_modifier_input(modifier, BED_INPUT)
    return bed if bed and is_local(bed) and modifier_of(bed, BED) else None


def beds_in(scene: Scene) -> list[Object]:
    return list(dict.fromkeys(filter(None, map(bed_of, plants_in(scene)))))


def grounds_of(bed: Object) -> list[Object]:
    return list(filter(None, map(_ground_of, modifiers_of(bed, BED_GROUND))))


def _ground_of(modifier: NodesModifier) -> Object | None:
    return get_modifier_input(modifier, GROUND_INPUT)


def bed_of_world(scene: Scene, world: str) -> Object:
    """The one bed of an imported world. Upkeep gives it that world's ground."""
    bed = next((bed for bed in beds_in(scene) if bed.get(_WORLD) == world), None) or _new_bed()
    bed[_WORLD] = world
    return bed


def beds_for(scene: Scene, grounds: Sequence[Object]) -> dict[Object, Object]:
    """Beds that hold all these grounds, each with the first of them that it holds. Some may be new."""
    known = {ground: bed for bed in beds_in(scene) for ground in grounds_of(bed)}
    worlds: dict[str, Object] = {}
    beds: dict[Object, Object] = {}
    fresh = None
    for ground in grounds:
        if _is_imported(ground):
            world = world_of(ground)
            bed = worlds[world] = worlds.get(world) or bed_of_world(scene, world)
        elif not (bed := known.get(ground)):
            bed = fresh = fresh or _new_bed()
            _add_ground(bed, ground)
        beds.setdefault(bed, ground)
    return beds


def _is_imported(obj: Object) -> bool:
    return obj.get(tags.HELPER) == GROUND and tags.MATRIX in obj


def _new_bed() -> Object:
    bed = new_holder(bpy.data.meshes.new("Plant Bed"))
    add_modifier(bed, "Bed", BED.tree(), {})
    return bed


def _add_ground(bed: Object, ground: Object) -> None:
    inputs = {GROUND_INPUT: ground, UNIT_INPUT: units_per_metre(ground)}
    add_modifier(bed, "Ground", BED_GROUND.tree(), inputs)


def _drop_grounds(bed: Object) -> None:
    for modifier in modifiers_of(bed, BED_GROUND):
        stack.remove(modifier)


def follow_ground(scene: Scene, _: Iterable[WaterBody]) -> None:
    """Keep each bed to the ground that the scene has, and its plants to that ground's scale."""
    for bed in beds_in(scene):
        if _WORLD in bed:
            _follow_world(scene, bed)
        for modifier in modifiers_of(bed, BED_GROUND):
            # A deleted ground lives on in this modifier, from which an undo may bring it back.
            is_there = bool((ground := _ground_of(modifier)) and ground.users_scene)
            if modifier.show_render != is_there:
                modifier.show_viewport = modifier.show_render = is_there
            _set_unit(modifier, units_per_metre(ground))
    for plants in plants_in(scene):
        if (bed := bed_of(plants)) and (grounds := grounds_of(bed)):
            _set_unit(modifier_of(plants, SCATTER), units_per_metre(grounds[0]))


def _follow_world(scene: Scene, bed: Object) -> None:
    wanted = [obj for obj in scene.objects if _is_imported(obj) and world_of(obj) == bed[_WORLD]]
    if set(wanted) != set(map(_ground_of, modifiers_of(bed, BED_GROUND))):
        _drop_grounds(bed)
        for ground in wanted:
            _add_ground(bed, ground)
        before_undo(_drop_grounds, bed)


def _set_unit(modifier: NodesModifier, unit: float) -> None:
    if not np.isclose(get_modifier_input(modifier, UNIT_INPUT), unit):
        set_modifier_input(modifier, UNIT_INPUT, unit)


def follow_levels(scene: Scene, _: Iterable[WaterBody]) -> None:
    """Tell the beds of the artist's own ground of the level water that lies on it without carving it."""
    beds = [bed for bed in beds_in(scene) if _WORLD not in bed and grounds_of(bed)]
    bodies = SceneWater.of(scene).bodies if beds else []
    for bed in beds:
        grounds = grounds_of(bed)
        others = [body for body in bodies if not body.is_veil and not set(grounds) <= set(body.terrains)]
        levels, slack = _levels_over(world_bounds(grounds)[:, :2], others)
        old = _stored(bed, _LEVELS, 5)
        if old.shape != levels.shape or (abs(old - levels) > slack[:, None]).any():
            bed.data[_LEVELS] = levels.ravel().tolist()
            _rebuild(bed)


def _levels_over(area: Array, bodies: Sequence[WaterBody]) -> tuple[Array, Array]:
    """The largest level waters over an area, and by how much each may seem to move with its waves."""
    found = []
    for body in sorted(bodies, key=lambda body: -body.surface.dimensions.length):
        (low, high), waves, unit = world_bounds([body.surface]), body.max_wave_height, body.units_per_metre
        if overlap(np.array([low[:2], high[:2]]), area) and high[2] - low[2] < _MOST_TILT * unit + 2 * waves:
            found.append((*low[:2], *high[:2], body.level, _SAME_LEVEL * unit + 2 * waves))
        if len(found) == _MOST_LEVELS:
            break
    rows = np.reshape(found, (-1, 6))
    return rows[:, :5], rows[:, 5]


def viewpoints_of(bed: Object) -> Array:
    return _stored(bed, _VIEWPOINTS, 3)


def set_viewpoints(bed: Object, viewpoints: Array) -> None:
    """The places (n, 3) in the world round which its plants are thickest."""
    bed.data[_VIEWPOINTS] = viewpoints.ravel().tolist()
    _rebuild(bed)


def _stored(bed: Object, name: str, width: int) -> Array:
    return np.reshape(list(bed.data.get(name, ())), (-1, width))


def _rebuild(bed: Object) -> None:
    corners = [
        (x, y, height)
        for west, south, east, north, height in _stored(bed, _LEVELS, 5).tolist()
        for x, y in ((west, south), (east, south), (east, north), (west, north))
    ]
    faces = np.arange(len(corners)).reshape(-1, 4).tolist()
    bed.data.clear_geometry()
    bed.data.from_pydata([*corners, *viewpoints_of(bed).tolist()], [], faces)
    bed.data.update()
