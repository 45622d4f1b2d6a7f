"""Entities and their groups: where they stand, and what they show.

Components store no length, and not all of their classes are known. So the wanted ones are found by their
class ids, and each is accepted only if its own layout then holds.
"""

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from ...model import Array, DamagedDataError
from ..binary import Reader

#: Twice the side of the map. Whatever lies further out is damage.
MAX_COORDINATE = 32768.0


def mark_of(class_number: int) -> bytes:
    return class_number.to_bytes(4, "little")


RIGID_BODY = mark_of(0xC177D702)
_VISUAL = mark_of(0xEC658D29)
_DECAL = mark_of(0x2F3A7F6D)
#: The classes of component that are read, or that are known to show nothing.
_KNOWN_COMPONENTS = {
    _VISUAL,
    _DECAL,
    RIGID_BODY,
    *map(mark_of, (0x78A13BF7, 0x713F0C7D, 0x2AA179AB, 0xD4B44556)),
}
_BOUNDING_VOLUME = mark_of(0x4AEC3476)
_AFTER_BOUNDS = mark_of(0x60121A9E)
_SELECTOR_INSTANCE = mark_of(0x01437462)
_MESH_INSTANCE = mark_of(0x536E963B)
_IMPOSTOR_INSTANCE = mark_of(0xB3F06BC3)
_LIGHT_INSTANCE = mark_of(0x554C614C)
_OTHER_INSTANCES = {_LIGHT_INSTANCE: "lights", mark_of(0xB8B08A89): "splashes"}

_NULL = 3
_VISUAL_TAIL_SIZE, _LIGHT_SIZE = 125, 311
_MOST_TRAILERS, _MOST_FAULTS = 256, 8
_u32 = struct.Struct("<I").unpack_from
_u64 = struct.Struct("<Q").unpack_from
_f32 = struct.Struct("<f").unpack_from
_matrix = struct.Struct("<3f4x3f4x3f4x3f").unpack_from
_position = struct.Struct("<48x2f").unpack_from
_box = struct.Struct("<63x6f").unpack_from

_Component = TypeVar("_Component")


class Visual(NamedTuple):
    #: A LODSelector or a Mesh; 0 for nothing.
    shown: int
    #: Stored 4 x 4 matrices, one for each time the mesh is drawn; empty if it is simply placed.
    instances: bytes
    #: For each level of detail that has a slot: Material ids, and what to draw in their place.
    replacements: dict[int, dict[int, int]]
    #: It is a merged copy of other objects, for the far view.
    is_fake: bool

    def replacements_at(self, level: int) -> dict[int, int]:
        """The material replacements of a level of detail.

        A level without a slot takes those of the others, the finest first.
        """
        if level in self.replacements:
            return self.replacements[level]
        return {old: new for own in reversed(self.replacements.values()) for old, new in own.items()}


