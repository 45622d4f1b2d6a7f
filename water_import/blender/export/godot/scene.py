"""Put the scene together: an area for each body, with its surface and navigation, and the land."""

import math
from collections.abc import Mapping
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ....model import Array, Mesh, Progress, Steps, WaterError, tags
from ....model.source import within
from ....simulate.waves import Waves
from ....storage.png import encode_png
from ....storage.writing import Output
from ...bodies.drawn.physics import NAVIGATION_DEFAULTS, SHEET
from ...data.objects import rendered, world_bounds, world_mesh
from ...data.timeline import switched_off
from ...materials.shared.tiles import flow_tile
from ...simulation.reading import current_water
from ...simulation.wake_nodes import all_wake_modifiers
from ...water import SceneWater, WaterBody, units_per_metre, with_role
from ..heightmaps import carved
from .land import write_ground, write_scenery
from .navigation import LAND, navigation_sheets
from .preview import preview_text
from .surfaces import SurfaceWriter, wave_table
from .text import Code, SceneText, import_settings, numbers, on_godot_axes, transform
from .volumes import prisms, still_customs, still_water

_SHIPPED = Path(__file__).with_name("files")
#: Lossless, and left so when Godot sees it used in 3D: compression would bend the slopes.
_PATTERN_IMPORT = {"compress/mode": 0, "mipmaps/generate": True, "detect_3d/compress_to": 0}
#: How much larger than a fall or a strip of foam its area is, in metres.
_VEIL_MARGIN = 0.1


def write_godot(output: Output, simplify: bool = True) -> Steps[None]:
    """Write the .tscn, and a folder beside it. The scene stays as it is."""
    parts = SceneWater.of(bpy.context.scene)
    for body in parts.bodies:
        body.check()
    wakes = [modifier for obj in parts.surfaces for modifier in all_wake_modifiers(obj)]
    with carved(parts.ground), switched_off(wakes):
        yield from _Writer(output, parts, simplify).write()


