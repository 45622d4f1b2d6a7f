"""Operators that change a lake or a river alike."""

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context

from ....model import WaterError
from ....model.lake import Layer
from ...bodies.drawn import DrawnBody, physics, terrain
from ...bodies.drawn.layers import add_layer, remove_layer
from ...bodies.drawn.linking import remove_body
from ...data.objects import is_local, leave_edit_mode, remove_objects
from ...water import can_be_ground
from .base import BodyAction, current_body, edit_points


class WATER_OT_remove_lake(BodyAction, bpy.types.Operator):
    """Delete the lake or river and its helpers, and restore its terrain"""

    bl_idname = "water.remove_lake"
    bl_label = "Remove Water"

    @classmethod
    def poll(cls, context: Context) -> bool:
        active = context.active_object
        return is_local(active) if DrawnBody.kind_of_dry(active) else super().poll(context)

    def run(self, context: Context) -> None:
        leave_edit_mode()
        if kind := DrawnBody.kind_of_dry(context.active_object):
            remove_body(kind, context.active_object)
        elif body := current_body(context):
            remove_body(type(body), body.handle)


class WATER_OT_edit_points(BodyAction, bpy.types.Operator):
    """Edit the points of the curve. On a river, Alt+S changes their width and Ctrl+T their depth"""

    bl_idname = "water.edit_points"
    bl_label = "Edit Points"

    def change(self, context: Context, body: DrawnBody) -> None:
        edit_points(body)


class WATER_OT_carve_terrain(BodyAction, bpy.types.Operator):
    """Carve the lake or river into the selected meshes, or into the terrain under it"""

    bl_idname = "water.carve_terrain"
    bl_label = "Carve Terrain"

    def change(self, context: Context, body: DrawnBody) -> None:
        chosen = [obj for obj in context.selected_objects if can_be_ground(obj)]
        chosen = chosen or terrain.terrains_under(context.scene, body.footprint()) or body.terrains
        if not chosen:
            raise WaterError("select the terrain, then the water")
        terrain.carve(body, chosen)
        self.present(context, [body])


class WATER_OT_release_terrain(BodyAction, bpy.types.Operator):
    """Stop carving this terrain and measuring depth on it"""

    bl_idname = "water.release_terrain"
    bl_label = "Release Terrain"
    bl_options = {"UNDO", "INTERNAL"}

    terrain: StringProperty()

    def change(self, context: Context, body: DrawnBody) -> None:
        terrain.release(body, bpy.data.objects.get(self.terrain))


class WATER_OT_pause_carving(BodyAction, bpy.types.Operator):
    """Leave the terrain uncarved in the viewport, so that a heavy one is quick to work on"""

    bl_idname = "water.pause_carving"
    bl_label = "Pause Carving"
    bl_options = {"UNDO"}

    paused: BoolProperty(default=True)

    def change(self, context: Context, body: DrawnBody) -> None:
        terrain.pause_carving(body, self.paused)


class WATER_OT_apply_carving(BodyAction, bpy.types.Operator):
    """Make the bed and the layers part of the terrain's mesh, with any water carved before this one"""

    bl_idname = "water.apply_carving"
    bl_label = "Apply Carving"

    def change(self, context: Context, body: DrawnBody) -> None:
        terrain.apply_carving(body)


class WATER_OT_add_layer(BodyAction, bpy.types.Operator):
    """Paint a further named weight on the terrain, for its material to read"""

    bl_idname = "water.add_layer"
    bl_label = "Add Layer"
    bl_options = {"UNDO"}

    def change(self, context: Context, body: DrawnBody) -> None:
        add_layer(body, Layer(name=f"layer_{len(body.layer_inputs) + 1}"))


class WATER_OT_remove_layer(BodyAction, bpy.types.Operator):
    """Stop painting this weight"""

    bl_idname = "water.remove_layer"
    bl_label = "Remove Layer"
    bl_options = {"UNDO", "INTERNAL"}

    place: IntProperty(min=0)

    def change(self, context: Context, body: DrawnBody) -> None:
        if self.place >= len(body.layer_inputs):
            raise WaterError(f"has no layer {self.place}", place=body.name)
        remove_layer(body, self.place)


class WATER_OT_build_collision(BodyAction, bpy.types.Operator):
    """Fill the water with convex hulls, which follow its shape from then on"""

    bl_idname = "water.build_collision"
    bl_label = "Build Collision"

    def change(self, context: Context, body: DrawnBody) -> None:
        self.report({"INFO"}, f"Convex hulls: {len(physics.build_collision(body))}")


class WATER_OT_make_solid(BodyAction, bpy.types.Operator):
    """Make the hulls a passive rigid body, on which things rest as on ice"""

    bl_idname = "water.make_solid"
    bl_label = "Rigid Body"
    bl_options = {"UNDO"}

    solid: BoolProperty(default=True)

    def change(self, context: Context, body: DrawnBody) -> None:
        physics.build_collision(body)
        physics.set_solid(body, self.solid)


class WATER_OT_build_navigation(BodyAction, bpy.types.Operator):
    """Add a sheet at the water's rest level, with an area class for path finding"""

    bl_idname = "water.build_navigation"
    bl_label = "Build Navigation"

    def change(self, context: Context, body: DrawnBody) -> None:
        physics.build_navigation(body)


class WATER_OT_remove_helper(BodyAction, bpy.types.Operator):
    """Delete these helper objects"""

    bl_idname = "water.remove_helper"
    bl_label = "Remove"
    bl_options = {"UNDO", "INTERNAL"}

    role: EnumProperty(items=[(role, role.title(), "") for role in (physics.COLLISION, physics.SHEET)])

    def change(self, context: Context, body: DrawnBody) -> None:
        hulls = body.helpers(physics.HULL) if self.role == physics.COLLISION else []
        remove_objects([*hulls, *body.helpers(self.role)])


CLASSES = (
    WATER_OT_remove_lake,
    WATER_OT_edit_points,
    WATER_OT_carve_terrain,
    WATER_OT_release_terrain,
    WATER_OT_pause_carving,
    WATER_OT_apply_carving,
    WATER_OT_add_layer,
    WATER_OT_remove_layer,
    WATER_OT_build_collision,
    WATER_OT_make_solid,
    WATER_OT_build_navigation,
    WATER_OT_remove_helper,
)
