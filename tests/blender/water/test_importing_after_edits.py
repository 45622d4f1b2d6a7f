"""An artist works on imported water, and then imports it again."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from builders import creation
from builders.afloat import add_boat
from builders.unreal import actor, level
from support import plugins
from support.plugins import CELL, LEVEL
from support.scene import area, bounds, census, helpers, reopen, select, waters

from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.bodies.lake import lakes_in
from water_import.blender.data.compat import get_modifier_input
from water_import.blender.data.objects import world_mesh
from water_import.blender.data.transforms import transform_object
from water_import.blender.materials import library, look_node, material_for, shading_of
from water_import.blender.nodes import NodeGroup
from water_import.blender.shots.sky import add_sky
from water_import.blender.shots.sun import hour_of, set_hour
from water_import.blender.simulation.wake_nodes import wake_modifiers
from water_import.blender.water.removing import remove_with_parts
from water_import.model.looks.presets import DEFAULT_LOOK
from water_import.model.mesh import translation


def strip(path, cells=2, pond=False, height=704.0):
    """A row of cells that starts 12 cells east of the origin, and a pond of its own further north."""
    world = creation.World(0x900, "Strip", heights=(0.0, height), water_type=0x800)
    world.add_terrain(0x1000, (12, 3), np.zeros((33, 32 * cells + 1)))
    if pond:
        world.add(0x3000, (12, 8), height=100.0)
    water = creation.water(0x800, "Water", creation.fallout4_visual(), velocity=(0.3, 0, 0))
    return creation.write(path, creation.plugin("fallout4", water, world))


def box(cells):
    return np.array([(12 * CELL, 3 * CELL, LEVEL), ((12 + cells) * CELL, 4 * CELL, LEVEL)])


def load(path, **options):
    """The warnings about objects."""
    return [
        w for w in import_water(path, ImportOptions(horizon=False, sky=False, **options)).warnings if w.place
    ]


@pytest.fixture
def path(tmp_path, operators):
    return tmp_path / "Strip.esp"


def apply_all(*objects):
    select(*objects)
    bpy.ops.object.transform_apply()


def set_origin(*objects):
    select(*objects)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")


def key_location(*objects):
    for obj in objects:
        obj.keyframe_insert("location", frame=1)


@pytest.mark.parametrize("edit", [apply_all, set_origin, key_location])
@pytest.mark.parametrize("again", [{}, {"move_to_origin": True}, {"scale": 3}, {"match": "pynifly-blender"}])
def test_water_and_ground_come_to_their_true_place(path, edit, again):
    load(strip(path))
    edit(*waters(), *helpers("ground"))
    load(strip(path, cells=3), **again)
    bpy.context.scene.frame_set(2)
    factors = np.array([-0.1, -0.1, 0.1]) / plugins.UNIT if "match" in again else again.get("scale", 1)
    expected = np.sort((box(3) - bpy.context.scene.get("water_offset", (0, 0, 0))) * factors, axis=0)
    assert bounds(*waters()) == pytest.approx(expected, abs=0.01)
    assert bounds(*helpers("ground"))[:, :2] == pytest.approx(expected[:, :2], abs=0.01)


def test_a_turned_and_raised_body_grows_the_way_that_it_was_turned(path):
    load(strip(path))
    (water,) = waters()
    pivot = np.array(water.location)
    water.rotation_euler.z, water.location.z = np.pi / 2, water.location.z + 2
    load(strip(path, cells=3))
    (left, bottom, _), (right, top, _) = box(3) - pivot
    assert bounds(water) - pivot == pytest.approx(np.array([(-top, left, 2), (-bottom, right, 2)]), abs=0.01)


def test_a_child_stays_where_it_is_when_its_water_grows(path):
    load(strip(path))
    (water,), buoy = waters(), add_boat((1, 2, 3))
    buoy.parent = water
    before = bounds(buoy)
    assert not load(strip(path, cells=3))
    assert bounds(buoy) == pytest.approx(before, abs=1e-3)
    assert bounds(water) == pytest.approx(box(3), abs=0.01)


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("name", ["", "A Copy"])
def test_a_duplicate_is_the_artists(path, tmp_path, linked, name):
    load(strip(path))
    (water,) = waters()
    water.name = "Renamed"
    select(water)
    bpy.ops.object.duplicate(linked=linked)
    copy = bpy.context.object
    copy.name = name = name or copy.name
    reopen(tmp_path / "saved.blend")
    load(strip(path, cells=3))
    assert bounds(bpy.data.objects["Renamed"]) == pytest.approx(box(3), abs=1e-3)
    assert bounds(bpy.data.objects[name]) == pytest.approx(box(2), abs=1e-3)
    assert len({obj["water_id"] for obj in waters()}) == 2


def test_water_that_was_converted_to_a_curve_is_left_alone(path):
    load(strip(path))
    select(*waters())
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.delete(type="ONLY_FACE")
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.ops.object.convert(target="CURVE")
    for _ in range(2):
        load(path)
    assert sorted(obj.type for obj in waters()) == ["CURVE"]


def test_a_copy_of_our_material_stays_assigned_and_unchanged(path):
    load(strip(path))
    (water,) = waters()
    ours = water.active_material
    water.data.materials[0] = copy = ours.copy()
    copy.name = "A Copy"
    load(path, clarity=4)
    assert water.active_material == copy
    assert [look_node(m).inputs["Clarity"].default_value for m in (ours, copy)] == [4, 1]


@pytest.mark.parametrize("deleted", ["material", "look", "inner group", "Water Ground", "image"])
def test_what_was_deleted_of_a_material_is_restored(path, deleted):
    def parts(tree):
        found = [node.node_tree if node.type == "GROUP" else getattr(node, "image", 1) for node in tree.nodes]
        return found + [part for inner in found if hasattr(inner, "nodes") for part in parts(inner)]

    load(strip(path))
    (water,), (ground,) = waters(), helpers("ground")
    counts = [len(parts(obj.active_material.node_tree)) for obj in (water, ground)]
    blocks = {"material": [water.active_material], "look": [look_node(water.active_material).node_tree]}
    blocks["inner group"] = [part for part in parts(blocks["look"][0]) if hasattr(part, "nodes")][-1:]
    bpy.data.batch_remove(
        list(bpy.data.images)
        if deleted == "image"
        else blocks.get(deleted) or [bpy.data.node_groups[deleted]]
    )
    load(path, clarity=4)
    for obj, count in zip((water, ground), counts, strict=True):
        assert all(parts(obj.active_material.node_tree))
        assert len(parts(obj.active_material.node_tree)) == count
    assert look_node(water.active_material).inputs["Clarity"].default_value == 4


def test_a_look_whose_group_has_changed_takes_the_new_one_and_keeps_its_values(monkeypatch):
    material, shading = material_for(DEFAULT_LOOK), shading_of(DEFAULT_LOOK)
    look_node(material).inputs["Foam"].default_value = 0.75
    newer = NodeGroup(shading.group.name, shading.group.build, shading.group.version + 1)
    monkeypatch.setattr(library, "shading_of", lambda look: replace(shading, group=newer))
    node = look_node(material_for(DEFAULT_LOOK))
    assert (node.node_tree, node.inputs["Foam"].default_value) == (newer.tree(), 0.75)
    assert node.outputs["Surface"].is_linked


@pytest.mark.parametrize("edit", ["", "moved", "renamed", "sculpted", "painted", "waves", "hidden"])
def test_a_pond_that_left_the_plugin_is_reported_and_removed_unless_edited(path, edit):
    load(strip(path, pond=True))
    pond = min(waters(), key=area)
    if edit == "moved":
        pond.location.z += 1
    elif edit == "renamed":
        pond.name = "Mine"
    elif edit == "sculpted":
        pond.data.vertices[0].co.z += 1
    elif edit == "painted":
        pond.data.materials[0] = bpy.data.materials.new("Mine")
    elif edit == "hidden":
        pond.hide_set(True)
    elif edit == "waves":
        select(pond)
        bpy.ops.water.add_waves(preset="POND")
    name = pond.name
    (warning,) = load(strip(path))
    assert (warning.place, "no longer" in warning.cause) == (name, True)
    assert (name in bpy.data.objects) == bool(edit)


@pytest.mark.parametrize("narrower", [{"cells": (12, 3, 13, 3)}, {"kinds": ["placed"]}, {"ground": False}])
def test_what_an_import_did_not_ask_for_is_not_taken_for_removed(path, narrower):
    load(strip(path, pond=True))
    load(path, **narrower)
    load(strip(path.with_name("Other.esp"), cells=1))
    assert min(area(water) for water in waters() if water.location.y > 7 * CELL) == pytest.approx(CELL**2)
    assert helpers("ground")


@pytest.mark.parametrize("cells", [(12, 3, 12, 3), None])
@pytest.mark.parametrize("waves_first", [True, False])
def test_waves_and_a_measured_depth_outlast_another_import(path, cells, waves_first):
    load(strip(path))
    (water,) = waters()
    spots = [(12.5 * CELL, 3.5 * CELL, LEVEL), (13.5 * CELL, 3.5 * CELL, LEVEL)]
    rocks = [add_boat(np.subtract(spot, (0, 0, 2)), size=(6, 6, 2)) for spot in spots]
    steps = [lambda: bpy.ops.water.add_waves(preset="LAKE"), lambda: bpy.ops.water.measure_depth(spacing=1)]
    for step in steps[:: 1 if waves_first else -1]:
        select(*rocks, water)
        step()
    heights = query_water(spots, time=1).location[:, 2]
    assert np.abs(heights - LEVEL).min() > 1e-3
    load(strip(path, cells=2 if cells else 3), cells=cells)
    assert query_water(spots, time=1).location[:, 2] == pytest.approx(heights, abs=0.01)
    meshes = [world_mesh(obj, ["depth"]) for obj in waters()]
    for spot in spots:
        near = [m.attributes["depth"][np.hypot(*(m.positions - spot)[:, :2].T) < 2] for m in meshes]
        assert np.concatenate(near) == pytest.approx(1, abs=0.01)
        assert sum(map(len, near))
    select(*waters())
    bpy.ops.water.remove_waves()
    assert area(*waters()) == pytest.approx((2 if cells else 3) * CELL**2, rel=1e-4)


def test_waves_come_off_water_whose_transform_was_applied_meanwhile(path):
    load(strip(path))
    bpy.ops.water.add_waves(preset="POND")
    apply_all(*waters())
    bpy.ops.water.remove_waves()
    assert bounds(*waters()) == pytest.approx(box(2), abs=0.01)


def test_waves_follow_a_new_scale(path):
    load(strip(path))
    bpy.ops.water.add_waves(preset="LAKE")
    spot = np.array([12.5 * CELL, 3.5 * CELL, LEVEL])
    before = query_water(spot, time=1, depth=True)
    load(path, scale=10)
    after = query_water(spot * 10, time=1, depth=True)
    for name in ("location", "velocity", "depth"):
        assert getattr(after, name) == pytest.approx(getattr(before, name) * 10, abs=0.01)


def test_an_unreal_lake_follows_a_new_scale_and_its_files_changes(tmp_path, empty_scene):
    def write(x, depth):
        root = [f"RelativeLocation=(X={x},Z=200)", f"CurveSettings=(ChannelDepth={depth})", "ShapeDilation=0"]
        (tmp_path / "Map.t3d").write_text(level(actor(root=root)))
        return tmp_path / "Map.t3d"

    import_water(write(1000, 300))
    import_water(write(1000, 300), ImportOptions(scale=10))
    (lake,) = lakes_in(empty_scene)
    assert lake.bounds() == pytest.approx(np.array([[100, -400, -10], [500, 0, 20]]))
    assert query_water((300, -200, 0), depth=True).depth == pytest.approx(30, rel=1e-3)
    import_water(write(2000, 100), ImportOptions(scale=10))
    (lake,) = lakes_in(empty_scene)
    assert lake.bounds() == pytest.approx(np.array([[200, -400, 10], [600, 0, 20]]))
    lake.water_inputs.change(depth=7.0)
    import_water(write(3000, 100), ImportOptions(scale=10))
    assert sorted(lake.basin.depth for lake in lakes_in(empty_scene)) == [1, 7]


def test_what_was_built_on_an_import_moves_to_the_origin_with_it(path, empty_scene):
    load(strip(path))
    boat, far_off = add_boat((12.5 * CELL, 3.5 * CELL, LEVEL)), add_boat((0, 0, 0))
    empty_scene.frame_end = 3
    select(boat)
    bpy.ops.water.bake_floating()
    select(*waters())
    bpy.ops.water.make_editable()
    bpy.ops.water.add_sky_and_camera()
    (lake,) = lakes_in(empty_scene)
    bpy.ops.water.add_lake(radius=5)
    drawn = bpy.context.object
    things = [lake.surface, lake.handle, empty_scene.camera, boat, far_off, drawn]
    bpy.context.view_layer.update()
    before = np.array([obj.matrix_world.translation for obj in things])
    load(path, move_to_origin=True)
    empty_scene.frame_set(1)
    moves = np.array([obj.matrix_world.translation for obj in things]) - before
    assert moves == pytest.approx(np.outer([-1, -1, -1, -1, 0, 0], empty_scene["water_offset"]), abs=1e-3)
    assert list(lake.surface["water_offset"]) == list(empty_scene["water_offset"])


@pytest.mark.parametrize("kind", ["EMPTY", "FULL_COPY"])
def test_an_import_into_a_second_scene_leaves_the_first_alone(path, kind):
    load(strip(path))
    (first,) = waters()
    bpy.ops.scene.new(type=kind)
    load(path, clarity=5)
    (second,), before = waters(), census()
    assert [look_node(o.active_material).inputs["Clarity"].default_value for o in (first, second)] == [1, 5]
    load(path, clarity=6)
    assert census() == before


@pytest.mark.parametrize("layer", ["group", "color", "uv", "shape key"])
def test_a_painted_mesh_is_kept_when_the_game_changes(path, layer):
    load(strip(path))
    (ground,) = helpers("ground")
    {
        "group": lambda: ground.vertex_groups.new(),
        "color": lambda: ground.data.color_attributes.new("Mine", "FLOAT_COLOR", "POINT"),
        "uv": lambda: ground.data.uv_layers.new(name="Mine"),
        "shape key": ground.shape_key_add,
    }[layer]()
    painted = ground.data
    (warning,) = load(path, ground_spacing=30)
    assert (helpers("ground"), ground.data, warning.place) == ([ground], painted, ground.name)


def test_water_under_a_distant_parent_and_a_keyed_camera_follow_a_new_scale(path, empty_scene):
    load(strip(path))
    (water,) = waters()
    bpy.ops.object.empty_add(location=(5000, 0, 0))
    water.parent, water.location.x = bpy.context.object, water.location.x - 5000
    bpy.ops.object.camera_add(location=(700, 200, 20))
    camera = bpy.context.object
    for frame in (1, 11):
        camera.keyframe_insert("location", frame=frame)
        camera.location.x += 50
    empty_scene.frame_set(1)
    load(path, scale=10)
    empty_scene.frame_set(11)
    assert bounds(water) == pytest.approx(box(2) * 10, abs=0.02)
    assert camera.matrix_world.translation[:] == pytest.approx((7500, 2000, 200))


def test_the_artists_models_move_to_the_origin_too_but_keep_their_size(path, empty_scene):
    load(strip(path))
    rock = add_boat((700, 200, 10))
    load(path, move_to_origin=True)
    load(path, scale=2)
    assert np.add(rock.location, empty_scene["water_offset"]) == pytest.approx((700, 200, 10))
    assert rock.scale[:] == (1, 1, 1)


def test_a_copy_of_our_material_stays_the_artists_after_the_original_is_gone(path, tmp_path):
    load(strip(path))
    (water,) = waters()
    water.data.materials[0] = water.active_material.copy()
    water.active_material.name = "My Water"
    reopen(tmp_path / "saved.blend")
    load(path, clarity=5)
    assert waters()[0].active_material.name == "My Water"
    assert look_node(waters()[0].active_material).inputs["Clarity"].default_value == 1


@pytest.mark.parametrize("again", [{}, {"cells": (13, 3, 14, 3)}, {"join": True}])
def test_water_that_was_made_editable_stays_away_and_new_water_shows(path, again):
    load(strip(path))
    select(*waters())
    bpy.ops.water.make_editable()
    load(strip(path, cells=3), **again)
    for _ in range(2):
        lake, sea = sorted(waters(), key=lambda obj: obj["water_kind"], reverse=True)
        assert (lake["water_kind"], sea.visible_get(), sea.hide_render) == ("spline", True, False)
        assert bounds(sea)[:, 0] == pytest.approx((14 * CELL, 15 * CELL), abs=1e-3)
        bpy.ops.water.take_game_version()


def shining(lamp):
    return lamp.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.color[:]


def test_the_sun_keeps_its_size_and_its_light_at_a_new_scale(path, empty_scene):
    load(strip(path))
    sun = add_sky(empty_scene)
    sun.location = box(2)[0]
    noon = shining(sun)
    assert max(noon) > 0.5
    load(path, scale=0.1)
    assert (*sun.location, *sun.scale) == pytest.approx((*box(2)[0] / 10, 1, 1, 1), abs=1e-3)
    sun.scale = (0.1,) * 3
    assert shining(sun) == pytest.approx(noon, abs=1e-3)
    owners = (empty_scene.world.node_tree, sun.data, *helpers("soft sun"))
    assert all(c.driver.is_simple_expression for owner in owners for c in owner.animation_data.drivers)


@pytest.mark.parametrize("hour", [1, 12, 23])
@pytest.mark.parametrize("turn", [(1, 1, 1, 1), (-1, -1, 1, 1)])
def test_a_moved_sun_keeps_its_hour(empty_scene, hour, turn):
    set_hour(sun := add_sky(empty_scene), hour)
    transform_object(sun, translation((5, 0, 0)) @ np.diag(turn), set())
    assert hour_of(sun) == pytest.approx(hour, abs=1e-3)


def test_fog_follows_a_new_level(path):
    load(strip(path), underwater_fog=True)
    load(strip(path, height=1408.0))
    bpy.context.view_layer.update()
    assert bounds(*helpers("fog"))[1, 2] == pytest.approx(2 * LEVEL - 0.02, abs=1e-3)


def test_wakes_follow_a_new_scale(path, empty_scene):
    load(strip(path))
    boat = add_boat(box(2).mean(axis=0))
    boat.keyframe_insert("location", frame=1)
    boat.location.x += 0.3
    boat.keyframe_insert("location", frame=3)
    select(boat)
    empty_scene.frame_end, empty_scene.water_wakes.resolution = 3, 128
    bpy.ops.water.bake_wakes()
    load(path, scale=3)
    assert [get_modifier_input(item, "Units per Metre") for item in wake_modifiers(*waters())] == [3]


def test_removed_water_takes_its_fog_but_not_our_sun(path, empty_scene):
    load(strip(path), underwater_fog=True)
    (add_sky(empty_scene).parent,) = waters()
    remove_with_parts(waters())
    assert (len(helpers("sun")), len(helpers("moon")), len(helpers("fog"))) == (1, 1, 0)
