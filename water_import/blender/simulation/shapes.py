"""The hulls and paths that the artist has drawn, as arrays."""

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ...model import Array, UsageError, tags
from ...model.mesh import transformed
from ..data.meshes import read_attribute
from ..water.roles import has_shape, role_of
from ..water.solids import solid_mesh
from .settings import AXES


def solid_parts(obj: Object) -> list[Object]:
    """The object and its children, as far as they have a surface and are the artist's own."""
    parts = (part for part in (obj, *obj.children_recursive) if not role_of(part) or part.get(tags.GROUND))
    return list(filter(has_shape, parts))


def forward_of(obj: Object, axis: str) -> Array:
    """The way that one of the object's own axes points in the world."""
    return np.array((obj.matrix_world.to_3x3() @ Vector(AXES[axis])).normalized())


def unscaled(matrix: Matrix, unit: float = 1.0) -> Array:
    """A place and a rotation without the scale. `unit` divides the place."""
    location, rotation, _ = matrix.decompose()
    return np.array(Matrix.LocRotScale(location / unit, rotation, None))


def hull_mesh(obj: Object, unit: float) -> tuple[Array, Array]:
    """The hull's positions, in the object's unscaled axes, and its triangles."""
    if not obj.matrix_world.determinant():
        raise UsageError("it is scaled to nothing", place=obj.name)
    stand_in = obj.water_float.hull
    parts = (
        [stand_in] if stand_in else [obj] if obj.type == "MESH" and obj.data.polygons else solid_parts(obj)
    )
    whole = solid_mesh(parts, unit, unscaled(obj.matrix_world))
    if not len(whole.triangles):
        raise UsageError("it has no faces to float on; give it a Hull or pontoons", place=obj.name)
    return whole.positions.astype(float), whole.triangles


def is_path(target: Object | None) -> bool:
    return target is not None and target.type == "CURVE"


def path_of(curve: Object) -> Array:
    """The line of a curve in the world, without any thickness that it is drawn with."""
    bare = bpy.data.objects.new("Path", curve.data.copy())
    try:
        bare.data.dimensions, bare.data.bevel_mode = "3D", "ROUND"
        bare.data.bevel_depth = bare.data.extrude = 0
        for spline in bare.data.splines:
            spline.resolution_u = max(spline.resolution_u, 32)
        wire = bare.to_mesh()
        points = read_attribute(wire, "position") if wire and len(wire.vertices) > 1 else None
    finally:
        bpy.data.batch_remove([bare, bare.data])
    if points is None:
        raise UsageError("a path needs at least two points", place=curve.name)
    if curve.data.splines[-1].use_cyclic_u:
        points = np.vstack([points, points[:1]])
    return transformed(points, np.array(curve.matrix_world))
