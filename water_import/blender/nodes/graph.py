"""A node tree under construction: the graph, its nodes, and arithmetic on their outputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import bpy
import numpy as np
from bpy.types import NodeTree

from ..data.colors import to_working_space, working_color
from ..data.compat import set_node_setting
from .layout import arrange

_SOCKET_TYPES = {"VALUE": "Float", "RGBA": "Color", "BOOLEAN": "Bool"}
_VECTOR_OPERATIONS = {
    *("ADD", "SUBTRACT", "MULTIPLY", "DIVIDE", "MINIMUM", "MAXIMUM"),
    *("ABSOLUTE", "FLOOR", "FRACTION", "SINE", "COSINE"),
}


Operand: TypeAlias = "Socket | float | Sequence[float]"


def is_vector(value: Operand) -> bool:
    """Colours count as vectors."""
    if isinstance(value, Socket):
        return value.output.type in ("VECTOR", "RGBA")
    return isinstance(value, Sequence)


class Socket:
    """A node's output. Each operation adds one Math or Vector Math node, and comparisons give 1 or 0."""

    def __init__(self, graph: Graph, output: Any) -> None:
        self.graph = graph
        self.output = output

    def __add__(self, other: Operand) -> Socket:
        return self.graph.math("ADD", self, other)

    def __sub__(self, other: Operand) -> Socket:
        return self.graph.math("SUBTRACT", self, other)

    def __rsub__(self, other: Operand) -> Socket:
        return self.graph.math("SUBTRACT", other, self)

    def __mul__(self, other: Operand) -> Socket:
        return self.graph.math("MULTIPLY", self, other)

    def __truediv__(self, other: Operand) -> Socket:
        return self.graph.math("DIVIDE", self, other)

    def __rtruediv__(self, other: Operand) -> Socket:
        return self.graph.math("DIVIDE", other, self)

    def __pow__(self, other: Operand) -> Socket:
        return self.graph.math("POWER", self, other)

    def __neg__(self) -> Socket:
        return self * -1.0

    def __abs__(self) -> Socket:
        return self.graph.math("ABSOLUTE", self)

    def __lt__(self, other: Operand) -> Socket:
        return self.graph.math("LESS_THAN", self, other)

    def __gt__(self, other: Operand) -> Socket:
        return self.graph.math("GREATER_THAN", self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __bool__(self) -> bool:
        raise TypeError("a socket has no value until it is rendered; use Graph.mix to choose")

    def min(self, other: Operand) -> Socket:
        return self.graph.math("MINIMUM", self, other)

    def max(self, other: Operand) -> Socket:
        return self.graph.math("MAXIMUM", self, other)

    def saturate(self) -> Socket:
        """Clamp to 0..1."""
        if is_vector(self):
            return self.max(0.0).min(1.0)
        return self.graph.node("ShaderNodeClamp", self, 0.0, 1.0).out

    def sqrt(self) -> Socket:
        return self.graph.math("SQRT", self)

    def exp(self) -> Socket:
        return self.graph.math("EXPONENT", self)

    def sin(self) -> Socket:
        return self.graph.math("SINE", self)

    def cos(self) -> Socket:
        return self.graph.math("COSINE", self)

    def floor(self) -> Socket:
        return self.graph.math("FLOOR", self)

    def fract(self) -> Socket:
        return self.graph.math("FRACTION" if is_vector(self) else "FRACT", self)

    def times_plus(self, factor: Operand, more: Operand) -> Socket:
        """A product of vectors and a sum, in one node."""
        return self.graph.node("ShaderNodeVectorMath", self, factor, more, operation="MULTIPLY_ADD").out

    def dot(self, other: Operand) -> Socket:
        return self.graph.node("ShaderNodeVectorMath", self, other, operation="DOT_PRODUCT").out

    def length(self) -> Socket:
        return self.graph.node("ShaderNodeVectorMath", self, operation="LENGTH").out

    def normalize(self) -> Socket:
        return self.graph.node("ShaderNodeVectorMath", self, operation="NORMALIZE").out

    def turned(self, angle: Operand) -> Socket:
        """Turned anticlockwise about Z, in radians."""
        inputs = {"Vector": self, "Angle": angle}
        return self.graph.node("ShaderNodeVectorRotate", inputs, rotation_type="Z_AXIS").out

    @cached_property
    def _components(self) -> Node:
        return self.graph.node("ShaderNodeSeparateXYZ", self)

    @property
    def x(self) -> Socket:
        return self._components[0]

    @property
    def y(self) -> Socket:
        return self._components[1]

    @property
    def z(self) -> Socket:
        return self._components[2]


class Group(Protocol):
    """What a graph can call."""

    @property
    def geometry(self) -> bool: ...

    def tree(self) -> NodeTree: ...


def _find(sockets: Any, key: str | int) -> Any:
    """A socket by its place among those in use, by identifier, or by name."""
    usable = [socket for socket in sockets if socket.enabled]
    if isinstance(key, int):
        return usable[key]
    for attribute in ("identifier", "name"):
        for socket in usable:
            if getattr(socket, attribute) == key:
                return socket
    raise KeyError(f"no socket {key!r} among {[socket.identifier for socket in usable]}")


class Node:
    """Index it for an output."""

    def __init__(self, graph: Graph, node: bpy.types.Node) -> None:
        self.graph = graph
        self.node = node

    def __getitem__(self, key: str | int) -> Socket:
        socket = Socket(self.graph, _find(self.node.outputs, key))
        image = getattr(self.node, "image", None)
        is_picture = image and socket.output.type == "RGBA" and not image.colorspace_settings.is_data
        return self.graph.from_working_space(socket) if is_picture else socket

    @property
    def out(self) -> Socket:
        return self[0]

    def set(self, key: str | int, value: Any) -> None:
        """Link an input to a socket, or give it a constant."""
        target = _find(self.node.inputs, key)
        if target.type == "RGBA" and self._takes_light():
            value = self.graph.to_working_space(value)
        if isinstance(value, Socket):
            self.graph.link(value.output, target)
        else:
            target.default_value = fitted(value, target.type)

    def _takes_light(self) -> bool:
        return self.node.type == "GROUP" or any(output.type == "SHADER" for output in self.node.outputs)


def fitted(value: Any, socket_type: str) -> Any:
    """A constant widened to what a vector or colour socket takes."""
    if socket_type not in ("VECTOR", "RGBA"):
        return value
    parts = tuple(value) if hasattr(value, "__len__") else (value,) * 3
    return (*parts, 1.0)[:4] if socket_type == "RGBA" else (*parts, 0.0)[:3]


class Graph:
    """Builds into `tree`. Call `finish` at the end; a `NodeGroup` does so by itself.

    Expressions compute in linear Rec. 709, as the games do. The colour inputs of shaders and groups, and
    pictures, are in Blender's working space, and are converted where that is another.
    """

    def __init__(self, tree: NodeTree, convert_colors: bool = True) -> None:
        # The stubs list no socket type but the default.
        self.tree: Any = tree
        self._to_working = to_working_space() if convert_colors and tree.type == "SHADER" else None
        self._links: list[tuple[Any, Any]] = []
        self._panels: dict[str, Any] = {}
        self._ends: dict[str, Any] = {}

    def link(self, output: bpy.types.NodeSocket, target: bpy.types.NodeSocket) -> None:
        self._links.append((output.node, target.node))
        self.tree.links.new(output, target)

    def to_working_space(self, color: Operand) -> Operand:
        if self._to_working is None:
            return color
        if not isinstance(color, Socket):
            return working_color(fitted(color, "RGBA"))
        return self.vector(*map(color.dot, self._to_working.tolist())) if is_vector(color) else color

    def from_working_space(self, color: Socket) -> Socket:
        if self._to_working is None:
            return color
        return self.vector(*map(color.dot, np.linalg.inv(self._to_working).tolist()))

    def finish(self) -> None:
        arrange(self.tree.nodes, self._links)

    def node(self, kind: str, *inputs: Any, **settings: Any) -> Node:
        """Add a node. Inputs go in order, or in a mapping by identifier or name; None leaves one alone."""
        node = Node(self, self.tree.nodes.new(kind))
        for name, value in settings.items():
            set_node_setting(node.node, name, value)
        for index, given in enumerate(inputs):
            for key, value in given.items() if isinstance(given, Mapping) else [(index, given)]:
                if value is not None:
                    node.set(key, value)
        return node

    def call(self, group: Group, *inputs: Any) -> Node:
        kind = "GeometryNodeGroup" if group.geometry else "ShaderNodeGroup"
        return self.node(kind, *inputs, node_tree=group.tree())

    def input(self, name: str, kind: str = "Float", default: Any = None, **details: Any) -> Socket:
        """Declare a group input of type `NodeSocket<kind>`.

        `details` are `panel` and any of the socket's own settings, such as `description`, `subtype`,
        `min_value` and `max_value`.
        """
        parent = self._panel(details.pop("panel")) if "panel" in details else None
        item = self.tree.interface.new_socket(
            name, in_out="INPUT", socket_type=f"NodeSocket{kind}", parent=parent
        )
        identifier = item.identifier
        if default is not None:
            default = self.to_working_space(default) if kind == "Color" else default
            item.default_value = fitted(default, {"Color": "RGBA", "Vector": "VECTOR"}.get(kind, ""))
        # A new subtype replaces the item's Python type, so it is set last.
        for setting, value in sorted(details.items(), key=lambda detail: detail[0] == "subtype"):
            setattr(item, setting, value)
        socket = _GroupInput(self, identifier)
        return self.from_working_space(socket) if kind == "Color" else socket

    def output(self, name: str, value: Socket) -> None:
        kind = _SOCKET_TYPES.get(value.output.type, value.output.type.title())
        item = self.tree.interface.new_socket(name, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
        self.link(value.output, _find(self.end("NodeGroupOutput").inputs, item.identifier))

    def end(self, kind: str) -> Any:
        """The tree's one Group Input or Group Output node."""
        if kind not in self._ends:
            self._ends[kind] = self.tree.nodes.new(kind)
        return self._ends[kind]

    def _panel(self, name: str) -> Any:
        if name not in self._panels:
            self._panels[name] = self.tree.interface.new_panel(name, default_closed=bool(self._panels))
        return self._panels[name]

    def math(self, operation: str, *operands: Operand) -> Socket:
        """A Math operation; on vectors it works on each component."""
        if not any(map(is_vector, operands)):
            return self.node("ShaderNodeMath", *operands, operation=operation).out
        if operation in _VECTOR_OPERATIONS:
            return self.node("ShaderNodeVectorMath", *operands, operation=operation).out
        columns = zip(*map(_components, operands), strict=True)
        return self.vector(*(self.math(operation, *column) for column in columns))

    def vector(self, x: Operand = 0.0, y: Operand = 0.0, z: Operand = 0.0) -> Socket:
        return self.node("ShaderNodeCombineXYZ", x, y, z).out

    def mix(self, start: Operand, end: Operand, factor: Operand) -> Socket:
        """From `start` at 0 to `end` at 1, for numbers, vectors and shaders. The factor is clamped."""
        if isinstance(start, Socket) and start.output.type == "SHADER":
            return self.node("ShaderNodeMixShader", factor, start, end).out
        settings = {"data_type": "VECTOR" if any(map(is_vector, (start, end, factor))) else "FLOAT"}
        if is_vector(factor):
            settings["factor_mode"] = "NON_UNIFORM"
        return self.node("ShaderNodeMix", factor, start, end, **settings).out

    def smoothstep(self, start: Operand, end: Operand, value: Operand) -> Socket:
        """0 at `start`, 1 at `end`. Use `safe_smoothstep` where the two may be equal."""
        return self.node("ShaderNodeMapRange", value, start, end, interpolation_type="SMOOTHSTEP").out

    def safe_smoothstep(self, start: Socket, end: Operand, value: Socket) -> Socket:
        """A `smoothstep` that is a step where its ends are equal. Map Range would give 0 throughout."""
        span = end - start
        return self.smoothstep(0.0, 1.0, (value - start) / (span + (abs(span) < 1e-7) * 2e-7))


class _GroupInput(Socket):
    """Found anew at each use, since Blender remakes the input node's sockets as the interface grows."""

    def __init__(self, graph: Graph, identifier: str) -> None:
        self.graph = graph
        self._identifier = identifier

    @property
    def output(self) -> Any:
        return self.graph.end("NodeGroupInput").outputs[self._identifier]


def _components(value: Any) -> tuple[Any, ...]:
    if not is_vector(value):
        return (value,) * 3
    return (value.x, value.y, value.z) if isinstance(value, Socket) else tuple(value[:3])
