"""The first Add Lake and Add River in a file, beside the last release."""

import os
import tempfile

from .release import now_and_in_release
from .timing import run_and_exit, show, timed


def add_both():
    import bpy

    import water_import.blender

    bpy.ops.wm.read_homefile(use_empty=True)
    water_import.blender.register()
    bpy.ops.water.add_terrain(shape="VALLEY")
    return timed(lambda: (bpy.ops.water.add_lake(), bpy.ops.water.add_river()))[0]


def main():
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = os.environ["LOCALAPPDATA"] = cache
        for title, target in (
            ("The very first after installing", None),
            ("The first in any later file", 0.25),
        ):
            now, before = now_and_in_release(add_both)
            show(title, now, "the last release", before, target)


if __name__ == "__main__":
    run_and_exit(main)
