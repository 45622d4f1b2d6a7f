"""A frame of a lake's shore with plants and in the rain, and an edit of that lake, each beside none."""

import tempfile
from pathlib import Path

import bpy

import water_import.blender
from water_import.blender.shots.preview import render_png, use_cycles
from water_import.blender.shots.sky import sky_node

from .timing import cost, run_and_exit, show


def frame_cost():
    """With loading the scene, which instances make slower, but without denoising."""
    scene = bpy.context.scene
    use_cycles(scene, (320, 180), 10)
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    with tempfile.TemporaryDirectory() as folder:
        return cost(lambda: render_png(scene, Path(folder, "frame.png")), 2)


def edit_cost(curve):
    def edit():
        curve.data.splines[0].bezier_points[0].co.x += 0.5
        bpy.context.view_layer.update()

    return cost(edit)


def main():
    water_import.blender.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.water.add_terrain()
    bpy.ops.water.add_lake()
    curve = bpy.context.object
    bpy.ops.water.add_sky_and_camera()
    sky_node(bpy.context.scene).inputs["Clouds"].default_value = 1
    edit, usual = edit_cost(curve), frame_cost()
    bpy.ops.water.set_rain(rain=1)
    show("A frame in the rain", frame_cost(), "without", usual, 1.3)
    bpy.ops.water.set_rain(rain=0)
    bpy.ops.water.scatter()
    show("A frame with plants", frame_cost(), "without", usual, 1.3)
    show("Moving a point of the lake with plants", edit_cost(curve), "without", edit)


if __name__ == "__main__":
    run_and_exit(main)
