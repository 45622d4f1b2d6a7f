import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, add_ground, add_object, add_water, place_at, select
from builders.waters import box, sheet
from support.bakes import stale_objects
from support.edits import add_exclusion

from water_import.blender.data.animation import curves_of
from water_import.blender.simulation.floating import bake_floating
from water_import.blender.simulation.pontoons import pontoon_record


def float_it(*objects):
    select(*objects)
    assert bpy.ops.water.bake_floating() == {"FINISHED"}


def keys_of(obj):
    return {
        (c.data_path, c.array_index): [tuple(key.co) for key in c.keyframe_points] for c in curves_of(obj)
    }


def test_boxes_and_spheres_float_at_archimedes_draft(empty_scene):
    empty_scene.frame_end = 240
    water = add_water(sheet(z=5), flow=(1.5, 0))
    tilted = add_boat((0, 0, 6), density=250)
    tilted.rotation_euler = (0.3, 0.2, 0)
    scaled = add_boat((0, 9, 6), (1, 1, 1), density=600)
    scaled.scale = (4, -2, 1)
    balls = []
    for method in ("PONTOONS", "VOXELS"):
        bpy.ops.mesh.primitive_uv_sphere_add(location=(0, -9, 6))
        balls.append(bpy.context.object)
        balls[-1].water_float.method, balls[-1].water_float.density = method, 250
    float_it(tilted, scaled, *balls, water)
    bottoms = [
        place_at(obj, 240)[2] - half
        for obj, half in zip((tilted, scaled, *balls), (0.5, 0.5, 1, 1), strict=True)
    ]
    assert 5 - np.array(bottoms[:3]) == pytest.approx([0.25, 0.6, 0.653], abs=1e-3)
    assert 5 - bottoms[3] == pytest.approx(0.653, abs=0.01)
    assert tilted.matrix_world.col[2][:3] == pytest.approx((0, 0, 1), abs=1e-3)
    assert np.array(scaled.matrix_world.to_3x3()) == pytest.approx(np.diag([4, -2, 1]), abs=5e-3)
    assert place_at(tilted, 240)[0] - place_at(tilted, 216)[0] == pytest.approx(1.5, rel=0.01)
    assert water.animation_data is None


def test_a_boat_covers_20_m_of_a_river_in_10_s_in_a_scaled_import(empty_scene):
    empty_scene.render.fps, empty_scene.frame_end = 10, 131
    add_water(sheet((-1, -1), (9, 1), lambda x, y: -x / 30), flow=(2, 0), water_scale=0.1)
    boat = add_boat(size=(0.4, 0.2, 0.1))
    float_it(boat)
    assert place_at(boat, 131)[0] - place_at(boat, 31)[0] == pytest.approx(2.0, rel=0.05)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_a_child_in_any_rotation_mode_moves_as_a_free_boat_does(mode):
    add_water(flow=(1, 0))
    free, child, parent = add_boat(steering=3.0), add_boat(steering=3.0), add_object("Parent")
    parent.location, parent.rotation_euler, parent.scale = (5, 1, 2), (0.3, 0.2, 1), (2, 2, 2)
    select()
    child.parent, child.rotation_mode = parent, mode
    child.matrix_world = free.matrix_world
    float_it(free, child)
    for frame in (1, 30, 49):
        bpy.context.scene.frame_set(frame, subframe=0.5)
        assert np.array(child.matrix_world) == pytest.approx(np.array(free.matrix_world), abs=5e-3)


def test_without_keep_animation_a_keyed_boat_drifts_and_its_keys_survive_rebaking_and_clearing():
    add_water(flow=(1, 0))
    free, keyed = add_boat((0, 0, 1)), add_boat(keep_animation=False)
    for frame, location in ((1, (0, 0, 1)), (49, (0, 30, 9))):
        keyed.location, keyed.rotation_euler.z = location, frame - 1
        keyed.keyframe_insert("location", frame=frame)
        keyed.keyframe_insert("rotation_euler", frame=frame)
    own, action = keys_of(keyed), keyed.animation_data.action
    bpy.context.scene.frame_set(20)
    for _ in range(2):
        float_it(free, keyed)
    assert bpy.context.scene.frame_current == 20
    assert own.items() <= keys_of(keyed).items()
    assert place_at(keyed, 40) == pytest.approx(place_at(free, 40), abs=1e-4)
    assert np.array(keyed.matrix_world) == pytest.approx(np.array(free.matrix_world), abs=1e-4)
    assert not stale_objects(bpy.context.scene)
    bpy.ops.water.clear(what="KEYS")
    assert keys_of(keyed) == own
    assert list(bpy.data.actions) == [action]
    assert place_at(keyed, 49) == pytest.approx((0, 30, 9))
    assert place_at(free, 49) == pytest.approx((0, 0, 1))


def test_an_action_that_others_share_is_left_alone_and_comes_back():
    add_water(flow=(1, 0))
    boat = add_boat()
    boat.keyframe_insert("scale", frame=1)
    twin, action = boat.copy(), boat.animation_data.action
    own = keys_of(twin)
    float_it(boat)
    assert keys_of(twin) == own
    assert own.items() < keys_of(boat).items()
    bpy.ops.water.clear(what="KEYS")
    assert list(bpy.data.actions) == [action] == [boat.animation_data.action]


