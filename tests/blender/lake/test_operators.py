import bpy
import numpy as np
import pytest
from support.lakes import BOW_TIE, LEVEL, area, circle, heights, lake, mesh_of, square, terrain, value_at

from water_import.blender.bodies.lake import Lake, lakes_in
from water_import.blender.bodies.lake.sketch import shore_points
from water_import.blender.data.objects import select_only
from water_import.blender.upkeep import catch_up
from water_import.decode.games import LOOK_PRESETS
from water_import.geometry.rings import crossings, signed_area

pytestmark = pytest.mark.usefixtures("operators")


def test_three_actions_give_a_terrain_a_lake_an_island_and_a_muddy_shore(empty_scene):
    bpy.ops.water.add_terrain(cells=200)
    ground = bpy.context.object
    bpy.ops.water.add_lake()
    bpy.ops.water.add_island()
    (water,) = lakes_in(empty_scene)
    assert (water.surface.type, water.surface["water_kind"]) == ("MESH", "spline")
    assert water.terrains == [ground]
    assert len(water.rings()) == 2
    assert heights(ground).min() == pytest.approx(water.level - 5, abs=1e-3)
    assert value_at(ground, 0, 0) > water.level + 1
    mesh = mesh_of(ground, "mud")
    assert np.median(mesh.attributes["mud"][abs(mesh.positions[:, 2] - water.level) < 0.1]) > 0.6


def test_lake_from_curve_carves_the_selected_meshes_and_gives_them_a_material():
    ground, other = terrain(0, cells=40), terrain(0, cells=40)
    ground.data.materials.clear()
    bpy.ops.curve.primitive_bezier_circle_add(radius=50, location=(0, 0, -1))
    ground.select_set(True)
    assert bpy.ops.water.lake_from_curve() == {"FINISHED"}
    assert (value_at(ground, 0, 0), value_at(other, 0, 0)) == pytest.approx((-6, 0))
    assert ground.active_material["water_helper"] == "ground"
    with pytest.raises(RuntimeError, match="already the shore of Lake"):
        bpy.ops.water.lake_from_curve()


def test_add_lake_does_not_guess_between_two_meshes(empty_scene):
    first = terrain(size=300, cells=20)
    bpy.ops.water.add_lake()
    terrain(size=300, cells=20)
    bpy.ops.water.add_lake()
    assert [water.terrains for water in lakes_in(empty_scene)] == [[first], []]


def test_the_lake_stays_live_in_edit_mode():
    water = lake(square(40), dilation=0)
    bpy.ops.water.edit_points()
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.transform.resize(value=(2, 1, 1))
    assert area(water.surface) == pytest.approx(3200, rel=0.01)
    assert signed_area(water.rings()[0]) == pytest.approx(3200)
    bpy.ops.water.add_island()
    assert len(water.rings()) == 2


def test_a_spline_outside_the_shore_is_noticed():
    assert "outside the largest" in lake(square(40), square(5, (50, 0))).warnings()[0]
    assert not lake(square(40), square(5, (20, 0))).warnings()


def test_any_water_has_an_overlap_priority():
    water, imported = lake(square(10)), terrain(cells=1)
    water.surface.water_overlap_priority, imported.water_overlap_priority = 3, 9999
    assert (water.basin.priority, imported["water_priority"]) == (3, 8191)


def test_show_crossing_puts_the_cursor_there(empty_scene):
    lake(BOW_TIE)
    bpy.ops.water.show_crossing()
    assert empty_scene.cursor.location[:] == (5, 5, LEVEL)


def test_a_freehand_stroke_becomes_few_points_without_its_overshoot():
    angle = np.linspace(0, 6.6, 200)
    stroke = np.column_stack([np.cos(angle), np.sin(angle)]) * (50 + 3 * np.cos(angle * 6.5))[:, None]
    points = shore_points(stroke, freehand=True)
    assert len(points) < 20
    assert not len(crossings(points))
    assert signed_area(points) == pytest.approx(np.pi * 2500, rel=0.06)


@pytest.mark.slow
def test_every_built_in_look_can_be_chosen():
    water = lake(square(10))
    select_only([water.handle])
    for name, look in LOOK_PRESETS.items():
        bpy.ops.water.apply_look(look=name)
        assert water.surface.active_material["water_look"] == look.id


def test_the_other_buttons(tmp_path, empty_scene):
    ground = terrain(cells=20)
    water = lake(circle(count=24))
    ops = bpy.ops.water
    ops.carve_terrain()
    ops.lake_preset(shape="Unreal Lake")
    ops.add_layer()
    ops.remove_layer(place=0)
    ops.add_exclusion()
    ops.make_solid()
    ops.build_navigation()
    ops.export_heightmap(filepath=str(tmp_path / "map"))
    ops.export_navigation(filepath=str(tmp_path / "nav.fbx"))
    ops.export_collision(filepath=str(tmp_path / "hulls"), engine=".tscn")
    assert {path.name for path in tmp_path.iterdir() if path.suffix not in ("", ".json")} == {
        *("map.png", "map_mud.png", "map_layer_3.png", "nav.fbx", "hulls.tscn")
    }
    ops.remove_helper(role="collision")
    assert not water.helpers("hull")
    ops.remove_lake()
    assert set(bpy.data.objects.keys()) == {"Terrain", "Exclusion"}
    assert not ground.modifiers


def test_deleting_the_shore_restores_the_terrain(empty_scene):
    ground = terrain(cells=20)
    water = lake(circle(count=24), on=[ground])
    bpy.ops.water.build_collision()
    select_only([water.handle])
    bpy.ops.object.delete()
    catch_up(empty_scene)
    assert not ground.modifiers
    assert list(bpy.data.objects) == [ground]


def test_a_duplicate_is_a_lake_of_its_own(empty_scene):
    first = lake(square(100), dilation=0)
    select_only([first.handle, first.surface])
    bpy.ops.object.duplicate()
    second = Lake.of(bpy.context.object)
    second.handle.location.x = 50
    catch_up(empty_scene)
    second.bank_inputs.change(z_offset=1.0)
    assert first.settings.bank.z_offset == 0
    assert first.surface["water_id"] != second.surface["water_id"]
    assert (area(first.surface), area(second.surface)) == pytest.approx((10_000, 5000))
