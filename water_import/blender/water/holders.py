"""Objects in no collection that hold a mesh for a modifier, which alone keeps them in the file."""

from collections.abc import Iterable

import bpy
from bpy.types import Mesh, Object, Scene

from ...model import tags
from ..data.objects import is_local, remove_objects
from .body import WaterBody
from .census import notable
from .roles import with_role

HOLDER = "holder"


def new_holder(data: Mesh) -> Object:
    holder = bpy.data.objects.new(data.name, data)
    holder[tags.HELPER], holder[tags.FORMAT] = HOLDER, tags.FORMAT_VERSION
    # In case it is appended without the add-on; see `unlink_appended`.
    holder.hide_render = True
    return holder


def unlink_appended(scene: Scene, _: Iterable[WaterBody]) -> None:
    """Take holders out of the scene.

    Appending links every loose object into the scene, where a holder would show as more water.
    """
    for holder in with_role(notable(scene), HOLDER):
        for collection in filter(is_local, holder.users_collection):
            collection.objects.unlink(holder)


def remove_unused(holders: Iterable[Object | None]) -> None:
    """Delete those that no modifier holds any more. A duplicate of their water may still do so."""
    remove_objects(obj for obj in holders if obj and is_local(obj) and not obj.users)


def match_materials(holder: Object, surface: Object) -> None:
    """Give a holder the material slots of its surface.

    A mesh that takes the place of a surface brings its own material slots, so they must be the same.
    """
    slots = holder.data.materials
    for slot, wanted in enumerate(surface.material_slots):
        if slot >= len(slots):
            slots.append(wanted.material)
        elif slots[slot] != wanted.material:
            slots[slot] = wanted.material
    while len(slots) > len(surface.material_slots):
        slots.pop()


def has_materials_of(holder: Object, surface: Object) -> bool:
    return list(holder.data.materials) == [slot.material for slot in surface.material_slots]
