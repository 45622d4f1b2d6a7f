"""A river, its joins and its bakes, while the artist changes what is round them."""

import bpy
import numpy as np
import pytest
from builders.afloat import add_object, add_water
from builders.waters import box, open_boat, sheet
from support.lakes import circle, lake, terrain
from support.rivers import hits, river
from support.scene import select

from water_import.blender.bodies.looks import without_atlases
from water_import.blender.bodies.river import rocks
from water_import.blender.bodies.river.sketch import lay_on_ground
from water_import.blender.materials import look_node, material_for
from water_import.blender.shots.mask import add_mask_pass
from water_import.blender.shots.sun import own_sun
from water_import.blender.simulation.dry_hulls import keep_dry
from water_import.blender.upkeep import catch_up, editing
from water_import.model import WaterError
from water_import.model.lake import NATURAL
from water_import.model.looks.presets import DEFAULT_LOOK


@pytest.fixture
def meeting(operators):
    still = lake(circle(30), level=0, settings=NATURAL)
    still.surface.active_material = material_for(DEFAULT_LOOK)
    return still, river([(-70, 0, 1.2), (-15, 0, 0.4)])


@pytest.fixture
def sea_and_river(operators):
    positions, triangles = sheet((-100, -60), (60, 60), cells=(8, 3))
    sea = add_water((positions, triangles), "Sea", depth=(positions[:, 0] + 30) / 10)
    water = river([(-90, 0, 3), (-30, 0, -0.1), (0, 0, -0.5)])
    assert len(sea.modifiers) == 1
    return sea, water


@pytest.fixture
def baked(operators):
    water = river([(-15, 0, 0), (15, 0, 0)])
    select(rock := add_object("Rock", box((1.9, 1.9, 4))), water.handle)
    operators.water.bake_rocks()
    return water, rock


def dry_boat():
    with editing():
        keep_dry([add_object("Boat", open_boat())])


def shaders(material):
    """The node at each output."""
    outputs = [node for node in material.node_tree.nodes if node.type == "OUTPUT_MATERIAL"]
    return [node.inputs[0].links[0].from_node for node in outputs]


def test_a_copy_of_a_look_that_is_kept_dry_still_shows(meeting):
    look = meeting[0].materials[0]
    dry_boat()
    assert without_atlases(look) == look
    atlas = look.node_tree.nodes.new("ShaderNodeTexImage")
    look.node_tree.links.new(atlas.outputs[0], look_node(look).inputs["Clarity"])
    plain = without_atlases(look)
    assert plain != look
    assert set(shaders(plain)) == {look_node(plain)}


def test_a_hull_is_cut_out_of_both_halves_of_a_join(meeting):
    dry_boat()
    catch_up(bpy.context.scene)
    join = meeting[1].surface.data.materials[2]
    assert {mix.inputs[2].links[0].from_node.type for mix in shaders(join)} == {"BSDF_TRANSPARENT"}
    assert sum(node.type == "TEX_IMAGE" for node in join.node_tree.nodes) == 1


def test_a_join_keeps_its_material_when_a_look_is_renamed(meeting):
    slots = meeting[1].surface.data.materials
    before = slots[2].session_uid
    slots[0].name = look_node(slots[0]).node_tree.name = "Brook"
    catch_up(bpy.context.scene)
    assert slots[2].session_uid == before


def test_falls_and_joins_are_in_the_mask(meeting):
    add_mask_pass(bpy.context.scene, bpy.context.view_layer)
    for _ in range(2):
        slots = meeting[1].surface.data.materials
        assert [sum(node.type == "OUTPUT_AOV" for node in m.node_tree.nodes) for m in slots] == [1, 1, 1]
        catch_up(bpy.context.scene)


def test_a_hidden_river_leaves_no_hole(meeting):
    still, water = meeting
    for hidden in (True, False):
        water.surface.hide_render = hidden
        catch_up(bpy.context.scene)
        assert len(still.surface.modifiers) == (1 if hidden else 2)
        assert not hidden or len(hits(still.surface, [(-29, 0)])[0]) == 1


def test_joined_water_is_refined_for_waves(operators, sea_and_river):
    sea, _ = sea_and_river
    select(sea)
    operators.water.add_waves(preset="SEA")
    assert len(sea.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices) > 1000


def test_a_removed_river_takes_its_holders_and_leaves_the_sun(operators, sea_and_river):
    _, water = sea_and_river
    rocks.bake_rocks(water, [rocks.add_rocks(water, 10, 1, 0)])
    own_sun(bpy.context.scene).parent = water.handle
    select(water.handle)
    operators.water.remove_lake()
    assert {obj.name for obj in bpy.data.objects if obj.type != "CURVE"} == {"Sea", "Water Sun"}


def test_apply_transform_leaves_the_rock_bake_fresh(baked):
    water, rock = baked
    water.handle.location = rock.location = (5, 3, 1)
    select(water.handle)
    bpy.ops.object.transform_apply()
    bpy.context.view_layer.update()
    assert not rocks.rocks_are_stale(water)


def test_a_rock_bake_that_fails_keeps_the_last_one(baked):
    water, rock = baked
    before = rocks.baked_rocks(water)
    count = len(before.data.vertices)
    water.surface_modifier.show_viewport = False
    with pytest.raises(WaterError, match="has no surface"):
        rocks.bake_rocks(water, [rock])
    assert rocks.baked_rocks(water) == before
    assert len(before.data.vertices) == count > 0


def test_laying_a_broken_course_keeps_its_unevenness():
    water = river(on=[terrain(1.0)], unevenness=0.5)
    water.curve_modifier.show_viewport = False
    with pytest.raises(WaterError):
        lay_on_ground(water)
    assert np.isclose(water.channel.unevenness, 0.5)
