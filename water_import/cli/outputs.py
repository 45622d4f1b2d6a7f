"""Write files whole or not at all."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..model import UsageError, WaterError

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_NAME_BYTES = 90


def safe_name(text: str) -> str:
    """Text from a game file as one harmless part of a path, on any system."""
    name = re.sub(r"[^\w.-]+", "_", text).strip("._-").encode()[:_NAME_BYTES].decode(errors="ignore")
    return f"_{name}" if not name or _RESERVED_ON_WINDOWS.match(name) else name


def check_extension(path: Path, extensions: Sequence[str]) -> None:
    if path.suffix.lower().lstrip(".") not in extensions:
        raise UsageError(f"the name must end in {', '.join(f'.{e}' for e in extensions)}", path)


def partial_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.part")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A scratch path of the same name. If all goes well, it and the files beside it move into place."""
    if path.is_dir():
        raise WaterError("is a folder", path)
    with _writing(path):
        # Find out now, not after the work, that nothing can be written there.
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    with tempfile.TemporaryDirectory(prefix="water-import-") as scratch:
        main = Path(scratch, path.name)
        yield main
        files = sorted((file for file in main.parent.rglob("*") if file.is_file()), key=main.__eq__)
        with _writing(path):
            _publish({file: path.parent / file.relative_to(scratch) for file in files})


def _publish(targets: dict[Path, Path]) -> None:
    """Copying can fail on a full disk, so all is copied before anything is renamed."""
    try:
        for file, target in targets.items():
            target.parent.mkdir(exist_ok=True)
            shutil.move(file, partial_of(target))
        for target in targets.values():
            partial_of(target).replace(target)
    finally:
        for target in targets.values():
            partial_of(target).unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WaterError(f"cannot be written ({error.strerror})", path) from None
