"""Moving the water of a lake or a river moves its curve, and so the whole body.

The water is a child of the curve, and its nodes build it wherever the curve is. So a change of the water's
own transform is passed on to the curve, and the water's parent inverse takes it back out.
"""

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ....model import Array, tags
from ...data.animation import curves_of
from ...data.objects import is_local
from ...data.transforms import set_basis
from ...water import WaterBody
from ...water.ledger import before_undo
from .body import DrawnBody

_TRANSFORM_PATHS = ("location", "rotation", "scale", "delta_")


def follow_water(scene: Scene, bodies: list[WaterBody]) -> None:
    for body in bodies:
        if isinstance(body, DrawnBody) and is_local(curve := body.handle) and body.surface.parent == curve:
            _follow(body.surface, curve)


def _follow(surface: Object, curve: Object) -> None:
    # Undo may restore one of the two and leave the other, so each counts the moves that it has had.
    if not np.array_equal(_moves_of(curve), _moves_of(surface)):
        _move(curve, np.linalg.inv(_moves_of(curve)) @ _moves_of(surface))
        curve[tags.MOVES] = _moves_of(surface).ravel()
    basis, seen = np.array(surface.matrix_basis, float), surface.get(tags.LAST_SEEN)
    if surface.matrix_basis.determinant() == 0 or curve.matrix_basis.determinant() == 0:
        return
    if seen and not is_in_place(surface) and list(seen["setting"]) == _setting(surface, curve):
        inverse = np.array(surface.matrix_parent_inverse, float)
        step = _move(curve, inverse @ basis @ np.linalg.inv(inverse @ np.reshape(seen["basis"], (4, 4))))
        surface.matrix_parent_inverse = Matrix((np.linalg.inv(step) @ inverse).tolist())
        surface[tags.MOVES] = curve[tags.MOVES] = (_moves_of(curve) @ step).ravel()
    surface[tags.LAST_SEEN] = {"basis": basis.ravel(), "setting": _setting(surface, curve)}


def _setting(surface: Object, curve: Object) -> list[float]:
    """What changes when Apply Transform or Set Origin rewrites the water's transform without moving it."""
    first_vertex = surface.data.vertices[0].co if surface.data.vertices else ()
    inverse = np.array(surface.matrix_parent_inverse).ravel().tolist()
    return [*inverse, *first_vertex, float(curve.matrix_basis.is_identity)]


def _moves_of(obj: Object) -> Array:
    return np.reshape(obj.get(tags.MOVES, np.eye(4)), (4, 4))


def _move(curve: Object, step: Array) -> Array:
    """Move a curve in its own space, and return the step that it took. An object cannot be sheared."""
    before = np.array(curve.matrix_basis, float)
    set_basis(curve, before @ step)
    # Undo would give it back its old transform, and go on drawing it with this one.
    before_undo(_redraw, curve)
    return np.linalg.pinv(before) @ np.array(curve.matrix_basis, float)


def _redraw(curve: Object) -> None:
    curve.update_tag()


def is_in_place(surface: Object) -> bool:
    """Whether the water still has the transform that its curve last followed."""
    seen = surface.get(tags.LAST_SEEN)
    return not seen or np.array_equal(seen["basis"], np.array(surface.matrix_basis).ravel())


def converted_water(curve: Object) -> Object | None:
    """The plain mesh that Convert to Mesh made of a curve's water, while it lies where that did."""
    meshes = (obj for obj in curve.children if tags.LAST_SEEN in obj and not DrawnBody.of(obj))
    return next(filter(is_in_place, meshes), None)


def motion_warnings(body: DrawnBody) -> list[str]:
    """Warn if the surface is animated apart from its curve.

    Only the add-on passes a move on, and an animation must play without it.
    """
    surface = body.surface
    is_keyed = any(curve.data_path.startswith(_TRANSFORM_PATHS) for curve in curves_of(surface))
    if (
        is_keyed
        or surface.constraints
        or surface.parent not in (body.handle, body.handle.parent or body.handle)
    ):
        return [f"keys, constraints and a parent move it only if you give them to {body.handle.name}"]
    return []
