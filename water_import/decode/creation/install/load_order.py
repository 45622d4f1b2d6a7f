"""From the files or the folder that the user gave to plugins in the order that the game loads them."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ....model import Array, DamagedDataError, Report, Selection, UsageError, WaterError
from ....storage.paths import user_path
from ..files.folders import Folders, folded, is_macos_note
from ..files.plugin import FIRST_OWN_ID, FormKeys, Plugin, plugin_name
from ..profiles import PROFILES, Edition, GameProfile
from .archive_order import absent_archives, loaded_archives
from .game_folder import Install, data_folder, game_in, known_install, open_install
from .languages import text_encoding
from .mod_organizer import SETTINGS_FILE, is_instance
from .plugin_lists import active_plugins, read_ini, read_lines


@dataclass(frozen=True)
class LoadOrder:
    profile: GameProfile
    plugins: list[Plugin]
    keys: FormKeys
    #: Where masters, archives and loose assets are looked for.
    data: Folders
    #: The numbers of the files that are loaded, as opposed to merely named as masters.
    loaded: frozenset[int]
    is_install: bool
    edition: Edition
    #: The text files that were read to find it.
    lists: list[Path]
    #: The winning one first.
    archives: list[Path]
    #: The codec of names and paths.
    encoding: str
    missing_masters: tuple[str, ...]

    @property
    def game(self) -> str:
        """The game's key, with which every id starts."""
        return self.profile.key

    def has_origin(self, key: int, first_holder: Plugin) -> bool:
        """Whether the file that brought a record into being is loaded."""
        return key >> 24 in self.loaded or not first_holder.masters

    def have_origin(self, positions: Array, keys: Array) -> Array:
        """`has_origin` for many records, each in the plugin at its position."""
        stands_alone = np.array([not plugin.masters for plugin in self.plugins])
        return np.isin(keys >> 24, list(self.loaded)) | stands_alone[positions]

    def keys_of(self, positions: Array, forms: Array) -> Array:
        """`Plugin.key` for many form ids, each from the plugin at its position."""
        owners, masks = self._owners_and_masks
        forms = forms.astype(np.int64)
        is_engines = forms & masks.take(positions) < FIRST_OWN_ID
        numbers = np.where(is_engines, self.keys.main, owners.take(positions << 8 | forms >> 24))
        return (numbers << 24 | forms & 0xFFFFFF) * (forms != 0)

    @cached_property
    def _owners_and_masks(self) -> tuple[Array, Array]:
        owners = np.array([plugin.number for plugin in self.plugins], np.int64)[:, None].repeat(256, axis=1)
        for row, plugin in zip(owners, self.plugins, strict=True):
            row[: len(plugin.masters)] = plugin.master_numbers
        return owners, np.array([plugin.engine_mask for plugin in self.plugins], np.int64)

    def close(self) -> None:
        for plugin in self.plugins:
            plugin.close()


def open_load_order(paths: list[Path], selection: Selection, report: Report) -> LoadOrder:
    with ExitStack() as opened:
        try:
            order = _Opener(selection, report, opened).open(paths)
        except OSError as error:
            raise WaterError(f"cannot be read ({error.strerror})", error.filename or paths[0]) from None
        opened.pop_all()
        return order


