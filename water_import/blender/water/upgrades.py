"""Bring what an earlier release stored up to date.

Each object has a version of its own, since appending mixes files. Linked ones are upgraded in memory, at each
load. A new stored format adds its functions to `_STEPS`; a kind of body adds its part in `WaterBody.upgrade`.
"""

from collections.abc import Callable, Iterable

import numpy as np
from bpy.types import Object

from ...model import Array, tags
from ...model.mesh import transformed
from ..data.meshes import FIRST_POSITION, read_attribute
from ..data.transforms import remember_positions
from .body import WaterBody
from .frame import imported_matrix


def _to_format_2(obj: Object) -> None:
    """Imported meshes learn where their vertices began."""
    if tags.MATRIX not in obj or obj.type != "MESH" or obj.mode == "EDIT":
        return
    for data in filter(None, (obj.data, obj.data.get(tags.PLAIN_MESH))):
        positions = read_attribute(data, "position")
        if positions is None or not len(positions) or FIRST_POSITION in data.attributes:
            continue
        applied = _likely_applied(np.array(obj.matrix_basis), imported_matrix(obj), positions)
        remember_positions(data, transformed(positions, np.linalg.pinv(applied)))
        data[tags.FACES] = len(data.polygons)


def _likely_applied(basis: Array, imported: Array, positions: Array) -> Array:
    """Format 1 kept no record, but an import puts the origin at its mesh, and artists move things little."""
    turned = np.eye(4)
    # What the object lacks of its imported turn and scale went into the mesh.
    if np.allclose(basis[:3, :3], np.eye(3)):
        turned[:3, :3] = imported[:3, :3]
    own = np.eye(4)
    own[:3, :3] = imported[:3, :3] @ np.linalg.pinv(turned[:3, :3])
    moved = np.linalg.pinv(own) @ imported

    def has_its_origin(applied: Array) -> bool:
        first = transformed(positions, np.linalg.pinv(applied))
        low, high = first.min(axis=0), first.max(axis=0)
        return bool(np.linalg.norm(np.clip(0, low, high)[:2]) <= np.linalg.norm(high - low) / 10 + 1)

    def artists_move(applied: Array) -> float:
        return float(np.linalg.norm((basis @ applied - imported)[:3, 3]))

    # If neither fits, the origin was set anew and the mesh stayed where it was.
    fitting = filter(has_its_origin, (turned, moved))
    return min(fitting, key=artists_move, default=np.linalg.pinv(basis) @ imported)


#: For each stored format, what brings one of its objects to the next, in order.
_STEPS: dict[int, tuple[Callable[[Object], None], ...]] = {1: (_to_format_2,), 2: ()}


def upgrade(objects: Iterable[Object]) -> None:
    for obj in objects:
        for version in range(obj.get(tags.FORMAT, 1), tags.FORMAT_VERSION):
            for step in _STEPS[version]:
                step(obj)
            if (body := WaterBody.of(obj)) and body.surface == obj:
                body.upgrade(version)
            obj[tags.FORMAT] = version + 1
