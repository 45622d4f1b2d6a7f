"""From the grids' cells to the entities that stand in an area, less those that the game does not show."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model import DamagedDataError, Progress, Steps
from ...model.report import Area
from ..anvil import class_id
from ..scenery_limits import MAX_OBJECTS, warn_of_too_much_scenery
from .entity import Entity, Visual
from .grids import NEAR_GRIDS, find_grids, listed_in
from .install import ENTITY, FAMILIES, Entry, Install

GROUP = class_id("EntityGroup")
#: Square metres. Ground that is fine enough to stand things on reaches no further.
MAX_AREA = 9e6

_WATER_NAMES = tuple(FAMILIES.values())
_DISTANT_COPY = "Fake_"
_PER_STEP = 128


class Standing(NamedTuple):
    """One Visual or decal of an entity."""

    entry: Entry
    entity: Entity
    number: int
    visual: Visual


def list_objects(install: Install, areas: Sequence[Area]) -> Steps[dict[int, None]]:
    """The ids that the cells over these areas list. None are, if that would be too much."""
    report, grids = install.report, find_grids(install, NEAR_GRIDS)
    if not grids:
        report.counts["worlds without the grids that list scenery"] += 1
        return {}
    if sum((east - west) * (north - south) for west, south, east, north in areas) > MAX_AREA:
        report.warn(
            f"what was chosen spans more than {MAX_AREA / 1e6:g} square kilometres, so it comes without "
            "scenery; to get scenery, choose a smaller area with --place and --radius, or with --region"
        )
        return {}
    blocks = {block: grid for grid in grids.values() for block in grid.blocks_in(areas)}
    listed: dict[int, None] = {}
    for number, (block, grid) in enumerate(blocks.items()):
        if not number % _PER_STEP:
            yield Progress(number / len(blocks), "Listing scenery")
        listed |= dict.fromkeys(listed_in(install, grid, block))
        if len(listed) > MAX_OBJECTS:
            warn_of_too_much_scenery(report)
            return {}
    return listed


def read_objects(install: Install, listed: dict[int, None], areas: Sequence[Area]) -> Steps[list[Standing]]:
    """The Visuals that may reach into the areas. Each entity is read once, however often it is listed."""
    waiting, seen, counts = list(listed), set(listed), install.report.counts
    standing: list[Standing] = []
    for done, resource_id in enumerate(waiting):
        if not done % _PER_STEP:
            yield Progress(min(done / len(listed), 1), "Reading scenery")
        entry = install.find(resource_id)
        if entry is None:
            counts["listed objects that are in none of the forges"] += 1
            continue
        kind, name = entry.type, entry.name
        if kind not in (ENTITY, GROUP) or name.startswith(_WATER_NAMES):
            continue
        is_copy = name.startswith(_DISTANT_COPY)
        entity = install.read(entry, Entity) if kind == GROUP or not is_copy else None
        try:
            if entity and kind == GROUP:
                members = [member for member in dict.fromkeys(entity.members()) if member not in seen]
                seen.update(members)
                waiting += members
        except DamagedDataError as error:
            install.skip(entry, f"its list of members {error.cause}")
        try:
            if is_copy:
                counts["distant stand-ins left out"] += 1
            elif entity:
                standing += _shown(install, entry, entity, areas)
        except DamagedDataError as error:
            install.skip(entry, error.cause)
        if max(len(waiting), len(standing)) > MAX_OBJECTS:
            warn_of_too_much_scenery(install.report)
            return []
    return standing


def _shown(install: Install, entry: Entry, entity: Entity, areas: Sequence[Area]) -> list[Standing]:
    visuals, counts = entity.visuals + entity.decals(), install.report.counts
    # The stored bounds of a list of instances may be unset.
    if not any(visual.instances for visual in visuals) and not any(map(entity.may_reach, areas)):
        return []
    if entity.is_hidden or entity.is_of_an_event():
        counts[f"objects {'that are hidden' if entity.is_hidden else 'of events and seasons'} left out"] += 1
        return []
    for what in entity.passed_over():
        counts[f"{what} left out"] += 1
    if entity.faults:
        install.warn(entry, f"one of its components is left out: {entity.faults[0]}")
    if fakes := sum(visual.is_fake for visual in visuals):
        counts["distant stand-ins left out"] += fakes
    return [
        Standing(entry, entity, number, visual)
        for number, visual in enumerate(visuals)
        if visual.shown and not visual.is_fake
    ]
