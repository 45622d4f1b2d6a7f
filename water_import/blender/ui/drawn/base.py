"""What the operators of lakes and rivers share."""

from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import bpy
from bpy.props import FloatProperty, IntProperty
from bpy.types import Context, Object

from ....model import Report, WaterError
from ...bodies.drawn import DrawnBody, drawn_in
from ...bodies.lake import lakes_in
from ...data.objects import is_local, leave_edit_mode, select_only
from ...shots.framing import frame_in_views
from ...upkeep import catch_up
from ..stepped import QuickOperator

_Body = TypeVar("_Body", bound=DrawnBody)


def current_body(context: Context) -> DrawnBody | None:
    """The lake or river of the active object, or else the scene's only lake, or its only river."""
    active = DrawnBody.of(context.active_object)
    found = [active] if active else lakes_in(context.scene) or drawn_in(context.scene)
    return found[0] if len(found) == 1 and is_local(found[0].surface) and is_local(found[0].handle) else None


def current(kind: type[_Body], context: Context) -> _Body | None:
    return body if isinstance(body := current_body(context), kind) else None


def metres(name: str, default: float, least: float, most: float) -> Any:
    return FloatProperty(name=f"{name} (m)", default=default, min=least, max=most, step=100, precision=1)


def seed() -> Any:
    return IntProperty(name="Seed", description="Another number gives another shape", min=0)


def edit_points(body: DrawnBody) -> None:
    if not body.handle.visible_get():
        raise WaterError("is hidden; show it in the Outliner", place=body.handle.name)
    select_only([body.handle])
    bpy.ops.object.mode_set(mode="EDIT")


class Action(QuickOperator):
    """An operator that may make lakes or rivers."""

    options: Any
    poll_message_set: ClassVar[Any]

    def present(self, context: Context, bodies: Sequence[DrawnBody], report: Report | None = None) -> None:
        """Select new bodies by their curves, and say what stands in their way."""
        catch_up(context.scene)
        context.view_layer.update()
        select_only([body.handle for body in bodies if body.handle.visible_get()])
        warnings = [str(notice) for notice in (*report.skipped, *report.warnings)] if report else []
        for body in bodies:
            try:
                body.check()
            except WaterError as error:
                warnings.append(str(error))
            warnings += [f"{body.name}: {warning}" for warning in body.warnings()]
        for warning in warnings:
            self.report({"WARNING"}, warning)

    def bring_into_view(self, context: Context, objects: Sequence[Object]) -> None:
        """Aim the 3D views at new objects.

        A lake is a hundred times the default cube, so a fresh view would be inside it.
        """
        if context.screen and self.options.is_invoke and not self.options.is_repeat:
            context.view_layer.update()
            frame_in_views(objects, [context.screen])


class BodyAction(Action):
    """An action on the current body, if it is of this `kind`: write `change`."""

    kind: ClassVar[type[DrawnBody]] = DrawnBody

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set(f"Select a {cls.kind.__name__.lower() if cls.kind.role else 'lake or a river'}")
        return current(cls.kind, context) is not None

    def change(self, context: Context, body: Any) -> None:
        raise NotImplementedError

    def run(self, context: Context) -> None:
        if body := current(self.kind, context):
            leave_edit_mode()
            self.change(context, body)
