"""Shaun White Skateboarding's three layers of colour, which the vertex colour and a mask weigh."""

from ...model.attributes import COLOR
from ..nodes import Operand
from .anvil_maps import texel, vertex_data
from .surfaces import Parts, Surface, times


def surface(parts: Parts) -> Surface:
    graph = parts.graph
    color: Operand
    alpha: Operand
    if parts.has("color"):
        first = texel(parts, "color")
        color, alpha = first["Color"], first["Alpha"]
    else:
        color, alpha = parts.color("Stand-in"), 1.0
    if parts.has("Tint") or parts.has("layer 2") or parts.has("layer 3"):
        color = _layered(parts, color)
    if parts.has("vertex alpha"):
        alpha = times(alpha, graph.node("ShaderNodeVertexColor", layer_name=COLOR)["Alpha"])
    return Surface(
        color,
        alpha,
        roughness=parts.number("Roughness", 1.0),
        specular=parts.number("Specular Level"),
        glow=times(color, parts.number("Self-Illumination")) if parts.has("Self-Illumination") else None,
    )


def _layered(parts: Parts, color: Operand) -> Operand:
    graph, weights = parts.graph, vertex_data(parts)
    if parts.has("mask"):
        weights *= texel(parts, "mask")["Color"]
    if parts.has("Tint"):
        color = graph.mix(color, times(color, parts.color("Tint")), weights.x)
    for number, weight in ((2, weights.y), (3, weights.z)):
        if parts.has(f"layer {number}"):
            layer = texel(parts, f"layer {number}")
            if parts.has(f"Layer {number} Alpha"):
                weight *= layer["Alpha"] * parts.number(f"Layer {number} Alpha")
            color = graph.mix(color, times(layer["Color"], parts.color(f"Layer {number} Tint")), weight)
    return color
