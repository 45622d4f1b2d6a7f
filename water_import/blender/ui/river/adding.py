"""Operators that make rivers."""

import bpy
import numpy as np
from bpy.props import FloatProperty
from bpy.types import Context

from ....model import Array
from ....model.river import DEPTH, LEAST_DEPTH, LEAST_WIDTH, SPEED, WIDTH, Channel, RiverSettings
from ...bodies.drawn.terrain import terrains_under
from ...bodies.river import River, add_river, river_from_curve
from ...bodies.river.joining import joined_water
from ...bodies.river.sketch import course_along, smooth_path, valley_to
from ...data.objects import active_collection, is_local, leave_edit_mode
from ...water import can_be_ground, units_per_metre
from ..drawn.base import Action, metres, seed
from ..drawn.drawing import Drawing

#: Of a river that we lay out. One on the artist's own curve follows that exactly.
_UNEVENNESS = 0.5


class _NewRiver(Action):
    width: metres("Width", WIDTH, LEAST_WIDTH, 10_000)
    depth: metres("Depth", DEPTH, LEAST_DEPTH, 300)
    speed: FloatProperty(
        name="Speed (m/s)", description="The mean at the source", default=SPEED, min=0, max=100
    )

    def add_along(self, context: Context, stroke: Array, seed: int = 0) -> River:
        terrains = terrains_under(context.scene, stroke[:, :2]) if len(stroke) else []
        course = course_along(stroke, terrains, self.width, self.depth, seed)
        river = add_river(
            course,
            active_collection(),
            terrains,
            RiverSettings(Channel(speed=self.speed, unevenness=_UNEVENNESS)),
        )
        self.present(context, [river])
        return river


class WATER_OT_add_river(_NewRiver, bpy.types.Operator):
    """Add a river that runs down the terrain to the 3D cursor, or into the lake there"""

    bl_idname = "water.add_river"
    bl_label = "Add River"

    length: metres("Length", 185, 1, 50_000)
    seed: seed()

    def run(self, context: Context) -> None:
        leave_edit_mode()
        context.evaluated_depsgraph_get()
        mouth, metre = np.array(context.scene.cursor.location[:], float), units_per_metre()
        terrains = terrains_under(
            context.scene, mouth[:2] + np.array([[-0.25], [0.25]]) * self.length * metre
        )
        stroke = valley_to(mouth, self.length * metre, self.width * metre, terrains, self.seed)
        river = self.add_along(context, stroke, self.seed)
        self.bring_into_view(context, [river.surface, *joined_water(river)])


class WATER_OT_draw_river(Drawing, _NewRiver, bpy.types.Operator):
    """Draw a river on the ground: drag along it, or click its points. It runs from the higher end"""

    bl_idname = "water.draw_river"
    bl_label = "Draw River"
    hint, is_loop = "Drag along the river, or click points and press Enter", False

    def run(self, context: Context) -> None:
        self.add_along(context, smooth_path(self.stroke) if len(self.stroke) > 1 else self.stroke)


class WATER_OT_river_from_curve(_NewRiver, bpy.types.Operator):
    """Make the active curve a river, from its first point on, and carve it into the selected meshes"""

    bl_idname = "water.river_from_curve"
    bl_label = "River from Curve"

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Make a curve the active object")
        return context.active_object is not None and context.active_object.type == "CURVE"

    def run(self, context: Context) -> None:
        leave_edit_mode()
        terrains = [obj for obj in context.selected_objects if can_be_ground(obj) and is_local(obj)]
        river = river_from_curve(
            context.active_object,
            terrains,
            RiverSettings(Channel(speed=self.speed)),
            width=self.width,
            depth=self.depth,
        )
        self.present(context, [river])


CLASSES = (WATER_OT_add_river, WATER_OT_draw_river, WATER_OT_river_from_curve)
