"""What an artist chooses for a shot. Operator properties and command-line flags are made from it."""

from dataclasses import dataclass

from .settings import setting

VIEWS = {
    "shore": "Stand on the water, near a shore",
    "aerial": "Look down from the air",
    "underwater": "Dive, with fog and light shafts",
}


@dataclass(frozen=True)
class ShotSettings:
    #: Without one, the sun stays where it is, and a new one stands at noon.
    time: float | None = setting(
        None, "Shot", "Time", "The hour of the day, from 0 to 24", limits=(0, 24), metavar="HOUR"
    )
    view: str = setting("shore", "Shot", "View", "Where the camera stands", choices=tuple(VIEWS))
    #: Without these, the air stays as it is, and a new sky has its weather's haze and no mist.
    haze: float | None = setting(
        None,
        "Shot",
        "Haze",
        "How much the air hides of the distance: 1 is the weather's own fog, and 0 is clear air",
        limits=(0, 20),
        soft_max=4,
        metavar="AMOUNT",
    )
    mist: float | None = setting(
        None, "Shot", "Mist", "Low mist over the water, from 0 to 1", limits=(0, 1), metavar="AMOUNT"
    )
    #: Without it, the rain stays as it is, and a new weather has its own.
    rain: float | None = setting(
        None, "Shot", "Rain", "How hard it rains, from 0 to 1", limits=(0, 1), metavar="AMOUNT"
    )
