"""Plain materials and their pictures. No exporter can read our nodes, and everything would arrive white."""

from collections.abc import Mapping
from pathlib import Path

import bpy
from bpy.types import Image, Material

from ...model import Array
from ...storage.paths import safe_name
from ...storage.png import encode_png
from ..data.colors import set_color_space
from ..data.compat import node_tree_of
from ..materials.air_wiring import HAS_AIR, remove_air
from ..nodes import Graph, Node, Operand, Socket

#: Twice as fast as zlib's usual level, for files that are a tenth larger.
_PNG_LEVEL = 3


class PlainMaterials:
    """Makes the materials of one export, and writes their pictures to `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        #: The name that each should have in the file. In Blender, its original still has that.
        self.names: dict[Material, str] = {}
        self.images: list[Image] = []

    def new(self, name: str, inputs: Mapping[str, Operand]) -> tuple[Material, Graph, Node]:
        """A material of one Principled shader with these inputs, and that shader."""
        material = bpy.data.materials.new(name)
        self.names[material] = name
        (tree := node_tree_of(material)).nodes.clear()
        # Every format holds Rec. 709, whatever Blender renders in.
        graph = Graph(tree, convert_colors=False)
        shader = graph.node("ShaderNodeBsdfPrincipled", inputs)
        graph.node("ShaderNodeOutputMaterial", shader.out)
        return material, graph, shader

    def without_air(self, material: Material) -> Material:
        """An artist's material as it was before it was given the air."""
        if HAS_AIR not in material:
            return material
        remove_air(copy := material.copy())
        self.names[copy] = material.name
        return copy

    def picture(self, name: str, pixels: Array, is_color: bool = True) -> Image:
        """Save RGB or RGBA bytes, the bottom row first, as a PNG, and load that as an image."""
        self.folder.mkdir(exist_ok=True)
        stem = safe_name(name.removesuffix(".dds")).replace(".", "_")
        path = self.folder / f"{len(self.images)}_{stem}.png"
        path.write_bytes(encode_png(pixels, _PNG_LEVEL))
        self.images.append(image := bpy.data.images.load(str(path)))
        set_color_space(image, is_color)
        return image

    def move_pictures(self, folder: Path) -> None:
        """Follow the folder, which has got another name."""
        self.folder = folder
        for image in self.images:
            image.filepath = str(folder / Path(image.filepath).name)


def add_normal_map(graph: Graph, shader: Node, image: Image, uv: Socket | None = None) -> None:
    texel = graph.node("ShaderNodeTexImage", uv, image=image)
    shader.set("Normal", graph.node("ShaderNodeNormalMap", {"Color": texel["Color"]}).out)
