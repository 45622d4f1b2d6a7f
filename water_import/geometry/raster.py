"""Triangles seen from above, as a grid of values."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..model import Array
from .columns import runs

_TRIANGLES_AT_ONCE = 20_000
_PIXELS_AT_ONCE = 200_000
_SLACK = 1e-6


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
        drawn = self.values.reshape(-1)
        for pixels, (found,) in self._covered(points, triangles, np.reshape(values, (-1, 1))):
            # Of repeated indices only one is assigned, so the higher ones try again.
            while (is_higher := ~(found <= drawn[pixels]) & ~np.isnan(found)).any():
                pixels, found = pixels[is_higher], found[is_higher]
                drawn[pixels] = found

    def blend(self, points: Array, triangles: Array, values: Array) -> Array:
        """A picture (rows, columns, k) of the values (n, k), of any triangle where several overlap."""
        picture = np.full((values.shape[1], self.values.size), np.nan, np.float32)
        for pixels, found in self._covered(points, triangles, values):
            for channel, channel_found in zip(picture, found, strict=True):
                channel[pixels] = channel_found
        return picture.T.reshape(*self.values.shape, -1)

    def _covered(self, points: Array, triangles: Array, values: Array) -> Iterator[tuple[Array, list[Array]]]:
        """Batches of covered pixels, as flat indices, with each column of `values` there."""
        height, width = self.values.shape
        xs, ys = np.ascontiguousarray(((points[:, :2] - self.corner) / self.spacing - 0.5).T)
        for start in range(0, len(triangles), _TRIANGLES_AT_ONCE):
            corners = np.ascontiguousarray(triangles[start : start + _TRIANGLES_AT_ONCE].T)
            x, y = xs[corners], ys[corners]
            bottom, rows = _whole_between(y.min(axis=0), y.max(axis=0), height)
            area = (x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0])
            rows *= (area != 0) & (_whole_between(x.min(axis=0), x.max(axis=0), width)[1] > 0)
            for batch in _batches(rows):
                owner, row = runs(rows[batch])
                owner += batch.start
                row += bottom[owner]
                first, counts, weights, slopes = _spans(x[:, owner], y[:, owner] - row, area[owner], width)
                for part in _batches(counts):
                    span, step = runs(counts[part])
                    found = []
                    for column in values.T:
                        around = column[corners[:, owner[part]]]
                        at, slope = ((around * one[:, part]).sum(axis=0) for one in (weights, slopes))
                        found.append((at[span] + slope[span] * step).astype(np.float32))
                    yield (row[part] * width + first[part])[span] + step, found


def _whole_between(low: Array, high: Array, limit: int) -> tuple[Array, Array]:
    """The first and the count of the whole numbers in each range, from 0 to below `limit`."""
    first, last = np.ceil(low - _SLACK).clip(0, limit), np.floor(high + _SLACK).clip(-1, limit - 1)
    return first.astype(np.int64), (last - first + 1).clip(0).astype(np.int64)


def _batches(counts: Array) -> Iterator[slice]:
    shares = np.cumsum(counts) // _PIXELS_AT_ONCE
    return (slice(*ends) for ends in pairwise([0, *np.flatnonzero(np.diff(shares)) + 1, len(counts)]))


def _spans(x: Array, y: Array, area: Array, width: int) -> tuple[Array, Array, Array, Array]:
    """Where triangles (3, n) cross y = 0: the first pixel, the count, the corners' weights and slopes."""
    after, before = [1, 2, 0], [2, 0, 1]
    slopes = (y[after] - y[before]) / area
    weights = (x[after] * y[before] - x[before] * y[after]) / area
    with np.errstate(divide="ignore", invalid="ignore"):
        zero = -(weights + _SLACK) / slopes
    left = np.maximum(np.where(slopes > 0, zero, -np.inf).max(axis=0), x.min(axis=0))
    right = np.minimum(np.where(slopes < 0, zero, np.inf).min(axis=0), x.max(axis=0))
    first, counts = _whole_between(left, right, width)
    return first, counts, weights + slopes * first, slopes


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
