"""Bring what an earlier release stored up to date.

Each object has a version of its own, since appending mixes files. Linked ones are upgraded in memory, at each
load. A new stored format adds its functions to `_STEPS`.
"""

import re
from collections.abc import Callable, Iterable

import bpy
import numpy as np
from bpy.types import Material, Object

from ...decode.games import LOOK_PRESETS
from ...model import Array, tags
from ...model.attributes import DEPTH, FOAM, ORIGINAL, SHORE_DISTANCE
from ...model.mesh import transformed
from ..data.meshes import FIRST_POSITION, read_attribute, write_attribute, write_with_twin
from ..data.objects import is_local
from ..data.stamps import STAMP, disclaim, sign
from ..data.transforms import remember_positions
from ..materials import look_node, shading_of
from ..materials.library import water_materials
from ..materials.shared.controls import RAY_TRACED
from ..nodes.groups import KEY
from ..nodes.modifiers import update_groups
from .first_stamps import sign_imported
from .frame import imported_matrix
from .refined_meshes import take_back_plain_mesh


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


def _note_own_shore(obj: Object) -> None:
    """Format 1 did not say whose a lake's curve was, but all of ours were named alike."""
    is_shore = obj.get(tags.HELPER) == "shore" and obj.type == "CURVE"
    if is_shore and tags.OWN_CURVE not in obj and not re.search(r" Shore(\.\d+)?$", obj.data.name):
        obj[tags.OWN_CURVE] = {"object": {}, "curve": {}, "closed": []}


def _unlock_drawn_water(obj: Object) -> None:
    """The water of a lake or a river could not be moved by itself."""
    if (
        obj.type == "MESH"
        and obj.parent
        and obj.parent.get(tags.HELPER) in ("shore", "course")
        and tags.KIND in obj
    ):
        is_level = obj.parent[tags.HELPER] == "shore"
        obj.lock_location = obj.lock_scale = (False, False, False)
        obj.lock_rotation = (is_level, is_level, False)
        if len(obj.data.vertices) == 1:
            obj.data.vertices[0].co = (0.001, 0.002, 0.003)


def _keep_pools_narrow(obj: Object) -> None:
    """A fall's pool was no wider than its river."""
    if obj.get(tags.HELPER) == "course" and obj.modifiers:
        obj[tags.PENDING_INPUTS] = {"Pool Width": 1.0}


def _keep_falls_plain(obj: Object) -> None:
    """Falls had no spray."""
    if obj.get(tags.KIND) in ("waterfall", "river") and obj.type == "MESH":
        obj[tags.SPRAY] = False


def _record_collision(obj: Object) -> None:
    if obj.get(tags.HELPER) == tags.COLLISION and isinstance(obj.get(tags.MADE_FROM), str | int):
        obj[tags.MADE_FROM] = {"inputs": str(obj[tags.MADE_FROM])}


def _sign_fog_and_baked_lakes(obj: Object) -> None:
    """Give old fog a stamp, and an old baked lake a bake record.

    A baked surface counts as untouched if it is level and plain.
    """
    if obj.type != "MESH" or STAMP in obj.data or not obj.data.polygons:
        return
    if obj.get(tags.HELPER) == tags.FOG and obj.hide_select:
        sign(obj, obj.data)
    elif obj.get(tags.KIND) == "spline" and isinstance(obj.get(tags.MADE_FROM), str):
        obj[tags.MADE_FROM] = {"inputs": obj[tags.MADE_FROM]}
        heights = transformed(read_attribute(obj.data, "position"), np.array(obj.matrix_world))[:, 2]
        if np.ptp(heights) < 1e-3 and not obj.vertex_groups and not obj.data.shape_keys:
            sign(obj.data)


def renew_look(material: Material) -> None:
    """Give a look today's nodes. One that holds a game's textures is renewed only by importing again."""
    if is_local(material) and (node := look_node(material)) and node.node_tree[KEY].endswith("/"):
        for look in LOOK_PRESETS.values():
            update_groups([node], shading_of(look).group)


def _renew_looks(obj: Object) -> None:
    """Renew the first release's materials, with the new effects off so that they look the same.

    Today's foam is another, so a look that shows foam stays as it is.
    """
    for material in water_materials(obj):
        if (node := look_node(material)) and RAY_TRACED not in node.inputs and not _shows_foam(material):
            renew_look(material)
            for name in {"Shelter", "Caustics"} & {socket.name for socket in node.inputs}:
                node.inputs[name].default_value = 0


def _shows_foam(material: Material) -> bool:
    inputs = look_node(material).inputs
    stored = (read_attribute(data, FOAM) for data in bpy.data.meshes if material in data.materials[:])
    return ("Foam" in inputs and inputs["Foam"].default_value > 0) or any(
        foam is not None and foam.any() for foam in stored
    )


def _let_sun_follow_diver(obj: Object) -> None:
    if obj.get(tags.HELPER) == "sun" and tags.SUBMERGED not in obj:
        obj[tags.SUBMERGED] = 0.0


def _take_back_measurement(obj: Object) -> None:
    """Measure Depth wrote into the mesh, beside copies of what it replaced. Upkeep now lays that on top."""
    if obj.type != "MESH" or tags.MEASURED not in obj or not (is_local(obj) and is_local(obj.data)):
        return
    names, data = (DEPTH, FOAM, SHORE_DISTANCE), obj.data
    depth, foam, shore = found = [read_attribute(data, ORIGINAL + name) for name in names]
    now_foam, now_shore = (read_attribute(data, name) for name in (FOAM, SHORE_DISTANCE))
    if obj.mode == "EDIT" or any(values is None for values in (*found, now_foam, now_shore)):
        return
    # Foam that the measurement cannot have made was painted since. 1e6 stood for what was unknown.
    most = np.maximum(foam, obj[tags.MEASURED]["foam"] * np.clip(1 - now_shore / 1.3, 0, 1))
    write_attribute(
        data, FOAM, np.where((foam - 1e-3 <= now_foam) & (now_foam <= most + 1e-3), foam, now_foam)
    )
    write_with_twin(data, DEPTH, np.where(depth < 1e3, depth, np.nan))
    write_attribute(data, SHORE_DISTANCE, np.minimum(shore, 20.0))
    for name in names:
        data.attributes.remove(data.attributes[ORIGINAL + name])
    data.update()


def _disclaim_rocks(obj: Object) -> None:
    """Mark an old river's rocks as the artist's, since nothing tells whether they were changed."""
    if obj.get(tags.HELPER) == tags.ROCKS and is_local(obj):
        disclaim(obj)


#: For each stored format, what brings one of its objects to the next, in order.
_STEPS: dict[int, tuple[Callable[[Object], None], ...]] = {
    1: (_to_format_2, _note_own_shore),
    2: (
        take_back_plain_mesh,
        _take_back_measurement,
        _disclaim_rocks,
        _unlock_drawn_water,
        _keep_pools_narrow,
        _keep_falls_plain,
        _sign_fog_and_baked_lakes,
        _record_collision,
        _renew_looks,
        _let_sun_follow_diver,
        sign_imported,
    ),
}


def upgrade(objects: Iterable[Object]) -> None:
    for obj in objects:
        for version in range(obj.get(tags.FORMAT, 1), tags.FORMAT_VERSION):
            for step in _STEPS[version]:
                step(obj)
            obj[tags.FORMAT] = version + 1
