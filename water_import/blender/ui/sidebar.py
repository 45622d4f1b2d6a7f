"""The Water tab's panels for the scene and for the active body."""

from typing import Any

import bpy
from bpy.types import Context, Material, Object, UILayout

from ...decode.games import GAME_TITLES
from ...model import tags
from ..bodies.drawn import DrawnBody
from ..bodies.looks import look_names
from ..building import collections
from ..materials import look_node
from ..materials.library import water_materials
from ..materials.shared.controls import LOOK_CONTROLS, RENDER_CONTROLS
from ..shots.underwater import fog_of
from ..water import WaterBody, surface_of
from ..water.roles import GROUND, has_shape, is_ground, is_water, role_of
from . import icons, report
from .registering import registration

#: From the top. Most panels show only when they fit the scene or the selection.
PANEL_ORDER = (
    "start",
    "lake",
    "river",
    "float",
    "wakes",
    "swim",
    "shot",
    "look",
    "spray",
    "waves",
    "flow",
    "plants",
    "scene",
)
_SOURCE_FACTS = (("Kind", tags.KIND), ("World", tags.WORLD), ("Plugin", "plugin"), ("Forge", "forge"))


class WaterTab:
    bl_space_type: Any = "VIEW_3D"
    bl_region_type: Any = "UI"
    bl_category = "Water"
    layout: UILayout


class SettingsPanel(WaterTab):
    """Put it before `bpy.types.Panel` and write `fill`. It starts closed, with labels beside its values."""

    bl_options: Any = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.fill(self.layout, context)

    def fill(self, layout: UILayout, context: Context) -> None:
        raise NotImplementedError


def section(layout: UILayout, title: str, key: str = "") -> tuple[Any, Any]:
    """A folding part's header, and its inside or None while it is closed."""
    header, body = layout.panel(f"WATER_{key or title}".replace(" ", "_"), default_closed=True)
    header.label(text=title)
    return header, body


class WATER_MT_worlds(bpy.types.Menu):
    bl_label = "Show World"
    bl_options = {"SEARCH_ON_KEY_PRESS"}
    layout: UILayout

    def draw(self, context: Context) -> None:
        for world in collections.world_collections(context.scene):
            icon: Any = "HIDE_ON" if world.hide_render else "HIDE_OFF"
            self.layout.operator(
                "water.show_world", text=world.name, icon=icon, translate=False
            ).world = world.name


class WATER_MT_looks(bpy.types.Menu):
    bl_label = "Apply Look"
    bl_options = {"SEARCH_ON_KEY_PRESS"}
    layout: UILayout

    def draw(self, context: Context) -> None:
        for name in look_names():
            self.layout.operator("water.apply_look", text=name, translate=False).look = name


class WATER_PT_start(WaterTab, bpy.types.Panel):
    """Blender puts a panel that appears behind the one drawn before it, so this one is always there."""

    bl_label = "Start"
    bl_options = {"HIDE_HEADER"}
    bl_order = PANEL_ORDER.index("start")

    def draw(self, context: Context) -> None:
        column, active = self.layout.column(align=True), context.active_object
        row = column.row(align=True)
        row.operator("import_scene.game_water", text="Import", icon_value=icons.water())
        row.menu("WATER_MT_add", text="Add", icon="ADD")
        column.operator("water.add_sky_and_camera", icon="OUTLINER_OB_CAMERA")
        if kind := DrawnBody.kind_of_dry(active):
            column = self.layout.column(align=True)
            column.operator(
                f"water.{kind.__name__.lower()}_from_curve", text="Fill with Water", icon="MOD_OCEAN"
            )
            column.operator("water.remove_lake", text="Remove Carving", icon="TRASH")
        elif active and active.type == "CURVE" and not WaterBody.of(active):
            column = self.layout.column(align=True)
            column.operator("water.lake_from_curve", icon="CURVE_BEZCIRCLE")
            column.operator("water.river_from_curve", icon="CURVE_BEZCURVE")
        elif active and has_shape(active) and role_of(active) in ("", GROUND):
            marked = is_ground(active)
            icon: Any = "CHECKBOX_HLT" if marked else "CHECKBOX_DEHLT"
            self.layout.operator("water.mark_ground", icon=icon).ground = not marked


class WATER_PT_scene(SettingsPanel, bpy.types.Panel):
    bl_label = "Scene"
    bl_order = PANEL_ORDER.index("scene")

    def fill(self, layout: UILayout, context: Context) -> None:
        if report.exists():
            layout.operator("water.show_report", text="Last Report", icon="TEXT")
        report.draw_takeover(layout, context)
        if len(collections.world_collections(context.scene)) > 1:
            layout.menu("WATER_MT_worlds", icon="WORLD")
        if lods := collections.lods(context.scene):
            row = layout.row(align=True)
            row.label(text="LOD")
            for lod in lods:
                current = context.scene.get(tags.LOD) == lod
                row.operator("water.switch_lod", text=str(lod), depress=current).lod = lod
        column = layout.column(align=True)
        column.operator("water.add_mask_pass", icon="MOD_MASK")
        column.operator("water.save_looks", icon="ASSET_MANAGER")


class WATER_PT_body(WaterTab, bpy.types.Panel):
    bl_label = "Look"
    bl_order = PANEL_ORDER.index("look")

    @classmethod
    def poll(cls, context: Context) -> bool:
        obj = surface_of(context.object)
        return obj is not None and obj.type == "MESH" and not is_ground(obj)

    def draw(self, context: Context) -> None:
        layout, obj = self.layout, surface_of(context.object)
        if materials := water_materials(obj):
            material = obj.active_material if obj.active_material in materials else materials[0]
            layout.menu("WATER_MT_looks", text=material.name, icon="MATERIAL", translate=False)
            _draw_inputs(layout, material, LOOK_CONTROLS)
        else:
            layout.menu("WATER_MT_looks", icon="MATERIAL")
        is_mesh_water = (body := WaterBody.of(obj)) and body.own_meshes
        if is_water(obj):
            column = layout.column(align=True)
            column.operator("water.measure_depth", icon="DRIVER_DISTANCE")
            if is_mesh_water:
                column.operator("water.make_editable", icon="CURVE_BEZCIRCLE")
        if materials and (part := section(layout, "Depth and Rendering")[1]):
            _draw_inputs(part, material, RENDER_CONTROLS)
            part.operator("water.toggle_raytracing", depress=material.surface_render_method == "DITHERED")
            part.operator("water.toggle_underwater", depress=fog_of(obj) is not None)
        if is_water(obj) and (part := section(layout, "Source")[1]):
            _draw_source(part.column(align=True), obj)
            if is_mesh_water:
                part.prop(obj, "water_overlap_priority")


def _draw_source(layout: UILayout, obj: Object) -> None:
    rows = [
        ("Game", GAME_TITLES.get(obj.get(tags.GAME))),
        *((label, obj.get(key)) for label, key in _SOURCE_FACTS),
    ]
    for label, value in (*rows, *(("Look", material.name) for material in water_materials(obj)[:3])):
        if value:
            row = layout.split(factor=0.26)
            row.label(text=label)
            row.label(text=str(value), translate=False)


def _draw_inputs(layout: UILayout, material: Material, names: tuple[str, ...]) -> None:
    node = look_node(material)
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in names:
        if node and name in node.inputs:
            column.prop(node.inputs[name], "default_value", text=name)


register, unregister = registration(
    (WATER_MT_worlds, WATER_MT_looks, WATER_PT_start, WATER_PT_body, WATER_PT_scene)
)
