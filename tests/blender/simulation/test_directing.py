import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, add_object, add_path, add_water, key_places, place_at, select
from builders.waters import box, sheet
from support.bakes import stale_objects

ANGLES = np.arange(128) * np.pi / 64
CIRCLE = np.column_stack([np.sin(ANGLES), -np.cos(ANGLES), 0 * ANGLES])


def float_it(*objects):
    select(*objects)
    assert bpy.ops.water.bake_floating() == {"FINISHED"}


def matrices(obj, frames=(1, 13, 30, 49)):
    return np.array([(place_at(obj, frame), np.array(obj.matrix_world))[1] for frame in frames])


def leader():
    obj = key_places(add_object("Leader"), {1: (-20, 0, 2), 49: (20, 3, 2)})
    return key_places(obj, {1: (0, 0, 0), 49: (0, 0, 7)}, "rotation_euler")


def by_keys(boat):
    key_places(boat, {1: (-20, 0, 2), 49: (20, 3, 2)})
    key_places(boat, {1: (0, 0, 0), 49: (0, 0, 7)}, "rotation_euler")


def by_parent(boat):
    boat.parent = leader()


def by_follow_path(boat):
    follow = boat.constraints.new("FOLLOW_PATH")
    follow.target, follow.forward_axis = add_path(CIRCLE * 9 + (0, 0, 2), cyclic=True), "FORWARD_X"
    follow.use_fixed_location = follow.use_curve_follow = True
    for frame, share in ((1, 0), (49, 0.25)):
        follow.offset_factor = share
        follow.keyframe_insert("offset_factor", frame=frame)


def by_copy_transforms(boat):
    boat.constraints.new("COPY_TRANSFORMS").target = leader()


@pytest.mark.parametrize("animate", [by_keys, by_parent, by_follow_path, by_copy_transforms])
def test_an_animated_boat_keeps_its_track_and_heading_and_floats(empty_scene, animate):
    add_water(sheet(z=lambda x, y: x / 20), flow=(0, 3))
    animate(boat := add_boat(lean=0, bow_lift=0, drag=6))
    drawn, constraints = matrices(boat), len(boat.constraints)
    for _ in range(2):
        float_it(boat)
        floated = matrices(boat)
        assert floated[:, :2, 3] == pytest.approx(drawn[:, :2, 3], abs=1e-3)
        bows = floated[:, :2, 0] / np.linalg.norm(floated[:, :2, 0], axis=1, keepdims=True)
        assert bows == pytest.approx(drawn[:, :2, 0], abs=1e-3)
        assert floated[:, 2, 3] == pytest.approx(floated[:, 0, 3] / 20, abs=0.08)
        assert floated[0, :3, 2] == pytest.approx((-0.05, 0, 1), abs=0.01)
        assert not stale_objects(empty_scene)
    bpy.ops.water.clear(what="KEYS")
    assert matrices(boat) == pytest.approx(drawn, abs=1e-5)
    assert len(boat.constraints) == constraints


def test_reshaping_the_curve_of_a_follow_path_makes_the_bake_stale(empty_scene):
    add_water()
    by_follow_path(boat := add_boat())
    float_it(boat)
    boat.constraints[0].target.data.splines[0].points[3].co.x += 1
    assert stale_objects(empty_scene) == [boat]


@pytest.mark.parametrize("unit", [1.0, 100.0])
def test_a_boat_follows_its_target_curve_and_banks(empty_scene, unit):
    empty_scene.frame_end = 73
    add_water(sheet((-30 * unit,) * 2, (30 * unit,) * 2), water_scale=unit)
    path = add_path(CIRCLE * 20 * unit, cyclic=True)
    size = np.array([4, 2, 1]) * unit
    boat = add_boat((0, -20 * unit, 0), size, target=path, speed=5, running_start=True, bow_lift=0)
    float_it(boat, path)
    poses = matrices(boat, (25, 49, 61))
    assert np.linalg.norm(poses[:, :2, 3], axis=1) / unit == pytest.approx([20] * 3, abs=0.2)
    assert np.arctan2(poses[1, 0, 3], -poses[1, 1, 3]) == pytest.approx(2 * 5 / 20, abs=0.01)
    assert np.degrees(np.arcsin(-poses[1, 2, 1])) == pytest.approx(7.26, abs=0.2)
    path.location.x = 1
    assert stale_objects(empty_scene) == [boat]


def test_a_boat_goes_after_another_that_is_floated_with_it():
    add_water()
    first = add_boat(thrust=4)
    second = add_boat((-8, 0, 0), target=first, speed=6)
    float_it(first, second)
    assert place_at(first, 49)[0] > 2.5
    assert place_at(first, 49)[0] - place_at(second, 49)[0] == pytest.approx(8, abs=0.5)


def test_moor_holds_a_boat_against_the_current():
    add_water(flow=(-2, 0))
    select(boat := add_boat())
    bpy.ops.water.add_mooring()
    assert boat.water_float.mooring.location[:] == pytest.approx((4, 0, 0))
    float_it(boat)
    assert place_at(boat, 49) == pytest.approx((0, 0, 0), abs=0.02)


def test_a_boat_floated_earlier_and_a_marked_dock_are_in_the_way():
    add_water()
    float_it(add_boat((6, 0, 0)))
    select(add_object("Dock", box((4, 6, 3), (6, 20, -1.2))))
    bpy.ops.water.mark_ground()
    boats = add_boat(thrust=8), add_boat((0, 20, 0), thrust=8)
    float_it(*boats)
    assert np.array([place_at(boat, 49) for boat in boats]) == pytest.approx(
        np.array([(2, 0, 0), (2, 20, 0)]), abs=0.06
    )


def test_a_swimmer_lies_along_the_surface_and_dives_after_its_path(empty_scene):
    empty_scene.frame_end = 120
    add_water()
    swimmer = add_object("Swimmer", box((0.5, 0.3, 1.8), (0, 0, 0.9)))
    swimmer.location.z, swimmer.water_swim.target = (
        -1.33,
        add_path([(0, 0, 0), (9, 0, 0), (12, 0, -3), (40, 0, -3)]),
    )
    select(swimmer)
    bpy.ops.water.bake_swimming()
    level, deep = matrices(swimmer, (45, 120))
    assert level[:3, 2] == pytest.approx((np.sin(np.radians(80)), 0, np.cos(np.radians(80))), abs=0.02)
    assert (level @ (0, 0, 1.26, 1))[2] == pytest.approx(-0.07, abs=0.03)
    assert (deep @ (0, 0, 1.26, 1))[2] < -2
