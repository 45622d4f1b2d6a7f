"""Operators that change a lake."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Context

from ....model.lake import SHAPE_PRESETS
from ...bodies.lake import Lake
from ...bodies.lake.settings import use_shape_preset
from ..drawn.base import edit_points
from .adding import SHAPES, LakeAction


class WATER_OT_show_crossing(LakeAction, bpy.types.Operator):
    """Centre the view and the 3D cursor on the place where the shore crosses itself"""

    bl_idname = "water.show_crossing"
    bl_label = "Show Crossing"

    def change(self, context: Context, lake: Lake) -> None:
        for x, y in lake.crossings()[:1]:
            context.scene.cursor.location = (x, y, lake.level)
            if view := getattr(context.space_data, "region_3d", None):
                view.view_location = context.scene.cursor.location
        edit_points(lake)


class WATER_OT_lake_preset(LakeAction, bpy.types.Operator):
    """Set the channel, the bank and its layers from a preset"""

    bl_idname = "water.lake_preset"
    bl_label = "Bank Preset"

    shape: EnumProperty(name="Bank", items=SHAPES)

    def change(self, context: Context, lake: Lake) -> None:
        use_shape_preset(lake, SHAPE_PRESETS[self.shape])


CLASSES = (
    WATER_OT_show_crossing,
    WATER_OT_lake_preset,
)
