"""The live surface: a grid trimmed to the dilated shore, to other lakes and to exclusion volumes."""

from .....model.attributes import DEPTH, DEPTH_KNOWN, FADE, FLOW, SHORE_DISTANCE
from .....model.lake import COPLANAR
from ....nodes import Graph, Socket, node_group
from ....nodes.geometry import (
    attribute,
    bounds,
    for_each,
    from_origin,
    gap_to_box,
    grid_over,
    members,
    moved,
    on_domain,
    only,
    point_count,
    position,
    sampled,
    stored,
    switch,
    transformed,
    with_slots_of,
    without,
)
from ...drawn.nodes.cutting import MARGIN, trimmed, with_own_faces, without_exclusions
from ...drawn.nodes.ground import Terrains
from .plan import Plan, ShorePlan, shore_input

#: The cell is made smaller for a pond and larger for a sea, to stay between these.
FEWEST_CELLS_ACROSS = 48
MOST_CELLS = 250_000
#: Outside both of two lakes, the loser's skirt is shown where its shore is this much as far as the winner's.
#: Less than 1, so that shores which run together give no tie.
LOSER_REACH = 0.5

#: The rank of a shore whose water was deleted.
NO_WATER = -1
#: On the object's own mesh, if that is to take the place of the grid.
IS_GRID = "lake_is_grid"

_NEAREST = "lake_nearest"


def _cell(plan: Plan) -> Socket:
    size = plan.box[1] - plan.box[0]
    fine_enough = plan["cell"].min(size.x.max(size.y) / FEWEST_CELLS_ACROSS)
    return fine_enough.max(((size.x + plan["dilation"]) * (size.y + plan["dilation"]) / MOST_CELLS).sqrt())


@node_group("Lake Grid", geometry=True)
def GRID(graph: Graph) -> None:
    """A grid over the water and its skirt."""
    plan = Plan(graph.input("Plan", "Geometry"))
    cell, here = _cell(plan), position(graph)
    grid = grid_over(plan.box[0] - plan.skirt, plan.box[1] + plan.skirt, cell)
    shore = plan.distance(here)
    rim = shore["Nearest"] + (here - shore["Nearest"]).normalize() * plan.skirt
    graph.output("Mesh", trimmed(grid, shore["Distance"] + plan.skirt, rim, cell))


def _where_margin_ends(graph: Graph) -> Socket:
    """The point of zero margin on the way from a vertex to its neighbours that have some."""
    here, margin = position(graph), attribute(graph, MARGIN)
    inside = margin > 0

    def around(value: Socket) -> Socket:
        return on_domain("FACE", on_domain("POINT", value))

    share = around(inside)
    their_margin = around(margin * inside) / share
    return graph.mix(here, around(here * inside) / share, margin / (margin - their_margin))


@node_group("Lake Overlap", version=2, geometry=True)
def OVERLAP(graph: Graph) -> None:
    """Cuts away what belongs to another lake at the same level."""
    mesh = graph.input("Mesh", "Geometry")
    own, other = Plan(graph.input("Plan", "Geometry")), Plan(graph.input("Other Plan", "Geometry"))
    here = position(graph)
    lead, seniority = own["priority"] - other["priority"], other["rank"] - own["rank"]
    wins = switch(abs(lead), seniority, lead) > 0
    mine, theirs = own.distance(here)["Distance"], other.distance(here)["Distance"]
    winner, loser = switch(wins, theirs, mine), switch(wins, mine, theirs)
    claim = winner.max(winner * LOSER_REACH - loser) * (wins * 2 - 1)
    cut = trimmed(mesh, claim.max(-theirs - other.skirt), _where_margin_ends(graph), _cell(own))

    (low, high), (other_low, other_high) = bounds(mesh), bounds(other.wire)
    near = gap_to_box(other_low, low - (other_high - other_low), high) < other.skirt + 1e-6
    level = abs(sampled(other.points, here).z) * own["unit"] < COPLANAR
    graph.output("Mesh", switch(near * level * abs(seniority) * (other["rank"] > NO_WATER), mesh, cut))


