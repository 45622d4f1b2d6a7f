"""The ground under a lake or a river: making some, finding it, and carving it."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Collection, NodesModifier, Object, Scene

from ....geometry.boxes import box_around, overlap
from ....geometry.hills import hills
from ....model import Array, WaterError, tags
from ....model.mesh import transformed
from ....simulate.solids import Solid, Solids
from ...data.compat import get_modifier_input, set_modifier_input
from ...data.meshes import read_attribute, read_mesh
from ...data.objects import is_local, make_single_user, new_object, require_local, world_bounds, world_points
from ...materials.ground import ground_material
from ...nodes.modifiers import add_modifier, modifiers_of
from ...water import can_be_ground, is_ground, units_per_metre
from ...water.roles import GROUND
from ...water.solids import solids_of
from .body import DrawnBody

#: An unmarked mesh is taken for terrain only if it has the vertices to be carved.
_FEWEST_VERTICES = 100


def grid_mesh(name: str, size: float, heights: Array) -> Any:
    """A square of quads about the origin, which subdivide and sculpt better than triangles."""
    count = len(heights)
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, count)] * 2)
    first = np.arange(count * count, dtype=np.int32).reshape(count, count)[:-1, :-1].reshape(-1, 1)
    corners = (first + np.array([0, 1, count + 1, count], np.int32)).ravel()
    data = bpy.data.meshes.new(name)
    data.vertices.add(count * count)
    data.loops.add(len(corners))
    data.polygons.add(len(first))
    data.attributes["position"].data.foreach_set("vector", np.stack([x, y, heights], 2).astype("f4").ravel())
    data.attributes[".corner_vert"].data.foreach_set("value", corners)
    data.polygons.foreach_set("loop_start", np.arange(0, len(corners), 4, dtype=np.uint32))
    data.update(calc_edges=True)
    return data


def add_terrain(
    collection: Collection,
    size: float = 400.0,
    height: float = 24.0,
    cells: int = 400,
    seed: int = 0,
    shape: Callable[[int, int], Array] = hills,
) -> bpy.types.Object:
    """Ground around a hollow at the origin. `size` and `height` are metres."""
    scale = units_per_metre()
    data = grid_mesh("Terrain", size * scale, shape(cells + 1, seed) * height * scale)
    data.shade_smooth()
    data.materials.append(ground_material())
    terrain = new_object("Terrain", data, collection)
    terrain[tags.HELPER], terrain[tags.SCALE] = GROUND, scale
    return terrain


def terrains_under(scene: Scene, ring: Array) -> list[Object]:
    """The terrain that a shore plainly lies on: known ground, or else the one dense mesh that spans it."""
    low, high = shore = box_around(ring)
    known, others = [], []
    for obj in scene.objects:
        if (
            can_be_ground(obj)
            and (is_ground(obj) or not is_coarse(obj))
            and obj.visible_get()
            and is_local(obj)
        ):
            first, last = box = world_bounds([obj])[:, :2]
            # A rock or a pier is ground too, but is not for carving.
            is_large = tags.HELPER not in obj and (last - first >= (high - low) / 4).all()
            is_terrain = is_ground(obj) and (obj.get(tags.HELPER) == GROUND or is_large)
            if is_terrain and overlap(box, shore):
                known.append(obj)
            elif (
                tags.HELPER not in obj
                and (first <= low).all()
                and (last >= high).all()
                and not is_coarse(obj)
            ):
                others.append(obj)
    return known or (others if len(others) == 1 else [])


def is_coarse(terrain: Object) -> bool:
    return len(terrain.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices) < _FEWEST_VERTICES


def ground_heights(terrains: Sequence[Object], points: Array) -> Array:
    """The heights of the highest ground under points (n, 2), and NaN where there is none."""
    return solids_of(terrains).top(points)


def carvings_on(terrain: Object) -> list[NodesModifier]:
    return [item for kind in DrawnBody.drawn_kinds() for item in modifiers_of(terrain, kind.carving_group)]


def uncarved_heights(terrains: Sequence[Object], points: Array) -> Array:
    """`ground_heights` before any carving."""
    # With other modifiers, its own mesh says nothing of its heights.
    bare = (terrain for terrain in terrains if len(carvings_on(terrain)) == len(terrain.modifiers))
    meshes = ((terrain, read_mesh(terrain.data)) for terrain in bare if terrain.mode != "EDIT")
    return Solids(
        Solid(world_points(terrain, mesh.positions), mesh.triangles)
        for terrain, mesh in meshes
        if len(mesh.triangles)
    ).top(points)


def vertex_spacing(terrain: Object, points: Array, radii: Array) -> Array:
    """The side of a terrain's cells round a few points (n, 2), and 0 for a point that is off it."""
    data = terrain.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    positions = None if terrain.mode == "EDIT" else read_attribute(data, "position")
    if positions is None or not len(positions):
        return np.zeros(len(points))
    plan = transformed(positions, np.array(terrain.matrix_world, np.float32))[:, :2].T.copy()
    low, high = (
        np.maximum(points - radii[:, None], plan.min(axis=1)),
        np.minimum(points + radii[:, None], plan.max(axis=1)),
    )
    counts = [
        ((plan >= a[:, None]) & (plan <= b[:, None])).all(axis=0).sum()
        for a, b in zip(low, high, strict=True)
    ]
    return np.sqrt(np.maximum(high - low, 0).prod(axis=1) / np.maximum(counts, 1))


