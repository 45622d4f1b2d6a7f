"""A frame of the tutorial's lake, river, boat and wake, with waves, beside Blender's Ocean modifier."""

import bpy

import water_import.blender

from .timing import best, run_and_exit, show, timed

FRAMES = 5


def build_tutorial():
    """The steps of `docs/tutorials/lake-river-boat.md`, and waves on the lake."""
    ops = bpy.ops
    ops.wm.read_homefile(use_empty=True)
    ops.water.add_terrain(shape="VALLEY")
    ops.water.add_lake()
    ops.water.add_waves(preset="LAKE")
    ops.water.add_river()
    ops.water.add_rocks()
    ops.curve.primitive_bezier_circle_add()
    route = bpy.context.object
    route.scale = (15, 15, 15)
    ops.mesh.primitive_cube_add()
    boat = bpy.context.object
    boat.scale, boat.location.y, boat.water_float.target = (2, 0.8, 0.3), 15, route
    ops.water.bake_floating()
    ops.water.bake_wakes()


def play(frames):
    for frame in frames:
        bpy.context.scene.frame_set(frame)


def changing_frame():
    """The best of three stretches. No frame is shown twice, so each of the wake's pictures is unpacked."""
    play([1])
    return best(timed(play, range(first, first + FRAMES))[0].each(FRAMES) for first in (100, 150, 200))


def vertices_of(objects):
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return sum(len(obj.evaluated_get(depsgraph).data.vertices) for obj in objects)


def ocean_frame(vertices):
    """Its grids come in few sizes, so the two nearest are scaled to this count, and the quicker is taken."""
    costs = []
    for resolution in (int(vertices**0.25), int(vertices**0.25) + 1):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.mesh.primitive_plane_add()
        ocean = bpy.context.object.modifiers.new("Ocean", "OCEAN")
        ocean.viewport_resolution, ocean.use_foam, ocean.foam_layer_name = resolution, True, "foam"
        ocean.driver_add("time").driver.expression = "frame / 24"
        costs.append(changing_frame().each(vertices_of([bpy.context.object]) / vertices))
    return best(costs)


def compare():
    moving = [obj for obj in bpy.context.scene.objects if "Fine Mesh" in obj.modifiers]
    ours, vertices = changing_frame(), vertices_of(moving)
    show(f"A frame with {vertices:,} vertices", ours, "Ocean with foam", ocean_frame(vertices), 1.0)


def main():
    water_import.blender.register()
    build_tutorial()
    compare()


if __name__ == "__main__":
    run_and_exit(main)
