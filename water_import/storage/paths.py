"""Paths as users type them, names that every system allows, and folders for passing files."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)|.*[:*?\"<>|]", re.IGNORECASE)


def user_path(typed: str | os.PathLike[str]) -> Path:
    """`~/mods` lies in the home folder, but `~patch.esp` is a file's name."""
    path = Path(typed)
    return path.expanduser() if path.parts[:1] == ("~",) else path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # On Windows a virus scanner may still hold a file, which is no reason to fail.
    with tempfile.TemporaryDirectory(prefix="water-import-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
