"""Refine water for its waves and wakes, within a budget of vertices."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Protocol, Self

import numpy as np

from ..geometry.splitting import Pieces, refined
from ..model import Array, Progress, Steps
from ..model.mesh import triangle_areas
from .waves import FADE_CELLS, Waves

#: Halving edges leaves about this many vertices for each square cell asked for.
_VERTICES_A_CELL = 1.5
#: The steepest growth of cells for waves, in metres for each metre. It is also that of the survey.
_MOST_GROWTH = 0.2
_GROWTHS = (0.0, *np.geomspace(1e-4, 100, 150))


class Demand(Protocol):
    """Patches of water that want small cells, which may grow with their distance from the viewer."""

    def areas(self) -> Array: ...

    def cells(self, growth: float) -> Array:
        """Each patch's cell, or infinity where it needs no vertices."""


def expected_vertices(demand: Demand, growth: float) -> float:
    return float(_VERTICES_A_CELL * (demand.areas() / demand.cells(growth) ** 2).sum())


def affordable_growth(demands: list[Demand], budget: int) -> float:
    """The least growth of cells with distance at which all demands are expected to fit the budget."""
    fitting = (g for g in _GROWTHS if sum(expected_vertices(demand, g) for demand in demands) <= budget)
    return float(next(fitting, _GROWTHS[-1]))


@dataclass(frozen=True)
class Grading:
    """The cell that waves want at each place. It depends on nothing else, so neighbouring bodies agree."""

    x: float
    y: float
    finest: float
    #: Cells this large hold no wave, so nothing is refined to them.
    useless: float
    #: How much larger cells get for each metre from the focus at `x` and `y`.
    growth: float = 0.0

    @classmethod
    def ideal(cls, waves: Waves, focus: Array) -> Self:
        """Fine enough everywhere for the shortest wave."""
        finest, useless = waves.wavelength.min() / FADE_CELLS[1], waves.wavelength.max() / FADE_CELLS[0]
        return cls(*map(float, (focus[0], focus[1], finest, useless)))

    def cell(self, points: Array, nearer: Array | float = 0.0) -> Array:
        distance = np.hypot(points[:, 0] - self.x, points[:, 1] - self.y) - nearer
        return np.maximum(distance * self.growth, self.finest)

    def too_long(self, middles: Array, lengths: Array) -> Array:
        return (lengths > sqrt(2) * self.cell(middles)) & (self.cell(middles, lengths) < self.useless)


class Survey:
    """The `Demand` of waves on a mesh, summed over a coarse refinement of it."""

    def __init__(self, mesh: Pieces, grading: Grading) -> None:
        coarse = refined(mesh, replace(grading, growth=_MOST_GROWTH, useless=np.inf).too_long)
        self._grading, self._middles = grading, coarse.points[coarse.triangles, :2].mean(axis=1)
        self._areas = triangle_areas(coarse.points[:, :3], coarse.triangles)

    def areas(self) -> Array:
        return self._areas

    def cells(self, growth: float) -> Array:
        cells = replace(self._grading, growth=growth).cell(self._middles)
        return np.where(cells < self._grading.useless, cells, np.inf)


def refine_for_waves(mesh: Pieces, grading: Grading, budget: int) -> Steps[tuple[Pieces, Grading]]:
    """Add at most `budget` vertices: evenly if that is enough, and else finest round the focus."""
    grading = replace(grading, growth=min(affordable_growth([Survey(mesh, grading)], budget), _MOST_GROWTH))
    while True:
        yield Progress(0.2, "Refining the surface")
        finer = refined(mesh, grading.too_long)
        added = len(finer.points) - len(mesh.points)
        if added <= budget:
            return finer, grading
        excess = 1.05 * sqrt(added / max(budget, 1))
        if grading.growth < _MOST_GROWTH:
            grading = replace(grading, growth=max(grading.growth, 1e-4) * excess)
        else:
            grading = replace(grading, finest=grading.finest * excess)
