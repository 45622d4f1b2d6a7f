"""Effects: groups that are plugged into a material only while they are on, so that they cost nothing else.

An effect's group has outputs named like inputs of a look (`ADDED`), and an input of each of those names, to
which it adds. So several effects form a chain. On ground, it has a shader `Surface` in and out instead.
"""

from collections.abc import Callable, Collection
from typing import cast

import bpy
from bpy.types import Material, Node, NodeTree

from ..data.objects import is_local
from ..data.stamps import amending
from ..nodes import Graph, Socket
from ..nodes.groups import KEY
from ..nodes.modifiers import nodes_of
from .ground import GROUND
from .painted_ground import PAINTED_GROUND
from .rock import ROCK
from .shared.controls import ADDED_FOAM
from .shared.surface import SURFACE

GROUND_SURFACE = "Surface"


def ground_nodes(material: Material | None) -> list[Node]:
    """The nodes of a material that draw one of our grounds."""
    tree = material and material.node_tree
    return (
        [node for group in (GROUND, PAINTED_GROUND, ROCK) for node in nodes_of(tree, group)] if tree else []
    )


def show_in_water(effect: NodeTree, materials: Collection[Material]) -> None:
    """Have the effect in these water materials, and in no other."""
    for material in filter(is_local, materials):
        # A look that was renewed has inputs that it lacked when the effect came.
        offered = {socket.name for node in _nodes_with(material.node_tree, effect) for socket in node.outputs}
        if any(one.name in offered and not one.is_linked for look in _looks(material) for one in look.inputs):
            with amending(material):
                _unplug(material, effect)
    _show(effect, materials, _plug_into_looks)


def show_on_ground(effect: NodeTree, materials: Collection[Material]) -> None:
    """Have the effect on those of these materials that are our grounds, and on no other."""
    _show(effect, [material for material in materials if ground_nodes(material)], _plug_behind_grounds)


def _show(effect: NodeTree, wanted: Collection[Material], plug: Callable[[Material, NodeTree], None]) -> None:
    users = cast(set[Material], bpy.data.user_map(subset=[effect], value_types={"MATERIAL"})[effect])
    for material in filter(is_local, users.symmetric_difference(wanted)):
        with amending(material):
            if material in users:
                _unplug(material, effect)
            else:
                plug(material, effect)


def _nodes_with(tree: NodeTree, effect: NodeTree) -> list[Node]:
    return [node for node in tree.nodes if node.type == "GROUP" and node.node_tree == effect]


def _unplug(material: Material, effect: NodeTree) -> None:
    tree = material.node_tree
    for node in _nodes_with(tree, effect):
        for given in (socket for socket in node.inputs if socket.is_linked and socket.name in node.outputs):
            source = given.links[0].from_socket
            for target in [link.to_socket for link in node.outputs[given.name].links]:
                tree.links.new(source, target)
        tree.nodes.remove(node)


def _beside(node: Node, effect: NodeTree, step: float) -> Node:
    nodes = node.id_data.nodes
    made = nodes.new("ShaderNodeGroup")
    made.node_tree = effect
    made.location = (node.location.x + step, node.location.y + 200)
    return made


def _looks(material: Material) -> list[Node]:
    """A join of two waters has two, and a waterfall's material none."""
    groups = (node for node in material.node_tree.nodes if node.type == "GROUP" and node.node_tree)
    return [node for node in groups if nodes_of(node.node_tree, SURFACE)]


def _plug_into_looks(material: Material, effect: NodeTree) -> None:
    tree = material.node_tree
    for look in _looks(material):
        if ADDED_FOAM not in look.inputs and is_local(look.node_tree) and KEY in look.node_tree:
            _admit_foam(look.node_tree)
        node = _beside(look, effect, -300)
        for output in (socket for socket in node.outputs if socket.name in look.inputs):
            target = look.inputs[output.name]
            if target.is_linked:
                tree.links.new(target.links[0].from_socket, node.inputs[output.name])
            tree.links.new(output, target)


def _admit_foam(look: NodeTree) -> None:
    """Give the look of an earlier release the one input that whitecaps and surf cannot do without."""
    graph = Graph(look)
    for surface in nodes_of(look, SURFACE):
        own = surface.inputs["Foam"]
        added = graph.input(ADDED_FOAM, hide_value=True)
        both = added.max(Socket(graph, own.links[0].from_socket)) if own.is_linked else added
        graph.link(both.output, own)


def _plug_behind_grounds(material: Material, effect: NodeTree) -> None:
    links = material.node_tree.links
    for ground in ground_nodes(material):
        node = _beside(ground, effect, 200)
        for target in [link.to_socket for link in ground.outputs[GROUND_SURFACE].links]:
            links.new(node.outputs[GROUND_SURFACE], target)
        links.new(ground.outputs[GROUND_SURFACE], node.inputs[GROUND_SURFACE])
