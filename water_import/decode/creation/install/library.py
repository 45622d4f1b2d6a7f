"""What scenery and painted ground are made of: base records, meshes, material files and textures."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import TypeVar

from ....model import DamagedDataError, Progress, Steps, Texture
from ... import texture_budget as budget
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


class Library:
    """Serves one read. A file that is missing is counted, and one that is damaged is skipped."""

    def __init__(self, assets: Assets, texture_size: int) -> None:
        self._assets = assets
        self._report = assets.report
        #: The longest side of a texture, which falls when they pass their budget.
        self._side = self._asked_side = texture_size
        self._held_bytes = 0
        self._winners: dict[bytes, dict[int, Stored]] = {}
        self._pictures: dict[str, bytes | None] = {}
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
        is_missing, folder = is_needed, path.partition("/")[0]
        # A mesh's own path is always right. Those inside it often start with their maker's folders.
        cut = path if folder == "meshes" else inner_path(path, folder)
        copies = (self._assets.copies(one, largest=largest) for one in dict.fromkeys((path, cut)))
        for origin, read in chain.from_iterable(copies):
            place = "" if origin.name.lower() == path.rpartition("/")[2] else path
            try:
                if (data := read()) is not None:
                    return parse(data)
            except (DamagedDataError, OSError) as error:
                is_missing = False
                if is_needed:
                    self._report.skip(_as_damage(error), origin, place)
        if is_missing:
            self._missing.add(cut)
        return None

    def texture(self, spelled: str, *, is_color: bool = True) -> Texture | None:
        """A texture, no larger than was asked for, by its path as any game file spells it."""
        path = spelled if spelled in self._pictures else written_path(spelled, "textures")
        if path not in self._pictures:
            self._keep(path, self._picture(path))
        if (content := self._pictures[path]) and (path, is_color) not in self._textures:
            self._textures[path, is_color] = Texture(path.rpartition("/")[2], content, is_color)
        return self._textures.get((path, is_color))

    def preload(self, paths: Iterable[str], progress: Progress) -> Steps[None]:
        """Unpack the textures at folded paths on several threads, ahead of `texture`.

        If they pass their budget, all that `texture` has not yet given get smaller alike.
        """
        wanted = sorted(set(paths) - self._pictures.keys())
        for path, picture in zip(wanted, in_rounds(self._picture, wanted), strict=True):
            self._keep(path, picture)
            yield progress

    def _picture(self, path: str) -> bytes | None:
        # Slots that a shader does not use can hold anything.
        if not path.endswith(".dds"):
            return None
        return self.load(path, partial(capped_dds, largest=self._side), self._side)

    def _keep(self, path: str, picture: bytes | None) -> None:
        # Another thread may have read it before the side was lowered.
        self._pictures[path] = picture and capped_dds(picture, self._side)
        self._held_bytes += _held_bytes(self._pictures[path])
        while self._held_bytes > budget.MAX_HELD_BYTES and self._side > budget.SMALLEST_SIDE:
            self._side = max(self._side // 2, budget.SMALLEST_SIDE)
            given = {path for path, _ in self._textures}
            for other, larger in self._pictures.items():
                if larger and other not in given:
                    self._pictures[other] = capped_dds(larger, self._side)
            self._held_bytes = sum(map(_held_bytes, self._pictures.values()))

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


def _held_bytes(picture: bytes | None) -> int:
    return budget.held_bytes(*dds_size(picture)) if picture else 0


def _as_damage(error: DamagedDataError | OSError) -> DamagedDataError:
    return DamagedDataError(f"cannot be read ({error.strerror})") if isinstance(error, OSError) else error
