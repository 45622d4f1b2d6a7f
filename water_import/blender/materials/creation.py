"""What Fallout 4's and Skyrim's materials share: their fields as inputs, and three layers of noise."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...model import Texture
from ...model.looks.creation import CreationLook
from ...model.options import METRES_PER_CREATION_UNIT
from ..data.images import image_for
from ..nodes import Graph, NodeGroup, Socket
from .shared import (
    GUSTS,
    Controls,
    Depth,
    Foam,
    Phases,
    flow_phases,
    scrolling,
    surface_normal,
    tile_slope,
    water_foam,
)
from .shared.controls import LOOK_VERSION

GAMMA = 2.2
_LAYERS = (1, 2, 3)
_FADE_END_UNITS = 8192
#: How steep our own tile is in each layer, chosen by eye: the games' maps are not ours to measure.
_TILE_STEEPNESS = {1: 0.24, 2: 0.24, 3: 0.31}
_FLOW_MAP_TILE_UNITS = 512

_PANELS = {
    "Layer": "Noise",
    "Noise": "Noise",
    "Silt": "Silt",
    "Normal": "Surface",
    "Reflect": "Surface",
    "Fresnel": "Surface",
    "Surface": "Surface",
    "Specular": "Surface",
}

Fields = Mapping[str, Socket]


def linear(color: Any) -> tuple[float, ...]:
    """The games raise a byte to a power, which is not quite the sRGB curve."""
    return tuple((byte / 255) ** GAMMA for byte in color[:3])


def field_values(look: CreationLook) -> dict[str, Any]:
    """The look's drawn fields, colors made linear."""
    return _as_inputs({name: look.fields.get(name, default) for name, default in look.drawn.items()})


def _as_inputs(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: linear(value) if name.endswith("Color") else value for name, value in fields.items()}


def surface_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Underwater fog is an object of its own, so its fields are no inputs of the surface."""
    return {name: value for name, value in values.items() if not name.startswith("Underwater")}


def underwater_loss(amount: float, near: float, far: float) -> float:
    """Loss per metre that comes near the games' linear fog. Some waters put even Far behind the eye."""
    return 2 * min(max(amount, 0.1), 1) / (max(far - max(near, 0), 70) * METRES_PER_CREATION_UNIT)


def add_fields(graph: Graph, defaults: Mapping[str, Any]) -> Fields:
    fields = {}
    for name, default in surface_values(_as_inputs(defaults)).items():
        panel = next((panel for word, panel in _PANELS.items() if word in name), "Fog")
        fields[name] = graph.input(name, "Color" if name.endswith("Color") else "Float", default, panel=panel)
    return fields


def look_group(
    name: str, look: CreationLook, law: Callable[[Graph, Mapping[str, Texture]], None]
) -> NodeGroup:
    """The group that draws a look.

    No input can carry an image, so each set of the game's noise maps has a group of its own.
    """

    def build(graph: Graph) -> None:
        law(graph, look.textures)

    build.__doc__ = law.__doc__
    variant = ",".join(f"{slot}={texture.digest}" for slot, texture in sorted(look.textures.items()))
    return NodeGroup(name, build, LOOK_VERSION, variant=variant)


def _noise_layer(texture: Texture | None) -> NodeGroup:
    def build(graph: Graph) -> None:
        """One scrolling layer of ripples, as a normal."""
        phases = Phases(
            graph.input("First", "Vector"),
            graph.input("Second", "Vector"),
            graph.input("Weight"),
            graph.input("Separation"),
        )
        tile = graph.input("Tile Size").max(1e-4)
        bearing = graph.input("Wind Direction") * math.radians(1)
        speed = graph.input("Tiles a Second")
        steepness = graph.input("Steepness")

        def lean(point: Socket) -> Socket:
            if texture is None:
                scroll = scrolling(graph, (point / tile).turned(bearing), graph.vector(y=speed))
                return scroll.sampled(partial(tile_slope, graph, windy=True)).turned(-bearing) * steepness
            # Blender puts a DDS file's first row at the top.
            scroll = scrolling(
                graph, point / tile * (1, -1, 0), graph.vector(bearing.sin(), -bearing.cos()) * speed
            )
            image = image_for(texture)
            return scroll.sampled(
                lambda uv: graph.node("ShaderNodeTexImage", uv, image=image)["Color"] * 2 - 1
            )

        flat = phases.blend(lean(phases.first), lean(phases.second), tile * 0.03) * (1, 1, 0)
        graph.output("Normal", flat + graph.vector(z=(1 - flat.dot(flat)).max(0.05).sqrt()))

    return NodeGroup("Water Noise Layer", build, version=3, variant=texture.digest if texture else "")


@dataclass(frozen=True)
class Ripples:
    normal: Socket
    roughness: Socket
    foam: Foam


def ripples(
    graph: Graph,
    controls: Controls,
    depth: Depth,
    fields: Fields,
    textures: Mapping[str, Texture],
    magnitude: Socket,
) -> Ripples:
    """The games' sum of three normals, calmed by `magnitude`."""
    influence = graph.input(
        "Flow Influence", default=1.0, panel="Noise", description="How far the current carries the ripples"
    )
    fade = graph.input(
        "Distance Fade", "Bool", panel="Noise", description="Drop layers 2 and 3 by 117 m, as the game does"
    )
    space = controls.space
    position, flow = space["Position"], space["Flow"] * influence
    speed = controls.ripple_speed
    phases = flow_phases(graph, position, flow, speed, period=1.5, jump=0.0)
    unit = controls.ripple_size * METRES_PER_CREATION_UNIT

    def layer(slot: str, *settings: Any) -> Socket:
        carried = (phases.first, phases.second, phases.weight, phases.separation)
        return graph.call(_noise_layer(textures.get(slot)), *carried, *settings).out

    normals = {
        index: layer(
            f"layer{index}",
            fields[f"Layer {index} UV Scale"] * unit,
            fields[f"Layer {index} Wind Direction"],
            fields[f"Layer {index} Wind Speed"] * speed,
            _TILE_STEEPNESS[index],
        )
        * fields[f"Layer {index} Amplitude Scale"]
        for index in _LAYERS
    }
    falloff = fields["Noise Falloff" if "Noise Falloff" in fields else "Layer 1 Noise Falloff"]
    away = space["Camera Distance"] / METRES_PER_CREATION_UNIT
    near = graph.node("ShaderNodeMapRange", away, _FADE_END_UNITS, falloff, 0.0, 1.0).out
    total = normals[1] + graph.vector(z=1 - fields["Layer 1 Amplitude Scale"])
    total += (normals[2] + normals[3]) * graph.mix(1.0, near, fade)
    if "flow" in textures:
        total += layer("flow", unit * _FLOW_MAP_TILE_UNITS) * flow.length().saturate()

    calmed = graph.mix((0, 0, 1), total.normalize(), magnitude)
    slope = calmed * (1, 1, 0) / calmed.z.max(0.1) * controls.ripple_strength
    if not textures:
        slope *= graph.call(GUSTS, position).out
    # The games blur only the sun's highlight, Blender the whole reflection: so take half of its width.
    roughness = ((2 / (fields["Sun Specular Power"].max(0.0) * 4 + 2)) ** 0.25).min(0.2) * 0.5
    surface = surface_normal(graph, controls, slope, roughness)
    return Ripples(surface["Normal"], surface["Roughness"], water_foam(graph, controls, depth, flow))
