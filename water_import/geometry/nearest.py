"""The nearest of many line segments, for many points."""

import numpy as np

from ..model import Array

_BRANCHES = 4
_CHUNK = 2048


class SegmentTree:
    """Nested boxes round at least one segment in space."""

    def __init__(self, starts: Array, ends: Array) -> None:
        self._order = np.argsort(_z_order((starts + ends) / 2))
        self._starts, self._spans = starts[self._order], (ends - starts)[self._order]
        low, high = np.minimum(starts, ends)[self._order], np.maximum(starts, ends)[self._order]
        sample = self._starts + self._spans / 2
        # From the root down: each box's centre, its half size, and one point of a segment in it.
        self._levels: list[Array] = []
        while True:
            self._levels.insert(0, np.hstack([(low + high) / 2, (high - low) / 2, sample]))
            if len(low) <= _BRANCHES:
                break
            groups = np.arange(0, len(low), _BRANCHES)
            sample = sample[np.minimum(groups + _BRANCHES // 2, len(low) - 1)]
            low, high = np.minimum.reduceat(low, groups), np.maximum.reduceat(high, groups)

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """Each point's nearest segment, and the nearest place on it."""
        parts = [self._nearest(points[start : start + _CHUNK]) for start in range(0, len(points), _CHUNK)]
        segments, places = zip(*parts, strict=True)
        return np.concatenate(segments), np.concatenate(places)

    def _nearest(self, points: Array) -> tuple[Array, Array]:
        point, box = np.arange(len(points)), np.zeros(len(points), np.intp)
        for level in self._levels:
            point = np.repeat(point, _BRANCHES)
            box = (box[:, None] * _BRANCHES + np.arange(_BRANCHES)).ravel()
            real = box < len(level)
            point, box = point[real], box[real]
            boxes, at = level.take(box, axis=0), points.take(point, axis=0)
            at_least = _squared(np.maximum(np.abs(at - boxes[:, :3]) - boxes[:, 3:6], 0))
            at_most = _least(_squared(at - boxes[:, 6:]), point)
            possible = at_least <= at_most * (1 + 1e-9) + 1e-12
            point, box = point[possible], box[possible]
        at, start, span = points[point], self._starts[box], self._spans[box]
        along = np.einsum("ij,ij->i", at - start, span) / np.maximum(_squared(span), 1e-30)
        place = start + np.clip(along, 0, 1)[:, None] * span
        distance = _squared(at - place)
        best = np.flatnonzero(distance == _least(distance, point))
        best = best[np.flatnonzero(np.diff(point[best], prepend=-1))]
        return self._order[box[best]], place[best]


def _squared(vectors: Array) -> Array:
    return np.einsum("ij,ij->i", vectors, vectors)


def _least(values: Array, group: Array) -> Array:
    """For each value, the least in its group. Groups are 0, 1, 2... in order, and none is empty."""
    return np.minimum.reduceat(values, np.flatnonzero(np.diff(group, prepend=-1)))[group]


def _z_order(points: Array) -> Array:
    """Keys that sort neighbours on the map close together."""
    plan = points[:, :2] - points[:, :2].min(axis=0)
    x, y = (plan * (2**20 - 1) / max(plan.max(), 1e-9)).astype(np.int64).T
    keys = np.zeros(len(points), np.int64)
    for bit in range(20):
        keys |= (x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1
    return keys
