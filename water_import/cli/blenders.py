"""Find a Blender to work in when this Python has none."""

import os
import shutil
import subprocess
import sys
from argparse import Namespace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from ..model import WaterError
from .stopping import child_environment, on_stop
from .terminal import FAILED, Terminal

_HOW_TO_GET_ONE = (
    "this needs Blender 4.2 or later, and none was found. Install it from blender.org and name it with "
    "--blender PATH or, on Python 3.11 or 3.13, install this package with its [bpy] extra"
)
_SYSTEM_LIBRARIES = (
    "On Linux it needs the system's X11 and GL libraries; on Debian or Ubuntu: "
    "apt install libx11-6 libxi6 libxxf86vm1 libxfixes3 libxrender1 libxkbcommon0 libsm6 libgl1"
)


def running_blender() -> str:
    """The executable that this code runs in, or "" under plain Python."""
    if "bpy" not in sys.modules:
        return ""
    from ..blender.headless import executable

    return executable()


def needs_another_blender(arguments: Namespace) -> bool:
    return not running_blender() and bool(arguments.blender or not find_spec("bpy"))


def load_bpy() -> None:
    # Blender would swallow a KeyboardInterrupt while it starts.
    stops: list[int] = []
    try:
        with on_stop(lambda number, _: stops.append(number)):
            import_module("bpy")
    except ImportError as error:
        raise WaterError(f"the bpy module cannot be loaded ({error}). {_SYSTEM_LIBRARIES}") from None
    if stops:
        raise KeyboardInterrupt


def find_blender(named: str | None) -> str:
    if named:
        if found := shutil.which(named):
            return found
        raise WaterError("there is no program of this name", named)
    installed = sorted(Path(os.environ.get("PROGRAMFILES", "/")).glob("Blender Foundation/*/blender.exe"))
    for candidate in ("blender", "/Applications/Blender.app/Contents/MacOS/Blender", *reversed(installed)):
        if found := shutil.which(str(candidate)):
            return found
    raise WaterError(_HOW_TO_GET_ONE)


def run_in_blender(arguments: Namespace, terminal: Terminal) -> int:
    """Run the same command line in a Blender executable, which need not have the extension."""
    blender = find_blender(arguments.blender)
    with child_environment() as environment:
        results = Path(environment["TMPDIR"], "results")
        script = Path(__file__).with_name("in_blender.py")
        command = [blender, "--background", "--factory-startup", "--python", str(script)]
        status = subprocess.call([*command, "--", str(results), *arguments.argv], env=environment)
        if not results.exists():
            terminal.message(f"Error: {blender}: stopped with status {status} before it had finished")
            return FAILED
        if text := results.read_text("utf-8", errors="replace").rstrip("\n"):
            terminal.result(text)
    return status
