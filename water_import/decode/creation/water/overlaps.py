"""Where placed water lies on other water at one level, only the placed water is drawn."""

import math
from collections.abc import Iterable

import numpy as np

from ....geometry.contour import used_vertices
from ....geometry.overlap import convex_cover, without, work_of_cover
from ....geometry.splitting import Pieces, cut
from ....model import Array, DamagedDataError, Mesh, Progress, Steps
from .context import Context
from .placed_shapes import PlacedShape

_MANY_POLYGONS = 200


def cut_out(
    context: Context, pieces: Pieces, origin: Array, ponds: Iterable[PlacedShape], progress: Progress
) -> Steps[Pieces]:
    """A mesh that lies about `origin`, less what the ponds cover. If that is nothing, the same object."""

    def afford(work: int) -> bool:
        context.budget.claim_cutting(work)
        return True

    polygons = []
    for pond in ponds:
        if pond.outline is None:
            upward = pond.triangles[pond.areas > 1e-9]
            afford(work_of_cover(upward))
            pond.outline = _outline(pond.points, upward)
            yield progress
        afford(10 * len(pond.outline))
        polygons += [polygon - origin[:2] for polygon in pond.outline]
    if len(polygons) > _MANY_POLYGONS:
        pieces = _gridded(pieces, np.vstack(polygons), round(math.sqrt(len(polygons))))
    return (yield from without(pieces, polygons, afford, progress))


def _gridded(pieces: Pieces, corners: Array, lines: int) -> Pieces:
    """Divide the mesh where the corners lie. Many cuts through one triangle would leave ever more slivers."""
    low, high = corners.min(axis=0), corners.max(axis=0)
    for line in np.linspace(low, high, lines):
        for axis in (0, 1):
            points = pieces.points[:, :2][pieces.triangles]
            is_reached = ((points.max(axis=1) > low) & (points.min(axis=1) < high)).all(axis=1)
            reached, offsets = pieces.triangles[is_reached], np.zeros(len(pieces.points))
            offsets[reached] = np.round(pieces.points[reached, axis] - line[axis], 4)
            pieces = cut(pieces, offsets)
    return pieces


def _outline(points: Array, triangles: Array) -> list[Array]:
    try:
        return convex_cover(points[:, :2], triangles)
    except DamagedDataError:
        # An outline that crosses itself has no better pieces than its triangles.
        return list(points[:, :2][triangles])


def uncovered(
    context: Context, mesh: Mesh, origin: Array, near: Array, ponds: list[PlacedShape], progress: Progress
) -> Steps[Mesh]:
    """`cut_out` for a surface with attributes. Only the triangles marked `near` are cut."""
    used, triangles = used_vertices(mesh.triangles[near], len(mesh.positions))
    columns = [mesh.positions, *mesh.attributes.values()]
    whole = Pieces.whole(np.column_stack([column[used] for column in columns]), triangles)
    pieces = yield from cut_out(context, whole, origin, ponds, progress)
    if pieces is whole:
        return mesh
    count, added = len(mesh.positions), pieces.points[len(used) :].astype(np.float32)
    renumbered = np.r_[used, count + np.arange(len(added))].astype(np.int32)[pieces.triangles]
    kept, triangles = used_vertices(np.vstack([mesh.triangles[~near], renumbered]), count + len(added))
    parts = np.split(added, np.cumsum([column[0].size for column in columns]), axis=1)
    positions, *values = (
        np.concatenate([column, part.reshape(-1, *column.shape[1:])])[kept]
        for column, part in zip(columns, parts, strict=False)
    )
    return Mesh(positions, triangles, dict(zip(mesh.attributes, values, strict=True)))
