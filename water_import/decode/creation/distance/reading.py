"""Decide what a world's distance holds, around all the areas of it that the scene has."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....model import Array, Helper, Progress, Report, Steps
from ....model.looks.creation import CreationLook
from ....model.report import Area
from ...distance import Distance, in_areas
from ..scenery import Scenery
from ..water.boxes import area_of, box_around
from ..water.budget import Budget
from ..water.cell_table import CellTable, is_height
from ..water.cells import CELL_METRES
from ..water.exteriors import Exterior, Near
from ..water.placed_shapes import Shapes
from .lakes import build_lakes
from .land import LandTiles
from .objects import DistantObjects, distant_prop
from .sea import build_sea, lies_by_open_sea
from .tile_files import COARSEST, FINEST, TileFiles
from .trees import read_trees

#: Land is taken up to this many cells from the areas, which is where the sea ends too.
_FURTHEST = 342
#: More earlier areas than this are read in one pass, with all that lies between them.
_MOST_READ_APART = 8


def read_distance(exterior: Exterior, near: Near, scenery: Scenery) -> Iterator[Helper | Progress]:
    """Distant objects are handed to `scenery`, so that their textures share its budget."""
    selection = exterior.context.selection
    if not selection.horizon:
        return
    wants_cells, level = selection.wants_kind("cell"), exterior.defaults.water_height
    if exterior.box or not exterior.is_whole:
        # A search for some water, or for what a mod changes, gets a distance only if the scene has one.
        is_asked_for = exterior.is_whole and wants_cells and not selection.names
        if exterior.areas and (is_asked_for or exterior.current.name in selection.imported):
            yield from _around_areas(exterior, near, scenery)
    elif (
        wants_cells
        and level is not None
        and level in near.sheet.levels
        and selection.wants_name(_sea_look(exterior).name)
    ):
        yield from _sea(exterior, near, level)


def _sea_look(exterior: Exterior) -> CreationLook:
    return exterior.context.waters.look(exterior.defaults.water or exterior.context.waters.default)


def _sea(exterior: Exterior, avoided: Near, level: float) -> Iterator[Helper | Progress]:
    context, world, look = exterior.context, exterior.current, _sea_look(exterior)
    yield world.progress(1, "building the horizon")
    if sea := (
        yield from build_sea(
            context, world, avoided.sheet, avoided.water_divisions, level, look, avoided.ponds
        )
    ):
        yield sea


def _around_areas(exterior: Exterior, near: Near, scenery: Scenery) -> Iterator[Helper | Progress]:
    context, current = exterior.context, exterior.current
    imported = context.selection.imported.get(current.name, ())
    earlier = [area for area in imported if not any(_holds(own, area) for own in exterior.areas)]
    areas, parts = [*exterior.areas, *earlier], [near]
    to_read = earlier if len(earlier) <= _MOST_READ_APART else [_around(earlier)]
    for area in to_read:
        parts.insert(0, (yield from _outline(exterior, area, has_ponds=True)))
    world = (yield from _outline(exterior, _around(areas, _FURTHEST * CELL_METRES), has_ponds=False)).sheet
    is_near = in_areas((world.grid + 0.5) * CELL_METRES, areas)
    found = {pond.reference.key: pond for part in parts for pond in part.ponds}
    ponds = [one for one in found.values() if in_areas((one.cells + 0.5) * CELL_METRES, areas).any()]

    level = _sea_level(exterior, world, near)
    # The sea runs on under dry land, but not into a hollow that has other water or none.
    is_hollow = (world.levels != level) & ~world.land.covers(np.array(level))
    is_hollow &= world.land.known | world.has_water | (world.land.hidden > 0)
    if not math.isnan(level):
        divisions = np.ones(len(world.grid), np.int64)
        for part in parts:
            divisions[world.land.index.rows(part.sheet.grid)] = part.water_divisions
        rows = np.flatnonzero(is_near | is_hollow)
        yield from _sea(exterior, Near(world.only(rows), divisions[rows], ponds), level)
    # Without its land, a lake would hang in the air.
    if not near.ground:
        return
    lakes = world.only(
        np.flatnonzero(
            world.has_water & ~is_near & (world.levels != level) & ~world.land.covers(world.levels)
        )
    )
    # As in the game, distant water has one type. Only the near types go on, so that no seam shows.
    is_shown = np.isin(lakes.waters, world.waters[is_near & world.has_water])
    waters = np.where(is_shown, lakes.waters, exterior.defaults.water or context.waters.default)
    yield from build_lakes(context, current, lakes, waters, ponds)
    yield from _land_and_objects(
        exterior, world, np.where(is_hollow, np.nan, level), level, areas, near, scenery
    )


def _land_and_objects(
    exterior: Exterior,
    world: CellTable,
    seas: Array,
    level: float,
    areas: list[Area],
    near: Near,
    scenery: Scenery,
) -> Iterator[Helper | Progress]:
    context, current = exterior.context, exterior.current
    progress = current.progress(1, "building the distance")
    files = TileFiles.of(context.assets, exterior.world.editor_id)
    _, _, east, north = box_around(world.grid)
    west, south = files.corner_below(world.grid.min(axis=0))
    distance = Distance(
        area_of((west, south, east, north)), FINEST * CELL_METRES, areas, COARSEST * CELL_METRES
    )

    floor = exterior.defaults.land_height
    floor = floor if floor is not None and is_height(floor) and floor < level else math.nan
    tiles = LandTiles(replace(context, report=Report()), world, seas, floor, level, files)
    tiles.match_colors(distance.tiles)
    if land := (yield from distance.land(tiles.read, [near.ground] if near.ground else [], progress)):
        yield land.helper(
            id=f"{context.order.game}:horizon:{context.order.keys.id(current.key)}:land", world=current.name
        )
    if context.selection.scenery:
        paths = files.objects(distance.tiles)
        scenery.add_models(list(paths), DistantObjects(context, current, paths, areas).props)
        if trees := (yield from read_trees(context, files, distance.tiles, areas, progress)):
            yield distant_prop(context, current, trees, "trees")


def _outline(exterior: Exterior, area: Area, *, has_ponds: bool) -> Steps[Near]:
    """Another part of the same world. What it lacks or leaves out is not this import's to report."""
    selection = replace(
        exterior.context.selection,
        region=area,
        cells=None,
        place="",
        worlds=(exterior.current.name,),
        whole_worlds=True,
        kinds=(),
        names=(),
    )
    context = replace(exterior.context, selection=selection, report=Report(), budget=Budget.whole())
    current = replace(exterior.current, start=exterior.current.end)
    other = Exterior(context, exterior.worlds, exterior.world, current, exterior.inner_worlds)
    return (
        yield from other.outline(
            Shapes(context) if has_ponds else None, current.progress(1, "reading the distance")
        )
    )


def _sea_level(exterior: Exterior, world: CellTable, near: Near) -> float:
    """The height of the sea that surrounds the world, in game units; NaN if none does."""
    level = exterior.defaults.water_height
    if level is None or not is_height(level) or not lies_by_open_sea(world, level):
        return math.nan
    return level if near.ground or level in near.sheet.levels else math.nan


def _around(areas: list[Area], margin: float = 0.0) -> Area:
    wests, souths, easts, norths = zip(*areas, strict=True)
    return min(wests) - margin, min(souths) - margin, max(easts) + margin, max(norths) + margin


def _holds(outer: Area, inner: Area) -> bool:
    return bool((np.subtract(inner, outer) * (1, 1, -1, -1) > -1).all())
