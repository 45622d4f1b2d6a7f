"""The small objects on the way from a cell to its water and scenery. See docs/formats/shaun-white.md."""

import math
import re
import struct
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ...model import DamagedDataError
from ...model.looks.shaun_white import Tiling
from ..anvil import class_id
from .archive import MAX_NAME, Record, Work

GAME = "shaun-white"

ENTITY = class_id("Entity")
LOD_SELECTOR = class_id("LODSelector")
MESH = class_id("Mesh")
MATERIAL = class_id("SKGenericMaterial")
COLLISION_SURFACE = class_id("SWCollisionMaterial")
TEXTURE_SPEC = class_id("TextureMapSpec")
TEXTURE = class_id("TextureMap")
SKY_LIGHT = 0x77EEEBB4

MATERIAL_SIZE = 647
#: An object's header with the longest name, and a body as long as a material's.
LONGEST_HEAD = 13 + MAX_NAME + MATERIAL_SIZE
MAX_VISUALS = 4096

# Components have no length and many are of unknown layout, so a Visual is found by its two class ids.
_VISUAL = re.compile(rb"\x29\x8d\x65\xec(?=.{4}\xc8\x77\x6c\x3c.(.{4}))", re.DOTALL)
_COMPONENTS_AT = 73
_SLOTS_AT = {"diffuse": 192, "normal": 233, "specular": 277}
#: Of scenery: where each map's slot is, and where the number of its UV set is, if it has a choice.
_LAYERS_AT = {"color": (192, None), "mask": (132, 164), "layer 2": (360, 348), "layer 3": (462, 450)}
#: For layers 2 and 3: where the tint is, and the byte that says whether alpha weighs the layer.
_TINTS_AT = {2: (332, 392), 3: (434, 494)}
_ADDING_BLENDS, _MULTIPLYING_BLEND = (1, 6), 3
_EDGES = {1: "clamp", 2: "border"}
_LARGEST_VALUE = 1e6


@dataclass(frozen=True)
class Entity:
    name: str
    #: Four rows: the local X, Y and Z axes, then the origin.
    rows: tuple[float, ...]
    #: What each of its Visual components draws.
    visuals: tuple[int, ...]

    @property
    def targets(self) -> list[int]:
        return list(dict.fromkeys(filter(None, self.visuals)))


class Layer(NamedTuple):
    spec: int
    tiling: Tiling
    uv_set: int


def read_entity(record: Record) -> Work[Entity]:
    rows = struct.unpack("<16f", record.read(9, 64))
    components = yield from record.fetch(_COMPONENTS_AT, record.size - _COMPONENTS_AT)
    visuals = islice(_VISUAL.finditer(components), MAX_VISUALS + 1)
    targets = [int.from_bytes(visual[1], "little") for visual in visuals]
    if len(targets) > MAX_VISUALS:
        raise DamagedDataError(f"{record.name} has more Visuals than the limit of {MAX_VISUALS}")
    return Entity(record.name, rows, tuple(targets))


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
        """The specular level and power."""
        return self._floats(110, 2, "specular level or power")

    @property
    def normal_strength(self) -> float:
        return self._floats(265, 1, "normal strength")[0]

    @property
    def self_illumination(self) -> float:
        return self._floats(87, 1, "self-illumination")[0]

    @property
    def is_two_sided(self) -> bool:
        return bool(self._body[36])

    @property
    def is_only_in_grey_city(self) -> bool:
        """Whether the game draws it only while the city is grey, before the player restores it."""
        return self._integer(525) == 2

    @property
    def blend(self) -> str:
        """`add`, `multiply`, `blend` or nothing."""
        if self._integer(21) in _ADDING_BLENDS:
            return "add"
        if not self._body[25]:
            return ""
        return "multiply" if self._integer(21) == _MULTIPLYING_BLEND else "blend"

    @property
    def threshold(self) -> int:
        """The least alpha that is drawn, of 255."""
        return self._body[27] if self._body[26] and not self.blend else 0

    @property
    def layer_specs(self) -> list[int]:
        return [self._integer(at) for at, _ in _LAYERS_AT.values() if self._integer(at)]

    def layers(self) -> dict[str, Layer]:
        """The maps of scenery that it has."""
        return {
            slot: Layer(
                self._integer(at), self._tiling(slot, at), int(bool(set_at and self._integer(set_at)))
            )
            for slot, (at, set_at) in _LAYERS_AT.items()
            if self._integer(at)
        }

    def upper_tints(self) -> dict[int, tuple[tuple[float, ...], bool]]:
        """For each of layers 2 and 3 that it has: the tint, and whether alpha weighs the layer."""
        return {
            number: (self._floats(tint_at, 4, f"tint of layer {number}"), bool(self._body[alpha_at]))
            for number, (tint_at, alpha_at) in _TINTS_AT.items()
            if self._integer(_LAYERS_AT[f"layer {number}"][0])
        }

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
            "two_sided": self.is_two_sided,
            "collision_surface": f"{self.collision_surface:08X}",
            "dynamic_uv_mode": str(self._integer(496)),
            "drawn": {1: "where colour is restored", 2: "where colour is not restored"}.get(
                self._integer(525), "always"
            ),
        }
