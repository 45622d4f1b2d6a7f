"""The published figures of the scenery, and two tests of our reading that need no figure."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ...model import Array, DamagedDataError, finish
from ...model.mesh import transformed
from ..anvil import class_id
from .areas import WORLD_CORNER, WORLD_SIDE
from .entity import Entity, instance_matrices
from .grids import NEAR_GRIDS, Grid, find_grids, listed_in
from .install import ENTITY, Entry, Install
from .meshes import read_dependencies
from .terrain import terrain_of
from .tiles import Node, Tiles

#: An item, what is published and what was found.
Row = tuple[str, object, object]

#: Each grid's levels, its cells with a block, and the objects that those list.
_GRIDS = {NEAR_GRIDS[0]: (8, 21145, 238499), NEAR_GRIDS[1]: (8, 21818, 379861), "LongRange": (6, 1355, 26131)}
_CAMPUS_CELL, _CAMPUS_OBJECTS = 9380, (452, 244)
_WHITE_ROOM, _WHITE_ROOM_CELLS = "MAD_WhiteRoom", {20: 9, 27: 5, 28: 4, 35: 8, 36: 24}
_CELLS_TRIED_PER_LEVEL, _PLANT_TILES = 60, 12
#: The published share is 99.6%, and the published height 0.03 m.
_LEAST_OVERLAP, _MOST_HEIGHT = 0.98, 0.5
_NONE = "none found"


def scenery_rows(install: Install) -> Iterator[Row]:
    grids = find_grids(install, list(_GRIDS))
    for name, expected in _GRIDS.items():
        found = _totals(install, grids[name]) if name in grids else _NONE
        yield f"{name}: levels / cells with a block / objects", expected, found
    near = [grids[name] for name in NEAR_GRIDS if name in grids]
    campus = [_count_in(install, grid, _CAMPUS_CELL) for grid in near]
    yield f"Objects in cell {_CAMPUS_CELL} of the two near grids", _CAMPUS_OBJECTS, campus or _NONE
    first = install.find(int(near[0].blocks[0])) if near else None
    yield "Block of cell 0", "Cell00000_DataBlock", first.name if first else _NONE
    tried = [pair for grid in near for pair in _tried_entities(install, grid)]
    yield _overlap_row(tried)
    yield _plant_row(install, [entity for entry, entity, _ in tried if entry.name.startswith("TREE_")])
    with install.with_world(f"DataPC_{_WHITE_ROOM}") as wider:
        room = find_grids(wider, [_WHITE_ROOM]).get(_WHITE_ROOM)
        counts = [_count_in(wider, room, cell) for cell in _WHITE_ROOM_CELLS] if room else _NONE
        yield f"{_WHITE_ROOM}: objects in five cells", list(_WHITE_ROOM_CELLS.values()), counts
        yield "LODSelectors / their dependencies", (24430, 19623), _selectors(wider)


def _totals(install: Install, grid: Grid) -> tuple[int, int, int]:
    blocks = grid.blocks[grid.blocks != 0].tolist()
    return len(grid.levels), len(blocks), sum(len(listed_in(install, grid, block)) for block in blocks)


def _count_in(install: Install, grid: Grid, cell: int) -> int:
    block = int(grid.blocks[cell : cell + 1].sum())
    return len(listed_in(install, grid, block)) if block else 0


def _tried_entities(install: Install, grid: Grid) -> Iterator[tuple[Entry, Entity, list[float]]]:
    """The entities of cells that are spread over each level but the last, each with its cell's rectangle."""
    for level in grid.levels[:-1]:
        cells, side = np.argwhere(level), WORLD_SIDE / len(level)
        for row, column in np.random.default_rng(0).permutation(cells)[:_CELLS_TRIED_PER_LEVEL].tolist():
            area = [WORLD_CORNER + side * along for along in (column, row, column + 1, row + 1)]
            for entry in filter(None, map(install.find, listed_in(install, grid, level.item(row, column)))):
                if entry.type == ENTITY and (entity := install.read(entry, Entity)):
                    yield entry, entity, area


def _overlap_row(tried: list[tuple[Entry, Entity, list[float]]]) -> Row:
    expected = f"at least {_LEAST_OVERLAP:.0%}"
    overlaps = [entity.may_reach(area) for _, entity, area in tried if entity.reach]
    share = sum(overlaps) / max(len(overlaps), 1)
    found = expected if share >= _LEAST_OVERLAP else f"{share:.1%}"
    return "Objects that overlap the cell that lists them", expected, found if overlaps else _NONE


def _plant_row(install: Install, lists: list[Entity]) -> Row:
    expected, tiles = f"within {_MOST_HEIGHT:g} m", Tiles.of(install)
    heights = _heights_over_ground(tiles, lists) if tiles and tiles.levels else np.zeros(0)
    found = _NONE
    if len(heights):
        median = float(np.median(heights))
        found = expected if abs(median) <= _MOST_HEIGHT else f"{median:.1f} m"
    return "Median height of trees above the ground", expected, found


def _heights_over_ground(tiles: Tiles, lists: list[Entity]) -> Array:
    level, by_node = max(tiles.levels), defaultdict(list)
    for entity in lists:
        for visual in entity.visuals:
            with suppress(DamagedDataError):
                feet = instance_matrices(visual.instances)[:64, :3, 3]
                for foot in transformed(feet, entity.matrix(1.0)).tolist():
                    by_node[Node.at(level, *foot[:2])].append(foot)
    nodes = list(filter(tiles.chunk_of, by_node))[:_PLANT_TILES]
    feet = np.reshape([foot for node in nodes for foot in by_node[node]], (-1, 3))
    heights = finish(terrain_of(tiles, level, nodes)).depths_at(feet)
    return heights[~np.isnan(heights)]


def _selectors(install: Install) -> tuple[int, int]:
    """How many LODSelectors there are, and how many meshes they stream.

    Each id counts once, as its newest copy.
    """
    newest: dict[int, Entry] = {}
    for entry in install.entries_of_type(class_id("LODSelector"), install.forges):
        newest.setdefault(entry.id, entry)
    streamed = {mesh for entry in newest.values() for mesh in install.read(entry, read_dependencies) or ()}
    return len(newest), len(streamed)
