"""Bases for operators, so that each shows a `WaterError` as a message."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import bpy
from bpy.types import Context, Event, Object, Operator

from ...model import Progress, Steps, WaterError, finish
from ...model.source import Run
from ...model.summary import in_dialog_terms
from ...model.text import one_line
from ..upkeep import editing

_SLICE_SECONDS = 0.05
NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM", "MOUSEMOVE"}


def chosen_objects(context: Context) -> list[Object]:
    """The selection, or with none the active object, whose settings the panels show."""
    return list(context.selected_objects) or list(filter(None, [context.active_object]))


@contextmanager
def _busy(context: Context) -> Iterator[None]:
    """Show the waiting cursor, which is the one sign of work that needs no redraw."""
    if window := context.window:
        window.cursor_modal_set("WAIT")
    try:
        yield
    finally:
        if window:
            window.cursor_modal_restore()


class QuickOperator:
    """Put it before `bpy.types.Operator` and write `run`."""

    bl_options: Any = {"REGISTER", "UNDO"}
    report: Any

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> Any:
        try:
            with _busy(context), editing():
                self.run(context)
        except WaterError as error:
            self.report({"ERROR"}, in_dialog_terms(str(error)))
            return {"CANCELLED"}
        return {"FINISHED"}


class SteppedOperator:
    """Put it before `bpy.types.Operator` and write `steps`, and `done` to report the result.

    A script's call runs to the end. In the window the work runs in slices with progress shown, and Esc
    closes the generator. The window may redraw between steps: use `bpy.context` in them, not `context`.
    """

    options: Any
    report: Any

    def steps(self, context: Context) -> Steps[Any]:
        raise NotImplementedError

    def done(self, context: Context, result: Any) -> None:
        """Called with what `steps` returned."""

    def invoke(self, context: Context, event: Event) -> Any:
        return self.execute(context)

    def execute(self, context: Context) -> Any:
        try:
            steps = _as_edit(self.steps(context))
            if self.options.is_invoke and not self.options.is_repeat and context.window:
                return self._start(context, steps)
            self.done(context, finish(steps))
        except WaterError as error:
            self.report({"ERROR"}, in_dialog_terms(str(error)))
            return {"CANCELLED"}
        return {"FINISHED"}

    def _start(self, context: Context, steps: Steps[Any]) -> Any:
        self._run = Run(steps)
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(cast(Operator, self))
        context.window_manager.progress_begin(0, 100)
        # The first step may be long.
        _show(context, Progress(0.0, cast(Operator, self).bl_label))
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Any:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            # The artist may look around, but not edit what is being worked on.
            return {"PASS_THROUGH" if event.type in NAVIGATION else "RUNNING_MODAL"}
        try:
            _show(context, self._run.advance(_SLICE_SECONDS))
        except WaterError as error:
            self.cancel(context)
            self.report({"ERROR"}, in_dialog_terms(str(error)))
            return {"CANCELLED"}
        except Exception:
            self.cancel(context)
            raise
        if not self._run.is_done:
            return {"RUNNING_MODAL"}
        self.cancel(context)
        self.done(context, self._run.result)
        return {"FINISHED"}

    def cancel(self, context: Context) -> None:
        if timer := getattr(self, "_timer", None):
            self._timer = None
            self._run.close()
            context.window_manager.event_timer_remove(timer)
            context.window_manager.progress_end()
            if context.workspace:
                context.workspace.status_text_set(None)


def _as_edit(steps: Steps[Any]) -> Steps[Any]:
    with editing():
        return (yield from steps)


def _show(context: Context, progress: Progress) -> None:
    def draw(header: bpy.types.Header, _: Any) -> None:
        row = header.layout.row()
        row.ui_units_x = 22
        row.progress(factor=progress.fraction, text=f"{one_line(progress.text)}  {progress.fraction:.0%}")
        header.layout.label(text="Cancel", icon="EVENT_ESC")

    context.window_manager.progress_update(progress.fraction * 100)
    context.workspace.status_text_set(draw)
