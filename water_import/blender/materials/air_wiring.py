"""Put the air into a material's nodes, and take it out again.

Where a shader comes from one of our groups, the air goes into that group, and so serves all its users.
"""

from collections.abc import Iterator

from bpy.types import Material, Node, NodeSocket, NodeTree

from ...model.attributes import ABOVE_WATER
from ...model.scenery import WET_LEVEL
from ..data.objects import is_local
from ..nodes import Graph, NodeGroup, Operand, Socket, node_group
from ..nodes.groups import KEY
from .shared.air import AIR, in_air
from .shared.space import GAME_SPACE, mesh_value

#: On a material that was given the air, and on each node that this added.
HAS_AIR = "water_air"
#: The inputs by which a group tells how much of it there is.
_OPACITIES = ("Presence", "Alpha")
#: The troughs of ripples lay bare this much of the bed, in metres.
_TROUGH = 0.05


class _HiddenCutOutError(Exception):
    """A group has clear parts, and nothing outside it tells where."""


@node_group("Water Dry Ground")
def DRY_GROUND(graph: Graph) -> None:
    """Keeps the air off ground under water, whose surface has it already."""
    graph.output("Opacity", graph.input("Opacity", default=1.0) * (mesh_value(graph, ABOVE_WATER) > -_TROUGH))


@node_group("Water Dry Scenery")
def DRY_SCENERY(graph: Graph) -> None:
    """Keeps the air off the part of an object that is under water, whose surface has it already."""
    level = graph.node("ShaderNodeAttribute", attribute_type="OBJECT", attribute_name=WET_LEVEL)
    is_under = (graph.call(GAME_SPACE)["Position"].z < level["Fac"] - _TROUGH) * level["Alpha"]
    graph.output("Opacity", graph.input("Opacity", default=1.0) * (1 - is_under))


