"""Rain: rings on the water, streaks in the air and wet ground, from one control."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from builders import creation
from builders import creation_weather as weathers
from mathutils.kdtree import KDTree
from support.rendering import camera_above, camera_towards, mean_color, plain_world, render, square
from support.scene import helpers, reopen

from water_import.blender import ImportOptions, import_water
from water_import.blender.data.objects import world_mesh
from water_import.blender.export.copies import is_wanted
from water_import.blender.materials.ground import ground_material
from water_import.blender.materials.library import built_material
from water_import.blender.materials.rain import RAIN, RINGS
from water_import.blender.shots.loops import set_loop
from water_import.blender.shots.sky import sky_node
from water_import.blender.upkeep import catch_up


def ring_slopes(scene, rain, frame=1, size=64):
    scene[RAIN] = rain
    scene.frame_set(frame)
    normals = render(size=size, samples=1) * 2 - 1
    return normals[..., :2] / normals[..., 2:]


@pytest.fixture
def rings(empty_scene):
    """A sheet whose colour is the normal that the rings give."""

    def build(graph):
        normal = graph.call(RINGS, (0, 0, 1))["Normal"]
        graph.node("ShaderNodeOutputMaterial", graph.node("ShaderNodeEmission", normal * 0.5 + 0.5).out)

    square("Sheet", material=built_material("Rings", build))
    camera_above(z=3, width=6)
    empty_scene.cycles.filter_width = 0.01
    return empty_scene


def test_rings_do_not_tilt_the_water_and_their_number_follows_the_rain(rings):
    heavy = ring_slopes(rings, 1.0, size=256)
    assert abs(heavy.mean(axis=(0, 1))).max() < 0.001
    assert 0.3 < abs(heavy).max() < 1.2
    light = ring_slopes(rings, 0.3, size=128)
    assert 0.15 < (light**2).mean() / (heavy**2).mean() < 0.4
    assert abs(ring_slopes(rings, 0.0, size=16)).max() < 1e-5


def test_rings_move_and_close_a_loop(rings):
    set_loop(rings, 50)
    first = ring_slopes(rings, 1.0, 3)
    assert abs(ring_slopes(rings, 1.0, 53) - first).max() < 1e-4
    assert abs(ring_slopes(rings, 1.0, 28) - first).max() > 0.2


def drops(frame):
    bpy.context.scene.frame_set(frame)
    return world_mesh(helpers("rain")[0]).positions.reshape(-1, 4, 3).mean(axis=1)


def matches(first, second):
    """The numbers of the pairs of points that lie within a millimetre."""
    tree = KDTree(len(second))
    for number, point in enumerate(second):
        tree.insert(point, number)
    tree.balance()
    found = enumerate(map(tree.find, first))
    return np.reshape([(own, other) for own, (_, other, gap) in found if gap < 1e-3], (-1, 2))


def share_found(first, second):
    return len(matches(first, second)) / len(first)


def test_streaks_fall_through_the_world_round_the_camera_and_close_a_loop(pool):
    scene, camera = bpy.context.scene, camera_towards((500, 0, 40), (0, 1, 0))
    bpy.ops.water.set_rain(rain=1)
    set_loop(scene, 48)
    first = drops(3)
    offsets = first - camera.location
    assert len(first) > 1000
    assert offsets[:, 1].min() > 0
    assert np.linalg.norm(offsets, axis=1).max() < 32
    assert share_found(first, drops(51)) > 0.99
    later = drops(4)
    assert share_found(first, later) < 0.01
    # The wind's slant, by which each drop keeps to one line.
    lines = (points + np.outer(points[:, 2], (0.14, 0.06, -1)) for points in (first, later))
    pairs = matches(*lines)
    assert np.median(first[pairs[:, 0], 2] - later[pairs[:, 1], 2]) * 24 == pytest.approx(7, abs=0.5)
    camera.location = (500.1, 0.2, 40.1)
    assert share_found(first, drops(3)) > 0.8
    scene[RAIN] = 0.25
    scene.update_tag()
    assert len(drops(3)) == pytest.approx(len(first) / 4, rel=0.15)
    assert not is_wanted(helpers("rain")[0], ("distance", "plants", "spray"))


def test_rain_darkens_the_ground_but_not_under_the_water(operators):
    scene = bpy.context.scene
    for x, height in ((0, 3.0), (200, -1.0)):
        square("Ground", material=ground_material(), above_water=height).location.x = x
    plain_world()

    def brightness():
        catch_up(scene)
        return np.array([camera_above(x) and mean_color(size=4, samples=32).mean() for x in (0, 200)])

    dry = brightness()
    scene[RAIN] = 1.0
    scene.update_tag()
    land, bed = brightness() / dry
    assert 0.55 < land < 0.85
    assert bed == pytest.approx(1, abs=0.01)


def wiring():
    shaders = (tree for tree in bpy.data.node_groups if tree.type == "SHADER" and "Rain" not in tree.name)
    return {
        tree.name: {
            (k.from_node.name, k.from_socket.name, k.to_node.name, k.to_socket.name) for k in tree.links
        }
        for tree in shaders
    }


def test_when_it_stops_nothing_of_it_is_left(pool):
    scene = bpy.context.scene
    bpy.ops.water.add_sky_and_camera()
    before, clouds = wiring(), sky_node(scene).inputs["Clouds"]
    clouds.default_value = 0.25
    bpy.ops.water.add_sky_and_camera(rain=0.5)
    bpy.ops.water.add_sky_and_camera(time=9)
    assert (scene[RAIN], clouds.default_value, len(helpers("rain"))) == (0.5, 1, 1)
    assert wiring() != before
    bpy.ops.water.add_sky_and_camera(rain=0)
    assert (wiring(), clouds.default_value, helpers("rain")) == (before, 0.25, [])


def test_a_games_rainy_weather_sets_it_unless_the_artist_has(operators, tmp_path):
    records = [
        weathers.weather(0x800, "Storm", weathers.RAIN),
        weathers.weather(0x801, "Clear"),
        weathers.climate(0x810, {0x801: 100}),
        creation.World(0x900, "Coast", extra=weathers.in_climate(0x810)).add(0x901, (0, 0)),
    ]
    path = creation.write(tmp_path / "Mod.esp", creation.plugin("skyrim", *records))
    import_water(path, ImportOptions(horizon=False, ground=False, weather="Storm"))
    scene = bpy.context.scene
    assert scene[RAIN] > 0.5
    operators.water.set_weather(weather="Clear")
    assert (scene.get(RAIN), helpers("rain")) == (None, [])
    operators.water.set_rain(rain=0.25)
    for name in ("Storm", "Clear"):
        operators.water.set_weather(weather=name)
        assert scene[RAIN] == 0.25


def test_it_reaches_the_water_of_an_earlier_release(operators, tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "stored" / "format-2.blend", tmp_path)
    operators.wm.open_mainfile(filepath=str(path), load_ui=False)
    assert not any(map(RINGS.made, bpy.data.node_groups))
    operators.water.set_rain()
    reopen(tmp_path / "rain.blend")
    assert RINGS.tree().users
