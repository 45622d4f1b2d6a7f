import json
import struct
from collections import Counter
from itertools import product

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from support.creation import UNIT
from support.godot import gltf_document
from support.scenery import FALL, MIDDLE, ROCK, write_layers, write_shore

from water_import.blender.export import write_export
from water_import.cli import main
from water_import.model import finish
from water_import.storage.writing import staged

IMPORTERS = {
    "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    "usdc": lambda path: bpy.ops.wm.usd_import(filepath=path, support_scene_instancing=False),
    "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path),
    "obj": lambda path: bpy.ops.wm.obj_import(filepath=path),
}


def converted(folder, extension):
    """Two red rocks with a normal map, a cut-out and vertex colours, a waterfall and a lamp."""
    nif = scenery.ShadedNif(assets.FALLOUT4)
    shader, (points, triangles) = (
        nif.lit("stone.dds", "n.dds", "VERTEXCOLORS"),
        scenery.box((-70,) * 3, (70,) * 3),
    )
    nif.node(
        nif.shape(
            points,
            triangles,
            shader,
            alpha=nif.alpha(scenery.CUT_OUT),
            uv=points[:, :2] > 0,
            colors=(1, 0.6, 1, 1),
        )
    )
    files = {"meshes/rock.nif": bytes(nif), "textures/n.dds": assets.plain_dds(128, 191, 238)}
    references = [build.reference(0x910 + at, ROCK, (700 + 700 * at, 700, 0)) for at in range(2)]
    references += [build.reference(0x920, FALL, MIDDLE), build.reference(0x921, 0x820)]
    source = write_shore(folder, references, scenery.light(0x820, "Lamp", 280, (255, 255, 255)), files=files)
    assert main(["convert", str(source), "--scenery", "-o", str(folder / "out" / f"shore.{extension}")]) == 0
    return (folder / "out").rename(folder / "moved") / f"shore.{extension}"


def first_pixels(obj):
    images = {node.image for node in obj.active_material.node_tree.nodes if node.type == "TEX_IMAGE"}
    return {tuple(round(value * 255) for value in image.pixels[:4]) for image in images}


@pytest.mark.parametrize("extension", IMPORTERS)
def test_scenery_and_waterfalls_arrive_in_place_with_their_textures(tmp_path, extension):
    path = converted(tmp_path, extension)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    IMPORTERS[extension](str(path))
    bpy.context.view_layer.update()
    meshes = sorted((obj for obj in bpy.data.objects if obj.type == "MESH"), key=lambda obj: obj.name)
    rocks = [obj for obj in meshes if obj.name.lower().startswith("rock") and len(obj.data.polygons) == 12][
        :2
    ]
    middles = [np.mean([obj.matrix_world @ v.co for v in obj.data.vertices], axis=0) for obj in rocks]
    middles.sort(key=lambda middle: middle[0])
    np.testing.assert_allclose(middles, np.array([(700, 700, 0), (1400, 700, 0)]) * UNIT, atol=1e-3)
    assert first_pixels(rocks[0]) == {(200, 30, 30, 255), (128, 255 - 191, 238, 255)}
    (fall,) = (obj for obj in meshes if len(obj.data.polygons) == 4)
    assert first_pixels(fall) == {(255, 255, 255, 200)}
    assert {tuple(loop.uv) for loop in fall.data.uv_layers[0].data} == {(0, 0), (0, 1), (1, 0), (1, 1)}


def test_a_glb_shares_the_mesh_and_knows_its_cut_out_and_vertex_colors(tmp_path):
    data = converted(tmp_path, "glb").read_bytes()
    gltf = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    (mesh,) = {node["mesh"] for node in gltf["nodes"] if node["name"].startswith("Rock")}
    (primitive,) = gltf["meshes"][mesh]["primitives"]
    material = gltf["materials"][primitive["material"]]
    assert (material["alphaMode"], material.get("alphaCutoff", 0.5)) == ("MASK", pytest.approx(0.5))
    assert {name for name in primitive["attributes"] if "COLOR" in name} == {"COLOR_0"}


