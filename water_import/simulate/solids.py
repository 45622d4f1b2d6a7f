"""What the water meets: its ground, what stands in it, and the volumes that keep it out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..geometry.area import Area
from ..geometry.boxes import box_around, overlap, placed_boxes, point_boxes
from ..geometry.columns import ColumnIndex, best_of_each
from ..geometry.edges import outline_edges
from ..model import Array, Mesh

#: Moves a point off the edges and diagonals of tidy meshes, where it would be counted twice.
OFF_EDGES = np.array([1.137e-7, 2.713e-7, 0.0])
#: In metres: the height of the rim that a deck without thickness is given.
_RIM = 0.02
#: In metres. Props up to this far over the points asked about are read with the rest.
_HEADROOM = 4.0
#: Added to the distance of a face over a point, so that it ranks before or after every face under it.
_FIRST, _LAST = -1e7, 1e7


class Crossings(NamedTuple):
    """Where the columns of points pass through a mesh, ordered by point."""

    point: Array
    height: Array
    triangle: Array


class Bed(NamedTuple):
    """Heights, NaN where there is no ground, and (n, 2) slopes."""

    height: Array
    slope: Array


class Solid:
    """A mesh in the world. It may be several things in one, each of which has an inside of its own.

    `starts` holds the first triangle of each thing, and `boxes` its box. Ground covers whatever lies under
    it. Props do not, but may be open below, as a game's rocks are.
    """

    def __init__(
        self,
        positions: Array,
        triangles: Array,
        starts: Array | None = None,
        boxes: Array | None = None,
        is_props: bool = False,
    ) -> None:
        self.positions, self.triangles, self.is_props = positions, triangles, is_props
        self._starts = np.zeros(1, np.intp) if starts is None else starts
        self._boxes = box_around(positions)[None] if boxes is None else boxes
        self.bounds = box_around(self._boxes.reshape(-1, 3))
        #: The index's nearby triangles when the walls were last found, those walls, and their boxes.
        self._walls: tuple[Array, Array, Array] | None = None

    @cached_property
    def index(self) -> ColumnIndex:
        return ColumnIndex(self.positions, self.triangles)

    def around(self, boxes: Array) -> "Solid":
        """The solid itself, where `Instances.around` gives only the part near the boxes."""
        return self

    def _thing_of(self, triangle: Array) -> Array:
        return self._starts.searchsorted(triangle, "right") - 1

    def crossings(self, points: Array, exact: bool = False) -> Crossings:
        """A column through an edge crosses the triangles on both of its sides, unless `exact`."""
        hits = self.index.hits(points + OFF_EDGES, 0.0) if exact else self.index.hits(points)
        heights = self.positions[self.triangles[hits.triangle], 2]
        return Crossings(hits.point, hits.interpolated(heights), hits.triangle)

    def slopes(self, triangle: Array) -> Array:
        return self.index.slopes(triangle, self.positions[self.triangles[triangle], 2])

    def ranked_crossings(self, points: Array, may_bury: bool) -> tuple[Crossings, Array]:
        """The crossings, and for each a cost. A point's bed is its cheapest, if that is finite."""
        # Ground must answer on its very border too, which an exact column may miss.
        found = self.crossings(points, exact=self.is_props)
        rise = found.height - points[found.point, 2]
        cost = np.where(rise > 0, np.inf, -rise)
        above = np.flatnonzero(rise > 0)
        if len(above) and (may_bury or not self.is_props):
            point, thing = found.point[above], self._thing_of(found.triangle[above])
            exact = found if self.is_props else self._exact_crossings(points, np.unique(point))
            count, winding, is_closed = self._overhead(points, exact, point, thing)
            if not self.is_props:
                # A column enters a deck or a bridge and leaves it again. At a rim it may miss altogether.
                covers = above[(count % 2 == 1) | (count == 0)]
                cost[covers] = _LAST + rise[covers]
            if may_bury:
                stands = is_closed | (self.is_props & (self._boxes[thing, 0, 2] < points[point, 2]))
                buries = above[(winding > 0) & stands & self.index.faces_up(found.triangle[above])]
                cost[buries] = _FIRST + rise[buries]
        return found, cost

    def _exact_crossings(self, points: Array, asked: Array) -> Crossings:
        found = self.crossings(points[asked], exact=True)
        return found._replace(point=asked[found.point])

    def _overhead(
        self, points: Array, exact: Crossings, point: Array, thing: Array
    ) -> tuple[Array, Array, Array]:
        """Three facts for each pair of a point and a thing.

        They are how many of its faces lie over the point, how many more of those face up than down, and
        whether it has an underside below the point.
        """
        things = np.int64(len(self._starts))
        pairs, pair_of = np.unique(point.astype(np.int64) * things + thing, return_inverse=True)
        keys = exact.point.astype(np.int64) * things + self._thing_of(exact.triangle)
        row = pairs.searchsorted(keys).clip(max=len(pairs) - 1)
        counts, is_up = pairs[row] == keys, self.index.faces_up(exact.triangle)
        is_over = exact.height > points[exact.point, 2]
        ups, downs, undersides = (
            np.bincount(row[counts & which], minlength=len(pairs))[pair_of]
            for which in (is_over & is_up, is_over & ~is_up, ~is_over & ~is_up)
        )
        return ups + downs, ups - downs, undersides > 0

    def contains(self, points: Array) -> Array:
        """Whether each point is inside one of its things, taken as closed."""
        found, inside = self.crossings(points, exact=True), np.zeros(len(points), bool)
        over, things = found.height > points[found.point, 2], np.int64(len(self._starts))
        keys = found.point[over].astype(np.int64) * things + self._thing_of(found.triangle[over])
        pairs, count = np.unique(keys, return_counts=True)
        inside[pairs[count % 2 == 1] // things] = True
        return inside

    def walls_near(self, boxes: Array) -> tuple[Array, Array]:
        """At least the walls (n, 3, 3) that reach into these boxes, with a box round each.

        Walls are the triangles that are steeper than 60 degrees, and the rims of level sheets.
        """
        self.index.cover(boxes)
        nearby = self.index.nearby
        if self._walls is None or self._walls[0] is not nearby:
            triangles = self.triangles[nearby]
            corners = self.positions[triangles]
            normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
            is_steep = 2 * np.abs(normal[:, 2]) < np.linalg.norm(normal, axis=1)
            is_sheet = np.ptp(self._boxes[:, :, 2], axis=1)[self._thing_of(nearby)] < _RIM
            start, end = self.positions[outline_edges(self.positions, triangles[is_sheet])[0].T]
            down = np.array([0, 0, _RIM])
            rims = np.stack([start, end, end - down, start, end - down, start - down], axis=1)
            walls = np.concatenate([corners[is_steep & ~is_sheet], rims.reshape(-1, 3, 3)])
            self._walls = nearby, walls, np.stack([walls.min(axis=1), walls.max(axis=1)], axis=1)
        return self._walls[1:]


class Instances:
    """Meshes that matrices (n, 4, 4) place. Each is read, and placed, only once a question comes near it.

    `meshes` has a function for each instance, which gives its mesh, and `boxes` a box round that.
    """

    def __init__(
        self, meshes: Sequence[Callable[[], Mesh]], boxes: Array, matrices: Array, is_props: bool = False
    ) -> None:
        self.meshes, self.matrices, self.is_props = meshes, matrices, is_props
        self.own_boxes, self.boxes = boxes, placed_boxes(boxes, matrices)
        # Single precision may have left a box a little too small.
        self._reaches = self.boxes + np.array([[-1e-2], [1e-2]])
        self.bounds = box_around(self._reaches.reshape(-1, 3)) if len(meshes) else np.zeros((2, 3))
        self._area, self._ceiling = Area(self.bounds), -np.inf if is_props else np.inf
        self._rows = np.zeros(0, np.intp)
        self._solid: Solid | None = None

    def only(self, rows: Array) -> "Instances":
        meshes = [self.meshes[row] for row in rows.tolist()]
        return Instances(meshes, self.own_boxes[rows], self.matrices[rows], self.is_props)

    def around(self, boxes: Array) -> Solid | None:
        """At least those that matter to these boxes, as one solid. None if that has no faces."""
        if len(self._rows) == len(self.meshes):
            return self._solid
        top, is_held = boxes[:, 1, 2].max(), self._area.holds(boxes)
        if is_held and top <= self._ceiling:
            return self._solid
        if not is_held:
            self._area.grow(boxes)
        self._ceiling = max(self._ceiling, top + _HEADROOM)
        rows = np.flatnonzero(self._area.touches(self._reaches) & (self._reaches[:, 0, 2] <= self._ceiling))
        if not np.array_equal(rows, self._rows):
            self._rows, self._solid = rows, self.solid(rows)
        return self._solid

    def solid(self, rows: Array | None = None) -> Solid | None:
        """These instances, or all, as one solid. None if they have no faces."""
        by_mesh: dict[Mesh, list[int]] = {}
        for row in range(len(self.meshes)) if rows is None else rows.tolist():
            if len((mesh := self.meshes[row]()).triangles):
                by_mesh.setdefault(mesh, []).append(row)
        if not by_mesh:
            return None
        order = np.concatenate(list(by_mesh.values()))
        counts = [len(own) for own in by_mesh.values()]
        point_starts, starts = (
            np.append([0], np.repeat(sizes, counts).cumsum())
            for sizes in zip(*((len(mesh.positions), len(mesh.triangles)) for mesh in by_mesh), strict=True)
        )
        positions, triangles = np.empty((point_starts[-1], 3)), np.empty((starts[-1], 3), np.int32)
        first = 0
        for mesh, count in zip(by_mesh, counts, strict=True):
            last = first + count
            matrices = self.matrices[order[first:last]]
            placed = positions[point_starts[first] : point_starts[last]].reshape(count, -1, 3)
            np.matmul(mesh.positions.astype(np.float64), matrices[:, :3, :3].swapaxes(1, 2), out=placed)
            placed += matrices[:, None, :3, 3]
            faces = triangles[starts[first] : starts[last]].reshape(count, -1, 3)
            np.add(mesh.triangles, point_starts[first:last, None, None].astype(np.int32), out=faces)
            is_mirrored = np.linalg.det(matrices) < 0
            faces[is_mirrored] = faces[is_mirrored, :, ::-1]
            first = last
        return Solid(positions, triangles, starts[:-1], self.boxes[order], self.is_props)


class Solids:
    """The one sampler of solids. `parts` is not gone through until the first question, so it may be slow."""

    def __init__(self, parts: Iterable[Solid | Instances] = ()) -> None:
        self._given = parts

    @cached_property
    def parts(self) -> list[Solid | Instances]:
        return list(self._given)

    def _near(self, boxes: Array) -> Iterator[tuple[Solid, Array]]:
        """Each solid that has boxes over or under it, with those boxes' numbers."""
        for part in self.parts:
            over = np.flatnonzero(overlap(boxes[..., :2], part.bounds[:, :2]))
            if len(over) and (solid := part.around(boxes[over])):
                yield solid, over

    def cover(self, points: Array) -> None:
        """Get ready for all of these points at once, which is quicker than meeting them bit by bit."""
        boxes = point_boxes(points)
        for solid, over in self._near(boxes):
            solid.index.cover(boxes[over])

    def bed(self, points: Array) -> Bed:
        """`floor`, except that the bed of a point inside a rock or a quay is the top of that."""
        return self._best(points, may_bury=True)

    def floor(self, points: Array) -> Bed:
        """The highest face under each point or, where there is none, the lowest ground that covers it."""
        return self._best(points, may_bury=False)

    def top(self, plan: Array) -> Array:
        """The height of the highest face over each place (n, 2), and NaN where there is none."""
        sky = max((part.bounds[1, 2] for part in self.parts), default=0.0) + 1
        return self.floor(np.column_stack([plan[:, :2], np.full(len(plan), sky)])).height

    def _best(self, points: Array, may_bury: bool) -> Bed:
        bed = Bed(np.full(len(points), np.nan), np.zeros((len(points), 2)))
        least = np.full(len(points), np.inf)
        for solid, over in self._near(point_boxes(points)):
            found, cost = solid.ranked_crossings(points[over], may_bury)
            best = best_of_each(found.point, cost)
            best = best[cost[best] < least[over[found.point[best]]]]
            point = over[found.point[best]]
            least[point], bed.height[point] = cost[best], found.height[best]
            bed.slope[point] = solid.slopes(found.triangle[best])
        return bed

    def walls_within(self, boxes: Array) -> Iterator[tuple[int, Array]]:
        """For (n, 2, 3) boxes: a box's number, and those of one solid's walls that reach into it."""
        for solid, over in self._near(boxes):
            walls, extents = solid.walls_near(boxes[over])
            west, east = extents[:, :, 0].T
            for number, box in zip(over.tolist(), boxes[over], strict=True):
                near = np.flatnonzero((west <= box[1, 0]) & (east >= box[0, 0]))
                if len(near := near[overlap(extents[near], box)]):
                    yield number, walls[near]

    def contain(self, points: Array) -> Array:
        """Whether each point is inside any of the solids, taken as closed."""
        inside = np.zeros(len(points), bool)
        for solid, over in self._near(point_boxes(points)):
            inside[over] |= solid.contains(points[over])
        return inside
