"""What scenery and painted ground are made of: base records, meshes, material files and textures."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from ....model import DamagedDataError, Progress, Steps, Texture
from ...dds import capped_dds
from ...threads import in_rounds
from ..files.folders import inner_path
from ..files.plugin import Plugin
from ..files.records import DELETED, Fields, text
from ..files.tables import Stored
from .assets import Assets

#: Once the textures of a read take this many bytes, the rest are cut to `SMALL_SIDE` pixels.
MAX_TEXTURE_BYTES = 1500 << 20
SMALL_SIDE = 128

_NOUNS = {"meshes": "meshes", "materials": "material files", "textures": "textures"}
_SLOTS = {"color": (b"TX00", "textures"), "normal": (b"TX01", "textures"), "material": (b"MNAM", "materials")}

_Asset = TypeVar("_Asset")


class Library:
    """Serves one read. A file that is missing is counted, and one that is damaged is skipped."""

    def __init__(self, assets: Assets, texture_size: int) -> None:
        self._assets = assets
        self._report = assets.report
        self._texture_size = texture_size
        self._texture_bytes = 0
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
        """The paths that a TXST gives, of `color`, `normal` and Fallout 4's `material`."""
        _, fields = self.record(b"TXST", key) or (None, {})
        codec = self._assets.order.encoding
        paths = {
            slot: inner_path(text(fields.get(tag, b""), codec), top) for slot, (tag, top) in _SLOTS.items()
        }
        return {slot: path for slot, path in paths.items() if path}

    def load(
        self, path: str, parse: Callable[[bytes], _Asset], largest: int = 0, *, is_needed: bool = True
    ) -> _Asset | None:
        """The winning copy of a file at a folded path. If that is damaged, the next one stands in."""
        is_missing = is_needed
        for origin, read in self._assets.copies(path, largest=largest):
            place = "" if origin.name.lower() == path.rpartition("/")[2] else path
            try:
                if (data := read()) is not None:
                    return parse(data)
            except (DamagedDataError, OSError) as error:
                is_missing = False
                if is_needed:
                    self._report.skip(_as_damage(error), origin, place)
        if is_missing:
            self._missing.add(path)
        return None

    def texture(self, spelled: str, *, is_color: bool = True) -> Texture | None:
        """A texture, no larger than was asked for, by its path as any game file spells it."""
        path = inner_path(spelled, "textures")
        if path not in self._pictures:
            self._pictures[path] = self._picture(path)
        if (content := self._pictures[path]) and (path, is_color) not in self._textures:
            self._textures[path, is_color] = Texture(path.rpartition("/")[2], content, is_color)
        return self._textures.get((path, is_color))

    def preload(self, paths: Iterable[str], progress: Progress) -> Steps[None]:
        """Unpack the textures at folded paths on several threads, ahead of `texture`."""
        wanted = sorted(set(paths) - self._pictures.keys())
        for path, picture in zip(wanted, in_rounds(self._picture, wanted), strict=True):
            self._pictures[path] = picture
            yield progress

    def _picture(self, path: str) -> bytes | None:
        # Slots that a shader does not use can hold anything.
        if not path.endswith(".dds"):
            return None
        side = self._texture_size
        if self._texture_bytes > MAX_TEXTURE_BYTES and side > SMALL_SIDE:
            side = SMALL_SIDE
            self._report.warn(
                f"the textures have reached their limit of {MAX_TEXTURE_BYTES >> 20:,} MB, so the rest are "
                f"cut to {side} pixels; lower --texture-size, or choose less with --cells or --world"
            )
        picture = self.load(path, partial(capped_dds, largest=side), side)
        self._texture_bytes += len(picture or b"")
        return picture

    def report_missing(self) -> None:
        """Count the files that were not found, and name them in one warning for each folder."""
        folders = defaultdict(list)
        for path in sorted(self._missing):
            folder, _, name = path.rpartition("/")
            folders[folder].append(name)
            self._report.counts[f"{_NOUNS[path.partition('/')[0]]} not found"] += 1
        for folder, names in folders.items():
            self._report.warn(f"not found, loose or in any archive: {', '.join(names)}", place=folder)
        self._missing.clear()


def _as_damage(error: DamagedDataError | OSError) -> DamagedDataError:
    return DamagedDataError(f"cannot be read ({error.strerror})") if isinstance(error, OSError) else error
