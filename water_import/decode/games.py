"""The table of games, and the door to their decoders."""

from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path

from ..model import Game, Report, Selection, Source, UsageError, WaterError
from ..model.looks.presets import DEFAULT_LOOK, RIVER_LOOK
from ..model.options import declared_options, flag_of
from ..storage.paths import user_path

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]

#: The packages beside this file that offer `GAMES`. The first to recognise a file reads it.
DECODERS = (
    "creation",
    "riders_republic",
    "shaun_white",
    "unreal",
)

GAMES: dict[str, Game] = {
    game.key: game for name in DECODERS for game in import_module(f".{name}", __package__).GAMES
}
GAME_TITLES = {key: game.title for key, game in GAMES.items()}
EXTENSIONS = tuple(dict.fromkeys(extension for game in GAMES.values() for extension in game.extensions))
#: The options that only some games read, then all options.
GAME_OPTIONS = {name: option for game in GAMES.values() for name, option in game.options.items()}
OPTIONS = declared_options()
#: Looks that need no game's files, by name. The first is what a new lake gets.
LOOK_PRESETS = {
    look.name: look
    for look in (DEFAULT_LOOK, RIVER_LOOK, *(x for game in GAMES.values() for x in game.looks))
}


def either(words: Sequence[str]) -> str:
    *others, last = dict.fromkeys(words)
    return f"{', '.join(others)} or {last}" if others else last


KINDS_OF_FILE = either([game.files for game in GAMES.values()])


def reads(game: str, option: str) -> bool:
    return option not in GAME_OPTIONS or option in GAMES[game].options


def open_source(paths: Paths, selection: Selection | None = None) -> Source:
    """Open game files or a game folder, whichever game they belong to."""
    selection = selection or Selection()
    files = [user_path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not files:
        raise UsageError("choose a game file or folder")
    openers = {_game_of(path).open: path for path in files}
    if len(openers) > 1:
        first, second, *_ = openers.values()
        raise WaterError(
            f"belongs to another game than {first.name}; import them one after the other", second
        )
    source = next(iter(openers))(files, selection, Report())
    source.report.game = source.game
    for name, option in GAME_OPTIONS.items():
        if not reads(source.game, name) and getattr(selection, name) != option.default:
            owners = either([game.title for game in GAMES.values() if name in game.options])
            source.report.warn(
                f"{flag_of(name, option)} is for {owners}, so it does nothing for {GAME_TITLES[source.game]}"
            )
    return source


def _game_of(path: Path) -> Game:
    """The first game that may have this file. Games that share a decoder are told apart by opening it."""
    try:
        if not path.exists():
            raise WaterError("there is no such file or folder", path)
        for game in GAMES.values():
            if game.recognises(path):
                return game
        if path.is_dir():
            raise WaterError("this folder holds no plugin or archive of a known game", path)
        if not path.stat().st_size:
            raise WaterError("the file is empty", path)
    except OSError as error:
        raise WaterError(f"cannot be read ({error.strerror})", error.filename or path) from None
    raise WaterError(f"this is not {KINDS_OF_FILE}", path)
