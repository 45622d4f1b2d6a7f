"""The files of a Godot scene, read without Godot."""

import re
from base64 import b64decode

import bpy
import numpy as np
import pytest
from builders import creation as build
from support import plugins
from support.edits import add_exclusion
from support.godot import SceneFile, covers, floats, gltf_document, on_blender_axes
from support.lakes import BOW_TIE, LEVEL, circle, lake, square, terrain
from support.scene import select, snapshot, waters
from support.scenery import FALL, MIDDLE, ROCK, write_shore

from water_import.blender import import_water
from water_import.blender.bodies.drawn.physics import build_navigation
from water_import.blender.bodies.drawn.terrain import pause_carving
from water_import.blender.export.colors import DEPTHS
from water_import.blender.export.godot.preview import preview_text
from water_import.blender.export.names import without_godot_hint
from water_import.blender.materials import look_node, shading_of
from water_import.blender.shots.sky import add_sky
from water_import.blender.shots.sun import set_time_of_day
from water_import.blender.simulation.wave_nodes import read_table, wave_modifier
from water_import.cli import main
from water_import.model.color import linear_of
from water_import.model.mesh import triangle_areas


@pytest.fixture(autouse=True)
def empty_scene(file_with_groups):
    bpy.ops.wm.open_mainfile(filepath=file_with_groups, load_ui=False)
    return bpy.context.scene


def exported(path, **options):
    assert bpy.ops.export_scene.water_godot(filepath=str(path), **options) == {"FINISHED"}
    return SceneFile(path)


def ramp(scene, name):
    image = scene.resource(
        scene.resource(scene.of_type("ShaderMaterial")[0][f"shader_parameter/{name}"])["image"]
    )
    return linear_of(np.frombuffer(b64decode(image["data"].split('"')[1]), np.uint8).reshape(-1, 3) / 255)


def test_convert_writes_the_water_in_place_with_all_that_it_names(tmp_path, bay):
    path = tmp_path / "out" / "my bay.tscn"
    assert main(["convert", str(bay), "-o", str(path), "--no-horizon"]) == 0
    scene = SceneFile(path)
    named = {one["path"] for one in scene.sections if one["tag"] == "ext_resource"}
    assert {"my bay_files/water.gd", "my bay_files/water.gdshader", "my bay_files/ground.glb"} <= named
    assert all((path.parent / name).is_file() for name in named)
    (area,), (surface,) = scene.of_type("Area3D"), scene.of_type("MeshInstance3D")
    origin = floats(area["transform"])[9:]
    assert origin == pytest.approx(-floats(surface["transform"])[9:])
    positions, triangles, customs = scene.mesh(surface["mesh"])
    low, high = np.array([(2, 1), (5, 3)]) * plugins.CELL
    assert positions.min(axis=0) == pytest.approx([*low, plugins.LEVEL], abs=0.01)
    assert triangle_areas(positions, triangles).sum() == pytest.approx(6 * plugins.CELL**2, rel=1e-4)
    assert customs[:, 2].max() == pytest.approx(640 * plugins.UNIT, abs=0.01)
    solids = on_blender_axes([floats(shape["points"]) for shape in scene.of_type("ConvexPolygonShape3D")])
    solids += on_blender_axes(origin)
    assert solids.max(axis=0) == pytest.approx([*high, plugins.LEVEL], abs=0.01)
    assert solids.min(axis=0) == pytest.approx([*low, plugins.LEVEL - 640 * plugins.UNIT], abs=0.01)
    assert not scene.of_type("StaticBody3D")
    (ground,) = gltf_document(path.parent / "my bay_files" / "ground.glb")["nodes"]
    assert ground["name"].endswith("-col")


def test_the_colours_are_the_looks_with_the_artists_changes(operators, tmp_path):
    source = plugins.bay(tmp_path / "Bay.esp", pond=False, shallow=(20, 150, 60), deep=(10, 40, 120))
    law = shading_of(import_water(source).looks[0]).color_at(DEPTHS)[8:]
    (node,) = (look_node(obj.active_material) for obj in waters("Bay"))
    # The formula for flat views leaves silt out.
    node.inputs["Silt Amount"].default_value = 0
    plain = exported(tmp_path / "plain.tscn")
    assert ramp(plain, "own_color")[8:] == pytest.approx(law[:, :3] * law[:, 3:], abs=0.03)
    assert ramp(plain, "passed_light")[8:, 1] == pytest.approx(1 - law[:, 3], abs=0.08)
    node.inputs["Tint"].default_value = (1, 1, 0.5, 1)
    tinted = ramp(exported(tmp_path / "tinted.tscn"), "own_color")
    assert tinted[-1] == pytest.approx(law[-1, :3] * (1, 1, 0.5), abs=0.02)


def test_navigation_keeps_its_cost_meets_the_land_and_leaves_out_exclusions(operators, tmp_path, empty_scene):
    water = lake(circle(15, count=32), on=[terrain(LEVEL + 0.3, 60, 30)], depth=1.0)
    build_navigation(water)["nav_cost"] = 7
    add_exclusion(empty_scene, (5, 0, LEVEL), (4, 4, 4))
    scene = exported(tmp_path / "lake.tscn")
    (cost, *sheet), (land_cost, *land) = scene.navigation("Bodies/Lake"), scene.navigation(".")
    assert (cost, land_cost) == (7, 1)
    assert sheet[0][:, 2] == pytest.approx(LEVEL, abs=0.01)
    assert [covers(*sheet, x, 0.1) for x in (0, 2.7, 3.3, 6.7, 7.3, 20)] == [
        True,
        True,
        False,
        False,
        True,
        False,
    ]
    assert [covers(*land, x, 0.1) for x in (0, 5, 20)] == [False, False, True]
    assert len({*map(tuple, sheet[0])} & {*map(tuple, land[0])}) > 10
    assert len(scene.of_type("Node3D")[0]["exclusions"].split(",")) == 1