def add_air(material: Material) -> bool:
    """Whether the material now has the air. One whose cut-outs cannot be found stays as it is."""
    tree = material.node_tree
    outputs = [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL" and HAS_AIR not in node]
    try:
        for output in outputs:
            _wrap(output.inputs["Surface"])
    except _HiddenCutOutError:
        remove_air(material)
        return False
    material[HAS_AIR] = True
    return True


def remove_air(material: Material) -> None:
    """Take out the nodes that `add_air` put into the material itself, and join what they stood between."""
    tree = material.node_tree
    for node in [node for node in tree.nodes if HAS_AIR in node]:
        if _is_air(node) and node.inputs[0].is_linked:
            for target in [link.to_socket for link in node.outputs[0].links]:
                tree.links.new(node.inputs[0].links[0].from_socket, target)
        tree.nodes.remove(node)
    material.pop(HAS_AIR, None)


def _wrap(target: NodeSocket) -> None:
    """Give the air to whatever shader reaches this input, unless it has it."""
    source = _source(target)
    if source is None or _is_air(node := source.node):
        return
    if _can_enter(node):
        (end,) = (
            inner for inner in node.node_tree.nodes if inner.type == "GROUP_OUTPUT" and inner.is_active_output
        )
        _wrap(next(socket for socket in end.inputs if socket.identifier == source.identifier))
    elif node.type == "MIX_SHADER" and any(_is_air(one) or _can_enter(one) for one in _shaders(target)):
        for socket in node.inputs[1:]:
            _wrap(socket)
    elif not any(_is_air(inner) for one in _shaders(target) for inner in _with_inner(one)):
        _insert(target)


def _insert(target: NodeSocket) -> None:
    tree: NodeTree = target.id_data
    before, active, graph = set(tree.nodes), tree.nodes.active, Graph(tree)
    shader = target.links[0].from_socket
    try:
        if (opacity := _opacity(graph, target)) != 0:
            if gate := _gate_of(tree):
                opacity = graph.call(gate, opacity).out
            graph.link(in_air(graph, Socket(graph, shader), opacity).output, target)
            _keep_for_exporters(graph, shader, target.node)
    finally:
        x, y = target.node.location
        for row, node in enumerate(node for node in reversed(tree.nodes) if node not in before):
            node[HAS_AIR], node.hide, node.select, node.location = True, True, False, (x, y + 50 + 40 * row)
        tree.nodes.active = active


def _keep_for_exporters(graph: Graph, shader: NodeSocket, output: Node) -> None:
    """Give a Principled shader a second output, which it reaches without the air.

    Blender's FBX and OBJ exporters find only a Principled shader that is linked straight to an output.
    """
    if shader.node.type == "BSDF_PRINCIPLED" and output.type == "OUTPUT_MATERIAL" and output.is_active_output:
        graph.node(
            "ShaderNodeOutputMaterial", Socket(graph, shader), label="For Exporters", target=output.target
        )


def _gate_of(tree: NodeTree) -> NodeGroup | None:
    nodes = (inner for node in tree.nodes for inner in _with_inner(node))
    names = {node.attribute_name for node in nodes if node.type == "ATTRIBUTE"}
    return DRY_SCENERY if WET_LEVEL in names else DRY_GROUND if ABOVE_WATER in names else None


def _opacity(graph: Graph, target: NodeSocket) -> Operand:
    if (source := _source(target)) is None:
        return 1.0
    node = source.node
    if node.type in ("BSDF_TRANSPARENT", "HOLDOUT"):
        return 0.0
    if named := next((node.inputs[name] for name in _OPACITIES if name in node.inputs), None):
        return _value(graph, named)
    if node.type == "GROUP" and KEY not in (node.node_tree or ()) and any(map(_is_clear, _with_inner(node))):
        raise _HiddenCutOutError
    parts = [_opacity(graph, socket) for socket in node.inputs if socket.type == "SHADER"]
    if len(set(parts)) < 2:
        return parts[0] if parts else 1.0
    if node.type == "MIX_SHADER":
        return graph.node("ShaderNodeMix", _value(graph, node.inputs[0]), *parts[:2], data_type="FLOAT").out
    return 0.0 if 0.0 in parts else graph.math("MINIMUM", *parts[:2])


def _value(graph: Graph, socket: NodeSocket) -> Operand:
    source = _source(socket)
    return Socket(graph, source) if source else float(socket.default_value)


def _is_clear(node: Node) -> bool:
    if node.type == "BSDF_PRINCIPLED":
        return node.inputs["Alpha"].is_linked or node.inputs["Alpha"].default_value < 1
    return node.type == "BSDF_TRANSPARENT"


def _source(target: NodeSocket) -> NodeSocket | None:
    """The output that feeds an input, past reroutes and muted nodes."""
    link = next((link for link in target.links if not link.is_muted), None)
    if link is None:
        return None
    node = link.from_node
    if node.type == "REROUTE":
        return _source(node.inputs[0])
    if node.mute and not _is_air(node):
        passed = (inner.from_socket for inner in node.internal_links if inner.to_socket == link.from_socket)
        return next(map(_source, passed), None)
    return link.from_socket


def _shaders(target: NodeSocket) -> Iterator[Node]:
    """The nodes whose shaders reach an input."""
    if source := _source(target):
        yield source.node
        for socket in source.node.inputs:
            if socket.type == "SHADER":
                yield from _shaders(socket)


def _with_inner(node: Node) -> Iterator[Node]:
    """A node, and all in its group and in the groups of those."""
    yield node
    if node.type == "GROUP" and node.node_tree:
        for inner in node.node_tree.nodes:
            yield from _with_inner(inner)


def _is_air(node: Node) -> bool:
    return node.type == "GROUP" and AIR.made(node.node_tree)


def _can_enter(node: Node) -> bool:
    """Whether it is a group of ours that makes its shader itself, and does not say how opaque that is."""
    if node.type != "GROUP" or KEY not in (node.node_tree or ()) or not is_local(node.node_tree):
        return False
    return not any(socket.type == "SHADER" or socket.name in _OPACITIES for socket in node.inputs)
