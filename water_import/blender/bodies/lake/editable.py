"""Make Editable: level water becomes spline lakes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from bpy.types import Material, Object

from ....geometry.contour import used_vertices
from ....geometry.curves import smooth_ring
from ....geometry.easing import smoothstep
from ....geometry.rings import border_edges, outline_above, segments_of, signed_area, simplified, winding
from ....model import Array, Mesh, WaterError, tags
from ....model.attributes import DEPTH, FLOW, FOAM, SHORE_DISTANCE
from ....model.lake import COPLANAR, LIGHT_TOUCH, SHORE_TOLERANCE, Spline
from ....model.mesh import joined, transformed, translation, triangle_areas
from ...data.meshes import build_mesh, read_mesh, triangle_slots
from ...data.objects import collection_of, world_mesh
from ...data.stamps import edits_of
from ...materials import look_node
from ...nodes.modifiers import add_modifier
from ...water import WaterBody, units_per_metre
from ...water.frame import GameFrame
from ...water.holders import new_holder
from ..drawn.terrain import set_terrains, terrains_under
from ..looks import atlas_values, without_atlases
from .authoring import add_spline, lake_from_curve, new_shore
from .exact import outline
from .lake import Lake
from .nodes.current import CURRENT

#: In metres: gaps between a game's pieces that are closed, and the skirt of a lake cut to its terrain.
_WELD = 0.01
_CONTOUR_DILATION = 8.0
#: A smooth shore strays by this share of the root of its area, and by at most so many metres.
_SMOOTHING, _MOST_STRAY = 0.012, 4.0
#: In square metres: smaller ponds and islands are dropped.
_LEAST_AREA = 0.25
#: Water of which a larger share slopes is a river.
_MOST_SLOPING = 0.01


@dataclass
class Sheet:
    """Water of one level and one material."""

    level: float
    material: Material
    #: What moves it: its one source, if that has keys or constraints, or else their parent.
    mover: Object | None
    sources: list[Object] = field(default_factory=list)
    borders: list[Array] = field(default_factory=list)


def is_moving(obj: Object) -> bool:
    return bool(obj.animation_data or obj.constraints)


def add_to_sheets(obj: Object, sheets: list[Sheet]) -> bool:
    """Add a mesh to the sheets of its levels. False if it slopes. Waves and other modifiers do not count."""
    mesh, scale = read_mesh(obj.data), units_per_metre(obj)
    points, triangles = transformed(mesh.positions.astype(float), np.array(obj.matrix_world)), mesh.triangles
    heights, areas = points[triangles, 2], triangle_areas(points, triangles)
    slots = triangle_slots(obj.data)

    # Heights that follow each other closely are one surface, which is level only if they stay close.
    order = np.argsort(heights.mean(axis=1))
    groups = np.split(order, np.flatnonzero(np.diff(heights.mean(axis=1)[order]) >= COPLANAR * scale) + 1)
    level = [group for group in groups if len(group) and np.ptp(heights[group]) <= SHORE_TOLERANCE * scale]
    # A game's stray slopes are dropped, but not what the artist has sculpted.
    share = 1e-6 if "@position" in edits_of(obj.data) else _MOST_SLOPING
    if not level or sum(areas[group].sum() for group in level) < (1 - share) * areas.sum():
        return False
    # A sheet may face down, or a mirrored object turn it over.
    first, second = (
        points[triangles[:, 1]] - points[triangles[:, 0]],
        points[triangles[:, 2]] - points[triangles[:, 0]],
    )
    triangles = np.where(np.cross(first, second)[:, 2:] < 0, triangles[:, ::-1], triangles)
    for group in level:
        height = float(np.median(heights[group]))
        for slot in np.unique(slots[group]):
            material = obj.material_slots[slot].material if slot < len(obj.material_slots) else None
            mover = obj if is_moving(obj) else obj.parent
            alike = (s for s in sheets if (s.material, s.mover) == (material, mover))
            alike = (s for s in alike if abs(s.level - height) < COPLANAR * scale)
            if (sheet := next(alike, None)) is None:
                sheets.append(sheet := Sheet(height, material, mover))
            sheet.sources.append(obj)
            sheet.borders.append(points[border_edges(triangles[group[slots[group] == slot]]), :2])
    return True


def outlines_of(sheet: Sheet, follow_terrain: bool) -> Iterator[list[Array]]:
    """Each piece's shore, followed by its islands."""
    scale = units_per_metre(sheet.sources[0])
    rings = outline(np.concatenate(sheet.borders), _WELD * scale)
    if follow_terrain and rings:
        grounds = [world_mesh(obj) for obj in terrains_under(bpy.context.scene, np.concatenate(rings))]
        if not grounds:
            raise WaterError("has no terrain under it to follow", place=sheet.sources[0].name)
        land = [outline_above(mesh.positions.astype(float), mesh.triangles, sheet.level) for mesh in grounds]
        rings = outline(
            np.concatenate([segments_of(rings), *(part[:, ::-1] for part in land)]), _WELD * scale
        )
    rings = [_simplified(ring, scale) for ring in rings if abs(signed_area(ring)) >= _LEAST_AREA * scale**2]
    shores = sorted((ring for ring in rings if signed_area(ring) > 0), key=signed_area)
    islands = [ring for ring in rings if signed_area(ring) < 0]
    probes = np.array([ring[:2].mean(axis=0) for ring in islands]).reshape(-1, 2)
    free = np.ones(len(islands), bool)
    # Smallest first, so that a pond on an island takes its own islets.
    for shore in shores:
        inside = free & (winding(probes, segments_of([shore])) > 0)
        free &= ~inside
        yield [shore, *(islands[number] for number in np.flatnonzero(inside))]


