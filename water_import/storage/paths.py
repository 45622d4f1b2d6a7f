"""Paths as users type them, names that every system allows, and folders for passing files."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..model import UsageError

RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)|.*[:*?\"<>|]", re.IGNORECASE)
_NAME_BYTES = 90


def user_path(typed: str | os.PathLike[str]) -> Path:
    """A path as it was typed. `~/mods` lies in the home folder, but `~patch.esp` is a file's name."""
    path = Path(typed)
    return path.expanduser() if path.parts[:1] == ("~",) else path


def safe_name(text: str) -> str:
    """Any text as one harmless part of a path, on any system."""
    name = re.sub(r"[^\w.-]+", "_", text).strip("._-").encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"_{name}" if not name or RESERVED_ON_WINDOWS.match(name) else name


def check_extension(path: Path, extensions: Sequence[str]) -> None:
    if path.suffix.lower().lstrip(".") not in extensions:
        raise UsageError(f"the name must end in {', '.join(f'.{e}' for e in extensions)}", path)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # On Windows a virus scanner may still hold a file, which is no reason to fail.
    with tempfile.TemporaryDirectory(prefix="water-import-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
