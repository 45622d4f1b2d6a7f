"""How fine a mesh must be to show wakes, and that mesh."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Self

import numpy as np

from ...geometry.raster import bilinear
from ...geometry.splitting import Pieces, refined
from ...model import Array
from ..fine_mesh import affordable_growth
from .shores import grown
from .windows import Window

#: A surface whose slope changes by more than this from cell to cell needs an edge for each cell of the wake.
_SHARP = 0.008
#: One that slopes more than this needs an edge for every other cell.
_GENTLE = 0.005
#: The same for amounts of foam.
_THICK_FOAM, _THIN_FOAM = 0.6, 0.1
#: How much larger the mesh's cells get for each metre from the wake. A steeper growth leaves slivers.
_GROWTH = 0.2
_LEAST_BLOCK, _MOST_BLOCKS = 4, 1024
MOST_VIEWPOINTS = 32


@dataclass(frozen=True, eq=False)
class WakeDetail:
    """For blocks of a wake's cells: 2 where it was ever sharp, 1 where it was ever stirred, and else 0."""

    need: Array
    corner: Array
    block: int
    cell: float

    @classmethod
    def covering(cls, window: Window) -> Self:
        extent = np.ptp(window.corners, axis=0) + window.size
        block = max(_LEAST_BLOCK, ceil(sqrt(float(extent[0]) * float(extent[1])) / _MOST_BLOCKS))
        return cls(
            np.zeros(extent[::-1] // block + 2, np.uint8), window.corners.min(axis=0), block, window.cell
        )

    def add(self, corner: Array, height: Array, slope: Array, foam: Array) -> None:
        slope, foam, bend = slope[::2, ::2], foam[::2, ::2], np.zeros_like(slope[::2, ::2])
        around = height[1:-1:2, 2::2] + height[3::2, 2::2] + height[2::2, 1:-1:2] + height[2::2, 3::2]
        bend[1:, 1:] = np.abs(around - 4 * height[2::2, 2::2]) / self.cell
        for need, where in (
            (1, (slope > _GENTLE) | (foam > _THIN_FOAM)),
            (2, (bend > _SHARP) | (foam > _THICK_FOAM)),
        ):
            y, x = (
                (2 * at + start) // self.block
                for at, start in zip(np.nonzero(where), (corner - self.corner)[::-1], strict=True)
            )
            self.need[y, x] = np.maximum(self.need[y, x], need)

    def reaches(self, places: Array) -> bool:
        blocks = np.floor((places[:, :2] / self.cell - self.corner) / self.block)
        x, y = blocks[((blocks >= 0) & (blocks < self.need.shape[::-1])).all(axis=1)].astype(np.intp).T
        return bool(self.need[y, x].any())

    def places(self, rows: Array, columns: Array) -> Array:
        return (self.corner + (np.column_stack([columns, rows]) + 0.5) * self.block) * self.cell


class _Sizes:
    """The size of mesh cell that one wake asks for at each place. It is a `Demand`."""

    def __init__(self, detail: WakeDetail, viewpoints: Array) -> None:
        self._detail, self._spacing = detail, detail.block * detail.cell
        rows, columns = np.nonzero(detail.need)
        self._wanted = detail.cell * (3 - detail.need[rows, columns])
        self._where, places = (rows, columns), detail.places(rows, columns)
        self._distance = np.full(len(rows), np.inf if len(viewpoints) else 1.0)
        for viewpoint in viewpoints[:: ceil(len(viewpoints) / MOST_VIEWPOINTS) or 1]:
            self._distance = np.minimum(self._distance, np.linalg.norm(places - viewpoint[:2], axis=1) + 10)

    def areas(self) -> Array:
        return np.full(len(self._wanted), self._spacing**2)

    def cells(self, growth: float) -> Array:
        return np.maximum(self._wanted, growth * self._distance)

    def settle(self, growth: float) -> None:
        """Fix the sizes that `at` gives."""
        sizes = np.full(self._detail.need.shape, 1e6)
        sizes[self._where] = self.cells(growth)
        self._sizes = grown(sizes, _GROWTH * self._spacing)

    def at(self, points: Array) -> Array:
        blocks = (points[:, :2] / self._detail.cell - self._detail.corner) / self._detail.block - 0.5
        beyond = np.abs(blocks - np.clip(blocks, 0, np.array(self._sizes.shape[::-1]) - 1)).sum(axis=1)
        return bilinear(self._sizes, *blocks.T) + _GROWTH * self._spacing * beyond


def refine_for_wakes(mesh: Pieces, details: Sequence[WakeDetail], viewpoints: Array, budget: int) -> Pieces:
    """Add about `budget` vertices at most. With too few, the wake is coarser far from the viewpoints."""
    fields = [_Sizes(detail, viewpoints) for detail in details]
    growth = affordable_growth([*fields], budget)
    for field in fields:
        field.settle(growth)

    def too_long(middles: Array, lengths: Array) -> Array:
        return lengths > sqrt(2) * np.minimum.reduce([field.at(middles) for field in fields])

    return refined(mesh, too_long)
