"""The Plants panel and its buttons."""

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Object, UILayout

from ...model import UsageError
from ..bodies.plants import beds, sowing
from ..bodies.plants.scatter_nodes import SCATTER
from ..data.compat import modifier_input_property
from ..data.objects import leave_edit_mode
from ..nodes.modifiers import modifier_of
from ..water import bodies_in, role_of, with_role
from ..water.door import COLLECTION
from ..water.roles import GROUND, has_shape
from .registering import registration
from .sidebar import PANEL_ORDER, SettingsPanel
from .stepped import QuickOperator, chosen_objects


def _chosen_ground(context: Context) -> list[Object]:
    """The selected ground, or that of the selected water or plants, or else the scene's terrain."""
    chosen = chosen_objects(context)
    bodies = bodies_in(chosen)
    meshes = [obj for obj in chosen if has_shape(obj) and not bodies_in([obj])]
    found = [obj for obj in meshes if role_of(obj) == GROUND or (not role_of(obj) and obj.type == "MESH")]
    found += [ground for bed in filter(None, map(beds.bed_of, chosen)) for ground in beds.grounds_of(bed)]
    found = found or [terrain for body in bodies for terrain in body.terrains]
    found = found or [obj for obj in with_role(context.scene.objects, GROUND) if obj.visible_get()]
    if not found:
        raise UsageError("select the ground that the plants are to grow on")
    return list(dict.fromkeys(found))


def _collection_names() -> list[str]:
    return [collection.name for collection in bpy.data.collections if COLLECTION not in collection]


class WATER_OT_scatter(QuickOperator, bpy.types.Operator):
    """Give the selected ground grass, reeds and pebbles. They follow the water, and thin out far away"""

    bl_idname = "water.scatter"
    bl_label = "Add Plants"

    collection: StringProperty(
        name="Collection",
        description="Strew its objects, in place of our own grass, reeds and pebbles",
        search=lambda operator, context, typed: _collection_names(),
        options={"SKIP_SAVE"},
    )
    amount: FloatProperty(name="Amount", default=1, min=0, max=20, soft_max=4, options={"SKIP_SAVE"})
    seed: IntProperty(name="Seed", description="Another number gives them other places", min=0, max=10_000)

    def run(self, context: Context) -> None:
        collection: bpy.types.Collection | None = bpy.data.collections.get(self.collection)
        if self.collection and not collection:
            raise UsageError(f"the file has no collection named {self.collection!r}")
        leave_edit_mode()
        given = [name for name in ("amount", "seed") if self.properties.is_property_set(name)]
        chosen = {name: getattr(self, name) for name in given}
        sowing.scatter(context.scene, _chosen_ground(context), collection, **chosen)


class WATER_OT_remove_plants(QuickOperator, bpy.types.Operator):
    """Remove the plants that were added to the selected ground"""

    bl_idname = "water.remove_plants"
    bl_label = "Remove Plants"

    def run(self, context: Context) -> None:
        leave_edit_mode()
        grounds = set(_chosen_ground(context))
        chosen = [bed for bed in beds.beds_in(context.scene) if grounds.intersection(beds.grounds_of(bed))]
        for kept in sorted(obj.name for obj in sowing.remove_plants(context.scene, chosen)):
            self.report({"WARNING"}, f"{kept} stays, since you have changed it; delete it to start afresh")


class WATER_MT_plant_collections(bpy.types.Menu):
    bl_label = "Strew a Collection"
    bl_options = {"SEARCH_ON_KEY_PRESS"}

    def draw(self, context: Context) -> None:
        for name in _collection_names():
            self.layout.operator("water.scatter", text=name, translate=False).collection = name


class WATER_PT_plants(SettingsPanel, bpy.types.Panel):
    bl_label = "Plants"
    bl_order = PANEL_ORDER.index("plants")

    def fill(self, layout: UILayout, context: Context) -> None:
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("water.scatter", icon="OUTLINER_OB_CURVES")
        row.operator("water.remove_plants", text="", icon="X")
        column.menu("WATER_MT_plant_collections", icon="OUTLINER_COLLECTION")
        for obj in beds.plants_in(context.scene):
            if obj.visible_get():
                column = layout.column(align=True)
                column.label(text=obj.name, translate=False)
                for name in ("Amount", "Size"):
                    column.prop(*modifier_input_property(modifier_of(obj, SCATTER), name), text=name)


register, unregister = registration(
    (WATER_OT_scatter, WATER_OT_remove_plants, WATER_MT_plant_collections, WATER_PT_plants)
)
