"""Reading the ground under a body. Rays would be slow to index a whole terrain, so few are used."""

from ....nodes import Graph, Socket, node_group
from ....nodes.geometry import (
    attribute,
    bounds,
    box_around,
    face_count,
    flat,
    index,
    inverse,
    members,
    moved,
    object_info,
    only,
    placed,
    point_count,
    position,
    product,
    ray_down,
    realized,
    sampled,
    stored,
    switch,
    transformed,
)

#: On the points that `HEIGHTS` gives: whether each has ground under it.
ON_GROUND = "water_on_ground"

_SMALL_TERRAIN_FACES = 5_000
_FAR = 1e9


def within_box(low: Socket, high: Socket, terrain: Socket, to_body: Socket) -> Socket:
    """Whether a terrain's vertex may lie in a rectangle of the body's space. It takes only two steps."""
    graph = terrain.graph
    bottom, top = bounds(box_around(terrain, to_body))
    size = flat(high - low) + graph.vector(z=(top.z - bottom.z) * 1.01 + 1)
    centre = flat(high + low) / 2 + graph.vector(z=(top.z + bottom.z) / 2)
    box = moved(graph.node("GeometryNodeMeshCube", size).out, position(graph) + centre)
    first, last = bounds(transformed(box, inverse(to_body)))
    unit = position(graph).times_plus(2 / (last - first), (last + first) / (first - last))
    return graph.node(
        "FunctionNodeCompare", unit, 0.0, {"Epsilon": 1.0}, data_type="VECTOR", operation="EQUAL"
    ).out


def _draped(sheet: Socket, terrain: Socket, to_body: Socket) -> tuple[Socket, Socket]:
    """Points laid on a terrain whose vertices run row by row, and whether they really do."""
    graph = sheet.graph
    here = position(graph)

    def vertex(number: Socket | float) -> Socket:
        return placed(sampled(terrain, here, number), to_body)

    def steps(offset: Socket, step: Socket) -> Socket:
        return offset.dot(step) / step.dot(step)

    first = vertex(0)
    diagonal = flat(vertex(graph.node("GeometryNodeAttributeDomainSize", terrain).out - 1) - first)
    columns = graph.math("ROUND", steps(diagonal, flat(vertex(1) - first)))
    column_step = flat(vertex(columns) - first) / columns
    rows = graph.math("ROUND", steps(diagonal, flat(vertex(columns + 1) - first)))
    row_step = (diagonal - column_step * columns) / rows

    u, v = steps(here - first, column_step), steps(here - first, row_step)
    column, row = u.floor().min(columns - 1), v.floor().min(rows - 1)
    south, north = row * (columns + 1) + column, (row + 1) * (columns + 1) + column
    along_south = graph.mix(vertex(south), vertex(south + 1), u - column)
    found = graph.mix(along_south, graph.mix(vertex(north), vertex(north + 1), u - column), v - row)
    on_terrain = u.min(v).min(columns - u).min(rows - v) > -1e-3
    laid = moved(stored(sheet, ON_GROUND, on_terrain), found, attribute(graph, ON_GROUND))
    strays = flat(sampled(laid, here, index(graph)) - here).length()
    stray = graph.node("GeometryNodeAttributeStatistic", sheet, {"Attribute": strays})["Max"]
    # A terrain that is no grid may seem to lie elsewhere altogether.
    covered = graph.node("GeometryNodeAttributeStatistic", laid, {"Attribute": attribute(graph, ON_GROUND)})[
        "Max"
    ]
    is_whole = abs((columns + 1) * (rows + 1) - point_count(terrain)) < 0.5
    return laid, (stray < column_step.length() * 0.01) * (columns.min(rows) > 1) * is_whole * covered


@node_group("Water Ground Heights", geometry=True)
def HEIGHTS(graph: Graph) -> None:
    """Lays the vertices of a flat mesh on a terrain. Those that have none under them stay at 0."""
    terrain = graph.node("GeometryNodeSeparateComponents", graph.input("Terrain", "Geometry"))["Mesh"]
    to_body, points = graph.input("Transform", "Matrix"), graph.input("Points", "Geometry")
    near = graph.input("Selection", "Bool", True, description="The terrain's vertices that may matter")
    draped, is_grid = _draped(points, terrain, to_body)

    (low, high), faces = bounds(points), face_count(terrain)
    first, last = bounds(box_around(terrain, to_body))
    margin = (last - first).length() / faces.sqrt() * 2
    cropped = only(terrain, within_box(low - margin, high + margin, terrain, to_body) * near)
    is_large = faces > _SMALL_TERRAIN_FACES
    ray = ray_down(transformed(switch(is_large, terrain, cropped), to_body), position(graph), last.z + 1)
    cast = moved(stored(points, ON_GROUND, ray["Is Hit"]), ray["Hit Position"], attribute(graph, ON_GROUND))
    # Even without points, the rays' side would pass over the whole terrain.
    graph.output("Points", switch(point_count(points), points, switch(is_large * is_grid, cast, draped)))


class Terrains:
    """Declares the inputs that name the ground under a surface."""

    def __init__(self, graph: Graph, from_world: Socket) -> None:
        first = object_info(graph.input("Terrain", "Object", description="The ground that gives the depth"))
        more = graph.input("More Terrain", "Collection", description="Further pieces of that ground")
        #: Each mesh, with its matrix into the body's space.
        self.parts = (
            (first["Geometry"], product(from_world, first["Transform"])),
            (realized(members(more)), from_world),
        )

    def under(self, mesh: Socket, near: Socket | None = None) -> tuple[Socket, Socket]:
        """For each vertex of a mesh, the height of the ground and whether there is any."""
        graph, plan = mesh.graph, moved(mesh, flat(position(mesh.graph)))
        height = switch(attribute(graph, ON_GROUND), -_FAR, position(graph).z)
        first, more = (
            switch(
                face_count(terrain),
                -_FAR,
                sampled(graph.call(HEIGHTS, terrain, to_body, plan, near).out, height, index(graph)),
            )
            for terrain, to_body in self.parts
        )
        highest = first.max(more)
        return highest, highest > -_FAR / 2
