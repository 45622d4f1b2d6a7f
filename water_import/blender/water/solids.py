"""What Blender draws for objects, as solids: with their modifiers, and with all that they instance."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import bpy
import numpy as np
from bpy.types import Depsgraph, Material, Object
from mathutils import Matrix

from ...geometry.boxes import box_around
from ...geometry.contour import used_vertices
from ...model import Array, Mesh
from ...simulate.solids import Instances, Solids
from ..data.checksums import checksum
from ..data.meshes import read_mesh, triangle_slots
from ..data.objects import ancestry, stacked
from ..materials.scenery import is_solid
from .roles import MESH_LIKE, SCENERY, is_passable, role_of

_FaceFilter = Callable[[Material | None], bool]
_NOTHING = Mesh(np.zeros((0, 3)), np.zeros((0, 3)))


class _Drawn(NamedTuple):
    """The meshes that one object draws, each with a box round it and its matrix in the world."""

    meshes: list[Callable[[], Mesh]]
    boxes: Array
    matrices: Array


class _Shape(NamedTuple):
    mesh: Callable[[], Mesh]
    box: Array


#: By session id, the scenery that has not changed since it was read. A place has thousands of pieces.
_scenery: dict[int, _Drawn] = {}
_checksums: WeakKeyDictionary[Mesh, int] = WeakKeyDictionary()


def forget() -> None:
    """Have all objects read again."""
    _scenery.clear()


def forget_updated(depsgraph: Depsgraph) -> None:
    """Have the objects that have just changed read again."""
    for update in depsgraph.updates:
        # Whenever any object is added, Blender lists all of them as shaded anew.
        if update.is_updated_geometry or update.is_updated_transform:
            _scenery.pop(update.id.original.session_uid, None)


def is_animated(obj: Object) -> bool:
    """Whether it or a parent has keys, drivers or constraints."""
    return any(link.animation_data or link.constraints for link in ancestry(obj))


def instances_of(
    objects: Iterable[Object], unit: float = 1.0, is_props: bool = False, counts: _FaceFilter = is_solid
) -> Instances:
    """What the objects draw, in the world. `unit` is the length that counts as 1.

    Of their faces it has the solid ones, or else those whose material `counts`.
    """
    depsgraph, objects = bpy.context.evaluated_depsgraph_get(), list(dict.fromkeys(objects))
    kept = _scenery if counts is is_solid else {}
    known = {obj: kept.get(obj.session_uid) for obj in objects}
    read = _Reader(depsgraph, counts).read([obj for obj, drawn in known.items() if drawn is None])
    for obj, drawn in read.items():
        if role_of(obj) == SCENERY and not is_animated(obj):
            kept[obj.session_uid] = drawn
    parts = [drawn or read[obj] for obj, drawn in known.items()]
    matrices = np.concatenate([np.zeros((0, 4, 4)), *(part.matrices for part in parts)])
    matrices[:, :3] /= unit
    boxes = np.concatenate([np.zeros((0, 2, 3)), *(part.boxes for part in parts)])
    return Instances([mesh for part in parts for mesh in part.meshes], boxes, matrices, is_props)


def lazy_instances(objects: Sequence[Object], unit: float = 1.0) -> Callable[[], list[Instances]]:
    """A function that reads the objects at its first call: as ground, and scenery as props."""

    @cache
    def read() -> list[Instances]:
        kinds = defaultdict(list)
        for obj in objects:
            kinds[role_of(obj) == SCENERY].append(obj)
        return [instances_of(kind, unit, is_props) for is_props, kind in kinds.items()]

    return read


def solids_of(objects: Iterable[Object], unit: float = 1.0) -> Solids:
    """The sampler of what these objects draw now."""
    return Solids(lazy_instances(list(objects), unit)())


def solid_mesh(objects: Iterable[Object], unit: float = 1.0, frame: Array | None = None) -> Mesh:
    """What the objects draw as one mesh: in the world, or in the axes that the matrix `frame` has there."""
    found = instances_of(objects)
    to_frame = np.diag([1 / unit] * 3 + [1]) @ (np.eye(4) if frame is None else np.linalg.inv(frame))
    solid = Instances(found.meshes, found.own_boxes, to_frame @ found.matrices).solid()
    return Mesh(solid.positions, solid.triangles) if solid else _NOTHING


def instance_checksums(instances: Instances) -> list[int]:
    """For each instance, a number that changes with its shape and its place."""
    found = []
    for read, matrix in zip(instances.meshes, instances.matrices, strict=True):
        mesh = read()
        if mesh not in _checksums:
            _checksums[mesh] = checksum(mesh.positions, mesh.triangles)
        found.append(zlib.crc32(matrix.tobytes(), _checksums[mesh]))
    return found


class _Reader:
    """Reads each mesh once, however many objects and instances draw it."""

    def __init__(self, depsgraph: Depsgraph, counts: _FaceFilter) -> None:
        self._depsgraph = depsgraph
        self._shapes: dict[tuple[int, tuple[bool, ...]], _Shape] = {}
        self._is_solid: _FaceFilter = cache(counts)

    def read(self, objects: Sequence[Object]) -> dict[Object, _Drawn]:
        placed = self._instanced({obj for obj in objects if _may_instance(obj)})
        for obj in objects:
            shows_itself = obj.type in MESH_LIKE and (obj.show_instancer_for_render or not obj.is_instancer)
            # A curve or a text that shows has given its faces as an instance.
            if shows_itself and (obj.type == "MESH" or not placed[obj]):
                placed[obj].append((self._own_shape(obj), obj.matrix_world))
        return {
            obj: _Drawn(
                [shape.mesh for shape, _ in placed[obj]],
                np.array([shape.box for shape, _ in placed[obj]]).reshape(-1, 2, 3),
                stacked(matrix for _, matrix in placed[obj]),
            )
            for obj in objects
        }

    def _instanced(self, owners: set[Object]) -> dict[Object, list[tuple[_Shape, Matrix]]]:
        placed: dict[Object, list[tuple[_Shape, Matrix]]] = defaultdict(list)
        if not owners:
            return placed
        shapes: dict[tuple[Object, Object, int], _Shape | None] = {}
        for instance in self._depsgraph.object_instances:
            if instance.is_instance and (owner := instance.parent.original) in owners:
                shown = instance.object
                if shown.type != "MESH":
                    continue
                key = owner, shown.original, shown.data.as_pointer()
                if key not in shapes:
                    counts = _counts_in(owner, shown.original)
                    shapes[key] = self._shape(shown, shown.data, at_once=True) if counts else None
                if shape := shapes[key]:
                    placed[owner].append((shape, instance.matrix_world.copy()))
        return placed

    def _own_shape(self, obj: Object) -> _Shape:
        evaluated = obj.evaluated_get(self._depsgraph)
        # In Edit Mode the evaluated mesh has counts but no arrays.
        if obj.type == "MESH" and not obj.data.is_editmode:
            is_plain = not obj.modifiers and not obj.data.shape_keys
            return (
                self._shape(obj, obj.data, False)
                if is_plain
                else self._shape(evaluated, evaluated.data, True)
            )
        try:
            data = evaluated.to_mesh()
            return _shape_of(_solid_faces(data, self._solid_slots(evaluated)) if data else _NOTHING)
        finally:
            evaluated.to_mesh_clear()

    def _solid_slots(self, obj: Object) -> tuple[bool, ...]:
        return tuple(self._is_solid(slot.material and slot.material.original) for slot in obj.material_slots)

    def _shape(self, obj: Object, data: bpy.types.Mesh, at_once: bool) -> _Shape:
        """A mesh's solid faces and the box round them.

        An evaluated mesh must be read `at_once`, since it lasts only until the next evaluation.
        """
        slots = self._solid_slots(obj)
        key = data.as_pointer(), slots
        if key not in self._shapes:
            read = partial(_solid_faces, data, slots)
            self._shapes[key] = (
                _shape_of(read()) if at_once else _Shape(cache(read), box_around(np.array(obj.bound_box)))
            )
        return self._shapes[key]


def _may_instance(obj: Object) -> bool:
    kinds = {modifier.type for modifier in obj.modifiers}
    return obj.type != "MESH" or obj.is_instancer or not kinds.isdisjoint(("NODES", "PARTICLE_SYSTEM"))


def _counts_in(owner: Object, member: Object) -> bool:
    """Whether an object that `owner` instances is solid. A collection may hold unrendered cutters."""
    is_unrendered = owner.instance_type == "COLLECTION" and member.hide_render
    return member == owner or not (is_unrendered or is_passable(member))


def _shape_of(mesh: Mesh) -> _Shape:
    return _Shape(lambda: mesh, box_around(mesh.positions) if len(mesh.positions) else np.zeros((2, 3)))


def _solid_faces(data: bpy.types.Mesh, solid_slots: tuple[bool, ...]) -> Mesh:
    if solid_slots and not any(solid_slots):
        return _NOTHING
    mesh = read_mesh(data)
    if all(solid_slots):
        return mesh
    slots = triangle_slots(data)
    used, triangles = used_vertices(
        mesh.triangles[np.take(solid_slots, slots, mode="clip")], len(mesh.positions)
    )
    return Mesh(mesh.positions[used], triangles)
