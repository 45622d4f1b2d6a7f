"""An artist treats a lake as any other object."""

import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, add_water
from builders.waters import sheet
from support import plugins
from support.lakes import LEVEL, area, heights, lake, square, terrain, value_at
from support.rendering import camera_above, mean_color, plain_world
from support.scene import as_user, bounds, census, select, waters

from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.bodies.lake import Lake, lakes_in
from water_import.blender.materials import material_for
from water_import.blender.upkeep import catch_up
from water_import.model.looks.presets import DEFAULT_LOOK

pytestmark = pytest.mark.usefixtures("operators")


@pytest.fixture
def pond():
    return lake(square(30, (-40, 0)), on=[terrain(cells=40)], dilation=0)


@pytest.mark.parametrize("parts", [["handle"], ["surface"], ["handle", "surface"]])
@pytest.mark.parametrize("removed", [0, 1])
def test_a_duplicate_is_a_lake_of_its_own(pond, empty_scene, parts, removed):
    (ground,) = pond.terrains
    select(*(getattr(pond, part) for part in parts))
    bpy.ops.object.duplicate()
    copy = Lake.of(bpy.context.object)
    copy.handle.location.x += 80
    copy.water_inputs.change(depth=2.0)
    copy.bank_inputs.change(edge_offset=1.0)
    assert (pond.basin.depth, pond.settings.bank.edge_offset) == (5, 0)
    assert pond.surface["water_id"] != copy.surface["water_id"]
    assert [value_at(ground, x, 0) for x in (-40, 40)] == pytest.approx([LEVEL - 5, LEVEL - 2])
    kept = (copy, pond)[removed]
    select((pond, copy)[removed].handle)
    bpy.ops.water.remove_lake()
    assert lakes_in(empty_scene) == [kept]
    assert (area(kept.surface), len(ground.modifiers)) == (pytest.approx(900), 1)


def test_a_surface_that_a_script_copied_gets_a_shore_of_its_own(pond, empty_scene):
    empty_scene.collection.objects.link(copy := pond.surface.copy())
    bpy.context.view_layer.update()
    Lake(copy).handle.location.z += 4
    assert [body.level for body in (pond, Lake(copy))] == [LEVEL, LEVEL + 4]


def test_a_click_on_the_water_and_a_drag_move_the_whole_lake(pond):
    select(pond.surface)
    bpy.ops.transform.translate(value=(60, 0, 0))
    assert bounds(pond.surface)[:, 0] == pytest.approx([5, 35])
    assert value_at(pond.terrains[0], 20, 0) == pytest.approx(LEVEL - 5)


def test_one_undo_brings_back_a_deleted_lake_and_its_basin(pond):
    select(pond.handle)
    bpy.ops.water.build_collision()
    bpy.ops.ed.undo_push()
    before = census()["objects"]
    as_user(bpy.ops.object.delete)
    for _ in range(2):
        assert bpy.data.objects.keys() == ["Terrain"]
        assert heights(bpy.data.objects["Terrain"]) == pytest.approx(LEVEL)
        bpy.ops.ed.undo()
        assert sorted(bpy.context.scene.objects.keys()) == before
        assert value_at(bpy.data.objects["Terrain"], -40, 0) == pytest.approx(LEVEL - 5)
        assert area(bpy.data.objects["Lake"]) == pytest.approx(900)
        bpy.ops.ed.redo()


def test_one_undo_takes_back_a_duplicate_and_its_basin(pond):
    select(pond.handle)
    bpy.ops.ed.undo_push()
    before = census()["objects"]
    as_user(bpy.ops.object.duplicate)
    assert len(bpy.data.objects["Terrain"].modifiers) == 2
    bpy.ops.ed.undo()
    assert (census()["objects"], len(bpy.data.objects["Terrain"].modifiers)) == (before, 1)
    assert area(bpy.data.objects["Lake"]) == pytest.approx(900)


def test_hulls_follow_an_edit_and_its_undo(pond):
    select(pond.handle)
    bpy.ops.water.build_collision()
    bpy.ops.ed.undo_push()
    as_user(bpy.ops.transform.resize, value=(2, 2, 1))
    for width in (60, 30):
        catch_up(bpy.context.scene)
        hulls = Lake.of(bpy.data.objects["Lake"]).helpers("hull")
        assert np.ptp(bounds(*hulls)[:, 0]) == pytest.approx(width)
        assert all(hull.users_scene for hull in hulls)
        if width == 60:
            bpy.ops.ed.undo()


