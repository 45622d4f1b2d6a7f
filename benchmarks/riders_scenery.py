"""A crowded 500 m square of Riders Republic, beside Blender's USD importer loading the same instanced scene.

    python -m benchmarks.riders_scenery

It is the default import, with its ground and its distance. It needs `bpy`, and each import runs in a fresh
process.
"""

import tempfile
from pathlib import Path

from tests.builders.riders_shore import OBJECTS, PLANTS, SQUARE, crowded_square

from .scenery import import_usd, measured
from .timing import best, in_fresh_process, show

RUNS = 2


def import_ours(folder):
    from water_import.blender import import_water
    from water_import.model import ImportOptions

    assert not import_water(folder, ImportOptions(region=SQUARE)).skipped


def main():
    with tempfile.TemporaryDirectory() as name:
        install, peer = crowded_square().write(Path(name, "install")), Path(name, "peer.usdz")
        first, made = in_fresh_process(measured, import_ours, install, peer)
        print(f"{OBJECTS:,} objects and {PLANTS:,} plants: {made}", flush=True)
        ours = [first, *(in_fresh_process(measured, import_ours, install)[0] for _ in range(RUNS - 1))]
        theirs, made = zip(*(in_fresh_process(measured, import_usd, peer) for _ in range(RUNS)), strict=True)
        show("Our import", best(ours), "the USD importer", best(theirs), 0.75)
        print(f"  it made {made[0]}")


if __name__ == "__main__":
    main()
