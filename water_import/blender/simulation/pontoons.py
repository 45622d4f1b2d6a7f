"""The spheres that an object floats on, and what they met."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...model import tags
from ...model.mesh import transformed
from ...simulate.buoyancy import RECORD, FloatResult
from ...simulate.hulls import fit_pontoons
from ..data.objects import collection_of, new_object, remove_blocks, require_local
from ..water import units_per_metre, with_role
from .shapes import hull_mesh, unscaled

PONTOON = "pontoon"


def pontoons_of(obj: Object) -> list[Object]:
    return with_role(obj.children, PONTOON)


def stored_record(result: FloatResult, names: Sequence[str], unit: float) -> dict[str, object]:
    if not result.record.size:
        return {}
    record = np.ascontiguousarray(result.record)
    met = {str(body): names[body] for body in np.unique(record["body"]).astype(int) if body >= 0}
    return {"record": record.tobytes(), "pontoons": record.shape[1], "bodies": met, "unit": unit}


def pontoon_record(obj: Object, frame: int) -> list[dict[str, Any]]:
    """What each pontoon met at a baked frame, in the scene's units. `body` is a name, or "" for no water."""
    bake = obj.get(tags.BAKE, {})
    if "record" not in bake:
        return []
    frames = np.frombuffer(bake["record"], RECORD).reshape(-1, bake["pontoons"])
    rows = frames[np.clip(frame - bake["first_frame"], 0, len(frames) - 1)]
    lengths = ("centre", "surface", "velocity", "immersion", "depth")
    return [
        {name: row[name] * bake["unit"] for name in lengths}
        | {"normal": row["normal"], "body": bake["bodies"].get(str(int(row["body"])), "")}
        for row in rows
    ]


def add_pontoon(obj: Object, place: Sequence[float], radius: float | None = None) -> Object:
    """A sphere that is a child of `obj`, at a place in the world."""
    pontoon, frame = (
        new_object(f"{obj.name} Pontoon", None, collection_of(obj)),
        Matrix(unscaled(obj.matrix_world).tolist()),
    )
    pontoon.empty_display_type, pontoon.empty_display_size = "SPHERE", radius or units_per_metre(obj)
    pontoon[tags.HELPER] = PONTOON
    pontoon.parent, pontoon.show_in_front = obj, True
    pontoon.matrix_parent_inverse = obj.matrix_world.inverted_safe() @ frame
    pontoon.location = (frame.inverted() @ Matrix.Translation(place)).translation
    return pontoon


def place_fitted_pontoons(obj: Object) -> list[Object]:
    """Replace the object's pontoons with ones that fit its hull."""
    require_local(*pontoons_of(obj))
    positions, _ = hull_mesh(obj, 1.0)
    hull = fit_pontoons(positions.min(axis=0), positions.max(axis=0))
    remove_blocks(pontoons_of(obj))
    places = transformed(hull.centre, unscaled(obj.matrix_world))
    return [
        add_pontoon(obj, place, radius) for place, radius in zip(places.tolist(), hull.radius, strict=True)
    ]
