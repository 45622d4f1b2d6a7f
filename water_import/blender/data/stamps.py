"""The stamp of a datablock, which tells whether it is still exactly as we wrote it.

A stamp is made by walking what is there: every setting that Blender declares, every attribute, key and node.
It has a checksum for each part, so that `edits_of` can name what differs. Each setting is a part, and counts
only in a Blender that has it. Objects are too many for that: one part holds how they differ from a new one.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from zlib import crc32

import bpy
import numpy as np
from bpy.types import ID, Mesh, NodeTree, Object, bpy_prop_collection, bpy_struct

from ...model import Array, tags
from .animation import curves_of
from .checksums import checksum, curve_checksum

STAMP = "water_stamp"
#: The part that `edits_of` names for a datablock that we never signed.
UNSIGNED = "unsigned"
#: Parts of an object's stamp.
NAME, PLACE, DATA = "name", "place", "data"
#: The part of a mesh's stamp that holds its material slots.
SLOTS = "slots"

_OURS = "water_"
#: The tags by which our datablocks are known, whatever they are called.
_KEYS = ("water_look", tags.HELPER)
#: The tags of our node groups and images. We renew those, so one of them stands for any other.
_GROUP, _IMAGE = "water_group", "water_image"
#: Starts the parts that hold a setting or a node's input, which another Blender may not have.
_SETTING = ">"

#: What changes as the artist looks around, follows from other settings, or has a part of its own.
_UNCOUNTED = {
    "": "rna_type name select show_expanded is_active active active_index animation_data node_tree",
    "ID": "tag use_fake_user use_extra_user is_runtime_data original preview library library_weak_reference "
    "override_library use_nodes",
    "Object": "data location rotation_euler scale dimensions matrix_world matrix_local matrix_basis "
    "modifiers vertex_groups material_slots active_material active_material_index active_shape_key_index "
    "active_selection_set animation_visualization",
    "Mesh": "vertices edges loops polygons loop_triangles loop_triangle_polygons vertex_normals "
    "polygon_normals corner_normals attributes color_attributes vertex_colors uv_layers uv_layer_clone "
    "uv_layer_clone_index uv_layer_stencil uv_layer_stencil_index skin_vertices materials shape_keys "
    "texspace_location texspace_size use_paint_mask use_paint_mask_vertex use_paint_bone_selection",
    "Curve": "materials shape_keys texspace_location texspace_size",
    "BezierSplinePoint": "select_control_point select_left_handle select_right_handle",
    "Material": "texture_paint_images texture_paint_slots paint_active_slot paint_clone_slot blend_method "
    "preview_render_type use_preview_world use_backface_culling_lightprobe_volume",
    "Node": "inputs outputs internal_links parent location location_absolute width height hide show_options "
    "show_preview show_texture color use_custom_color warning_propagation image_user texture_mapping "
    "color_mapping is_active_output panel_states subsurface_method",
}
#: Attributes that hold only what is selected or hidden in Edit Mode, or that follow from the others.
_PASSING = (".select_", ".hide_", ".uv_select_", ".vs.", ".es.", ".corner_edge")
#: Blender adds and drops these while they are all zero.
_ZERO_IF_ABSENT = ("material_index", "sharp_face", "sharp_edge", "uv_seam", "sculpt_mask", "pn.")
#: For a type of attribute: its field, its type in numpy and its width.
_FIELDS = {
    "FLOAT": ("value", np.float32, 1),
    "FLOAT2": ("vector", np.float32, 2),
    "FLOAT_VECTOR": ("vector", np.float32, 3),
    "FLOAT_COLOR": ("color", np.float32, 4),
    "BYTE_COLOR": ("color", np.float32, 4),
    "QUATERNION": ("value", np.float32, 4),
    "FLOAT4X4": ("value", np.float32, 16),
    "INT": ("value", np.int32, 1),
    "INT8": ("value", np.int32, 1),
    "INT32_2D": ("value", np.int32, 2),
    "BOOLEAN": ("value", np.bool_, 1),
}

Parts = dict[str, str]


def sign(*blocks: ID) -> None:
    """Stamp datablocks as written by us. An object and its data are signed apart."""
    for block in blocks:
        _store(block, _parts(block))


def disclaim(block: ID) -> None:
    """Record that it is the artist's, whatever it holds."""
    block[STAMP] = ""


