"""Exports opened in Godot itself, which must print no error and no warning."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from support import plugins
from support.edits import add_exclusion
from support.lakes import LEVEL, circle, lake, square, terrain
from support.rivers import river
from support.scene import select
from support.scenery import write_layers

import water_import
from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.bodies.drawn.physics import build_navigation
from water_import.blender.simulation.wave_nodes import WAVES
from water_import.blender.water import SceneWater
from water_import.cli import main

TIME = 12.3


def points_on_the_water(count):
    """As many on each body that is no fall or foam, a little under its surface."""
    random, points = np.random.default_rng(1), []
    for body in SceneWater.of(bpy.context.scene).bodies:
        mesh = body.mesh()
        corners = mesh.positions[random.choice(mesh.triangles, 0 if body.is_veil else count)]
        points += [*np.einsum("ij,ijk->ik", random.dirichlet((1, 1, 1), len(corners)), corners)]
    return np.subtract(points, (0, 0, 0.05))


def assert_answers_as_blender(samples, points):
    """Within 1 cm and 2%. At the very waterline either may call a point dry."""
    expected = query_water(points, TIME, depth=True)
    is_wet, is_answered = (
        expected.inside & (expected.depth > 0),
        np.array([one is not None for one in samples]),
    )
    assert not (is_answered != is_wet)[~(is_wet & (expected.depth < 0.01))].sum() > len(points) / 200
    both = is_wet & is_answered
    assert both.sum() > len(points) / 5
    height, depth, current = (
        np.array([one[name] for one in np.array(samples)[both]]) for name in ("height", "depth", "current")
    )
    assert height == pytest.approx(expected.location[both, 2], abs=0.01)
    assert depth == pytest.approx(expected.depth[both], abs=0.01, rel=0.02)
    speed = np.linalg.norm(expected.velocity[both], axis=1)
    assert (np.linalg.norm(current - expected.velocity[both], axis=1) <= np.maximum(speed * 0.02, 0.01)).all()


def assert_floats_and_drifts(crate, start):
    """The crate is half as dense as water, so its middle lies at the surface."""
    assert crate["place"][2] == pytest.approx(crate["water"]["height"], abs=0.08)
    assert crate["water"]["body"] in crate["areas"]
    current, way = query_water(start).velocity[0, :2], np.subtract(crate["place"], start)[:2]
    assert way @ current / np.linalg.norm(current) > max(1, 0.8 * np.linalg.norm(way))


def test_the_demo_valley(godot):
    scene = godot.project / "levels" / "valley.tscn"
    assert (
        main(["convert", str(Path(water_import.__file__).with_name("samples") / "valley"), "-o", str(scene)])
        == 0
    )
    points = points_on_the_water(200)
    there = query_water(points, depth=True)
    is_river = there.inside & (np.linalg.norm(there.velocity, axis=1) > 0.8) & (there.depth < 1.5)
    start = there.location[np.argmax(is_river * there.depth)] + (0, 0, 0.5)
    found = godot.run(scene, points, TIME, [start], 4)
    assert_answers_as_blender(found["samples"], points)
    assert_floats_and_drifts(found["crates"][0], start)
    kinds = [
        (path.split("/")[0], kind) for path, kind in found["nodes"] if kind in ("Area3D", "StaticBody3D")
    ]
    assert kinds == [("Bodies", "Area3D")] * 6 + [("Ground", "StaticBody3D")]


def test_a_drawn_lake_with_its_river(godot, operators, empty_scene):
    ground = terrain(lambda x, y: LEVEL + 0.4 + np.maximum(-x - 15, 0) / 50, 120, 120)
    ground.name = "Hill_noimp"
    water = lake(circle(15, count=48), on=[ground], name="Lake_col", depth=2.0)
    river([(-55, 0, LEVEL + 0.8), (-35, 0, LEVEL + 0.4), (-10, 0, LEVEL)], 6, 1.2, on=[ground])
    add_exclusion(empty_scene, (7, 0, LEVEL), (4, 4, 4))
    select(water.surface)
    bpy.ops.water.add_waves(preset="LAKE")
    # Exports leave surf out.
    for tree in list(filter(WAVES.made, bpy.data.node_groups)):
        tree.water_waves.surf = 0
    points, start, bank = points_on_the_water(300), (-45, 0, LEVEL + 1.5), (30, 30, LEVEL + 1)
    points = np.vstack([points, (7, 0, LEVEL - 0.5)])
    across = [(2, -22, LEVEL), (2, 22, LEVEL)], [(2, 0, LEVEL), (12, 0, LEVEL)]

    def run(cost, *more):
        build_navigation(water)["nav_cost"] = cost
        scene = godot.project / f"cost {cost}.tscn"
        bpy.ops.export_scene.water_godot(filepath=str(scene))
        return godot.run(scene, *more, paths=across)

    def nearest(path, place):
        steps = np.linspace(path[:-1], path[1:], 50).reshape(-1, 3)
        return np.linalg.norm(steps[:, :2] - place, axis=1).min()

    dear, cheap = run(7, points, TIME, [start, bank], 6), run(1)
    assert_answers_as_blender(dear["samples"], points)
    assert dear["samples"][-1] is None
    assert_floats_and_drifts(dear["crates"][0], start)
    assert dear["crates"][1]["place"][2] == pytest.approx(LEVEL + 0.6, abs=0.05), "the ground is solid"
    assert ["Bodies/Lake_col", "Area3D"] in dear["nodes"]
    assert dear["costs"]["Lake_col"] == 7
    for found in (dear, cheap):
        assert np.array([path[-1] for path in found["paths"]]) == pytest.approx(
            np.array(across)[:, 1], abs=0.5
        )
    assert nearest(cheap["paths"][0], (0, 0)) < 6 < 13 < nearest(dear["paths"][0], (0, 0))
    assert nearest(cheap["paths"][1], (7, 0)) > 1.8


def export(godot, name, **options):
    bpy.ops.export_scene.water_godot(filepath=str(godot.project / f"{name}.tscn"), **options)


def test_bodies_of_any_density_come_to_rest_at_their_draught(godot, operators):
    lake(square(60), depth=6.0)
    export(godot, "lake")
    found = godot.ask(f"""
        root.add_child(load("res://lake.tscn").instantiate())
        var crates = []
        var found = []
        for case in [[900, 1, 1], [500, 1, 1], [30, 1, 1], [1, 1, 1], [0.01, 0.2, 1], [5, 1, -2]]:
            var crate = load("res://lake_files/floating.gd").new()
            var solid = CollisionShape3D.new()
            solid.shape = BoxShape3D.new()
            crate.size = Vector3.ONE * case[1]
            solid.shape.size = crate.size
            crate.add_child(solid)
            crate.mass = case[0]
            crate.position = Vector3(4 * crates.size() - 10, {LEVEL} + case[2], 0)
            crate.rotation = Vector3(0.2, 0.0, 0.1)
            root.add_child(crate)
            crates.append(crate)
            found.append([-INF, 0.0, 0.0, case[1] / 2.0 - case[0] / 1000.0 / case[1] ** 2])
        for step in 600:
            await physics_frame
            for index in crates.size():
                var rise = crates[index].position.y - {LEVEL}
                var speed = crates[index].linear_velocity.y
                found[index] = [max(found[index][0], rise), rise, speed, found[index][3]]
        return found
    """)
    highest, last, speed, draught = np.transpose(found)
    assert highest.max() < 1.01
    assert last == pytest.approx(draught, abs=0.02)
    assert np.abs(speed).max() < 0.01


def test_several_scenes_answer_as_one_level_and_a_lone_river_is_an_area_with_its_current(godot, operators):
    pond = lake(square(20), name="Pond")
    export(godot, "pond")
    stream = river([(40, -30, LEVEL + 3), (70, 10, LEVEL + 3)], 6, 1.2)
    build_navigation(stream)["nav_cost"] = 3
    select(stream.surface)
    bpy.ops.water.export_collision(filepath=str(godot.project / "river.tscn"))
    found = godot.ask(f"""
        var scenes = ["pond.tscn", "river.tscn", "pond.tscn"].map(func(name): return load(name).instantiate())
        scenes[2].position.y = 20
        scenes.map(root.add_child)
        await physics_frame
        var points = [Vector3(0, {LEVEL} - 1, 0), Vector3(55, {LEVEL} + 2.5, 10), Vector3(0, {LEVEL} + 19, 0)]
        var samples = points.map(get_first_node_in_group("water_query").sample)
        var current = samples[1].current
        var kinds = scenes[1].find_children("*", "CollisionObject3D").map(func(node): return node.get_class())
        var cost = scenes[1].find_child("Navigation").travel_cost
        return [samples.map(func(one): return one.height), [current.x, -current.z], kinds, cost]
    """)
    heights, current, kinds, cost = found
    assert heights == pytest.approx([LEVEL, LEVEL + 3, LEVEL + 20], abs=0.01)
    assert np.divide(current, np.linalg.norm(current)) == pytest.approx([0.6, 0.8], abs=0.05)
    assert (kinds, cost, pond.name) == (["Area3D"], 3, "Pond")


def test_only_solid_faces_collide_and_glows_add_their_light(godot, operators, tmp_path):
    import_water(write_layers(tmp_path), ImportOptions(horizon=False))
    export(godot, "shore")
    faces, modes = godot.ask("""
        var shore = load("res://shore.tscn").instantiate()
        root.add_child(shore)
        await physics_frame
        var scenery = shore.get_node("Scenery")
        var solids = scenery.find_children("*", "CollisionShape3D", true, false)
        var modes = []
        for part in scenery.find_children("*", "MeshInstance3D", true, false):
            for surface in part.mesh.get_surface_count():
                modes.append(part.mesh.surface_get_material(surface).blend_mode)
        return [solids.map(func(solid): return solid.shape.get_faces().size() / 3), modes]
    """)
    assert faces == [12, 12], "each has five boxes, of which one is stone"
    assert sorted(modes) == [0] * 8 + [1] * 2


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
def test_godot_draws_level_water_and_water_with_waves_in_their_colours(godot, operators, tmp_path):
    green = (20, 200, 60)
    source = plugins.bay(tmp_path / "Bay.esp", pond=False, shallow=green, deep=green, silt=(0, green, green))
    import_water(source, ImportOptions(horizon=False, ground=False))
    select(lake(square(20)).surface)
    bpy.ops.water.add_waves(preset="LAKE")
    export(godot, "both")
    bay, pond, nothing = godot.ask(
        f"""
        root.add_child(load("res://both.tscn").instantiate())
        RenderingServer.set_default_clear_color(Color.RED)
        var sun = DirectionalLight3D.new()
        sun.rotation.x = -0.8
        var camera = Camera3D.new()
        camera.rotation.x = -PI / 2
        [sun, camera].map(root.add_child)
        var colors = []
        for place in [Vector2({2.5 * plugins.CELL}, {-2 * plugins.CELL}), Vector2.ZERO, Vector2(-99, 99)]:
            camera.position = Vector3(place.x, 30, place.y)
            await process_frame
            await RenderingServer.frame_post_draw
            var color = root.get_texture().get_image().get_pixel(32, 32)
            colors.append([color.r, color.g, color.b])
        return colors
        """,
        draws=True,
    )
    assert nothing == pytest.approx([1, 0, 0], abs=0.02)
    assert bay[1] > bay[0] > bay[2], "green water, through which some of the red shows"
    assert pond[0] < 0.8
