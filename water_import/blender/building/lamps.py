"""The game's lamps as Blender's lights."""

import math

import bpy
from bpy.types import Light, PointLight, SpotLight, SunLight

from ...model.scenery import Lamp
from ..data.checksums import checksum
from ..data.colors import working_color

_BULB_METRES = 0.1
#: A surface faces one to three of the six sides of ambient light, and takes 1.5 of them on average.
_SIDES_SEEN = 1.5


def lamp_checksum(lamp: Lamp) -> str:
    # Saved files have the scale, of 1, in theirs.
    return f"{checksum(lamp.color, lamp.radius, lamp.cone, 1.0):08x}"


def build_light(name: str, lamp: Lamp, scale: float) -> Light:
    light = bpy.data.lights.new(name, "SPOT" if lamp.cone else "POINT" if lamp.radius else "SUN")
    brightest = max(*lamp.color, 1e-9)
    light.color = working_color([channel / brightest for channel in lamp.color])
    # An irradiance of pi makes a white surface white.
    if isinstance(light, PointLight | SpotLight):
        light.energy = math.pi * brightest * 4 * math.pi * (lamp.radius * scale / 2) ** 2
        light.shadow_soft_size = _BULB_METRES * scale
    elif isinstance(light, SunLight):
        light.energy, light.angle, light.specular_factor = math.pi * brightest / _SIDES_SEEN, 0, 0
        light.use_shadow = False
    if isinstance(light, SpotLight):
        light.spot_size = lamp.cone
    return light
