"""The objects that make wakes, and how they press on the water."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ...model import Array, Progress, Steps, UsageError
from ...model.mesh import transformed
from ...model.settings import setting
from .. import GRAVITY
from ..hulls import skin_of, voxel_hull
from ..query import WaterSample
from ..surroundings import WaterAt

#: The current and the depth change slowly, so they are asked for once in this many frames.
_CURRENT_EVERY = 3
_MOST_VOXELS = 20_000
#: In metres. However slow an object is, this much of it under the surface presses on the water.
_LEAST_REACH = 0.3
#: In m/s: the speeds from which an object leaves a wake, and from which its entry throws drops.
_UNDER_WAY, HARD_ENTRY = 0.5, 1.5
#: As a share of its length. The waves of a deeper hull would break, so it presses no harder.
_DEEPEST_DRAFT = 1 / 24
_CROSS = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


@dataclass(frozen=True, eq=False, kw_only=True)
class Maker:
    """A mesh in its own unscaled axes, and its matrix at each frame."""

    name: str = ""
    positions: Array
    triangles: Array
    matrices: Array
    strength: float = setting(0.9, "", "Strength", "Multiplies the height of its waves", limits=(0, 5))
    foam: float = setting(1.0, "", "Foam", "Multiplies its foam", limits=(0, 3))
    splash: float = setting(1.0, "", "Splash", "Multiplies the drops that a hard entry throws", limits=(0, 5))
    #: Whether it floats, and so should feel the wakes of others.
    is_afloat: bool = False

    @cached_property
    def skin(self) -> Array:
        return skin_of(self.positions)

    @cached_property
    def length(self) -> float:
        """Its longest side, leaving out the height of what is much taller than wide, such as a post."""
        size = np.ptp(self.skin, axis=0)
        upright = np.abs(self.matrices[:, 2, :3]).min(axis=0) > 0.8
        return float(max(size[~upright].max(), min(size.max(), 2 * size[~upright].max())))

    @cached_property
    def centres(self) -> Array:
        middle = (self.skin.min(axis=0) + self.skin.max(axis=0)) / 2
        return self.matrices[:, :3, :3] @ middle + self.matrices[:, :3, 3]


@dataclass(frozen=True, eq=False)
class Passage:
    """A maker and the water that it meets. The arrays have one row a frame."""

    maker: Maker
    times: Array
    #: The surface under the maker's centre, waves included, and its slope. NaN where there is no water.
    level: Array
    slope: Array
    current: Array
    depth: Array

    @classmethod
    def of_each(cls, makers: list[Maker], water_at: WaterAt, times: Array) -> Steps[list[Self]]:
        centres = np.stack([maker.centres for maker in makers], axis=1)
        arms = np.array([maker.length / 4 for maker in makers])
        rows, still = [], WaterSample.dry(np.zeros((len(makers) * len(_CROSS), 3)), ())
        for frame, time in enumerate(times):
            water, points = (
                water_at(time),
                (centres[frame, :, None] + arms[:, None, None] * _CROSS).reshape(-1, 3),
            )
            askers = np.repeat([maker.name for maker in makers], len(_CROSS))
            moving = water.query(points, time, tops=points[:, 2], askers=askers)
            if frame % _CURRENT_EVERY == 0 or (moving.inside != still.inside).any():
                still = water.query(points, None, depth=True, tops=points[:, 2])
            rows.append(
                np.where(
                    still.inside[:, None],
                    np.column_stack([moving.location[:, 2], still.velocity[:, :2], still.depth]),
                    np.nan,
                )
            )
            yield Progress((frame + 1) / len(times), "Finding the water")
        passages = []
        for maker, arm, met in zip(
            makers, arms, np.reshape(rows, (len(times), len(makers), 4, 4)).swapaxes(0, 1), strict=True
        ):
            known = np.isfinite(met)
            mean = np.where(known, met, 0).sum(axis=1) / np.where(
                known.any(axis=1), known.sum(axis=1), np.nan
            )
            slope = np.nan_to_num(met[:, [0, 2], 0] - met[:, [1, 3], 0]) / (2 * arm)
            passages.append(
                cls(
                    maker,
                    times,
                    mean[:, 0],
                    slope,
                    np.nan_to_num(mean[:, 1:3]),
                    np.nan_to_num(mean[:, 3], nan=1e4),
                )
            )
        return passages

    @cached_property
    def velocity(self) -> Array:
        """The object's velocity over the ground at each frame."""
        return np.gradient(self.maker.centres, self.times, axis=0)

    @cached_property
    def through(self) -> Array:
        """The level velocity through the water."""
        return self.velocity[:, :2] - self.current

    @cached_property
    def is_wet(self) -> Array:
        matrices = self.maker.matrices
        return (matrices[:, 2, :3] @ self.maker.skin.T).min(axis=1) + matrices[:, 2, 3] < self.level

    @cached_property
    def usual_speed(self) -> float:
        """The object's usual speed through the water. A jump from one key to the next does not count."""
        return float(np.percentile(np.linalg.norm(self.through[self.is_wet], axis=1), 80))

    @cached_property
    def sinking(self) -> Array:
        """How fast it goes down through the surface from each frame to the next, or 0 if it is dry then."""
        return np.where(
            self.is_wet[1:], np.nan_to_num(np.diff(self.level - self.maker.centres[:, 2])), 0
        ) / np.diff(self.times)

    @property
    def is_under_way(self) -> bool:
        return self.usual_speed > _UNDER_WAY

    def disturbs(self, other: "Passage") -> bool:
        """Whether its waves are large enough that another should feel them."""
        return other.maker.is_afloat and (self.is_under_way or self.sinking.max() > HARD_ENTRY)


