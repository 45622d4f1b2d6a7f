"""Blender prints from C, past `sys.stdout`, so its chatter is steered by file descriptor."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path


@contextmanager
def diverted(descriptor: int, target: int) -> Iterator[int]:
    """Send what is written to one descriptor to another. Gives a descriptor of the old destination."""
    _flush()
    kept = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield kept
    finally:
        _flush()
        os.dup2(kept, descriptor)
        os.close(kept)


@contextmanager
def muted() -> Iterator[None]:
    """For a render or an export, whose errors still arrive as exceptions."""
    with (
        Path(os.devnull).open("wb") as nowhere,
        diverted(1, nowhere.fileno()),
        diverted(2, nowhere.fileno()),
        # On Windows, Python's own streams fail on a letter outside the code page, or without their console.
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        yield


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
