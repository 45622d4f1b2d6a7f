"""Blender prints from C, past `sys.stdout`, so its chatter is steered by file descriptor."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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
    with Path(os.devnull).open("w") as nowhere, diverted(1, nowhere.fileno()), diverted(2, nowhere.fileno()):
        yield


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)
