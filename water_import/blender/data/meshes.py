"""Arrays to Blender meshes and back."""

from collections.abc import Iterable, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object

from ...model import Array, Mesh
from ...model.attributes import DEPTH, KNOWN_TWINS, NORMAL
from .compat import set_vertex_normals

#: Where each vertex lay at first. Blender neither shows nor exports a name that starts with a dot.
FIRST_POSITION = ".water_first_position"

_BY_WIDTH: dict[int, tuple[Any, str]] = {
    1: ("FLOAT", "value"),
    3: ("FLOAT_VECTOR", "vector"),
    4: ("FLOAT_COLOR", "color"),
}
_BY_TYPE = {kind: (width, field) for width, (kind, field) in _BY_WIDTH.items()}


def build_mesh(name: str, mesh: Mesh, attributes: Mapping[str, Array] | None = None) -> bpy.types.Mesh:
    """Make a Blender mesh of ours. `attributes` take the place of the mesh's own."""
    return fill_mesh(bpy.data.meshes.new(name), mesh, attributes)


def fill_mesh(
    data: bpy.types.Mesh, mesh: Mesh, attributes: Mapping[str, Array] | None = None
) -> bpy.types.Mesh:
    """Put a mesh of ours into a Blender mesh that has no geometry."""
    corners = mesh.triangles.ravel()
    data.vertices.add(len(mesh.positions))
    data.loops.add(len(corners))
    data.polygons.add(len(mesh.triangles))
    layers = data.attributes
    if len(mesh.positions):
        layers["position"].data.foreach_set("vector", mesh.positions.ravel())
    if len(corners):
        layers[".corner_vert"].data.foreach_set("value", corners)
        # Only an array of the property's own type, which is unsigned, is copied in one go.
        data.polygons.foreach_set("loop_start", np.arange(0, len(corners), 3, dtype=np.uint32))
    if mesh.corner_uv is not None:
        write_uv(data, "UVMap", mesh.corner_uv)
    for attribute, values in (mesh.attributes if attributes is None else attributes).items():
        if attribute == "uv" or attribute.startswith("uv_"):
            write_uv(data, "UVMap" if attribute == "uv" else attribute, values[corners])
        elif attribute == NORMAL:
            continue
        elif attribute in KNOWN_TWINS:
            write_with_twin(data, attribute, values)
        else:
            write_attribute(data, attribute, values)
    data.update(calc_edges=True)
    if NORMAL in mesh.attributes:
        set_vertex_normals(data, mesh.attributes[NORMAL])
    return data


def write_attribute(data: bpy.types.Mesh, name: str, values: Array) -> None:
    """Store one value a vertex, in place of any attribute of that name."""
    if values.ndim == 2 and values.shape[1] == 2:
        level, values = values, np.zeros((len(values), 3), np.float32)
        values[:, :2] = level
    kind, field = _BY_WIDTH[1 if values.ndim == 1 else values.shape[1]]
    layers = data.attributes
    if name in layers:
        layers.remove(layers[name])
    flat = np.ascontiguousarray(values, np.float32).ravel()
    layers.new(name, kind, "POINT").data.foreach_set(field, flat)


def write_uv(data: bpy.types.Mesh, name: str, corner_uv: Array) -> None:
    layer = data.uv_layers.new(name=name, do_init=False)
    layer.uv.foreach_set("vector", np.ascontiguousarray(corner_uv, np.float32).ravel())


def write_with_twin(data: bpy.types.Mesh, name: str, values: Array) -> None:
    """Store values that are NaN where unknown."""
    known = np.isfinite(values)
    write_attribute(data, name, np.where(known, values, 0))
    write_attribute(data, KNOWN_TWINS[name], known)


def replace_mesh(obj: Object, data: bpy.types.Mesh) -> None:
    """Give an object a new mesh.

    The new mesh takes the materials and plain properties of the old, and its name if that goes.
    """
    old, name = obj.data, obj.data.name
    for slot, material in enumerate(old.materials):
        if slot < len(data.materials):
            data.materials[slot] = material
        else:
            data.materials.append(material)
    for key, value in old.items():
        if not isinstance(value, ID):
            data[key] = value
    obj.data = data
    if not old.users:
        bpy.data.meshes.remove(old)
        data.name = name


def corner_vertices(data: bpy.types.Mesh) -> Array:
    corners = np.empty(len(data.loops), np.int32)
    if len(corners):
        data.attributes[".corner_vert"].data.foreach_get("value", corners)
    return corners


def triangle_corners(data: bpy.types.Mesh) -> Array:
    """For each triangle, the numbers (n, 3) of its corners."""
    # Only an array of the property's own type, which is unsigned, is copied in one go.
    corners = np.empty(len(data.loop_triangles) * 3, np.uint32)
    data.loop_triangles.foreach_get("loops", corners)
    return corners.view(np.int32).reshape(-1, 3)


def triangle_faces(data: bpy.types.Mesh) -> Array:
    """For each triangle, the number of its face."""
    faces = np.empty(len(data.loop_triangles), np.int32)
    data.loop_triangle_polygons.foreach_get("value", faces)
    return faces


def triangle_slots(data: bpy.types.Mesh) -> Array:
    """For each triangle, the number of its material slot."""
    slots = np.zeros(len(data.polygons), np.int32)
    stored: bpy.types.Attribute = data.attributes.get("material_index")
    if stored and (stored.domain, stored.data_type) == ("FACE", "INT"):
        stored.data.foreach_get("value", slots)
    return slots.take(triangle_faces(data)).clip(0)


def read_attribute(data: bpy.types.Mesh, name: str) -> Array | None:
    """A float, vector or colour attribute of the vertices, if the mesh has it."""
    attribute: bpy.types.Attribute = data.attributes.get(name)
    if attribute is None or attribute.domain != "POINT" or attribute.data_type not in _BY_TYPE:
        return None
    width, field = _BY_TYPE[attribute.data_type]
    values = np.empty(len(data.vertices) * width, np.float32)
    attribute.data.foreach_get(field, values)
    return values if width == 1 else values.reshape(-1, width)


def read_mesh(data: bpy.types.Mesh, attributes: Iterable[str] = ()) -> Mesh:
    """A mesh's triangles in its own coordinates, with those of `attributes` that it has."""
    positions = read_attribute(data, "position")
    triangles = corner_vertices(data)
    if len(data.loops) != 3 * len(data.polygons):
        triangles = triangles.take(triangle_corners(data))
    found = {name: values for name in attributes if (values := read_attribute(data, name)) is not None}
    if DEPTH in found and (known := read_attribute(data, KNOWN_TWINS[DEPTH])) is not None:
        found[DEPTH] = np.where(known > 0.5, found[DEPTH], np.nan)
    return Mesh(np.zeros((0, 3)) if positions is None else positions, triangles.reshape(-1, 3), found)


def read_object(obj: Object, depsgraph: bpy.types.Depsgraph, attributes: Iterable[str] = ()) -> Mesh:
    """An object's mesh after its modifiers, in its own coordinates."""
    evaluated = obj.evaluated_get(depsgraph)
    # In Edit Mode the evaluated mesh has counts but no arrays.
    if obj.type == "MESH" and obj.mode != "EDIT":
        return read_mesh(evaluated.data, attributes)
    try:
        data = evaluated.to_mesh()
        return read_mesh(data, attributes) if data else Mesh(np.zeros((0, 3)), np.zeros((0, 3)))
    finally:
        evaluated.to_mesh_clear()
