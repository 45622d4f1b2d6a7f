"""Paint that a lake or a river keeps from the mesh that it replaces."""

from functools import partial

from ....nodes import Graph, NodeGroup
from ....nodes.geometry import attribute, object_info, stored


def _paint(data_type: str, graph: Graph) -> None:
    mesh = graph.input("Geometry", "Geometry")
    text = "A mesh in this object's own space"
    source = object_info(graph.input("Source", "Object", description=text))["Geometry"]
    name = graph.input("Name", "String", description="Of an attribute, a UV map or a vertex group")
    reach = graph.input(
        "Reach", default=1e9, min_value=0, description="How far from the source it is painted"
    )
    is_uv = data_type == "FLOAT2"
    read_as = "FLOAT_VECTOR" if is_uv else data_type
    inputs = {"Mesh": source, "Value": attribute(graph, name, read_as)}
    value = graph.node("GeometryNodeSampleNearestSurface", inputs, data_type=read_as).out
    is_near = graph.node("GeometryNodeProximity", source)["Distance"] < reach
    domain = "CORNER" if is_uv else "POINT"
    graph.output("Geometry", stored(mesh, name, value, is_near, data_type=data_type, domain=domain))


def paint_group(data_type: str) -> NodeGroup:
    """Gives each vertex the value that an attribute of this type has at the nearest place on another mesh."""
    stored_as = {"BYTE_COLOR": "FLOAT_COLOR", "BOOLEAN": "FLOAT", "INT": "FLOAT"}.get(data_type, data_type)
    return NodeGroup("Water Paint", partial(_paint, stored_as), geometry=True, variant=stored_as)


PAINT_TYPES = ("FLOAT", "INT", "BOOLEAN", "FLOAT2", "FLOAT_VECTOR", "FLOAT_COLOR", "BYTE_COLOR")
