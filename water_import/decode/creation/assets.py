"""Textures, meshes and string tables, from loose files and archives. A damaged one costs only a warning."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ...model import DamagedDataError, Report
from .archives import MAX_ASSET_SIZE, Archive, open_archive
from .load_order import LoadOrder
from .plugin import MAIN_MASTERS

_Asset = TypeVar("_Asset")


class Assets:
    def __init__(self, order: LoadOrder, report: Report) -> None:
        self.order = order
        self.report = report
        self._by_folder: dict[str, list[Archive]] = {}

    def load(self, path: str, parse: Callable[[bytes], _Asset]) -> _Asset | None:
        """The winning copy of a file at a folded path. If that is damaged, the next one stands in."""
        for origin, read in self._places(path):
            try:
                if (data := read(path)) is not None:
                    return parse(data)
            except (DamagedDataError, OSError) as error:
                self._warn(error, origin, "" if origin.name.lower() == path.rpartition("/")[2] else path)
        return None

    def may_hold(self, folder: str) -> bool:
        return bool(self.order.data.listing(folder) or self._archives_with(folder))

    def _places(self, path: str) -> Iterator[tuple[Path, Callable[[str], bytes | None]]]:
        if file := self.order.data.file(path):
            yield file, lambda _: _read_loose(file)
        for archive in self._archives_with(path.rpartition("/")[0]):
            yield archive.path, archive.read

    def _archives_with(self, folder: str) -> list[Archive]:
        if folder not in self._by_folder:
            self._by_folder[folder] = [archive for archive in self._archives if archive.may_hold(folder)]
        return self._by_folder[folder]

    @cached_property
    def _archives(self) -> list[Archive]:
        archives = []
        for path in self._archive_paths():
            try:
                archives.append(open_archive(path))
            except (DamagedDataError, OSError) as error:
                self._warn(error, path)
        return archives

    def _warn(self, error: DamagedDataError | OSError, file: Path, place: str = "") -> None:
        cause = error.cause if isinstance(error, DamagedDataError) else error.strerror
        self.report.warn(f"cannot be used: {cause}", file, place)

    def _archive_paths(self) -> list[Path]:
        """The archives named after a plugin of the load order, the winning one first."""
        names = [MAIN_MASTERS[self.order.game], *(plugin.name for plugin in self.order.plugins)]
        ranks = {name.lower().rpartition(".")[0]: rank for rank, name in enumerate(names)}
        ranked = []
        for name in self.order.data.listing():
            stem, _, extension = name.rpartition(".")
            if extension in ("ba2", "bsa") and (file := self.order.data.top_file(name)):
                rank = ranks.get(stem, ranks.get(stem.rpartition(" - ")[0]))
                if rank is not None:
                    ranked.append((rank, stem.endswith(" - patch"), stem, file))
        return [file for *_, file in sorted(ranked, reverse=True)]


def _read_loose(file: Path) -> bytes:
    if file.stat().st_size > MAX_ASSET_SIZE:
        raise DamagedDataError(f"it is larger than the limit of {MAX_ASSET_SIZE >> 20} MB")
    return file.read_bytes()
