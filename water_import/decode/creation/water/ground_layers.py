"""Landscape textures (LTEX) as layers of the ground, or as their mean colours."""

import re
import zlib
from typing import NamedTuple

from ....model import DamagedDataError
from ....model.color import LINEAR_OF_BYTE
from ....model.looks.ground import EARTH, WEIGHT_PREFIX, Color, GroundLayer
from ....model.text import one_line
from ...dds import capped_dds, dds_pixels
from ..files.folders import inner_path
from ..files.materials import read_material_file
from ..install.stand_ins import color_for_name
from .cells import CELL_METRES
from .context import Context

_MEAN_SIDE = 32


class _Named(NamedTuple):
    name: str
    color_map: str
    normal_map: str


class Palette:
    """The ground's textures by an LTEX's key, or by 0 for the game's default."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._names = {0: _Named("Default", *context.order.profile.ground.default)}
        self._means: dict[int, Color | None] = {}
        self._colors: dict[int, Color] = {}

    @property
    def has_default(self) -> bool:
        return self._mean(0) is not None

    def color(self, key: int) -> Color:
        """The texture's mean, or where that is missing a colour that suits its name."""
        if key not in self._colors:
            self._colors[key] = self._mean(key) or self._stand_in(key) or EARTH
        return self._colors[key]

    def layer(self, key: int) -> GroundLayer | None:
        context, named = self._context, self._named(key)
        if (
            not named
            or not (key or self.has_default)
            or not (texture := context.library.textures.of(named.color_map))
        ):
            return None
        layer_id = f"{context.order.game}:{context.order.keys.id(key)}"
        plain_name = re.sub(r"[^A-Za-z0-9]", "", named.name)[:40]
        return GroundLayer(
            name=named.name,
            weight=f"{WEIGHT_PREFIX}{plain_name}_{zlib.crc32(layer_id.encode()):08x}",
            color=self.color(key),
            texture=texture,
            normal=context.library.textures.of(named.normal_map, is_color=False),
            tile_metres=CELL_METRES / context.order.profile.ground.repeats_in_a_cell,
        )

    def _mean(self, key: int) -> Color | None:
        if key not in self._means:
            path = inner_path(named.color_map, "textures") if (named := self._named(key)) else ""
            library = self._context.library
            self._means[key] = library.load(path, _mean_color, _MEAN_SIDE, is_needed=False) if path else None
        return self._means[key]

    def _stand_in(self, key: int) -> Color | None:
        if named := self._named(key):
            return color_for_name(named.name) or color_for_name(named.color_map.rpartition("/")[2])
        report, order = self._context.report, self._context.order
        report.counts["ground textures whose record is missing"] += 1
        cause = "some of the ground's textures are defined here but were not found, so colours stand in"
        report.warn(f"{cause}; name the game's folder with --data", place=order.keys.owner(key))
        own_id = f"{key & 0xFFFFFF:x}" if key >> 24 == order.keys.main else ""
        known = order.profile.ground.known
        return color_for_name(next((words for words, ids in known.items() if own_id in ids.split()), ""))

    def _named(self, key: int) -> _Named | None:
        library = self._context.library
        if key in self._names or not (found := library.record(b"LTEX", key)):
            return self._names.get(key)
        plugin, fields = found
        try:
            paths = library.texture_set(plugin.linked(fields, b"TNAM"))
        except DamagedDataError as error:
            plugin.skip(error, library.winners(b"LTEX")[key][1])
            paths = {}
        maps = paths.get("color", ""), paths.get("normal", "")
        is_needed = self._context.selection.scenery
        if "material" in paths and (
            material := library.load(paths["material"], read_material_file, is_needed=is_needed)
        ):
            maps = material.color_map, material.normal_map
        self._names[key] = _Named(one_line(plugin.text(fields.get(b"EDID", b""))) or "Layer", *maps)
        return self._names[key]


def _mean_color(file: bytes) -> Color:
    pixels = dds_pixels(capped_dds(file, _MEAN_SIDE))
    red, green, blue = LINEAR_OF_BYTE[pixels[..., :3]].mean(axis=(0, 1), dtype=float).tolist()
    return red, green, blue
