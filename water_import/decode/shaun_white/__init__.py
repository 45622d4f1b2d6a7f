"""Shaun White Skateboarding: the placed mesh ranges whose material carries the water flag."""

from collections.abc import Sequence
from pathlib import Path

from ...model import Report, Selection, Source
from ..anvil import forge_version, forges_beside
from .archive import VERSION
from .source import ShaunWhiteSource

__all__ = ["open_source", "recognises"]


def recognises(path: Path) -> bool:
    """A version 26 forge, a folder with one, or a forge too damaged to tell that lies beside one."""
    if not path.is_dir():
        version = forge_version(path)
        if version is not None or path.suffix.lower() != ".forge":
            return version == VERSION
    return any(forge_version(forge) == VERSION for forge in forges_beside(path).values())


def open_source(paths: Sequence[Path], selection: Selection, report: Report) -> Source:
    return ShaunWhiteSource(paths, selection, report)
