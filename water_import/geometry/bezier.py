"""Cubic Bézier curves."""

import numpy as np

from ..model import Array


def bezier_controls(points: Array, left: Array, right: Array) -> Array:
    """The four control points (4, n, d) of each segment. The last is the one that would close the curve."""
    return np.stack([points, right, np.roll(left, -1, axis=0), np.roll(points, -1, axis=0)])


def bezier_at(controls: Array, shares: Array) -> Array:
    """The places at these shares of the way along segments, whose controls (4, ..., d) are broadcast."""
    t = shares[..., None]
    start, leaving, arriving, end = controls
    return (1 - t) ** 3 * start + 3 * t * (1 - t) ** 2 * leaving + 3 * t**2 * (1 - t) * arriving + t**3 * end
