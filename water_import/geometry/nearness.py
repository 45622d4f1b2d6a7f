"""Which edges of a mesh are too long for how near they lie to some segments, seen from above."""

import numpy as np

from ..model import Array
from .columns import runs

#: The bits that each of a square's two numbers has in its key.
_BITS = 28
_MOST_LEVELS = 24
_AROUND = np.array([(x << _BITS) + y for x in (-1, 0, 1) for y in (-1, 0, 1)], np.int64)
#: About how many vertices refining adds for each square that is on or beside a segment.
_VERTICES_A_SQUARE = 3.2


class Nearness:
    """Squares on and beside segments (n, 2, d) within `bounds`, at each doubling of the side `finest`.

    An edge is too long if its middle lies in such a square of about its own length, of a segment that has
    `wanted` shorter ones. So edges grow with their distance from the segments.
    """

    def __init__(self, segments: Array, wanted: Array, finest: float, bounds: Array) -> None:
        self._finest = finest
        start, end, is_within = _clipped(segments[..., :2], bounds[:, :2])
        levels = self._levels(wanted[is_within])
        counts = (np.hypot(*(end - start).T) / (finest * 2.0**levels)).astype(np.int64) + 1
        segment, step = runs(counts)
        points = start[segment] + (end - start)[segment] * ((step + 0.5) / counts[segment])[:, None]
        levels, held, near = levels[segment], np.zeros((0, 2)), []
        for level in range(_MOST_LEVELS):
            held = np.concatenate([held, points[levels == level]])
            keys, first = np.unique(self._keys(held, np.full(len(held), level)), return_index=True)
            held = held[first]
            near.append(np.unique(keys + _AROUND[:, None]))
        # The level is a key's highest part, so they stay in order.
        self._near = np.concatenate([*near, [np.iinfo(np.int64).max]])
        fitting = self._levels(np.ptp(bounds[:, :2], axis=0)).max()
        #: About how many vertices a coarse mesh gains within the bounds until no edge is too long.
        self.vertex_estimate = _VERTICES_A_SQUARE * sum(map(len, near[:fitting]))

    def too_long(self, middles: Array, lengths: Array) -> Array:
        keys = self._keys(middles, self._levels(lengths))
        return (lengths >= self._finest) & (self._near[self._near.searchsorted(keys)] == keys)

    def _levels(self, lengths: Array) -> Array:
        return np.log2(np.maximum(lengths / self._finest, 1)).astype(np.int64).clip(max=_MOST_LEVELS - 1)

    def _keys(self, points: Array, levels: Array) -> Array:
        """One number for the square of each point at its level. They are counted from the world's origin."""
        limit = 1 << _BITS - 1
        squares = np.floor(points[:, :2] / self._finest).clip(2 - limit, limit - 2).astype(np.int64)
        x, y = ((squares >> levels[:, None]) + limit).T
        return (levels.astype(np.int64) << 2 * _BITS) + (x << _BITS) + y


def _clipped(segments: Array, box: Array) -> tuple[Array, Array, Array]:
    """The starts and the ends of the segments' parts within a box, and which segments have such a part."""
    start, step = segments[:, 0], segments[:, 1] - segments[:, 0]
    one, other = (box[:, None] - start) / np.where(np.abs(step) < 1e-12, 1e-12, step)
    entry = np.maximum(np.maximum(*np.minimum(one, other).T), 0)
    leaving = np.minimum(np.minimum(*np.maximum(one, other).T), 1)
    is_within = entry <= leaving
    first, last = ((start + step * share[:, None])[is_within] for share in (entry, leaving))
    return first, last, is_within
