"""Terrain heights (LAND) for a set of cells."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.tiles import SAMPLES, SPAN, find_tiles
from ...model import Array, DamagedDataError, Progress, Steps
from .cells import CELL_METRES, MARKER
from .references import Stored

SAMPLE_METRES = CELL_METRES / SPAN
_UNITS_A_STEP = 8
_BASE = struct.Struct("<f")
_FIELD_SIZE = 4 + SAMPLES**2
_NO_HEIGHTS = np.float32(np.nan).tobytes() + bytes(SAMPLES**2)
_CELLS_A_STEP = 512


@dataclass(frozen=True)
class Land:
    """Heights in game units, kept as a base for each cell and a small integer for each sample."""

    grid: Array
    #: NaN for a cell without terrain, as are its lowest and highest.
    bases: Array
    rises: Array
    lowest: Array
    highest: Array

    @property
    def known(self) -> Array:
        return ~np.isnan(self.bases)

    def reaches(self, cells: Array) -> bool:
        """Whether any of these cells has terrain."""
        found = find_tiles(self.grid, cells)
        return bool(self.known[found[found >= 0]].any())

    def rise_at(self, cells: Array, samples: Array) -> Array:
        """The height of samples above their cells' bases."""
        return self.rises.take(cells * SAMPLES**2 + samples) * np.float32(_UNITS_A_STEP)

    def height_under(self, points: Array) -> Array:
        """The height of the terrain under points given in metres; NaN where there is none."""
        heights = np.full(len(points), np.nan)
        # A point on a border belongs to whichever side has terrain.
        for nudge in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
            pending = np.flatnonzero(np.isnan(heights))
            scaled = np.clip(points[pending, :2] / CELL_METRES, -1e5, 1e5)
            corners = np.floor(scaled + np.multiply(nudge, 1e-5)).astype(np.int64)
            cells = find_tiles(self.grid, corners)
            inside = cells >= 0
            heights[pending[inside]] = self._blend(cells[inside], (scaled - corners)[inside] * SPAN)
        return heights

    def _blend(self, cells: Array, within: Array) -> Array:
        first = np.clip(within.astype(np.int64), 0, SPAN - 1)
        (east, north), sample = (within - first).T, first[:, 1] * SAMPLES + first[:, 0]
        rows = [
            self.rise_at(cells, start) * (1 - east) + self.rise_at(cells, start + 1) * east
            for start in (sample, sample + SAMPLES)
        ]
        return self.bases[cells] + rows[0] * (1 - north) + rows[1] * north


def read_land(
    grid: Array, records: Sequence[Stored | None], progress: Callable[[float], Progress]
) -> Steps[Land]:
    count = len(records)
    bases, lowest, highest = np.full((3, count), np.nan)
    rises = np.zeros((count, SAMPLES, SAMPLES), np.int16)
    for start in range(0, count, _CELLS_A_STEP):
        batch = slice(start, start + _CELLS_A_STEP)
        if any(records[batch]):
            fields = np.frombuffer(b"".join(map(_height_field, records[batch])), np.uint8).reshape(
                -1, _FIELD_SIZE
            )
            bases[batch] = fields[:, :4].copy().view("<f4")[:, 0].astype(np.float64) * _UNITS_A_STEP
            # Each row's first step is from the row before, and every other from the sample to its west.
            sums = rises[batch]
            sums[:] = fields[:, 4:].view(np.int8).reshape(-1, SAMPLES, SAMPLES)
            sums[:, :, 0] = sums[:, :, 0].cumsum(axis=1)
            np.cumsum(sums, axis=2, out=sums)
            flat = sums.reshape(len(sums), -1)
            lowest[batch] = bases[batch] + flat.min(axis=1) * float(_UNITS_A_STEP)
            highest[batch] = bases[batch] + flat.max(axis=1) * float(_UNITS_A_STEP)
        yield progress(start / count)
    return Land(grid, bases, rises, lowest, highest)


def _height_field(record: Stored | None) -> bytes:
    if record is None:
        return _NO_HEIGHTS
    plugin, offset = record
    try:
        fields = plugin.field_list(offset, last=b"VHGT")
        if not fields or fields[-1][0] != b"VHGT":
            return _NO_HEIGHTS
        field = fields[-1][1]
        if len(field) < _FIELD_SIZE:
            raise DamagedDataError(f"its VHGT holds {len(field)} bytes of {_FIELD_SIZE}")
        if not abs(_BASE.unpack_from(field)[0]) * _UNITS_A_STEP < MARKER:
            raise DamagedDataError("its height is out of range or not a finite number")
    except DamagedDataError as error:
        plugin.skip(error, offset)
        return _NO_HEIGHTS
    return field[:_FIELD_SIZE]
