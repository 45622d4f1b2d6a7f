"""A shallow-water result as the meshes that each body's modifier shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import bmesh
import bpy
import numpy as np
from bpy.types import Object

from ...geometry.columns import ColumnIndex, best_of_each
from ...geometry.contour import grid_triangles, used_vertices
from ...geometry.river_foam import foam_amounts
from ...geometry.shore import estimate_shore_distance
from ...geometry.splitting import Pieces, cut
from ...model import Array, Mesh, Progress, Steps
from ...model.attributes import DEPTH, DEPTH_KNOWN, FADE, FLOW, FOAM, SHORE_DISTANCE, WAVE_CELL
from ...model.mesh import transformed
from ...simulate.flow_grid import WET, FlowGrid
from ...simulate.solids import Solids
from ...simulate.surfaces import Surface, Surfaces
from ..data.meshes import build_mesh, read_attribute, read_mesh, write_attribute
from ..data.objects import remove_objects
from ..data.remeshing import Original
from ..water import sheets, units_per_metre
from ..water.holders import match_materials, new_holder

#: On a sheet's object: which of its vertices are baked, where the grid lay, and what it was laid over.
_LAID = "water_flow_sheet"
_BAKED = (DEPTH, DEPTH_KNOWN, FOAM, FADE, SHORE_DISTANCE, FLOW, WAVE_CELL)


@dataclass(frozen=True, eq=False)
class BakedPatch:
    """One body's part of the grid, in metres of the scene, of which each is `unit` Blender units."""

    mesh: Mesh
    #: The grid's lowest and highest corner, seen from above.
    box: Array
    unit: float

    @classmethod
    def of(cls, sheet: Object) -> Self:
        laid, whole = sheet[_LAID], read_mesh(sheet.data, _BAKED)
        count, to_world = laid["vertices"], np.reshape(laid["to_world"], (4, 4))
        mesh = Mesh(
            transformed(whole.positions[:count], to_world),
            whole.triangles[whole.triangles[:, 0] < count],
            {name: values[:count] for name, values in whole.attributes.items()},
        )
        return cls(mesh, np.reshape(laid["box"], (2, 2)), laid["unit"])

    def sheet_over(self, obj: Object, source: Original) -> Object:
        """The patch with the body's own paint and UVs, and with the body's own surface beyond the grid."""
        to_world, count = _to_world(obj, self.unit), len(self.mesh.positions)
        whole = Pieces.whole(transformed(source.mesh.positions, to_world), source.mesh.triangles)
        points, triangles, rest = self.mesh.positions, self.mesh.triangles, self._beyond_grid(whole)
        parents = np.concatenate([_nearest_triangles(whole, points[triangles].mean(axis=1)), rest.parents])
        local = transformed(np.vstack([points, rest.points]), np.linalg.pinv(to_world))
        pieces = Pieces(local, np.vstack([triangles, rest.triangles + count]), parents)
        sheet = sheets.build(f"{obj.name} Flow", source, pieces, {})
        missing = {
            DEPTH_KNOWN: np.full(len(local), float(DEPTH in source.layers)),
            FLOW: np.zeros((len(local), 3)),
            WAVE_CELL: _cells(pieces, to_world) * (self.unit / units_per_metre(obj)),
        }
        for name, values in self.mesh.attributes.items():
            _overwrite(sheet.data, name, values, missing.get(name, np.zeros(len(local))))
        sheet.data.shade_smooth()
        match_materials(sheet, obj)
        heights = self.heights_of(obj, source)
        sheet[_LAID] = {
            "vertices": count,
            "box": self.box.ravel().tolist(),
            "unit": self.unit,
            "to_world": to_world.ravel().tolist(),
            "source": str(source.checksum()),
            "flooded": np.flatnonzero(np.isnan(heights)).tolist(),
            "heights": heights.tolist(),
        }
        return sheet

    def heights_of(self, obj: Object, source: Original) -> Array:
        """For each vertex, the height of the body's own surface. NaN if that is not above or below it."""
        own, points = transformed(source.mesh.positions, _to_world(obj, self.unit)), self.mesh.positions
        hits = ColumnIndex(own, source.mesh.triangles).hits(points)
        found, heights = (
            hits.interpolated(own[source.mesh.triangles[hits.triangle], 2]),
            np.full(len(points), np.nan),
        )
        nearest = best_of_each(hits.point, np.abs(found - points[hits.point, 2]))
        heights[hits.point[nearest]] = found[nearest]
        return heights

    def _beyond_grid(self, mesh: Pieces) -> Pieces:
        low, high = self.box
        for axis in (0, 1):
            for bound in (low, high):
                mesh = cut(mesh, mesh.points[:, axis] - bound[axis])
        middles = mesh.points[mesh.triangles, :2].mean(axis=1)
        return mesh.only(((middles < low) | (middles > high)).any(axis=1))


def _to_world(obj: Object, unit: float) -> Array:
    return np.diag([1 / unit] * 3 + [1]) @ np.array(obj.matrix_world)


def can_be_laid_again(sheet: Object) -> bool:
    """Formats 1 and 2 did not note which part of a sheet is baked."""
    return _LAID in sheet


def lies_over(sheet: Object, obj: Object, source: Original) -> bool:
    """Whether the sheet was made for this surface as it is now."""
    laid = sheet[_LAID]
    is_in_place = np.allclose(_to_world(obj, laid["unit"]).ravel(), laid["to_world"])
    return is_in_place and laid["source"] == str(source.checksum())


