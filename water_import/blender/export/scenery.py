"""Plain stand-ins for the materials of scenery, of its waterfalls, and of whatever else we made on land."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial

import bpy
import numpy as np
from bpy.types import Image, Material, NodeTree

from ...model import Array, tags
from ...model.attributes import COLOR
from ...model.color import srgb_of
from ...model.looks.scenery import Material as Values
from ...model.scenery import VERTEX_DATA
from ..data.colors import rec709_color
from ..data.images import read_pixels
from ..data.meshes import read_attribute, read_mesh, triangle_slots
from ..materials.library import LOOK
from ..materials.scenery import stored_values
from ..materials.surfaces import SLOT
from ..nodes import Graph, Node
from .attributes import keep_colors, set_colors
from .copies import Shape, facts_of
from .plain import PlainMaterials, add_normal_map

#: The opacity of a blended surface whose colour map was not found.
_UNKNOWN_ALPHA = 0.3


def is_scenery(shape: Shape) -> bool:
    """Whether it has the materials of scenery, as a game's waterfall has too."""
    return any(material and "is_effect" in material for material in shape.materials)


class PlainScenery:
    """Few programs read DDS, and none a palette or a normal map whose green leans down."""

    def __init__(self, plain: PlainMaterials) -> None:
        self.plain = plain
        self._stand_ins: dict[Material | None, Material | None] = {None: None}
        self._pictures: dict[Hashable, Image] = {}

    def flatten(self, shape: Shape) -> None:
        """Swap our materials for plain ones. The artist's own stay."""
        _keep_colors_that_show(shape.obj.data, shape.materials)
        for slot, material in enumerate(shape.materials):
            if material not in self._stand_ins:
                self._stand_ins[material] = self._stand_in(material)
            shape.obj.data.materials[slot] = self._stand_ins[material]

    def _stand_in(self, original: Material) -> Material:
        values = stored_values(original)
        if not (values or tags.HELPER in original or LOOK in original):
            return self.plain.without_air(original)
        color = rec709_color(original.diffuse_color[:3])
        material, graph, shader = self.plain.new(original.name, {"Base Color": color, "Roughness": 0.9})
        material.diffuse_color = (*color, 1)
        if values:
            material.id_properties_ensure().update(facts_of(original))
            material.use_backface_culling = not values.two_sided
            material.surface_render_method = "BLENDED" if values.blend else "DITHERED"
            self._show(graph, shader, values, dict(_images(original.node_tree)))
        elif image := _only_image(original):
            picture = self._picture(image, "as it is", partial(_pixels, image))
            shader.set("Base Color", graph.node("ShaderNodeTexImage", image=picture)["Color"])
        return material

    def _show(self, graph: Graph, shader: Node, values: Values, images: dict[str, Image]) -> None:
        texel = partial(graph.node, "ShaderNodeTexImage", extension="REPEAT" if values.wrap else "EXTEND")
        if values.specular > 0:
            shader.set("Roughness", 1 - 0.7 * min(max(values.smoothness, 0), 1))
        color = None
        if "color" in images:
            key = _color_key(values, images)
            color = texel(image=self._picture(images["color"], key, partial(_colors, values, images)))
            shader.set("Base Color", color["Color"])
            if values.blend:
                shader.set("Alpha", color["Alpha"])
            elif values.threshold:
                # The exporters know this pair of nodes as a cut-out.
                shader.set("Alpha", 1 - (color["Alpha"] < (values.threshold - 0.5) / 255))
        elif values.blend:
            shader.set("Alpha", _UNKNOWN_ALPHA * values.alpha)
        if normal := images.get("normal") or images.get("packed_normal"):
            add_normal_map(graph, shader, self._picture(normal, "normal", partial(_normals, normal), False))

        strength = max(values.glow)
        if color and values.blend == "add":
            shader.set("Emission Color", color["Color"])
            shader.set("Emission Strength", 1.0)
        elif strength > 0 and ("glow" in images or not values.glow_map):
            hue = tuple(channel / strength for channel in values.glow)
            image = images.get("glow") or (images.get("color") if values.is_glow_tinted else None)
            if image:
                picture = self._picture(image, hue, lambda: _pixels(image)[..., :3] * srgb_of(hue))
            shader.set("Emission Color", texel(image=picture)["Color"] if image else hue)
            shader.set("Emission Strength", strength)

    def _picture(
        self, image: Image, key: Hashable, make: Callable[[], Array], is_color: bool = True
    ) -> Image:
        """What `make` makes of an image, once for each key."""
        if (image, key) not in self._pictures:
            pixels = (make().clip(0, 1) * 255 + 0.5).astype(np.uint8)
            self._pictures[image, key] = self.plain.picture(image.name, pixels, is_color)
        return self._pictures[image, key]


