"""What LAND records say of their ground's textures and vertex colours, for many cells at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ....geometry.columns import runs
from ....geometry.tiles import SAMPLES, SPAN
from ....model import Array
from ....model.color import LINEAR_OF_BYTE
from ....model.looks.ground import Color
from ..files.records import tag_number
from ..files.tables import FieldTable, field_tables
from ..install.load_order import LoadOrder

#: A cell is painted as four quadrants that share their edges, from south-west to north-east by rows.
_QUADRANT_SIDE = SPAN // 2 + 1
_POINT_SIZE = 8
_LOST = "so its ground is left unpainted"


@dataclass(frozen=True)
class LandPaint:
    """The paint of some cells on a square grid of their samples, the southern row first."""

    #: One entry for each texture of each cell, by ascending cell. A key is an LTEX's, or 0 for the default.
    cells: Array
    keys: Array
    #: (entries, n, n). A cell's shares sum to 1.
    shares: Array
    #: Linear (cells, n, n, 3). It multiplies the colour.
    tint: Array

    def colors(self, color_of: Callable[[int], Color]) -> Array:
        """The linear colours (cells, n, n, 3) without the tint, given each texture's mean."""
        keys, kinds = np.unique(self.keys, return_inverse=True)
        means = np.array([color_of(key) for key in keys.tolist()], np.float32)[kinds, None, None]
        return np.add.reduceat(
            self.shares[..., None] * means, np.flatnonzero(np.diff(self.cells, prepend=-1))
        )

    @property
    def is_blank(self) -> bool:
        return not self.keys.any() and self.tint.min() == 1


def read_paint(order: LoadOrder, lands: Array, divisions: int) -> Iterator[tuple[slice, LandPaint]]:
    """Read the layers that are painted on cells.

    `lands` holds each LAND's plugin position and offset. A side is divided at least twice.
    """
    step = SPAN // divisions
    for run, table in field_tables(order.plugins, lands[:, 0], lands[:, 1], [b"VCLR"], large=True):
        tint = table.values(b"VCLR", "u1", 3 * SAMPLES**2).reshape(-1, SAMPLES, SAMPLES, 3)[:, ::step, ::step]
        cells, keys, shares = _shares(order, lands[run, 0], table, step)
        tint[~table.has(b"VCLR")] = 255
        yield run, LandPaint(cells, keys, shares, LINEAR_OF_BYTE[tint])


def _shares(order: LoadOrder, positions: Array, table: FieldTable, step: int) -> tuple[Array, Array, Array]:
    """Work out each texture's share of each cell.

    Opacities are shares and not coats of paint: a quadrant's base has what its layers leave.
    """
    count, side = len(positions), SPAN // 2 // step + 1
    rows, tags, sizes, starts = table.every_field()
    is_base, is_layer = tags == tag_number(b"BTXT"), tags == tag_number(b"ATXT")
    keys, quadrants = order.keys_of(positions[rows], table.words[starts]), table.words[starts + 4] & 0xFF
    is_odd = (is_base | is_layer) & ((sizes < 5) | (quadrants > 3))
    table.refuse(
        np.isin(np.arange(count), rows[is_odd]), f"a texture names none of the four quadrants, {_LOST}"
    )
    layers, places, opacities = _points(table, rows, tags, sizes, starts)
    is_stray = (places >= _QUADRANT_SIDE**2) | ~np.isfinite(opacities)
    cause = f"its VTXT holds a point outside the quadrant, or no finite number, {_LOST}"
    table.refuse(np.isin(np.arange(count), rows[layers[is_stray]]), cause)

    is_sound = table.is_sound[rows]
    bases = np.zeros((count, 4), np.int64)
    bases[rows[is_base & is_sound], quadrants[is_base & is_sound]] = keys[is_base & is_sound]
    is_layer &= is_sound
    pairs = np.r_[
        (np.arange(count, dtype=np.int64)[:, None] << 48 | bases).ravel(), (rows << 48 | keys)[is_layer]
    ]
    pairs, entries = np.unique(pairs, return_inverse=True)
    entry_of_field = np.zeros(len(rows), np.int64)
    entry_of_field[is_layer] = entries[4 * count :]

    y, x = np.divmod(places, _QUADRANT_SIDE)
    kept = is_sound[layers] & ((y | x) & (step - 1) == 0)
    layers, y, x = layers[kept], y[kept] // step, x[kept] // step
    at = ((entry_of_field[layers] * 4 + quadrants[layers]) * side + y) * side + x
    shares = np.bincount(at, opacities[kept].clip(0, 1), len(pairs) * 4 * side**2).astype(np.float32)
    shares, cells = shares.reshape(-1, 4, side, side), pairs >> 48
    totals = np.add.reduceat(shares, cells.searchsorted(np.arange(count)))
    shares /= np.maximum(totals, 1)[cells]
    shares[entries[: 4 * count].reshape(-1, 4), np.arange(4)] += np.maximum(1 - totals, 0)
    is_used = shares.any(axis=(1, 2, 3))
    return cells[is_used], pairs[is_used] & (1 << 48) - 1, _joined(shares[is_used])


def _points(table: FieldTable, rows: Array, tags: Array, sizes: Array, starts: Array) -> tuple[Array, ...]:
    """Every painted point: the field (ATXT) that names its layer, its place in the quadrant, its opacity."""
    layers = np.maximum.accumulate(np.where(tags == tag_number(b"ATXT"), np.arange(len(tags)), -1))
    lists = np.flatnonzero((tags == tag_number(b"VTXT")) & (layers >= 0) & (rows[layers] == rows))
    owners, numbers = runs(sizes[lists] // _POINT_SIZE)
    at = starts[lists][owners] + _POINT_SIZE * numbers
    return layers[lists][owners], table.words[at] & 0xFFFF, table.words[at + 4].view("<f4")


def _joined(quadrants: Array) -> Array:
    """Whole cells from their quadrants. A point on an edge between them is the mean of theirs."""
    half = quadrants.shape[-1] - 1
    cells = np.zeros((len(quadrants), 2 * half + 1, 2 * half + 1), np.float32)
    for quadrant, (y, x) in enumerate(((0, 0), (0, half), (half, 0), (half, half))):
        cells[:, y : y + half + 1, x : x + half + 1] += quadrants[:, quadrant]
    cells[:, half] /= 2
    cells[:, :, half] /= 2
    return cells
