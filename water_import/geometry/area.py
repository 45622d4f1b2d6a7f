"""The part of a map that has been asked about, so that only what lies there needs an index."""

import numpy as np

from ..model import Array
from .boxes import overlap

#: How far the area first reaches round what is asked about.
_FIRST_REACH = 16.0
_MOST_SQUARES_A_SIDE = 256


class Area:
    """Squares within `bounds`, seen from above.

    Its reach doubles whenever it must grow. So a boat that sails on, or a script that asks here and there,
    makes it grow only a few times, and all of those together cost little more than the last.
    """

    def __init__(self, bounds: Array) -> None:
        self._bounds = bounds[:, :2]
        self._reach = _FIRST_REACH / 2
        self._corner, self._side = self._bounds[0], 1.0
        self._squares = np.zeros((0, 0), bool)
        self._sums = np.zeros((1, 1), np.intp)

    @property
    def box(self) -> Array:
        return np.array([self._corner, self._corner + np.array(self._squares.shape) * self._side])

    @property
    def squares(self) -> Array:
        """The area's squares as boxes, each a little within its borders."""
        return self._corner + (np.argwhere(self._squares)[:, None] + np.array([[0.01], [0.99]])) * self._side

    def holds(self, boxes: Array) -> bool:
        """Whether it has all of the boxes, as far as they lie within its bounds."""
        first, end = self._spans(self._within_bounds(boxes))
        return bool((self._count(first, end) == (end - first).prod(axis=1)).all())

    def touches(self, boxes: Array) -> Array:
        """For each box, whether some of it lies in the area."""
        return self._count(*self._spans(boxes[..., :2])) > 0

    def grow(self, boxes: Array) -> None:
        """Take in the boxes and their surroundings."""
        self._reach *= 2
        new = self._within_bounds(boxes) + np.array([[-self._reach], [self._reach]])
        wanted = self._within_bounds(np.concatenate([self.squares, new]))
        if not len(wanted):
            return
        self._corner = wanted[:, 0].min(axis=0)
        size = wanted[:, 1].max(axis=0) - self._corner
        self._side = max(self._reach / 2, size.max() / _MOST_SQUARES_A_SIDE)
        first, end = self._spans(wanted)
        # Each box adds one from its first corner on, and takes it away again past its sides.
        shape = end.max(axis=0) + 1
        steps = np.zeros(shape.prod(), np.intp)
        for x, y, sign in ((first, first, 1), (end, first, -1), (first, end, -1), (end, end, 1)):
            steps += sign * np.bincount(x[:, 0] * shape[1] + y[:, 1], minlength=len(steps))
        self._squares = steps.reshape(shape).cumsum(axis=0).cumsum(axis=1)[:-1, :-1] > 0
        self._sums = np.pad(self._squares.cumsum(axis=0).cumsum(axis=1), (1, 0))

    def _within_bounds(self, boxes: Array) -> Array:
        plans = boxes[..., :2]
        return plans[overlap(plans, self._bounds)].clip(*self._bounds)

    def _spans(self, boxes: Array) -> tuple[Array, Array]:
        """Each box's first square, and the one past its last."""
        squares = np.floor((boxes - self._corner) / self._side).clip(-2, 2 * _MOST_SQUARES_A_SIDE)
        return squares[:, 0].astype(np.intp), squares[:, 1].astype(np.intp) + 1

    def _count(self, first: Array, end: Array) -> Array:
        (west, south), (east, north) = (span.clip(0, self._squares.shape).T for span in (first, end))
        return (
            self._sums[east, north]
            - self._sums[west, north]
            - self._sums[east, south]
            + self._sums[west, south]
        )
