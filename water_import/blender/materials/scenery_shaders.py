"""From a game's surface to Blender's shaders: cut-outs, blending, snow, the wet band, mist and decals."""

from dataclasses import replace

from ...model.scenery import VERTEX_DATA, WET_LEVEL
from ..nodes import Graph, Operand, Socket, node_group
from .shared import GAME_SPACE
from .shared.space import noise, object_scale
from .surfaces import Parts, Surface, times

_LEAF_GLOW, _SPRAY_GLOW = 0.3, 0.3
#: Rays for each sample of a soft edge.
_SOFT_RAYS = 3


@node_group("Water Wet Band")
def WET_BAND(graph: Graph) -> None:
    """Darkens an object up to a little over the water that it stands in, and makes that band shine."""
    color = graph.input("Color", "Color", 0.5)
    roughness, specular = graph.input("Roughness", default=1.0), graph.input("Specular")
    wet_height = graph.input("Wet Height", default=0.35, description="Metres above the water that are dark")
    position = graph.call(GAME_SPACE)["Position"]
    level = graph.node("ShaderNodeAttribute", attribute_type="OBJECT", attribute_name=WET_LEVEL)
    height = position.z - level["Fac"]
    ragged = (noise(graph, position, 0.8) - 0.5) * 0.25
    # The alpha is 0 on an object that has no such property.
    wet = graph.smoothstep(1.15, 0.7, (height + ragged) / wet_height.max(0.01)) * level["Alpha"]
    # Under the water there is no film to shine.
    film = wet * graph.smoothstep(-0.03, 0.02, height)
    graph.output("Color", color * (1 - wet * 0.5))
    graph.output("Roughness", graph.mix(roughness, roughness.min(0.3), film))
    graph.output("Specular", specular.max(film * 0.25))


@node_group("Water Cover")
def COVER(graph: Graph) -> None:
    """Where snow or moss lies on a surface."""
    upness = graph.input("Normal", "Vector").z * graph.input("Mask", default=1.0)
    start = graph.input("From", description="How far up a face must look, from -1 to 1")
    raggedness = graph.input("Raggedness")
    patches = graph.smoothstep(0.25, 0.75, noise(graph, graph.call(GAME_SPACE)["Position"], 0.7, 2))
    graph.output("Cover", graph.smoothstep(-0.1, 0.1, upness - start - patches * raggedness))


@node_group("Water Soft Edge")
def SOFT_EDGE(graph: Graph) -> None:
    """Fades a sheet of mist or light to nothing where it meets something solid."""
    reach = graph.input("Depth", default=1.0, description="Metres") * object_scale(graph) * 0.8
    # It looks behind the sheet, and a little down, since most sheets meet the ground.
    behind = (graph.node("ShaderNodeNewGeometry")["Normal"] * -1.0 + (0, 0, -0.7)).normalize()

    def openness(normal: Socket | None, only_local: bool = False) -> Socket:
        inputs, kind = {"Distance": reach, "Normal": normal}, "ShaderNodeAmbientOcclusion"
        return graph.node(kind, inputs, only_local=only_local, samples=_SOFT_RAYS)["AO"]

    # EEVEE finds only what lies before the sheet, and only a part of that.
    graph.output("Opacity", graph.smoothstep(0.7, 0.97, openness(None)))
    # It is seen where no ray is blocked, except by its own object: crossing sheets must not fade each other.
    graph.output("Cycles Opacity", openness(behind) - openness(behind, only_local=True) > -0.1)


@node_group("Water Overlay")
def OVERLAY(graph: Graph) -> None:
    """For decals, mist and glows, which cast no shadow and may have no back."""
    has_back = graph.input("Has Back")
    path, geometry = graph.node("ShaderNodeLightPath"), graph.node("ShaderNodeNewGeometry")
    is_hidden = path["Is Shadow Ray"].max(path["Is Diffuse Ray"]).max(geometry["Backfacing"] - has_back)
    graph.output("Is Seen", 1 - is_hidden)
    # EEVEE's depth gets coarser with the square of the distance. Along the view, a move is not seen.
    distance = graph.node("ShaderNodeCameraData")["View Distance"]
    share = (distance / object_scale(graph) * 2e-6).min(0.005) + 1e-4
    graph.output("Depth Bias", geometry["Incoming"] * (distance * share))


