"""Find a place to stand where water, shore and sky all show."""

import math
from dataclasses import dataclass

import numpy as np

from ..model import Array
from .raster import Raster

LENS_MM = 30.0
_PITCH = math.radians(-7)
_HALF_WIDTH = 18 / LENS_MM
_CANDIDATES, _HEADINGS = 200, 8
_COLUMNS, _ROWS, _STEPS = 24, 14, 36
#: The lowest row of rays that points above the horizon.
_HORIZON_ROW = 4
_SKY, _WATER, _LAND = range(3)
#: How far back from the shore and how high above the water to stand, from open sea down to a brook.
_STANCES = ((30.0, 5.0), (12.0, 2.5), (4.0, 1.6))


@dataclass(frozen=True)
class Viewpoint:
    location: Array
    direction: Array


def shoreline_view(water: Raster, ground: Raster) -> Viewpoint | None:
    """The best of many views of the shore, given the heights of water and ground on one grid, in metres."""
    wet = np.isfinite(water.values) & ~(ground.values >= water.values)
    dry = np.isfinite(ground.values) & ~wet
    beside_land = np.zeros_like(dry)
    beside_land[1:-1, 1:-1] = dry[2:, 1:-1] | dry[:-2, 1:-1] | dry[1:-1, 2:] | dry[1:-1, :-2]
    shore = np.argwhere(wet & beside_land)
    shore = np.random.default_rng(0).permutation(shore)[:_CANDIDATES]
    targets = np.repeat(water.centres(shore[:, 0], shore[:, 1]), _HEADINGS, axis=0)
    headings = np.resize(np.linspace(0, math.tau, _HEADINGS, endpoint=False), len(targets))
    forward = np.column_stack([np.cos(headings), np.sin(headings)])
    for back, height in _STANCES:
        feet = targets - forward * back
        rows, columns, inside = water.indices(feet)
        afloat = inside & wet[rows, columns]
        if afloat.any():
            eyes = np.column_stack([feet, water.values[rows, columns] + height])[afloat]
            directions = np.column_stack([forward, np.full(len(forward), math.tan(_PITCH))])[afloat]
            best = int(np.argmax(_scores(water, ground, eyes, directions, height)))
            return Viewpoint(eyes[best], directions[best])
    return None


def open_view(low: Array, high: Array) -> Viewpoint:
    """A view across water that has no shore: from outside if it is small, else from upon it."""
    back = min(float(np.linalg.norm(high - low)) * 0.85, 60.0)
    direction = np.array([0.35, 0.94, -0.45 if back < 60 else math.tan(_PITCH)])
    return Viewpoint((low + high) / 2 - direction * back, direction)


def _scores(water: Raster, ground: Raster, eyes: Array, directions: Array, height: float) -> Array:
    seen, depth, steepness = _march(water, ground, eyes, directions, height)
    is_water, is_land = seen == _WATER, seen == _LAND

    def share(mask: Array, enough: float = 1.0) -> Array:
        return np.minimum(mask.reshape(len(mask), -1).mean(axis=1), enough)

    across = (is_water[:, :-1] & is_land[:, 1:]) | (is_land[:, :-1] & is_water[:, 1:])
    shallow, deep = is_water & (depth < 1.5), is_water & ~(depth < 6)
    skyline = is_land[:, _HORIZON_ROW]
    return (
        np.minimum(across.sum(axis=(1, 2)) / _COLUMNS, 1.2)
        + 10 * share(shallow, 0.12)
        + 6 * share(deep, 0.25)
        + 10 * share(is_land & (steepness > 1), 0.14)
        - 4 * np.abs(share(is_water) - 0.52)
        - 4 * np.abs(share(is_land) - 0.24)
        - 8 * share(is_land[:, 0])
        - 2 * share(is_land[:, -1])
        # Land against the sky on one side and an open horizon on the other make a picture.
        + 2 * (share(skyline, 0.4) + share(~skyline, 0.35))
    )


def _march(
    water: Raster, ground: Raster, eyes: Array, directions: Array, height: float
) -> tuple[Array, Array, Array]:
    """What each ray of each view's coarse frame meets first, with the depth and the ground's slope there."""
    forward = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    right = np.cross(forward, (0, 0, 1))
    up = np.cross(right, forward)
    across = np.linspace(-_HALF_WIDTH, _HALF_WIDTH, _COLUMNS)[None, None, :, None]
    down = np.linspace(_HALF_WIDTH, -_HALF_WIDTH, _ROWS)[None, :, None, None] * 9 / 16
    rays = forward[:, None, None] + across * right[:, None, None] + down * up[:, None, None]
    top = np.fmax(water.values, ground.values)
    depths = water.values - ground.values
    slopes = np.hypot(*np.gradient(ground.values, ground.spacing))
    seen = np.full(rays.shape[:3], _SKY)
    depth, steepness = np.full((2, *seen.shape), np.nan)
    flying = np.arange(seen.size)
    origins, rays = np.repeat(eyes, _ROWS * _COLUMNS, axis=0), rays.reshape(-1, 3)
    for distance in np.geomspace(height, height * 90, _STEPS):
        points = origins[flying] + rays[flying] * distance
        rows, columns, inside = water.indices(points)
        hit = inside & (points[:, 2] <= top[rows, columns])
        where = rows[hit], columns[hit]
        seen.flat[flying[hit]] = np.where(water.values[where] >= top[where], _WATER, _LAND)
        depth.flat[flying[hit]] = depths[where]
        steepness.flat[flying[hit]] = slopes[where]
        flying = flying[~hit]
    return seen, depth, steepness
