"""A bed: the ground near the camera, read once for all the kinds that grow on it.

Its geometry is in the world's coordinates. The mesh is the ground, and the points are the camera's places.
"""

from ....model.attributes import ABOVE_WATER, ABOVE_WATER_KNOWN
from ....model.looks.ground import GROUND_COLOR, GROUND_TINT
from ....model.plants import BARE, REACH, SOFT, TURF
from ...nodes import Graph, Node, Socket, node_group
from ...nodes import geometry as nodes

GROUND_INPUT, UNIT_INPUT = "Ground", "Units per Metre"
#: On the bed's ground: metres above the water, and its color, which is black where it has none painted.
HEIGHT, PAINT = "plant_height", "plant_paint"

#: Metres: the height of ground that has no water near.
_DRY_HEIGHT = 5.0
_LUMINANCE = (0.2126, 0.7152, 0.0722)


def parts_of(bed: Socket) -> Node:
    return bed.graph.node("GeometryNodeSeparateComponents", bed)


def _named(graph: Graph, name: str, data_type: str = "FLOAT") -> Node:
    return graph.node("GeometryNodeInputNamedAttribute", name, data_type=data_type)


@node_group("Water Plant Bed", geometry=True)
def BED(graph: Graph) -> None:
    """Sorts its own mesh: loose vertices are the camera's places, and faces are levels of water."""
    own = graph.input("Geometry", "Geometry")
    is_water = graph.node("GeometryNodeInputMeshVertexNeighbors")["Face Count"] > 0.5
    viewpoints = graph.node("GeometryNodeMeshToPoints", own, 1 - is_water).out
    levels = graph.node("GeometryNodeGeometryToInstance", nodes.only(own, is_water)).out
    graph.output("Geometry", nodes.joined(viewpoints, levels))


def _height(graph: Graph, levels: Socket, unit: Socket) -> Socket:
    """As a lake, a river or an import has stored it, or else over the level of other water."""
    here, stored = nodes.position(graph), nodes.attribute(graph, ABOVE_WATER)
    level = nodes.ray_down(levels, here, nodes.bounds(levels)[1].z + unit)
    measured = nodes.switch(level["Is Hit"], _DRY_HEIGHT, (here.z - level["Hit Position"].z) / unit)
    measured = nodes.switch(nodes.face_count(levels), _DRY_HEIGHT, measured)
    twin = _named(graph, ABOVE_WATER_KNOWN)
    is_known = nodes.switch(twin["Exists"], _named(graph, ABOVE_WATER)["Exists"], twin.out > 0.0)
    return nodes.switch(is_known, measured, stored)


def _with_covers(ground: Socket) -> Socket:
    """What the ground's materials draw as turf, sand and mud, and what looks like them in a game's colors."""
    graph = ground.graph
    color, tint = (_named(graph, name, "FLOAT_VECTOR") for name in (GROUND_COLOR, GROUND_TINT))
    ground = nodes.stored(ground, PAINT, color.out * nodes.switch(tint["Exists"], (1, 1, 1), tint.out))
    paint, height = nodes.attribute(graph, PAINT, "FLOAT_VECTOR"), nodes.attribute(graph, HEIGHT)
    sand, mud, bank = (
        graph.smoothstep(0.3, 0.7, nodes.attribute(graph, name)) for name in ("sand", "mud", "turf")
    )
    green = graph.smoothstep(0.88, 1.02, paint.y / paint.x) * graph.smoothstep(1.3, 1.6, paint.y / paint.z)
    own = (graph.smoothstep(0.5, 1.1, height) * (1 - sand) * (1 - mud)).max(bank)
    ground = nodes.stored(ground, TURF, nodes.switch(color["Exists"], own, green * (1 - sand) * (1 - mud)))
    # Sand is bright, and snow and ice are brighter still.
    light = paint.dot(_LUMINANCE)
    ground = nodes.stored(ground, BARE, (1 - nodes.attribute(graph, TURF)) * (light < 0.55))
    return nodes.stored(ground, SOFT, (1 - sand) * (1 - graph.smoothstep(0.12, 0.18, light)))


@node_group("Water Plant Ground", geometry=True)
def BED_GROUND(graph: Graph) -> None:
    """Adds to a bed the part of one ground that is within reach of the camera."""
    bed = graph.input("Geometry", "Geometry")
    source, unit = graph.input(GROUND_INPUT, "Object"), graph.input(UNIT_INPUT, default=1.0)
    drawn = graph.node("GeometryNodeObjectInfo", source, transform_space="RELATIVE")["Geometry"]
    parts = parts_of(bed)
    gap = nodes.gap_to_box(nodes.position(graph), *nodes.bounds(parts["Point Cloud"]))
    is_near = gap < unit * REACH + graph.node("GeometryNodeInputMeshFaceArea").out.sqrt() * 2
    ground = nodes.only(parts_of(nodes.realized(drawn))["Mesh"], is_near, "FACE")
    ground = nodes.stored(ground, HEIGHT, _height(graph, nodes.realized(parts["Instances"]), unit))
    graph.output("Geometry", nodes.joined(bed, _with_covers(ground)))
