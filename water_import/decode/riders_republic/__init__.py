"""Riders Republic installs. See docs/formats/riders-republic.md."""

from collections.abc import Sequence
from pathlib import Path

from ...model import Game, Report, Selection, Source, WaterError
from ...model.game_options import RIDERS
from ...model.looks.riders_republic import SILTY_LAKE, SWAMP_MUD, LakeLook
from ...model.options import declared
from ..anvil import SHAUN_WHITE_VERSION, version_at


def recognises(path: Path) -> bool:
    """Whether a path holds a forge that is not Shaun White Skateboarding's.

    A broken one counts, so that opening it says what is wrong.
    """
    return version_at(path) not in (None, SHAUN_WHITE_VERSION)


def open_source(paths: Sequence[Path], selection: Selection, report: Report) -> Source:
    """Open the install that the paths lie in. Any of its forges stands for the whole."""
    from .install import Install
    from .source import RidersSource

    folders = {(path if path.is_dir() else path.parent).resolve(): path for path in paths}
    if len(folders) > 1:
        first, second, *_ = folders.values()
        raise WaterError(f"lies in another install than {first}; import them one after the other", second)
    return RidersSource(Install(paths[0], report), report)


GAMES = (
    Game(
        key="riders-republic",
        title="Riders Republic",
        files="a .forge",
        extensions=(".forge",),
        recognises=recognises,
        open=open_source,
        options=declared(RIDERS, "Scenery", "ground_spacing", "keep_buried", "lod", "all_lods"),
        store_titles=("Riders Republic",),
        looks=(
            LakeLook(id="preset:silty-lake", name="Silty Lake", water_type=SILTY_LAKE),
            LakeLook(id="preset:swamp", name="Swamp", water_type=SWAMP_MUD),
        ),
    ),
)
