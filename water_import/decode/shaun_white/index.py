"""What a search of a level finds. It holds no geometry, and is what the cache keeps."""

import math
from collections.abc import Collection
from typing import NamedTuple

#: Raise it whenever the search, or the shape of its result, changes.
INDEX_VERSION = 3


class Address(NamedTuple):
    """A forge's file name, and an object's number in it."""

    forge: str
    number: int


class WetMaterial(NamedTuple):
    id: int
    name: str
    address: Address
    #: False for a fountain's, which only has the collision surface Water.
    flagged: bool


class Lod(NamedTuple):
    mesh: Address
    #: The ids of the wet materials that it uses.
    wet: list[int]


class Placement(NamedTuple):
    """One Visual that draws water or a fountain."""

    entity: int
    name: str
    cells: list[str]
    #: Four rows: the local X, Y and Z axes, then the origin.
    rows: list[float]
    target: int
    #: The finest first.
    lods: list[Lod]


class Standing(NamedTuple):
    """One Visual that draws scenery, unless all of its mesh is water."""

    entity: int
    name: str
    rows: list[float]
    target: int
    #: The finest first.
    meshes: list[Address]


class Tally(NamedTuple):
    what: str
    number: int


class Sunlight(NamedTuple):
    #: Towards the sun.
    direction: list[float]
    color: list[float]
    intensity: float
    ambient: list[float]


class Census(NamedTuple):
    """The figures of a level's cells that `--check` compares."""

    objects: int
    entities: int
    material_objects: int
    distinct_materials: int
    start: list[float]
    others: list[Tally]


class Remark(NamedTuple):
    """A notice that names its forge without the folder, which may be reached by another path next time."""

    cause: str
    forge: str
    place: str


class LevelIndex(NamedTuple):
    materials: list[WetMaterial]
    placements: list[Placement]
    scenery: list[Standing]
    #: The Visuals that are no scenery.
    left_out: list[Tally]
    #: One, or none if the level stores none.
    suns: list[Sunlight]
    census: Census
    warnings: list[Remark]
    skipped: list[Remark]

    def is_sound(self, forges: Collection[str]) -> bool:
        """Whether it holds together, and points into no file but these."""
        known = {material.id for material in self.materials}
        addresses = [material.address for material in self.materials]
        for placement in self.placements:
            wet = {key for lod in placement.lods for key in lod.wet}
            if not (wet and wet <= known and placement.cells and len(placement.rows) == 16):
                return False
            addresses += [lod.mesh for lod in placement.lods]
        for standing in self.scenery:
            if not (standing.meshes and len(standing.rows) == 16):
                return False
            addresses += standing.meshes
        for direction, color, intensity, ambient in self.suns:
            is_finite = all(map(math.isfinite, [*direction, *color, intensity, *ambient]))
            if not (is_finite and len(direction) == len(color) == len(ambient) == 3):
                return False
        return all(address.forge in forges and address.number >= 0 for address in addresses)
