"""Operators that change a river."""

import bpy
import numpy as np
from bpy.props import FloatProperty
from bpy.types import Context

from ....model import tags
from ...bodies.river import River, rocks
from ...bodies.river.authoring import add_marker
from ...bodies.river.refining import refine_terrains
from ...bodies.river.sketch import lay_on_ground
from ...data.objects import is_local, select_only
from ...water import role_of
from ...water.roles import has_shape
from ..drawn.base import BodyAction, metres, seed


class RiverAction(BodyAction):
    kind = River


class WATER_OT_lay_river(RiverAction, bpy.types.Operator):
    """Give the river new points that lie just under its terrain"""

    bl_idname = "water.lay_river"
    bl_label = "Lay on Ground"

    def change(self, context: Context, river: River) -> None:
        lay_on_ground(river)


class WATER_OT_refine_terrain(RiverAction, bpy.types.Operator):
    """Subdivide the terrain along the river, until it can show the bed"""

    bl_idname = "water.refine_terrain"
    bl_label = "Refine Terrain"

    def change(self, context: Context, river: River) -> None:
        self.report({"INFO"}, f"Vertices added: {refine_terrains(river):,}")


class WATER_OT_add_speed_marker(RiverAction, bpy.types.Operator):
    """Add an arrow on the river, nearest to the 3D cursor. Scale it to set the speed there"""

    bl_idname = "water.add_speed_marker"
    bl_label = "Add Speed Marker"

    def change(self, context: Context, river: River) -> None:
        line = river.valid_line()
        place = np.hypot(*(line.points - context.scene.cursor.location)[:, :2].T).argmin()
        # A marker gives the speed before the slope has had its effect.
        speed = (
            line.discharges[place]
            * 1.5
            / (line.drawn_widths[place] / river.units_per_metre * line.drawn_depths[place])
        )
        marker = add_marker(river, line.points[place], np.gradient(line.points, axis=0)[place], speed or 0.1)
        context.view_layer.update()
        select_only([marker] if marker.visible_get() else [])


class WATER_OT_add_rocks(RiverAction, bpy.types.Operator):
    """Strew boulders along the river, in place of those that it has, and lead its flow round them"""

    bl_idname = "water.add_rocks"
    bl_label = "Add Rocks"

    density: FloatProperty(name="Rocks in 100 m", default=220, min=1, max=5000, precision=0, step=1000)
    size: metres("Size", 1.5, 0.05, 100)
    seed: seed()

    def change(self, context: Context, river: River) -> None:
        width = river.valid_line().widths.mean() / river.units_per_metre
        new = rocks.add_rocks(river, self.density, self.size, self.seed)
        for kept in (obj for obj in river.helpers(tags.ROCKS) if obj != new):
            self.report(
                {"WARNING"}, f"{kept.name} stays, since you have changed it; delete it to start afresh"
            )
        if not river.channel.cell:
            # A boulder's wake is narrower than the usual cell.
            river.water_inputs.change(cell=min(self.size / 5, width / 10))
        rocks.bake_rocks(river)


class WATER_OT_bake_rocks(RiverAction, bpy.types.Operator):
    """Lead the flow round the ground that stands in the river. The selected meshes become such ground"""

    bl_idname = "water.bake_rocks"
    bl_label = "Bake Rocks"

    def change(self, context: Context, river: River) -> None:
        chosen = [
            obj for obj in context.selected_objects if has_shape(obj) and not role_of(obj) and is_local(obj)
        ]
        rocks.bake_rocks(river, chosen)
        for obj in chosen:
            obj[tags.GROUND] = True


CLASSES = (
    WATER_OT_lay_river,
    WATER_OT_refine_terrain,
    WATER_OT_add_speed_marker,
    WATER_OT_add_rocks,
    WATER_OT_bake_rocks,
)
