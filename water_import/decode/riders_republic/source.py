"""An install as a Source."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...model import Body, CheckRow, Helper, Place, Progress, Report, Selection, Source, Steps, World, finish
from ...model.place import places_named
from .census import take_census
from .install import GAME, WORLD, Install
from .places import named_areas
from .reading import Reading


class RidersSource(Source):
    game = GAME

    def __init__(self, install: Install, report: Report) -> None:
        self._install = install
        self.report = report
        self._selection = Selection()

    def worlds(self) -> list[World]:
        families = Counter(entity.family for entity in finish(self._install.find_water()))
        return [World(WORLD, "Riders Republic", holds=dict(families))]

    def read(self, selection: Selection) -> Iterator[Body | Helper | Progress]:
        entities = yield from self._install.find_water()
        selection.chosen_worlds(self.worlds())
        self._selection = selection
        yield from Reading(self._install, selection).run(entities)

    def places_at(self, bodies: Sequence[Body]) -> list[Place]:
        """The named areas and the lakes.

        The thousands of pieces of river are places only to a search for their names.
        """
        named = [body for body in bodies if body.kind == "lake" or self._selection.names]
        return [*named_areas(self._selection), *super().places_at(named)]

    def find_places(self, selection: Selection) -> Steps[list[Place]]:
        if places_named(selection.place, areas := named_areas(selection)):
            return areas
        return (yield from super().find_places(selection))

    def files(self) -> list[Path]:
        return list(self._install.paths)

    def check(self) -> list[CheckRow]:
        return take_census(self._install)

    def close(self) -> None:
        self._install.close()
