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
from builders import creation
from support import plugins
from support.rendering import read_pixels
from support.scene import waters
from support.system import WINDOWS

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "water_import"]


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path_factory, monkeypatch):
    """Where the commands keep their temporary files."""
    folder = tmp_path_factory.mktemp("temporary")
    for name in ("TMPDIR", "TEMP", "TMP"):
        monkeypatch.setenv(name, str(folder))
    return folder


def run(*arguments):
    command = [*COMMAND, *map(str, arguments)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=300)
    assert "Traceback" not in result.stderr
    return result


def statuses(result):
    return {
        (Path(job["source"]).name, job["world"]): job["status"] for job in json.loads(result.stdout)["jobs"]
    }


@pytest.mark.parametrize("name", ["bay #1.glb", "湖.fbx"])
def test_convert_prints_only_json_and_exits_cleanly(bay, tmp_path, temporary_folder, name):
    result = run("convert", bay, "-o", tmp_path / "Бухта 湾" / name, "--json")
    assert result.returncode == 0
    report = json.loads(result.stdout)
    assert ([body["world"] for body in report["bodies"]], report["worlds_left_out"]) == (["Bay"], ["Pond"])
    assert [look["name"] for look in report["looks"]] == ["BayWater"]
    assert "choose with --world; left out: Pond" in result.stderr
    assert [file.name for file in (tmp_path / "Бухта 湾").iterdir()] == [name]
    assert "Not freed" not in result.stderr
    assert not list(temporary_folder.iterdir())


def test_a_forge_of_unreadable_blocks_fails_and_keeps_the_existing_output(tmp_path):
    (output := tmp_path / "valley.blend").write_text("earlier")
    result = run("convert", plugins.unreadable_valley(tmp_path), "-o", output)
    assert (result.returncode, result.stdout, output.read_text()) == (1, "", "earlier")
    assert "no water remains" in result.stderr


