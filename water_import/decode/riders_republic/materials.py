"""The Material of a mesh range decides whether it is river, waterfall or skirt, and gives its look."""

import math
import struct
from dataclasses import dataclass, field
from typing import Any

from ...model import Look, Texture
from ...model.looks.riders_republic import SKIRT_CONTRAST, RiverLook, SkirtLook, WaterfallLook
from ..anvil import class_id
from ..binary import Reader
from .install import GAME, Entry, Install
from .textures import load_texture

#: The game's rivers share one. Each needs its own node group.
MAX_MATERIALS = 64

_FLOAT, _TEXTURE = (0, 10), (0x7D08460D, 19)
#: The payload's size by a property's class and type.
_PROPERTY_SIZES = {
    (0, 7): 4,
    _FLOAT: 4,
    (0, 13): 16,
    _TEXTURE: 45,
    (0xC52E2125, 19): 47,
    (0xECE5D96C, 19): 36,
    (0xBC0F16F5, 19): 45,
}
_MOST_PROPERTIES = 1024
_RIVER_TEXTURES = {"foam": class_id("Dense Foam Map"), "foam_mask": class_id("FoamMaskTexture")}
_CONTRAST = class_id("Contrast Vertex")
_DIFFUSE_SLOT, _HEIGHT_SLOT = 0, 3
_STAND_INS = {"river": RiverLook, "waterfall": WaterfallLook, "skirt": SkirtLook}


@dataclass(frozen=True)
class _Material:
    template: int
    texture_set: int
    floats: dict[int, float] = field(default_factory=dict)
    textures: dict[int, int] = field(default_factory=dict)


class Materials:
    """Reads each Material once."""

    def __init__(self, install: Install) -> None:
        self._install = install
        self._known: dict[int, tuple[str, Look] | None] = {}
        self._count = 0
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
        material = install.read(entry, _read_material)
        if material is None:
            return None
        template = found.name if (found := install.find(material.template)) else ""
        named: dict[str, Any] = {
            "id": f"{GAME}:{material_id:x}",
            "name": entry.name,
            "facts": {"template": template},
        }
        if template == "FlowingWater_River" or entry.name == "WaterMaterial_USNAT":
            return "river", RiverLook(**named, textures=self._river_textures(material, entry))
        if template == "MAD_Waterfall" or entry.name == "MAD_MAT_Waterfall":
            candidates = [self._slot(material, _HEIGHT_SLOT, entry), *material.textures.values()]
            return "waterfall", WaterfallLook(**named, textures=self._first("height", candidates, entry))
        candidates = [*material.textures.values(), self._slot(material, _DIFFUSE_SLOT, entry)]
        contrast = material.floats.get(_CONTRAST, SKIRT_CONTRAST)
        if _CONTRAST not in material.floats and "skirt" not in f"{entry.name} {template}".lower():
            install.warn(entry, f"its shader {template or '(missing)'} is not known; it is drawn as a skirt")
        return "skirt", SkirtLook(**named, contrast=contrast, textures=self._first("foam", candidates, entry))

    def _river_textures(self, material: _Material, entry: Entry) -> dict[str, Texture]:
        # The labels are inferred. Should they be wrong, the records are taken in their order.
        others = [
            texture for key, texture in material.textures.items() if key not in _RIVER_TEXTURES.values()
        ]
        textures: dict[str, Texture] = {}
        for role, key in _RIVER_TEXTURES.items():
            texture_id = material.textures.get(key) or (others.pop(0) if others else 0)
            textures |= self._first(role, [texture_id], entry)
        return textures

    def _first(self, role: str, candidates: list[int], entry: Entry) -> dict[str, Texture]:
        for texture_id in filter(None, candidates):
            if self._is_present(texture_id, entry) and (
                texture := load_texture(self._install, texture_id, entry)
            ):
                return {role: texture}
        return {}

    def _slot(self, material: _Material, slot: int, entry: Entry) -> int:
        if not material.texture_set or not self._is_present(material.texture_set, entry):
            return 0
        slots = self._install.load(material.texture_set, "TextureSet", _read_texture_set, entry)
        return slots[slot] if slots else 0

    def _is_present(self, resource_id: int, entry: Entry) -> bool:
        if self._install.find(resource_id) is None:
            self._install.warn(
                entry, f"its texture {resource_id:#x} is in none of the forges; a stand-in is used"
            )
            return False
        return True


def _read_material(body: bytes) -> _Material:
    reader = Reader(body)
    template, texture_set, count = reader.unpack("3xQ2xQ102xI")
    material = _Material(template, texture_set)
    for _ in range(min(count, _MOST_PROPERTIES)):
        key, *sort = reader.unpack("II2xI2x")
        size = _PROPERTY_SIZES.get((sort[0], sort[1]))
        if size is None:
            # Without its size the rest cannot be found. What came before still holds.
            break
        payload = reader.take(size)
        if tuple(sort) == _TEXTURE:
            material.textures[key] = struct.unpack_from("<Q", payload, 37)[0]
        elif tuple(sort) == _FLOAT and math.isfinite(value := struct.unpack("<f", payload)[0]):
            material.floats[key] = value
    return material


def _read_texture_set(body: bytes) -> tuple[int, ...]:
    return Reader(body, 1).unpack("2xQ" * (_HEIGHT_SLOT + 1))
