"""Operators that export water for game engines."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event
from bpy_extras.io_utils import ExportHelper

from ...model import Steps, WaterError, finish
from ...model.output import OutputSettings
from ...model.settings import declared_settings
from ...storage.paths import check_extension, safe_name
from ...storage.writing import Output, staged
from ..bodies.drawn import DrawnBody
from ..data.objects import in_object_mode
from ..data.settings import property_for
from ..export import engines, write_godot
from ..export.godot import write_godot_body
from ..export.heightmaps import MOST_PIXELS, export_maps
from ..upkeep import catch_up
from ..water import SceneWater
from .drawn.base import BodyAction, current_body
from .registering import registration
from .stepped import SteppedOperator

_SETTINGS = declared_settings(OutputSettings)
_ENGINES = [
    (".fbx", "Unreal (.fbx)", ""),
    (".tscn", "Godot (.tscn)", "A scene of this water, with its area and navigation"),
]


class _Saving:
    bl_options: Any = set()

    @property
    def path(self: Any) -> Path:
        path = Path(bpy.path.abspath(self.filepath))
        if not path.stem or path.is_dir():
            raise WaterError("give the file a name")
        return path if path.suffix else path.with_suffix(self.filename_ext)

    def tell(self: Any, output: Output) -> None:
        for note in output.notes:
            self.report({"WARNING"}, note)
        self.report({"INFO"}, f"Wrote {output.path.name} and the files that go with it")


class _Export(_Saving, BodyAction, bpy.types.Operator, ExportHelper):
    def invoke(self, context: Context, event: Event) -> Any:
        body = current_body(context)
        self.filepath: str = self.filepath or safe_name(body.name if body else "Water")
        return ExportHelper.invoke(self, context, event)


class _EngineExport(_Export):
    filter_glob: StringProperty(default="*.fbx;*.tscn", options={"HIDDEN"})
    engine: EnumProperty(name="Engine", items=_ENGINES)

    @property
    def filename_ext(self) -> str:
        return self.engine

    def change(self, context: Context, body: DrawnBody) -> None:
        check_extension(self.path, ["fbx", "tscn"])
        if self.path.suffix.lower() == ".fbx":
            output = self.for_unreal(body)
        else:
            with staged(self.path) as output, in_object_mode():
                catch_up(context.scene)
                finish(write_godot_body(output, body))
        self.tell(output)

    def for_unreal(self, body: DrawnBody) -> Output:
        raise NotImplementedError


class WATER_OT_export_collision(_EngineExport):
    """Export the water's surface and convex hulls under the names that the engine expects"""

    bl_idname = "water.export_collision"
    bl_label = "Export Collision"

    def for_unreal(self, body: DrawnBody) -> Output:
        return engines.export_collision(body, self.path)


class WATER_OT_export_navigation(_EngineExport):
    """Export the water's navigation sheet with its area class"""

    bl_idname = "water.export_navigation"
    bl_label = "Export Navigation"

    as_hulls: BoolProperty(
        name="Shifted Hulls", description="For Unreal, add the hulls, lowered by the highest wave"
    )

    def for_unreal(self, body: DrawnBody) -> Output:
        return engines.export_navigation(body, self.path, self.as_hulls)


class WATER_OT_export_heightmap(_Export):
    """Export the carved terrain as a 16-bit heightmap, with a weightmap for each layer"""

    bl_idname = "water.export_heightmap"
    bl_label = "Export Heightmap"

    filename_ext = ".png"
    filter_glob: StringProperty(default="*.png", options={"HIDDEN"})
    terrain: StringProperty(description="By default the water's first", options={"HIDDEN", "SKIP_SAVE"})
    pixels: IntProperty(
        name="Pixels", description="Along the longer side; 0 gives one a vertex", min=0, max=MOST_PIXELS
    )
    for_unreal: BoolProperty(
        name="For Unreal",
        description="Round the size up to one that a landscape accepts, and write 8-bit weightmaps",
    )

    def change(self, context: Context, body: DrawnBody) -> None:
        terrains = [obj for obj in body.terrains if self.terrain in ("", obj.name)]
        if not terrains:
            raise WaterError("has no such terrain", place=body.name)
        check_extension(self.path, ["png"])
        self.tell(export_maps(terrains[0], self.path, self.pixels, self.for_unreal))


class EXPORT_SCENE_OT_water_godot(_Saving, SteppedOperator, bpy.types.Operator, ExportHelper):
    """Export all visible water, with its ground and scenery, as a scene for Godot"""

    bl_idname = "export_scene.water_godot"
    bl_label = "Export for Godot"

    filename_ext = ".tscn"
    filter_glob: StringProperty(default="*.tscn", options={"HIDDEN"})
    simplify: property_for(_SETTINGS["simplify"])
    include: property_for(_SETTINGS["include"], default=set(), options={"ENUM_FLAG"})

    def invoke(self, context: Context, event: Event) -> Any:
        return ExportHelper.invoke(self, context, event)

    def steps(self, context: Context) -> Steps[Output]:
        check_extension(self.path, ["tscn"])
        if not SceneWater.of(context.scene).bodies:
            raise WaterError("the scene has no visible water")
        with staged(self.path) as output, in_object_mode():
            catch_up(context.scene)
            yield from write_godot(output, self.simplify, self.include)
        return output

    def done(self, context: Context, result: Output) -> None:
        self.tell(result)


_CLASSES = (
    WATER_OT_export_collision,
    WATER_OT_export_navigation,
    WATER_OT_export_heightmap,
    EXPORT_SCENE_OT_water_godot,
)


def _draw_in_menu(menu: bpy.types.Menu, context: Context) -> None:
    menu.layout.operator(EXPORT_SCENE_OT_water_godot.bl_idname, text="Water for Godot (.tscn)")


register, unregister = registration(_CLASSES, menus={bpy.types.TOPBAR_MT_file_export: _draw_in_menu})
