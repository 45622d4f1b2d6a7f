"""Transforms that survive the artist's: keys on an object, and a transform applied to its mesh."""

import bpy
import numpy as np
from bpy.types import FCurve, Object
from mathutils import Matrix

from ...model import Array
from ...model.mesh import transformed
from .animation import curves_of
from .meshes import FIRST_POSITION, read_attribute, write_attribute
from .objects import is_local

_MOST_SAMPLES = 600
_FITS = 6


def set_basis(obj: Object, matrix: Array) -> None:
    """Set an object's own transform. Where keys would put it back, the change goes into the Delta twins."""
    before = {path: np.array(getattr(obj, path)) for path in ("location", "rotation_euler", "scale")}
    angles = obj.rotation_euler.copy()
    obj.matrix_basis = Matrix(matrix.tolist())
    # Other angles give the same turn, but the sun's hour and any keys count on these.
    obj.rotation_euler = obj.rotation_euler.to_matrix().to_euler(angles.order, angles)
    keyed = {curve.data_path for curve in curves_of(obj)}
    for path in keyed & before.keys():
        new, old, delta = np.array(getattr(obj, path)), before[path], np.array(getattr(obj, f"delta_{path}"))
        changed = delta * new / np.where(old, old, 1) if path == "scale" else delta + new - old
        setattr(obj, path, old)
        setattr(obj, f"delta_{path}", changed)
        for curve in (curve for curve in curves_of(obj) if curve.data_path == f"delta_{path}"):
            for point in curve.keyframe_points:
                point.co_ui.y += (changed - delta)[curve.array_index]


def transform_object(obj: Object, change: Array, done: set[FCurve], keep_size: bool = False) -> None:
    """Move, scale or half-turn an object in the world, with its keys. `done` holds the shared ones so far."""
    if obj.parent:
        above = np.array(obj.parent.matrix_world @ obj.matrix_parent_inverse)
        change = np.linalg.pinv(above) @ change @ above
    matrix, factors = change @ np.array(obj.matrix_basis), change.diagonal()
    if keep_size:
        matrix[:3, :3] /= np.cbrt(np.linalg.det(change))
    for curve in (curve for curve in curves_of(obj) if curve.data_path == "location"):
        obj.location[curve.array_index] *= factors[curve.array_index]
        if curve not in done and is_local(curve.id_data):
            done.add(curve)
            for point in curve.keyframe_points:
                for place in (point.co, point.handle_left, point.handle_right):
                    place.y *= factors[curve.array_index]
    set_basis(obj, matrix)


def move_origin(obj: Object, local: Array) -> None:
    """Put the origin at a point of the object's own space. Its shape and its children stay where they are."""
    shift = Matrix.Translation(local.tolist())
    obj.data.transform(shift.inverted(), shape_keys=True)
    set_basis(obj, np.array(obj.matrix_basis @ shift))
    for child in obj.children:
        child.matrix_parent_inverse = shift.inverted() @ child.matrix_parent_inverse


def remember_positions(data: bpy.types.Mesh, positions: Array | None = None) -> None:
    """From now on `applied_transform` can tell what was done to this mesh."""
    positions = read_attribute(data, "position") if positions is None else positions
    if positions is not None:
        write_attribute(data, FIRST_POSITION, positions)


def applied_transform(data: bpy.types.Mesh) -> tuple[Array, bool]:
    """What Apply Transform and Set Origin have done to a mesh, and whether it was reshaped besides."""
    first, now = read_attribute(data, FIRST_POSITION), read_attribute(data, "position")
    if first is None or now is None or np.array_equal(first, now):
        return np.eye(4), False
    # Single precision leaves this much after a few transforms.
    noise = 4e-6 * max(np.abs(now).max(), np.abs(first).max()) + 1e-5 * np.ptp(now, axis=0).max()
    step = -(-len(now) // _MOST_SAMPLES)
    source, target = first[::step].astype(float), now[::step].astype(float)
    matrix = _fitted(source, target)
    # Nothing was applied if a good many vertices have stayed, as after sculpting or joining.
    has_stayed = (np.abs(first - now).max(axis=1) <= noise).sum() >= min(4, len(now) // 2)
    for _ in range(_FITS):
        # Each fit leaves out the vertices that the last one suited least, which are the sculpted ones.
        misses = np.abs(transformed(source, matrix) - target).max(axis=1)
        if misses.max() > noise and has_stayed:
            return np.eye(4), True
        kept = misses <= max(np.median(misses), noise)
        matrix = _fitted(source[kept], target[kept])
    return matrix, bool(np.abs(transformed(first, matrix) - now).max() > noise)


def _fitted(source: Array, target: Array) -> Array:
    """The matrix from points to their images. Flat ones say nothing of their normal, which stays upright."""
    middle, image = source.mean(axis=0), target.mean(axis=0)
    weights, spreads, axes = np.linalg.svd(source - middle, full_matrices=False)
    matrix = np.eye(4)
    if len(spreads) == 3 and spreads[1] > spreads[0] * 1e-5:
        images = weights.T @ (target - image) / np.maximum(spreads, 1e-30)[:, None]
        if spreads[2] < spreads[0] * 1e-4:
            normal = np.cross(images[0], images[1])
            images[2] = normal * np.copysign(max(np.linalg.norm(normal), 1e-30) ** -0.5, normal @ axes[2])
        if abs(np.linalg.det(images)) > 1e-18:
            matrix[:3, :3] = images.T @ axes
    matrix[:3, 3] = image - matrix[:3, :3] @ middle
    return matrix
