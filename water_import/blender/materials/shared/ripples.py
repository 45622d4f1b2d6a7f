"""Ripples as slopes, which add up, and the normal that they give."""

import math

from ...data.images import made_once
from ...nodes import Graph, Operand, Socket, node_group
from . import tiles
from .controls import Controls
from .flow import flow_phases
from .space import noise

#: Riders Republic repeats its river textures 0.128 times a metre.
FLOW_TILE_METRES = 1 / 0.128
_SECOND_LAYER_TURN = math.radians(37)
#: Puts the origin, where new water appears, and the demo's cove into an average breeze.
_GUST_SHIFT = (10, 300, 0)


def tile_slope(graph: Graph, uv: Socket, windy: bool = False) -> Socket:
    """A tile's values, of zero mean and unit spread: slopes in x and y and, unless `windy`, foam in z."""
    image = made_once("wind/1", tiles.wind_tile) if windy else made_once("flow/1", tiles.flow_tile)
    texel = graph.node("ShaderNodeTexImage", uv, image=image)["Color"]
    return texel.times_plus(tiles.RANGE, -tiles.RANGE / 2)


@node_group("Water Flowing Ripples", version=3)
def FLOWING_RIPPLES(graph: Graph) -> None:
    """Two sizes of ripple and a foam pattern, carried along the flow."""
    position, flow = graph.input("Position", "Vector"), graph.input("Flow", "Vector")
    speed, size = graph.input("Speed", default=1.0), graph.input("Size", default=1.0)
    phases = flow_phases(graph, position, flow, speed, graph.input("Period", default=1.0))
    tile = size * FLOW_TILE_METRES
    fine_tile = size * 2.9

    def sample(point: Socket) -> Socket:
        fine = tile_slope(graph, point.turned(_SECOND_LAYER_TURN) / fine_tile).turned(-_SECOND_LAYER_TURN)
        return tile_slope(graph, point / tile) + fine * 0.5

    pattern = phases.sampled(sample)
    graph.output("Slope", pattern * (1, 1, 0))
    graph.output("Foam Pattern", pattern.z / math.hypot(1, 0.5))


@node_group("Water Gusts", version=2)
def GUSTS(graph: Graph) -> None:
    """A factor for the ripples' strength. Calm and ruffled patches hide the repeat of a tile."""
    patches = noise(graph, graph.input("Position", "Vector") + _GUST_SHIFT, (45, 110, 1))
    graph.output("Factor", graph.smoothstep(0.3, 0.7, patches) * 0.8 + 0.45)


@node_group("Water Surface Normal", version=4)
def SURFACE_NORMAL(graph: Graph) -> None:
    """The normal and roughness for a slope on the game's axes: the normal leans the way it points."""
    slope, near_roughness = graph.input("Slope", "Vector"), graph.input("Roughness", default=0.06)
    geometry = graph.node("ShaderNodeNewGeometry")
    eye = geometry["Incoming"]
    metres_away, flow = graph.input("Camera Distance"), graph.input("Flow", "Vector")
    # Hills shelter water from the wind, but not from its own current.
    shelter = graph.input("Shelter") * graph.smoothstep(0.5, 0.0, flow.length())

    # Far ripples are smaller than a pixel and would sparkle, so roughness takes over from them.
    far = graph.smoothstep(math.log(15), math.log(400), graph.math("LOGARITHM", metres_away, math.e))
    lean = slope.turned(graph.input("Turn")) * ((1 - far * 0.6) * (1 - shelter * 0.65))
    # Towards the horizon one sees mostly the near sides of waves. That keeps it darker than the sky,
    # but would lift a lake's reflection over its hills.
    lean += eye * (0.07, 0.07, 0) * (graph.smoothstep(0.25, 0, abs(eye.z)) * (1 - shelter))
    normal = (geometry["Normal"] + lean + graph.input("Added Slope", "Vector")).normalize()

    # A ray reflected into the water would come out as a black speck.
    reflected = normal * (normal.dot(eye) * 2) - eye
    raised = (eye + reflected.max((-1, -1, 0.03)).normalize()).normalize()
    graph.output("Normal", graph.mix(raised, normal, eye.z < 0.0))
    graph.output("Roughness", graph.mix(near_roughness, near_roughness.max(0.2), far * (1 - shelter)))


def surface_normal(graph: Graph, controls: Controls, slope: Socket, roughness: Operand) -> dict[str, Socket]:
    """A look's Normal and Roughness for its own ripples, with what effects add, and under its ice."""
    ice = controls.ice
    inputs = {name: controls.space[name] for name in ("Camera Distance", "Flow", "Turn")}
    inputs |= {"Shelter": controls.shelter, "Added Slope": controls.added_slope}
    water = graph.call(SURFACE_NORMAL, slope, roughness, inputs)
    return {"Normal": ice.over(water["Normal"], ice.normal), "Roughness": ice.over(water["Roughness"], 0.07)}
