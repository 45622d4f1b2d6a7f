"""Delete water with what belongs to it, and nothing else."""

from collections.abc import Collection

import bpy
from bpy.types import Object

from ...model import tags
from ..data.objects import remove_objects
from ..data.stamps import STAMP, is_as_written
from ..nodes.modifiers import input_objects


def remove_with_parts(objects: Collection[Object], emptied: Collection[Object] = ()) -> None:
    """Delete what the artist has asked to, or the door has let through.

    Their other children stay where they are, as does a signed part that the artist has changed. `emptied`
    objects stay too, and lose only their parts.
    """
    if not (owners := {*objects, *emptied}):
        return

    def is_part(obj: Object | None) -> bool:
        if obj is None or obj.get(tags.HELPER) not in tags.PARTS or tags.MATRIX in obj:
            return False
        return obj.parent in owners or is_part(obj.parent)

    parts = set(filter(is_part, bpy.data.objects))
    for part in [part for part in parts if STAMP in part and not is_as_written(part)]:
        parts.remove(part)
        del part[tags.HELPER]
    gone = {*objects, *parts}
    for child in [obj for obj in bpy.data.objects if obj.parent in gone and obj not in gone]:
        child.parent, child.matrix_world = None, child.matrix_world.copy()
    # Bakes and joins are held by objects that only modifiers keep in the file.
    held = {held for obj in gone for held in input_objects(obj)} - gone
    holders = [obj for obj in held if obj.type == "MESH" and not obj.use_fake_user]
    remove_objects(gone)
    if holders:
        # Blender 5 goes on counting the inputs of a removed modifier in `users`.
        users = bpy.data.user_map(subset=holders)
        remove_objects(obj for obj in holders if not users[obj])
