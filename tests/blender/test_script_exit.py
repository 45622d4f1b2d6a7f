"""A script that uses the bpy module ends with its own exit status."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = """
import atexit, sys
atexit.register(lambda: print("asked:", ours.query_water([(0, 0, 0)], depth=True).depth.shape, flush=True))
import bpy
import water_import.blender as ours
{work}
sys.exit(7)
"""
WORK = {
    "nothing": "",
    "function": "ours.import_water(sys.argv[1])",
    "export": "ours.register(); ours.import_water(sys.argv[1]); "
    "bpy.ops.export_scene.water_godot(filepath=sys.argv[1] + '.tscn')",
    "operators": "ours.register(); bpy.ops.water.add_lake(); bpy.ops.water.add_sky_and_camera()",
}


@pytest.mark.parametrize("work", WORK)
def test_a_script_ends_with_its_own_status_after_its_exit_functions(bay, work):
    command = [sys.executable, "-c", SCRIPT.format(work=WORK[work]), bay]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, timeout=300)
    assert result.returncode == 7, result.stderr
    assert b"asked: (1,)" in result.stdout
