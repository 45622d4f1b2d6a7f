"""The one door: we replace or remove only what is exactly as we wrote it. All else is the artist's."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cache

import bpy
from bpy.types import ID, Object

from ...model import tags
from ..data.objects import remove_blocks
from ..data.stamps import DATA, STAMP, edits_of, identity_edits, is_untouched, sign_parts
from ..materials.library import LOOK
from ..nodes.groups import KEY as GROUP
from .removing import remove_with_parts

#: On a collection that an import made: its key.
COLLECTION = "water_collection"


def data_edits(obj: Object, edits: Callable[[ID], set[str]] = edits_of) -> set[str]:
    """How its mesh or lamp differs from the one that we gave it. `edits` may be a cached `edits_of`."""
    # Blender keeps a mesh's vertex groups where only its object shows them.
    groups = {"groups"} if obj.vertex_groups else set()
    return edits(obj.data) | (identity_edits(obj) & {DATA}) | groups


def swap_data(changes: Mapping[Object, ID]) -> None:
    """Replace data that has no `data_edits`, or that the artist gives up. The new takes its name."""
    heirs = {obj.data: data for obj, data in changes.items()}
    for obj, data in changes.items():
        obj.data = data
        sign_parts(obj, DATA)
    names = {old: old.name for old in heirs if not old.users and not old.library}
    renamed = [(heirs[old], name) for old, name in names.items() if heirs[old].name.startswith(f"{name}.")]
    # Even removing nothing makes Blender work out the whole scene's relations again.
    if names:
        remove_blocks(list(names))
    for data, name in renamed:
        data.name = name


def remove(objects: Collection[Object]) -> set[Object]:
    """Remove those that hold no work of the artist's, with their parts. Returns the ones that stay."""
    kept = holding_work(objects)
    remove_with_parts(set(objects) - kept)
    return kept


def holding_work(objects: Collection[Object]) -> set[Object]:
    """Those whose removal would lose work: the artist's, and the last to show a material that was edited."""
    kept = artists_among(objects)
    return kept | _last_users_of_edited_materials([obj for obj in objects if obj not in kept])


def artists_among(objects: Collection[Object]) -> set[Object]:
    """Those that are edited or whose data is, and those that something of the artist's uses."""
    is_ours = cache(is_untouched)
    kept = {obj for obj in objects if not is_untouched(obj) or (obj.data and not is_ours(obj.data))}
    if others := [obj for obj in objects if obj not in kept]:
        users = bpy.data.user_map(subset=others)
        kept |= {obj for obj in others if any(_is_artists_use(obj, user) for user in users[obj])}
    return kept


def _is_artists_use(obj: Object, user: ID) -> bool:
    if isinstance(user, bpy.types.Collection):
        # Only an import chooses collections of its own.
        return tags.MATRIX in obj and COLLECTION not in user
    is_ours = any(tag in user for tag in (tags.KIND, tags.HELPER, GROUP, LOOK))
    return not is_ours and not isinstance(user, bpy.types.Scene | bpy.types.WindowManager | bpy.types.Screen)


def _last_users_of_edited_materials(objects: Collection[Object]) -> set[Object]:
    """The objects that are the last to show a material that the artist has edited.

    Blender saves no material that is unused.
    """
    leaving = Counter(obj.data for obj in objects if obj.type == "MESH")
    meshes = [data for data, count in leaving.items() if data.users <= count]
    uses = Counter(material for data in meshes for material in data.materials if material)
    lost = {m for m, count in uses.items() if m.users <= count and STAMP in m and not is_untouched(m)}
    holders = {data for data in meshes if not lost.isdisjoint(data.materials)}
    return {obj for obj in objects if obj.data in holders}
