"""The water types of a load order, as looks."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain

from ....model import DamagedDataError, Texture
from ....model.looks.creation import CreationLook
from ...dds import check_dds
from ..files.folders import asset_path
from ..files.plugin import Plugin
from ..files.records import DELETED
from ..files.watr import read_flags, read_texture_paths, read_values
from ..install.assets import Assets
from ..install.strings import Names
from .budget import too_much

#: The engine's own water type, which every chain of defaults ends in.
DEFAULT_WATER_ID = 0x18

MAX_WATER_TYPES = 2000

_LAYERS = ("layer1", "layer2", "layer3")
_STAND_IN_TEXTURES = dict.fromkeys(_LAYERS, r"Textures\Water\DefaultWater.dds")


class Waters:
    def __init__(self, assets: Assets, names: Names) -> None:
        self._assets = assets
        self._names = names
        self._order = assets.order
        self._report = assets.report
        self.default = self._order.keys.main << 24 | DEFAULT_WATER_ID
        self._versions: dict[int, list[tuple[Plugin, int, int]]] = {}
        for plugin in self._order.plugins:
            for key, flags, offset, _ in plugin.top_records(b"WATR"):
                self._versions.setdefault(key, []).append((plugin, flags, offset))
        self._looks: dict[int, CreationLook] = {}
        self._textures: dict[str, Texture | None] = {}

    def chosen(self) -> list[int]:
        """The water types that the chosen plugins define or change, and that are not deleted."""
        return [
            key
            for key, versions in self._versions.items()
            if any(plugin.chosen for plugin, _, _ in versions) and not versions[-1][1] & DELETED
        ]

    def look(self, key: int) -> CreationLook:
        """A water type's look. A negative key is that of a missing worldspace, whose type is unknown."""
        if key not in self._looks:
            if len(self._looks) == MAX_WATER_TYPES:
                raise too_much(f"more than {MAX_WATER_TYPES:,} water types")
            self._looks[key] = self._winning(key) or self._stand_in(key)
        return self._looks[key]

    def texture_paths(self) -> set[str]:
        """Every texture that a water type may ask for, below Data."""
        spelled = set(_STAND_IN_TEXTURES.values())
        for plugin, _, offset in chain.from_iterable(self._versions.values()):
            with suppress(DamagedDataError):
                spelled.update(read_texture_paths(plugin, plugin.field_list(offset)).values())
        return {asset_path(path, "textures") for path in spelled}

    def warn_of_procedural_ripples(self, looks: list[CreationLook]) -> None:
        lacking = [look for look in looks if not all(layer in look.textures for layer in _LAYERS)]
        if lacking:
            which = (
                "the ripples" if len(lacking) == len(looks) else f"the ripples of {len(lacking)} water types"
            )
            self._report.warn(
                f"the game's noise textures were not found, so {which} are procedural; "
                "to use the game's own, name its folder with --data"
            )

    def _winning(self, key: int) -> CreationLook | None:
        for plugin, flags, offset in reversed(self._versions.get(key, [])):
            if flags & DELETED:
                label = self._order.keys.label(key)
                self._report.warn(f"it deletes the water type {label}, which is still in use", plugin.path)
                continue
            try:
                return self._read(key, plugin, offset)
            except DamagedDataError as error:
                plugin.skip(error, offset)
        return None

    def _read(self, key: int, plugin: Plugin, offset: int) -> CreationLook:
        layout, keys = self._order.profile.water, self._order.keys
        field_list = plugin.field_list(offset)
        fields = dict(field_list)
        name = plugin.text(fields.get(b"EDID", b"")) or f"Water {keys.label(key)}"
        values, broken = read_values(layout, fields)
        if broken:
            self._report.warn(
                f"out of range or not a finite number, so a default is used: {', '.join(broken)}",
                plugin.path,
                name,
            )
        if (size := len(fields.get(b"DNAM", b""))) < layout.shortest:
            cause = f"its DNAM holds only {size} bytes, so defaults stand in for the other values"
            self._report.warn(cause, plugin.path, name)
        paths = read_texture_paths(plugin, field_list)
        links = {fact: keys.label(plugin.linked(fields, tag)) for tag, fact in layout.links.items()}
        facts = {
            "editor_id": name,
            "display_name": self._names.display_name(plugin, fields),
            "form_id": keys.label(key),
            "plugin": plugin.name,
            **read_flags(layout, fields),
            **{fact: label for fact, label in links.items() if label},
            **{f"{slot}_texture": path for slot, path in paths.items()},
        }
        return self._build(key, name, values, facts, paths)

    def _stand_in(self, key: int) -> CreationLook:
        label = self._order.keys.label(abs(key))
        name = f"Stand-in for {label}" if key > 0 else f"Stand-in for the water of worldspace {label}"
        if key == self.default:
            name = f"{self._order.profile.water.default_name} (stand-in)"
        owner = self._order.keys.owner(abs(key))
        is_named = any(abs(key) >> 24 in plugin.master_numbers for plugin in self._order.plugins)
        if abs(key) >> 24 in self._order.loaded or not is_named:
            self._report.warn(f"no loaded plugin holds {label}, so its water has a stand-in material")
        facts = {"stand_in": True, "form_id": label, "missing_from": owner}
        return self._build(key, name, {}, facts, _STAND_IN_TEXTURES)

    def _build(
        self,
        key: int,
        name: str,
        values: Mapping[str, object],
        facts: Mapping[str, object],
        paths: dict[str, str],
    ) -> CreationLook:
        kind = self._order.profile.water.look
        textures = {slot: self._texture(path) for slot, path in paths.items()}
        return kind(
            id=f"{self._order.game}:water:{self._order.keys.id(abs(key))}",
            name=name,
            fields=values if values else dict(kind.drawn),
            facts=facts,
            textures={slot: texture for slot, texture in textures.items() if texture},
        )

    def _texture(self, spelled: str) -> Texture | None:
        path = asset_path(spelled, "textures")
        if path not in self._textures:
            content = self._assets.load(path, check_dds)
            self._textures[path] = Texture(path.rpartition("/")[2], content) if content else None
        return self._textures[path]