def edits_of(block: ID) -> set[str]:
    """The parts that differ from what we wrote: `NAME`, `PLACE` and the like, or an attribute's name."""
    return _differences(_stored(block), _parts(block)) if block.get(STAMP) else {UNSIGNED}


def is_untouched(block: ID) -> bool:
    """Whether it is exactly as we wrote it. What we never signed is the artist's."""
    return not edits_of(block)


def is_as_written(obj: Object) -> bool:
    """Whether an object and its data are both untouched."""
    return is_untouched(obj) and (obj.data is None or is_untouched(obj.data))


@contextmanager
def amending(*blocks: ID) -> Iterator[None]:
    """Wrap a change of our own to signed datablocks. It does not count as an edit, and hides none."""
    before = {block: _parts(block) for block in blocks if block.get(STAMP)}
    yield
    for block, parts in before.items():
        stored, now = _stored(block), _parts(block)
        edited = _differences(stored, parts)
        ours = {name: value for name, value in now.items() if name not in edited}
        _store(block, ours | {name: stored[name] for name in edited if name in stored})


def identity_edits(obj: Object) -> set[str]:
    """Those of `NAME`, `PLACE` and `DATA` that `edits_of` would name. It is ten times as quick."""
    stamp = obj.get(STAMP, "")
    return {name for name, value in _object_identity(obj).items() if f"{name}={value};" not in stamp}


def sign_parts(obj: Object, *names: str) -> None:
    """Record that an object's `NAME`, `PLACE` or `DATA`, as it is now, is ours."""
    now = _object_identity(obj)
    _store(obj, _stored(obj) | {name: now[name] for name in names})


def sign_as_new(obj: Object, *names: str) -> None:
    """Sign an object that we made long ago: only its custom properties and these parts are surely ours."""
    _store(obj, {name: value for name, value in _parts(obj).items() if name in (*names, "properties")})


class Signer:
    """Signs many new datablocks quickly, by walking the settings of only the first of those made alike."""

    def __init__(self) -> None:
        self._settings: dict[object, str] = {}

    def sign(self, obj: Object, kind: object) -> None:
        """Stamp one of many objects.

        Objects of one `kind` must differ only in their name, transform, data and the values of tags.
        """
        if kind not in self._settings:
            self._settings[kind] = _text(_object_settings(obj))
        obj[STAMP] = _text(_object_identity(obj)) + self._settings[kind]

    def sign_mesh(self, data: Mesh) -> None:
        """Stamp one of many meshes.

        It must differ from the others only in its geometry, attributes, slots and tags.
        """
        if Mesh not in self._settings:
            self._settings[Mesh] = _text(_summed(_common(data) | _setting_parts(data)))
        data[STAMP] = _text(_summed(_mesh(data) | _slots(data))) + self._settings[Mesh]


def _text(parts: Parts) -> str:
    return "".join([f"{name}={value};" for name, value in parts.items()])


def _store(block: ID, parts: Parts) -> None:
    block[STAMP] = _text(parts)


def _stored(block: ID) -> Parts:
    return {
        name: value
        for name, _, value in (part.rpartition("=") for part in block.get(STAMP, "").split(";"))
        if name
    }


def _differences(stored: Parts, now: Parts) -> set[str]:
    differing = {name for name, _ in stored.items() ^ now.items()}
    return {name for name in differing if not name.startswith(_SETTING) or (name in stored and name in now)}


def _parts(block: ID) -> Parts:
    if isinstance(block, Object):
        return _object_identity(block) | _object_settings(block)
    found = _common(block) | _setting_parts(block) | _slots(block)
    if isinstance(block, Mesh):
        found |= _mesh(block)
    if tree := block if isinstance(block, NodeTree) else _own_tree(block):
        found |= _nodes(tree)
    return _summed(found)


def _setting_parts(block: ID) -> dict[str, Any]:
    return {_SETTING + name: [value] for name, value in _settings(block).items()}


def _slots(block: ID) -> dict[str, Any]:
    return {SLOTS: [_key_of(material) for material in getattr(block, "materials", ())]}


def _summed(found: dict[str, Any]) -> Parts:
    """A checksum of each part. Empty ones are left out, which keeps the stamps of plain objects short."""
    return {name.replace(";", ","): f"{checksum(value):x}" for name, value in found.items() if len(value)}


