"""Files that are written whole or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..model import WaterError
from .paths import RESERVED_ON_WINDOWS, scratch_folder

_PROBE_BYTES = 1 << 16


def _partial_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.part")


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A scratch path of the same name. If all goes well, it and the files beside it move into place."""
    if path.is_dir():
        raise WaterError("is a folder", path)
    if os.name == "nt" and RESERVED_ON_WINDOWS.match(path.name):
        raise WaterError("Windows does not allow a file of this name", path)
    with _writing(path):
        # Find out now, not after the work, that nothing can be written there.
        # On Windows, `tempfile` would answer a refusal by trying other names for ever.
        path.parent.mkdir(parents=True, exist_ok=True)
        _partial_of(path).touch()
        _partial_of(path).unlink()
    with scratch_folder() as scratch:
        main = scratch / path.name
        with _naming_a_full_disk(main.parent):
            yield main
            # Blender's .obj writer takes a full disk for success.
            with tempfile.TemporaryFile(dir=scratch) as probe:
                probe.write(bytes(_PROBE_BYTES))
        files = sorted((file for file in main.parent.rglob("*") if file.is_file()), key=main.__eq__)
        with _writing(path):
            _publish({file: path.parent / file.relative_to(scratch) for file in files})


def _publish(targets: dict[Path, Path]) -> None:
    """Copying can fail on a full disk, so all is copied before anything is renamed."""
    try:
        for file, target in targets.items():
            target.parent.mkdir(exist_ok=True)
            shutil.move(file, _partial_of(target))
        for target in targets.values():
            _partial_of(target).replace(target)
    finally:
        for target in targets.values():
            _partial_of(target).unlink(missing_ok=True)


@contextmanager
def _naming_a_full_disk(scratch: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, WaterError) as error:
        # Blender's writers remove what they began, or give another cause.
        told = os.strerror(errno.ENOSPC) in str(error) and "cannot be written" not in str(error)
        if told or shutil.disk_usage(scratch).free < _PROBE_BYTES:
            raise WaterError("the disk for temporary files is full", scratch.parent) from None
        raise


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WaterError(f"cannot be written ({error.strerror})", path) from None
