"""Ground and scenery as .glb files that Godot makes solid. Only copies are changed on the way."""

from collections.abc import Sequence
from pathlib import Path

import bpy
from bpy.types import ID, Material, Object, Scene
from mathutils import Matrix

from ....model import ImportOptions, Mesh, Steps, tags
from ....storage.paths import scratch_folder
from ....storage.streams import muted
from ...data.objects import rendered, world_mesh
from ...data.transaction import scratch_data
from ...materials.library import LOOK
from ...water import units_per_metre
from ..engines import exporting
from ..flat import Flattener
from ..names import plain_name, without_godot_hint
from ..simplifying import simplify_ground
from .text import import_settings

#: Godot would round the vertices to 16 bits, and unpack the textures into files of their own.
_IMPORT = {"meshes/force_disable_compression": True, "gltf/embedded_image_handling": 3}


def write_ground(path: Path, ground: Sequence[Object], waters: Sequence[Mesh] | None) -> Steps[list[Mesh]]:
    """With `waters`, it is simplified round them. Returns what was written, in metres."""
    meshes = []
    with scratch_data(), scratch_folder() as textures:
        scene, copies = _flat_copies(ground, textures, share=False)
        for copy in copies:
            is_whole = waters is None
            meshes.append(
                world_mesh(copy, unit=units_per_metre())
                if is_whole
                else (yield from simplify_ground(copy, waters, True))
            )
        _write(path, scene, is_scenery=False)
    return [mesh for mesh in meshes if len(mesh.triangles)]


def write_scenery(path: Path, scenery: Sequence[Object]) -> None:
    with scratch_data(), scratch_folder() as textures:
        _write(path, _flat_copies(scenery, textures, share=True)[0], is_scenery=True)


def _flat_copies(objects: Sequence[Object], textures: Path, share: bool) -> tuple[Scene, list[Object]]:
    depsgraph, shown = bpy.context.evaluated_depsgraph_get(), set(rendered(objects))
    meshes: dict[tuple[ID | None, ...], bpy.types.Mesh] = {}
    stand_ins: dict[Material, Material] = {}
    copies = []
    for obj in objects:
        evaluated = obj.evaluated_get(depsgraph)
        materials = [slot.material and slot.material.original for slot in evaluated.material_slots]
        key = (obj.data if share and not obj.modifiers else obj, *materials)
        if key not in meshes:
            data = meshes[key] = bpy.data.meshes.new_from_object(evaluated)
            data.name = without_godot_hint(plain_name(obj.data.name))
            for slot, material in enumerate(materials[: len(data.materials)]):
                if material and material not in stand_ins:
                    stand_ins[material] = _copy_of(material)
                data.materials[slot] = stand_ins.get(material)
        # The suffix asks Godot for a static body. It comes last, so no other one counts.
        name = f"{plain_name(obj.name)}-{'col' if obj in shown else 'colonly'}"
        copies.append(bpy.data.objects.new(name, meshes[key]))
        copies[-1].matrix_world = obj.matrix_world
    scene = bpy.data.scenes.new("Land")
    for copy in copies:
        scene.collection.objects.link(copy)
    Flattener((), ImportOptions(), textures).flatten(copies)
    return scene, copies


def _copy_of(material: Material) -> Material:
    copy = material.copy()
    copy.name = without_godot_hint(plain_name(material.name))
    # A look on land is no water, and gets a plain colour as our other materials do.
    if copy.pop(LOOK, None):
        copy[tags.HELPER] = "land"
    return copy


def _write(path: Path, scene: Scene, is_scenery: bool) -> None:
    to_metres = Matrix.Scale(1 / units_per_metre(), 4)
    for obj in scene.objects:
        obj.matrix_world = to_metres @ obj.matrix_world
    with muted(), exporting(scene):
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            use_active_scene=True,
            export_animations=False,
            export_vertex_color="ACTIVE" if is_scenery else "MATERIAL",
        )
    # Godot's own levels of detail would move the shore.
    settings = {**_IMPORT, "meshes/generate_lods": is_scenery}
    path.with_name(f"{path.name}.import").write_bytes(import_settings("scene", settings))
