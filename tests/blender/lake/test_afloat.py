import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, add_ground, add_object, add_water, place_at, select, shown_vertices
from builders.waters import sheet
from support.bakes import stale_objects
from support.edits import add_exclusion
from support.lakes import LEVEL, circle
from support.lakes import lake as new_lake

from water_import.blender import query_water
from water_import.blender.bodies.drawn.physics import build_navigation, navigation_facts
from water_import.blender.bodies.lake.adaptive import bake_adaptive
from water_import.blender.data.timeline import switched_off


@pytest.fixture(autouse=True)
def _registered(operators, empty_scene):
    empty_scene.frame_end = 49


def round_lake(terrains=()):
    return new_lake(circle(count=128), on=terrains)


def test_a_round_lake_answers_at_its_shore_in_its_channel_and_in_an_exclusion(empty_scene):
    lake = round_lake()
    sample = query_water([(60, 0, 0), (0, 0, 0), (50 - 2.56, 0, 0)], depth=True)
    assert sample.location[0] == pytest.approx((50, 0, LEVEL), abs=0.3)
    assert np.linalg.norm(sample.location[0, :2]) == pytest.approx(50, abs=0.03)
    assert sample.inside.tolist() == [False, True, True]
    assert sample.depth[1:] == pytest.approx([5, 2.5], abs=0.1)

    add_exclusion(empty_scene, (10, 0, LEVEL), (6, 6, 6))
    select(lake.handle)
    bpy.ops.water.add_waves()
    sample = query_water((10, 0, LEVEL - 1), 5.0)
    assert not sample.valid[0]
    assert sample.location[0] == pytest.approx((10, 0, LEVEL))
    assert (sample.normal[0].tolist(), sample.velocity[0].tolist()) == ([0, 0, 1], [0, 0, 0])


def test_waves_on_a_lake_match_the_query_stay_in_bounds_and_leave_navigation_at_rest(empty_scene):
    lake = round_lake()
    navigation = build_navigation(lake)
    select(lake.surface)
    bpy.ops.water.add_waves(preset="OCEAN")
    for adaptive in (False, True):
        top = bake_adaptive(empty_scene)[:, 1, 2].min() if adaptive else lake.bounds()[1, 2]
        empty_scene.frame_set(240)
        vertices = shown_vertices(lake.surface)
        within = vertices[np.linalg.norm(vertices[:, :2], axis=1) < 49.9][::5]
        assert np.abs(query_water(within).location - within).max() < 1e-3
        assert LEVEL + 0.1 < vertices[:, 2].max() <= top == pytest.approx(LEVEL + 5.08, abs=0.01)
        assert shown_vertices(navigation)[:, 2] == pytest.approx(LEVEL)
    assert navigation_facts(lake)["nav_offset_z"] == pytest.approx(-5.08, abs=0.01)


def test_upkeep_leaves_the_modifiers_alone_while_some_are_switched_off():
    surface = round_lake().surface
    select(surface)
    bpy.ops.water.add_waves(preset="OCEAN")
    before = [(item.persistent_uid, item.show_viewport) for item in surface.modifiers]
    with switched_off(surface.modifiers):
        bpy.context.view_layer.update()
        during = [(item.persistent_uid, item.show_viewport) for item in surface.modifiers]
    assert during == [(number, False) for number, _ in before]
    assert [(item.persistent_uid, item.show_viewport) for item in surface.modifiers] == before


def test_the_waters_buttons_work_on_a_lake_that_is_selected_by_its_shore():
    lake = new_lake(circle(10, count=24))
    select(lake.handle)
    bpy.ops.water.apply_look(look="Mountain Lake")
    assert lake.surface.active_material["water_look"] == "preset:lake"
    bpy.ops.water.add_waves(preset="POND")
    assert bpy.ops.water.refine_waves() == {"FINISHED"}
    assert np.ptp(shown_vertices(lake.surface)[:, 2]) > 0.01
    bpy.ops.water.remove_waves()
    assert shown_vertices(lake.surface)[:, 2] == pytest.approx(LEVEL)


def test_a_boat_does_not_fall_through_the_hole_that_keeps_it_dry(empty_scene):
    lake, boat = round_lake(), add_boat((0, 0, LEVEL), thrust=2.0)
    add_exclusion(empty_scene, (0, 0, 0), (3.8, 1.8, 2)).parent = boat
    select(boat)
    bpy.ops.water.bake_floating()
    assert place_at(boat, 49) == pytest.approx((1.5, 0, LEVEL), abs=0.05)
    assert lake.basin.cut_exclusions
    assert not stale_objects(empty_scene)


def test_the_query_picks_the_overlap_that_is_shown():
    square = np.array([(0, 0), (100, 0), (100, 100), (0, 100)])
    first, second = new_lake(square), new_lake(square + np.array([50, 0]))
    imported = add_water(sheet((60, 60), (90, 90), LEVEL), name="Zzz", water_priority=9)
    for priority, winner in ((0, first), (1, second)):
        second.water_inputs.change(priority=priority)
        sample = query_water([(25, 50, 0), (75, 30, 0), (125, 50, 0), (75, 75, 0)])
        assert [sample.names[body] for body in sample.body] == [
            first.name,
            winner.name,
            second.name,
            imported.name,
        ]


def test_a_carved_lake_floats_a_boat_takes_a_flow_and_refuses_a_tangled_shore(empty_scene):
    terrain = add_ground(sheet((-80, -80), (80, 80), LEVEL + 1, (80, 80)))
    del terrain["water_helper"]
    lake = round_lake([terrain])
    raft, stone = add_boat((0, 0, LEVEL)), add_boat((9, 0, 0), density=3000)
    empty_scene.water_flow.resolution, empty_scene.water_flow.lead_in = 40, 3
    select(lake.surface)
    bpy.ops.water.bake_flow()
    select(raft, stone, terrain, lake.handle, add_object("Stray Empty"))
    bpy.ops.water.bake_floating()
    assert (place_at(raft, 49)[2], place_at(stone, 49)[2]) == pytest.approx((LEVEL, LEVEL - 4.5), abs=0.01)
    assert terrain.animation_data is None
    assert not stale_objects(empty_scene)
    lake.handle.data.splines[0].points[0].co.x = -70
    assert stale_objects(empty_scene) == [raft, stone]
    with pytest.raises(RuntimeError, match="crosses itself"):
        bpy.ops.water.bake_floating()
