"""Which water each piece of scenery stands in, so that its material can draw a wet band there."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..model import Array, Body, Helper, Mesh, Progress, Steps
from ..model.plants import Grass
from ..model.scatter import Scatter
from ..model.scenery import WET_LEVEL, Prop
from .columns import ColumnIndex

#: Metres above the water that the band may reach.
_BAND = 0.5
#: Water that falls, or that only stands in for other water, has no level to be wet to.
_NO_LEVEL = ("waterfall", "skirt", "distant", "spline")
#: Where water is looked for, as shares of the sides of an object's box.
_PROBES = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)])


def with_wet_levels(helpers: Sequence[Helper], bodies: Sequence[Body]) -> Steps[list[Helper]]:
    """The helpers, with `WET_LEVEL` among the facts of each prop that stands in water."""
    found = list(helpers)
    waters = [body for body in bodies if body.kind not in _NO_LEVEL]
    for world in {body.world for body in waters}:
        places = [
            place
            for place, one in enumerate(helpers)
            if one.world == world and isinstance(one, Prop) and not isinstance(one, Scatter | Grass)
        ]
        if not places:
            continue
        low, high = _boxes([helpers[place] for place in places])
        levels = np.full(len(places), np.inf)
        for body in (body for body in waters if body.world == world):
            _lower_to(body, low, high, levels)
            yield Progress(1.0, "Finding what stands in the water")
        for row in np.flatnonzero(np.isfinite(levels)).tolist():
            prop = helpers[places[row]]
            found[places[row]] = replace(prop, facts={**prop.facts, WET_LEVEL: round(float(levels[row]), 3)})
    return found


def _boxes(props: Sequence[Helper]) -> tuple[Array, Array]:
    """The lowest and the highest corner of a box round each, by axis."""

    @cache
    def local(mesh: Mesh) -> Array:
        return np.transpose([(axis.min(), axis.max()) for axis in mesh.positions.T])

    corners, matrices = np.array([local(one.mesh) for one in props]), np.array([one.matrix for one in props])
    middles = np.einsum("nij,nj->in", matrices[:, :3, :3], corners.mean(axis=1)) + matrices[:, :3, 3].T
    halves = np.einsum("nij,nj->in", np.abs(matrices[:, :3, :3]), corners[:, 1] - corners[:, 0]) / 2
    return np.ascontiguousarray(middles - halves), np.ascontiguousarray(middles + halves)


def _lower_to(body: Body, low: Array, high: Array, levels: Array) -> None:
    """Lower `levels` to a body's height for the boxes that stand in it.

    Of two waters the lower counts, so a cliff is not wet up to the pond on its top.
    """
    start, end = body.bounds[..., None]
    rows = np.flatnonzero((low <= end + _BAND).all(axis=0) & (high[:2] >= start[:2]).all(axis=0))
    sides = (high[:2, rows] - low[:2, rows]).T
    # A trough does not wet the house that it stands beside.
    is_smaller = sides.prod(axis=1) < np.prod(end[:2] - start[:2])
    rows, sides = rows[is_smaller], sides[is_smaller]
    if not len(rows):
        return
    probes = (low[:2, rows].T[:, None] + sides[:, None] * _PROBES).reshape(-1, 2)
    points = body.world_positions
    hits = ColumnIndex(points, body.mesh.triangles).hits(probes)
    heights = hits.interpolated(points[body.mesh.triangles[hits.triangle], 2])
    owners = rows[hits.point // len(_PROBES)]
    reaches = heights + _BAND > low[2, owners]
    # On a sloping river, the mean is the level at the object's middle.
    counts = np.bincount(owners[reaches], minlength=len(levels))
    sums = np.bincount(owners[reaches], heights[reaches], len(levels))
    wet = np.flatnonzero(counts)
    levels[wet] = np.minimum(levels[wet], sums[wet] / counts[wet])
