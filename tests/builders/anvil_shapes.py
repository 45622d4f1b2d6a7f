"""Simple solids for the scenery of both Ubisoft games."""

from typing import NamedTuple

import numpy as np


class Solid(NamedTuple):
    """Each triangle has vertices of its own."""

    positions: np.ndarray
    triangles: np.ndarray

    @classmethod
    def of(cls, corners):
        positions = np.reshape(corners, (-1, 3)).astype(float)
        return cls(positions, np.arange(len(positions)).reshape(-1, 3))

    @property
    def normals(self):
        first, second, third = self.positions[self.triangles.T]
        crossed = np.cross(second - first, third - first)
        return (crossed / np.linalg.norm(crossed, axis=1, keepdims=True).clip(1e-9)).repeat(3, axis=0)

    def uvs(self, tile=1.0):
        """Projected along the axis that each face looks along, with v running down."""
        (x, y, z), axis = self.positions.T, np.abs(self.normals).argmax(axis=1)
        return np.column_stack([np.where(axis == 0, y, x), np.where(axis == 2, y, -z)]) / tile


def together(*solids):
    return Solid.of(np.concatenate([solid.positions for solid in solids]))


def lofted(rings):
    """The skin over closed rings (rings, points, 3), each anticlockwise from above, the lowest first."""
    here, ahead = np.asarray(rings, float), np.roll(rings, -1, axis=1)
    quads = np.stack([here[:-1], ahead[:-1], ahead[1:], here[:-1], ahead[1:], here[1:]], axis=2)
    corners = quads.reshape(-1, 3, 3)
    return Solid.of(
        corners[np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).any(axis=1)]
    )


def box(low=(-1, -1, 0), high=(1, 1, 2), ridge=0.0):
    """Without a bottom. With a `ridge`, its top is a roof that rises by so much along X."""
    (west, south, bottom), (east, north, top), middle = low, high, (low[1] + high[1]) / 2
    plan = [(west, south), (east, south), (east, north), (west, north)]
    rings = [[(x, y, z) for x, y in plan] for z in (bottom, top)]
    return lofted([*rings, [(x, middle, top + ridge) for x, _ in plan]])


def turned(profile, sides=8, roughness=0.0, seed=0):
    """A profile of radii and heights, turned about Z."""
    angles = np.arange(sides) * 2 * np.pi / sides
    radii, heights = np.transpose(profile)[..., None]
    radii = radii * (1 + roughness * np.random.default_rng(seed).uniform(-1, 1, (len(profile), sides)))
    return lofted(np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), -1))


def boulder(seed=0, rings=6, sides=9):
    angles = np.linspace(-1.2, np.pi / 2, rings)
    return turned(np.column_stack([np.cos(angles).round(6), 0.75 * np.sin(angles)]), sides, 0.18, seed)
