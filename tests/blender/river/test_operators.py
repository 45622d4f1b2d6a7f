import json

import bpy
import numpy as np
import pytest
from builders import unreal
from builders.afloat import add_boat, add_water, place_at
from builders.waters import sheet
from support.lakes import area, heights, terrain, value_at
from support.rivers import river, value
from support.scene import as_user, census, helpers, reopen, select

import water_import.blender
from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.bodies.lake import lakes_in
from water_import.blender.bodies.river import River
from water_import.blender.bodies.river.joining import joined_water
from water_import.blender.data.objects import world_mesh
from water_import.blender.upkeep import catch_up


def rivers():
    return River.all_in(bpy.context.scene)


@pytest.mark.slow
def test_a_few_actions_give_a_stream_with_rapids_and_a_fall_and_a_crate_reaches_the_lake(operators):
    ops, scene = operators.water, bpy.context.scene
    ops.add_terrain(shape="VALLEY", cells=280)
    ops.add_lake()
    ops.add_river()
    (water,), (still,) = rivers(), lakes_in(scene)
    line = water.line()
    assert (joined_water(water), water.warnings()) == ([still.surface], [])
    assert line.drops.max() > 5
    assert line.speeds.max() > 3
    assert len(water.handle.data.splines[0].bezier_points) < 25

    scene.render.fps, scene.frame_end = 6, 6 * 110
    select(crate := add_boat(np.add(line.points[4], (0, 0, 1)).tolist(), size=(0.8, 0.8, 0.8), density=350))
    ops.bake_floating()
    end = place_at(crate, scene.frame_end)
    assert query_water(end).names[query_water(end).body[0]] == still.name
    assert end[2] == pytest.approx(still.level, abs=0.5)

    select(water.handle)
    ops.add_rocks()
    with_rocks = water.mesh(["foam"]).attributes["foam"].mean()
    ops.clear(what="ROCKS")
    assert water.mesh(["foam"]).attributes["foam"].mean() < with_rocks
    assert len(helpers("rocks")) == 1


def test_any_open_curve_becomes_a_river_and_a_plain_curve_again(operators):
    ground = terrain(0.3, size=120, cells=120)
    operators.curve.primitive_nurbs_path_add(radius=20)
    curve = bpy.context.object
    curve.scale, curve.data.bevel_depth = (1.2, 1.2, 1.2), 0.5
    select(ground, curve)
    operators.water.river_from_curve(width=6, depth=2, speed=0.5)
    (water,) = rivers()
    assert water.surface["water_kind"] == "river"
    assert [value_at(ground, 0, y) for y in (0, 3)] == pytest.approx([-2, 0], abs=1e-3)
    assert query_water((0, 0, 0)).velocity[0] == pytest.approx((0.586, 0, 0), abs=0.01)
    with pytest.raises(RuntimeError, match="already the course"):
        operators.water.lake_from_curve()

    operators.water.edit_points()
    operators.curve.select_all(action="DESELECT")
    curve.data.splines[0].points[-1].select = True
    curve.water_river_width, curve.water_river_depth = 12, 1
    line = water.line()
    assert (*line.widths[[0, -1]], *line.depths[[0, -1]]) == pytest.approx((6, 12, 2, 1), abs=0.01)
    operators.water.remove_lake()
    assert (curve.data.bevel_depth, curve.data.splines[0].points[0].tilt, len(curve.modifiers)) == (0.5, 0, 0)
    assert np.ptp(heights(ground)) == 0


def test_a_duplicate_is_a_river_of_its_own_and_a_deleted_one_leaves_nothing(operators):
    ground = terrain(0.3, size=120, cells=60)
    select(river(on=[ground]).handle)
    as_user(operators.object.duplicate)
    bpy.context.object.location.y = 30
    first, second = rivers()
    second.water_inputs.change(speed=2.0)
    assert [
        value(body.surface, 0, y, "flow")[0] / 1.172 for body, y in ((first, 0), (second, 30))
    ] == pytest.approx([1.28, 2], abs=0.02)
    assert [value_at(ground, 0, y) for y in (0, 30)] == pytest.approx([-1.5, -1.5])
    select(first.handle)
    as_user(operators.object.delete)
    assert len(rivers()) == len(ground.modifiers) == 1
    assert value_at(ground, 0, 0) == pytest.approx(0.3)


