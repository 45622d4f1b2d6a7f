"""The form of a game's profile. No fact has a default, so a new game cannot inherit one by accident."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....model.looks.creation import CreationLook

#: What the stores add to the name of an edition's folders, by a file beside the game's executable.
GOG = {"Galaxy64.dll": " GOG"}
EPIC_AND_MICROSOFT = {"EOSSDK-Win64-Shipping.dll": " EPIC", "appxmanifest.xml": " MS"}
#: The fields of a water type that name another record in every game.
WATER_LINKS = {b"TNAM": "material_type", b"SNAM": "open_sound", b"INAM": "image_space"}
ANY_FORM = range(1 << 16)


def ripple_layers(name: str) -> tuple[str, ...]:
    return tuple(f"Layer {layer} {name}" for layer in (1, 2, 3))


@dataclass(frozen=True, kw_only=True)
class Edition:
    """One release of a game, or a total conversion that installs like one."""

    steam_id: int
    #: The name of its folders under AppData/Local and My Games, and what other stores add to that.
    folder: str
    stores: Mapping[str, str]
    #: The names of its .ini files, each overruling those before it.
    inis: tuple[str, ...]
    #: The masters that load first, in this order, whether a list names them or not.
    first: tuple[str, ...]
    #: Masters that are always active, but load where the list puts them, or else after the other masters.
    always: tuple[str, ...] = ()
    has_club_list: bool = False
    #: What tells it from the game's other editions: a file beside the executable, or a master in Data.
    launcher: str = ""
    own_master: str = ""
    #: The names that its own archives start with, besides the main master's.
    archive_owners: tuple[str, ...] = ()
    #: The archives that load last, unless the .ini lists others for VR.
    vr_archives: tuple[str, ...] = ()
    #: The first, 32-bit release of a game that was remade. Its lists, text and archives follow older rules.
    is_original: bool = False


@dataclass(frozen=True, kw_only=True)
class WaterLayout:
    """A water type (WATR)."""

    look: type[CreationLook]
    #: The editor id of the engine's own type.
    default_name: str
    #: Runs of DNAM's four-byte fields by the offset of the first. A Color is bytes, and the rest floats.
    runs: Mapping[int, tuple[str, ...]]
    #: DNAM's one-byte switches by their offset.
    switches: Mapping[int, str]
    #: The size of the shortest DNAM that the game's editor writes, and the values that this form leaves out.
    shortest: int
    short_form: Mapping[str, float]
    flags: Mapping[str, int]
    #: The fields that name another record, and those that hold one 16-bit number.
    links: Mapping[bytes, str]
    numbers: Mapping[bytes, str]
    #: Fields that the game no longer reads.
    unused: tuple[bytes, ...]


@dataclass(frozen=True, kw_only=True)
class GroundTextures:
    repeats_in_a_cell: int
    #: The colour and the normal map of ground that names no texture.
    default: tuple[str, str]
    #: The object ids of the main master's landscape textures by what they show, for mods opened without it.
    known: Mapping[str, str]


@dataclass(frozen=True, eq=False, kw_only=True)
class GameProfile:
    key: str
    title: str
    main_master: str
    #: The header versions of its plugins, each with the form versions that go with it.
    headers: Mapping[float, range]
    #: From this header version on, a plugin may use the object ids that were the engine's.
    low_ids_from: float
    #: Plugins with a form version below this are the original edition's; 0 if the game was never remade.
    remade_from_form: int
    #: The first that fits an install is taken.
    editions: tuple[Edition, ...]

    #: Where these .ini keys are set, the game's own archives need not be told by their names.
    archive_lists: frozenset[str]
    #: What follows a plugin's name in the names of its archives.
    archive_endings: tuple[str, ...]
    #: Whether sTestFile in an .ini makes the game ignore plugins.txt.
    test_files_replace_list: bool
    #: Whether string tables are named `_en` rather than `_english`.
    has_short_languages: bool

    water: WaterLayout
    #: Whether an interior that is flagged Has Water, and has a height, shows a plane there.
    shows_interior_planes: bool
    ground: GroundTextures

    #: Whether a base's MODS names a material swap, rather than listing texture sets.
    swaps_materials: bool
    #: The flags of a spot, and those of lamps that give no light of their own.
    spot_flags: int
    unlit_flags: int

    def is_original(self, form_version: int) -> bool:
        return form_version < self.remade_from_form
