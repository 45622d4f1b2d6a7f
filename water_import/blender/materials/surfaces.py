"""What a game's formula for scenery is given, and what it gives back.

A formula is a module with `surface(parts: Parts) -> Surface`. It sees only which parts a look has, never
their values, so all looks with the same parts can be copies of one material.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Image, NodeTree

from ...model import Texture
from ...model.looks.creation import GAMMA
from ...model.looks.scenery import SceneryLook
from ..data.colors import working_color
from ..nodes import Graph, Node, Operand, Socket

#: On an image node: which of its look's textures it shows.
SLOT = "water_texture"

_WHITE = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Surface:
    color: Operand
    #: Before any threshold is applied.
    alpha: Operand = 1.0
    roughness: Operand = 1.0
    #: As the Principled shader's Specular IOR Level.
    specular: Operand = 0.0
    metallic: Operand = 0.0
    #: The colour of a normal map in tangent space, with green leaning up.
    normal: Socket | None = None
    #: The colour that it gives off.
    glow: Operand | None = None
    specular_color: Operand | None = None


class Recipe:
    """A look's switches, numbers and textures. What is off or neutral is left out."""

    def __init__(self, look: SceneryLook) -> None:
        self.formula, self.textures = look.formula, look.textures
        self.switches = look.switches.union(name for name, is_on in _switches(look).items() if is_on)
        numbers = {name: value for name, (value, neutral) in _numbers(look).items() if value != neutral}
        self.numbers: Mapping[str, Any] = {**numbers, **look.numbers}

    @property
    def shape(self) -> Hashable:
        """Equal for looks whose nodes differ only in their values and images."""
        slots = frozenset((slot, texture.is_color) for slot, texture in self.textures.items())
        return self.formula, self.switches, frozenset(self.numbers), slots


def _switches(look: SceneryLook) -> dict[str, bool]:
    material = look.material
    has_palette = {"color", "palette"} <= look.textures.keys()
    return {
        "effect": material.is_effect,
        "decal": material.is_decal,
        "blend": bool(material.blend),
        "add": material.blend == "add",
        "multiply": material.blend == "multiply",
        "two-sided": material.two_sided,
        "tree": material.is_tree,
        "clamp U": not material.wrap & 2,
        "clamp V": not material.wrap & 1,
        "vertex colors": material.vertex_colors,
        "vertex tint": material.has_vertex_tint,
        "vertex alpha": material.has_vertex_alpha,
        "palette color": material.palette_color and has_palette,
        "palette alpha": material.palette_alpha and has_palette,
        "specular in normal": material.is_specular_in_normal and "normal" in look.textures,
        "tinted glow": material.is_glow_tinted,
    }


def _numbers(look: SceneryLook) -> dict[str, tuple[Any, Any]]:
    """A look's numbers by name, each with the value at which it needs no node."""
    material = look.material
    color = _WHITE if material.palette_color else material.color
    numbers: dict[str, tuple[Any, Any]] = {
        "Tint": (tuple(abs(channel * material.color_scale) ** GAMMA for channel in color), _WHITE),
        "Opacity": (material.alpha, 1),
        "Threshold": (max(material.threshold - 0.5, 0) / 255, 0),
        # In Blender's UVs, V runs the other way.
        "Scroll": ((material.scroll[0], -material.scroll[1], 0), (0, 0, 0)),
        "Soft Depth": (material.soft_depth, 0),
        "Outside Light": (material.outside_light, 0),
    }
    if "color" not in look.textures:
        numbers["Stand-in"] = look.stand_in, None
    if material.palette_color:
        numbers["Palette Row"] = material.color[0] if material.is_effect else material.palette_row, None
    if material.falloff:
        start, stop, first, last = material.falloff
        names = "Falloff Start", "Falloff Span", "Start Opacity", "Stop Opacity"
        values = start, stop - start or 1e-6, first, last
        numbers |= {name: (value, None) for name, value in zip(names, values, strict=True)}
    if material.specular > 0:
        numbers["Specular"] = material.specular, None
        numbers["Smoothness"] = min(max(material.smoothness, 0), 1), None
        numbers["Specular Color"] = material.specular_color, _WHITE
    # Without its map, the whole of a house would glow for its windows.
    if "glow" in look.textures or not material.glow_map:
        numbers["Glow"] = material.glow, (0, 0, 0)
    if material.cover_color:
        numbers["Cover Color"] = material.cover_color, None
        numbers["Cover From"] = material.cover_from, None
        numbers["Cover Raggedness"] = material.cover_raggedness, None
    return numbers


