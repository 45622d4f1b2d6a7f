"""Triangles seen from above, as a grid of values."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..model import Array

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
        counts = boxes.prod(axis=1)
        owner = np.repeat(np.arange(len(counts)), counts)
        rows, columns = np.divmod(
            np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner], boxes[owner, 0]
        )
        rows, columns = rows + first[owner, 1], columns + first[owner, 0]
        origin, u, v = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        area = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
        area = np.where(area == 0, np.nan, area)[owner]
        x, y = columns - origin[owner, 0], rows - origin[owner, 1]
        along_u = (x * v[owner, 1] - y * v[owner, 0]) / area
        along_v = (y * u[owner, 0] - x * u[owner, 1]) / area
        inside = (along_u >= -1e-6) & (along_v >= -1e-6) & (along_u + along_v <= 1 + 1e-6)
        drawn = (origin[owner, 2] + along_u * u[owner, 2] + along_v * v[owner, 2])[inside]
        # Of repeated indices the last assignment stays, so sorting makes the highest win.
        order = np.argsort(drawn)
        where = rows[inside][order], columns[inside][order]
        self.values[where] = np.fmax(self.values[where], drawn[order])
