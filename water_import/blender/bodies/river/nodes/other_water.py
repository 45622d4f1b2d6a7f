"""The water that a river joins, as one mesh in river space with its level, flow and foam."""

from .....model.attributes import FLOW, FOAM
from ....nodes import Graph, Socket, node_group
from ....nodes.geometry import (
    attribute,
    face_count,
    flat,
    index,
    joined,
    moved,
    object_info,
    placed,
    position,
    product,
    stored,
    switch,
    transformed,
)
from ...lake.nodes.plan import REGION
from .line import Line, Section, left_of

MOST_JOINS = 4
JOIN_INPUTS = tuple(f"Joined Water {number + 1}" for number in range(MOST_JOINS))
#: Which of the inputs a face comes from.
SLOT = "river_slot"

_LEVEL = "river_other_level"
_COLUMNS = 13


def _ribbon(line: Line) -> Socket:
    """A river's water as a strip swept along its line.

    It folds in tight bends, which does no harm to a mesh that is only looked up.
    """
    graph = line.graph
    grid = graph.node("GeometryNodeMeshGrid", 1.0, 2.0, line.count, _COLUMNS).out
    section = Section(line, ((index(graph) + 0.5) / _COLUMNS).floor(), position(graph))
    across = left_of(section["tangent"]) * (position(graph).y * section.half_width)
    grid = moved(grid, section.centre + across + graph.vector(z=section.level))
    return stored(stored(grid, FLOW, section.flow(section["tangent"])), FOAM, section["foam"])


@node_group("River Other Water", geometry=True)
def OTHER_WATER(graph: Graph) -> None:
    """The open water of a lake's shore, of a river's course, or of a mesh."""
    info, from_world = object_info(graph.input("Water", "Object")), graph.input("Transform", "Matrix")
    mesh = graph.node("GeometryNodeSeparateComponents", info["Geometry"])["Mesh"]
    mesh = transformed(mesh, product(from_world, info["Transform"]))
    level = placed(info["Location"], from_world).z
    lake = moved(graph.call(REGION, mesh)["Water"], position(graph) + graph.vector(z=level))
    line = Line(mesh)
    water = switch(face_count(mesh), switch(line.has_water, lake, _ribbon(line)), mesh)
    water = stored(stored(water, _LEVEL, position(graph).z), SLOT, graph.input("Slot"))
    graph.output("Mesh", moved(water, flat(position(graph))))


class OtherWater:
    """Declares the inputs that name it. Its `mesh` lies flat."""

    def __init__(self, graph: Graph, from_world: Socket) -> None:
        text = "A lake's shore, a river's course or a mesh that this river runs into or out of"
        objects = [graph.input(name, "Object", panel="Joins", description=text) for name in JOIN_INPUTS]
        self.graph = graph
        self.mesh = joined(
            *(graph.call(OTHER_WATER, obj, from_world, n).out for n, obj in enumerate(objects))
        )
        self.exists = face_count(self.mesh) > 0

    def distance(self, point: Socket) -> Socket:
        return self.graph.node("GeometryNodeProximity", self.mesh, {"Source Position": flat(point)})[
            "Distance"
        ]

    def nearest(self, name: str, point: Socket) -> Socket:
        kind = "FLOAT_VECTOR" if name == FLOW else "FLOAT"
        inputs = {
            "Mesh": self.mesh,
            "Value": attribute(self.graph, name, kind),
            "Sample Position": flat(point),
        }
        return self.graph.node("GeometryNodeSampleNearestSurface", inputs, data_type=kind).out

    def level(self, point: Socket) -> Socket:
        return self.nearest(_LEVEL, point)
