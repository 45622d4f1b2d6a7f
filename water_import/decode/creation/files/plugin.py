"""One plugin: its header, its game, its top groups and the meaning of its form ids."""

import struct
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ....model import DamagedDataError, Report, WaterError
from ..profiles import PROFILES, GameProfile
from .folders import folded
from .records import HEADER_SIZE, RecordFile, numbers, tag_number, text

EXTENSIONS = (".esm", ".esp", ".esl")
#: Lower object ids are the engine's own, and belong to the game's main master.
FIRST_OWN_ID = 0x800

_OTHER_MASTERS = {
    "falloutnv.esm": "Fallout: New Vegas",
    "fallout3.esm": "Fallout 3",
    "seventysix.esm": "Fallout 76",
    "starfield.esm": "Starfield",
}
_WATER_GROUPS = b"WATR WRLD CELL ACTI PKIN"
_SCENERY_GROUPS = b"STAT MSTT TREE FLOR DOOR FURN CONT SCOL LIGH TERM TACT LGTM TXST MSWP LTEX MATO GRAS"
#: Things that the games show and an import does not, by what the report calls them.
LEFT_OUT = {
    "loose items": b"MISC WEAP ARMO AMMO BOOK NOTE ALCH INGR KEYM SLGM SCRL APPA".split(),
    "wires": [b"BNDS"],
    "particle effects and hazards": b"ADDN HAZD PROJ EXPL".split(),
}
_WEATHER_GROUPS = b"WTHR CLMT REGN"
_READ_GROUPS = {
    tag_number(tag): tag
    for tag in chain(b" ".join((_WATER_GROUPS, _SCENERY_GROUPS, _WEATHER_GROUPS)).split(), *LEFT_OUT.values())
}
_MASTER, _LOCALIZED = 0x1, 0x80


def plugin_name(path: Path) -> str:
    """Mod managers hide a plugin from the game by adding `.ghost` to its name."""
    return path.stem if path.suffix.casefold() == ".ghost" else path.name


class FormKeys:
    """Numbers the files of a load order, so that a record's key is `file number << 24 | object id`."""

    def __init__(self, profile: GameProfile) -> None:
        self._numbers: dict[str, int] = {}
        self._names = [""]
        self.main = self.number_of(profile.main_master)

    def number_of(self, name: str) -> int:
        number = self._numbers.setdefault(folded(name), len(self._names))
        if number == len(self._names):
            self._names.append(name)
        return number

    def owner(self, key: int) -> str:
        return self._names[key >> 24]

    def label(self, key: int) -> str:
        """A form id that holds in any load order, such as `000018:Fallout4.esm`."""
        return f"{key & 0xFFFFFF:06X}:{self.owner(key)}" if key else ""

    def id(self, key: int) -> str:
        return self.label(key).casefold()


class Plugin(RecordFile):
    #: The place in the load order, and whether the user asked for this file.
    position = 0
    chosen = False

    def __init__(self, path: Path, report: Report, encoding: str = "cp1252") -> None:
        super().__init__(path, report)
        self.name = plugin_name(path)
        self.encoding = encoding
        self.top_groups: dict[bytes, list[tuple[int, int]]] = {tag: [] for tag in _READ_GROUPS.values()}
        try:
            first_group = self._read_header()
            self.profile = self._identify()
        except WaterError as error:
            self.close()
            raise type(error)(error.cause, path, error.place) from None
        for label, start, end in self.groups(first_group, len(self.data), 0):
            if label in _READ_GROUPS:
                self.top_groups[_READ_GROUPS[label]].append((start, end))
        if not any(self.top_groups.values()):
            self.close()

    def _read_header(self) -> int:
        start = self.data[:28]
        if start.startswith(b"TES3"):
            raise _refusal("Morrowind")
        if not start.startswith(b"TES4"):
            raise DamagedDataError("this is not a plugin: it does not start with a TES4 header")
        if start[20:24] == b"HEDR":
            raise _refusal("Oblivion")
        size = int.from_bytes(start[4:8], "little")
        if len(self.data) < HEADER_SIZE + size:
            raise DamagedDataError("the file ends inside its header")
        self.flags, self.form_version = struct.unpack_from("<I8xH", start, 8)
        try:
            fields = self.field_list(0)
            (version,) = numbers(dict(fields), b"HEDR", "<f", (None,))
        except DamagedDataError as error:
            raise DamagedDataError(error.cause, place="TES4 header") from None
        if version is None:
            raise DamagedDataError("its header lacks the HEDR field")
        self.version = round(version, 3)
        self.masters = [self.text(field) for tag, field in fields if tag == b"MAST"]
        if len(self.masters) > 255:
            raise DamagedDataError(f"it lists {len(self.masters)} masters, where form ids allow 255")
        return HEADER_SIZE + size

    def _identify(self) -> GameProfile | None:
        """Its game, or None where the header fits several games."""
        names = {name.casefold() for name in (self.name, *self.masters)}
        for master, title in _OTHER_MASTERS.items():
            if master in names:
                raise _refusal(title)
        for profile in PROFILES.values():
            if profile.main_master.casefold() in names:
                return profile
        if self.form_version > 131:
            raise _refusal("Starfield" if self.form_version >= 550 else "Fallout 76")
        for profile in PROFILES.values():
            if self.form_version in profile.headers.get(self.version, ()):
                return profile
        if self.version == 0.94 and self.form_version == 0:
            return None
        if self.form_version <= 15 and self.version in (0.94, 1.32, 1.33, 1.34):
            raise _refusal("Fallout 3" if self.version == 0.94 else "Fallout: New Vegas")
        raise WaterError(
            f"its header (version {self.version:g}, form {self.form_version}) is not Fallout 4's or Skyrim's"
        )

    @property
    def localized(self) -> bool:
        return bool(self.flags & _LOCALIZED)

    def is_master(self, by_flag_alone: bool) -> bool:
        by_extension = not by_flag_alone and self.name.casefold().endswith((".esm", ".esl"))
        return by_extension or bool(self.flags & _MASTER)

    def join(self, keys: FormKeys, profile: GameProfile, position: int) -> None:
        """Take a place in a load order, which gives this file's form ids their meaning."""
        self.position = position
        self.number = keys.number_of(self.name)
        self.master_numbers = [keys.number_of(master) for master in self.masters]
        self._main = keys.main << 24
        owns_low_ids = self.masters and self.version >= profile.low_ids_from
        self.engine_mask = 0xFFFFFFFF if owns_low_ids else 0xFFFFFF

    def key(self, form: int) -> int:
        """The load order's key for one of this file's form ids; 0 for none."""
        if form & self.engine_mask < FIRST_OWN_ID:
            return form and self._main | form & 0xFFFFFF
        owner = self.master_numbers[form >> 24] if form >> 24 < len(self.masters) else self.number
        return owner << 24 | form & 0xFFFFFF

    def text(self, field: bytes) -> str:
        """A name or a path in one of this file's records."""
        return text(field, self.encoding)

    def linked(self, fields: dict[bytes, bytes], tag: bytes) -> int:
        """The key of the record that a field names."""
        return self.key(numbers(fields, tag, "<I", (0,))[0])

    def top_records(self, wanted: bytes) -> Iterator[tuple[int, int, int, int]]:
        """The key, flags, offset and end of each record in a top group."""
        for start, end in self.top_groups[wanted]:
            for tag, flags, form, offset, stop in self.entries(start, end):
                if tag == wanted:
                    yield self.key(form), flags, offset, stop


def _refusal(title: str) -> WaterError:
    return WaterError(f"this plugin is for {title}; only Fallout 4 and Skyrim plugins can be read")
