"""What a river does to the water that it joins: it takes its own place there, and brings its current."""

from .....geometry.river_foam import DECAY_SECONDS
from .....model.attributes import (
    DEPTH,
    DEPTH_KNOWN,
    FADE,
    FLOW,
    FOAM,
    JOIN,
    SHORE_DISTANCE,
    WAVE_CELL,
    WAVE_SHARE,
)
from ....materials.library import ATLAS_VALUES
from ....nodes import Graph, Socket, node_group
from ....nodes.geometry import (
    attribute,
    attribute_or,
    bounds,
    face_count,
    flat,
    gap_to_box,
    index,
    joined,
    moved,
    on_domain,
    only,
    position,
    sampled,
    stored,
    switch,
    transformed,
    welded,
    without,
)
from ...drawn.nodes.cutting import cut_out, face_span, parted_by_box
from .line import PLACE, CourseLine, Line, course_input, left_of, named
from .sheet import SHEET

#: On a river's surface. From -1 at the right bank to 1 at the left; metres from the source; metres by which
#: the rapids lift it; and m³/s.
ACROSS, ALONG, CHOP, DISCHARGE = "river_across", "river_along", "river_lift", "river_carried"
MATCH_INPUT, INFLOW_INPUT = "Match Depth", "Inflow"
#: In widths of the river: how far from a seam the waves are whole, and how far its current reaches.
WAVE_WIDTHS, _JET_WIDTHS = 2.0, 10.0

_KEPT_NUMBERS = (
    DEPTH,
    DEPTH_KNOWN,
    FOAM,
    SHORE_DISTANCE,
    FADE,
    JOIN,
    WAVE_SHARE,
    WAVE_CELL,
    ACROSS,
    ALONG,
    CHOP,
    DISCHARGE,
)
_KEPT_VECTORS = (FLOW, ATLAS_VALUES)
_WAY, _AWAY = "river_way", "river_away"


def match_input(graph: Graph) -> Socket:
    text = "Give both sides of the seam the river's depth, since no terrain tells it to both"
    return graph.input(MATCH_INPUT, "Bool", description=text)


@node_group("River Jet", geometry=True)
def JET(graph: Graph) -> None:
    """The current and the foam that spread from the nearest place where a river meets other water."""
    line, point = Line(graph.input("Line", "Geometry")), flat(graph.input("Position", "Vector"))
    touch, number = named(graph, "touch"), index(graph)
    enters, leaves = (touch * (1 - sampled(line.plan, touch, number + step)) for step in (-1, 1))
    seams = only(stored(line.plan, _WAY, enters * 2 - 1), enters.max(leaves))
    nearest = graph.node("GeometryNodeSampleNearest", seams, point).out
    width, speed, tangent, foam = (
        sampled(seams, named(graph, name), nearest) for name in ("width", "speed", "tangent", "foam")
    )
    way, offset = (
        sampled(seams, attribute(graph, _WAY), nearest),
        point - sampled(seams, position(graph), nearest),
    )
    along = offset.dot(tangent) * way / width
    out = along.max(0.0)
    # Water is drawn towards an outlet from close by only.
    reach = switch(way > 0, _JET_WIDTHS / 4, _JET_WIDTHS)
    share = (-((offset.dot(left_of(tangent)) / (width * (0.5 + out * 0.1))) ** 2)).exp()
    share *= graph.smoothstep(reach, reach / 2, along) * graph.smoothstep(-3.0, -2.0, along)
    graph.output("Flow", tangent * (speed * share * (2 / out.max(2.0)).sqrt()))
    decay = (speed * DECAY_SECONDS / width).max(1.0)
    graph.output("Foam", foam * share * (-out / decay).exp() * (way > 0))


def _coarsened(sheet: Socket, cell: Socket) -> Socket:
    """A sheet with the same outline, whose inner vertices are drawn together onto a grid of this size."""
    graph = sheet.graph
    is_inner = on_domain("POINT", on_domain("EDGE", _is_rim(graph))) < 1e-6
    return welded(
        moved(sheet, (position(graph) / cell + (0.5, 0.5, 0.0)).floor() * cell, is_inner), 1e-5, is_inner
    )


def _is_rim(graph: Graph) -> Socket:
    return graph.node("GeometryNodeInputMeshEdgeNeighbors").out < 1.5


def _prism(sheet: Socket, bottom: Socket, top: Socket) -> Socket:
    graph = sheet.graph
    floor = moved(sheet, position(graph) + graph.vector(z=bottom))
    inputs = {"Offset": graph.vector(z=top - bottom), "Offset Scale": 1.0, "Individual": False}
    raised = graph.node("GeometryNodeExtrudeMesh", floor, inputs, mode="FACES").out
    return welded(joined(raised, graph.node("GeometryNodeFlipFaces", floor).out), 1e-5)


