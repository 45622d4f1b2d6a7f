"""Entities, and the components that water needs of them.

Components store no length, and not all of their classes are known. So the wanted ones are found by their
class ids, and each is accepted only if its own layout then holds.
"""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from ...model import Array, DamagedDataError
from ..binary import Reader

MAX_INSTANCES = 4096
MAX_REPLACEMENTS = 256
#: Twice the side of the map. Whatever lies further out is damage.
MAX_COORDINATE = 32768.0

PATCH = np.dtype(
    {
        "names": ["class", "corner", "rectangle", "level"],
        "formats": ["<u4", ("<f4", 3), ("<f4", 4), "<u4"],
        "offsets": [9, 13, 29, 45],
        "itemsize": 49,
    }
)
ROOT_PATCH_SIDE = 512
_FINEST_PATCH_LEVEL = 9


def _mark(class_number: int) -> bytes:
    return class_number.to_bytes(4, "little")


_VISUAL = _mark(0xEC658D29)
_RIGID_BODY = _mark(0xC177D702)
_LAKE = _mark(0x996DF94F)
_FAKE_WATER = _mark(0x961F3B5D)
_BOUNDING_VOLUME = _mark(0x4AEC3476)
_AFTER_BOUNDS = _mark(0x60121A9E)
_SELECTOR_INSTANCE = _mark(0x01437462)
_MESH_INSTANCE = _mark(0x536E963B)
_IMPOSTOR_INSTANCE = _mark(0xB3F06BC3)
_LAKE_INSTANCE = _mark(0xC15B678F)
_FAKE_INSTANCE = _mark(0xC3457872)
_QUADTREE = _mark(0x92DB01AE)
_PHYSICS_BODY = _mark(0x1C4B22AA)
_PATCH_CLASS = 0x6FBE4670

_NULL = 3
_VISUAL_TAIL_SIZE = 125
_MOST_CANDIDATES, _MOST_FAULTS = 256, 8
_u32 = struct.Struct("<I").unpack_from
_u64 = struct.Struct("<Q").unpack_from
_matrix = struct.Struct("<3f4x3f4x3f4x3f").unpack_from

_Component = TypeVar("_Component")


class Visual(NamedTuple):
    #: A LODSelector or a Mesh; 0 for nothing.
    shown: int
    #: Stored 4 x 4 matrices, one for each time the mesh is drawn; empty if it is simply placed.
    instances: bytes
    #: Material ids, and what to draw in their place.
    replacements: dict[int, int]


@dataclass(frozen=True)
class Lake:
    patches: Array
    #: The TextureMaps Flow, Params and LocalProfile; 0 where there is none.
    atlases: tuple[int, int, int]


@dataclass(frozen=True)
class FakeWater:
    box: Array
    positions: Array
    triangles: Array


class Entity:
    """The water components are parsed at once, so that damage to them makes an older copy count."""

    __slots__ = ("_body", "_end", "_start", "fake_water", "faults", "lakes", "visuals")

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._start = 2 if body[1] == _NULL else 103
        self._end = _find_trailer(body, self._start + 68)
        #: Why components that were found could not be read.
        self.faults: list[str] = []
        self.visuals = self._components(_VISUAL, _read_visual)
        self.lakes = self._components(_LAKE, _read_lake)
        self.fake_water = self._components(_FAKE_WATER, _read_fake_water)
        if self.faults and not (self.visuals or self.lakes or self.fake_water):
            raise DamagedDataError(self.faults[0])
        if self.visuals:
            self._check_placement()

    @property
    def scale(self) -> float:
        return struct.unpack_from("<f", self._body, self._end + 47)[0]

    def matrix(self, scale: float) -> Array:
        """From local coordinates to the world. The stored matrix only turns and moves."""
        xx, xy, xz, yx, yy, yz, zx, zy, zz, x, y, z = _matrix(self._body, self._start)
        s = scale
        values = s * xx, s * yx, s * zx, x, s * xy, s * yy, s * zy, y, s * xz, s * yz, s * zz, z, 0, 0, 0, 1.0
        return np.array(values).reshape(4, 4)

    def shapes(self) -> list[int]:
        """What its rigid bodies collide as."""
        shapes = [shape for shape in self._components(_RIGID_BODY, _read_rigid_body) if shape]
        if shapes:
            self._check_placement()
        return shapes

    def _check_placement(self) -> None:
        # Written so that NaN fails too.
        if not (math.hypot(*_matrix(self._body, self._start)) < 2 * MAX_COORDINATE and 0 < self.scale < 1e4):
            raise DamagedDataError("its placement is not a number, or lies far outside the map")

    def _components(
        self, mark: bytes, read: Callable[[bytes, int], tuple[_Component, int]]
    ) -> list[_Component]:
        found: list[_Component] = []
        body, at = self._body, self._start + 77
        for _ in range(_MOST_CANDIDATES):
            at = body.find(mark, at, self._end)
            if at < 0 or len(self.faults) >= _MOST_FAULTS:
                return found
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
        raise DamagedDataError(f"it has {_MOST_CANDIDATES} or more components of one class")


