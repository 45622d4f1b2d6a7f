"""What scenery and painted ground are made of: base records, meshes, material files and textures."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from ....model import DamagedDataError
from ...dds import capped_dds
from ..files.folders import inner_path, written_path
from ..files.plugin import Plugin
from ..files.records import DELETED, Fields, text
from ..files.tables import Stored
from .assets import Assets
from .textures import Textures

_NOUNS = {"meshes": "meshes", "materials": "material files", "textures": "textures"}
_SLOTS = {
    "color": (b"TX00", "textures"),
    "normal": (b"TX01", "textures"),
    "glow": (b"TX03", "textures"),
    "specular": (b"TX07", "textures"),
    "material": (b"MNAM", "materials"),
}

_Asset = TypeVar("_Asset")


class Library:
    """Serves one read. A file that is missing is counted, and one that is damaged is skipped."""

    def __init__(self, assets: Assets, texture_size: int, is_again: bool = False) -> None:
        self._assets = assets
        self._report = assets.report
        self._winners: dict[bytes, dict[int, Stored]] = {}
        self._missing: set[str] = set()
        self.textures = Textures(self._capped_dds, self._origins, texture_size, self._report, is_again)

    def winners(self, tag: bytes) -> dict[int, Stored]:
        """The winning records of a top group by key, less the deleted."""
        if tag not in self._winners:
            found = self._winners[tag] = {}
            for plugin in self._assets.order.plugins:
                for key, flags, offset, _ in plugin.top_records(tag):
                    found[key] = plugin, offset
                    if flags & DELETED:
                        del found[key]
        return self._winners[tag]

    def record(self, tag: bytes, key: int) -> tuple[Plugin, Fields] | None:
        """A winning record's plugin and fields, unless it is missing or damaged."""
        if key in self.winners(tag):
            plugin, offset = self.winners(tag)[key]
            try:
                return plugin, plugin.fields(offset)
            except DamagedDataError as error:
                plugin.skip(error, offset)
        return None

    def texture_set(self, key: int) -> dict[str, str]:
        """A TXST's paths: `color`, `normal`, `glow`, `specular` and Fallout 4's `material`."""
        _, fields = self.record(b"TXST", key) or (None, {})
        codec = self._assets.order.encoding
        paths = {
            slot: written_path(text(fields.get(tag, b""), codec), top) for slot, (tag, top) in _SLOTS.items()
        }
        return {slot: path for slot, path in paths.items() if path}

    def load(
        self, path: str, parse: Callable[[bytes], _Asset], largest: int = 0, *, is_needed: bool = True
    ) -> _Asset | None:
        """The winning copy of a file at a folded path. If that is damaged, the next one stands in."""
        is_missing = is_needed
        for origin, read in self._copies(path, largest):
            place = "" if origin.name.lower() == path.rpartition("/")[2] else path
            try:
                if (data := read()) is not None:
                    return parse(data)
            except (DamagedDataError, OSError) as error:
                is_missing = False
                if is_needed:
                    self._report.skip(_as_damage(error), origin, place)
        if is_missing:
            self._missing.add(_cut(path))
        return None

    def _copies(self, path: str, largest: int = 0) -> Iterator[tuple[Path, Callable[[], bytes | None]]]:
        for one in dict.fromkeys((path, _cut(path))):
            yield from self._assets.copies(one, largest=largest)

    def _origins(self, path: str) -> list[Path]:
        return [origin for origin, _ in self._copies(path)]

    def _capped_dds(self, path: str, side: int) -> bytes | None:
        return self.load(path, partial(capped_dds, largest=side), side)

    def report_missing(self) -> None:
        """Count the files that were not found, and name them in one warning for each folder.

        Also tell if the textures were made smaller.
        """
        self.textures.report_size()
        folders = defaultdict(list)
        for path in sorted(self._missing):
            folder, _, name = path.rpartition("/")
            folders[folder].append(name)
            self._report.counts[f"{_NOUNS[path.partition('/')[0]]} not found"] += 1
        for folder, names in folders.items():
            self._report.warn(f"not found, loose or in any archive: {', '.join(names)}", place=folder)
        self._missing.clear()


def _cut(path: str) -> str:
    """A path without its maker's folders, with which those inside a mesh often start."""
    folder = path.partition("/")[0]
    return path if folder == "meshes" else inner_path(path, folder)


def _as_damage(error: DamagedDataError | OSError) -> DamagedDataError:
    return DamagedDataError(f"cannot be read ({error.strerror})") if isinstance(error, OSError) else error