#: Windows has no signal that one process can send another without a console, so this one signals itself.
SIGNALLING_ITSELF = """
import signal, sys, threading, bpy
from water_import.cli import console
number = int(sys.argv.pop(1))
stop = bpy.app.handlers.persistent(lambda *_: threading.Timer(0.5, signal.raise_signal, [number]).start())
bpy.app.handlers.render_pre.append(stop)
console()
"""
ENDLESS_PREVIEW = ("--preview-size", "4000", "4000", "--samples", "16384")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_preview_and_leaves_nothing(bay, tmp_path, temporary_folder, number):
    (output := tmp_path / "bay.blend").write_text("earlier")
    command = [sys.executable, "-c", SIGNALLING_ITSELF, str(number.value), "convert", bay, "-o", output]
    command += ["--preview", tmp_path / "bay.png", *ENDLESS_PREVIEW]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr.splitlines()[-1]) == (130, "Interrupted")
    assert output.read_text() == "earlier"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["Bay.esp", "bay.blend"]
    assert not list(temporary_folder.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(WINDOWS, reason="Windows can only kill another process")
def test_a_terminated_batch_stops_its_jobs_and_leaves_nothing(bay, tmp_path, temporary_folder):
    command = [*COMMAND, "batch", bay, "-o", tmp_path / "out", "--jobs", "1", "--preview", *ENDLESS_PREVIEW]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        while not list(temporary_folder.glob("*/water-import-*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.terminate()
        try:
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert [file.name for file in (tmp_path / "out").iterdir()] == [".water-import"]
    assert not list(temporary_folder.iterdir())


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
    assert 0.05 < (red > 0.9 * blue)[30:60].mean() < 0.5, "land, which is grey rock and snow"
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


def only_job(*arguments):
    result = run("batch", *arguments, "--json")
    (job,) = json.loads(result.stdout)["jobs"]
    return job


@pytest.mark.slow
def test_a_later_batch_spares_the_output_of_another_mod_of_the_same_name(tmp_path):
    one, two = (plugins.bay(tmp_path / folder / "Mod.esp", pond=False) for folder in ("one", "two"))
    flags = ("-o", tmp_path / "out", "--format", "obj")
    first = Path(only_job(one, *flags)["output"])
    written = first.stat().st_mtime_ns
    second = only_job(two, *flags)
    assert (first.name, first.stat().st_mtime_ns, second["status"]) == ("Mod-Bay.obj", written, "converted")
    together = json.loads(run("batch", two, one, *flags, "--json").stdout)["jobs"]
    assert [(job["output"], job["status"]) for job in together] == [
        (second["output"], "up to date"),
        (str(first), "up to date"),
    ]


@pytest.mark.slow
def test_a_receipt_of_the_first_release_still_serves(tmp_path):
    one, two = (plugins.bay(tmp_path / folder / "Mod.esp", pond=False) for folder in ("one", "two"))
    flags = ("-o", tmp_path / "out", "--format", "obj")
    only_job(one, *flags)
    (file,) = tmp_path.glob("out/.water-import/*.receipt")
    receipt = json.loads(file.read_text())
    file.write_text(json.dumps({key: receipt[key] for key in ("content", "made_from", "found")}))
    assert only_job(one, *flags)["status"] == "up to date"
    plugins.bay(one, pond=False, depth=50.0)
    assert "Mod-Bay.obj" in run("batch", one, *flags, "--dry-run").stdout
    assert "Mod-Bay-" in run("batch", two, *flags, "--dry-run").stdout
    (tmp_path / "out" / "water-import-report.json").unlink()
    plugins.bay(two, pond=False, depth=80.0)
    assert "perhaps from another source" in only_job(two, *flags)["error"]


@pytest.mark.slow
def test_a_batch_writes_no_file_without_water_and_tells_why(tmp_path):
    world = creation.World(0x900, "Sea").add(0x1000, (0, 0))
    source = creation.write(tmp_path / "Dry.esp", creation.plugin("skyrim", world))
    for attempt in ("first", "again"):
        result = run("batch", source, "-o", tmp_path / "out", "--kind", "placed", "--json")
        (job,) = json.loads(result.stdout)["jobs"]
        assert (result.returncode, job["status"], job["output"]) == (0, "no water", None)
        assert (job["seconds"] > 0) == (attempt == "first")
        assert "Warning: Dry.esp Sea: no water was found" in result.stderr
        assert not list(tmp_path.glob("out/*.blend"))


@pytest.mark.slow
def test_a_batch_renders_previews_and_spares_an_artists_picture(tmp_path):
    source = plugins.bay(tmp_path / "Mod.esp", pond=False)
    batch = (source, "-o", tmp_path / "out", "--preview", "--preview-size", 16, 8, "--samples", 1)
    picture = Path(only_job(*batch)["preview"])
    assert (picture.name, read_pixels(picture).shape[:2]) == ("Mod-Bay.png", (8, 16))
    assert only_job(*batch)["status"] == "up to date"
    picture.write_text("painted over")
    assert "Mod-Bay.png was changed" in only_job(*batch)["error"]


def test_a_view_a_time_and_a_loop_give_a_clip(bay, tmp_path):
    flags = ("--view", "aerial", "--time", 9, "--loop", 0.125, "--preview-size", 32, 18, "--samples", 1)
    result = run("convert", bay, "-o", tmp_path / "bay.blend", "--preview", tmp_path / "湾 #.mp4", *flags)
    assert result.returncode == 0, result.stderr
    clip = bpy.data.movieclips.load(str(tmp_path / "湾 #.mp4"))
    assert (*clip.size, clip.frame_duration) == (32, 18, 3)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "bay.blend"))
    assert bpy.context.scene.camera.location.z > plugins.LEVEL + 10
    # Three hours before noon, at 15 degrees each.
    assert bpy.data.objects["Water Sun"].rotation_euler.x == pytest.approx(-np.pi / 4, abs=0.01)


@pytest.mark.slow
def test_the_preview_of_a_dark_gorge_is_brightened(samples, tmp_path):
    plugin, picture = samples / "creation-scenery/loose/plugins/vFFP_Mahzahdnil.esp", tmp_path / "gorge.png"
    run("convert", plugin, "-o", tmp_path / "gorge.blend", "--preview", picture, "--preview-size", 48, 27)
    assert read_pixels(picture).mean() > 0.15
