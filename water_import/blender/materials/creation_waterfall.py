"""One layer of a waterfall, rapid or creek of Fallout 4 or Skyrim."""

from dataclasses import replace
from functools import partial

from ...model.looks.scenery import SceneryLook
from ..data.images import image_for
from ..nodes import Graph, NodeGroup, Operand, Socket
from .creation_shaders import Place, sampled, scrolled_uv, surface_from
from .riders_sheet import even_color, output_sheet, uv_map
from .scenery_shaders import cut_out, lit, misty
from .shading import Shading
from .shared import Phases
from .surfaces import Parts, Recipe

_WHITE_WATER = (0.8, 0.84, 0.86)


def _streaks(graph: Graph, uv: Place) -> Socket:
    """Stands in for the alpha of a texture that was not found."""

    def noise(place: Socket) -> Socket:
        inputs = {"Vector": place * (9, 2.5, 0), "Scale": 1.0, "Detail": 5.0, "Roughness": 0.7}
        return graph.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D")["Fac"] - 0.5

    pattern = uv.sampled(noise) if isinstance(uv, Phases) else noise(uv_map(graph) if uv is None else uv)
    return graph.smoothstep(-0.15, 0.2, pattern)


def shading(look: SceneryLook) -> Shading:
    def build(graph: Graph) -> None:
        """A layer of falling or running water."""
        tint = graph.input("Tint", "Color", 1.0, description="Multiplies the water's color")
        opacity = graph.input("Opacity", default=1.0, min_value=0, description="Multiplies the game's")
        speed = graph.input("Speed", default=1.0, description="Multiplies the game's; below 0 it climbs")
        parts = Parts(graph, Recipe(look), image_for)
        uv = scrolled_uv(parts, speed)
        stored: tuple[Operand, Operand]
        if "color" in look.textures:
            texel = sampled(parts, "color", uv)
            stored = texel["Color"], texel["Alpha"]
        else:
            stored = _WHITE_WATER, _streaks(graph, uv)
        surface = surface_from(parts, uv, *stored)
        color = (tint * surface.color).saturate()
        is_effect = look.material.is_effect
        shader = misty(graph, color) if is_effect else lit(parts, replace(surface, color=color, alpha=1.0))
        output_sheet(graph, shader, opacity * cut_out(parts, surface.alpha))

    variant = ",".join([look.id, *(texture.digest for texture in look.textures.values())])
    group = NodeGroup("Waterfall Layer", build, version=2, variant=variant)
    return Shading(group=group, inputs={}, color_at=partial(even_color, (*_WHITE_WATER, 0.3)))
