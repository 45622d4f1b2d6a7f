import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, add_ground, add_object, add_water
from builders.waters import sheet
from support.bakes import stale_objects
from support.lakes import lake, square
from support.scene import select

from water_import.blender import query_water, upkeep
from water_import.blender.water import SceneWater, WaterBody, role_of


def test_each_object_has_one_role(operators):
    drawn, rock = lake(square(10)), add_object("Rock", sheet(), water_ground=True)
    objects = [add_water(), drawn.surface, drawn.handle, add_ground(sheet()), rock, add_boat()]
    assert list(map(role_of, objects)) == ["water", "water", "shore", "ground", "ground", ""]


def test_a_mesh_and_a_lake_answer_alike():
    mesh, drawn = add_water(sheet((-5, -5), (5, 5), z=3)), lake(square(10), level=3, dilation=0)
    for body in (WaterBody.of(mesh), WaterBody.of(drawn.handle)):
        body.set_priority(4)
        assert (body.level, body.priority, body.units_per_metre) == (3, 4, 1)
        assert np.ptp(body.mesh().positions, axis=0) == pytest.approx((10, 10, 0))


def test_hidden_ground_of_another_world_does_not_count_but_marked_ground_does(empty_scene):
    shown, hidden, marked = (
        add_ground(sheet()),
        add_ground(sheet()),
        add_object("Pier", sheet(), water_ground=True),
    )
    for obj in (hidden, marked):
        obj.hide_set(True)
    assert SceneWater.of(empty_scene).ground == [shown, marked]


def test_an_unknown_depth_is_not_taken_for_none():
    add_water(depth=np.nan)
    assert np.isnan(query_water((1, 2, 0), depth=True).depth).all()


@pytest.mark.parametrize("change", [("frame_start", 2), ("frame_end", 5), ("fps", 30)])
def test_a_bake_is_stale_once_the_scenes_timing_changes(operators, empty_scene, change):
    add_water()
    empty_scene.frame_end = 4
    select(boat := add_boat())
    bpy.ops.water.bake_floating()
    assert not stale_objects(empty_scene)
    setattr(empty_scene.render if change[0] == "fps" else empty_scene, *change)
    assert stale_objects(empty_scene) == [boat]


def test_a_query_does_not_go_through_the_scene_again_when_an_unrelated_object_moves(monkeypatch):
    water, crate = add_water(), add_object("Crate")
    query_water((0, 0, 0))
    listings, listed = [], SceneWater.of
    monkeypatch.setattr(SceneWater, "of", lambda *given: listings.append(1) or listed(*given))
    crate.location.x += 1
    crate.select_set(True)
    query_water((0, 0, 0))
    assert not listings
    water.location.z += 1
    assert query_water((0, 0, 0)).location[0, 2] == 1


def test_there_is_one_change_handler_and_unregistering_removes_it(operators):
    def ours():
        return [h for h in bpy.app.handlers.depsgraph_update_post if h.__module__.startswith("water_import")]

    query_water((0, 0, 0))
    assert len(ours()) == 1
    upkeep.stop_watching()
    assert not ours()
