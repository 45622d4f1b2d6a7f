"""Riders Republic's waterfalls: tinted, unlit and blended, with a height map that runs down them."""

from collections.abc import Mapping
from functools import partial

from ...model import Texture
from ...model.looks.riders_republic import WATERFALL_TINT, WaterfallLook
from ..nodes import Graph, Socket
from .riders_patterns import pattern_of, textured_group
from .riders_sheet import even_color, output_sheet, uv_map, vertex_fade
from .shading import Shading
from .shared import TIME, tile_slope

_SPRAY = (0.86, 0.9, 0.92)


def _waterfall(graph: Graph, textures: Mapping[str, Texture]) -> None:
    """A waterfall of Riders Republic."""
    share = partial(graph.input, min_value=0, max_value=1)
    tint = graph.input("Color", "Color", WATERFALL_TINT, description="The game's tint")
    whiteness = share("Whiteness", default=0.9, description="How white the crests are; at 0 all is the tint")
    opacity = share("Opacity", default=0.6, description="Of the water between the crests")
    speed = graph.input(
        "Speed", default=0.6, description="Repeats of the texture a second; below 0 it climbs"
    )
    fade = vertex_fade(graph)

    stored = graph.node("ShaderNodeAttribute", attribute_name="fall")["Vector"]
    fall = graph.mix((0, 1, 0), stored, stored.length() > 0.0)
    uv, travel = uv_map(graph), fall * (graph.call(TIME).out * speed)
    height = pattern_of(textures.get("height"))

    def streaks(point: Socket) -> Socket:
        return tile_slope(graph, point * graph.mix(0.55, 0.07, abs(fall))).z

    # A second, finer and quicker layer keeps the sheet from sliding as one picture.
    broad = height.centred(uv - travel) if height else streaks(uv - travel)
    pattern = broad * 0.8 + streaks((uv - travel * 1.5) * 1.7) * 0.6
    crests = graph.smoothstep(-1.3, 1.1, pattern)
    color = graph.mix(tint, _SPRAY, crests * whiteness)
    # A fading edge frays along the streaks.
    edge = graph.smoothstep(0.0, 0.5, fade * (pattern * 0.3 + 1) - (1 - fade) * 0.3).max(fade**4)
    output_sheet(graph, graph.node("ShaderNodeEmission", color).out, graph.mix(opacity, 1.0, crests) * edge)


def shading(look: WaterfallLook) -> Shading:
    mean = [(channel + white) / 2 for channel, white in zip(look.tint, _SPRAY, strict=True)]
    return Shading(
        group=textured_group("Riders Republic Waterfall", look, _waterfall),
        inputs={"Color": look.tint},
        color_at=partial(even_color, (*mean, 0.8)),
    )
