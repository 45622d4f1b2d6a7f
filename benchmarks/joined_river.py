"""What moving a point of the tutorial's river costs, with its lake and rocks, beside the last release."""

from itertools import cycle

from .release import now_and_in_release
from .timing import cost, run_and_exit, show


def move_a_point():
    import bpy

    import water_import.blender

    bpy.ops.wm.read_homefile(use_empty=True)
    water_import.blender.register()
    bpy.ops.water.add_terrain(shape="VALLEY")
    bpy.ops.water.add_lake()
    bpy.ops.water.add_river()
    bpy.ops.water.add_rocks()
    points, steps = bpy.data.objects["River Course"].data.splines[0].bezier_points, cycle((0.5, -0.5))

    def move():
        points[len(points) // 2].co.y += next(steps)
        bpy.context.view_layer.update()

    return cost(move, 7)


def main():
    now, before = now_and_in_release(move_a_point)
    show("Moving a point of a joined river that has rocks", now, "the last release", before, 0.15)


if __name__ == "__main__":
    run_and_exit(main)
