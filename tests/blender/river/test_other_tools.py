"""A drawn river with the tools that were made for all water."""

import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, place_at
from support.rendering import camera_above, render, world_of
from support.rivers import river
from support.scene import area, select

from water_import.blender import query_water
from water_import.blender.export import write_export
from water_import.model import finish
from water_import.model.looks.presets import RIVER_LOOK
from water_import.storage.writing import staged

#: In the middle of a river whose mean speed is 1 m/s.
CURRENT = 1.172


def test_it_carries_a_swimmer(operators, empty_scene):
    river(depth=3.0, speed=1.0)
    select(swimmer := add_boat((-30, 0, -1), size=(0.5, 0.5, 1.7)))
    empty_scene.frame_end = 145
    operators.water.bake_swimming()
    # Under a drag of 0.5 v², this is what it still lags behind after 5.5 s.
    lag = 1 / (1 / CURRENT + 0.5 * 5.5)
    assert place_at(swimmer, 145)[0] - place_at(swimmer, 121)[0] == pytest.approx(CURRENT - lag, rel=0.03)


def test_it_loops_with_its_rapids_and_its_fall(operators, empty_scene):
    river([(-20, 0, 6), (-2, 0, 4), (0, 0, 0), (20, 0, -1)])
    world_of(lambda graph, direction: direction.x * 2 + 1)
    camera_above(z=20, width=12)
    empty_scene.frame_end = 60
    operators.water.make_loop()
    first, middle, again = (empty_scene.frame_set(frame) or render(16, 2) for frame in (1, 20, 61))
    assert np.abs(again - first).mean() < 1e-3 < np.abs(middle - first).mean()


def test_a_post_in_its_current_has_a_wake(operators, empty_scene):
    river(width=12.0, speed=2.0)
    select(add_boat(size=(1, 1, 1)))
    empty_scene.frame_end, empty_scene.water_wakes.resolution = 3, 128
    operators.water.bake_wakes()
    empty_scene.frame_set(2)
    above, below = (query_water(np.outer(np.linspace(1.5, 4, 30), (side, 0, 0))).location for side in (-1, 1))
    assert np.ptp(below[:, 2]) > max(0.02, 2 * np.ptp(above[:, 2]))


def test_it_is_exported_with_its_area(tmp_path):
    river()
    path = tmp_path / "river.glb"
    with staged(path) as output:
        finish(write_export(output, [RIVER_LOOK]))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(path))
    # Its skirt runs on under the banks.
    assert 850 < area(*(obj for obj in bpy.data.objects if obj.type == "MESH")) < 1500
