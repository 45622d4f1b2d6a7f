"""Write shader and geometry node trees as Python expressions."""

from .graph import Graph, Node, Operand, Socket
from .groups import NodeGroup, node_group

__all__ = ["Graph", "Node", "NodeGroup", "Operand", "Socket", "node_group"]
