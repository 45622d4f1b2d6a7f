"""Which triangles lie over or under each of many points."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model import Array
from .area import Area
from .boxes import box_around, point_boxes, triangle_boxes, triangles_reaching

#: A cell with more triangles than this becomes a grid of its own.
_CROWDED = 28
_MOST_LEVELS = 6
#: How far past its edges a triangle still counts, as a share of its size.
_SLACK = 1e-7
#: So few triangles are all indexed at once, and so are all of a mesh of which this share is wanted.
_FEW, _MOST = 4000, 0.4
#: Many an index is asked only so often, and then its grids would cost more than they save.
_QUESTIONS_WITHOUT_GRIDS = 2
#: Without grids, at most so many pairs of a point and a triangle are tried, for each that there is of either.
_MOST_PAIRS = 10


class Hits(NamedTuple):
    """Pairs of a point and a triangle, ordered by point, with the (n, 3) weights of its corners."""

    point: Array
    triangle: Array
    weights: Array

    def interpolated(self, corners: Array) -> Array:
        """The values at the hits, from those (n, 3, ...) at the corners of their triangles."""
        return np.einsum("ij,ij...->i...", self.weights, corners)


def runs(counts: Array) -> tuple[Array, Array]:
    """For runs of these lengths laid end to end: each item's run, and its place within that run."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def best_of_each(group: Array, *costs: Array) -> Array:
    """The index of each group's cheapest item. `group` is sorted, and later costs only break ties."""
    order = np.lexsort((*reversed(costs), group))
    return order[np.flatnonzero(np.diff(group, prepend=-1))]


def plan_frames(first: Array, second: Array, third: Array) -> tuple[Array, Array]:
    """What `plan_weights` needs of triangles with these (n, 2) corners, and which of them have an area.

    A frame (n, 3, 2) is the first corner, and the gradients of the weights of the second and of the third.
    """
    (ax, ay), (bx, by) = (second - first).T, (third - first).T
    area = ax * by - ay * bx
    has_area = np.abs(area) > 1e-9 * (ax * ax + ay * ay + bx * bx + by * by)
    area[~has_area] = np.inf
    return np.column_stack([first, by / area, -bx / area, -ay / area, ax / area]).reshape(-1, 3, 2), has_area


def plan_weights(frames: Array, x: Array, y: Array) -> tuple[Array, Array]:
    """How much of its triangle's second and third corner each point takes, seen from above."""
    (x0, y0), (ux, uy), (vx, vy) = frames.transpose(1, 2, 0)
    x, y = x - x0, y - y0
    return ux * x + uy * y, vx * x + vy * y


