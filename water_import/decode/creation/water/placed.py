"""Placed water as bodies: each overlap drawn once, and divided where depth or flow varies."""

import math
from collections.abc import Iterator

import numpy as np

from ....geometry.splitting import Pieces, refined
from ....model import Array, Body, Mesh, Progress
from ....model.mesh import transformed
from .cells import UNIT
from .context import Context, CurrentWorld
from .flow import FlowMaps, current_of, flow_field, follows_flow_maps
from .land import SAMPLE_METRES, Land
from .overlaps import cut_out
from .placed_shapes import SAME_LEVEL, PlacedShape

#: After so many covers, those that no longer reach what is left of a pond are dropped.
_COVERS_AT_ONCE = 4
_MOST_PAIRS = 1_000_000
_MOST_DIVISIONS = 256
_FEWEST_VERTICES = 1000


def placed_bodies(
    context: Context,
    world: CurrentWorld,
    ponds: list[PlacedShape],
    *,
    land: Land | None = None,
    maps: FlowMaps | None = None,
    share: float = 1.0,
) -> Iterator[Body | Progress]:
    """One body for each pond. Where two lie on each other at one level, the first keeps the overlap.

    Their grids take at most `share` of the vertices that are left for placed water.
    """
    progress = world.progress(0.1, "building placed water")
    longest = (
        _longest_edge(ponds, max(context.budget.placed_vertices * share, _FEWEST_VERTICES)) if land else 0.0
    )
    boxes = np.array([pond.bounds[:, :2] for pond in ponds]).reshape(-1, 4).T.copy()
    levels = np.array([pond.level for pond in ponds])
    grids: dict[tuple[Mesh, float], Pieces] = {}
    for index, pond in enumerate(ponds):
        pieces = whole = Pieces.whole(pond.points, pond.triangles)
        covers = _covers(boxes, levels, index)
        while len(covers) and len(pieces.triangles):
            first, covers = np.split(covers, [_COVERS_AT_ONCE])
            rest = yield from cut_out(context, pieces, np.zeros(2), [ponds[at] for at in first], progress)
            if rest is not pieces:
                pieces = rest.only(np.arange(len(rest.triangles)))
                covers = covers[_reach(boxes[:, covers], pieces)]
        if not len(pieces.triangles):
            context.report.counts["references wholly covered by other placed water"] += 1
            levels[index] = np.nan
            continue
        bed = land if land and land.reaches(pond.cells) else None
        if bed or _has_flow_map(context, pond, maps):
            pieces = _whole_grid(pond, longest, grids) if pieces is whole else _grid(pieces, longest)
            context.budget.placed_vertices -= len(pieces.points)
        yield _body(context, world, pond, pieces, bed, maps)
        yield progress


def _longest_edge(ponds: list[PlacedShape], vertices: float) -> float:
    """The length to which edges can be halved for so many vertices, but no finer than the terrain.

    That leaves at most eight vertices in a square of the length, and two along it on a sliver's edge.
    """
    area = sum(float(pond.areas.sum()) for pond in ponds)
    edges = {pond.shape: 0.0 for pond in ponds}
    for shape in edges:
        corners = shape.positions[shape.triangles].astype(np.float64)
        edges[shape] = float(np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).sum()) * UNIT
    length = sum(edges[pond.shape] * pond.reference.scale for pond in ponds)
    return max(math.sqrt(2) * SAMPLE_METRES, math.sqrt(8 * area / vertices), 2 * length / vertices)


def _covers(boxes: Array, levels: Array, index: int) -> Array:
    """The earlier ponds on one at its level, the most overlapping first, so that little is left to split."""
    west, south, east, north = boxes[:, :index]
    left, bottom, right, top = boxes[:, index]
    rows = ((west < right) & (east > left) & (south < top) & (north > bottom)).nonzero()[0]
    rows = rows[np.abs(levels[rows] - levels[index]) < SAME_LEVEL]
    if len(rows) < 2:
        return rows
    widths = np.minimum(east[rows], right) - np.maximum(west[rows], left)
    heights = np.minimum(north[rows], top) - np.maximum(south[rows], bottom)
    return rows[np.argsort(-widths * heights, kind="stable")]


def _reach(boxes: Array, pieces: Pieces) -> Array:
    """Which boxes (4, n) may overlap one of the triangles."""
    if boxes.shape[1] * len(pieces.triangles) > _MOST_PAIRS:
        return np.ones(boxes.shape[1], bool)
    corners = pieces.points[:, :2][pieces.triangles]
    low, high = corners.min(axis=1)[..., None], corners.max(axis=1)[..., None]
    return ((boxes[:2] < high) & (boxes[2:] > low)).all(axis=1).any(axis=0)


def _has_flow_map(context: Context, pond: PlacedShape, maps: FlowMaps | None) -> bool:
    if not maps or not follows_flow_maps(context.waters.look(pond.reference.base.water)):
        return False
    return any(maps.of_cell(x, y) is not None for x, y in pond.cells.tolist())


def _grid(pieces: Pieces, longest: float) -> Pieces:
    longest = max(1.01 * longest, float(np.ptp(pieces.points, axis=0).max()) / _MOST_DIVISIONS)
    return refined(pieces, lambda _, lengths: lengths > longest)


def _whole_grid(pond: PlacedShape, longest: float, grids: dict[tuple[Mesh, float], Pieces]) -> Pieces:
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
    context: Context,
    world: CurrentWorld,
    pond: PlacedShape,
    pieces: Pieces,
    land: Land | None,
    maps: FlowMaps | None,
) -> Body:
    reference, keys = pond.reference, context.order.keys
    look = context.waters.look(reference.base.water)
    points = pieces.points
    flow = flow_field(np.array(current_of(look, reference.current)), points - pond.bounds.mean(axis=0))
    if maps and follows_flow_maps(look):
        maps.steer(flow, points, pond.cells)
    attributes = {"flow": flow}
    if land:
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
        name=reference.name,
        kind="placed",
        world=world.name,
        matrix=pond.matrix,
        mesh=Mesh(
            (points - pond.matrix[:3, 3]) @ pond.matrix[:3, :3] / reference.scale**2,
            pieces.triangles,
            attributes,
        ),
        look=look,
        facts=facts,
    )
