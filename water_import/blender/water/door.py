"""The one door: we replace or remove only what is exactly as we wrote it. All else is the artist's."""

from collections import Counter
from collections.abc import Collection
from functools import cache

import bpy
from bpy.types import ID, Object

from ...model import tags
from ..data.stamps import DATA, GROUPS, STAMP, amending, edits_of, is_untouched, sign
from ..materials.library import LOOK
from ..nodes.groups import KEY as GROUP
from .removing import remove_with_parts

#: On a collection that an import made: its key.
COLLECTION = "water_collection"


def may_replace_data(obj: Object) -> bool:
    """Whether its mesh or lamp is the one that we gave it, and untouched. The object may have been edited."""
    # Blender keeps a mesh's vertex groups where only its object shows them.
    return is_untouched(obj.data) and edits_of(obj).isdisjoint((DATA, GROUPS))


def replace_data(obj: Object, data: ID) -> bool:
    """Give an object new data and sign that. False, with nothing done, if its data is the artist's."""
    if not may_replace_data(obj):
        return False
    force_data(obj, data)
    return True


def force_data(obj: Object, data: ID) -> None:
    """`replace_data` for data that has been let through already, or that the artist has asked to give up."""
    old, name = obj.data, obj.data.name
    with amending(obj):
        obj.data = data
        if not old.users:
            bpy.data.batch_remove([old])
            data.name = name
    if STAMP not in data or not is_untouched(data):
        sign(data)


def remove(objects: Collection[Object]) -> set[Object]:
    """Remove those that hold no work of the artist's, with their parts. Returns the ones that stay."""
    kept = artists_among(objects)
    remove_with_parts(set(objects) - kept)
    return kept


def artists_among(objects: Collection[Object]) -> set[Object]:
    """Those whose removal would lose work: they or their data are edited, or the artist's things use them."""
    is_ours = cache(is_untouched)
    kept = {obj for obj in objects if not is_untouched(obj) or (obj.data and not is_ours(obj.data))}
    if others := [obj for obj in objects if obj not in kept]:
        users = bpy.data.user_map(subset=others)
        kept |= {obj for obj in others if any(_is_artists_use(obj, user) for user in users[obj])}
    return kept | _last_users_of_edited_materials([obj for obj in others if obj not in kept])


def _is_artists_use(obj: Object, user: ID) -> bool:
    if isinstance(user, bpy.types.Collection):
        # Only an import chooses collections of its own.
        return tags.MATRIX in obj and COLLECTION not in user
    is_ours = any(tag in user for tag in (tags.KIND, tags.HELPER, GROUP, LOOK))
    return not is_ours and not isinstance(user, bpy.types.Scene | bpy.types.WindowManager | bpy.types.Screen)


def _last_users_of_edited_materials(objects: Collection[Object]) -> set[Object]:
    """Blender saves no material that is unused."""
    leaving = Counter(obj.data for obj in objects if obj.type == "MESH")
    meshes = [data for data, count in leaving.items() if data.users <= count]
    uses = Counter(material for data in meshes for material in data.materials if material)
    lost = {m for m, count in uses.items() if m.users <= count and STAMP in m and not is_untouched(m)}
    holders = {data for data in meshes if not lost.isdisjoint(data.materials)}
    return {obj for obj in objects if obj.data in holders}
