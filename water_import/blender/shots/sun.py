"""The sun, whose rotation is the time of day, and the lamps that follow it by drivers.

Its X rotation is the hour, 15 degrees each from noon; Y leans its path, and Z turns that path.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, cast

import bpy
import numpy as np
from bpy.types import ID, FCurve, Light, Object, Scene
from mathutils import Euler, Vector

from ...model import Array, tags
from ...model.tags import SUBMERGED
from ...model.weather import Climate
from ..data.animation import curves_of
from ..data.colors import working_color
from ..data.drivers import Variable, drive, map_through
from ..data.objects import find_tagged, is_local, new_object
from ..materials.shared.depth import WATER_IOR
from ..water import with_role
from ..water.census import notable
from .daylight import FULL_SUN, HEIGHTS, Daylight

SUN, SOFT_SUN, MOON = "sun", "soft sun", "moon"
#: The sun's height in degrees, as far as its path reaches. Dawn alone is in the morning.
TIMES_OF_DAY = {"Dawn": 6, "Day": 90, "Sunset": 2.6, "Dusk": -4, "Night": -18}
NOON_HEIGHT = 32
#: On the sun: the hours of sunrise and sunset.
_HOURS = "water_sun_hours"
#: On a sun that stands where a game has it, until another time is chosen.
_FIXED = "water_sun_fixed"
#: On a lamp's data: its color and its angle under a clear sky.
_CLEAR_COLOR, _CLEAR_ANGLE = "water_clear_color", "water_clear_angle"
#: An overcast sky takes this share of the sun's light, and spreads the rest by this angle.
_CLOUD_LOSS, _CLOUD_SPREAD = 0.88, math.radians(29)

_MOONLIGHT, _MOON_COLOR = 0.5, (0.6, 0.75, 1.0)
#: A diver's eyes open wider.
_DIVING_GAIN = 2.4
_NIGHT, _DAY = np.sin(np.radians(HEIGHTS[[0, -1]]))
_TO_NIGHT = (_DAY - np.sin(np.radians(HEIGHTS))) / (_DAY - _NIGHT)
#: Where the day has got to, from 0 before dawn through 0.5 by day to 1 after dusk, at each row of a color.
PHASES = 0.5 + np.array([-_TO_NIGHT, _TO_NIGHT]) / 2
#: Of the direction in `sun_variables`, which has the scale of the sun and its parents.
LENGTH = "max(sqrt(x * x + y * y + z * z), 1e-9)"
PHASE = f"(0.5 + clamp(({_DAY:.6f} - z / {LENGTH}) / {_DAY - _NIGHT:.6f}) * (0.5 if west > 0 else -0.5))"


class Clouds(NamedTuple):
    """Where drivers find the sky's Clouds, and the amount above which they dull the day."""

    amount: Variable
    grey_from: float

    @property
    def dullness(self) -> str:
        """An expression of the variable `clouds`, from 0 to 1."""
        return f"clamp((clouds - {self.grey_from}) / {1 - self.grey_from})" if self.grey_from < 1 else "0"


def find_own(scene: Scene, role: str) -> Object | None:
    return find_tagged(filter(is_local, with_role(notable(scene), role)), tags.HELPER, role)


def own_object(scene: Scene, role: str, new_data: Callable[[], ID]) -> Object:
    """The scene's camera or lamp of ours, made if there is none."""
    obj = find_own(scene, role)
    if obj is None:
        obj = new_object((data := new_data()).name, data, scene.collection)
        obj[tags.HELPER] = role
    return obj


def own_sun(scene: Scene) -> Object:
    sun = _own_lamp(scene, SUN, "Water Sun")
    if _HOURS not in sun:
        sun[_HOURS], sun[SUBMERGED] = Climate()[1:], 0.0
        if not sun.animation_data:
            set_hour(sun, 12.0)
            turn_towards(sun, math.radians(57))
    return sun


def _own_lamp(scene: Scene, role: str, name: str, energy: float = FULL_SUN) -> Object:
    def new_light() -> ID:
        light = cast(bpy.types.SunLight, bpy.data.lights.new(name, "SUN"))
        light.energy, light.angle = energy, math.radians(1)
        return light

    return own_object(scene, role, new_light)


