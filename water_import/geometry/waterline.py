"""The line where water meets land, and the true distance from it, seen from above. Lengths are metres."""

import numpy as np

from ..model import Array
from .boxes import box_around
from .nearest import SegmentTree
from .nearness import Nearness
from .splitting import Pieces, refined

#: Points share the search for their nearest segment with the others in a square of this side.
_SQUARE = 2.0
#: The edges that `refined_near` leaves at the line, and about the most vertices that it adds.
_FINEST, _MOST_VERTICES = 2.0, 150_000


class Waterline:
    def __init__(self, segments: Array, reach: float) -> None:
        """`segments` are (n, 2, 3), and may be none. Nothing is measured beyond `reach`."""
        self._segments, self._reach = segments * (1.0, 1.0, 0.0), reach
        self._tree = SegmentTree(self._segments[:, 0], self._segments[:, 1]) if len(segments) else None

    def ways_from(self, points: Array) -> Array:
        """From each point to the nearest place on the line (n, 3). NaN where that is out of reach.

        Where two shores are about equally near, it may lead to the one that is a little further.
        """
        ways, plan = np.full((len(points), 3), np.nan), points * (1.0, 1.0, 0.0)
        if self._tree is None or not len(points):
            return ways
        side = 2 * self._reach
        near = self._nearness(side, box_around(plan) + np.array([[-side], [side]]))
        if not len(rows := np.flatnonzero(near.too_long(plan, np.full(len(plan), side)))):
            return ways
        # Far from the line, a point has much the same segment as those for some way round it.
        guess = self._ways(plan[rows], np.full(len(rows), 8 * _SQUARE))
        gaps = np.linalg.norm(guess, axis=1)
        rows, gaps = rows[is_near := gaps < self._reach + 16 * _SQUARE], gaps[is_near]
        if len(rows):
            sides = np.select([gaps > 48, gaps > 20], [4 * _SQUARE, 2 * _SQUARE], _SQUARE / 2)
            ways[rows] = self._ways(plan[rows], sides)
        ways[np.linalg.norm(ways, axis=1) > self._reach] = np.nan
        return ways

    def _ways(self, plan: Array, sides: Array) -> Array:
        """To the segment that is nearest to the first point in each one's square."""
        assert self._tree is not None
        column, row = np.floor(plan[:, :2] / sides[:, None]).astype(np.int64).T
        keys = ((column << 28) + row << 6) + sides.astype(np.int64)
        _, firsts, squares = np.unique(keys, return_index=True, return_inverse=True)
        start, end = self._segments[self._tree.nearest(plan[firsts])[0][squares]].swapaxes(0, 1)
        span = end - start
        along = ((plan - start) * span).sum(axis=1) / np.maximum((span * span).sum(axis=1), 1e-12)
        return start + span * along.clip(0, 1)[:, None] - plan

    def _nearness(self, finest: float, bounds: Array) -> Nearness:
        return Nearness(self._segments, np.full(len(self._segments), finest), finest, bounds)

    def refined_near(self, mesh: Pieces) -> Pieces:
        """Refine a mesh so that its edges grow with their distance from the line."""
        if self._tree is None or not len(mesh.points):
            return mesh
        bounds, finest = box_around(mesh.points[:, :3]) + np.array([[-1], [1]]), _FINEST
        finest = min(finest, float(np.ptp(bounds[:, :2], axis=0).min()) / 16)
        while (near := self._nearness(finest, bounds)).vertex_estimate > _MOST_VERTICES:
            finest *= 2
        return refined(mesh, near.too_long)
