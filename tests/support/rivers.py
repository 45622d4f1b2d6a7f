"""Courses and measurements for the river tests."""

import bpy
import numpy as np

from support.edits import river_from_curve
from water_import.blender.bodies.river.authoring import new_course
from water_import.geometry.columns import ColumnIndex
from water_import.model.river import Channel, Course, RiverSettings

from .lakes import mesh_of

STRAIGHT = [(-50, 0, 0), (50, 0, 0)]


def river(points=STRAIGHT, width=8.0, depth=1.5, on=(), name="River", material=None, **channel):
    """A river along a polyline, whose widths and depths are one number or one for each point."""
    points = np.array(points, float)
    before, after = np.vstack([points[0], points[:-1]]), np.vstack([points[1:], points[-1]])
    widths, depths = (np.broadcast_to(np.array(value, float), len(points)) for value in (width, depth))
    course = Course(points, widths, depths, (points * 2 + before) / 3, (points * 2 + after) / 3)
    curve = new_course(name, course, bpy.context.scene.collection, np.eye(4))
    return river_from_curve(curve, on, RiverSettings(Channel(**channel)), material, name)


def hits(surface, plan, *attributes):
    """For each vertical ray through a surface: the number of its point, its height, then the attributes."""
    mesh = mesh_of(surface, *attributes)
    found = ColumnIndex(mesh.positions, mesh.triangles).hits(np.add(plan, (1.3e-4, 2.9e-4)), 0.0)
    columns = (mesh.positions[:, 2], *(mesh.attributes[name] for name in attributes))
    corners = mesh.triangles[found.triangle]
    return found.point, *(np.einsum("ij,ij...->i...", found.weights, column[corners]) for column in columns)


def value(surface, x, y, attribute=None):
    return hits(surface, [(x, y)], *filter(None, [attribute]))[-1][0]


def carried(surface, x):
    """The discharge through a section of a river that runs along X."""
    across = np.arange(-12, 12, 0.05)
    _, _, flow, depth = hits(surface, np.column_stack([np.full_like(across, x), across]), "flow", "depth")
    return float((flow[:, 0] * depth.clip(0)).sum() * 0.05)


def upward_areas(mesh):
    a, b, c = mesh.positions.astype(float)[mesh.triangles].swapaxes(0, 1)
    return np.cross(b - a, c - a)[:, 2] / 2