class Entity:
    """An EntityGroup is an Entity too, with more bytes after it."""

    __slots__ = ("_body", "_end", "_ends", "_other_visuals", "_start", "faults", "visuals")

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._start = 2 if body[1] == _NULL else 103
        self._end = _find_trailer(body, self._start + 68)
        #: Where the components that were read end, and so the next ones begin.
        self._ends = [self._start + 68]
        #: Why components that were found could not be read.
        self.faults: list[str] = []
        if not self._parse() and self.faults:
            raise DamagedDataError(self.faults[0])

    def _parse(self) -> bool:
        """Read the components. Returns whether any shows something."""
        found = self._components(_VISUAL, _read_visual)
        self.visuals = [one for one in found if isinstance(one, Visual)]
        self._other_visuals = [one for one in found if isinstance(one, bytes)]
        if self.visuals:
            self._check_placement()
        return bool(self.visuals)

    def decals(self) -> list[Visual]:
        decals = [one for one in self._components(_DECAL, _read_visual) if isinstance(one, Visual)]
        if decals:
            self._check_placement()
        return decals

    def passed_over(self) -> Iterator[str]:
        """Names for what it holds that is no mesh. A component after an unknown one cannot be seen."""
        for mark in self._other_visuals:
            yield _OTHER_INSTANCES.get(mark) or f"Visuals of the unknown class {mark[::-1].hex().upper()}"
        for at in self._ends:
            mark = self._body[at + 9 : at + 13]
            if at + 13 <= self._end and self._body[at] in (0, 4) and mark not in _KNOWN_COMPONENTS:
                yield f"components of the unknown class {mark[::-1].hex().upper()}"

    @property
    def scale(self) -> float:
        return _f32(self._body, self._end + 47)[0]

    @property
    def is_hidden(self) -> bool:
        """Whether it is a helper of the interface or the editor, which the game does not draw."""
        return bool(self._body[self._end + 3] or self._body[self._end + 4])

    def is_of_an_event(self) -> bool:
        """Whether it is there only while some data layer is on. All layers are taken to be off."""
        reader = Reader(self._body, self._end + 128)
        return any(not action for (action,) in struct.iter_unpack("<21xI", reader.take(25 * reader.u32())))

    def members(self) -> list[int]:
        """The ids of a group's members. Each stands by its own matrix."""
        return _read_members(_after_trailer(self._body, self._end))

    @property
    def reach(self) -> float:
        """The radius of a sphere about its origin that holds its stored bounds; 0 if those are unset."""
        west, south, low, east, north, high = map(abs, _box(self._body, self._end))
        radius = math.hypot(max(west, east), max(south, north), max(low, high)) * max(self.scale, 1)
        return radius if radius < 4 * MAX_COORDINATE else 0.0

    def may_reach(self, area: Sequence[float]) -> bool:
        x, y = _position(self._body, self._start)
        return not 0 < self.reach < max(area[0] - x, x - area[2], area[1] - y, y - area[3])

    def matrix(self, scale: float) -> Array:
        """From local coordinates to the world. The stored matrix only turns and moves."""
        xx, xy, xz, yx, yy, yz, zx, zy, zz, x, y, z = _matrix(self._body, self._start)
        s = scale
        values = s * xx, s * yx, s * zx, x, s * xy, s * yy, s * zy, y, s * xz, s * yz, s * zz, z, 0, 0, 0, 1.0
        return np.array(values).reshape(4, 4)

    def _check_placement(self) -> None:
        # Written so that NaN fails too.
        if not (math.hypot(*_matrix(self._body, self._start)) < 2 * MAX_COORDINATE and 0 < self.scale < 1e4):
            raise DamagedDataError("its placement is not a number, or lies far outside the map")

    def _components(
        self, mark: bytes, read: Callable[[bytes, int], tuple[_Component, int]]
    ) -> list[_Component]:
        found: list[_Component] = []
        body, at = self._body, self._start + 77
        while (at := body.find(mark, at, self._end)) >= 0 and len(self.faults) < _MOST_FAULTS:
            at += 4
            if body[at - 13] in (0, 4):
                try:
                    component, end = read(body, at)
                    if end > self._end:
                        raise DamagedDataError("a component runs past the end of the entity")
                except DamagedDataError as error:
                    self.faults.append(error.cause)
                except (struct.error, IndexError):
                    self.faults.append("a component ends early")
                else:
                    found.append(component)
                    at = end
                    self._ends.append(end)
        return found


def _find_trailer(body: bytes, start: int) -> int:
    """Where the components end: the place that has two known objects in the right spots."""
    candidates = []
    at = body.find(_AFTER_BOUNDS, start + 99)
    for _ in range(_MOST_TRAILERS):
        if at < 0:
            break
        if body.startswith(_BOUNDING_VOLUME, at - 40):
            candidates.append(at - 99)
        at = body.find(_AFTER_BOUNDS, at + 4)
    if not candidates:
        raise DamagedDataError("the part of the entity that holds its scale is missing")
    if len(candidates) > 1:
        candidates = [at for at in candidates if _trailer_fills(body, at)] or candidates
    return candidates[0]


