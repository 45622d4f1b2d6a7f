"""An artist treats a lake as any other object."""

from functools import partial

import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, add_water
from builders.waters import sheet
from support import plugins
from support.lakes import LEVEL, area, heights, lake, mesh_of, square, terrain, value_at
from support.rendering import camera_above, mean_color, plain_world
from support.scene import as_user, bounds, census, reopen, select, waters

from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.bodies.drawn.following import motion_warnings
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


def plan_of(obj):
    bpy.context.view_layer.update()
    return bounds(obj)[:, :2].ravel().tolist()


def test_moving_turning_and_scaling_the_water_alone_does_so_to_the_whole_lake(pond):
    select(pond.surface)
    bpy.ops.transform.translate(value=(60, 0, -1))
    assert bpy.context.selected_objects == [pond.surface]
    assert plan_of(pond.surface) == pytest.approx([5, -15, 35, 15])
    assert value_at(pond.terrains[0], 20, 0) == pytest.approx(LEVEL - 6)
    bpy.ops.transform.resize(value=(2, 1, 1))
    bpy.ops.transform.rotate(value=np.pi / 2, orient_axis="Z")
    west, south, east, north = plan_of(pond.surface)
    assert (east - west, north - south) == pytest.approx((30, 60), abs=1e-3)
    pond.surface.location = pond.surface.rotation_euler = (0, 0, 0)
    pond.surface.scale = (1, 1, 1)
    assert plan_of(pond.surface) == pytest.approx([-55, -15, -25, 15], abs=1e-3)


@pytest.mark.parametrize("parts", [["surface"], ["handle"], ["handle", "surface"]])
@pytest.mark.parametrize("action", ["transform_apply", "origin_set"])
def test_applying_a_transform_or_setting_an_origin_moves_nothing(pond, parts, action):
    pond.surface.location.x, pond.surface.rotation_euler.z = 20, np.pi / 2
    before = plan_of(pond.surface)
    assert before == pytest.approx([5, -55, 35, -25], abs=1e-3)
    bpy.context.scene.cursor.location = (7, 9, LEVEL)
    select(*(getattr(pond, part) for part in parts))
    pond.handle.data.dimensions = "3D"
    getattr(bpy.ops.object, action)(**({"type": "ORIGIN_CURSOR"} if action == "origin_set" else {}))
    assert plan_of(pond.surface) == pytest.approx(before, abs=1e-3)
    assert pond.level == pytest.approx(LEVEL)


def test_undo_and_redo_follow_moves_of_the_water(pond):
    select(pond.surface)
    bpy.ops.ed.undo_push()
    for _ in range(2):
        as_user(bpy.ops.transform.translate, value=(20, 0, 0))
    for step, west in ((None, -15), ("undo", -35), ("undo", -55), ("redo", -35), ("redo", -15)):
        if step:
            getattr(bpy.ops.ed, step)()
        assert plan_of(bpy.data.objects["Lake"])[0] == pytest.approx(west, abs=1e-3)


def test_keys_on_the_water_are_pointed_out(pond):
    assert not motion_warnings(pond)
    pond.surface.keyframe_insert("location")
    assert "give them to Lake Shore" in motion_warnings(pond)[0]


def test_deleting_the_water_leaves_a_dry_basin_that_can_be_filled_or_removed(pond, empty_scene):
    shore, (ground,) = pond.handle, pond.terrains
    other = lake(square(30, (-30, 0)), dilation=0, name="Other")
    assert area(other.surface) == pytest.approx(300)
    for then in (bpy.ops.water.lake_from_curve, bpy.ops.water.remove_lake):
        select(Lake.of(shore).surface)
        bpy.ops.object.delete()
        assert (value_at(ground, -40, 0), area(other.surface)) == pytest.approx((LEVEL - 5, 900))
        select(shore)
        then()
        assert all(water.terrains == [ground] for water in lakes_in(empty_scene) if water != other)
    assert (lakes_in(empty_scene), len(ground.modifiers)) == ([other], 0)


def test_deleting_a_dry_shore_restores_the_terrain_and_undo_carves_it_again(pond):
    select(pond.surface)
    bpy.ops.ed.undo_push()
    as_user(bpy.ops.object.delete)
    select(bpy.data.objects["Lake Shore"])
    as_user(bpy.ops.object.delete)
    assert bpy.data.objects.keys() == ["Terrain"]
    assert heights(bpy.data.objects["Terrain"]) == pytest.approx(LEVEL)
    for _ in range(2):
        bpy.ops.ed.undo()
        assert value_at(bpy.data.objects["Terrain"], -40, 0) == pytest.approx(LEVEL - 5)
    assert area(bpy.data.objects["Lake"]) == pytest.approx(900)


def test_a_lake_that_is_converted_to_a_mesh_keeps_its_basin_and_its_overlap(pond):
    shore, (ground,) = pond.handle, pond.terrains
    other = lake(square(30, (-30, 0)), dilation=0, name="Other")
    select(pond.surface)
    bpy.ops.object.convert(target="MESH")
    assert (area(pond.surface), area(other.surface)) == pytest.approx((900, 300))
    assert value_at(ground, -40, 0) == pytest.approx(LEVEL - 5)
    select(shore)
    with pytest.raises(RuntimeError, match="its water is now the mesh Lake"):
        bpy.ops.water.lake_from_curve()
    pond.surface.location.y = 100
    catch_up(bpy.context.scene)
    assert (area(other.surface), shore.location.y) == pytest.approx((900, 0))


