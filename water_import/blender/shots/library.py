"""Add assets to a .blend file, which keeps all that it holds."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Material

from ...model import WaterError
from ..data.names import borrowed_names
from ..data.stamps import STAMP, is_untouched, sign

#: On a saved look: tells the project and the look that it was saved from. Empty if that is not known.
SAVED_FROM = "water_saved_from"
#: What belongs to a window or leads to another file, and cannot be appended.
_NOT_CONTENT = {"libraries", "screens", "version", "window_managers", "workspaces"}

#: Datablocks, each with the list of `bpy.data` that holds it, and its name in the library.
_Names = dict[ID, tuple[str, str]]


def write_library(library: Path, looks: Mapping[Material, str], target: Path) -> None:
    """Write what `library` holds, and the looks under their names, to `target`.

    A look replaces only an untouched one that is like it, or that was saved from the same place.
    """
    with _appended(library) as held:
        # What others use comes along with them, or goes if they are replaced.
        wanted = {block for block in held if block.asset_data or block.users <= block.use_fake_user}
        earlier = [block for block in held if SAVED_FROM in block and is_untouched(block)]
        names = dict(held)
        for look, name in looks.items():
            sign(look)
            if old := next((old for old in earlier if _renews(look, old, held[old][1] == name)), None):
                old.user_remap(look)
                earlier.remove(old)
                wanted.discard(old)
                names[look] = names.pop(old)
            else:
                numbered = chain([name], (f"{name[:59]}.{number:03}" for number in count(1)))
                names[look] = next(
                    one for name in numbered if (one := ("materials", name)) not in names.values()
                )
        with borrowed_names(names):
            bpy.data.libraries.write(
                str(target), {*wanted, *looks}, path_remap="ABSOLUTE", fake_user=True, compress=True
            )


def _renews(new: ID, old: ID, has_its_name: bool) -> bool:
    is_alike = has_its_name and old[STAMP] == new[STAMP]
    return is_alike or bool(new[SAVED_FROM] and old[SAVED_FROM] == new[SAVED_FROM])


@contextmanager
def _appended(library: Path) -> Iterator[_Names]:
    """Append all that a file holds, for a while.

    Blender 4.5 cannot write several blocks from its temporary data.
    """
    if not library.exists():
        yield {}
        return
    before = set(bpy.data.user_map())
    libraries: Any = bpy.data.libraries
    try:
        try:
            with libraries.load(str(library)) as (source, loaded):
                names = {kind: getattr(source, kind) for kind in dir(source) if kind not in _NOT_CONTENT}
                for kind, listed in names.items():
                    setattr(loaded, kind, list(listed))
        except OSError:
            raise WaterError(
                "is no library that this Blender can read; choose another name", library
            ) from None
        yield {
            block: (kind, name)
            for kind, listed in names.items()
            for block, name in zip(getattr(loaded, kind), listed, strict=True)
            if block
        }
    finally:
        bpy.data.batch_remove(set(bpy.data.user_map()) - before)
