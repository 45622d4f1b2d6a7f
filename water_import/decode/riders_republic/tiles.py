"""The terrain's quadtree of tiles, of which level 0 is the whole map."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from ...model import Array, DamagedDataError, Progress, Steps
from ...model.source import within
from ..anvil import class_id
from ..binary import Reader
from .areas import WORLD_CORNER, WORLD_SIDE
from .colors import read_colors
from .heights import TILE_CELLS, read_heights, unpack_together
from .install import Entry, Install

FINEST_LEVEL = 8

_Parsed = TypeVar("_Parsed")
_TILES_A_BATCH = 600
_NODE = np.dtype(
    {"names": ["position", "id"], "formats": ["<u4", "<u8"], "offsets": [12, 17], "itemsize": 25}
)


def spacing_at(level: int) -> float:
    return WORLD_SIDE / TILE_CELLS / 2**level


class Node(NamedTuple):
    level: int
    row: int
    column: int

    @classmethod
    def at(cls, level: int, x: float, y: float) -> "Node":
        """The node that holds a point of the map, or the nearest."""
        row, column = (int((along - WORLD_CORNER) * 2**level // WORLD_SIDE) for along in (y, x))
        return cls(level, *(min(max(index, 0), 2**level - 1) for index in (row, column)))

    def above(self, levels: int) -> "Node":
        return Node(self.level - levels, self.row >> levels, self.column >> levels)


class Tile(NamedTuple):
    """129 x 129 samples, the southern row first."""

    heights: Array
    #: sRGB bytes, if it stores any.
    colors: Array | None


class Tiles:
    """Decodes each tile once. Asking for many at a time is several times quicker than one by one."""

    def __init__(self, install: Install, layer: Entry) -> None:
        self._install, self._layer = install, layer
        #: For each level that has any, the TNLChunk of each tile by row and column; 0 where there is none.
        self.levels = install.read(layer, _read_layer) or {}
        self._decoded: dict[Node, Tile | None] = {}

    @classmethod
    def of(cls, install: Install) -> "Tiles | None":
        layers = install.entries_of_type(class_id("TerrainNodeLayer"))
        return cls(install, layers[0]) if layers else None

    def chunk_of(self, node: Node) -> int:
        return self.levels[node.level].item(node.row, node.column) if node.level in self.levels else 0

    def read(self, node: Node, parse: Callable[[bytes], _Parsed]) -> _Parsed | None:
        return self._install.load(self.chunk_of(node), "TNLChunk", parse, self._layer)

    def __getitem__(self, node: Node) -> Tile | None:
        """A node's tile, or None if it is damaged, not listed or not decoded."""
        return self._decoded.get(node)

    def decode(self, nodes: Iterable[Node]) -> Steps[None]:
        new = [node for node in dict.fromkeys(nodes) if node not in self._decoded and self.chunk_of(node)]
        batches = -(-len(new) // _TILES_A_BATCH)
        for number in range(batches):
            yield from within(self._decode(new[number::batches]), number / batches, (number + 1) / batches)

    def _decode(self, nodes: list[Node]) -> Steps[None]:
        self._decoded |= dict.fromkeys(nodes)
        bodies = {node: body for node in nodes if (body := self.read(node, bytes)) is not None}
        lengths = yield from within(unpack_together(list(bodies.values())), 0, 0.6)
        for number, (node, body) in enumerate(bodies.items()):
            yield Progress(0.6 + 0.4 * number / len(bodies), "Decoding terrain")
            try:
                self._decoded[node] = Tile(
                    read_heights(body, node.level, lengths[number]), self._colors(node, body)
                )
            except DamagedDataError as error:
                self._skip(node, error.cause)

    def _colors(self, node: Node, body: bytes) -> Array | None:
        try:
            return read_colors(body)
        except DamagedDataError as error:
            self._skip(node, f"its ground is left without its colours: {error.cause}")
            return None

    def _skip(self, node: Node, cause: str) -> None:
        self._install.skip(self._install.find(self.chunk_of(node)) or self._layer, cause)


def _read_layer(body: bytes) -> dict[int, Array]:
    reader = Reader(body, 1)
    nodes = reader.array(_NODE, reader.u32())
    levels = {}
    for level in range(FINEST_LEVEL + 1):
        places = nodes["position"].astype(np.int64) - (4**level - 1) // 3
        here = (places >= 0) & (places < 4**level)
        if here.any():
            chunks = np.zeros(4**level, np.uint64)
            chunks[places[here]] = nodes["id"][here]
            levels[level] = chunks.reshape(2**level, 2**level)
    return levels
