"""What a floating object displaces water with: spheres, or voxels of its mesh."""

from dataclasses import dataclass

import numpy as np

from ..geometry.columns import runs
from ..model import Array, UsageError
from .solids import Solid

#: Directions all round.
_AROUND = np.array(
    [
        (np.cos(turn) * np.cos(rise), np.sin(turn) * np.cos(rise), np.sin(rise))
        for turn in np.arange(24) * np.pi / 12
        for rise in np.arange(-3, 4) * np.pi / 6
    ]
)


@dataclass(frozen=True, eq=False)
class Hull:
    """Samples in the object's own axes. Each is a sphere, or else a box with a `radius` of 0."""

    centre: Array
    volume: Array
    radius: Array
    size: Array
    #: Points on its outside, which is what other hulls and walls meet.
    skin: Array

    @property
    def centroid(self) -> Array:
        return self.volume @ self.centre / self.volume.sum()

    def inertia(self) -> Array:
        """The inertia tensor about the centroid, for each kilogram spread evenly through the samples."""
        share, arms = self.volume / self.volume.sum(), self.centre - self.centroid
        own = self.size**2 / 12 + self.radius[:, None] ** 2 / 5
        spread = (arms * share[:, None]).T @ arms + np.diag(share @ own)
        return np.trace(spread) * np.eye(3) - spread


def pontoon_hull(centres: Array, radii: Array) -> Hull:
    if not len(radii) or radii.min() <= 0:
        raise UsageError("a pontoon needs a radius above 0")
    skin = skin_of((centres[:, None] + radii[:, None, None] * _AROUND).reshape(-1, 3))
    return Hull(centres, 4 / 3 * np.pi * radii**3, radii, np.zeros((len(radii), 3)), skin)


def skin_of(positions: Array) -> Array:
    """The points that lie furthest out in some direction."""
    stretched = positions / (np.ptp(positions, axis=0) + 1e-9)
    return positions[np.unique([(stretched @ way).argmax() for way in _AROUND])]


def fit_pontoons(low: Array, high: Array) -> Hull:
    """Spheres along the bottom of a box: one if it is a cube, or else two to four along each side."""
    half, middle = (high - low) / 2, (low + high) / 2
    radius = max(half.min(), half.max() / 50)
    if half.max() < 1.1 * radius:
        return pontoon_hull(middle[None], np.array([radius]))
    radius = min(radius, max(half[:2].min() / 2, half.max() / 50))
    rows = [np.linspace(-1, 1, int(np.clip(round(h / radius), 2, 4))) * abs(h - radius) for h in half[:2]]
    x, y = (axis.ravel() for axis in np.meshgrid(*rows))
    centres = middle + np.column_stack([x, y, np.full(len(x), radius - half[2])])
    return pontoon_hull(centres, np.full(len(x), radius))


def voxel_hull(positions: Array, triangles: Array, count: int, columns: int = 6) -> Hull:
    """About `count` voxels that fill a mesh from its bottom to its top, an open boat up to its rim.

    Each is measured with `columns` columns along each side.
    """
    solid = Solid(positions, triangles)
    low, high = solid.bounds
    if (high - low).min() <= 1e-6 * (high - low).max():
        raise UsageError("the mesh is flat, so it displaces no water; give it thickness or pontoons")
    shape = _voxel_counts(high - low, count)
    step = (high - low) / shape
    x, y = np.meshgrid(
        *(low[axis] + (np.arange(shape[axis] * columns) + 0.5) * step[axis] / columns for axis in (0, 1)),
        indexing="ij",
    )
    bottom, top = dry_columns(solid, x, y)
    floors = low[2] + np.arange(shape[2]) * step[2]
    bottom, top = (np.clip(ends[..., None], floors, floors + step[2]) for ends in (bottom, top))
    return _gathered(
        x[..., None], y[..., None], bottom, np.maximum(top, bottom), step, columns, skin_of(positions)
    )


def _voxel_counts(size: Array, count: int) -> Array:
    """Cells as near to cubes as they can be with four across, which a hull needs to right itself."""
    shape = np.array([4, 4, 2]) if count >= 32 else np.array([2, 2, 2])
    while True:
        # Rounded, so that noise in the last digit does not decide between equal sides.
        longest_first = np.argsort(np.round(-size / shape / size.max(), 4), kind="stable")
        grown = [shape + np.eye(3, dtype=int)[axis] for axis in longest_first]
        fitting = [option for option in grown if option.prod() <= count]
        if not fitting:
            return shape
        shape = fitting[0]


def dry_columns(solid: Solid, x: Array, y: Array) -> tuple[Array, Array]:
    """The lowest and highest dry height in each column."""
    point, height, _ = solid.crossings(np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)]))
    bottom, top = np.full(x.size, np.inf), np.full(x.size, -np.inf)
    np.minimum.at(bottom, point, height)
    np.maximum.at(top, point, height)
    # Upright walls cover no column, so their heights are put in along the edges.
    walls = top.reshape(x.shape).copy()
    starts, ends = (
        solid.positions[solid.triangles[:, order]].reshape(-1, 3) for order in ([0, 1, 2], [1, 2, 0])
    )
    cell = (solid.bounds[1] - solid.bounds[0])[:2] / x.shape
    counts = np.ceil(np.abs((ends - starts)[:, :2] / cell).max(axis=1) * 2).astype(np.intp).clip(1)
    edge, step = runs(counts)
    places = starts[edge] + (step / counts[edge])[:, None] * (ends - starts)[edge]
    index = np.minimum((places[:, :2] - solid.bounds[0, :2]) / cell, np.array(x.shape) - 1).astype(int)
    np.maximum.at(walls, (index[:, 0], index[:, 1]), places[:, 2])
    # Water cannot reach a hollow that has a higher wall in all four directions.
    rims = [np.maximum.accumulate(walls, axis) for axis in (0, 1)]
    rims += [np.flip(np.maximum.accumulate(np.flip(walls, axis), axis), axis) for axis in (0, 1)]
    rim, is_sheet = np.minimum.reduce(rims).ravel(), top - bottom < 1e-6
    return bottom.reshape(x.shape), np.where((rim > walls.ravel()) | is_sheet, rim, top).reshape(x.shape)


def _gathered(x: Array, y: Array, bottom: Array, top: Array, step: Array, columns: int, skin: Array) -> Hull:
    """One box for the columns in each voxel, with their volume, centre and spread."""
    filled = top - bottom

    def total(values: Array | float) -> Array:
        blocks = (filled * values).reshape(len(x) // columns, columns, -1, columns, filled.shape[2])
        return blocks.sum(axis=(1, 3)).ravel()

    length = total(1.0)
    used = length > 1e-6 * step[2]
    if not used.any():
        raise UsageError("the mesh encloses no volume; close it or give it pontoons")
    axes = ((x, step[0] / columns), (y, step[1] / columns), ((bottom + top) / 2, filled))
    centre = np.column_stack([total(middle) for middle, _ in axes])[used] / length[used, None]
    squares = np.column_stack([total(middle**2 + width**2 / 12) for middle, width in axes])[used]
    size = np.sqrt(12 * np.maximum(squares / length[used, None] - centre**2, 1e-12))
    return Hull(centre, length[used] * step[0] * step[1] / columns**2, np.zeros(len(centre)), size, skin)
