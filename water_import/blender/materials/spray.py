"""What is seen round a fall: drops, mist, boiling water and wet rock."""

from collections.abc import Callable

from bpy.types import Material

from ...simulate import GRAVITY
from ..data.colors import working_color
from ..nodes import Graph, Socket, node_group
from .library import helper_material
from .shared import flow_phases
from .shared.foam import BUBBLES, foam_cover, foam_shader
from .shared.lace import lace
from .shared.space import mesh_value, noise
from .shared.surface import transparent

#: The attributes of the spray's object. On all of it: the size of its fall, in metres.
SIZE = "spray_size"
#: On a boil: the way from the fall's foot in sizes, and how far it lies on water.
OUTWARD, AFLOAT = "spray_outward", "spray_afloat"
#: On rock: 1 at the sheet, and 0 or less where it is dry.
WET = "spray_wet"
#: On a puff of mist: how opaque it is at most, a number of its own, and the level of the water.
DENSITY, SEED, LEVEL = "spray_density", "spray_seed", "spray_level"


def _place(graph: Graph) -> Socket:
    """The object's own coordinates are metres."""
    return graph.node("ShaderNodeTexCoord")["Object"]


def _white(graph: Graph) -> Socket:
    """Drops scatter light every way, so they are lit as if they faced the sky and the eye."""
    normal = (graph.node("ShaderNodeNewGeometry")["Incoming"] * 0.55 + (0, 0, 1)).normalize()
    front = graph.node("ShaderNodeBsdfDiffuse", {"Color": 0.76, "Normal": normal}).out
    behind = graph.node("ShaderNodeBsdfTranslucent", {"Color": 0.15, "Normal": normal}).out
    return graph.node("ShaderNodeAddShader", front, behind).out


@node_group("Water Drops")
def DROPS(graph: Graph) -> None:
    """Drops that are too small to show as more than white."""
    graph.output("Shader", _white(graph))


@node_group("Water Mist")
def MIST(graph: Graph) -> None:
    """A ball that fades towards its outline and towards the water, in uneven wisps."""
    geometry = graph.node("ShaderNodeNewGeometry")
    normal = geometry["Normal"]
    on_ball = graph.vector(normal.x + normal.y * 0.6, normal.z - normal.y * 0.6) * 1.8
    wisps = graph.smoothstep(0.25, 0.75, noise(graph, on_ball + mesh_value(graph, SEED), 1.0))
    lifted = (_place(graph).z - mesh_value(graph, LEVEL)) / mesh_value(graph, SIZE)
    opacity = normal.dot(geometry["Incoming"]).max(0.0) ** 3 * mesh_value(graph, DENSITY)
    puff = graph.mix(transparent(graph), _white(graph), opacity * wisps * graph.smoothstep(0, 0.35, lifted))
    graph.output("Shader", graph.mix(puff, transparent(graph), geometry["Backfacing"]))


@node_group("Water Boil")
def BOIL(graph: Graph) -> None:
    """Foam that runs outwards from a fall's foot, over water that is pale with bubbles."""
    size = mesh_value(graph, SIZE)
    outward = graph.node("ShaderNodeAttribute", attribute_name=OUTWARD)["Vector"]
    place, distance = _place(graph) / size, outward.length()
    uneven = distance * (noise(graph, place, 2.0) * 1.2 + 0.4)
    rim = graph.smoothstep(5.3, 3.5, distance)
    amount = ((uneven - 1).max(0.0) / -1.6).exp() * rim * 0.9
    flow = outward.normalize() * ((GRAVITY / size).sqrt() * 0.55 / (distance + 1))
    pattern = flow_phases(graph, place, flow, 1.0, period=1.2, jump=2.3).sampled(lambda at: lace(at / 3.5))
    cover = foam_cover(graph, amount, pattern)
    bubbles = graph.node("ShaderNodeBsdfDiffuse", [part * 1.65 for part in BUBBLES]).out
    under = graph.mix(transparent(graph), bubbles, graph.smoothstep(3.8, 0.8, uneven) * rim * 0.7)
    boil = graph.mix(under, foam_shader(graph, pattern), cover)
    seen = mesh_value(graph, AFLOAT) * (1 - graph.node("ShaderNodeNewGeometry")["Backfacing"])
    graph.output("Shader", graph.mix(transparent(graph), boil, seen))


@node_group("Water Wet Rock")
def WET_ROCK(graph: Graph) -> None:
    """A film that darkens what lies under it, in upright streaks."""
    place = _place(graph)
    streaks = noise(graph, place + place.z * (0.07, 0.1, 0), 0.8) - 0.5
    stored = mesh_value(graph, WET)
    wet = graph.smoothstep(0.1, 0.5, stored + streaks * 0.9) * graph.smoothstep(0.0, 0.15, stored)
    front = 1 - graph.node("ShaderNodeNewGeometry")["Backfacing"]
    graph.output("Shader", transparent(graph, 1 - wet * front * 0.6))


def _material(name: str, shader: Callable[[Graph], Socket], solid_view: tuple[float, ...]) -> Material:
    def build(graph: Graph) -> None:
        graph.node("ShaderNodeOutputMaterial", shader(graph))

    material = helper_material(name.lower(), name, build)
    if not material.users:
        material.diffuse_color = working_color(solid_view)
        # Dithered, they would be grainy, and would hide from the water what lies behind them.
        material.surface_render_method = "DITHERED" if solid_view[3] == 1 else "BLENDED"
    return material


def drops_material() -> Material:
    return _material("Drops", lambda graph: graph.call(DROPS).out, (0.85, 0.9, 0.92, 1.0))


def mist_material() -> Material:
    return _material("Mist", lambda graph: graph.call(MIST).out, (0.85, 0.9, 0.92, 0.04))


def boil_material() -> Material:
    return _material("Boil", lambda graph: graph.call(BOIL).out, (0.8, 0.88, 0.9, 0.25))


def wet_rock_material() -> Material:
    return _material("Wet Rock", lambda graph: graph.call(WET_ROCK).out, (0.0, 0.0, 0.0, 0.0))
