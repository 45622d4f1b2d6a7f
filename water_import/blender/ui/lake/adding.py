"""Operators that make lakes, and what lies in and under them."""

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty
from bpy.types import Context

from ....decode.games import LOOK_PRESETS
from ....geometry.hills import hills, valley
from ....model import Report
from ....model.lake import SHAPE_PRESETS
from ...bodies.drawn.terrain import add_terrain
from ...bodies.editable import make_editable
from ...bodies.lake import Lake, add_lake, lake_from_curve
from ...bodies.lake.authoring import add_exclusion, add_island
from ...bodies.lake.sketch import blob, open_water
from ...building.paste import paste_lakes
from ...data.objects import active_collection, is_local, leave_edit_mode, select_only
from ...materials import material_for
from ...simulation.carrying import carry_motion, keeping_flows
from ...water import can_be_ground, units_per_metre
from ..drawn.base import Action, BodyAction, current, metres, seed
from ..stepped import chosen_objects

SHAPES = [(name, name, "") for name in SHAPE_PRESETS]


class LakeAction(BodyAction):
    kind = Lake


class WATER_OT_add_terrain(Action, bpy.types.Operator):
    """Add ground at the 3D cursor, with a hollow for a lake"""

    bl_idname = "water.add_terrain"
    bl_label = "Add Terrain"

    shape: EnumProperty(
        name="Shape",
        items=[
            ("HILLS", "Hills", "Gentle hills"),
            ("VALLEY", "Valley", "Mountains, and a valley with a cliff"),
        ],
        options={"SKIP_SAVE"},
    )
    size: metres("Size", 400, 1, 100_000)
    height: metres("Height", 24, 0, 10_000)
    cells: IntProperty(name="Cells", description="Quads along each side", default=400, min=16, max=2048)
    seed: seed()

    def run(self, context: Context) -> None:
        leave_edit_mode()
        shape = valley if self.shape == "VALLEY" else hills
        terrain = add_terrain(active_collection(), self.size, self.height, self.cells, self.seed, shape)
        terrain.location = context.scene.cursor.location
        select_only([terrain])
        self.bring_into_view(context, [terrain])


class WATER_OT_add_lake(Action, bpy.types.Operator):
    """Add a lake at the 3D cursor, and carve the terrain under it"""

    bl_idname = "water.add_lake"
    bl_label = "Add Lake"

    radius: metres("Radius", 60, 0.1, 50_000)
    seed: seed()
    shape: EnumProperty(name="Bank", items=SHAPES)
    look: EnumProperty(name="Look", items=[(name, name, "") for name in LOOK_PRESETS])

    def run(self, context: Context) -> None:
        leave_edit_mode()
        x, y, z = context.scene.cursor.location
        points = blob(self.radius * units_per_metre(), self.seed) + np.array([x, y])
        material = material_for(LOOK_PRESETS[self.look])
        lake = add_lake(points, z, active_collection(), SHAPE_PRESETS[self.shape], material)
        self.present(context, [lake])
        self.bring_into_view(context, [lake.surface])


class WATER_OT_lake_from_curve(Action, bpy.types.Operator):
    """Make the active curve the shore of a lake, and carve it into the selected meshes"""

    bl_idname = "water.lake_from_curve"
    bl_label = "Lake from Curve"

    shape: EnumProperty(name="Bank", items=SHAPES)

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Make a curve the active object")
        return context.active_object is not None and context.active_object.type == "CURVE"

    def run(self, context: Context) -> None:
        leave_edit_mode()
        terrains = [obj for obj in context.selected_objects if can_be_ground(obj) and is_local(obj)]
        self.present(context, [lake_from_curve(context.active_object, terrains, SHAPE_PRESETS[self.shape])])


class WATER_OT_add_island(LakeAction, bpy.types.Operator):
    """Add an island at the 3D cursor, or where the lake has most room"""

    bl_idname = "water.add_island"
    bl_label = "Add Island"

    size: FloatProperty(
        name="Size",
        description="Share of the open water there",
        default=0.38,
        min=0.01,
        max=2,
        subtype="FACTOR",
    )
    seed: seed()

    def change(self, context: Context, lake: Lake) -> None:
        centre, room = open_water(lake, context.scene.cursor.location)
        add_island(lake, centre + blob(room * self.size, self.seed + len(lake.rings()), count=9))


class WATER_OT_add_exclusion(Action, bpy.types.Operator):
    """Add a box that holds no water, such as a dry dock, at the 3D cursor"""

    bl_idname = "water.add_exclusion"
    bl_label = "Add Exclusion Volume"

    size: metres("Size", 8, 0.01, 10_000)

    def run(self, context: Context) -> None:
        leave_edit_mode()
        centre = context.scene.cursor.location.copy()
        if lake := current(Lake, context):
            centre.z = lake.level
        select_only([add_exclusion(context.scene, centre, [self.size * units_per_metre()] * 3)])


class WATER_OT_make_editable(Action, bpy.types.Operator):
    """Turn the selected imported water into lakes and rivers with the same level and look"""

    bl_idname = "water.make_editable"
    bl_label = "Make Editable"

    follow_terrain: BoolProperty(
        name="Follow Terrain",
        description="Put the shore where the ground leaves the water, not at the sheet's edge",
    )

    def run(self, context: Context) -> None:
        leave_edit_mode()
        report = Report()
        with keeping_flows(context.scene):
            made = make_editable(chosen_objects(context), report, self.follow_terrain, carry_motion)
        self.present(context, made, report)


class WATER_OT_paste_from_unreal(Action, bpy.types.Operator):
    """Make lakes and rivers of the spline actors that were copied in Unreal Engine"""

    bl_idname = "water.paste_from_unreal"
    bl_label = "Paste from Unreal"
    bl_options = {"UNDO"}

    def run(self, context: Context) -> None:
        leave_edit_mode()
        report = Report()
        lakes = paste_lakes(context.window_manager.clipboard, active_collection(), report)
        self.present(context, lakes, report)
        self.bring_into_view(context, [lake.surface for lake in lakes])


CLASSES = (
    WATER_OT_add_terrain,
    WATER_OT_add_lake,
    WATER_OT_lake_from_curve,
    WATER_OT_add_island,
    WATER_OT_add_exclusion,
    WATER_OT_make_editable,
    WATER_OT_paste_from_unreal,
)
