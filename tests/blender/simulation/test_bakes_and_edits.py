"""Upkeep never bakes over what the artist did to a bake, and a flow outlasts a change of its surfaces."""

import bmesh
import bpy
import numpy as np
import pytest
from builders import creation
from builders.afloat import add_boat, add_object, add_water, key_places, place_at, select, shown_vertices
from builders.waters import sheet
from mathutils import Matrix, Vector
from support.scene import waters

from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.data.animation import curves_of
from water_import.blender.data.checksums import curve_checksum
from water_import.blender.simulation.flow_store import flows_in
from water_import.blender.simulation.sources import add_source
from water_import.blender.ui import lake
from water_import.blender.upkeep import catch_up


@pytest.fixture
def afloat(empty_scene):
    empty_scene.frame_end = 12
    water = add_water(sheet((-8, -8), (8, 8)))
    select(boat := add_boat(size=(1, 1, 0.3)))
    bpy.ops.water.bake_floating()
    return water, boat


def push_down(boat):
    animation = boat.animation_data
    animation.nla_tracks.new().strips.new("Bake", 1, animation.action)
    animation.action = None


EDITS = {
    "noise": lambda boat: curves_of(boat)[2].modifiers.new("NOISE"),
    "held": lambda boat: setattr(curves_of(boat)[2].keyframe_points[3], "interpolation", "CONSTANT"),
    "extrapolated": lambda boat: setattr(curves_of(boat)[2], "extrapolation", "LINEAR"),
    "muted": lambda boat: setattr(curves_of(boat)[2], "mute", True),
    "cleared": lambda boat: boat.animation_data_clear(),
    "pushed down": push_down,
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_change_of_the_water_leaves_the_artists_work_on_baked_keys(empty_scene, afloat, edit):
    water, boat = afloat
    EDITS[edit](boat)
    before = list(map(curve_checksum, curves_of(boat)))
    water.location.z = 0.5
    catch_up(empty_scene)
    assert list(map(curve_checksum, curves_of(boat))) == before


def test_keys_in_place_of_a_cleared_bake_are_the_artists_track(afloat):
    _, boat = afloat
    boat.animation_data_clear()
    key_places(boat, {1: (2, 3, 0), 12: (4, 3, 0)})
    bpy.ops.water.bake_floating()
    assert place_at(boat, 12)[:2] == pytest.approx([4, 3], abs=0.01)


def test_a_boat_whose_keys_were_cleared_is_floated_where_it_lies(afloat):
    _, boat = afloat
    boat.animation_data_clear()
    boat.location = (5, 4, 0)
    bpy.ops.water.bake_floating()
    assert place_at(boat, 12)[:2] == pytest.approx([5, 4], abs=0.01)


def test_a_scene_that_shows_only_the_boat_does_not_stop_it(afloat):
    _, boat = afloat
    bpy.context.window.scene = other = bpy.data.scenes.new("Boat Pass")
    other.collection.objects.link(boat)
    other.frame_end = 12
    catch_up(other)
    assert not any(curve.mute for curve in curves_of(boat))


def test_a_wake_stops_when_the_hull_under_its_empty_is_deleted(empty_scene):
    empty_scene.frame_end, empty_scene.water_wakes.resolution, empty_scene.water_wakes.lead_in = 8, 64, 1
    water, hull = add_water(), add_boat()
    hull.parent = key_places(add_object("Rig"), {1: (0, 0, 0), 8: (2, 0, 0)})
    select(hull.parent)
    bpy.ops.water.bake_wakes()
    empty_scene.frame_set(6)
    assert np.ptp(shown_vertices(water)[:, 2]) > 0.03
    select(hull)
    bpy.ops.object.delete()
    empty_scene.frame_set(7)
    assert np.ptp(shown_vertices(water)[:, 2]) == 0


def bake_flow(scene, source, animated=False):
    add_source(source, 5.0)
    scene.frame_end, scene.water_flow.animated = 12, animated
    scene.water_flow.resolution, scene.water_flow.lead_in = 24, 3
    select(*waters())
    bpy.ops.water.bake_flow()


def test_in_a_script_a_flow_does_not_hide_a_reshaped_water(empty_scene):
    water = add_water(sheet((-10, -10), (10, 10)), depth=2.0)
    bake_flow(empty_scene, (0, 0, 0))
    water.data.transform(Matrix.Translation((0, 0, 2)))
    water.data.update()
    bpy.context.view_layer.update()
    assert shown_vertices(water)[:, 2] == pytest.approx(2)


def write_sea(folder, columns):
    world = creation.World(0x900, "Coast", heights=(-2048.0, 0.0), water_type=0x800)
    for x in columns:
        world.add(0x1000 + 2 * x, (x, 0), creation.land(0x1001 + 2 * x, np.full((33, 33), -280.0)))
    water = creation.water(0x800, "Sea", creation.fallout4_visual())
    return creation.write(folder / "Coast.esp", creation.plugin("fallout4", water, world))


def layers_at(x, y):
    """How many sheets of water a ray meets."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    shown = (obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.visible_get())
    rays = ((obj, obj.matrix_world.inverted() @ Matrix.Translation((x, y, 1)).translation) for obj in shown)
    return sum(obj.ray_cast(start, (0, 0, -1), distance=2, depsgraph=depsgraph)[0] for obj, start in rays)


def test_a_small_hole_shows_in_a_flow_that_plays_on_and_closes_again(empty_scene):
    water = add_water(sheet((-10, -10), (10, 10), cells=(10, 10)), depth=2.0)
    bake_flow(empty_scene, (0, 0, 0))
    before, whole = query_water((-3, 0, 0)).velocity, water.data.copy()
    editable = bmesh.new()
    editable.from_mesh(water.data)
    middles = {face: face.calc_center_median() for face in editable.faces}
    hole = [face for face, middle in middles.items() if 4 < middle.x < 6 and 4 < middle.y < 6]
    bmesh.ops.delete(editable, geom=hole, context="FACES")
    editable.to_mesh(water.data)
    water.data.update()
    assert (layers_at(5.1, 5), layers_at(7.1, 5)) == (0, 1)
    assert query_water((-3, 0, 0)).velocity == pytest.approx(before, abs=1e-5)
    assert before[0, 0] < -0.01
    water.data = whole
    assert layers_at(5.1, 5) == 1


def test_a_small_bump_shows_on_a_flow_that_plays_on_and_goes_again(empty_scene):
    water = add_water(sheet((-10, -10), (10, 10), cells=(40, 40)), depth=2.0)
    bake_flow(empty_scene, (0, 0, 0))
    flat, before = shown_vertices(water), query_water((-3, 0, 0)).velocity
    vertex = min(water.data.vertices, key=lambda vertex: (vertex.co.xy - Vector((5, 5))).length)
    for height in (0.3, 0.0):
        vertex.co.z = height
        water.data.update()
        bpy.context.view_layer.update()
        rise = (shown_vertices(water) - flat)[:, 2]
        assert height / 2 - 1e-4 < rise.max() < height + 1e-4
        assert np.abs(rise[np.linalg.norm(flat[:, :2] - 5, axis=1) > 1]).max() < 1e-4
        assert query_water((-3, 0, 0)).velocity == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("animated", [False, True])
def test_a_flow_plays_on_when_the_next_area_takes_the_horizons_place(empty_scene, tmp_path, animated):
    path = write_sea(tmp_path, range(2))
    import_water(path, ImportOptions(cells=(0, 0, 0, 0), sky=False))
    bake_flow(empty_scene, (50, 30, 0), animated)
    empty_scene.frame_set(9)
    places = [(54, 30, 0), (59.5, 30, 0)]
    before = query_water(places).velocity
    import_water(path, ImportOptions(cells=(1, 0, 1, 0), sky=False))
    assert before[0, 0] > 0.01
    assert query_water(places).velocity == pytest.approx(before, abs=1e-4)
    assert set(waters()) <= set(*flows_in(empty_scene))
    assert {layers_at(x, 30.3) for x in np.arange(54.1, 70, 0.7)} == {1}


@pytest.mark.parametrize("animated", [False, True])
def test_a_flow_is_shared_among_the_lakes_that_make_editable_gives(empty_scene, tmp_path, animated, request):
    lake.register()
    request.addfinalizer(lake.unregister)
    import_water(write_sea(tmp_path, (0, 2)), ImportOptions(join=True, horizon=False, sky=False))
    add_source((140, 30, 0), 5.0)
    bake_flow(empty_scene, (30, 30, 0), animated)
    empty_scene.frame_set(9)
    places = [(38, 30, 0), (148, 30, 0)]
    before = query_water(places).velocity
    bpy.ops.water.make_editable()
    assert before[:, 0].min() > 0.005
    assert query_water(places).velocity == pytest.approx(before, abs=1e-4)
    assert list(map(len, flows_in(empty_scene))) == [2]


@pytest.mark.parametrize(
    ("again", "place", "factor"),
    [({"scale": 2.0}, (108, 60, 0), 2), ({"move_to_origin": True}, (25, 1, 0), 1)],
)
def test_a_flow_goes_along_with_its_world(empty_scene, tmp_path, again, place, factor):
    import_water(path := write_sea(tmp_path, [0]), ImportOptions(sky=False))
    bake_flow(empty_scene, (50, 30, 0), animated=True)
    empty_scene.frame_set(9)
    before = query_water((54, 30, 0)).velocity
    import_water(path, ImportOptions(sky=False, **again))
    assert before[0, 0] > 0.01
    assert query_water(place).velocity == pytest.approx(before * factor, abs=1e-4)
