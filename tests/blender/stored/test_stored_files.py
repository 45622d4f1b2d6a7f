"""Files of every stored format open whole, and can still be worked on."""

import json

import bpy
import pytest
from builders import stored_scene
from support import plugins
from support.scene import bounds, census, select, waters

from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.materials import look_node
from water_import.model.tags import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, operators):
    path = stored_scene.FOLDER / f"format-{request.param}.blend"
    bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    return json.loads(path.with_suffix(".json").read_text())


def test_it_is_as_it_was_saved(stored):
    found = stored_scene.observed()
    for name, values in stored["facts"].items():
        assert found[name] == pytest.approx(values, rel=1e-3 * name.endswith("area"), abs=5e-3), name
    assert stored_scene.colours() == pytest.approx(stored["colours"], abs=0.03)


def test_importing_again_finds_its_water_and_keeps_the_edits(stored, tmp_path):
    before = census()
    import_water(plugins.bay(tmp_path / "Bay.esp"), ImportOptions(horizon=False))
    assert (census()["objects"], census()["materials"]) == (before["objects"], before["materials"])
    bay = bpy.data.objects["Renamed Bay"]
    assert bay.location.z == pytest.approx(plugins.LEVEL + 0.25)
    assert look_node(bay.active_material).inputs["Clarity"].default_value == 3


def test_its_lake_can_be_reshaped_and_its_boat_baked_again(stored):
    lake = next(obj for obj in waters() if obj["water_kind"] == "spline")
    point = max(lake.parent.data.splines[0].bezier_points, key=lambda point: point.co.x)
    point.co.x += 15
    east = lake.parent.location.x + point.co.x
    assert bounds(lake)[1][0] == pytest.approx(east + 20.48, abs=1)

    select(boat := bpy.data.objects["Boat"])
    boat.water_float.density = 800
    bpy.context.scene.frame_set(stored_scene.FRAME)
    height = boat.matrix_world.translation.z
    bpy.ops.water.bake_floating()
    bpy.context.scene.frame_set(stored_scene.FRAME)
    assert boat.matrix_world.translation.z < height - 0.2


def test_a_river_saved_by_the_oldest_blender_follows_its_points(operators):
    bpy.ops.wm.open_mainfile(filepath=str(stored_scene.FOLDER / "format-2.blend"), use_scripts=False)
    course = bpy.data.objects["River Course"]
    source = course.data.splines[0].bezier_points[0]
    for place in (source.co, source.handle_left, source.handle_right):
        place.y += 20
    point = course.matrix_world @ source.co
    bpy.context.view_layer.update()
    sample = query_water((point.x, point.y - 1, point.z))
    assert (sample.inside[0], sample.names[sample.body[0]]) == (True, "River")
    assert sample.velocity[0, 1] < -0.3
