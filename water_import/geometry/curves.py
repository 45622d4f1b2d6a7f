"""Smooth curves through a few points, and the polylines that they follow."""

import numpy as np

from ..model import Array
from ..model.river import Course
from .bezier import bezier_at, bezier_controls
from .rings import signed_area

#: Blender's automatic handles are this much shorter than the chord that they lie along.
_HANDLE_SHARE = 2.5614
_MOST_SAMPLES = 4000


def lengths_along(path: Array) -> Array:
    return np.append([0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))


def interpolated(places: Array, along: Array, values: Array) -> Array:
    """`np.interp` for each column."""
    return np.column_stack([np.interp(places, along, column) for column in values.T])


def resampled(path: Array, step: float) -> Array:
    """An open path at even steps of at most `step`, or longer ones if that took thousands."""
    along = lengths_along(path)
    count = int(np.clip(np.ceil(along[-1] / step) + 1, 2, _MOST_SAMPLES))
    return interpolated(np.linspace(0, along[-1], count), along, path)


def evenly_spaced(ring: Array, count: int) -> Array:
    """`count` points at equal steps along a ring."""
    along = lengths_along(path := np.vstack([ring, ring[:1]]))
    return interpolated(np.linspace(0, along[-1], count, endpoint=False), along, path)


def automatic_handles(points: Array, closed: bool) -> tuple[Array, Array]:
    """The left and right handles that Blender gives these points."""
    arriving, leaving = points - np.roll(points, 1, axis=0), np.roll(points, -1, axis=0) - points
    if not closed:
        arriving[0], leaving[-1] = leaving[0], arriving[-1]
    before, after = (np.linalg.norm(chord, axis=1, keepdims=True) + 1e-12 for chord in (arriving, leaving))
    heading = arriving / before + leaving / after
    heading /= np.linalg.norm(heading, axis=1, keepdims=True) * _HANDLE_SHARE + 1e-12
    return points - heading * np.minimum(before, 5 * after), points + heading * np.minimum(after, 5 * before)


def handles_of(course: Course) -> tuple[Array, Array]:
    if course.left is None or course.right is None:
        return automatic_handles(course.points, closed=False)
    return course.left, course.right


def bezier_points(points: Array, left: Array, right: Array, steps: int = 16) -> Array:
    """(n, steps + 1, d): each segment from end to end, with the one that would close the curve last."""
    return bezier_at(bezier_controls(points, left, right)[:, :, None], np.linspace(0, 1, steps + 1))


def fitted(path: Array, tolerance: float | Array, closed: bool = False, straight: bool = False) -> Array:
    """Which few of a dense path's points keep a curve with automatic handles within `tolerance` of it.

    The tolerance may differ by axis. A `straight` curve is a polyline.
    """
    count = len(path)
    kept = np.unique(np.linspace(0, count, 4, endpoint=False).astype(int) if closed else [0, count - 1])
    while True:
        strays, segment = _strays(path, kept, tolerance, closed, straight)
        order = np.lexsort([strays, segment])
        worst = order[np.append(np.diff(segment[order]) > 0, True)]
        # A new point bends the neighbouring segments too, so those wait for the next round.
        errors = strays[worst]
        worst = worst[(errors > 1) & (errors >= np.roll(errors, 1)) & (errors >= np.roll(errors, -1))]
        if not len(np.setdiff1d(worst, kept)):
            return kept
        kept = np.union1d(kept, worst)


def _strays(
    path: Array, kept: Array, tolerance: float | Array, closed: bool, straight: bool
) -> tuple[Array, Array]:
    """Each point's distance from the curve in tolerances, and the segment that it belongs to."""
    handles = (path[kept],) * 2 if straight else automatic_handles(path[kept], closed)
    curve = bezier_points(path[kept], *handles, 1 if straight else 16) / tolerance
    segment = np.searchsorted(kept, np.arange(len(path)), "right") - 1
    steps, to = np.diff(curve, axis=1)[segment], (path / tolerance)[:, None] - curve[segment, :-1]
    along = np.clip((to * steps).sum(axis=2) / ((steps**2).sum(axis=2) + 1e-30), 0, 1)
    return np.linalg.norm(to - steps * along[..., None], axis=2).min(axis=1), segment


def smooth_ring(ring: Array, tolerance: float) -> Array:
    """A few points for a closed curve with automatic handles that follows a ring and keeps its area."""
    path = resampled(np.vstack([ring, ring[:1]]), tolerance / 2)[:-1]
    points = path[fitted(path, tolerance, closed=True)]
    # Moving the points outwards by the mean stray gives back the area that the curve has cut off.
    left, right = automatic_handles(points, closed=True)
    curve = bezier_points(points, left, right)[:, :-1].reshape(-1, 2)
    lost = (signed_area(ring) - signed_area(curve)) / lengths_along(curve)[-1]
    heading = (right - left) / np.linalg.norm(right - left, axis=1, keepdims=True)
    return points + heading[:, ::-1] * (lost, -lost)


def ribbon(line: Array, widths: Array) -> Array:
    """(n, 2, 3): the right and the left bank of a line (n, 3)."""
    heading = np.gradient(line[:, :2], axis=0)
    side = np.column_stack([-heading[:, 1], heading[:, 0], np.zeros(len(line))])
    side *= (widths / 2 / (np.hypot(*heading.T) + 1e-12))[:, None]
    return np.stack([line - side, line + side], axis=1)
