"""The Materials of scenery as drafts, and then as looks with their textures."""

from collections.abc import Iterable, Sequence
from functools import cache

from ...model import Progress, Steps
from ...model.looks.scenery import SceneryLook
from ..anvil import class_id
from ..anvil.models import Draft, texture_side
from .install import GAME, Entry, Install
from .material_records import StoredMaterial, Template, read_material, read_texture_set
from .shading import FORMULA, Shading
from .templates import TEMPLATES, approximate
from .textures import open_texture

#: Stands in for a Material that is missing or damaged.
PLAIN = Draft(id=f"{GAME}:material:plain", name="Plain", formula=FORMULA)

_ADDITIVE_BLENDS = (1, 6)
_FAKE_FOREST, _FAKE_RIVER = "MAD_FakeForest", "MAD_Tex1_FakeRiver"
_NO_TEMPLATE = Template(b"")


class SceneryLooks:
    """Reads each Material, template and TextureSet once."""

    def __init__(self, install: Install) -> None:
        self._install, self._counts = install, install.report.counts
        self.draft = cache(self._draft)
        self._template = cache(self._read_template)
        self._texture_set = cache(self._read_texture_set)
        #: Those that draw a stream as an opaque surface, which no water stands for.
        self.fake_rivers: set[Draft] = set()

    def _find(self, resource_id: int, class_name: str) -> Entry | None:
        entry = self._install.find(resource_id)
        if entry and entry.type == class_id(class_name):
            return entry
        if resource_id:
            self._counts[f"{class_name}s of scenery that are in none of the forges"] += 1
        return None

    def _read_template(self, template_id: int) -> tuple[str, Template]:
        entry = self._find(template_id, "MaterialTemplate")
        return (
            (entry.name, self._install.read(entry, Template) or _NO_TEMPLATE) if entry else ("", _NO_TEMPLATE)
        )

    def _read_texture_set(self, set_id: int) -> Sequence[int]:
        entry = self._find(set_id, "TextureSet")
        return (entry and self._install.read(entry, read_texture_set)) or ()

    def _draft(self, material_id: int) -> Draft | None:
        """Draft a Material's look, or give None if its ranges are no scenery."""
        entry = self._find(material_id, "Material")
        stored = entry and self._install.read(entry, read_material)
        if not entry or not stored:
            return PLAIN
        name, template = self._template(stored.template)
        if what := _why_unseen(stored, name):
            self._counts[f"materials of {what} left out"] += 1
            return None
        if name and name not in TEMPLATES:
            self._counts[f"materials of the unknown template {name}, drawn with their colour map"] += 1
        shading = Shading(stored, template, self._texture_set)
        TEMPLATES.get(name, approximate)(shading)
        draft = shading.draft(f"{GAME}:material:{material_id:x}", entry.name)
        if name == _FAKE_RIVER:
            self.fake_rivers.add(draft)
        return draft

    def finish(self, drafts: Iterable[Draft], largest: int) -> Steps[dict[Draft, SceneryLook]]:
        """Read their textures, with no side longer than `largest` and the budget allow."""
        drafts = list(drafts)
        wanted = dict.fromkeys(key for draft in drafts for key in draft.textures.values())
        opened = {}
        for number, key in enumerate(wanted):
            yield Progress(0.5 * number / len(wanted), "Reading textures")
            if (entry := self._find(key, "TextureMap")) and (stored := open_texture(self._install, entry)):
                opened[key] = stored
        side = texture_side([one.size for one in opened.values()], largest, self._install.report)
        textures = {}
        for number, key in enumerate(list(opened)):
            yield Progress(0.5 + 0.5 * number / len(wanted), "Reading textures")
            self._install.unpacked = 0
            if texture := opened.pop(key).upright(side):
                textures[key] = texture
        return {draft: draft.look(textures) for draft in drafts}


def _why_unseen(stored: StoredMaterial, template: str) -> str:
    if stored.is_water:
        return "water among the scenery"
    if stored.is_unseen:
        return "unseen shapes"
    if stored.blend_mode in _ADDITIVE_BLENDS:
        return "added light"
    return "distant forest" if template == _FAKE_FOREST else ""
