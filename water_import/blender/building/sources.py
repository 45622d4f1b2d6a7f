"""Which files and choice an object came from, so that a later import can tell that it has left the game."""

from dataclasses import fields
from os import PathLike
from pathlib import Path

from bpy.types import Object

from ...decode.games import Paths
from ...model import ImportOptions, Selection, tags
from ...model.settings import declared_settings
from ..data.checksums import checksum

#: These change how water looks or how fast it is read, but not what there is of it.
_WITHOUT_EFFECT = (
    "ground_spacing",
    "texture_size",
    "flow_speed",
    "flow_axes",
    "weather",
    "cache",
    "game_folders",
    "stated",
    "imported",
)


def source_of(game: str, paths: Paths, options: ImportOptions) -> str:
    """The files by name with the options that add water, then what was chosen of it, unless that is all."""
    given = [paths] if isinstance(paths, str | PathLike) else paths
    names = sorted(Path(path).name.casefold() for path in given)
    changed = {f.name: value for f in fields(Selection) if (value := getattr(options, f.name)) != f.default}
    settings = declared_settings(Selection)
    chosen = {
        name: value
        for name, value in changed.items()
        if name in settings and settings[name].panel == "Choose"
    }
    ignored = {*chosen, *_WITHOUT_EFFECT}
    adding = {name: value for name, value in changed.items() if name not in ignored}
    # A world that is named comes whole, with more than the plugins alone give.
    whole = "w" if options.worlds and options.whole_worlds else ""
    choice = f"{checksum(chosen):08x}" if chosen else ""
    return f"{checksum(game, names, adding, options.join):08x}{whole}:{choice}"


def would_bring(source: str, obj: Object) -> bool:
    """Whether an import from this source asks for all that the one which brought the object did."""
    # An import of everything ends with the colon, and so covers any choice from the same files.
    return obj.get(tags.SOURCE, "").startswith(source)
