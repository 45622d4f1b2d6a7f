"""Arithmetic on node outputs. Each operation adds one Math or Vector Math node."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from .graph import Graph, Node

Operand: TypeAlias = "Socket | float | Sequence[float]"


def is_vector(value: Operand) -> bool:
    """Colours count as vectors."""
    if isinstance(value, Socket):
        return value.output.type in ("VECTOR", "RGBA")
    return isinstance(value, Sequence)


class Socket:
    """A node's output. Comparisons give 1 or 0."""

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
