import json
import shutil
import struct
import subprocess
import sys

import bpy
import numpy as np
import pytest
from support import plugins
from support.plugins import CELL, LEVEL
from support.rendering import camera_above, glowing, mean_color, plain_world, read_pixels, render, square
from support.scene import area, bounds

from water_import.blender.data.meshes import read_attribute
from water_import.cli import main

IMPORTERS = {
    "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    "usdc": lambda path: bpy.ops.wm.usd_import(filepath=path),
    "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path),
    "obj": lambda path: bpy.ops.wm.obj_import(filepath=path),
}


@pytest.fixture
def converted(tmp_path):
    """Converts a green bay, and then moves the output to another folder."""

    def convert(extension, *flags):
        green, no_silt = (20, 150, 60), (0.0, (0, 0, 0), (0, 0, 0))
        source = plugins.bay(tmp_path / "Bay.esp", shallow=green, deep=green, silt=no_silt)
        assert (
            main(["convert", str(source), "-o", str(tmp_path / "out" / f"my bay.{extension}"), *flags]) == 0
        )
        return (tmp_path / "out").rename(tmp_path / "moved") / f"my bay.{extension}"

    return convert


def reimport(path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    IMPORTERS[path.suffix[1:]](str(path))
    bpy.context.view_layer.update()
    return [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]


@pytest.mark.parametrize("extension", IMPORTERS)
def test_an_export_has_the_waters_place_area_and_color(converted, extension):
    meshes = reimport(converted(extension, "--no-horizon"))
    (water,) = [obj for obj in meshes if obj.name.startswith("BayWater")]
    assert len(meshes) == 2, "the ground, but not the hidden world"
    assert bounds(water) == pytest.approx(
        np.array([(2 * CELL, CELL, LEVEL), (5 * CELL, 3 * CELL, LEVEL)]), abs=0.01
    )
    assert area(water) == pytest.approx(6 * CELL**2, rel=1e-3)
    images = [node.image for node in water.active_material.node_tree.nodes if node.type == "TEX_IMAGE"]
    assert len({tuple(image.size) for image in images if image.size[0]}) == 2
    assert any(node.type == "NORMAL_MAP" for node in water.active_material.node_tree.nodes)

    bpy.data.batch_remove([obj for obj in meshes if obj != water])
    square("Red Bed", side=1000, material=glowing((1, 0, 0)))
    plain_world()
    camera_above(2.5 * CELL, 2 * CELL, 50)
    deep = mean_color()
    camera_above(4.5 * CELL - 1, 2 * CELL, 50, width=1)
    shallow = mean_color()
    green = (150 / 255) ** 2.2
    assert green < deep[1] < green + 0.12
    assert deep[1] > 2 * deep[0]
    assert deep[1] > 2 * deep[2]
    assert shallow[0] > deep[0] + 0.25, "the bed shows through the shallows"
    assert shallow[0] < 0.65, "but the water is not invisible"


def test_water_of_unknown_depth_gets_one_color(converted):
    (water,) = reimport(converted("glb", "--world", "Pond", "--no-horizon"))
    plain_world()
    camera_above(CELL / 2, CELL / 2)
    red, green, blue = mean_color()
    assert green > max(red, blue) + 0.1
    assert water.active_material.name == "PondWater"


def test_a_glb_carries_flow_depth_and_the_games_values(converted):
    path = converted("glb", "--no-horizon", "--no-ground")
    (water,) = reimport(path)
    eastward, northward, depth = read_attribute(water.data, "_FLOW_DEPTH").max(axis=0)
    assert eastward > northward == 0
    assert depth == pytest.approx(640 * plugins.UNIT, abs=0.01)
    data = path.read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    assert document["materials"][0]["extras"]["Depth Amount"] == 1413
    assert document["nodes"][0]["extras"]["water_kind"] == "cell"


def test_usd_and_fbx_carry_depth(converted, tmp_path):
    deepest = 640 * plugins.UNIT
    (water,) = reimport(converted("usdc", "--no-horizon", "--no-ground"))
    assert read_attribute(water.data, "depth").max() == pytest.approx(deepest, abs=0.01)
    shutil.rmtree(tmp_path / "moved")
    (water,) = reimport(converted("fbx", "--no-horizon", "--no-ground"))
    assert max(uv.vector.x for uv in water.data.uv_layers["uv_depth"].uv) == pytest.approx(deepest, abs=0.01)


def test_a_glb_passes_the_khronos_validator(converted, gltf_validator):
    report = gltf_validator(converted("glb"))
    assert report["info"]["totalTriangleCount"] > 0
    assert [message for message in report["issues"]["messages"] if message["severity"] == 0] == []


RENDER_ALONE = """
import os, sys, bpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1], use_scripts=False)
scene = bpy.context.scene
scene.render.resolution_x = scene.render.resolution_y = 32
scene.render.image_settings.file_format = "OPEN_EXR"
scene.cycles.samples = 4
scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
scene.frame_set(60)
scene.render.filepath = sys.argv[2]
bpy.ops.render.render(write_still=True)
os._exit("water_import" in sys.modules)
"""


def test_a_moved_blend_renders_the_same_without_the_add_on_or_scripts(converted, tmp_path):
    path = converted("blend")
    (tmp_path / "Bay.esp").unlink()
    first_frame = render(size=32, samples=4)
    bpy.context.scene.frame_set(60)
    here = render(size=32, samples=4)
    command = [sys.executable, "-I", "-c", RENDER_ALONE, path, tmp_path / "alone.exr"]
    subprocess.run(command, check=True, capture_output=True, cwd=path.parent, timeout=200)
    assert np.abs(read_pixels(tmp_path / "alone.exr") - here).mean() < 1e-4
    assert np.abs(first_frame - here).mean() > 1e-3, "the water has moved"
