"""Remove from a level surface what another one covers."""

from collections.abc import Callable

import numpy as np

from ..model import Array, Progress, Steps
from .contour import used_vertices
from .convex import convex_pieces, trapezoids
from .rings import border_edges, border_rings, cross, signed_area, simplified
from .splitting import Pieces, cut

#: Points this close to a cutting line, in metres, count as on it, so that no sliver is left.
_ON_LINE = 1e-3
#: Work is counted in triangles looked at. These are what the other steps were measured to cost beside that.
_WORK_OF_A_LOOK, _WORK_OF_A_SIDE = 600, 3500
_WORK_OF_A_BORDER_EDGE, _WORK_OF_A_MERGE = 400, 600
WORK_OF_A_SORT = 25
#: A mesh with fewer triangles is not worth narrowing down to what some polygons reach.
_SMALL = 2000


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


def work_of_cover(triangles: Array) -> int:
    """What `convex_cover` may cost, in the units that `without` counts."""
    border = border_edges(triangles)
    # Euler's formula: each piece adds one and each hole takes one away.
    is_disc = 2 * len(np.unique(triangles)) - len(triangles) - len(border) == 2
    return _WORK_OF_A_BORDER_EDGE * len(border) + len(triangles) * (
        WORK_OF_A_SORT if is_disc else _WORK_OF_A_MERGE
    )


def without(
    mesh: Pieces, polygons: list[Array], afford: Callable[[int], bool], progress: Progress
) -> Steps[Pieces]:
    """The mesh less convex, anticlockwise polygons (k, 2). Its points keep their indices.

    It stops once `afford` refuses the work of a step. A large mesh is cut a part at a time, so that a
    polygon costs only the triangles near it.
    """
    if len(polygons) < 3 or len(mesh.triangles) < _SMALL:
        for polygon in polygons:
            if not (len(mesh.triangles) and afford(_WORK_OF_A_LOOK + len(mesh.points) + len(mesh.triangles))):
                break
            reached, involved = _near(mesh, polygon)
            if involved.any() and afford(
                len(polygon) * (_WORK_OF_A_SIDE + len(mesh.points) + 4 * int(involved.sum()))
            ):
                mesh = _without(mesh, polygon, reached, involved)
            yield progress
        return mesh
    corners = np.array([polygon[0] for polygon in polygons])
    for half in np.array_split(np.argsort(corners[:, np.ptp(corners, axis=0).argmax()]), 2):
        if not afford(len(mesh.points) + len(mesh.triangles)):
            break
        chosen = [polygons[index] for index in half.tolist()]
        _, involved = _near(mesh, np.vstack(chosen))
        used, triangles = used_vertices(mesh.triangles[involved], len(mesh.points))
        part = Pieces(mesh.points[used], triangles, mesh.parents[involved])
        rest = yield from without(part, chosen, afford, progress)
        if rest is not part:
            added = rest.points[len(part.points) :]
            numbers = np.r_[used, len(mesh.points) + np.arange(len(added))]
            mesh = Pieces(
                np.vstack([mesh.points, added]),
                np.vstack([mesh.triangles[~involved], numbers[rest.triangles]]),
                np.concatenate([mesh.parents[~involved], rest.parents]),
            )
    return mesh


def _near(mesh: Pieces, corners: Array) -> tuple[Array, Array]:
    """The points of the triangles that reach into the corners' box, and every triangle at those points.

    Triangles next to those reached take part too, since an edge that they share may be split.
    """
    x, y = mesh.points[:, 0], mesh.points[:, 1]
    (west, south), (east, north) = corners.min(axis=0) + _ON_LINE, corners.max(axis=0) - _ON_LINE
    beyond = (x <= west) | (x >= east) * np.uint8(2) | (y <= south) * np.uint8(4) | (y >= north) * np.uint8(8)
    first, second, third = beyond.take(mesh.triangles).T
    reached = np.zeros(len(x), bool)
    reached[mesh.triangles[first & second & third == 0]] = True
    first, second, third = reached.take(mesh.triangles).T
    return reached, first | second | third


def _without(mesh: Pieces, polygon: Array, reached: Array, involved: Array) -> Pieces:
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
