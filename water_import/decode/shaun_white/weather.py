"""A level's one sun and its ambient light, as a weather."""

import math
import struct

import numpy as np

from ...model import DamagedDataError
from ...model.weather import SkyColors, Weather
from .archive import Record
from .index import Sunlight

#: Those of most levels, under which our own day looks right.
_USUAL_INTENSITY, _USUAL_AMBIENT = 2.5, 70 / 255
#: The game has no time of day and stores no colours for its sky. These are ours, under the usual light.
_TWILIGHT = SkyColors((62, 84, 134), (120, 126, 168), (226, 168, 138), (255, 170, 110))
_SKIES = {
    "sunrise": _TWILIGHT,
    "day": SkyColors((76, 114, 172), (120, 162, 217), (222, 230, 238), (255, 255, 255)),
    "sunset": _TWILIGHT,
    "night": SkyColors((18, 25, 41), (25, 34, 52), (39, 48, 65), (0, 0, 0)),
}


def read_sunlight(record: Record) -> Sunlight:
    values = struct.unpack("<9x3f12xf37x3f42x3f", record.read(0, 140))
    if not all(abs(value) < 1e6 for value in values) or not any(values[:3]):
        raise DamagedDataError(f"the light of {record.name} is not a usable number")
    x, y, z, intensity = values[:4]
    # Whether it points to the sun or away from it is not known, but a sun stands above.
    length = math.copysign(math.hypot(x, y, z), z)
    return Sunlight([x / length, y / length, z / length], list(values[7:]), intensity, list(values[4:7]))


def weather_of(name: str, light: Sunlight) -> Weather:
    """A level's light as a weather.

    The sun keeps its colour, and the ambient light tints and dims the sky.
    """
    # The bytes are raised to about the power of two when drawn, so the root keeps the light in proportion.
    sun = np.clip(light.color, 0, 1) * math.sqrt(min(max(light.intensity / _USUAL_INTENSITY, 0), 1))
    sky = np.sqrt(np.clip(np.divide(light.ambient, _USUAL_AMBIENT), 0.25, 2))

    def lit(colors: SkyColors) -> SkyColors:
        rows = np.rint(np.multiply(colors, [sky, sky, sky, sun])).clip(0, 255).astype(int)
        return SkyColors(*map(tuple, rows.tolist()))

    colors = {time: lit(colors) for time, colors in _SKIES.items()}
    return Weather(name, "pleasant", colors, sun=tuple(light.direction))
