"""The finer copy of a surface on which its wakes show. The surface's own mesh is never changed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...geometry.splitting import Pieces
from ...model import Array, Mesh, Progress, Steps
from ...model.mesh import transformed
from ...simulate.wakes.detail import Detail, refine_for_wakes
from ..data.compat import get_modifier_input, set_modifier_input
from ..data.meshes import FIRST_POSITION, read_attribute
from ..data.objects import remove_objects, world_points
from ..data.remeshing import Original
from ..data.timeline import go_to, returning, switched_off
from ..nodes.modifiers import add_modifier
from ..water import WaterBody
from ..water.scene import exclusion_volumes
from .flow_nodes import flow_modifier
from .motion import moves
from .wake_nodes import COUNT_INPUT, SHEET_INPUT, WAKE_MESH, all_wake_modifiers, mesh_modifier, wake_modifiers
from .wave_nodes import DETAIL, REST, UNIT_INPUT, wave_modifier


def _shown(obj: Object) -> bpy.types.Mesh:
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def _from_waves_on(obj: Object) -> list[bpy.types.Modifier]:
    waves, stack = wave_modifier(obj), list(obj.modifiers)
    return stack[stack.index(waves) :] if waves else []


def _steady_positions(objects: Sequence[Object]) -> list[Array | None]:
    """Each surface's vertices before its waves, or None if they change from frame to frame."""
    scene, found = bpy.context.scene, []
    may_change = any(map(moves, (*objects, *exclusion_volumes(scene))))
    with returning(scene), switched_off(item for obj in objects for item in _from_waves_on(obj)):
        for frame in (
            np.linspace(scene.frame_start, scene.frame_end, 3).round() if may_change else [scene.frame_float]
        ):
            go_to(scene, frame)
            found.append([read_attribute(_shown(obj), "position") for obj in objects])
    return [
        first if all(np.array_equal(first, other) for other in others) else None
        for first, *others in zip(*found, strict=True)
    ]


def _at_rest(obj: Object, own: Array) -> Original:
    """The surface as its waves have subdivided it, but still."""
    shown = _shown(obj)
    original, rest = Original.of(shown), read_attribute(shown, REST)
    if rest is not None and (waves := wave_modifier(obj)):
        rest = rest.astype(float) * get_modifier_input(waves, UNIT_INPUT)
        positions = transformed(rest, np.linalg.inv(np.array(obj.matrix_world)))
        positions[: len(own)] = own
        original = replace(original, mesh=Mesh(positions, original.mesh.triangles))
    kept = {
        name: layer for name, layer in original.layers.items() if name not in (REST, DETAIL, FIRST_POSITION)
    }
    return replace(original, layers=kept)


def build_sheets(
    objects: Sequence[Object], details: Sequence[Detail], viewpoints: Array, unit: float, budget: int
) -> Steps[tuple[dict[Object, Object], list[Object]]]:
    """A sheet for each surface that needs one, and the surfaces that move too much to have one."""
    with switched_off(item for obj in objects for item in all_wake_modifiers(obj)):
        steady = dict(zip(objects, _steady_positions(objects), strict=True))
        with switched_off(item for obj in objects for item in _from_waves_on(obj)[1:]):
            sources = {obj: _at_rest(obj, own) for obj, own in steady.items() if own is not None}
    # The last three columns keep the object's own coordinates, which its matrix might not give back exactly.
    whole = [
        Pieces.whole(
            np.hstack([world_points(obj, source.mesh.positions, unit), source.mesh.positions]),
            source.mesh.triangles,
        )
        for obj, source in sources.items()
    ]
    finer = yield from refine_for_wakes(whole, details, viewpoints, budget)
    sheets: dict[Object, Object] = {}
    for (obj, source), pieces in zip(sources.items(), finer, strict=True):
        yield Progress(len(sheets) / len(sources), "Building meshes")
        data = source.rebuilt(f"{obj.name} Wake Mesh", pieces._replace(points=pieces.points[:, 3:]))
        data.shade_smooth()
        sheets[obj] = bpy.data.objects.new(data.name, data)
        sheets[obj][COUNT_INPUT] = len(steady[obj])
    return sheets, [obj for obj in objects if obj not in sources]


def show_sheet(obj: Object, sheet: Object) -> None:
    add_modifier(
        obj, "Wake Mesh", WAKE_MESH.tree(), {SHEET_INPUT: sheet, COUNT_INPUT: sheet.pop(COUNT_INPUT)}
    )
    _keep_in_step(obj)


def remove_sheets(objects: Iterable[Object]) -> None:
    for obj in objects:
        if modifier := mesh_modifier(obj):
            sheet = get_modifier_input(modifier, SHEET_INPUT)
            # Blender 5 goes on counting the inputs of a removed modifier as users.
            set_modifier_input(modifier, SHEET_INPUT, None)
            obj.modifiers.remove(modifier)
            if sheet and not sheet.users:
                remove_objects([sheet])


def _keep_in_step(obj: Object) -> None:
    """Flow, the sheet, waves and wakes come in this order, and the sheet has the surface's materials."""
    stack, mesh = obj.modifiers, mesh_modifier(obj)
    ordered = list(filter(None, (flow_modifier(obj), mesh, wave_modifier(obj), *wake_modifiers(obj))))
    for earlier, later in list(pairwise(ordered))[::-1]:
        if stack.find(earlier.name) > stack.find(later.name):
            stack.move(stack.find(earlier.name), stack.find(later.name))
    sheet = mesh and get_modifier_input(mesh, SHEET_INPUT)
    materials = [slot.material for slot in obj.material_slots]
    if sheet and sheet.users == 1:
        for slot, material in enumerate(materials):
            if slot >= len(sheet.data.materials):
                sheet.data.materials.append(material)
            elif sheet.data.materials[slot] != material:
                sheet.data.materials[slot] = material


def follow_edits(_: Scene, bodies: list[WaterBody]) -> None:
    for body in bodies:
        if wake_modifiers(body.surface):
            _keep_in_step(body.surface)