def own_curve(height=0.0):
    bpy.ops.curve.primitive_bezier_circle_add(radius=20)
    curve = bpy.context.object
    for point in curve.data.splines[0].bezier_points:
        point.co.z = point.handle_left.z = point.handle_right.z = height
    return curve


def test_removing_a_lake_gives_the_artists_curve_back():
    curve, boat = own_curve(), add_boat((3, 4, 5))
    curve.data.bevel_depth, curve.data.splines[0].use_cyclic_u = 0.5, False
    bpy.ops.water.lake_from_curve()
    boat.parent = Lake.of(curve).surface
    bpy.ops.water.remove_lake()
    assert set(bpy.data.objects) == {curve, boat}
    assert (curve.data.bevel_depth, curve.data.splines[0].use_cyclic_u) == (0.5, False)
    assert not any([curve.modifiers, curve.hide_render, curve.show_in_front, *curve.lock_rotation])
    assert not [name for name in curve.keys() if name.startswith("water")]  # noqa: SIM118


@pytest.mark.parametrize("applied_later", [False, True])
def test_a_lake_lies_at_the_height_of_its_points(applied_later):
    ground, curve = terrain(50, cells=40), own_curve(0 if applied_later else 50)
    curve.location.z = 50 * applied_later
    select(ground, curve)
    bpy.ops.water.lake_from_curve()
    if applied_later:
        bpy.ops.object.transform_apply()
    assert query_water((0, 0, 60)).location[0, 2] == pytest.approx(50)
    assert heights(ground).min() == pytest.approx(45, abs=0.01)


def test_marked_ground_is_carved_but_not_a_marked_rock():
    ground, other, rock = terrain(cells=20), terrain(cells=20), add_boat((25, 0, LEVEL))
    select(rock, ground)
    bpy.ops.water.mark_ground()
    bpy.ops.water.add_lake(radius=30)
    assert [len(obj.modifiers) for obj in (ground, other, rock)] == [1, 0, 0]


def test_make_editable_keeps_the_current_also_when_the_lake_is_moved():
    positions, triangles = sheet((0, 0), (40, 20))
    water = add_water((positions, triangles), flow=positions[:, :2] * (0.05, 0))
    water.data.materials.append(material_for(DEFAULT_LOOK))
    select(water)
    bpy.ops.water.make_editable()
    bpy.context.object.location.y += 100
    sample = query_water([(10, 110, 0), (30, 110, 0)])
    assert sample.velocity[:, 0] == pytest.approx([0.5, 1.5], abs=1e-3)
    assert sample.inside.all()


@pytest.mark.slow
@pytest.mark.parametrize("ground", [False, True])
@pytest.mark.parametrize("game", ["fallout4", "riders"])
def test_make_editable_keeps_the_color(bay, game, ground):
    import_water(bay if game == "fallout4" else plugins.VALLEY, ImportOptions(ground=ground, horizon=False))
    water = max(
        (obj for obj in waters() if obj["water_kind"] in ("cell", "lake") and obj.visible_get()), key=area
    )
    x, y, z = bounds(water).mean(axis=0)
    plain_world()
    camera_above(x, y, z + 10)
    before, current = mean_color(), query_water((x, y, z)).velocity
    select(water)
    bpy.ops.water.make_editable()
    # The atlas is read at the mesh's vertices. Its mean alone would be a third off in blue.
    assert mean_color() == pytest.approx(before, rel=0.1)
    assert query_water((x, y, z)).velocity == pytest.approx(current, abs=0.02)


def test_a_lake_beside_its_copy_in_another_scene_is_its_own(pond):
    bpy.ops.scene.new(type="FULL_COPY")
    bpy.context.view_layer.update()
    (copy,) = lakes_in(bpy.context.scene)
    select(copy.handle)
    bpy.context.view_layer.update()
    copy.bank_inputs.change(edge_offset=1.0)
    assert (copy != pond, pond.settings.bank.edge_offset, len(copy.terrains[0].modifiers)) == (True, 0, 1)


def test_a_lake_in_a_collection_that_is_only_instanced_is_not_taken_for_deleted(pond, empty_scene):
    parts, asset = [pond.handle, pond.surface, *pond.terrains], bpy.data.collections.new("Asset")
    for obj in parts:
        asset.objects.link(obj)
        empty_scene.collection.objects.unlink(obj)
    bpy.ops.object.collection_instance_add(collection="Asset")
    assert (list(asset.objects), len(parts[2].modifiers)) == (parts, 1)


def test_the_shore_of_selected_water_can_be_deselected(pond):
    select(pond.surface)
    bpy.context.view_layer.update()
    pond.handle.select_set(False)
    bpy.context.view_layer.update()
    assert bpy.context.selected_objects == [pond.surface]
