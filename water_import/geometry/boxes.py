"""Boxes along the axes. Each is (2, d): its lowest and its highest corner. Several are (n, 2, d)."""

from functools import reduce

import numpy as np

from ..model import Array


def box_around(points: Array) -> Array:
    """The least box that holds at least one point (n, d)."""
    # An axis at a time is several times as fast.
    return np.array([[bound(axis) for axis in points.T] for bound in (np.min, np.max)])


def point_boxes(points: Array, margin: Array | float = 0.0) -> Array:
    """A box round each point."""
    return np.stack([points - margin, points + margin], axis=1)


def triangle_boxes(points: Array, triangles: Array) -> Array:
    """A box round each triangle."""
    first, second, third = (points.take(corner, axis=0) for corner in triangles.T)
    return np.stack([bound(bound(first, second), third) for bound in (np.minimum, np.maximum)], axis=1)


def triangles_reaching(points: Array, triangles: Array, box: Array) -> Array:
    """The numbers of the triangles whose boxes overlap this one. It is quicker than making their boxes."""
    beyond = np.zeros(len(points), np.uint8)
    for axis, low, high in zip(points.T, *box, strict=True):
        beyond = beyond << 2 | (axis < low).view(np.uint8) << 1 | (axis > high).view(np.uint8)
    first, second, third = triangles.T
    return np.flatnonzero((beyond.take(first) & beyond.take(second) & beyond.take(third)) == 0)


def overlap(first: Array, second: Array) -> Array:
    """Whether boxes overlap or touch. Their leading axes are broadcast."""
    meets = (first[..., 0, :] <= second[..., 1, :]) & (first[..., 1, :] >= second[..., 0, :])
    # Many times as fast as `all` over so short an axis.
    return reduce(np.logical_and, np.moveaxis(meets, -1, 0))


def placed_boxes(boxes: Array, matrices: Array) -> Array:
    """A box round each of the boxes once its matrix has placed it."""
    middles = np.einsum("nij,nj->ni", matrices[:, :3, :3], boxes.mean(axis=1)) + matrices[:, :3, 3]
    return point_boxes(
        middles, np.einsum("nij,nj->ni", np.abs(matrices[:, :3, :3]), np.ptp(boxes, axis=1)) / 2
    )
