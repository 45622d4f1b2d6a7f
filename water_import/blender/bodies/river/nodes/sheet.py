"""The river's plan as a flat mesh: a grid that exists only near the line, trimmed to the banks.

A ribbon swept along the line would fold in every bend that is tighter than the river is wide.
"""

from ....nodes import Graph, Socket, node_group
from ....nodes.geometry import (
    attribute,
    flat,
    index,
    moved,
    on_domain,
    only,
    point_count,
    position,
    realized,
    sampled,
    stored,
    switch,
    welded,
)
from ...drawn.nodes.cutting import trimmed
from .line import PLACE, Line, Section, named

_TILE_CELLS, _BLOCK_TILES = 4, 4


def _welded_flat(plan: Socket, distance: Socket) -> Socket:
    """Weld a flat mesh. Blender's search is slow among equal coordinates, so it is tilted meanwhile."""
    graph, here = plan.graph, position(plan.graph)
    tilted = moved(plan, here + graph.vector(z=here.dot((0.37, 0.61, 0.0))))
    return moved(welded(tilted, distance), flat(here))


def _copies(onto: Socket, spacing: Socket, count: Socket | int) -> Socket:
    """A square grid of `count` vertices a side round each point."""
    graph, size = onto.graph, spacing * (count - 1)
    grid = graph.node("GeometryNodeMeshGrid", size, size, count, count).out
    return realized(graph.node("GeometryNodeInstanceOnPoints", onto, {"Instance": grid}).out)


def _tiles(line: Line, where: Socket) -> Socket:
    """The cells near the line's chosen points. Blocks of tiles are found first, then tiles of cells."""
    graph, here = line.graph, position(line.graph)
    side = line["cell"] * _TILE_CELLS
    block, reach = side * _BLOCK_TILES, line.statistic(named(graph, "width"), "Max") / 2 + line.skirt
    chosen = only(line.plan, where)
    gap = graph.node("GeometryNodeProximity", chosen, target_element="POINTS")["Distance"]

    # Bare points, since every copy would carry the line's attributes.
    snapped = (sampled(chosen, here, index(graph)) / block + (0.5, 0.5, 0.0)).floor() * block
    seeds = welded(graph.node("GeometryNodePoints", point_count(chosen), snapped).out, side)
    blocks = _welded_flat(_copies(seeds, block, graph.math("CEIL", reach / block + 0.25) * 2 + 1), side)
    centres = _copies(only(blocks, gap < reach + block), side, _BLOCK_TILES)
    centres = only(moved(centres, here + flat(side / 2)), gap < reach + side)
    centres = only(centres, Section(line, line.nearest(here), here).inside + line.skirt > side * -0.75)
    return _welded_flat(_copies(centres, line["cell"], _TILE_CELLS + 1), line["cell"] / 4)


@node_group("River Sheet", version=2, geometry=True)
def SHEET(graph: Graph) -> None:
    """The water and its skirt, seen from above, except where the river lies wholly in other water."""
    line, here = Line(graph.input("Line", "Geometry")), position(graph)
    grid = stored(_tiles(line, graph.input("Selection", "Bool", True)), PLACE, line.nearest(here))
    section = Section(line, attribute(graph, PLACE), here)
    rim = section.centre + section.offset.normalize() * (section.half_width + line.skirt)
    sheet = trimmed(grid, section.inside + line.skirt, rim, line["cell"])
    own = on_domain("POINT", section["submerged"] < 0.999) > 0
    is_joined = line.statistic(named(graph, "submerged"), "Max")
    graph.output("Mesh", switch(is_joined, sheet, only(sheet, own, "FACE")))
