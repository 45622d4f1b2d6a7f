"""Making a curve into a body of water, and a plain curve again."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from bpy.types import ID, Material, Object

from ....model import Look, Mesh, WaterError, tags
from ....model.lake import CarvingSettings
from ...data.meshes import build_mesh
from ...data.objects import collection_of, make_single_user, new_object, require_local
from ...data.properties import store_facts
from ...materials import material_for
from ...nodes.modifiers import add_modifier, modifiers_of
from ...water import units_per_metre
from ...water.identity import new_id
from .body import CARVING_GROUP, DrawnBody
from .following import converted_water
from .layers import write_settings
from .nodes.settings import UNIT_INPUT
from .terrain import carve, check_carvable

_Body = TypeVar("_Body", bound=DrawnBody)


def placeholder_mesh() -> Mesh:
    """For a modifier to replace. Its one vertex carries the material slots through the nodes."""
    # Off every axis, so that any transform that is applied to it shows.
    return Mesh(np.array([(0.001, 0.002, 0.003)]), np.zeros((0, 3)))


def add_child(parent: Object, name: str, mesh: Mesh | None = None) -> Object:
    """A mesh object that stays with its parent."""
    child = new_object(name, build_mesh(name, mesh or placeholder_mesh()), collection_of(parent))
    child.parent = parent
    child.lock_location = child.lock_rotation = child.lock_scale = (True, True, True)
    return child


def new_body(
    kind: type[_Body],
    curve: Object | None,
    terrains: Sequence[Object],
    settings: CarvingSettings,
    look: Material | Look,
    name: str,
    scale: float | None,
) -> _Body:
    """Make a curve into a lake or a river, and carve the terrains. `scale` is in units a metre."""
    if curve is None or curve.type != "CURVE":
        raise WaterError(f"a {kind.role} must be a curve object")
    require_local(curve, curve.data)
    check_carvable(terrains)
    if existing := DrawnBody.of(curve):
        raise WaterError(f"this curve is already the {existing.role} of {existing.name}", place=curve.name)
    if converted := converted_water(curve):
        raise WaterError(f"its water is now the mesh {converted.name}; delete that first", place=curve.name)
    scale = scale or units_per_metre()
    material = material_for(look) if isinstance(look, Look) else look
    # A curve whose surface was deleted keeps its settings.
    is_new = not kind.is_curve(curve)
    if is_new:
        _take_curve(kind, curve, name, scale)
    surface = add_child(curve, name)
    surface.lock_location = surface.lock_scale = (False, False, False)
    surface.lock_rotation = (kind.is_level, kind.is_level, False)
    curve.pop(tags.MOVES, None)
    surface.data.materials.append(material)
    store_facts(surface, {tags.KIND: kind.kind, tags.ID: new_id(kind.kind), tags.SCALE: scale})
    surface[tags.FORMAT] = tags.FORMAT_VERSION
    add_modifier(surface, kind.surface_group.name, kind.surface_group.tree(), {kind.role.title(): curve})
    body = kind(surface)
    if is_new:
        write_settings(body, settings)
    carve(body, [*(modifier.id_data for modifier in body.carving_modifiers), *terrains])
    return body


def _take_curve(kind: type[DrawnBody], obj: Object, name: str, scale: float) -> None:
    make_single_user(obj)
    _remove_modifiers(obj)
    curve = obj.data
    flat: dict[str, object] = {"bevel_depth": 0.0, "extrude": 0.0, "offset": 0.0, "bevel_object": None}
    flat["dimensions"] = curve.dimensions
    flat |= {"fill_mode": "NONE"} if curve.dimensions == "2D" else {}
    shown = {"lock_rotation": obj.lock_rotation[:], "show_in_front": True, "hide_render": True}
    before = {"curve": _exchange(curve, flat), "object": _exchange(obj, shown)}
    if tags.HELPER not in obj:
        obj[tags.OWN_CURVE] = before | {"closed": [int(spline.use_cyclic_u) for spline in curve.splines]}
    # What the nodes make is stored in the curve's own coordinates, which a flattened object could not hold.
    obj.scale.z = obj.scale.z or 1
    for stale in (tags.KIND, tags.ID, tags.MATRIX):
        obj.pop(stale, None)
    obj[tags.HELPER], obj[tags.FORMAT] = kind.role, tags.FORMAT_VERSION
    own, carving = kind.curve_group.tree().copy(), kind.carving_group.tree().copy()
    own.name, carving.name = f"{name} {kind.role.title()}", f"{name} Carving"
    add_modifier(obj, kind.curve_group.name, own, {UNIT_INPUT: 1 / scale})
    obj[CARVING_GROUP] = carving


def _remove_modifiers(curve: Object) -> None:
    """The curve's own, and those that carve it."""
    for kind in DrawnBody.drawn_kinds():
        for modifier in (*kind.carvings_of(curve), *modifiers_of(curve, kind.curve_group)):
            modifier.id_data.modifiers.remove(modifier)


def _exchange(block: ID, values: dict[str, Any]) -> dict[str, Any]:
    """Set properties, and give those that they had."""
    before = {name: getattr(block, name) for name in values}
    before = {name: value[:] if name.startswith("lock") else value for name, value in before.items()}
    for name, value in values.items():
        setattr(block, name, value)
    return {name: value for name, value in before.items() if value is not None}


def release_curve(curve: Object) -> None:
    """Make the artist's own curve what it was before it held water."""
    before = curve[tags.OWN_CURVE].to_dict()
    _exchange(curve, {"hide_render": False, "show_in_front": False} | before["object"])
    _exchange(curve.data, before["curve"])
    for spline, closed in zip(curve.data.splines, before["closed"], strict=False):
        spline.use_cyclic_u = closed
    points = (point for spline in curve.data.splines for point in (*spline.points, *spline.bezier_points))
    for point, values in zip(points, before.get("points", ()), strict=False):
        point.radius, point.tilt = values["radius"], values["tilt"]
    _remove_modifiers(curve)
    for name in (tags.OWN_CURVE, CARVING_GROUP, tags.MOVES, tags.HELPER, tags.FORMAT):
        curve.pop(name, None)
