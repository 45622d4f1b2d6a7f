"""Which archives the game loads, and in what order."""

from collections.abc import Callable
from pathlib import Path

from ..files.folders import Folders, folded
from ..files.plugin import EXTENSIONS
from ..profiles import PROFILES, Edition, GameProfile

#: The .ini keys that list archives, in the order of loading. VR's list loads after the plugins' own.
_LISTS = (
    "sresourceindexfilelist",
    "sresourcestartuparchivelist",
    "sresourcearchivelist",
    "sresourcearchivelist2",
)
_VR_LIST = "svrresourcearchivelist"


def loaded_archives(
    profile: GameProfile,
    edition: Edition,
    data: Folders,
    plugin_names: list[str],
    settings: dict[str, str],
    read_ini: Callable[[Path], dict[str, str]],
) -> list[Path]:
    """The archives that the game would load, the winning one first."""
    main, *add_ons = map(_stem, edition.first)
    plugins = {_stem(name) for name in data.listing() if name.removesuffix(".ghost").endswith(EXTENSIONS)}
    archives = [name for name in data.listing() if name.endswith((".ba2", ".bsa"))]

    def named_after(owner: str) -> list[str]:
        """The archives that belong to a plugin by their names.

        `Skyrim - Meshes0.bsa` is the game's, unless there is a `Skyrim - Meshes0.esp`.
        """
        own = (name for name in archives if name.startswith((f"{owner} - ", f"{owner}.")))
        own = (name for name in own if plugins.isdisjoint({_stem(name), name.rpartition(" - ")[0]} - {owner}))
        return sorted(own, key=lambda name: (_stem(name).endswith((" - patch", " - update")), name))

    names = []
    if not profile.archive_lists <= settings.keys():
        names = [name for owner in (main, *edition.archive_owners) for name in named_after(owner)]
    names += _listed(settings, *_LISTS)
    # A mod of the original Skyrim can be told from one of Special Edition only in an install.
    count = 1 if edition.is_original and data.top_file(edition.first[0]) else None
    for stem in map(_stem, plugin_names):
        if ini := data.top_file(f"{stem}.ini"):
            names += _listed(read_ini(ini), *_LISTS)
        names += named_after(stem) if stem in add_ons else []
        names += (stem + ending for ending in profile.archive_endings[:count])
    if edition.vr_archives:
        names += _listed(settings, _VR_LIST) or edition.vr_archives
    return list(dict.fromkeys(filter(None, map(data.top_file, reversed(names)))))


def absent_archives(settings: dict[str, str], data: Folders) -> list[str]:
    """The archives that an .ini lists and Data lacks, less the games' own, which not every release has."""
    names = (name for name in _listed(settings, *_LISTS, _VR_LIST) if not data.top_file(name))
    own = tuple(f"{_stem(profile.main_master)} - " for profile in PROFILES.values())
    return [name for name in names if not folded(name).startswith(own)]


def _stem(name: str) -> str:
    return folded(name).removesuffix(".ghost").rpartition(".")[0]


def _listed(settings: dict[str, str], *keys: str) -> list[str]:
    names = (
        name.strip(' \t"') for key in keys for name in settings.get(key, "").partition(";")[0].split(",")
    )
    return list(filter(None, names))
