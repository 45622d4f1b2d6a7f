"""Flat stand-ins for the node materials. No exporter can read those, and water would arrive white."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Material, Object

from ...geometry.raster import Raster
from ...model import Array, ImportOptions, Look, Mesh, tags
from ...model.attributes import DEPTH
from ...model.color import srgb_of
from ...model.looks.ground import GROUND_COLOR
from ...storage.paths import safe_name
from ...storage.png import encode_png
from ..data.colors import rec709_color, set_color_space
from ..data.compat import node_tree_of
from ..data.meshes import corner_vertices, write_uv
from ..data.objects import world_mesh
from ..data.properties import store_facts
from ..materials import shading_of
from ..materials.ground import FLAT_COLOR
from ..materials.library import LOOK, water_materials
from ..materials.shared import tiles
from ..nodes import Graph
from ..water import units_per_metre
from .ground import colors_to_picture
from .scenery import FlatScenery, is_scenery_material

#: Only this many of the largest bodies get a texture of their own; the rest share their look's mean colour.
_MOST_TEXTURES = 48
_TEXEL_METRES = 0.5
_MOST_TEXELS = 2048
_RIPPLE_TILE_METRES = 12.0
_RIPPLE_SLOPE = 0.09


class Flattener:
    """Swaps the materials of a scene that is about to be thrown away. Textures are written to `folder`."""

    def __init__(self, looks: Sequence[Look], options: ImportOptions, folder: Path) -> None:
        self.looks: Mapping[str, Look] = {look.id: look for look in looks}
        self.options = options
        self.folder = folder
        self.shared: dict[str, Material] = {}
        self.images: dict[str, Image] = {}
        self._textured_bodies = 0

    def flatten(self, objects: Sequence[Object]) -> None:
        materials = {slot.material for obj in objects for slot in obj.material_slots if slot.material}
        textured = set(filter(is_scenery_material, materials))
        scenery = FlatScenery(self._save)
        for material in sorted(textured, key=lambda material: material.name):
            scenery.flatten(material)
        # Scenery and its waterfalls keep their own UVs.
        objects = [obj for obj in objects if textured.isdisjoint(obj.data.materials)]
        by_size = sorted(objects, key=lambda obj: -obj.dimensions.x * obj.dimensions.y)
        meshes = [world_mesh(obj, [DEPTH]) for obj in by_size]
        for material in materials - textured:
            if LOOK in material:
                # The stand-in takes over the name.
                material.name = f"Nodes {material.name}"
            elif tags.HELPER in material:
                _principled(material, rec709_color(material.diffuse_color[:3]), 1.0, roughness=0.9)
        for obj, mesh in zip(by_size, meshes, strict=True):
            if water_materials(obj) and len(mesh.triangles):
                self._flatten_water(obj, mesh)
            elif GROUND_COLOR in obj.data.attributes and len(mesh.triangles):
                self._flatten_ground(obj.data)

    def _flatten_ground(self, data: bpy.types.Mesh) -> None:
        """Our materials give way to one picture of the game's colours. An artist's own keep their slots."""
        image = self._image(data.name, colors_to_picture(data), is_color=True)
        material = bpy.data.materials.new(data.name)
        graph, shader = _principled(material, FLAT_COLOR[:3], 1.0, roughness=0.9)
        shader.set("Base Color", graph.node("ShaderNodeTexImage", image=image, extension="EXTEND")["Color"])
        for slot, present in enumerate(data.materials):
            if present and tags.HELPER in present:
                data.materials[slot] = material

    def _flatten_water(self, obj: Object, mesh: Mesh) -> None:
        points = mesh.positions / units_per_metre(obj)
        depth = mesh.attributes.get(DEPTH, np.zeros(0)) if self.options.ground else np.zeros(0)
        known = depth[np.isfinite(depth)]
        own_texture = known.size and np.ptp(known) > 0.05 and self._textured_bodies < _MOST_TEXTURES
        uv = points[:, :2] / _RIPPLE_TILE_METRES
        uv -= np.floor(uv.mean(axis=0))
        slots = [slot for slot in obj.material_slots if slot.material and LOOK in slot.material]
        if own_texture and len(slots) == 1:
            self._textured_bodies += 1
            low, high = points.min(axis=0), points.max(axis=0)
            texels = int(np.clip((high - low).max() / _TEXEL_METRES, 16, _MOST_TEXELS))
            raster = Raster.covering(low, high, texels)
            size = np.array(raster.values.shape[::-1]) * raster.spacing
            uv = (points[:, :2] - raster.corner) / size
            look = self.looks[slots[0].material[LOOK]]
            raster.draw(points, mesh.triangles, depth)
            image = self._image(obj.name, self._texels(look, raster.values), is_color=True)
            slots[0].material = self._material(obj.name, look, image, size / _RIPPLE_TILE_METRES)
        else:
            for slot in slots:
                slot.material = self._shared_material(self.looks[slot.material[LOOK]])
        data = obj.data
        while data.uv_layers:
            data.uv_layers.remove(data.uv_layers[0])
        write_uv(data, "UVMap", uv[corner_vertices(data)])

    def _colors(self, look: Look, depths: Array) -> Array:
        shading = shading_of(look)
        assumed = self.options.assumed_depth or 2 * shading.assumed_depth
        return shading.flat_color(np.nan_to_num(depths, nan=assumed) / self.options.clarity)

    def _texels(self, look: Look, depths: Array) -> Array:
        # A table of depths, since a look's law is too costly for four million texels.
        steps = np.append(np.linspace(0, 12, 1023) ** 2, np.nan)
        table = self._colors(look, steps)
        table[:, :3] = srgb_of(table[:, :3])
        return (table * 255).round().astype(np.uint8)[np.searchsorted(steps, np.minimum(depths, steps[-2]))]

    def _shared_material(self, look: Look) -> Material:
        if look.id not in self.shared:
            self.shared[look.id] = self._material(look.name, look, None, np.ones(2))
        return self.shared[look.id]

    def _material(self, name: str, look: Look, image: Image, repeats: Array) -> Material:
        material = bpy.data.materials.new(name)
        *color, alpha = self._colors(look, np.array([np.nan]))[0].tolist()
        graph, shader = _principled(material, color, alpha, roughness=0.08)
        if image:
            texture = graph.node("ShaderNodeTexImage", image=image, extension="EXTEND")
            shader.set("Base Color", texture["Color"])
            shader.set("Alpha", texture["Alpha"])
        uv = graph.node("ShaderNodeMapping", graph.node("ShaderNodeTexCoord")["UV"], {"Scale": (*repeats, 1)})
        ripples = graph.node("ShaderNodeTexImage", uv.out, image=self._ripples())
        shader.set("Normal", graph.node("ShaderNodeNormalMap", {"Color": ripples["Color"]}).out)
        material.surface_render_method = "BLENDED"
        store_facts(material, {**look.values, **look.facts, "water_look_id": look.id})
        return material

    def _ripples(self) -> Image:
        if "ripples" not in self.images:
            slopes = (np.asarray(tiles.wind_tile().content) / 255 - 0.5) * tiles.RANGE * _RIPPLE_SLOPE
            slopes[..., 2] = 1
            normals = slopes / np.linalg.norm(slopes, axis=-1, keepdims=True)
            self._image("ripples", (normals * 127.5 + 128).clip(0, 255).astype(np.uint8), is_color=False)
        return self.images["ripples"]

    def _image(self, name: str, pixels: Array, is_color: bool) -> Image:
        if is_color:
            name = f"{len(self.images)}_{safe_name(name)}"
        self.images[name] = self._save(name, pixels, is_color)
        return self.images[name]

    def _save(self, name: str, pixels: Array, is_color: bool) -> bpy.types.Image:
        self.folder.mkdir(exist_ok=True)
        path = self.folder / f"{name}.png"
        path.write_bytes(encode_png(pixels))
        image = bpy.data.images.load(str(path))
        set_color_space(image, is_color)
        return image


def _principled(
    material: Material, color: Sequence[float], alpha: float, roughness: float
) -> tuple[Graph, Any]:
    tree = node_tree_of(material)
    tree.nodes.clear()
    # Every format holds Rec. 709, whatever Blender renders in.
    graph = Graph(tree, convert_colors=False)
    inputs = {"Base Color": color, "Alpha": alpha, "Roughness": roughness, "IOR": 1.333}
    shader = graph.node("ShaderNodeBsdfPrincipled", inputs)
    graph.node("ShaderNodeOutputMaterial", shader.out)
    material.diffuse_color = (*color, alpha)
    return graph, shader