def _object_identity(obj: Object) -> Parts:
    place = obj.location[:] + obj.rotation_euler[:] + obj.scale[:]
    # Unlike that of text, the hash of numbers is the same in every run, and it is quicker than their `repr`.
    return {
        NAME: f"{crc32(obj.name.encode()):x}",
        PLACE: f"{hash(place) & 0xFFFFFFFF:x}",
        DATA: f"{crc32(_data_key(obj.data).encode()):x}",
    }


def _data_key(data: ID | None) -> str:
    """Imported data is known by its checksum. Other data has only its own stamp to answer for it."""
    return str(data.get(tags.MESH_CHECKSUM, "")) if data else ""


def _object_settings(obj: Object) -> Parts:
    # Our own modifiers hold what we derive, and come and go with it.
    theirs = [item for item in obj.modifiers if _GROUP not in (getattr(item, "node_group", None) or ())]
    slots, new = enumerate(obj.material_slots), _new_object_settings()
    return _summed(
        {
            **_common(obj),
            "settings": [(name, value) for name, value in _settings(obj).items() if value != new.get(name)],
            "modifiers": [(item.type, _settings(item)) for item in theirs],
            "groups": obj.vertex_groups.keys(),
            SLOTS: [(index, _key_of(slot.material)) for index, slot in slots if slot.link == "OBJECT"],
        }
    )


def _new_object_settings() -> dict[str, object]:
    return _settings_of_new_object(len(Object.bl_rna.properties))


@cache
def _settings_of_new_object(count: int) -> dict[str, object]:
    """The settings that a new object has.

    Blender's declared defaults are not always a new object's. See `_declared` for `count`.
    """
    data: bpy.types.BlendData
    with bpy.data.temp_data() as data:
        return _settings(data.objects.new("New", data.meshes.new("New")))


def _common(block: Any) -> dict[str, Any]:
    custom = [key for key in block.keys() if key not in block.bl_rna.properties]  # noqa: SIM118
    shapes = getattr(block, "shape_keys", None)
    return {
        "properties": sorted(key for key in custom if not key.startswith(_OURS)),
        "keys": _keys(block),
        "add-ons": _added_settings(block, block.keys()),
        "shape keys": [(key.name, key.value, _shape(key)) for key in shapes.key_blocks] if shapes else (),
    }


def _added_settings(struct: bpy_struct, stored: Collection[str] | None = None) -> list[object]:
    """The settings that add-ons declare, as far as they were set. Reading the others would store them.

    One that a function works out always counts as set, so a datablock's own must also be among `stored`.
    """
    found: list[object] = []
    for name, is_group in _added(*_type_of(struct)):
        if struct.is_property_set(name) and (is_group or stored is None or name in stored):
            value = getattr(struct, name)
            if is_group:
                found += _added_settings(value)
            else:
                found.append((name, len(value) if isinstance(value, bpy_prop_collection) else _plain(value)))
    return found


@cache
def _added(kind: Any, count: int) -> list[tuple[str, bool]]:
    """The name of each setting that an add-on declares, and whether it is a group of others."""
    added = (item for item in kind.bl_rna.properties if item.is_runtime)
    return sorted(
        (item.identifier, item.type == "POINTER" and isinstance(item.fixed_type, bpy.types.PropertyGroup))
        for item in added
    )


def _key_of(block: ID | None) -> str | None:
    """What stands for another datablock. Ours keep it when they are renamed."""
    if block is None:
        return None
    if _GROUP in block or _IMAGE in block:
        return _OURS
    return next((f"{block[key]}" for key in _KEYS if key in block), block.name)


def _keys(block: Any) -> list[object]:
    animation = getattr(block, "animation_data", None)
    if animation is None:
        return []
    drivers = [(curve.data_path, curve.array_index, curve.driver.expression) for curve in animation.drivers]
    return [*sorted(map(curve_checksum, curves_of(block))), *drivers, *animation.nla_tracks.keys()]


def _shape(key: bpy.types.ShapeKey) -> int:
    return checksum(_values(key.data, "co", np.float32, 3))


def _values(items: Any, field: str, kind: type, width: int) -> Array:
    values: Array = np.empty(len(items) * width, kind)
    items.foreach_get(field, values)
    return values


