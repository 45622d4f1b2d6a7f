"""The air between a surface and the eye: haze by the games' law, and low mist.

Drivers read its numbers from custom properties of the scene and of its world. So each scene has its own air,
and under a world that is not ours there is none. Cycles drops the nodes of what is off.
"""

from typing import NamedTuple

from ...nodes import Graph, Node, Operand, Socket, node_group
from .space import scene_value

#: On a scene: the artist's amounts, and the height at which the mist lies.
HAZE, MIST, MIST_LEVEL = "water_haze", "water_mist", "water_mist_level"
#: On our world: linear colors, and the direction towards the sun.
MIDDLE, HORIZON, GLOW = "water_air_middle", "water_air_horizon", "water_air_glow"
NEAR_FOG, FAR_FOG, WATER_TINT = "water_air_near", "water_air_far", "water_air_tint"
SUN_DIRECTION = "water_air_sun"
#: On our world: the first three numbers of a `Fog`, and its last.
LAW, MOST = "water_air_law", "water_air_most"
#: On our world: 0 for a diver and else 1, how grey the clouds make the day, and the sky's strength.
IS_ON, DULLNESS, STRENGTH = "water_air_on", "water_air_dullness", "water_air_strength"
#: On our world: the scene's units in a metre, and how many times further than its law the haze reaches.
UNIT, REACH = "water_air_unit", "water_air_reach"
#: On our world: 1 where the haze takes the sky's colors, and 0 where the weather has its own.
FROM_SKY = "water_air_from_sky"

#: The loss per metre at the water under full mist, and the metres over which that falls to 1 / e.
MIST_DENSITY, MIST_HEIGHT = 0.02, 2.0
#: Between these distances in metres everything fades into the sky, so that the sea has no edge.
_FADE = (5_000.0, 20_000.0)
#: Cycles would sample every mesh as a lamp, but it judges by the strength alone.
_FAINT = 1e-3
#: Overcast sky at the horizon, for each channel of the clear horizon.
_GREY, _GREY_WEIGHTS = (0.93, 1.0, 1.1), (0.158, 0.532, 0.054)


class Gradient(NamedTuple):
    color: Socket
    #: From 0 with one's back to the sun to 1 facing it.
    sunward: Socket
    twilight: Socket


def gradient(
    graph: Graph, direction: Socket, sun: Socket, high: Socket, horizon: Socket, glow: Socket
) -> Gradient:
    """The cloudless sky in a direction."""
    up = direction.z.max(0.0)
    sunward = ((direction * (1, 1, 0)).normalize().dot((sun * (1, 1, 0)).normalize()) * 0.5 + 0.5) ** 4
    low, twilight = sunward * (up * -8).exp(), glow.x.min(1.0)
    color = graph.mix(high, horizon, (up * -9).exp()) * (1 - low * twilight * 0.6) + glow * low
    return Gradient(color + sunward * (up * -4).exp() * glow.x * (0.096, 0.12, 0.06), sunward, twilight)


def overcast_grey(horizon: Socket) -> Socket:
    """The color of an overcast horizon, at the hour at which a clear one has this color."""
    return horizon.dot(_GREY_WEIGHTS) * _GREY


def air_number(graph: Graph, name: str) -> Socket:
    """A property of the scene or of its world, or 0. Attribute nodes would make EEVEE slow to compile."""
    owner = "" if name in (HAZE, MIST, MIST_LEVEL) else "world"
    return scene_value(graph, name, "value", value=f'{owner}["{name}"]')


def air_vector(graph: Graph, name: str, expression: str = "value") -> Socket:
    paths = (f'world["{name}"][{index}]' for index in range(3))
    return graph.vector(*(scene_value(graph, name, expression, value=path) for path in paths))