class _Writer:
    def __init__(self, output: Output, parts: SceneWater, simplify: bool) -> None:
        self.output, self.parts, self.simplify = output, parts, simplify
        self.folder = output.file.with_name(f"{output.path.stem}_files")
        self.text = SceneText()
        self.sheets = {WaterBody.of(obj): obj for obj in with_role(bpy.context.scene.objects, SHEET)}

    def write(self) -> Steps[None]:
        parts, bodies = self.parts, self.parts.bodies
        costs = [self._navigation_facts(body) for body in bodies]
        yield Progress(0, "Reading the water")
        surfaces = current_water(unit=units_per_metre()).water.surfaces
        volumes = (world_mesh(obj, unit=units_per_metre()) for obj in parts.exclusions)
        exclusions = [mesh for mesh in volumes if len(mesh.triangles)]
        self._write_shipped()
        own = {
            "script": self.text.file("Script", "water.gd"),
            "preview": self.text.file("PackedScene", "preview.tscn"),
            "exclusions": [self.text.mesh(mesh.positions, mesh.triangles) for mesh in exclusions],
        }
        self.text.node(self.output.path.stem, "Node3D", None, own)
        # The script finds the ground by its name, so no body may take that.
        group = self.text.node("Bodies", "Node3D", ".", {})

        drawing = SurfaceWriter(self.text, bodies, self.simplify)
        stills: dict[int, Mesh] = {}
        areas: dict[int, tuple[str, Array]] = {}
        for number in sorted(range(len(bodies)), key=lambda number: bodies[number].precedence):
            share = 0.1 + 0.4 * len(areas) / len(bodies), 0.1 + 0.4 * (len(areas) + 1) / len(bodies)
            still, waves = yield from within(still_water(surfaces, number, self.simplify), share[0], share[0])
            meshes = yield from within(drawing.meshes(bodies[number], surfaces.bodies[number].waves), *share)
            steps = self._add_area(group, bodies[number], still, waves, meshes)
            areas[number] = yield from within(steps, share[1], share[1])
            if len(still.triangles):
                stills[number] = still

        ground: list[Mesh] = []
        if parts.ground:
            waters = list(stills.values()) if self.simplify else None
            ground = yield from within(
                write_ground(self.folder / "ground.glb", parts.ground, waters), 0.5, 0.8
            )
            self.text.node("Ground", None, ".", {}, instance=self.text.file("PackedScene", "ground.glb"))
        if scenery := _scenery(parts):
            yield Progress(0.8, "Writing scenery")
            write_scenery(self.folder / "scenery.glb", scenery)
            self.text.node("Scenery", None, ".", {}, instance=self.text.file("PackedScene", "scenery.glb"))

        swum = {number: still for number, still in stills.items() if not bodies[number].is_veil}
        sheets = navigation_sheets(swum, ground, exclusions, [body.priority for body in bodies])
        for number, sheet in (yield from within(sheets, 0.9, 1)).items():
            if number == LAND:
                self._add_navigation(".", np.zeros(3), sheet, {"nav_area": "Land", "nav_cost": 1.0})
            else:
                self._add_navigation(*areas[number], sheet, costs[number])
        self.output.file.write_bytes(self.text.encoded(self.output.claim(self.folder).name))

    def _write_shipped(self) -> None:
        self.folder.mkdir(exist_ok=True)
        surfaces = self.parts.surfaces
        bounds = world_bounds(surfaces) / units_per_metre() if surfaces else np.eye(2, 3)
        contents = {
            **{file.name: file.read_bytes() for file in _SHIPPED.glob("*.gd*")},
            "ripples.png": encode_png(np.asarray(flow_tile().content)),
            "ripples.png.import": import_settings("texture", _PATTERN_IMPORT),
            "preview.tscn": preview_text(bpy.context.scene, bounds).encoded(),
        }
        for name, content in contents.items():
            (self.folder / name).write_bytes(content)

    def _add_area(
        self, parent: str, body: WaterBody, still: Mesh, waves: Waves | None, meshes: list[Code]
    ) -> Steps[tuple[str, Array]]:
        """Returns its path and its place. Its meshes are in the scene's coordinates, like the waves."""
        text, bounds = self.text, world_bounds([body.surface]) / units_per_metre()
        origin, has_water = bounds.mean(axis=0), len(still.triangles) > 0
        facts = {
            **{name: str(body.surface[name]) for name in (tags.KIND, tags.ID) if name in body.surface},
            "is_overlay": body.is_veil,
            "still_water": text.mesh(still.positions, still.triangles, still_customs(still))
            if has_water
            else None,
            **wave_table(waves),
        }
        placed = {"transform": transform(origin), **_metadata(facts)}
        area = text.node(body.name, "Area3D", parent, placed, groups=["water"])
        for mesh in meshes:
            shown = {"transform": transform(-origin), "cast_shadow": 0, "mesh": mesh}
            text.node("Surface", "MeshInstance3D", area, shown)
        shapes = []
        if body.is_veil:
            size = np.abs(on_godot_axes(bounds[1] - bounds[0])) + 2 * _VEIL_MARGIN
            shapes.append(text.resource("BoxShape3D", {"size": numbers("Vector3", size)}))
        elif has_water:
            for corners in (yield from prisms(still, body.max_wave_height / units_per_metre())):
                points = numbers("PackedVector3Array", on_godot_axes(corners - origin).round(3))
                shapes.append(text.resource("ConvexPolygonShape3D", {"points": points}))
        for number, shape in enumerate(shapes):
            text.node(f"Shape{number}", "CollisionShape3D", area, {"shape": shape})
        return area, origin

    def _navigation_facts(self, body: WaterBody) -> dict[str, object]:
        """Those of its navigation sheet, or else the custom properties of its surface."""
        holder = self.sheets.get(body, body.surface)
        area, cost = (holder.get(name, default) for name, default in NAVIGATION_DEFAULTS.items())
        if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
            raise WaterError(f"nav_cost must be a number from 0 up, not {cost!r}", place=holder.name)
        return {"nav_area": str(area), "nav_cost": float(cost)}

    def _add_navigation(self, parent: str, origin: Array, sheet: Mesh, facts: Mapping[str, object]) -> None:
        polygons = ", ".join(["PackedInt32Array(%d, %d, %d)"] * len(sheet.triangles))
        mesh = {
            "vertices": numbers("PackedVector3Array", on_godot_axes(sheet.positions)),
            "polygons": Code(f"[{polygons % tuple(sheet.triangles[:, ::-1].ravel().tolist())}]"),
        }
        region = {
            "transform": transform(-origin),
            "navigation_mesh": self.text.resource("NavigationMesh", mesh),
            "travel_cost": facts["nav_cost"],
            "metadata/nav_area": facts["nav_area"],
        }
        self.text.node("Navigation", "NavigationRegion3D", parent, region)


def _metadata(facts: Mapping[str, object]) -> dict[str, object]:
    return {f"metadata/{name}": value for name, value in facts.items()}


def _scenery(parts: SceneWater) -> list[Object]:
    found = set(rendered(with_role(bpy.context.scene.objects, "scenery"))) - set(parts.objects)
    return sorted((obj for obj in found if obj.type == "MESH"), key=lambda obj: obj.name_full)
