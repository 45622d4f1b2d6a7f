"""Looks that need no game: the water types whose values are published."""

from ..look import Look
from .creation import FALLOUT4_LAKE, SKYRIM_DEFAULT, Fallout4Look, SkyrimLook
from .riders_republic import DEFAULT_LAKE, SILTY_LAKE, SWAMP_MUD, LakeLook

#: By name. The first is what a new lake gets.
LOOK_PRESETS: dict[str, Look] = {
    look.name: look
    for look in (
        LakeLook(id="preset:lake", name="Mountain Lake", water_type=DEFAULT_LAKE),
        LakeLook(id="preset:silty-lake", name="Silty Lake", water_type=SILTY_LAKE),
        LakeLook(id="preset:swamp", name="Swamp", water_type=SWAMP_MUD),
        Fallout4Look(id="preset:fallout4-lake", name="Fallout 4 Lake", fields=FALLOUT4_LAKE),
        SkyrimLook(id="preset:skyrim-default", name="Skyrim Water", fields=SKYRIM_DEFAULT),
    )
}
DEFAULT_LOOK = next(iter(LOOK_PRESETS.values()))
