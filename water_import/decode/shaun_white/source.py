"""An install, or some of its levels, as a source of water and scenery."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ...model import (
    Body,
    CheckRow,
    Helper,
    Progress,
    Report,
    Selection,
    Source,
    Steps,
    WaterError,
    World,
    finish,
)
from ...model.scenery import Prop
from ...model.weather import Climate
from . import published
from .archive import Archive, Work
from .index import LevelIndex
from .install import Install, Resolver, data_forges, level_name
from .level import KIND, LevelReader, cache_of, index_level
from .records import GAME
from .scenery import SceneryReader
from .unpacked import Unpacked
from .weather import weather_of

#: Of the forges of the levels that come with scenery at once. The largest level has 713 MB.
MAX_BYTES_WITH_SCENERY = 1_000_000_000

_Result = TypeVar("_Result")


class ShaunWhiteSource(Source):
    """A level's forge stands for that level; a folder, or a forge that is no level, for the whole install."""

    game = GAME

    def __init__(self, paths: Sequence[Path], selection: Selection, report: Report) -> None:
        self.report = report
        self.install = Install()
        self._cache = selection.cache
        self._levels: dict[str, Archive] = {}
        #: Every readable forge of the folders that were opened as a whole.
        self._whole: set[Path] = set()
        try:
            for path in paths:
                if path.is_dir() or not self._add(path):
                    self._add_folder(path, selection)
            if not self._levels:
                raise WaterError("no level is here; choose the game's folder, or a DataPC_01.forge", paths[0])
        except WaterError:
            self.close()
            raise

    def _add(self, path: Path) -> bool:
        """Whether the forge is a level."""
        archive = self.install.archive(path)
        if archive.cells:
            known = self._levels.setdefault(level_name(path), archive)
            if not known.path.samefile(path):
                raise WaterError(
                    f"is a second level named {level_name(path)}; import them one at a time", path
                )
        return bool(archive.cells)

    def _add_folder(self, folder: Path, selection: Selection) -> None:
        wanted = {name.strip().casefold() for name in selection.worlds}
        faults = []
        for path in data_forges(folder):
            try:
                self._add(path)
                self._whole.add(path)
            except WaterError as error:
                if wanted & {level_name(path).casefold(), published.published_level(path).title.casefold()}:
                    raise
                faults.append(error)
        if faults and not self._levels:
            raise faults[0]
        for fault in faults:
            if wanted:
                self.report.warn(fault.cause, fault.file, fault.place)
            else:
                self.report.skip(fault)

    def worlds(self) -> list[World]:
        return [
            World(name, published.published_level(archive.path).title, holds={"cells": len(archive.cells)})
            for name, archive in self._levels.items()
        ]

    def read(self, selection: Selection) -> Iterator[Body | Helper | Progress]:
        worlds = selection.chosen_worlds(self.worlds())
        if not selection.wants_kind(KIND):
            return
        total = sum(len(self._levels[world.name].forge.data) for world in worlds)
        if selection.scenery and len(worlds) > 1 and total > MAX_BYTES_WITH_SCENERY:
            self.report.warn(
                f"the {len(worlds)} levels come without scenery, since together they pass its limit of "
                f"{MAX_BYTES_WITH_SCENERY / 1e9:g} GB; to get scenery, choose one level with --world"
            )
            selection = replace(selection, scenery=False)
        start = 0.0
        for world in worlds:
            archive = self._levels[world.name]
            share = len(archive.forge.data) / total
            try:
                yield from (yield from self._read_level(world, selection, start, share))
            except WaterError as error:
                if len(worlds) == 1:
                    raise
                self.report.skip(error, archive.path)
            start += share
            yield Progress(min(start, 1.0), "Reading levels")

    def _read_level(
        self, world: World, selection: Selection, start: float, share: float
    ) -> Steps[list[Body | Prop]]:
        archive, title = self._levels[world.name], world.display_name or f"level {world.name}"
        shares = (0.3, 0.35) if selection.scenery else (0.9, 1)
        searched, wet = (start + part * share for part in shares)
        search = index_level(self.install, archive, selection.cache or self._cache)
        index = yield from _watched(search, start, searched, f"Searching {title}")
        if not index.placements:
            self.report.counts["levels without water"] += 1
        if index.suns and world.name not in self.report.climates:
            self.report.weathers.append(weather := weather_of(f"Level {world.name}", index.suns[0]))
            self.report.climates[world.name] = Climate(weather.name)
        resolver = Resolver(self.install, archive, self.report)
        water = LevelReader(resolver, index, selection).bodies()
        bodies = yield from _watched(water, searched, wet, f"Reading the water of {title}")
        scenery = self._scenery(resolver, index, selection)
        return [
            *bodies,
            *(yield from _watched(scenery, wet, start + share, f"Reading the scenery of {title}")),
        ]

    def _scenery(self, resolver: Resolver, index: LevelIndex, selection: Selection) -> Work[list[Prop]]:
        """Read a level's scenery. If that fails, warn and return none, so that the water still comes."""
        if not selection.scenery:
            return []
        cached = cache_of(self.install, resolver.level, selection.cache or self._cache, ".unpacked")
        try:
            return (
                yield from SceneryReader(resolver, Unpacked(cached, self.report), index, selection).props()
            )
        except WaterError as error:
            self.report.warn(f"the level comes without scenery: {error.cause}", resolver.level.path)
            return []

    def files(self) -> list[Path]:
        # A level may take its meshes and materials from any forge beside it.
        levels = self._levels.values()
        return sorted({path for level in levels for path in (level.path, *self.install.neighbours(level))})

    def check(self) -> list[CheckRow]:
        rows: list[CheckRow] = []
        water_ids: set[int] = set()
        for name, archive in self._levels.items():
            try:
                finish(_watched(archive.list_objects()))
                rows += published.table_rows(archive)
                if published.published_level(archive.path).materials:
                    index = finish(_watched(index_level(self.install, archive, self._cache)))
                    rows += published.search_rows(archive, index)
                    water_ids.update(material.id for material in index.materials if material.flagged)
            except WaterError as error:
                rows.append(CheckRow(f"level {name}", "readable", error.cause))
        if self._whole:
            rows[:0] = published.install_rows(
                [self.install.archive(path) for path in sorted(self._whole)], water_ids
            )
        return rows

    def close(self) -> None:
        self.install.close()


def _watched(work: Work[_Result], start: float = 0.0, end: float = 1.0, text: str = "") -> Steps[_Result]:
    """Show some work as the stretch of the progress bar from `start` to `end`."""
    progress = Progress(start, text)
    while True:
        try:
            share = next(work)
        except StopIteration as done:
            return done.value
        if share is not None:
            progress = Progress(min(start + share * (end - start), end, 1.0), text)
        yield progress
