"""Which objects are water, ground or helpers."""

from collections.abc import Iterable

from bpy.types import Object

from ...model import tags
from ..materials.library import water_materials

WATER, GROUND, SCENERY, HORIZON = "water", "ground", "scenery", "horizon"
#: The types of object that can have faces of their own.
MESH_LIKE = ("MESH", "CURVE", "SURFACE", "FONT", "META")
_PASSABLE = (WATER, HORIZON, tags.FOG, tags.RAIN, "plants", "spray")


def role_of(obj: Object) -> str:
    """`water`, `ground`, a helper's role, or "" for an object that is simply the artist's."""
    role = obj.get(tags.HELPER, "")
    if role == HORIZON:
        return WATER if obj.type == "MESH" and tags.DISTANT not in obj else HORIZON
    if not role and obj.type == "MESH" and (tags.KIND in obj or water_materials(obj)):
        return WATER
    return GROUND if obj.get(tags.GROUND) else role


def has_shape(obj: Object) -> bool:
    """Whether it can draw faces: its own, or those of a collection that it instances."""
    return obj.type in MESH_LIKE or (
        obj.instance_type == "COLLECTION" and obj.instance_collection is not None
    )


def is_passable(obj: Object) -> bool:
    """Whether water and boats pass through it: water, the distance, fog, rain, plants or spray."""
    return role_of(obj) in _PASSABLE


def is_water(obj: Object | None) -> bool:
    """True of every body's surface, of the horizon, and of any mesh that was given a look."""
    return obj is not None and role_of(obj) == WATER


def is_ground(obj: Object) -> bool:
    return role_of(obj) == GROUND and has_shape(obj)


def can_be_ground(obj: Object) -> bool:
    """Whether it could be a terrain, which a lake or a river carves."""
    return obj.type == "MESH" and role_of(obj) in ("", GROUND)


def with_role(objects: Iterable[Object], role: str) -> list[Object]:
    """The helpers that we made for this purpose."""
    return [obj for obj in objects if obj.get(tags.HELPER) == role]
