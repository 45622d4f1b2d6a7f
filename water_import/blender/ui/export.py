"""Operators that export water for game engines."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event
from bpy_extras.io_utils import ExportHelper

from ...model import Steps, WaterError
from ...storage.paths import check_extension, safe_name
from ...storage.writing import Output, staged
from ..bodies.drawn import DrawnBody
from ..data.objects import in_object_mode
from ..export import engines, write_godot
from ..export.heightmaps import MOST_PIXELS, export_maps
from ..water import SceneWater
from .drawn.base import BodyAction, current_body
from .registering import registration
from .stepped import SteppedOperator

_ENGINES = [(".fbx", "Unreal (.fbx)", ""), (".glb", "Godot (.glb)", "")]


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
    filter_glob: StringProperty(default="*.fbx;*.glb", options={"HIDDEN"})
    engine: EnumProperty(name="Engine", items=_ENGINES)

    @property
    def filename_ext(self) -> str:
        return self.engine


class WATER_OT_export_collision(_EngineExport):
    """Export the water's surface and convex hulls under the names that the engine expects"""

    bl_idname = "water.export_collision"
    bl_label = "Export Collision"

    def change(self, context: Context, body: DrawnBody) -> None:
        self.tell(engines.export_collision(body, self.path))


class WATER_OT_export_navigation(_EngineExport):
    """Export the water's navigation sheet with its area class"""

    bl_idname = "water.export_navigation"
    bl_label = "Export Navigation"

    as_hulls: BoolProperty(name="Shifted Hulls", description="Add the hulls, lowered by the highest wave")

    def change(self, context: Context, body: DrawnBody) -> None:
        self.tell(engines.export_navigation(body, self.path, self.as_hulls))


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
    simplify: BoolProperty(
        name="Simplify", description="Leave out vertices that the water and ground do not need", default=True
    )

    def invoke(self, context: Context, event: Event) -> Any:
        return ExportHelper.invoke(self, context, event)

    def steps(self, context: Context) -> Steps[Output]:
        check_extension(self.path, ["tscn"])
        if not SceneWater.of(context.scene).bodies:
            raise WaterError("the scene has no visible water")
        with staged(self.path) as output, in_object_mode():
            yield from write_godot(output, self.simplify)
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
