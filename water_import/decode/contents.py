"""Gather everything that a selection holds."""

from dataclasses import dataclass

import numpy as np

from ..geometry.wet_levels import with_wet_levels
from ..model import Array, Body, Helper, Look, Progress, Report, Selection, Source, Steps, WaterError, finish
from ..model.place import listed
from ..model.scenery import Waterfall
from .games import Paths, open_source
from .overview.water_map import WaterMap
from .places import around_place


@dataclass(frozen=True)
class Contents:
    """The report lists the worlds, looks and bodies."""

    report: Report
    helpers: list[Helper]
    #: What was read. A place has become its world and its region.
    selection: Selection
    #: For each world, `Source.dry_land`.
    dry_land: dict[str, Array | None]

    def water_map(self, size: int = 1024) -> WaterMap:
        """A map of the world with the most water. Distant stand-ins would hide the water they stand for."""
        world = self.report.largest_world()
        if not self.report.bodies:
            raise WaterError("there is no water to draw a map of")
        bodies = [body for body in self.report.bodies if body.world == world]
        near = [body for body in bodies if body.kind != "distant"]
        land = self.dry_land.get(world)
        if land is None and self.selection.region:
            land = np.array([self.selection.region])
        places = [place for place in self.report.places if place.world == world]
        return WaterMap(near or bodies, size, places, land)


def read_water(paths: Paths, selection: Selection | None = None) -> Contents:
    """Decode game files or a game folder, and close them again."""
    selection = selection or Selection()
    with open_source(paths, selection) as source:
        return finish(read_contents(source, selection))


def read_contents(source: Source, selection: Selection) -> Steps[Contents]:
    """Decode a selection. Decoders filter early to save work; the last word on kind and name is here."""
    selection = yield from around_place(source, selection)
    bodies: list[Body] = []
    helpers: list[Helper] = []
    looks: dict[str, Look] = {}
    for item in source.read(selection):
        if isinstance(item, Progress):
            yield item
        elif isinstance(item, Look):
            looks.setdefault(item.id, item)
        elif isinstance(item, Helper):
            helpers.append(item)
            if item.look:
                looks.setdefault(item.look.id, item.look)
        elif selection.wants_kind(item.kind) and selection.wants_name(item.name):
            bodies.append(item)
            for look in item.model.looks if isinstance(item, Waterfall) else (item.look,):
                looks.setdefault(look.id, look)
    helpers = yield from with_wet_levels(helpers, bodies)
    report = source.report
    report.worlds = source.worlds_in(selection)
    report.bodies = bodies
    report.helper_world = helpers[0].world if helpers else ""
    report.places = listed(source.places_at(bodies))
    report.looks = list(looks.values())
    if not bodies and not looks:
        report.warn("no water was found in what was chosen")
    return Contents(
        report, helpers, selection, {one.name: source.dry_land(one.name) for one in report.worlds}
    )
