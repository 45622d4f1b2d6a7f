"""The water and the ground round moving points, as planes that hold for the length of a frame."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from ..model import Array
from .query import Water, WaterSample, normals

#: The water at a time in seconds. Only water that is keyed or baked frame by frame differs between calls.
WaterAt = Callable[[float], Water]
#: Physics asks the query at least this often, in seconds.
LONGEST_SPAN = 1 / 20
#: Stands for the level where there is no water, and for the floor where there is no ground.
NOWHERE = -1e9


def query_spans(start: float, end: float) -> list[tuple[float, float]]:
    """The start and the length of each stretch of a frame that one query serves."""
    count = ceil((end - start) / LONGEST_SPAN - 1e-9)
    return [(start + (end - start) * span / count, (end - start) / count) for span in range(count)]


@dataclass(frozen=True, eq=False)
class Surroundings:
    points: Array
    water: WaterSample
    level: Array
    slope: Array
    #: How fast the level rises at a fixed place.
    rise: Array
    floor: Array
    floor_normal: Array

    @classmethod
    def around(cls, water: Water, points: Array, tops: Array, time: float, askers: Array) -> Self:
        """The water round floating points.

        `tops` holds the top of the object that each point belongs to, and `askers` its name.
        """
        sample = water.query(points, time, depth=True, tops=tops, askers=askers)
        level, up = sample.location[:, 2], sample.normal[:, 2]
        bed = water.ground.floor(np.column_stack([points[:, :2], tops]))
        floor = np.where(np.isnan(bed.height) & sample.valid, level - sample.depth, bed.height)
        return cls(
            points=points,
            water=sample,
            level=np.where(sample.inside, level, NOWHERE),
            slope=-sample.normal[:, :2] / up[:, None],
            rise=np.einsum("ij,ij->i", sample.velocity, sample.normal) / up,
            floor=np.where(np.isnan(floor), NOWHERE, floor),
            floor_normal=normals(bed.slope),
        )

    def level_at(self, points: Array, elapsed: float) -> Array:
        moved = points[:, :2] - self.points[:, :2]
        return self.level + np.einsum("ij,ij->i", self.slope, moved) + self.rise * elapsed

    def floor_at(self, points: Array) -> Array:
        moved = points[:, :2] - self.points[:, :2]
        return self.floor - np.einsum("ij,ij->i", self.floor_normal[:, :2], moved) / self.floor_normal[:, 2]
