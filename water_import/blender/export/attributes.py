"""The UV map and the colour attribute of a copy that is exported."""

import bpy

from ...model import Array
from ...model.attributes import COLOR
from ..data.meshes import corner_vertices, write_attribute, write_uv


def set_uv(data: bpy.types.Mesh, uv: Array) -> None:
    """Make these places of the vertices the only UV map."""
    while data.uv_layers:
        data.uv_layers.remove(data.uv_layers[0])
    write_uv(data, "UVMap", uv[corner_vertices(data)])


def set_colors(data: bpy.types.Mesh, colors: Array | None) -> None:
    """Make these the only vertex colours, or leave none. An engine multiplies the material by any."""
    keep_colors(data, "")
    if colors is not None:
        write_attribute(data, COLOR, colors)
        keep_colors(data, COLOR)


def keep_colors(data: bpy.types.Mesh, name: str) -> None:
    """Remove every colour attribute but this one."""
    for other in [layer.name for layer in data.color_attributes if layer.name != name]:
        data.attributes.remove(data.attributes[other])
    if data.color_attributes:
        data.attributes.default_color_name = data.attributes.active_color_name = name
