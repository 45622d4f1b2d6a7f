"""One Material's values, looked up through its template and its TextureSets, and gathered into a draft."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...model.looks.scenery import Material
from ..anvil.models import GREY, Draft, UVRule
from .material_records import DIFFUSE_SLOT, FROM_SET, SLOTS, TEXTURE, StoredMaterial, Template, TextureRecord

FORMULA = "riders_scenery"

WHITE = (1.0, 1.0, 1.0)
_ALPHA_BLEND = 4
_COLOR_WORDS = ("diffuse", "albedo")
_USUAL_COLOR_KEY = 0xE4B6CC48


class Shading:
    """A template's function in `templates.py` reads it and fills it in. No property has the key 0."""

    def __init__(
        self, stored: StoredMaterial, template: Template, texture_set: Callable[[int], Sequence[int]]
    ) -> None:
        self._stored, self._own, self._texture_set = stored, stored.values, texture_set
        self.template = template
        self.drawing = Material(
            blend="blend" if stored.blend_mode == _ALPHA_BLEND else "",
            threshold=stored.threshold,
            two_sided=stored.is_two_sided,
        )
        self.numbers: dict[str, float | tuple[float, ...]] = {}
        self.switches: set[str] = set()
        self.stand_in: tuple[float, ...] = GREY
        self.vertex_tint = 0.0
        self.vertex_data: tuple[int, ...] = ()
        self._textures: dict[str, int] = {}
        self._uv_rules: dict[str, UVRule] = {}

    def number(self, key: int, neutral: float = 0.0) -> float:
        return (self.template.default(key).floats | self._own.floats).get(key, neutral)

    def color(self, key: int) -> tuple[float, ...]:
        stored = (self.template.default(key).vectors | self._own.vectors).get(key, WHITE)
        return tuple(max(channel, 0.0) for channel in stored)

    def texture(self, key: int, else_slot: int | None = None) -> int:
        """The id of a TextureMap: the property's, its template's, or that in a slot of the set; or 0."""
        records = [*self._own.textures, *self.template.default(key).textures]
        found = next(filter(None, (self._named_by(record) for record in records if record.key == key)), 0)
        return found or (0 if else_slot is None else self.in_set(else_slot))

    def known_or_at(self, key: int, register: int) -> int:
        """The key, unless neither the Material nor its template has it, but another in this register."""
        if self.template.binds(key) or any(record.key == key for record in self._own.textures):
            return key
        return self.template.key_at(TEXTURE, register) or key

    def in_set(self, slot: int, texture_set: int = 0) -> int:
        slots = self._texture_set(texture_set or self._stored.texture_set)
        return slots[slot] if slots and slot < SLOTS else 0

    def any_color_map(self) -> int:
        labels = self.template.labels
        named = [key for key, label in labels.items() if any(word in label.lower() for word in _COLOR_WORDS)]
        own = [record.key for record in self._own.textures if record.key in named]
        found = next(filter(None, map(self.texture, [*own, *named[:4]])), 0)
        return found or self.texture(_USUAL_COLOR_KEY, DIFFUSE_SLOT)

    def _named_by(self, record: TextureRecord) -> int:
        if record.texture or record.method != FROM_SET:
            return record.texture
        return self.in_set(record.slot, record.texture_set)

    def map(self, slot: str, texture: int, uv_key: int = 0) -> None:
        """Give the look a texture, if there is one, under the UV transform of this key."""
        rules = self.template.default(uv_key).uv_rules | self._own.uv_rules
        self._uv_rules[slot] = rules.get(uv_key, UVRule())
        if texture:
            self._textures[slot] = texture

    def shift(self, name: str, keys: Sequence[int]) -> bool:
        """Give the look what is added to hue, saturation and value. False if that is nothing."""
        if any(amounts := tuple(map(self.number, keys))):
            self.numbers[name] = amounts
        return any(amounts)

    def draft(self, key: str, name: str) -> Draft:
        return Draft(
            id=key,
            name=name,
            formula=FORMULA,
            material=replace(self.drawing, color_map=name, vertex_colors=bool(self.vertex_tint)),
            numbers=self.numbers,
            switches=frozenset(self.switches),
            stand_in=self.stand_in,
            textures=self._textures,
            uv_rules=self._uv_rules,
            vertex_tint=self.vertex_tint,
            vertex_data=self.vertex_data,
        )
