"""The sea around some cells: it fills the gaps between them and runs out to the horizon."""

import numpy as np

from ....geometry.tiles import (
    SAMPLES,
    SPAN,
    Patch,
    TileIndex,
    finest_neighbour,
    neighbours_of,
    side_divisions,
    tessellate,
)
from ....model import Array, Helper, Mesh, Steps
from ....model.looks.creation import CreationLook
from ....model.mesh import translation
from ..water.cell_table import CellTable
from ..water.cells import CELL_METRES, UNIT
from ..water.context import Context, CurrentWorld
from ..water.detail import opaque_depth, visible_depth
from ..water.flow import current_of, flow_field
from ..water.land import SAMPLE_METRES
from ..water.overlaps import uncovered
from ..water.placed_shapes import PlacedShape
from ..water.surfaces import middle_cell

#: Where the rings of ever larger tiles end, in cells beyond the outermost cell. The last is 20 km out.
_RINGS = np.array([8, 48, 342])
#: The least share of a world's outer cells that are open water, if the sea is to run on beyond it.
_LEAST_OPEN_SEA = 0.1


def lies_by_open_sea(sheet: CellTable, level: float) -> bool:
    """Whether enough of the world's rim is open water at this level.

    An inland river may have the sea's level too, and its world must not become an island.
    """
    is_open = (sheet.levels == level) & ~(sheet.land.highest > level)
    return bool(is_open[(sheet.neighbours < 0).any(axis=1)].mean() >= _LEAST_OPEN_SEA)


def build_sea(
    context: Context,
    world: CurrentWorld,
    sheet: CellTable,
    divisions: Array,
    level: float,
    look: CreationLook,
    ponds: list[PlacedShape],
) -> Steps[Helper | None]:
    """Build the sea out to the horizon. It keeps off the sheet's cells, and meets those at its level."""
    # Tiles lie between grid lines: a cell apart in and around the world's cells, far apart elsewhere.
    lines = [_lines(axis) for axis in sheet.grid.T]
    shape = (len(lines[1]) - 1, len(lines[0]) - 1)
    if (tiles := shape[0] * shape[1] - len(sheet.grid)) > context.budget.horizon_tiles:
        context.report.warn("its cells lie too far apart for a sea to the horizon", place=world.name)
        return None
    context.budget.horizon_tiles -= tiles
    taken = np.column_stack([np.searchsorted(*pair) for pair in zip(lines, sheet.grid.T, strict=True)])
    is_free = np.ones(shape, bool)
    is_free[taken[:, 1], taken[:, 0]] = False
    free = np.argwhere(is_free)[:, ::-1]
    sea = np.flatnonzero(sheet.levels == level)

    neighbours = neighbours_of(np.vstack([free, taken[sea]]))
    fineness = np.r_[np.ones(len(free), np.int64), divisions[sea]]
    fineness[: len(free)] = finest_neighbour(fineness, neighbours)[: len(free)]
    sides = side_divisions(fineness, neighbours)[: len(free)]
    patch = next(tessellate(free, fineness[: len(free)], sides, np.zeros(len(free))))
    steps = patch.coordinates(free).T / SPAN
    cells = np.column_stack(
        [np.interp(at, np.arange(len(axis)), axis) for at, axis in zip(steps, lines, strict=True)]
    )

    middle = middle_cell(sheet.grid)
    positions = np.column_stack([(cells - middle) * SPAN * SAMPLE_METRES, np.zeros(len(cells))])
    attributes = {"flow": flow_field(np.array([*current_of(look, ())[:2], 0]), positions)}
    if sheet.land.known[sea].any():
        attributes["depth"] = _depths(sheet, sea, patch, free, taken[sea], look) * np.float32(UNIT)
    mesh, origin = Mesh(positions, patch.triangles, attributes), np.r_[middle * CELL_METRES, level * UNIT]
    covers = [
        pond for pond in ponds if pond.lies_at(origin[2]) and (sheet.land.index.find(pond.cells) < 0).any()
    ]
    if covers:
        everywhere = np.ones(len(mesh.triangles), bool)
        progress = world.progress(1, "building the horizon")
        mesh = yield from uncovered(context, mesh, origin, everywhere, covers, progress)
    return Helper(
        id=f"{context.order.game}:horizon:{context.order.keys.id(world.key)}",
        name=f"{world.name} Horizon",
        role="horizon",
        world=world.name,
        matrix=translation(origin),
        mesh=mesh,
        look=look,
        facts={"height": level, "water_type": look.facts["form_id"]},
    )


def _lines(coordinates: Array) -> Array:
    near = np.add.outer(np.unique(coordinates), [-1, 0, 1, 2]).ravel()
    return np.unique(np.r_[coordinates.min() - _RINGS, near, coordinates.max() + 1 + _RINGS])


def _depths(
    sheet: CellTable, sea: Array, patch: Patch, free: Array, taken: Array, look: CreationLook
) -> Array:
    """The sea's own depth where the two meet, falling within one cell to a depth that shows no bed."""
    deep = float(visible_depth(np.array(opaque_depth(look))))
    totals, weights, nearness = np.zeros((3, len(patch.tiles)))
    within = np.column_stack(np.divmod(patch.samples, SAMPLES)[::-1])
    touching = np.zeros(len(patch.tiles), bool)
    index = TileIndex(taken)
    for step in ((x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y):
        beside = index.find(free + step)[patch.tiles]
        vertices = np.flatnonzero(beside >= 0)
        there = within[vertices] - np.multiply(step, SPAN)
        nearest = np.clip(there, 0, SPAN)
        distance = np.hypot(*(there - nearest).T) / SPAN
        depth = sheet.depth_at(sea[beside[vertices]], nearest[:, 1] * SAMPLES + nearest[:, 0])
        touching[vertices[np.isnan(depth) & (distance == 0)]] = True
        # Beside dry land there is no bed to continue, and shallow water would show the void under it.
        wet = (depth > 0) & (distance < 1)
        vertices, weight = vertices[wet], 1 / (distance[wet] + 1e-6) ** 2
        totals[vertices] += depth[wet] * weight
        weights[vertices] += weight
        nearness[vertices] = np.maximum(nearness[vertices], 1 - distance[wet])
    depths = deep + (totals / np.maximum(weights, 1e-9) - deep) * nearness
    return np.where(touching & (nearness < 1), np.nan, depths).astype(np.float32)
