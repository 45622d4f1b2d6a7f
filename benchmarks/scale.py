"""Each game's import at its real size and at ten times that: `python -m benchmarks.scale [GAME...]`.

It needs 10 GB of memory and of disk. Every step has a process of its own, so that none inherits memory.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .timing import Cost, cost, peak_megabytes, run_and_exit, show, show_memory


def write_creation(folder, times):
    from tests.builders.creation_full import write_install

    write_install(folder, times)


def write_riders_republic(folder, times):
    from tests.builders.riders_full import write_full_install

    write_full_install(folder, times)


def write_shaun_white(folder, times):
    """The larger install is ten levels, all linked to the smaller one's."""
    from tests.builders.shaun_white_midtown import write_midtown

    level = folder / "DataPC_01.forge" if times > 1 else write_midtown(folder)
    for number in range(2, times + 1):
        level.with_name(f"DataPC_{number:02}.forge").hardlink_to(level)


#: Each game's writer, and the options of its import.
GAMES = {
    "creation": (write_creation, {"load_order": "plugins.txt"}),
    "riders_republic": (write_riders_republic, {"ground": False}),
    "shaun_white": (write_shaun_white, {}),
}


def measure(options):
    import bpy

    from water_import.blender import ImportOptions, import_water

    bpy.ops.wm.read_homefile(use_empty=True)
    before, reports = peak_megabytes(), []
    with tempfile.TemporaryDirectory() as cache:
        seconds = cost(lambda: reports.append(import_water(".", ImportOptions(cache=cache, **options))), 1)
    assert not reports[0].skipped, reports[0].skipped[0]
    size = f"{len(reports[0].bodies):,} bodies, {sum(len(m.vertices) for m in bpy.data.meshes):,} vertices"
    Path("result.json").write_text(json.dumps([seconds, peak_megabytes() - before, size]))


def compare(game):
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 10):
            for step in ("write", "measure"):
                command = [sys.executable, "-m", "benchmarks.scale", "--step", step, game, folder, str(times)]
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            results.append(json.loads(Path(folder, "result.json").read_text()))
    (usual, usual_memory, usual_size), (large, large_memory, large_size) = results
    show(f"{game}, {large_size}", Cost(*large), usual_size, Cost(*usual), 12)
    show_memory(large_memory, usual_memory)


def main():
    if sys.argv[1:2] != ["--step"]:
        for game in sys.argv[1:] or GAMES:
            compare(game)
        return
    step, game, folder, times = sys.argv[2:]
    write, options = GAMES[game]
    if step == "write":
        write(Path(folder), int(times))
    else:
        os.chdir(folder)
        run_and_exit(lambda: measure(options))


if __name__ == "__main__":
    main()
