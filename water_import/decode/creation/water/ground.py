"""The terrain of a sheet of cells, as one welded mesh."""

from dataclasses import replace

import numpy as np

from ....geometry.contour import used_vertices
from ....geometry.tiles import SPAN, Patch, TileIndex, linked, side_divisions, spread, tessellate
from ....model import Array, Ground, Mesh, Steps
from ....model.mesh import translation
from .cell_table import CellTable
from .cells import CELL_METRES, UNIT
from .context import Context, CurrentWorld
from .ground_paint import painted
from .placed_shapes import PlacedShape
from .surfaces import level_mesh, middle_cell

#: Land exactly at water level would show as a hole in both, in metres.
LIFT = 0.01
#: How far dry land is taken to lie above water that is higher than itself but somewhere else, in game units.
_DRY_MARGIN = 3 / UNIT


def build_ground(
    context: Context, world: CurrentWorld, sheet: CellTable, divisions: Array, ponds: list[PlacedShape]
) -> Steps[Ground]:
    land = sheet.land
    rows = np.flatnonzero(land.known).astype(np.int32)
    grid = sheet.grid[rows]
    sides = side_divisions(divisions, linked(sheet.neighbours, land.known))[rows]
    levels = _nearest_levels(sheet)
    yield world.progress(0.85, "building ground")
    patch = next(tessellate(grid, divisions[rows], sides, np.zeros(len(rows))))
    if land.has_holes.any():
        patch = _without_hidden(patch, grid, land.hidden[rows])
    yield world.progress(0.9, "building ground")
    origin = np.r_[middle_cell(grid) * CELL_METRES, 0]
    positions = level_mesh(patch, grid - middle_cell(grid))
    rises = land.rise_at(rows.take(patch.tiles), patch.samples)
    positions[:, 2] = (land.bases[rows].astype(np.float32).take(patch.tiles) + rises) * np.float32(UNIT)
    above_water = ((land.bases - levels)[rows].astype(np.float32).take(patch.tiles) + rises) * np.float32(
        UNIT
    )
    index = TileIndex(grid)
    for pond in ponds:
        for tile in index.rows(pond.cells).astype(np.int32):
            vertices = slice(*np.searchsorted(patch.tiles, [tile, tile + np.int32(1)]))
            _flood(positions[vertices] + origin, above_water[vertices], pond)
        yield world.progress(0.92, "building ground")
    awash = np.abs(above_water) < 1e-4
    positions[awash, 2] += LIFT
    above_water[awash] = LIFT
    ground = Ground(
        id=f"{context.order.game}:ground:{context.order.keys.id(world.key)}{sheet.extent_in_id(np.arange(len(sheet.grid)))}",
        name=f"{world.name} Ground",
        world=world.name,
        matrix=translation(origin),
        mesh=Mesh(positions, patch.triangles, {"above_water": above_water}),
        grid=CELL_METRES,
        facts={"cells": len(rows), "finest_spacing": CELL_METRES / int(divisions[rows].max())},
    )
    ground = yield from painted(context, world, ground, patch, land.records[rows], divisions[rows])
    return replace(ground, mesh=_without_loose_vertices(ground.mesh)) if land.has_holes.any() else ground


def _without_hidden(patch: Patch, grid: Array, hidden: Array) -> Patch:
    """The patch less the triangles in its cells' hidden quadrants."""
    halves = (patch.coordinates(grid)[patch.triangles].mean(axis=1) // (SPAN / 2)).astype(np.int64)
    quadrants = (halves % 2) @ (1, 2)
    is_hidden = hidden[TileIndex(grid).find(halves // 2)] >> quadrants & 1 == 1
    return replace(patch, triangles=patch.triangles[~is_hidden])


def _without_loose_vertices(mesh: Mesh) -> Mesh:
    used, triangles = used_vertices(mesh.triangles, len(mesh.positions))
    return Mesh(mesh.positions[used], triangles, {name: one[used] for name, one in mesh.attributes.items()})


def _nearest_levels(sheet: CellTable) -> Array:
    """For each cell, the height of its own water or else of the nearest."""
    lowest = sheet.land.lowest
    is_wet = sheet.has_water & (sheet.land.has_holes | ~(lowest > sheet.levels))
    levels = spread(np.where(is_wet, sheet.levels, np.nan), is_wet, sheet.neighbours)
    return np.where(is_wet | (lowest >= levels), levels, lowest - _DRY_MARGIN)


def _flood(points: Array, above_water: Array, pond: PlacedShape) -> None:
    """Measure from a pond's level the land in and around it, where that is the higher water."""
    low, high = pond.bounds
    inside = ((points[:, :2] >= low[:2]) & (points[:, :2] <= high[:2])).all(axis=1)
    above_water[inside] = np.minimum(above_water[inside], points[inside, 2] - low[2])
