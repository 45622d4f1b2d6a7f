"""The one button that clears a bake."""

from collections.abc import Callable
from typing import NamedTuple

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, OperatorProperties

from ...model import UsageError
from ..bodies.lake.adaptive import clear_adaptive
from ..bodies.river import River, rocks
from ..data.objects import leave_edit_mode
from ..shots.loops import set_loop
from ..simulation import keys
from ..simulation.flow_nodes import flow_modifier
from ..simulation.flow_store import clear_flow
from ..simulation.wakes import clear_wakes
from ..water import bodies_in
from .drawn.base import current
from .registering import registration
from .stepped import QuickOperator, chosen_objects


class Kind(NamedTuple):
    label: str
    tooltip: str
    #: It may return warnings.
    clear: Callable[[Context], list[str] | None]


def _clear_rocks(context: Context) -> None:
    if not (river := current(River, context)):
        raise UsageError("select a river")
    rocks.clear_rocks(river)


def _clear_keys(context: Context) -> list[str]:
    edited = [obj.name for obj in chosen_objects(context) if keys.is_edited(obj)]
    for obj in chosen_objects(context):
        keys.clear_keys(obj)
    return [f"{name}: your edits to the bake are kept as an action of their own" for name in edited]


def _clear_flow(context: Context) -> None:
    selected = [body.surface for body in bodies_in(context.selected_objects) if flow_modifier(body.surface)]
    clear_flow(selected or context.scene.objects)


KINDS = {
    "KEYS": Kind(
        "Baked Keys", "Remove the baked keys of the selected objects. Your own keys stay", _clear_keys
    ),
    "WAKES": Kind(
        "Wakes",
        "Remove the wakes of the selected objects, or all wakes if they have none",
        lambda context: clear_wakes(context.scene, context.selected_objects),
    ),
    "FLOW": Kind(
        "Baked Flow",
        "Remove the baked flow of the selected water, or of all water if none is selected",
        _clear_flow,
    ),
    "SURFACE": Kind(
        "Adaptive Surface",
        "Go back to the live grids, which follow the shore",
        lambda context: clear_adaptive(context.scene),
    ),
    "ROCKS": Kind("Baked Rocks", "Let the river run as if nothing stood in it", _clear_rocks),
    "LOOP": Kind(
        "Loop",
        "Give ripples and waves their own speeds again",
        lambda context: set_loop(context.scene, 0),
    ),
}


class WATER_OT_clear(QuickOperator, bpy.types.Operator):
    """Remove a bake"""

    bl_idname = "water.clear"
    bl_label = "Clear"
    bl_options = {"UNDO"}

    what: EnumProperty(name="Bake", items=[(name, kind.label, kind.tooltip) for name, kind in KINDS.items()])

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return KINDS[properties.what].tooltip

    def run(self, context: Context) -> None:
        leave_edit_mode()
        for warning in KINDS[self.what].clear(context) or ():
            self.report({"WARNING"}, warning)


register, unregister = registration([WATER_OT_clear])
