"""Operators and the panel for a finished picture: sky, camera, under water and loops."""

from dataclasses import replace
from typing import Any, cast

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Object, OperatorProperties, Scene, UILayout

from ...model import Steps, UsageError, WaterError, tags
from ...model.settings import declared_settings
from ...model.shot import VIEWS, ShotSettings
from ..data.objects import rendered, require_local
from ..data.settings import property_for
from ..data.timeline import loop_seconds
from ..materials.shared.air import HAZE, MIST, MIST_LEVEL
from ..shots import air, camera, loops, sky, sun, underwater, weather
from ..shots.framing import look_through_camera
from ..water import surface_of
from .rain import draw_rain
from .registering import registration
from .sidebar import PANEL_ORDER, SettingsPanel
from .stepped import QuickOperator, SteppedOperator
from .tools import has_active_water

_SETTINGS = declared_settings(ShotSettings)
_HOUR = replace(_SETTINGS["time"], default=12.0)
_MOST_NAMED = 8


def _weather_property(text: str) -> object:
    return StringProperty(
        name="Weather",
        description=text,
        search=lambda operator, context, typed: weather.weather_names(context.scene),
        options={"SKIP_SAVE"},
    )


def _lit_sun(context: Context) -> Object:
    """Our sun, with our sky tied to it if the scene has that."""
    if not (found := sun.find_own(context.scene, sun.SUN)):
        raise UsageError("the scene has no sun of ours; use Add Sky and Camera first")
    world = sky.own_world(context.scene)
    return sky.add_sky(context.scene) if world and not sky.sun_of(world) else found


def _show_lighting(context: Context) -> None:
    """Solid view draws neither the sky nor the sun, so switch to Material Preview with the scene's own."""
    if context.screen is None or context.scene.render.engine == "BLENDER_WORKBENCH":
        return
    for area in context.screen.areas:
        if area.type == "VIEW_3D":
            shading = cast(bpy.types.SpaceView3D, area.spaces.active).shading
            shading.use_scene_world = shading.use_scene_lights = True
            if shading.type in ("WIREFRAME", "SOLID"):
                shading.type = "MATERIAL"


class _Framing(SteppedOperator):
    """An operator that places our camera, and then looks through it."""

    bl_options: Any = {"REGISTER", "UNDO"}

    def done(self, context: Context, result: Any) -> None:
        look_through_camera([context.screen] if context.screen else [])
        _show_lighting(context)


class WATER_OT_add_sky_and_camera(_Framing, bpy.types.Operator):
    """Give the scene a sky, a sun and a camera at its water. Its present world stays in the file"""

    bl_idname = "water.add_sky_and_camera"
    bl_label = "Add Sky and Camera"

    time: property_for(_HOUR, options={"SKIP_SAVE"})
    view: property_for(
        _SETTINGS["view"],
        items=[(view, view.title(), text) for view, text in VIEWS.items()],
        options={"SKIP_SAVE"},
    )
    weather: _weather_property("One of an imported game's; by default the place's own")
    haze: property_for(replace(_SETTINGS["haze"], default=1.0), options={"SKIP_SAVE"})
    mist: property_for(replace(_SETTINGS["mist"], default=0.0), options={"SKIP_SAVE"})
    rain: property_for(replace(_SETTINGS["rain"], default=0.0), options={"SKIP_SAVE"})

    def steps(self, context: Context) -> Steps[Object]:
        given = {name: getattr(self, name) for name in _SETTINGS if self.properties.is_property_set(name)}
        return camera.add_sky_and_camera(context.scene, ShotSettings(**given), self.weather)


class WATER_OT_next_spot(_Framing, bpy.types.Operator):
    """Move the camera to the next best spot for its kind of view, and turn the sun with it"""

    bl_idname = "water.next_spot"
    bl_label = "Next Spot"

    def steps(self, context: Context) -> Steps[tuple[int, bool]]:
        return camera.next_spot(context.scene)

    def done(self, context: Context, result: tuple[int, bool]) -> None:
        rank, has_others = result
        self.report({"INFO"}, f"Spot {rank}" if has_others else "This water offers no other spot")
        super().done(context, result)


