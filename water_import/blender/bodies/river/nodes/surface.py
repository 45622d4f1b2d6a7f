"""The river's live surface."""

from .....model.attributes import DEPTH, DEPTH_KNOWN, FLOW, FOAM, JOIN, SHORE_DISTANCE, WAVE_SHARE
from ....nodes import Graph, Socket, node_group
from ....nodes.geometry import (
    attribute,
    attribute_or,
    flat,
    moved,
    object_info,
    on_domain,
    only,
    pick,
    placed,
    point_count,
    position,
    sampled,
    stored,
    switch,
    transformed,
    with_slots_of,
    without,
)
from ...drawn.nodes.bank import HOLD
from ...drawn.nodes.cutting import with_own_faces, without_exclusions
from ...drawn.nodes.ground import Terrains
from .course import JOIN_WIDTHS
from .falls import LEAPS, LIP, LIPS, MATERIAL
from .line import PLACE, PREFIX, CourseLine, Line, Section, course_input, left_of, named
from .mouth import ACROSS, ALONG, CHOP, DISCHARGE, JET, WAVE_WIDTHS, match_input
from .other_water import MOST_JOINS, SLOT, OtherWater
from .sheet import SHEET

FALL_INPUT, ROCKS_INPUT = "Fall Slot", "Baked Rocks"
SLOT_INPUTS = tuple(f"Join Slot {number + 1}" for number in range(MOST_JOINS))
#: On the mesh of baked rocks: their change to the flow, their foam, and the share of the depth they take.
ROCK_FLOW, ROCK_FOAM, ROCK_COVER = "rock_flow", "rock_foam", "rock_cover"

_BEND_PASSES = 32
_SCRATCH = "river_scratch"
#: The UV map runs from 0 to 1 across the river, and repeats after this length.
TILE_METRES = 8.0


