"""Files found as Windows finds them: in any letter case, through several folders laid over each other."""

import os
import unicodedata
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path


def folded(name: str) -> str:
    """Lower case, with accents joined to their letters: macOS may store them apart."""
    return unicodedata.normalize("NFC", name).lower()


def folded_path(path: str) -> str:
    """The one spelling of an asset's path: lower case, forward slashes, no empty or `.` parts."""
    return "/".join(part for part in folded(path).replace("\\", "/").split("/") if part not in ("", "."))


def asset_path(path: str, folder: str) -> str:
    """A record's path as one below Data. Records may or may not spell out `Data` and the asset's folder."""
    _, found, below = f"/{folded_path(path.strip())}".rpartition(f"/data/{folder}/")
    if not found:
        below = below[1:].removeprefix("data/").removeprefix(f"{folder}/")
    return f"{folder}/{below}" if below else ""


def written_path(path: str, folder: str) -> str:
    """A path inside a mesh or material as one below Data, cut only where it cannot be right as written."""
    whole = asset_path(path, folder)
    return inner_path(whole, folder) if ":" in whole else whole


def inner_path(path: str, folder: str) -> str:
    """The path from its last `folder` on. Many start with their maker's own folders."""
    below = f"/{folded_path(path.strip())}".rpartition(f"/{folder}/")[2].removeprefix("/")
    return f"{folder}/{below}" if below else ""


class Folders:
    """Folders seen as one, the first winning. Only listed names are followed, so no path leads outside."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self.roots = list(dict.fromkeys(roots))
        self._listings: dict[str, dict[str, list[Path]]] = {}

    def listing(self, folder: str = "") -> dict[str, list[Path]]:
        """What a folder holds, by lower-case name, best first."""
        if "" not in self._listings:
            self._listings[""] = _list(self.roots)
        listing, walked = self._listings[""], ""
        for part in filter(None, folder.split("/")):
            if part not in listing:
                return {}
            walked += f"/{part}"
            if walked not in self._listings:
                self._listings[walked] = _list(listing[part])
            listing = self._listings[walked]
        return listing

    def entries(self, path: str) -> list[Path]:
        folder, _, name = folded_path(path).rpartition("/")
        return self.listing(folder).get(name, [])

    def file(self, path: str) -> Path | None:
        return next(filter(Path.is_file, self.entries(path)), None)

    def folders(self, path: str) -> list[Path]:
        return list(filter(Path.is_dir, self.entries(path)))

    def top_file(self, name: str) -> Path | None:
        """A file directly in a root, as a plugin must be."""
        return next(filter(Path.is_file, self.listing().get(folded(name), [])), None)


def is_macos_note(name: str) -> bool:
    """On other systems' drives, macOS keeps a file's attributes beside it, under `._` and its name."""
    return name.startswith("._")


def _list(folders: list[Path]) -> dict[str, list[Path]]:
    listing: dict[str, list[Path]] = {}
    for folder in folders:
        try:
            names = os.listdir(folder)  # noqa: PTH208 (sorting names is far quicker than sorting paths)
        except (OSError, ValueError):
            continue
        for name in sorted(filterfalse(is_macos_note, names)):
            listing.setdefault(folded(name), []).append(folder / name)
    return listing