def _clock(sun: Object) -> tuple[tuple[float, ...], Array]:
    return (0, *sun.get(_HOURS, Climate()[1:]), 24), np.radians((-180, -90, 90, 180))


def hour_of(sun: Object) -> float:
    hours, angles = _clock(sun)
    return float(np.interp(math.remainder(sun.rotation_euler.x, math.tau), angles, hours))


def set_hour(sun: Object, hour: float) -> None:
    _lean(sun)
    sun.pop(_FIXED, None)
    sun.rotation_euler.x = np.interp(hour, *_clock(sun))


def set_time_of_day(sun: Object, name: str) -> None:
    """The sun stands as high as the name says, at whatever hour that is in its climate."""
    sun.pop(_FIXED, None)
    share = math.sin(math.radians(TIMES_OF_DAY[name])) / math.cos(_lean(sun))
    sun.rotation_euler.x = math.acos(min(max(share, -1), 1)) * (-1 if name == "Dawn" else 1)


def set_noon_height(sun: Object, degrees: float) -> None:
    sun.rotation_mode, sun.rotation_euler.y = "XYZ", math.radians(90 - degrees)


def fix_sun(sun: Object, towards: Sequence[float], turn: float) -> None:
    """Make noon the place of a game's sun, on axes turned by `turn`. No direction sets the sun free."""
    sun.pop(_FIXED, None)
    if towards and not curves_of(sun):
        x, y, z = towards
        sun.rotation_mode, sun[_FIXED] = "XYZ", True
        sun.rotation_euler = Euler((0, math.atan2(math.hypot(x, y), z), math.atan2(y, x) + turn))


def is_fixed(sun: Object) -> bool:
    """Whether it stands where the game has it, so that no camera may turn it."""
    return _FIXED in sun


def _lean(sun: Object) -> float:
    """How far the sun's path leans. A lamp that was aimed in the usual way has no lean yet."""
    if sun.rotation_mode != "XYZ" or abs(sun.rotation_euler.y) < 1e-3:
        set_noon_height(sun, NOON_HEIGHT)
    return sun.rotation_euler.y


def set_climate(sun: Object, climate: Climate) -> None:
    sun[_HOURS] = climate[1:]


def direction_of(sun: Object) -> Vector:
    """Towards the sun."""
    return sun.matrix_basis.to_quaternion().to_matrix().transposed()[2].copy()


def turn_towards(sun: Object, bearing: float) -> None:
    """Turn the sun's whole path, so that it now stands at this angle from +X."""
    now = direction_of(sun)
    sun.rotation_euler.z = math.remainder(sun.rotation_euler.z + bearing - math.atan2(now.y, now.x), math.tau)


def sun_variables(sun: Object) -> dict[str, Variable]:
    """The direction towards the sun, and what else `PHASE` needs."""
    paths = {"x": "[2][0]", "y": "[2][1]", "z": "[2][2]", "west": "[1][2]"}
    return {name: (sun, f"matrix_world{path}") for name, path in paths.items()}


def in_order(values: Array) -> Array:
    """Rows for morning and evening as one run through the day."""
    return np.concatenate([values[0], values[1, -2::-1]])


def follow_day(
    owner: ID, name: str, sun: Object, values: Array, dived: Array | None = None, index: int = -1
) -> None:
    """Drive a number by the time of day. `dived` takes the place of `values` for a camera under water."""
    variables = sun_variables(sun) | {"dived": (sun, f'["{SUBMERGED}"]')}
    map_day(drive(owner, name, f"100 * {PHASE} + 200 * dived", variables, index), values, dived)


def map_day(curve: FCurve, values: Array, dived: Array | None = None) -> None:
    """Give a driver of `follow_day` its table."""
    # Keys less than a hundredth apart count as one.
    places = in_order(PHASES) * 100
    rows = in_order(values), in_order(values if dived is None else dived)
    map_through(curve, np.concatenate([places, places + 200]), np.concatenate(rows))


def follow_day_in_color(owner: ID, tag: str, sun: Object, colors: Array, dived: Array | None = None) -> None:
    """Make a custom property of three numbers that follow the time of day."""
    owner[tag] = colors[0, -1].tolist()
    for index in range(3):
        below = None if dived is None else dived[..., index]
        follow_day(owner, f'["{tag}"]', sun, colors[..., index], below, index)


