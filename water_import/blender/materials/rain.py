"""What rain does to water, ground and scenery, and the material of its streaks.

While some scene has rain, each effect is spliced into a group that all such materials of the file share. So
it reaches every look, those of earlier releases too, and a file without rain has none of its nodes.
"""

import math
from collections.abc import Iterator

import bpy
from bpy.types import Material, Node, NodeTree

from ..data.cycles import set_cycles
from ..data.objects import is_local
from ..nodes import Graph, NodeGroup, Socket, node_group
from ..nodes.modifiers import nodes_of
from .air_wiring import HAS_AIR, remove_air
from .ground import GROUND
from .library import helper_material
from .painted_ground import PAINTED_GROUND
from .plants import GRASS, PEBBLES, REEDS
from .rock import ROCK
from .scenery_shaders import WET_BAND
from .shared import GAME_SPACE, air
from .shared.ripples import SURFACE_NORMAL
from .shared.space import LOOP, TIME, object_scale, scene_value

#: On a scene: how hard it rains, from 0 to 1.
RAIN = "water_rain"
#: On a streak's vertices: from -1 to 1 across it and along it, and its opacity.
STREAK = "streak"
#: The seconds after which rain repeats in a scene that has no loop.
LONG_LOOP = 600.0

#: Drops fall in three grids. Each component of a vector here belongs to one, so a node serves all three.
_CELLS = (0.42, 0.58, 0.8)
_TURNS = (0.3, 1.2, 2.5)
#: In metres: from one crest of a ring to the next, and from its middle crest to where the last dies away.
_WAVELENGTH, _TRAIN = 0.058, 0.1
_STEEPNESS = 0.6


@node_group("Water Rain Amount")
def AMOUNT(graph: Graph) -> None:
    """The Rain of the Shot panel."""
    graph.output("Rain", rain_value(graph))


def rain_value(graph: Graph) -> Socket:
    return scene_value(graph, "Rain", "clamp(rain)", rain=f'["{RAIN}"]')


def _vector_math(operation: str, first: Socket, *others: Socket | float | tuple[float, ...]) -> Socket:
    return first.graph.node("ShaderNodeVectorMath", first, *others, operation=operation).out


def _ring_slope(graph: Graph, rain: Socket) -> Socket:
    """The lean of the surface under one ring in each cell of each grid. Each node here runs for each ray."""
    cosines, sines = (graph.vector(*map(function, _TURNS)) for function in (math.cos, math.sin))
    place = graph.node("ShaderNodeNewGeometry")["Position"] / object_scale(graph)
    u = place.x.times_plus(cosines / _CELLS, place.y * (sines / _CELLS))
    v = place.y.times_plus(cosines / _CELLS, place.x * (-sines / _CELLS))
    cell = u.floor().times_plus(0.7131, v.floor() * 1.9173)

    loop = graph.call(LOOP).out
    span = graph.mix(LONG_LOOP, loop, loop > 0.0)
    cycles = (graph.vector(*(1 / (1.5 * size) for size in _CELLS)) * span + 0.5).floor().max(1.0)
    clock = cycles.times_plus((graph.call(TIME).out / span).fract(), (cell.sin() * 437.585).fract())
    age, number = clock.fract(), _vector_math("MODULO", clock.floor(), cycles)
    drop = number.times_plus(2.3999, cell).sin()

    # From the ring's centre, in cells. Near the ring, the squares give the distance behind it without a root.
    u = u.fract() - (drop * 271.83).fract().times_plus(0.3, 0.35)
    v = v.fract() - (drop * 951.41).fract().times_plus(0.3, 0.35)
    squared, radius = u.times_plus(u, v * v), age.times_plus(0.29, 0.04)
    behind = squared / radius - radius
    window = abs(behind).times_plus(tuple(-size / (2 * _TRAIN) for size in _CELLS), 1.0).max(0.0)
    # A ring must end within its cell.
    inside = squared.times_plus(-1 / 0.35**2, 1.0).max(0.0)
    falls = (drop * 613.37).fract().times_plus(-6.0, rain * 6).saturate()
    wave = (behind * tuple(size * math.pi / _WAVELENGTH for size in _CELLS)).sin()
    slope = wave * window * inside * falls * (1 - age) / radius
    u, v = u * slope, v * slope
    return graph.vector(u.dot(cosines) - v.dot(sines), u.dot(sines) + v.dot(cosines))


@node_group("Water Rain Rings")
def RINGS(graph: Graph) -> None:
    """Rings on level water. Far ones are smaller than a pixel, so roughness takes over from them."""
    normal, roughness = graph.input("Normal", "Vector"), graph.input("Roughness")
    rain, geometry = graph.call(AMOUNT).out, graph.node("ShaderNodeNewGeometry")
    space, eye = graph.call(GAME_SPACE), geometry["Incoming"]
    far = graph.smoothstep(10.0, 40.0, space["Camera Distance"])
    # Falls and rapids tear rings apart.
    is_calm = graph.smoothstep(0.8, 0.95, abs(geometry["Normal"].z))
    is_calm *= graph.smoothstep(2.0, 0.5, space["Flow"].length())
    lean = _ring_slope(graph, rain) * (graph.mix(_STEEPNESS, 0.0, far) * is_calm)
    # A ray reflected into the water would come out as a black speck.
    away = (-lean.dot(eye) - abs(eye.z) * 0.5).max(0.0)
    graph.output("Normal", (normal + lean + eye * (1, 1, 0) * away).normalize())
    blur = (0.06 + 0.1 * rain) * (rain * 10).min(1.0)
    graph.output("Roughness", graph.mix(roughness, roughness.max(blur), far * 0.9 + 0.1))


