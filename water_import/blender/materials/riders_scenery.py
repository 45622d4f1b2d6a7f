"""Riders Republic's scenery: tinted maps, two layers blended by height, rocks in zones, and cliffs.

Its normal maps are packed: red and green are X and Y, blue is metalness and alpha is roughness.
"""

from collections.abc import Callable
from typing import NamedTuple

from ...model.attributes import COLOR
from ..nodes import Graph, Operand, Socket
from .anvil_maps import texel, vertex_data
from .surfaces import Parts, Surface, times

_SPECULAR, _ROUGHNESS = 0.5, 0.85
#: Ours, since the game's are not published: the side of a cliff's tile, and how flat its top is.
_CLIFF_TILE_METRES, _CLIFF_TOP = 12.0, (0.55, 0.8)
_ZONE_ENDS = (0.333, 0.666, 0.999)
_FLAT = (0.5, 0.5, 0.0)


class _Layer(NamedTuple):
    color: Operand
    alpha: Operand
    #: The packed normal map's red, green and blue, and its alpha. None without that map.
    packed: Socket | None
    roughness: Operand


def surface(parts: Parts) -> Surface:
    if parts.has("cliff"):
        return Surface(_cliff_color(parts), roughness=_ROUGHNESS, specular=_SPECULAR)
    if parts.has("rock"):
        return _rock(parts)
    return _two_layers(parts) if parts.has("two layers") else _plain(parts)


def _plain(parts: Parts) -> Surface:
    graph, (color, alpha, packed, roughness) = parts.graph, _layer(parts)
    if parts.has("Roughness Offset") and packed is not None:
        roughness = graph.smoothstep(0.0, 1.0, graph.math("ADD", roughness, parts.number("Roughness Offset")))
    if parts.has("leaves"):
        alpha = texel(parts, "opacity")["Color"].x if parts.has("opacity") else alpha
        roughness = texel(parts, "roughness")["Color"].y if parts.has("roughness") else _ROUGHNESS
    return Surface(
        _painted(parts, color),
        alpha,
        roughness=roughness,
        specular=_SPECULAR,
        metallic=packed.z * parts.number("Metal") if packed is not None and parts.has("Metal") else 0.0,
        normal=None if packed is None else _normal_color(_unpacked(packed)),
    )


def _two_layers(parts: Parts) -> Surface:
    """The colour maps' alpha is a height. The vertex alpha raises one layer and sinks the other."""
    graph, first = parts.graph, _layer(parts)
    color, packed, roughness = first.color, first.packed, _layer_roughness(parts, first, "")
    if parts.has("color B"):
        second, contrast = _layer(parts, " B"), parts.number("Blend Contrast")
        steer = ((vertex_data(parts).x - 0.5 + parts.number("Blend Offset")) * contrast + 0.5).saturate()
        a, b = (1 - steer) * first.alpha, steer * second.alpha
        floor = a.max(b) - 1 + parts.number("Height Contrast")
        a, b = (a - floor).max(0.0), (b - floor).max(0.0)
        # A division by 0 gives 0, which is the first layer.
        share = b / (a + b)
        color = graph.mix(color, second.color, share)
        roughness = graph.mix(roughness, _layer_roughness(parts, second, " B"), share)
        if packed is not None or second.packed is not None:
            lower, upper = (_FLAT if one is None else one for one in (packed, second.packed))
            packed = graph.mix(lower, upper, share)
    return Surface(
        _painted(parts, color),
        roughness=roughness,
        specular=_SPECULAR,
        metallic=0.0 if packed is None else packed.z,
        normal=None if packed is None else _normal_color(_unpacked(packed)),
    )


def _layer_roughness(parts: Parts, layer: _Layer, suffix: str) -> Socket:
    raised = parts.graph.math("ADD", layer.roughness, parts.number(f"Roughness Offset{suffix}"))
    return parts.graph.smoothstep(0.1, 0.9, raised)