def _dim(light: Light, sun: Light, clouds: Clouds | None, color: str) -> None:
    """Have the clouds dim a lamp and soften its shadows.

    `color` is an expression of its own color under a clear sky, `clear`, and of the sun's, `sun`.
    """
    variables: Mapping[str, Variable] = {"clouds": clouds.amount} if clouds else {}
    loss = f"{_CLOUD_LOSS} * {clouds.dullness}" if clouds else "0"
    for index in range(3):
        path = f'["{_CLEAR_COLOR}"][{index}]'
        colors = {"clear": (light, path), "sun": (sun, path)}
        drive(light, "color", f"({color}) * (1 - {loss})", {**variables, **colors}, index)
        if index == 1:
            # EEVEE draws the shadow maps of a black lamp too, and those of three overflow its buffer.
            drive(light, "use_shadow", f"({color}) > 0", {**variables, **colors})
    if _CLEAR_ANGLE not in light:
        light[_CLEAR_ANGLE] = cast(bpy.types.SunLight, light).angle
    spread = f"{_CLOUD_SPREAD:.4f} * pow(clamp(2 * clouds - 1), 2)" if clouds else "0"
    drive(light, "angle", f"clear + {spread}", {**variables, "clear": (light, f'["{_CLEAR_ANGLE}"]')})


def light_scene(scene: Scene, sun: Object, daylight: Daylight, clouds: Clouds | None) -> None:
    """Tie the lamps to the hour and the clouds. The Strength of the sun and of the moon stay the artist's."""
    # A low lamp would burn a white bar into the water, and Cycles does not bend light that enters it.
    # So in twilight and for a diver, a second lamp takes over, which casts no highlights.
    soft = _own_lamp(scene, SOFT_SUN, "Water Sun Soft")
    soft.visible_glossy = soft.visible_transmission = False
    soft.data.specular_factor, soft.hide_select = 0.0, True
    variables = sun_variables(sun) | {"dived": (sun, f'["{SUBMERGED}"]')}
    drive(
        soft,
        "rotation_euler",
        f"asin(clamp(sqrt(x * x + y * y) / {LENGTH} / lerp(1, {WATER_IOR}, dived)))",
        variables,
        0,
    )
    drive(soft, "rotation_euler", "atan2(x, -y)", variables, 2)
    drive(soft.data, "energy", "energy", {"energy": (sun.data, "energy")})
    moon = _own_lamp(scene, MOON, "Water Moon", _MOONLIGHT)
    moon.visible_glossy = moon.visible_transmission = False
    moon.data.specular_factor = 0.0
    moon.parent, moon.rotation_euler = sun, Euler((math.pi, 0, 0))

    high = ((HEIGHTS - 10) / 10).clip(0, 1)[:, None]
    sine = np.sin(np.radians(HEIGHTS.clip(0)))[:, None]
    # The steeper lamp must put no more light on the bed than the sun did.
    entering = sine / np.sqrt(1 - (1 - sine**2) / WATER_IOR**2) * _DIVING_GAIN
    moonlight = np.array([((-2 - HEIGHTS) / 7).clip(0, 1)[:, None] * _MOON_COLOR] * 2) * daylight.has_moon
    to_working = np.transpose([working_color(primary) for primary in np.eye(3).tolist()])
    for lamp, above, below in (
        (sun, daylight.lamp * high, daylight.lamp * 0),
        (soft, daylight.lamp * (1 - high), daylight.lamp * entering),
        (moon, moonlight, moonlight * _DIVING_GAIN),
    ):
        follow_day_in_color(lamp.data, _CLEAR_COLOR, sun, above @ to_working.T, below @ to_working.T)
    # Water would mirror a wide sun as a huge disc, so under clouds too the second lamp takes over.
    sharp = "pow(clamp(3 - 4 * clouds), 2)" if clouds else "1"
    for lamp, color in ((sun, f"clear * {sharp}"), (soft, f"clear + sun * (1 - {sharp})"), (moon, "clear")):
        _dim(lamp.data, sun.data, clouds, color)
