"""Carving: the bed, the berm and the banks, on any terrain mesh."""

from .....model.attributes import ABOVE_WATER
from .....model.river import RiverBank
from ....nodes import Graph, Socket, node_group
from ....nodes.geometry import (
    attribute,
    bounds,
    grid_over,
    index,
    joined,
    moved,
    placed,
    position,
    sampled,
    stored,
    switch,
    without,
)
from ...drawn.nodes.bank import ERROR_BLUR, HOLD, HOLD_WIDTH, local_bank, seamless, with_waterline
from ...drawn.nodes.ground import HEIGHTS, ON_GROUND
from ...drawn.nodes.layers import DISTANCE, FINISH, NEAR, coves
from ...drawn.nodes.settings import in_metres, setting_inputs
from .line import PLACE, CourseLine, Line, Section, course_input, left_of, named

_GAP, _ERROR, _VALUES = "river_least_gap", "river_error", "river_values"
_MOST_MAP_CELLS = 160
#: In metres: about how far the rock beside a fall stands out past its lip.
_SHOULDER = 2.0


def _least_gap(line: Line, point: Socket, reach: Socket) -> Socket:
    """A quick bound on the distance to the water, from a coarse map. It runs on every vertex of a terrain."""
    graph = line.graph
    half_width = line.statistic(named(graph, "width"), "Max") / 2
    low, high = bounds(line.plan)
    size = high - low + (half_width + reach) * 2
    cell = (size.x.max(size.y) / _MOST_MAP_CELLS).max((half_width + reach) / 4)
    grid = grid_over(low - half_width - reach - cell * 2, high + half_width + reach + cell * 2, cell)
    distance = graph.node("GeometryNodeProximity", line.plan, target_element="EDGES")["Distance"]
    grid = stored(grid, _GAP, distance - half_width - cell * 0.71)
    low, high = bounds(grid)
    last = ((high - low) / cell + 0.5).floor()
    place = point.times_plus(1 / cell, 0.5 - low / cell)
    return sampled(
        grid, attribute(graph, _GAP), place.floor().max(0.0).min(last).dot(graph.vector(last.y + 1, 1.0))
    )


def _berm_error(terrain: Socket, line: CourseLine, section: Section) -> Socket:
    """How much the ground must rise at the berm's outer edge, on the side where a point lies."""
    graph, here, tangent = line.graph, position(line.graph), named(line.graph, "tangent")
    reach = named(graph, "width") / 2 + line["berm_width"]
    outwards = tangent * graph.math("SIGN", index(graph) - line.count / 2 + 0.25)
    edges = joined(
        *(moved(line.plan, here + way * reach) for way in (left_of(tangent), -left_of(tangent), outwards))
    )
    edges = graph.call(HEIGHTS, terrain, line.to_river, edges, attribute(graph, NEAR, "BOOLEAN")).out
    error = (named(graph, "level") + line["berm_height"] - here.z) * attribute(graph, ON_GROUND)
    drop = named(graph, "drop")
    at_lip = (drop + sampled(edges, drop, index(graph) - 1)) > 0
    passes = ((ERROR_BLUR / line["spacing"]) ** 2 * 1.5).min(200.0)
    edges = stored(edges, _ERROR, graph.node("GeometryNodeBlurAttribute", error, passes, 1 - at_lip).out)
    parts = (sampled(edges, attribute(graph, _ERROR), index(graph) + line.count * part) for part in range(3))
    errors = section.read(graph.vector(*parts))
    # Round the river's ends, the sides give way to the ground straight ahead.
    return graph.mix(
        errors.z,
        switch(section.leftwards > 0, errors.y, errors.x),
        (section.leftwards / section.distance) ** 2,
    )


def _with_places(terrain: Socket, line: Line, point: Socket, near: Socket) -> Socket:
    """Store the nearest place. Beside a fall the upper ground runs on a little, as the lip's shoulders."""
    graph, place = line.graph, attribute(line.graph, PLACE)
    terrain = stored(terrain, PLACE, line.nearest(point), near)
    section = Section(line, place, point)
    lip = line.at("last_lip", section.first + 1)
    noise = graph.node("ShaderNodeTexNoise", {"Vector": point, "Scale": 0.45, "Detail": 2.0})["Fac"]
    length, past_lip = (
        (graph.smoothstep(0.25, 0.75, noise) + 0.25) * _SHOULDER,
        (place - lip) * line["spacing"],
    )
    on_shoulder = past_lip < graph.smoothstep(0.45, -0.1, section.fullness) * length
    # The noise is slow, so only the vertices just past a lip read it.
    shouldered = stored(terrain, PLACE, switch(on_shoulder, place, lip), near * (past_lip < 1.25 * _SHOULDER))
    return switch(line.statistic(named(graph, "drop"), "Max"), terrain, shouldered)


