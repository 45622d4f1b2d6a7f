"""Shaun White Skateboarding's water: the game's tint and maps, under a law and a motion of our own.

The files say what the water is made of, but not how the game's shader puts it together.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...model import Array, Texture
from ...model.color import linear_of
from ...model.looks.shaun_white import ShaunWhiteLook, Tiling
from ..data.images import image_for
from ..nodes import Graph, NodeGroup, Socket
from .shading import Shading
from .shared import (
    GUSTS,
    Controls,
    Optics,
    add_controls,
    fresnel,
    output_surface,
    scrolling,
    surface_normal,
    tile_slope,
    water_depth,
    water_foam,
)
from .shared.controls import LOOK_VERSION

#: With the assumed depth, this leaves 1% of the bed: the game's tint alone decides how solid water is.
_LOSS_PER_METRE = 1.5
_ASSUMED_DEPTH = 3.0
#: Head-on reflectance at a specular level of 1, as in Blender's Principled BSDF.
_FULL_SPECULAR = 0.08
#: Tiles a second of two copies of a map. They cross, so that ripples change shape and do not just slide.
_DRIFTS = ((0.021, 0.013, 0.0), (-0.011, 0.017, 0.0))
_SECOND_COPY_SCALE = 0.73
_SECOND_COPY_TURN = math.radians(23)
_OWN_TILE_METRES = 17.0
#: Root mean square, as under a light breeze.
_OWN_SLOPE = 0.09
_OWN_SHARE = 0.8


def _law(look: ShaunWhiteLook, graph: Graph) -> None:
    controls = add_controls(graph)
    game = partial(graph.input, panel="Game Material")
    color = game("Water Color", "Color", description="The game's tint")
    opacity = game("Opacity", default=1.0, min_value=0, max_value=1, description="The tint's alpha")
    level = game("Specular Level", default=1.0, min_value=0, description="Strength of head-on reflection")
    power = game("Specular Power", default=50.0, min_value=0, description="Higher gives sharper reflections")
    motion = graph.input("Motion", "Bool", True, panel="Ripples", description="Let the ripples drift")
    speed = controls.ripple_speed * motion
    position = controls.space["Position"]
    depth = water_depth(graph, controls)

    slope = _slope(graph, look, controls, position, speed)
    # The game blurs only the sun's highlight, Blender the whole reflection: so take a fifth of its width.
    roughness = (2 / (power.max(0.0) + 2)) ** 0.25 * 0.2
    surface = surface_normal(graph, controls, slope * controls.ripple_strength, roughness)
    if "specular" in look.textures:
        level *= graph.node(
            "ShaderNodeRGBToBW", _texel(graph, look, "specular", _uv(graph, "specular"))[0]
        ).out
    if "diffuse" in look.textures:
        diffuse, alpha = _texel(graph, look, "diffuse", _uv(graph, "diffuse"))
        color, depth = color * diffuse, replace(depth, presence=depth.presence * alpha)

    cover = opacity * (1 - (depth.seen_along_ray * -_LOSS_PER_METRE).exp())
    optics = Optics(
        transmittance=1 - cover,
        scatter=color * cover,
        reflectance=fresnel(graph, surface["Normal"], (level * _FULL_SPECULAR).saturate()),
        normal=surface["Normal"],
        roughness=surface["Roughness"],
        foam=water_foam(graph, replace(controls, ripple_speed=speed), depth, 0.0),
        extinction=opacity * _LOSS_PER_METRE,
        fog_color=color,
    )
    if "cube" in look.textures:
        optics = _with_cube(graph, look, optics, controls.space["Turn"])
    output_surface(graph, controls, depth, optics)


def _uv(graph: Graph, role: str) -> Socket:
    """A map's coordinates as the game has them, with v running down."""
    tiling = partial(graph.input, panel="Tiling")
    scale = tiling(f"{role.title()} Scale", "Vector", 1.0)
    offset = tiling(f"{role.title()} Offset", "Vector")
    rotation = tiling(f"{role.title()} Rotation", subtype="ANGLE")
    return _flipped(graph.node("ShaderNodeTexCoord")["UV"]).turned(rotation) * scale + offset


def _flipped(uv: Socket) -> Socket:
    return uv * (1, -1, 0) + (0, 1, 0)


def _texel(graph: Graph, look: ShaunWhiteLook, role: str, uv: Socket) -> tuple[Socket, Socket]:
    """Color and alpha. The game has an edge rule for each axis, where an image node has one for both."""
    texture, edges = look.textures[role], look.tilings.get(role, Tiling()).edges
    extension = "REPEAT"
    if edges != ("wrap", "wrap"):
        extension = "CLIP" if "border" in edges and role != "normal" else "EXTEND"
        u, v = (
            along.fract() if edge == "wrap" else along.saturate() if edge == "clamp" else along
            for along, edge in zip((uv.x, uv.y), edges, strict=True)
        )
        uv = graph.vector(u, v)
    node = graph.node("ShaderNodeTexImage", _flipped(uv), image=image_for(texture), extension=extension)
    return node["Color"], node["Alpha"]


