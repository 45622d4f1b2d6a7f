"""The River panel and its parts."""

import bpy
from bpy.types import UILayout

from ....model import WaterError
from ...bodies.river import River, rocks
from ...bodies.river.joining import joined_water
from ...bodies.river.river import TOO_COARSE
from ..drawn.panels import (
    EnginePart,
    LayersPart,
    Part,
    TerrainPart,
    alert,
    draw_name,
    draw_settings,
    noted_warnings,
)
from ..sidebar import PANEL_ORDER
from .sizes import chosen_points


class WATER_PT_river(Part, bpy.types.Panel):
    bl_label, kind = "River", River
    bl_order = PANEL_ORDER.index("river")
    bl_options = set()

    def show(self, layout: UILayout, river: River) -> None:
        draw_name(layout, river)
        try:
            river.check()
            is_stale = rocks.rocks_are_stale(river)
        except WaterError as error:
            alert(layout, error.cause)
            is_stale = False
        for warning in noted_warnings(river):
            box = alert(layout, warning)
            if TOO_COARSE in warning:
                box.operator("water.refine_terrain")
        if is_stale:
            alert(layout, "The river or its rocks have changed").operator(
                "water.bake_rocks", text="Bake Again"
            )
        layout.operator("water.edit_points", icon="EDITMODE_HLT")
        column, course = layout.column(align=True), river.handle
        if course.mode == "EDIT":
            column.label(text=f"Points: {len(chosen_points(course))}. Alt+S width, Ctrl+T depth")
        column.prop(course, "water_river_width")
        column.prop(course, "water_river_depth")
        column.prop(*river.water_inputs.ui_property("Speed"), text="Speed (m/s)")
        if river.carving_modifiers:
            layout.operator("water.lay_river", icon="SNAP_FACE")
        else:
            layout.operator("water.carve_terrain", icon="MODIFIER")
        row = layout.row(align=True)
        row.operator("water.add_rocks", text="Rocks", icon="ADD")
        row.operator("water.add_speed_marker", text="Speed", icon="ADD")
        for surface in joined_water(river):
            layout.label(text=f"Joins {surface.name}", icon="LINKED", translate=False)


class _Part(Part):
    bl_parent_id, kind = "WATER_PT_river", River


class WATER_PT_river_water(_Part, bpy.types.Panel):
    bl_label = "Water"

    def show(self, layout: UILayout, river: River) -> None:
        draw_settings(layout, river.water_inputs, "Water", without=("speed",))
        row = layout.row(align=True)
        row.operator("water.bake_rocks")
        if rocks.baked_rocks(river):
            row.operator("water.clear", text="", icon="X").what = "ROCKS"


class WATER_PT_river_bank(_Part, bpy.types.Panel):
    bl_label = "Berm and Bank"

    def show(self, layout: UILayout, river: River) -> None:
        draw_settings(layout, river.water_inputs, "Berm")
        draw_settings(layout, river.bank_inputs, "")


class WATER_PT_river_layers(_Part, LayersPart, bpy.types.Panel):
    pass


class WATER_PT_river_terrain(_Part, TerrainPart, bpy.types.Panel):
    pass


class WATER_PT_river_engine(_Part, EnginePart, bpy.types.Panel):
    pass


CLASSES = (
    WATER_PT_river,
    WATER_PT_river_water,
    WATER_PT_river_bank,
    WATER_PT_river_layers,
    WATER_PT_river_terrain,
    WATER_PT_river_engine,
)
