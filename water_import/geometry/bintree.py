"""Which samples of square grids a surface needs, and the right triangles over them.

A tile of 2^k cells a side is two triangles, and each is halved on its long side, again and again. So every
sample but the corners is the middle of a *diamond*: the two triangles that it halves. A sample may go when
all finer ones in its diamond have gone, and the two triangles are near enough to every sample in them.

Arrays have a row for each sample of a tile, `y * (cells + 1) + x`, and a column for each tile.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..model import Array

#: So many samples at once stay in the processor's cache.
_SAMPLES_AT_ONCE = 150_000


class _Level(NamedTuple):
    """Diamonds of one size and turn. What reaches over the tile's border is mirrored back into it."""

    middles: Array
    #: The two ends of each long side, the two right-angled corners, and the four next finer middles.
    ends: Array
    apexes: Array
    children: Array
    #: The samples inside each diamond, and how far each moves when the middle moves by 1.
    inside: Array
    weights: Array


class Bintree:
    def __init__(self, cells: int) -> None:
        self.cells = cells
        y, x = np.divmod(np.arange((cells + 1) ** 2), cells + 1)
        self.places = np.column_stack([x, y])
        self.on_border = (self.places % cells == 0).any(axis=1)
        self.corners = np.flatnonzero((self.places % cells == 0).all(axis=1))
        self._levels: list[_Level] = []
        in_cells = self.places[(self.places < cells).all(axis=1)] + 0.5
        halves = [self._halves(in_cells, _diagonals(in_cells, 0.5))]
        middles = [np.full(len(halves[0]), -1)]
        for size in (1 << power for power in range(cells.bit_length() - 1)):
            odd = self.places % (2 * size) == size
            on_sides = odd.any(axis=1) & (self.places % (2 * size) == 0).any(axis=1)
            in_squares = self.places[odd.all(axis=1)]
            for places, reach in (
                (self.places[on_sides], odd[on_sides] * size),
                (in_squares, _diagonals(in_squares, size)),
            ):
                self._levels.append(self._level(places, reach, size))
                halves.append(self._halves(places, reach))
                middles.append(halves[-1][:, 1:].sum(axis=1) // 2)
        #: Every triangle that can occur, anticlockwise from its right angle.
        self.triangles = np.concatenate(halves)
        #: The sample that halves each of those, or -1 for the smallest.
        self.middles = np.concatenate(middles)

    def _samples(self, places: Array) -> Array:
        mirrored = self.cells - np.abs(self.cells - np.abs(places))
        return (mirrored[..., 1] * (self.cells + 1) + mirrored[..., 0]).astype(np.intp)

    def _halves(self, middles: Array, reach: Array) -> Array:
        """The triangles on both sides of long sides that run from `middles - reach` to `middles + reach`."""
        middles, reach = np.concatenate([middles, middles]), np.concatenate([reach, -reach])
        corners = np.stack([middles + _turned(reach), middles - reach, middles + reach], axis=1)
        return self._samples(corners[((corners >= 0) & (corners <= self.cells)).all(axis=(1, 2))])

    def _level(self, middles: Array, reach: Array, size: int) -> _Level:
        across = _turned(reach)
        offsets = np.mgrid[-size : size + 1, -size : size + 1].reshape(2, -1).T
        is_square = reach[0].all()
        weights = 1 - (np.abs(offsets).max(axis=1) if is_square else np.abs(offsets).sum(axis=1)) / size
        # The smallest diamonds have no children, and name themselves.
        to_child, to_other = ((reach + sign * across) * (size > 1 or is_square) / 2 for sign in (1, -1))
        return _Level(
            self._samples(middles),
            self._samples(np.stack([middles - reach, middles + reach])),
            self._samples(np.stack([middles - across, middles + across])),
            self._samples(middles + np.stack([to_child, -to_child, to_other, -to_other])),
            self._samples(middles + offsets[weights > 0, None]),
            weights[weights > 0, None, None].astype(np.float32),
        )

    def excess(self, values: Array, tolerances: Array) -> Array:
        """For each sample, the worst error in its diamond without it, in tolerances.

        A value of NaN means that the tile has no such sample.
        """
        excess = np.zeros(values.shape, np.float32)
        at_once = max(_SAMPLES_AT_ONCE // len(values), 1)
        for first in range(0, values.shape[1], at_once):
            tiles = np.s_[:, first : first + at_once]
            part = np.ascontiguousarray(values[tiles])
            strictness = np.where(np.isnan(part), 0, 1 / np.maximum(tolerances[tiles], 1e-12))
            strictness, errors = strictness.astype(np.float32), np.zeros(part.shape, np.float32)
            for level in self._levels:
                sag = (part[level.ends[0]] + part[level.ends[1]]) / 2 - part[level.middles]
                moved = errors[level.inside] + level.weights * np.where(np.isnan(sag), 0, sag).astype("f4")
                errors[level.inside] = moved
                excess[tiles][level.middles] = (np.abs(moved) * strictness[level.inside]).max(axis=0)
        return excess

    def orphans(self, present: Array) -> Array:
        """The samples that cannot go, since a corner of their diamond is missing."""
        orphans = np.zeros_like(present)
        for level in self._levels:
            orphans[level.middles] = ~(present[level.ends].all(axis=0) & present[level.apexes].all(axis=0))
        return orphans & present

    def settled(self, excess: Array, ids: Array) -> Array:
        """Raise each sample's excess to that of all which need it, in its own tile and in the others.

        Whatever limit is then set, the samples over it make a mesh without cracks. The `ids` of the samples
        on the border tell which are one vertex; -1 is none.
        """
        excess = excess.copy()
        excess[self.corners] = np.inf
        vertices, shared = np.unique(ids[self.on_border], return_inverse=True)
        shared = shared.reshape(-1, ids.shape[1])
        tiles = np.arange(ids.shape[1])
        while len(tiles):
            part = excess[:, tiles]
            for level in self._levels:
                part[level.middles] = np.maximum(part[level.middles], part[level.children].max(axis=0))
            excess[:, tiles] = part
            border, most = excess[self.on_border], np.zeros(len(vertices), np.float32)
            np.maximum.at(most, shared, border)
            most[vertices < 0] = 0
            excess[self.on_border] = np.maximum(border, most[shared])
            tiles = np.flatnonzero((most[shared] > border).any(axis=0))
        return excess

    def triangles_over(self, kept: Array, gone: Array, smallest: bool) -> tuple[Array, Array]:
        """The samples (n, 3) and tile of each triangle whose right angle is kept and whose middle is gone.

        `smallest` adds those that have no middle.
        """
        gone = np.vstack([gone, np.full(gone.shape[1], smallest)])
        tiles, rows = np.nonzero((kept[self.triangles[:, 0]] & gone[self.middles]).T)
        return self.triangles[rows], tiles


@cache
def bintree(cells: int) -> Bintree:
    """The tree of tiles with so many cells a side, which is a power of two."""
    return Bintree(cells)


def _turned(vectors: Array) -> Array:
    return vectors[:, ::-1] * (-1, 1)


def _diagonals(middles: Array, size: float) -> Array:
    """From the middles of squares to a corner. The diagonals alternate as on a chessboard."""
    falls = (middles // (2 * size)).sum(axis=1) % 2
    return np.column_stack([np.ones(len(middles)), 1 - 2 * falls]) * size
