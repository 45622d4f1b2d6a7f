"""What dragging a shore point costs on a million-vertex terrain, beside a Displace modifier on it."""

import os
from itertools import cycle

import bpy
import numpy as np
from support.edits import add_lake

from water_import.blender.bodies.drawn.terrain import add_terrain

from .timing import cost, peak_megabytes, run_and_exit, show, show_memory

CELLS = 1024
DIAMETER = 120.0


def edit_cost(edit, repeats=9):
    """From an edit until the whole scene is evaluated."""
    steps = cycle((0.5, -0.5))

    def work():
        edit(next(steps))
        bpy.context.view_layer.update()

    return cost(work, repeats)


def displace_cost(terrain):
    modifier = terrain.modifiers.new("Displace", "DISPLACE")
    modifier.texture = bpy.data.textures.new("Clouds", "CLOUDS")
    seconds = edit_cost(lambda step: setattr(modifier, "strength", 1 + step))
    terrain.modifiers.remove(modifier)
    return seconds


def new_terrain(cells):
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes])
    return add_terrain(bpy.context.scene.collection, size=cells, cells=cells)


def new_lake(centre):
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    points = centre + DIAMETER / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    return add_lake(points, 0.0, bpy.context.scene.collection, material=bpy.data.materials.new("Water"))


def drag_cost(lake, repeats=9):
    point = lake.handle.data.splines[0].bezier_points[0]
    return edit_cost(lambda step: setattr(point.co, "x", point.co.x + step), repeats)


def main():
    bpy.ops.wm.read_homefile(use_empty=True)
    empty = peak_megabytes()
    terrain = new_terrain(CELLS)
    print(
        f"Blender {bpy.app.version_string}, {os.cpu_count()} cores, {len(terrain.data.vertices):,} vertices"
    )
    displace = displace_cost(terrain)
    lake = new_lake((0, 0))
    one, usual = drag_cost(lake), peak_megabytes() - empty
    show("One lake", one, "Displace with Clouds", displace, 1)
    for angle in np.linspace(0, 2 * np.pi, 9, endpoint=False):
        new_lake((340 * np.cos(angle), 340 * np.sin(angle)))
    show("Ten lakes", drag_cost(lake), "one lake", one, 15)
    show_memory(peak_megabytes() - empty, usual)
    new_terrain(round(CELLS * 10**0.5))
    show("Ten times the vertices", drag_cost(new_lake((0, 0)), 5), "one lake", one, 12)
    show_memory(peak_megabytes() - empty, usual)


if __name__ == "__main__":
    run_and_exit(main)
