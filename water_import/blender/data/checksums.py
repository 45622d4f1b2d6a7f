"""Short numbers that change when something does."""

import zlib
from typing import Any

import bpy
import numpy as np

from .meshes import corner_vertices, read_attribute


def checksum(*parts: Any) -> int:
    """A CRC-32 of arrays, and of anything whose `repr` shows its value."""
    total = 0
    for part in parts:
        total = zlib.crc32(
            np.ascontiguousarray(part).data
            if isinstance(part, np.ndarray) and part.size
            else repr(part).encode(),
            total,
        )
    return total


def mesh_checksum(data: bpy.types.Mesh, attributes: tuple[str, ...] = ("position",)) -> int:
    return checksum(corner_vertices(data), *(read_attribute(data, name) for name in attributes))


def curve_checksum(curve: Any) -> int:
    points = np.empty((3, len(curve.keyframe_points) * 2), np.float32)
    for row, field in zip(points, ("co", "handle_left", "handle_right"), strict=True):
        curve.keyframe_points.foreach_get(field, row)
    return checksum(curve.data_path, curve.array_index, curve.mute, len(curve.modifiers), points)