def test_waves_reach_the_shader_and_the_script_on_a_surface_at_rest(operators, tmp_path):
    water = lake(square(10))
    select(water.surface)
    bpy.ops.water.add_waves(preset="LAKE")
    waves = read_table(wave_modifier(water.surface).node_group)
    scene = exported(tmp_path / "lake.tscn")
    (material,), (area,) = scene.of_type("ShaderMaterial"), scene.of_type("Area3D")
    table = floats(material["shader_parameter/waves"]).reshape(-1, 4)
    assert table[:, :3] == pytest.approx(np.column_stack([waves.vector * (1, -1), waves.amplitude]))
    assert area["metadata/waves"] == material["shader_parameter/waves"]
    assert scene.mesh(area["metadata/still_water"])[0][:, 2] == pytest.approx(LEVEL, abs=1e-4)


def test_scenery_is_solid_and_written_once_whatever_it_is_named(operators, tmp_path):
    rocks = [build.reference(0x910 + at, ROCK, (700 + 700 * at, 700, 0)) for at in range(2)]
    source = write_shore(tmp_path, [*rocks, build.reference(0x920, FALL, MIDDLE)])
    bpy.ops.import_scene.game_water(filepath=str(source), scenery=True, horizon=False)
    rock = next(
        obj for obj in bpy.data.objects if obj.get("water_helper") == "scenery" and obj.data.users > 1
    )
    rock.name, rock.data.name, rock.active_material.name = "Rock_noimp", "Rock_col", "Rock_alpha"
    before = snapshot(), len(rock.active_material.node_tree.nodes), set(bpy.data.images.keys())
    scene = exported(tmp_path / "shore.tscn")
    assert (snapshot(), len(rock.active_material.node_tree.nodes), set(bpy.data.images.keys())) == before
    document = gltf_document(tmp_path / "shore_files" / "scenery.glb")
    assert [node["name"][-4:] for node in document["nodes"]] == ["-col"] * 3, "one rock is the waterfall's"
    assert len(document["meshes"]) == 2
    assert {"Rock col", "Rock alpha"} <= {
        part["name"] for part in (*document["meshes"], *document["materials"])
    }
    assert document["images"]
    assert len(scene.of_type("BoxShape3D")) == 1, "the waterfall's area"


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("Pond_col", "Pond col"),
        ("Pond-NavMesh.001", "Pond NavMesh.001"),
        ("Mill_wheel_02", "Mill wheel_02"),
        ("A$rigid thing", "A rigid thing"),
        ("Protocol", "Protocol"),
        ("Pond_cold", "Pond_cold"),
    ],
)
def test_a_name_loses_only_what_godot_would_act_on(name, safe):
    assert without_godot_hint(name) == safe


def test_the_artists_scene_stays_as_it_was(operators, tmp_path, empty_scene):
    empty_scene.unit_settings.scale_length = 0.01
    ground = terrain(400, 6000, 20)
    water = lake(square(2000), on=[ground], level=300, name='A "b"/c\\')
    pause_carving(water, True)
    empty_scene.frame_set(17)
    select(ground)
    bpy.ops.object.mode_set(mode="EDIT")
    before = snapshot()
    scene = exported(tmp_path / "lake.tscn")
    assert (snapshot(), bpy.context.mode, bpy.context.selected_objects) == (before, "EDIT_MESH", [ground])
    assert (list(bpy.data.scenes), empty_scene.frame_current) == ([bpy.context.scene], 17)
    (area,) = scene.of_type("Area3D")
    assert area["name"] == "A _b__c_"
    positions, _, customs = scene.mesh(area["metadata/still_water"])
    assert positions.max(axis=0) == pytest.approx([10, 10, 3], abs=0.01)
    assert customs[:, 4].max() > 1, "the carving was paused, not removed"


def test_a_refusal_leaves_the_old_file(operators, tmp_path):
    path = tmp_path / "old.tscn"
    path.write_text("old")
    with pytest.raises(RuntimeError, match="no visible water"):
        exported(path)
    lake(square(10)).surface["nav_cost"] = "dear"
    with pytest.raises(RuntimeError, match="nav_cost must be a number"):
        exported(path)
    with pytest.raises(RuntimeError, match=r"must end in \.tscn"):
        exported(tmp_path / "lake.glb")
    lake(BOW_TIE + 50)
    with pytest.raises(RuntimeError, match="crosses itself"):
        exported(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("time", ["Day", "Sunset", "Night"])
def test_the_preview_is_lit_at_any_time_of_day(empty_scene, time):
    set_time_of_day(add_sky(empty_scene), time)
    text = preview_text(empty_scene, np.array([(0, 0, 0), (9, 9, 0)])).encoded().decode()
    color = re.search(r"light_color = Color\((.*)\)", text)[1].split(",")[:3]
    assert max(map(float, color)) > 0.2
