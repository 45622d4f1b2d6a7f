"""Run the checkout with nothing but Python: `python run.py test`, `benchmark`, `demo` or any command.

The first run installs the package, with Blender as a Python module, into `.venv`.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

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


if __name__ == "__main__":
    install()
    if module := {"test": "pytest", "benchmark": "benchmarks"}.get("".join(sys.argv[1:2])):
        sys.exit(subprocess.call([PYTHON, "-m", module, *sys.argv[2:]], cwd=ROOT))
    sys.exit(subprocess.call([PYTHON, "-m", "water_import", *sys.argv[1:]]))
