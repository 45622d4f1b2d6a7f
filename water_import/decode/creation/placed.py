"""Placed water: an activator's shape, put in the world by a reference."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Any

import numpy as np

from ...geometry.overlap import convex_cover, without
from ...geometry.rings import cross
from ...geometry.splitting import Pieces, refined
from ...model import Array, Body, DamagedDataError, Mesh, Progress, Steps
from ...model.mesh import transformed, translation, triangle_areas
from .cells import CELL_METRES, UNIT
from .context import Context, Place
from .flow import FlowMaps, current_of, flow_field, follows_flow_maps
from .folders import asset_path
from .land import SAMPLE_METRES, Land
from .nif import water_shapes
from .references import Activator, Reference

#: For all the placed water of an import.
VERTEX_BUDGET = 300_000
#: Surfaces closer in height than this, in metres, lie at one level.
SAME_LEVEL = 0.01
#: Placed water is looked up in the terrain this many cells around its reference, and no further.
REACH = 8
#: The most convex pieces that are cut out of one reference, or that one reference cuts out of others.
MAX_CUTS = 512
#: The most references that are cut out of another.
MAX_COVERS = 16
#: Once the references of an import have this many triangles, the rest take their bounds for a shape.
MAX_TRIANGLES = 4_000_000

_DEFAULT_SIDE = 1024
_MOST_DIVISIONS = 256


@dataclass(frozen=True, eq=False)
class Pond:
    """A reference's water, in the world's metres and facing up."""

    reference: Reference
    matrix: Array
    #: The activator's shape, and the same as the reference places it.
    shape: Mesh
    points: Array
    triangles: Array
    #: `mesh` or `bounds`.
    shape_from: str

    @cached_property
    def bounds(self) -> Array:
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    @cached_property
    def area(self) -> float:
        return float(np.abs(_upward_areas(self.points, self.triangles)).sum())

    @cached_property
    def outline(self) -> list[Array]:
        """What it covers from above, as convex polygons; none if that is past the limit."""
        upward = self.triangles[_upward_areas(self.points, self.triangles) > 1e-9]
        try:
            polygons = convex_cover(self.points[:, :2], upward)
        except DamagedDataError:
            return []
        return polygons if len(polygons) <= MAX_CUTS else []

    @cached_property
    def level(self) -> float:
        """Its height; NaN if it slopes."""
        low, high = self.bounds[:, 2].tolist()
        return (low + high) / 2 if high - low < SAME_LEVEL else np.nan

    @cached_property
    def cells(self) -> Array:
        """The cells that its bounds reach into."""
        spans = [
            range(max(int(low // CELL_METRES), home - REACH), min(int(high // CELL_METRES), home + REACH) + 1)
            for home, low, high in zip(self.reference.grid, *self.bounds.tolist(), strict=False)
        ]
        return np.array(list(product(*spans)), np.int64).reshape(-1, 2)

    def lies_at(self, height: float) -> bool:
        return abs(self.level - height) < SAME_LEVEL


def cells_under(ponds: list[Pond]) -> Array:
    return np.vstack([np.zeros((0, 2), np.int64), *(pond.cells for pond in ponds)])


def outlines(context: Context, ponds: Iterable[Pond]) -> Iterator[Array]:
    """The polygons that ponds cut out of other water at their level."""
    for pond in ponds:
        if not pond.outline:
            cause = "its outline is too intricate to cut out of the water under it, so they overlap"
            context.report.warn(cause, pond.reference.plugin.path, pond_name(pond.reference))
        yield from pond.outline


def placement(reference: Reference) -> Array:
    """The engine turns clockwise: about z first, then y, then x."""
    (cx, sx), (cy, sy), (cz, sz) = ((math.cos(angle), math.sin(-angle)) for angle in reference.rotation)
    matrix = translation(np.multiply(reference.position, UNIT))
    matrix[:3, :3] = [
        (cy * cz, -cy * sz, sy),
        (cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy),
        (sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy),
    ]
    matrix[:3, :3] *= reference.scale
    return matrix


def _upward_areas(points: Array, triangles: Array) -> Array:
    first, second, third = (points[triangles[:, corner], :2] for corner in range(3))
    return cross(second - first, third - first) / 2


class Shapes:
    """Each activator's shape in game units, read once."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._shapes: dict[int, tuple[Mesh, str]] = {}
        self._triangles = 0

    def ponds(self, references: list[Reference], progress: Progress) -> Steps[list[Pond]]:
        """The references that the selection asks for by state, name and region."""
        selection, ponds = self._context.selection, []
        for reference in references:
            if not selection.wants_name(pond_name(reference)):
                continue
            if not (reference.is_enabled or selection.disabled):
                self._context.report.counts["disabled references left out (see --disabled)"] += 1
                continue
            if reference.base.key not in self._shapes:
                self._shapes[reference.base.key] = self._shape(reference.base)
            shape, origin = self._shapes[reference.base.key]
            self._triangles += len(shape.triangles)
            if self._triangles > MAX_TRIANGLES:
                self._context.report.warn(
                    f"placed water has more than {MAX_TRIANGLES:,} triangles, so the rest is shaped by its "
                    "bounds; choose less with --cells or --world"
                )
                shape, origin = self._bounds(reference.base), "bounds"
            matrix = placement(reference)
            points = transformed(shape.positions.astype(np.float64) * UNIT, matrix)
            downward = _upward_areas(points, shape.triangles)[:, None] < 0
            triangles = np.where(downward, shape.triangles[:, ::-1], shape.triangles)
            pond = Pond(reference, matrix, shape, points, triangles, origin)
            if selection.touches_region(pond.bounds):
                ponds.append(pond)
            yield progress
        return ponds

    def _shape(self, base: Activator) -> tuple[Mesh, str]:
        mesh = self._context.assets.load(asset_path(base.model, "meshes"), _welded_water)
        if mesh:
            return mesh, "mesh"
        self._context.report.counts["activators shaped by their bounds, for want of the mesh"] += 1
        return self._bounds(base), "bounds"

    def _bounds(self, base: Activator) -> Mesh:
        left, bottom, low, right, top, high = base.bounds
        if left >= right or bottom >= top:
            named = re.findall(r"[1-9]\d{1,4}", base.model.replace("\\", "/").rpartition("/")[2])
            side = max([int(number) for number in named if int(number) >= 32], default=_DEFAULT_SIDE)
            left, bottom, right, top = -side // 2, -side // 2, side // 2, side // 2
            cause = f"it has neither mesh nor bounds, so its water is a square of {side} units"
            self._context.report.warn(cause, base.plugin.path, base.name)
        return rectangle((left, bottom), (right, top), 0 if low <= 0 <= high else high)


