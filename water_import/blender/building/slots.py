"""The materials of an import, and the slots that hold them. A material that the artist put in one stays."""

from collections.abc import Iterable, Sequence
from functools import cache

import bpy
from bpy.types import Material, Mesh

from ...model import Ground, ImportOptions, Look, Progress, Steps, tags
from ...model.scenery import Prop
from ..data.objects import is_local
from ..data.stamps import STAMP, amending, is_untouched, sign
from ..data.tagged import index_by_tag
from ..materials import material_for
from ..materials.library import LOOK, is_original, look_materials, mark_as_copy
from ..materials.painted_ground import ground_materials
from ..materials.scenery import SceneryMaterials
from ..materials.shading import shading_of
from ..nodes.groups import retire_broken_groups
from .pieces import REST, Piece


class Materials:
    """`prepare` only adds materials. `update` changes those that the file had."""

    def __init__(self, looks: Sequence[Look], pieces: Sequence[Piece], options: ImportOptions) -> None:
        self._looks, self._options = looks, options
        models = dict.fromkeys(piece.placed.model for piece in pieces if isinstance(piece.placed, Prop))
        self._scenery_looks = list(dict.fromkeys(look for model in models for look in model.looks))
        self._grounds = [piece.placed for piece in pieces if isinstance(piece.placed, Ground)]
        self._earlier = set(bpy.data.materials)
        self._helpers = index_by_tag(bpy.data.materials, tags.HELPER)
        self._is_untouched = cache(is_untouched)
        self._water: dict[str, Material] = {}
        self._ground: dict[str, list[Material]] = {}

    def prepare(self) -> Steps[None]:
        retire_broken_groups()
        present = {m[LOOK]: m for m in look_materials() if is_local(m) and is_original(m)}
        # A group that is ready brings all its parts at once, which those with textures then find.
        for index, look in enumerate(
            sorted(self._looks, key=lambda look: bool(shading_of(look).group.variant))
        ):
            self._water[look.id] = present.get(look.id) or material_for(look, self._options)
            yield Progress(index / len(self._looks) / 4, "Making materials")
        self._ground = {ground.id: ground_materials(ground) for ground in self._grounds}
        self._scenery = SceneryMaterials()
        for _ in self._scenery.prepare(self._scenery_looks):
            yield Progress(0.5, "Making materials")
        for material in set(bpy.data.materials) - self._earlier:
            sign(material)
            yield Progress(0.75, "Making materials")

    def update(self) -> None:
        for look in self._looks:
            if (material := self._water[look.id]) in self._earlier:
                with amending(material):
                    self._water[look.id] = updated = material_for(look, self._options)
                # It is a copy if another scene shows the material too.
                if updated not in self._earlier and is_untouched(material):
                    sign(updated)
        for look in self._scenery_looks:
            if self._scenery.of(look) in self._earlier:
                self._scenery.update(look)

    def edited_water(self) -> list[Material]:
        earlier = self._earlier.intersection(self._water.values())
        return [material for material in earlier if STAMP in material and not self._is_untouched(material)]

    def of(self, piece: Piece) -> list[Material]:
        if isinstance(piece.placed, Prop):
            return [self._scenery.of(look) for look in piece.placed.model.looks]
        if isinstance(piece.placed, Ground):
            return self._ground[piece.placed.id.partition(REST)[0]]
        return [self._water[look.id] for look in piece.looks]

    def theirs(self, data: Mesh, wanted: Sequence[Material]) -> dict[int, Material]:
        """By slot, the artist's materials that `wanted` would take the place of."""
        keys, given = set(map(_key_of, wanted)), data.get(LOOK, [])
        return {
            slot: material
            for slot, material in enumerate(data.materials)
            if material
            and not (
                slot < len(given)
                and self._is_given(material, given[slot])
                and (_key_of(material) in keys or self._is_untouched(material))
            )
        }

    def follow(self, data: Mesh, wanted: Sequence[Material], given_up: bool = False) -> None:
        """Put the game's materials into the slots of a mesh that stays."""
        if list(data.materials) == wanted:
            return
        theirs = {} if given_up else self.theirs(data, wanted)
        given = list(data.get(LOOK, []))
        with amending(data):
            for slot, material in enumerate(wanted[: min(len(data.materials), len(given))]):
                if slot not in theirs:
                    data.materials[slot], given[slot] = material, _key_of(material)
        data[LOOK] = given

    def _is_given(self, material: Material, key: str) -> bool:
        """Whether it is the one that an import put there, and no copy. Earlier releases keyed only water."""
        if LOOK in material:
            return material[LOOK] == key and is_original(material)
        own = _key_of(material)
        return key in (own, "") and (material not in self._earlier or self._helpers.get(own) == material)


def fill_slots(data: Mesh, materials: Sequence[Material]) -> None:
    for material in materials:
        data.materials.append(material)
    if materials:
        data[LOOK] = [_key_of(material) for material in materials]


def give_up_edits(materials: Iterable[Material]) -> None:
    """Set aside those that the artist has changed, so that the import makes the game's anew."""
    for material in materials:
        if STAMP in material and is_local(material) and not is_untouched(material):
            material.name = f"{material.name} Edited"
            del material[STAMP]
            if LOOK in material:
                mark_as_copy(material)
            else:
                material.pop(tags.HELPER, None)


def _key_of(material: Material) -> str:
    return material.get(LOOK) or material.get(tags.HELPER, "")
