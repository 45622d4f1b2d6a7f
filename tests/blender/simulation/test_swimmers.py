import bpy
import numpy as np
import pytest
from builders.afloat import add_ground, add_object, add_water, place_at, select
from builders.waters import box, sheet
from support.bakes import stale_objects


@pytest.fixture
def swimmer(empty_scene):
    """Stands on the west bank of a channel that is wet from x = 2 to 18. Its origin is at its middle."""
    empty_scene.render.fps, empty_scene.frame_end = 20, 220
    add_water()
    add_ground(sheet((-10, -50), (30, 50), lambda x, y: np.abs(x - 10) / 2 - 4, (4, 1)))
    figure = add_object("Swimmer", box((0.5, 0.3, 1.8)))
    figure.location = (0, 0, 1.9)
    select(figure)
    return figure


def follow_a_curve(swimmer):
    curve = bpy.data.curves.new("Path", "CURVE")
    curve.bevel_depth = 0.2
    spline = curve.splines.new("POLY")
    spline.points.add(1)
    spline.points[1].co = (20, 0, 0, 1)
    swimmer.water_swim.target = bpy.data.objects.new("Path", curve)
    bpy.context.scene.collection.objects.link(swimmer.water_swim.target)


def key_a_crossing(obj):
    for frame, x in ((1, 0), (170, 20)):
        obj.location.x = x
        obj.keyframe_insert("location", frame=frame)
    return obj


def follow_a_target(swimmer):
    swimmer.water_swim.target = key_a_crossing(add_object("Target"))
    select(swimmer, swimmer.water_swim.target)


@pytest.mark.parametrize("lead", [follow_a_curve, follow_a_target, key_a_crossing])
def test_a_crossing_is_keyed_through_dry_wading_and_swimming(empty_scene, swimmer, lead):
    lead(swimmer)
    assert bpy.ops.water.bake_swimming() == {"FINISHED"}
    states = []
    for frame in range(1, 220):
        empty_scene.frame_set(frame, subframe=0.5)
        states.append(swimmer["swim_state"])
    assert [states[0], *np.array(states)[np.flatnonzero(np.diff(states)) + 1]] == [0, 1, 2, 1, 0]
    assert place_at(swimmer, 220) == pytest.approx((20, 0, 1.9), abs=0.1)
    assert (-swimmer.matrix_world.col[1])[:3] == pytest.approx((1, 0, 0), abs=0.05)
    assert not stale_objects(empty_scene)


def test_without_a_goal_it_treads_water_and_its_state_drives_another_object(swimmer):
    swimmer.location.x = 10
    bpy.ops.water.bake_swimming()
    lamp = add_object("Lamp")
    driver = lamp.driver_add("location", 2).driver
    driver.type = "SUM"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = swimmer, '["swim_state"]'
    assert place_at(lamp, 220)[2] == 2
    assert swimmer["immersion"] == pytest.approx(0.741, abs=1e-3)
    assert swimmer.location[:] == pytest.approx((10, 0, 0.9 - 1.8 / 1.35), abs=2e-3)


def test_clearing_gives_back_the_artists_own_property(swimmer):
    swimmer["speed"] = "fast"
    bpy.ops.water.bake_swimming()
    bpy.ops.water.clear(what="KEYS")
    assert swimmer["speed"] == "fast"
    assert "swim_state" not in swimmer
    assert swimmer.location[:] == pytest.approx((0, 0, 1.9))


def test_moving_the_path_makes_the_bake_stale(empty_scene, swimmer):
    follow_a_curve(swimmer)
    bpy.ops.water.bake_swimming()
    swimmer.water_swim.target.data.splines[0].points[1].co.y = 5
    assert stale_objects(empty_scene) == [swimmer]