def steep_bank_warnings(errors: Array, max_reach: float) -> list[str]:
    """Warn of a bank that becomes a wall.

    `errors` are the heights of the ground over the water's edge, in metres.
    """
    worst = np.nan_to_num(abs(errors)).max(initial=0)
    text = f"the ground is up to {worst:.0f} m off the water's level, so the bank is a wall; raise Max Reach"
    return [text] if worst > max_reach else []


def set_terrains(body: DrawnBody, terrains: Sequence[Object]) -> None:
    """Name the ground from which the surface takes its depth."""
    modifier = body.surface_modifier
    set_modifier_input(modifier, "Terrain", terrains[0] if terrains else None)
    if old := get_modifier_input(modifier, "More Terrain"):
        set_modifier_input(modifier, "More Terrain", None)
        if not old.users:
            bpy.data.collections.remove(old)
    if len(terrains) > 1:
        more = bpy.data.collections.new(f"{body.name} Terrain")
        for terrain in terrains[1:]:
            more.objects.link(terrain)
        set_modifier_input(modifier, "More Terrain", more)


def check_carvable(terrains: Sequence[Object]) -> None:
    for terrain in terrains:
        require_local(terrain)
        if not can_be_ground(terrain):
            raise WaterError("only a mesh that is not water can be carved", place=terrain.name)


def carve(body: DrawnBody, terrains: Sequence[Object]) -> None:
    """Give each terrain a modifier that carves this body."""
    check_carvable(terrains)
    carved = [modifier.id_data for modifier in body.carving_modifiers]
    for terrain in terrains:
        if terrain not in carved:
            add_modifier(terrain, body.name, body.carving, body.curve_input).show_in_editmode = False
        if not any(slot.material for slot in terrain.material_slots) and not terrain.data.library:
            terrain.active_material = ground_material()
            if tags.SCALE not in terrain:
                terrain[tags.SCALE] = body.units_per_metre
    set_terrains(body, list(dict.fromkeys([*body.terrains, *terrains])))


def release(body: DrawnBody, terrain: Object) -> None:
    """Stop carving a terrain and reading depth from it."""
    for modifier in body.carving_modifiers:
        if modifier.id_data == terrain:
            terrain.modifiers.remove(modifier)
    set_terrains(body, [other for other in body.terrains if other != terrain])


def pause_carving(body: DrawnBody, paused: bool) -> None:
    """Switch a body's carving off or on in the viewport. Renders stay carved."""
    for modifier in body.carving_modifiers:
        modifier.show_viewport = not paused


def apply_carving(body: DrawnBody) -> None:
    """Make the carving part of each terrain's mesh. Bodies carved before it go first, as the result needs."""
    body.check()
    stacks = []
    for modifier in body.carving_modifiers:
        terrain = modifier.id_data
        require_local(terrain)
        stack = terrain.modifiers[: terrain.modifiers.find(modifier.name) + 1]
        if others := [item for item in stack if item not in carvings_on(terrain)]:
            raise WaterError(f"first apply its modifier {others[0].name!r}", place=terrain.name)
        if terrain.data.shape_keys:
            raise WaterError("a mesh with shape keys cannot have modifiers applied", place=terrain.name)
        stacks.append((terrain, stack))
    for terrain, stack in stacks:
        make_single_user(terrain)
        with bpy.context.temp_override(object=terrain, active_object=terrain):
            for modifier in stack:
                modifier.show_viewport = True
                bpy.ops.object.modifier_apply(modifier=modifier.name)