@node_group("River Bank", version=2, geometry=True)
def BANK(graph: Graph) -> None:
    """Digs a river's bed into a terrain, and leads its banks out to meet the ground."""
    terrain, line = graph.input("Geometry", "Geometry"), CourseLine(course_input(graph))
    bank = in_metres(setting_inputs(graph, RiverBank), RiverBank, line.unit)
    point, berm = placed(position(graph), line.to_river), line["berm_width"]
    reach = berm + bank["max_reach"].max(HOLD_WIDTH)
    gap, near = _least_gap(line, point, reach), attribute(graph, NEAR, "BOOLEAN")
    carved = stored(
        terrain,
        NEAR,
        graph.node("FunctionNodeCompare", gap, reach, operation="LESS_THAN").out,
        data_type="BOOLEAN",
    )
    marked, carved = carved, _with_places(carved, line, point, near)

    section = Section(line, attribute(graph, PLACE), point)
    outside = -section.inside - berm
    target = section.level + (-section["depth"] * section.fullness).min(line["berm_height"])
    # Below a fall, the cut starts further downstream the further out it is, and spares the cliff's own face.
    past_lip = (attribute(graph, PLACE) - line.at("last_lip", section.first + 1)) * line["spacing"]
    error = _berm_error(marked, line, section) * graph.smoothstep(0.0, outside.max(0.0) * 2.5 + 1, past_lip)
    error = seamless(error, target - point.z, terrain, line.to_river, 1.0)
    lift = local_bank(point.z, target, outside, error, bank, 1.0)[0] - point.z

    # In other water the deeper bed wins and no berm is raised, and that water's own beach is spared.
    held, old = attribute(graph, HOLD), attribute(graph, ABOVE_WATER)
    is_wet = ((held > 0.999) * (old < 0)).max((section["touch"] > 0.5) * (point.z < section.level))
    lift *= (1 - graph.smoothstep(0.9, 1.0, held) * graph.smoothstep(0.0, 2.0, outside)) * (
        section["submerged"] < 0.5
    )
    deepened = (target - point.z).min(0.0) * (section.inside > 0)
    lift = switch(is_wet, lift, deepened)
    # Low ground behind the berm is not wet.
    above = point.z + lift - section.level
    above = switch(outside > 0, above, above.max(line["berm_height"] + outside * 0.5))
    above = switch(is_wet.max(held > 0.5), above, above.min(old + lift))
    carved = stored(carved, _VALUES, graph.vector(lift, above, section.inside), near)

    values = attribute(graph, _VALUES, "FLOAT_VECTOR")
    up = graph.node("FunctionNodeTransformDirection", (0.0, 0.0, 1.0), line.from_river).out
    carved = moved(
        stored(carved, DISTANCE, values.z / line.unit, near), position(graph) + up * values.x, near
    )
    hold = graph.smoothstep(-berm - HOLD_WIDTH, -berm, values.z)
    carved = stored(with_waterline(carved, values.y, hold), HOLD, held.max(hold), near)

    graph.output("Geometry", switch(line.has_water, terrain, without(carved, PLACE, _VALUES)))
    graph.output("Distance", Section(line, line.nearest(point), point).inside / line.unit)
    graph.output("Least Gap", gap / line.unit)
    graph.output("Measured", switch(line.has_water, 1e9, reach / line.unit))
    graph.output("Cove", coves(point))


@node_group("River Carving", geometry=True)
def CARVING(graph: Graph) -> None:
    """Carves one river. Each river has its own copy, whose nodes hold its bank's and its layers' settings."""
    bank = graph.call(BANK, graph.input("Geometry", "Geometry"), course_input(graph))
    graph.output("Geometry", graph.call(FINISH, bank["Geometry"]).out)