class Patch(NamedTuple):
    """Values on a few cells. `corner` is the first one's column and row in the world."""

    corner: Array
    values: Array

    def within(self, grid: Array, corner: Array) -> tuple[Array, Array]:
        """Views of a grid that starts at `corner` and of the values, where the two overlap."""
        first = self.corner - corner
        low, high = (np.clip(at, 0, grid.shape[::-1]) for at in (first, first + self.values.shape[::-1]))
        (x, y), (columns, rows) = np.maximum(low - first, 0), high - low
        return grid[low[1] : high[1], low[0] : high[0]], self.values[y : y + rows, x : x + columns]


def blurred(grid: Array) -> Array:
    """The grid blurred by (1, 2, 1) / 4 both ways. Its rim must be zero."""
    for _ in range(2):
        grid = (grid / 2 + (np.roll(grid, 1, axis=0) + np.roll(grid, -1, axis=0)) / 4).T
    return grid


class Drafts:
    """A maker as small voxels, which give its submerged thickness in any pose."""

    def __init__(self, passage: Passage, cell: float) -> None:
        self.passage, self.cell = passage, cell
        maker = passage.maker
        count = np.prod(np.maximum(np.ptp(maker.skin, axis=0) / (0.6 * cell), 4))
        try:
            self.voxels = voxel_hull(
                maker.positions, maker.triangles, int(min(count, _MOST_VOXELS)), columns=3
            )
        except UsageError as error:
            raise UsageError(
                "it is flat or encloses no volume, so it moves no water", place=maker.name
            ) from error
        # Waves of speed U feel nothing much deeper than U² / g.
        self._reach = max(
            min(max(passage.usual_speed, passage.sinking.max()) ** 2 / GRAVITY, maker.length / 2),
            _LEAST_REACH,
        )

        self._gain = 1.0
        if passage.is_under_way and passage.sinking.max() <= HARD_ENTRY:
            wet = np.flatnonzero(passage.is_wet)
            usual = self.at(wet[len(wet) // 2])
            self._gain = min(_DEEPEST_DRAFT * maker.length / usual.values.max(), 1) if usual else 1.0

    def wet(self, frame: float) -> tuple[Array, Array, Array]:
        """The voxels that are in the water: their places, how deep they are, and their wet volumes."""
        passage, maker = self.passage, self.passage.maker
        first = min(int(frame), len(passage.times) - 2)

        def now(values: Array) -> Array:
            return values[first] + (values[first + 1] - values[first]) * (frame - first)

        matrix = now(maker.matrices)
        # The depth under a plane is linear in the hull's own axes, so only wet voxels need be placed.
        down = np.append(now(passage.slope), [-1])
        under = self.voxels.centre @ (down @ matrix[:3, :3])
        under += now(passage.level) + down @ matrix[:3, 3] - now(maker.centres)[:2] @ down[:2]
        share = 0.5 + under / (self.voxels.size @ np.abs(matrix[2, :3]))
        rows = np.flatnonzero(share > 0)
        points = transformed(self.voxels.centre.take(rows, axis=0), matrix)
        return points, under[rows], np.minimum(share[rows], 1) * self.voxels.volume[rows]

    def at(self, frame: float, drift: Array | float = 0.0) -> Patch | None:
        """The draft map, moved by `drift`. There is none out of the water."""
        points, under, volume = self.wet(frame)
        if not len(points):
            return None
        cells = (points[:, :2] + drift) / self.cell
        whole = np.floor(cells)
        (u, v), corner = (cells - whole).T, whole.min(axis=0).astype(np.int64) - 3
        x, y = (whole.astype(np.int64) - corner).T
        columns, rows = x.max() + 5, y.max() + 5
        draft = self._gain * volume * np.exp(-np.maximum(under, 0) / self._reach) / self.cell**2
        index = y * columns + x + np.array([[0], [1], [columns], [columns + 1]])
        weights = np.array([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v]) * draft
        return Patch(
            corner,
            blurred(np.bincount(index.ravel(), weights.ravel(), rows * columns).reshape(rows, columns)),
        )
