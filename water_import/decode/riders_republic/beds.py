"""The ground under the water: the depth that it tells, and the beds that coarse ground has lost."""

from enum import Enum, auto

import numpy as np

from ...geometry.columns import runs
from ...model import Array, Body, Progress, Report, Steps
from ...model.mesh import triangle_areas
from .terrain import Terrain
from .tiles import FINEST_LEVEL

#: Wider ground than this bridges river beds, and tells nothing of their depth.
COARSEST_FOR_RIVERS = 4.0
#: Metres under the surface to which ground is lowered where it would hide water.
DUG_DEPTH = 0.3

#: A lake's squares often run far under its shores. A river's mesh follows its banks more closely.
_MOST_COVERED = {"lake": 0.75, "river": 0.5, "waterfall": 0.5, "skirt": 0.5}
#: Water that is fewer of the ground's cells across than this may fall between its samples.
_CELLS_ACROSS = 4
_MOST_POINTS = 4_000_000
_BODIES_PER_STEP = 64


class _Bed(Enum):
    MEASURED = auto()
    #: There is no ground, or the body's vertices are too few to follow it.
    UNKNOWN = auto()
    #: The ground's samples are too far apart to show it.
    LOST = auto()
    #: The water lies wholly under land.
    BURIED = auto()


def settle_beds(
    bodies: list[Body], terrain: Terrain, keep_buried: bool, report: Report
) -> Steps[dict[Body, Array | None]]:
    """Lower the ground where its coarseness hides water. Returns the bodies to keep, each with its depths."""
    beds = {}
    for number, body in enumerate(bodies):
        if not number % _BODIES_PER_STEP:
            yield Progress(0.5 * number / len(bodies), "Finding beds")
        beds[body] = _Bed.UNKNOWN if body.kind == "distant" else _bed_of(body, terrain)
    if terrain.level != FINEST_LEVEL:
        lost = [body for body, bed in beds.items() if bed is _Bed.LOST]
        lakes = [body for body, bed in beds.items() if body.kind == "lake" and bed is _Bed.MEASURED]
        arms = [_narrow_parts(lake.world_positions, terrain.spacing) for lake in lakes]
        _uncover(terrain, np.concatenate([_points_over(lost, terrain.spacing / 2), *arms]))
    depths: dict[Body, Array | None] = {}
    for number, (body, bed) in enumerate(beds.items()):
        if not number % _BODIES_PER_STEP:
            yield Progress(0.5 + 0.5 * number / len(beds), "Measuring depth")
        if bed is _Bed.BURIED and not keep_buried:
            report.counts["buried bodies left out"] += 1
        elif body.kind not in ("lake", "river"):
            depths[body] = None
        elif bed in (_Bed.MEASURED, _Bed.BURIED):
            depths[body] = terrain.depths_at(body.world_positions)
        else:
            depths[body] = None
            report.counts["bodies whose depth the ground cannot tell"] += 1
    return depths


def _bed_of(body: Body, terrain: Terrain) -> _Bed:
    spacing, is_finest = terrain.spacing, terrain.level == FINEST_LEVEL
    if body.kind != "lake" and spacing > COARSEST_FOR_RIVERS:
        return _Bed.LOST
    points, triangles = body.world_positions, body.mesh.triangles
    depth = terrain.depths_at(points)
    if np.isnan(depth).all():
        return _Bed.UNKNOWN
    if body.kind != "lake" and not is_finest:
        width = body.area / max(float(np.linalg.norm(np.ptp(points[:, :2], axis=0))), 1e-3)
        # It takes two samples across a bed to find it.
        if width < 2 * spacing:
            return _Bed.LOST
    if (depth > 0).mean() > 0.5:
        return _Bed.MEASURED
    # A coarse mesh can have all its vertices under the banks and still be in plain sight between them.
    centres = points[triangles].mean(axis=1)
    between = terrain.depths_at(centres)
    # Between its samples the true ground can dip by about their spacing, and in a gorge by more.
    doubt = 0 if is_finest else spacing
    is_deep_under = spacing <= COARSEST_FOR_RIVERS and (depth < -doubt).all() and (between < -doubt).all()
    if is_deep_under and body.kind in ("lake", "river") and not terrain.finest_shows(centres):
        return _Bed.BURIED
    areas = triangle_areas(points, triangles)
    if not is_finest and (between < 0) @ areas > _MOST_COVERED[body.kind] * areas.sum():
        return _Bed.LOST
    told, true = (np.fmax(values, 0) @ areas for values in (depth[triangles].mean(axis=1), between))
    return _Bed.UNKNOWN if told < true / 2 else _Bed.MEASURED


