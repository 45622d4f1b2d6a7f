"""The parts of the map round some water: as a mask of square blocks, or as a few rectangles."""

import numpy as np

from ...model import Array
from ...model.report import Area

WORLD_SIDE = 16384
WORLD_CORNER = -8192
BLOCK_SIDE = 32
#: Metres of ground around the water: enough for a view, or for the banks alone.
WIDE_MARGIN, NARROW_MARGIN = 192, 32
#: More rectangles than this become one. The game has 35 lakes.
MOST_AREAS = 40


def widened(boxes: Array, margin: float, side: float = BLOCK_SIDE) -> Array:
    """Boxes (n, 2, 2 or 3) with a margin, as rectangles (m, 4) of whole squares within the map."""
    low, high = np.floor((boxes[:, 0, :2] - margin) / side), np.ceil((boxes[:, 1, :2] + margin) / side)
    rectangles = (np.hstack([low, high]) * side).clip(WORLD_CORNER, WORLD_CORNER + WORLD_SIDE)
    return rectangles[(rectangles[:, :2] < rectangles[:, 2:]).all(axis=1)]


def blocks_of(rectangles: Array) -> Array:
    """Which blocks of the map the rectangles cover, by row and column."""
    blocks = np.zeros((WORLD_SIDE // BLOCK_SIDE,) * 2, bool)
    for west, south, east, north in ((rectangles - WORLD_CORNER) // BLOCK_SIDE).astype(int).tolist():
        blocks[south:north, west:east] = True
    return blocks


def merged(rectangles: Array) -> list[Area]:
    """A few rectangles that do not touch each other, and that cover all of these."""
    areas: list[Area] = []
    for area in rectangles.tolist():
        while touching := [other for other in areas if _touch(area, other)]:
            areas = [other for other in areas if other not in touching]
            area = _around([area, *touching])
        areas.append(_around([area]))
        if len(areas) > MOST_AREAS:
            return [_around(rectangles.tolist())]
    return sorted(areas)


def fitted(areas: list[Area], blocks: Array) -> list[Area]:
    """Each rectangle cut down to those of the map's blocks that lie in it. The blocks may be of any size."""
    side, cut = WORLD_SIDE / len(blocks), []
    for area in areas:
        west, south, east, north = (int((edge - WORLD_CORNER) // side) for edge in area)
        rows, columns = blocks[south:north, west:east].nonzero()
        if len(rows):
            edges = west + columns.min(), south + rows.min(), west + columns.max() + 1, south + rows.max() + 1
            west_edge, south_edge, east_edge, north_edge = (WORLD_CORNER + side * int(edge) for edge in edges)
            cut.append((west_edge, south_edge, east_edge, north_edge))
    return cut


def _touch(one: Area, other: Area) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def _around(areas: list[Area]) -> Area:
    west, south, east, north = zip(*areas, strict=True)
    return min(west), min(south), max(east), max(north)
