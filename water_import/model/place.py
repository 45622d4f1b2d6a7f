"""The names by which an artist knows a part of a world."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from .text import keep_to_one_line

#: From the best known to the least. Of two places with one name, the earlier kind is meant.
PLACE_KINDS = ("marker", "cell", "interior", "body")


@dataclass(frozen=True)
class Place:
    name: str
    world: str
    #: In the game's metres.
    position: tuple[float, ...]
    kind: str = "body"
    #: A second name that finds it, such as a cell's editor id.
    alias: str = ""
    #: A second world that lies inside its world there and must come with it, such as a walled city.
    inner_world: str = ""

    def __post_init__(self) -> None:
        keep_to_one_line(self, "name", "world")

    def square(self, radius: float) -> tuple[float, float, float, float]:
        x, y, _ = self.position
        return x - radius, y - radius, x + radius, y + radius


def plain(name: str) -> str:
    """A name without what is typed in many ways: case, accents, spaces and marks."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold()))) or name


def listed(places: Iterable[Place]) -> list[Place]:
    """Each name once in a world, the best known first."""
    first: dict[tuple[str, str], Place] = {}
    for place in sorted(places, key=lambda place: (PLACE_KINDS.index(place.kind), place.name.casefold())):
        first.setdefault((place.world, place.name.casefold()), place)
    return list(first.values())


def places_named(name: str, places: Sequence[Place]) -> list[Place]:
    """The places with exactly this name, or else those with one that is written alike."""
    exact = [place for place in places if place.name.casefold() == name.strip().casefold()]
    wanted = plain(name)
    found = exact or [place for place in places if wanted in (plain(place.name), plain(place.alias))]
    return sorted(found, key=lambda place: PLACE_KINDS.index(place.kind))


def nearest_names(name: str, places: Sequence[Place], count: int = 5) -> list[str]:
    """Close spellings, then names that hold the text, or else whatever is most alike."""
    names = {plain(place.name): place.name for place in listed(places)}
    wanted = plain(name)[:100]
    found = get_close_matches(wanted, names, count, 0.75) + [other for other in names if wanted in other]
    found = found or get_close_matches(wanted, names, count, 0)
    return [names[other] for other in dict.fromkeys(found)][:count]
