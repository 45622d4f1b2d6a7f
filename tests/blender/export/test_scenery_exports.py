import json
import struct

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from support.creation import UNIT
from support.scenery import FALL, MIDDLE, ROCK, write_shore

from water_import.cli import main

IMPORTERS = {
    "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    "usdc": lambda path: bpy.ops.wm.usd_import(filepath=path),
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
