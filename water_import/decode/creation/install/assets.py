"""Textures, meshes and string tables, from loose files and archives. A damaged one costs only a warning."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from ....model import DamagedDataError, Report
from ..files.archives import Archive, Claim, check_size, open_archive
from .load_order import LoadOrder

#: For all the assets of one read, unpacked.
MAX_TOTAL_SIZE = 512 << 20

_Asset = TypeVar("_Asset")


class Assets:
    def __init__(self, order: LoadOrder, report: Report) -> None:
        self.order = order
        self.report = report
        self._by_folder: dict[str, list[Archive]] = {}
        self.bytes_read = 0

    def load(self, path: str, parse: Callable[[bytes], _Asset]) -> _Asset | None:
        """The winning copy of a file at a folded path. If that is damaged, the next one stands in."""
        for origin, read in self.copies(path, self._claim):
            try:
                if (data := read()) is not None:
                    return parse(data)
            except (DamagedDataError, OSError) as error:
                self._warn(error, origin, "" if origin.name.lower() == path.rpartition("/")[2] else path)
        return None

    def holds(self, path: str) -> bool:
        """Whether there is a file at a folded path. A damaged archive may hold it: reading will tell."""
        try:
            archives = self._archives_with(path.rpartition("/")[0])
            return bool(self.order.data.file(path)) or any(archive.holds(path) for archive in archives)
        except (DamagedDataError, OSError):
            return True

    def may_hold(self, folder: str) -> bool:
        return bool(self.order.data.listing(folder) or self._archives_with(folder))

    def files(self, paths: Iterable[str]) -> list[Path]:
        """The archives of the load order, and the loose files at these paths or any that was asked for."""
        loose = map(self.order.data.file, sorted({*paths, *self.report.assets}))
        return [*self.order.archives, *filter(None, loose)]

    def copies(
        self, path: str, claim: Claim = check_size, largest: int = 0
    ) -> Iterator[tuple[Path, Callable[[], bytes | None]]]:
        """Each file that may hold a path, the winning one first, and what reads it from there."""
        self.report.assets.add(path)
        if file := self.order.data.file(path):
            yield file, partial(self._read_loose, file, claim)
        for archive in self._archives_with(path.rpartition("/")[0]):
            yield archive.path, partial(archive.read, path, claim, largest)

    def _read_loose(self, file: Path, claim: Claim) -> bytes:
        claim(file.stat().st_size)
        return file.read_bytes()

    def _claim(self, size: int) -> None:
        check_size(size)
        if self.bytes_read + size > MAX_TOTAL_SIZE:
            raise DamagedDataError(f"the import has reached its limit of {MAX_TOTAL_SIZE >> 20} MB of assets")
        self.bytes_read += size

    def _archives_with(self, folder: str) -> list[Archive]:
        if folder not in self._by_folder:
            self._by_folder[folder] = [archive for archive in self._archives if archive.may_hold(folder)]
        return self._by_folder[folder]

    @cached_property
    def _archives(self) -> list[Archive]:
        archives = []
        for path in self.order.archives:
            try:
                archives.append(open_archive(path, self.order.encoding))
            except (DamagedDataError, OSError) as error:
                self._warn(error, path)
        return archives

    def _warn(self, error: DamagedDataError | OSError, file: Path, place: str = "") -> None:
        cause = error.cause if isinstance(error, DamagedDataError) else error.strerror
        self.report.warn(f"cannot be used: {cause}", file, place)
