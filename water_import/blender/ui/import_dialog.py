"""File > Import > Game Water: the file browser, then the dialog, then the import."""

import os
from pathlib import Path
from typing import Any

import bpy
from bpy.props import CollectionProperty, StringProperty
from bpy.types import Context, Event, UILayout
from bpy_extras.io_utils import poll_file_object_drop

from ...decode.games import EXTENSIONS, GAME_TITLES, either
from ...model import Steps
from ...model.summary import headline, in_dialog_terms
from ...model.text import one_line
from ..importing import import_steps
from ..shots.framing import show_import
from . import icons, preferences, report
from .large_map import WATER_OT_drag_area
from .options import OptionProperties, draw_options, options_of
from .outliner import fold_after_import
from .registering import registration
from .stepped import SteppedOperator
from .worlds import WorldChooser

_WIDTH = 1040
_PATH: Any = {"HIDDEN", "SKIP_SAVE", "SKIP_PRESET"}


class IMPORT_SCENE_OT_game_water(SteppedOperator, OptionProperties, bpy.types.Operator):
    bl_idname = "import_scene.game_water"
    bl_label = "Import Game Water"
    bl_description = f"Import the water of {either([*GAME_TITLES.values()])}"
    bl_options = {"UNDO", "PRESET"}

    filepath: StringProperty(subtype="FILE_PATH", options=_PATH)
    directory: StringProperty(subtype="DIR_PATH", options=_PATH)
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, options=_PATH)
    filter_glob: StringProperty(default=";".join(f"*{e}" for e in EXTENSIONS), options=_PATH)

    _browsing = False
    _chooser: WorldChooser | None = None

    def _paths(self) -> list[str]:
        paths = [str(Path(self.directory, file.name)) for file in self.files if file.name]
        return [bpy.path.abspath(path) for path in paths or [self.filepath or self.directory] if path]

    def invoke(self, context: Context, event: Event) -> Any:
        if self._paths():
            return self._open_dialog(context)
        self._browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def _open_dialog(self, context: Context) -> Any:
        self._browsing = False
        earlier = WorldChooser.current
        self._chooser = earlier if earlier and earlier.is_waiting else WorldChooser(self._paths())
        self._chooser.is_waiting = False
        self._chooser.refresh(options_of(self, with_area=False))
        title = one_line(", ".join(Path(path).name for path in self._paths()))
        return context.window_manager.invoke_props_dialog(
            self, width=_WIDTH, title=title, confirm_text="Import"
        )

    def draw(self, context: Context) -> None:
        layout = self.layout
        if self._chooser is None:
            _draw_browser_help(layout)
            return
        parts = layout.split(factor=0.66)
        self._chooser.draw(parts.column(), self, context)
        draw_options(parts.column(), self, self._chooser.survey.game if self._chooser.survey else "")

    def execute(self, context: Context) -> Any:
        if self._browsing:
            return self._open_dialog(context)
        if self._chooser:
            self.worlds: str = ";".join(self._chooser.chosen()) or self.worlds
            self._close_chooser()
        return super().execute(context)

    def cancel(self, context: Context) -> None:
        self._close_chooser()
        super().cancel(context)

    def _close_chooser(self) -> None:
        if self._chooser and not self._chooser.is_waiting:
            self._chooser.close()
            self._chooser = None

    def steps(self, context: Context) -> Steps[Any]:
        return import_steps(self._paths(), options_of(self))

    def done(self, context: Context, result: Any) -> None:
        found, objects = result
        show_import(objects, [context.screen] if context.screen else [])
        if self.options.is_invoke:
            fold_after_import(len(objects))
        report.publish(found)
        for notice in (*found.warnings, *found.skipped)[:20]:
            self.report({"WARNING"}, in_dialog_terms(str(notice)))
        self.report({"WARNING" if found.skipped else "INFO"}, f"Imported {headline(found)}")


def _draw_browser_help(layout: UILayout) -> None:
    text = "Choose a game's files, or go into its folder and choose nothing. The options come next."
    report.draw_wrapped(layout.column(align=True), text, 34)
    for game, folder in preferences.known_folders().items():
        layout.operator(
            WATER_OT_browse_to.bl_idname, text=GAME_TITLES[game], icon="FILE_FOLDER"
        ).folder = folder


class WATER_OT_browse_to(bpy.types.Operator):
    """Go to this game's folder"""

    bl_idname = "water.browse_to"
    bl_label = "Go to Game Folder"
    bl_options = {"INTERNAL"}

    folder: StringProperty()

    def execute(self, context: Context) -> Any:
        context.space_data.params.directory = os.fsencode(self.folder)
        context.space_data.params.filename = ""
        return {"FINISHED"}


class WATER_FH_game_water(bpy.types.FileHandler):
    bl_label = "Game Water"
    bl_import_operator = IMPORT_SCENE_OT_game_water.bl_idname
    bl_file_extensions = ";".join(EXTENSIONS)

    @classmethod
    def poll_drop(cls, context: Context) -> Any:
        return poll_file_object_drop(context)


def _menu_entry(menu: bpy.types.Menu, context: Context) -> None:
    text = f"Game Water ({'/'.join(EXTENSIONS)})"
    menu.layout.operator(IMPORT_SCENE_OT_game_water.bl_idname, text=text, icon_value=icons.water())


register, unregister = registration(
    (IMPORT_SCENE_OT_game_water, WATER_OT_browse_to, WATER_OT_drag_area, WATER_FH_game_water),
    menus={bpy.types.TOPBAR_MT_file_import: _menu_entry},
)
