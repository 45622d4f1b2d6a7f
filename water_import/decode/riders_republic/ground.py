"""Decoded terrain as meshes."""

import zlib

import numpy as np

from ...geometry.contour import grid_triangles, used_vertices
from ...geometry.spread import doubled, spread
from ...model import Array, Ground, Mesh, Progress, Steps
from ...model.color import LINEAR_OF_BYTE
from ...model.looks.ground import EARTH, GROUND_COLOR
from ...model.mesh import translation
from .areas import WIDE_MARGIN, WORLD_CORNER
from .heights import TILE_CELLS
from .install import GAME, WORLD
from .terrain import Plan, Terrain

_TILES_PER_PIECE = 8


def ground_pieces(terrain: Terrain, plan: Plan, water: Array) -> Steps[list[Ground]]:
    """The ground in pieces of up to 8 x 8 tiles. `water` is points on the water's surfaces."""
    tiles = np.argwhere(terrain.numbers)
    if not len(tiles):
        return []
    groups = (tiles - tiles.min(axis=0)) // _TILES_PER_PIECE
    pieces = np.unique(groups, axis=0)
    made = []
    for number, piece in enumerate(pieces):
        yield Progress(number / len(pieces), "Shaping the ground")
        members = tiles[(groups == piece).all(axis=1)]
        first, end = members.min(axis=0), members.max(axis=0) + 1
        heights, colors, wanted = _joined(terrain, plan, first, end)
        corner = WORLD_CORNER + first[::-1] * TILE_CELLS * plan.spacing
        levels = _water_levels(water, corner, heights.shape, plan.spacing)
        yield Progress((number + 0.5) / len(pieces), "Shaping the ground")
        matrix, mesh = _piece(
            heights, colors if terrain.colors else None, wanted, levels, corner, plan.spacing
        )
        # The extent depends on the selection, so it is part of the id.
        extent = zlib.crc32(np.packbits(wanted).tobytes())
        ground = Ground(
            id=f"{GAME}:ground:{plan.level}:{first[1]}:{first[0]}:{extent:08x}",
            name=f"Ground {corner[0]:g}, {corner[1]:g}",
            world=WORLD,
            matrix=matrix,
            mesh=mesh,
            grid=plan.cells_per_block * plan.spacing,
            facts={"spacing": plan.spacing},
        )
        made.append(ground)
    return made


def _joined(terrain: Terrain, plan: Plan, first: Array, end: Array) -> tuple[Array, Array, Array]:
    """The heights and the linear colours of a rectangle of tiles as one grid, and which cells are wanted."""
    numbers = terrain.numbers[first[0] : end[0], first[1] : end[1]]
    heights = np.zeros(np.array(numbers.shape) * TILE_CELLS + 1, np.float32)
    colors = np.full((*heights.shape, 4), (*EARTH, 1), np.float32)
    for row, column in np.argwhere(numbers).tolist():
        bottom, left, number = row * TILE_CELLS, column * TILE_CELLS, numbers[row, column]
        samples = np.s_[bottom : bottom + TILE_CELLS + 1, left : left + TILE_CELLS + 1]
        heights[samples] = terrain.heights[number]
        if number in terrain.colors:
            colors[samples][..., :3] = LINEAR_OF_BYTE[terrain.colors[number]]
    cells = plan.cells_per_block
    per_tile = TILE_CELLS // cells
    blocks = plan.blocks[first[0] * per_tile : end[0] * per_tile, first[1] * per_tile : end[1] * per_tile]
    blocks = blocks & (numbers != 0).repeat(per_tile, axis=0).repeat(per_tile, axis=1)
    return heights, colors, blocks.repeat(cells, axis=0).repeat(cells, axis=1)


def _water_levels(water: Array, corner: Array, shape: tuple[int, ...], spacing: float) -> Array:
    """The level of the nearest water at each vertex, worked out on cells two vertices wide."""
    apron = int(2 * WIDE_MARGIN / (2 * spacing)) + 2
    size = (shape[0] // 2 + 1 + 2 * apron, shape[1] // 2 + 1 + 2 * apron)
    columns, rows = (
        np.floor((water[:, :2] - corner + spacing / 2) / (2 * spacing)).astype(np.intp) + apron
    ).T
    near = (rows >= 0) & (rows < size[0]) & (columns >= 0) & (columns < size[1])
    if not near.any():
        return np.full(shape, water[:, 2].min() if len(water) else np.nan, np.float32)
    levels = spread(rows[near], columns[near], water[near, 2], size)
    return doubled(levels[apron - 1 : 1 - apron, apron - 1 : 1 - apron])[2 : shape[0] + 2, 2 : shape[1] + 2]


def _piece(
    heights: Array, colors: Array | None, wanted: Array, levels: Array, corner: Array, spacing: float
) -> tuple[Array, Mesh]:
    width = heights.shape[1]
    cells = np.flatnonzero(np.pad(wanted, (0, 1)))
    used, triangles = used_vertices(grid_triangles(cells, width), heights.size)
    rows, columns = np.divmod(used, width)
    z = heights.ravel()[used]
    centre = np.array([width // 2 * spacing, len(heights) // 2 * spacing, round(float(z.mean()))])
    positions = np.column_stack([columns * spacing, rows * spacing, z]) - centre
    attributes = {"above_water": z - levels[rows, columns]}
    if colors is not None:
        attributes[GROUND_COLOR] = colors.reshape(-1, 4).take(used, axis=0)
    mesh = Mesh(positions, triangles, attributes)
    return translation(centre + np.append(corner, [0])), mesh
