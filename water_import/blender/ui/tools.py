"""The Water tab's operators."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Material, Object
from bpy_extras.io_utils import ExportHelper

from ...model import Steps, WaterError, tags
from ...model.summary import counted
from ..bodies import looks, measuring
from ..building import collections
from ..data.objects import require_local
from ..materials.library import set_raytraced, water_materials
from ..shots import assets, mask
from ..shots.framing import frame_in_views
from ..shots.sky import follow_place
from ..water import WaterBody, surface_of
from ..water.roles import has_shape
from .registering import registration
from .stepped import QuickOperator, SteppedOperator, chosen_objects


def _active_materials(context: Context) -> list[Material]:
    obj = surface_of(context.object)
    return water_materials(obj) if obj and obj.type == "MESH" else []


def has_active_water(cls: Any, context: Context) -> bool:
    cls.poll_message_set("Make a water surface the active object, in Object Mode")
    return context.mode == "OBJECT" and bool(_active_materials(context) or WaterBody.of(context.object))


def _selected_meshes(context: Context) -> list[Object]:
    return [obj for obj in dict.fromkeys(map(surface_of, chosen_objects(context))) if obj.type == "MESH"]


class WATER_OT_measure_depth(SteppedOperator, bpy.types.Operator):
    """Take the active water's depth from the other selected meshes, and put foam around them"""

    bl_idname = "water.measure_depth"
    bl_label = "Measure Depth"
    bl_options = {"REGISTER", "UNDO"}

    spacing: FloatProperty(
        name="Spacing", description="Metres between vertices at the meshes", default=0.3, min=0.01
    )
    foam: FloatProperty(name="Foam", default=0.8, min=0, max=1, subtype="FACTOR")

    poll = classmethod(has_active_water)

    def steps(self, context: Context) -> Steps[Any]:
        solids = [obj for obj in context.selected_objects if has_shape(obj) and not WaterBody.of(obj)]
        body = WaterBody.of(context.object)
        if not solids or not body:
            raise WaterError("select the rocks, quays or terrain first, and the water last")
        return measuring.measure_depth(body, solids, self.spacing, self.foam)

    def done(self, context: Context, result: Any) -> None:
        self.report({"INFO"}, f"Measured at {counted(result, 'vertex', 'vertices')}")


class WATER_OT_apply_look(QuickOperator, bpy.types.Operator):
    """Make the selected meshes water with this look"""

    bl_idname = "water.apply_look"
    bl_label = "Apply Look"

    look: StringProperty(
        name="Look",
        description="By default, the active object's",
        search=lambda operator, context, typed: looks.look_names(),
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select meshes, in Object Mode")
        return context.mode == "OBJECT" and bool(_selected_meshes(context))

    def run(self, context: Context) -> None:
        meshes = _selected_meshes(context)
        if not self.look:
            own = water_materials(context.object) if context.object else []
            self.look = own[0].name if own else looks.look_names()[0]
            meshes = [obj for obj in meshes if not (own and obj == context.object)]
        looks.apply_look(meshes, self.look)


class WATER_OT_toggle_raytracing(QuickOperator, bpy.types.Operator):
    """Let EEVEE reflect land and objects in this water. Shallows get some grain"""

    bl_idname = "water.toggle_raytracing"
    bl_label = "Ray-Traced Reflections"

    poll = classmethod(has_active_water)

    def run(self, context: Context) -> None:
        require_local(*_active_materials(context))
        for material in _active_materials(context):
            set_raytraced(material, context.scene, material.surface_render_method == "BLENDED")


class WATER_OT_add_mask_pass(QuickOperator, bpy.types.Operator):
    """Add a render pass that is white on water, for compositing"""

    bl_idname = "water.add_mask_pass"
    bl_label = "Add Water Mask Pass"

    def run(self, context: Context) -> None:
        mask.add_mask_pass(context.scene, context.view_layer)
        self.report({"INFO"}, f"The Render Layers node now has the output {mask.PASS_NAME}")


class WATER_OT_switch_lod(QuickOperator, bpy.types.Operator):
    """Show this level of detail, of water imported with All LODs"""

    bl_idname = "water.switch_lod"
    bl_label = "Switch LOD"

    lod: IntProperty(name="LOD", min=0)

    def run(self, context: Context) -> None:
        if not collections.lods(context.scene):
            raise WaterError("there is only one level of detail; import with All LODs")
        collections.switch_lod(context.scene, self.lod)


class WATER_OT_show_world(QuickOperator, bpy.types.Operator):
    """Show this imported world and hide the others"""

    bl_idname = "water.show_world"
    bl_label = "Show World"

    world: StringProperty(name="World", description="The name of its collection")

    def run(self, context: Context) -> None:
        world = next((c for c in collections.world_collections(context.scene) if c.name == self.world), None)
        if world is None:
            raise WaterError(f"the scene has no imported world named {self.world!r}")
        collections.show_only_world(context.scene, world)
        follow_place(context.scene)
        context.view_layer.update()
        shown = [obj for obj in world.all_objects if obj.visible_get() and obj.get(tags.HELPER) != "horizon"]
        frame_in_views(shown, [context.screen] if context.screen else [])


class WATER_OT_save_looks(SteppedOperator, bpy.types.Operator, ExportHelper):
    """Save this file's looks as assets with previews, and add their folder to the asset libraries"""

    bl_idname = "water.save_looks"
    bl_label = "Save Looks as Assets"

    filename_ext = ".blend"
    filter_glob: StringProperty(default="*.blend", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Any:
        self.filepath: str = self.filepath or "Water Looks.blend"
        return ExportHelper.invoke(self, context, event)

    def steps(self, context: Context) -> Steps[Any]:
        return assets.save_library(Path(bpy.path.abspath(self.filepath)).absolute())

    def done(self, context: Context, result: Any) -> None:
        self.report({"INFO"}, f"Saved {counted(result, 'look')}")


register, unregister = registration(
    (
        WATER_OT_measure_depth,
        WATER_OT_apply_look,
        WATER_OT_toggle_raytracing,
        WATER_OT_add_mask_pass,
        WATER_OT_switch_lod,
        WATER_OT_show_world,
        WATER_OT_save_looks,
    )
)
