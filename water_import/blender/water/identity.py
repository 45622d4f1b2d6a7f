"""Each id names one object of a scene. A duplicate is the artist's, and no import touches it."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import uuid4

from bpy.types import Object

from ...model import tags
from ..data.objects import is_local, original_among
from ..data.stamps import STAMP

#: In a key, stands between a body's id and its level of detail.
LEVEL = "\t"
#: One that was converted to anything else, such as a curve, has left our care.
_IMPORTED_TYPES = ("MESH", "LIGHT")


def new_id(prefix: str = "own") -> str:
    return f"{prefix}:{uuid4().hex[:16]}"


def key_for(found: str, lod: int | None) -> str:
    """What names one imported object. The levels of detail of one body share its id."""
    return found if lod is None else f"{found}{LEVEL}{lod}"


def key_of(obj: Object) -> str:
    return key_for(obj.get(tags.ID) or obj.get(tags.HELPER_ID, ""), obj.get(tags.LOD))


def disown(obj: Object) -> None:
    """Hand an object over to the artist. It stays water or ground, under an id that no import gives."""
    for name in (tags.HELPER_ID, tags.SOURCE, tags.NAME, tags.MATRIX, STAMP):
        obj.pop(name, None)
    if tags.ID in obj:
        obj[tags.ID] = new_id()


def disown_copies(objects: Iterable[Object]) -> None:
    first: dict[str, Object] = {}
    sharing = defaultdict(list)
    for obj in objects:
        if tags.MATRIX in obj and obj.type not in _IMPORTED_TYPES and is_local(obj):
            disown(obj)
        if (tags.MATRIX in obj or tags.ID in obj) and first.setdefault(key := key_of(obj), obj) is not obj:
            sharing[key].append(obj)
    for key, others in sharing.items():
        if copies := [obj for obj in (first[key], *others) if is_local(obj)]:
            original = original_among(copies, copies[0].get(tags.NAME, ""))
            for obj in set(copies) - {original}:
                disown(obj)
