"""The steps in docs/tutorials. `WATER_IMPORT_SCREENSHOTS` keeps their pictures, at full size."""

import os
import re
import shutil
from math import radians
from pathlib import Path

import bpy
import numpy as np
import pytest
from builders.afloat import place_at
from support.rendering import read_pixels, set_inputs
from support.scene import helpers, select, waters

from water_import.blender import query_water
from water_import.blender.shots.preview import render_png, use_cycles
from water_import.cli import main

ROOT = Path(__file__).parents[2]
TUTORIALS, SAMPLES = ROOT / "docs" / "tutorials", ROOT / "water_import" / "samples"


@pytest.fixture
def emptied(operators):
    operators.wm.read_homefile(use_factory_startup=True)
    operators.object.select_all(action="SELECT")
    operators.object.delete()
    return bpy.context.scene


def picture(name, folder):
    kept = os.environ.get("WATER_IMPORT_SCREENSHOTS")
    use_cycles(bpy.context.scene, *(((960, 540), 8) if kept else ((48, 27), 2)))
    render_png(bpy.context.scene, path := Path(kept or folder, f"{name}.png"))
    return read_pixels(path)


@pytest.mark.parametrize("name", ["game-to-shot", "lake-river-boat"])
def test_every_bold_word_is_a_label_of_ours(name):
    source = "".join(path.read_text("utf-8") for path in (ROOT / "water_import").rglob("*.py"))
    bold = re.findall(r"\*\*(.+?)\*\*", (TUTORIALS / f"{name}.md").read_text("utf-8"))
    labels = {text.rpartition(" > ")[2] for text in bold} - {"Demo Cove"}
    assert len(labels) > 10
    assert not {label for label in labels if f'"{label}' not in source}


@pytest.mark.slow
def test_from_a_game_to_a_shot(emptied, tmp_path):
    ops = bpy.ops
    ops.import_scene.game_water(filepath=str(SAMPLES / "DemoCove.esp"), place="Demo Cove")
    sea = max(waters(), key=lambda obj: obj.dimensions.x)
    ops.water.add_sky_and_camera()
    helpers("sun")[0].water_hour = 15
    set_inputs(sea.active_material, {"Foam": 1, "Clarity": 2})
    select(sea)
    ops.water.add_waves(preset="SEA")
    sea.modifiers["Waves"].node_group.water_waves.scale = 0.2
    pixels = picture("game-to-shot", tmp_path)
    # The near water to the right of the fall's white reflection.
    red, green, blue = pixels[:6, pixels.shape[1] * 2 // 3 :].mean(axis=(0, 1))
    assert min(green, blue) > max(red * 1.2, 0.2)
    assert len(helpers("scenery")) > 100
    assert ops.water.make_loop() == {"FINISHED"}


@pytest.mark.slow
def test_a_lake_a_river_and_a_boat(emptied, tmp_path):
    ops = bpy.ops
    ops.water.add_terrain(shape="VALLEY")
    ops.water.add_lake()
    plan = np.mgrid[-20:30, 50:66, -1:0].reshape(3, -1).T.astype(float)
    before = query_water(plan, depth=True)
    ops.water.add_river()
    assert query_water(plan).inside[before.inside & (before.depth > 0.1)].all(), "the river left a hole"
    assert helpers("spray")
    ops.water.add_rocks()
    ops.curve.primitive_bezier_circle_add()
    route = bpy.context.object
    route.scale = (15, 15, 15)
    ops.water.add_boat()
    boat = bpy.context.object
    boat.location.y, boat.water_float.target = 15, route
    ops.water.bake_floating()
    ops.water.bake_wakes()
    ops.water.add_sky_and_camera()
    camera = bpy.data.objects["Water Camera"]
    camera.location, camera.rotation_euler = (6, -22, 2.5), (radians(85), 0, 0)
    select(*helpers("ground"))
    ops.water.scatter()
    assert len(helpers("plants")) == 3

    astern, place = place_at(boat, 220), place_at(boat, 250)
    pixels = picture("lake-river-boat", tmp_path)
    assert np.hypot(*place[:2]) == pytest.approx(15, abs=0.5)
    assert np.ptp(query_water(astern + np.outer(np.linspace(-3, 3, 30), (0, 1, 0))).location[:, 2]) > 0.03
    # The boat stands before the camera.
    assert np.abs(place[:2] - (6, -13)).max() < 4
    assert place[2] == pytest.approx(query_water((0, 0, 0)).location[0, 2], abs=0.15), "it is not afloat"
    assert boat.matrix_world[2][2] > 0.95, "it is not upright"
    assert pixels.mean() > 0.15


@pytest.mark.slow
def test_from_a_folder_of_mods_to_an_engine(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.chdir(tmp_path)
    Path("mods").mkdir()
    for path in SAMPLES.glob("DemoCove*"):
        shutil.copy(path, "mods")
    text = (TUTORIALS / "mods-to-engine.md").read_text("utf-8")
    inspect, batch = (line.split() for line in re.findall(r"blender --command water_import (.+)", text))
    for command, said in ((inspect, "Gull Rock"), (batch, "converted"), (batch, "up to date")):
        assert main(command) == 0
        assert said in capfd.readouterr().out
    scene = Path("game", re.search(r"`(\S+\.tscn)`", text)[1]).read_text("utf-8")
    assert all(kind in scene for kind in ("Area3D", "ground.glb", "scenery.glb", "preview.tscn"))
