"""Lay nodes out in columns, so that data flows from left to right."""

from collections import defaultdict
from graphlib import TopologicalSorter
from typing import Any

_COLUMN_WIDTH = 220
_HEADER_HEIGHT = 110
_SOCKET_HEIGHT = 24


def arrange(nodes: Any, links: list[tuple[Any, Any]]) -> None:
    users: dict[Any, list[Any]] = {node: [] for node in nodes}
    for source, target in links:
        users[source].append(target)
    column_of: dict[Any, int] = {}
    columns = defaultdict(list)
    for node in TopologicalSorter(users).static_order():
        column_of[node] = max((column_of[user] + 1 for user in users[node]), default=0)
        columns[column_of[node]].append(node)

    # Each node sits level with the nodes that it feeds, as far as its neighbours leave room.
    tops: dict[Any, float] = {}
    for column in sorted(columns):
        wishes = {
            node: sum(tops[user] for user in users[node]) / max(len(users[node]), 1)
            for node in columns[column]
        }
        free = float("inf")
        for node in sorted(wishes, key=lambda node: -wishes[node]):
            tops[node] = min(wishes[node], free)
            sockets = sum(socket.enabled for socket in (*node.inputs, *node.outputs))
            free = tops[node] - _HEADER_HEIGHT - _SOCKET_HEIGHT * sockets

    # All at once, since moving one node makes Blender go over the whole tree.
    places = ((-column_of[node] * _COLUMN_WIDTH - node.width, tops[node]) for node in nodes)
    nodes.foreach_set("location", [value for place in places for value in place])
