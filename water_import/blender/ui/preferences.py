"""Game folders and the cache. They exist only in the extension, and reach the code as options."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy.types import Context

from ...decode import cache as index_cache
from ...decode.games import GAME_TITLES, GAMES
from ...decode.steam import find_game_folders
from ...model.summary import counted
from .registering import registration

_EXTENSION = str(__package__).rsplit(".", 3)[0]
_GAMES = [key for key, game in GAMES.items() if game.store_titles]
_found = cache(find_game_folders)


def _property(game: str) -> str:
    return game.replace("-", "_")


def _preferences() -> Any:
    addon: bpy.types.Addon = bpy.context.preferences.addons.get(_EXTENSION)
    return addon.preferences if addon else None


def chosen_folders() -> dict[str, str]:
    folders = {game: getattr(_preferences(), _property(game), "") for game in _GAMES}
    return {game: os.path.normpath(bpy.path.abspath(folder)) for game, folder in folders.items() if folder}


def known_folders() -> dict[str, str]:
    """Each game's folder: the one chosen, or else the one found."""
    return {game: str(folders[0]) for game, folders in _found().items() if folders} | chosen_folders()


def cache_folder() -> str:
    if not _EXTENSION.startswith("bl_ext."):
        return ""
    return str(bpy.utils.extension_path_user(_EXTENSION, path="cache"))


class WATER_OT_clear_cache(bpy.types.Operator):
    """Delete the stored indexes. The next import of each level makes its own again"""

    bl_idname = "water.clear_cache"
    bl_label = "Clear Cache"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> Any:
        self.report({"INFO"}, f"Deleted {counted(index_cache.clear(cache_folder()), 'file')}")
        return {"FINISHED"}


def _make_absolute(preferences: bpy.types.AddonPreferences, context: bpy.types.Context) -> None:
    """Make a chosen path absolute.

    Blender's browser gives a path relative to the open .blend, but preferences serve every file.
    """
    for game, folder in chosen_folders().items():
        if (
            bpy.data.filepath
            and getattr(preferences, _property(game)).startswith("//")
            and Path(folder).is_dir()
        ):
            setattr(preferences, _property(game), folder)


class WaterPreferences(bpy.types.AddonPreferences):
    bl_idname = _EXTENSION
    __annotations__ = {
        _property(game): StringProperty(
            name=GAME_TITLES[game],
            subtype="DIR_PATH",
            description="The game's folder, if it is not the one found",
            update=_make_absolute,
        )
        for game in _GAMES
    }

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split = True
        for game in _GAMES:
            row = layout.row()
            row.alert = not Path(chosen_folders().get(game, "")).is_dir()
            row.prop(self, _property(game), placeholder=str(next(iter(_found()[game]), "Not found")))
        layout.operator(WATER_OT_clear_cache.bl_idname, icon="TRASH")


register, unregister = registration((WATER_OT_clear_cache, WaterPreferences))
