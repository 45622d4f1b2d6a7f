"""Finds the lakes, rivers and meshes that each river runs into or out of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Material, Object

from ....geometry.boxes import box_around, overlap, triangle_boxes
from ....geometry.columns import ColumnIndex
from ....geometry.rings import distance_to, segments_of, winding
from ....geometry.splitting import packed, part_above, unpacked
from ....model import Array, Mesh
from ....model.attributes import DEPTH, FLOW, FOAM
from ....model.mesh import transformed
from ...data.meshes import read_mesh
from ...data.objects import world_bounds
from ...water import WaterBody
from ..lake import Lake
from .nodes.other_water import MOST_JOINS
from .river import Line, River

#: In metres: how far above or below other water a river's end may be drawn, and its middle, and still join.
_END_GAP, _PASSING_GAP = 10.0, 2.0
_MOST_PROBES = 500


@dataclass(frozen=True, eq=False)
class Join:
    other: WaterBody
    material: Material | None
    is_mouth: bool
    #: Of a mesh: its open water near the river, in the scene's coordinates. The nodes cannot read the mesh
    #: itself, since that depends on the river.
    patch: Mesh | None = None
    #: Of a lake or river that was converted to a mesh, with the room for the river in it: its curve.
    curve: Object | None = None


def first_material(body: WaterBody) -> Material | None:
    return next((slot.material for slot in body.surface.material_slots), None)


def _lake_joins(line: Line, reach: Array, lakes: Sequence[Lake], metre: float) -> Iterator[Join]:
    some = np.unique(np.linspace(0, len(reach) - 1, _MOST_PROBES).astype(int))
    plan, heights = line.points[some, :2], np.minimum.accumulate(line.drawn)[some]
    gaps = np.where(np.isin(some, (0, some[-1])), _END_GAP, _PASSING_GAP) * metre
    for lake in lakes:
        shore, close = segments_of(lake.rings()), abs(heights - lake.level) < gaps
        if len(shore) and close.any():
            touches = (winding(plan[close], shore) > 0) | (
                distance_to(plan[close], shore) < reach[some][close]
            )
            if touches.any():
                yield Join(lake, first_material(lake), bool(close[-1] and touches[-1]))


def _river_join(line: Line, reach: Array, end: int, others: dict[River, Line], metre: float) -> Join | None:
    """The join with the river that runs on furthest, of those that hold one end."""
    found = []
    for other, theirs in others.items():
        gaps = np.hypot(*(theirs.points[:, :2] - line.points[end, :2]).T) - theirs.widths / 2
        nearest = gaps.argmin()
        if gaps[nearest] < reach[end] and abs(theirs.drawn[nearest] - line.drawn[end]) < _END_GAP * metre:
            found.append((len(gaps) - nearest, other))
    if not found:
        return None
    other = max(found, key=lambda entry: entry[0])[1]
    return Join(other, first_material(other), end < 0)


def _mesh_join(line: Line, reach: Array, end: int, body: WaterBody, metre: float) -> Join | None:
    obj, point = body.surface, line.points[end]
    low, high = world_bounds([obj])
    margin = np.array([reach[end], reach[end], _END_GAP * metre])
    if ((place := np.array([*point[:2], line.drawn[end]])) < low - margin).any() or (
        place > high + margin
    ).any():
        return None
    mesh = read_mesh(obj.data, (FLOW, FOAM, DEPTH))
    positions = transformed(mesh.positions.astype(float), np.array(obj.matrix_world))
    carried = {FLOW: np.nan_to_num(mesh.columns(FLOW, 2)), FOAM: np.nan_to_num(mesh.columns(FOAM)[:, 0])}
    own = carried | {DEPTH: mesh.columns(DEPTH, missing=np.nan)[:, 0]}
    around = box_around(line.points[:, :2]) + np.array([[-5], [5]]) * line.widths.max()
    pieces = packed(positions, mesh.triangles, own).only(
        overlap(triangle_boxes(positions[:, :2], mesh.triangles), around)
    )
    depth = unpacked(pieces, own)[DEPTH]

    probes = point + np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)]) * reach[end] * 0.9
    hits = ColumnIndex(pieces.points, pieces.triangles).hits(probes)
    levels, depths = (
        hits.interpolated(v[pieces.triangles[hits.triangle]]) for v in (pieces.points[:, 2], depth)
    )
    gaps = abs(levels - line.drawn[end]) / metre
    # A game's sheet may run on under the land. Without a depth only its height tells where.
    wet = np.flatnonzero(np.where(np.isnan(depths), gaps < _PASSING_GAP, (depths > 0) & (gaps < _END_GAP)))
    if not len(wet):
        return None
    slot = obj.data.loop_triangles[pieces.parents[hits.triangle[wet[0]]]].material_index
    pieces = part_above(
        pieces, np.where(np.isnan(depth), _past_seam(line, end, levels[wet[0]], pieces.points), depth)
    )
    material = obj.material_slots[slot].material if slot < len(obj.material_slots) else None
    return Join(
        body, material, end < 0, Mesh(pieces.points[:, :3], pieces.triangles, unpacked(pieces, carried))
    )


def _past_seam(line: Line, end: int, level: float, points: Array) -> Array:
    """How far points lie beyond the section where the river comes down to a level, or is about to end."""
    order = slice(None, None, 1 if end < 0 else -1)
    plan, heights = line.points[order, :2], np.minimum.accumulate(line.drawn)[order]
    reached = np.hypot(*(plan - plan[-1]).T) < line.widths[end]
    seam = min(int((reached | ((heights < level) & (end < 0))).argmax()), len(plan) - 2)
    return (points[:, :2] - plan[seam]) @ (plan[-1] - plan[seam])


def find_joins(rivers: dict[River, Line], others: Sequence[WaterBody]) -> dict[River, list[Join]]:
    joins: dict[River, list[Join]] = {}
    reaches = {
        river: (line.widths + river.channel.berm_width * river.units_per_metre) / 2
        for river, line in rivers.items()
    }
    lakes = [lake for body in others if (lake := Lake.of(body.surface))]
    meshes = [
        body for body in others if body.own_meshes and not body.is_veil and body.surface.mode == "OBJECT"
    ]
    for river, line in rivers.items():
        reach, metre = reaches[river], river.units_per_metre
        found = (_mesh_join(line, reach, end, body, metre) for body in meshes for end in (-1, 0))
        joins[river] = [*_lake_joins(line, reach, lakes, metre), *filter(None, found)]

    def depends(river: River, on: River) -> bool:
        joined = filter(None, (River.of(join.other.surface) for join in joins[river]))
        return river == on or any(depends(other, on) for other in joined)

    # Mouths go first. Nodes cannot depend on each other in a circle.
    for end in (-1, 0):
        for river, line in rivers.items():
            if end == 0 or not any(join.is_mouth for join in joins[river]):
                free = {other: theirs for other, theirs in rivers.items() if not depends(other, river)}
                joins[river] += filter(
                    None, [_river_join(line, reaches[river], end, free, river.units_per_metre)]
                )
    return {river: found[:MOST_JOINS] for river, found in joins.items()}