def test_edits_to_baked_keys_are_kept_when_the_bake_is_replaced():
    add_water()
    boat = add_boat()
    float_it(boat)
    curves_of(boat)[0].keyframe_points[5].co.y = 77
    float_it(boat)
    assert place_at(boat, 6)[0] == pytest.approx(0, abs=1e-5)
    assert bpy.data.actions["Boat Edited Bake"].use_fake_user


def test_a_boat_moved_after_its_bake_starts_from_there():
    add_water()
    boat = add_boat()
    float_it(boat)
    boat.location.y = 12
    assert stale_objects(bpy.context.scene) == [boat]
    float_it(boat)
    assert place_at(boat, 49) == pytest.approx((0, 12, 0), abs=1e-3)


CHANGES = {
    "level": lambda water, ground, boat: setattr(water.location, "z", 1),
    "ground": lambda water, ground, boat: setattr(ground.location, "z", 1),
    "hull": lambda water, ground, boat: setattr(boat.data.vertices[0].co, "z", 1),
    "density": lambda water, ground, boat: setattr(boat.water_float, "density", 300),
    "range": lambda water, ground, boat: setattr(bpy.context.scene, "frame_end", 60),
    "pontoons": lambda water, ground, boat: bpy.ops.water.add_pontoons(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_bake_goes_stale_when_its_inputs_change_but_not_as_it_plays(empty_scene, change):
    empty_scene.frame_end = 10
    water, ground = add_water(sheet((-5, -5), (5, 5)), flow=(1, 0)), add_ground(sheet(z=-4))
    boat = add_boat((0, 0, 1))
    float_it(boat)
    empty_scene.frame_set(7)
    assert not stale_objects(empty_scene)
    CHANGES[change](water, ground, boat)
    assert stale_objects(empty_scene) == [boat]


def test_a_cancelled_bake_leaves_the_last_one(empty_scene):
    add_water(flow=(1, 0))
    boat = add_boat()
    boat.keyframe_insert("water_float.thrust", frame=1)
    float_it(boat)
    before, place = keys_of(boat), place_at(boat, 30)
    for taken in (5, 60):
        steps = bake_floating([boat])
        assert 0 < [next(steps) for _ in range(taken)][-1].fraction < 1
        steps.close()
        assert (keys_of(boat), empty_scene.frame_current) == (before, 30)
        assert boat.location[:] == pytest.approx(place)
        assert place_at(boat, 30) == pytest.approx(place)


def test_keyed_thrust_and_a_keyed_tide_are_followed(empty_scene):
    empty_scene.render.fps, empty_scene.frame_end = 20, 100
    water, boat = add_water(), add_boat()
    for frame, amount in ((20, 0), (30, 1)):
        water.location.z, boat.water_float.thrust = amount / 2, amount * 4
        water.keyframe_insert("location", frame=frame)
        boat.keyframe_insert("water_float.thrust", frame=frame)
    float_it(boat)
    assert place_at(boat, 19) == pytest.approx((0, 0, 0), abs=1e-3)
    assert place_at(boat, 100) - place_at(boat, 90) == pytest.approx((1, 0, 0), abs=0.03)
    assert place_at(boat, 100)[2] == pytest.approx(0.5, abs=0.02)


def test_placed_pontoons_carry_an_object_and_keep_their_record(empty_scene):
    empty_scene.frame_end = 200
    add_water(name="Pool", depth=6.0)
    buoy = add_object("Buoy")
    buoy.water_float.density = 250
    select(buoy)
    bpy.ops.water.add_pontoons(fit=False)
    float_it(buoy, *buoy.children)
    (row,) = pontoon_record(buoy, 200)
    assert (row["immersion"], row["depth"], row["body"]) == (pytest.approx(0.653, abs=1e-3), 6, "Pool")
    assert row["centre"] == pytest.approx(place_at(buoy, 200), abs=1e-5)


def test_a_model_under_an_empty_floats_whole_and_its_dry_interior_does_not_sink_it(empty_scene):
    add_water()
    root, hull = add_object("Root"), add_object("Hull", box((4, 2, 1)))
    hull.parent = add_exclusion(empty_scene, (0, 0, 0), (9, 9, 9)).parent = root
    float_it(root, hull)
    assert place_at(hull, 49) == pytest.approx((0, 0, 0), abs=1e-3)
    assert hull.animation_data is None


def test_what_cannot_be_floated_gets_a_message_and_no_keys():
    boat, flat = add_boat(), add_object("Leaf", sheet())
    with pytest.raises(RuntimeError, match="no visible water"):
        float_it(boat)
    with pytest.raises(RuntimeError, match="select the objects"):
        float_it(add_water())
    with pytest.raises(RuntimeError, match="Leaf: the mesh is flat"):
        float_it(boat, flat)
    assert not bpy.data.actions
    boat.keyframe_insert("location")
    boat.keyframe_insert("delta_location")
    with pytest.raises(RuntimeError, match="Boat: you have animated location and delta_location"):
        float_it(boat)
