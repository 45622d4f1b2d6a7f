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
#: In cells.
_FEED_REACH = 6


@dataclass(frozen=True, eq=False)
class FlowGrid:
    """What is at the cells' centres before the bake: (rows, columns), then X and Y for vectors."""

    points: Array
    cell: float
    bed: Array
    depth: Array
    velocity: Array
    discharge: Array
    #: The body over each cell, or -1.
    body: Array
    #: Where the bed is only assumed.
    guessed: Array

    @classmethod
    def over(cls, water: Water, low: Array, high: Array, resolution: int, assumed_depth: float) -> Self:
        """Cover a rectangle with `resolution` cells along its longer side."""
        cell = float((high - low).max()) / resolution
        counts = np.maximum(np.ceil((high - low) / cell - 1e-6), 4).astype(int)
        steps = ((np.arange(count) - (count - 1) / 2) * cell for count in counts)
        x, y = np.meshgrid(*map(np.add, steps, (low + high) / 2))
        points = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, _SKY)])
        triangle = water.surfaces.over(points, water.ground)
        covered = triangle >= 0

        def laid(values: Array, elsewhere: float) -> Array:
            grid = np.full((x.size, *values.shape[1:]), elsewhere, values.dtype)
            grid[covered] = values
            return grid.reshape(x.shape + values.shape[1:])

        still = water.surfaces.fields(triangle[covered], points[covered, :2])
        points[covered, 2] = still.level
        level, stored = laid(still.level, np.nan), laid(still.depth, np.nan)
        ground = water.ground.bed(points).height.reshape(x.shape)
        bed = np.where(np.isnan(ground), level - np.nan_to_num(stored, nan=assumed_depth), ground)
        depth, velocity = np.fmax(level - bed, 0), laid(still.flow, 0)
        # The stored depth comes first here, since it knows nothing of a dam that the artist has added.
        discharge = velocity * np.where(np.isnan(stored), depth, np.maximum(stored, 0))[..., None]
        guessed = np.isnan(ground) & np.isnan(stored) & (depth > 0)
        # Where neither water nor ground is known, there is a wall.
        bed = np.nan_to_num(bed, nan=np.nanmax(np.append(bed + depth, [-_SKY])) + 100)
        body = laid(water.surfaces.owner[triangle[covered]], -1)
        return cls(np.dstack([x, y]), cell, bed, depth, velocity, discharge, body, guessed)

    def wet_border(self) -> Array:
        border = self.depth > WET
        border[1:-1, 1:-1] = False
        return border

    def feed(self) -> Array:
        """What each cell must gain, in metres a second, for the water to go on carrying what it does now.

        A game's river starts from nothing and swells or dwindles as it was painted. This is the divergence
        of its discharge, spread over the water nearby so that what goes round a rock cancels out.
        """
        carried = np.pad(self.discharge, ((1, 1), (1, 1), (0, 0)), "edge")
        outflow = carried[1:-1, 2:, 0] - carried[1:-1, :-2, 0] + carried[2:, 1:-1, 1] - carried[:-2, 1:-1, 1]
        wet = (self.depth > WET).astype(float)
        return wet * _blurred(outflow / (2 * self.cell) / np.maximum(_blurred(wet), 1))

    def spring(
        self, centre: Array, radius: float, rate: float, velocity: tuple[float, float]
    ) -> Spring | None:
        """A source or a drain in the cells under a circle, or None if the circle is off the grid."""
        distance = np.linalg.norm(self.points - centre[:2], axis=-1)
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


def _blurred(values: Array) -> Array:
    for _ in range(_FEED_REACH):
        values = _neighbour_sum(values)
    return values


def _neighbour_sum(values: Array) -> Array:
    """The sum of each cell and the eight round it."""
    padded = np.pad(values, 1)
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]
