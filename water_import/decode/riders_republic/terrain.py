"""The terrain's quadtree of tiles: which to decode around some water, and heights from them."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from ...model import Array, DamagedDataError, Progress, Steps, WaterError, finish
from ..anvil import class_id
from ..binary import Reader
from .colors import read_colors
from .heights import TILE_CELLS, read_heights
from .install import Entry, Install

WORLD_SIDE = 16384
WORLD_CORNER = -8192
FINEST_LEVEL = 8

#: Metres of ground around the water: enough for a view, or for the banks alone.
WIDE_MARGIN, NARROW_MARGIN = 192, 32
#: Vertices that the default spacing may give. A spacing under 2 m is chosen only while it is quick.
VERTEX_BUDGET, FINE_VERTEX_BUDGET = 2_800_000, 1_400_000
MAX_VERTICES = 12_000_000

_BLOCK_SIDE = 32
_NODE = np.dtype(
    {"names": ["position", "id"], "formats": ["<u4", "<u8"], "offsets": [12, 17], "itemsize": 25}
)


def spacing_at(level: int) -> float:
    return WORLD_SIDE / TILE_CELLS / 2**level


@dataclass(frozen=True)
class Plan:
    """The ground to make: a level of the tree, and the square blocks of the map that are wanted."""

    level: int
    #: The TNLChunk of each tile, by row and column; 0 where there is none.
    chunks: Array
    blocks: Array
    layer: Entry
    #: The finest level that is stored, and its TNLChunks.
    finest: tuple[int, Array]

    @property
    def spacing(self) -> float:
        return spacing_at(self.level)

    @property
    def cells_per_block(self) -> int:
        return TILE_CELLS * 2**self.level // len(self.blocks)

    @property
    def vertices(self) -> int:
        """At most, since it counts no vertex as shared between blocks."""
        blocks = self.blocks
        rim = (blocks[1:] != blocks[:-1]).sum() + (blocks[:, 1:] != blocks[:, :-1]).sum()
        return int(blocks.sum() * self.cells_per_block**2 + rim * self.cells_per_block)

    @property
    def tiles(self) -> Array:
        side = 2**self.level
        return np.argwhere(self.blocks.reshape(side, -1, side, len(self.blocks) // side).any(axis=(1, 3)))


def terrain_levels(install: Install) -> tuple[Entry | None, dict[int, Array]]:
    """The entry that lists the tiles, and the TNLChunks of each level that has any."""
    layers = install.entries_of_type(class_id("TerrainNodeLayer"))
    return (layers[0], install.read(layers[0], _read_layer) or {}) if layers else (None, {})


def plan_ground(install: Install, boxes: Array, spacing: float) -> Plan | None:
    """Ground around boxes (n, 2, 2 or 3), at the stored spacing nearest to `spacing`; 0 chooses by size."""
    layer, levels = terrain_levels(install)
    if not layer:
        install.report.warn("the forges hold no terrain, so the water's depth is assumed", install.folder)
    if not layer or not levels:
        return None
    order = sorted(levels, reverse=True)
    finest = order[0], levels[order[0]]
    if spacing:
        order = [min(order, key=lambda level: abs(math.log(spacing_at(level) / spacing)))]
    near = {margin: _blocks_near(boxes, margin) for margin in (WIDE_MARGIN, NARROW_MARGIN)}
    for level in order:
        is_fine = spacing_at(level) < 2 and not spacing and level != order[-1]
        for margin in (WIDE_MARGIN,) if is_fine else (WIDE_MARGIN, NARROW_MARGIN):
            plan = Plan(level, levels[level], _listed(near[margin], levels[level]), layer, finest)
            if plan.vertices <= (FINE_VERTEX_BUDGET if is_fine else VERTEX_BUDGET):
                return plan
    if plan.vertices > MAX_VERTICES:
        raise WaterError(
            f"ground every {plan.spacing:g} m around this water has {plan.vertices:,} vertices, over the "
            f"limit of {MAX_VERTICES:,}; choose a region or a wider ground spacing"
        )
    return plan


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


def _blocks_near(boxes: Array, margin: float) -> Array:
    count = WORLD_SIDE // _BLOCK_SIDE
    low = np.floor((boxes[:, 0, :2] - margin - WORLD_CORNER) / _BLOCK_SIDE)
    high = np.ceil((boxes[:, 1, :2] + margin - WORLD_CORNER) / _BLOCK_SIDE)
    blocks = np.zeros((count, count), bool)
    for left, bottom, right, top in np.clip(np.hstack([low, high]), 0, count).astype(int).tolist():
        blocks[bottom:top, left:right] = True
    return blocks


def _listed(blocks: Array, chunks: Array) -> Array:
    """The blocks that have a tile, merged where one cell is wider than a block."""
    count = min(len(blocks), len(chunks) * TILE_CELLS)
    merged = blocks.reshape(count, -1, count, len(blocks) // count).any(axis=(1, 3))
    per_tile = count // len(chunks)
    return merged & (chunks != 0).repeat(per_tile, axis=0).repeat(per_tile, axis=1)


@dataclass(frozen=True)
class Terrain:
    install: Install
    plan: Plan
    #: Each tile's number in `heights`, by row and column. Number 0 is all NaN, and stands for no ground.
    numbers: Array
    heights: Array
    #: Each tile's sRGB bytes, by its number. A tile that has none is left out.
    colors: dict[int, Array]

    def heights_at(self, points: Array) -> Array:
        """The height of the ground's triangles under points of the world; NaN where there is none."""
        cells = len(self.numbers) * TILE_CELLS
        x, y = ((points[:, axis] - WORLD_CORNER) / self.plan.spacing for axis in (0, 1))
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
        level, chunks = self.plan.finest
        if level == self.plan.level:
            return False
        middle = points[np.abs(points - points.mean(axis=0)).sum(axis=1).argmin()]
        blocks = _listed(_blocks_near(np.array([[middle, middle]]), 1e-3), chunks)
        fine = finish(
            decode_terrain(self.install, replace(self.plan, level=level, chunks=chunks, blocks=blocks))
        )
        return bool((fine.depths_at(points) > 0).any())

    def lower_to(self, points: Array) -> None:
        """Bring the four corners of the cell under each point down to its height, where they are higher."""
        last = len(self.numbers) * TILE_CELLS
        columns, rows = (
            ((points[:, :2] - WORLD_CORNER) / self.plan.spacing).clip(0, last - 1).astype(np.int64).T
        )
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


def decode_terrain(install: Install, plan: Plan) -> Steps[Terrain]:
    tiles = plan.tiles.tolist()
    numbers = np.zeros(plan.chunks.shape, np.intp)
    heights = np.full((len(tiles) + 1, TILE_CELLS + 1, TILE_CELLS + 1), np.nan, np.float32)
    colors = {}
    parse = partial(_read_tile, level=plan.level)
    for number, (row, column) in enumerate(tiles, 1):
        yield Progress(number / len(tiles), "Decoding terrain")
        chunk = int(plan.chunks[row, column])
        entry = install.find(chunk)
        if (tile := install.load(chunk, "TNLChunk", parse, plan.layer, entry)) and entry:
            numbers[row, column], (heights[number], body) = number, tile
            try:
                if (own := read_colors(body)) is not None:
                    colors[number] = own
            except DamagedDataError as error:
                install.skip(entry, f"its ground is left without its colours: {error.cause}")
    return Terrain(install, plan, numbers, heights, colors)


def _read_tile(body: bytes, level: int) -> tuple[Array, bytes]:
    return read_heights(body, level), body
