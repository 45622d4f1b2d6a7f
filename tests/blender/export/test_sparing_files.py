"""Conversions, batches and exports replace nobody's work, and call nothing fresh that is not."""

import json
import os

import bpy
import pytest
from builders import creation
from support import plugins
from support.rendering import read_pixels
from support.scenery import ROCK, write_shore

from water_import.blender import ImportOptions, import_water
from water_import.cli import main


def command(*words):
    return main(list(map(str, words)))


@pytest.mark.parametrize(
    ("name", "flags", "status"), [("a.glb", [], 1), ("a.blend", [], 1), ("a.tscn", ["--skip-empty"], 0)]
)
def test_without_water_nothing_is_written(bay, tmp_path, name, flags, status):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("good")
    assert (
        command("convert", bay, "-o", out / name, "--preview", out / "a.png", "--name", "Bey", *flags)
        == status
    )
    assert [(file.name, file.read_text()) for file in out.iterdir()] == [(name, "good")]


def test_a_mod_of_water_types_alone_gives_swatches_in_a_blend_and_nothing_else(tmp_path):
    water = creation.water(0x800, "Murky", creation.fallout4_visual())
    source = creation.write(tmp_path / "Types.esp", creation.plugin("fallout4", water))
    assert [command("convert", source, "-o", tmp_path / name) for name in ("a.glb", "a.blend")] == [1, 0]
    assert [file.name for file in tmp_path.glob("a.*")] == ["a.blend"]


def test_without_a_sky_the_file_has_a_camera_and_the_preview_is_still_lit(bay, tmp_path):
    preview = ("--preview", tmp_path / "a.png", "--preview-size", 16, 8, "--samples", 1)
    assert command("convert", bay, "-o", tmp_path / "a.blend", "--no-sky", *preview) == 0
    assert read_pixels(tmp_path / "a.png").mean() > 0.1
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert (bool(bpy.context.scene.camera), bpy.context.scene.world, len(bpy.data.lights)) == (True, None, 0)


def test_an_obj_finds_its_materials_beside_those_of_someone_else(bay, tmp_path):
    theirs = [tmp_path / "bay.mtl", tmp_path / "bay_obj_textures" / "ripples.png"]
    for file in theirs:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
    assert command("convert", bay, "-o", tmp_path / "bay.obj", "--no-horizon") == 0
    assert [file.read_text() for file in theirs] == ["mine"] * 2
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.obj_import(filepath=str(tmp_path / "bay.obj"))
    assert len(bpy.data.images) >= 2
    assert all(image.size[0] for image in bpy.data.images)


def test_an_edited_script_survives_the_next_godot_export(operators, bay, tmp_path):
    import_water(bay)
    operators.export_scene.water_godot(filepath=str(tmp_path / "water.tscn"))
    (script := tmp_path / "water_files" / "floating.gd").write_text("mine")
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.get("water_helper") == "ground"])
    operators.export_scene.water_godot(filepath=str(tmp_path / "water.tscn"))
    assert script.read_text() == "mine"
    assert not (tmp_path / "water_files" / "ground.glb").exists()


@pytest.mark.slow
def test_a_batch_goes_by_the_content_of_its_inputs_and_all_its_outputs(tmp_path, capfd):
    source, out = write_shore(tmp_path, [creation.reference(0x910, ROCK, (700, 700, 0))]), tmp_path / "out"

    def status(*flags):
        capfd.readouterr()
        command("batch", source, "-o", out, "--format", "obj", "--no-horizon", "--json", *flags)
        (job,) = json.loads(capfd.readouterr().out)["jobs"]
        return job["status"]

    def would_run():
        command("batch", source, "-o", out, "--format", "obj", "--no-horizon", "--dry-run")
        return bool(capfd.readouterr().out)

    assert status() == "converted"
    os.utime(source, (0, 0))
    assert status() == "up to date"
    texture, library = next(out.glob("*_textures/*.png")), next(out.glob("*.mtl"))
    for file in (source, next(tmp_path.rglob("*.nif")), next(tmp_path.rglob("*.dds"))):
        content, dates = file.read_bytes(), file.stat()
        file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        os.utime(file, ns=(dates.st_atime_ns, dates.st_mtime_ns))
        assert would_run(), file
        file.write_bytes(content)
    assert not would_run()
    texture.unlink()
    assert would_run()
    library.write_text("mine")
    assert (status(), library.read_text()) == ("failed", "mine")
    assert status("--overwrite") == "converted"
    assert texture.exists()
    assert "newmtl" in library.read_text()


def looks_in(library):
    with bpy.data.libraries.load(str(library), assets_only=True) as (source, _):
        return sorted(source.materials)


def test_save_looks_adds_to_a_library(operators, tmp_path):
    def project(name, clarity):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        import_water(
            plugins.bay(tmp_path / "Bay.esp", pond=False), ImportOptions(clarity=clarity, ground=False)
        )
        if name:
            bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / name))
        operators.water.save_looks(filepath=str(library))
        return looks_in(library)

    library = tmp_path / "Looks.blend"
    (own := bpy.data.materials.new("Mine")).asset_mark()
    bpy.data.libraries.write(str(library), {own, bpy.data.objects.new("Boat", bpy.data.meshes.new("Hull"))})
    assert project("one.blend", 1) == ["BayWater", "Mine"]
    assert project("one.blend", 2) == ["BayWater", "Mine"], "a project renews its own look"
    assert project("", 2) == ["BayWater", "Mine"], "the same look is not doubled"
    assert project("two.blend", 3) == ["BayWater", "BayWater.001", "Mine"]
    bpy.ops.wm.open_mainfile(filepath=str(library))
    assert bpy.data.objects["Boat"].data.name == "Hull"
    assert all(bpy.data.materials[name].preview.image_size[0] for name in ("BayWater", "BayWater.001"))


def test_save_looks_leaves_a_file_that_it_cannot_read(operators, bay, tmp_path):
    (library := tmp_path / "Looks.blend").write_text("not a library")
    import_water(bay, ImportOptions(worlds="Pond"))
    with pytest.raises(RuntimeError, match="is no library"):
        operators.water.save_looks(filepath=str(library))
    assert library.read_text() == "not a library"
