"""Spline lakes in the sidebar."""

from bpy.props import IntProperty
from bpy.types import Object

from ....model.lake import PRIORITY_LIMITS
from ...water import WaterBody
from ..registering import registration
from . import adding, baking, drawing, editing, panels


def _body(obj: Object) -> WaterBody:
    return WaterBody.of(obj) or WaterBody(obj)


def _priority(obj: Object) -> int:
    return _body(obj).priority


def _set_priority(obj: Object, priority: int) -> None:
    _body(obj).set_priority(priority)


_PRIORITY = IntProperty(
    name="Overlap Priority",
    description="Of water at one level, boats and swimmers use that of the highest priority",
    min=PRIORITY_LIMITS[0],
    max=PRIORITY_LIMITS[1],
    get=_priority,
    set=_set_priority,
)

register, unregister = registration(
    (*adding.CLASSES, *drawing.CLASSES, *editing.CLASSES, *baking.CLASSES, *panels.CLASSES),
    properties={(Object, "water_overlap_priority"): _PRIORITY},
)
