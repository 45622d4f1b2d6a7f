"""Depth and foam from solids lie on top of the artist's mesh, and follow those solids."""

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders.afloat import add_object, add_water
from builders.waters import box, sheet
from support.rivers import river, value
from support.scene import as_user, helpers, reopen, select, waters
from support.scenery import MIDDLE, ROCK, write_shore

from water_import.blender import ImportOptions, import_water, upkeep
from water_import.blender.data.meshes import read_attribute, write_attribute
from water_import.blender.data.objects import world_mesh
from water_import.blender.water import sheets
from water_import.blender.water.stack import Stage


def foam_places(water, scale=1):
    """The whole tens of metres round which the water is white."""
    mesh = world_mesh(water, ["foam"])
    white = mesh.positions[mesh.columns("foam")[:, 0] > 0.3, :2] / scale
    return {(round(x, -1), round(y, -1)) for x, y in white.tolist()}


@pytest.fixture
def shore(operators, tmp_path):
    import_water([write_shore(tmp_path, [build.reference(0xA00, ROCK, MIDDLE)])], ImportOptions(sky=False))
    return waters()[0], helpers("scenery")[0]


def test_scenerys_foam_is_not_in_the_mesh_and_follows_its_rock(shore, empty_scene):
    water, rock = shore
    assert (len(water.data.vertices), "foam" in water.data.attributes) == (9, False)
    assert foam_places(water) == {(30, 30)}
    rock.location.x -= 20
    assert foam_places(water) == {(10, 30)}
    rock.location.y += 20
    empty_scene.frame_set(2)
    assert foam_places(water) == {(10, 50)}
    twin = rock.copy()
    twin.location.y -= 40
    empty_scene.collection.objects.link(twin)
    assert foam_places(water) == {(10, 50), (10, 10)}
    bpy.data.batch_remove([rock, twin])
    assert not foam_places(water)


def test_foam_follows_the_water_and_keeps_the_artists_paint(shore):
    water, _ = shore
    write_attribute(water.data, "foam", np.full(9, 0.2))
    water.data.update()
    foam = world_mesh(water, ["foam"]).attributes["foam"]
    assert (foam.min(), foam.max() > 0.6) == (pytest.approx(0.2), True)
    assert read_attribute(water.data, "foam") == pytest.approx(0.2)
    water.location.z = 1.5
    assert not foam_places(water)
    assert world_mesh(water, ["depth"]).attributes["depth"].min() == pytest.approx(0.5, abs=0.01)


def test_foam_is_laid_once_and_not_again_for_a_frame_an_edit_elsewhere_or_a_reopened_file(shore, tmp_path):
    water, _ = shore
    bpy.ops.water.add_waves(preset="POND")
    sheets.sheet_of(water, Stage.SOLIDS)["first"] = True
    bpy.context.scene.frame_set(9)
    add_object("Crate", box((1, 1, 1)))
    upkeep.catch_up(bpy.context.scene)
    reopen(tmp_path / "shore.blend")
    upkeep.catch_up(bpy.context.scene)
    assert "first" in sheets.sheet_of(waters()[0], Stage.SOLIDS)
    assert foam_places(waters()[0]) == {(30, 30)}


def test_undo_brings_the_foam_back_with_its_rock(shore):
    select(shore[1])
    bpy.ops.ed.undo_push()
    as_user(bpy.ops.object.delete)
    assert not foam_places(waters()[0])
    bpy.ops.ed.undo()
    assert foam_places(waters()[0]) == {(30, 30)}


def test_foam_is_where_the_rock_is_at_another_scale(operators, tmp_path):
    path = write_shore(tmp_path, [build.reference(0xA00, ROCK, MIDDLE)])
    import_water([path], ImportOptions(scale=0.1, sky=False))
    assert foam_places(waters()[0], 0.1) == {(30, 30)}


