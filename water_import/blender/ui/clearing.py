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
from .drawn.base import current
from .registering import registration
from .stepped import QuickOperator


class Kind(NamedTuple):
    label: str
    tooltip: str
    clear: Callable[[Context], None]


def _clear_rocks(context: Context) -> None:
    if not (river := current(River, context)):
        raise UsageError("select a river")
    rocks.clear_rocks(river)


KINDS = {
    "SURFACE": Kind(
        "Adaptive Surface",
        "Go back to the live grids, which follow the shore",
        lambda context: clear_adaptive(context.scene),
    ),
    "ROCKS": Kind("Baked Rocks", "Let the river run as if nothing stood in it", _clear_rocks),
    "LOOP": Kind(
        "Loop",
        "Give ripples and waves their own speeds again. Floating objects then need another bake",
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
        KINDS[self.what].clear(context)


register, unregister = registration([WATER_OT_clear])
