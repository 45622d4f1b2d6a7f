"""An installed game: its Data folders and the player's load order."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ....model import Report, Selection, WaterError
from ....storage.paths import user_path
from ...steam import find_game_folders
from ..files.folders import Folders, folded
from ..files.plugin import EXTENSIONS
from ..profiles import PROFILES, Edition, GameProfile
from ..profiles.skyrim import ENDERAL_MASTER
from .languages import text_encoding
from .mod_organizer import SETTINGS_FILE, Instance, is_instance, read_instance
from .user_folders import local_app_data, my_games


@dataclass(frozen=True)
class Install:
    #: The folder of the game's executable.
    folder: Path
    data: Folders
    #: The mod manager whose lists stand in for the game's.
    manager: Instance | None = None

    @property
    def profile(self) -> GameProfile | None:
        """The game whose main master is here; None for a mere folder of mods."""
        return game_in(self.data)

    @cached_property
    def is_original(self) -> bool:
        if not (self.profile and (master := self.data.top_file(self.profile.main_master))):
            return False
        with master.open("rb") as file:
            return self.profile.is_original(int.from_bytes(file.read(22)[20:], "little"))

    @cached_property
    def top(self) -> Folders:
        return Folders([self.folder])

    @cached_property
    def edition(self) -> Edition | None:
        return self.edition_of(self.profile, self.is_original) if self.profile else None

    def edition_of(self, profile: GameProfile, is_original: bool) -> Edition:
        return next(
            edition
            for edition in profile.editions
            if edition.is_original == is_original
            and (not edition.launcher or self.top.top_file(edition.launcher))
            and (not edition.own_master or self.data.top_file(edition.own_master))
        )

    @property
    def is_whole(self) -> bool:
        """Whether it has a load order, which a mere folder of mods has not."""
        return bool(self.profile or self.manager)

    def plugin_files(self) -> list[Path]:
        names = (name for name in sorted(self.data.listing()) if name.endswith(EXTENSIONS))
        return list(filter(None, map(self.data.top_file, names)))

    def club_list(self) -> Path | None:
        if not (self.edition and self.edition.has_club_list):
            return None
        return self.top.file(str(Path(self.edition.first[0]).with_suffix(".ccc")))

    def plugin_list(self) -> Path | None:
        if not self.edition or (self.manager and self.manager.plugin_list):
            return self.manager.plugin_list if self.manager else None
        parents = local_app_data(self.folder, self.edition.steam_id)
        return self._players(self.edition, parents, "plugins.txt").file("plugins.txt")

    def ini_files(self) -> list[Path]:
        """The game's defaults and then the player's own, each overruling those before it."""
        if not self.edition:
            return []
        names = self.edition.inis
        own = Folders([self.manager.ini_folder] if self.manager and self.manager.ini_folder else [])
        if not any(map(own.file, names)):
            own = self._players(self.edition, my_games(self.folder, self.edition.steam_id), *names)
        defaults = map(self.top.file, (names[0].replace(".", "_Default."), names[0]))
        return list(filter(None, (*defaults, *map(own.file, names))))

    def _players(self, edition: Edition, parents: list[Path], *wanted: str) -> Folders:
        """This edition's folder, among the player's, that holds one of some files."""
        stores, places = edition.stores, Folders(parents)
        suffixes = [suffix for file, suffix in stores.items() if self.top.file(file)] or [
            "",
            *stores.values(),
        ]
        found = (Folders([one]) for suffix in suffixes for one in places.folders(edition.folder + suffix))
        return next((folder for folder in found if any(map(folder.file, wanted))), Folders([]))


def game_in(data: Folders) -> GameProfile | None:
    return next((profile for profile in PROFILES.values() if data.top_file(profile.main_master)), None)


def holds_install(folder: Path) -> bool:
    return is_instance(folder) or bool(_game_at(folder).plugin_files())


def open_install(folder: Path, selection: Selection, report: Report) -> Install:
    """A game folder, a Data folder, a folder of mods or a Mod Organizer 2 instance."""
    if not is_instance(folder) or (_game_at(folder).profile and not Folders([folder]).file(SETTINGS_FILE)):
        return _game_at(folder)
    instance = read_instance(folder, selection.profile, text_encoding(selection, report), report)
    game = _game_at(instance.game_folder or folder)
    if selection.data and not is_instance(user_path(selection.data)):
        game = _game_at(data_folder(selection))
    elif not game.profile:
        where = f"is not in {instance.game_folder}" if instance.game_folder else "is not named in it"
        report.warn(f"its game {where}; name the game's folder with --data", folder)
    return replace(game, data=Folders([*instance.mods, *game.data.roots]), manager=instance)


def data_folder(selection: Selection) -> Path:
    folder = user_path(selection.data)
    if not folder.is_dir():
        raise WaterError("there is no such folder; --data takes the game's folder or its Data folder", folder)
    return folder


def known_install(
    profile: GameProfile, is_original: bool, masters: set[str], selection: Selection
) -> Install | None:
    """The install that best suits some plugins: one named in the preferences, or else one from a store."""

    def misfit(install: Install) -> tuple[bool, bool, int]:
        is_for_enderal = folded(ENDERAL_MASTER) in map(folded, masters)
        return (
            bool(install.data.top_file(ENDERAL_MASTER)) != is_for_enderal,
            install.is_original != is_original,
            sum(not install.data.top_file(name) for name in masters),
        )

    preferred = [user_path(folder) for folder in selection.game_folders if folder]
    for folders in (lambda: preferred, lambda: find_game_folders().get(profile.key, [])):
        installs = []
        for folder in folders():
            # Faults in an install that the user did not ask about are not this import's.
            with suppress(WaterError):
                installs.append(open_install(folder, Selection(), Report()))
        if installs := [install for install in installs if install.profile is profile]:
            return min(installs, key=misfit)
    return None


def _game_at(folder: Path) -> Install:
    inside = Folders([folder])
    data = inside.folders("Data") or inside.folders("Content/Data")
    if not data or game_in(inside):
        return Install(folder.absolute().parent, inside)
    game = data[0].absolute().parent
    # The Microsoft Store keeps each of Fallout 4's add-ons beside the game, not in it.
    add_ons = sorted(game.parent.parent.glob("Fallout 4- */Content/Data")) if game.name == "Content" else []
    return Install(game, Folders([*data, *add_ons]))
