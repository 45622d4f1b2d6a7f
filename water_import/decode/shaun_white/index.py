"""What a search of a level finds. It holds no geometry, and is what the cache keeps."""

from collections.abc import Collection
from typing import NamedTuple

#: Raise it whenever the search, or the shape of its result, changes.
INDEX_VERSION = 2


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


class Census(NamedTuple):
    """The figures of a level's cells that `--check` compares."""

    objects: int
    entities: int
    material_objects: int
    distinct_materials: int
    start: list[float]


class Remark(NamedTuple):
    """A notice that names its forge without the folder, which may be reached by another path next time."""

    cause: str
    forge: str
    place: str


class LevelIndex(NamedTuple):
    materials: list[WetMaterial]
    placements: list[Placement]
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
        return all(address.forge in forges and address.number >= 0 for address in addresses)