def rectangle(low: Any, high: Any, z: float) -> Mesh:
    corners = [(low[0], low[1], z), (high[0], low[1], z), (high[0], high[1], z), (low[0], high[1], z)]
    return Mesh(np.array(corners), np.array([(0, 1, 2), (0, 2, 3)]))


def _welded_water(data: bytes) -> Mesh:
    """A mesh's water with each point and each triangle once, even if the file has it two-sided."""
    mesh = water_shapes(data)
    points, merged = np.unique(mesh.positions.astype(np.float64), axis=0, return_inverse=True)
    triangles = merged.ravel()[mesh.triangles]
    triangles = triangles[np.sort(np.unique(np.sort(triangles, axis=1), axis=0, return_index=True)[1])]
    if np.abs(points).max() > 1e6:
        raise DamagedDataError("its water reaches further than a million units")
    pieces = Pieces.whole(points, triangles).only(triangle_areas(points, triangles) > 0)
    if not len(pieces.triangles):
        raise DamagedDataError("its water has no area")
    return Mesh(pieces.points, pieces.triangles)


def pond_name(reference: Reference) -> str:
    return f"{reference.base.name} {reference.key & 0xFFFFFF:06X}"


def is_buried(pond: Pond, land: Land) -> bool:
    """Whether every terrain sample around it is known and higher than its highest point."""
    low, high = pond.bounds
    rows = land.index.find(pond.cells)
    if (high - low).max() > REACH * CELL_METRES or not (land.highest[rows] * UNIT >= high[2]).any():
        return False
    first, last = np.floor(low[:2] / SAMPLE_METRES + 1e-6), np.ceil(high[:2] / SAMPLE_METRES - 1e-6)
    samples = np.indices((last - first + 1).astype(np.int64)).reshape(2, -1).T + first
    return bool((land.height_under(samples * SAMPLE_METRES) * UNIT >= high[2]).all())


