"""Closed polylines in the plane.

A ring is (n, 2), without its first point repeated. Segments are (m, 2, 2), each a start and an end. A region
is wherever its segments wind anticlockwise more often than clockwise: the positive fill rule.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from ..model import Array
from ..model.lake import Spline
from .bezier import bezier_at, bezier_controls
from .columns import runs
from .edges import open_edges
from .splitting import Pieces, part_above

#: Point-and-segment pairs held in memory at once.
_BATCH = 1 << 18


def cross(first: Array, second: Array) -> Array:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def signed_area(ring: Array) -> float:
    """Positive for an anticlockwise ring."""
    centred = ring - ring[0]
    return float(cross(centred, np.roll(centred, -1, axis=0)).sum() / 2)


def oriented(ring: Array, anticlockwise: bool = True) -> Array:
    return ring if (signed_area(ring) > 0) == anticlockwise else ring[::-1]


def without_repeats(ring: Array) -> Array:
    return ring[(ring != np.roll(ring, -1, axis=0)).any(axis=1)]


def segments_of(rings: Iterable[Array]) -> Array:
    pairs = [np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for ring in rings]
    return np.concatenate([np.zeros((0, 2, 2)), *pairs])


def _pairs(starts: Array, stops: Array) -> Iterator[tuple[Array, Array]]:
    """Every (i, j) with starts[i] <= j < stops[i], in batches."""
    counts = np.maximum(stops - starts, 0)
    breaks = np.flatnonzero(np.diff(np.cumsum(counts) // _BATCH)) + 1
    for rows in np.split(np.arange(len(counts)), breaks):
        run, place = runs(counts[rows])
        yield rows[run], starts[rows[run]] + place


def winding(points: Array, segments: Array) -> Array:
    """How often the segments wind anticlockwise around each point."""
    order = np.argsort(points[:, 1])
    heights = points[order, 1]
    start, step = segments[:, 0], segments[:, 1] - segments[:, 0]
    spans = np.searchsorted(heights, np.sort(segments[:, :, 1], axis=1))
    turns = np.zeros(len(points))
    for segment, place in _pairs(spans[:, 0], spans[:, 1]):
        point = order[place]
        upward = np.sign(step[segment, 1])
        passes_on_the_right = cross(step[segment], points[point] - start[segment]) * upward > 0
        turns += np.bincount(point, upward * passes_on_the_right, len(points))
    return turns.astype(int)


def distance_to(points: Array, segments: Array) -> Array:
    """Each point's distance from the nearest segment."""
    start, step = segments[:, 0], segments[:, 1] - segments[:, 0]
    squared_lengths = np.maximum((step**2).sum(axis=1), 1e-30)
    distances = []
    for batch in np.array_split(points, len(points) * len(segments) // _BATCH + 1):
        x, y = batch[:, :1] - start[:, 0], batch[:, 1:] - start[:, 1]
        along = np.clip((x * step[:, 0] + y * step[:, 1]) / squared_lengths, 0, 1)
        distances.append(((x - along * step[:, 0]) ** 2 + (y - along * step[:, 1]) ** 2).min(axis=1))
    return np.sqrt(np.concatenate(distances))


def crossings(ring: Array, closed: bool = True) -> Array:
    """The points (k, 2) at which a ring, or an open path, crosses or touches itself."""
    segments = segments_of([without_repeats(ring)])[: None if closed else -1]
    start, step = segments[:, 0], segments[:, 1] - segments[:, 0]
    # Only segments whose spans in X overlap can meet.
    left, right = np.sort(segments[:, :, 0], axis=1).T
    order = np.argsort(left)
    found = [np.zeros((0, 2))]
    for i, j in _pairs(np.arange(1, len(order) + 1), np.searchsorted(left[order], right[order], "right")):
        first, second = order[i], order[j]
        turn, gap = cross(step[first], step[second]), start[second] - start[first]
        with np.errstate(divide="ignore", invalid="ignore"):
            along, across = cross(gap, step[second]) / turn, cross(gap, step[first]) / turn
        apart = ~np.isin(abs(first - second), (1, len(segments) - 1 if closed else 1))
        slanted = abs(turn) > 1e-9 * np.hypot(*step[first].T) * np.hypot(*step[second].T)
        meet = apart & slanted & (abs(along - 0.5) <= 0.5 + 1e-9) & (abs(across - 0.5) <= 0.5 + 1e-9)
        found.append(start[first[meet]] + along[meet, None] * step[first[meet]])
    return np.unique(np.concatenate(found).round(6), axis=0)


def offset(ring: Array, distance: float, sag: float) -> Array:
    """The ring moved to its right: outwards for a shore, inwards for an island.

    The result may loop over itself; its positive fill is the true offset. Arcs stray by at most `sag`.
    """
    ring = without_repeats(ring)
    leaving = np.roll(ring, -1, axis=0) - ring
    arriving = np.roll(leaving, 1, axis=0)
    turn = np.arctan2(cross(arriving, leaving), (arriving * leaving).sum(axis=1))
    largest_step = 2 * np.arccos(max(1 - sag / distance, 0))
    # A concave corner takes two steps, by way of the corner itself, so that nothing winds negatively.
    concave = turn < 0
    steps = np.where(concave, 2, np.ceil(turn / largest_step)).astype(int)
    corner, place = runs(steps + 1)
    angle = np.arctan2(-arriving[:, 0], arriving[:, 1])[corner]
    angle += turn[corner] * place / np.maximum(steps[corner], 1)
    reach = np.where(concave[corner] & (place == 1), 0.0, distance)
    return ring[corner] + reach[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


def simplified(ring: Array, tolerance: float) -> Array:
    """The points that keep a ring within `tolerance` of itself (Douglas and Peucker), corners first."""
    first = int(np.argmax(((ring - ring.mean(axis=0)) ** 2).sum(axis=1)))
    path = np.concatenate([ring[first:], ring[: first + 1]])
    keep = np.zeros(len(path), bool)
    keep[0] = True
    spans = [(0, len(ring))]
    while spans:
        start, stop = spans.pop()
        if stop - start > 1:
            strays = distance_to(path[start + 1 : stop], path[[start, stop]][None])
            if strays.max() > tolerance:
                furthest = start + 1 + int(strays.argmax())
                keep[furthest] = True
                spans += [(start, furthest), (furthest, stop)]
    return path[keep]


def subdivided(segments: Array, longest: float) -> Array:
    """The same segments, in pieces no longer than `longest`."""
    step = segments[:, 1] - segments[:, 0]
    counts = np.maximum(np.ceil(np.hypot(*step.T) / longest), 1).astype(int)
    segment, place = runs(counts)
    along = (np.column_stack([place, place + 1]) / counts[segment, None])[..., None]
    return segments[segment, :1] * (1 - along) + segments[segment, 1:] * along


def flattened(spline: Spline, tolerance: float, most_steps: int) -> Array:
    """A ring within `tolerance` of a spline, unless a segment needs more than `most_steps` for that."""
    if spline.left is None or spline.right is None:
        return spline.points
    controls = bezier_controls(spline.points, spline.left, spline.right)
    # A chord over 1/n of a cubic strays by at most 6 bend / (8 n²).
    bend = np.linalg.norm(np.diff(controls, 2, axis=0), axis=2).max(axis=0)
    steps = np.clip(np.ceil(np.sqrt(0.75 * bend / tolerance)), 1, most_steps).astype(int)
    segment, place = runs(steps)
    return bezier_at(controls[:, segment], place / steps[segment])


def border_edges(triangles: Array) -> Array:
    """The directed edges (k, 2) of a mesh's outline."""
    return open_edges(triangles)[0]


def border_rings(points: Array, triangles: Array) -> list[Array]:
    """The outlines of anticlockwise triangles: outer ones anticlockwise, holes clockwise.

    An outline that touches itself comes as two rings.
    """
    onward: dict[int, list[int]] = {}
    for start, end in border_edges(triangles).tolist():
        onward.setdefault(start, []).append(end)
    rings = []
    for first in onward:
        path, place_of = [first], {first: 0}
        while onward[path[-1]]:
            vertex = onward[path[-1]].pop()
            if vertex in place_of:
                rings.append(points[path[place_of[vertex] :]])
                while path[-1] != vertex:
                    del place_of[path.pop()]
            else:
                place_of[vertex] = len(path)
                path.append(vertex)
    return rings


def outline_above(positions: Array, triangles: Array, level: float) -> Array:
    """Segments that wind anticlockwise around the part of an upward surface that lies above `level`."""
    above = part_above(Pieces.whole(positions, triangles), positions[:, 2] - level)
    return above.points[border_edges(above.triangles), :2]


def first_loop(stroke: Array) -> Array:
    """A drawn stroke as a ring: where its end runs over its start, both tails are dropped."""
    segments = np.stack([stroke[:-1], stroke[1:]], axis=1)
    best = stroke
    for point in crossings(stroke):
        through = np.flatnonzero([distance_to(point[None], segment[None])[0] < 1e-5 for segment in segments])
        # The closing chord may cross a tail instead; that tail is the shorter side of the crossing.
        first, last = through[0], through[-1] if len(through) > 1 else len(stroke) - 1
        inner = np.vstack([point, stroke[first + 1 : last + 1]])
        outer = np.vstack([point, stroke[last + 1 :], stroke[: first + 1]])
        for loop in (inner, outer):
            fits = len(loop) > 2 and abs(signed_area(loop)) > 0.9 * abs(signed_area(stroke))
            if fits and len(crossings(loop)) < len(crossings(best)):
                best = loop
    return best
