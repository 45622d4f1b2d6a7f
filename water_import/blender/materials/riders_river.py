"""Riders Republic's rivers. Their textures follow the world's X and Y, never the mesh's UV."""

from collections.abc import Mapping
from dataclasses import replace

from ...model import Texture
from ...model.looks.riders_republic import RIPPLE_REPEATS_PER_METRE, RIVER, RIVER_ABSORPTION, RiverLook
from ..nodes import Graph, Socket
from .riders_body import add_water_type, body_shading, output_water
from .riders_patterns import pattern_of, textured_group
from .shading import Shading
from .shared import (
    FLOWING_RIPPLES,
    add_controls,
    flow_phases,
    water_depth,
    water_foam,
)

_FOAM_WEIGHTS = {"foam": 1.0, "foam_mask": 0.45}


def _river(graph: Graph, textures: Mapping[str, Texture]) -> None:
    """A river of Riders Republic, whose ripples and foam are carried by the mesh's flow."""
    controls = add_controls(graph)
    amounts, brightness = add_water_type(graph, RIVER)
    depth = water_depth(graph, controls)
    space = controls.space
    position, flow = space["Position"], space["Flow"]
    speed = controls.ripple_speed
    ripples = graph.call(FLOWING_RIPPLES, position, flow, speed, controls.ripple_size)

    foam = water_foam(graph, controls, depth, flow)
    stored = [
        (found, weight) for role, weight in _FOAM_WEIGHTS.items() if (found := pattern_of(textures.get(role)))
    ]
    if stored:
        text = "The share of the game's textures in the foam's pattern; the rest is finer lace"
        share = graph.input(
            "Game Foam", default=0.65, min_value=0, max_value=1, panel="Foam", description=text
        )
        total = sum(weight**2 for _, weight in stored) ** 0.5

        def sample(point: Socket) -> Socket:
            uv = point * RIPPLE_REPEATS_PER_METRE
            first, *rest = (found.centred(uv) * (weight / total) for found, weight in stored)
            return sum(rest, first)

        game = flow_phases(graph, position, flow, speed).sampled(sample)
        foam = replace(foam, lace=game * share.sqrt() + foam.lace * (1 - share).sqrt())

    slope = ripples["Slope"] * (flow.length().min(2.5) * 0.07 + 0.04)
    output_water(graph, controls, depth, (RIVER_ABSORPTION, amounts, brightness), slope, foam)


def shading(look: RiverLook) -> Shading:
    body = body_shading(textured_group("Riders Republic River", look, _river), look)
    # Running water is too broken to focus the light well.
    return replace(body, inputs={**body.inputs, "Caustics": 0.3})
