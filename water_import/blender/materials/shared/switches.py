"""Parts of a look that cost nothing while no scene uses them.

EEVEE compiles every node that leads to the output, even one that is multiplied by 0. So such a part goes
through a small group that the whole file shares, inside which it is linked only while it is on.
"""

import bpy

from ...data.objects import is_local
from ...nodes import Graph, NodeGroup, Socket

#: By the type of a socket, the pair of inputs and the output that carry it.
_KINDS = {"VALUE": "Float", "VECTOR": "Vector", "RGBA": "Vector", "SHADER": "Shader"}


def _pass_through(graph: Graph) -> None:
    """Passes on the inputs for Off or those for On. The add-on sets its links."""
    for kind in dict.fromkeys(_KINDS.values()):
        off, _ = graph.input(f"{kind} Off", kind), graph.input(f"{kind} On", kind)
        graph.output(kind, off)


class Switch:
    """A part of every look that is linked only while it is on. It starts off, and upkeep calls `turn`."""

    def __init__(self, name: str) -> None:
        self._group = NodeGroup(f"Water Switch {name}", _pass_through)

    def choose(self, off: Socket, on: Socket) -> Socket:
        """What leads only to the one that is not chosen is not compiled."""
        kind = _KINDS[on.output.type]
        return on.graph.call(self._group, {f"{kind} Off": off, f"{kind} On": on})[kind]

    def turn(self, is_on: bool) -> None:
        """Switch it in every material of the file, and in those made later. Links that are right stay."""
        trees = [tree for tree in bpy.data.node_groups if self._group.made(tree) and is_local(tree)]
        if is_on and not trees:
            trees = [self._group.tree()]
        for tree in trees:
            for link in list(tree.links):
                name = f"{link.to_socket.name} {'On' if is_on else 'Off'}"
                wanted: bpy.types.NodeSocket | None = link.from_node.outputs.get(name)
                if wanted and wanted != link.from_socket:
                    tree.links.new(wanted, link.to_socket)
