"""The materials of our own grass, reeds and pebbles. They are plain, since many blades share a pixel."""

from collections.abc import Callable

import bpy
from bpy.types import Material

from ...model import tags
from ...model.attributes import COLOR
from ..data.colors import working_color
from ..data.objects import find_tagged
from ..nodes import Graph, Node, Socket, node_group
from .library import helper_material
from .shared.space import object_scale

#: On each instance: its root's height above the water in metres, and the ground's painted color or black.
ABOVE, GROUND_PAINT = "plant_above_water", "plant_ground_color"


def _of_instance(graph: Graph, name: str) -> Node:
    return graph.node("ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=name)


def _own_color(graph: Graph) -> Socket:
    """The mesh's, a little lighter or darker in each instance."""
    shade = graph.node("ShaderNodeObjectInfo")["Random"] * 0.4 + 0.8
    return graph.node("ShaderNodeAttribute", attribute_name=COLOR)["Color"] * shade


def _leaf(graph: Graph, color: Socket) -> Socket:
    """A real blade is folded and twisted, so its flat stand-in takes light from above on both sides."""
    normal = (graph.node("ShaderNodeNewGeometry")["Normal"] + (0, 0, 0.9)).normalize()
    front = graph.node("ShaderNodeBsdfDiffuse", {"Color": color, "Normal": normal}).out
    through = graph.node("ShaderNodeBsdfTranslucent", color * (0.6, 0.65, 0.45)).out
    return graph.node("ShaderNodeAddShader", front, through).out


@node_group("Water Grass")
def GRASS(graph: Graph) -> None:
    """Grass in the color of the ground that it stands on, so that it ends unseen in the distance."""
    text = "Where the ground has no painted color"
    lush = graph.input("Turf", "Color", (0.058, 0.082, 0.026), description=text)
    dry = graph.input("Dry Turf", "Color", (0.17, 0.16, 0.065), description=text)
    tint = graph.input("Tint", "Color", 1.0)
    # The coarse noise of our own ground.
    place = graph.node("ShaderNodeObjectInfo")["Location"] / object_scale(graph)
    noise = graph.node("ShaderNodeTexNoise", {"Vector": place, "Scale": 1 / 9, "Detail": 1.0})["Fac"]
    own, painted = (
        graph.mix(lush, dry, graph.smoothstep(0.25, 0.85, noise)),
        _of_instance(graph, GROUND_PAINT),
    )
    color = graph.mix(own, painted["Vector"] * (noise + 0.5), painted["Vector"].y > 0.0)
    graph.output("Surface", _leaf(graph, color * _own_color(graph) * tint))


@node_group("Water Reeds")
def REEDS(graph: Graph) -> None:
    """Leaves in the colors of their mesh."""
    graph.output("Surface", _leaf(graph, _own_color(graph) * graph.input("Tint", "Color", 1.0)))


@node_group("Water Pebbles")
def PEBBLES(graph: Graph) -> None:
    """Stones in the colors of their mesh, and darker where the water wets them."""
    color = _own_color(graph) * graph.input("Tint", "Color", 1.0)
    wet = graph.smoothstep(0.35, 0.15, _of_instance(graph, ABOVE)["Fac"])
    graph.output("Surface", graph.node("ShaderNodeBsdfDiffuse", color * (1 - wet * 0.4)).out)


def _material(name: str, surface: Callable[[Graph], Socket], flat_color: tuple[float, ...]) -> Material:
    key = f"plants {name.lower()}"
    is_new = not find_tagged(bpy.data.materials, tags.HELPER, key)
    material = helper_material(
        key, name, lambda graph: graph.node("ShaderNodeOutputMaterial", surface(graph))
    )
    if is_new:
        material.diffuse_color, material.roughness = working_color((*flat_color, 1.0)), 1.0
    return material


def grass_material() -> Material:
    return _material("Grass", lambda graph: graph.call(GRASS).out, (0.12, 0.17, 0.04))


def reed_material() -> Material:
    return _material("Reeds", lambda graph: graph.call(REEDS).out, (0.14, 0.18, 0.045))


def pebble_material() -> Material:
    return _material("Pebbles", lambda graph: graph.call(PEBBLES).out, (0.24, 0.23, 0.2))
