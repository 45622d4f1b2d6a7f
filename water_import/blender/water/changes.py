"""What the handlers have seen: whether the water has changed, and whether one of our edits is under way."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import bpy
from bpy.types import ID, Collection, Object

from .roles import role_of


@dataclass
class _State:
    revision: int = 0
    #: Objects without a role that the water depends on even so, by who has asked.
    watched: dict[str, frozenset[int]] = field(default_factory=dict)
    edits: int = 0


_state = _State()


def revision() -> int:
    """Grows when the water, its ground or the collections change, but not when another object moves."""
    return _state.revision


def note_change() -> None:
    """Raise the revision, so that whatever was read from the scene is read again."""
    _state.revision += 1


def concerns_water(block: ID) -> bool:
    """Whether a change of this datablock may change the water."""
    if isinstance(block, Object):
        return bool(role_of(block)) or any(block.session_uid in some for some in _state.watched.values())
    return isinstance(block, Collection)


def depend_on(objects: Iterable[Object], asker: str = "query") -> None:
    """Count changes of these objects as changes of the water, in place of those that `asker` last named."""
    _state.watched[asker] = frozenset(obj.session_uid for obj in objects)


def is_editing() -> bool:
    """Whether a change made now is part of one of our own edits, and so of its undo step."""
    return _state.edits > 0


@contextmanager
def own_edit() -> Iterator[None]:
    """Make `is_editing` true for a while."""
    _state.edits += 1
    try:
        yield
    finally:
        _state.edits -= 1


def is_running(*prefixes: str) -> bool:
    """Whether a modal operator whose id starts so is under way in any window."""
    running = (
        operator for window in bpy.context.window_manager.windows for operator in window.modal_operators
    )
    return any(operator and operator.bl_idname.startswith(prefixes) for operator in running)
