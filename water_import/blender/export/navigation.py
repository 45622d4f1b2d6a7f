"""One sheet over all water and land, seen from above, so that their regions share every edge."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...geometry.nearest import SegmentTree
from ...geometry.rings import border_edges, subdivided
from ...geometry.splitting import Pieces, part_above
from ...model import Array, Mesh, Steps, WaterError
from ...simulate.query import Water
from ...simulate.solids import Solid, Solids
from ...simulate.surfaces import Surface, Surfaces
from ..bodies.drawn import DrawnBody
from ..bodies.lake.exact import compacted, triangulated
from ..data.objects import world_mesh
from ..water import units_per_metre
from ..water.scene import exclusion_volumes
from .simplifying import ROUGH_LEVEL, ROUGH_OUTLINE, rough_mesh

LAND = -1
#: Godot joins edges by the cells that their ends lie in, so no two vertices may be nearer than this.
_LATTICE = 0.25
#: In metres: how far the sheet may be off the land, and how high it must lie over a bed to count as water.
_LAND_ERROR, _SHALLOWEST = 0.4, 0.01
#: Godot takes a path from edge to edge, and long triangles would mislead it about the cost.
_STEPS_ACROSS, _SHORTEST_STEP = 40, 2.0
_STEEPEST = 1.0


def exclusion_meshes() -> list[Mesh]:
    """The scene's exclusion volumes, in metres."""
    volumes = (world_mesh(obj, unit=units_per_metre()) for obj in exclusion_volumes(bpy.context.scene))
    return [mesh for mesh in volumes if len(mesh.triangles)]


def lone_sheet(body: DrawnBody) -> Steps[Mesh]:
    """The sheet of one lake or river without any land, in the scene's metres."""
    water = body.open_water()
    still = Mesh((water.positions + body.origin) / units_per_metre(), water.triangles)
    sheets = yield from navigation_sheets({0: still}, [], exclusion_meshes(), [0])
    if not sheets:
        raise WaterError("has no water that is wide and level enough to navigate", place=body.name)
    return sheets[0]


def navigation_sheets(
    stills: dict[int, Mesh], ground: Sequence[Mesh], exclusions: Sequence[Mesh], priorities: Sequence[int]
) -> Steps[dict[int, Mesh]]:
    """A mesh for each of the numbered bodies, and one for the `LAND` that is not too steep."""
    if not stills:
        return {}
    bed, volumes = (
        Solids(Solid(m.positions.astype(float), m.triangles) for m in group) for group in (ground, exclusions)
    )
    bodies = [
        Surface(positions=mesh.positions.astype(float), triangles=mesh.triangles, priority=priorities[number])
        for number, mesh in stills.items()
    ]
    water = Water(Surfaces(bodies))
    edges, inner = [_cross_section(volume, water) for volume in exclusions], []
    parts = [(_wet_part(still, bed), ROUGH_LEVEL) for still in stills.values()]
    for part, error in (*parts, *((mesh, _LAND_ERROR) for mesh in ground)):
        rough = yield from rough_mesh(part, error, ROUGH_OUTLINE)
        edges.append(rough.positions[border_edges(rough.triangles), :2].astype(float))
        inner.append(rough.positions[:, :2])
    corners = np.concatenate([mesh.positions[:, :2] for mesh in ground or stills.values()])
    points, triangles = _triangulation(np.concatenate(edges), np.concatenate(inner), corners)
    if not len(triangles):
        return {}

    sky = max(float(mesh.positions[:, 2].max()) for mesh in (*stills.values(), *ground)) + 1

    def from_above(plan: Array) -> Array:
        return np.column_stack([plan, np.full(len(plan), sky)])

    middles = from_above(points[triangles].mean(axis=1))
    sample, land = water.query(middles, tops=middles[:, 2]), bed.bed(middles).height
    is_wet = sample.inside & ~(bed.bed(sample.location).height > sample.location[:, 2] - _SHALLOWEST)
    middles[:, 2] = np.where(is_wet, sample.location[:, 2], land)
    owner = np.where(is_wet, np.array(list(stills))[sample.body], LAND)

    # A vertex takes the level of any water that it touches, as that water runs on from the triangle's middle.
    heights, wet = bed.bed(from_above(points)).height, triangles[is_wet]
    toward = np.zeros((len(points), 3))
    toward[wet] = middles[is_wet, None]
    afloat = np.unique(wet)
    heights[afloat] = water.query(np.column_stack([points[afloat], toward[afloat, 2]])).location[:, 2]
    # The lattice can put a vertex just past the edge of the land.
    toward[triangles[np.isfinite(land)]] = middles[np.isfinite(land), None]
    positions = np.column_stack([points, np.where(np.isnan(heights), toward[:, 2], heights)])

    first, second, third = positions[triangles.T]
    normals = np.cross(second - first, third - first)
    usable = np.abs((first + second + third)[:, 2] / 3 - middles[:, 2]) < 3 * _LAND_ERROR
    usable &= np.hypot(normals[:, 0], normals[:, 1]) < _STEEPEST * normals[:, 2]
    usable[usable] = ~volumes.contain(middles[usable])
    return {
        number: Mesh(*compacted(positions, triangles[usable & (owner == number)]))
        for number in np.unique(owner[usable]).tolist()
    }


def _wet_part(still: Mesh, bed: Solids) -> Mesh:
    """A game's water runs on under the land."""
    points = still.positions.astype(float)
    depth = np.nan_to_num(points[:, 2] - bed.bed(points).height, nan=1.0) - _SHALLOWEST
    pieces = part_above(Pieces.whole(points, still.triangles), depth)
    return Mesh(pieces.points, pieces.triangles)


def _cross_section(volume: Mesh, water: Water) -> Array:
    """The segments (n, 2, 2) along which a volume meets the water nearest to it."""
    points = volume.positions.astype(float)
    rise = points[:, 2] - water.query(points).location[:, 2]
    below = part_above(Pieces.whole(points, volume.triangles), -rise)
    return below.points[border_edges(below.triangles), :2]


def _triangulation(edges: Array, inner: Array, corners: Array) -> tuple[Array, Array]:
    """Triangles that keep the `edges`, with the `inner` points and a grid across the `corners`."""
    if not len(edges):
        return np.zeros((0, 2)), np.zeros((0, 3), np.int32)
    low, high = corners.min(axis=0), corners.max(axis=0)
    step = max(float((high - low).max()) / _STEPS_ACROSS, _SHORTEST_STEP)
    grid = np.stack(np.meshgrid(*map(np.arange, low, high + step, (step, step))), axis=-1).reshape(-1, 2)
    spaced = np.pad(np.concatenate([inner, grid]), ((0, 0), (0, 1)))
    nearest = SegmentTree(*np.pad(edges, ((0, 0), (0, 0), (0, 1))).transpose(1, 0, 2)).nearest(spaced)[1]
    inner = spaced[np.linalg.norm(nearest - spaced, axis=1) > 4 * _LATTICE, :2]
    edges = _snapped(subdivided(edges, step))
    points, triangles = triangulated(edges[(edges[:, 0] != edges[:, 1]).any(axis=1)], _snapped(inner))
    # Edges that cross have made vertices off the lattice.
    points, merged = np.unique(_snapped(points), axis=0, return_inverse=True)
    triangles = merged.ravel()[triangles]
    return points, triangles[(triangles != triangles[:, [1, 2, 0]]).all(axis=1)]


def _snapped(points: Array) -> Array:
    return np.rint(points / _LATTICE) * _LATTICE + 0.0
