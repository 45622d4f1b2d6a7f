"""The Lake panel and its parts."""

import bpy
from bpy.types import UILayout

from ...bodies.lake import Lake, adaptive
from ..drawn.panels import (
    EnginePart,
    LayersPart,
    Part,
    TerrainPart,
    alert,
    draw_name,
    draw_settings,
    draw_texture,
    noted_warnings,
)
from ..sidebar import PANEL_ORDER, section

_UNUSED = {"Angle": ("width", "max_reach"), "Width": ("angle", "max_reach"), "Local": ("width",)}
_EFFECTS = ("Blur", "Curl Noise", "Displacement", "Smooth Blending", "Terracing")


class WATER_PT_lake(Part, bpy.types.Panel):
    bl_label, kind = "Lake", Lake
    bl_order = PANEL_ORDER.index("lake")
    bl_options = set()

    def show(self, layout: UILayout, lake: Lake) -> None:
        draw_name(layout, lake)
        if not lake.rings():
            alert(layout, "A shore needs three points")
        for x, y in lake.crossings()[:1]:
            alert(layout, f"The shore crosses itself at ({x:.1f}, {y:.1f})").operator("water.show_crossing")
        for warning in noted_warnings(lake):
            alert(layout, warning)
        if adaptive.bake_is_stale(lake):
            alert(layout, "The baked surface is stale").operator("water.bake_adaptive", text="Bake Again")
        layout.operator("water.edit_points", icon="EDITMODE_HLT")
        if not lake.carving_modifiers:
            layout.operator("water.carve_terrain", icon="MODIFIER")
        row = layout.row(align=True)
        row.operator("water.add_island", text="Island", icon="ADD")
        row.operator("water.add_exclusion", text="Exclusion", icon="ADD")
        layout.prop(lake.handle, "location", index=2, text="Level")


class _Part(Part):
    bl_parent_id, kind = "WATER_PT_lake", Lake


class WATER_PT_lake_channel(_Part, bpy.types.Panel):
    bl_label = "Channel"

    def show(self, layout: UILayout, lake: Lake) -> None:
        draw_settings(layout, lake.water_inputs, "Channel")
        layout.label(text="Elevation Curve")
        layout.template_curve_mapping(lake.elevation_curve, "mapping")


class WATER_PT_lake_bank(_Part, bpy.types.Panel):
    bl_label = "Bank"

    def show(self, layout: UILayout, lake: Lake) -> None:
        bank = lake.bank_inputs
        layout.operator_menu_enum("water.lake_preset", "shape", text="Preset", icon="PRESET")
        draw_settings(layout, bank, "Bank", without=_UNUSED[bank.read().falloff])
        for effect in _EFFECTS:
            if body := section(layout, effect)[1]:
                if effect == "Displacement":
                    draw_texture(body, bank)
                draw_settings(body, bank, effect)


class WATER_PT_lake_layers(_Part, LayersPart, bpy.types.Panel):
    pass


class WATER_PT_lake_terrain(_Part, TerrainPart, bpy.types.Panel):
    pass


class WATER_PT_lake_surface(_Part, bpy.types.Panel):
    bl_label = "Surface"

    def show(self, layout: UILayout, lake: Lake) -> None:
        draw_settings(layout, lake.water_inputs, "Surface")
        row = layout.row(align=True)
        row.operator("water.bake_adaptive")
        if adaptive.is_baked(lake):
            row.operator("water.clear", text="", icon="X").what = "SURFACE"


class WATER_PT_lake_engine(_Part, EnginePart, bpy.types.Panel):
    pass


CLASSES = (
    WATER_PT_lake,
    WATER_PT_lake_channel,
    WATER_PT_lake_bank,
    WATER_PT_lake_layers,
    WATER_PT_lake_terrain,
    WATER_PT_lake_surface,
    WATER_PT_lake_engine,
)
