"""The components of the entities that are water: lakes, distant water and collision shapes."""

import struct
from dataclasses import dataclass

import numpy as np

from ...model import Array, DamagedDataError
from ..binary import Reader
from .entity import MAX_COORDINATE, RIGID_BODY, Entity, expect, mark_of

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

_LAKE = mark_of(0x996DF94F)
_FAKE_WATER = mark_of(0x961F3B5D)
_LAKE_INSTANCE = mark_of(0xC15B678F)
_FAKE_INSTANCE = mark_of(0xC3457872)
_QUADTREE = mark_of(0x92DB01AE)
_PHYSICS_BODY = mark_of(0x1C4B22AA)
_PATCH_CLASS = 0x6FBE4670

_u32 = struct.Struct("<I").unpack_from
_u64 = struct.Struct("<Q").unpack_from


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


class Water(Entity):
    """An entity that is named as water.

    Its water components are parsed at once, so that damage to them makes an older copy count.
    """

    __slots__ = ("fake_water", "lakes")

    def _parse(self) -> bool:
        shows_something = super()._parse()
        if self._other_visuals:
            self.faults.append("its Visual holds instance data of an unknown class")
        self.lakes = self._components(_LAKE, _read_lake)
        self.fake_water = self._components(_FAKE_WATER, _read_fake_water)
        return shows_something or bool(self.lakes or self.fake_water)

    def shapes(self) -> list[int]:
        """What its rigid bodies collide as."""
        shapes = [shape for shape in self._components(RIGID_BODY, _read_rigid_body) if shape]
        if shapes:
            self._check_placement()
        return shapes


def _read_rigid_body(body: bytes, at: int) -> tuple[int, int]:
    expect(body, at + 26, _PHYSICS_BODY, "a rigid body's first object")
    return _u64(body, at + 750)[0], at + 758


def _after_water_prefix(body: bytes, at: int, mark: bytes) -> Reader:
    expect(body, at + 23, mark, "the water component's instance")
    return Reader(body, at + 206 + 64 * _u32(body, at + 27)[0])


def _read_lake(body: bytes, at: int) -> tuple[Lake, int]:
    reader = _after_water_prefix(body, at, _LAKE_INSTANCE)
    expect(body, reader.skip(45) + 8, _QUADTREE, "the lake's quadtree")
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
