"""Find many tagged datablocks at once."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from bpy.types import ID

from .objects import original_among

_Block = TypeVar("_Block", bound=ID)


def index_by_tag(blocks: Iterable[_Block], tag: str) -> dict[str, _Block]:
    """What `find_tagged` gives, for every value of the tag."""
    copies = defaultdict(list)
    for block in blocks:
        if isinstance(value := block.get(tag), str) and not block.library:
            copies[value].append(block)
    return {value: original_among(found) for value, found in copies.items()}
