"""What an import found, made and lost. The window and the command line both show this."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from os import PathLike
from typing import Any

from .body import Body
from .errors import WaterError
from .look import Look
from .place import Place
from .weather import Climate, Weather

JSON_SCHEMA = 1

#: West, south, east and north, in the game's metres.
Area = tuple[float, float, float, float]


@dataclass(frozen=True)
class Notice:
    cause: str
    file: str = ""
    place: str = ""

    def __str__(self) -> str:
        return str(WaterError(self.cause, self.file, self.place))


@dataclass(frozen=True)
class World:
    """A worldspace, interior, map or level."""

    name: str
    display_name: str = ""
    interior: bool = False
    #: How much it holds of each kind, in that game's own pieces: cells, references or entities.
    holds: dict[str, int] = field(default_factory=dict)
    #: False for a world that only the masters of the chosen plugins have water in.
    touched: bool = True


@dataclass
class Report:
    game: str = ""
    worlds: list[World] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    bodies: list[Body] = field(default_factory=list)
    #: The named places at or near those bodies.
    places: list[Place] = field(default_factory=list)
    #: Every weather that the game's files hold, and each world's own.
    weathers: list[Weather] = field(default_factory=list)
    climates: dict[str, Climate] = field(default_factory=dict)
    #: The world of the first ground or scenery, which is all there is to show if no water came.
    helper_world: str = ""
    #: The parts of each world that were read in full detail.
    areas: dict[str, list[Area]] = field(default_factory=dict)
    #: Tallies that are no fault, keyed by a plural phrase such as "buried cells left out".
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[Notice] = field(default_factory=list)
    #: Damaged records that were left out.
    skipped: list[Notice] = field(default_factory=list)
    #: The paths of the meshes and textures that were looked for, found or not.
    assets: set[str] = field(default_factory=set)
    _seen: set[Notice] = field(default_factory=set, repr=False)

    def warn(self, cause: str, file: str | PathLike[str] = "", place: str = "") -> None:
        self._add_once(self.warnings, Notice(cause, str(file), place))

    def skip(self, error: WaterError, file: str | PathLike[str] = "", place: str = "") -> None:
        """Record a damaged record. `file` and `place` fill in what the error itself does not know."""
        places = ", ".join(part for part in (place, error.place) if part)
        self._add_once(self.skipped, Notice(error.cause, error.file or str(file), places))

    def _add_once(self, notices: list[Notice], notice: Notice) -> None:
        if notice not in self._seen:
            self._seen.add(notice)
            notices.append(notice)

    def largest_world(self) -> str:
        """The world with the most water, or else `helper_world`."""
        areas = dict.fromkeys((body.world for body in self.bodies), 0.0)
        if len(areas) > 1:
            for body in self.bodies:
                areas[body.world] += body.area
        return max(areas, key=areas.__getitem__, default=self.helper_world)

    def as_json(self) -> dict[str, Any]:
        return {
            "schema": JSON_SCHEMA,
            "game": self.game,
            "worlds": [asdict(world) for world in self.worlds],
            "looks": [
                {"id": look.id, "name": look.name, "values": look.values, "facts": dict(look.facts)}
                for look in self.looks
            ],
            "bodies": [_body_json(body) for body in self.bodies],
            "places": [
                {
                    "name": place.name,
                    "world": place.world,
                    "position": list(place.position),
                    "kind": place.kind,
                }
                for place in self.places
            ],
            "weathers": [
                {
                    "name": weather.name,
                    "kind": weather.kind,
                    "worlds": [world for world, one in self.climates.items() if one.weather == weather.name],
                }
                for weather in self.weathers
            ],
            "counts": dict(self.counts),
            "warnings": [asdict(notice) for notice in self.warnings],
            "skipped": [asdict(notice) for notice in self.skipped],
        }


def _body_json(body: Body) -> dict[str, object]:
    return {
        "id": body.id,
        "name": body.name,
        "kind": body.kind,
        "world": body.world,
        "look": body.look.id,
        "lod": body.lod,
        "triangles": len(body.mesh.triangles),
        "area": body.area,
        "bounds": body.bounds.tolist(),
        "facts": dict(body.facts),
    }
