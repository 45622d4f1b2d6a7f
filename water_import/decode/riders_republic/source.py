"""An install as a Source."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...model import Body, CheckRow, Helper, Progress, Report, Selection, Source, World, finish
from .census import take_census
from .install import GAME, WORLD, Install
from .reading import Reading


class RidersSource(Source):
    game = GAME

    def __init__(self, install: Install, report: Report) -> None:
        self._install = install
        self.report = report

    def worlds(self) -> list[World]:
        families = Counter(entity.family for entity in finish(self._install.find_water()))
        return [World(WORLD, "Riders Republic", holds=dict(families))]

    def read(self, selection: Selection) -> Iterator[Body | Helper | Progress]:
        entities = yield from self._install.find_water()
        selection.chosen_worlds(self.worlds())
        yield from Reading(self._install, selection).run(entities)

    def files(self) -> list[Path]:
        return list(self._install.paths)

    def check(self) -> list[CheckRow]:
        return take_census(self._install)

    def close(self) -> None:
        self._install.close()
