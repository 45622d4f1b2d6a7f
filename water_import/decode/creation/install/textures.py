"""The textures of scenery and of painted ground: each unpacked once, and all within one budget."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ....model import Progress, Report, Steps, Texture, WaterError
from ....model.look import GameFile, KnownTexture
from ... import texture_budget as budget
from ...cache import file_state
from ...dds import capped_dds, dds_size
from ...threads import in_rounds
from ..files.folders import written_path

#: A texture's path, its longest side, and the state of each file that may hold it.
_Key = tuple[str, int, tuple[object, ...]]


class _Picture(NamedTuple):
    digest: str
    size: tuple[int, int]
    file: GameFile


#: The digest and the size of each texture that was unpacked since Python started.
_learnt: dict[_Key, tuple[str, tuple[int, int]]] = {}


class Textures:
    """Serves one read. `unpack` gives a file within a longest side, and `origins` the files that may hold it.

    If it `is_again`, the scene has most textures already, so those that are known are unpacked on demand.
    """

    def __init__(
        self,
        unpack: Callable[[str, int], bytes | None],
        origins: Callable[[str], list[Path]],
        side: int,
        report: Report,
        is_again: bool,
    ) -> None:
        self._unpacked, self._origins, self._report, self._is_again = unpack, origins, report, is_again
        self._state_of = cache(file_state)
        #: The longest side of a texture, which falls when they pass their budget.
        self._side = self._asked_side = side
        self._held_bytes = 0
        self._pictures: dict[str, _Picture | None] = {}
        self._textures: dict[tuple[str, bool], Texture] = {}

    def of(self, spelled: str, *, is_color: bool = True) -> Texture | None:
        """A texture, no larger than was asked for, by its path as any game file spells it."""
        path = spelled if spelled in self._pictures else written_path(spelled, "textures")
        if path not in self._pictures:
            self._keep(path, self._picture(path))
        if (picture := self._pictures[path]) and (path, is_color) not in self._textures:
            name = path.rpartition("/")[2]
            self._textures[path, is_color] = KnownTexture(name, picture.digest, picture.file, is_color)
        return self._textures.get((path, is_color))

    def preload(self, paths: Iterable[str], progress: Progress) -> Steps[None]:
        """Unpack the textures at folded paths on several threads, ahead of `of`.

        If they pass their budget, all that `of` has not yet given get smaller alike.
        """
        new = sorted(set(paths) - self._pictures.keys())
        # Threads would only slow down those that need no unpacking.
        for path in new:
            if known := self._known(path):
                self._keep(path, known)
                yield progress
        wanted = [path for path in new if path not in self._pictures]
        for path, picture in zip(wanted, in_rounds(self._picture, wanted), strict=True):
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
        return path, side, tuple(map(self._state_of, self._origins(path)))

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

    def report_size(self) -> None:
        """Warn if the textures were made smaller than was asked."""
        if self._side < self._asked_side:
            self._report.warn(budget.lowered_warning(self._side))


def _held_bytes(picture: _Picture | None) -> int:
    return budget.held_bytes(*picture.size) if picture else 0
