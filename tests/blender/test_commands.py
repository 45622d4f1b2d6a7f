import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from support import plugins
from support.rendering import read_pixels
from support.scene import waters

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "water_import"]


def run(*arguments):
    command = [*COMMAND, *map(str, arguments)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert "Traceback" not in result.stderr
    return result


def statuses(result):
    return {
        (Path(job["source"]).name, job["world"]): job["status"] for job in json.loads(result.stdout)["jobs"]
    }


def test_convert_prints_only_json_and_exits_cleanly(bay, tmp_path):
    result = run("convert", bay, "-o", tmp_path / "Бухта 湾" / "bay #1.glb", "--json")
    assert result.returncode == 0
    assert len(json.loads(result.stdout)["bodies"]) == 2
    assert "choose with --world" in result.stderr
    assert [file.name for file in (tmp_path / "Бухта 湾").iterdir()] == ["bay #1.glb"]


def test_a_failed_convert_keeps_the_existing_output(tmp_path):
    (tmp_path / "Cut.esp").write_bytes(b"TES4")
    (tmp_path / "sea.blend").write_text("earlier")
    result = run(
        "convert", tmp_path / "Cut.esp", "-o", tmp_path / "sea.blend", "--preview", tmp_path / "sea.png"
    )
    assert result.returncode == 1
    assert (tmp_path / "sea.blend").read_text() == "earlier"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["Cut.esp", "sea.blend"]


@pytest.mark.slow
def test_the_sea_of_ghosts_preview_shows_sky_shore_and_rippled_sea(samples, tmp_path):
    sources = [
        samples / "creation-engine/skyrim" / name for name in ("SunHelmSurvival.esp", "SeaofGhosts.esp")
    ]
    small = ("--preview-size", 160, 90, "--samples", 8)
    assert (
        run(
            "convert", *sources, "-o", tmp_path / "sea.blend", "--preview", tmp_path / "sea.png", *small
        ).returncode
        == 0
    )
    pixels = read_pixels(tmp_path / "sea.png")
    red, blue = pixels[..., 0], pixels[..., 2]
    assert pixels[-5:].mean() > 0.5, "sky"
    assert 0.05 < (red > blue).mean() < 0.5, "land"
    sea = (blue > red * 1.2)[:40]
    assert sea.mean() > 0.4
    assert np.abs(np.diff(blue[:41], axis=0))[sea].mean() > 0.01, "ripples"
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "sea.blend"))
    assert {obj["water_world"] for obj in waters() if obj.visible_get()} == {"DESSeaofGhosts"}


@pytest.mark.slow
def test_a_batch_goes_on_after_failure_skips_what_is_done_and_spares_other_files(tmp_path):
    first, second = plugins.bay(tmp_path / "A.esp"), plugins.bay(tmp_path / "B.esp", pond=False)
    (tmp_path / "Bad.esp").write_bytes(b"TES4")
    (out := tmp_path / "out").mkdir()
    (out / "A-Pond.glb").write_text("the artist's")
    batch = ("batch", tmp_path / "Bad.esp", first, second, "-o", out, "--format", "glb", "--json")

    result = run(*batch)
    expected = {("Bad.esp", ""): "failed", ("A.esp", "Pond"): "failed"}
    assert statuses(result) == expected | {("A.esp", "Bay"): "converted", ("B.esp", "Bay"): "converted"}
    assert result.returncode == 1
    assert (out / "A-Pond.glb").read_text() == "the artist's"
    assert json.loads((out / "water-import-report.json").read_text()) == json.loads(result.stdout)

    plugins.bay(second, pond=False, depth=50.0)
    assert statuses(run(*batch)) == expected | {("A.esp", "Bay"): "up to date", ("B.esp", "Bay"): "converted"}
    result = run("batch", first, "-o", out, "--format", "glb", "--overwrite")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "1 up to date, 1 converted")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="kills a process group")
def test_a_killed_batch_leaves_no_broken_file_and_can_be_finished(tmp_path):
    sources = [plugins.bay(tmp_path / f"{name}.esp") for name in "AB"]
    batch = [*map(str, ("batch", *sources, "-o", tmp_path / "out", "--jobs", 1, "--json"))]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, *batch], cwd=ROOT, start_new_session=True, **quiet) as process:
        while len(list(tmp_path.glob("out/*.blend"))) < 2:
            assert process.poll() is None
            time.sleep(0.002)
        os.killpg(process.pid, signal.SIGKILL)
    for file in tmp_path.glob("out/*.blend"):
        bpy.ops.wm.open_mainfile(filepath=str(file))
        assert waters()

    result = run(*batch)
    assert result.returncode == 0
    assert statuses(result)[("A.esp", "Bay")] == "up to date"
    assert statuses(result)[("B.esp", "Pond")] == "converted"
    assert len(list(tmp_path.glob("out/*.blend"))) == 4
    assert not list(tmp_path.glob("out/.*.part"))
