"""The exposure that a place needs: less on sunlit snow, and more indoors. One that the artist set stays."""

import math

import numpy as np
from bpy.types import Object, Scene

from ...model import Array, tags
from ...model.weather import Weather
from ..data.objects import matrix_of, rendered
from ..water.roles import with_role
from .daylight import LUMINANCE, air_of, daylight_of, is_indoors, overcast
from .site import Site, some_of

#: On a scene: the exposure that we last gave it.
_EXPOSED = "water_exposure"
#: Ground of which this share is snow gets so many stops in clear weather.
_SNOWY, _SNOW_STOPS = 0.25, -0.5
#: The mean linear light at which a room is legible, and the most stops that it gets for that.
_LEGIBLE, _MOST_STOPS = 0.06, 6.0
#: The games' usual albedo, and the share of a room's picture that its fog fills.
_ALBEDO, _FOG_SHARE = 0.09, 0.3


def expose(scene: Scene, site: Site, weather: Weather | None) -> None:
    view = scene.view_settings
    if not math.isclose(view.exposure, scene.get(_EXPOSED, 0.0), abs_tol=1e-4):
        return
    if is_indoors(weather):
        stops = np.clip(np.log2(_LEGIBLE / max(_room_light(scene, weather), 1e-6)), 0, _MOST_STOPS)
    else:
        stops = _SNOW_STOPS * (1 - overcast(weather)) if site.snow > _SNOWY else 0.0
    if not math.isclose(view.exposure, stops, abs_tol=1e-4):
        view.exposure = stops
    scene[_EXPOSED] = view.exposure


def _game_lamps(scene: Scene) -> list[Object]:
    return [obj for obj in rendered(with_role(scene.objects, "lamp")) if obj.type == "LIGHT"]


def ambient_lamps(scene: Scene) -> list[Object]:
    """The lamps that give an interior its ambient light."""
    return [obj for obj in _game_lamps(scene) if obj.data.type == "SUN"]


def _room_light(scene: Scene, room: Weather) -> float:
    """The mean of a picture of the room, judged from its lamps, since a render would need Cycles and time."""
    # A picture is half floor, lit from above, and half walls.
    *sides, _, above = air_of(room).ambient[:, 0, 0] @ LUMINANCE
    ambient = float(np.mean(sides) + above) / 2
    fog = float(daylight_of(room).horizon[0, 0] @ LUMINANCE) * room.fog[0].most
    if not ambient_lamps(scene):
        # The world then has the ambient light's color, and fills the picture.
        return max(ambient, fog, 0.05) / 2
    return (ambient + _lamp_light(scene)) * _ALBEDO + fog * _FOG_SHARE


def _lamp_light(scene: Scene) -> float:
    """How much the strongest lamp there lights a usual object, where 1 makes a white surface white."""
    lamps = [obj for obj in _game_lamps(scene) if obj.data.type != "SUN"]
    lit = some_of(rendered(obj for obj in scene.objects if obj.type == "MESH" and tags.MATRIX in obj))
    if not (lamps and lit):
        return 0.0
    watts = np.array([lamp.data.energy * np.dot(lamp.data.color, LUMINANCE) for lamp in lamps])
    squares = ((_places(lit)[:, None] - _places(lamps)) ** 2).sum(axis=2).clip(1e-6)
    # Half of the surfaces face away from a lamp.
    return float(np.median((watts / (4 * np.pi**2 * squares)).max(axis=1))) / 2


def _places(objects: list[Object]) -> Array:
    return np.array([matrix_of(obj)[:3, 3] for obj in objects])