def _without_overhang(mesh: Socket, plan: Plan, ground: Terrains) -> Socket:
    """Remove the skirt where it would hang in the air, as the ground falls away behind the beach."""
    graph, here = mesh.graph, position(mesh.graph)
    outside = -attribute(graph, SHORE_DISTANCE)
    is_low = (outside > 0) * (attribute(graph, DEPTH) > 0)
    low = only(mesh, is_low)
    shore = attribute(graph, _NEAREST, "FLOAT_VECTOR")
    first, second, third = (
        ground.under(moved(low, graph.mix(shore, here, metres / outside)))[0] for metres in (1.0, 4.0, 8.0)
    )
    low = stored(low, MARGIN, first.max(second).max(third) * plan["unit"] > COPLANAR)
    number = graph.node("GeometryNodeAccumulateField", is_low)["Trailing"]
    marked = stored(mesh, MARGIN, sampled(low, attribute(graph, MARGIN), number) * is_low)
    hangs = (on_domain("POINT", attribute(graph, MARGIN)) > 0) * (on_domain("POINT", outside < 0) < 1e-6)
    return switch(point_count(low), mesh, without(only(marked, 1 - hangs, "FACE"), MARGIN))


def _with_depth(mesh: Socket, plan: Plan, ground: Terrains) -> Socket:
    graph, unit = mesh.graph, plan["unit"]
    shore = plan.distance(position(graph))
    mesh = stored(stored(mesh, SHORE_DISTANCE, shore["Distance"] * unit), _NEAREST, shore["Nearest"])
    distance = attribute(graph, SHORE_DISTANCE) / unit
    channel = switch(plan["use_channel"], plan["depth"], plan.channel_depth(distance))
    height, is_known = ground.under(mesh)
    mesh = stored(mesh, DEPTH, switch(is_known, switch(distance > 0, distance, channel), -height) * unit)
    return without(_without_overhang(mesh, plan, ground), _NEAREST)


@node_group("Lake Water Attributes", version=2, geometry=True)
def ATTRIBUTES(graph: Graph) -> None:
    """Stores the rest of what the water's materials read: flow, fade and UVs."""
    mesh, plan = graph.input("Mesh", "Geometry"), Plan(graph.input("Plan", "Geometry"))
    here = position(graph)
    mesh = stored(mesh, FADE, (-attribute(graph, SHORE_DISTANCE) / plan["unit"] / plan.skirt).saturate())
    color = graph.node("FunctionNodeCombineColor", 1.0, 1.0, 1.0, 1 - attribute(graph, FADE)).out
    mesh = stored(stored(mesh, "Color", color), DEPTH_KNOWN, 1.0)
    mesh = stored(mesh, FLOW, (0.0, 0.0, 0.0), data_type="FLOAT_VECTOR")
    low, high = plan.box
    graph.output(
        "Mesh", stored(mesh, "UVMap", (here - low) / (high - low), data_type="FLOAT2", domain="CORNER")
    )


@node_group("Lake Surface", version=5, geometry=True)
def SURFACE(graph: Graph) -> None:
    """A lake's water, with any faces that were joined to the object."""
    own = graph.input("Geometry", "Geometry")
    plan = ShorePlan(shore_input(graph))
    from_world = from_origin(plan.origin)
    ground = Terrains(graph, from_world)
    shores = graph.input("Other Shores", "Collection", description="Lakes that this one may overlap")

    def overlap(mesh: Socket, other: Socket) -> Socket:
        return graph.call(OVERLAP, mesh, plan.geometry, transformed(other, from_world)).out

    live = for_each(members(shores), graph.call(GRID, plan.geometry).out, overlap)
    is_grid = sampled(own, attribute(graph, IS_GRID))
    mesh = switch(is_grid, live, transformed(without(own, IS_GRID), plan.to_lake))
    mesh = switch(plan["cut_exclusions"], mesh, without_exclusions(mesh, from_world, _cell(plan)))
    mesh = transformed(
        graph.call(ATTRIBUTES, _with_depth(mesh, plan, ground), plan.geometry).out, plan.from_lake
    )
    baked = graph.input("Baked", "Bool", description="Show the object's own mesh as it is")
    water = switch(plan.has_water, None, with_slots_of(own, mesh))
    graph.output("Geometry", switch(baked, switch(is_grid, with_own_faces(water, own), water), own))
