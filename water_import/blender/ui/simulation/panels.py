"""The Waves, Float, Wakes, Swim and Flow panels."""

from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import ID, Context, Object, PropertyGroup, UILayout

from ....model import tags
from ...data.timeline import current_frame
from ...simulation.bake_upkeep import is_stale
from ...simulation.baking import is_bakeable
from ...simulation.dry_hulls import is_dry
from ...simulation.flow_nodes import flow_modifier
from ...simulation.pontoons import PONTOON, pontoon_record, pontoons_of
from ...simulation.settings import FLOATING, SWIMMING
from ...simulation.sources import RATE, SOURCE, SPEED
from ...simulation.wake_store import wakes_in
from ...simulation.wave_nodes import wave_modifier
from ...water import surface_of
from ...water.roles import is_ground, is_water
from ..sidebar import PANEL_ORDER, SettingsPanel, section


def _settings(layout: UILayout, owner: PropertyGroup, *groups: str) -> None:
    """Draw groups of settings. Each group is a column of properties, named with spaces between."""
    for group in groups:
        column = layout.column(align=True)
        for name in group.split():
            column.prop(owner, name)


def _bake_row(layout: UILayout, bake: str, icon: Any, kind: str, baked: Sequence[ID]) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.3
    row.operator(bake, icon=icon)
    if baked:
        row.operator("water.clear", text="", icon="TRASH").what = kind
        row = layout.row()
        row.alert = any(map(is_stale, baked))
        row.label(
            text="Out of date: bake again" if row.alert else "Baked",
            icon="ERROR" if row.alert else "CHECKMARK",
        )


def _baked_as(obj: Object | None, kind: str) -> list[ID]:
    return [obj] if obj and obj.get(tags.BAKE, {}).get("kind") == kind else []


class WATER_PT_waves(SettingsPanel, bpy.types.Panel):
    bl_label = "Waves"
    bl_order = PANEL_ORDER.index("waves")

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.active_object
        return is_water(surface_of(obj))

    def fill(self, layout: UILayout, context: Context) -> None:
        obj = surface_of(context.active_object)
        modifier = obj and wave_modifier(obj)
        row = layout.row(align=True)
        row.scale_y = 1.3
        if not modifier:
            row.operator("water.add_waves", icon="MOD_OCEAN")
        row.operator_menu_enum("water.add_waves", "preset", text="Preset" if modifier else "", icon="PRESET")
        if not modifier:
            return
        row.operator("water.remove_waves", text="", icon="TRASH")
        waves = modifier.node_group.water_waves
        _settings(layout, waves, "scale", "wind spread", "wind_speed surf", "mask_depth")
        layout.label(text=f"Crests reach {obj.get(tags.MAX_WAVE_HEIGHT, 0):.2f} m at most")
        if body := section(layout, "Spectrum")[1]:
            _settings(
                body,
                waves,
                "count seed randomness",
                "min_wavelength max_wavelength wavelength_falloff",
                "min_amplitude max_amplitude amplitude_falloff",
                "large_steepness small_steepness steepness_falloff",
                "height_offset",
            )
        if body := section(layout, "Detail")[1]:
            _settings(body, waves, "bump", "vertex_budget")
            body.operator("water.refine_waves", icon="MOD_SUBSURF")


class WATER_PT_float(SettingsPanel, bpy.types.Panel):
    bl_label = "Float"
    bl_order = PANEL_ORDER.index("float")
    bl_options = set()

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.active_object
        return is_bakeable(obj) or (obj is not None and obj.get(tags.HELPER) == PONTOON)

    def fill(self, layout: UILayout, context: Context) -> None:
        obj = context.active_object
        _bake_row(layout, "water.bake_floating", "PHYSICS", "KEYS", _baked_as(obj, FLOATING))
        if obj and obj.get(tags.HELPER) == PONTOON:
            layout.prop(obj, "empty_display_size", text="Radius")
        if not is_bakeable(obj):
            return
        settings = obj.water_float
        _settings(layout, settings, "target forward")
        if settings.target:
            layout.use_property_decorate = True
            _settings(layout, settings, "speed turn_radius running_start")
            layout.use_property_decorate = False
        else:
            _settings(layout, settings, "keep_animation")
        row = layout.row(align=True)
        row.prop(settings, "mooring")
        if settings.mooring:
            _settings(layout, settings, "line_length")
        else:
            row.operator("water.add_mooring", text="", icon="ADD")
        _settings(layout, settings, "density mass")
        layout.operator(
            "water.keep_dry", icon="CHECKBOX_HLT" if is_dry(obj) else "CHECKBOX_DEHLT"
        ).dry = not is_dry(obj)
        if body := section(layout, "Hull")[1]:
            kind = "ramp" if settings.method == "UNREAL" else "samples"
            _settings(body, settings, "method", "hull", kind, "ballast", "drag friction collides")
        if body := section(layout, "Drive")[1]:
            body.use_property_decorate = True
            _settings(body, settings, "lean bow_lift", "thrust steering heading")
        if body := section(layout, "Pontoons")[1]:
            row = body.row(align=True)
            row.operator(
                "water.add_pontoons", text="Fit Again" if pontoons_of(obj) else "Fit", icon="SPHERE"
            ).fit = True
            row.operator("water.add_pontoons", text="At Cursor", icon="ADD").fit = False
            _record_table(body, pontoon_record(obj, round(current_frame(context.scene))))


