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


def new_id(prefix: str = "own") -> str:
    return f"{prefix}:{uuid4().hex[:16]}"


def key_for(found: str, lod: int | None) -> str:
    """What names one imported object. The levels of detail of one body share its id."""
    return found if lod is None else f"{found}{LEVEL}{lod}"


def key_of(obj: Object) -> str:
    return key_for(obj.get(tags.ID) or obj.get(tags.HELPER_ID, ""), obj.get(tags.LOD))


def is_imported(obj: Object) -> bool:
    """Whether the next import may update it. One that was converted to a curve has left our care."""
    return tags.MATRIX in obj and is_local(obj) and obj.type in ("MESH", "LIGHT", "EMPTY")


def disown(obj: Object) -> None:
    """It stays the water or ground that it was, under an id that no import gives."""
    for name in (tags.HELPER_ID, tags.SOURCE, tags.NAME, tags.MATRIX, STAMP):
        obj.pop(name, None)
    if tags.ID in obj:
        obj[tags.ID] = new_id()


def disown_copies(objects: Iterable[Object]) -> None:
    sharing = defaultdict(list)
    for obj in objects:
        if tags.MATRIX in obj and is_local(obj) and not is_imported(obj):
            disown(obj)
        if (tags.ID in obj or tags.MATRIX in obj) and is_local(obj):
            sharing[key_of(obj)].append(obj)
    for copies in (group for group in sharing.values() if len(group) > 1):
        original = original_among(copies, copies[0].get(tags.NAME, ""))
        for obj in set(copies) - {original}:
            disown(obj)
