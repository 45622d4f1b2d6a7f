"""A lake's square patches as a mesh: as they are, or on one grid, welded and cut to the shore."""

from dataclasses import dataclass

import numpy as np

from ...geometry.contour import cut_triangles, grid_triangles, used_vertices
from ...geometry.raster import bilinear
from ...model import Array, DamagedDataError
from .water_components import ROOT_PATCH_SIDE

#: A square kilometre at the usual spacing has 250,000.
MAX_CELLS = 2_000_000
_SHORE_COVERAGE = 127.5
_SHORE_SEARCH_STEPS = 5


@dataclass(frozen=True)
class Surface:
    #: In the world, less the origin that was asked for.
    positions: Array
    triangles: Array
    #: Neighbouring patches lie apart in the atlas, so a vertex on their border has several. This is one.
    vertex_uv: Array
    corner_uv: Array


def patch_sides(patches: Array) -> Array:
    return ROOT_PATCH_SIDE >> patches["level"].astype(np.int64)


def patch_boxes(patches: Array) -> Array:
    """Each patch's lowest and highest corner, (n, 2, 3)."""
    low = patches["corner"].astype(np.float64)
    return np.stack([low, low + patch_sides(patches)[:, None] * [1, 1, 0]], axis=1)


def cell_count(patches: Array, spacing: float) -> float:
    """The cells of a lake's grid before it is cut to the shore."""
    sides = patch_sides(patches)
    return (sides**2).sum() / min(spacing, sides.min()) ** 2


def raw_squares(patches: Array, origin: Array) -> Surface:
    positions, uv = _lattice(patches, 1, origin, None)
    triangles = grid_triangles(4 * np.arange(len(patches)), 2)
    return Surface(positions, triangles, uv, uv[triangles.ravel()])


def cut_surface(patches: Array, origin: Array, spacing: float, coverage: Array | None) -> Surface:
    """A lake's grid, cut to its shore. `coverage` is the atlas's alpha. Without it the squares stay whole."""
    positions, uv, triangles = _on_one_grid(patches, origin, spacing, coverage)
    shared, welded = _weld(positions, patches["corner"][:, 2] - origin[2])
    if coverage is not None:
        wet = (sample_linear(coverage, uv.take(shared, axis=0)) > _SHORE_COVERAGE)[welded]
        triangles, edges = cut_triangles(triangles, wet)
        keys = welded[edges[:, 0]].astype(np.int64) * len(shared) + welded[edges[:, 1]]
        _, first, same = np.unique(keys, return_index=True, return_inverse=True)
        along = _shore_along(coverage, uv[edges[first, 0]], uv[edges[first, 1]])[same]
        welded = np.concatenate([welded, (len(shared) + same).astype(np.int32)])
        shared = np.concatenate([shared, len(positions) + first])
        positions, uv = (
            np.concatenate([ends, ends[edges[:, 0]] + (ends[edges[:, 1]] - ends[edges[:, 0]]) * along])
            for ends in (positions, uv)
        )
    used, renumbered = used_vertices(welded.take(triangles), len(shared))
    kept = shared[used]
    # The indices are our own, and taking without their check is twice as quick.
    corner_uv = uv.take(triangles.ravel(), 0, mode="clip")
    return Surface(positions.take(kept, 0), renumbered, uv.take(kept, 0), corner_uv)


def _on_one_grid(patches: Array, origin: Array, spacing: float, atlas: Array | None) -> tuple[Array, ...]:
    sides = patch_sides(patches)
    spacing = min(spacing, sides.min())
    if cell_count(patches, spacing) > MAX_CELLS:
        raise DamagedDataError(f"its patches make more than the limit of {MAX_CELLS} cells of {spacing:g} m")
    parts, count = [], 0
    for side in np.unique(sides):
        cells = int(side / spacing)
        positions, uv = _lattice(patches[sides == side], cells, origin, atlas)
        numbers = np.arange(count, count + len(uv), dtype=np.int32).reshape(-1, cells + 1, cells + 1)
        parts.append((positions, uv, grid_triangles(numbers[:, :-1, :-1], cells + 1)))
        count += len(uv)
    return tuple(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


def _lattice(patches: Array, cells: int, origin: Array, atlas: Array | None) -> tuple[Array, Array]:
    """The positions and UVs of a grid over each patch, row by row."""
    steps = np.linspace(0, 1, cells + 1)
    corners, rectangles = patches["corner"] - origin, patches["rectangle"].astype(np.float64)
    positions = np.empty((len(patches), cells + 1, cells + 1, 3), np.float32)
    uv = np.empty((len(patches), cells + 1, cells + 1, 2), np.float32)
    positions[..., 2] = corners[:, 2, None, None]
    for axis, shape in enumerate([(-1, 1, cells + 1), (-1, cells + 1, 1)]):
        positions[..., axis] = (corners[:, axis, None] + patch_sides(patches)[:, None] * steps).reshape(shape)
        start, end = rectangles[:, axis, None], rectangles[:, axis + 2, None]
        along = start + (end - start) * steps
        if atlas is not None:
            # The atlas may have no gutters: stay between the centres of the patch's own outermost texels.
            texels = atlas.shape[1 - axis]
            low, high = np.minimum(start, end) * texels + 0.01, np.maximum(start, end) * texels - 0.01
            along = np.clip(along, (np.floor(low) + 0.5) / texels, (np.ceil(high) - 0.5) / texels)
        uv[..., axis] = along.reshape(shape)
    return positions.reshape(-1, 3), uv.reshape(-1, 2)


def _weld(positions: Array, levels: Array) -> tuple[Array, Array]:
    """One point for each spot, and each point's spot. Waters at different levels stay apart."""
    column, row = (np.rint(positions[:, axis] * 8).astype(np.int64) for axis in (0, 1))
    keys = (row << 21) + column
    if levels.min() != levels.max():
        keys += np.rint(positions[:, 2] * 16).astype(np.int64) << 42
    _, first, spots = np.unique(keys, return_index=True, return_inverse=True)
    return first, spots.astype(np.int32)


def _shore_along(coverage: Array, wet: Array, dry: Array) -> Array:
    """How far from its wet to its dry end each edge meets the shore, found by halving."""
    along = np.full((len(wet), 1), 0.5, np.float32)
    for step in range(_SHORE_SEARCH_STEPS):
        is_wet = sample_linear(coverage, wet + (dry - wet) * along) > _SHORE_COVERAGE
        along[:, 0] += (is_wet - np.float32(0.5)) / 2 ** (step + 1)
    return along


def sample_linear(channel: Array, uv: Array) -> Array:
    height, width = channel.shape
    return bilinear(channel, uv[:, 0] * width - 0.5, uv[:, 1] * height - 0.5)


def sample_nearest(atlas: Array, uv: Array) -> Array:
    height, width, _ = atlas.shape
    columns = np.clip(uv[:, 0] * width, 0, width - 1).astype(np.intp)
    rows = np.clip(uv[:, 1] * height, 0, height - 1).astype(np.intp)
    return atlas.reshape(-1, 4).take(rows * width + columns, axis=0)