class _Opener:
    def __init__(self, selection: Selection, report: Report, opened: ExitStack) -> None:
        self.selection = selection
        self.report = report
        self.opened = opened
        self.encoding = text_encoding(selection, report)
        #: By lower-case name; None for a file that is damaged or missing.
        self.plugins: dict[str, Plugin | None] = {}
        self.lists: list[Path] = []
        self.missing: list[str] = []

    def open(self, paths: list[Path]) -> LoadOrder:
        paths = [path.parent if path.name.casefold() == SETTINGS_FILE.casefold() else path for path in paths]
        installs = [open_install(path, self.selection, self.report) for path in paths if path.is_dir()]
        games = [install for install in installs if install.is_whole]
        if len(games) > 1:
            raise UsageError("choose one game folder or Mod Organizer instance at a time")
        files = [path for path in paths if not (path.is_dir() or is_macos_note(path.name))]
        if not files and not installs:
            raise WaterError(f"this is macOS's note on {paths[0].name[2:]}, not a plugin", paths[0])
        given = [self._given(path) for path in files]
        data = Folders([*(path.parent for path in files), *(r for i in installs for r in i.data.roots)])
        listed = [path for install in installs for path in self._plugins_of(install)]
        chosen = [*filter(None, map(self._optional, listed)), *given]
        if not chosen:
            raise WaterError("no plugin in it is active and readable", paths[0])
        for plugin in chosen:
            plugin.chosen = True
        lent = self._named_masters(chosen)
        data = Folders([*data.roots, *(plugin.path.parent for plugin in lent)])

        home = games[0] if games and games[0].profile else self._home(chosen, data)
        data = Folders([*data.roots, *(home.data.roots if home else ())])
        view = replace(home, data=data) if home else Install(paths[0].parent, data)
        if self.selection.load_order and not installs:
            active = self._active(view)
            chosen = [*filter(None, map(self._optional, active)), *chosen]
        plugins = self._with_masters([*lent, *chosen], data)
        profile = self._profile(plugins, view)
        is_original = view.is_original if view.profile is profile else _is_original(profile, plugins)
        edition = view.edition_of(profile, is_original)
        plugins = self._sorted(plugins, edition, data)
        keys = FormKeys(profile)
        for position, plugin in enumerate(plugins):
            plugin.join(keys, profile, position)
        loaded = frozenset(plugin.number for plugin in plugins)
        self.lists += (path for one in (*installs, view) if one.manager for path in one.manager.settings)
        names = [plugin.name for plugin in plugins]
        settings = self._settings(view)
        archives = loaded_archives(profile, edition, data, names, settings, self._ini)
        if absent := absent_archives(settings, data):
            self.report.warn(
                f"its .ini names archives that are missing: {', '.join(absent[:10])}", view.folder
            )
        lists = list(dict.fromkeys(self.lists))
        return LoadOrder(
            profile,
            plugins,
            keys,
            data,
            loaded,
            bool(games),
            edition,
            lists,
            archives,
            self.encoding,
            tuple(self.missing),
        )

    def _plugins_of(self, install: Install) -> list[Path]:
        return (
            self._active(install) if install.is_whole or self.selection.load_order else install.plugin_files()
        )

    def _active(self, install: Install) -> list[Path]:
        """The plugins that the game would load, before masters are moved ahead."""
        data, edition, asked = install.data, install.edition, self.selection.load_order
        first, always = (edition.first, edition.always) if edition else ((), ())
        club_list, plugin_list = (
            install.club_list(),
            user_path(asked) if asked else install.plugin_list(),
        )
        settings = self._settings(install)
        tested = list(filter(data.top_file, (settings.get(f"stestfile{at}", "") for at in range(1, 11))))
        if is_testing := bool(
            tested and install.profile and install.profile.test_files_replace_list and not asked
        ):
            cause = "its .ini names sTestFile plugins, so the game ignores plugins.txt; see --load-order"
            self.report.warn(cause, install.folder)
            club_list = plugin_list = None
        self.lists += filter(None, (club_list, plugin_list))
        names = [*first, *(read_lines(club_list, self.encoding) if club_list else ())]
        names += self._listed(plugin_list, install, always) if plugin_list else ()
        files = list(dict.fromkeys(filter(None, map(data.top_file, [*names, *always, *tested]))))
        if not (plugin_list or is_testing) and (others := len(install.plugin_files()) - len(files)):
            self.report.warn(
                f"no plugins.txt was found, so plugins other than the game's own are left out ({others}); "
                "name the list with --load-order",
                install.folder,
            )
        return files

    def _listed(self, plugin_list: Path, install: Install, always: tuple[str, ...]) -> list[str]:
        names = active_plugins(plugin_list, not install.is_original, self.encoding, self.report)
        if absent := [name for name in dict.fromkeys(names) if not install.data.top_file(name)]:
            more = f" and {len(absent) - 10} more" if len(absent) > 10 else ""
            cause = (
                f"active but not installed: {', '.join(absent[:10])}{more}{_encoding_hint(''.join(absent))}"
            )
            self.report.warn(cause, plugin_list)
        # The original Skyrim's managers keep the order, Update.esm's included, in a second list.
        is_usual = install.is_original and folded(plugin_list.name) == "plugins.txt"
        if is_usual and (order := Folders([plugin_list.parent]).file("loadorder.txt")):
            self.lists.append(order)
            active = set(map(folded, (*names, *always)))
            return [name for name in read_lines(order, self.encoding) if folded(name) in active] + names
        return names

    def _settings(self, install: Install) -> dict[str, str]:
        return {key: value for ini in install.ini_files() for key, value in self._ini(ini).items()}

    def _ini(self, path: Path) -> dict[str, str]:
        self.lists.append(path)
        try:
            return read_ini(path, self.encoding)
        except WaterError as error:
            self.report.warn(f"is ignored: {error.cause}", path)
            return {}

    def _given(self, path: Path) -> Plugin:
        twin = self.plugins.get(folded(plugin_name(path)))
        if twin and not twin.path.samefile(path):
            raise WaterError(f"has the same name as {twin.path}; a load order holds each name once", path)
        return twin or self._open(path)

    def _named_masters(self, chosen: list[Plugin]) -> list[Plugin]:
        """Open the masters that the user named.

        A batch gives every mod the same masters, so those of another game are only left out.
        """
        profile = self._first_told(chosen)
        masters = dict.fromkeys(self._given(user_path(path)) for path in self.selection.masters)
        others = {
            one: one.profile for one in masters if profile and one.profile and one.profile is not profile
        }
        for master, other in others.items():
            self.report.warn(f"this master is for {other.title}, so it is not used", master.path)
            master.close()
            del self.plugins[folded(master.path.name)]
        return [master for master in masters if master not in others]

    def _open(self, path: Path) -> Plugin:
        plugin = self.plugins[folded(plugin_name(path))] = Plugin(path, self.report, self.encoding)
        self.opened.callback(plugin.close)
        return plugin

    def _optional(self, path: Path) -> Plugin | None:
        """A plugin that the import can do without if it is damaged."""
        if (name := folded(plugin_name(path))) not in self.plugins:
            try:
                self._open(path)
            except DamagedDataError as error:
                self.plugins[name] = None
                self.report.skip(error)
        return self.plugins[name]

    def _home(self, chosen: list[Plugin], beside: Folders) -> Install | None:
        """The install that lends its masters and textures to plugins outside it."""
        if self.selection.data:
            return open_install(data_folder(self.selection), self.selection, self.report)
        for root in beside.roots:
            if game_in(Folders([root])):
                return Install(root.absolute().parent, Folders([root]))
        instance = chosen[-1].path.absolute().parent.parent.parent
        if is_instance(instance):
            return open_install(instance, self.selection, self.report)
        if not (profile := self._first_told(chosen)):
            return None
        masters = {name for plugin in chosen for name in plugin.masters}
        return known_install(profile, _is_original(profile, chosen), masters, self.selection)

    def _master(self, name: str, dependant: Plugin, data: Folders) -> Plugin | None:
        if folded(name) not in self.plugins:
            if path := data.top_file(name) or data.top_file(f"{name}.ghost"):
                return self._optional(path)
            self.plugins[folded(name)] = None
            self.missing.append(name)
            self.report.warn(
                f"its master {name} is missing, so what only that file holds is left out or stood in for; "
                f"put it beside the plugin, or name the game's folder with --data{_encoding_hint(name)}",
                dependant.path,
            )
        return self.plugins[folded(name)]

    def _with_masters(self, plugins: Iterable[Plugin], data: Folders) -> list[Plugin]:
        """The plugins in their order, each after all its masters."""
        ordered: list[Plugin] = []
        seen: set[Plugin] = set()
        stack = [(plugin, False) for plugin in reversed(list(plugins))]
        while stack:
            plugin, has_masters = stack.pop()
            if has_masters:
                ordered.append(plugin)
            elif plugin not in seen:
                seen.add(plugin)
                masters = [self._master(name, plugin, data) for name in plugin.masters]
                stack += [(plugin, True), *((master, False) for master in reversed(masters) if master)]
        return ordered

    def _sorted(self, plugins: list[Plugin], edition: Edition, data: Folders) -> list[Plugin]:
        original = edition.is_original
        ranks = {name.casefold(): rank for rank, name in enumerate(edition.first)}
        plugins = sorted(
            plugins,
            key=lambda plugin: (ranks.get(plugin.name.casefold(), 99), not plugin.is_master(original)),
        )
        return self._with_masters(plugins, data)

    def _first_told(self, plugins: list[Plugin]) -> GameProfile | None:
        """The game of the first plugin whose header tells, or else the one that the user named."""
        return next((one.profile for one in plugins if one.profile), PROFILES.get(self.selection.game))

    def _profile(self, plugins: list[Plugin], view: Install) -> GameProfile:
        told = {plugin: plugin.profile for plugin in plugins if plugin.profile}
        profile = self._first_told(plugins) or view.profile
        if not profile:
            raise WaterError(
                "its header fits Fallout 3, Skyrim and Fallout 4 alike. Fallout 3 plugins cannot be read; "
                "for the others, name the game with --game",
                plugins[-1].path,
            )
        for plugin, own in told.items():
            if own is not profile:
                cause = f"this plugin is for {own.title}, but {next(iter(told)).name} is for {profile.title}"
                raise WaterError(f"{cause}; import them one after the other", plugin.path)
            if self.selection.game not in ("", profile.key):
                raise WaterError(
                    f"this plugin is for {own.title}, not for the game that --game names", plugin.path
                )
        return profile


def _encoding_hint(names: str) -> str:
    return "" if names.isascii() else ". If a name looks garbled, see --language and --encoding"


def _is_original(profile: GameProfile, plugins: list[Plugin]) -> bool:
    return all(profile.is_original(plugin.form_version) for plugin in plugins)
