"""Riders Republic installs. See docs/formats/riders-republic.md."""

from collections.abc import Sequence
from pathlib import Path

from ...model import Report, Selection, Source, WaterError
from ..anvil import SHAUN_WHITE_VERSION, version_at
from .install import Install
from .source import RidersSource

__all__ = ["open_source", "recognises"]


def recognises(path: Path) -> bool:
    """Every forge but Shaun White Skateboarding's, so that a broken one is told what is wrong with it."""
    return version_at(path) not in (None, SHAUN_WHITE_VERSION)


def open_source(paths: Sequence[Path], selection: Selection, report: Report) -> Source:
    """Open the install that the paths lie in. Any of its forges stands for the whole."""
    folders = {(path if path.is_dir() else path.parent).resolve(): path for path in paths}
    if len(folders) > 1:
        first, second, *_ = folders.values()
        raise WaterError(f"lies in another install than {first}; import them one after the other", second)
    return RidersSource(Install(paths[0], report), report)