def test_a_glb_with_scenery_is_valid(tmp_path, gltf_validator):
    assert gltf_validator(converted(tmp_path, "glb"))["issues"]["numErrors"] == 0


def test_vertex_colors_and_blending_reach_a_glb_only_as_far_as_the_game_uses_them(tmp_path):
    assert main(["convert", str(write_layers(tmp_path)), "-o", str(tmp_path / "a.glb"), "--no-horizon"]) == 0
    document = gltf_document(tmp_path / "a.glb")
    (parts,) = (mesh["primitives"] for mesh in document["meshes"] if len(mesh["primitives"]) == 5)
    parts.sort(key=lambda part: document["accessors"][part["attributes"]["POSITION"]]["min"])
    modes = [document["materials"][part["material"]].get("alphaMode", "OPAQUE") for part in parts]
    assert modes == ["OPAQUE", "MASK", "MASK", "BLEND", "BLEND"]
    colors = [first_color(tmp_path / "a.glb", part) for part in parts]
    expected = [(1, 1, 1, 1), (1, 0, 1, 1), *[(1, 0, 1, 0.6)] * 3]
    assert np.array(colors) == pytest.approx(np.array(expected), abs=0.01)
    others = [part for mesh in document["meshes"] for part in mesh["primitives"] if part not in parts]
    assert [part for part in others if "COLOR_0" in part["attributes"]] == []


def first_color(path, part):
    document, data = gltf_document(path), path.read_bytes()
    accessor = document["accessors"][part["attributes"]["COLOR_0"]]
    start = (
        28
        + int.from_bytes(data[12:16], "little")
        + document["bufferViews"][accessor["bufferView"]]["byteOffset"]
    )
    kind, whole = {5121: ("u1", 255), 5123: ("<u2", 65535), 5126: ("<f4", 1)}[accessor["componentType"]]
    return [*np.frombuffer(data, kind, int(accessor["type"][-1]), start) / whole, 1][:4]


def scattered(role):
    """Four cubes, as node instances on the corners of a square of 20 m."""
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, 5))
    obj, tree = bpy.context.object, bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    obj.name, obj["water_helper"] = role, role
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeMeshCube", "GeometryNodeInstanceOnPoints", "NodeGroupOutput"
    start, cube, placing, end = map(tree.nodes.new, kinds)
    for source, target in ((start, placing.inputs[0]), (cube, placing.inputs[2]), (placing, end.inputs[0])):
        tree.links.new(source.outputs[0], target)
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    return obj


@pytest.mark.parametrize("include", [(), ("plants", "distance")])
def test_instances_share_their_mesh_and_extras_come_only_when_asked_for(tmp_path, include):
    for role in ("scenery", "plants", "spray", "horizon"):
        scattered(role)["water_distant"] = "trees"
    with staged(tmp_path / "a.glb") as output:
        finish(write_export(output, [], include=include))
    document = gltf_document(output.path)
    roles = {"scenery", "plants", "horizon"} if include else {"scenery"}
    assert Counter(node["name"].split()[0] for node in document["nodes"]) == dict.fromkeys(roles, 4)
    assert len(document["meshes"]) == len(roles)
    assert {tuple(node["translation"]) for node in document["nodes"]} == set(
        product((-10, 10), [5], (-10, 10))
    )


def test_usd_stores_a_repeated_model_once(tmp_path):
    scattered("scenery")
    with staged(tmp_path / "a.usdc") as output:
        finish(write_export(output, []))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.usd_import(filepath=str(output.path))
    drawn = bpy.context.evaluated_depsgraph_get().object_instances
    places = [one.matrix_world.translation.to_tuple(3) for one in drawn if one.object.type == "MESH"]
    assert sorted(places) == sorted(product((-10, 10), (-10, 10), [5]))
    # Blender 4.2 writes references, which its importer turns into copies.
    assert len(bpy.data.meshes) == 1 or bpy.app.version < (4, 3)
