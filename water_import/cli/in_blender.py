"""A script for `blender --python`: run a command, and leave its results in a file.

It loads the package by path, since its folder may also hold a numpy built for another Python.
"""

import os
import sys
from importlib import import_module, util
from pathlib import Path


def _run() -> None:
    results, *argv = sys.argv[sys.argv.index("--") + 1 :]
    if sys.modules["bpy"].app.version < (4, 2):
        print("Error: this Blender is older than 4.2", file=sys.stderr)
        return
    spec = util.spec_from_file_location("water_import", Path(__file__).parents[1] / "__init__.py")
    assert spec
    assert spec.loader
    sys.modules["water_import"] = util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["water_import"])
    unfinished = Path(f"{results}.part")
    sys.stdout.flush()
    with unfinished.open("w") as file:
        os.dup2(file.fileno(), 1)
    status = import_module("water_import.cli").main(argv)
    os.dup2(2, 1)
    unfinished.replace(results)
    sys.exit(status)


if __name__ == "__main__":
    _run()
