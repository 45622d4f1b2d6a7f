"""Refine surfaces for waves within a budget: evenly if that is enough, and else finest round a focus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from ..geometry.splitting import Pieces, refined
from ..model import Array, Progress, Steps
from ..model.mesh import triangle_areas
from .waves import FADE_CELLS, Waves

#: Halving edges leaves about this many vertices for each square cell asked for.
_VERTICES_A_CELL = 1.5
_SURVEY_GROWTH = 0.2


@dataclass(frozen=True, eq=False)
class Grading:
    """The size of cell wanted at each place. It depends on nothing else, so neighbouring bodies agree."""

    focus: Array
    finest: float
    #: Cells this large hold no wave, so nothing is refined to them.
    useless: float
    #: How much larger cells get for each metre from the focus.
    growth: float

    def cell(self, points: Array, nearer: Array | float = 0.0) -> Array:
        distance = np.hypot(points[:, 0] - self.focus[0], points[:, 1] - self.focus[1]) - nearer
        return np.maximum(distance * self.growth, self.finest)

    def too_long(self, middles: Array, lengths: Array) -> Array:
        return (lengths > sqrt(2) * self.cell(middles)) & (self.cell(middles, lengths) < self.useless)


def refine_for_waves(
    meshes: Sequence[Pieces], waves: Waves, focus: Array, budget: int
) -> Steps[tuple[list[Pieces], Grading]]:
    """Add at most `budget` vertices to the meshes together."""
    lengths = waves.wavelength
    grading = Grading(focus, lengths.min() / FADE_CELLS[1], lengths.max() / FADE_CELLS[0], 0.0)
    grading = replace(grading, growth=_affordable_growth(meshes, grading, budget))
    while True:
        finer: list[Pieces] = []
        for mesh in meshes:
            yield Progress(len(finer) / len(meshes), "Refining the surface")
            finer.append(refined(mesh, grading.too_long))
        added = sum(len(new.points) - len(old.points) for new, old in zip(finer, meshes, strict=True))
        if added <= budget:
            return finer, grading
        excess = 1.05 * sqrt(added / max(budget, 1))
        if grading.growth < _SURVEY_GROWTH:
            grading = replace(grading, growth=max(grading.growth, 1e-4) * excess)
        else:
            grading = replace(grading, finest=grading.finest * excess)


def _affordable_growth(meshes: Sequence[Pieces], grading: Grading, budget: int) -> float:
    """The least growth that is expected to fit, summed over a coarse refinement."""
    survey = replace(grading, growth=_SURVEY_GROWTH, useless=np.inf)
    surveyed = [refined(mesh, survey.too_long) for mesh in meshes]
    areas = np.concatenate([triangle_areas(mesh.points[:, :3], mesh.triangles) for mesh in surveyed])
    middles = np.concatenate([mesh.points[mesh.triangles, :2].mean(axis=1) for mesh in surveyed])
    for growth in (0.0, *np.geomspace(1e-4, _SURVEY_GROWTH, 80)):
        cell = replace(grading, growth=growth).cell(middles)
        if _VERTICES_A_CELL * (areas / cell**2)[cell < grading.useless].sum() <= budget:
            break
    return float(growth)
