"""Oiled wood, whose grain runs along U. Each whole number of V is a timber of another shade."""

import bpy

from ...model import tags
from ..data.colors import working_color
from ..data.objects import find_tagged
from ..nodes import Graph
from .library import helper_material

_KEY = "wood"
_LIGHT, _DARK = (0.42, 0.21, 0.075), (0.11, 0.045, 0.018)


def _build(graph: Graph) -> None:
    uv = graph.node("ShaderNodeTexCoord")["UV"]
    shade = graph.node("ShaderNodeTexWhiteNoise", {"W": uv.y.floor()}, noise_dimensions="1D")["Value"]
    inputs = {"Vector": uv * (1.5, 45, 1), "Scale": 1.0, "Detail": 3.0, "Distortion": 0.6}
    grain = graph.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D")["Fac"]
    inputs = {
        "Base Color": graph.mix(_DARK, _LIGHT, shade * 0.7 + grain * 0.9 - 0.3),
        "Roughness": graph.mix(0.55, 0.3, grain),
    }
    graph.node("ShaderNodeOutputMaterial", graph.node("ShaderNodeBsdfPrincipled", inputs).out)


def wood_material() -> bpy.types.Material:
    is_new = not find_tagged(bpy.data.materials, tags.HELPER, _KEY)
    material = helper_material(_KEY, "Boat Wood", _build)
    if is_new:
        material.diffuse_color = working_color((*_LIGHT, 1.0))
    return material
