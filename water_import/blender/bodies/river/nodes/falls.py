"""Falls: the sheet is cut along each lip, and the water leaps from there into the pool."""

from .....model.attributes import FALL, FOAM, SHORE_DISTANCE
from .....simulate import GRAVITY
from ....nodes import Graph, node_group
from ....nodes.geometry import (
    attribute,
    index,
    joined,
    moved,
    on_domain,
    only,
    position,
    sampled,
    stored,
    welded,
    without,
)
from .line import BESIDE_LIP, PLACE, Line, Section, named

#: On the vertices along a lip: 1 above the fall, -1 below it.
LIP = "river_lip_side"
#: On faces: the material slot. Joining would renumber the real material index.
MATERIAL = "river_material"

#: The shore distance of a falling sheet.
FALL_DISTANCE = -1e3

_REACH, _SIDE = "river_reach", "river_stray_side"
_ROWS = 24
#: Seconds of falling after which the water is all white.
_WHITENING = 0.5


@node_group("River Lips", version=2, geometry=True)
def LIPS(graph: Graph) -> None:
    """Splits a flat sheet along the lip of each fall."""
    mesh, line = graph.input("Mesh", "Geometry"), Line(graph.input("Line", "Geometry"))
    place, reach, here = attribute(graph, PLACE), attribute(graph, _REACH), position(graph)
    mesh = stored(mesh, _REACH, line.at("falls", on_domain("FACE", place).floor()), domain="FACE")
    between = on_domain("EDGE", on_domain("FACE", reach * reach)) - on_domain("EDGE", reach) ** 2 > 0.1
    mesh = stored(mesh, LIP, on_domain("POINT", on_domain("EDGE", between * 1.0)) > 0)
    mesh = graph.node("GeometryNodeSplitEdges", mesh, between).out

    lips = only(line.plan, named(graph, "drop") > 0)
    numbered = only(stored(line.plan, PLACE, index(graph)), named(graph, "drop") > 0)
    lip = sampled(
        numbered, place, graph.node("GeometryNodeSampleNearest", lips, Section(line, place, here).centre).out
    )
    close = attribute(graph, LIP) * (abs(place - lip) * line["spacing"] < line["cell"] * 2)
    own_reach = on_domain("POINT", reach)
    way = 1 - (own_reach > line.at("falls", lip) - 0.5) * 2
    # Inside a bend the split runs on past the lip, and a vertex there may be nearest to the other reach.
    strays = (1 - close) * (abs(own_reach - line.at("falls", place.floor())) > 0.5)
    mesh = stored(stored(mesh, _SIDE, way * strays), LIP, close * way)
    mesh = stored(
        mesh, PLACE, (lip - attribute(graph, _SIDE) * BESIDE_LIP).max(0.0), abs(attribute(graph, _SIDE))
    )
    side, tangent = attribute(graph, LIP), line.at("tangent", lip)
    mesh = moved(mesh, here + tangent * (sampled(line.plan, here, lip) - here).dot(tangent), abs(side))
    graph.output(
        "Mesh", without(stored(mesh, PLACE, (lip - side * BESIDE_LIP).max(0.0), abs(side)), _REACH, _SIDE)
    )


@node_group("River Leaps", geometry=True)
def LEAPS(graph: Graph) -> None:
    """Hangs a falling sheet from each lip of a finished surface."""
    mesh, line = graph.input("Mesh", "Geometry"), Line(graph.input("Line", "Geometry"))
    here = position(graph)
    lip = graph.math("ROUND", attribute(graph, PLACE))
    on_lip = on_domain("EDGE", on_domain("POINT", attribute(graph, LIP))) > 0.99
    wet = attribute(graph, SHORE_DISTANCE) > 0
    edges = graph.node("GeometryNodeMeshToCurve", mesh, on_lip * wet).out
    # The profile is too small to show. It only multiplies the lip's points into rows.
    profile = graph.node("GeometryNodeCurvePrimitiveLine", (0.0, 0.0, 0.0), (0.0, 1e-6, 0.0)).out
    profile = graph.node("GeometryNodeResampleCurve", profile, {"Count": _ROWS + 1}).out
    rows = graph.node("GeometryNodeCurveToMesh", edges, stored(profile, _REACH, index(graph) / _ROWS)).out

    share, tangent = attribute(graph, _REACH), line.at("tangent", lip)
    seconds = share * (line.at("drop", lip) * (2 / GRAVITY)).sqrt()
    section = Section(line, attribute(graph, PLACE), here)
    rows = stored(rows, FALL, graph.vector(section.leftwards, seconds, section.fullness))
    rows = stored(rows, FOAM, graph.mix(attribute(graph, FOAM), 1.0, seconds / _WHITENING))
    # Like a skirt, it is there to be seen and not to be floated on.
    rows = stored(rows, SHORE_DISTANCE, FALL_DISTANCE, share > 0)
    # Uneven ribs, which grow on the way down. They average out, so the sheet lands where a stone would.
    inputs = {"Vector": graph.vector(section.leftwards, seconds * 0.6, lip), "Scale": 0.7, "Detail": 1.0}
    ribs = (graph.node("ShaderNodeTexNoise", inputs)["Fac"] - 0.5) * line.at("chop", lip + 1) * 9 * seconds
    lowered = (here.z - sampled(line.geometry, here, lip + 1).z) * share * share
    rows = moved(rows, here + tangent * (line.at("leap", lip) * seconds + ribs) - graph.vector(z=lowered))

    normal = graph.node("GeometryNodeInputNormal").out
    facing = on_domain("POINT", tangent + graph.vector(z=1.0))
    rows = graph.node("GeometryNodeFlipFaces", rows, normal.dot(facing) < 0).out
    rows = stored(rows, MATERIAL, graph.input("Slot"), domain="FACE")
    whole = welded(joined(mesh, rows), 1e-3, (attribute(graph, LIP) > 0.5) * (share < 1e-6))
    graph.output("Mesh", without(whole, _REACH))
