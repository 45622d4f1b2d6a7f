"""Node groups that are ready: what a recipe built once is kept in the user's cache, and read from there.

Blender goes over a whole tree for each node that is added, so reading a group is many times quicker than
building it. Any change to our source, to Blender or to the working colour space builds it anew.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from graphlib import TopologicalSorter
from hashlib import sha256
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, NodeTree

from ...decode.cache import MAX_INDEX_BYTES, CachedIndex
from ...storage.paths import scratch_folder
from ..data import images
from ..data.colors import to_working_space
from ..data.objects import find_tagged, remove_blocks

KEY = "water_group"
_PACKAGE = Path(__file__).parents[2]
#: Reading a group has Blender visit every object. So many of those take as long as building one node.
_OBJECTS_A_NODE = 30
#: An entry starts with its number of nodes.
_COUNT_BYTES = 4
#: True while a group is being built for the cache, whose parts need no entries of their own.
_is_building = False


def ready_tree(key: str, build: Callable[[], NodeTree]) -> NodeTree:
    """A new copy of a group that holds nothing of a game or a scene. It shares the file's inner groups."""
    if _is_building:
        return build()
    versions = f"{bpy.app.version_string} {bpy.app.build_hash!r} {to_working_space()}"
    name = sha256(f"{key} {versions}".encode()).hexdigest()
    entry = CachedIndex("", Path("/", name), (), _source_digest())
    own, content = _keyed(), entry.load_bytes(MAX_INDEX_BYTES)
    if content and int.from_bytes(content[:_COUNT_BYTES]) * _OBJECTS_A_NODE < len(bpy.data.objects):
        return build()
    tree = _read(content[_COUNT_BYTES:], key) if content else _build(build, entry, own)
    _take_in(tree, own)
    return tree


@cache
def _source_digest() -> str:
    return sha256(b"".join(path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))).hexdigest()


def _tag_of(block: ID) -> str:
    """The tag by which one of our groups or images is found."""
    return KEY if isinstance(block, NodeTree) else images.KEY


def _keyed() -> list[ID]:
    """Our groups and images in this file."""
    blocks = (*bpy.data.node_groups, *bpy.data.images)
    return [block for block in blocks if _tag_of(block) in block and not block.library]


@contextmanager
def _set_aside(blocks: list[ID]) -> Iterator[None]:
    """Keep the file's own groups and images from being found: the artist may have edited them."""
    hidden = {block: block.pop(_tag_of(block)) for block in blocks}
    try:
        yield
    finally:
        for block, value in hidden.items():
            block[_tag_of(block)] = value


def _build(build: Callable[[], NodeTree], entry: CachedIndex, own: list[ID]) -> NodeTree:
    global _is_building
    _is_building = True
    try:
        with _set_aside(own):
            tree = build()
    finally:
        _is_building = False
    # A cache that cannot be written only costs time.
    with suppress(OSError, RuntimeError), scratch_folder() as folder:
        bpy.data.libraries.write(str(folder / "group.blend"), {tree}, fake_user=True, compress=True)
        count = sum(len(part.nodes) for part in _parts_of(tree) if isinstance(part, NodeTree))
        entry.store_bytes(count.to_bytes(_COUNT_BYTES) + (folder / "group.blend").read_bytes())
    return tree


def _read(content: bytes, key: str) -> NodeTree:
    """Link the group. Appending would leave the scratch path in the saved file."""
    with scratch_folder() as folder:
        (path := folder / "group.blend").write_bytes(content)
        # The stubs do not know that `load` gives a context manager.
        libraries: Any = bpy.data.libraries
        with libraries.load(str(path), link=True) as (stored, wanted):
            wanted.node_groups = stored.node_groups
    return next(tree for tree in wanted.node_groups if tree[KEY] == key)


def _take_in(tree: NodeTree, own: list[ID]) -> None:
    """Make a new group local, with the parts that the file lacks. For the others it gets the file's `own`."""
    parts, library = _parts_of(tree), tree.library
    wanted: set[ID] = {tree}
    doubles = []
    # Users come first, since Blender would copy a group that a linked one still uses.
    for block in reversed([*TopologicalSorter(parts).static_order()]):
        tag = _tag_of(block)
        if block not in wanted:
            doubles.append(block)
        elif block != tree and (found := find_tagged(own, tag, block[tag])):
            block.user_remap(found)
            doubles.append(block)
        else:
            block.make_local().use_fake_user = False
            wanted |= parts[block]
    remove_blocks(filter(None, (*doubles, library)))


def _parts_of(tree: NodeTree) -> dict[ID, set[ID]]:
    """The group and all that it holds, each with the groups and images that its own nodes use."""
    parts: dict[ID, set[ID]] = {}
    waiting: list[ID] = [tree]
    while waiting:
        if (block := waiting.pop()) not in parts:
            nodes = block.nodes if isinstance(block, NodeTree) else ()
            used = (
                node.node_tree if node.type == "GROUP" else getattr(node, "image", None) for node in nodes
            )
            parts[block] = set(filter(None, used))
            waiting += parts[block]
    return parts
