"""Shaun White Skateboarding: the placed mesh ranges whose material carries the water flag."""

from collections.abc import Sequence
from pathlib import Path

from ...model import Game, Report, Selection, Source
from ...model.game_options import SHAUN_WHITE
from ...model.options import declared
from ..anvil import SHAUN_WHITE_VERSION, version_at


def recognises(path: Path) -> bool:
    return version_at(path) == SHAUN_WHITE_VERSION


def open_source(paths: Sequence[Path], selection: Selection, report: Report) -> Source:
    from .source import ShaunWhiteSource

    return ShaunWhiteSource(paths, selection, report)


GAMES = (
    Game(
        key="shaun-white",
        title="Shaun White Skateboarding",
        files="a .forge",
        extensions=(".forge",),
        recognises=recognises,
        open=open_source,
        options=declared(SHAUN_WHITE, "scenery", "texture_size", "lod", "all_lods"),
        store_titles=("Shaun White Skateboarding",),
    ),
)
