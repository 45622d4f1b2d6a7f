"""The Spray panel, for water that may have falls."""

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, UILayout

from ....model import tags
from ...data.compat import modifier_input_property
from ...simulation import spray
from ...simulation.spray_nodes import MIST_INPUT, SPRAY_INPUT
from ...water import WaterBody, bodies_in
from ..sidebar import PANEL_ORDER, SettingsPanel
from ..stepped import QuickOperator


def _may_fall(body: WaterBody | None) -> bool:
    if body is None:
        return False
    is_drawn = body.handle != body.surface
    return body.surface.get(tags.KIND) == ("river" if is_drawn else "waterfall")


class WATER_OT_set_spray(QuickOperator, bpy.types.Operator):
    """Give the falls of the selected water spray, mist, a boil and wet rock, or take those away"""

    bl_idname = "water.set_spray"
    bl_label = "Spray at These Falls"
    bl_options = {"UNDO"}

    on: BoolProperty(name="On", default=True, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        chosen = bodies_in(filter(None, (context.active_object, *context.selected_objects)))
        spray.set_spray(list(filter(_may_fall, chosen)), self.on)


class WATER_PT_spray(SettingsPanel, bpy.types.Panel):
    bl_label = "Spray"
    bl_order = PANEL_ORDER.index("spray")

    @classmethod
    def poll(cls, context: Context) -> bool:
        return _may_fall(WaterBody.of(context.active_object))

    def fill(self, layout: UILayout, context: Context) -> None:
        is_on = spray.has_spray(WaterBody.of(context.active_object))
        layout.operator("water.set_spray", icon="CHECKBOX_HLT" if is_on else "CHECKBOX_DEHLT").on = not is_on
        if obj := spray.spray_of(context.scene):
            column = layout.column(align=True)
            for name in (SPRAY_INPUT, MIST_INPUT):
                column.prop(*modifier_input_property(spray.spray_modifier(obj), name), text=name)


CLASSES = (WATER_OT_set_spray, WATER_PT_spray)
