"""The colors that a game gives its sky through the day."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from .errors import UsageError

#: The name of our own sky, which is no game's.
OWN_WEATHER = "Default"
#: In the order that a game stores them. Skyrim has the first four.
TIMES = ("sunrise", "day", "sunset", "night", "early sunrise", "late sunrise", "early sunset", "late sunset")


class SkyColors(NamedTuple):
    """Each as the game's three bytes."""

    upper: tuple[int, ...]
    lower: tuple[int, ...]
    horizon: tuple[int, ...]
    sunlight: tuple[int, ...]


@dataclass(frozen=True)
class Weather:
    name: str
    #: `pleasant`, `cloudy`, `rain`, `snow`, or empty.
    kind: str
    colors: Mapping[str, SkyColors]
    #: In a game whose sun stands still, the unit vector towards it.
    sun: tuple[float, ...] = ()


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
