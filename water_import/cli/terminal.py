"""Results go to standard output. Progress, messages and Blender's own chatter go to standard error."""

import io
import json
import shutil
import sys
import time
from contextlib import ExitStack, closing, redirect_stdout, suppress
from typing import Self, TypeVar

from ..model import Progress, Report, Steps
from ..model.source import Run
from ..model.summary import problems
from ..model.text import one_line, printable
from ..storage.streams import diverted

DONE, FAILED, WRONG_USAGE, DAMAGED = range(4)

_Result = TypeVar("_Result")
_BAR_WIDTH = 24
_LOG_SECONDS = 2.0
_MOST_PROBLEMS = 30


class Terminal:
    def __enter__(self) -> Self:
        self._diversion = ExitStack()
        self._results = self._diversion.enter_context(diverted(1, 2))
        self._diversion.enter_context(redirect_stdout(sys.stderr))
        if isinstance(sys.stderr, io.TextIOWrapper):
            # A pipe on Windows would get a code page, which lacks most letters.
            sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
        self._live = sys.stderr.isatty()
        self._bar_shown = ""
        self._last_shown = float("-inf")
        return self

    def __exit__(self, *_: object) -> None:
        self._clear_bar()
        self._diversion.close()

    def result(self, text: str) -> None:
        self._clear_bar()
        with open(self._results, "w", encoding="utf-8", closefd=False) as results:
            results.write(printable(text) + "\n")

    def json(self, data: object) -> None:
        self.result(json.dumps(data, indent=1))

    def message(self, text: str) -> None:
        self._clear_bar()
        self._last_shown = time.monotonic()
        with suppress(BrokenPipeError):
            print(printable(text), file=sys.stderr, flush=True)

    def conclude(self, report: Report) -> int:
        """Tell a report's problems, and return the exit status that they call for."""
        self.problems(problems(report))
        return DAMAGED if report.skipped else DONE

    def problems(self, lines: list[str]) -> None:
        for line in lines[:_MOST_PROBLEMS]:
            self.message(line)
        if len(lines) > _MOST_PROBLEMS:
            self.message(f"... and {len(lines) - _MOST_PROBLEMS:,} more; --json lists them all")

    def watch(self, steps: Steps[_Result]) -> _Result:
        """Run long work, with a bar on a terminal and an occasional plain line in a log."""
        with closing(Run(steps)) as run:
            for progress in run:
                self.progress(progress)
        return run.result

    def progress(self, progress: Progress) -> None:
        if self._live:
            filled = round(progress.fraction * _BAR_WIDTH)
            line = f"[{'#' * filled:{_BAR_WIDTH}}] {progress.fraction:4.0%} {one_line(progress.text)}"
            if line != self._bar_shown:
                width = shutil.get_terminal_size().columns - 1
                print(f"\r{line[:width]:{width}}", end="", file=sys.stderr, flush=True)
                self._bar_shown = line
        elif time.monotonic() - self._last_shown > _LOG_SECONDS:
            self.message(f"{progress.fraction:4.0%} {progress.text}")

    def _clear_bar(self) -> None:
        if self._bar_shown:
            print(f"\r{'':{shutil.get_terminal_size().columns - 1}}\r", end="", file=sys.stderr, flush=True)
            self._bar_shown = ""
