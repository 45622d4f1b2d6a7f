"""Copies of what Blender draws, which an export may change. A mesh is copied once, however often it shows."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import bpy
from bpy.types import ID, Material, Object
from mathutils import Matrix

from ...model import tags
from ..water.roles import HORIZON, role_of

#: The roles that exports leave out, each with the name by which it is asked for.
_EXTRAS = {HORIZON: "distance", "plants": "plants"}
#: Properties that mean something only to this add-on, and may name the user's folders.
_PRIVATE = {"water_stamp", "water_claim", "water_source"}


class Place(NamedTuple):
    #: The object that is the mesh, or that instances it.
    owner: Object
    matrix: Matrix


@dataclass(eq=False)
class Shape:
    """`obj` holds the copy, in no scene, and stands at the first of the places."""

    name: str
    obj: Object
    places: list[Place]

    @property
    def owner(self) -> Object:
        return self.places[0].owner

    @property
    def materials(self) -> list[Material | None]:
        return list(self.obj.data.materials)


def is_wanted(obj: Object, include: Collection[str]) -> bool:
    """Whether it belongs in an export, for which these extras were asked."""
    # Far lakes would hang in the air without the land round them.
    extra = _EXTRAS.get(HORIZON if tags.FAR_WATER in obj else role_of(obj))
    return extra in include if extra else obj.get(tags.HELPER) not in (tags.FOG, tags.RAIN, "spray")


def is_extra(obj: Object) -> bool:
    return role_of(obj) in _EXTRAS


def copy_shapes(objects: Iterable[Object]) -> list[Shape]:
    """The faces that these visible objects draw, after their modifiers, with all that they instance."""
    wanted = set(objects)
    shapes: dict[tuple[object, ...], Shape | None] = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        shown = instance.object
        owner = (instance.parent if instance.is_instance else shown).original
        # A collection may hold cutters that do not render.
        is_cutter = owner.instance_type == "COLLECTION" and shown.original.hide_render
        if owner not in wanted or shown.type != "MESH" or is_cutter:
            continue
        materials = [slot.material and slot.material.original for slot in shown.material_slots]
        key = (shown.data.as_pointer(), role_of(owner), *materials)
        if key not in shapes:
            shapes[key] = _copy(shown, materials, instance.matrix_world) if shown.data.polygons else None
        if shape := shapes[key]:
            shape.places.append(Place(owner, instance.matrix_world.copy()))
    return sorted(filter(None, shapes.values()), key=lambda shape: shape.owner.name_full)


def _copy(shown: Object, materials: list[Material | None], matrix: Matrix) -> Shape:
    data = bpy.data.meshes.new_from_object(shown)
    data.id_properties_clear()
    for slot in reversed(range(len(data.materials))):
        # Geometry Nodes add an empty slot, which exporters would write as a white material.
        if slot < len(materials) and materials[slot]:
            data.materials[slot] = materials[slot]
        else:
            data.materials.pop(index=slot)
    obj = bpy.data.objects.new(data.name, data)
    obj.matrix_world = matrix
    return Shape(shown.data.name, obj, [])


def facts_of(block: ID) -> dict[str, object]:
    """Its custom properties that are plain values."""
    values = {name: value.to_list() if hasattr(value, "to_list") else value for name, value in block.items()}
    return {
        name: one
        for name, one in values.items()
        if isinstance(one, str | int | float | list) and name not in _PRIVATE
    }
