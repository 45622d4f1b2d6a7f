"""The zips of `run.py build`, installed as an artist would."""

import os
import subprocess
import sys
import zipfile
from importlib.util import find_spec

import pytest

import build_zips

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("pip"), reason="the wheels are downloaded with pip"),
]
INSTALL = """
import os, sys, bpy
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
bpy.ops.import_scene.game_water(filepath=sys.argv[2])
print("objects", sum("water_kind" in obj for obj in bpy.data.objects), flush=True)
os._exit(0)
"""


@pytest.mark.skipif(
    sys.platform != "linux" or os.uname().machine != "x86_64", reason="installs the Linux zip"
)
def test_the_zip_for_this_blender_installs_with_its_wheel_and_imports(tmp_path, bay):
    archive = build_zips.build_zip("linux-x64", "{}.{}".format(*sys.version_info), tmp_path)
    environment = {**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "user"), "PYTHONPATH": ""}
    command = [sys.executable, "-c", INSTALL, archive, bay]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert "objects 2" in done.stdout, done.stdout + done.stderr
    assert list((tmp_path / "user").rglob("site-packages/lz4/frame/_frame*.so"))


def test_the_zip_for_windows_holds_the_wheel_that_its_manifest_names(tmp_path):
    with zipfile.ZipFile(build_zips.build_zip("windows-x64", "3.13", tmp_path)) as archive:
        (wheel,) = (name for name in archive.namelist() if name.startswith("wheels/"))
        assert wheel.endswith("cp313-win_amd64.whl")
        assert f'wheels = ["./{wheel}"]' in archive.read("blender_manifest.toml").decode()
