"""Give bodies waves, change them, and take them away again."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import NodeTree, Object, Scene
from mathutils import Matrix

from ...geometry.splitting import Pieces
from ...model import Array, Progress, Steps, UsageError, tags
from ...model.settings import setting
from ...simulate.wave_mesh import refine_for_waves
from ...simulate.waves import Waves, WaveSettings, generate_waves
from ..bodies.river.nodes.mouth import MOUTH
from ..data.compat import get_modifier_input, set_modifier_input
from ..data.meshes import FIRST_POSITION, replace_mesh, write_attribute
from ..data.objects import is_local, require_local, world_points
from ..data.remeshing import Layer, Original, read_layers
from ..data.timeline import loop_seconds
from ..data.transaction import all_or_nothing
from ..data.transforms import applied_since, remember_positions
from ..materials.library import water_materials
from ..nodes.modifiers import add_modifier, modifiers_of
from ..water import SceneWater, WaterBody, units_per_metre
from .flow_nodes import flow_modifier
from .wake_nodes import all_wake_modifiers, wake_modifiers
from .wave_nodes import (
    BUDGET_INPUT,
    BUMP,
    CELL,
    UNIT_INPUT,
    new_table,
    read_table,
    wave_modifier,
    write_table,
)

#: On the modifiers' group: what its table was generated from.
_SETTINGS = "water_wave_settings"
#: On the same group: the seconds after which its waves repeat, or 0.
_LOOP = "water_wave_loop"
#: On a refined mesh: how many vertices it was given.
_REFINED_COUNT = "water_refined_vertices"


@dataclass(frozen=True)
class BodyWaves(WaveSettings):
    height_offset: float = setting(
        0.0, "", "Height Offset", "Metres added to the height in bounds and navigation"
    )
    bump: bool = setting(True, "", "Short Waves as Bump", "Shade the waves that are too short for the mesh")
    vertex_budget: int = setting(
        150_000,
        "",
        "Vertex Budget",
        "How many vertices Refine may add",
        limits=(0, 4_000_000),
        soft_max=1_000_000,
    )


PRESETS = {
    "SWELL": BodyWaves(),
    "POND": BodyWaves(min_wavelength=1.2, max_wavelength=6, scale=0.02, spread=1.0, mask_depth=1.0),
    "LAKE": BodyWaves(min_wavelength=2.5, max_wavelength=18, scale=0.08, spread=0.9, mask_depth=3.0),
    "SEA": BodyWaves(scale=0.35, spread=0.9, mask_depth=8.0),
    "OCEAN": BodyWaves(scale=1.0),
}


def settings_of(tree: NodeTree) -> BodyWaves:
    stored = tree.get(_SETTINGS, {})
    return BodyWaves(
        **{name: type(value)(stored.get(name, value)) for name, value in asdict(BodyWaves()).items()}
    )


def bodies_with(tree: NodeTree) -> list[Object]:
    return [
        obj for obj in bpy.data.objects if (modifier := wave_modifier(obj)) and modifier.node_group == tree
    ]


def bodies_for_waves(selected: Sequence[Object]) -> list[Object]:
    """The selected water or, if there is none, all visible water that lies flat enough for waves."""
    scene = bpy.context.scene
    chosen = set(selected)
    everything = [body.surface for body in SceneWater.of(scene).bodies if not body.is_veil]
    if not (chosen or everything):
        raise UsageError("the scene has no visible water")
    # Bodies that share their waves go on doing so, or they would come apart at their seams.
    trees = {modifier.node_group for obj in chosen if (modifier := wave_modifier(obj))}
    chosen |= {obj for tree in trees for obj in bodies_with(tree)}
    return sorted(chosen or everything, key=lambda obj: obj.name)


def focus_of(scene: Scene) -> Array:
    return np.array(scene.camera.matrix_world.translation if scene.camera else scene.cursor.location)


def add_waves(objects: Sequence[Object], settings: BodyWaves, focus: Array) -> Steps[Any]:
    """Give the objects one set of waves in place of any they had, and return its group.

    `focus` is the place in the scene where the surface is finest, if it cannot be fine everywhere.
    """
    require_local(*objects, *(obj.data for obj in objects))
    plain = [
        obj
        for obj in objects
        if all(
            item
            in (wave_modifier(obj), flow_modifier(obj), *all_wake_modifiers(obj), *modifiers_of(obj, MOUTH))
            for item in obj.modifiers
        )
    ]
    share = settings.vertex_budget // len(objects)
    with all_or_nothing():
        meshes = yield from _refined_meshes(plain, generate_waves(settings), focus, share * len(plain))
    remove_waves(objects)
    for obj, data in zip(plain, meshes, strict=True):
        data[tags.PLAIN_MESH] = obj.data
        replace_mesh(obj, data)
        data[_REFINED_COUNT] = len(data.vertices)
    tree = new_table()
    for obj in objects:
        add_modifier(obj, "Waves", tree, {UNIT_INPUT: units_per_metre(obj), BUDGET_INPUT: share})
    change_waves(tree, settings)
    return tree


def change_waves(tree: NodeTree, settings: BodyWaves) -> None:
    """Generate the table anew, for every body that shares it."""
    tree[_LOOP] = loop_seconds(bpy.context.scene)
    waves = generate_waves(settings).looped(tree[_LOOP])
    write_table(tree, waves)
    tree[_SETTINGS] = asdict(settings)
    for obj in bodies_with(tree):
        obj[tags.MAX_WAVE_HEIGHT] = waves.height + settings.height_offset
        obj.update_tag()
    refresh_bump(tree)


def remove_waves(objects: Iterable[Object]) -> None:
    trees, objects = set(), list(objects)
    require_local(*objects)
    for obj in objects:
        if modifier := wave_modifier(obj):
            trees.add(modifier.node_group)
            obj.modifiers.remove(modifier)
            obj.pop(tags.MAX_WAVE_HEIGHT, None)
        if obj.data.get(tags.PLAIN_MESH):
            _update_plain_mesh(obj.data)
            replace_mesh(obj, obj.data[tags.PLAIN_MESH])
    for tree in trees:
        refresh_bump(tree)
        if not bodies_with(tree):
            bpy.data.batch_remove([block for block in (tree, tree.get(BUMP)) if block])


def refresh_bump(tree: NodeTree) -> None:
    """Have the short waves' group in the water materials of the bodies with these waves, and in no other."""
    if (group := tree.get(BUMP)) is None:
        return
    bodies = bodies_with(tree) if settings_of(tree).bump else []
    wanted = {material for obj in bodies for material in water_materials(obj)}
    for material in bpy.data.materials:
        nodes: Any = material.node_tree.nodes if material.node_tree and not material.library else None
        if nodes is None:
            continue
        found = next((node for node in nodes if node.type == "GROUP" and node.node_tree == group), None)
        if found and material not in wanted:
            _unplug(material.node_tree, found)
        elif not found and material in wanted:
            _plug(material.node_tree, group)


