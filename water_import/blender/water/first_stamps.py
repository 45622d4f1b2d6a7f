"""What earlier releases imported carries no stamp and no claim. It gets them here, as its format is upgraded.

A mesh is signed only if the checksum that it was imported with can be worked out from it again. Any other may
have been edited, and so is the artist's.
"""

import zlib
from collections.abc import Iterator

import numpy as np
from bpy.types import Mesh, Object

from ...model import Array, tags
from ...model.attributes import ABOVE_WATER, COLOR, DEPTH, FLOW, FOAM, KNOWN_TWINS, SHORE_DISTANCE
from ...model.options import METRES_PER_CREATION_UNIT
from ..data.checksums import checksum
from ..data.meshes import corner_vertices, read_attribute, read_mesh
from ..data.stamps import DATA, NAME, PLACE, STAMP, disclaim, sign, sign_as_new
from ..data.transforms import applied_transform
from ..materials.library import LOOK
from .claims import CLAIM, Claim
from .frame import game_matrix_of, imported_matrix

_CREATION_CELL, _RIDERS_BLOCK = 4096 * METRES_PER_CREATION_UNIT, 32.0
_UV = "UVMap"
#: The order in which the decoders gave their attributes. The weights of the ground's textures came last.
_ORDER = (
    ABOVE_WATER,
    "ground_color",
    "ground_tint",
    "color",
    _UV,
    "custom_normal",
    COLOR,
    FLOW,
    "fade",
    "fall",
    DEPTH,
    FOAM,
)
_DERIVED = ("position", "material_index", SHORE_DISTANCE, *KNOWN_TWINS.values())


def sign_imported(obj: Object) -> None:
    if tags.MATRIX not in obj or obj.get(tags.KIND) == "spline":
        return
    if obj.type == "MESH" and obj.mode != "EDIT":
        _store_claim(obj)
        if STAMP not in obj.data:
            (sign if _is_as_imported(obj) else disclaim)(obj.data)
        for material in obj.data.materials:
            if material and STAMP not in material:
                disclaim(material)
    parts = [DATA]
    if obj.name == obj.get(tags.NAME, obj.name):
        parts.append(NAME)
    if np.allclose(np.array(obj.matrix_basis), imported_matrix(obj), rtol=1e-6, atol=1e-4):
        parts.append(PLACE)
    sign_as_new(obj, *parts)


def _store_claim(obj: Object) -> None:
    layer, is_joined = obj.get(tags.KIND, obj.get(tags.HELPER)), ":all:" in obj.get(tags.ID, "")
    if layer in ("cell", "ground"):
        grid = max(_RIDERS_BLOCK, obj["spacing"]) if "spacing" in obj else _CREATION_CELL
        # As it lies now, it holds whatever the artist has joined to it.
        to_game = game_matrix_of(obj) @ np.linalg.pinv(applied_transform(obj.data)[0])
        obj[CLAIM] = str(Claim.of_mesh(layer, grid, read_mesh(obj.data), to_game, is_joined))
    elif is_joined:
        obj[CLAIM] = str(Claim(layer, is_joined=True))


def _is_as_imported(obj: Object) -> bool:
    data, turn, is_model = obj.data, obj.get(tags.TURN, 0.0), obj.get(tags.HELPER) == "scenery"
    given, positions = data.get(LOOK, []), read_attribute(data, "position")
    keys = [material and material.get(LOOK, "") for material in data.materials]
    slots = np.zeros(len(data.polygons), np.int32)
    data.polygons.foreach_get("material_index", slots)
    if (
        positions is None
        or data.shape_keys
        or keys != list(given)
        or slots.max(initial=0) >= max(len(keys), 1)
    ):
        return False
    if any(material and LOOK not in material and tags.HELPER not in material for material in data.materials):
        return False
    names = [one.name for one in data.attributes if not one.name.startswith(".") and one.name not in _DERIVED]
    names.sort(key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER))
    shape = positions, corner_vertices(data)
    totals = {checksum(*shape) if is_model else checksum(turn, *shape)}
    for name in names:
        totals = {
            zlib.crc32(values.data, total) for values in _as_decoded(data, name, turn) for total in totals
        }
    if is_model:
        looks = repr([material.get(tags.HELPER) for material in filter(None, data.materials)]).encode()
        totals = {zlib.crc32(slots.data, zlib.crc32(looks, total)) for total in totals}
    return data.get(tags.MESH_CHECKSUM) in {f"{total:08x}" for total in totals}


def _as_decoded(data: Mesh, name: str, turn: float) -> Iterator[Array]:
    """The arrays from which an attribute may have been made."""
    values = _vertex_uv(data) if name == _UV else read_attribute(data, name)
    if values is None:
        return
    if name in KNOWN_TWINS and (known := read_attribute(data, KNOWN_TWINS[name])) is not None:
        values = np.where(known > 0.5, values, np.float32(np.nan))
    if name == FLOW:
        # The only turn that an import could give is half of a circle.
        values = np.ascontiguousarray(values[:, :2]) * np.float32(-1 if turn else 1)
        yield values + np.float32(0)
    elif values.shape[1:] == (3,) and not values[:, 2].any():
        yield np.ascontiguousarray(values[:, :2])
    yield values


def _vertex_uv(data: Mesh) -> Array | None:
    """One UV for each vertex, or None if the corners at a vertex differ."""
    if _UV not in data.uv_layers:
        return None
    corners, uv = corner_vertices(data), np.empty((len(data.loops), 2), np.float32)
    data.uv_layers[_UV].uv.foreach_get("vector", uv.ravel())
    values = np.zeros((len(data.vertices), 2), np.float32)
    values[corners] = uv
    return values if np.array_equal(values[corners], uv) else None
