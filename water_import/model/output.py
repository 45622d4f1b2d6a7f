"""How a conversion is written and pictured. The command line's flags are made from these fields."""

from dataclasses import dataclass

from .settings import setting
from .shot import ShotSettings

#: What exports leave out unless it is asked for.
EXTRAS = ("distance", "plants")


# fmt: off
@dataclass(frozen=True, kw_only=True)
class OutputSettings(ShotSettings):
    add_plants: bool = setting(
        False, "Shot", "Add Plants", "Give the ground our own grass, reeds and pebbles")

    loop: float | None = setting(
        None, "Clip", "Loop", "Make the water repeat after this long",
        metavar="SECONDS", limits=(0.1, 600))

    preview_size: tuple[int, int] = setting(
        (960, 540), "Preview", "Size", "The picture's size in pixels; 960 540 by default",
        metavar=("WIDTH", "HEIGHT"), limits=(1, 16384), number=int)
    samples: int = setting(
        20, "Preview", "Samples", "The number of Cycles samples; 20 by default",
        metavar="N", limits=(1, 16384))

    simplify: bool = setting(
        True, "Export", "Simplify", "Leave out vertices that the water and the ground do not need")
    include: tuple[str, ...] = setting(
        (), "Export", "Include", "Also export this",
        metavar="PART", choices=EXTRAS)
# fmt: on
