"""Riders Republic installs. See docs/formats/riders-republic.md."""

from collections.abc import Sequence
from pathlib import Path

from ...model import Report, Selection, Source, WaterError
from ..anvil import forge_version, forges_beside
from .install import FORGE_VERSION, Install
from .source import RidersSource

__all__ = ["open_source", "recognises"]

_SHAUN_WHITE_VERSION = 26


def recognises(path: Path) -> bool:
    """Every forge but Shaun White Skateboarding's, so that a broken one is told what is wrong with it."""
    if not path.is_dir():
        version = forge_version(path)
        if version is not None:
            return version != _SHAUN_WHITE_VERSION
        if path.suffix.lower() != ".forge":
            return False
    versions = {forge_version(file) for file in forges_beside(path).values()}
    return FORGE_VERSION in versions or (bool(versions) and _SHAUN_WHITE_VERSION not in versions)


def open_source(paths: Sequence[Path], selection: Selection, report: Report) -> Source:
    """Open the install that the paths lie in. Any of its forges stands for the whole."""
    folders = {(path if path.is_dir() else path.parent).resolve(): path for path in paths}
    if len(folders) > 1:
        first, second, *_ = folders.values()
        raise WaterError(f"lies in another install than {first}; import them one after the other", second)
    return RidersSource(Install(paths[0], report), report)
