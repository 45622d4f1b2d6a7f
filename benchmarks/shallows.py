"""Foam round the rocks of a shore: following one that moves, beside measuring all of them."""

import bpy
import numpy as np

from water_import.blender import upkeep
from water_import.blender.data.meshes import build_mesh
from water_import.blender.data.objects import new_object, world_mesh
from water_import.geometry.contour import grid_triangles
from water_import.model import Mesh

from .timing import cost, run_and_exit, show, timed

ROCKS, SIDE, CELLS = 1500, 600.0, 300


def add_shore():
    x, y = np.meshgrid(*[np.linspace(0, SIDE, CELLS + 1)] * 2)
    corners = np.arange(x.size).reshape(x.shape)[:-1, :-1].ravel()
    sea = Mesh(
        np.dstack([x, y, 0 * x]).reshape(-1, 3),
        grid_triangles(corners, CELLS + 1),
        {"depth": np.full(x.size, 5.0)},
    )
    water = new_object("Sea", build_mesh("Sea", sea))
    water["water_kind"] = "cell"
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=3)
    ball, random, rocks = bpy.context.object, np.random.default_rng(0), []
    for number in range(ROCKS):
        rocks.append(rock := new_object(f"Rock {number:04}", ball.data))
        rock.location = *random.uniform(0, SIDE, 2), random.uniform(-3, 1)
        rock.scale, rock["water_helper"] = random.uniform(1, 4, 3), "scenery"
    bpy.data.objects.remove(ball)
    return water, rocks


def main():
    bpy.ops.wm.read_homefile(use_empty=True)
    water, rocks = add_shore()
    bpy.context.view_layer.update()
    upkeep.watch()
    whole, _ = timed(upkeep.catch_up, bpy.context.scene)
    print(f"{len(water.data.vertices):,} vertices became {len(world_mesh(water).positions):,}")

    def move():
        rocks[0].location.x += 5
        bpy.context.view_layer.update()

    def add_crate():
        new_object("Crate", None)
        bpy.context.view_layer.update()

    show("Moving one rock", cost(move, 2), f"measuring all {ROCKS:,}", whole)
    show("Adding an unrelated object", cost(add_crate, 2), "the same", whole)


if __name__ == "__main__":
    run_and_exit(main)
