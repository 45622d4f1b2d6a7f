"""Every difference between the Blender versions that we support, 4.2 to 5.2."""

from typing import Any

import bpy
from bpy.types import NodesModifier, NodeTree

from ...model import Array


def node_tree_of(owner: bpy.types.Material | bpy.types.World) -> NodeTree:
    """The node tree of a new material or world. Blender 5 makes one by itself, and warns of `use_nodes`."""
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree


def set_node_setting(node: bpy.types.Node, name: str, value: Any) -> None:
    """Set a node's property, or the menu socket that replaces it in Blender 5."""
    if hasattr(node, name):
        setattr(node, name, value)
        return
    menus = [socket for socket in node.inputs if socket.type == "MENU"]
    named = [socket for socket in menus if socket.name.lower() == name.replace("_", " ")]
    (named or menus)[0].default_value = value.replace("_", " ").title()


def set_vertex_normals(data: bpy.types.Mesh, normals: Array) -> None:
    """Give a mesh custom normals. From 4.5 they can be a plain attribute, which is many times quicker."""
    if bpy.app.version >= (4, 5):
        layer: Any = data.attributes.new("custom_normal", "FLOAT_VECTOR", "POINT")
        layer.data.foreach_set("vector", normals.ravel())
    else:
        data.normals_split_custom_set_from_vertices(normals.tolist())


def _input_identifier(modifier: NodesModifier, name: str) -> str:
    items = modifier.node_group.interface.items_tree
    inputs = (item for item in items if item.item_type == "SOCKET" and item.in_out == "INPUT")
    for item in inputs:
        if item.name == name:
            return item.identifier
    raise KeyError(name)


def modifier_input_property(modifier: NodesModifier, name: str) -> tuple[Any, str]:
    """The owner and property name of a Geometry Nodes input, as `UILayout.prop` takes them."""
    identifier = _input_identifier(modifier, name)
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, identifier), "value"  # type: ignore[attr-defined]
    return modifier, f'["{identifier}"]'


def get_modifier_input(modifier: NodesModifier, name: str) -> Any:
    owner, path = modifier_input_property(modifier, name)
    return owner[_input_identifier(modifier, name)] if owner is modifier else getattr(owner, path)


def set_modifier_input(modifier: NodesModifier, name: str, value: Any) -> None:
    owner, path = modifier_input_property(modifier, name)
    if owner is modifier:
        identifier = _input_identifier(modifier, name)
        # An ID property takes the type of what is assigned, and an int in a float socket is ignored.
        owner[identifier] = float(value) if isinstance(owner.get(identifier), float) else value
    else:
        setattr(owner, path, value)
    if isinstance(value, bpy.types.ID):
        # Nothing else tells Blender that the modifier now depends on it.
        modifier.node_group = modifier.node_group
    modifier.id_data.update_tag()


def usd_keeps_texture_paths() -> dict[str, Any]:
    """The USD exporter's arguments for pointing at texture files where they are."""
    export: Any = bpy.ops.wm.usd_export
    if "export_textures_mode" in export.get_rna_type().properties:
        return {"export_textures_mode": "KEEP"}
    return {"export_textures": False}


def choose_video(settings: bpy.types.ImageFormatSettings) -> None:
    if hasattr(settings, "media_type"):
        settings.media_type = "VIDEO"
    settings.file_format = "FFMPEG"