def test_a_saved_river_follows_its_points_without_the_add_on(operators, tmp_path):
    river(on=[terrain(0.3, size=120, cells=60)])
    water_import.blender.unregister()
    reopen(tmp_path / "river.blend")
    objects = bpy.data.objects
    for point in objects["River Course"].data.splines[0].bezier_points:
        for place in (point.handle_left, point.co, point.handle_right):
            place.y += 20
        point.tilt = 3
    assert value(objects["River"], 0, 20, "depth") == pytest.approx(3, abs=0.01)
    assert [value_at(objects["Terrain"], 0, y) for y in (0, 20)] == pytest.approx([0.3, -3])
    water_import.blender.register()


def test_collision_and_navigation_follow_the_slope_and_export(operators, tmp_path):
    water = river([(-50, 0, 2), (0, 0, 1.5), (50, 0, 0)], smoothing=0)
    select(water.handle)
    ops = operators.water
    ops.build_collision()
    ops.build_navigation()

    def volume():
        corners = np.concatenate([m.positions[m.triangles] for m in map(world_mesh, helpers("hull"))])
        return np.linalg.det(corners.astype(float)).sum() / 6

    assert volume() == pytest.approx(100 * 8 * 1.5, rel=0.02)
    assert area(*helpers("navigation")) == pytest.approx(800 + 16 * np.pi, rel=0.01)
    assert area(water.open_water()) == pytest.approx(800 + 16 * np.pi, rel=0.01)
    water.handle.water_river_width = 4
    catch_up(bpy.context.scene)
    assert volume() == pytest.approx(100 * 4 * 1.5, rel=0.05)
    ops.export_collision(filepath=str(tmp_path / "river.fbx"))
    ops.export_navigation(filepath=str(tmp_path / "nav.fbx"))
    facts = json.loads((tmp_path / "river.fbx.json").read_text())
    assert len(facts["hulls"]) == len(helpers("hull"))
    assert np.array(facts["bounds"]) == pytest.approx(np.array([[-50, -2, -1.5], [50, 2, 2]]), abs=0.1)


def test_unreals_river_imports_with_its_speeds_and_imports_again(operators, tmp_path):
    points = [(0, 0, 100), (5000, 0, 50), (10000, 0, 0)]
    text = unreal.level(
        unreal.river(points, RiverWidth=(2048, 900, 900), WaterVelocityScalar=(100, 300, 200))
    )
    (tmp_path / "Map.t3d").write_text(text)
    import_water(tmp_path / "Map.t3d")
    before = census()
    import_water(tmp_path / "Map.t3d")
    assert census() == before
    (water,) = rivers()
    assert [value(water.surface, x, 0, "flow")[0] / 1.172 for x in (0, 50, 100)] == pytest.approx(
        [1, 3, 2], rel=0.03
    )
    import_water(tmp_path / "Map.t3d", ImportOptions(scale=2))
    (water,) = rivers()
    assert water.line().widths[[0, -1]] == pytest.approx([40.96, 18], rel=1e-3)
    assert water.line().speeds[[0, -1]] == pytest.approx([1, 2], rel=0.01)


def test_make_editable_turns_a_winding_reach_into_a_river(operators):
    positions, triangles = sheet((0, -5), (200, 5), cells=(100, 4))
    x, heading = positions[:, 0].copy(), np.arctan(0.6 * np.cos(positions[:, 0] / 25))
    plan = x + 15j * np.sin(x / 25) + 1j * positions[:, 1] * np.exp(1j * heading)
    flow = -2 * np.column_stack([np.cos(heading), np.sin(heading)])
    reach = add_water((np.column_stack([plan.real, plan.imag, x / 50]), triangles), flow=flow, depth=1.0)
    select(reach)
    operators.water.make_editable()
    (water,) = rivers()
    line = water.line()
    x, y, z = line.points.T
    assert x[0] > 195
    assert x[-1] < 5
    assert y == pytest.approx(15 * np.sin(x / 25), abs=1.6)
    assert z == pytest.approx(x / 50, abs=0.1)
    assert (np.median(line.widths), np.median(line.depths), np.median(line.speeds)) == pytest.approx(
        (10, 1.5, 2), rel=0.05
    )
    assert len(water.handle.data.splines[0].bezier_points) <= 14
    assert not reach.users_scene
