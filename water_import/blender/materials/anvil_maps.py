"""Reading the textures and vertex data of the two Ubisoft games' scenery."""

from ...model.looks.anvil import UV_MAPS, clamp_switch, uv_switch
from ...model.scenery import VERTEX_DATA
from ..nodes import Node, Socket
from .surfaces import Parts


def texel(parts: Parts, slot: str) -> Node:
    """A texture on the UV map that the look names for it. Index it for the Color or the Alpha."""
    graph = parts.graph
    uv_map = next((name for name in UV_MAPS[1:] if parts.has(uv_switch(slot, name))), None)
    uv = graph.node("ShaderNodeUVMap", uv_map=uv_map).out if uv_map else None
    clamped = [parts.has(clamp_switch(slot, axis)) for axis in "UV"]
    if not any(clamped):
        return parts.texture(slot, uv)
    if not all(clamped):
        # An image node has one rule for both axes.
        uv = graph.node("ShaderNodeTexCoord")["UV"] if uv is None else uv
        uv = graph.vector(uv.x, uv.y.fract()) if clamped[0] else graph.vector(uv.x.fract(), uv.y)
    return parts.texture(slot, uv, extension="EXTEND")


def vertex_data(parts: Parts) -> Socket:
    return parts.graph.node("ShaderNodeAttribute", attribute_name=VERTEX_DATA)["Vector"]
