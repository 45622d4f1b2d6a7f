"""The one foam of shores, rapids, wakes, falls and waves: an amount from 0 to 1, broken up by a lace."""

from dataclasses import dataclass

from ....model.attributes import FOAM, SHORE_DISTANCE
from ...nodes import Graph, Operand, Socket, node_group
from .controls import Controls
from .depth import Depth
from .flow import flow_phases
from .lace import lace
from .space import mesh_value, noise

#: The colour that bubbles give the water under foam.
BUBBLES = (0.12, 0.2, 0.18)
#: Any more, and foam has no holes and looks like ice floes.
MOST_FOAM = 0.88
#: Sea foam fades to 1 / e in so many seconds.
DECAY_SECONDS = 3.85

_SHORE_BAND_METRES = 2.6
_ASSUMED_BED_SLOPE = 0.2
_TILE_METRES = 5.0
#: Metres a second at which the lace of still water drifts.
_DRIFT = (0.04, 0.025, 0.0)


@dataclass(frozen=True)
class Foam:
    amount: Socket
    #: Of zero mean and unit spread.
    lace: Socket


@node_group("Water Foam", version=2)
def WATER_FOAM(graph: Graph) -> None:
    """The mesh's own foam, plus a band along the shore as the Foam control asks, and the lace on the flow."""
    control, depth, known = graph.input("Foam"), graph.input("Depth"), graph.input("Known")
    flow, speed = graph.input("Flow", "Vector"), graph.input("Speed", default=1.0)
    position, stored = graph.input("Position", "Vector"), mesh_value(graph, SHORE_DISTANCE)
    distance = graph.mix(depth / _ASSUMED_BED_SLOPE, stored, abs(stored) > 0.0)
    # An even band would look painted on, so it swells and thins along the shore.
    swell = graph.smoothstep(0.25, 0.75, noise(graph, position, 6.25))
    band = graph.smoothstep(1, 0, distance / (_SHORE_BAND_METRES * (swell * 1.5 + 0.45)))
    shore = band * known * control.max(0.0) * (swell * 0.22 + 0.3)

    # Rapids keep their clear tongues in place, but the pillow and the tail of a rock stay whole.
    own, running = mesh_value(graph, FOAM), graph.smoothstep(0.2, 0.8, flow.length())
    upstream = position - flow.normalize() * 1.1
    patches = graph.smoothstep(0.78, 1.3, noise(graph, position, 2.2, 0) + noise(graph, upstream, 2.2, 0))
    own *= graph.mix(0.72, patches * 0.95 + 0.18, running * graph.smoothstep(1.0, 0.6, own))
    graph.output("Amount", (own * (1 + control.min(0.0))).max(shore).min(MOST_FOAM))

    phases = flow_phases(graph, position, flow + _DRIFT, speed, period=1.5, jump=running * 1.3)
    first, second = (lace(place / _TILE_METRES) for place in (phases.first, phases.second))
    graph.output("Lace", phases.blend(first, second, 0.2))


@node_group("Water Foam Cover", version=2)
def FOAM_COVER(graph: Graph) -> None:
    """How much of the water foam hides. A soft threshold, since a hard one looks like paint."""
    amount, pattern = graph.input("Amount"), graph.input("Lace")
    rank = 1 / ((pattern * -1.7).exp() + 1)
    graph.output("Cover", graph.smoothstep(1.0, 1.7, graph.math("MULTIPLY_ADD", amount, 1.7, rank)))


def foam_shader(graph: Graph, pattern: Socket) -> Socket:
    """Light scatters through foam, so it is lit from above whatever it lies on."""
    normal = graph.node("ShaderNodeNewGeometry")["Normal"] + graph.vector(pattern * 0.15, 0.0, 0.7)
    inputs = {"Color": graph.smoothstep(-2.0, 1.2, pattern) * 0.22 + 0.58, "Normal": normal.normalize()}
    return graph.node("ShaderNodeBsdfDiffuse", inputs).out


def water_foam(graph: Graph, controls: Controls, depth: Depth, flow: Operand) -> Foam:
    speed, position = controls.ripple_speed, controls.space["Position"]
    node = graph.call(WATER_FOAM, controls.foam, depth.true, depth.known, flow, speed, position)
    return Foam(node["Amount"], node["Lace"])


def foam_cover(graph: Graph, amount: Socket, pattern: Socket) -> Socket:
    return graph.call(FOAM_COVER, amount, pattern).out
