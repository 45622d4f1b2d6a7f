"""An install, or some of its levels, as a source of water."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from ...model import Body, CheckRow, Progress, Report, Selection, Source, Steps, WaterError, World, finish
from . import published
from .archive import Archive, Work
from .install import Install, data_forges, level_name
from .level import GAME, KIND, LevelReader, index_level

_SEARCH_SHARE = 0.9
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

    def read(self, selection: Selection) -> Iterator[Body | Progress]:
        worlds = selection.chosen_worlds(self.worlds())
        if not selection.wants_kind(KIND):
            return
        total = sum(len(self._levels[world.name].forge.data) for world in worlds)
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

    def _read_level(
        self, world: World, selection: Selection, start: float, share: float
    ) -> Steps[list[Body]]:
        archive, title = self._levels[world.name], world.display_name or f"level {world.name}"
        middle = start + _SEARCH_SHARE * share
        search = index_level(self.install, archive, selection.cache or self._cache)
        index = yield from _watched(search, start, middle, f"Searching {title}")
        if not index.placements:
            self.report.counts["levels without water"] += 1
        reader = LevelReader(self.install, archive, index, selection, self.report)
        return (yield from _watched(reader.bodies(), middle, start + share, f"Reading the water of {title}"))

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
            progress = Progress(min(start + share * (end - start), 1.0), text)
        yield progress
