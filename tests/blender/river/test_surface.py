import math

import bpy
import numpy as np
import pytest
from support.edits import add_exclusion, add_marker
from support.lakes import area, mesh_of
from support.rivers import carried, hits, river, upward_areas, value
from support.scene import select

from water_import.blender import query_water
from water_import.blender.bodies.river.stones import stones
from water_import.geometry.edges import edge_keys
from water_import.model import WaterError

#: Of the usual river: two thirds of 8 m by 1.5 m, at 1.28 m/s.
DISCHARGE = 10.24


def test_the_level_is_the_running_minimum_of_the_heights():
    water = river([(x * 40, 0, z) for x, z in enumerate((10, 8, 9, 5, 6))], smoothing=0)
    assert [value(water.surface, x * 40, 0) for x in range(5)] == pytest.approx([10, 8, 8, 5, 5], abs=0.1)
    assert water.line().points[::50, 2] == pytest.approx([10, 8, 8, 5, 5], abs=0.02)
    water.water_inputs.change(smoothing=40)
    assert np.diff(water.line().points[:, 2]).max() < 1e-5


def test_a_straight_river_covers_its_length_and_two_round_ends():
    assert area(river(width=10, berm_width=0).surface) == pytest.approx(1000 + math.pi * 25, rel=0.01)


def test_a_bend_tighter_than_the_river_is_wide_neither_folds_nor_steps():
    arc = [(-2 + 2 * math.sin(a), 2 - 2 * math.cos(a)) for a in np.linspace(0, math.pi / 2, 9)]
    plan = np.array([(-40, 0), *arc, (0, 40)])
    along = np.append(0, np.cumsum(np.hypot(*np.diff(plan, axis=0).T)))
    mesh = mesh_of(river(np.column_stack([plan, -0.02 * along]), width=10, berm_width=0).surface)
    assert upward_areas(mesh).min() > -1e-6
    keys = np.unique(edge_keys(mesh.triangles))
    steps = mesh.positions[keys >> 32] - mesh.positions[keys & 0xFFFFFFFF]
    steps = steps[np.hypot(*steps[:, :2].T) > 0.5]
    assert (abs(steps[:, 2]) / np.hypot(*steps[:, :2].T)).max() < 0.06


def test_every_section_carries_the_sources_discharge():
    points = [(-60, 0, 5), (-30, 0, 5), (0, 0, 5), (20, 0, 5), (60, 0, 0)]
    water = river(points, [8, 8, 4, 4, 8], [1.5, 1.5, 1, 1, 1.5], cell=0.25, white_water=0)
    assert [carried(water.surface, x) for x in (-45, -15, 10, 40)] == pytest.approx([DISCHARGE] * 4, rel=0.02)
    assert value(water.surface, -45, 0, "flow") == pytest.approx((1.172 * 1.28, 0, 0), abs=3e-3)
    assert value(water.surface, 10, 0, "flow")[0] == pytest.approx(1.172 * 1.28 * 3, rel=3e-3)
    assert value(water.surface, -45, 4, "flow")[0] < 0.01
    manning = (0.035 * DISCHARGE / (0.569 * 6 * math.sqrt(5 / 40))) ** 0.6
    assert value(water.surface, 40, 0, "depth") == pytest.approx(manning, rel=0.01)


def test_speed_markers_override_the_discharge_between_them():
    water = river(cell=0.5)
    for x, y, speed in ((-20, 1, 2.0), (20, 0, 4.0), (0, 30, 9.0)):
        add_marker(water, np.array([x, y, 0.0]), np.array([1, 0, 0]), speed)
    speeds = [value(water.surface, x, 0, "flow")[0] / 1.172 for x in (-50, -20, 0, 20, 45)]
    assert speeds == pytest.approx([1.28, 2, 3, 4, 4], rel=0.01)


