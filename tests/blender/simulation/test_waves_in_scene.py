from dataclasses import replace

import bmesh
import bpy
import numpy as np
import pytest
from builders.afloat import add_water, select, shown_vertices
from builders.waters import sheet
from support import plugins
from support.rendering import camera_above, glowing, render, square
from support.scene import area, helpers, waters

from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.data.meshes import read_attribute, write_attribute
from water_import.blender.nodes import Graph
from water_import.blender.simulation import wave_nodes
from water_import.blender.simulation.wave_nodes import wave_modifier
from water_import.blender.simulation.wave_settings import PRESETS
from water_import.blender.simulation.waves import add_waves
from water_import.blender.upkeep import catch_up
from water_import.blender.water import is_water
from water_import.model import finish
from water_import.simulate.waves import Waves


def give_waves(*objects, preset="SWELL", focus=(0, 0, 0), budget=4000):
    bpy.context.view_layer.update()
    return finish(add_waves(objects, replace(PRESETS[preset], vertex_budget=budget), np.array(focus, float)))


def shown(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data


def seam_of(obj, x):
    """The shown vertices whose still places lie on a line along Y, in order."""
    rest = read_attribute(shown(obj), "wave_rest")
    rows = np.flatnonzero(np.abs(rest[:, 0] - x) < 1e-3)
    return shown_vertices(obj)[rows[np.argsort(rest[rows, 1])]]


def worst_miss(obj):
    vertices = shown_vertices(obj)
    return np.abs(query_water(vertices).location - vertices).max()


@pytest.mark.parametrize(
    ("preset", "seconds"), [("SWELL", 10), ("SWELL", 3600), ("OCEAN", 10), ("OCEAN", 3600)]
)
def test_the_query_matches_the_evaluated_vertices_to_a_millimetre(empty_scene, preset, seconds):
    cell = add_water(sheet((0, 0), (58, 58)), depth=[0, 30, 0, 30])
    give_waves(cell, preset=preset)
    empty_scene.frame_set(24 * seconds)
    assert np.ptp(shown_vertices(cell)[:, 2]) > 0.1
    assert worst_miss(cell) < 1e-3


def test_waves_are_in_the_worlds_axes_and_metres_whatever_the_objects_matrix(empty_scene):
    plain = add_water(sheet((-20, -20), (20, 20)))
    give_waves(plain, budget=20_000)
    points = np.random.default_rng(0).uniform(-9, 9, (50, 3))
    expected = query_water(points, 2.0)
    plain.hide_set(True)
    other = add_water(sheet((-1, -1), (1, 1)), name="Other", water_scale=0.5)
    other.scale, other.rotation_euler.z = (8, -9, 3), 1.0
    give_waves(other, budget=20_000)
    empty_scene.frame_set(48)
    found = query_water(points / 2)
    assert found.location == pytest.approx(expected.location / 2, abs=1e-3)
    assert found.velocity == pytest.approx(expected.velocity / 2, abs=1e-3)
    assert worst_miss(other) < 1e-3


def test_a_wide_sea_is_refined_round_the_focus_within_the_budget(empty_scene):
    sea = add_water(sheet((-5000, -5000), (5000, 5000)))
    give_waves(sea, focus=(900, 0, 0), budget=20_000)
    vertices = shown_vertices(sea)
    distance = np.linalg.norm(vertices - (900, 0, 0), axis=1)
    assert 10_000 < len(vertices) <= 20_004
    assert np.ptp(vertices[distance < 30, 2]) > 0.1
    assert not vertices[distance > 1000, 2].any()
    assert worst_miss(sea) < 1e-3


def test_neighbouring_bodies_stay_joined_though_their_meshes_and_depths_differ():
    west = add_water(sheet((-400, 0), (0, 58)), depth=2.0)
    east = add_water(sheet((0, 0), (58, 58), cells=(3, 4)), name="East")
    give_waves(west, east, preset="OCEAN", focus=(30, 20, 0))
    first, second = seam_of(west, 0), seam_of(east, 0)
    assert len(first) > 20
    assert np.ptp(first[:, 2]) > 0.05
    assert first == pytest.approx(second, abs=1e-4)


def test_waves_go_to_all_pieces_of_a_water_and_to_no_other_water():
    middle, east = add_water(sheet((0, 0), (9, 9))), add_water(sheet((9, 0), (18, 9)), name="East")
    others = [
        add_water(sheet((30, 0), (39, 9)), name="Far"),
        add_water(sheet((0, 9), (9, 18), 2), name="High"),
    ]
    select(middle)
    bpy.ops.water.add_waves()
    assert wave_modifier(east).node_group == wave_modifier(middle).node_group
    assert not any(obj.modifiers for obj in others)
    select(east)
    bpy.ops.water.remove_waves()
    assert not any(obj.modifiers for obj in bpy.data.objects)


def test_a_piece_that_comes_later_joins_the_waves_unless_the_artist_takes_them_off(empty_scene):
    give_waves(west := add_water(sheet((-58, 0), (0, 58))), preset="OCEAN")
    east = add_water(sheet((0, 0), (58, 58)), name="East")
    catch_up(empty_scene)
    assert np.ptp(seam_of(east, 0)[:, 2]) > 0.5
    assert seam_of(east, 0) == pytest.approx(seam_of(west, 0), abs=1e-4)
    east.modifiers.remove(wave_modifier(east))
    catch_up(empty_scene)
    assert not east.modifiers


def test_an_imported_sea_and_its_horizon_move_as_one(tmp_path):
    import_water(plugins.bay(tmp_path / "Bay.esp"), ImportOptions(sky=False, scenery=False))
    (sea,), beyond = waters("Bay"), [obj for obj in helpers("horizon") if is_water(obj) and obj.visible_get()]
    select(sea)
    bpy.context.scene.cursor.location = (2 * plugins.CELL, 2 * plugins.CELL, 0)
    bpy.ops.water.add_waves(preset="OCEAN")
    own = seam_of(sea, 2 * plugins.CELL)
    assert np.ptp(own[:, 2]) > 0.1
    theirs = np.vstack([seam_of(obj, 2 * plugins.CELL) for obj in beyond])
    assert np.linalg.norm(own[:, None] - theirs, axis=2).min(axis=1).max() < 1e-3


def test_waves_keep_the_artists_mesh_and_follow_later_edits(empty_scene):
    water = add_water(sheet((0, 0), (20, 20), cells=(2, 2)))
    mesh = water.data
    water.shape_key_add(name="Basis")
    for point in (tide := water.shape_key_add(name="Tide")).data:
        point.co.z += 2
    tide.value = 1
    water.modifiers.new("Mine", "MIRROR")
    give_waves(water, preset="POND")
    assert (water.data, len(mesh.vertices)) == (mesh, 9)
    assert [modifier.name for modifier in water.modifiers] == ["Mine", "Fine Mesh", "Waves"]
    assert (area(water), shown_vertices(water)[:, 2].mean()) == pytest.approx((800, 2), rel=0.01)

    editable = bmesh.new()
    editable.from_mesh(mesh)
    bmesh.ops.delete(editable, geom=[v for v in editable.verts if v.co.x > 15], context="VERTS")
    editable.to_mesh(mesh)
    tide.value = 0.5
    for _ in ("at once", "refined again"):
        assert (area(water), shown_vertices(water)[:, 2].mean()) == pytest.approx((400, 1), rel=0.01)
        assert np.ptp(shown_vertices(water)[:, 2]) > 0.005
        catch_up(empty_scene)
    write_attribute(mesh, "mine", np.full(len(mesh.vertices), 0.5))
    mesh.update()
    bpy.context.view_layer.update()
    assert set(read_attribute(shown(water), "mine")) == {0.5}


def test_a_preset_reaches_every_body_that_shares_the_waves():
    first, second = (add_water(sheet((0, 0), (4, 4)), name=name) for name in "AB")
    give_waves(first, second)
    select(first)
    bpy.ops.water.add_waves(preset="OCEAN")
    assert second["water_max_wave_height"] == pytest.approx(5.08, abs=0.005)


def test_one_click_adds_waves_and_their_settings_reach_surface_query_and_bounds():
    pond = add_water(sheet((0, 0), (20, 20)))
    select()
    assert bpy.ops.water.add_waves() == {"FINISHED"}
    assert pond["water_max_wave_height"] == pytest.approx(0.508, abs=5e-4)
    low = shown_vertices(pond)[:, 2].std()
    settings = wave_modifier(pond).node_group.water_waves
    settings.scale, settings.height_offset = 0.3, 1.0
    assert pond["water_max_wave_height"] == pytest.approx(2.524, abs=2e-3)
    assert shown_vertices(pond)[:, 2].std() == pytest.approx(3 * low, rel=1e-3)
    assert worst_miss(pond) < 1e-3
    wave_modifier(pond).show_viewport = False
    assert query_water((5, 5, 0)).location[0, 2] == 0


def test_refining_carries_attributes_uvs_and_materials():
    positions, triangles = sheet((0, 0), (20, 20))
    water = add_water((positions, triangles), flow=positions[:, :2] / 10)
    water.data.uv_layers.new().uv.foreach_set("vector", (positions[triangles.ravel(), :2] / 20).ravel())
    for name in "AB":
        water.data.materials.append(bpy.data.materials.new(name))
    water.data.polygons[1].material_index = 1
    give_waves(water, budget=500)
    data, points = shown(water), read_attribute(shown(water), "wave_rest")
    assert len(points) > 100
    assert read_attribute(data, "flow") == pytest.approx(points / 10, abs=1e-5)
    corners = points[[loop.vertex_index for loop in data.loops], :2]
    assert np.array([uv.vector for uv in data.uv_layers.active.uv]) == pytest.approx(corners / 20, abs=1e-5)
    assert all(
        data.materials[face.material_index].name
        == "AB"[int(np.diff(points[list(face.vertices), :2].mean(axis=0))[0] > 0)]
        for face in data.polygons
    )


def test_removing_waves_leaves_only_the_mesh_with_what_was_painted_since():
    water = add_water(sheet((0, 0), (20, 20)))
    plain = water.data
    give_waves(water)
    give_waves(water, preset="LAKE")
    write_attribute(water.data, "depth", np.full(len(water.data.vertices), 7.0))
    select(water)
    bpy.ops.water.remove_waves()
    assert list(bpy.data.meshes) == [plain] == [water.data]
    assert read_attribute(plain, "depth").tolist() == [7] * 4
    assert not water.modifiers
    assert "water_max_wave_height" not in water
    assert not [tree for tree in bpy.data.node_groups if tree.name.startswith(("Water Waves", "Water Short"))]


def test_a_cancelled_refinement_leaves_nothing():
    bodies = [add_water(sheet((0, 0), (9, 9)), name=name) for name in "AB"]
    steps = add_waves(bodies, PRESETS["SWELL"], np.zeros(3))
    while len(bpy.data.meshes) == 2:
        next(steps)
    steps.close()
    assert len(bpy.data.meshes) == 2
    assert not any(body.modifiers for body in bodies)


def test_the_bump_holds_as_much_of_each_wave_as_the_mesh_is_too_coarse_for(empty_scene):
    lengths, headings = np.array([4, 9, 20, 6.5]), np.radians([0, 50, 130, 260])
    vectors = 2 * np.pi / lengths[:, None] * np.column_stack([np.cos(headings), np.sin(headings)])
    heights, phases, frequencies = np.array([[0.1, 0.2, 0.3, 0.15], [0.3, 1, 2, 4], [0.6, 0.4, 0.3, 0.5]])
    table = wave_nodes.new_table()
    wave_nodes.write_table(table, Waves(vectors, heights, np.zeros(4), phases, frequencies, mask_depth=0))
    graph = Graph((material := glowing(0)).node_tree)
    height = graph.node("ShaderNodeGroup", node_tree=table[wave_nodes.BUMP]).out.z
    graph.link((height + 1).output, material.node_tree.nodes["Emission"].inputs[0])
    values = {wave_nodes.REST: (3, -2, 0), wave_nodes.DETAIL: (1, 1, table[wave_nodes.NUMBER])}
    square("Water", material=material, **values)
    camera_above()
    empty_scene.frame_set(36)
    # Cells of 1 m hold nothing of a wave of 8 m, and all of one of 10 m.
    shares = np.array([1, 0.5, 0, 1])
    expected = shares * heights @ np.cos(vectors @ (3, -2) + phases - 2 * np.pi * frequencies * 1.5)
    assert render(4, 1).mean() - 1 == pytest.approx(expected, abs=1e-3)
    assert abs(expected) > 0.05
