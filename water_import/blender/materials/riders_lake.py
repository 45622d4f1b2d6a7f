"""Riders Republic's lakes. One group serves them all; a lake's atlases are nodes of its material."""

from dataclasses import replace
from functools import partial

from ...model.looks.riders_republic import DEFAULT_LAKE, LAKE_ABSORPTION, WATER_TYPE_MAXIMA, LakeLook
from ..data.images import image_for
from ..nodes import Graph, Socket, node_group
from .riders_body import add_water_type, body_shading, output_water
from .shading import Shading
from .shared import (
    FLOWING_RIPPLES,
    GUSTS,
    add_controls,
    water_depth,
    water_foam,
)
from .shared.controls import LOOK_VERSION

_NO_DIRECTION = 127 / 255
#: Metres a second at which ripples drift: with a breeze, and along a LocalProfile of full magnitude.
_BREEZE, _PROFILE_DRIFT = (0.05, 0.03, 0.0), 0.3
_FULL_FLOW = 2.0


@node_group("Riders Republic Lake", LOOK_VERSION)
def LAKE(graph: Graph) -> None:
    """A lake of Riders Republic. Without atlases it takes its water type from the inputs."""
    controls = add_controls(graph, shelter=1.0)
    own_type, brightness = add_water_type(graph, DEFAULT_LAKE)
    text = "Sediment that full flow stirs up"
    turbidity = graph.input("Flow Turbidity", default=1.5, min_value=0, panel="Water Type", description=text)
    atlas = partial(graph.input, panel="Atlases", hide_value=True)
    params = atlas("Params", "Color", 0.0, description="The water type as stored; black takes the inputs")
    coverage = atlas("Coverage", default=1.0, description="Params' alpha: the shore lies at one half")
    profile = atlas("Local Profile", "Color", (_NO_DIRECTION, _NO_DIRECTION, 0), description="Steers ripples")
    stored_flow = atlas("Flow", "Color", 0.0, description="Its blue is the speed that stirs up sediment")
    share = partial(graph.input, default=1.0, min_value=0, max_value=1, panel="Atlases")
    by_texel = share("Use Params", description="How far the Params atlas replaces the water type's inputs")
    steered = share("Use Profile", description="How far the Local Profile atlas steers the ripples")

    depth = water_depth(graph, controls)
    depth = replace(depth, presence=depth.presence * graph.smoothstep(0.3, 0.5, coverage))
    space = controls.space
    position, speed = space["Position"], space["Flow"].length()
    steering = (profile - _NO_DIRECTION) * (1, 1, 0)
    heading = steering.normalize()
    magnitude = profile.z * steered * graph.smoothstep(0.02, 0.1, steering.length())
    drift = space["Flow"] + heading * (magnitude * _PROFILE_DRIFT) + _BREEZE
    ripples = graph.call(FLOWING_RIPPLES, position, drift, controls.ripple_speed, controls.ripple_size, 1.6)

    # Where the profile is strong, crests line up across its direction.
    slope = graph.mix(ripples["Slope"], heading * (ripples["Slope"].dot(heading) * 1.5), magnitude * 0.7)
    gusts = graph.call(GUSTS, position).out
    slope *= gusts * 0.04 + speed.min(2.5) * 0.07

    amounts = graph.mix(own_type, params * params * WATER_TYPE_MAXIMA, (params.length() > 0.0) * by_texel)
    stirred = (speed / _FULL_FLOW).max(stored_flow.z).min(1.0) * turbidity
    amounts += graph.vector(y=stirred * (ripples["Foam Pattern"] * 0.15 + 1))
    foam = water_foam(graph, controls, depth, space["Flow"])
    output_water(graph, controls, depth, (LAKE_ABSORPTION, own_type, brightness), slope, foam, amounts)


def _atlas_nodes(look: LakeLook, graph: Graph) -> dict[str, Socket]:
    sockets = {}
    for role, name in {"params": "Params", "profile": "Local Profile", "flow": "Flow"}.items():
        if role in look.textures:
            image = image_for(look.textures[role])
            node = graph.node("ShaderNodeTexImage", image=image, extension="EXTEND", label=name)
            sockets[name] = node["Color"]
            if role == "params":
                sockets["Coverage"] = node["Alpha"]
    return sockets


def shading(look: LakeLook) -> Shading:
    return body_shading(LAKE, look, assumed_depth=2.0, feed=partial(_atlas_nodes, look))
