import bpy
import numpy as np
import pytest
from builders import creation as build
from support.godot import gltf_document
from support.lakes import LEVEL, mesh_of, terrain
from support.scenery import ROCK, write_shore

from water_import.blender.data.meshes import corner_vertices, write_attribute, write_uv
from water_import.blender.export.simplifying import simplify_ground, simplify_water
from water_import.cli import main
from water_import.model import Mesh, finish
from water_import.simulate.solids import Solid


def triangles_in(path):
    document = gltf_document(path)
    parts = (part for mesh in document["meshes"] for part in mesh["primitives"])
    return sum(document["accessors"][part["indices"]]["count"] for part in parts) // 3


def errors(before, after, name=None):
    """At every vertex that the mesh had: of the height, or of an attribute."""
    old, new = (mesh.attributes[name] if name else mesh.positions[:, 2] for mesh in (before, after))
    point, found, _ = Solid(np.column_stack([after.positions[:, :2], new]), after.triangles).crossings(
        before.positions
    )
    assert len(set(point)) == len(old)
    return np.abs(found - old[point]) - 1e-5, old[point]


def test_convert_simplifies_unless_told_not_to(tmp_path, bay):
    for name, flags in (("light", []), ("whole", ["--no-simplify"])):
        assert main(["convert", str(bay), "-o", str(tmp_path / f"{name}.glb"), *flags]) == 0
    shown = [obj for obj in bpy.context.visible_objects if obj.type == "MESH"]
    whole = sum(len(obj.data.polygons) for obj in shown)
    assert triangles_in(tmp_path / "light.glb") * 10 < triangles_in(tmp_path / "whole.glb") == whole


def test_a_batch_passes_the_flag_on(tmp_path, bay, capfd):
    assert (
        main(["batch", str(bay), "-o", str(tmp_path), "--format", "tscn", "--no-simplify", "--dry-run"]) == 0
    )
    assert "--no-simplify" in capfd.readouterr().out


@pytest.mark.parametrize("mirror", [1, -1])
def test_ground_keeps_its_stated_error_its_slots_and_its_uvs(mirror):
    ground = terrain(lambda x, y: LEVEL + x / 2 + np.sin(y / 9), 60, 60)
    ground.scale.x = mirror
    before = mesh_of(ground)
    ground.data.materials.append(None)
    ground.data.polygons.foreach_set("material_index", [face.center.y > 0 for face in ground.data.polygons])
    write_uv(ground.data, "UVMap", before.positions[corner_vertices(ground.data), :2] / 60)
    sea = Mesh(np.array([(-99, -99, LEVEL), (99, -99, LEVEL), (0, 99, LEVEL)]), np.array([[0, 1, 2]]))
    finish(simplify_ground(ground, [sea]))
    after = mesh_of(ground)
    error, height = errors(before, after)
    assert (error <= np.maximum(0.005, np.abs(height - LEVEL) / 100)).all()
    assert len(after.positions) < len(before.positions) / 5
    assert all(face.material_index == (face.center.y > 0) for face in ground.data.polygons)
    uv = np.array([corner.uv for corner in ground.data.uv_layers["UVMap"].data])
    assert uv == pytest.approx(after.positions[corner_vertices(ground.data), :2] / 60, abs=1e-6)


def test_flat_water_keeps_its_depth_and_foam():
    water = terrain(LEVEL, 60, 60)
    x, y, _ = mesh_of(water).positions.T
    write_attribute(water.data, "depth", 6 - np.hypot(x, y) / 4)
    write_attribute(water.data, "foam", (np.hypot(x - 9, y) < 2) * 1.0)
    before = mesh_of(water, "depth", "foam")
    finish(simplify_water(water))
    after = mesh_of(water, "depth", "foam")
    error, depth = errors(before, after, "depth")
    assert (error <= np.maximum(0.005, np.abs(depth) / 100)).all()
    assert errors(before, after, "foam")[0].max() <= 0.01
    assert len(after.positions) < len(before.positions) / 3


@pytest.mark.parametrize("extension", ["glb", "fbx"])
def test_a_repeated_model_is_written_once(tmp_path, extension):
    source = write_shore(tmp_path, [build.reference(0x910 + at, ROCK, (700 * at, 700, 0)) for at in range(3)])
    path = tmp_path / f"shore.{extension}"
    assert main(["convert", str(source), "--scenery", "-o", str(path)]) == 0
    bpy.ops.wm.read_homefile(use_empty=True)
    load = {"glb": bpy.ops.import_scene.gltf, "fbx": bpy.ops.import_scene.fbx}
    load[extension](filepath=str(path))
    rocks = [mesh for mesh in bpy.data.meshes if "rock" in mesh.name.lower()]
    assert len(rocks) == 1


@pytest.mark.slow
def test_the_sea_of_ghosts_is_under_twenty_megabytes(samples, tmp_path):
    path = tmp_path / "sea.glb"
    assert main(["convert", str(samples / "creation-engine/skyrim/SeaofGhosts.esp"), "-o", str(path)]) == 0
    assert any(node["extras"].get("water_helper") == "ground" for node in gltf_document(path)["nodes"])
    assert path.stat().st_size < 20e6
