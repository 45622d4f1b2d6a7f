"""The heights and colours of distant tiles. Heights are LAND's, since the games' own meshes can be stale."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from ....geometry.tiles import SAMPLES, SPAN
from ....model import Array
from ....model.color import LINEAR_OF_BYTE, srgb_of
from ...distance import TILE_CELLS, Tile, TileData, is_seen, resized
from ..water.cell_table import CellTable
from ..water.cells import UNIT
from ..water.context import Context
from ..water.ground_layers import Palette
from ..water.land import UNITS_A_STEP
from ..water.land_paint import read_paint
from .tile_files import TileFiles, in_cells

_BRIGHTEST = 0.85
_TILES_COMPARED = 4
_LEAST_DRY_SAMPLES = 50


class LandTiles:
    def __init__(
        self, context: Context, world: CellTable, seas: Array, floor: float, sea: float, files: TileFiles
    ) -> None:
        """`seas` is the sea's height in each of the world's cells, and `sea` where there is no cell.

        `floor` is the land's height where there is no LAND. All are in game units, and NaN for none.
        """
        self._context, self._land = context, world.land
        self._seas, self._floor = np.append(seas, [sea]), floor
        self._palette = Palette(context)
        self._picture, self._relief = files.picture, cache(self._read_relief)
        self._tone = np.arange(256, dtype=np.uint8)[:, None].repeat(3, axis=1)

    def match_colors(self, tiles: Sequence[Tile]) -> None:
        """Scale the game's pictures to the painted ground's colours, as the first dry tiles have them."""
        painted, baked, compared = np.zeros(3), np.zeros(3), list[Tile]()
        for tile in tiles:
            if len(compared) == _TILES_COMPARED or (compared and tile.side > compared[0].side):
                break
            if not (relief := self._relief(tile)) or (picture := self._picture(tile)) is None:
                continue
            is_dry = ~np.isnan(relief.heights) & ~(relief.heights <= relief.sea)
            if is_dry.sum() >= _LEAST_DRY_SAMPLES and (colors := self._paint(tile)) is not None:
                painted += colors[is_dry].sum(axis=0)
                baked += LINEAR_OF_BYTE[resized(picture, TILE_CELLS + 1)[is_dry]].sum(axis=0)
                compared.append(tile)
        if baked.all():
            self._tone = _bytes_of(np.minimum(LINEAR_OF_BYTE[:, None] * painted / baked, _BRIGHTEST))

    def read(self, tile: Tile) -> TileData | None:
        if not (relief := self._relief(tile)):
            return None
        if (picture := self._picture(tile)) is not None:
            return relief._replace(colors=self._tone[picture, np.arange(3)])
        colors = self._paint(tile)
        return relief._replace(colors=None if colors is None else _bytes_of(colors))

    def _rows(self, tile: Tile, margin: int = 0) -> Array:
        """The rows of a tile's cells, as a square with the south first; -1 for none."""
        west, south, side = in_cells(tile)
        y, x = np.mgrid[-margin : side + margin, -margin : side + margin]
        return self._land.index.find(np.dstack([x + west, y + south]))

    def _read_relief(self, tile: Tile) -> TileData | None:
        """A tile's heights, or None if no land shows.

        A sample on a border belongs to the cell that has land.
        """
        land, rows = self._land, self._rows(tile, 1)
        is_known = (rows >= 0) & land.known[rows]
        tops = np.where(is_known, land.highest[rows], np.nan) * UNIT
        if not is_seen(tops, self._seas[rows] * UNIT)[1:-1, 1:-1].any():
            return None
        along = SPAN + np.arange(TILE_CELLS + 1) * (len(rows) - 2) * SPAN // TILE_CELLS
        heights = np.full((TILE_CELLS + 1,) * 2, np.nan)
        own = rows[np.ix_(along // SPAN, along // SPAN)]
        for nudge_y, nudge_x in product((0, 1), repeat=2):
            y, x = np.nonzero(np.isnan(heights))
            north, east = (along[y] - nudge_y) // SPAN, (along[x] - nudge_x) // SPAN
            cells, samples = rows[north, east], (along[y] - north * SPAN) * SAMPLES + along[x] - east * SPAN
            found = land.bases[cells] + land.rises.take(cells * SAMPLES**2 + samples) * float(UNITS_A_STEP)
            heights[y, x] = np.where(is_known[north, east] & ~land.is_hidden(cells, samples), found, np.nan)
        heights[np.isnan(heights) & ((own < 0) | (land.hidden[own] == 0))] = self._floor
        return TileData(
            (heights * UNIT).astype(np.float32), None, (self._seas[own] * UNIT).astype(np.float32)
        )

    def _paint(self, tile: Tile) -> Array | None:
        """Linear colours at the tile's samples; None where nothing is known of them."""
        land, rows = self._land, self._rows(tile)
        divisions, tops = TILE_CELLS // len(rows), land.highest[rows] * UNIT
        y, x = np.nonzero((rows >= 0) & is_seen(tops, self._seas[rows] * UNIT))
        cells, is_blank = np.zeros((len(y), divisions + 1, divisions + 1, 3), np.float32), True
        for run, paint in read_paint(self._context.order, land.records[rows[y, x]], divisions):
            is_blank &= paint.is_blank
            cells[run] = paint.colors(self._palette.color) * paint.tint
        if is_blank and not self._palette.has_default:
            return None
        blocks = np.full((len(rows), len(rows), *cells.shape[1:]), cells.mean(axis=(0, 1, 2)))
        blocks[y, x] = cells
        cell = np.minimum(np.arange(TILE_CELLS + 1) // divisions, len(rows) - 1)
        sample = np.arange(TILE_CELLS + 1) - cell * divisions
        return blocks[cell[:, None], cell, sample[:, None], sample]


def _bytes_of(linear: Array) -> Array:
    return np.rint(srgb_of(linear) * 255).astype(np.uint8)