def test_measured_depth_follows_an_instance_and_what_that_shows(operators):
    water, kit = add_water(sheet((-50, -50), (50, 50)), depth=5.0), bpy.data.collections.new("Kit")
    kit.objects.link(block := add_object("Block", box((2, 2, 4))))
    bpy.context.scene.collection.objects.unlink(block)
    quay = add_object("Quay")
    quay.instance_type, quay.instance_collection = "COLLECTION", kit
    select(quay, water)
    operators.water.measure_depth()
    assert (len(water.data.vertices), foam_places(water)) == (4, {(0, 0)})
    quay.location.x = 20
    assert foam_places(water) == {(20, 0)}
    block.location.y = 10
    assert foam_places(water) == {(20, 10)}
    select(quay)
    bpy.ops.object.delete()
    assert not foam_places(water)
    assert world_mesh(water, ["depth"]).attributes["depth"] == pytest.approx(5)


def test_a_measurement_of_format_2_leaves_the_mesh_and_painted_foam_stays(operators):
    positions, triangles = sheet((-20, -20), (20, 20), cells=(40, 40))
    rock, gap = add_object("Rock", box((2, 2, 4))), np.abs(positions[:, :2]).max(axis=1) - 1
    is_painted = (positions[:, :2] == (10, 10)).all(axis=1)
    then = {
        "depth": np.where(gap < 0, -2, 5),
        "shore_distance": gap,
        "foam": 0.8 * np.clip(1 - gap / 1.3, 0, 1) + is_painted,
        "original_depth": np.full(len(gap), 5),
        "original_foam": np.zeros(len(gap)),
        "original_shore_distance": np.full(len(gap), 1e6),
    }
    measured = {"spacing": 0.3, "foam": 0.8, "solids": {"0": rock}}
    water = add_object(
        "Sea", (positions, triangles), then, water_kind="sea", water_format=2, water_measured=measured
    )
    assert foam_places(water) == {(0, 0), (10, 10)}
    assert read_attribute(water.data, "foam") == pytest.approx(is_painted.astype(float))
    rock.location.x = -10
    assert foam_places(water) == {(-10, 0), (10, 10)}
    assert value(water, 0, 0, "depth") == pytest.approx(5)


def test_a_rivers_flow_follows_a_rock_that_goes_and_comes_back(operators):
    water, rock = river([(-15, 0, 0), (15, 0, 0)], cell=0.5), add_object("Rock", box((1.9, 1.9, 4)))
    select(rock, water.handle)
    operators.water.bake_rocks()
    for y, is_white in ((50, False), (0, True)):
        rock.location.y = y
        assert (value(water.surface, 2, 0, "foam") > 0.3) == is_white
    bpy.data.objects.remove(rock)
    assert value(water.surface, 2, 0, "foam") == 0


def test_rocks_that_the_artist_has_changed_stay_through_add_rocks_and_remove(operators):
    water = river([(-15, 0, 0), (15, 0, 0)], cell=0.5)
    select(water.handle)
    for seed in (0, 1):
        operators.water.add_rocks(density=30, seed=seed)
    (carved,) = helpers("rocks")
    carved.data.vertices[0].co.z = 7
    operators.water.add_rocks(density=30, seed=1)
    assert helpers("rocks") == [carved]
    operators.water.add_rocks(density=30, seed=2)
    assert len(helpers("rocks")) == 2
    operators.water.remove_lake()
    assert [obj for obj in bpy.context.scene.objects if obj.type == "MESH"] == [carved]
    assert carved.data.vertices[0].co.z == 7


def test_moving_scenery_runs_only_the_steps_that_it_can_give_work(shore, monkeypatch):
    ran = []
    steps = [
        upkeep.steps.Step(lambda *_: ran.append("other")),
        upkeep.steps.Step(lambda *_: ran.append("solids"), meets_scenery=True),
    ]
    bpy.context.view_layer.update()
    monkeypatch.setattr(upkeep.steps, "STEPS", steps)
    for moved, expected in ((helpers("scenery")[0], ["solids"]), (waters()[0], ["other", "solids"])):
        ran.clear()
        moved.location.x += 1
        bpy.context.view_layer.update()
        assert ran == expected
