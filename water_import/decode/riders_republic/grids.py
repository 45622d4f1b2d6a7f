"""The grids whose cells list what stands in each part of the map."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...model import Array, DamagedDataError
from ..anvil import class_id
from ..binary import Reader
from .areas import WORLD_CORNER, WORLD_SIDE
from .install import Entry, Install

#: The third grid, `LongRange`, is the far view.
NEAR_GRIDS = ("GRN_Template_TerrainWorldSmall", "ShortRange")

_MOST_LEVELS = 11
_CELL = np.dtype({"names": ["block"], "formats": ["<u8"], "offsets": [13], "itemsize": 21})
_REFERENCE = np.dtype({"names": ["id"], "formats": ["<u8"], "offsets": [2], "itemsize": 10})


class Grid(NamedTuple):
    entry: Entry
    #: For each level, the finest first: each cell's GridCellDataBlock by row and column, or 0.
    levels: list[Array]

    @property
    def blocks(self) -> Array:
        """The id of each cell's block, in the order of the cells' numbers."""
        return np.concatenate([level.ravel() for level in self.levels])

    def blocks_in(self, areas: Sequence[Sequence[float]]) -> Iterator[int]:
        """The ids of the blocks whose cells overlap the areas.

        The last level is left out, since its one cell holds only world-wide things.
        """
        for level in self.levels[:-1]:
            cells = np.floor((np.reshape(areas, (-1, 4)) - WORLD_CORNER) * len(level) / WORLD_SIDE)
            is_wanted = np.zeros(level.shape, bool)
            for west, south, east, north in (cells + np.array([0, 0, 1, 1])).clip(0, len(level)).astype(int):
                is_wanted[south:north, west:east] = True
            yield from level[is_wanted & (level != 0)].tolist()


def find_grids(install: Install, names: Sequence[str]) -> dict[str, Grid]:
    """The newest sound copy of each of the named grids."""
    grids: dict[str, Grid] = {}
    for entry in install.entries_of_type(class_id("GridPartition")):
        name = entry.name.rpartition(" - ")[2]
        if name in names and name not in grids and (levels := install.read(entry, read_partition)):
            grids[name] = Grid(entry, levels)
    return grids


def listed_in(install: Install, grid: Grid, block: int) -> list[int]:
    """The ids that a cell lists."""
    return install.load(block, "GridCellDataBlock", read_block, grid.entry) or []


def read_partition(body: bytes) -> list[Array]:
    reader = Reader(body, 1)
    count = reader.u32()
    if not 0 < count <= _MOST_LEVELS:
        raise DamagedDataError(f"the grid claims {count} levels; the limit is {_MOST_LEVELS}")
    sides = [1 << level for level in reversed(range(count))]
    ends = np.cumsum(np.square(sides))
    blocks = reader.array(_CELL, reader.u32())["block"]
    if len(blocks) != ends[-1]:
        raise DamagedDataError(f"the grid has {len(blocks)} cells, but its {count} levels need {ends[-1]}")
    return [cells.reshape(side, side) for cells, side in zip(np.split(blocks, ends), sides, strict=False)]


def read_block(body: bytes) -> list[int]:
    reader = Reader(body, 1)
    return list(filter(None, reader.array(_REFERENCE, reader.u32())["id"].tolist()))
