"""The options that only one game reads: a dataclass for each, of which `Selection` is made."""

from dataclasses import dataclass

from .settings import setting

CREATION = "Fallout 4 and Skyrim"
RIDERS = "Riders Republic"
SHAUN_WHITE = "Shaun White Skateboarding"


# fmt: off
@dataclass(frozen=True, kw_only=True)
class CreationOptions:
    weather: str = setting(
        "", CREATION, "Weather", "The weather that colours the sky, by its editor id; by default the place's",
        metavar="NAME", is_remembered=True)
    game: str = setting(
        "", CREATION, "Game", "The game of a plugin whose header and masters do not tell",
        choices=("fallout4", "skyrim"), reopens=True)
    default_height: float | None = setting(
        None, CREATION, "Default Height", "Water height in game units where it lies in a missing master",
        metavar="UNITS", limits=(-1e6, 1e6))
    interior_planes: bool = setting(
        False, CREATION, "Interior Planes", "Give a plane to every interior flagged Has Water, even dry ones")
    disabled: bool = setting(
        False, CREATION, "Disabled References", "Include placed water and scenery that start out disabled",
        is_remembered=True)
    data: str = setting(
        "", CREATION, "Data Folder", "Game or Data folder that holds a loose plugin's masters and textures",
        metavar="FOLDER", reopens=True)
    masters: tuple[str, ...] = setting(
        (), CREATION, "Masters", "A plugin to load first, for its heights and water types and not its worlds",
        flag="master", metavar="FILE", reopens=True)
    load_order: str = setting(
        "", CREATION, "Load Order", "A plugins.txt to use in place of the player's",
        metavar="FILE", reopens=True)
    profile: str = setting(
        "", CREATION, "Profile", "Mod Organizer 2 profile; by default the one last selected",
        metavar="NAME", reopens=True)
    language: str = setting(
        "", CREATION, "Language", "Language of the plugins' text, such as ru or german; by default English",
        metavar="NAME", reopens=True)
    encoding: str = setting(
        "", CREATION, "Encoding", "Code page of names, such as cp1251 or utf-8; by default the language's",
        metavar="NAME", reopens=True)


@dataclass(frozen=True, kw_only=True)
class RidersOptions:
    flow_speed: float = setting(
        2.0, RIDERS, "Flow Speed", "Metres a second at full flow, which the game's files do not state",
        metavar="M/S", limits=(0, 100), is_remembered=True)
    flow_axes: str = setting(
        "xy", RIDERS, "Flow Axes", "How the two stored flow values map to world X and Y, should it run wrong",
        choices=("xy", "reversed", "flip-x", "flip-y", "swapped"), is_remembered=True)
    raw_patches: bool = setting(
        False, RIDERS, "Raw Lake Patches", "Keep the game's squares in place of one surface cut to the shore")
    collision: bool = setting(
        False, RIDERS, "Collision Shapes", "Import the water's collision meshes as helpers")
    tile_boxes: bool = setting(
        False, RIDERS, "Tile Boxes", "Import the boxes of the distant water's tiles as helpers")


@dataclass(frozen=True, kw_only=True)
class ShaunWhiteOptions:
    fountains: bool = setting(
        False, SHAUN_WHITE, "Fountains", "Also import objects whose collision surface is Water")
    cube_reflection: bool = setting(
        False, SHAUN_WHITE, "Cube Reflection", "Reflect the game's cube map in place of the scene",
        is_remembered=True)
    motion: bool = setting(
        True, SHAUN_WHITE, "Gentle Motion", "Move the ripples, which the game's files leave still",
        is_remembered=True)
# fmt: on
