"""Terrain heights (LAND) for a set of cells."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ....geometry.tiles import SAMPLES, SPAN, TileIndex
from ....model import Array, Progress, Steps
from ..files.tables import field_tables
from ..install.load_order import LoadOrder
from .cells import ALL_QUADRANTS, CELL_METRES, MARKER, UNIT

SAMPLE_METRES = CELL_METRES / SPAN
UNITS_A_STEP = 8
_FIELD_SIZE = 4 + SAMPLES**2
_SQUARE = np.array([(0, 1), (SAMPLES, SAMPLES + 1)])[..., None]
_SOUTH, _NORTH = np.arange(SAMPLES) <= SPAN // 2, np.arange(SAMPLES) >= SPAN // 2
#: For each sample, the bits of the quadrants that it lies in or on.
_QUADRANTS_AT = np.outer(_SOUTH + 4 * _NORTH, _SOUTH + 2 * _NORTH).astype(np.uint8)


@dataclass(frozen=True)
class Land:
    """Heights in game units, kept as a base for each cell and a small integer for each sample."""

    grid: Array
    #: Each cell's LAND, as its plugin's position and its offset.
    records: Array
    #: NaN for a cell without terrain, as are its lowest and highest.
    bases: Array
    rises: Array
    lowest: Array
    highest: Array
    #: As in `cells.CELL`. A cell that hides all its land counts as one without.
    hidden: Array

    def only(self, rows: Array) -> "Land":
        return Land(*(getattr(self, column.name)[rows] for column in fields(self)))

    @cached_property
    def has_holes(self) -> Array:
        return self.known & (self.hidden > 0)

    def is_hidden(self, cells: Array, samples: Array) -> Array:
        """Which samples belong to no quadrant that is drawn."""
        return _QUADRANTS_AT.take(samples) & ~self.hidden.take(cells) == 0

    @cached_property
    def index(self) -> TileIndex:
        return TileIndex(self.grid)

    @cached_property
    def known(self) -> Array:
        return ~np.isnan(self.bases)

    def reaches(self, cells: Array) -> bool:
        """Whether any of these cells has terrain."""
        return bool(self.known[self.index.rows(cells)].any())

    def buries(self, cells: Array, bounds: Array) -> bool:
        """Whether all the terrain around a box in metres lies in these cells, is known and is above it."""
        (west, south, _), (east, north, top) = bounds.tolist()
        first_x, first_y = (math.floor(edge / SAMPLE_METRES + 1e-6) for edge in (west, south))
        last_x, last_y = (math.ceil(edge / SAMPLE_METRES - 1e-6) for edge in (east, north))
        squares = 0
        for row, (x, y) in zip(self.index.find(cells).tolist(), (cells * SPAN).tolist(), strict=True):
            left, right = max(first_x - x, 0), min(last_x - x, SPAN)
            bottom, upper = max(first_y - y, 0), min(last_y - y, SPAN)
            if left < right and bottom < upper:
                under = np.s_[bottom : upper + 1, left : right + 1]
                rise = int(self.rises[row][under].min()) * UNITS_A_STEP
                if row < 0 or not (_QUADRANTS_AT[under] & ~self.hidden[row]).all():
                    return False
                if not (self.bases[row] + rise) * UNIT >= top:
                    return False
                squares += (right - left) * (upper - bottom)
        return 0 < squares == (last_x - first_x) * (last_y - first_y)

    def rise_at(self, cells: Array, samples: Array) -> Array:
        """The height of samples above their cells' bases."""
        return self.rises.take(cells * SAMPLES**2 + samples) * np.float32(UNITS_A_STEP)

    def covers(self, levels: Array) -> Array:
        """Which cells lie wholly above a height of their own."""
        return (self.lowest >= levels) & ~self.has_holes

    def height_under(self, points: Array) -> Array:
        """The height of the terrain under points given in metres; NaN where there is none."""
        scaled = np.clip(points[:, :2] / CELL_METRES, -1e5, 1e5)
        heights = self._blend(scaled, (1e-5, 1e-5))
        # A point on a border belongs to whichever side has terrain.
        for nudge in ((-1e-5, -1e-5), (1e-5, -1e-5), (-1e-5, 1e-5)):
            pending = np.isnan(heights)
            if not pending.any():
                break
            heights[pending] = self._blend(scaled[pending], nudge)
        return heights

    def _blend(self, scaled: Array, nudge: tuple[float, float]) -> Array:
        corners = np.floor(scaled + nudge)
        cells, within = self.index.find(corners), (scaled - corners) * SPAN
        first = np.minimum(within.astype(np.int64), SPAN - 1)
        (east, north), sample = (within - first).T, first[:, 1] * SAMPLES + first[:, 0]
        around = self.rise_at(np.maximum(cells, 0), sample + _SQUARE)
        south_and_north = around[:, 0] + (around[:, 1] - around[:, 0]) * east
        rises = south_and_north[0] + (south_and_north[1] - south_and_north[0]) * north
        is_drawn = cells >= 0
        if self.has_holes.any():
            is_drawn &= ~self.is_hidden(cells, sample + _SQUARE).any(axis=(0, 1))
        return np.where(is_drawn, self.bases[cells] + rises, np.nan)


def read_land(
    order: LoadOrder, grid: Array, records: Array, hidden: Array, progress: Callable[[float], Progress]
) -> Steps[Land]:
    """Read the heights of cells.

    `records` gives for each cell its LAND's plugin position and offset, or -1 twice.
    """
    bases, lowest, highest = np.full((3, len(grid)), np.nan)
    rises = np.zeros((len(grid), SAMPLES, SAMPLES), np.int16)
    present = np.flatnonzero((records[:, 0] >= 0) & (hidden != ALL_QUADRANTS))
    positions, offsets = records[present].T
    for run, table in field_tables(order.plugins, positions, offsets, [b"VHGT"], large=True):
        rows, steps = present[run], table.values(b"VHGT", "i1", _FIELD_SIZE)
        with np.errstate(invalid="ignore"):
            stated = steps[:, :4].copy().view("<f4")[:, 0].astype(np.float64) * UNITS_A_STEP
        table.refuse(~(np.abs(stated) < MARKER), "its height is out of range or not a finite number")
        bases[rows] = np.where(table.has(b"VHGT"), stated, np.nan)
        steps[~table.is_sound] = 0
        rises[rows] = sums = _summed(steps[:, 4:])
        sums = sums.reshape(len(rows), -1)
        lowest[rows] = bases[rows] + sums.min(axis=1) * float(UNITS_A_STEP)
        highest[rows] = bases[rows] + sums.max(axis=1) * float(UNITS_A_STEP)
        yield progress(run.stop / len(present))
    return Land(grid, records, bases, rises, lowest, highest, hidden)


def _summed(steps: Array) -> Array:
    """Heights from their steps.

    Each row's first step is from the row before, and every other from the sample to its west.
    """
    sums = steps.astype(np.int16).reshape(-1, SAMPLES, SAMPLES)
    sums[..., 0] = sums[..., 0].cumsum(axis=1, dtype=np.int16)
    # A column at a time is quicker than `cumsum` along such short rows.
    for column in range(1, SAMPLES):
        sums[..., column] += sums[..., column - 1]
    return sums
