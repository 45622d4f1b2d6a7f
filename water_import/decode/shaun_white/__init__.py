"""Shaun White Skateboarding: the placed mesh ranges whose material carries the water flag."""

from collections.abc import Sequence
from pathlib import Path

from ...model import Report, Selection, Source
from ..anvil import SHAUN_WHITE_VERSION, version_at
from .source import ShaunWhiteSource

__all__ = ["open_source", "recognises"]


def recognises(path: Path) -> bool:
    return version_at(path) == SHAUN_WHITE_VERSION


def open_source(paths: Sequence[Path], selection: Selection, report: Report) -> Source:
    return ShaunWhiteSource(paths, selection, report)