def _mesh(data: Mesh) -> dict[str, Any]:
    found: dict[str, Any] = {"faces": _values(data.polygons, "loop_start", np.uint32, 1)}
    for attribute in data.attributes:
        name, items = attribute.name, attribute.data
        # Blender 4.2 shows packed custom normals as no attribute.
        if name.startswith(_PASSING) or not len(items) or attribute.data_type == "INT16_2D":
            continue
        if attribute.data_type not in _FIELDS:
            found[f"@{name}"] = [_settings(item) for item in items]
            continue
        field, kind, width = _FIELDS[attribute.data_type]
        values = _values(items, field, kind, width)
        if not name.lstrip(".").startswith(_ZERO_IF_ABSENT) or values.any():
            found[f"@{name}"] = values
    if data.has_custom_normals and "@custom_normal" not in found:
        found["normals"] = np.rint(_values(data.corner_normals, "vector", np.float32, 3) * 20).astype(np.int8)
    return found


def _own_tree(block: ID) -> NodeTree | None:
    """The nodes of a material, or of a lamp that has more than the two that Blender may give it."""
    tree = getattr(block, "node_tree", None)
    return None if tree and isinstance(block, bpy.types.Light) and len(tree.nodes) <= 2 else tree


def _nodes(tree: NodeTree) -> dict[str, Any]:
    nodes, inputs = [], defaultdict(list)
    # What a driver writes is no edit.
    driven = {curve.data_path for curve in tree.animation_data.drivers} if tree.animation_data else set()
    for node in sorted(tree.nodes, key=lambda node: node.name):
        nodes.append((node.name, _key_of(getattr(node, "node_tree", None))))
        for name, value in _settings(node).items():
            inputs[f"{_SETTING}{node.type}.{name}"].append(value)
        sockets = node.outputs if node.type in ("VALUE", "RGB") else node.inputs
        for socket in sockets:
            value = getattr(socket, "default_value", None)
            if value is not None and not (driven and socket.path_from_id("default_value") in driven):
                label = socket.name if node.type == "GROUP" else socket.identifier
                inputs[f"{_SETTING}{node.type}:{label}"].append(_plain(value))
    links = [
        (k.from_node.name, k.from_socket.identifier, k.to_node.name, k.to_socket.identifier)
        for k in tree.links
    ]
    return {"nodes": nodes, "links": sorted(links), "node keys": _keys(tree), **inputs}


def _plain(value: Any) -> object:
    if value is None or isinstance(value, float | int | str):
        return value
    if isinstance(value, ID):
        return _key_of(value)
    return sorted(value) if isinstance(value, set) else np.ravel(value).tolist()


def _settings(struct: bpy_struct, above: tuple[bpy_struct, ...] = ()) -> dict[str, object]:
    """Every setting by its path, with those of the parts that the struct holds."""
    found: dict[str, object] = {}
    for name, kind in _declared(*_type_of(struct)):
        value = getattr(struct, name)
        if kind == "COLLECTION":
            found[name] = [_part(item, (*above, struct)) for item in value]
        elif kind != "POINTER":
            found[name] = _plain(value)
        elif isinstance(part := _part(value, (*above, struct)), dict):
            found |= {f"{name}.{inner}": setting for inner, setting in part.items()}
        else:
            found[name] = part
    return found


def _part(value: Any, above: tuple[bpy_struct, ...]) -> object:
    if value is None or isinstance(value, ID):
        return _key_of(value)
    # Blender makes an object's force field when it is first looked at.
    is_idle = isinstance(value, bpy.types.FieldSettings) and value.type == "NONE"
    return None if is_idle or value in above else _settings(value, above)


def _type_of(struct: bpy_struct) -> tuple[Any, int]:
    return type(struct), len(struct.bl_rna.properties)


@cache
def _declared(kind: Any, count: int) -> list[tuple[str, str]]:
    """The name and type of each setting that counts. `count` renews the list when an add-on adds one."""
    bases = ("", *(base.__name__ for base in kind.__mro__))
    uncounted = {name for base in bases for name in _UNCOUNTED.get(base, "").split()}
    return sorted(
        (item.identifier, item.type)
        for item in kind.bl_rna.properties
        if item.identifier not in uncounted
        and not item.is_runtime
        and not item.identifier.startswith("bl_")
        and (item.type in ("POINTER", "COLLECTION") or not item.is_readonly)
    )
