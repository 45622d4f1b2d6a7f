"""What every bank does to a terrain."""

from .....model.attributes import ABOVE_WATER, ABOVE_WATER_KNOWN
from ....nodes import Socket
from ....nodes.geometry import attribute, bounds, box_around, placed, position, stored
from .layers import NEAR

#: Left on the terrain: 1 under a body and its beach, falling to 0 around it. Later banks spare it.
HOLD = "lake_hold"
#: In metres: how far past its beach a body holds the ground, and how far a shore's height error is blurred.
HOLD_WIDTH = 10.0
ERROR_BLUR = 2.5

#: In metres: a height that is dry, a local bank's least reach, its foot, and the rim of a terrain.
_DRY_HEIGHT = 5.0
_LEAST_REACH = 3.0
_FOOT = 2.0
_RIM = 6.0


def local_bank(
    ground: Socket,
    target: Socket,
    outside: Socket,
    error: Socket,
    bank: dict[str, Socket],
    metre: Socket | float,
) -> tuple[Socket, Socket]:
    """The height at a distance `outside` the beach, and how far the bank reaches there.

    `error` is how much the ground at the beach's edge must rise. Fading that out keeps the hill's own shape.
    """
    graph = ground.graph
    reach = (abs(error) * 1.5 / graph.math("TANGENT", bank["angle"])).max(metre * _LEAST_REACH)
    reach = reach.min(bank["max_reach"]).max(1e-5)
    shifted = ground + error * (1 - graph.smoothstep(0.0, reach, outside))
    return graph.mix(target, shifted, graph.smoothstep(0.0, reach.min(metre * _FOOT), outside)), reach


def seamless(
    error: Socket, own_error: Socket, terrain: Socket, to_body: Socket, metre: Socket | float
) -> Socket:
    """Fade a bank's height error into each vertex's own towards the terrain's rim.

    A terrain's piece cannot see its neighbours, so at its rim each vertex goes by its own height.
    """
    point, (low, high) = placed(position(terrain.graph), to_body), bounds(box_around(terrain, to_body))
    room = (point - low).min(high - point)
    return terrain.graph.mix(own_error, error, room.x.min(room.y) / (metre * _RIM))


def with_waterline(terrain: Socket, metres: Socket, share: Socket) -> Socket:
    """Store the height over the water, by which the ground's material draws its beach."""
    graph = terrain.graph
    near, old = attribute(graph, NEAR, "BOOLEAN"), graph.node("GeometryNodeInputNamedAttribute", ABOVE_WATER)
    is_new = graph.node("FunctionNodeBooleanMath", old["Exists"], operation="NOT").out
    terrain = stored(terrain, ABOVE_WATER, _DRY_HEIGHT, is_new)
    terrain = stored(terrain, ABOVE_WATER, graph.mix(old.out, metres, share), near)
    return stored(terrain, ABOVE_WATER_KNOWN, attribute(graph, ABOVE_WATER_KNOWN).max(share > 0), near)
