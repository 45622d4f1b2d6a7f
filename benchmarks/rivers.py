"""What dragging a river's point costs on a million-vertex terrain, beside a Displace modifier on it."""

import os

import bpy
import numpy as np
from support.edits import add_river

from water_import.blender.bodies.drawn.terrain import uncarved_heights
from water_import.geometry.curves import interpolated, lengths_along
from water_import.model.river import DEPTH, WIDTH, Course

from .lakes import CELLS, displace_cost, edit_cost, new_terrain
from .timing import peak_megabytes, run_and_exit, show, show_memory

#: Metres between the river's points.
STEP = 25


def new_river(terrain, length):
    """It winds from west to east, and to and fro across the terrain if it is longer than that."""
    turn = np.linspace(0, 11 * np.pi, 20_000)
    x, y = -470 * np.cos(turn), -440 + 880 * turn / turn[-1] + 20 * np.sin(np.cos(turn) * 14)
    path = np.column_stack([x, y])
    plan = interpolated(np.arange(0, length + 1, STEP), lengths_along(path), path)
    heights = (
        np.linspace(1, 0, len(plan)) * length / 500 + uncarved_heights([terrain], plan).mean() - length / 1000
    )
    course = Course(np.column_stack([plan, heights]), np.full(len(plan), WIDTH), np.full(len(plan), DEPTH))
    return add_river(
        course, bpy.context.scene.collection, [terrain], material=bpy.data.materials.new("Water")
    )


def drag_cost(river, repeats=9):
    point = river.handle.data.splines[0].bezier_points[20]
    return edit_cost(lambda step: setattr(point.co, "y", point.co.y + step), repeats)


def main():
    bpy.ops.wm.read_homefile(use_empty=True)
    empty = peak_megabytes()
    terrain = new_terrain(CELLS)
    print(
        f"Blender {bpy.app.version_string}, {os.cpu_count()} cores, {len(terrain.data.vertices):,} vertices"
    )
    displace = displace_cost(terrain)
    short, usual = drag_cost(new_river(terrain, 1000)), peak_megabytes() - empty
    show("A river of 1 km", short, "Displace with Clouds", displace, 3)
    show("A river of 10 km", drag_cost(new_river(new_terrain(CELLS), 10_000), 5), "1 km", short, 12)
    show_memory(peak_megabytes() - empty, usual)


if __name__ == "__main__":
    run_and_exit(main)
