"""Add > Water."""

import bpy
from bpy.types import Context, Menu


class WATER_MT_add(bpy.types.Menu):
    bl_label = "Water"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator("water.add_terrain", text="Terrain", icon="RNDCURVE")
        layout.operator("water.add_terrain", text="Mountain Valley", icon="SHARPCURVE").shape = "VALLEY"
        layout.separator()
        layout.operator("water.add_lake", text="Lake", icon="MOD_OCEAN")
        layout.operator("water.draw_shore", text="Draw Lake", icon="GREASEPENCIL")
        layout.operator("water.lake_from_curve", icon="CURVE_BEZCIRCLE")
        layout.separator()
        layout.operator("water.add_river", text="River", icon="FORCE_CURVE")
        layout.operator("water.draw_river", icon="GREASEPENCIL")
        layout.operator("water.river_from_curve", icon="CURVE_BEZCURVE")
        layout.separator()
        layout.operator("water.make_editable", text="From Imported Water", icon="IMPORT")
        layout.operator("water.paste_from_unreal", icon="PASTEDOWN")
        layout.separator()
        layout.operator("water.add_island", text="Island", icon="SMOOTHCURVE")
        layout.operator("water.draw_shore", text="Draw Island", icon="GREASEPENCIL").island = True
        layout.operator("water.add_exclusion", text="Exclusion Volume", icon="CUBE")
        layout.separator()
        layout.operator("water.add_boat", text="Boat", icon="PHYSICS")


def draw_in_add_menu(menu: Menu, context: Context) -> None:
    menu.layout.menu("WATER_MT_add", icon="MOD_OCEAN")


CLASSES = (WATER_MT_add,)