class Parts:
    """Makes the nodes that hold a recipe's numbers and images, and fills those of a copy with another's."""

    def __init__(self, graph: Graph, recipe: Recipe, image_of: Callable[[Texture], Image]) -> None:
        self.graph = graph
        self._recipe, self._image_of = recipe, image_of
        self._sockets: dict[str, Socket] = {}
        #: By the name of a node, the number or the texture's slot that it holds.
        self._numbers: dict[str, str] = {}
        self._slots: dict[str, str] = {}

    def has(self, name: str) -> bool:
        """Whether the look has a switch, a number or a texture of this name."""
        recipe = self._recipe
        return name in recipe.switches or name in recipe.numbers or name in recipe.textures

    def number(self, name: str, default: Operand = 0.0) -> Operand:
        """A float or a vector."""
        if name not in self._recipe.numbers:
            return default
        is_vector = isinstance(self._recipe.numbers[name], tuple)
        return self._held(name, "ShaderNodeCombineXYZ" if is_vector else "ShaderNodeValue")

    def color(self, name: str, default: Operand = _WHITE) -> Operand:
        """A triple as a colour that the artist can pick."""
        return self._held(name, "ShaderNodeRGB") if name in self._recipe.numbers else default

    def _held(self, name: str, kind: str) -> Socket:
        if name not in self._sockets:
            node = self.graph.node(kind, label=name)
            _hold(node.node, self._recipe.numbers[name])
            self._numbers[node.node.name] = name
            is_color = kind == "ShaderNodeRGB"
            self._sockets[name] = self.graph.from_working_space(node.out) if is_color else node.out
        return self._sockets[name]

    def texture(self, slot: str, uv: Socket | None = None, **settings: Any) -> Node:
        """Index it for the Color or the Alpha. Without `uv`, it lies on the UV map."""
        image = self._image_of(self._recipe.textures[slot])
        node = self.graph.node("ShaderNodeTexImage", uv, image=image, **settings)
        node.node[SLOT] = self._slots[node.node.name] = slot
        if slot == "color":
            # Solid view shows the active image.
            self.graph.tree.nodes.active = node.node
        return node

    def fill(self, copy: NodeTree, recipe: Recipe) -> None:
        """Give a copy of the tree the values of a recipe of the same shape."""
        nodes, own = copy.nodes, self._recipe
        for node, name in self._numbers.items():
            if recipe.numbers[name] != own.numbers[name]:
                _hold(nodes[node], recipe.numbers[name])
        for node, slot in self._slots.items():
            if recipe.textures[slot] is not own.textures[slot]:
                nodes[node].image = self._image_of(recipe.textures[slot])


def _hold(node: Any, value: Any) -> None:
    # Setting a socket's own value makes Blender visit every material in the file.
    sockets = node.inputs if node.type == "COMBXYZ" else node.outputs
    values = working_color((*value, 1.0)) if node.type == "RGB" else value
    sockets.foreach_set("default_value", np.ravel(values).astype(float).tolist())


def times(value: Operand, factor: Operand) -> Operand:
    """A product that adds no node where none is needed."""
    if isinstance(value, Socket):
        return value if not isinstance(factor, Socket) and factor in (1, _WHITE) else value * factor
    return times(factor, value) if isinstance(factor, Socket) else np.multiply(value, factor).tolist()
