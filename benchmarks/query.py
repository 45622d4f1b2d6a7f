"""The first query on the Sea of Ghosts, beside the last release. It needs the sample plugins in ../shared."""

from pathlib import Path

from .release import now_and_in_release
from .timing import run_and_exit, show, timed

SEA = Path(__file__).parents[2] / "shared/samples/creation-engine/skyrim/SeaofGhosts.esp"
POINTS = {"on open water": (-700, -585, 0), "beside the water": (3000, 2500, 0)}


def first_queries():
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
    for place, (ours, depth), (peer, old) in zip(POINTS, *now_and_in_release(first_queries), strict=True):
        show(f"First query {place}, {depth} m deep", ours, f"the last release, {old} m", peer, 0.1)


if __name__ == "__main__":
    run_and_exit(main)
