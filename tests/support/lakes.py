"""Shores, flat terrains and measurements for the lake tests."""

from dataclasses import replace

import bpy
import numpy as np

from support.edits import lake_from_curve
from water_import.blender.bodies.drawn.terrain import grid_mesh
from water_import.blender.bodies.lake.authoring import new_shore
from water_import.blender.data.objects import world_mesh
from water_import.model.lake import REFERENCE, Spline
from water_import.model.mesh import translation, triangle_areas

LEVEL = 3.0
BOW_TIE = np.array([(0, 0), (10, 10), (10, 0), (0, 10)], float)
#: Arms 40 m wide about a mouth of 20 m, which opens into a bay 60 m wide.
U_SHAPE = np.array(
    [
        (0, 0),
        (100, 0),
        (100, 120),
        (60, 120),
        (60, 90),
        (80, 90),
        (80, 30),
        (20, 30),
        (20, 90),
        (40, 90),
        (40, 120),
        (0, 120),
    ],
    float,
)


def square(side, centre=(0, 0)):
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * side / 2 + centre


def circle(radius=50.0, centre=(0, 0), count=360):
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius * np.column_stack([np.cos(angle), np.sin(angle)]) + centre


def terrain(heights=LEVEL, size=160.0, cells=160):
    """`heights` is a number, or a function of x and y."""
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, cells + 1)] * 2)
    z = heights(x, y) if callable(heights) else np.full_like(x, heights)
    obj = bpy.data.objects.new("Terrain", grid_mesh("Terrain", size, z))
    obj.data.materials.append(bpy.data.materials.new("Plain"))
    bpy.context.scene.collection.objects.link(obj)
    return obj


def lake(*rings, on=(), level=LEVEL, name="Lake", settings=REFERENCE, **basin):
    """A lake with the reference's settings on polygons, the first of which is its shore."""
    splines = [Spline(np.asarray(ring, float)) for ring in rings]
    shore = new_shore(name, splines, bpy.context.scene.collection, translation((0, 0, level)))
    settings = replace(settings, basin=replace(settings.basin, **basin))
    return lake_from_curve(shore, on, settings, bpy.data.materials.new(name), name)


def mesh_of(obj, *attributes):
    bpy.context.view_layer.update()
    return world_mesh(obj, attributes)


def area(mesh):
    mesh = mesh if hasattr(mesh, "triangles") else mesh_of(mesh)
    return float(triangle_areas(mesh.positions.astype(float), mesh.triangles).sum())


def heights(obj):
    return mesh_of(obj).positions[:, 2]


def value_at(obj, x, y, attribute=None):
    """The height, or an attribute, of the vertex at (x, y)."""
    mesh = mesh_of(obj, *filter(None, [attribute]))
    gaps = np.hypot(*(mesh.positions[:, :2] - (x, y)).T)
    assert gaps.min() < 1e-3
    return float((mesh.attributes[attribute] if attribute else mesh.positions[:, 2])[gaps.argmin()])