def _uncover(terrain: Terrain, water: Array) -> None:
    """Lower each cell of the ground that covers, or nearly covers, one of these points."""
    terrain.lower_to(water[terrain.depths_at(water) < DUG_DEPTH / 2] - (0, 0, DUG_DEPTH))


def _narrow_parts(points: Array, spacing: float) -> Array:
    """Those of a lake's vertices that lie in arms and bays too narrow for the ground to show."""
    columns, rows = (((axis - axis.min()) / spacing).astype(np.intp) for axis in points.T[:2])
    shape = int(rows.max()) + 2 * _CELLS_ACROSS, int(columns.max()) + 2 * _CELLS_ACROSS
    if shape[0] * shape[1] > _MOST_POINTS:
        return points[:0]
    wide = np.zeros(shape, bool)
    wide[rows, columns] = True
    # Shrinking and growing again keeps what a square of that many cells fits into, and a rim of one cell.
    for axis in (0, 1):
        wide = np.all([np.roll(wide, -step, axis) for step in range(_CELLS_ACROSS)], axis=0)
    for axis in (0, 1):
        wide = np.any([np.roll(wide, step, axis) for step in range(-1, _CELLS_ACROSS + 1)], axis=0)
    return points[~wide[rows, columns]]


def _points_over(bodies: list[Body], step: float) -> Array:
    """Points of the world on the bodies' surfaces: their vertices, and more within large triangles."""
    if not bodies:
        return np.zeros((0, 3), np.float32)
    points = np.concatenate([body.world_positions for body in bodies], dtype=np.float32)
    starts = np.cumsum([0, *(len(body.mesh.positions) for body in bodies)]).tolist()
    triangles = np.concatenate([body.mesh.triangles + at for body, at in zip(bodies, starts, strict=False)])
    x, y = (axis.take(triangles.T) for axis in np.ascontiguousarray(points.T[:2]))
    opposite_sides = np.hypot(x[[1, 2, 0]] - x[[2, 0, 1]], y[[1, 2, 0]] - y[[2, 0, 1]])
    large = np.flatnonzero(opposite_sides.max(axis=0) > 2 * step)
    sides = opposite_sides[:, large].astype(np.float64)
    # Rows of points run across each triangle, from its sharpest corner to the side opposite.
    order = (sides.argmin(axis=0)[:, None] + np.arange(3)) % 3
    tip, left, right = points[np.take_along_axis(triangles[large], order, axis=1).T]
    extents = np.array([sides.max(axis=0), sides.min(axis=0)])
    while (np.ceil(extents / step) + 1).prod(axis=0).sum() > _MOST_POINTS + 4 * len(large):
        step *= 2
    along, across = np.ceil(extents / step).astype(np.int64).clip(1)
    owner, place = runs(along * (across + 1))
    row, column = np.divmod(place, across[owner] + 1)
    on_side = left[owner] + (right - left)[owner] * (column / across[owner]).astype(np.float32)[:, None]
    inner = tip[owner] + (on_side - tip[owner]) * ((row + 1) / along[owner]).astype(np.float32)[:, None]
    return np.concatenate([points, inner])