def _crossing(sample: Callable[[Socket], Socket], uv: Socket, speed: Socket) -> tuple[Socket, Socket]:
    """A drifting pattern of slopes: alone, and crossed with a second copy at no change in steepness."""
    graph = uv.graph
    first = scrolling(graph, uv, speed * _DRIFTS[0]).sampled(sample)
    turned = uv.turned(_SECOND_COPY_TURN) * _SECOND_COPY_SCALE
    second = scrolling(graph, turned, speed * _DRIFTS[1]).sampled(sample)
    return first, (first + second.turned(-_SECOND_COPY_TURN)) * math.sqrt(0.5)


def _slope(graph: Graph, look: ShaunWhiteLook, controls: Controls, position: Socket, speed: Socket) -> Socket:
    gusts = graph.call(GUSTS, position).out
    tile = position / (controls.ripple_size * _OWN_TILE_METRES)
    own = _crossing(partial(tile_slope, graph, windy=True), tile, speed)[1] * (_OWN_SLOPE, _OWN_SLOPE, 0)
    if "normal" not in look.textures:
        return own * gusts
    strength = graph.input("Normal Strength", default=1.0, panel="Game Material")
    natural = graph.input(
        "Natural Ripples",
        default=1.0,
        min_value=0,
        max_value=1,
        panel="Ripples",
        description="At 0 the normal map is shown as stored; at 1 its repeat is hidden and wind is added",
    )

    def sample(uv: Socket) -> Socket:
        return (_texel(graph, look, "normal", uv)[0] * 2 - 1) * (1, 1, 0)

    stored, crossed = _crossing(sample, _uv(graph, "normal") / controls.ripple_size, speed)
    lean = graph.mix(stored, crossed * gusts * _calming(look.textures["normal"]), natural)
    upright = graph.vector(z=(1 - lean.dot(lean)).max(0.05).sqrt())
    normal = graph.node("ShaderNodeNormalMap", {"Color": (lean * strength + upright) * 0.5 + 0.5}).out
    flat = graph.node("ShaderNodeNewGeometry")["Normal"]
    mapped = (normal / normal.dot(flat).max(0.1) - flat).turned(-controls.space["Turn"])
    return mapped + own * (gusts * natural * _OWN_SHARE)


def _calming(normals: Texture) -> float:
    """A map drawn for a highlight can be far steeper than water, which mirrors the whole sky."""
    leans = np.asarray(normals.content)[..., :2] / np.float32(127.5) - 1
    return _OWN_SLOPE / max(math.sqrt(2 * np.square(leans).mean()), _OWN_SLOPE)


def _with_cube(graph: Graph, look: ShaunWhiteLook, optics: Optics, turn: Socket) -> Optics:
    switch = partial(graph.input, kind="Bool", panel="Game Material")
    shown = switch("Cube Reflection", description="Reflect the game's cube map in place of the scene")
    y_up = switch("Cube Y Up", description="The cube's sky is its +Y face, not its +Z face")
    eye = graph.node("ShaderNodeNewGeometry")["Incoming"]
    ray = (optics.normal * (optics.normal.dot(eye) * 2) - eye).turned(-turn)
    ray = graph.mix(ray, graph.vector(ray.x, ray.z, ray.y), y_up)
    # Within half a texel of a pole, Blender blends in the opposite pole.
    ray += (ray * (1, 1, 0) + (1e-6, 0, 0)).normalize() * 0.03
    cube = graph.node("ShaderNodeTexEnvironment", ray, image=image_for(look.textures["cube"]))["Color"]
    return replace(optics, flat_share=shown, flat_color=cube, flat_unlit=1.0)


def _inputs(look: ShaunWhiteLook) -> dict[str, Any]:
    inputs = {
        "Water Color": tuple(linear_of(np.clip(look.tint[:3], 0, 1))),
        "Opacity": min(max(look.tint[3], 0), 1),
        "Specular Level": look.specular_level,
        "Specular Power": look.specular_power,
        "Normal Strength": look.normal_strength,
        "Cube Reflection": look.cube_reflection,
        "Cube Y Up": look.cube_y_up,
        "Motion": look.motion,
    }
    for role, tiling in look.tilings.items():
        inputs[f"{role.title()} Scale"] = tiling.scale
        inputs[f"{role.title()} Offset"] = tiling.offset
        inputs[f"{role.title()} Rotation"] = math.radians(tiling.rotation)
    return inputs


def _group(look: ShaunWhiteLook) -> NodeGroup:
    """The group that draws a look.

    No input can carry an image, so each set of maps has a group of its own.
    """

    def build(graph: Graph) -> None:
        """Shaun White Skateboarding's water, with the game's tint and maps."""
        _law(look, graph)

    maps = sorted(look.textures.items())
    parts = (
        f"{role}={item.digest}:{':'.join(look.tilings.get(role, Tiling()).edges)}" for role, item in maps
    )
    return NodeGroup("Shaun White Water", build, LOOK_VERSION, variant=",".join(parts))


def shading(look: ShaunWhiteLook) -> Shading:
    inputs = _inputs(look)
    color = np.array(inputs["Water Color"])
    if diffuse := look.textures.get("diffuse"):
        color *= linear_of(np.asarray(diffuse.content)[..., :3].mean(axis=(0, 1)) / 255)

    def color_at(depths: Array) -> Array:
        cover = inputs["Opacity"] * (1 - np.exp(-_LOSS_PER_METRE * depths))
        return np.column_stack([np.broadcast_to(color, (len(depths), 3)), cover])

    return Shading(group=_group(look), inputs=inputs, color_at=color_at, assumed_depth=_ASSUMED_DEPTH)
