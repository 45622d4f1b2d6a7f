"""Objects: making, reading, selecting and removing them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import ID, Collection, Object
from mathutils import Matrix

from ...model import Array, Mesh, UsageError
from ...model.mesh import transformed
from .meshes import read_object

_Block = TypeVar("_Block", bound=ID)
_NUMBERED = re.compile(r".*\.\d{3,}")


def is_local(block: ID) -> bool:
    """Whether a change to it would be saved: it is neither linked nor a library override."""
    return not block.library and not block.override_library


def is_alive(block: ID) -> bool:
    """Whether a datablock has not been removed."""
    try:
        return block.session_uid >= 0
    except ReferenceError:
        return False


def require_local(*blocks: ID | None) -> None:
    for block in filter(None, blocks):
        if not is_local(block):
            raise UsageError(
                "it comes from another file; make it local, or change it there", place=block.name
            )


def original_among(copies: Sequence[_Block], name: str = "") -> _Block:
    """The original among a datablock and its copies.

    Blender copies custom properties, so names and age must tell. `name` is the one that we gave.
    """

    def rank(block: ID) -> tuple[bool | int, ...]:
        data = getattr(block, "data", None) or block
        numbered = (bool(_NUMBERED.fullmatch(part.name)) for part in (data, block))
        return block.name != name, *numbered, block.session_uid

    return min(copies, key=rank)


def find_tagged(blocks: Iterable[_Block], tag: str, value: str) -> _Block | None:
    """The local datablock with this custom property, rather than a copy of it."""
    found = [block for block in blocks if block.get(tag) == value and not block.library]
    return original_among(found) if found else None


def objects_using(block: ID) -> list[Object]:
    """The objects that use a datablock, by name.

    Blender finds them faster than a loop over all objects does.
    """
    users: Any = bpy.data.user_map(subset=[block], value_types={"OBJECT"})[block]
    return sorted(users, key=lambda obj: obj.name_full)


def ancestry(obj: Object | None) -> Iterator[Object]:
    """The object, then its parent, and so on."""
    while obj is not None:
        yield obj
        obj = obj.parent


def rendered(objects: Iterable[Object]) -> list[Object]:
    return [obj for obj in objects if obj.visible_get() and not obj.hide_render]


def stacked(matrices: Iterable[Matrix]) -> Array:
    """Many of Blender's matrices as (n, 4, 4). `np.array` would take ten times as long."""
    rows = (row[:] for matrix in matrices for row in matrix[:])
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, 4, 4)


def world_points(obj: Object, points: Array, unit: float = 1.0) -> Array:
    """An object's own points in the scene's coordinates, or in metres if `unit` is the length of one."""
    return transformed(points, np.array(obj.matrix_world)) / unit


def world_mesh(obj: Object, attributes: Iterable[str] = (), unit: float = 1.0) -> Mesh:
    """An object's mesh after its modifiers, with its positions as `world_points`."""
    mesh = read_object(obj, bpy.context.evaluated_depsgraph_get(), attributes)
    return replace(mesh, positions=world_points(obj, mesh.positions, unit))


def matrix_of(obj: Object) -> Array:
    """An object's place in the scene, also in an import that Blender has not yet evaluated."""
    return np.array(obj.matrix_world if obj.parent else obj.matrix_basis)


def corners_of(obj: Object) -> Array:
    """The corners of an object's box, as `matrix_of` places them."""
    return transformed(np.array(obj.bound_box), matrix_of(obj))


def world_bounds(objects: Iterable[Object]) -> Array:
    """The lowest and highest corner around the objects."""
    corners = np.concatenate([transformed(np.array(o.bound_box), np.array(o.matrix_world)) for o in objects])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def active_collection() -> Collection:
    """Where a new object goes: the active collection if it can take one and show it, or else the scene's."""
    layer = bpy.context.view_layer.active_layer_collection
    usable = is_local(layer.collection) and layer.is_visible
    return layer.collection if usable else bpy.context.scene.collection


def collection_of(obj: Object) -> Collection:
    """Where an object shows in the Outliner. It may also be in collections that only list things."""
    root, holders = bpy.context.scene.collection, obj.users_collection
    return next((found for found in root.children_recursive if found in holders and is_local(found)), root)


def new_object(name: str, data: ID | None, collection: Collection | None = None) -> Object:
    obj = bpy.data.objects.new(name, data)
    (collection or active_collection()).objects.link(obj)
    return obj


def remove_blocks(blocks: Iterable[ID]) -> None:
    """Delete datablocks. Even when it is given none, Blender would evaluate every lake again."""
    if blocks := set(blocks):
        bpy.data.batch_remove(blocks)


def remove_objects(objects: Iterable[Object]) -> None:
    """Delete objects, with the meshes and curves that only they use."""
    objects = set(objects)
    remove_blocks({*objects, *(obj.data for obj in objects if obj.data and obj.data.users == 1)})


def make_single_user(obj: Object) -> None:
    if obj.data.users > 1 or obj.data.library:
        obj.data = obj.data.copy()


def select_only(objects: Sequence[Object]) -> None:
    """Select just these objects, and make the largest the active one."""
    view_layer = bpy.context.view_layer
    for obj in list(view_layer.objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    if objects:
        view_layer.objects.active = max(objects, key=lambda obj: obj.dimensions.x * obj.dimensions.y)


@contextmanager
def in_object_mode() -> Iterator[None]:
    """Leave the artist's mode, and go back to it."""
    active = bpy.context.view_layer.objects.active
    mode = active.mode if active else "OBJECT"
    leave_edit_mode()
    try:
        yield
    finally:
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode=mode)


def leave_edit_mode() -> None:
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def focus_of(scene: bpy.types.Scene) -> Array:
    """Where the scene is looked at from: its camera, or without one the 3D cursor."""
    return np.array(scene.camera.matrix_world.translation if scene.camera else scene.cursor.location)
