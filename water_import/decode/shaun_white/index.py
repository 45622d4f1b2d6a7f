"""What a search of a level finds. It holds no geometry, and is what the cache keeps."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

#: Raise it whenever the search, or the shape of its result, changes.
INDEX_VERSION = 1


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


class Placement(NamedTuple):
    """One Visual that draws water or a fountain."""

    entity: int
    name: str
    cells: list[str]
    #: Four rows: the local X, Y and Z axes, then the origin.
    rows: list[float]
    target: int
    #: Its meshes, finest first, each with the wet materials that it uses.
    lods: list[tuple[Address, list[int]]]


@dataclass
class LevelIndex:
    materials: list[WetMaterial] = field(default_factory=list)
    placements: list[Placement] = field(default_factory=list)
    #: The figures that `--check` compares.
    census: dict[str, Any] = field(default_factory=dict)
    #: Each a cause, a forge's file name and a place.
    warnings: list[tuple[str, str, str]] = field(default_factory=list)
    skipped: list[tuple[str, str, str]] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        index = cls(**data)
        materials = (WetMaterial(*fields) for fields in data["materials"])
        index.materials = [item._replace(address=Address(*item.address)) for item in materials]
        index.placements = [
            item._replace(lods=[(Address(*address), wet) for address, wet in item.lods])
            for item in map(Placement._make, data["placements"])
        ]
        return index
