"""Falls: where they land, how large their spray is, and what lies round their feet. Lengths are metres."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from ..geometry.boxes import box_around, triangle_boxes, triangles_reaching
from ..geometry.columns import ColumnIndex, best_of_each
from ..geometry.contour import grid_triangles, used_vertices
from ..geometry.splitting import Pieces, level_lines, refined
from ..model import Array, Mesh
from ..model.attributes import DEPTH
from . import GRAVITY

#: In sizes of a fall: how far from its foot the water boils, and the rock is wet.
BOIL_REACH, _WET_REACH = 5.4, 5.3
#: The share of its time that water has fallen for when it is half way down.
HALF_WAY = sqrt(0.5)

_LEAST_DROP, _LEAST_WIDTH = 1.5, 0.3
#: The upward part of the normal of a face that is just steep enough to be falling water.
_STEEP = 0.8
#: Steep parts of one mesh that lie further apart than this are falls of their own.
_GAP = 1.0
#: A game's sheet may end this far above the water that it falls into.
_SHORT_BY = 2.0
_MOST_CELLS_ALONG = 300


@dataclass(frozen=True, eq=False)
class Fall:
    """The middle of a sheet of water at its top, half way down and at its bottom."""

    lip: Array
    middle: Array
    foot: Array
    #: Level, of length 1, and square to the line of its foot.
    downstream: Array
    width: float
    #: In m³/s for each metre of its width.
    discharge: float

    @property
    def drop(self) -> float:
        return float(self.lip[2] - self.foot[2])

    @property
    def size(self) -> float:
        """The one length that its boil, spray and mist go by."""
        return (self.discharge**2 * self.drop**2 / GRAVITY) ** 0.2

    @property
    def break_up(self) -> float:
        """How far it falls before it is torn into drops."""
        return 6 * self.discharge**0.32

    @property
    def across(self) -> Array:
        return np.array([-self.downstream[1], self.downstream[0], 0.0])

    @property
    def bounds(self) -> Array:
        """A box round all that it makes white or wet."""
        reach = self.width / 2 + BOIL_REACH * self.size
        margin = np.array([reach, reach, self.size * 3])
        return box_around(np.array([self.lip, self.foot])) + np.array([-margin, margin])

    def path(self) -> tuple[Array, Array]:
        """After the share s of its time, the water is at `lip` plus s times the first and s² the second."""
        to_middle, to_foot = self.middle - self.lip, self.foot - self.lip
        bend = (to_foot * HALF_WAY - to_middle) / (HALF_WAY - 0.5)
        return to_foot - bend, bend

    def at_heights(self, heights: Array) -> Array:
        """The middle of the sheet (n, 3) at each height, or at its nearer end."""
        share = np.sqrt(np.clip((self.lip[2] - heights) / self.drop, 0, 1))[:, None]
        start, bend = self.path()
        return self.lip + start * share + bend * share**2

    def landing_at(self, level: float) -> "Fall":
        middle, foot = self.at_heights(np.array([(self.lip[2] + level) / 2, level]))
        middle[2], foot[2] = (self.lip[2] + level) / 2, level
        return replace(self, middle=middle, foot=foot)

    def beside(self, points: Array, middles: Array) -> Array:
        """The way to each point from the nearest place on a line across the sheet, through its middle."""
        offsets = points - middles
        along = np.clip(offsets @ self.across, -self.width / 2, self.width / 2)
        return offsets - along[:, None] * self.across


def falls_of_sheet(positions: Array, triangles: Array) -> list[Fall]:
    """The falls in a mesh that a game draws as moving water. Rapids and mere steps are none."""
    corners = positions[triangles].astype(float)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    steep = np.flatnonzero(np.abs(normals[:, 2]) < _STEEP * np.linalg.norm(normals, axis=1))
    parts = (steep[rows] for rows in _apart(triangle_boxes(positions, triangles[steep])))
    return list(filter(None, (_fall_of(corners[rows], normals[rows].sum(axis=0)) for rows in parts)))


def _apart(boxes: Array) -> Iterator[Array]:
    """Groups of boxes that a gap along an axis parts from all others, if they are high enough for a fall."""
    waiting = [np.arange(len(boxes))] if len(boxes) else []
    while waiting:
        rows = waiting.pop()
        if np.ptp(boxes[rows, :, 2]) < _LEAST_DROP:
            continue
        for axis in range(3):
            rows = rows[np.argsort(boxes[rows, 0, axis], kind="stable")]
            low, high = boxes[rows, :, axis].T
            if len(gaps := np.flatnonzero(low[1:] > np.maximum.accumulate(high)[:-1] + _GAP)):
                waiting += np.split(rows, gaps + 1)
                break
        else:
            yield rows


def _fall_of(corners: Array, facing: Array) -> Fall | None:
    low, high = corners[..., 2].min(), corners[..., 2].max()
    heights = low + (high - low) * np.array([0.97, 0.5, 0.05])
    sections = [level_lines(corners, corners[..., 2] - height)[0].reshape(-1, 3) for height in heights]
    if not all(map(len, sections)):
        return None
    lip, middle, foot = (box_around(section).mean(axis=0) for section in sections)
    lip[2], foot[2] = high, low
    plan = sections[-1][:, :2] - foot[:2]
    downstream, across = np.linalg.eigh(plan.T @ plan)[1].T
    # An upright sheet goes nowhere, and only the side that it faces tells where the rock is.
    way = (foot - lip)[:2] + 0.1 * facing[:2] / max(float(np.linalg.norm(facing)), 1e-9)
    downstream = np.append(downstream if downstream @ way >= 0 else -downstream, 0.0)
    width = max(float(np.ptp(plan @ across)), _LEAST_WIDTH)
    # No game says how much water falls. Wide falls are taken to be thicker.
    return Fall(lip, middle, foot, downstream, width, min(max(0.15 * width, 0.15), 1.5))


def whole_falls(pieces: Sequence[Fall]) -> list[Fall]:
    """Games stack pieces into one fall, and lay several sheets over each other. The largest come first."""
    falls: list[Fall] = []
    feet = np.zeros((len(pieces), 3))
    for piece in sorted(pieces, key=lambda fall: -fall.lip[2]):
        ends = feet[: len(falls)]
        gaps = np.linalg.norm(piece.beside(ends, piece.at_heights(ends[:, 2])), axis=1)
        touching = np.flatnonzero(gaps < _GAP + piece.size / 2)
        if not len(touching):
            feet[len(falls)] = piece.foot
            falls.append(piece)
        elif piece.foot[2] < feet[row := touching[0], 2]:
            falls[row], feet[row] = _continued(falls[row], piece), piece.foot
    kept: list[Fall] = []
    for fall in sorted(falls, key=lambda fall: -fall.size):
        gaps = np.linalg.norm(fall.beside(feet[: len(kept)], fall.foot), axis=1)
        if (gaps > _GAP + fall.size).all():
            feet[len(kept)] = fall.foot
            kept.append(fall)
    return kept


def _continued(upper: Fall, lower: Fall) -> Fall:
    height = np.array([(upper.lip[2] + lower.foot[2]) / 2])
    middle = (upper if height > upper.foot[2] else lower).at_heights(height)[0]
    widest = max(upper, lower, key=lambda fall: fall.width)
    return replace(widest, lip=upper.lip, middle=middle, foot=lower.foot)


class Pools:
    """The still waters that falls may land in."""

    def __init__(self, waters: Sequence[Mesh]) -> None:
        starts = np.cumsum([0, *(len(water.positions) for water in waters)])
        self._positions = np.vstack([np.zeros((0, 3)), *(water.positions for water in waters)])
        faces = [water.triangles + start for water, start in zip(waters, starts, strict=False)]
        self._triangles = np.vstack([np.zeros((0, 3), np.int32), *faces])
        self._owners = np.repeat(np.arange(len(waters)), [len(own) for own in faces])
        depths = (water.columns(DEPTH, missing=np.nan)[:, 0] for water in waters)
        self._depths = np.concatenate([np.zeros(0), *depths])
        self._index = ColumnIndex(self._positions, self._triangles)

    def under(self, points: Array, low: float, high: float) -> tuple[Array, Array]:
        """The highest level water between two heights at each point, or NaN, and the number of its mesh."""
        levels, owners = np.full(len(points), np.nan), np.full(len(points), -1)
        if self._index.is_empty:
            return levels, owners
        hits = self._index.hits(points)
        corners = self._triangles[hits.triangle]
        heights = hits.interpolated(self._positions[corners, 2])
        is_level = np.hypot(*self._index.slopes(hits.triangle, self._positions[corners, 2]).T) < 1
        # A game's water runs on under the land.
        is_buried = hits.interpolated(self._depths[corners]) < -1
        rows = np.flatnonzero((heights > low) & (heights < high) & is_level & ~is_buried)
        rows = rows[best_of_each(hits.point[rows], -heights[rows])] if len(rows) else rows
        levels[hits.point[rows]], owners[hits.point[rows]] = heights[rows], self._owners[hits.triangle[rows]]
        return levels, owners

    def landed(self, fall: Fall) -> Fall:
        """The fall down to the water that it meets, if it meets any."""
        probes = fall.foot + np.outer((0, 0.5, 1), fall.downstream) * fall.size
        levels = self.under(probes, fall.foot[2] - _SHORT_BY, fall.middle[2])[0]
        found = levels[np.isfinite(levels)]
        return fall.landing_at(float(np.median(found))) if len(found) else fall

    def boil(self, fall: Fall, cell: float) -> Mesh:
        """A patch on the water round a foot, whose `cell` is in the fall's sizes.

        Its attributes are `outward`, from the foot's line and in sizes, `afloat` and `owner`.
        """
        reach, half = BOIL_REACH * fall.size, fall.width / 2 + BOIL_REACH * fall.size
        columns = min(int(2 * half / (cell * fall.size)) + 2, _MOST_CELLS_ALONG)
        along, ahead = np.meshgrid(
            np.linspace(half, -half, columns), np.linspace(-reach, reach, int(2 * BOIL_REACH / cell) + 2)
        )
        points = fall.foot + np.outer(along, fall.across) + np.outer(ahead, fall.downstream)
        outward = fall.beside(points, fall.foot) / fall.size
        step = min(0.4 + fall.size / 4, fall.drop / 2)
        levels, owners = self.under(points, fall.foot[2] - step, fall.foot[2] + step)
        is_afloat = np.isfinite(levels) & (np.linalg.norm(outward, axis=1) < BOIL_REACH)
        points[is_afloat, 2] = levels[is_afloat]
        triangles = grid_triangles(np.arange(len(points)).reshape(along.shape)[:-1, :-1], columns)
        used, triangles = used_vertices(triangles[is_afloat[triangles].any(axis=1)], len(points))
        # The patch fades out over a few cells where its water ends.
        afloat = np.pad(is_afloat.reshape(along.shape), 1).astype(np.float32)
        around = np.lib.stride_tricks.sliding_window_view(afloat, (3, 3)).mean(axis=(2, 3)).ravel()
        values = {"outward": outward, "afloat": around**2 * is_afloat, "owner": owners}
        return Mesh(points[used], triangles, {name: column[used] for name, column in values.items()})


def wet_rock(fall: Fall, positions: Array, triangles: Array) -> Mesh:
    """The faces of solids that a fall wets, with the attribute `wet`, which is 1 at the sheet."""

    def wetness(points: Array, nearer: Array | float = 0.0) -> Array:
        distance = np.linalg.norm(fall.beside(points, fall.at_heights(points[:, 2])), axis=1) - nearer
        fallen = np.clip((fall.lip[2] - points[:, 2]) / fall.drop, 0, 1)
        return 1 - distance / (fall.size * (_WET_REACH - 2.5 * (1 - fallen**2)))

    def too_long(middles: Array, lengths: Array) -> Array:
        return (lengths > 2 * fall.size) & (wetness(middles, lengths) > 0)

    used, near = used_vertices(
        triangles[triangles_reaching(positions, triangles, fall.bounds)], len(positions)
    )
    pieces = refined(Pieces.whole(positions[used], near), too_long)
    wet, corners = wetness(pieces.points), pieces.triangles
    # What lies under the pool, or under the river above the lip, is wet already.
    heights = pieces.points[:, 2]
    shows = (wet[corners].max(axis=1) > 0) & (heights[corners].max(axis=1) > fall.foot[2])
    shows &= heights[corners].min(axis=1) < fall.lip[2] + fall.size
    used, corners = used_vertices(corners[shows], len(wet))
    wet = np.minimum(wet, (fall.lip[2] - heights) / fall.size + 0.3)
    return Mesh(pieces.points[used], corners, {"wet": wet[used]})
