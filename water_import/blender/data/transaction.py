"""Changes that must not last: those of work that fails or is cancelled, and those made only for a while."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from .objects import remove_blocks

_KINDS = (
    *("scenes", "collections", "objects", "meshes", "curves", "cameras", "lights"),
    *("worlds", "materials", "node_groups", "images"),
)
_holds = 0


def is_upkeep_held() -> bool:
    return _holds > 0


@contextmanager
def upkeep_held() -> Iterator[None]:
    """Let no upkeep begin, while the scene is in a passing state or upkeep is already under way.

    Any evaluation calls the handlers. Upkeep would take that state for the artist's, and might remove a
    modifier that the caller still holds, which crashes Blender.
    """
    global _holds
    _holds += 1
    try:
        yield
    finally:
        _holds -= 1


def _blocks() -> Iterator[Any]:
    return (block for kind in _KINDS for block in getattr(bpy.data, kind))


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Remove every datablock made within, unless the block runs to its end."""
    before = {block.session_uid for block in _blocks()}
    try:
        yield
    except BaseException:
        _remove_all_but(before)
        raise


@contextmanager
def scratch_data() -> Iterator[None]:
    """Remove every datablock made within, whatever happens."""
    before = {block.session_uid for block in _blocks()}
    try:
        yield
    finally:
        _remove_all_but(before)


def _remove_all_but(kept: set[int]) -> None:
    remove_blocks([block for block in _blocks() if block.session_uid not in kept])
