"""Rectangles of cells."""

import math

import numpy as np

from ....model import Array, Selection
from ....model.report import Area
from .cells import CELL_METRES, Box

#: How many cells beyond a chosen range are searched for placed water that reaches into it.
MARGIN = 3


def selected_box(selection: Selection) -> Box | None:
    """The cells in the range that the region reaches into. It may hold none."""
    boxes = [selection.cells] if selection.cells else []
    if selection.region:
        west, south, east, north = (edge / CELL_METRES for edge in selection.region)
        first = math.floor(west + 1e-9), math.floor(south + 1e-9)
        boxes.append(
            (*first, max(math.ceil(east - 1e-9) - 1, first[0]), max(math.ceil(north - 1e-9) - 1, first[1]))
        )
    if not boxes:
        return None
    wests, souths, easts, norths = zip(*boxes, strict=True)
    return int(max(wests)), int(max(souths)), int(min(easts)), int(min(norths))


def widened(box: Box | None, margin: int = MARGIN) -> Box | None:
    return box and (box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin)


def box_around(grid: Array) -> Box:
    if not len(grid):
        return 0, 0, -1, -1
    (west, south), (east, north) = grid.min(axis=0).tolist(), grid.max(axis=0).tolist()
    return west, south, east, north


def area_of(box: Box) -> Area:
    west, south, east, north = box
    return west * CELL_METRES, south * CELL_METRES, (east + 1) * CELL_METRES, (north + 1) * CELL_METRES


def boxes_of(grid: Array) -> list[Box]:
    """Few boxes that hold exactly these cells, which come from south to north and west to east."""
    starts = np.flatnonzero(np.r_[True, (np.diff(grid, axis=0) != (1, 0)).any(axis=1)])
    lasts = np.r_[starts[1:], len(grid)] - 1
    souths: dict[tuple[int, int, int], int] = {}
    for (west, y), (east, _) in zip(grid[starts].tolist(), grid[lasts].tolist(), strict=True):
        souths[west, east, y] = souths.pop((west, east, y - 1), y)
    return [(west, south, east, north) for (west, east, north), south in souths.items()]
