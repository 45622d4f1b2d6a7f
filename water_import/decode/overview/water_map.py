"""A top-down picture of where the water is, with the game's coordinates in metres along its edges."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ...geometry.raster import Raster
from ...model import Array, Body, Place
from .lettering import ADVANCE, HEIGHT, lettering

_PAPER, _GRID, _INK = (36, 38, 42), (255, 255, 255), (215, 218, 222)
_LAND, _SHALLOW, _DEEP, _OUTLINE = (92, 94, 70), (110, 205, 225), (28, 96, 170), (255, 170, 50)
_DEEP_METRES = 10.0
#: What the files do not tell is striped in these two.
_UNKNOWN = (52, 54, 60), (66, 68, 75)
_LEFT, _BOTTOM, _PAD = 46, 20, 14
#: Only map markers are labelled beyond this many places, since editor ids would bury them.
_FEW_LABELS = 12
#: Labels may hide this much of a map.
_LABELLED_SHARE = 0.08
_MOST_TRIED, _LONGEST_LABEL = 1000, 40
#: Pixels around a label's text.
MARGIN = 2


class WaterMap:
    def __init__(
        self,
        bodies: Sequence[Body],
        size: int = 1024,
        places: Sequence[Place] = (),
        land: Array | None = None,
    ) -> None:
        """`bodies` must be of one world, and at least one.

        `land` holds the rectangles that are known to be dry but for the bodies; None means everywhere.
        """
        self.places = places
        self.points = np.array([place.position[:2] for place in places]).reshape(-1, 2)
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
        if land is not None:
            rows, columns = np.nonzero(np.isnan(depths) & ~self._covered(land))
            self.colors[rows, columns] = np.take(_UNKNOWN, (rows + columns) // 4 % 2, axis=0)

    def _covered(self, rectangles: Array) -> Array:
        """The pixels whose centres lie in a rectangle."""
        side = len(self.raster.values)
        edges = (rectangles - np.tile(self.raster.corner, 2)) / self.raster.spacing
        left, bottom, right, top = np.ceil(edges - 0.5).clip(0, side).astype(np.intp).T
        steps = np.zeros((side + 1, side + 1), np.int32)
        for rows, columns, step in ((bottom, left, 1), (bottom, right, -1), (top, left, -1), (top, right, 1)):
            np.add.at(steps, (rows, columns), step)
        return steps.cumsum(axis=0).cumsum(axis=1)[:side, :side] > 0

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
            _write(canvas, str(metres), _LEFT + column - len(str(metres)) * ADVANCE // 2, 7)
        for metres, row in self._ticks(1):
            plot[row] = plot[row] * 0.85 + np.multiply(_GRID, 0.15)
            _write(canvas, str(metres), _LEFT - 4 - len(str(metres)) * ADVANCE, _BOTTOM + row - 3)
        self._label(plot)
        if region is not None:
            (bottom, top), (left, right), _ = self.raster.indices(np.reshape(region, (2, 2)))
            plot[[bottom, top], left : right + 1] = plot[bottom : top + 1, [left, right]] = _OUTLINE
        return canvas

    def _label(self, plot: Array) -> None:
        pixels = (self.points - self.raster.corner) / self.raster.spacing
        for label in labels(
            self.places, pixels, plot.shape[1::-1], lambda text: lettering(text).shape[1], HEIGHT
        ):
            (x, y), (left, bottom, right, top) = label.point, label.box
            plot[bottom:top, left:right] //= 3
            _write(plot, label.text, left + MARGIN, bottom + MARGIN, _GRID)
            plot[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = _PAPER
            plot[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] = _GRID

    def _ticks(self, axis: int) -> list[tuple[int, int]]:
        """Round coordinates at least 50 pixels apart, each with its pixel."""
        spacing, start = self.raster.spacing, self.raster.corner[axis]
        least = max(50 * spacing, 1)
        step = next(s for k in (1, 2, 5, 10) if (s := k * 10 ** int(math.log10(least))) >= least)
        marks = range(math.ceil(start / step) * step, math.ceil(start + len(self.colors) * spacing), step)
        return [(metres, min(int((metres - start) / spacing), len(self.colors) - 1)) for metres in marks]


class Label(NamedTuple):
    place: Place
    text: str
    point: tuple[int, int]
    #: Its left, bottom, right and top, with a margin around the text.
    box: tuple[int, int, int, int]


def labels(
    places: Sequence[Place], pixels: Array, size: Sequence[int], width_of: Callable[[str], float], height: int
) -> Iterator[Label]:
    """The labels that fit a picture without touching, each beside its place's pixel. The first places win."""
    taken: list[tuple[int, int, int, int]] = []
    room = _LABELLED_SHARE * size[0] * size[1]
    for row in np.flatnonzero(((pixels >= 0) & (pixels < size)).all(axis=1))[:_MOST_TRIED].tolist():
        place, (x, y) = places[row], map(int, pixels[row])
        if room < 0 or (place.kind != "marker" and len(taken) >= _FEW_LABELS):
            return
        if any(w <= x < r and b <= y < t for w, b, r, t in taken):
            continue
        text = place.name[:_LONGEST_LABEL]
        wide, high = round(width_of(text)) + 2 * MARGIN, height + 2 * MARGIN
        for bottom, left in product(
            (y - high // 2, y + high // 2 + 2, y - 3 * high // 2 - 2), (x + 4, x - 4 - wide)
        ):
            right, top = left + wide, bottom + high
            if min(left, bottom, size[0] - right, size[1] - top) >= 0 and not any(
                left < r and right > w and bottom < t and top > b for w, b, r, t in taken
            ):
                taken.append((min(left, x - 3), min(bottom, y - 3), max(right, x + 3), max(top, y + 3)))
                room -= wide * high
                yield Label(place, text, (x, y), (left, bottom, right, top))
                break


def _write(canvas: Array, text: str, left: int, bottom: int, color: Sequence[int] = _INK) -> None:
    bits = lettering(text)
    left = max(0, min(left, canvas.shape[1] - bits.shape[1]))
    area = canvas[bottom : bottom + bits.shape[0], left : left + bits.shape[1]]
    area[bits[: area.shape[0], : area.shape[1]]] = color