class ColumnIndex:
    """Triangles seen from above, in nested grids, so that a 20 km one and a 20 cm one can share it.

    Only the triangles round the places that have been asked about are indexed.
    """

    def __init__(self, positions: Array, triangles: Array) -> None:
        self._plan, self._triangles = np.ascontiguousarray(positions[:, :2]), triangles
        self._frames = np.empty((len(triangles), 3, 2))
        #: None once all is indexed.
        self._area = Area(box_around(self._plan)) if len(triangles) > _FEW else None
        #: The triangles that touch the area so far, and which of those are more than a line from above.
        self.nearby, self.nearby_covers = np.zeros(0, np.intp), np.zeros(0, bool)
        self._has_frame, self._questions = np.zeros(len(triangles), bool), 0
        self._levels: list[_Level] | None = None
        if self._area is None:
            self._take(np.arange(len(triangles)))

    @cached_property
    def covers(self) -> Array:
        """Whether each triangle has an area seen from above. One without is never hit."""
        return plan_frames(*self._corners(slice(None)))[1]

    @cached_property
    def is_empty(self) -> bool:
        """Whether no triangle can be hit. The first few nearly always tell."""
        return not (plan_frames(*self._corners(slice(_FEW)))[1].any() or self.covers.any())

    def holds(self, boxes: Array) -> bool:
        """Whether every triangle that reaches into these boxes is `nearby`."""
        return self._area is None or self._area.holds(boxes)

    def cover(self, boxes: Array) -> None:
        """Index the triangles that reach into these boxes, if they are not indexed yet."""
        if self._area is None or self._area.holds(boxes):
            return
        self._area.grow(boxes)
        members = triangles_reaching(self._plan, self._triangles, self._area.box)
        if len(members):
            members = members[self._area.touches(triangle_boxes(self._plan, self._triangles[members]))]
        if len(members) > _MOST * len(self._triangles):
            self._area, members = None, np.arange(len(self._triangles))
        self._take(members)

    def _corners(self, members: Array | slice) -> list[Array]:
        return [self._plan[corner].astype(np.float64, copy=False) for corner in self._triangles[members].T]

    def _take(self, members: Array) -> None:
        self._frames[members], self.nearby_covers = plan_frames(*self._corners(members))
        self._has_frame[members] = True
        self.nearby, self._levels = members, None

    def _frames_of(self, triangles: Array) -> Array:
        """The `plan_frames` of these triangles."""
        if self._area and len(missing := triangles[~self._has_frame[triangles]]):
            self._frames[missing], self._has_frame[missing] = plan_frames(*self._corners(missing))[0], True
        return self._frames.take(triangles, axis=0)

    def _build(self) -> list["_Level"]:
        members = self.nearby[self.nearby_covers]
        levels: list[_Level] = []
        if not len(members):
            return levels
        low, high = np.empty((2, len(self._triangles), 2))
        low[members], high[members] = triangle_boxes(self._plan, self._triangles[members]).swapaxes(0, 1)
        origin = np.array([[low[members, axis].min() for axis in (0, 1)]]) - 1e-3
        size = np.array([[high[members, axis].max() for axis in (0, 1)]]) + 1e-3 - origin
        grids = np.zeros(len(members), np.intp)
        most_members = 8 * len(members) + 100_000
        while True:
            level = _Level(self._frames, low, high, members, grids, origin, size)
            levels.append(level)
            crowded = np.flatnonzero(level.count > _CROWDED)
            if len(levels) == _MOST_LEVELS or not 0 < level.count[crowded].sum() <= most_members:
                return levels
            level.inner[crowded] = np.arange(len(crowded))
            grids, place = runs(level.count[crowded])
            members = level.members[level.start[crowded][grids] + place]
            origin, size = level.bounds(crowded)

    def weights(self, triangles: Array, points: Array) -> Array:
        """The corner weights of each point in its triangle. One is negative if it lies outside."""
        u, v = plan_weights(self._frames_of(triangles), points[:, 0], points[:, 1])
        return np.column_stack([1 - u - v, u, v])

    def faces_up(self, triangles: Array) -> Array:
        """Whether each of these triangles is wound anticlockwise."""
        _, (ux, uy), (vx, vy) = self._frames_of(triangles).transpose(1, 2, 0)
        return ux * vy > uy * vx

    def slopes(self, triangles: Array, heights: Array) -> Array:
        """The (n, 2) gradient in each triangle, given the (n, 3) heights of its corners."""
        frames = self._frames_of(triangles)
        return np.einsum("ijk,ij->ik", frames[:, 1:], heights[:, 1:] - heights[:, :1])

    def hits(self, points: Array, slack: float = _SLACK) -> Hits:
        """Every triangle in each point's column. A point on a shared edge hits both sides."""
        point, triangle = self._candidates(points[:, :2])
        u, v = plan_weights(self._frames.take(triangle, axis=0), points[point, 0], points[point, 1])
        hit = np.flatnonzero((u >= -slack) & (v >= -slack) & (u + v <= 1 + slack))
        u, v = u[hit], v[hit]
        return Hits(point[hit], triangle[hit], np.column_stack([1 - u - v, u, v]))

    def _among_points(self, plan: Array) -> tuple[Array, Array] | None:
        """`_candidates` from a grid of the points, which is quickly made. None if it gives too many."""
        if not len(plan):
            return self.nearby[:0], self.nearby[:0]
        extent, margin = box_around(plan), np.array([[-1e-3], [1e-3]])
        if self._area and self._area.holds(extent[None]):
            members = self.nearby[
                triangles_reaching(self._plan, self._triangles[self.nearby], extent + margin)
            ]
        else:
            members = triangles_reaching(self._plan, self._triangles, extent + margin)
        boxes = triangle_boxes(self._plan, self._triangles.take(members, axis=0))
        boxes += margin
        size = extent[1] - extent[0]
        side = max(np.sqrt(size.prod() / (4 * len(plan))), size.max() / 2048, 1e-3)
        width, height = (size / side).astype(np.intp) + 1

        def cells(places: Array) -> Array:
            return ((places - extent[0]) / side).clip(0, (width - 1, height - 1)).astype(np.intp).T

        column, row = cells(plan)
        order = np.argsort(row * width + column)
        starts = np.append([0], np.bincount(row * width + column, minlength=width * height).cumsum())
        (west, south), (east, north) = cells(boxes[:, 0]), cells(boxes[:, 1])
        most = _MOST_PAIRS * (len(plan) + len(members))
        if (north - south + 1).sum() > most:
            return None
        # The points of one row of a triangle's box lie together.
        box, step = runs(north - south + 1)
        first, end = (starts[(south[box] + step) * width + edge[box]] for edge in (west, east + 1))
        if (end - first).sum(dtype=np.int64) > most:
            return None
        run, place = runs(end - first)
        point, box = order[first[run] + place], box[run]
        is_met = np.zeros(len(members), bool)
        is_met[box] = True
        met = members[is_met]
        self._frames[met], covers = plan_frames(*self._corners(met))
        self._has_frame[met], is_met[np.flatnonzero(is_met)[~covers]] = True, False
        pairs = np.flatnonzero(is_met[box])
        pairs = pairs[np.argsort(point[pairs], kind="stable")]
        return point[pairs], members[box[pairs]]

    def _candidates(self, plan: Array) -> tuple[Array, Array]:
        self._questions += 1
        if (
            self._questions <= _QUESTIONS_WITHOUT_GRIDS
            and self._levels is None
            and (pairs := self._among_points(plan))
        ):
            return pairs
        if self._area:
            self.cover(point_boxes(plan))
        if self._levels is None:
            self._levels = self._build()
        point, grid = np.arange(len(plan)), np.zeros(len(plan), np.intp)
        points, triangles = [point[:0]], [point[:0]]
        for level in self._levels:
            cell = level.cell_at(plan.take(point, axis=0), grid)
            grid = level.inner[cell]
            deeper = grid >= 0
            run, place = runs(np.where(deeper, 0, level.count[cell]))
            points.append(point[run])
            triangles.append(level.members[level.start[cell][run] + place])
            point, grid = point[deeper], grid[deeper]
            if not len(point):
                break
        point, triangle = np.concatenate(points), np.concatenate(triangles)
        order = np.argsort(point, kind="stable") if len(points) > 2 else slice(None)
        return point[order], triangle[order]


