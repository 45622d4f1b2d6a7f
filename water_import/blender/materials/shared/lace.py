"""The pattern of all foam and frost."""

from ...data.images import made_once
from ...nodes import Socket
from . import tiles


def lace(uv: Socket) -> Socket:
    """A net of bubbles that repeats at whole numbers, with zero mean and unit spread."""
    texel = uv.graph.node("ShaderNodeTexImage", uv, image=made_once("lace/1", tiles.lace_tile))["Color"]
    return uv.graph.math("MULTIPLY_ADD", texel.x, tiles.RANGE, -tiles.RANGE / 2)
