"""The buttons for waves and bakes."""

from dataclasses import replace
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context, Event, Object

from ....model import Steps, UsageError, WaterError, tags
from ....model.settings import declared_settings
from ....model.summary import counted
from ...data.objects import focus_of, require_local, select_only
from ...data.settings import property_for
from ...data.timeline import frames_of
from ...simulation import dry_hulls, floating, flow, pontoons, sources, wakes, waves
from ...simulation.baking import Outcome, bakeable_among, is_bakeable
from ...simulation.boat import add_boat
from ...simulation.swimming import bake_swimming
from ...simulation.wave_nodes import wave_modifier
from ...simulation.wave_settings import PRESETS, BodyWaves
from ...water import bodies_in, is_water, surface_of
from ...water.roles import has_shape
from ..stepped import QuickOperator, SteppedOperator, chosen_objects


class _InObjectMode(bpy.types.Operator):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"


class _Bake(SteppedOperator, _InObjectMode):
    def done(self, context: Context, result: Outcome) -> None:
        self.report({"INFO"}, result.summary)
        for warning in result.warnings:
            self.report({"WARNING"}, warning)


class _EstimatedBake(_Bake):
    """Asks first, showing what `estimate` returns: the job in words, its seconds and its megabytes."""

    def estimate(self, context: Context) -> tuple[str, float, float]:
        raise NotImplementedError

    def invoke(self, context: Context, event: Event) -> Any:
        try:
            self._estimate = self.estimate(context)
        except WaterError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return context.window_manager.invoke_props_dialog(self, confirm_text="Bake")

    def draw(self, context: Context) -> None:
        job, seconds, megabytes = self._estimate
        self.layout.label(text=job, icon="MESH_GRID")
        self.layout.label(text=f"About {max(seconds, 1):,.0f} s and {max(megabytes, 1):,.0f} MB", icon="TIME")


def _selected_water(context: Context) -> list[Object]:
    return [body.surface for body in bodies_in(context.selected_objects)]


class WATER_OT_add_waves(SteppedOperator, _InObjectMode):
    """Give the selected water waves, or all visible water if none is selected"""

    bl_idname = "water.add_waves"
    bl_label = "Add Waves"

    preset: EnumProperty(
        name="Preset",
        options={"SKIP_SAVE"},
        items=[
            ("SWELL", "Swell", "Long, low waves from all sides: the ocean at a tenth of its height"),
            ("POND", "Pond", "Waves of a few centimetres, up to 6 m long"),
            ("LAKE", "Lake", "Wind chop, up to 18 m long"),
            ("SEA", "Sea", "Waves of about a metre that run with the wind, with whitecaps"),
            ("OCEAN", "Ocean", "Unreal's default ocean, with whitecaps"),
        ],
    )
    wind_speed: property_for(declared_settings(BodyWaves)["wind_speed"], options={"SKIP_SAVE"})

    def steps(self, context: Context) -> Steps[object]:
        bodies, settings = waves.bodies_for_waves(_selected_water(context)), PRESETS[self.preset]
        if self.properties.is_property_set("wind_speed"):
            settings = replace(settings, wind_speed=self.wind_speed)
        return waves.add_waves(bodies, settings, focus_of(context.scene))


class WATER_OT_refine_waves(SteppedOperator, _InObjectMode):
    """Refine the surface anew within the budget, finest near the camera or else the 3D cursor"""

    bl_idname = "water.refine_waves"
    bl_label = "Refine"

    @classmethod
    def poll(cls, context: Context) -> bool:
        water = surface_of(context.active_object)
        return super().poll(context) and is_water(water) and bool(wave_modifier(water))

    def steps(self, context: Context) -> Steps[object]:
        tree = wave_modifier(surface_of(context.active_object)).node_group
        return waves.refine_waves(tree, focus_of(context.scene))


class WATER_OT_remove_waves(QuickOperator, _InObjectMode):
    """Make the selected water flat again"""

    bl_idname = "water.remove_waves"
    bl_label = "Remove Waves"

    def run(self, context: Context) -> None:
        waves.remove_waves([body.surface for body in bodies_in(chosen_objects(context))])


class WATER_OT_add_boat(QuickOperator, _InObjectMode):
    """Add a wooden rowing boat at the 3D cursor, ready to float"""

    bl_idname = "water.add_boat"
    bl_label = "Add Boat"

    def run(self, context: Context) -> None:
        boat = add_boat(context.scene.cursor.location)
        select_only([boat])
        try:
            warnings = dry_hulls.keep_dry([boat])
        except UsageError as error:
            warnings = [f"Water will show inside it: {error}"]
        for warning in warnings:
            self.report({"WARNING"}, warning)


