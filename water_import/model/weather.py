"""The colors that a game gives its sky and its air through the day, or an interior at all times."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from .errors import UsageError

#: The name of our own sky, which is no game's.
OWN_WEATHER = "Default"
#: In the order that a game stores them. Skyrim has the first four.
TIMES = ("sunrise", "day", "sunset", "night", "early sunrise", "late sunrise", "early sunset", "late sunset")
#: The kind of weather that an interior has. Its one time is the day.
INDOORS = "indoors"
#: Where ambient light comes from, in the order of `AirColors.ambient`.
SIDES = {
    "West": (-1, 0, 0),
    "East": (1, 0, 0),
    "South": (0, -1, 0),
    "North": (0, 1, 0),
    "Below": (0, 0, -1),
    "Above": (0, 0, 1),
}


class SkyColors(NamedTuple):
    """Each as the game's three bytes."""

    upper: tuple[int, ...]
    lower: tuple[int, ...]
    horizon: tuple[int, ...]
    sunlight: tuple[int, ...]


class AirColors(NamedTuple):
    """Each as the game's three bytes."""

    near_fog: tuple[int, ...]
    far_fog: tuple[int, ...]
    #: Multiplies the color of water.
    water: tuple[int, ...]
    #: The light from each of `SIDES`.
    ambient: tuple[tuple[int, ...], ...]


class Fog(NamedTuple):
    """The games' law of fog, with distances in metres. The defaults are our own haze."""

    near: float = 0.0
    far: float = 3000.0
    power: float = 0.7
    most: float = 0.9

    def at(self, metres: float) -> float:
        """The share of a surface this far away that the fog hides."""
        along = min(max((metres - self.near) / (self.far - self.near), 0.0), 1.0)
        return min(along**self.power, self.most)


@dataclass(frozen=True)
class Weather:
    name: str
    #: `pleasant`, `cloudy`, `rain`, `snow`, `INDOORS`, or empty.
    kind: str
    colors: Mapping[str, SkyColors]
    #: In a game whose sun stands still, the unit vector towards it.
    sun: tuple[float, ...] = ()
    #: For the same times as `colors`. Without it, the air takes the sky's colors.
    air: Mapping[str, AirColors] = field(default_factory=dict)
    #: By day and by night. Without it, the air has our own haze.
    fog: tuple[Fog, ...] = ()
    #: From 0 to 1.
    wind: float = 0.1


class Climate(NamedTuple):
    """A place's usual weather, and the hours at which its sun crosses the horizon."""

    weather: str = OWN_WEATHER
    sunrise: float = 6.0
    sunset: float = 18.0


def weather_named(typed: str, names: Iterable[str]) -> str:
    """The name as it is spelled, from any letter case."""
    known = {name.casefold(): name for name in (*names, OWN_WEATHER)}
    if (folded := typed.strip().casefold()) not in known:
        nearest = ", ".join(known[name] for name in get_close_matches(folded, known, n=5, cutoff=0))
        raise UsageError(f"there is no weather named {typed!r}; the nearest names are: {nearest}")
    return known[folded]