def _keep_colors_that_show(data: bpy.types.Mesh, materials: list[Material | None]) -> None:
    """Vertex colours stay only as far as a material takes them for a tint or an opacity."""
    if VERTEX_DATA in data.attributes:
        data.attributes.remove(data.attributes[VERTEX_DATA])
    values, colors = [stored_values(material) for material in materials], read_attribute(data, COLOR)
    if not any(values) or colors is None or colors.shape[1:] != (4,):
        own = (one for one in materials if one and one.node_tree and tags.HELPER not in one)
        keep_colors(data, next(filter(None, (_base_colors(one, data) for one in own)), ""))
        return
    shows = np.array([(one.has_vertex_tint, one.has_vertex_alpha) if one else (True, True) for one in values])
    if not shows.all():
        slots = triangle_slots(data)
        is_shown = np.zeros((len(colors), 2), bool)
        is_shown[read_mesh(data).triangles] = shows.take(slots, axis=0, mode="clip")[:, None]
        colors = np.where(is_shown[:, [0, 0, 0, 1]], colors, 1)
    set_colors(data, colors if (colors < 0.999).any() else None)


def _base_colors(material: Material, data: bpy.types.Mesh) -> str:
    """The colour attribute that is an artist's material's colour, or multiplies it. A mask is neither."""
    sockets = [
        node.inputs["Base Color"] for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED"
    ]
    while sockets:
        for node in (link.from_node for link in sockets.pop().links):
            if node.type == "VERTEX_COLOR":
                return node.layer_name or data.attributes.default_color_name
            if node.type == "ATTRIBUTE" and node.attribute_name in data.color_attributes:
                return node.attribute_name
            if node.type == "MIX" and node.blend_type == "MULTIPLY":
                sockets += [socket for socket in node.inputs if socket.type == "RGBA"]
    return ""


def _images(tree: NodeTree | None) -> Iterator[tuple[str, Image]]:
    for node in tree.nodes if tree else ():
        if node.type == "GROUP":
            yield from _images(node.node_tree)
        elif SLOT in node and node.image and node.image.size[0]:
            yield node[SLOT], node.image


def _only_image(material: Material) -> Image | None:
    """The picture that is all of a material's colour, as that of distant land."""
    images = [node.image for node in material.node_tree.nodes if node.type == "TEX_IMAGE" and node.image]
    return images[0] if len(images) == 1 and LOOK not in material else None


def _pixels(image: Image) -> Array:
    pixels = read_pixels(image)
    # Hundreds of unpacked textures would not fit in memory.
    image.buffers_free()
    return pixels


def _color_key(values: Values, images: dict[str, Image]) -> Hashable:
    """All that `_colors` reads, besides the colour map."""
    palette = images.get("palette"), values.palette_color, values.palette_alpha, values.palette_row
    opacity = images.get("opacity"), values.alpha, values.blend, values.blend and values.threshold
    return palette, opacity, values.color, values.color_scale, values.is_effect


def _colors(values: Values, images: dict[str, Image]) -> Array:
    """The colour map with all that the material does to it, as sRGB and opacity."""
    pixels, palette = _pixels(images["color"]), images.get("palette")
    color, alpha = pixels[..., :3], pixels[..., 3]
    if palette and values.palette_color:
        row = values.color[0] if values.is_effect else values.palette_row
        color[:] = _looked_up(palette, color[..., 1], row)[..., :3]
    else:
        color *= np.abs(values.color)
    color *= abs(values.color_scale)
    if "opacity" in images:
        alpha[:] = _resized(_pixels(images["opacity"])[..., 0], alpha.shape)
    if palette and values.palette_alpha:
        alpha[:] = _looked_up(palette, alpha, values.alpha)[..., 3]
    else:
        alpha *= values.alpha
    if values.blend:
        alpha *= alpha >= (values.threshold - 0.5) / 255
    # The formats can only blend. Added light is opaque where it is bright, and a filter where it is dark.
    if values.blend == "add":
        brightest = color.max(axis=2).clip(1e-6, None)
        alpha *= brightest
        color /= brightest[..., None]
    elif values.blend == "multiply":
        darkest = color.min(axis=2, keepdims=True).clip(0, 1)
        alpha *= 1 - darkest[..., 0]
        color[:] = (color - darkest) / np.maximum(1 - darkest, 1e-6)
    return pixels


def _resized(values: Array, shape: tuple[int, ...]) -> Array:
    rows, columns = (np.arange(new) * old // new for new, old in zip(shape, values.shape, strict=True))
    return values[rows[:, None], columns]


def _normals(image: Image) -> Array:
    """Convert a game's normal map to the convention of the exports.

    Games store Y leaning down the picture, and many keep something else where Z would be.
    """
    x, y = _pixels(image)[..., :2].transpose(2, 0, 1) * 2 - 1
    return np.dstack([x, -y, np.sqrt((1 - x * x - y * y).clip(0))]) / 2 + 0.5


def _looked_up(palette: Image, across: Array, down: float) -> Array:
    rows = _pixels(palette)[::-1]
    row = rows[round(min(max(down, 0), 1) * (len(rows) - 1))]
    return row[(across.clip(0, 1) * (len(row) - 1) + 0.5).astype(np.intp)]
