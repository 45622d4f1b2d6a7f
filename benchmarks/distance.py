"""What the distance adds to a place with scenery, in a world of the Commonwealth's size.

    python -m benchmarks.distance

The place has a tenth of central Boston's scenery. The world ships no distant pictures, so every colour is
read from its cells. It needs `bpy`, and the sample files for their real textures.
"""

import tempfile
from pathlib import Path

import numpy as np

from tests.builders import creation as build
from tests.builders import creation_full as full
from tests.builders.creation_busy import FIRST_BASE, real_pictures

from .scenery import SAMPLES, boston
from .timing import in_fresh_process, show, timed

TOWN, MOD = boston(0.1), 1 << 24


def write_place(folder, pictures):
    build.write(folder / "Fallout4.esm", full.master(np.random.default_rng(0), full.SIDE, 1))
    middle = 16 * full.SIDE
    heights = 8 * full.terrain(np.random.default_rng(0), full.SIDE)[middle:, middle:]
    world = full.commonwealth()
    for x, y, references in TOWN.references(heights, MOD):
        world.add(full.cell_form(x, y, full.SIDE), (x, y), *references)
    TOWN.write_fallout4_assets(folder, pictures)
    mod = build.plugin("fallout4", *TOWN.bases(MOD | FIRST_BASE), world, masters=["Fallout4.esm"])
    return build.write(folder / "Town.esp", mod), max(
        heights[: 32 * TOWN.side, : 32 * TOWN.side].max(), full.SEA_LEVEL
    )


def import_and_render(plugin, top, horizon):
    """The camera looks level over the town, so that the distance fills the middle of the frame."""
    import bpy

    from water_import.blender import import_water
    from water_import.model import ImportOptions

    bpy.ops.wm.read_homefile(use_empty=True)
    options = ImportOptions(
        worlds="Commonwealth", cells=(0, 0, TOWN.side - 1, TOWN.side - 1), horizon=horizon
    )
    importing, _ = timed(lambda: (import_water(plugin, options), bpy.context.view_layer.update()))
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location, scene.camera.rotation_euler = (260, 60, top / 70 + 10), (1.5, 0, 0)
    scene.camera.data.lens, scene.camera.data.clip_end = 30, 30_000
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_x, scene.render.resolution_y = 480, 270
    rendering, _ = timed(bpy.ops.render.render)
    triangles = sum(len(obj.data.polygons) for obj in scene.objects if obj.get("water_helper") == "horizon")
    return importing, rendering, triangles


def main():
    if not (pictures := real_pictures(SAMPLES)):
        print("skipped: the sample files are not beside the checkout")
        return
    with tempfile.TemporaryDirectory() as name:
        place = in_fresh_process(write_place, Path(name), pictures)
        # Whichever ran first would otherwise pay for the master's index and the node groups.
        in_fresh_process(import_and_render, *place, False)
        far, near = (in_fresh_process(import_and_render, *place, horizon) for horizon in (True, False))
    print(f"The distance has {far[2]:,} triangles")
    show("The import", far[0], "without the distance", near[0], 1.33)
    show("A render", far[1], "without the distance", near[1], 1.1)


if __name__ == "__main__":
    main()
