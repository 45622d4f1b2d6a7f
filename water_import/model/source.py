"""What a game's decoder offers."""

import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, Self, TypeVar

from .body import Body, Helper
from .errors import WaterError
from .look import Look
from .mesh import Array
from .options import Selection
from .place import Place, places_named
from .report import Report, World


@dataclass(frozen=True)
class Progress:
    """Long work is a generator that yields these, often enough to keep a window alive."""

    fraction: float
    text: str


_Result = TypeVar("_Result")
Steps = Generator[Progress, None, _Result]


class Run(Generic[_Result]):
    """Long work as a plain loop over its progress. When the loop has ended, `result` is there."""

    result: _Result

    def __init__(self, steps: Steps[_Result]) -> None:
        self.is_done = False
        self._progress = self._run(steps)

    def _run(self, steps: Steps[_Result]) -> Steps[None]:
        self.result = yield from steps
        self.is_done = True

    def __iter__(self) -> Iterator[Progress]:
        return self._progress

    def advance(self, seconds: float) -> Progress:
        """Work for about this long, or to the end."""
        until = time.perf_counter() + seconds
        return next((progress for progress in self if time.perf_counter() >= until), Progress(1.0, ""))

    def close(self) -> None:
        self._progress.close()


def finish(steps: Steps[_Result]) -> _Result:
    """Run long work to its end, unwatched."""
    run = Run(steps)
    run.advance(math.inf)
    return run.result


def within(steps: Steps[_Result], start: float, end: float) -> Steps[_Result]:
    """Long work as the part of longer work that runs from the fraction `start` to `end`."""
    with closing(Run(steps)) as run:
        for progress in run:
            yield Progress(start + (end - start) * progress.fraction, progress.text)
    return run.result


@dataclass(frozen=True)
class CheckRow:
    """One published fact about a game, beside what an install holds."""

    item: str
    expected: str
    found: str

    @property
    def agrees(self) -> bool:
        return self.expected == self.found


class Source(ABC):
    """An opened install or set of files. Opening is quick; close it to let go of the files."""

    #: Its `Game.key`.
    game: str
    report: Report
    #: The files that those chosen build on, and that were not found.
    missing_files: tuple[str, ...] = ()

    @abstractmethod
    def worlds(self) -> list[World]:
        """Every world that can be chosen, without decoding any geometry."""

    @abstractmethod
    def read(self, selection: Selection) -> Iterator[Body | Helper | Look | Progress]:
        """The selection's bodies and helpers, and any look that no body uses."""

    @abstractmethod
    def close(self) -> None: ...

    def worlds_in(self, selection: Selection) -> list[World]:
        """The worlds of the selection that was just read."""
        return selection.chosen_worlds(self.worlds())

    def places_at(self, bodies: Sequence[Body]) -> list[Place]:
        """The named places at the bodies that were just read. Unless a game has more, they are the bodies."""
        named = (body for body in bodies if body.kind not in ("distant", "skirt"))
        return [Place(body.name, body.world, body.middle) for body in named]

    def find_places(self, selection: Selection) -> Steps[list[Place]]:
        """The places, wet or dry, among which the selection's is sought."""
        bodies: list[Body] = []
        # Decoders skip other names early, so all the water is read only to find what was misspelt.
        for names in ((re.sub(r"[\W_]+", "*", selection.place),), ()):
            for item in self.read(
                replace(
                    selection, place="", names=names, kinds=(), ground=False, scenery=False, horizon=False
                )
            ):
                if isinstance(item, Progress):
                    yield item
                elif isinstance(item, Body):
                    bodies.append(item)
            if places_named(selection.place, places := self.places_at(bodies)):
                break
        return places

    def dry_land(self, world: str) -> Array | None:
        """Rectangles (n, 4) that the last read found to have no water. None if it missed no water."""
        return None

    def files(self) -> list[Path]:
        """The files whose change would change the water. A batch tells by them what is up to date."""
        return []

    def asset_finder(self) -> Callable[[str], Path | None]:
        """What gives the loose file at one of `Report.assets`, if there is one. It outlives the source."""
        return lambda _: None

    def check(self) -> list[CheckRow]:
        """Compare the install with what is published about the game."""
        raise WaterError("--check knows published figures only for Riders Republic and Shaun White installs")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
