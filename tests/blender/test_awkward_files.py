"""Names, paths and disks that must not end in a traceback or a broken file."""

import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from builders import creation, unreal
from support import plugins
from support.scene import waters

from water_import.blender import import_water
from water_import.cli import main

NAME = "../a\"b'\nv 9 9 9\n\x1b[31m$(x)\\"


@pytest.fixture
def odd(tmp_path):
    world = creation.World(0x900, NAME, water_type=0x800).add(0x1000, (0, 0))
    water = creation.water(0x800, NAME, creation.fallout4_visual(), name=NAME)
    return creation.write(tmp_path / "Odd.esp", creation.plugin("fallout4", water, world))


def test_a_name_adds_no_line_to_an_obj_and_no_file_outside_its_folder(odd, tmp_path, capfd):
    out = tmp_path / "湾 ж" / "湖 #1 'x'.obj"
    assert main(["convert", str(odd), "-o", str(out), "--no-horizon"]) == 0
    assert "\x1b" not in "".join(capfd.readouterr())
    assert sorted(tmp_path.iterdir()) == [odd, out.parent]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.obj_import(filepath=str(out))
    (water,) = bpy.data.objects
    assert len(water.data.vertices) == 4
    assert sum(face.area for face in water.data.polygons) == pytest.approx(plugins.CELL**2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep file names in Unicode")
def test_file_names_that_are_not_utf_8(operators, tmp_path):
    name = os.fsdecode(b"caf\xe9")
    (tmp_path / f"{name}.t3d").write_text(unreal.level(unreal.actor()))
    import_water(tmp_path / f"{name}.t3d")
    import_water(plugins.bay(tmp_path / f"{name}.esp", pond=False))
    import_water(tmp_path / f"{name}.esp")
    assert sorted(obj["water_kind"] for obj in waters()) == ["cell", "spline"]


def run_with_small_disk(folder, options, *arguments, **variables):
    """Run a command that alone sees a memory disk on this folder."""
    folder.mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {options} tmpfs "$0" && exec "$@"', folder]
    if sys.platform != "linux" or subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("this user cannot mount a memory disk")
    command = [*mounted, sys.executable, "-m", "water_import", *arguments]
    root, environment = Path(__file__).parents[2], {**os.environ, **variables}
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.slow
@pytest.mark.parametrize("extension", ["obj", "glb"])
def test_a_full_disk_for_temporary_files_leaves_the_old_output(bay, tmp_path, extension):
    (out := tmp_path / f"bay.{extension}").write_text("earlier")
    small = tmp_path / "small"
    result = run_with_small_disk(small, "size=420k", "convert", bay, "-o", out, TMPDIR=str(small))
    assert result.returncode == 1
    assert "No space left on device" in result.stderr
    assert "Traceback" not in result.stderr
    assert out.read_text() == "earlier"


@pytest.mark.parametrize(("options", "cause"), [("ro", "Read-only"), ("size=4k,nr_inodes=1", "No space")])
def test_a_folder_that_cannot_be_written_is_named(bay, tmp_path, options, cause):
    picture = tmp_path / "small" / "map.png"
    result = run_with_small_disk(picture.parent, options, "inspect", bay, "--map", picture)
    assert result.returncode == 1
    assert f"Error: {picture}: cannot be written ({cause}" in result.stderr
