"""Scenery's materials: ordinary Principled ones, which an artist can edit as any other."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import fields
from functools import partial
from importlib import import_module
from typing import Any

import bpy
from bpy.types import Material

from ...model import tags
from ...model.looks import scenery
from ...model.looks.scenery import ID_TAIL, SceneryLook
from ..data.colors import working_color
from ..data.cycles import set_cycles
from ..data.images import KEY, Images
from ..data.properties import store_facts
from ..data.tagged import index_by_tag
from ..nodes import Graph
from .library import built_material, mend
from .scenery_shaders import output
from .surfaces import SLOT, Parts, Recipe


class SceneryMaterials:
    """Serves one import. Nodes are built once for each shape of recipe, and copied for the other looks."""

    def __init__(self) -> None:
        self._images = Images()
        self._earlier = index_by_tag(bpy.data.materials, tags.HELPER)
        self._given: dict[str, Material] = {}
        self._templates: dict[Hashable, tuple[Material, Parts]] = {}

    def prepare(self, looks: Iterable[SceneryLook]) -> Iterator[None]:
        """Make all that is new, in small steps. Images come first, since each makes Blender visit every
        material.
        """
        new = [look for look in looks if not self._found(look)]
        for texture in dict.fromkeys(texture for look in new for texture in look.textures.values()):
            self._images.of(texture)
            yield
        for look in new:
            self.of(look)
            yield

    def of(self, look: SceneryLook) -> Material:
        """The file's one material of a look. One that is already there stays as it is."""
        if look.id not in self._given:
            self._given[look.id] = self._found(look) or self._new(look)
        return self._given[look.id]

    def update(self, look: SceneryLook) -> None:
        """Give an earlier material this import's textures, such as larger ones, and any group that it lost.

        A picture that the artist has put in stays.
        """
        if (material := self._found(look)) is None or material.node_tree is None:
            return
        for node in material.node_tree.nodes:
            texture = look.textures.get(node.get(SLOT))
            if texture and not (
                node.image and node.image.get(KEY, texture.digest).startswith(texture.digest)
            ):
                node.image = self._images.of(texture)
        if material[tags.HELPER] == look.id:
            mend(material, partial(self._build, Recipe(look)))

    def _found(self, look: SceneryLook) -> Material | None:
        return self._earlier.get(look.id) or self._earlier.get(look.id.partition(ID_TAIL)[0])

    def _new(self, look: SceneryLook) -> Material:
        recipe, values = Recipe(look), look.material
        if template := self._templates.get(recipe.shape):
            first, parts = template
            material = first.copy()
            material.name = look.name
            parts.fill(material.node_tree, recipe)
        else:
            made: list[Parts] = []
            material = built_material(look.name, lambda graph: made.append(self._build(recipe, graph)))
            self._templates[recipe.shape] = material, made[0]
            material.roughness = 1.0
            material.use_backface_culling = not values.two_sided
            is_sorted = values.blend in ("add", "multiply") or values.soft_depth > 0
            material.surface_render_method = "BLENDED" if is_sorted else "DITHERED"
            material.displacement_method = "DISPLACEMENT" if values.is_decal else "BUMP"
            set_cycles(material, emission_sampling="NONE")
        material.diffuse_color = working_color((*look.stand_in, 1))
        store_facts(material, {**look.values, tags.HELPER: look.id})
        return material

    def _build(self, recipe: Recipe, graph: Graph) -> Parts:
        parts = Parts(graph, recipe, self._images.of)
        output(parts, import_module(f".{recipe.formula}", __package__).surface(parts))
        return parts


def stored_values(material: Material | None) -> scenery.Material | None:
    """The game's values that a material of scenery or of a waterfall was made from. None for any other."""
    if material is None or "is_effect" not in material:
        return None
    stored = {one.name: material[one.name] for one in fields(scenery.Material) if one.name in material}
    arrays: dict[str, Any] = {
        name: tuple(value) for name, value in stored.items() if hasattr(value, "to_list")
    }
    return scenery.Material(**stored | arrays)


def is_solid(material: Material | None) -> bool:
    """Whether its faces stop water and bodies. All do but scenery's mist, glows, glass, decals and leaves."""
    values = stored_values(material)
    return values is None or values.is_solid