def _simplified(ring: Array, scale: float) -> Array:
    """Simplify a shore within its tolerance, or less for a pond so small that this would change its area."""
    perimeter = np.hypot(*(ring - np.roll(ring, 1, axis=0)).T).sum()
    return simplified(ring, min(SHORE_TOLERANCE * scale, 0.01 * abs(signed_area(ring)) / perimeter))


def lake_of(sheet: Sheet, rings: list[Array], follow_terrain: bool) -> Lake:
    source = sheet.sources[0]
    scale, name = units_per_metre(source), f"{source.name} Lake"
    centre = (rings[0].min(axis=0) + rings[0].max(axis=0)) / 2
    shore = new_shore(name, (), collection_of(source), translation([*centre, sheet.level]))
    for ring in rings:
        tolerance = np.clip(
            _SMOOTHING * abs(signed_area(ring)) ** 0.5, SHORE_TOLERANCE * scale, _MOST_STRAY * scale
        )
        smooth = smooth_ring(ring - centre, tolerance)
        # A pool or a game's square cells have few corners, and those are meant.
        is_smooth = len(smooth) < len(ring) * 0.7
        add_spline(shore.data, Spline(smooth if is_smooth else ring - centre), is_smooth)
    basin = replace(
        LIGHT_TOUCH.basin, dilation=_CONTOUR_DILATION * follow_terrain, priority=WaterBody.of(source).priority
    )
    lake = lake_from_curve(
        shore,
        (),
        replace(LIGHT_TOUCH, basin=basin),
        sheet.material and without_atlases(sheet.material, reads_mesh=True),
        name,
        scale,
    )
    if tags.SCALE in source:
        # The ripples stay where they were.
        GameFrame.of(source).store(lake.surface)
    set_terrains(lake, terrains_under(bpy.context.scene, rings[0]))
    _fit_channel(lake)
    _keep_water(lake, sheet)
    return lake


def _keep_water(lake: Lake, sheet: Sheet) -> None:
    """The current, the foam and the color stay, also where the shore is moved later."""
    sources = list(dict.fromkeys(sheet.sources))
    meshes = [read_mesh(obj.data, (FLOW, FOAM, DEPTH)) for obj in sources]
    for mesh, obj in zip(meshes, sources, strict=True):
        mesh.attributes.update(atlas_values(obj, sheet.material))  # type: ignore[attr-defined]
    to_lake = np.linalg.inv(np.array(lake.curve_matrix))
    whole = joined(meshes, [to_lake @ np.array(obj.matrix_world) for obj in sources])
    level = np.abs(whole.positions[whole.triangles, 2]).max(axis=1) <= SHORE_TOLERANCE * lake.units_per_metre
    used, triangles = used_vertices(whole.triangles[level], len(whole.positions))
    values = {name: column[used] for name, column in whole.attributes.items()}
    depth, node = values.pop(DEPTH, np.zeros(0)), look_node(sheet.material)
    if not lake.terrains and node and "Assumed Depth" in node.inputs:
        known = depth[depth > 0]
        even = np.median(known) if len(known) else node.inputs["Assumed Depth"].default_value
        lake.water_inputs.change(use_channel=False, depth=float(even))
    if any(column.any() for column in values.values()):
        # One triangle says all there is of a sea with one current.
        is_even = not any(np.ptp(column, axis=0).any() for column in values.values())
        used_too, triangles = used_vertices(triangles[: 1 if is_even else None], len(used))
        mesh = Mesh(whole.positions[used[used_too]], triangles, {n: v[used_too] for n, v in values.items()})
        holder = new_holder(build_mesh(f"{lake.name} Current", mesh))
        add_modifier(lake.surface, CURRENT.name, CURRENT.tree(), {"Source": holder})


def _fit_channel(lake: Lake) -> None:
    """Take the depth and the ramp nearest the bed that is there, so that carving changes it little."""
    found = world_mesh(lake.surface, (DEPTH, SHORE_DISTANCE)).attributes if lake.terrains else {}
    if DEPTH not in found or not (wet := (found[DEPTH] > 0) & (found[SHORE_DISTANCE] > 0)).any():
        return
    depth, distance = found[DEPTH][wet], found[SHORE_DISTANCE][wet]
    ramps = distance.max() * np.geomspace(0.02, 1, 24)
    profiles = smoothstep(0, 1, distance / ramps[:, None])
    depths = profiles @ depth / (profiles**2).sum(axis=1)
    best = ((profiles * depths[:, None] - depth) ** 2).sum(axis=1).argmin()
    lake.water_inputs.change(depth=float(depths[best]), ramp_width=float(ramps[best]))
