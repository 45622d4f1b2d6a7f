"""The river's plan as a flat mesh: a grid that exists only near the line, trimmed to the banks.

A ribbon swept along the line would fold in every bend that is tighter than the river is wide.
"""

from ....nodes import Graph, Socket, node_group
from ....nodes.geometry import (
    attribute,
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

_TILE_CELLS = 4


def _tiles(line: Line, where: Socket) -> Socket:
    graph, here = line.graph, position(line.graph)
    side = line["cell"] * _TILE_CELLS

    def copies(onto: Socket, spacing: Socket, count: Socket | int) -> Socket:
        size = spacing * (count - 1)
        grid = graph.node("GeometryNodeMeshGrid", size, size, count, count).out
        return realized(graph.node("GeometryNodeInstanceOnPoints", onto, {"Instance": grid}).out)

    def bare_points(geometry: Socket) -> Socket:
        """The geometry's points without the line's attributes, which every copy would carry."""
        places = sampled(geometry, here, index(graph))
        return graph.node("GeometryNodePoints", point_count(geometry), places).out

    every_few = graph.math("MODULO", index(graph), _TILE_CELLS) < 0.5
    seeds = bare_points(only(line.plan, every_few.max(index(graph) > line.count - 1.5) * where))
    reach = graph.math("CEIL", (line.statistic(named(graph, "width"), "Max") / 2 + line.skirt) / side + 0.5)
    seeds = welded(moved(seeds, (here / side + (0.5, 0.5, 0.0)).floor() * side), side / 4)
    centres = welded(bare_points(copies(seeds, side, reach * 2 + 1)), side / 4)
    centres = only(centres, Section(line, line.nearest(here), here).inside + line.skirt > side * -0.75)
    return welded(copies(centres, line["cell"], _TILE_CELLS + 1), line["cell"] / 4)


@node_group("River Sheet", geometry=True)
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
