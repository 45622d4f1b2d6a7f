"""The node group that draws our sky."""

import math
from typing import Any

from ..materials.shared.air import gradient, overcast_grey
from ..nodes import Graph, Socket, node_group

COLORS = ("zenith", "middle", "horizon", "glow", "cloud", "disc")
#: On our world: the seconds that the clouds have drifted along X and Y, and the optical depth of the mist
#: over the camera. As drivers among the nodes, they would have Blender update every material at every frame,
#: since the air depends on the sky's inputs.
PASSING = "water_sky_passing"
_GROUND_ALBEDO = 0.07
#: An edge that is this much wider on each side is the mean of a sharp one over all of the clouds' noise.
_NOISE_BLUR = 0.13
#: How far clouds move in a second, in heights of their layer: in still air, and more in a full wind.
_CALM_DRIFT, _WIND_DRIFT = 0.003, 0.025


def _cloud_noise(graph: Graph, direction: Socket, drift: Socket) -> Socket:
    overhead = direction * (1, 1, 0) / (direction.z.max(0.0) + 0.12) + (drift + (3.1, 7.4, 0))
    inputs = {"Vector": overhead, "Scale": 0.75, "Detail": 5.0, "Roughness": 0.56}
    return graph.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D")["Fac"]


def _clouds(graph: Graph, direction: Socket, noise: Socket, blur: float = 0.0) -> tuple[Socket, Socket]:
    """How much of the sky they cover, and the shade of their thick parts. `blur` widens their edges."""
    cover = graph.smoothstep(0.52 - blur, 0.66 + blur, noise) * graph.smoothstep(0.01, 0.09, direction.z)
    # Near water reflects the high sky, where clouds would come out as grey blotches.
    cover *= graph.smoothstep(0.4, 0.2, direction.z)
    return cover, graph.mix(1.0, (0.64, 0.69, 0.78), graph.smoothstep(0.62 - blur, 0.8 + blur, noise))


def _disc(graph: Graph, direction: Socket, towards: Socket, brightness: float, halo: float) -> Socket:
    apart = (direction - towards).length()
    disc = graph.smoothstep(math.radians(0.55), math.radians(0.45), apart) * (direction.z > 0.0)
    return disc * brightness + (apart * apart * -175).exp() * halo


def _stars(graph: Graph, direction: Socket) -> Socket:
    cells = graph.node("ShaderNodeTexVoronoi", {"Vector": direction, "Scale": 60.0})
    return (
        graph.smoothstep(0.09, 0.03, cells["Distance"])
        * cells["Color"].x ** 3
        * direction.z.max(0.0).sqrt()
        * 4
    )


@node_group("Water Sky", version=3)
def SKY(graph: Graph) -> None:
    """A gradient with clouds, the sun's glow and disc, and by night stars and a moon opposite the sun."""
    share: dict[str, Any] = {"min_value": 0, "max_value": 1, "subtype": "FACTOR"}
    cloudiness = graph.input("Clouds", default=0.5, **share)
    strength = graph.input("Strength", default=1.0, min_value=0)
    wind = graph.input("Wind", default=0.1, description="How fast the clouds drift", **share)
    grey_from = graph.input(
        "Grey From", default=0.5, description="More Clouds than this dull the day", **share
    )
    passing = graph.node("ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name=PASSING)["Vector"]
    drift, mist = passing * (1, 1, 0) * (wind * _WIND_DRIFT + _CALM_DRIFT), passing.z
    sun = graph.input("Sun Direction", "Vector").normalize()
    zenith, middle, horizon, glow, cloud, disc = (graph.input(name.title(), "Color") for name in COLORS)
    ambient = graph.input("Ambient", "Color", 0.0, description="If not black, it lights the scene in Cycles")
    direction, path = graph.node("ShaderNodeTexCoord")["Generated"], graph.node("ShaderNodeLightPath")

    dullness, grey = ((cloudiness - grey_from) / (1 - grey_from)).saturate(), overcast_grey(horizon)
    zenith, middle, horizon, cloud = (
        graph.mix(color, grey * brightness, dullness)
        for color, brightness in ((zenith, 1.15), (middle, 0.9), (horizon, 1.0), (cloud, 0.95))
    )
    glow, disc, up = glow * (1 - dullness), disc * (1 - dullness), direction.z.max(0.0)
    plain = gradient(graph, direction, sun, graph.mix(middle, zenith, (up - 0.25) / 0.75), horizon, glow)
    night = graph.smoothstep(-0.08, -0.25, sun.z) * graph.smoothstep(1.0, 0.7, cloudiness)
    color = plain.color + _stars(graph, direction) * (night * path["Is Camera Ray"])
    lit_cloud = cloud * graph.mix(1.0, plain.sunward * 0.8 + 0.4, plain.twilight)
    lead = (cloudiness - 0.5) * 0.6
    cover, shade = _clouds(graph, direction, _cloud_noise(graph, direction, drift) + lead)
    color = graph.mix(color, lit_cloud * shade, cover)
    lights = disc * _disc(graph, direction, sun, 60, 1.2)
    lights += _disc(graph, direction, -sun, 40, 0.25) * night * (0.75, 0.85, 1)

    def background(color: Socket, haze: Socket | float) -> Socket:
        below = graph.smoothstep(-0.002, -0.04, direction.z) * (1 - haze)
        return graph.node("ShaderNodeBackground", color * graph.mix(1.0, _GROUND_ALBEDO, below), strength).out

    seen = graph.mix(plain.color, color + lights * (1 - cover * 0.9), (-mist / up.max(1e-3)).exp())
    # Haze goes on below the horizon, but not where it is seen through water, which it would turn milky.
    # EEVEE cannot tell the two apart, so there it keeps to angles at which water is a mirror.
    graph.output("Background", background(seen, graph.smoothstep(-0.2, -0.04, direction.z)))
    is_direct = path["Is Camera Ray"] * (path["Transparent Depth"] < 0.5)
    is_view = path["Is Camera Ray"].max(path["Is Glossy Ray"]).max(path["Is Singular Ray"])
    # The mean of the clouds gives the same light, and Cycles then skips their noise for most rays.
    cover, shade = _clouds(graph, direction, lead + 0.5, _NOISE_BLUR)
    # Without more light from the sky, land in twilight is black.
    lighting = graph.mix(plain.color, lit_cloud * shade, cover) * (
        graph.smoothstep(0.3, 0.0, sun.z) + night * 2 + 1
    )
    lighting = graph.mix(lighting, ambient, (ambient.length() > 0.0) * (1 - dullness))
    haze = is_direct * graph.smoothstep(-0.6, -0.15, direction.z)
    graph.output("Cycles Background", graph.mix(background(lighting, 0.0), background(seen, haze), is_view))
