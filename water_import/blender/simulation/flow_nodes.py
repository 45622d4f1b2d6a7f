"""The modifier that shows a shallow-water bake in place of a body's own surface."""

from bpy.types import NodesModifier, Object

from ...model.attributes import DEPTH, FLOW, FOAM
from ..nodes import Graph, NodeGroup, Socket, node_group
from ..nodes.geometry import (
    attribute,
    index,
    moved,
    object_info,
    position,
    sampled,
    stored,
)
from ..nodes.modifiers import modifier_of

SHEET_INPUT, STATES_INPUT, UP_INPUT = "Sheet", "States", "Up"


def _inputs(graph: Graph) -> tuple[Socket, Socket]:
    graph.input("Geometry", "Geometry")
    sheet = object_info(graph.input(SHEET_INPUT, "Object", description="The baked surface"))["Geometry"]
    text = "For each stored frame and moving vertex, a point at its two velocities and its rise"
    return sheet, object_info(graph.input(STATES_INPUT, "Object", description=text))["Geometry"]


def _steady(graph: Graph) -> None:
    """Replaces the surface with its baked flow."""
    graph.output("Geometry", _inputs(graph)[0])


#: It does not read the time, and so is not evaluated at every frame.
STEADY_FLOW = NodeGroup("Water Baked Flow", _steady, version=2, geometry=True, variant="steady")


@node_group("Water Baked Flow", version=2, geometry=True)
def BAKED_FLOW(graph: Graph) -> None:
    """Replaces the surface with its baked flow, blended between stored frames."""
    sheet, states = _inputs(graph)
    moving = graph.input("Moving Vertices", "Int", min_value=0)
    first, step = graph.input("First Frame"), graph.input("Frame Step", default=1.0, min_value=0.01)
    up = graph.input(UP_INPUT, "Vector", description="One metre upwards, in the object's own space")

    points = graph.node("GeometryNodeAttributeDomainSize", states, component="MESH")["Point Count"]
    last = points / moving - 1
    place = ((graph.node("GeometryNodeInputSceneTime")["Frame"] - first) / step).max(0.0).min(last)

    def now(value: Socket) -> Socket:
        before, after = (
            sampled(states, value, index(graph) + state * moving)
            for state in (place.floor(), (place.floor() + 1).min(last))
        )
        return graph.mix(before, after, place.fract())

    state, moves = now(position(graph)), index(graph) < moving
    played = stored(sheet, FLOW, state * (1, 1, 0), moves)
    played = stored(played, DEPTH, attribute(graph, DEPTH) + state.z, moves)
    played = stored(played, FOAM, now(attribute(graph, FOAM)), moves)
    graph.output("Geometry", moved(played, position(graph) + up * state.z, moves))


def flow_modifier(obj: Object) -> NodesModifier | None:
    return modifier_of(obj, BAKED_FLOW)
