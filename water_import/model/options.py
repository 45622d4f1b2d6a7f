"""Every import option, declared once. The command line and the dialog are both made from these fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache
from os import PathLike, fspath
from typing import Any, Self

from .body import KINDS
from .errors import UsageError, WaterError
from .game_options import CreationOptions, RidersOptions, ShaunWhiteOptions
from .mesh import Array
from .report import Area, World
from .settings import Setting, declared_settings, setting

METRES_PER_CREATION_UNIT = 0.0142875

#: Blender units per metre and the turn about Z, in degrees, that other importers give a Creation mesh.
MATCHES = {
    "pynifly": (1 / METRES_PER_CREATION_UNIT, 0.0),
    "pynifly-blender": (0.1 / METRES_PER_CREATION_UNIT, 180.0),
    "niftools": (0.1 / METRES_PER_CREATION_UNIT, 0.0),
}

_BOX = ("XMIN", "YMIN", "XMAX", "YMAX")


# fmt: off
@dataclass(frozen=True, kw_only=True)
class _CommonOptions:
    """The options that several games read."""

    worlds: tuple[str, ...] = setting(
        (), "Choose", "World", "Import only this world, interior or level",
        flag="world", metavar="NAME")
    whole_worlds: bool = setting(
        True, "Choose", "Whole Worlds", "Take all of a chosen world, beyond the cells that the plugins touch")
    kinds: tuple[str, ...] = setting(
        (), "Choose", "Kinds", "Import only this kind of water",
        flag="kind", metavar="KIND", choices=tuple(KINDS))
    names: tuple[str, ...] = setting(
        (), "Choose", "Name", "Import only water whose name contains this text; * stands for anything",
        flag="name", metavar="TEXT")
    region: tuple[float, float, float, float] | None = setting(
        None, "Choose", "Region", "Import only water that touches this rectangle, in the game's metres",
        metavar=_BOX)
    cells: tuple[int, int, int, int] | None = setting(
        None, "Choose", "Cells", "Import only this range of Fallout 4 or Skyrim cells, ends included",
        metavar=_BOX, number=int)
    place: str = setting(
        "", "Choose", "Place", "Import the area around this map marker, named cell or body of water",
        metavar="NAME")
    radius: float = setting(
        250.0, "Choose", "Radius", "Half the side of the square around a place or the cursor, in game metres",
        metavar="METRES", limits=(0, 1e8))

    ground: bool = setting(
        True, "Geometry", "Ground", "Import the terrain around the water")
    ground_spacing: float = setting(
        0.0, "Geometry", "Ground Spacing", "Metres between ground vertices; 0 chooses by the area imported",
        metavar="METRES", limits=(0, 512))
    keep_buried: bool = setting(
        False, "Geometry", "Keep Buried", "Keep water that lies wholly under land")
    lod: int = setting(
        0, "Geometry", "LOD", "Level of detail: 0 is the finest, and the nearest that exists is taken",
        metavar="N", limits=(0, 15))
    all_lods: bool = setting(
        False, "Geometry", "All LODs", "Import every level of detail, each into a collection of its own")

    scenery: bool = setting(
        True, "Scenery", "Scenery", "Import rocks, buildings, trees and lamps, unless the area is too large",
        is_remembered=True)
    texture_size: int = setting(
        1024, "Scenery", "Texture Size", "The longest side of scenery's textures, in pixels",
        metavar="N", limits=(4, 8192), is_remembered=True)
    horizon: bool = setting(
        True, "Scenery", "Horizon", "Add the distant land and water around what is imported",
        is_remembered=True)

    cache: str = setting(
        "", "Files", "Cache Folder", "Where indexes are kept between imports; by default the user's cache",
        metavar="FOLDER")
    #: Game folders from the extension's preferences, searched before Steam's libraries.
    game_folders: tuple[str, ...] = ()
    #: The `Report.areas` of the scene's earlier imports. The horizon leaves them out.
    imported: Mapping[str, Sequence[Area]] = field(default_factory=dict, hash=False)
# fmt: on


@dataclass(frozen=True, kw_only=True)
class Selection(ShaunWhiteOptions, RidersOptions, CreationOptions, _CommonOptions):
    """The options that decoders read."""

    #: The options that were given, even with their default values. Leave it out: it fills itself.
    stated: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def __new__(cls, **given: object) -> Self:
        made = super().__new__(cls)
        # `replace` gives every field, this one among them.
        vars(made)["_given"] = given.get("stated", frozenset(given))
        return made

    def __post_init__(self) -> None:
        object.__setattr__(self, "stated", vars(self).pop("_given"))
        for name, option in declared_options().items():
            # A plain selection lacks the options of an import.
            value = getattr(self, name, None)
            if value is None:
                continue
            if isinstance(value, PathLike):
                value = fspath(value)
            elif isinstance(value, list | set | tuple):
                value = tuple(fspath(item) if isinstance(item, PathLike) else item for item in value)
            if isinstance(value, str) and getattr(type(self), name) == ():
                value = (value,)
            object.__setattr__(self, name, value)
            check_option(option, value)
        if self.place.strip() and (self.region or self.cells):
            raise UsageError("--place chooses an area itself, so it cannot go with --region or --cells")

    def states(self, name: str) -> bool:
        """Whether this option was asked for, so that what a world remembers gives way to it."""
        return name in self.stated or getattr(self, name) != getattr(type(self), name)

    def wants_kind(self, kind: str) -> bool:
        return not self.kinds or kind in self.kinds

    def wants_name(self, name: str) -> bool:
        # Game names hold brackets, which must not be read as character sets.
        patterns = (f"*{text.casefold().replace('[', '[[]')}*" for text in self.names)
        return not self.names or any(fnmatchcase(name.casefold(), pattern) for pattern in patterns)

    def touches_region(self, bounds: Array) -> bool:
        """Whether a box, given as its lowest and highest corner, reaches into the region."""
        if self.region is None:
            return True
        x_min, y_min, x_max, y_max = self.region
        (left, bottom), (right, top) = bounds[0][:2], bounds[1][:2]
        return bool(left <= x_max and right >= x_min and bottom <= y_max and top >= y_min)

    def chosen_worlds(self, available: Sequence[World]) -> list[World]:
        """The worlds asked for by name or display name, in any letter case; all if none is."""
        if not self.worlds:
            return list(available)
        chosen: dict[str, World] = {}
        for wanted in self.worlds:
            folded = wanted.strip().casefold()
            found = [world for world in available if world.name.casefold() == folded]
            found = found or [world for world in available if world.display_name.casefold() == folded]
            if not found:
                names = [world.name for world in available]
                nearest = ", ".join(get_close_matches(wanted, names, n=5, cutoff=0)) or "none"
                raise WaterError(f"there is no world named {wanted!r}; the nearest names are: {nearest}")
            chosen |= {world.name: world for world in found}
        return list(chosen.values())


# fmt: off
@dataclass(frozen=True, kw_only=True)
class ImportOptions(Selection):
    """A selection, and how it is built in Blender."""

    scale: float = setting(
        1.0, "Transform", "Scale", "Size of one of the game's metres, in the scene's metres",
        metavar="FACTOR", limits=(1e-4, 1e4), is_remembered=True)
    match: str = setting(
        "", "Transform", "Line Up With", "Take the scale and turn of another Fallout 4 or Skyrim importer",
        choices=tuple(MATCHES), is_remembered=True)
    move_to_origin: bool = setting(
        False, "Transform", "Move to Origin", "Centre the water on the origin; later imports line up with it")
    join: bool = setting(
        False, "Geometry", "Join by Kind", "Make one object of each world's water of one kind")

    clarity: float = setting(
        1.0, "Look", "Clarity", "How many times further than in the game one sees into the water",
        metavar="FACTOR", limits=(0.01, 1000), is_remembered=True)
    foam: float = setting(
        0.0, "Look", "Foam", "Foam along shores, beyond any that the game has",
        metavar="AMOUNT", limits=(0, 2), is_remembered=True)
    assumed_depth: float = setting(
        0.0, "Look", "Assumed Depth", "Depth in metres where no ground tells it; 0 suits each water type",
        metavar="METRES", limits=(0, 1000), is_remembered=True)
    refraction: bool = setting(
        False, "Look", "Refraction", "Bend the view of the bed in Cycles", is_remembered=True)
    volume: bool = setting(
        False, "Look", "Volume", "Colour by a real volume in Cycles, which sees every object in the water",
        is_remembered=True)
    raytraced_reflections: bool = setting(
        False, "Look", "Ray-Traced Reflections", "Let EEVEE reflect land and objects, with some grain",
        is_remembered=True)
    underwater_fog: bool = setting(
        False, "Look", "Underwater Fog", "Fog the view of a camera below the surface",
        is_remembered=True)
    sky: bool = setting(
        True, "Look", "Sky", "Add a sky and a sun if the scene has only Blender's default world and light",
        is_remembered=True)
# fmt: on


@cache
def declared_options() -> dict[str, Setting]:
    return declared_settings(ImportOptions)


def declared(*wanted: str) -> dict[str, Setting]:
    """The options of these names or groups."""
    return {name: option for name, option in declared_options().items() if {name, option.panel} & {*wanted}}


def flag_of(name: str, option: Setting) -> str:
    return f"--{option.flag or name.replace('_', '-')}"


def check_option(option: Setting, value: Any) -> None:
    values = value if isinstance(value, tuple) else (value,)
    low, high = option.limits
    for item in values:
        if isinstance(item, str) and isinstance(option.default, int | float):
            raise UsageError(f"{option.label} must be a number, not {item!r}")
        if isinstance(item, str):
            if item and option.choices and item not in option.choices:
                raise UsageError(f"{option.label}: {item!r} is not one of {', '.join(option.choices)}")
        elif not low <= item <= high:
            raise UsageError(f"{option.label} must be from {low:g} to {high:g}, not {item}")
    if option.metavar == _BOX and (len(values) != 4 or values[0] > values[2] or values[1] > values[3]):
        raise UsageError(f"{option.label} takes {' '.join(_BOX)}, the smaller corner first, not {value}")
