"""The parts of the Lake and River panels that are alike."""

import re
import textwrap
from collections.abc import Container
from typing import Any, ClassVar

import bpy
from bpy.types import Context, Object, UILayout

from ....model.settings import declared_settings
from ...bodies.drawn import DrawnBody, physics
from ...bodies.drawn.following import motion_warnings
from ...bodies.drawn.inputs import Inputs
from ...water.changes import revision
from ...water.roles import is_ground
from ..sidebar import SettingsPanel, section
from .base import current, current_body

_warnings: dict[int, list[str]] = {}
_seen: list[int] = []
#: The sidebar is narrow.
_SAID_BY_HEADING = re.compile(
    r"^(Berm|Channel|Collision|Curl|Displacement|Terrace|Texture) | Smooth Distance"
)


def draw_settings(layout: UILayout, inputs: Inputs[Any], panel: str, without: Container[str] = ()) -> None:
    column = layout.column(align=True)
    for name, setting in declared_settings(inputs.group).items():
        if setting.panel == panel and name not in without:
            column.prop(*inputs.ui_property(setting.label), text=_SAID_BY_HEADING.sub("", setting.label))


def draw_texture(layout: UILayout, inputs: Inputs[Any]) -> None:
    layout.template_ID(*inputs.ui_property("Texture"), open="image.open")


def alert(layout: UILayout, sentence: str) -> UILayout:
    """Show a warning in a panel. A label cannot wrap, so the sentence is broken to fit the sidebar."""
    box = layout.box().column(align=True)
    box.alert = True
    width = bpy.context.region.width / bpy.context.preferences.system.ui_scale if bpy.context.region else 280
    for place, line in enumerate(
        textwrap.wrap(sentence[0].upper() + sentence[1:], max(int(width - 85) // 6, 12))
    ):
        box.label(text=line, icon="BLANK1" if place else "ERROR")
    return box


def draw_name(layout: UILayout, water: DrawnBody) -> None:
    row = layout.row(align=True)
    row.prop(water.surface, "name", text="", icon="MOD_OCEAN")
    row.operator("water.remove_lake", text="", icon="TRASH")


def noted_warnings(water: DrawnBody) -> list[str]:
    """Finding them reads the terrain, which is too slow for every redraw. These are from the last pause."""
    return _warnings.get(water.surface.session_uid, [])


def note_warnings() -> None:
    water = current_body(bpy.context)
    if water and _seen != [revision(), water.surface.session_uid]:
        _warnings[water.surface.session_uid] = [*water.warnings(), *motion_warnings(water)]
        _seen[:] = revision(), water.surface.session_uid
        for area in (area for window in bpy.context.window_manager.windows for area in window.screen.areas):
            area.tag_redraw()


class Part(SettingsPanel):
    """The panel of this `kind` of body, or a part of it: write `show`."""

    kind: ClassVar[type[DrawnBody]]

    @classmethod
    def poll(cls, context: Context) -> bool:
        active = context.active_object
        fits = active is None or DrawnBody.of(active) is not None or is_ground(active)
        return fits and current(cls.kind, context) is not None

    def fill(self, layout: UILayout, context: Context) -> None:
        if water := current(self.kind, context):
            self.show(layout, water)

    def show(self, layout: UILayout, water: Any) -> None:
        raise NotImplementedError


class LayersPart(Part):
    bl_label = "Layers"

    def show(self, layout: UILayout, water: DrawnBody) -> None:
        for place, layer in enumerate(water.layer_inputs):
            header, body = section(layout, layer.read().name, f"layer {place}")
            header.operator("water.remove_layer", text="", icon="X", emboss=False).place = place
            if body:
                draw_settings(body, layer, "")
                draw_texture(body, layer)
                draw_settings(body, layer, "Modulation")
        layout.operator("water.add_layer", icon="ADD")


class TerrainPart(Part):
    bl_label = "Terrain"

    def show(self, layout: UILayout, water: DrawnBody) -> None:
        modifiers = water.carving_modifiers
        carved = [modifier.id_data for modifier in modifiers]
        for terrain in water.terrains:
            row = layout.row(align=True)
            row.label(text=terrain.name, icon="MODIFIER" if terrain in carved else "MESH_DATA")
            row.operator("water.export_heightmap", text="", icon="EXPORT").terrain = terrain.name
            row.operator("water.release_terrain", text="", icon="X").terrain = terrain.name
        layout.operator("water.carve_terrain")
        if modifiers:
            paused = not modifiers[0].show_viewport
            row = layout.row(align=True)
            row.operator(
                "water.pause_carving", text="Pause", icon="PAUSE", depress=paused
            ).paused = not paused
            row.operator("water.apply_carving", text="Apply", icon="CHECKMARK")


class EnginePart(Part):
    bl_label = "Game Engine"

    def show(self, layout: UILayout, water: DrawnBody) -> None:
        draw_settings(layout, water.water_inputs, "Collision")
        collision, sheet = physics.collision_of(water), physics.navigation_of(water)
        self._draw_row(layout, physics.COLLISION, collision)
        if collision:
            solid = collision.rigid_body is not None
            layout.operator("water.make_solid", icon="RIGID_BODY", depress=solid).solid = not solid
        if physics.collision_is_stale(water):
            layout.label(text="The hulls are out of date", icon="INFO")
        self._draw_row(layout, physics.SHEET, sheet)
        for name, label in (("nav_area", "Area Class"), ("nav_cost", "Cost")):
            if sheet and name in sheet:
                layout.prop(sheet, f'["{name}"]', text=label)

    def _draw_row(self, layout: UILayout, role: str, built: Object) -> None:
        row = layout.row(align=True)
        row.operator(f"water.build_{role}")
        row.operator(f"water.export_{role}", text="", icon="EXPORT")
        if built:
            row.operator("water.remove_helper", text="", icon="X").role = role
