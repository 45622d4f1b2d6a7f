"""The colors of sky, sun and air by the sun's height: our own, or made from a game's weather."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...model import Array
from ...model.looks.creation import GAMMA
from ...model.weather import INDOORS, TIMES, Fog, Weather

#: The sun's heights in degrees at which the colors are given, from night to day.
HEIGHTS = np.array([-18.0, -9.0, -6.0, -2.0, 0.0, 2.0, 6.0, 10.0, 20.0, 25.0])
FULL_SUN = 5.0
LUMINANCE = (0.2126, 0.7152, 0.0722)


@dataclass(frozen=True)
class Daylight:
    """Linear colors: for the morning and for the evening, a row at each of `HEIGHTS`."""

    zenith: Array
    middle: Array
    horizon: Array
    glow: Array
    cloud: Array
    disc: Array
    #: The sun's light, as a share of `FULL_SUN`.
    lamp: Array
    has_moon: bool = True

    @property
    def brightness(self) -> Array:
        """The brightness of level ground, where the default day is 1."""
        return _ground_light(self) / _ground_light(OWN)[0, -1]


def _ground_light(light: Daylight) -> Array:
    sun = light.lamp * np.sin(np.radians(HEIGHTS.clip(0)))[:, None] * FULL_SUN / np.pi
    return (sun + light.middle * 2) @ LUMINANCE


def _spread(heights: ArrayLike, rows: ArrayLike) -> Array:
    """Colors given at some heights, at all of `HEIGHTS`."""
    return np.apply_along_axis(lambda column: np.interp(HEIGHTS, np.asarray(heights), column), 0, rows)


def _own(*rows: tuple[float, float, float]) -> Array:
    return np.array([_spread((-18, -6, 0, 6, 25), rows)] * 2)


_NONE = (0, 0, 0)
# fmt: off
OWN = Daylight(
    zenith=_own((.003, .006, .018), (.012, .025, .09), (.035, .07, .2), (.05, .12, .32), (.07, .17, .42)),
    middle=_own((.006, .012, .03), (.04, .07, .19), (.15, .2, .38), (.18, .3, .54), (.19, .37, .7)),
    horizon=_own((.016, .025, .05), (.12, .12, .22), (.48, .33, .38), (.72, .6, .52), (.8, .84, .88)),
    glow=_own(_NONE, (.55, .17, .05), (1.5, .45, .06), (1.3, .62, .16), _NONE),
    cloud=_own((.02, .025, .04), (.1, .07, .12), (1, .38, .28), (1.15, .8, .55), (1.12, 1.1, 1.08)),
    disc=_own(_NONE, _NONE, (1, .33, .1), (1, .58, .28), (1, .87, .7)),
    lamp=_own(_NONE, _NONE, _NONE, (.7, .406, .196), (1, .87, .7)),
)
# fmt: on

#: The sun's height at each of a game's times, by their count. Fallout 4's "sunrise" is still twilight.
_GAME_TIMES = {
    1: ((0,), (("day",), ("day",))),
    4: ((-18, 2, 25), (("night", "sunrise", "day"), ("night", "sunset", "day"))),
    8: (
        (-18, -9, -2, 6, 25),
        (
            ("night", "early sunrise", "sunrise", "late sunrise", "day"),
            ("night", "late sunset", "sunset", "early sunset", "day"),
        ),
    ),
}
_OVERCAST = {"cloudy": 0.5, "rain": 1.0, "snow": 1.0}
#: The games' colors are not physical, so these were chosen by eye.
_DAY_SKY, _ADAPTATION, _SUN_GAIN = 0.4, 0.6, 2.4
#: Fallout 4's fog reaches the picture at this share of its stored colors, but for the far one by day.
_FALLOUT_FOG = 0.47
#: The sun's heights between which the night's fog turns into the day's.
_FOG_HEIGHTS = (-9, 10)
#: The metres of fog through which one sees the horizon, and the sky above it.
_THROUGH_FOG = (2000.0, 100.0)


@dataclass(frozen=True)
class Air:
    """As `Daylight`, a row for each half of the day and each of `HEIGHTS`."""

    #: The numbers of a `Fog`.
    law: Array
    #: None where the haze takes the sky's colors.
    near_fog: Array | None = None
    far_fog: Array | None = None
    #: Only a hue, since the lamps already darken the water.
    water: Array | None = None
    #: The light from each of `SIDES`, along a first axis of its own.
    ambient: Array | None = None


def overcast(weather: Weather | None) -> float:
    return _OVERCAST.get(weather.kind, 0.0) if weather else 0.0


def is_indoors(weather: Weather | None) -> bool:
    return weather is not None and weather.kind == INDOORS


def _through_day(by_time: Mapping[str, ArrayLike]) -> Array:
    """Several colors for each of a game's times, as linear ones through the day, one after the other."""
    heights, halves = _GAME_TIMES[len(by_time)]
    stored = np.array([_spread(heights, np.array([by_time[time] for time in half])) for half in halves])
    return np.moveaxis((stored / 255) ** GAMMA, 2, 0)


