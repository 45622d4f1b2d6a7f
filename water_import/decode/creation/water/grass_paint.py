"""Where the game's grasses grow: wherever a landscape texture (LTEX) that lists them is painted."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ....model import Array, DamagedDataError
from ....model.plants import GRASS_PREFIX
from .context import Context, CurrentWorld

#: In one world; and its vertices times its grasses, each of which takes four bytes.
MAX_GRASSES, MAX_MARKS = 48, 25_000_000
#: The games use no more of a texture's list, and ignore a texture that is fainter.
_GRASSES_A_TEXTURE, _LEAST_SHARE = 3, 0.1


def attribute_of(context: Context, grass: int) -> str:
    """The name of the ground's attribute for a GRAS. It is the same in any load order."""
    return f"{GRASS_PREFIX}{zlib.crc32(context.order.keys.id(grass).encode()):08x}"


def grass_attributes(
    context: Context, world: CurrentWorld, shares: Mapping[int, Sequence[tuple[Array, Array]]], count: int
) -> dict[str, Array]:
    """For each grass, 1 at the vertices where it grows. `shares` has each LTEX's vertices and its shares."""
    places: dict[int, list[Array]] = defaultdict(list)
    for texture, runs in shares.items():
        for grass in _grasses_of(context, texture):
            places[grass] += [vertices[share > _LEAST_SHARE] for vertices, share in runs]
    extents = {grass: sum(map(len, parts)) for grass, parts in places.items()}
    ranked = sorted(filter(extents.get, extents), key=lambda grass: -extents[grass])
    if len(ranked) > (most := min(MAX_GRASSES, MAX_MARKS // count)):
        context.report.warn(
            f"the {len(ranked) - most} rarest of its {len(ranked)} grasses are left out; choose less with "
            "--cells or --place",
            place=world.name,
        )
    attributes = {}
    for grass in ranked[:most]:
        marks = attributes[attribute_of(context, grass)] = np.zeros(count, np.float32)
        marks[np.concatenate(places[grass])] = 1
    return attributes


def _grasses_of(context: Context, texture: int) -> list[int]:
    if not (stored := context.library.winners(b"LTEX").get(texture)):
        return []
    plugin, offset = stored
    try:
        fields = [field for tag, field in plugin.field_list(offset) if tag == b"GNAM"]
        keys = [plugin.linked({b"GNAM": field}, b"GNAM") for field in fields[:_GRASSES_A_TEXTURE]]
    except DamagedDataError as error:
        plugin.skip(error, offset)
        return []
    return [key for key in dict.fromkeys(keys) if key in context.library.winners(b"GRAS")]