def test_a_mesh_that_is_joined_to_a_lake_shows_beside_its_water(pond):
    select(add_boat((30, 0, 9), size=(2, 2, 2)), pond.surface)
    bpy.ops.object.join()
    assert area(pond.surface) == pytest.approx(900 + 24)
    assert plan_of(pond.surface) == pytest.approx([-55, -15, 31, 15])


def test_an_edited_adaptive_surface_is_neither_baked_again_nor_cleared(pond):
    select(pond.surface)
    for _ in range(2):
        bpy.ops.water.bake_adaptive()
    pond.surface.data.vertices[0].co.z += 1
    for button in (bpy.ops.water.bake_adaptive, partial(bpy.ops.water.clear, what="SURFACE")):
        with pytest.raises(RuntimeError, match="you have edited its mesh"):
            button()
    assert heights(pond.surface).max() == pytest.approx(LEVEL + 1)


def test_a_look_that_was_replaced_is_still_there_after_saving(pond, tmp_path):
    select(pond.surface)
    bpy.ops.water.apply_look(look="Mountain Lake")
    reopen(tmp_path / "lake.blend")
    assert "Lake" in bpy.data.materials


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


@pytest.fixture
def sea(bay):
    import_water(bay, ImportOptions(ground=False, horizon=False, sky=False))
    return waters("Bay")[0]


def test_make_editable_leaves_no_second_water_to_reveal(sea):
    size = area(sea)
    select(sea)
    bpy.ops.water.make_editable()
    (water,) = lakes_in(bpy.context.scene)
    assert not sea.users_scene
    assert (area(water.surface), water.surface["water_replaces"]) == (pytest.approx(size), [sea["water_id"]])


def test_make_editable_keeps_paint_modifiers_keys_and_children(sea, empty_scene):
    x, y, z = bounds(sea).mean(axis=0)
    everywhere = range(len(sea.data.vertices))
    sea.data.color_attributes.new("Oil", "FLOAT_COLOR", "POINT").data.foreach_set(
        "color", [0.25] * len(everywhere) * 4
    )
    sea.vertex_groups.new(name="Lifted").add(everywhere, 0.5, "REPLACE")
    lift = sea.modifiers.new("Lift", "DISPLACE")
    lift.vertex_group, lift.direction, lift.mid_level = "Lifted", "Z", 0
    sea["shot"], sea.visible_shadow = "A12", False
    buoy = add_boat((x, y, z))
    buoy.parent, buoy.matrix_parent_inverse = sea, sea.matrix_world.inverted()
    for frame, rise in ((11, 2), (1, -2)):
        sea.location.z += rise
        sea.keyframe_insert("location", frame=frame)
    select(sea)
    bpy.ops.water.make_editable()
    (water,) = lakes_in(empty_scene)
    assert (water.surface["shot"], water.surface.visible_shadow, sea.use_fake_user) == ("A12", False, True)
    assert mesh_of(water.surface, "Oil").attributes["Oil"] == pytest.approx(0.25)
    # The nodes of Blender 4.2 make a plain attribute of a vertex group, which no modifier reads.
    lifted = 0.5 if bpy.app.version >= (4, 5) else 1.0
    for frame, tide in ((1, 0), (11, 2)):
        empty_scene.frame_set(frame)
        assert heights(water.surface) == pytest.approx(z + lifted + tide, abs=1e-3)
        assert buoy.matrix_world.translation[:] == pytest.approx((x, y, z + tide), abs=1e-3)


def test_make_editable_keeps_a_baked_flow(sea, empty_scene):
    x, y, z = empty_scene.cursor.location = bounds(sea).mean(axis=0)
    empty_scene.water_flow.resolution, empty_scene.water_flow.lead_in = 24, 3
    bpy.ops.water.add_source()
    select(sea)
    bpy.ops.water.bake_flow()
    line = [(x + step, y, z) for step in range(4, 16)]
    current = query_water(line).velocity
    bpy.ops.water.make_editable()
    assert abs(current).max() > 0.05
    assert query_water(line).velocity == pytest.approx(current, abs=abs(current).max() / 4)


def test_make_editable_keeps_waves(sea):
    select(sea)
    bpy.ops.water.add_waves(preset="LAKE")
    line = bounds(sea).mean(axis=0) + np.outer(range(20), (1, 0, 0))
    before = query_water(line).location[:, 2]
    bpy.ops.water.make_editable()
    assert np.ptp(before) > 0.05
    assert query_water(line).location[:, 2] == pytest.approx(before, abs=np.ptp(before) / 4)


def test_make_editable_leaves_water_with_shape_keys_as_it_is(sea):
    sea.shape_key_add()
    select(sea)
    with pytest.raises(RuntimeError, match="has shape keys"):
        bpy.ops.water.make_editable()
    assert sea.visible_get()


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