def _sheet_at(line: Line, water: Socket) -> Socket:
    """The river's sheet where it comes near this water."""
    graph, exposed, cell = line.graph, named(line.graph, "exposed"), line["cell"]
    reach = line.statistic(named(graph, "width"), "Max") / 2 + line.skirt + cell
    low, high = bounds(only(line.plan, exposed))
    near = moved(parted_by_box(water, low - reach, high + reach)["Selection"], flat(position(graph)))
    gap = graph.node("GeometryNodeProximity", near)["Distance"]
    # The river's surface is built on this same sheet, so that the two fit exactly.
    return without(graph.call(SHEET, line.geometry, exposed * (gap < reach)).out, PLACE)


def _with_inflow(mesh: Socket, line: Line, width: Socket, more: Socket) -> Socket:
    """Below the junction, a river carries its tributary's water too."""
    graph, here, last = mesh.graph, position(mesh.graph), line.count - 1
    mouth = sampled(line.geometry, here, last)
    nearest = graph.node("GeometryNodeSampleNearest", mesh, mouth).out
    ends_here = flat(sampled(mesh, here, nearest) - mouth).length() < width * 2
    below = (attribute(graph, ALONG) - sampled(mesh, attribute(graph, ALONG), nearest)) / width
    added = (line.at("discharge", last) + more) * graph.smoothstep(1.0, 3.0, below)
    carried = attribute(graph, DISCHARGE)
    # At its own seams the river keeps the flow of the water beyond.
    faster = added / carried * (1 - attribute(graph, JOIN) ** 8)
    swollen = stored(mesh, FLOW, attribute(graph, FLOW, "FLOAT_VECTOR") * (1 + faster))
    return switch(
        ends_here * sampled(mesh, carried, nearest), mesh, stored(swollen, DISCHARGE, carried + added)
    )


@node_group("River Mouth", version=3, geometry=True)
def MOUTH(graph: Graph) -> None:
    """Makes room in this water for a river that runs into it or out of it."""
    own, line = graph.input("Geometry", "Geometry"), CourseLine(course_input(graph))
    matches = match_input(graph)
    more = graph.input(INFLOW_INPUT, min_value=0, description="What the river's own tributaries add, in m³/s")
    here, touch = position(graph), named(graph, "touch")
    width, depth = (line.statistic(named(graph, name), "Mean", touch) for name in ("width", "depth"))
    bottom, top = (line.statistic(here.z, end, touch) for end in ("Min", "Max"))

    water = transformed(own, line.to_river)
    # The time that a cut takes goes by the faces of its cutter.
    sheet = _coarsened(_sheet_at(line, water), width / 2)
    cutter = _prism(sheet, bottom - width, top + width)
    gap = graph.node("GeometryNodeProximity", sheet, {"Source Position": flat(here)})["Distance"]
    mesh = cut_out(water, cutter, line["cell"], _KEPT_NUMBERS, _KEPT_VECTORS, where=gap < face_span(graph))
    mesh = _with_inflow(mesh, line, width, more)

    near = gap_to_box(here, *bounds(sheet)) < width * _JET_WIDTHS
    rim, inputs = only(sheet, _is_rim(graph), "EDGE"), {"Source Position": flat(here)}
    distance = graph.node("GeometryNodeProximity", rim, inputs, target_element="EDGES")["Distance"]
    mesh, away = (
        stored(stored(mesh, _AWAY, _JET_WIDTHS), _AWAY, distance / width, near),
        attribute(graph, _AWAY),
    )
    jet, close = graph.call(JET, line.geometry, here), graph.smoothstep(1.0, 0.0, away)
    mesh = stored(mesh, FLOW, attribute(graph, FLOW, "FLOAT_VECTOR") + jet["Flow"], near)
    mesh = stored(mesh, FOAM, attribute(graph, FOAM).max(jet["Foam"]), near)
    mesh = stored(
        mesh, WAVE_SHARE, attribute_or(graph, WAVE_SHARE, 1.0).min(graph.smoothstep(0.0, WAVE_WIDTHS, away))
    )
    lift = attribute(graph, CHOP) * close
    mesh = moved(mesh, here - graph.vector(z=lift), close)

    stored_depth = attribute(graph, DEPTH)
    known = attribute_or(graph, DEPTH_KNOWN, abs(stored_depth) > 0)
    # The shader adds the assumed depth for the share that is not known.
    share = close * (stored_depth > 0).max(known < 0.5)
    matched = stored(
        stored(mesh, _WAY, graph.mix(known, 1.0, share)), DEPTH, graph.mix(stored_depth, depth, share)
    )
    mesh = switch(matches, mesh, stored(matched, DEPTH_KNOWN, attribute(graph, _WAY)))
    mesh = transformed(without(mesh, _AWAY, _WAY), line.from_river)
    graph.output("Geometry", switch(line.statistic(touch, "Max") * face_count(own), own, mesh))