class WATER_OT_bake_floating(_Bake):
    """Float the selected objects on the water, and key them over the scene's frame range"""

    bl_idname = "water.bake_floating"
    bl_label = "Float"

    def steps(self, context: Context) -> Steps[Outcome]:
        return floating.bake_floating(bakeable_among(context.selected_objects))


class WATER_OT_add_mooring(QuickOperator, _InObjectMode):
    """Tie the active object to a new empty ahead of its bow. Move that to where the line should end"""

    bl_idname = "water.add_mooring"
    bl_label = "Moor"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and is_bakeable(context.active_object)

    def run(self, context: Context) -> None:
        floating.add_mooring(context.active_object)


class WATER_OT_keep_dry(QuickOperator, _InObjectMode):
    """Keep the water out of the selected open hulls, or let it in again"""

    bl_idname = "water.keep_dry"
    bl_label = "Keep Dry"

    dry: BoolProperty(name="Dry", default=True, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        if not self.dry:
            dry_hulls.let_in(chosen_objects(context))
            return
        for warning in dry_hulls.keep_dry(wakes.makers_among(chosen_objects(context))):
            self.report({"WARNING"}, warning)


class WATER_OT_bake_wakes(_EstimatedBake):
    """Give the selected objects wakes, ripples, foam and splashes, over the scene's frame range"""

    bl_idname = "water.bake_wakes"
    bl_label = "Bake Wakes"

    def estimate(self, context: Context) -> tuple[str, float, float]:
        count, seconds, megabytes = wakes.WakeBake(wakes.makers_among(context.selected_objects)).estimate()
        return f"{counted(count, 'wake')} over {len(frames_of(context.scene)):,} frames", seconds, megabytes

    def steps(self, context: Context) -> Steps[Outcome]:
        return wakes.WakeBake(wakes.makers_among(context.selected_objects)).run()


class WATER_OT_bake_swimming(_Bake):
    """Have the selected objects walk, wade and swim, and key them over the scene's frame range"""

    bl_idname = "water.bake_swimming"
    bl_label = "Swim"

    def steps(self, context: Context) -> Steps[Outcome]:
        return bake_swimming(bakeable_among(context.selected_objects))


class WATER_OT_add_pontoons(QuickOperator, _InObjectMode):
    """Give the active object spheres to float on. Move and scale them as you like"""

    bl_idname = "water.add_pontoons"
    bl_label = "Add Pontoons"

    fit: BoolProperty(
        name="Fit", description="Fit a set to the hull, or else add one at the 3D cursor", default=True
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) and is_bakeable(context.active_object)

    def run(self, context: Context) -> None:
        if self.fit:
            pontoons.place_fitted_pontoons(context.active_object)
        else:
            pontoons.add_pontoon(context.active_object, context.scene.cursor.location)


class WATER_OT_mark_ground(QuickOperator, _InObjectMode):
    """Have boats, swimmers and baked flow meet the selected objects as ground, or no longer"""

    bl_idname = "water.mark_ground"
    bl_label = "Use as Ground"

    ground: BoolProperty(name="Ground", default=True, options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        require_local(*chosen_objects(context))
        for obj in chosen_objects(context):
            if self.ground and has_shape(obj) and not is_water(obj):
                obj[tags.GROUND] = True
            else:
                obj.pop(tags.GROUND, None)
            obj.update_tag()


class WATER_OT_add_source(QuickOperator, _InObjectMode):
    """Add a circle at the 3D cursor where baked flow gains or loses water"""

    bl_idname = "water.add_source"
    bl_label = "Add Source"

    drain: BoolProperty(name="Drain", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        source = sources.add_source(context.scene.cursor.location, -5.0 if self.drain else 5.0)
        select_only([source])


class WATER_OT_bake_flow(_EstimatedBake):
    """Let the water run over the ground. The material, the query and the physics then use the result"""

    bl_idname = "water.bake_flow"
    bl_label = "Bake Flow"

    def estimate(self, context: Context) -> tuple[str, float, float]:
        guess = flow.FlowBake(_selected_water(context)).estimate()
        return f"{guess.columns} x {guess.rows} cells of {guess.cell:.2g} m", guess.seconds, guess.megabytes

    def steps(self, context: Context) -> Steps[Outcome]:
        return flow.FlowBake(_selected_water(context)).run()


CLASSES = (
    WATER_OT_add_waves,
    WATER_OT_refine_waves,
    WATER_OT_remove_waves,
    WATER_OT_add_boat,
    WATER_OT_bake_floating,
    WATER_OT_add_mooring,
    WATER_OT_keep_dry,
    WATER_OT_bake_wakes,
    WATER_OT_bake_swimming,
    WATER_OT_add_pontoons,
    WATER_OT_mark_ground,
    WATER_OT_add_source,
    WATER_OT_bake_flow,
)
