"""Fallout 4's and Skyrim's lighting and effect shaders as nodes, for scenery and waterfalls alike."""

from __future__ import annotations

from dataclasses import replace

from ...model.attributes import COLOR
from ...model.scenery import VERTEX_DATA
from ..nodes import Node, Operand, Socket
from .shared import Phases, scrolling
from .surfaces import Parts, Surface, times

#: Keeps a clamped lookup off the opposite edge of its picture.
_EDGE = 0.002
#: The roughness whose highlight is as wide as the games' at a smoothness of 1. At 0 it is 1.
_SMOOTHEST = 2**-2.5
#: What a missing specular map would leave of the strength, and the least roughness without one.
_USUAL_MASK, _USUAL_ROUGHNESS = 0.3, 0.55

#: Where a texture is read. None stands for the plain UV map.
Place = Phases | Socket | None
Texel = Node | dict[str, Socket]


def surface(parts: Parts) -> Surface:
    uv = scrolled_uv(parts)
    if not parts.has("color"):
        return surface_from(parts, uv, parts.color("Stand-in"), 1.0)
    texel = sampled(parts, "color", uv)
    return surface_from(parts, uv, texel["Color"], texel["Alpha"])


def scrolled_uv(parts: Parts, speed: Operand = 1.0) -> Place:
    is_clamped = parts.has("clamp U") or parts.has("clamp V")
    if not (parts.has("Scroll") or is_clamped):
        return None

    def clamped(uv: Socket) -> Socket:
        margins = [_EDGE if parts.has(name) else -1e9 for name in ("clamp U", "clamp V")]
        return uv.max((*margins, 0)).min((1 - margins[0], 1 - margins[1], 0)) if is_clamped else uv

    uv = parts.graph.node("ShaderNodeTexCoord")["UV"]
    if not parts.has("Scroll"):
        return clamped(uv)
    velocity = times(parts.number("Scroll"), speed)
    scroll = scrolling(parts.graph, uv, velocity, is_tile=not is_clamped and parts.has("color"))
    return replace(scroll, first=clamped(scroll.first), second=clamped(scroll.second))


def sampled(parts: Parts, slot: str, uv: Place) -> Texel:
    """Index it for the Color or the Alpha."""
    if not isinstance(uv, Phases):
        return parts.texture(slot, uv)
    first, second = parts.texture(slot, uv.first), parts.texture(slot, uv.second)
    return {name: uv.mean(first[name], second[name]) for name in ("Color", "Alpha")}


def surface_from(parts: Parts, uv: Place, color: Operand, alpha: Operand) -> Surface:
    """From the colour map's values."""
    found = Surface(*_color_and_alpha(parts, color, alpha))
    if parts.has("effect"):
        return found
    mask: Operand | None = None
    if parts.has("normal"):
        texel = sampled(parts, "normal", uv)
        # The games' green leans down the picture.
        found = replace(found, normal=texel["Color"].times_plus((1, -1, 1), (0, 1, 0)))
        mask = texel["Alpha"] if parts.has("specular in normal") else None
    if parts.has("Specular"):
        found = _shining(parts, uv, found, mask)
    if parts.has("Glow"):
        glow = times(parts.color("Glow"), sampled(parts, "glow", uv)["Color"] if parts.has("glow") else 1)
        found = replace(found, glow=times(glow, found.color if parts.has("tinted glow") else 1))
    return found


def _color_and_alpha(parts: Parts, color: Operand, alpha: Operand) -> tuple[Operand, Operand]:
    graph = parts.graph

    def looked_up(across: Operand, down: Operand) -> Node:
        place = graph.vector(across, graph.math("SUBTRACT", 1.0, down))
        return parts.texture("palette", place, extension="EXTEND")

    if parts.has("palette color") and isinstance(color, Socket):
        row = parts.number("Palette Row")
        if parts.has("vertex colors"):
            row = graph.node("ShaderNodeAttribute", attribute_name=VERTEX_DATA)["Vector"].x * row
        color = looked_up(color.y, row)["Color"]
    color = times(color, parts.color("Tint"))
    fade: Operand = 1.0
    if parts.has("vertex tint") or parts.has("vertex alpha"):
        painted = graph.node("ShaderNodeVertexColor", layer_name=COLOR)
        color = times(color, painted["Color"] if parts.has("vertex tint") else 1)
        fade = painted["Alpha"] if parts.has("vertex alpha") else fade
    if not (parts.has("blend") or parts.has("Threshold")):
        return color, 1.0
    opacity = times(fade, parts.number("Opacity", 1.0))
    if parts.has("Falloff Start"):
        opacity = times(opacity, _falloff(parts))
    return color, looked_up(alpha, opacity)["Alpha"] if parts.has("palette alpha") else times(alpha, opacity)


def _falloff(parts: Parts) -> Socket:
    graph = parts.graph
    geometry = graph.node("ShaderNodeNewGeometry")
    facing = abs(geometry["Normal"].dot(geometry["Incoming"]))
    share = graph.smoothstep(
        0.0, 1.0, (facing - parts.number("Falloff Start")) / parts.number("Falloff Span")
    )
    return graph.mix(parts.number("Start Opacity"), parts.number("Stop Opacity"), share)


def _shining(parts: Parts, uv: Place, matt: Surface, mask: Operand | None) -> Surface:
    """Give a matt surface its highlights. `mask` is the normal map's, if it holds one."""
    smoothness = parts.number("Smoothness")
    if parts.has("specular"):
        stored = sampled(parts, "specular", uv)["Color"]
        mask, smoothness = stored.x, stored.y * smoothness
    roughness = parts.graph.math("POWER", _SMOOTHEST, smoothness)
    if mask is None and not parts.has("blend"):
        roughness = roughness.max(_USUAL_ROUGHNESS)
    return replace(
        matt,
        roughness=roughness,
        specular=times(parts.number("Specular"), _USUAL_MASK if mask is None else mask),
        specular_color=parts.color("Specular Color") if parts.has("Specular Color") else None,
    )