def _wetness(graph: Graph) -> Socket:
    """How wet the rain makes a surface, from 0 to 1.

    Even a drizzle wets all that faces it. Walls get less, and ceilings nothing.
    """
    facing = graph.smoothstep(-0.4, 0.3, graph.node("ShaderNodeNewGeometry")["Normal"].z)
    return (graph.call(AMOUNT).out * 3).min(1.0) * facing


@node_group("Water Rain on Ground")
def WET_GROUND(graph: Graph) -> None:
    """Darkens a surface under a film of water."""
    shader = graph.input("Shader", "Shader")
    wet = _wetness(graph) * graph.input("Opacity", default=1.0, description="0 under the water")
    dark = graph.node("ShaderNodeMixShader", wet * 0.35, shader).out
    film = graph.node("ShaderNodeBsdfGlossy", {"Color": 1.0, "Roughness": 0.25}).out
    shine = graph.node("ShaderNodeFresnel", 1.33).out.min(0.06) * 0.5
    is_seen = graph.node("ShaderNodeLightPath")["Is Camera Ray"]
    graph.output("Shader", graph.mix(dark, film, shine * wet * is_seen))


@node_group("Water Rain on Leaves")
def WET_LEAVES(graph: Graph) -> None:
    """Darkens plants as much as the ground that they stand on."""
    wet = (graph.call(AMOUNT).out * 3).min(1.0)
    graph.output("Shader", graph.node("ShaderNodeMixShader", wet * 0.25, graph.input("Shader", "Shader")).out)


@node_group("Water Rain on Scenery")
def WET_SCENERY(graph: Graph) -> None:
    """Darkens scenery, and makes it shine."""
    color, wet = graph.input("Color", "Color"), _wetness(graph)
    roughness, specular = graph.input("Roughness"), graph.input("Specular")
    graph.output("Color", color * (1 - wet * 0.35))
    graph.output("Roughness", graph.mix(roughness, roughness.min(0.3), wet))
    graph.output("Specular", specular.max(wet * 0.25))


#: Each effect, and the groups whose results it changes.
_HOSTS = {
    RINGS: (SURFACE_NORMAL,),
    WET_GROUND: (GROUND, PAINTED_GROUND, ROCK, PEBBLES),
    WET_LEAVES: (GRASS, REEDS),
    WET_SCENERY: (WET_BAND,),
}


def _hosts() -> Iterator[tuple[NodeTree, NodeGroup]]:
    for tree in list(filter(is_local, bpy.data.node_groups)):
        yield from (
            (tree, effect) for effect, hosts in _HOSTS.items() if any(one.made(tree) for one in hosts)
        )


def let_rain_in() -> list[NodeTree]:
    """Splice the effects into the file's groups. Returns those that did not have theirs."""
    return [tree for tree, effect in _hosts() if not nodes_of(tree, effect) and _splice(tree, effect)]


def keep_rain_out() -> None:
    for tree, _ in _hosts():
        dry(tree)


def _splice(tree: NodeTree, effect: NodeGroup) -> bool:
    """Put it before the air, or else before the group's outputs. False if the artist has taken those away."""
    ends = [*nodes_of(tree, air.AIR), *(node for node in tree.nodes if node.type == "GROUP_OUTPUT")]
    names = {item.name for item in effect.tree().interface.items_tree if item.in_out == "OUTPUT"}
    end: Node | None = next((node for node in ends if names <= set(node.inputs.keys())), None)
    if end is None:
        return False
    node = tree.nodes.new("ShaderNodeGroup")
    node.node_tree, node.location = effect.tree(), (end.location.x, end.location.y - 250)
    for socket in node.inputs:
        if socket.name in end.inputs and (links := end.inputs[socket.name].links):
            tree.links.new(links[0].from_socket, socket)
    for socket in node.outputs:
        tree.links.new(socket, end.inputs[socket.name])
    return True


def dry(tree: NodeTree) -> None:
    """Take any effect out of a group, and join what it stood between."""
    for node in [node for effect in _HOSTS for node in nodes_of(tree, effect)]:
        for socket in node.outputs:
            sources = [link.from_socket for link in node.inputs[socket.name].links]
            for target in [link.to_socket for link in socket.links]:
                for source in sources:
                    tree.links.new(source, target)
        tree.nodes.remove(node)


def _streak(graph: Graph) -> None:
    """A drop shows the sky round it. Glowing in that color, it needs no light and leaves no grain."""
    streak = graph.node("ShaderNodeAttribute", attribute_name=STREAK)["Vector"]
    has_air = air.air_number(graph, air.UNIT) > 0.0
    sky = air.overcast_grey(air.air_vector(graph, air.HORIZON)) * air.air_number(graph, air.STRENGTH)
    is_dived = has_air * (1 - air.air_number(graph, air.IS_ON))
    opacity = (1 - streak.x * streak.x) * (1 - streak.y * streak.y) * streak.z * (1 - is_dived)
    glow = graph.node("ShaderNodeEmission", graph.mix((0.5, 0.5, 0.5), sky, has_air)).out
    clear = graph.node("ShaderNodeBsdfTransparent").out
    graph.node("ShaderNodeOutputMaterial", graph.mix(clear, glow, opacity))


def streak_material() -> Material:
    material = helper_material("rain", "Rain", _streak)
    # Streaks are near and many, and so do without the air.
    remove_air(material)
    material[HAS_AIR] = True
    material.surface_render_method = "BLENDED"
    set_cycles(material, emission_sampling="NONE")
    return material
