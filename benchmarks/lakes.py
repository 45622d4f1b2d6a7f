"""What dragging a shore point costs on a million-vertex terrain, beside a Displace modifier on it."""

import os
import sys
import time
from statistics import median

import bpy
import numpy as np

from water_import.blender.lake import add_lake
from water_import.blender.lake.terrain import add_terrain

CELLS = 1024
DIAMETER = 120.0
EDITS = 9


def cost(edit):
    """Median wall and processor seconds from an edit until the whole scene is evaluated."""
    walls, processors = [], []
    for turn in range(EDITS + 1):
        wall, processor = time.perf_counter(), time.process_time()
        edit(turn)
        bpy.context.view_layer.update()
        walls.append(time.perf_counter() - wall)
        processors.append(time.process_time() - processor)
    return np.array([median(walls[1:]), median(processors[1:])])


def displace_cost(terrain):
    modifier = terrain.modifiers.new("Displace", "DISPLACE")
    modifier.texture = bpy.data.textures.new("Clouds", "CLOUDS")
    seconds = cost(lambda turn: setattr(modifier, "strength", 1 + turn / 10))
    terrain.modifiers.remove(modifier)
    return seconds


def new_lake(centre):
    angles = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    points = centre + DIAMETER / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
    return add_lake(points, 0.0, bpy.context.scene.collection, material=bpy.data.materials.new("Water"))


def drag_cost(lake):
    point = lake.shore.data.splines[0].bezier_points[0]

    def drag(turn):
        point.co.x += 0.5 if turn % 2 else -0.5

    return cost(drag)


def show(title, ours, peer_title, peer, target):
    ratio = ours / peer
    print(
        f"{title}: {ours[0]:.3f} s; {peer_title}: {peer[0]:.3f} s; ratio {ratio[0]:.2f}, "
        f"target at most {target} (processor time: {ours[1]:.3f} s, {peer[1]:.3f} s, ratio {ratio[1]:.2f})"
    )


def main():
    bpy.ops.wm.read_homefile(use_empty=True)
    terrain = add_terrain(bpy.context.scene.collection, size=CELLS, cells=CELLS)
    print(
        f"Blender {bpy.app.version_string}, {os.cpu_count()} cores, {len(terrain.data.vertices):,} vertices"
    )
    displace = displace_cost(terrain)
    lake = new_lake((0, 0))
    one = drag_cost(lake)
    show("One lake", one, "Displace with Clouds", displace, 1)
    for angle in np.linspace(0, 2 * np.pi, 9, endpoint=False):
        new_lake((340 * np.cos(angle), 340 * np.sin(angle)))
    show("Ten lakes", drag_cost(lake), "one lake", one, 15)


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    # The bpy module can crash while Python shuts down.
    os._exit(0)
