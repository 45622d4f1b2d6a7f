"""A game folder's forges, and how a reference finds its object among them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ...model import DamagedDataError, Report, WaterError
from ..anvil import SHAUN_WHITE_VERSION, forge_version, forges_beside
from .archive import CHANGED, Archive, Stored, Work
from .index import Address

# A backup such as "DataPC_01 - Copy.forge" does not match, and a sound forge holds no objects.
_DATA_FORGE = re.compile(r"datapc(?!_streamedsounds)(_\w+)?\.forge")

_Found = TypeVar("_Found")


def data_forges(path: Path) -> list[Path]:
    """The game's forges in a folder, or beside a file, with `DataPC.forge` first."""
    forges = forges_beside(path)
    found = [file for name, file in sorted(forges.items()) if _DATA_FORGE.fullmatch(name)]
    if found or not path.is_dir():
        return found
    return [file for file in forges.values() if forge_version(file) == SHAUN_WHITE_VERSION]


def level_name(path: Path) -> str:
    """`01` for `DataPC_01.forge`."""
    return re.sub(r"(?i)^datapc_(?=.)", "", path.stem)


class Install:
    """Opens each forge when it is first needed."""

    def __init__(self) -> None:
        self._archives: dict[Path, Archive] = {}
        self._neighbours: dict[Path, list[Path]] = {}

    def archive(self, path: Path) -> Archive:
        if path not in self._archives:
            self._archives[path] = Archive(path)
        return self._archives[path]

    def neighbours(self, level: Archive) -> list[Path]:
        """The other forges that a level may take objects from."""
        if level.path not in self._neighbours:
            self._neighbours[level.path] = [path for path in data_forges(level.path) if path != level.path]
        return self._neighbours[level.path]

    def listed(self, path: Path, report: Report) -> Work[Archive | None]:
        """A neighbour, ready to be searched. Its damage is a warning, since it may concern no water."""
        try:
            archive = self.archive(path)
            yield from archive.list_objects()
        except WaterError as error:
            report.warn(f"not searched for shared objects: {error.cause}", path)
            return None
        if archive.faults:
            report.warn(f"{len(archive.faults)} damaged entries were not searched for shared objects", path)
        return archive

    def close(self) -> None:
        for archive in self._archives.values():
            archive.close()
        self._archives.clear()


class Resolver:
    """Follows one level's references. A reference is a bare id, and says nothing of where its object is."""

    def __init__(self, install: Install, level: Archive, report: Report) -> None:
        self.level = level
        self.report = report
        self._install = install
        self._others: dict[Path, Archive | None] = {}

    def copies(self, object_id: int, referrer: Stored) -> Work[list[Stored]]:
        """The copies in the first forge that has any: the referrer's, the level's, then the others."""
        found = referrer.archive.copies(object_id)
        if found:
            # Copies of a mesh can differ, and the one beside the referrer is the one it means.
            return sorted(found, key=lambda copy: copy.row != referrer.row)
        found = self.level.copies(object_id)
        for path in self._install.neighbours(self.level):
            if found:
                break
            if archive := (yield from self.neighbour(path)):
                found = archive.copies(object_id)
        return found

    def neighbour(self, path: Path) -> Work[Archive | None]:
        if path not in self._others:
            self._others[path] = yield from self._install.listed(path, self.report)
        return self._others[path]

    def stored(self, address: Address) -> Work[Stored]:
        path = self.level.path.with_name(address.forge)
        archive = self.level if path == self.level.path else (yield from self.neighbour(path))
        if archive is None:
            raise DamagedDataError(CHANGED, path)
        return archive.object(address.number)

    def first_sound(self, copies: list[Stored], read: Callable[[Stored], _Found]) -> _Found | None:
        """What `read` makes of the first copy that is not damaged. Those that are, are reported."""
        for copy in copies:
            try:
                return read(copy)
            except DamagedDataError as error:
                copy.skip(error, self.report)
        return None