class _Level:
    """Several grids, whose cells are numbered through. Each of `members` goes into one of `grids`."""

    def __init__(
        self, frames: Array, low: Array, high: Array, members: Array, grids: Array, origin: Array, size: Array
    ) -> None:
        self._origin = origin
        first, span = self._fit(low.take(members, axis=0), high.take(members, axis=0), grids, size)
        cells = self._shape.prod(axis=1)
        self._first_cell = np.cumsum(cells) - cells
        covered = span[:, 0] * span[:, 1]
        run, place = runs(covered)
        row, column = np.divmod(place, span[run, 0])
        cell = self._number(first, grids)[run] + row * self._shape[grids, 0][run] + column
        # A long slanting triangle misses most of the cells in its box.
        doubtful = np.flatnonzero((covered > 9)[run])
        if len(doubtful):
            missed = doubtful[~self._touches(frames.take(members[run[doubtful]], axis=0), cell[doubtful])]
            cell, run = np.delete(cell, missed), np.delete(run, missed)
        self.members = members.astype(np.int32)[run[np.argsort(cell, kind="stable")]]
        self.count = np.bincount(cell, minlength=cells.sum())
        self.start = np.cumsum(self.count) - self.count
        #: For each cell, the grid of the next level that takes its place, or -1.
        self.inner = np.full(len(self.count), -1)

    def _fit(self, low: Array, high: Array, grids: Array, size: Array) -> tuple[Array, Array]:
        """Choose cells as small as the triangles allow, and give each triangle's first cell and span."""
        count = np.bincount(grids)
        side = np.sqrt(size.prod(axis=1) * 3 / count)
        while True:
            self._shape = np.clip(np.ceil(size / side[:, None]), 1, count[:, None]).astype(np.intp)
            self._step = size / self._shape
            first = self._place(low, grids)
            span = self._place(high, grids) - first + 1
            excess = np.bincount(grids, span[:, 0] * span[:, 1]) / (12 * count)
            if excess.max() <= 1:
                return first, span
            side *= np.where(excess > 1, 1.3 * np.sqrt(excess), 1)

    def _place(self, plan: Array, grids: Array) -> Array:
        origin, step, shape = (
            values if len(values) == 1 else values.take(grids, axis=0)
            for values in (self._origin, self._step, self._shape)
        )
        return np.minimum(np.maximum((plan - origin) / step, 0), shape - 1).astype(np.intp)

    def _number(self, place: Array, grids: Array) -> Array:
        return self._first_cell[grids] + place[:, 1] * self._shape[grids, 0] + place[:, 0]

    def cell_at(self, plan: Array, grids: Array) -> Array:
        return self._number(self._place(plan, grids), grids)

    def bounds(self, cells: Array) -> tuple[Array, Array]:
        """The low corner and the size of cells."""
        grids = np.searchsorted(self._first_cell, cells, side="right") - 1
        row, column = np.divmod(cells - self._first_cell[grids], self._shape[grids, 0])
        step = self._step[grids]
        return self._origin[grids] + np.column_stack([column, row]) * step, step

    def _touches(self, frames: Array, cells: Array) -> Array:
        low, size = self.bounds(cells)
        u, v = plan_weights(frames, *(low + size / 2).T)
        touches = np.ones(len(cells), bool)
        to_u, to_v = frames[:, 1], frames[:, 2]
        for weight, gradient in ((u, to_u), (v, to_v), (1 - u - v, to_u + to_v)):
            touches &= weight + np.einsum("ij,ij->i", np.abs(gradient), size) / 2 >= -_SLACK
        return touches