def _mist_depth(graph: Graph, geometry: Node, metres: Socket, unit: Socket) -> Socket:
    """The optical depth of full mist along the ray that ends here."""
    height = (geometry["Position"].z - air_number(graph, MIST_LEVEL)) / (unit * MIST_HEIGHT)
    end, start = height.max(0.0), (height + geometry["Incoming"].z * metres / MIST_HEIGHT).max(0.0)
    rise = abs(end - start).max(1e-3)
    return metres * MIST_DENSITY * (-end.min(start)).exp() * (1 - (-rise).exp()) / rise


def _sky_along(graph: Graph, direction: Socket) -> tuple[Socket, Socket]:
    """The cloudless sky in a direction, and the color of the sky's middle."""
    dullness, horizon = air_number(graph, DULLNESS), air_vector(graph, HORIZON)
    grey = overcast_grey(horizon)
    middle = graph.mix(air_vector(graph, MIDDLE), grey * 0.9, dullness)
    horizon, glow = graph.mix(horizon, grey, dullness), air_vector(graph, GLOW) * (1 - dullness)
    return gradient(graph, direction, air_vector(graph, SUN_DIRECTION), middle, horizon, glow).color, middle


@node_group("Water Air")
def AIR(graph: Graph) -> None:
    """Fades a surface into the haze and the mist of the Shot panel."""
    shader = graph.input("Shader", "Shader")
    opacity = graph.input("Opacity", default=1.0, description="0 where the surface is cut out")
    path, geometry = graph.node("ShaderNodeLightPath"), graph.node("ShaderNodeNewGeometry")
    is_on, unit, law, most = (
        air_number(graph, IS_ON),
        air_number(graph, UNIT),
        air_vector(graph, LAW),
        air_number(graph, MOST),
    )
    reach = air_number(graph, REACH)

    def fog_at(metres: Socket) -> Socket:
        return (((metres - law.x * reach) / ((law.y - law.x) * reach)).max(0.0) ** law.z).min(most)

    is_direct, distance = path["Is Camera Ray"], graph.node("ShaderNodeCameraData")["View Distance"] / unit
    length = graph.mix(path["Ray Length"] / unit, distance, is_direct)
    fog = fog_at(distance)
    # The mirror has already fogged the way from the eye to itself.
    clear = (1 - fog) / (1 - fog_at(distance - length) * (1 - is_direct))
    near_enough = ((_FADE[1] - distance) / (_FADE[1] - _FADE[0])).saturate()
    through_mist = (_mist_depth(graph, geometry, length, unit) * -(air_number(graph, MIST) * is_on)).exp()
    clear = (clear * near_enough) ** (air_number(graph, HAZE) * is_on)

    sky, middle = _sky_along(graph, -geometry["Incoming"])
    from_sky = air_number(graph, FROM_SKY)
    own = graph.mix(air_vector(graph, NEAR_FOG), air_vector(graph, FAR_FOG), fog) * (1 - from_sky)
    skyward = ((fog / most).max(1 - clear) * from_sky).max(1 - near_enough)
    color = graph.mix(sky, own + middle * (from_sky / 2), (1 - skyward) * through_mist * through_mist)
    emission = graph.node("ShaderNodeEmission", color * (air_number(graph, STRENGTH) / _FAINT), _FAINT)
    is_seen = is_direct.max(path["Is Glossy Ray"] * (path["Diffuse Depth"] < 0.5))
    graph.output("Shader", graph.mix(shader, emission.out, (1 - clear * through_mist) * is_seen * opacity))


def in_air(graph: Graph, shader: Socket, opacity: Operand = 1.0) -> Socket:
    return graph.call(AIR, shader, opacity).out


@node_group("Water Weather Tint")
def WEATHER_TINT(graph: Graph) -> None:
    """What the weather multiplies the water's own color by."""
    graph.output("Tint", air_vector(graph, WATER_TINT, "value if value > 0 else 1"))


def weather_tint(graph: Graph) -> Socket:
    return graph.call(WEATHER_TINT).out
