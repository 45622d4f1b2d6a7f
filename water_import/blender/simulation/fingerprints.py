"""Checksums of objects and settings as the artist has made them, alike at every frame."""

from itertools import takewhile

import numpy as np
from bpy.types import Constraint, Object, PropertyGroup

from ..data.animation import curves_of
from ..data.checksums import checksum, curve_checksum, mesh_checksum
from ..data.objects import ancestry
from ..water import WaterBody
from .keys import baked_curves, own_constraints, own_curves, rest_values
from .motion import moves

_TRANSFORM = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
_DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")


def settings_checksum(settings: PropertyGroup) -> int:
    """A checksum of the settings that differ from their defaults, so that a new setting outdates no bake."""
    keyed = {curve.data_path: curve_checksum(curve) for curve in own_curves(settings.id_data)}
    changed: list[object] = []
    for item in settings.bl_rna.properties:
        name = item.identifier
        if name in ("rna_type", "name"):
            continue
        value = keyed.get(settings.path_from_id(name), getattr(settings, name))
        if isinstance(value, Object):
            changed.append((name, object_checksum(value)))
        elif value != getattr(item, "default", None):
            changed.append((name, np.ravel(value).tolist()))
    return checksum(sorted(changed))


def _constraint_checksum(constraint: Constraint) -> int:
    """A checksum of a constraint and its target.

    Its target counts by its own shape and keys. Following its constraints could go in a circle.
    """
    target = getattr(constraint, "target", None)
    curves = (*curves_of(target), *(curves_of(target.data) if target.data else ())) if target else ()
    place = target and (_shape_checksum(target), moves(target) or np.array(target.matrix_world).tolist())
    return checksum(constraint.type, place, sorted(map(curve_checksum, curves)))


def motion_checksum(obj: Object, is_subject: bool = False, upto: Object | None = None) -> int:
    """A checksum of an object's place, and of the keys, constraints and parents that move it.

    A subject's own bake does not count, and nor do the parents from `upto` on.
    """
    parts: list[object] = []
    for link in takewhile(lambda link: link != upto, ancestry(obj)):
        own = is_subject and link == obj
        curves = own_curves(link) + ([] if own else baked_curves(link))
        curves = [
            curve for curve in curves if curve.data_path.startswith((*_TRANSFORM, *_DELTAS, "constraints"))
        ]
        keyed, rest = {curve.data_path for curve in curves}, rest_values(link) if own else {}
        # Rounded, since placing an object by its matrix changes the last digits.
        still = [
            rest.get(path) or getattr(link, path) for path in (*_TRANSFORM, *_DELTAS) if path not in keyed
        ]
        parts += [(np.round(values, 4) + 0.0).tolist() for values in still]
        parts += sorted(map(curve_checksum, curves))
        parts += map(_constraint_checksum, own_constraints(link))
    return checksum(*parts)


def object_checksum(obj: Object, upto: Object | None = None) -> int:
    """A checksum of an object's motion and shape."""
    return checksum(obj.empty_display_size, _shape_checksum(obj), motion_checksum(obj, upto=upto))


def hull_checksum(obj: Object) -> int:
    """A checksum of a hull and its children. Those count relative to it, since its own place may be baked."""
    children = sorted(object_checksum(child, upto=obj) for child in obj.children_recursive)
    return checksum(obj.empty_display_size, _shape_checksum(obj), children)


def _shape_checksum(obj: Object) -> int:
    if obj.type == "MESH":
        return mesh_checksum(obj.data)
    splines = obj.data.splines if obj.type == "CURVE" else ()
    points = [tuple(point.co) for spline in splines for point in spline.points]
    handles = [(*p.co, *p.handle_left, *p.handle_right) for spline in splines for p in spline.bezier_points]
    return checksum(points, handles, [spline.use_cyclic_u for spline in splines])


def source_checksum(obj: Object) -> int:
    """A checksum of a body as the artist has made it, whatever its modifiers then do."""
    body = WaterBody.of(obj)
    return checksum(
        object_checksum(obj), object_checksum(body.handle) if body and body.handle != obj else None
    )