def _gain(weather: Weather) -> float:
    """As an eye does, it makes up for part of a dull day. Indoors, the exposure does that."""
    day = _through_day(weather.colors)[:3, 0, -1].mean(axis=0) @ LUMINANCE
    return 1.0 if is_indoors(weather) else min((_DAY_SKY / max(day, 1e-3)) ** _ADAPTATION, 4.0)


def _strength(colors: Array) -> Array:
    return colors.max(axis=-1, keepdims=True)


def daylight_of(weather: Weather | None) -> Daylight:
    if weather is None:
        return OWN
    upper, lower, horizon, sunlight = _through_day(weather.colors)
    if is_indoors(weather):
        dark = sunlight * 0
        return Daylight(upper, lower, horizon, dark, dark, dark, dark, has_moon=False)
    gain, clear = _gain(weather), 1 - overcast(weather)
    hue, lamp = sunlight / _strength(sunlight).clip(1e-4), sunlight * _SUN_GAIN
    cloud = (horizon + _strength(horizon)) * (0.5 * gain) + sunlight * _strength(OWN.disc) * (1.2 * clear)
    fog_color = _fog_colors(weather)[1] if weather.air else 0.0
    low, high = (_veil(weather, metres) for metres in _THROUGH_FOG)
    return Daylight(
        zenith=upper * gain * (1 - high) + fog_color * high,
        middle=lower * gain * (1 - high) + fog_color * high,
        horizon=horizon * gain * (1 - low) + fog_color * low,
        glow=(hue * _strength(OWN.glow) + OWN.glow) * (0.35 * clear) * (1 - high),
        cloud=cloud * (1 - high) + fog_color * high,
        disc=hue * _strength(OWN.disc) * clear**2 * (1 - high),
        lamp=lamp / _strength(lamp).clip(1) * (HEIGHTS / 6).clip(0, 1)[:, None],
    )


def _veil(weather: Weather, metres: float) -> Array:
    """How much fog this deep hides of the sky.

    The games leave the sky clear, but cover it with clouds of the fog's color, which we do not have. Without
    this, land in thick fog would be a flat shape before a crisp sky.
    """
    day, night = (fog.at(metres) for fog in weather.fog) if weather.fog and weather.air else (0.0, 0.0)
    return np.interp(HEIGHTS, _FOG_HEIGHTS, (night, day))[:, None] ** 8


def _fog_colors(weather: Weather) -> tuple[Array, Array]:
    """The near one and the far one."""
    near, far = _through_day({time: one[:2] for time, one in weather.air.items()}) * _gain(weather)
    if len(weather.air) == len(TIMES):
        return near * _FALLOUT_FOG, far * np.interp(HEIGHTS, (6, 25), (_FALLOUT_FOG, 1))[:, None]
    return near, far


def air_of(weather: Weather | None) -> Air:
    day, night = weather.fog if weather and weather.fog else (Fog(), Fog())
    law = np.array([_spread(_FOG_HEIGHTS, (night, day))] * 2)
    if weather is None or not weather.air:
        return Air(law)
    colors = _through_day({time: (one.water, *one.ambient) for time, one in weather.air.items()})
    water, ambient = colors[0] + 1e-6, colors[1:]
    near, far = _fog_colors(weather) if weather.fog else (None, None)
    if is_indoors(weather):
        return Air(law, near, far, ambient=ambient)
    return Air(law, near, far, water / _strength(water), _as_bright_as_sky(ambient, daylight_of(weather)))


def _as_bright_as_sky(ambient: Array, daylight: Daylight) -> Array | None:
    """Scaled so that by day it lights level ground as the sky would. None if it is black."""
    # Level ground takes half of its light from above, and half from the four sides.
    own = (ambient[-1] + ambient[:4].mean(axis=0))[0, -1] @ LUMINANCE / 2
    sky = (daylight.zenith + daylight.middle + daylight.horizon)[0, -1] @ LUMINANCE / 3
    return ambient * (sky / own) if own > 1e-4 else None
