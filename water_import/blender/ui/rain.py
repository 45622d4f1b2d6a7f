"""Rain's part of the Shot panel."""

import bpy
from bpy.props import FloatProperty
from bpy.types import Context, Scene, UILayout

from ..materials.rain import RAIN
from ..shots.rain import USUAL_RAIN
from ..shots.sky import add_sky
from .registering import registration
from .stepped import QuickOperator


class WATER_OT_set_rain(QuickOperator, bpy.types.Operator):
    """Start or stop the rain: rings on the water, streaks in the air and wet ground"""

    bl_idname = "water.set_rain"
    bl_label = "Add Rain"

    rain: FloatProperty(name="Rain", default=USUAL_RAIN, min=0, max=1, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        add_sky(context.scene, rain=self.rain)


def draw_rain(layout: UILayout, scene: Scene) -> None:
    if RAIN in scene:
        row = layout.row(align=True)
        row.prop(scene, f'["{RAIN}"]', text="Rain", slider=True)
        row.operator("water.set_rain", text="", icon="X").rain = 0
    else:
        layout.operator("water.set_rain")


register, unregister = registration([WATER_OT_set_rain])
