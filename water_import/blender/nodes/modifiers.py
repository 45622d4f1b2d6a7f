"""Our groups where they are used: as modifiers, and as nodes of other trees."""

from collections.abc import Iterable, Mapping
from typing import Any

import bpy
from bpy.types import ID, Node, NodesModifier, NodeTree, Object

from ..data.compat import get_modifier_input, set_modifier_input
from ..data.objects import objects_using
from .groups import KEY, NodeGroup


def modifiers_of(obj: Object, group: NodeGroup) -> list[NodesModifier]:
    return [item for item in obj.modifiers if item.type == "NODES" and group.made(item.node_group)]


def modifier_of(obj: Object, group: NodeGroup) -> NodesModifier | None:
    """The first, or None."""
    return next(iter(modifiers_of(obj, group)), None)


def modifiers_given(group: NodeGroup, name: str, obj: Object) -> list[NodesModifier]:
    """The file's modifiers of a group whose input of this name is the object."""
    every = (modifier for user in objects_using(obj) for modifier in modifiers_of(user, group))
    return [modifier for modifier in every if get_modifier_input(modifier, name) == obj]


def nodes_of(tree: NodeTree, group: NodeGroup) -> list[Node]:
    return [node for node in tree.nodes if node.type == "GROUP" and group.made(node.node_tree)]


def add_modifier(obj: Object, name: str, tree: NodeTree, inputs: Mapping[str, Any]) -> NodesModifier:
    modifier = obj.modifiers.new(name, "NODES")
    modifier.node_group = tree
    for label, value in inputs.items():
        set_modifier_input(modifier, label, value)
    return modifier


def ensure_input(modifier: NodesModifier, name: str, value: ID | float | None) -> None:
    """Set an input only if it differs, since setting it makes Blender evaluate the object again."""
    if get_modifier_input(modifier, name) != value:
        set_modifier_input(modifier, name, value)


def input_objects(obj: Object) -> list[Object]:
    """The objects that our modifiers on an object are given."""
    ours = (item for item in obj.modifiers if KEY in (getattr(item, "node_group", None) or ()))
    values = (get_modifier_input(item, name) for item in ours for name in _value_inputs(item.node_group))
    return [value for value in values if isinstance(value, Object)]


def _plain(value: Any) -> Any:
    return value[:] if hasattr(value, "__len__") and not isinstance(value, ID) else value


def swap_group(user: NodesModifier | bpy.types.Node, tree: NodeTree) -> None:
    """Give a modifier or a group node another tree. Values and links stay with the inputs of their names."""
    if isinstance(user, NodesModifier):
        values = {name: _plain(get_modifier_input(user, name)) for name in _value_inputs(user.node_group)}
        # Blender would keep the values by their place.
        user.node_group = None
        user.node_group = tree
        for name in values.keys() & _value_inputs(tree):
            set_modifier_input(user, name, values[name])
        return
    links = user.id_data.links
    values = {s.name: _plain(s.default_value) for s in user.inputs if hasattr(s, "default_value")}
    sources = {link.to_socket.name: link.from_socket for link in links if link.to_node == user}
    targets = [(link.from_socket.name, link.to_socket) for link in links if link.from_node == user]
    # Blender would keep them by their place.
    for link in [link for link in links if user in (link.from_node, link.to_node)]:
        links.remove(link)
    user.node_tree = tree
    defaults = {item.name: item for item in tree.interface.items_tree if hasattr(item, "default_value")}
    for socket in user.inputs:
        if socket.name in values:
            socket.default_value = values[socket.name]
        elif socket.name in defaults:
            socket.default_value = defaults[socket.name].default_value
        if socket.name in sources:
            links.new(sources[socket.name], socket)
    for name, target in targets:
        if name in user.outputs:
            links.new(user.outputs[name], target)


def _value_inputs(tree: NodeTree) -> set[str]:
    sockets = (item for item in tree.interface.items_tree if item.item_type == "SOCKET")
    return {s.name for s in sockets if s.in_out == "INPUT" and s.socket_type != "NodeSocketGeometry"}


def update_groups(
    users: Iterable[NodesModifier | bpy.types.Node], group: NodeGroup, own_copy: bool = False
) -> None:
    """Move those that have an earlier version of a group on to today's. An `own_copy` keeps its curves."""
    for user in list(users):
        old = getattr(user, "node_group", None) or getattr(user, "node_tree", None)
        if not group.made(old) or int(old[KEY].split("/")[1]) >= group.version:
            continue
        new = group.tree().copy() if own_copy else group.tree()
        curves = ([node for node in tree.nodes if node.type == "CURVE_FLOAT"] for tree in (old, new))
        for drawn, node in zip(*curves, strict=False) if own_copy else ():
            points = node.mapping.curves[0].points
            while len(points) > 2:
                points.remove(points[1])
            first, *middle, last = (point.location[:] for point in drawn.mapping.curves[0].points)
            points[0].location, points[1].location = first, last
            for x, y in middle:
                points.new(x, y)
            node.mapping.update()
        swap_group(user, new)
