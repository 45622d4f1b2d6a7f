import bpy
import numpy as np
import pytest
from builders.afloat import add_object, select
from builders.waters import open_boat
from support.rendering import EEVEE, camera_above, glowing, plain_world, render, square

from water_import.blender.materials.library import LOOK, material_for
from water_import.blender.upkeep import catch_up
from water_import.model.looks.presets import DEFAULT_LOOK


@pytest.fixture
def swamped(empty_scene):
    """A red boat with the water well up its inside, tilted so that only that shows from above."""
    plain_world(0.2)
    camera_above(width=8)
    empty_scene.render.filter_size = empty_scene.cycles.filter_width = 0.01
    water = square("Water", material=material_for(DEFAULT_LOOK), depth=9.0, depth_known=1.0)
    boat = add_object("Boat", open_boat())
    boat.data.materials.append(glowing((1, 0, 0)))
    boat.location.z, boat.rotation_euler = -0.2, (0.03, -0.04, 0.5)
    select(boat)
    return water, boat


def wet_share(water, engine="CYCLES"):
    """Of the pixels that show a boat when there is no water, and of the others."""
    water.hide_render = True
    without = render(48, 1, engine)
    water.hide_render = False
    differs, is_boat = np.abs(render(48, 1, engine) - without).max(axis=2) > 0.02, without[..., 0] > 0.9
    return differs[is_boat].mean(), differs[~is_boat].mean()


@pytest.mark.parametrize("engine", ["CYCLES", pytest.param(EEVEE, marks=pytest.mark.slow)])
def test_a_swamped_hull_looks_as_it_does_without_water(swamped, engine):
    if engine == EEVEE:
        # Without a graphics card, a real look takes a minute to compile.
        plain = swamped[0].active_material = glowing((0, 0, 1))
        plain[LOOK], plain.surface_render_method = "plain", "BLENDED"
    bpy.ops.water.keep_dry()
    inside, outside = wet_share(swamped[0], engine)
    assert inside < 0.005
    assert outside > 0.95


def test_water_can_be_let_in_again_and_leaves_nothing_behind(swamped):
    tree = swamped[0].active_material.node_tree
    before = len(tree.nodes), len(tree.links), len(bpy.data.images)
    for dry in (True, True, False):
        bpy.ops.water.keep_dry(dry=dry)
    assert (len(tree.nodes), len(tree.links), len(bpy.data.images)) == before
    assert wet_share(swamped[0])[0] > 0.5


def test_water_over_the_gunwale_and_under_a_lifted_boat_stays(swamped):
    water, boat = swamped
    bpy.ops.water.keep_dry()
    boat.location.z = -1
    assert wet_share(water)[0] > 0.99
    boat.location.z, boat.visible_camera = 1, False
    assert np.abs(render(48, 1) - 0.2).max(axis=2).min() > 0.005


def test_it_follows_applied_transforms_duplicates_and_deletion(swamped, empty_scene):
    water, boat = swamped
    bpy.ops.water.keep_dry()
    boat.scale, boat.rotation_euler.z = (0.6, 0.8, 1), 1.2
    bpy.ops.object.transform_apply()
    catch_up(empty_scene)
    bpy.ops.object.duplicate()
    bpy.context.object.location.x = 2.4
    bpy.context.view_layer.update()
    assert wet_share(water)[0] < 0.01
    select(boat)
    bpy.ops.object.delete()
    bpy.context.view_layer.update()
    inside, outside = wet_share(water)
    assert (inside < 0.01, outside > 0.95) == (True, True)
