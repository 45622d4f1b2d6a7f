"""Run the checkout with nothing but Python: `python run.py test`, `benchmark`, `build` or any command.

The first run installs the package, with Blender as a Python module, into `.venv`.
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

import build_zips

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install() -> None:
    wanted, installed = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / "installed.toml"
    if installed.exists() and installed.read_bytes() == wanted:
        return
    sys.stderr.write(f"Installing into {ENVIRONMENT}; Blender is a download of about 400 MB\n")
    venv.create(ENVIRONMENT, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", ".[bpy,test]"], cwd=ROOT):
        sys.exit("The installation failed")
    installed.write_bytes(wanted)


def hand_over(*arguments: str) -> None:
    """Leave Ctrl-C and requests to terminate to the command, which cleans up after itself."""
    if os.name != "nt":
        os.execv(PYTHON, [PYTHON, "-m", *arguments])
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([PYTHON, "-m", *arguments]))


if __name__ == "__main__":
    if sys.argv[1:] == ["build"]:
        build_zips.main()
        sys.exit()
    install()
    if module := {"test": "pytest", "benchmark": "benchmarks"}.get("".join(sys.argv[1:2])):
        os.chdir(ROOT)
        hand_over(module, *sys.argv[2:])
    hand_over("water_import", *sys.argv[1:])