class WATER_OT_frame_selection(_Framing, bpy.types.Operator):
    """Find a spot from which the camera shows the selected objects or water"""

    bl_idname = "water.frame_selection"
    bl_label = "Frame Selection"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select what the picture is to show, in Object Mode")
        return context.mode == "OBJECT" and bool(context.selected_objects)

    def steps(self, context: Context) -> Steps[Object]:
        parts = (part for obj in context.selected_objects for part in (obj, *obj.children_recursive))
        return camera.frame_objects(context.scene, rendered(dict.fromkeys(parts)) or context.selected_objects)


class WATER_OT_set_time(QuickOperator, bpy.types.Operator):
    """Move the sun to this time of day"""

    bl_idname = "water.set_time"
    bl_label = "Set Time of Day"

    time: EnumProperty(
        name="Time", items=[(name.upper(), name, "") for name in sun.TIMES_OF_DAY], default="DAY"
    )

    def run(self, context: Context) -> None:
        sun.set_time_of_day(_lit_sun(context), self.time.title())
        _show_lighting(context)


class WATER_OT_set_weather(QuickOperator, bpy.types.Operator):
    """Color the sky, the sun and the haze by this weather"""

    bl_idname = "water.set_weather"
    bl_label = "Set Weather"

    weather: _weather_property("One of an imported game's, or Default for our own sky")

    def run(self, context: Context) -> None:
        sky.add_sky(context.scene, self.weather)
        _show_lighting(context)


class WATER_OT_key_time(QuickOperator, bpy.types.Operator):
    """Set a key for the time of day on this frame"""

    bl_idname = "water.key_time"
    bl_label = "Key Time of Day"

    def run(self, context: Context) -> None:
        _lit_sun(context).keyframe_insert("rotation_euler", index=0)


class WATER_OT_add_haze(QuickOperator, bpy.types.Operator):
    """Renew this sky of an earlier release, so that it has haze, mist and drifting clouds"""

    bl_idname = "water.add_haze"
    bl_label = "Add Haze"

    def run(self, context: Context) -> None:
        sky.add_sky(context.scene, haze=1.0)
        _show_lighting(context)