@node_group("River Water", geometry=True)
def WATER(graph: Graph) -> None:
    """Lifts a flat sheet to the river's level, and stores its flow and foam."""
    mesh, line = graph.input("Mesh", "Geometry"), Line(graph.input("Line", "Geometry"))
    here, place = position(graph), attribute(graph, PLACE)
    section = Section(line, place, here)
    # Heading and level share one vector. Both jump where the nearest place does, inside a tight bend.
    mesh = stored(mesh, _SCRATCH, section["tangent"] + graph.vector(z=section.level))
    both = attribute(graph, _SCRATCH, "FLOAT_VECTOR")
    weight = section["bend"] * graph.smoothstep(1.0, 0.95, section.fullness)
    blurred = graph.node(
        "GeometryNodeBlurAttribute", both, _BEND_PASSES, weight, data_type="FLOAT_VECTOR"
    ).out
    mesh = switch(line.statistic(named(graph, "bend"), "Max"), mesh, stored(mesh, _SCRATCH, blurred))

    inputs = {"Vector": here, "Scale": 0.42, "Detail": 1.0}
    noise = (graph.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D")["Fac"] - 0.5) * 3.5
    mesh = stored(mesh, CHOP, noise.max(-1.0).min(1.0))
    # Foam gathers in the troughs.
    foam, crest = section["foam"], attribute(graph, CHOP)
    values = {
        FLOW: section.flow(flat(both)),
        FOAM: (foam * (1 - crest * (section["chop"] * 4).min(1.0) * (1 - foam) * 1.6)).saturate(),
        CHOP: crest * section["chop"] * section.fullness.max(0.0),
        DEPTH: section["depth"] * section.fullness,
        SHORE_DISTANCE: section.inside,
        ACROSS: section.distance / section.half_width * graph.math("SIGN", section.leftwards),
        ALONG: place * line["spacing"],
        DISCHARGE: section["discharge"],
    }
    for name, value in values.items():
        mesh = stored(mesh, name, value)
    uv = on_domain(
        "POINT", graph.vector((1 - attribute(graph, ACROSS)) / 2, attribute(graph, ALONG) / TILE_METRES)
    )
    mesh = stored(stored(mesh, DEPTH_KNOWN, 1.0), "UVMap", uv, data_type="FLOAT2", domain="CORNER")
    graph.output("Mesh", moved(mesh, here + graph.vector(z=both.z + attribute(graph, CHOP))))


def _round_rocks(mesh: Socket, rocks: Socket, line: CourseLine) -> Socket:
    """Apply the baked rocks to the surface's flow, foam and depth.

    Where the river has since been moved off its baked rocks, it runs as without them.
    """
    graph, here = mesh.graph, position(mesh.graph)
    # The baked mesh is searched in its own space, where Blender keeps its index between edits.
    nearest = graph.node("GeometryNodeSampleNearest", rocks, placed(here, line.from_river)).out
    gap = (placed(sampled(rocks, here, nearest), line.to_river) - here).length()
    baked = stored(mesh, _SCRATCH, switch(gap < line["cell"], -1.0, nearest))
    number = attribute(graph, _SCRATCH)

    def rock(name: str, kind: str = "FLOAT") -> Socket:
        return sampled(rocks, attribute(graph, name, kind), number)

    # The change of flow is stored along and across the river, which stays right when that is turned.
    flow, change, found = (
        attribute(graph, FLOW, "FLOAT_VECTOR"),
        rock(ROCK_FLOW, "FLOAT_VECTOR"),
        number > -0.5,
    )
    baked = stored(baked, FLOW, flow * (1 + change.x) + left_of(flow) * change.y, found)
    baked = stored(baked, FOAM, attribute(graph, FOAM).max(rock(ROCK_FOAM)), found)
    baked = stored(baked, DEPTH, attribute(graph, DEPTH) * (1 - rock(ROCK_COVER)), found)
    return switch(point_count(rocks), mesh, baked)


def _eased(mesh: Socket, line: Line, water: OtherWater, matches: Socket) -> Socket:
    """Towards other water the river becomes that water, so that the two meet without a step."""
    graph, here = mesh.graph, position(mesh.graph)
    section = Section(line, attribute(graph, PLACE), here)
    widths = section["gap"] / section["width"]
    near = widths < JOIN_WIDTHS + 1
    mesh = stored(
        stored(mesh, _SCRATCH, 1e3), _SCRATCH, (water.distance(here) / section["width"]).max(widths - 1), near
    )
    away = attribute(graph, _SCRATCH)
    mesh = stored(mesh, JOIN, graph.smoothstep(JOIN_WIDTHS, 0.0, away))
    mesh = stored(mesh, WAVE_SHARE, graph.smoothstep(0.0, WAVE_WIDTHS, away))
    mesh = stored(mesh, SLOT, water.nearest(SLOT, here), near)

    # The line is at the other's level wherever it touches, so the rest of the change can be short.
    share, jet = graph.smoothstep(1.0, 0.0, away), graph.call(JET, line.geometry, here)
    flow, foam = water.nearest(FLOW, here) + jet["Flow"], water.nearest(FOAM, here).max(jet["Foam"])
    mesh = stored(mesh, FLOW, graph.mix(attribute(graph, FLOW, "FLOAT_VECTOR"), flow, share), near)
    mesh = stored(mesh, FOAM, graph.mix(attribute(graph, FOAM), foam, share), near)
    outline = only(water.mesh, graph.node("GeometryNodeInputMeshEdgeNeighbors").out < 1.5, "EDGE")
    shore = graph.node(
        "GeometryNodeProximity", outline, {"Source Position": flat(here)}, target_element="EDGES"
    )
    mesh = stored(mesh, SHORE_DISTANCE, attribute(graph, SHORE_DISTANCE).max(shore["Distance"]), away < 1e-4)
    depth = attribute(graph, DEPTH)
    even = line.statistic(named(graph, "depth"), "Mean", named(graph, "touch"))
    share_of_depth = share * (depth > 0).max(away < 1e-4)
    level = graph.mix(here.z, section.level + water.level(here) - section["other_level"], share)
    mesh = stored(mesh, DEPTH, graph.mix(depth + level - here.z, even, share_of_depth * matches), near)
    return moved(
        stored(mesh, CHOP, attribute(graph, CHOP) * (1 - share)), graph.vector(here.x, here.y, level), near
    )


def _water(line: Line) -> Socket:
    graph = line.graph
    sheet = graph.call(SHEET, line.geometry).out
    has_falls = line.statistic(named(graph, "drop"), "Max")
    return graph.call(
        WATER, switch(has_falls, sheet, graph.call(LIPS, sheet, line.geometry).out), line.geometry
    ).out


@node_group("River Surface", version=5, geometry=True)
def SURFACE(graph: Graph) -> None:
    """A river's water, with its falls."""
    own, line = graph.input("Geometry", "Geometry"), CourseLine(course_input(graph))
    from_world, here = line.into(), position(graph)
    mesh = _water(line)
    # Of a carved terrain, only the part along the river is looked at.
    height, is_known = Terrains(graph, from_world).under(mesh, attribute_or(graph, HOLD, 1.0) > 0)
    mesh = stored(mesh, DEPTH, switch(is_known, attribute(graph, DEPTH), here.z - height))
    rocks = object_info(graph.input(ROCKS_INPUT, "Object", description="What Bake Rocks has found"))[
        "Geometry"
    ]
    mesh = _round_rocks(mesh, rocks, line)
    kept = (PLACE, DEPTH, DEPTH_KNOWN, FOAM, SHORE_DISTANCE, ACROSS, ALONG, CHOP, DISCHARGE)
    mesh = switch(
        line["cut_exclusions"], mesh, without_exclusions(mesh, from_world, line["cell"], kept, (FLOW,))
    )
    fall_slot = graph.input(FALL_INPUT, "Int", min_value=0, description="The material slot of the falls")

    water, matches = OtherWater(graph, from_world), match_input(graph)
    text = "The material slot in which the river turns into that water"
    slots = [graph.input(name, "Int", min_value=0, panel="Joins", description=text) for name in SLOT_INPUTS]
    slot = pick(graph.math("ROUND", attribute(graph, SLOT)), slots) * (attribute(graph, JOIN) > 0)
    eased = stored(_eased(mesh, line, water, matches), MATERIAL, slot, domain="FACE")
    mesh = switch(water.exists, mesh, eased)
    mesh = switch(
        line.statistic(named(graph, "drop"), "Max"),
        mesh,
        graph.call(LEAPS, mesh, line.geometry, fall_slot).out,
    )
    mesh = with_slots_of(own, transformed(mesh, line.from_river), attribute(graph, MATERIAL))
    mesh = switch(line.has_water, None, without(mesh, MATERIAL, PLACE, SLOT, LIP, _SCRATCH))
    graph.output("Geometry", with_own_faces(mesh, own))


@node_group("River Navigation", geometry=True)
def NAVIGATION(graph: Graph) -> None:
    """The water as a sheet at its rest level."""
    graph.input("Geometry", "Geometry")
    line = CourseLine(course_input(graph))
    bare = Line(stored(stored(line.geometry, PREFIX + "berm_width", 0.0), PREFIX + "chop", 0.0))
    graph.output("Geometry", switch(line.has_water, None, transformed(_water(bare), line.from_river)))
