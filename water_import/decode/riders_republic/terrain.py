"""The near ground: which tiles to decode around some water, and heights from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from ...model import Array, Selection, Steps, WaterError, finish
from ...model.report import Area
from .areas import BLOCK_SIDE, NARROW_MARGIN, WIDE_MARGIN, WORLD_CORNER, blocks_of, fitted, merged, widened
from .heights import TILE_CELLS
from .tiles import Node, Tiles, spacing_at

#: Vertices that the default spacing may give. A spacing under 2 m is chosen only while it is quick.
VERTEX_BUDGET, FINE_VERTEX_BUDGET = 2_800_000, 1_400_000
MAX_VERTICES = 12_000_000


@dataclass(frozen=True)
class Plan:
    """The ground to make: a level of the tree, and the square blocks of the map that are wanted."""

    level: int
    blocks: Array
    #: The rectangles that those blocks fill, if they were made to fill some.
    areas: list[Area]

    @property
    def spacing(self) -> float:
        return spacing_at(self.level)

    @property
    def cells_per_block(self) -> int:
        return TILE_CELLS * 2**self.level // len(self.blocks)

    @property
    def vertices(self) -> int:
        """An upper bound on the ground's vertices, which counts none as shared between blocks."""
        blocks = self.blocks
        rim = (blocks[1:] != blocks[:-1]).sum() + (blocks[:, 1:] != blocks[:, :-1]).sum()
        return int(blocks.sum() * self.cells_per_block**2 + rim * self.cells_per_block)

    @property
    def nodes(self) -> list[Node]:
        side = 2**self.level
        is_wanted = self.blocks.reshape(side, -1, side, len(self.blocks) // side).any(axis=(1, 3))
        return [Node(self.level, *place) for place in np.argwhere(is_wanted).tolist()]


def plan_ground(tiles: Tiles, boxes: Array, selection: Selection) -> Plan:
    """Ground around boxes (n, 2, 2 or 3), at the stored spacing nearest to the one asked for, or by size.

    Distant land can only meet straight edges, so with it the ground fills a few rectangles.
    """

    @cache
    def near(margin: float, side: float) -> tuple[Array, list[Area]]:
        rectangles = widened(boxes, margin, side)
        areas = merged(rectangles) if selection.horizon else []
        return blocks_of(np.array(areas) if areas else rectangles), areas

    order, spacing = sorted(tiles.levels, reverse=True), selection.ground_spacing
    if spacing:
        order = [min(order, key=lambda level: abs(math.log(spacing_at(level) / spacing)))]
    for level in order:
        is_fine = spacing_at(level) < 2 and not spacing and level != order[-1]
        for margin in (WIDE_MARGIN,) if is_fine else (WIDE_MARGIN, NARROW_MARGIN):
            blocks, areas = near(margin, max(BLOCK_SIDE, spacing_at(level)))
            listed = _listed(blocks, tiles.levels[level])
            plan = Plan(level, listed, fitted(areas, listed))
            if plan.vertices <= (FINE_VERTEX_BUDGET if is_fine else VERTEX_BUDGET):
                return plan
    if plan.vertices > MAX_VERTICES:
        raise WaterError(
            f"ground every {plan.spacing:g} m around this water has {plan.vertices:,} vertices, over the "
            f"limit of {MAX_VERTICES:,}; choose a region or a wider ground spacing"
        )
    return plan


def _listed(blocks: Array, chunks: Array) -> Array:
    """The blocks that have a tile, merged where one cell is wider than a block."""
    count = min(len(blocks), len(chunks) * TILE_CELLS)
    merged = blocks.reshape(count, -1, count, len(blocks) // count).any(axis=(1, 3))
    per_tile = count // len(chunks)
    return merged & (chunks != 0).repeat(per_tile, axis=0).repeat(per_tile, axis=1)


@dataclass(frozen=True)
class Terrain:
    """Tiles of one level, as one surface."""

    tiles: Tiles
    level: int
    #: Each tile's number in `heights`, by row and column. Number 0 is all NaN, and stands for no ground.
    numbers: Array
    heights: Array
    #: Each tile's sRGB bytes, by its number. A tile that has none is left out.
    colors: dict[int, Array]

    @property
    def spacing(self) -> float:
        return spacing_at(self.level)

    def heights_at(self, points: Array) -> Array:
        """The height of the ground's triangles under points of the world; NaN where there is none."""
        cells = len(self.numbers) * TILE_CELLS
        x, y = ((points[:, axis] - WORLD_CORNER) / self.spacing for axis in (0, 1))
        column, row = (np.clip(along, 0, cells - 1).astype(np.intp) for along in (x, y))
        x, y = x - column, y - row
        tile = self.numbers[row // TILE_CELLS, column // TILE_CELLS] * (
            (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)
        )
        side, samples = TILE_CELLS + 1, self.heights.ravel()
        first = (tile * side + row % TILE_CELLS) * side + column % TILE_CELLS
        low, middle, high = (
            samples[first],
            samples[first + np.where(x > y, 1, side)],
            samples[first + side + 1],
        )
        return low + (middle - low) * np.maximum(x, y) + (high - middle) * np.minimum(x, y)

    def depths_at(self, points: Array) -> Array:
        """How far points of the world lie above the ground."""
        return (points[:, 2] - self.heights_at(points)).astype(np.float32)

    def finest_shows(self, points: Array) -> bool:
        """Whether any point lies above the finest stored ground. One tile is decoded, amid the points."""
        if (level := max(self.tiles.levels)) == self.level:
            return False
        x, y, _ = points[np.abs(points - points.mean(axis=0)).sum(axis=1).argmin()]
        return bool(
            (finish(terrain_of(self.tiles, level, [Node.at(level, x, y)])).depths_at(points) > 0).any()
        )

    def lower_to(self, points: Array) -> None:
        """Bring the four corners of the cell under each point down to its height, where they are higher."""
        last = len(self.numbers) * TILE_CELLS
        columns, rows = ((points[:, :2] - WORLD_CORNER) / self.spacing).clip(0, last - 1).astype(np.int64).T
        upwards = points[:, 2].argsort()
        lowest = upwards[np.unique((rows * last + columns)[upwards], return_index=True)[1]]
        rows, columns, levels = rows[lowest], columns[lowest], points[lowest, 2]
        for up, right, below, before in product((0, 1), repeat=4):
            # A sample on a tile's border is also stored in the tiles below and before it.
            tile_rows, tile_columns = (
                ((along - back) // TILE_CELLS).clip(0, len(self.numbers) - 1)
                for along, back in ((rows + up, below), (columns + right, before))
            )
            samples = (
                self.numbers[tile_rows, tile_columns],
                rows + up - tile_rows * TILE_CELLS,
                columns + right - tile_columns * TILE_CELLS,
            )
            self.heights[samples] = np.minimum(self.heights[samples], levels)


def terrain_of(tiles: Tiles, level: int, nodes: Sequence[Node]) -> Steps[Terrain]:
    yield from tiles.decode(nodes)
    numbers = np.zeros((2**level, 2**level), np.intp)
    heights = np.full((len(nodes) + 1, TILE_CELLS + 1, TILE_CELLS + 1), np.nan, np.float32)
    colors = {}
    for number, node in enumerate(nodes, 1):
        if tile := tiles[node]:
            numbers[node.row, node.column], heights[number] = number, tile.heights
            if tile.colors is not None:
                colors[number] = tile.colors
    return Terrain(tiles, level, numbers, heights, colors)
