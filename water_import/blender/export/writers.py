"""One writer for each format. What a format can carry of flow and depth differs."""

import os
import shutil
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ...model import Look, Mesh, Progress, Steps
from ...model.attributes import DEPTH, FLOW
from ...model.source import within
from ...storage.paths import safe_name
from ...storage.streams import muted
from ...storage.writing import Output
from ..data.compat import usd_keeps_texture_paths
from ..data.meshes import corner_vertices, read_attribute, write_attribute, write_uv
from ..data.objects import new_object, rendered
from ..data.properties import store_facts
from ..water import WaterBody, is_ground
from .copies import Shape, copy_shapes, facts_of, is_wanted
from .gltf import Node, write_glb
from .ground import prepare_ground
from .plain import PlainMaterials
from .scenery import PlainScenery, is_scenery
from .simplifying import simplify_water
from .water import PlainWater, keep_only_fading, looks_of


def save_blend(path: Path) -> None:
    with muted():
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)


def write_export(
    output: Output, looks: Sequence[Look], simplify: bool = True, include: Collection[str] = ()
) -> Steps[None]:
    """Export what renders, and leave the scene fit for nothing else. `looks` give the games' values."""
    shapes = copy_shapes(obj for obj in rendered(bpy.context.scene.objects) if is_wanted(obj, include))
    plain = PlainMaterials(output.file.with_name(f"{safe_name(output.path.name).replace('.', '_')}_textures"))
    yield from within(_flatten(shapes, plain, looks, simplify), 0, 0.8)
    yield Progress(0.8, "Writing")
    suffix = output.path.suffix.lower()
    is_embedded = suffix in (".glb", ".fbx")
    if plain.images and not is_embedded:
        plain.move_pictures(output.claim(plain.folder))
    with muted():
        _WRITERS[suffix](output, shapes, plain)
    if plain.images and is_embedded:
        shutil.rmtree(plain.folder)


def _flatten(
    shapes: Sequence[Shape], plain: PlainMaterials, looks: Sequence[Look], simplify: bool
) -> Steps[None]:
    """Give all shapes plain materials.

    Water comes first, the largest ahead, since the ground is simplified round it.
    """
    waters = [shape for shape in shapes if looks_of(shape) and not is_scenery(shape)]
    waters.sort(key=lambda shape: -shape.owner.dimensions.x * shape.owner.dimensions.y)
    water, scenery = PlainWater(plain, waters, looks), PlainScenery(plain)
    sheets: list[Mesh] = []
    for done, shape in enumerate(dict.fromkeys([*waters, *shapes])):
        share = done / len(shapes), (done + 1) / len(shapes)
        yield Progress(share[0], f"Preparing {shape.name}")
        if done < len(waters):
            keep_only_fading(shape)
            body = WaterBody.of(shape.owner)
            if simplify and body and not body.is_veil and len(shape.places) == 1:
                sheets.append((yield from within(simplify_water(shape.obj), *share)))
            water.flatten(shape)
        elif is_ground(shape.owner):
            yield from within(prepare_ground(shape, scenery, sheets if simplify else None), *share)
        else:
            scenery.flatten(shape)


def _write_glb(output: Output, shapes: Sequence[Shape], plain: PlainMaterials) -> None:
    for data in (shape.obj.data for shape in shapes):
        flow, depth = read_attribute(data, FLOW), read_attribute(data, DEPTH)
        if flow is not None or depth is not None:
            # One attribute for both, since Blender's glTF importer mixes up any two, or fails on them.
            both = np.zeros((len(data.vertices), 3))
            both[:, :2] = 0 if flow is None else flow[:, :2]
            both[:, 2] = 0 if depth is None else depth
            write_attribute(data, "_FLOW_DEPTH", both)
    nodes = [
        Node(shape, matrix, owner.name, extras=facts_of(owner) if matrix == owner.matrix_world else {})
        for shape in shapes
        for owner, matrix in shape.places
    ]
    write_glb(output.file, nodes, plain.names)


def _fill_scene(shapes: Sequence[Shape], plain: PlainMaterials, instanced: bool = False) -> None:
    """Put the copies in place of the scene's objects, under their names.

    A shape with several places is shared by as many objects or, if `instanced`, by instances of a collection.
    """
    scene = bpy.context.scene
    placed = [[(owner.name, matrix, facts_of(owner)) for owner, matrix in shape.places] for shape in shapes]
    copies = {shape.obj.data for shape in shapes}
    used = {material for data in copies for material in data.materials}
    originals = [*scene.objects, *({*bpy.data.meshes} - copies), *({*bpy.data.materials} - used)]
    bpy.data.batch_remove([*originals, *bpy.data.worlds])
    for material in used & plain.names.keys():
        material.name = plain.names[material]
    for shape in shapes:
        shape.obj.name, shape.obj.data.name, shape.obj.matrix_world = "Model", shape.name, Matrix()
    for shape, places in zip(shapes, placed, strict=True):
        model = bpy.data.collections.new(shape.name) if instanced and len(places) > 1 else None
        if model:
            model.objects.link(shape.obj)
        for name, matrix, facts in places:
            obj = new_object(name, None if model else shape.obj.data, scene.collection)
            obj.matrix_world = matrix
            store_facts(obj, facts)
            if model:
                obj.instance_type, obj.instance_collection = "COLLECTION", model


def _write_usd(output: Output, shapes: Sequence[Shape], plain: PlainMaterials) -> None:
    _fill_scene(shapes, plain, instanced=True)
    bpy.ops.wm.usd_export(
        filepath=str(output.file), relative_paths=True, use_instancing=True, **usd_keeps_texture_paths()
    )


def _write_fbx(output: Output, shapes: Sequence[Shape], plain: PlainMaterials) -> None:
    for data in (shape.obj.data for shape in shapes):
        # FBX has no attributes, but any number of UV maps.
        for name in (FLOW, DEPTH):
            if (values := read_attribute(data, name)) is not None:
                pairs = np.column_stack([values, np.zeros(len(values))])[:, :2]
                write_uv(data, f"uv_{name}", pairs[corner_vertices(data)])
    _fill_scene(shapes, plain)
    bpy.ops.export_scene.fbx(
        filepath=str(output.file),
        path_mode="COPY",
        embed_textures=True,
        use_custom_props=True,
        bake_anim=False,
    )


def _write_obj(output: Output, shapes: Sequence[Shape], plain: PlainMaterials) -> None:
    _fill_scene(shapes, plain)
    for block in (*bpy.data.objects, *bpy.data.materials):
        # In an .obj, a backslash joins the next line to this one.
        if "\\" in block.name:
            block.name = block.name.replace("\\", "_")
    bpy.ops.wm.obj_export(filepath=str(output.file), path_mode="RELATIVE")
    for library in list(output.file.parent.glob("*.mtl")):
        if (claimed := output.claim(library)) != library:
            old, new = (b"\nmtllib " + os.fsencode(path.name) for path in (library, claimed))
            output.file.write_bytes(output.file.read_bytes().replace(old, new, 1))


_WRITERS: dict[str, Callable[[Output, Sequence[Shape], PlainMaterials], None]] = {
    ".glb": _write_glb,
    ".usdc": _write_usd,
    ".fbx": _write_fbx,
    ".obj": _write_obj,
}