class WATER_OT_add_air(QuickOperator, bpy.types.Operator):
    """Let your own materials fade into the haze and the mist too"""

    bl_idname = "water.add_air"
    bl_label = "Add Air to My Materials"

    remove: BoolProperty(name="Remove", description="Take the air out of them again", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        return (
            "Take the air out of your own materials, which leaves them as they were"
            if properties.remove
            else ""
        )

    def run(self, context: Context) -> None:
        if self.remove:
            self.report({"INFO"}, f"Materials that no longer have the air: {air.take_from_artists()}")
            return
        count, clear = air.add_to_artists(context.scene)
        self.report({"INFO"}, f"Materials of yours that have the air: {count}")
        if clear:
            more = f" and {len(clear) - _MOST_NAMED} more" if len(clear) > _MOST_NAMED else ""
            self.report(
                {"WARNING"},
                "These stay clear, since they are linked, have no surface shader or material, or hide their "
                f"transparency in a node group: {', '.join(clear[:_MOST_NAMED])}{more}",
            )


class WATER_OT_toggle_underwater(QuickOperator, bpy.types.Operator):
    """Fog the view of a camera below this water's surface. From above, nothing changes"""

    bl_idname = "water.toggle_underwater"
    bl_label = "Underwater Look"

    poll = classmethod(has_active_water)

    def run(self, context: Context) -> None:
        water = surface_of(context.object)
        require_local(water)
        if fog := underwater.fog_of(water):
            underwater.remove_fog(fog)
            return
        eye = context.scene.camera
        near = eye.matrix_world.translation if eye else context.scene.cursor.location
        if not underwater.add_underwater_fog([water], np.array(near)):
            raise WaterError("is no water body with a look", water.name)


class WATER_OT_make_loop(SteppedOperator, bpy.types.Operator):
    """Make ripples, foam, waterfalls, caustics, waves and floating objects repeat over the frame range"""

    bl_idname = "water.make_loop"
    bl_label = "Make Loop"
    bl_options = {"REGISTER", "UNDO"}

    def steps(self, context: Context) -> Steps[list[str]]:
        return loops.make_loop(context.scene)

    def done(self, context: Context, result: list[str]) -> None:
        self.report({"INFO"}, f"The water repeats every {loop_seconds(context.scene):.3g} s")
        for warning in result:
            self.report({"WARNING"}, warning)


class WATER_MT_weathers(bpy.types.Menu):
    bl_label = "Weather"
    bl_options = {"SEARCH_ON_KEY_PRESS"}

    def draw(self, context: Context) -> None:
        for name in weather.weather_names(context.scene):
            self.layout.operator("water.set_weather", text=name, translate=False).weather = name


def _draw_daylight(layout: UILayout, scene: Scene, lamp: Object, node: bpy.types.Node) -> None:
    grid = layout.grid_flow(row_major=True, columns=3, align=True)
    for name in sun.TIMES_OF_DAY:
        grid.operator("water.set_time", text=name).time = name.upper()
    if sky.sun_of(scene.world):
        row = layout.row(align=True)
        row.use_property_decorate = False
        row.prop(lamp, "water_hour")
        row.operator("water.key_time", text="", icon="KEY_HLT")
        layout.prop(lamp, "rotation_euler", index=2, text="Sun Bearing")
    layout.prop(node.inputs["Clouds"], "default_value", text="Clouds")


def _draw_air(layout: UILayout, scene: Scene) -> None:
    if air.has_air(scene.world) and HAZE in scene and MIST in scene:
        column = layout.column(align=True)
        column.prop(scene, f'["{HAZE}"]', text="Haze")
        column.prop(scene, f'["{MIST}"]', text="Mist", slider=True)
        if scene[MIST] and MIST_LEVEL in scene:
            column.prop(scene, f'["{MIST_LEVEL}"]', text="Mist Level")
        row = layout.row(align=True)
        row.operator("water.add_air")
        row.operator("water.add_air", text="", icon="X").remove = True
    else:
        layout.operator("water.add_haze")
    if weather.STORED in scene:
        layout.menu("WATER_MT_weathers", text=scene.world.get(weather.WEATHER, "Weather"), translate=False)


class WATER_PT_shot(SettingsPanel, bpy.types.Panel):
    bl_label = "Shot"
    bl_order = PANEL_ORDER.index("shot")
    bl_options = set()

    def fill(self, layout: UILayout, context: Context) -> None:
        scene, column = context.scene, layout.column(align=True)
        row = column.row(align=True)
        for view in VIEWS:
            row.operator("water.add_sky_and_camera", text=view.title()).view = view
        column.operator("water.frame_selection", icon="VIEW_CAMERA")
        column.operator("water.next_spot", icon="FORWARD")
        if (lamp := sun.find_own(scene, sun.SUN)) and (node := sky.sky_node(scene)):
            _draw_daylight(layout, scene, lamp, node)
        if sky.own_world(scene):
            _draw_air(layout, scene)
            draw_rain(layout, scene)
        row = layout.row(align=True)
        row.operator("water.make_loop", icon="FILE_REFRESH")
        if frames := scene.get(tags.LOOP_FRAMES):
            row.operator("water.clear", text="", icon="X").what = "LOOP"
            fits = frames == scene.frame_end - scene.frame_start + 1
            text = f"Repeats every {frames} frames" + ("" if fits else ", not the range")
            layout.label(text=text, icon="INFO" if fits else "ERROR")


# It stores nothing, and its keys are those of the rotation, which play without the add-on.
_SUN_HOUR = property_for(_HOUR, get=sun.hour_of, set=sun.set_hour, step=10)

register, unregister = registration(
    (
        WATER_OT_add_sky_and_camera,
        WATER_OT_next_spot,
        WATER_OT_frame_selection,
        WATER_OT_set_time,
        WATER_OT_set_weather,
        WATER_OT_key_time,
        WATER_OT_add_haze,
        WATER_OT_add_air,
        WATER_OT_toggle_underwater,
        WATER_OT_make_loop,
        WATER_MT_weathers,
        WATER_PT_shot,
    ),
    properties={(Object, "water_hour"): _SUN_HOUR},
)
