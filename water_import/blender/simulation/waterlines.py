"""The true distance to the waterline, which surf and ice go by, on a water's fine sheet."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh, Object

from ...geometry.easing import smoothstep
from ...geometry.edges import outline_edges
from ...geometry.splitting import level_lines
from ...geometry.waterline import Waterline
from ...model import Array, tags
from ...model.attributes import DEPTH, DEPTH_KNOWN, FAR_FROM_WATERLINE, SHOREWARD, SURF_SHARE, WATERLINE
from ..data.meshes import read_attribute, write_attribute
from ..data.objects import world_points
from ..data.remeshing import Original
from ..water import units_per_metre

#: In metres. A mesh may end at its shore, with a depth that is not quite 0.
_DRY = 0.005


def _known(depth: Array | None, is_known: Array | None, count: int) -> Array:
    """NaN where it is not."""
    if depth is None or depth.size != count:
        return np.full(count, np.nan)
    return depth.ravel() if is_known is None else np.where(is_known.ravel() > 0.5, depth.ravel(), np.nan)


def waterline_of(objects: Sequence[Object], sources: Sequence[Original]) -> Waterline:
    """Where these surfaces' depth is 0. Water that has no depth ends at its outline, unless it is a sea."""
    lines, is_sea = [np.zeros((0, 2, 3))], any(tags.HELPER in obj for obj in objects)
    for obj, source in zip(objects, sources, strict=True):
        points, triangles = (
            world_points(obj, source.mesh.positions, units_per_metre(obj)),
            source.mesh.triangles,
        )
        layers = (source.layers.get(name) for name in (DEPTH, DEPTH_KNOWN))
        depth, is_known = (layer.values if layer else None for layer in layers)
        depths = _known(depth, is_known, len(points))[triangles] - _DRY
        crossing = (depths.min(axis=1) <= 0) & (depths.max(axis=1) > 0)
        lines.append(level_lines(points[triangles[crossing]], depths[crossing])[0])
        if np.isnan(depths).all() and not is_sea:
            lines.append(points[outline_edges(points, triangles)[0]])
    return Waterline(np.concatenate(lines), FAR_FROM_WATERLINE)


def write_waterline(obj: Object, sheet: Mesh, points: Array, waterline: Waterline) -> None:
    """Store on a sheet how far its vertices lie from the waterline.

    `points` are the sheet's vertices in the world, in metres.
    """
    depth = _known(read_attribute(sheet, DEPTH), read_attribute(sheet, DEPTH_KNOWN), len(points))
    ways = waterline.ways_from(points)
    # A shader takes a distance of exactly 0 for one that is missing.
    distance = np.nan_to_num(np.linalg.norm(ways, axis=1), nan=FAR_FROM_WATERLINE).clip(1e-4)
    distance *= np.where(depth < 0, -1, 1)
    to_own = np.linalg.pinv(np.array(obj.matrix_world)[:3, :3])
    share = smoothstep(FAR_FROM_WATERLINE, 0.7 * FAR_FROM_WATERLINE, np.abs(distance)) * np.isfinite(depth)
    write_attribute(sheet, WATERLINE, distance)
    write_attribute(sheet, SHOREWARD, np.nan_to_num(ways) / distance[:, None] @ to_own.T)
    write_attribute(sheet, SURF_SHARE, share)
