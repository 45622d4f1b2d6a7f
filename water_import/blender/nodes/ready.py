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
#: True while a group is being built for the cache, whose parts need no entries of their own.
_is_building = False


def ready_tree(key: str, build: Callable[[], NodeTree]) -> NodeTree:
    """A new copy of a group that holds nothing of a game or a scene. It shares the file's inner groups."""
    if _is_building:
        return build()
    versions = f"{bpy.app.version_string} {bpy.app.build_hash!r} {to_working_space()}"
    name = sha256(f"{key} {versions}".encode()).hexdigest()
    entry = CachedIndex("", Path("/", name), (), _source_digest())
    with _others_set_aside():
        tree = _read(content, key) if (content := entry.load_bytes(MAX_INDEX_BYTES)) else _build(build, entry)
        parts = [(block, tag) for block, tag in _keyed() if block != tree]
        values = [block.pop(tag) for block, tag in parts]
    doubles = []
    for (block, tag), value in zip(parts, values, strict=True):
        if own := find_tagged(bpy.data.node_groups if tag == KEY else bpy.data.images, tag, value):
            block.user_remap(own)
            doubles.append(block)
        else:
            block[tag] = value
    remove_blocks(doubles)
    return tree


@cache
def _source_digest() -> str:
    return sha256(b"".join(path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))).hexdigest()


def _keyed() -> list[tuple[ID, str]]:
    """Our groups and images in this file, each with the tag by which it is found."""
    kinds = ((bpy.data.node_groups, KEY), (bpy.data.images, images.KEY))
    return [(block, tag) for blocks, tag in kinds for block in blocks if tag in block and not block.library]


@contextmanager
def _others_set_aside() -> Iterator[None]:
    """Keep the file's own groups and images from being found: the artist may have edited them."""
    hidden = [(block, tag, block.pop(tag)) for block, tag in _keyed()]
    try:
        yield
    finally:
        for block, tag, value in hidden:
            block[tag] = value


def _build(build: Callable[[], NodeTree], entry: CachedIndex) -> NodeTree:
    global _is_building
    _is_building = True
    try:
        tree = build()
    finally:
        _is_building = False
    # A cache that cannot be written only costs time.
    with suppress(OSError, RuntimeError), scratch_folder() as folder:
        bpy.data.libraries.write(str(folder / "group.blend"), {tree}, fake_user=True, compress=True)
        entry.store_bytes((folder / "group.blend").read_bytes())
    return tree


def _read(content: bytes, key: str) -> NodeTree:
    """Link the group and make it local. Appending would leave the scratch path in the saved file."""
    with scratch_folder() as folder:
        (path := folder / "group.blend").write_bytes(content)
        # The stubs do not know that `load` gives a context manager.
        libraries: Any = bpy.data.libraries
        with libraries.load(str(path), link=True) as (stored, wanted):
            wanted.node_groups, wanted.images = stored.node_groups, stored.images
    library = wanted.node_groups[0].library
    for block in (*_users_first(wanted.node_groups), *wanted.images):
        block.make_local().use_fake_user = False
    bpy.data.libraries.remove(library)
    return find_tagged(bpy.data.node_groups, KEY, key)


def _users_first(trees: list[NodeTree]) -> Iterator[NodeTree]:
    """Each group before those that it uses: Blender would copy a group that a linked one still uses."""
    users: dict[NodeTree, set[NodeTree]] = {tree: set() for tree in trees}
    for tree in trees:
        for node in tree.nodes:
            if node.type == "GROUP":
                users[node.node_tree].add(tree)
    return iter(TopologicalSorter(users).static_order())
