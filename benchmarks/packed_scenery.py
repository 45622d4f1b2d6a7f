"""Skyrim's scenery from a compressed LZ4 archive, and again, beside the last release.

    python -m benchmarks.packed_scenery

It needs `bpy`, `lz4`, and the sample files for their real textures.
"""

import tempfile
from functools import partial
from pathlib import Path

import lz4.frame

from tests.builders.creation_busy import Town, real_pictures

from .release import now_and_in_release
from .scenery import SAMPLES, import_ours
from .timing import show, timed

TOWN = Town(placements=5000, models=300, side=5)


def import_twice(plugin):
    import bpy

    import water_import.blender  # noqa: F401  (an enabled add-on is already loaded)

    bpy.ops.wm.read_homefile(use_empty=True)
    costs = [timed(lambda: (import_ours(plugin), bpy.context.view_layer.update()))[0] for _ in range(2)]
    assert sum(obj.get("water_helper") == "scenery" for obj in bpy.data.objects) == TOWN.placements
    return costs


def main():
    if not (pictures := real_pictures(SAMPLES)):
        print("skipped: the sample files are not beside the checkout")
        return
    with tempfile.TemporaryDirectory() as name:
        archive = TOWN.write_skyrim_assets(Path(name), pictures, lz4.frame.compress)
        print(f"{TOWN.placements:,} placements, in an archive of {archive.stat().st_size / 1e6:.0f} MB")
        now, before = now_and_in_release(partial(import_twice, TOWN.write_plugin(Path(name), "skyrim")))
    for title, ours, peer, target in zip(
        ("The import", "Again, unchanged"), now, before, (0.3, 0.1), strict=True
    ):
        show(title, ours, "the last release", peer, target)


if __name__ == "__main__":
    main()