def lay_again(sheet: Object, obj: Object, source: Original) -> None:
    """Renew a sheet within its own datablocks, since undo would lose new ones that upkeep made."""
    patch, laid = BakedPatch.of(sheet), sheet[_LAID].to_dict()
    # Where the artist has cut the water away since the bake, its triangles wait until it is back.
    triangles = np.vstack([patch.mesh.triangles, np.array(laid.get("cut", []), np.int32).reshape(-1, 3)])
    heights = patch.heights_of(obj, source)
    is_lost = np.isnan(heights)
    is_lost[laid["flooded"]] = False
    is_cut = is_lost[triangles].sum(axis=1) >= 2
    # What the artist has sculpted since the bake shows on top of it.
    before = np.array(laid.get("heights", heights))
    points = patch.mesh.positions + np.outer(np.nan_to_num(heights - before), (0, 0, 1))
    patch = replace(patch, mesh=replace(patch.mesh, positions=points, triangles=triangles[~is_cut]))
    renewed, copier = patch.sheet_over(obj, source), bmesh.new()
    copier.from_mesh(renewed.data)
    sheet.vertex_groups.clear()
    for group in renewed.vertex_groups:
        sheet.vertex_groups.new(name=group.name)
    copier.to_mesh(sheet.data)
    copier.free()
    sheet.data.update()
    holes = {"flooded": laid["flooded"], "cut": triangles[is_cut].ravel().tolist()}
    heights = np.where(np.isnan(heights), before, heights)
    sheet[_LAID] = renewed[_LAID].to_dict() | holes | {"heights": heights.tolist()}
    remove_objects([renewed])


class Sheets:
    """Shares the wet part of the grid out among the bodies. `states` are those of `FlowGrid.state`."""

    def __init__(self, grid: FlowGrid, states: Sequence[Array], surfaces: Surfaces, unit: float) -> None:
        self.grid, self.unit = grid, unit
        deepest = np.maximum.reduce([state[..., 2] for state in states])
        wet = deepest > WET
        quads = np.zeros_like(wet)
        quads[:-1, :-1] = wet[:-1, :-1] | wet[1:, :-1] | wet[:-1, 1:] | wet[1:, 1:]
        used, self.triangles = used_vertices(grid_triangles(np.flatnonzero(quads), wet.shape[1]), wet.size)
        self.states = np.array([state.reshape(-1, 3)[used] for state in states])
        self.bed = np.column_stack([grid.points.reshape(-1, 2)[used], grid.bed.ravel()[used]])
        self.shore = estimate_shore_distance(self.bed, self.triangles, deepest.ravel()[used])
        owner = grid.body.ravel()[used]
        flooded = np.flatnonzero(owner < 0)
        if len(flooded):
            owner[flooded] = surfaces.owner[surfaces.nearest_edge(self._positions(-1, flooded))[0]]
        self.owner = owner[self.triangles[:, 0]]
        self.foam = np.zeros(self.states.shape[:2], np.float32)

    def _positions(self, state: int, chosen: Array | slice = slice(None)) -> Array:
        return self.bed[chosen] + np.outer(self.states[state, chosen, 2], (0, 0, 1))

    def add_foam(self) -> Steps[None]:
        for number, state in enumerate(self.states):
            self.foam[number] = foam_amounts(
                self._positions(number), self.triangles, state[:, :2], state[:, 2]
            )
            yield Progress(number / len(self.states), "Finding foam")

    def build(self, body: int, obj: Object, source: Original) -> tuple[Object, Object | None]:
        """One body's sheet, and the holder of its states if they are several."""
        used, triangles = used_vertices(self.triangles[self.owner == body], len(self.bed))
        # The body's attributes count in its own metres.
        metres, ones = self.unit / units_per_metre(obj), np.ones(len(used))
        states, foam = self.states[:, used] * metres, self.foam[:, used]
        baked = {
            DEPTH: states[0, :, 2],
            DEPTH_KNOWN: ones,
            FOAM: foam[0],
            FADE: 0 * ones,
            SHORE_DISTANCE: self.shore[used],
            FLOW: states[0] * (1, 1, 0),
            WAVE_CELL: ones * self.grid.cell * metres,
        }
        box = np.array([self.grid.points[0, 0], self.grid.points[-1, -1]])
        sheet = BakedPatch(Mesh(self._positions(0, used), triangles, baked), box, self.unit).sheet_over(
            obj, source
        )
        if len(states) == 1:
            return sheet, None
        changes = states - states[0] * (0, 0, 1)
        stored = Mesh(changes.reshape(-1, 3), np.zeros((0, 3)), {FOAM: foam.ravel()})
        return sheet, new_holder(build_mesh(f"{obj.name} Flow States", stored))


def baked_vertices(sheet: Object) -> int:
    """How many of a sheet's first vertices are the grid's."""
    return sheet[_LAID]["vertices"] if _LAID in sheet else len(sheet.data.vertices)


def _cells(mesh: Pieces, to_world: Array) -> Array:
    """For each vertex, the side of the square whose diagonal is its longest edge."""
    corners = transformed(mesh.points, to_world)[mesh.triangles]
    cells = np.zeros(len(mesh.points))
    np.maximum.at(cells, mesh.triangles, np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2) / np.sqrt(2))
    return cells


def _nearest_triangles(mesh: Pieces, points: Array) -> Array:
    surfaces = Surfaces([Surface(positions=mesh.points, triangles=mesh.triangles)])
    found = surfaces.over(points, Solids())
    if (found < 0).any():
        found[found < 0] = surfaces.nearest_edge(points[found < 0])[0]
    return found


def _overwrite(data: bpy.types.Mesh, name: str, first: Array, missing: Array) -> None:
    """Set an attribute for the first vertices. The others keep theirs, or else get `missing`."""
    values = read_attribute(data, name)
    values = missing if values is None or values.shape != missing.shape else values
    values[: len(first)] = first
    write_attribute(data, name, values)
