"""Fallout 4 and Skyrim: plugins, game folders and Mod Organizer 2 instances."""

from dataclasses import replace
from pathlib import Path

from ...model import Game, Report, Selection, Source
from ...model.game_options import CREATION
from ...model.looks.creation import FALLOUT4_LAKE, SKYRIM_DEFAULT, Fallout4Look, SkyrimLook
from ...model.options import declared
from . import profiles
from .files.plugin import EXTENSIONS


def recognises(path: Path) -> bool:
    """Whether a path is a plugin or an install.

    Other games' plugins and damaged ones count too, so that opening them says what is wrong.
    """
    from .install.game_folder import holds_install
    from .install.mod_organizer import SETTINGS_FILE

    if path.is_dir():
        return holds_install(path)
    if not path.is_file():
        return False
    if path.suffix.casefold() in EXTENSIONS or path.name.casefold() == SETTINGS_FILE.casefold():
        return True
    with path.open("rb") as file:
        return file.read(4) in (b"TES3", b"TES4")


def open_source(paths: list[Path], selection: Selection, report: Report) -> Source:
    from .install.load_order import open_load_order
    from .source import CreationSource

    return CreationSource(open_load_order(paths, selection, report), selection, report)


FALLOUT4 = Game(
    key=profiles.FALLOUT4.key,
    title=profiles.FALLOUT4.title,
    files="a plugin (.esm, .esp, .esl)",
    extensions=EXTENSIONS,
    recognises=recognises,
    open=open_source,
    options=declared(CREATION, "Scenery", "cells", "ground_spacing", "keep_buried"),
    store_titles=(
        "Fallout 4",
        "Fallout 4 GOTY",
        "Fallout 4: Game of the Year Edition",
        "Fallout 4 (PC)",
        "Fallout 4 VR",
    ),
    looks=(Fallout4Look(id="preset:fallout4-lake", name="Fallout 4 Lake", fields=FALLOUT4_LAKE),),
)
SKYRIM = replace(
    FALLOUT4,
    key=profiles.SKYRIM.key,
    title=profiles.SKYRIM.title,
    store_titles=(
        *(
            f"{series} Skyrim {edition}"
            for edition in ("Special Edition", "Anniversary Edition", "Special Edition (PC)", "", "VR")
            for series in ("", "The Elder Scrolls V:")
        ),
        *(
            f"Enderal {title} {edition}"
            for edition in ("Special Edition", "")
            for title in ("", "Forgotten Stories")
        ),
    ),
    looks=(SkyrimLook(id="preset:skyrim-default", name="Skyrim Water", fields=SKYRIM_DEFAULT),),
)
GAMES = (FALLOUT4, SKYRIM)
