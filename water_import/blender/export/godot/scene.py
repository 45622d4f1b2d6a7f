"""Put the scene together: an area for each body, with its surface and navigation, and the land."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ....geometry.boxes import box_around
from ....model import Array, Mesh, Progress, Steps, WaterError, tags
from ....model.source import within
from ....simulate.waves import Waves
from ....storage.png import encode_png
from ....storage.writing import Output
from ...bodies.drawn import DrawnBody
from ...bodies.drawn.physics import NAVIGATION_DEFAULTS, SHEET
from ...data.objects import rendered, world_bounds
from ...materials.shared.tiles import flow_tile
from ...simulation.reading import current_water
from ...water import SceneWater, WaterBody, stack, units_per_metre, with_role
from ..copies import is_extra, is_wanted
from ..heightmaps import carved
from ..navigation import LAND, exclusion_meshes, lone_sheet, navigation_sheets
from .land import write_ground, write_scenery
from .preview import preview_text
from .surfaces import SurfaceWriter, wave_table
from .text import Code, SceneText, import_settings, numbers, on_godot_axes, transform
from .volumes import convex_solids, still_customs, still_water

_SHIPPED = Path(__file__).with_name("files")
#: Lossless, and left so when Godot sees it used in 3D: compression would bend the slopes.
_PATTERN_IMPORT = {"compress/mode": 0, "mipmaps/generate": True, "detect_3d/compress_to": 0}
#: How much larger than a fall or a strip of foam its area is, in metres.
_VEIL_MARGIN = 0.1


def write_godot(output: Output, simplify: bool = True, include: Collection[str] = ()) -> Steps[None]:
    """Write all visible water with its land as a .tscn, and a folder beside it. The scene stays as it is."""
    parts = SceneWater.of(bpy.context.scene)
    bodies = [body for body in parts.bodies if is_wanted(body.surface, include)]
    writer = _Writer(output, parts, simplify)
    with carved(parts.ground):
        yield from within(writer.add_water(bodies), 0, 0.4)
        ground = yield from within(writer.add_ground(), 0.4, 0.6)
    extras = [obj for obj in rendered(parts.scene.objects) if is_extra(obj) and is_wanted(obj, include)]
    yield from within(writer.add_scenery([*parts.scenery, *extras]), 0.6, 0.85)
    swum = {number: still for number, still in writer.stills.items() if not parts.bodies[number].is_veil}
    sheets = navigation_sheets(swum, ground, writer.exclusions, [body.priority for body in parts.bodies])
    writer.finish((yield from within(sheets, 0.85, 1)))


def write_godot_body(output: Output, body: DrawnBody) -> Steps[None]:
    """Write one lake or river as a .tscn, without any land."""
    parts = SceneWater.of(bpy.context.scene)
    if body not in parts.bodies:
        raise WaterError("is hidden; show it to export it", place=body.name)
    writer = _Writer(output, parts, simplify=True)
    yield from writer.add_water([body])
    writer.finish({parts.bodies.index(body): (yield from lone_sheet(body))})


class _Writer:
    """Bodies go by their numbers among those of `parts`."""

    def __init__(self, output: Output, parts: SceneWater, simplify: bool) -> None:
        self.output, self.parts, self.simplify = output, parts, simplify
        self.folder = output.file.with_name(f"{output.path.stem}_files")
        self.text = SceneText()
        self.exclusions = exclusion_meshes()
        self.stills: dict[int, Mesh] = {}
        self._areas: dict[int, tuple[str, Array]] = {}
        self._costs: dict[int, dict[str, object]] = {}
        self._sheets = {WaterBody.of(obj): obj for obj in with_role(parts.scene.objects, SHEET)}

    def add_water(self, bodies: Sequence[WaterBody]) -> Steps[None]:
        numbers = {body: number for number, body in enumerate(self.parts.bodies)}
        for body in bodies:
            body.check()
        self._costs = {numbers[body]: self._navigation_facts(body) for body in bodies}
        yield Progress(0, "Reading the water")
        self._write_shipped()
        own = {
            "script": self.text.file("Script", "water.gd"),
            "preview": self.text.file("PackedScene", "preview.tscn"),
            "exclusions": [self.text.mesh(mesh.positions, mesh.triangles) for mesh in self.exclusions],
        }
        self.text.node(self.output.path.stem, "Node3D", None, own)
        # The script finds the ground by its name, so no body may take that.
        group = self.text.node("Bodies", "Node3D", ".", {})
        with stack.below(self.parts.surfaces, stack.Stage.WAKES):
            surfaces = current_water(unit=units_per_metre()).water.surfaces
            surfaces.index.cover(box_around(surfaces.positions)[None])
            drawing = SurfaceWriter(self.text, bodies, self.simplify)
            for done, body in enumerate(sorted(bodies, key=lambda body: body.precedence)):
                number, start, end = numbers[body], done / len(bodies), (done + 1) / len(bodies)
                still, waves = yield from within(still_water(surfaces, number, self.simplify), start, start)
                meshes = yield from within(drawing.meshes(body, surfaces.bodies[number].waves), start, end)
                steps = self._add_area(group, body, still, waves, meshes)
                self._areas[number] = yield from within(steps, end, end)
                if len(still.triangles):
                    self.stills[number] = still

    def add_ground(self) -> Steps[list[Mesh]]:
        waters = list(self.stills.values()) if self.simplify else None
        ground = yield from write_ground(self.folder / "ground.glb", self.parts.ground, waters)
        self._add_file("Ground", "ground.glb")
        return ground

    def add_scenery(self, objects: Sequence[Object]) -> Steps[None]:
        yield from write_scenery(self.folder / "scenery.glb", objects)
        self._add_file("Scenery", "scenery.glb")

    def _add_file(self, node: str, name: str) -> None:
        if (self.folder / name).exists():
            self.text.node(node, None, ".", {}, instance=self.text.file("PackedScene", name))

    def finish(self, sheets: Mapping[int, Mesh]) -> None:
        """Add the navigation of these bodies and of the land, and write the scene."""
        for number, sheet in sheets.items():
            if number == LAND:
                self._add_navigation(".", np.zeros(3), sheet, {"nav_area": "Land", "nav_cost": 1.0})
            else:
                self._add_navigation(*self._areas[number], sheet, self._costs[number])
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
        """Add a body's Area3D, and return its path and its place.

        Its meshes are in the scene's coordinates, like the waves.
        """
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
            for corners in (yield from convex_solids(body, still)):
                points = numbers("PackedVector3Array", on_godot_axes(corners - origin).round(3))
                shapes.append(text.resource("ConvexPolygonShape3D", {"points": points}))
        for number, shape in enumerate(shapes):
            text.node(f"Shape{number}", "CollisionShape3D", area, {"shape": shape})
        return area, origin

    def _navigation_facts(self, body: WaterBody) -> dict[str, object]:
        """The area class and cost on a body's navigation sheet, or else on its surface."""
        holder = self._sheets.get(body, body.surface)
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
