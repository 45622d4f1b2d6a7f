"""Names that datablocks have only while a file is written."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

import bpy
from bpy.types import ID


@contextmanager
def borrowed_names(names: Mapping[ID, tuple[str, str]]) -> Iterator[None]:
    """Give datablocks names for a while, each by a swap with whatever has that name now.

    Each comes with the list of `bpy.data` that holds it, and its name.
    """

    def rename(block: ID, name: str) -> None:
        undo.callback(setattr, block, "name", block.name)
        block.name = name

    with ExitStack() as undo:
        for block, (kind, name) in names.items():
            holder, own = getattr(bpy.data, kind).get((name, None)), block.name
            if holder != block:
                rename(block, "Water Borrowed")
                if holder:
                    rename(holder, own)
                rename(block, name)
        yield
