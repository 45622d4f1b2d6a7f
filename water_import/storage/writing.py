"""The one writer of files. They appear whole or not at all, and take the place of nobody's work.

Only the path that the user named is replaced unasked. A file that goes with it, such as a texture, is
replaced or removed only if we wrote it and it is unchanged. A list in `NOTES_FOLDER` tells which those are.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import file_digest
from itertools import chain, count
from pathlib import Path

from ..model import WaterError
from .paths import RESERVED_ON_WINDOWS, scratch_folder

NOTES_FOLDER = ".water-import"
#: Godot rewrites these as it reads them, so a change to one is no edit to speak of.
_REWRITTEN = ".import"


def digest_of(path: Path) -> str | None:
    """The checksum of a file's content, or None if there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


class Written:
    """What we wrote along with a file: the checksum of each, by its path from that file's folder."""

    def __init__(self, path: Path) -> None:
        self.folder = path.parent
        self.list = path.parent / NOTES_FOLDER / f"{path.name}.files"
        self.digests: dict[str, str] = {}
        with suppress(OSError, ValueError, AttributeError):
            listed = json.loads(self.list.read_bytes()).items()
            self.digests = {
                name: digest for name, digest in listed if digest is not None and _stays_inside(Path(name))
            }

    def is_intact(self, name: str) -> bool:
        return name in self.digests and digest_of(self.folder / name) == self.digests[name]

    def missing(self) -> list[str]:
        return [name for name in self.digests if not (self.folder / name).exists()]

    def edited(self) -> list[str]:
        present = (name for name in self.digests if (self.folder / name).exists())
        return [name for name in present if not name.endswith(_REWRITTEN) and not self.is_intact(name)]

    def give_up_edits(self) -> None:
        """Let the next writing replace the files that were edited."""
        if edited := self.edited():
            with staged(self.list) as output:
                present = {name: digest_of(self.folder / name) for name in edited}
                output.file.write_text(json.dumps(self.digests | present))


class Output:
    """Write `file`, which becomes `path`. What is written beside it, in files or folders, goes along."""

    def __init__(self, path: Path, file: Path) -> None:
        self.path, self.file = path, file
        #: What the user should be told: which files were spared, and how.
        self.notes: list[str] = []
        self._earlier = Written(path)

    def claim(self, made: Path) -> Path:
        """Give a finished file or folder beside `file` a number, if someone else's file has its name.

        Call it before that name is written into another file. Returns the new path.
        """
        parts = [part.relative_to(made) for part in _files_in(made)]

        def is_free(name: str) -> bool:
            blocked = made.is_dir() and (self.path.parent / name).is_file()
            return not blocked and all(self._may_take(Path(name, part), made / part) for part in parts)

        names = (
            name for name in _numbered(made.name) if name == made.name or not made.with_name(name).exists()
        )
        name = next(filter(is_free, names))
        if name != made.name:
            self.notes.append(f"{made.name} is not known to be ours, so it stays and {name} was written")
            made.rename(made.with_name(name))
        return made.with_name(name)

    def _may_take(self, name: Path, made: Path) -> bool:
        target = self.path.parent / name
        is_listed = name.as_posix() in self._earlier.digests
        return is_listed or not os.path.lexists(target) or digest_of(target) == digest_of(made)

    def _publish(self, is_named: bool) -> None:
        scratch, folder, earlier = self.file.parent, self.path.parent, self._earlier
        sides = [file for file in _files_in(scratch) if file != self.file or not is_named]
        digests = {file.relative_to(scratch).as_posix(): digest_of(file) for file in sides}
        changes: dict[Path, Path | None] = {}
        for name in sorted({*digests, *earlier.digests} - {self.path.name}):
            target = folder / name
            if earlier.is_intact(name) or not os.path.lexists(target):
                changes[target] = scratch / name if name in digests else None
            elif name in digests and digest_of(target) != digests[name]:
                digests[name] = earlier.digests.get(name, "")
                if not name.endswith(_REWRITTEN):
                    self.notes.append(f"{name} was edited, so it stays; delete it to have it written anew")
        if digests:
            (listing := scratch / NOTES_FOLDER).write_text(json.dumps(digests, indent=0))
            changes[earlier.list] = listing
        elif earlier.digests:
            changes[earlier.list] = None
        _change(changes, self.path, self.file)


@contextmanager
def staged(path: Path, is_named: bool = True) -> Iterator[Output]:
    """Write in a scratch folder. If the block ends well and has written its file, all moves into place.

    A path that the user has not named gets a number, unless it is free or holds what we wrote there.
    """
    if not is_named:
        path = next(filter(_is_ours_to_write, map(path.with_name, _numbered(path.name))))
    if path.is_dir():
        raise WaterError("is a folder", path)
    if os.name == "nt" and RESERVED_ON_WINDOWS.match(path.name):
        raise WaterError("Windows does not allow a file of this name", path)
    with _naming_errors(path):
        # Find out now, not after the work, that nothing can be written there.
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        _spare_name(nearest / path.name).touch()
        _spare_name(nearest / path.name).unlink()
    with _naming_errors(path), scratch_folder() as scratch:
        output = Output(path, scratch / path.name)
        yield output
        if output.file.is_file():
            output._publish(is_named)


def _is_ours_to_write(path: Path) -> bool:
    return not os.path.lexists(path) or Written(path).is_intact(path.name)


def _numbered(name: str) -> Iterator[str]:
    stem, suffix = Path(name).stem, Path(name).suffix
    return chain([name], (f"{stem}_{number}{suffix}" for number in count(2)))


def _files_in(path: Path) -> list[Path]:
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def _stays_inside(path: Path) -> bool:
    return not path.anchor and ".." not in path.parts


def _spare_name(path: Path, ending: str = "part") -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.{ending}")


def _change(changes: Mapping[Path, Path | None], path: Path, file: Path) -> None:
    """Give each path its new file, or none, and then `path` its `file`. After a failure all is as it was."""
    made = {target: source for target, source in {**changes, path: file}.items() if source}
    with ExitStack() as undo:
        # Copying can fail on a full disk, so all is copied before anything is renamed.
        for target, source in made.items():
            for folder in reversed([folder for folder in target.parents if not folder.exists()]):
                folder.mkdir(exist_ok=True)
                undo.callback(_remove_if_empty, folder)
            undo.callback(_spare_name(target).unlink, missing_ok=True)
            shutil.move(source, _spare_name(target))
        # Renaming can fail too, on Windows, while another program has the file open.
        for target in changes:
            if target.exists():
                undo.callback(target.replace(_spare_name(target, "old")).replace, target)
            if target in made:
                undo.callback(_spare_name(target).replace(target).unlink)
        _spare_name(path).replace(path)
        undo.pop_all()
    for target in changes:
        _spare_name(target, "old").unlink(missing_ok=True)
        _remove_if_empty(target.parent)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WaterError(f"cannot be written ({error.strerror or error})", path) from None