def _record_table(layout: UILayout, record: list[dict[str, Any]]) -> None:
    if not record:
        return
    rows = [("Level", "Wet", "Depth", "Body")]
    rows += [
        (f"{r['surface'][2]:.2f}", f"{r['immersion']:.2f}", f"{r['depth']:.2f}", r["body"]) for r in record
    ]
    table = layout.box().column(align=True)
    for cells in rows:
        row = table.row(align=True)
        for cell in cells:
            row.label(text="?" if cell == "nan" else cell, translate=False)


class WATER_PT_wakes(SettingsPanel, bpy.types.Panel):
    bl_label = "Wakes"
    bl_order = PANEL_ORDER.index("wakes")

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.active_object
        return is_bakeable(obj) or (obj is not None and is_ground(obj)) or bool(wakes_in(context.scene))

    def fill(self, layout: UILayout, context: Context) -> None:
        obj = context.active_object
        baked = [wake.tree for wake in wakes_in(context.scene)]
        _bake_row(layout, "water.bake_wakes", "MOD_WAVE", "WAKES", baked)
        if is_bakeable(obj) or (obj and obj.get(tags.GROUND)):
            _settings(layout, obj.water_wake, "strength foam splash")
        else:
            layout.label(text="Select what moves in the water")
        if body := section(layout, "Quality")[1]:
            _settings(body, context.scene.water_wakes, "resolution detail", "lead_in", "vertex_budget")


class WATER_PT_swim(SettingsPanel, bpy.types.Panel):
    bl_label = "Swim"
    bl_order = PANEL_ORDER.index("swim")

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = context.active_object
        return is_bakeable(obj)

    def fill(self, layout: UILayout, context: Context) -> None:
        obj = context.active_object
        _bake_row(layout, "water.bake_swimming", "ARMATURE_DATA", "KEYS", _baked_as(obj, SWIMMING))
        if _baked_as(obj, SWIMMING):
            state = ("Dry", "Wading", "Swimming")[int(obj.get("swim_state", 0)) % 3]
            layout.label(text=f"{state}, {obj.get('immersion', 0):.0%} wet, {obj.get('speed', 0):.1f} m/s")
        _settings(
            layout,
            obj.water_swim,
            "target forward",
            "height",
            "walk_speed swim_speed sprint_speed sprint",
            "lean dive",
        )
        if body := section(layout, "Behaviour")[1]:
            groups = (
                "enter_immersion leave_immersion exit_delay",
                "drag vertical_drag flotation",
                "smoothing surf_push",
            )
            _settings(body, obj.water_swim, *groups)


class WATER_PT_flow(SettingsPanel, bpy.types.Panel):
    bl_label = "Flow"
    bl_order = PANEL_ORDER.index("flow")

    def fill(self, layout: UILayout, context: Context) -> None:
        obj = context.active_object
        baked = list(filter(flow_modifier, context.scene.objects))
        _bake_row(layout, "water.bake_flow", "MOD_FLUIDSIM", "FLOW", baked)
        settings = context.scene.water_flow
        _settings(
            layout,
            settings,
            "area",
            "resolution quality",
            "lead_in",
            "animated frame_step" if settings.animated else "animated",
        )
        if body := section(layout, "Bed and Borders")[1]:
            _settings(body, settings, "borders", "manning assumed_depth")
        row = layout.row(align=True)
        row.operator("water.add_source", text="Source", icon="ADD")
        row.operator("water.add_source", text="Drain", icon="REMOVE").drain = True
        if obj and obj.get(tags.HELPER) == SOURCE:
            column = layout.column(align=True)
            column.prop(obj, f'["{RATE}"]', text="Rate")
            column.prop(obj, f'["{SPEED}"]', text="Speed")
            column.prop(obj, "empty_display_size", text="Radius")


CLASSES = (WATER_PT_waves, WATER_PT_float, WATER_PT_wakes, WATER_PT_swim, WATER_PT_flow)
