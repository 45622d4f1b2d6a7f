"""The one ledger of what upkeep changed outside an undo step.

Undo leaves alone whatever is alike in its two steps, so it neither takes back nor restores what a handler
did, and would leave such links pointing at nothing. They are taken back just before an undo, and derived
again after it.
"""

from collections.abc import Callable
from typing import TypeVar

import bpy
from bpy.types import ID

from .changes import is_editing

_Block = TypeVar("_Block", bound=ID)
#: By the session ids of the datablocks, which outlive an undo.
_entries: dict[tuple[Callable[..., None], int], None] = {}


def before_undo(take_back: Callable[[_Block], None], block: _Block) -> None:
    """Have `take_back(block)` called before the next undo or redo, unless an undo step holds this change."""
    if not is_editing():
        _entries[take_back, block.session_uid] = None


def take_all_back() -> None:
    """Settle the ledger, the latest change first."""
    while _entries:
        (take_back, wanted), _ = _entries.popitem()
        owners = (bpy.data.objects, bpy.data.materials, bpy.data.node_groups, bpy.data.collections)
        if block := next((block for kind in owners for block in kind if block.session_uid == wanted), None):
            take_back(block)
