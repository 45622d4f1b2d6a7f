"""Write shader and geometry node trees as Python expressions."""

from .graph import Graph, Node
from .groups import NodeGroup, node_group
from .sockets import Operand, Socket

__all__ = ["Graph", "Node", "NodeGroup", "Operand", "Socket", "node_group"]