def _trailer_fills(body: bytes, start: int) -> bool:
    """Whether the body parses to its end from here, as an Entity or as a group."""
    with suppress(DamagedDataError):
        reader = _after_trailer(body, start)
        if reader.remaining:
            reader.skip(10 * reader.u32())
            reader.skip(9 * reader.u32() + 4)
        return not reader.remaining
    return False


def _after_trailer(body: bytes, start: int) -> Reader:
    reader = Reader(body, start + 128)
    reader.skip(25 * reader.u32())
    reader.skip(9 * reader.u32())
    if reader.u8() != _NULL:
        reader.skip(16)
        reader.skip(reader.u32())
        reader.skip(reader.u32())
    return reader


def _read_members(reader: Reader) -> list[int]:
    return [member for (member,) in struct.iter_unpack("<2xQ", reader.take(10 * reader.u32())) if member]


def expect(body: bytes, at: int, mark: bytes, what: str) -> None:
    if not body.startswith(mark, at):
        raise DamagedDataError(f"{what} is not where it belongs")


def _read_visual(body: bytes, at: int) -> tuple[Visual | bytes, int]:
    """Read a Visual, and return where it ends. For one that draws no mesh, give its instance data's class."""
    shown, mark = _u64(body, at + 6)[0], body[at + 23 : at + 27]
    slots = {}
    if body[at + 14] == _NULL:
        at += 15
    elif mark == _SELECTOR_INSTANCE:
        # After the bounds come a null pointer and a link, which together look like a null reference.
        at += 27 + 54 + 64 * _u32(body, at + 27)[0]
        for level in range(5):
            if body[at] == _NULL:
                at += 1
            else:
                slots[level], at = _read_slot(body, at)
    elif mark in (_MESH_INSTANCE, _IMPOSTOR_INSTANCE):
        slots[0], at = _read_slot(body, at + 14)
    else:
        return mark, at + 27 + (_LIGHT_SIZE if mark == _LIGHT_INSTANCE else 0)
    instances, replacements, is_fake = b"", {}, False
    for level, slot in slots.items():
        instances, replacements[level] = instances or slot.instances, slot.replacements
        is_fake |= slot.is_fake
    return Visual(shown, instances, replacements, is_fake), at + _VISUAL_TAIL_SIZE


class _Slot(NamedTuple):
    instances: bytes
    replacements: dict[int, int]
    is_fake: bool


def _read_slot(body: bytes, at: int) -> tuple[_Slot, int]:
    """Read one level's instance data, and return where it ends.

    Its counts are bounded by the bytes that are there: the fields after each list must be found.
    """
    mark, count = body[at + 9 : at + 13], _u32(body, at + 13)[0]
    if mark not in (_MESH_INSTANCE, _IMPOSTOR_INSTANCE):
        raise DamagedDataError("its Visual holds instance data of an unknown class")
    matrices = body[at + 17 : at + 17 + 64 * count]
    at += 17 + 64 * count
    expect(body, at + 8, _BOUNDING_VOLUME, "an instance's bounding volume")
    if mark == _IMPOSTOR_INSTANCE:
        return _Slot(matrices, {}, False), at + 50
    first = at + 81
    end = first + 41 * _u32(body, at + 77)[0]
    volumes = _u32(body, end)[0]
    replacements: dict[int, int] = {}
    for source, replacement in struct.iter_unpack("<23xQ2xQ", body[first:end]):
        replacements.setdefault(source, replacement)
    return _Slot(matrices, replacements, bool(body[at + 41])), end + 4 + 40 * volumes


def instance_matrices(instances: bytes) -> Array:
    """A Visual's instances as matrices (n, 4, 4)."""
    stored = np.frombuffer(instances, "<f4").reshape(-1, 4, 4)[:, :, :3]
    if not (np.abs(stored) < MAX_COORDINATE).all():
        raise DamagedDataError("an instance's placement is not a number, or lies far outside the map")
    matrices = np.zeros((len(stored), 4, 4))
    matrices[:, :3], matrices[:, 3, 3] = stored.swapaxes(1, 2), 1
    return matrices
