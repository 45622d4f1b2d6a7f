"""The Material of a mesh range decides whether it is river, waterfall or skirt, and gives its look."""

from collections.abc import Iterable
from itertools import chain

from ...model import Look, Texture
from ...model.looks.riders_republic import SKIRT_CONTRAST, RiverLook, SkirtLook, WaterfallLook
from ..anvil import class_id
from .install import GAME, Entry, Install
from .material_records import (
    DIFFUSE_SLOT,
    FROM_SET,
    HEIGHT_SLOT,
    SLOTS,
    StoredMaterial,
    TextureRecord,
    read_material,
    read_texture_set,
)
from .textures import MAX_TEXTURE_BYTES, image_bytes, load_texture

#: The game's rivers share one. Each needs its own node group.
MAX_MATERIALS = 64

_RIVER_TEXTURES = {"foam": class_id("Dense Foam Map"), "foam_mask": class_id("FoamMaskTexture")}
_CONTRAST = class_id("Contrast Vertex")
_STAND_INS = {"river": RiverLook, "waterfall": WaterfallLook, "skirt": SkirtLook}


class Materials:
    """Reads each Material once."""

    def __init__(self, install: Install) -> None:
        self._install = install
        self._known: dict[int, tuple[str, Look] | None] = {}
        self._count = self.texture_bytes = 0
        self._stand_ins = {
            kind: look(id=f"{GAME}:stand-in-{kind}", name=f"Stand-in {kind}")
            for kind, look in _STAND_INS.items()
        }

    def kind_and_look(self, material_id: int, entity_name: str) -> tuple[str, Look]:
        if material_id not in self._known:
            self._known[material_id] = self._load(material_id)
        known = self._known[material_id]
        if known:
            return known
        kind = next((kind for kind in ("skirt", "waterfall") if kind in entity_name.lower()), "river")
        return kind, self._stand_ins[kind]

    def _load(self, material_id: int) -> tuple[str, Look] | None:
        install = self._install
        entry = install.find(material_id)
        if entry is None or entry.type != class_id("Material"):
            cause = f"Material {material_id:#x} is in none of the forges; its water gets a stand-in, by name"
            install.report.warn(cause, install.folder)
            return None
        self._count += 1
        if self._count > MAX_MATERIALS:
            install.warn(entry, f"it is past the limit of {MAX_MATERIALS} materials; a stand-in is used")
            return None
        material = install.read(entry, read_material)
        if material is None:
            return None
        template = found.name if (found := install.find(material.template)) else ""
        key, name, facts = f"{GAME}:{material_id:x}", entry.name, {"template": template}
        if template == "FlowingWater_River" or name == "WaterMaterial_USNAT":
            textures = self._river_textures(material, entry)
            return "river", RiverLook(id=key, name=name, facts=facts, textures=textures)
        if template == "MAD_Waterfall" or name == "MAD_MAT_Waterfall":
            height = TextureRecord(0, FROM_SET, HEIGHT_SLOT)
            own = [
                one for one in material.values.textures if (one.method, one.slot) == (FROM_SET, HEIGHT_SLOT)
            ]
            textures = self._first("height", [*own, height, *material.values.textures], material, entry)
            return "waterfall", WaterfallLook(id=key, name=name, facts=facts, textures=textures)
        if _CONTRAST not in material.values.floats and "skirt" not in f"{name} {template}".lower():
            install.warn(entry, f"its shader {template or '(missing)'} is not known; it is drawn as a skirt")
        records = [*material.values.textures, TextureRecord(0, FROM_SET, DIFFUSE_SLOT)]
        textures = self._first("foam", records, material, entry)
        contrast = material.values.floats.get(_CONTRAST, SKIRT_CONTRAST)
        return "skirt", SkirtLook(id=key, name=name, facts=facts, contrast=contrast, textures=textures)

    def _river_textures(self, material: StoredMaterial, entry: Entry) -> dict[str, Texture]:
        # The labels are inferred. Should they be wrong, the records are taken in their order.
        others = (record for record in material.values.textures if record.key not in _RIVER_TEXTURES.values())
        textures: dict[str, Texture] = {}
        for role, key in _RIVER_TEXTURES.items():
            labelled = [record for record in material.values.textures if record.key == key]
            textures |= self._first(role, chain(labelled, others), material, entry)
        return textures

    def _first(
        self, role: str, records: Iterable[TextureRecord], material: StoredMaterial, entry: Entry
    ) -> dict[str, Texture]:
        """The first of the records' textures that can be loaded, under `role`."""
        for record in records:
            texture_id = record.texture or self._in_set(record, material, entry)
            if texture_id and self._is_present(texture_id, entry):
                if self.texture_bytes >= MAX_TEXTURE_BYTES:
                    cause = f"the textures pass the limit of {MAX_TEXTURE_BYTES >> 20} MB; a stand-in is used"
                    self._install.warn(entry, cause)
                elif texture := load_texture(self._install, texture_id, entry):
                    self.texture_bytes += image_bytes(texture)
                    return {role: texture}
        return {}

    def _in_set(self, record: TextureRecord, material: StoredMaterial, entry: Entry) -> int:
        texture_set = record.texture_set or material.texture_set
        if record.method != FROM_SET or record.slot >= SLOTS or not texture_set:
            return 0
        if not self._is_present(texture_set, entry):
            return 0
        slots = self._install.load(texture_set, "TextureSet", read_texture_set, entry)
        return slots[record.slot] if slots else 0

    def _is_present(self, resource_id: int, entry: Entry) -> bool:
        if self._install.find(resource_id) is None:
            self._install.warn(
                entry, f"its texture {resource_id:#x} is in none of the forges; a stand-in is used"
            )
            return False
        return True