def test_only_steep_water_is_white_and_its_foam_fades_in_three_seconds():
    points = [(-50, 0, 3.4), (-20, 0, 3), (0, 0, 0), (50, 0, 0)]
    water = river(points, cell=0.5, smoothing=0)
    _, level, foam = hits(water.surface, [(x, 0) for x in np.arange(-18, -2, 0.25)], "foam")
    assert foam.mean() == pytest.approx(0.6, abs=0.1)
    assert 0.05 < abs(level - np.arange(18, 2, -0.25) * 0.15).max() <= 0.15 * 1.5
    assert value(water.surface, -30, 0, "foam") == 0
    near, far = (value(water.surface, x, 0, "foam") for x in (3, 3 + 3 * 1.28))
    assert far / near == pytest.approx(1 / math.e, rel=0.03)


@pytest.mark.parametrize("turn", [0, 0.6])
def test_a_fall_leaps_from_its_lip_into_a_pool(turn):
    # 1 m³/s for each metre of width.
    water = river([(-30, 0, 5), (0, 0, 5), (0.4, 0, 0), (30, 0, 0)], speed=1.0, white_water=0, cell=0.5)
    water.handle.rotation_euler.z = turn
    mesh = mesh_of(water.surface, "foam", "falling", "depth")
    along, across = (
        mesh.positions[:, :2] @ [[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]]
    ).T
    seconds, heights = mesh.attributes["falling"][:, 1], mesh.positions[:, 2]
    falling, landing = seconds > 0, seconds > seconds.max() - 1e-3
    assert along[landing] == pytest.approx(2.16, abs=0.03)
    assert heights[falling] == pytest.approx(5 - 9.81 / 2 * seconds[falling] ** 2, abs=0.01)
    assert np.ptp(across[landing]) == pytest.approx(8, abs=1.1)
    assert mesh.attributes["foam"][seconds > 0.5].min() == 1
    pool = ~falling & (abs(along - 2.16) < 0.4) & (abs(across) < 0.4)
    assert mesh.attributes["foam"][pool] == pytest.approx(1, abs=0.01)
    assert mesh.attributes["depth"][pool] == pytest.approx(3, abs=0.05)
    # The sheet is welded: no edge of the lip is open.
    keys, uses = np.unique(edge_keys(mesh.triangles), return_counts=True)
    ends = np.array([keys >> 32, keys & 0xFFFFFFFF])[:, uses == 1]
    assert not ((heights[ends] > 4.99) & (abs(along[ends]) < 0.1) & (abs(across[ends]) < 3)).all(axis=0).any()
    assert upward_areas(mesh).min() > -1e-4
    shown = water.surface.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert {shown.materials[face.material_index].name for face in shown.polygons} == {
        "Mountain River",
        "Falling Water",
    }
    assert query_water((math.cos(turn), math.sin(turn), 4.5)).location[0, 2] == pytest.approx(0, abs=1e-3)


def test_the_query_ends_at_the_waterline_and_at_an_exclusion(empty_scene):
    water = river()
    add_exclusion(empty_scene, (20, 0, 0), (4, 4, 4))
    sample = query_water([(0, 0, -1), (0, 4.8, 0), (20, 0, 0)], depth=True)
    assert sample.inside.tolist()[:2] == [True, False]
    assert sample.velocity[0] == pytest.approx((1.5, 0, 0), abs=0.01)
    assert sample.location[1] == pytest.approx((0, 4, 0), abs=0.01)
    assert value(water.surface, 22.01, 0, "flow")[0] == pytest.approx(1.5, abs=0.01)
    assert not sample.valid[2]
    assert not len(hits(water.surface, [(20, 0)])[0])


