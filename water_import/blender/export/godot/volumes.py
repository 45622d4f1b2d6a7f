"""Each body as the script asks it, and as the solids of its area."""

import numpy as np

from ....geometry.splitting import Pieces, refined
from ....model import Array, Mesh, Steps
from ....model.attributes import DEPTH, FLOW
from ....model.mesh import triangle_areas
from ....simulate.surfaces import Surfaces
from ....simulate.waves import Waves
from ...bodies.drawn import DrawnBody
from ...water import WaterBody, units_per_metre
from ..simplifying import ROUGH_LEVEL, ROUGH_OUTLINE, rough_mesh, simplified_mesh, water_channels

DAMPING, CELL = "damping", "cell"
#: How deep an area is at least, and where the depth is unknown, in metres.
_LEAST_DEPTH, _UNKNOWN_DEPTH = 0.5, 10.0
#: What answers for foam or a fall is noted at points this many metres apart, or at about this many.
_VEIL_SPACING, _VEIL_POINTS = 0.25, 4000
_FLOWING_LEVEL_ERROR = 2e-4


def still_water(surfaces: Surfaces, number: int, simplify: bool) -> Steps[tuple[Mesh, Waves | None]]:
    """What `query_water` reads of a body: its upward triangles without waves, and the waves."""
    body = surfaces.bodies[number]
    rows = np.arange(*np.searchsorted(surfaces.owner, [number, number + 1]))
    pieces = Pieces.whole(body.positions, body.triangles).only(surfaces.index.covers[rows])
    if not len(pieces.triangles):
        return Mesh(pieces.points, pieces.triangles), None
    if body.is_overlay:
        area = triangle_areas(pieces.points, pieces.triangles).sum()
        longest = max(_VEIL_SPACING, 2 * np.sqrt(area / _VEIL_POINTS))
        pieces = refined(pieces, lambda _, lengths: lengths > longest)
    around = np.zeros(len(pieces.points), np.intp)
    around[pieces.triangles] = rows[pieces.parents, None]
    answering, fields, _ = surfaces.still_water(around, pieces.points[:, :2])
    waves = surfaces.bodies[int(np.bincount(surfaces.owner[answering]).argmax())].waves
    mesh = Mesh(
        np.column_stack([pieces.points[:, :2], fields.level]),
        _upward(pieces.points, pieces.triangles),
        {FLOW: fields.flow, DEPTH: fields.depth, DAMPING: fields.damping, CELL: fields.cell},
    )
    if simplify:
        channels = water_channels(fields.level, mesh.attributes)
        # The current follows the slope, so the level of water that flows must be nearly exact.
        channels.append((fields.level, np.where(fields.flow.any(axis=1), _FLOWING_LEVEL_ERROR, np.inf)))
        if waves:
            channels += [(fields.damping, 0.002), (fields.cell, fields.cell * 0.001)]
        mesh = yield from simplified_mesh(mesh, channels, between=True)
    return mesh, waves


def _upward(points: Array, triangles: Array) -> Array:
    first, second, third = points[triangles.T]
    return np.where(np.cross(second - first, third - first)[:, 2:] < 0, triangles[:, ::-1], triangles)


def still_customs(mesh: Mesh) -> list[Array]:
    """The still water's custom vertex arrays, in the order that water.gd reads."""
    found = mesh.attributes
    return [np.column_stack([found[FLOW] * (1, -1), found[DAMPING], found[CELL]]), found[DEPTH]]


def convex_solids(body: WaterBody, still: Mesh) -> Steps[list[Array]]:
    """The corners, in metres, of solids that fill a body up to its highest wave.

    A lake or a river has hulls of its own, which Blender's physics and Unreal get too.
    """
    unit = units_per_metre()
    if not isinstance(body, DrawnBody):
        return list((yield from _prisms(still, body.max_wave_height / unit)))
    solids = []
    for hull in body.hulls():
        corners = hull.positions + body.origin
        solids.append(np.vstack([corners, corners + np.array([0, 0, body.max_wave_height])]) / unit)
    return [np.unique(corners, axis=0) for corners in solids]


def _prisms(still: Mesh, wave_height: float) -> Steps[Array]:
    """The corners (n, 6, 3) of solids that fill a body, from its deepest bed up to its highest wave."""
    depth = max(np.nan_to_num(still.attributes[DEPTH], nan=_UNKNOWN_DEPTH).max(), _LEAST_DEPTH)
    rough = yield from rough_mesh(still, ROUGH_LEVEL, ROUGH_OUTLINE)
    corners = rough.positions[rough.triangles[triangle_areas(rough.positions, rough.triangles) > 1e-3]]
    return np.hstack([corners + np.array([0, 0, rise]) for rise in (wave_height, -depth)])
