"""Indexes kept between imports. A cache that is missing, damaged or unwritable only costs time."""

import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar, cast, get_args, get_origin
from uuid import uuid4

from ..storage.paths import user_path

MAX_INDEX_BYTES = 64 << 20

_Index = TypeVar("_Index")
_OUR_FILE = re.compile(r"[0-9a-f]{32}\.water-index(\.[0-9a-f]{32}\.part)?")


def default_folder() -> Path:
    """Our folder in the user's cache, where the platform keeps it."""
    if sys.platform == "darwin":
        base = "~/Library/Caches"
    elif sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    else:
        base = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(base).expanduser() / "water-import"


def clear(folder: str | os.PathLike[str] = "") -> int:
    """Remove our indexes, and nothing else, from a folder. Returns how many went."""
    removed = 0
    for path in _chosen(folder).glob("*.water-index*"):
        if _OUR_FILE.fullmatch(path.name):
            with suppress(OSError):
                path.unlink()
                removed += 1
    return removed


class CachedIndex:
    """The place for what was learnt about `subject`, valid while `files` and `version` stay the same.

    Make it before reading the files, so that one changed meanwhile does not pass for the one read.
    """

    def __init__(self, folder: str, subject: Path, files: Iterable[Path], version: str) -> None:
        name = sha256(os.fsencode(subject.resolve())).hexdigest()[:32]
        self._path = _chosen(folder) / f"{name}.water-index"
        self._key = json.dumps([version, sorted(map(file_state, files))]).encode()

    def load(self, shape: type[_Index]) -> _Index | None:
        """What was last stored, if it has this shape: lists and named tuples of plain values."""
        try:
            return cast("_Index", _shaped(json.loads(self.load_bytes(MAX_INDEX_BYTES)), shape))
        except (ValueError, RecursionError):
            return None

    def load_bytes(self, most: int) -> bytes:
        """What was last stored. It is empty if that is missing, stale, damaged or larger than `most`."""
        with suppress(OSError):
            if self._path.stat().st_size <= most:
                seal, _, text = self._path.read_bytes().partition(b"\n")
                return text if seal == self._seal(text) else b""
        return b""

    def store(self, data: object) -> None:
        self.store_bytes(json.dumps(data).encode())

    def store_bytes(self, text: bytes) -> None:
        partial = self._path.with_name(f"{self._path.name}.{uuid4().hex}.part")
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(self._seal(text) + b"\n" + text)
                partial.replace(self._path)
            finally:
                partial.unlink(missing_ok=True)

    def _seal(self, text: bytes) -> bytes:
        """One digest over key and data, so that a stale index and a damaged one fail the same test."""
        return sha256(self._key + text).hexdigest().encode()


def _shaped(value: object, shape: type) -> object:
    if isinstance(value, list) and get_origin(shape) is list:
        (item_shape,) = get_args(shape)
        return [_shaped(item, item_shape) for item in value]
    if isinstance(value, list) and hasattr(shape, "_fields"):
        return shape(*(_shaped(*pair) for pair in zip(value, shape.__annotations__.values(), strict=True)))
    if type(value) is not shape:
        raise ValueError("the index has another shape")
    return value


def _chosen(folder: str | os.PathLike[str]) -> Path:
    return user_path(folder) if folder else default_folder()


def file_state(path: Path) -> tuple[str, tuple[int, ...]]:
    """What changes when a file does."""
    try:
        status = path.stat()
    except OSError:
        return path.name, ()
    # Copying tools restore the modification time, but they cannot restore the change time or file number.
    # Windows gives the time of creation for the former.
    return path.name, (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