def _plug(tree: NodeTree, group: Any) -> None:
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree = group
    for output in [other for other in tree.nodes if other.type == "OUTPUT_MATERIAL"]:
        socket = output.inputs["Displacement"]
        if socket.is_linked:
            tree.links.new(socket.links[0].from_socket, node.inputs[0])
        tree.links.new(node.outputs[0], socket)
        node.location = (output.location.x, output.location.y - 200)


def _unplug(tree: NodeTree, node: Any) -> None:
    if node.inputs[0].is_linked:
        source = node.inputs[0].links[0].from_socket
        for target in [link.to_socket for link in node.outputs[0].links]:
            tree.links.new(source, target)
    tree.nodes.remove(node)


def _refined_meshes(objects: Sequence[Object], waves: Waves, focus: Array, budget: int) -> Steps[list[Any]]:
    if not objects:
        return []
    for obj in objects:
        if FIRST_POSITION not in obj.data.attributes and not obj.data.get(tags.PLAIN_MESH):
            remember_positions(obj.data)
        _update_plain_mesh(obj.data)
    originals = [Original.of(obj.data.get(tags.PLAIN_MESH) or obj.data) for obj in objects]
    # The last three columns keep the object's own coordinates, which its matrix might not give back exactly.
    whole = [
        Pieces.whole(
            np.hstack(
                [world_points(obj, source.mesh.positions, units_per_metre(obj)), source.mesh.positions]
            ),
            source.mesh.triangles,
        )
        for obj, source in zip(objects, originals, strict=True)
    ]
    finer, grading = yield from refine_for_waves(whole, waves, focus / units_per_metre(objects[0]), budget)
    meshes: list[Any] = []
    for obj, source, pieces in zip(objects, originals, finer, strict=True):
        yield Progress(len(meshes) / len(objects), "Building meshes")
        meshes.append(source.rebuilt(f"{obj.name} Waves", pieces._replace(points=pieces.points[:, 3:])))
        write_attribute(meshes[-1], CELL, grading.cell(pieces.points))
    return meshes


def _update_plain_mesh(data: bpy.types.Mesh) -> None:
    """Hand back what was applied or painted since the refinement, which kept the first vertices in order."""
    if not (plain := data.get(tags.PLAIN_MESH)):
        return
    if not np.allclose(applied := applied_since(plain, data), np.eye(4)):
        # A duplicate may share the plain mesh, and not the transform.
        plain = data[tags.PLAIN_MESH] = plain.copy()
        plain.transform(Matrix(applied.tolist()))
    if len(data.vertices) == data.get(_REFINED_COUNT) >= len(plain.vertices):
        for name, layer in read_layers(data).items():
            if layer.domain == "POINT" and name != CELL:
                Layer(layer.domain, layer.data_type, layer.values[: len(plain.vertices)]).write(plain, name)


def refine_again(objects: Sequence[Object]) -> Steps[None]:
    """Refine every set of waves that one of these objects has."""
    for tree in {modifier.node_group for obj in objects if (modifier := wave_modifier(obj))}:
        bodies = [obj for obj in bodies_with(tree) if is_local(obj) and obj.type == "MESH"]
        yield from add_waves(bodies, settings_of(tree), focus_of(bpy.context.scene))


def follow_scale(scene: Scene, bodies: list[WaterBody]) -> None:
    for body in bodies:
        unit = body.surface.get(tags.SCALE)
        for modifier in filter(None, (wave_modifier(body.surface), *wake_modifiers(body.surface))):
            if unit and not np.isclose(get_modifier_input(modifier, UNIT_INPUT), unit):
                set_modifier_input(modifier, UNIT_INPUT, unit)


def loop_waves(scene: Scene, bodies: list[WaterBody]) -> None:
    """Have the waves repeat with the scene's loop, also after its frame rate has changed."""
    seconds = loop_seconds(scene)
    for tree in {modifier.node_group for body in bodies if (modifier := wave_modifier(body.surface))}:
        if is_local(tree) and tree.get(_LOOP, 0) != seconds and (waves := read_table(tree)):
            write_table(tree, waves.looped(seconds))
            tree[_LOOP] = seconds