def _find_trailer(body: bytes, start: int) -> int:
    """Where the components end: the place that has two known objects in the right spots."""
    candidates = []
    at = body.find(_AFTER_BOUNDS, start + 99)
    for _ in range(_MOST_CANDIDATES):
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
    reader = Reader(body, start + 128)
    try:
        reader.skip(25 * reader.u32())
        reader.skip(9 * reader.u32())
        if reader.u8() != _NULL:
            reader.skip(16)
            reader.skip(reader.u32())
            reader.skip(reader.u32())
    except DamagedDataError:
        return False
    return not reader.remaining


def _expect(body: bytes, at: int, mark: bytes, what: str) -> None:
    if not body.startswith(mark, at):
        raise DamagedDataError(f"{what} is not where it belongs")


def _read_visual(body: bytes, at: int) -> tuple[Visual, int]:
    shown = _u64(body, at + 6)[0]
    replacements: dict[int, int] = {}
    instances = b""
    if body[at + 14] == _NULL:
        at += 15
    elif body.startswith(_SELECTOR_INSTANCE, at + 23):
        # After the bounds come a null pointer and a link, which together look like a null reference.
        at += 27 + 54 + 64 * _u32(body, at + 27)[0]
        for _ in range(5):
            if body[at] == _NULL:
                at += 1
            else:
                matrices, at = _read_instance_data(body, at, replacements)
                instances = instances or matrices
    else:
        instances, at = _read_instance_data(body, at + 14, replacements)
    return Visual(shown, instances, replacements), at + _VISUAL_TAIL_SIZE


def _read_instance_data(body: bytes, at: int, replacements: dict[int, int]) -> tuple[bytes, int]:
    mark, count = body[at + 9 : at + 13], _u32(body, at + 13)[0]
    if mark not in (_MESH_INSTANCE, _IMPOSTOR_INSTANCE):
        raise DamagedDataError("its Visual holds instance data of an unknown class")
    if count > MAX_INSTANCES:
        raise DamagedDataError(f"it claims {count} instances, over the limit of {MAX_INSTANCES}")
    matrices = body[at + 17 : at + 17 + 64 * count]
    at += 17 + 64 * count
    _expect(body, at + 8, _BOUNDING_VOLUME, "an instance's bounding volume")
    if mark == _IMPOSTOR_INSTANCE:
        return matrices, at + 50
    first = at + 81
    swaps = _u32(body, at + 77)[0]
    if swaps > MAX_REPLACEMENTS:
        raise DamagedDataError(f"it claims {swaps} material replacements; the limit is {MAX_REPLACEMENTS}")
    end = first + 41 * swaps
    volumes = _u32(body, end)[0]
    for source, replacement in struct.iter_unpack("<23xQ2xQ", body[first:end]):
        replacements.setdefault(source, replacement)
    return matrices, end + 4 + 40 * volumes


def _read_rigid_body(body: bytes, at: int) -> tuple[int, int]:
    _expect(body, at + 26, _PHYSICS_BODY, "a rigid body's first object")
    return _u64(body, at + 750)[0], at + 758


def _after_water_prefix(body: bytes, at: int, mark: bytes) -> Reader:
    _expect(body, at + 23, mark, "the water component's instance")
    return Reader(body, at + 206 + 64 * _u32(body, at + 27)[0])


def _read_lake(body: bytes, at: int) -> tuple[Lake, int]:
    reader = _after_water_prefix(body, at, _LAKE_INSTANCE)
    _expect(body, reader.skip(45) + 8, _QUADTREE, "the lake's quadtree")
    reader.skip(61 * reader.u32() + 1)
    patches = reader.array(PATCH, reader.u32())
    flow, params, profile = reader.unpack("2xQ2xQ2xQ")
    if (patches["class"] != _PATCH_CLASS).any() or (patches["level"] > _FINEST_PATCH_LEVEL).any():
        raise DamagedDataError("a lake patch has an unknown class or level")
    if not ((np.abs(patches["corner"]) < MAX_COORDINATE).all() and (np.abs(patches["rectangle"]) < 16).all()):
        raise DamagedDataError("a lake patch's place is not a number, or lies far outside the map or atlas")
    return Lake(patches, (flow, params, profile)), reader.offset


def _read_fake_water(body: bytes, at: int) -> tuple[FakeWater, int]:
    reader = _after_water_prefix(body, at, _FAKE_INSTANCE)
    # A centre and two corners. The extremes are the box, whichever order they are stored in.
    vectors = reader.array("<f4", 12).reshape(3, 4)[:, :3]
    positions = reader.array("<f2", 4 * reader.unpack("4xI4x")[0]).reshape(-1, 4)[:, :3]
    indices = reader.array("<u2", reader.unpack("I4x")[0])
    if len(indices) % 3 or (len(indices) and indices.max() >= len(positions)):
        raise DamagedDataError(
            f"its {len(indices)} indices are no triangles over its {len(positions)} vertices"
        )
    if not (np.isfinite(positions).all() and (np.abs(vectors) < 1e6).all()):
        raise DamagedDataError("a position is not a finite number")
    box = np.array([vectors.min(axis=0), vectors.max(axis=0)], np.float64)
    return FakeWater(
        box, positions.astype(np.float64), indices.reshape(-1, 3).astype(np.int32)
    ), reader.offset
