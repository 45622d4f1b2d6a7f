"""Remove from a level surface what another one covers."""

import numpy as np

from ..model import Array
from .convex import convex_pieces, trapezoids
from .rings import border_rings, cross, signed_area, simplified
from .splitting import Pieces, cut

#: Points this close to a cutting line, in metres, count as on it, so that no sliver is left.
_ON_LINE = 1e-3


def convex_cover(points: Array, triangles: Array) -> list[Array]:
    """A few convex polygons that cover what anticlockwise triangles do, however finely those are divided."""
    rings = [simplified(ring, _ON_LINE) for ring in border_rings(points, triangles)]
    if any(signed_area(ring) < 0 for ring in rings):
        return [simplified(piece, _ON_LINE) for piece in convex_pieces(points, triangles)]
    polygons = []
    for ring in (ring for ring in rings if len(ring) > 2):
        steps = np.roll(ring, -1, axis=0) - ring
        if (cross(steps, np.roll(steps, -1, axis=0)) >= 0).all():
            polygons.append(ring)
        else:
            strips = trapezoids(ring - ring[0]).positions[:, :2].reshape(-1, 4, 2)[:, (0, 2, 3, 1)]
            polygons += list(strips[strips[:, 2, 1] - strips[:, 0, 1] > _ON_LINE] + ring[0])
    return polygons


def without(mesh: Pieces, polygon: Array) -> Pieces:
    """The mesh less a convex, anticlockwise polygon (k, 2). Its points keep their indices."""
    points = mesh.points[:, :2]
    beyond = np.column_stack(
        [points <= polygon.min(axis=0) + _ON_LINE, points >= polygon.max(axis=0) - _ON_LINE]
    )
    sides = np.packbits(beyond, axis=1)[:, 0][mesh.triangles]
    reached = np.zeros(len(points), bool)
    reached[mesh.triangles[sides[:, 0] & sides[:, 1] & sides[:, 2] == 0]] = True
    # Triangles next to those reached take part too, since an edge that they share may be split.
    involved = reached[mesh.triangles].any(axis=1)
    if not involved.any():
        return mesh
    near = Pieces(mesh.points, mesh.triangles[involved], mesh.parents[involved])
    along = np.roll(polygon, -1, axis=0) - polygon
    along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-30)
    for corner, direction in zip(polygon, along, strict=True):
        inward = cross(direction, near.points[:, :2] - corner)
        inward[np.abs(inward) < _ON_LINE] = 0
        inward[: len(reached)][~reached] = 0
        near = cut(near, inward)
    centres = near.points[:, :2][near.triangles].mean(axis=1)
    kept = (cross(along, centres[:, None] - polygon) < 0).any(axis=1)
    if kept.all():
        return mesh
    triangles = np.vstack([mesh.triangles[~involved], near.triangles[kept]])
    return Pieces(near.points, triangles, np.concatenate([mesh.parents[~involved], near.parents[kept]]))
