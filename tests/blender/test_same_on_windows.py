"""Every real plugin, converted here and by the Windows builds under Wine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
#: One process for all plugins, since Blender takes seconds to start under Wine.
CONVERT_EACH = """
import json, pathlib, sys
from water_import.cli import main
from water_import.storage.streams import diverted
folder, *plugins = map(pathlib.Path, sys.argv[1:])
for number, plugin in enumerate(plugins):
    with (folder / f"{number}.json").open("wb") as report, diverted(1, report.fileno()):
        status = main(["convert", str(plugin), "-o", str(folder / f"{number}.blend"), "--json"])
    (folder / f"{number}.status").write_text(str(status))
"""


def convert_each(python, plugins, folder):
    folder.mkdir()
    result = subprocess.run([python, "-c", CONVERT_EACH, folder, *plugins], cwd=ROOT, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    for number in range(len(plugins)):
        status = int((folder / f"{number}.status").read_text())
        bodies = json.loads((folder / f"{number}.json").read_bytes() or "{}").get("bodies", [])
        yield status, (folder / f"{number}.blend").exists(), bodies


@pytest.mark.slow
def test_each_real_plugin_gives_the_same_status_and_bodies(samples, tmp_path):
    windows = os.environ.get("WATER_IMPORT_WINDOWS_PYTHON")
    if not windows:
        pytest.skip("set WATER_IMPORT_WINDOWS_PYTHON to the launcher that .ci/get-windows-python prints")
    plugins = sorted(samples.rglob("*.es[mpl]"))
    here = list(convert_each(sys.executable, plugins, tmp_path / "here"))
    there = convert_each(windows, plugins, tmp_path / "there")
    assert sum(bool(bodies) for *_, bodies in here) >= 8
    for plugin, (*outcome, bodies), (*other_outcome, others) in zip(plugins, here, there, strict=True):
        assert (other_outcome, len(others)) == (outcome, len(bodies)), plugin
        for body, other in zip(bodies, others, strict=True):
            assert np.array(other["bounds"]) == pytest.approx(np.array(body["bounds"]), abs=1e-3), plugin
            assert other["area"] == pytest.approx(body["area"], rel=1e-6), plugin
            for key in ("id", "name", "kind", "world", "look", "triangles"):
                assert other[key] == body[key], plugin