def _rock(parts: Parts) -> Surface:
    """The mask's green picks a zone's colour, and its red a shifted detail colour in place of that."""
    graph, (detail, alpha, packed, roughness) = parts.graph, _layer(parts)
    color = _in_hsv(graph, detail, lambda hsv: hsv * parts.number("HSV Factors"))
    if parts.has("mask"):
        mask = texel(parts, "mask")["Color"]
        zone: Operand = parts.color("Zone 1")
        for end, after in zip(_ZONE_ENDS, (parts.color("Zone 2"), parts.color("Zone 3"), 1.0), strict=True):
            zone = graph.mix(zone, after, mask.y > end)
        if parts.has("dirt"):
            zone = graph.mix(1.0, zone, texel(parts, "dirt")["Color"].z)
        color = graph.mix(times(zone, detail), color, mask.x)
    normal = None if packed is None else _unpacked(packed)
    if parts.has("object normal"):
        coarse = _unpacked(texel(parts, "object normal")["Color"])
        if normal is not None:
            coarse = ((normal + coarse) * (1, 1, 0) + graph.vector(z=normal.z * coarse.z)).normalize()
        normal = coarse
    normal_color = None if normal is None else _normal_color(normal)
    return Surface(color, alpha, roughness=roughness, specular=_SPECULAR, normal=normal_color)


def _cliff_color(parts: Parts) -> Operand:
    """A cliff's colour, projected along the world's three axes, since its own UVs may mean nothing."""
    if not parts.has("color"):
        return parts.color("Stand-in")
    graph, geometry = parts.graph, parts.graph.node("ShaderNodeNewGeometry")
    place, normal = geometry["Position"] / _CLIFF_TILE_METRES, geometry["Normal"]
    east, north = (
        parts.texture("color", graph.vector(across, place.z))["Color"] for across in (place.y, place.x)
    )
    side = graph.mix(east, north, graph.smoothstep(-0.2, 0.2, abs(normal.y) - abs(normal.x)))
    top = parts.texture("top" if parts.has("top") else "color", place)["Color"]
    return graph.mix(side, top, graph.smoothstep(*_CLIFF_TOP, normal.z))


def _layer(parts: Parts, suffix: str = "") -> _Layer:
    graph = parts.graph
    color: Operand
    alpha: Operand
    if parts.has(f"color{suffix}"):
        stored = texel(parts, f"color{suffix}")
        color, alpha = stored["Color"], stored["Alpha"]
    else:
        color, alpha = parts.color("Stand-in"), 1.0
    if parts.has(f"HSV Shift{suffix}"):
        shifted = _in_hsv(graph, color, lambda hsv: _clamped(hsv + parts.number(f"HSV Shift{suffix}")))
        has_mask = parts.has(f"mask{suffix}")
        color = graph.mix(color, shifted, texel(parts, f"mask{suffix}")["Color"].x) if has_mask else shifted
    if not parts.has(f"packed_normal{suffix}"):
        return _Layer(color, alpha, None, _ROUGHNESS)
    packed = texel(parts, f"packed_normal{suffix}")
    return _Layer(color, alpha, packed["Color"], packed["Alpha"])


def _in_hsv(graph: Graph, color: Operand, change: Callable[[Socket], Socket]) -> Socket:
    """A colour after a change to its hue, saturation and value as one vector. The hue goes round."""
    channels = graph.node("ShaderNodeSeparateColor", color, mode="HSV")
    hsv = change(graph.vector(channels[0], channels[1], channels[2]))
    return graph.node("ShaderNodeCombineColor", hsv.x.fract(), hsv.y, hsv.z, mode="HSV").out.max(0.0)


def _clamped(hsv: Socket) -> Socket:
    """Saturation and value kept from 0 to 1."""
    return hsv.max((-1e6, 0, 0)).min((1e6, 1, 1))


def _painted(parts: Parts, color: Operand) -> Operand:
    if not parts.has("vertex tint"):
        return color
    return parts.graph.node("ShaderNodeVertexColor", layer_name=COLOR)["Color"] * color


def _unpacked(packed: Socket) -> Socket:
    """The normal in tangent space. The game's green is taken to lean down the picture, as is usual."""
    lean = packed * (2, -2, 0) + (-1, 1, 0)
    return lean + packed.graph.vector(z=(1 - lean.dot(lean)).sqrt())


def _normal_color(normal: Socket) -> Socket:
    return normal * 0.5 + 0.5
