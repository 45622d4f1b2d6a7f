"""Adds our own rowing boat to the scene. From then on it is the artist's, like any other model."""

from collections.abc import Sequence
from dataclasses import replace
from math import radians

import bpy
from bpy.types import Object

from ...geometry.rowing_boat import rowing_boat
from ..data.meshes import build_mesh
from ..data.objects import new_object
from ..materials.wood import wood_material
from ..water import units_per_metre

#: In kg/m³ of the whole hull. It then floats with its origin at the surface.
_DENSITY = 180.0


def add_boat(place: Sequence[float]) -> Object:
    shape = rowing_boat()
    mesh = build_mesh("Boat", replace(shape, positions=shape.positions * units_per_metre()))
    mesh.set_sharp_from_angle(angle=radians(40))
    mesh.materials.append(wood_material())
    boat = new_object("Boat", mesh)
    boat.location, boat.water_float.density = place, _DENSITY
    bpy.context.view_layer.update()
    return boat
