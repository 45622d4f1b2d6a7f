"""What scenery and painted ground are made of: base records, meshes, material files and textures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from ....model import DamagedDataError, Progress, Steps, Texture, WaterError
from ....model.look import GameFile, KnownTexture
from ... import texture_budget as budget
from ...cache import file_state
from ...dds import capped_dds, dds_size
from ...threads import in_rounds
from ..files.folders import inner_path, written_path
from ..files.plugin import Plugin
from ..files.records import DELETED, Fields, text
from ..files.tables import Stored
from .assets import Assets

_NOUNS = {"meshes": "meshes", "materials": "material files", "textures": "textures"}
_SLOTS = {
    "color": (b"TX00", "textures"),
    "normal": (b"TX01", "textures"),
    "glow": (b"TX03", "textures"),
    "specular": (b"TX07", "textures"),
    "material": (b"MNAM", "materials"),
}

_Asset = TypeVar("_Asset")
#: A texture's path, its longest side, and the state of each file that may hold it.
_Key = tuple[str, int, tuple[object, ...]]


class _Picture(NamedTuple):
    digest: str
    size: tuple[int, int]
    file: GameFile


#: The digest and the size of each texture that was unpacked since Python started.
_learnt: dict[_Key, tuple[str, tuple[int, int]]] = {}


class Library:
    """Serves one read. A file that is missing is counted, and one that is damaged is skipped.

    If it `is_again`, the scene has most textures already, so those that are known are unpacked on demand.
    """

    def __init__(self, assets: Assets, texture_size: int, is_again: bool = False) -> None:
        self._assets, self._is_again, self._state_of = assets, is_again, cache(file_state)
        self._report = assets.report
        #: The longest side of a texture, which falls when they pass their budget.
        self._side = self._asked_side = texture_size
        self._held_bytes = 0
        self._winners: dict[bytes, dict[int, Stored]] = {}
        self._pictures: dict[str, _Picture | None] = {}
        self._textures: dict[tuple[str, bool], Texture] = {}
        self._missing: set[str] = set()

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

    def texture(self, spelled: str, *, is_color: bool = True) -> Texture | None:
        """A texture, no larger than was asked for, by its path as any game file spells it."""
        path = spelled if spelled in self._pictures else written_path(spelled, "textures")
        if path not in self._pictures:
            self._keep(path, self._picture(path))
        if (picture := self._pictures[path]) and (path, is_color) not in self._textures:
            name = path.rpartition("/")[2]
            self._textures[path, is_color] = KnownTexture(name, picture.digest, picture.file, is_color)
        return self._textures.get((path, is_color))

    def preload(self, paths: Iterable[str], progress: Progress) -> Steps[None]:
        """Unpack the textures at folded paths on several threads, ahead of `texture`.

        If they pass their budget, all that `texture` has not yet given get smaller alike.
        """
        wanted = sorted(set(paths) - self._pictures.keys())
        # Threads would only slow down those that need no unpacking.
        for paths, run in (([path for path in wanted if self._known(path)], map), (wanted, in_rounds)):
            left = [path for path in paths if path not in self._pictures]
            for path, picture in zip(left, run(self._picture, left), strict=True):
                self._keep(path, picture)
                yield progress

    def _picture(self, path: str) -> _Picture | None:
        # Slots that a shader does not use can hold anything.
        if not path.endswith(".dds"):
            return None
        if known := self._known(path):
            return known
        key, skipped = self._key(path, side := self._side), len(self._report.skipped)
        if not (content := self._unpacked(path, side)):
            return None
        picture = self._picture_of(path, side, content)
        # Damage must be met again, so that each import reports it.
        if len(self._report.skipped) == skipped:
            _learnt[key] = picture.digest, picture.size
        return picture

    def _picture_of(self, path: str, side: int, content: bytes) -> _Picture:
        file = GameFile(partial(self._unpacked_again, path, side), content)
        return _Picture(Texture(path, content).digest, dds_size(content), file)

    def _known(self, path: str) -> _Picture | None:
        """A texture that was unpacked before from the very same files."""
        learnt = self._is_again and _learnt.get(self._key(path, side := self._side))
        return _Picture(*learnt, GameFile(partial(self._unpacked_again, path, side))) if learnt else None

    def _key(self, path: str, side: int) -> _Key:
        return path, side, tuple(self._state_of(origin) for origin, _ in self._copies(path))

    def _unpacked(self, path: str, side: int) -> bytes | None:
        return self.load(path, partial(capped_dds, largest=side), side)

    def _unpacked_again(self, path: str, side: int) -> bytes:
        if not (content := self._unpacked(path, side)):
            raise WaterError("the game's files were changed during the import; import again", place=path)
        return content

    def _keep(self, path: str, picture: _Picture | None) -> None:
        # Another thread may have read it before the side was lowered.
        self._pictures[path] = self._capped(path, picture)
        self._held_bytes += _held_bytes(self._pictures[path])
        while self._held_bytes > budget.MAX_HELD_BYTES and self._side > budget.SMALLEST_SIDE:
            self._side = max(self._side // 2, budget.SMALLEST_SIDE)
            given = {path for path, _ in self._textures}
            for other in self._pictures.keys() - given:
                self._pictures[other] = self._capped(other, self._pictures[other])
            self._held_bytes = sum(map(_held_bytes, self._pictures.values()))

    def _capped(self, path: str, picture: _Picture | None) -> _Picture | None:
        if not picture or self._side >= min(max(picture.size), self._asked_side):
            return picture
        return self._picture_of(path, self._side, capped_dds(picture.file.content(), self._side))

    def report_missing(self) -> None:
        """Count the files that were not found, and name them in one warning for each folder.

        Also tell if the textures were made smaller.
        """
        if self._side < self._asked_side:
            self._report.warn(budget.lowered_warning(self._side))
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


def _held_bytes(picture: _Picture | None) -> int:
    return budget.held_bytes(*picture.size) if picture else 0


def _as_damage(error: DamagedDataError | OSError) -> DamagedDataError:
    return DamagedDataError(f"cannot be read ({error.strerror})") if isinstance(error, OSError) else error