def output(parts: Parts, surface: Surface) -> None:
    """Finish a material's nodes."""
    graph = parts.graph
    surface = replace(surface, alpha=cut_out(parts, surface.alpha))
    if not any(map(parts.has, ("decal", "effect", "add", "multiply"))):
        graph.node("ShaderNodeOutputMaterial", lit(parts, surface, may_be_wet=True))
        return
    overlay = graph.call(OVERLAY, float(parts.has("two-sided")))
    clear = graph.node("ShaderNodeBsdfTransparent").out
    shader, seen = _overlaid(parts, surface, clear), overlay["Is Seen"]
    soft = graph.call(SOFT_EDGE, parts.number("Soft Depth")) if parts.has("Soft Depth") else None
    everywhere = graph.mix(clear, shader, seen * soft["Opacity"] if soft else seen)
    bias = overlay["Depth Bias"] if parts.has("decal") else None
    first = graph.node("ShaderNodeOutputMaterial", {"Surface": everywhere, "Displacement": bias})
    if soft or bias is not None:
        in_cycles = graph.mix(clear, shader, seen * soft["Cycles Opacity"]) if soft else everywhere
        graph.node("ShaderNodeOutputMaterial", in_cycles, target="CYCLES")
        first.node.is_active_output = True


def cut_out(parts: Parts, alpha: Operand) -> Operand:
    """The opacity that a look's threshold and blending leave of its alpha."""
    if not parts.has("Threshold"):
        return alpha if parts.has("blend") else 1.0
    is_kept = parts.graph.math("GREATER_THAN", alpha, parts.number("Threshold"))
    return times(is_kept, alpha) if parts.has("blend") else is_kept


def _overlaid(parts: Parts, surface: Surface, clear: Socket) -> Socket:
    graph, color, alpha = parts.graph, surface.color, surface.alpha
    if parts.has("multiply"):
        return graph.mix(clear, graph.node("ShaderNodeBsdfTransparent", color).out, alpha)
    if parts.has("add"):
        return graph.node("ShaderNodeAddShader", clear, _glowing(parts, times(color, alpha))).out
    if not parts.has("effect"):
        return lit(parts, surface, may_be_wet=True)
    shader = misty(graph, color) if parts.has("blend") else _glowing(parts, color)
    return graph.mix(clear, shader, alpha) if parts.has("blend") or parts.has("Threshold") else shader


def _glowing(parts: Parts, color: Operand) -> Socket:
    """What a game tints by its weather is lit by the scene here, and so follows the hour."""
    graph = parts.graph
    emission = graph.node("ShaderNodeEmission", color).out
    if not parts.has("Outside Light"):
        return emission
    return graph.mix(emission, misty(graph, color), parts.number("Outside Light"))


def lit(parts: Parts, surface: Surface, may_be_wet: bool = False) -> Socket:
    graph = parts.graph
    normal = (
        None if surface.normal is None else graph.node("ShaderNodeNormalMap", {"Color": surface.normal}).out
    )
    if parts.has("Cover Color"):
        surface = _covered(parts, surface, normal)
    color, roughness, specular = surface.color, surface.roughness, surface.specular
    if may_be_wet:
        wet = graph.call(WET_BAND, color, roughness, specular)
        color, roughness, specular = wet["Color"], wet["Roughness"], wet["Specular"]
    inputs = {
        "Base Color": color,
        "Alpha": surface.alpha,
        "Roughness": roughness,
        "Metallic": surface.metallic,
        "Specular IOR Level": specular,
        "Specular Tint": surface.specular_color,
        "Normal": normal,
    }
    if surface.glow is not None:
        inputs |= {"Emission Color": surface.glow, "Emission Strength": 1.0}
    shader = graph.node("ShaderNodeBsdfPrincipled", inputs).out
    if parts.has("tree") and parts.has("Threshold"):
        shader = graph.mix(shader, _translucent(graph, color), times(surface.alpha, _LEAF_GLOW))
    return shader


def _covered(parts: Parts, surface: Surface, normal: Socket | None) -> Surface:
    graph, mask = parts.graph, None
    if parts.has("vertex colors") and not parts.has("tree"):
        mask = graph.node("ShaderNodeAttribute", attribute_name=VERTEX_DATA)["Vector"].y
    normal = graph.node("ShaderNodeNewGeometry")["Normal"] if normal is None else normal
    cover = graph.call(COVER, normal, mask, parts.number("Cover From"), parts.number("Cover Raggedness")).out
    return replace(
        surface,
        color=graph.mix(surface.color, parts.color("Cover Color"), cover),
        roughness=graph.mix(surface.roughness, 1.0, cover) if parts.has("Specular") else surface.roughness,
    )


def misty(graph: Graph, color: Operand) -> Socket:
    """The effect shader ignores where light comes from. This does too, but darkens at night."""
    # Spray scatters the sun to all sides, so each face is lit as if it looked up.
    up = graph.vector(z=1.0)
    normal = (graph.node("ShaderNodeNewGeometry")["Normal"] + up).normalize()
    front = graph.node("ShaderNodeBsdfDiffuse", {"Color": color, "Normal": normal}).out
    return graph.node("ShaderNodeAddShader", front, _translucent(graph, times(color, _SPRAY_GLOW))).out


def _translucent(graph: Graph, color: Operand) -> Socket:
    return graph.node("ShaderNodeBsdfTranslucent", color).out
