"""One writer for each format. What a format can carry of flow and depth differs."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...model import ImportOptions, Look, Steps, tags
from ...model.attributes import DEPTH, FLOW
from ...model.source import within
from ...storage.paths import safe_name
from ...storage.streams import muted
from ...storage.writing import Output
from ..data.compat import usd_keeps_texture_paths
from ..data.meshes import corner_vertices, read_attribute, write_attribute, write_uv
from ..data.objects import rendered
from ..water import bodies_in, is_ground
from .flat import Flattener
from .names import without_godot_hint
from .simplifying import simplify_ground, simplify_water


def save_blend(path: Path) -> None:
    with muted():
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)


def write_export(
    output: Output, looks: Sequence[Look], options: ImportOptions, simplify: bool = True
) -> Steps[None]:
    """Export the visible meshes, and leave the scene fit for nothing else. Textures go beside the file."""
    scene = bpy.context.scene
    shown = [
        obj for obj in rendered(scene.objects) if obj.type == "MESH" and obj.get(tags.HELPER) != tags.FOG
    ]
    _freeze(shown)
    bpy.data.batch_remove([*(set(scene.objects) - set(shown)), *bpy.data.worlds])
    textures = output.file.with_name(f"{safe_name(output.path.name).replace('.', '_')}_textures")
    sheets = [body.surface for body in bodies_in(shown) if not body.is_veil]
    Flattener(looks, options, textures).flatten(shown)
    # Only now, so that the textures are made from every vertex.
    if simplify:
        yield from _simplify(sheets, list(filter(is_ground, shown)))
    suffix = output.path.suffix.lower()
    is_embedded = suffix in (".glb", ".fbx")
    if textures.is_dir() and not is_embedded:
        _move_images(textures, output.claim(textures))
    with muted():
        _WRITERS[suffix](output, shown)
    if textures.is_dir() and is_embedded:
        shutil.rmtree(textures)


def _move_images(old: Path, new: Path) -> None:
    for image in bpy.data.images:
        if Path(image.filepath).parent == old:
            image.filepath = str(new / Path(image.filepath).name)


def _simplify(sheets: Sequence[Object], ground: Sequence[Object]) -> Steps[None]:
    waters, objects = [], [*sheets, *ground]
    for number, obj in enumerate(objects):
        share = number / len(objects), (number + 1) / len(objects)
        if number < len(sheets):
            waters.append((yield from within(simplify_water(obj), *share)))
        else:
            yield from within(simplify_ground(obj, waters), *share)


def _freeze(objects: Sequence[Object]) -> None:
    """Apply modifiers and parents, since the objects that they refer to are about to go."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    live = [obj for obj in objects if obj.modifiers or obj.parent]
    frozen = [
        (bpy.data.meshes.new_from_object(o.evaluated_get(depsgraph)), o.matrix_world.copy()) for o in live
    ]
    for obj, (data, matrix) in zip(live, frozen, strict=True):
        obj.modifiers.clear()
        # Geometry Nodes add an empty slot, which exporters would write as a white material.
        for slot in reversed(range(len(data.materials))):
            if data.materials[slot] is None:
                data.materials.pop(index=slot)
        obj.data, obj.parent, obj.matrix_world = data, None, matrix
    depsgraph.update()


def _write_glb(output: Output, objects: Sequence[Object]) -> None:
    for obj in objects:
        flow, depth = read_attribute(obj.data, FLOW), read_attribute(obj.data, DEPTH)
        if flow is not None or depth is not None:
            # One attribute for both, since Blender's glTF importer mixes up any two, or fails on them.
            both = np.zeros((len(obj.data.vertices), 3))
            both[:, :2] = 0 if flow is None else flow[:, :2]
            both[:, 2] = 0 if depth is None else depth
            write_attribute(obj.data, "_FLOW_DEPTH", both)
    for block in (*objects, *bpy.data.meshes, *bpy.data.materials):
        if (name := without_godot_hint(block.name)) != block.name:
            block.name = name
    bpy.ops.export_scene.gltf(
        filepath=str(output.file),
        export_extras=True,
        export_attributes=True,
        export_animations=False,
        export_vertex_color="ACTIVE",
    )


def _write_usd(output: Output, objects: Sequence[Object]) -> None:
    bpy.ops.wm.usd_export(filepath=str(output.file), relative_paths=True, **usd_keeps_texture_paths())


def _write_fbx(output: Output, objects: Sequence[Object]) -> None:
    for obj in objects:
        # FBX has no attributes, but any number of UV maps.
        for name in (FLOW, DEPTH):
            if (values := read_attribute(obj.data, name)) is not None:
                pairs = np.column_stack([values, np.zeros(len(values))])[:, :2]
                write_uv(obj.data, f"uv_{name}", pairs[corner_vertices(obj.data)])
    bpy.ops.export_scene.fbx(
        filepath=str(output.file),
        path_mode="COPY",
        embed_textures=True,
        use_custom_props=True,
        bake_anim=False,
    )


def _write_obj(output: Output, objects: Sequence[Object]) -> None:
    for block in (*objects, *bpy.data.materials):
        # In an .obj, a backslash joins the next line to this one.
        block.name = block.name.replace("\\", "_")
    bpy.ops.wm.obj_export(filepath=str(output.file), path_mode="RELATIVE")
    for library in list(output.file.parent.glob("*.mtl")):
        if (claimed := output.claim(library)) != library:
            old, new = (b"\nmtllib " + os.fsencode(path.name) for path in (library, claimed))
            output.file.write_bytes(output.file.read_bytes().replace(old, new, 1))


_WRITERS: dict[str, Callable[[Output, Sequence[Any]], None]] = {
    ".glb": _write_glb,
    ".usdc": _write_usd,
    ".fbx": _write_fbx,
    ".obj": _write_obj,
}
