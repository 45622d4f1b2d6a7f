"""The small objects on the way from a cell to its water. See docs/formats/shaun-white.md."""

import math
import re
import struct
from dataclasses import dataclass
from itertools import islice

from ...model import DamagedDataError
from ...model.looks.shaun_white import Tiling
from ..anvil import class_id
from .archive import Record, Work

ENTITY = class_id("Entity")
LOD_SELECTOR = class_id("LODSelector")
MESH = class_id("Mesh")
MATERIAL = class_id("SKGenericMaterial")
COLLISION_SURFACE = class_id("SWCollisionMaterial")
TEXTURE_SPEC = class_id("TextureMapSpec")
TEXTURE = class_id("TextureMap")

MATERIAL_SIZE = 647
MAX_VISUALS = 4096

# Components have no length and many are of unknown layout, so a Visual is found by its two class ids.
_VISUAL = re.compile(rb"\x29\x8d\x65\xec(?=.{4}\xc8\x77\x6c\x3c.(.{4}))", re.DOTALL)
_COMPONENTS_AT = 73
_SLOTS_AT = {"diffuse": 192, "normal": 233, "specular": 277}
_EDGES = {1: "clamp", 2: "border"}
_LARGEST_VALUE = 1e6


@dataclass(frozen=True)
class Entity:
    name: str
    #: Four rows: the local X, Y and Z axes, then the origin.
    rows: tuple[float, ...]
    #: What its Visual components draw.
    targets: tuple[int, ...]


def read_entity(record: Record) -> Work[Entity]:
    rows = struct.unpack("<16f", record.read(9, 64))
    components = yield from record.fetch(_COMPONENTS_AT, record.size - _COMPONENTS_AT)
    visuals = islice(_VISUAL.finditer(components), MAX_VISUALS + 1)
    targets = [int.from_bytes(visual[1], "little") for visual in visuals]
    if len(targets) > MAX_VISUALS:
        raise DamagedDataError(f"{record.name} has more Visuals than the limit of {MAX_VISUALS}")
    return Entity(record.name, rows, tuple(dict.fromkeys(filter(None, targets))))


def read_lod_targets(record: Record) -> list[int]:
    """A selector's used slots, finest first."""
    return [target for (target,) in struct.iter_unpack("<8xI5x", record.read(14, 5 * 17)) if target]


def read_spec_target(record: Record) -> int:
    return int.from_bytes(record.read(28, 4), "little")


class Material:
    """An SKGenericMaterial of the one known size."""

    def __init__(self, record: Record) -> None:
        self.stored = record.stored
        self.name = record.name
        self._body = record.read(0, MATERIAL_SIZE)

    def _integer(self, at: int) -> int:
        return struct.unpack_from("<I", self._body, at)[0]

    def _floats(self, at: int, count: int, what: str) -> tuple[float, ...]:
        values = struct.unpack_from(f"<{count}f", self._body, at)
        if not all(math.isfinite(value) and abs(value) <= _LARGEST_VALUE for value in values):
            raise DamagedDataError(f"the {what} of {self.name} is not a usable number")
        return values

    @property
    def is_water(self) -> bool:
        return self._body[91] == 1

    @property
    def collision_surface(self) -> int:
        return self._integer(71)

    @property
    def tint(self) -> tuple[float, ...]:
        return self._floats(168, 4, "tint")

    @property
    def specular(self) -> tuple[float, ...]:
        """Level and power."""
        return self._floats(110, 2, "specular level or power")

    @property
    def normal_strength(self) -> float:
        return self._floats(265, 1, "normal strength")[0]

    @property
    def specs(self) -> dict[str, int]:
        """The TextureMapSpec of each map that it has."""
        places = {**_SLOTS_AT, "cube": 537}
        return {role: self._integer(at) for role, at in places.items() if self._integer(at)}

    @property
    def tilings(self) -> dict[str, Tiling]:
        return {role: self._tiling(role, at) for role, at in _SLOTS_AT.items() if self._integer(at)}

    def _tiling(self, role: str, at: int) -> Tiling:
        scale_u, scale_v, offset_u, offset_v, rotation = self._floats(at + 4, 5, f"{role} map's tiling")
        edge_u, edge_v = (_EDGES.get(self._integer(at + place), "wrap") for place in (24, 28))
        return Tiling((scale_u, scale_v), (offset_u, offset_v), rotation, (edge_u, edge_v))

    @property
    def facts(self) -> dict[str, str | int]:
        """Render states that our material does not act on."""
        return {
            "blend_mode": str(self._integer(21)),
            "two_sided": bool(self._body[36]),
            "collision_surface": f"{self.collision_surface:08X}",
            "dynamic_uv_mode": str(self._integer(496)),
            "drawn": {1: "where colour is restored", 2: "where colour is not restored"}.get(
                self._integer(525), "always"
            ),
        }
