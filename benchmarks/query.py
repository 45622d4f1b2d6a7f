"""The first query on the Sea of Ghosts, beside the last release. It needs the sample plugins in ../shared."""

import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from .timing import in_fresh_process, run_and_exit, show, timed

ROOT = Path(__file__).parents[1]
SEA = ROOT.parent / "shared/samples/creation-engine/skyrim/SeaofGhosts.esp"
RELEASE = "79ee0e6"
POINTS = {"on open water": (-700, -585, 0), "beside the water": (3000, 2500, 0)}


def first_queries(root):
    sys.path.insert(0, str(root))
    import bpy

    from water_import.blender import ImportOptions, import_water, query_water
    from water_import.blender.simulation.reading import forget

    bpy.ops.wm.read_homefile(use_empty=True)
    import_water([SEA], ImportOptions(scenery=False))
    found = []
    for point in POINTS.values():
        forget()
        cost, sample = timed(query_water, point, None, True)
        found.append((cost, round(float(sample.depth[0]), 2)))
    return found


def main():
    if not SEA.is_file():
        print("skipped: the sample files are not beside the checkout")
        return
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(
            ["git", "archive", RELEASE, "water_import"], cwd=ROOT, capture_output=True, check=True
        )
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        before = in_fresh_process(first_queries, folder)
    for place, (ours, depth), (peer, old) in zip(
        POINTS, in_fresh_process(first_queries, ROOT), before, strict=True
    ):
        show(f"First query {place}, {depth} m deep", ours, f"the last release, {old} m", peer, 0.1)


if __name__ == "__main__":
    run_and_exit(main)