@pytest.mark.parametrize(
    ("points", "sentence"),
    [
        ([], "needs at least two points"),
        ([(1, 2, 3)], "needs at least two points"),
        ([(0, 0, 9), (0, 0, 0)], "has no length seen from above"),
        ([(-20, 0, 3), (20, 0, 2), (20, 20, 1), (0, 20, 1), (0, -20, 0)], r"crosses itself at \("),
    ],
    ids=["empty", "one point", "vertical", "crossing"],
)
def test_a_curve_that_holds_no_river_gets_a_sentence_and_no_broken_mesh(points, sentence):
    water = river()
    water.handle.data.splines.clear()
    if points:
        spline = water.handle.data.splines.new("POLY")
        spline.points.add(len(points) - 1)
        for point, place in zip(spline.points, points, strict=True):
            point.co, point.radius = (*place, 1), 2
    with pytest.raises(WaterError, match=sentence):
        water.check()
    mesh = mesh_of(water.surface)
    assert bool(len(mesh.triangles)) == (len(points) > 2)
    assert upward_areas(mesh).min(initial=0) > -1e-3


def test_applying_the_transform_or_switching_direction_keeps_the_size(operators):
    water = river(berm_width=0)
    water.handle.scale, water.handle.location = (2, 2, 2), (5, 6, 7)
    size = area(water.surface)
    assert size == pytest.approx(200 * 16 + math.pi * 64, rel=0.01)
    select(water.handle)
    operators.object.transform_apply()
    assert (area(water.surface), value(water.surface, 5, 6)) == pytest.approx((size, 7), rel=2e-3)
    operators.object.mode_set(mode="EDIT")
    operators.curve.select_all(action="SELECT")
    operators.curve.switch_direction()
    operators.object.mode_set(mode="OBJECT")
    assert value(water.surface, 5, 6, "flow")[0] == pytest.approx(-1.5, abs=0.02)
    assert value(water.surface, 5, 6, "depth") == pytest.approx(1.5, abs=0.03)


def test_a_scene_in_centimetres_has_the_same_river(empty_scene):
    empty_scene.unit_settings.scale_length = 0.01
    water = river([(-5000, 0, 0), (5000, 0, 0)], width=800)
    assert area(water.surface) == pytest.approx((100 * 10.56 + math.pi * 5.28**2) * 1e4, rel=0.01)
    assert (value(water.surface, 0, 0, "depth"), value(water.surface, 0, 0, "flow")[0]) == pytest.approx(
        (1.5, 1.5), abs=0.01
    )


CLIFF = [(-30, 0, 12), (0, 0, 12), (0.4, 0, 0)]


@pytest.mark.parametrize("onward", [[(40, 0, 0)], [(2, 0, 0), (25, 30, 0)]], ids=["straight", "in a bend"])
def test_the_whole_sheet_of_a_fall_lands_well_inside_its_pool(onward):
    water = river([*CLIFF, *onward], speed=3.0, white_water=0)
    mesh = mesh_of(water.surface, "falling")
    seconds = mesh.attributes["falling"][:, 1]
    landing = mesh.positions[seconds > seconds.max() - 1e-3, :2]
    _, height, inside = hits(water.surface, np.add(landing, (0.1, 0)), "shore_distance")
    assert (abs(height) < 0.1).sum() == len(landing)
    assert inside[abs(height) < 0.1].min() > 0.5
    # No water climbs the cliff beside the sheet.
    assert not ((seconds == 0) & (mesh.positions[:, 2] > 0.5) & (mesh.positions[:, 2] < 11.5)).any()
    assert water.line().widths[[0, -1]] == pytest.approx(8)
    water.water_inputs.change(pool_width=1.0)
    assert water.line().widths == pytest.approx(8)


def test_stones_are_closed_and_a_few_flat_faces_make_most_of_each():
    mesh, owners = stones(30, np.random.default_rng(0))
    assert set(np.unique(edge_keys(mesh.triangles), return_counts=True)[1]) == {2}
    for stone in range(30):
        a, b, c = mesh.positions[mesh.triangles[owners[mesh.triangles[:, 0]] == stone]].swapaxes(0, 1)
        facing = np.cross(b - a, c - a)
        assert (facing * a).sum(axis=1).min() > -1e-6
        areas = np.linalg.norm(facing, axis=1)
        normals = facing / np.maximum(areas, 1e-12)[:, None]
        in_plane = (normals @ normals.T > 0.9999) @ areas
        assert areas[in_plane > areas.sum() / 40].sum() > areas.sum() * 0.6
