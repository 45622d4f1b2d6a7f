"""The last import's report, one click away in the status bar and in the sidebar."""

from textwrap import wrap
from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, UILayout

from ...model import Report, Steps
from ...model.summary import findings, headline, in_dialog_terms, problems
from ...model.text import one_line
from ..importing import Imported, has_kept_edits, taking_steps
from . import icons
from .registering import registration
from .stepped import SteppedOperator

_STATUS_BAR: Any = bpy.types.STATUSBAR_HT_header
_MOST_LINES = 28
#: Only the words are kept: a report holds every mesh of its import.
_lines: list[str] = []
_unread = False


def publish(report: Report) -> None:
    global _unread
    _lines[:] = [headline(report), *problems(report), *findings(report)]
    _unread = True


def exists() -> bool:
    return bool(_lines)


def draw_wrapped(layout: UILayout, text: str, width: int, icon: Any = "NONE") -> None:
    for index, line in enumerate(wrap(in_dialog_terms(text), width)):
        layout.label(text=line, icon="BLANK1" if index and icon != "NONE" else icon, translate=False)


class WATER_OT_show_report(bpy.types.Operator):
    """Show what the last import found and what it left out"""

    bl_idname = "water.show_report"
    bl_label = "Water Import Report"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return exists()

    def invoke(self, context: Context, event: Event) -> Any:
        global _unread
        _unread = False
        return context.window_manager.invoke_props_dialog(self, width=680, confirm_text="Copy to Clipboard")

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        for line in _lines[:_MOST_LINES]:
            icon = {"Warning": "ERROR", "Skipped": "CANCEL"}.get(line.partition(":")[0], "DOT")
            draw_wrapped(column, line, 105, icon)
        if len(_lines) > _MOST_LINES:
            column.label(text=f"The copy has {len(_lines) - _MOST_LINES:,} more lines", icon="INFO")
        draw_takeover(self.layout, context)

    def execute(self, context: Context) -> Any:
        context.window_manager.clipboard = "\n".join(map(one_line, _lines))
        return {"FINISHED"}


class WATER_OT_take_game_version(SteppedOperator, bpy.types.Operator):
    """Repeat the last import, give up your changes to what it brings, and bring back what you deleted"""

    bl_idname = "water.take_game_version"
    bl_label = "Take the Game's Version"
    bl_options = {"UNDO"}

    only_selected: BoolProperty(
        name="Only Selected",
        description="Give up only the changes to the selected objects",
        options={"SKIP_SAVE"},
    )

    def steps(self, context: Context) -> Steps[Imported]:
        return taking_steps(list(context.selected_objects) if self.only_selected else None)

    def done(self, context: Context, result: Imported) -> None:
        publish(result[0])
        self.report({"INFO"}, f"Imported {headline(result[0])}")


def draw_takeover(layout: UILayout, context: Context) -> None:
    """The button, if the last import has kept anything."""
    if has_kept_edits(context.scene):
        row = layout.row(align=True)
        row.operator(WATER_OT_take_game_version.bl_idname, icon="FILE_REFRESH")
        row.operator(
            WATER_OT_take_game_version.bl_idname, text="", icon="RESTRICT_SELECT_OFF"
        ).only_selected = True


def _status_button(header: bpy.types.Header, context: Context) -> None:
    if _unread:
        header.layout.operator(WATER_OT_show_report.bl_idname, icon_value=icons.water())


register, unregister = registration(
    (WATER_OT_show_report, WATER_OT_take_game_version), menus={_STATUS_BAR: _status_button}
)
