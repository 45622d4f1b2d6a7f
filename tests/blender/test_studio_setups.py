"""Another colour configuration, and the scene that Blender starts with."""

import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from support.rendering import camera_above, mean_color, plain_world
from support.scene import helpers

from water_import.blender import import_water

#: ACEScg to linear Rec. 709, with the Bradford adaptation that the ACES configurations use.
FROM_ACESCG = [(1.70505, -0.62179, -0.08326), (-0.13026, 1.14080, -0.01055), (-0.02400, -0.12897, 1.15297)]

SCRIPT = """
import json, sys
import bpy
from support.rendering import camera_above, mean_color
import water_import.blender

bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
water_import.blender.register()
bpy.ops.import_scene.game_water(filepath=sys.argv[1], horizon=False)
bpy.ops.water.add_lake(radius=20, look="Swamp")
bpy.ops.water.add_sky_and_camera()
colors = []
for x, y in ((150, 100), (285, 100), (0, 0)):
    camera_above(x, y, 30)
    colors.append(mean_color(samples=32).tolist())
with open(sys.argv[2], "w") as file:
    json.dump(colors, file)
"""


@pytest.mark.slow
def test_colors_are_the_same_in_an_aces_working_space(bay, tmp_path):
    def colors(**environment):
        tests, result = Path(__file__).parents[1], tmp_path / "colors.json"
        paths = os.pathsep.join(map(str, (tests, tests.parent)))
        command = [sys.executable, "-c", SCRIPT, bay, result]
        subprocess.run(command, env=os.environ | environment | {"PYTHONPATH": paths}, check=True)
        return np.array(json.loads(result.read_text()))

    aces, plain = colors(OCIO="ocio://studio-config-latest"), colors()
    # Light times color is not quite the same product in two spaces.
    assert aces @ np.transpose(FROM_ACESCG) == pytest.approx(plain, rel=0.06, abs=0.002)
    assert aces != pytest.approx(plain, rel=0.06, abs=0.002)


@pytest.fixture
def startup():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    return bpy.context.scene


def test_an_import_lights_the_start_up_scene_and_leaves_its_camera(startup, bay):
    camera = startup.camera
    import_water(bay)
    assert (len(helpers("sun")), startup.camera) == (1, camera)
    camera_above(150, 100, 30)
    assert mean_color().max() > 0.03


@pytest.mark.parametrize("own", ["world", "lamp", "strength"])
def test_an_artists_own_light_is_left_alone(startup, bay, own):
    if own == "world":
        plain_world(0.3)
    elif own == "lamp":
        bpy.data.lights["Light"].energy = 50
    else:
        startup.world.node_tree.nodes["Background"].inputs["Strength"].default_value = 4
    world = startup.world
    import_water(bay)
    assert (helpers("sun"), startup.world) == ([], world)
