"""The query beside Blender's own ray casts, floating beside real time, and how all three solvers scale."""

import os
import sys
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from water_import.blender import import_water, query_water
from water_import.blender.bake import reading
from water_import.blender.bake.cast import Cast
from water_import.blender.tools.surfaces import world_mesh
from water_import.blender.ui import bake
from water_import.model.mesh import triangle_areas
from water_import.simulate.shallow_water import ShallowWater

VALLEY = Path(__file__).parents[1] / "water_import" / "samples" / "valley"
POINTS = 50_000
FRAMES = 250


def seconds(work, repeats=3):
    """The shortest of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def show(title, ours, peer_title, peer, target=None):
    goal = f", target at most {target}" if target else ""
    print(f"{title}: {ours:.4f} s; {peer_title}: {peer:.4f} s; ratio {ours / peer:.2f}{goal}", flush=True)


def merged(objects):
    meshes = [world_mesh(obj) for obj in objects]
    starts = np.cumsum([0] + [len(mesh.positions) for mesh in meshes])
    triangles = [mesh.triangles + start for mesh, start in zip(meshes, starts, strict=False)]
    return np.vstack([mesh.positions for mesh in meshes]), np.vstack(triangles)


def points_over(positions, triangles, count):
    random, areas = np.random.default_rng(0), triangle_areas(positions, triangles)
    corners = positions[triangles[random.choice(len(areas), count, p=areas / areas.sum())]]
    return np.einsum("ij,ijk->ik", random.dirichlet((1, 1, 1), count), corners) + np.array([0, 0, 0.5])


def ray_casts(tree, origins):
    cast, down = tree.ray_cast, (0.0, 0.0, -1.0)
    for origin in origins:
        cast(origin, down)


def first_query(points, depth):
    reading.forget()
    query_water(points, depth=depth)


def time_queries(scene):
    cast = Cast.of(scene)
    positions, triangles = merged(cast.bodies)
    many = points_over(positions, triangles, 10 * POINTS)
    points, origins = many[:POINTS], many[:POINTS].tolist()
    lists = positions.tolist(), triangles.tolist()
    tree = BVHTree.FromPolygons(*lists)
    rays = seconds(lambda: ray_casts(tree, origins))
    print(f"{len(triangles):,} triangles of water over {len(merged(cast.ground)[1]):,} of ground")
    building = seconds(lambda: BVHTree.FromPolygons(*lists))
    show("First query", seconds(lambda: first_query(points, False)), "tree and ray casts", building + rays)
    show("First query with depth", seconds(lambda: first_query(points, True), 1), "the same", building + rays)
    plain = seconds(lambda: query_water(points))
    show(f"Query of {POINTS:,} points", plain, "bare ray casts", rays, 2)
    show("Ten times the points", seconds(lambda: query_water(many)), "the query", plain, 12)
    beside = points + np.array([150, 0, 0])
    show("Points beside the water", seconds(lambda: query_water(beside)), "bare ray casts", rays)
    bpy.ops.object.select_all(action="DESELECT")
    scene.cursor.location = points.mean(axis=0)
    bpy.ops.water.add_waves()
    full = seconds(lambda: query_water(points, 10.0, depth=True))
    show("With depth and waves", full, "bare ray casts", rays, 5)
    show(
        "Ten times the points",
        seconds(lambda: query_water(many, 10.0, depth=True), 2),
        "that query",
        full,
        12,
    )
    sample = query_water(points, depth=True)
    return sample.location[sample.depth > 0.5]


def time_floating(scene, places):
    times = []
    for count in (20, 200):
        for place in places[:count]:
            bpy.ops.mesh.primitive_cube_add(size=1, location=place, scale=(3, 1.2, 0.5))
            bpy.context.object.water_float.samples = 64
        boats = [obj for obj in scene.objects if obj.name.startswith("Cube")]
        for boat in boats:
            boat.select_set(True)
        times.append(seconds(bpy.ops.water.bake_floating, 2 if count == 20 else 1))
        bpy.data.batch_remove(boats)
    show(f"Floating 20 objects for {FRAMES} frames", times[0], "playing them", FRAMES / scene.render.fps, 1)
    show("Ten times the objects", times[1], "20 objects", times[0], 12)


def step_time(side, second_order):
    y, x = np.mgrid[:side, :side] / side
    bed = np.sin(9 * x) * np.cos(7 * y) - 0.5
    solver = ShallowWater(bed, np.maximum((x < 0.5) - bed, 0), 1.0, second_order=second_order)
    steps = 4_000_000 // side**2
    return seconds(lambda: [solver.step() for _ in range(steps)]) / steps


def time_shallow_water():
    for quality, second_order in (("Draft", False), ("Final", True)):
        small, large = step_time(256, second_order), step_time(810, second_order)
        title = f"{quality} step of 810² cells ({256**2 / small / 1e6:.0f} million cells a second at 256²)"
        show(title, large, "256² cells", small, 12)


def main():
    bpy.ops.wm.read_homefile(use_empty=True)
    bake.register()
    scene = bpy.context.scene
    scene.frame_end = FRAMES
    import_water([VALLEY])
    time_floating(scene, time_queries(scene))
    time_shallow_water()


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)
