"""Distant water that is not the sea, as one square for each cell."""

from collections.abc import Iterator

import numpy as np

from ....model import Array, Helper, Mesh, Progress, tags
from ....model.mesh import translation
from ..water.cell_table import CellTable
from ..water.cells import CELL_METRES, UNIT
from ..water.context import Context, CurrentWorld
from ..water.detail import opaque_depth, visible_depth
from ..water.flow import current_of, flow_field
from ..water.overlaps import uncovered
from ..water.placed_shapes import SAME_LEVEL, PlacedShape
from ..water.surfaces import middle_cell

_CORNERS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])


def build_lakes(
    context: Context, world: CurrentWorld, sheet: CellTable, waters: Array, ponds: list[PlacedShape]
) -> Iterator[Helper | Progress]:
    """One helper for each of the water types that the sheet's cells are to have."""
    keys, progress = context.order.keys, world.progress(1, "building distant lakes")
    for water in np.unique(waters).tolist():
        look, rows = context.waters.look(water), np.flatnonzero(waters == water)
        origin = np.r_[middle_cell(sheet.grid[rows]) * CELL_METRES, 0]
        corners = np.column_stack([sheet.grid[rows], sheet.levels[rows]])[:, None] + _CORNERS
        points, quads = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
        points = points * (CELL_METRES, CELL_METRES, UNIT) - origin
        attributes = {
            "flow": flow_field(np.array([*current_of(look, ())[:2], 0]), points),
            "depth": np.full(len(points), visible_depth(np.array(opaque_depth(look))) * UNIT, np.float32),
        }
        mesh = Mesh(points, quads.reshape(-1, 4)[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3), attributes)
        for pond in ponds:
            is_level = np.abs(mesh.positions[mesh.triangles[:, 0], 2] - pond.level) < SAME_LEVEL
            if is_level.any():
                mesh = yield from uncovered(context, mesh, origin, is_level, [pond], progress)
        if len(mesh.triangles):
            yield Helper(
                id=f"{context.order.game}:horizon:{keys.id(world.key)}:lakes:{keys.id(abs(water))}",
                name=f"{world.name} Distant {look.name}",
                role="horizon",
                world=world.name,
                matrix=translation(origin),
                mesh=mesh,
                look=look,
                facts={"water_type": look.facts["form_id"], tags.FAR_WATER: True},
            )