def placed_bodies(
    context: Context,
    place: Place,
    ponds: list[Pond],
    *,
    land: Land | None = None,
    maps: FlowMaps | None = None,
    budget: float = VERTEX_BUDGET,
) -> Iterator[Body | Progress]:
    """One body for each pond. Where two lie on each other at one level, the first keeps the overlap."""
    progress = place.progress(0.1, "building placed water")
    # Halving edges down to a length leaves at most eight vertices in the square of that length.
    longest = math.sqrt(max(2 * SAMPLE_METRES**2, 8 * sum(pond.area for pond in ponds) / budget))
    bounds = np.array([pond.bounds[:, :2] for pond in ponds]).reshape(-1, 2, 2)
    levels = np.array([pond.level for pond in ponds])
    grids: dict[tuple[Mesh, float], Pieces] = {}
    for index, pond in enumerate(ponds):
        pieces = whole = Pieces.whole(pond.points, pond.triangles)
        earlier = np.flatnonzero(np.abs(levels[:index] - pond.level) < SAME_LEVEL)
        covers = earlier[_most_overlapping(bounds[earlier], bounds[index])]
        for polygon in islice(outlines(context, (ponds[other] for other in covers)), MAX_CUTS):
            pieces = without(pieces, polygon)
            yield progress
            if not len(pieces.triangles):
                break
        if not len(pieces.triangles):
            context.report.counts["references wholly covered by other placed water"] += 1
            levels[index] = np.nan
            continue
        if pieces is not whole:
            pieces = pieces.only(np.arange(len(pieces.triangles)))
        if _needs_grid(context, pond, land, maps):
            pieces = _whole_grid(pond, longest, grids) if pieces is whole else _grid(pieces, longest)
        yield _body(context, place, pond, pieces, land, maps)
        yield progress


def _most_overlapping(boxes: Array, box: Array) -> Array:
    """The boxes that overlap one, the most first, so that the first cut leaves little to split."""
    shared = np.maximum(np.minimum(boxes[:, 1], box[1]) - np.maximum(boxes[:, 0], box[0]), 0).prod(axis=1)
    return np.argsort(-shared, kind="stable")[: min(np.count_nonzero(shared), MAX_COVERS)]


def _needs_grid(context: Context, pond: Pond, land: Land | None, maps: FlowMaps | None) -> bool:
    """Whether its depth or its flow varies from place to place."""
    if land and land.reaches(pond.cells):
        return True
    if not maps or not follows_flow_maps(context.waters.look(pond.reference.base.water)):
        return False
    return any(maps.of_cell(x, y) is not None for x, y in pond.cells.tolist())


def _grid(pieces: Pieces, longest: float) -> Pieces:
    longest = max(1.01 * longest, float(np.ptp(pieces.points, axis=0).max()) / _MOST_DIVISIONS)
    return refined(pieces, lambda _, lengths: lengths > longest)


def _whole_grid(pond: Pond, longest: float, grids: dict[tuple[Mesh, float], Pieces]) -> Pieces:
    """Most ponds are one of a few shapes, so a shape's grid is made once for each fineness."""
    in_units = 2 ** (math.ceil(2 * math.log2(longest / UNIT / pond.reference.scale) - 1e-6) / 2)
    if (pond.shape, in_units) not in grids:
        grids[pond.shape, in_units] = _grid(
            Pieces.whole(pond.shape.positions, pond.shape.triangles), in_units
        )
    points, triangles, parents = grids[pond.shape, in_units]
    is_turned = (pond.triangles != pond.shape.triangles).any(axis=1)[parents, None]
    return Pieces(
        transformed(points * UNIT, pond.matrix), np.where(is_turned, triangles[:, ::-1], triangles), parents
    )


def _body(
    context: Context, place: Place, pond: Pond, pieces: Pieces, land: Land | None, maps: FlowMaps | None
) -> Body:
    reference, keys = pond.reference, context.order.keys
    look = context.waters.look(reference.base.water)
    points = pieces.points
    flow = flow_field(np.array(current_of(look, reference.current)), points - pond.bounds.mean(axis=0))
    if maps and follows_flow_maps(look):
        maps.steer(flow, points, pond.cells)
    attributes = {"flow": flow}
    if land and land.reaches(pond.cells):
        attributes["depth"] = (points[:, 2] - land.height_under(points) * UNIT).astype(np.float32)
    facts = {
        "form_id": keys.label(reference.key),
        "editor_id": reference.editor_id,
        "plugin": reference.plugin.name,
        "activator": keys.label(reference.base.key),
        "water_type": keys.label(reference.base.water),
        "model": reference.base.model,
        "shape_from": pond.shape_from,
        "position": list(reference.position),
        "rotation": list(reference.rotation),
        "scale": reference.scale,
        "disabled": not reference.is_enabled,
    }
    return Body(
        id=f"{context.order.game}:placed:{keys.id(reference.key)}",
        name=pond_name(reference),
        kind="placed",
        world=place.name,
        matrix=pond.matrix,
        mesh=Mesh(
            (points - pond.matrix[:3, 3]) @ pond.matrix[:3, :3] / reference.scale**2,
            pieces.triangles,
            attributes,
        ),
        look=look,
        facts=facts,
    )
