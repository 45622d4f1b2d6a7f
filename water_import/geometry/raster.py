"""Triangles seen from above, as a grid of values."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..model import Array
from .columns import plan_frames, plan_weights, runs

_TRIANGLES_AT_ONCE = 200_000
_PIXELS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Raster:
    """Square pixels from `corner` northwards and eastwards. Each holds the highest value drawn, or NaN."""

    corner: Array
    spacing: float
    values: Array

    @classmethod
    def covering(cls, low: Array, high: Array, pixels: int) -> "Raster":
        """An empty raster over a rectangle, with `pixels` along its longer side."""
        size = np.maximum(np.subtract(high[:2], low[:2]), 1e-6)
        spacing = float(size.max()) / pixels
        columns, rows = np.ceil(size / spacing - 1e-6).clip(1).astype(int)
        return cls(np.array(low[:2], float), spacing, np.full((rows, columns), np.nan, np.float32))

    def indices(self, points: Array) -> tuple[Array, Array, Array]:
        """The nearest row and column of each point, and whether the point lies on the raster."""
        cells = np.floor((points[..., :2] - self.corner) / self.spacing).astype(np.int64)
        rows = cells[..., 1].clip(0, self.values.shape[0] - 1)
        columns = cells[..., 0].clip(0, self.values.shape[1] - 1)
        return rows, columns, (rows == cells[..., 1]) & (columns == cells[..., 0])

    def centres(self, rows: Array, columns: Array) -> Array:
        return self.corner + (np.stack([columns, rows], axis=-1) + 0.5) * self.spacing

    def draw(self, points: Array, triangles: Array, values: Array) -> None:
        """Interpolate a value per vertex over every pixel whose centre a triangle covers."""
        vertices = np.column_stack([(points[:, :2] - self.corner) / self.spacing - 0.5, values])
        for start in range(0, len(triangles), _TRIANGLES_AT_ONCE):
            batch = triangles[start : start + _TRIANGLES_AT_ONCE]
            a, b, c = (vertices[batch[:, corner], :2] for corner in range(3))
            first = np.ceil(np.minimum(np.minimum(a, b), c) - 1e-6).clip(0)
            last = np.floor(np.minimum(np.maximum(np.maximum(a, b), c) + 1e-6, self._last_pixel))
            seen = (first <= last).all(axis=1)
            boxes = (last[seen] - first[seen] + 1).astype(np.int64)
            corners, first = vertices[batch[seen]], first[seen].astype(np.int64)
            shares = np.cumsum(boxes.prod(axis=1)) // _PIXELS_AT_ONCE
            for low, high in pairwise([0, *np.flatnonzero(np.diff(shares)) + 1, len(shares)]):
                self._fill(corners[low:high], first[low:high], boxes[low:high])

    @property
    def _last_pixel(self) -> Array:
        return np.array(self.values.shape[::-1]) - 1

    def _fill(self, corners: Array, first: Array, boxes: Array) -> None:
        frames, has_area = plan_frames(*corners[:, :, :2].swapaxes(0, 1))
        owner, place = runs(boxes.prod(axis=1) * has_area)
        rows, columns = np.divmod(place, boxes[owner, 0])
        rows, columns = rows + first[owner, 1], columns + first[owner, 0]
        u, v = plan_weights(frames.take(owner, axis=0), columns, rows)
        inside = (u >= -1e-6) & (v >= -1e-6) & (u + v <= 1 + 1e-6)
        a, b, c = corners[:, :, 2].T
        drawn = (a[owner] + u * (b - a)[owner] + v * (c - a)[owner])[inside]
        # Of repeated indices the last assignment stays, so sorting makes the highest win.
        order = np.argsort(drawn)
        where = rows[inside][order], columns[inside][order]
        self.values[where] = np.fmax(self.values[where], drawn[order])


def bilinear(grid: Array, columns: Array, rows: Array) -> Array:
    """A grid's values between its samples, which lie on whole columns and rows. The rim is extended."""
    height, width = grid.shape
    x, y = np.clip(columns, 0, width - 1), np.clip(rows, 0, height - 1)
    left, bottom = np.floor(x), np.floor(y)
    x, y = x - left, y - bottom
    first, samples = bottom.astype(np.intp) * width + left.astype(np.intp), grid.ravel()
    # A neighbour beyond the rim has no weight, so any sample may stand for it.
    a, b, c, d = (samples.take(first + step, mode="clip") for step in (0, 1, width, width + 1))
    return (a * (1 - x) + b * x) * (1 - y) + (c * (1 - x) + d * x) * y
