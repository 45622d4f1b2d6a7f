"""Ground in the game's own colours, with its texture layers where it has any, and a wet shore."""

import zlib
from collections.abc import Sequence

import bpy

from ...model import Ground, Texture, tags
from ...model.looks.ground import GROUND_COLOR, GROUND_TINT, GroundLayer
from ..data.images import image_for
from ..nodes import Graph, Socket, node_group
from .ground import MUD, GroundPatterns, ground_material, matt_material
from .shared import GAME_SPACE
from .shared.space import mesh_value, object_property

#: About the mean colours of our own rock and sand, which divided by them leave only their patterns.
_ROCK, _SAND = (0.18, 0.165, 0.14), (0.325, 0.278, 0.198)


@node_group("Water Painted Ground")
def PAINTED_GROUND(graph: Graph) -> None:
    """Ground of a given color, dark and shiny where the water wets it."""
    color = graph.input("Color", "Color", (0.2, 0.18, 0.11))
    lean = graph.input("Lean", "Vector", description="Added to the normal", hide_value=True)
    textured = graph.input(
        "Textured", description="The share of the color that textures give", hide_value=True
    )
    grain = graph.input(
        "Grain", default=1.0, description="Our own detail, where the game gives a plain color"
    )
    wet_height = graph.input("Wet Height", default=0.35, description="Metres above the water that are dark")
    gloss = graph.input("Wet Gloss", default=1.0, description="How much wet ground shines")
    ground = GroundPatterns(graph)

    # Snow is smooth, and a pattern that suits turf would make it look dirty.
    grain *= (1 - textured).saturate() * (1 - graph.smoothstep(0.25, 0.6, color.z) * 0.75)
    patches = graph.mix((0.78, 0.84, 0.85), (1.28, 1.18, 1.15), graph.smoothstep(-0.16, 0.2, ground.ragged))
    level = graph.mix(patches * (ground.fine["Fac"] + 0.5), ground.sand / _SAND, ground.stony)
    color *= graph.mix(1.0, graph.mix(level, ground.rock / _ROCK, ground.steep), grain)
    # A lake that is dug into this ground paints its own beach.
    color = graph.mix(color, ground.sand, ground.layer("sand"))
    color = graph.mix(color, ground.mottled(MUD), ground.layer("mud"))

    jolt = graph.mix((ground.fine["Color"] - 0.5) * 0.9, ground.jolt, ground.steep)
    normal = (ground.normal + lean + jolt * grain).normalize()
    wet = ground.wet(wet_height)
    matt = graph.node("ShaderNodeBsdfDiffuse", {"Color": color * (1 - wet * 0.5), "Normal": normal})
    # A film of water fills the small hollows, so it follows the mesh's own normal.
    film = graph.node("ShaderNodeBsdfGlossy", {"Color": 1.0, "Roughness": 0.3})
    # Under the water there is no film to shine.
    shine = graph.node("ShaderNodeFresnel", 1.33).out * wet * graph.smoothstep(-0.03, 0.02, ground.height)
    graph.output("Surface", graph.mix(matt.out, film.out, shine.min(0.06) * gloss))


def ground_materials(ground: Ground) -> list[bpy.types.Material]:
    """A material for each of a ground's sets of layers, or our neutral one where the game gives no colour."""
    if ground.picture:
        return [_pictured(ground.picture)]
    if GROUND_COLOR not in ground.mesh.attributes:
        return [ground_material()]
    is_tinted = GROUND_TINT in ground.mesh.attributes
    return [_material(layers, is_tinted) for layers in (ground.paint.sets if ground.paint else [()])]


def _pictured(picture: Texture) -> bpy.types.Material:
    def surface(graph: Graph) -> Socket:
        color = graph.node("ShaderNodeTexImage", image=image_for(picture))["Color"]
        return graph.call(PAINTED_GROUND, {"Color": color}).out

    return matt_material(f"distant land {picture.digest}", "Distant Land", surface)


def _material(layers: Sequence[GroundLayer], is_tinted: bool) -> bpy.types.Material:
    contents = sorted(
        f"{one.weight} {one.texture.digest} {one.normal and one.normal.digest}" for one in layers
    )
    key = f"painted ground {zlib.crc32(repr((contents, is_tinted)).encode()):08x}"
    name = " ".join(["Ground", *(layer.name for layer in layers[:2])]) if layers else "Painted Ground"
    return matt_material(
        key, name, lambda graph: graph.call(PAINTED_GROUND, _inputs(graph, layers, is_tinted)).out
    )


def _inputs(graph: Graph, layers: Sequence[GroundLayer], is_tinted: bool) -> dict[str, Socket]:
    color = graph.node("ShaderNodeAttribute", attribute_name=GROUND_COLOR)["Color"]
    inputs = {}
    if layers:
        position = graph.call(GAME_SPACE)["Position"]
        weights = [mesh_value(graph, layer.weight) for layer in layers]
        inputs["Textured"] = sum(weights[1:], weights[0])
        leans = []
        for layer, weight in zip(layers, weights, strict=True):
            # A DDS's first row lies at v = 1.
            uv = position * (1 / layer.tile_metres, -1 / layer.tile_metres, 0.0)
            texel = graph.node("ShaderNodeTexImage", uv, image=image_for(layer.texture), label=layer.name)
            color += (texel["Color"] - layer.color) * weight
            if layer.normal:
                stored = graph.node("ShaderNodeTexImage", uv, image=image_for(layer.normal))["Color"]
                leans.append((stored - 0.5) * weight)
        if leans:
            lean = sum(leans[1:], leans[0]) * (2.0, 2.0, 0.0)
            inputs["Lean"] = lean.turned(object_property(graph, tags.TURN))
        color = color.max(0.0)
    if is_tinted:
        color *= graph.node("ShaderNodeAttribute", attribute_name=GROUND_TINT)["Color"]
    return {"Color": color, **inputs}
