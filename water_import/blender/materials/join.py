"""The material in which one water turns into another."""

import bpy
from bpy.types import Material, Node

from ...model import tags
from ...model.attributes import JOIN
from ..data.objects import is_local
from ..nodes import Graph, Socket
from .library import LOOK, copy_without_hulls, look_node
from .shared.space import mesh_value

JOIN_ROLE = "join"


def join_material(own: Material, other: Material) -> Material | None:
    """A material that is `own` where the mesh's `join` is 0 and `other` where it is 1.

    It is None if they cannot or need not be mixed.

    Drivers copy the inputs of both looks, so it follows them when they are changed or keyed.
    """
    if own == other or not (source := look_node(own)) or not look_node(other):
        return None
    # Nodes that were added to a look since, such as a render pass, call for a new copy.
    stamp = str(
        [
            (sum(tags.DRY not in node for node in m.node_tree.nodes), m.surface_render_method)
            for m in (own, other)
        ]
    )
    for found in filter(is_local, bpy.data.materials):
        if found.get(tags.MADE_FROM) == stamp and _mixes(found, own, other):
            return found
    material = copy_without_hulls(other)
    material.name, material.use_fake_user = f"{own.name} to {other.name}", False
    material.asset_clear()
    material[LOOK], material[tags.HELPER], material[tags.MADE_FROM] = own[LOOK], JOIN_ROLE, stamp
    tree = material.node_tree
    tree.animation_data_clear()
    _follow(look_node(material), look_node(other), other)
    graph = Graph(tree)
    water = graph.node("ShaderNodeGroup", node_tree=source.node_tree)
    _follow(water.node, source, own)
    share = mesh_value(graph, JOIN)
    for output in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL" and node.inputs[0].links]:
        theirs = output.inputs[0].links[0].from_socket
        mine = water[theirs.name if theirs.name in water.node.outputs else "Surface"]
        graph.link(graph.mix(mine, Socket(graph, theirs), share).output, output.inputs[0])
    graph.finish()
    return material


def _mixes(join: Material, own: Material, other: Material) -> bool:
    """Whether a join material mixes these two looks.

    Its drivers point at the two looks, whatever those are named by now.
    """
    drivers = join.node_tree.animation_data.drivers if join.node_tree.animation_data else ()
    followed = dict.fromkeys(v.targets[0].id for curve in drivers for v in curve.driver.variables)
    groups = {node.node_tree for node in join.node_tree.nodes if node.type == "GROUP"}
    return list(followed)[:2] == [other, own] and all(look_node(m).node_tree in groups for m in (own, other))


def _follow(copy: Node, source: Node, material: Material) -> None:
    for socket, followed in zip(copy.inputs, source.inputs, strict=True):
        if socket.is_linked or not hasattr(socket, "default_value"):
            continue
        socket.default_value = followed.default_value
        path, curves = (
            f"node_tree.{followed.path_from_id('default_value')}",
            socket.driver_add("default_value"),
        )
        for curve in curves if isinstance(curves, list) else [curves]:
            curve.driver.type = "SUM"
            target = curve.driver.variables.new().targets[0]
            target.id_type, target.id = "MATERIAL", material
            target.data_path = f"{path}[{curve.array_index}]" if isinstance(curves, list) else path
