"""The custom properties by which our objects are known. They are stored in users' files: never rename one."""

from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...model.text import one_line

#: On every water surface: its kind and its stable id.
KIND = "water_kind"
ID = "water_id"
#: On everything else that we make: its role, and its stable id if it was imported.
HELPER = "water_helper"
HELPER_ID = "water_helper_id"
#: On everything imported: where it came from.
GAME = "water_game"
WORLD = "water_world"
#: How the game's world lies in the scene; see `placement.GameFrame`. Shaders read these three.
SCALE = "water_scale"
TURN = "water_turn"
OFFSET = "water_offset"
#: On a mesh: its checksum as imported. While the game's is the same, a reshaped mesh is left alone.
MESH_CHECKSUM = "water_mesh"
#: On scenes, objects and materials: the version of what we store there.
FORMAT = "water_format"
FORMAT_VERSION = 1


def is_water(obj: Any) -> bool:
    return obj is not None and KIND in obj


def id_of(obj: Any) -> str:
    return obj.get(ID) or obj.get(HELPER_ID, "")


def with_role(objects: Iterable[bpy.types.Object], role: str) -> list[bpy.types.Object]:
    return [obj for obj in objects if obj.get(HELPER) == role]


def store_facts(block: Any, facts: Mapping[str, Any]) -> None:
    """Keep plain values as custom properties."""
    for name, value in facts.items():
        if value is not None:
            block[name] = _storable(value)


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return one_line(value)
    if isinstance(value, int) and abs(value) >= 2**31:
        return str(value)
    # The FBX exporter takes any three values for a vector, and fails unless they are floats.
    if isinstance(value, tuple | list) and len(value) == 3:
        return "; ".join(value) if isinstance(value[0], str) else [float(part) for part in value]
    return value
