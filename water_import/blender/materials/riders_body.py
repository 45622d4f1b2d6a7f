"""The body of Riders Republic's lakes and rivers. Each brings its own base absorption."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...model import Array
from ...model.looks import riders_republic as law
from ..nodes import Graph, NodeGroup, Operand, Socket, node_group
from .shading import Shading
from .shared import Controls, Depth, Foam, Optics, fresnel, output_surface, surface_normal

#: The game's lit colour is not published, only its hue. Much above this it looks like a swimming pool.
BRIGHTNESS = 0.04
_HEAD_ON_REFLECTANCE = 0.02
_DEEP_METRES = 20.0

_DESCRIPTIONS = (
    "The water type's first value, which absorbs blue",
    "The water type's second value, which clouds the water",
    "The water type's third value, which absorbs blue and green",
)


def _weighted(amounts: Sequence[Socket], terms: Sequence[law.Triple], start: Operand) -> Any:
    for amount, term in zip(amounts, terms, strict=True):
        start = amount.times_plus(term, start)
    return start


def _largest(color: Socket) -> Socket:
    return color.x.max(color.y).max(color.z)


@node_group("Riders Republic Water Body")
def BODY(graph: Graph) -> None:
    """What a depth of one water type lets through, and its own color."""
    base, amounts = graph.input("Base Absorption", "Vector"), graph.input("Water Type", "Vector")
    depth, brightness = graph.input("Depth"), graph.input("Brightness")
    absorption = _weighted((amounts.x, amounts.y, amounts.z), law.ABSORPTION_BY_AMOUNT, base)
    clear = (absorption * -depth).exp()

    deep = (depth / _DEEP_METRES).min(1.0)
    organics, _, algae = law.ABSORPTION_BY_AMOUNT
    terms = (law.DEEP_ABSORPTION, organics, law.SEDIMENT_ABSORPTION, algae)
    absorbed = _weighted((deep, amounts.x, amounts.y, amounts.z), terms, law.PURE_ABSORPTION)
    terms_back = (law.DEEP_BACKSCATTER, law.SEDIMENT_BACKSCATTER)
    ratio = _weighted((deep, amounts.y * 2), terms_back, law.PURE_BACKSCATTER) / absorbed
    color = ratio * (brightness / _largest(ratio))

    # The game's opacity is that of the whole surface, so the reflection's share comes out of it.
    graph.output("Transmittance", (clear / (1 - _HEAD_ON_REFLECTANCE)).min(1.0))
    graph.output("Scatter", color * (1 - _largest(clear)))
    graph.output("Absorption", absorption)
    graph.output("Color", color)


def add_water_type(graph: Graph, default: law.Triple) -> tuple[Socket, Socket]:
    """Declare the water type's inputs. Returns its three amounts as a vector, and the brightness."""
    declare = partial(graph.input, panel="Water Type", min_value=0)
    fields = zip(law.WATER_TYPE_NAMES, default, law.WATER_TYPE_MAXIMA, _DESCRIPTIONS, strict=True)
    amounts = [
        declare(name, default=value, max_value=top, description=text) for name, value, top, text in fields
    ]
    text = "The largest channel of deep water's color"
    return graph.vector(*amounts), declare("Brightness", default=BRIGHTNESS, max_value=1, description=text)


def output_water(
    graph: Graph,
    controls: Controls,
    depth: Depth,
    body_inputs: Sequence[Operand],
    slope: Socket,
    foam: Foam,
    by_texel: Socket | None = None,
) -> None:
    """Give a Riders Republic look its outputs.

    `body_inputs` are the base absorption, the water type and the brightness. `by_texel` replaces the water
    type on the surface. A volume cannot read an atlas, so it keeps the other.
    """
    base, amounts, brightness = body_inputs
    volume = graph.call(BODY, base, amounts, 1.0, brightness)
    body = graph.call(BODY, base, amounts if by_texel is None else by_texel, depth.seen, brightness)
    surface = surface_normal(graph, controls, slope * controls.ripple_strength, 0.05)
    optics = Optics(
        transmittance=body["Transmittance"],
        scatter=body["Scatter"],
        reflectance=fresnel(graph, surface["Normal"], _HEAD_ON_REFLECTANCE),
        normal=surface["Normal"],
        roughness=surface["Roughness"],
        foam=foam,
        extinction=volume["Absorption"],
        fog_color=volume["Color"],
    )
    output_surface(graph, controls, depth, optics)


def body_shading(group: NodeGroup, look: law.AbsorbingLook, **more: Any) -> Shading:
    color_at = partial(_color_at, look)
    fog = tuple(color_at(np.array([_DEEP_METRES]))[0, :3].tolist())
    return Shading(
        group=group,
        inputs=dict(zip(law.WATER_TYPE_NAMES, look.water_type, strict=True)),
        color_at=color_at,
        underwater=(fog, min(look.absorption)),
        **more,
    )


def _color_at(look: law.AbsorbingLook, depths: Array) -> Array:
    organics, sediment, algae = look.water_type
    by_organics, _, by_algae = np.array(law.ABSORPTION_BY_AMOUNT)
    deep = np.minimum(depths / _DEEP_METRES, 1)[:, None]
    absorbed = deep * law.DEEP_ABSORPTION + law.PURE_ABSORPTION + organics * by_organics + algae * by_algae
    absorbed += np.multiply(sediment, law.SEDIMENT_ABSORPTION)
    returned = deep * law.DEEP_BACKSCATTER + law.PURE_BACKSCATTER
    ratio = (returned + np.multiply(2 * sediment, law.SEDIMENT_BACKSCATTER)) / absorbed
    opacity = 1 - np.exp(-min(look.absorption) * depths)
    return np.column_stack([BRIGHTNESS * ratio / ratio.max(axis=1, keepdims=True), opacity])
