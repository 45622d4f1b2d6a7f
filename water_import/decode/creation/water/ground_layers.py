"""Landscape textures (LTEX) as layers of the ground, or as the colours that stand in for them."""

import re
import zlib

from ....model import DamagedDataError, Texture
from ....model.color import LINEAR_OF_BYTE
from ....model.looks.ground import EARTH, WEIGHT_PREFIX, Color, GroundLayer, color_for_name
from ....model.text import one_line
from ...dds import capped_dds, dds_pixels
from ..files.materials import read_material_file
from .cells import CELL_METRES
from .context import Context


def layer_or_color(context: Context, key: int) -> GroundLayer | Color:
    """The layer of an LTEX's key, or of 0 for the default; a colour where its texture is missing."""
    textures, library, keys = context.order.profile.ground, context.library, context.order.keys
    if not key:
        name, (color_map, normal_map) = "Default", textures.default
    elif found := _names(context, key):
        name, color_map, normal_map = found
    else:
        own_id = f"{key & 0xFFFFFF:x}" if key >> 24 == keys.main else ""
        context.report.counts["ground textures whose record is missing"] += 1
        cause = "some of the ground's textures are defined here but were not found, so colours stand in"
        context.report.warn(f"{cause}; name the game's folder with --data", place=keys.owner(key))
        words = next((words for words, ids in textures.known.items() if own_id in ids.split()), "")
        return color_for_name(words) or EARTH
    if not (texture := library.texture(color_map)):
        return color_for_name(name) or color_for_name(color_map.rpartition("/")[2]) or EARTH
    layer_id, plain_name = f"{context.order.game}:{keys.id(key)}", re.sub(r"[^A-Za-z0-9]", "", name)[:40]
    return GroundLayer(
        name=name,
        weight=f"{WEIGHT_PREFIX}{plain_name}_{zlib.crc32(layer_id.encode()):08x}",
        color=_mean_color(texture),
        texture=texture,
        normal=library.texture(normal_map, is_color=False),
        tile_metres=CELL_METRES / textures.repeats_in_a_cell,
    )


def _names(context: Context, key: int) -> tuple[str, str, str] | None:
    """An LTEX's name and the paths of its colour and its normal map."""
    library = context.library
    if not (found := library.record(b"LTEX", key)):
        return None
    plugin, fields = found
    try:
        paths = library.texture_set(plugin.linked(fields, b"TNAM"))
    except DamagedDataError as error:
        plugin.skip(error, library.winners(b"LTEX")[key][1])
        paths = {}
    name = one_line(plugin.text(fields.get(b"EDID", b""))) or "Layer"
    if "material" in paths and (material := library.load(paths["material"], read_material_file)):
        return name, material.color_map, material.normal_map
    return name, paths.get("color", ""), paths.get("normal", "")


def _mean_color(texture: Texture) -> Color:
    pixels = dds_pixels(capped_dds(bytes(texture.content), 32))
    red, green, blue = LINEAR_OF_BYTE[pixels[..., :3]].mean(axis=(0, 1), dtype=float).tolist()
    return red, green, blue
