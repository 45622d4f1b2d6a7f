"""Scenery's materials: ordinary Principled ones, which an artist can edit as any other."""

from dataclasses import fields
from functools import partial

from bpy.types import Material

from ...model.looks import scenery
from ...model.looks.ground import color_for_name
from ...model.looks.scenery import SceneryLook
from ..data.colors import working_color
from ..data.images import KEY, image_for
from ..data.properties import store_facts
from ..nodes import Graph, Operand, Socket
from .creation_shaders import SLOT, Place, color_and_alpha, lit, misty, sampled, scrolled_uv
from .library import helper_material

_NEUTRAL = (0.2, 0.18, 0.155)


def scenery_material(look: SceneryLook) -> Material:
    """The file's one material of a look. One that is already there stays as it is."""
    material = helper_material(look.id, look.name, partial(_build, look))
    if "is_effect" in material:
        return material
    store_facts(material, look.values)
    material.diffuse_color = working_color((*_stand_in_color(look), 1))
    material.roughness = 1.0
    material.use_backface_culling = not look.material.two_sided
    material.surface_render_method = "BLENDED" if look.material.blend in ("add", "multiply") else "DITHERED"
    material.cycles.emission_sampling = "NONE"
    return material


def stored_values(material: Material | None) -> scenery.Material | None:
    """The game's values that a material of scenery or of a waterfall was made from. None for any other."""
    if material is None or "is_effect" not in material:
        return None
    stored = {one.name: material[one.name] for one in fields(scenery.Material) if one.name in material}
    arrays = {name: tuple(value) for name, value in stored.items() if hasattr(value, "to_list")}
    return scenery.Material(**stored | arrays)


def is_solid(material: Material | None) -> bool:
    """Whether its faces stop water and bodies. All do but scenery's mist, glows, glass, decals and leaves."""
    values = stored_values(material)
    return values is None or values.is_solid


def update_textures(material: Material, look: SceneryLook) -> None:
    """Take the textures of a later import, such as larger ones, except where the artist has put a picture."""
    for node in material.node_tree.nodes:
        texture = look.textures.get(node.get(SLOT))
        if texture and not (node.image and node.image.get(KEY, texture.digest).startswith(texture.digest)):
            node.image = image_for(texture)


def _stand_in_color(look: SceneryLook) -> tuple[float, ...]:
    """For a color map that was not found, and for Solid view."""
    return color_for_name(look.material.color_map.rpartition("/")[2]) or _NEUTRAL


def _build(look: SceneryLook, graph: Graph) -> None:
    uv = scrolled_uv(graph, look)
    stored: tuple[Operand, Operand] = _stand_in_color(look), 1.0
    if "color" in look.textures:
        texel = sampled(graph, look, "color", uv)
        stored = texel["Color"], texel["Alpha"]
    graph.node("ShaderNodeOutputMaterial", _shader(graph, look, uv, *color_and_alpha(graph, look, *stored)))


def _shader(graph: Graph, look: SceneryLook, uv: Place, color: Operand, alpha: Operand) -> Socket:
    blend = look.material.blend
    if blend == "multiply":
        return graph.node("ShaderNodeBsdfTransparent", color).out
    if blend != "add" and not look.material.is_effect:
        return lit(graph, look, uv, color, alpha)
    clear = graph.node("ShaderNodeBsdfTransparent").out
    if blend == "add":
        return graph.node(
            "ShaderNodeAddShader", clear, graph.node("ShaderNodeEmission", color, alpha).out
        ).out
    return graph.mix(
        clear, misty(graph, color) if blend else graph.node("ShaderNodeEmission", color).out, alpha
    )
