"""The names of output files."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..model import UsageError
from ..storage.paths import RESERVED_ON_WINDOWS

_NAME_BYTES = 90


def safe_name(text: str) -> str:
    """Text from a game file as one harmless part of a path, on any system."""
    name = re.sub(r"[^\w.-]+", "_", text).strip("._-").encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"_{name}" if not name or RESERVED_ON_WINDOWS.match(name) else name


def check_extension(path: Path, extensions: Sequence[str]) -> None:
    if path.suffix.lower().lstrip(".") not in extensions:
        raise UsageError(f"the name must end in {', '.join(f'.{e}' for e in extensions)}", path)
