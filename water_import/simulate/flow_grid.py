"""Lay a grid over the water and its ground for the shallow-water solver, and read surfaces off it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..model import Array
from .query import Water
from .shallow_water import ShallowWater, Spring

#: Thinner water than this, in metres, is not shown.
WET = 2e-3
#: A dry vertex is kept at least this far under the ground.
_BURIED = 0.02
_SKY = 1e6


@dataclass(frozen=True, eq=False)
class FlowGrid:
    """(rows, columns) arrays of what is at the cells' centres before the bake."""

    #: (rows, columns, 3), at the water's level where there is water and else on the ground.
    points: Array
    cell: float
    bed: Array
    depth: Array
    velocity: Array
    #: The body over each cell, or -1.
    body: Array
    #: Where the bed is only assumed.
    guessed: Array

    @classmethod
    def over(cls, water: Water, low: Array, high: Array, resolution: int, assumed_depth: float) -> Self:
        """Cover a rectangle with `resolution` cells along its longer side."""
        cell = float((high - low).max()) / resolution
        columns, rows = np.maximum(np.ceil((high - low) / cell - 1e-6), 4).astype(int)
        middle = (low + high) / 2
        x, y = np.meshgrid(
            *(middle[axis] + (np.arange(n) - (n - 1) / 2) * cell for axis, n in enumerate((columns, rows)))
        )
        points = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, _SKY)])
        triangle = water.surfaces.over(points, water.ground)
        covered = triangle >= 0
        still = water.surfaces.fields(triangle[covered], points[covered, :2])
        points[covered, 2] = still.level
        bed, depth, flow, body = (
            water.ground.bed(points).height,
            np.zeros(x.size),
            np.zeros((x.size, 2)),
            triangle,
        )
        guessed = np.zeros(x.size, bool)
        guessed[covered] = np.isnan(bed[covered]) & np.isnan(still.depth)
        by_attribute = still.level - np.nan_to_num(still.depth, nan=assumed_depth)
        bed[covered] = np.where(np.isnan(bed[covered]), by_attribute, bed[covered])
        depth[covered], flow[covered] = np.maximum(still.level - bed[covered], 0), still.flow
        body[covered] = water.surfaces.owner[triangle[covered]]
        # Where neither water nor ground is known, there is a wall.
        bed = np.nan_to_num(bed, nan=np.nanmax(np.append(bed + depth, -_SKY)) + 100)
        points[~covered, 2] = bed[~covered]
        grids = (
            values.reshape(x.shape + values.shape[1:]) for values in (points, bed, depth, flow, body, guessed)
        )
        return cls(next(grids), cell, *grids)

    def held(self, borders: bool) -> Array:
        """The cells through which the water that is already there comes and goes.

        They are the two ends of each river and, with `borders`, the wet cells round the edge of the grid.
        """
        covered = np.pad(self.body >= 0, 2, "edge").astype(float)
        northward, eastward = np.gradient(_neighbour_sum(covered))
        inward = np.dstack([eastward, northward])[2:-2, 2:-2]
        speed, steepness = np.linalg.norm(self.velocity, axis=-1), np.linalg.norm(inward, axis=-1)
        across = np.abs((inward * self.velocity).sum(axis=-1)) > 0.8 * speed * steepness
        held = across & (speed > 0.05) & (steepness > 0)
        held[[0, -1]] |= borders
        held[:, [0, -1]] |= borders
        return held & (self.depth > WET)

    def spring(
        self, centre: Array, radius: float, rate: float, velocity: tuple[float, float]
    ) -> Spring | None:
        """None if the circle is off the grid."""
        distance = np.linalg.norm(self.points[..., :2] - centre[:2], axis=-1)
        if distance.min() > max(radius, self.cell):
            return None
        rows, columns = np.nonzero(distance <= max(radius, distance.min()))
        return Spring((rows, columns), rate, velocity)

    def state(self, solver: ShallowWater) -> Array:
        """The two velocities and the depth that show the solver's water, as (rows, columns, 3).

        On the shore the surface goes on level into the bank, so that depth passes through 0 at the waterline.
        """
        depth = solver.depth.astype(float)
        wet = depth > WET
        neighbours = _neighbour_sum(wet.astype(float))
        level = _neighbour_sum(np.where(wet, self.bed + depth, 0)) / np.maximum(neighbours, 1)
        dry_depth = np.where(neighbours > 0, np.minimum(level - self.bed, -_BURIED), -5 * _BURIED)
        return np.dstack([solver.velocity * wet[..., None], np.where(wet, depth, dry_depth)]).astype(
            np.float32
        )


def _neighbour_sum(values: Array) -> Array:
    """Of each cell and the eight round it."""
    padded = np.pad(values, 1)
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
