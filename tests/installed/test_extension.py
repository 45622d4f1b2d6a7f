import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import plugins

pytestmark = pytest.mark.binary

ROOT = Path(__file__).parents[2]
USE_PUBLIC_NAMES = """
import sys, bpy
from bl_ext.user_default import water_import as extension
report = extension.import_water([sys.argv[-1]], extension.ImportOptions(worlds=["Bay"]))
answer = extension.query_water([(150, 100, 0)], depth=True)
print("level", round(float(answer.location[0][2]), 2), "bodies", len(report.bodies))
"""


@pytest.fixture
def bay(tmp_path):
    return plugins.bay(tmp_path / "Bay.esp")


def test_the_zip_holds_the_product_and_nothing_else(built_zip):
    with zipfile.ZipFile(built_zip) as archive:
        tops = {name.partition("/")[0] for name in archive.namelist()}
    assert tops == {
        "__init__.py",
        "blender_manifest.toml",
        "water_import",
        "icons",
        "LICENSE",
        "README.md",
        "CHANGELOG.md",
        "pyproject.toml",
    }


def test_the_installed_zip_converts_and_renders(blender, bay, tmp_path):
    small = ("--preview", tmp_path / "bay.png", "--preview-size", 32, 18, "--samples", 1)
    result = blender.water_import("convert", bay, "-o", tmp_path / "bay.blend", *small, "--json")
    assert {body["world"] for body in json.loads(result.stdout)["bodies"]} == {"Bay", "Pond"}
    assert (tmp_path / "bay.png").read_bytes()[1:4] == b"PNG"
    assert (tmp_path / "bay.blend").stat().st_size > 100_000


def test_the_installed_zip_writes_a_godot_scene_with_its_script_and_shader(blender, bay, tmp_path):
    blender.water_import("convert", bay, "--world", "Pond", "-o", tmp_path / "pond.tscn")
    assert {"water.gd", "water.gdshader"} <= {file.name for file in (tmp_path / "pond_files").iterdir()}


def test_the_command_passes_on_its_exit_status(blender, tmp_path):
    assert "no such file" in blender.water_import("inspect", tmp_path / "Gone.esp", status=1).stderr
    blender.water_import("convert", status=2)


def test_a_blender_without_usd_says_so(blender, bay, tmp_path):
    asked = blender.run("--background", "--python-expr", "import bpy; print(bpy.app.build_options.usd)")
    if "True" in asked.stdout:
        pytest.skip("this Blender has USD")
    result = blender.water_import("convert", bay, "-o", tmp_path / "bay.usdc", status=1)
    assert "bay.usdc: this Blender was built without USD" in result.stderr


def test_a_batch_inside_blender(blender, bay, tmp_path):
    # A relocated Linux build takes its loader for itself, so it must be named.
    flags = ("--world", "Pond", "--format", "obj", "--blender", blender.path)
    blender.water_import("batch", bay, "-o", tmp_path, *flags)
    assert "o PondWater" in (tmp_path / "Bay-Pond.obj").read_text()


def test_a_zip_of_the_repository_installs_and_offers_the_public_names(bare_blender, bay, tmp_path):
    archive = tmp_path / "water-import-main.zip"
    subprocess.run(
        ["git", "archive", "--prefix=water-import-main/", "-o", archive, "HEAD"], cwd=ROOT, check=True
    )
    bare_blender.install(archive)
    result = bare_blender.run("--background", "--python-expr", USE_PUBLIC_NAMES, "--", bay)
    assert f"level {plugins.LEVEL:.2f} bodies 1" in result.stdout
    assert "policy" not in (result.stdout + result.stderr).lower()


def test_convert_uses_an_installed_blender_that_lacks_the_extension(executable, bay, tmp_path):
    command = [sys.executable, "-m", "water_import", "convert", bay, "-o", tmp_path / "bay.blend", "--json"]
    result = subprocess.run([*command, "--blender", executable], cwd=ROOT, capture_output=True, check=True)
    assert len(json.loads(result.stdout)["bodies"]) == 2
    assert (tmp_path / "bay.blend").exists()
