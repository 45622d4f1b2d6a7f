"""Shared node groups: built once per file, and found again by a stored key, never by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import bpy
from bpy.types import NodeTree

from ..data.objects import find_tagged, is_local
from .graph import Graph
from .ready import KEY, ready_tree

BROKEN = " broken"


@dataclass(frozen=True)
class NodeGroup:
    """A recipe for a group. Raise `version` when it changes: `update_groups` then renews a file's."""

    name: str
    build: Callable[[Graph], None]
    version: int = 1
    geometry: bool = False
    #: Tells apart groups of one name that differ in what no input can carry, such as an image. A group
    #: without one must depend on nothing but our source, since it is kept in the cache.
    variant: str = ""

    @property
    def key(self) -> str:
        return f"{self.name}/{self.version}/{self.variant}"

    def tree(self) -> Any:
        """This file's copy of the group, built if there is none. An artist's edits to it are kept."""
        return find_tagged(bpy.data.node_groups, KEY, self.key) or self.new_tree()

    def new_tree(self) -> Any:
        """A copy of the group that nothing else uses yet."""
        return self._built() if self.variant else ready_tree(self.key, self._built)

    def _built(self) -> NodeTree:
        kind: Any = "GeometryNodeTree" if self.geometry else "ShaderNodeTree"
        tree: NodeTree = bpy.data.node_groups.new(self.name, kind)
        graph = Graph(tree)
        self.build(graph)
        graph.finish()
        tree.description = (self.build.__doc__ or "").partition("\n")[0].rstrip(".")
        tree[KEY] = self.key
        return tree

    def made(self, tree: NodeTree) -> bool:
        """Whether `tree` is any version or variant of this group."""
        return tree is not None and str(tree.get(KEY, "")).startswith(f"{self.name}/")


def node_group(
    name: str, version: int = 1, geometry: bool = False
) -> Callable[[Callable[[Graph], None]], NodeGroup]:
    """Turn a function that fills a `Graph` into a `NodeGroup`. Its docstring describes the group."""
    return lambda build: NodeGroup(name, build, version, geometry)


def retire_broken_groups() -> None:
    """Mark our shader groups that have lost a group or an image. The next use of each builds it anew."""

    @cache
    def is_broken(tree: NodeTree | None) -> bool:
        return tree is None or any(
            is_broken(node.node_tree) if node.type == "GROUP" else node.type == "TEX_IMAGE" and not node.image
            for node in tree.nodes
        )

    ours = (tree for tree in bpy.data.node_groups if KEY in tree and tree.type == "SHADER" and is_local(tree))
    for tree in filter(is_broken, ours):
        tree[KEY] = tree[KEY].removesuffix(BROKEN) + BROKEN
