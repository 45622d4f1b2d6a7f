"""Exports opened in Godot itself, which must print no error and no warning."""

from pathlib import Path

import bpy
import numpy as np
import pytest
from support.edits import add_exclusion
from support.lakes import LEVEL, circle, lake, terrain
from support.rivers import river
from support.scene import select

import water_import
from water_import.blender import query_water
from water_import.blender.bodies.drawn.physics import build_navigation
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
