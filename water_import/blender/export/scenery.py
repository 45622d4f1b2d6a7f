"""Stand-ins for the materials of scenery and its waterfalls: plain pictures on one Principled shader."""

from collections.abc import Callable, Iterator

import numpy as np
from bpy.types import Image, Material, NodeTree

from ...model import Array
from ...storage.paths import safe_name
from ..data.colors import rec709_color
from ..data.compat import node_tree_of
from ..data.images import read_pixels
from ..materials.creation_shaders import SLOT
from ..nodes import Graph

#: Writes RGBA bytes, the bottom row first, under a name. The flag tells colours from data.
SaveImage = Callable[[str, Array, bool], Image]


def is_scenery_material(material: Material | None) -> bool:
    return material is not None and "is_effect" in material


class FlatScenery:
    """Few programs read DDS, and none a palette or a normal map whose green leans down."""

    def __init__(self, save: SaveImage) -> None:
        self._save = save
        self._pictures: dict[tuple[object, ...], Image] = {}

    def flatten(self, material: Material) -> None:
        """Changes the material itself."""
        images = dict(_images(tree := node_tree_of(material)))
        tree.nodes.clear()
        # Every format holds Rec. 709, whatever Blender renders in.
        graph = Graph(tree, convert_colors=False)
        color, alpha = rec709_color(material.diffuse_color[:3]), 0.3 if material["blend"] else 1
        inputs = {"Base Color": color, "Alpha": alpha, "Roughness": 0.8}
        shader = graph.node("ShaderNodeBsdfPrincipled", inputs)
        graph.node("ShaderNodeOutputMaterial", shader.out)
        if "color" in images:
            texel = graph.node("ShaderNodeTexImage", image=self._color(material, images))
            shader.set("Base Color", texel["Color"])
            if material["blend"]:
                shader.set("Alpha", texel["Alpha"])
            elif material["threshold"]:
                # The exporters know this pair of nodes as a cut-out.
                shader.set("Alpha", 1 - (texel["Alpha"] < (material["threshold"] - 0.5) / 255))
        if "normal" in images:
            texel = graph.node("ShaderNodeTexImage", image=self._normal(images["normal"]))
            shader.set("Normal", graph.node("ShaderNodeNormalMap", {"Color": texel["Color"]}).out)
        graph.finish()

    def _color(self, material: Material, images: dict[str, Image]) -> Image:
        palette = images.get("palette")
        by_color, by_alpha = (bool(palette and material[name]) for name in ("palette_color", "palette_alpha"))
        tint = np.ones(3) if by_color else np.array(material["color"])
        row = material["color"][0] if material["is_effect"] else material["palette_row"]
        tint, alpha = np.abs(tint * material["color_scale"]), material["alpha"]
        key = images["color"], palette, by_color and row, by_alpha, *tint, alpha, material["blend"] == "add"
        if key not in self._pictures:
            pixels = _pixels(images["color"])
            if by_color:
                pixels[..., :3] = _looked_up(palette, pixels[..., 1], row)[..., :3]
            pixels[..., 3] = (
                _looked_up(palette, pixels[..., 3], alpha)[..., 3] if by_alpha else pixels[..., 3] * alpha
            )
            pixels[..., :3] *= tint
            if material["blend"] == "add":
                # No format adds light, so black at least must be clear.
                pixels[..., 3] *= pixels[..., :3].max(axis=2)
            self._pictures[key] = self._saved(images["color"], pixels, is_color=True)
        return self._pictures[key]

    def _normal(self, image: Image) -> Image:
        if (image,) not in self._pictures:
            pixels = _pixels(image)
            pixels[..., 1], pixels[..., 3] = 1 - pixels[..., 1], 1
            self._pictures[image,] = self._saved(image, pixels, is_color=False)
        return self._pictures[image,]

    def _saved(self, image: Image, pixels: Array, is_color: bool) -> Image:
        name = f"scenery{len(self._pictures)}_{safe_name(image.name.removesuffix('.dds'))}"
        return self._save(name, (pixels.clip(0, 1) * 255 + 0.5).astype(np.uint8), is_color)


def _images(tree: NodeTree) -> Iterator[tuple[str, Image]]:
    for node in tree.nodes:
        if node.type == "GROUP" and node.node_tree:
            yield from _images(node.node_tree)
        elif SLOT in node and node.image and node.image.size[0]:
            yield node[SLOT], node.image


def _pixels(image: Image) -> Array:
    """As stored, from 0 to 1."""
    pixels = read_pixels(image)
    # Hundreds of unpacked textures would not fit in memory.
    image.buffers_free()
    return pixels


def _looked_up(palette: Image, across: Array, down: float) -> Array:
    rows = _pixels(palette)[::-1]
    row = rows[round(min(max(down, 0), 1) * (len(rows) - 1))]
    return row[(across.clip(0, 1) * (len(row) - 1) + 0.5).astype(np.intp)]
