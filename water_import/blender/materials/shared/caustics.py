"""The net of light that ripples throw. It has a mean of 1, so it moves light about and adds none."""

import math

from ...data.images import made_once
from ...nodes import Graph, Socket, node_group
from . import tiles
from .flow import scrolling

#: Each layer's tile in metres, its turn in degrees, and its drift in tiles a second.
_FINE, _CROSSING, _COARSE = (4.5, 0, (0.024, 0.018)), (6.2, 37, (-0.028, 0.011)), (27.0, 115, (0.006, 0.0))
#: Metres of water after which the net is half as sharp.
_BLUR_METRES = 14.0


@node_group("Water Caustics", version=2)
def CAUSTICS(graph: Graph) -> None:
    """A factor for light that came through the surface at a place, and has gone some way since."""
    position = graph.input("Position", "Vector") * (1, 1, 0)
    length, amount = graph.input("Path Length"), graph.input("Amount", default=1.0)
    size, speed = graph.input("Size", default=1.0), graph.input("Speed", default=1.0)
    image = made_once("caustics/1", tiles.caustics_tile)

    def layer(metres: float, degrees: float, drift: tuple[float, float]) -> Socket:
        uv = position.turned(math.radians(degrees)) / (size * metres)
        # In a loop, each place restarts at its own moment, so that the net's contrast does not beat.
        phases = scrolling(graph, uv, speed * (*drift, 0), lead=uv.dot((0.13, 0.21, 0)))
        copies = (graph.node("ShaderNodeTexImage", at, image=image) for at in (phases.first, phases.second))
        return phases.mean(*(copy["Color"].x for copy in copies)) * tiles.RANGE

    net = graph.mix(1.0, layer(*_FINE), 0.9) * graph.mix(1.0, layer(*_CROSSING), 0.55)
    sharpness = graph.smoothstep(0, 0.8, length) / ((length / _BLUR_METRES) ** 2 + 1)
    net = (net - 1) * (sharpness * amount) + 1
    shafts = (layer(*_COARSE) - 1) * (graph.smoothstep(0, 1.5, length) * 0.5 * amount) + 1
    graph.output("Light", net * shafts)
    graph.output("Net", net)
