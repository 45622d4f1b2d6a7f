"""A top-down picture of where the water is, with the game's coordinates in metres along its edges."""

import math
from collections.abc import Sequence

import numpy as np

from ..model import Array, Body
from .raster import Raster

_PAPER, _GRID, _INK = (36, 38, 42), (255, 255, 255), (215, 218, 222)
_LAND, _SHALLOW, _DEEP, _OUTLINE = (92, 94, 70), (110, 205, 225), (28, 96, 170), (255, 170, 50)
_DEEP_METRES = 10.0
_LEFT, _BOTTOM, _PAD = 58, 24, 14
#: Three by five pixels, one octal digit a row from the top.
_ROWS = "75557 26227 71747 71717 55711 74717 74757 71111 75757 75717 00700"
_GLYPHS = dict(zip("0123456789-", _ROWS.split(), strict=True))
_GLYPH_ADVANCE = 8


class WaterMap:
    def __init__(self, bodies: Sequence[Body], size: int = 1024) -> None:
        """`bodies` must be of one world, and at least one."""
        corners = np.concatenate([body.bounds for body in bodies])[:, :2]
        low, high = corners.min(axis=0), corners.max(axis=0)
        reach = max(float((high - low).max()) * 0.53, 5.0)
        self.size = size
        self.raster = Raster.covering((low + high) / 2 - reach, (low + high) / 2 + reach, size - _LEFT - _PAD)
        depths = self.raster.values
        for body in bodies:
            self._draw(body)
        shade = np.nan_to_num(depths / _DEEP_METRES).clip(0, 1)[..., None] ** 0.5
        self.colors = (shade * _DEEP + (1 - shade) * _SHALLOW).astype(np.uint8)
        self.colors[~(depths > 0)] = _LAND

    def _draw(self, body: Body) -> None:
        points = body.world_positions
        depth = body.mesh.attributes.get("depth", np.full(len(points), np.nan))
        depth = np.nan_to_num(depth, nan=_DEEP_METRES / 4)
        self.raster.draw(points, body.mesh.triangles, depth)
        if (body.bounds[1] - body.bounds[0])[:2].min() < 4 * self.raster.spacing or body.kind == "river":
            # Thin water would slip between the pixels' centres.
            rows, columns, _ = self.raster.indices(points[depth > 0])
            self.raster.values[rows, columns] = np.fmax(self.raster.values[rows, columns], 0.1)

    def picture(self, region: Sequence[float] | None = None) -> Array:
        """RGB uint8 pixels, bottom row first, with `region` outlined."""
        canvas = np.full((self.size, self.size, 3), _PAPER, np.uint8)
        side = len(self.colors)
        plot = canvas[_BOTTOM : _BOTTOM + side, _LEFT : _LEFT + side]
        plot[:] = self.colors
        for metres, column in self._ticks(0):
            plot[:, column] = plot[:, column] * 0.85 + np.multiply(_GRID, 0.15)
            _write(canvas, str(metres), _LEFT + column - len(str(metres)) * _GLYPH_ADVANCE // 2, 7)
        for metres, row in self._ticks(1):
            plot[row] = plot[row] * 0.85 + np.multiply(_GRID, 0.15)
            _write(canvas, str(metres), _LEFT - 4 - len(str(metres)) * _GLYPH_ADVANCE, _BOTTOM + row - 5)
        if region is not None:
            (bottom, top), (left, right), _ = self.raster.indices(np.reshape(region, (2, 2)))
            plot[[bottom, top], left : right + 1] = plot[bottom : top + 1, [left, right]] = _OUTLINE
        return canvas

    def _ticks(self, axis: int) -> list[tuple[int, int]]:
        """Round coordinates at least 50 pixels apart, each with its pixel."""
        spacing, start = self.raster.spacing, self.raster.corner[axis]
        least = max(50 * spacing, 1)
        step = next(s for k in (1, 2, 5, 10) if (s := k * 10 ** int(math.log10(least))) >= least)
        marks = range(math.ceil(start / step) * step, math.ceil(start + len(self.colors) * spacing), step)
        return [(metres, min(int((metres - start) / spacing), len(self.colors) - 1)) for metres in marks]


def _write(canvas: Array, text: str, left: int, bottom: int) -> None:
    rows = np.array([[int(row) for row in _GLYPHS[char][::-1]] for char in text]).T
    bits = (rows[..., None] * 2 >> np.array([3, 2, 1, 0]) & 1).reshape(5, -1).repeat(2, 0).repeat(2, 1)
    left = max(0, min(left, canvas.shape[1] - bits.shape[1]))
    area = canvas[bottom : bottom + bits.shape[0], left : left + bits.shape[1]]
    area[bits[: area.shape[0], : area.shape[1]] > 0] = _INK
