"""The games' weathers, kept in the scene so that another can be chosen without the game's files."""

import json
from dataclasses import asdict
from typing import Any

from bpy.types import Scene

from ...model import Report, tags
from ...model.weather import OWN_WEATHER, AirColors, Climate, Fog, SkyColors, Weather, weather_named
from ..water import SceneWater

#: On a scene, as JSON: weathers by their names, and climates by their worlds'.
STORED = "water_weathers"
#: On our world: the name of the weather that it shows.
WEATHER = "water_weather"


def _stored(scene: Scene) -> dict[str, dict[str, Any]]:
    return {"weathers": {}, "climates": {}} | json.loads(scene.get(STORED, "{}"))


def store_weathers(scene: Scene, report: Report) -> None:
    if report.weathers or any(climate != Climate() for climate in report.climates.values()):
        stored = _stored(scene)
        stored["weathers"] |= {weather.name: asdict(weather) for weather in report.weathers}
        stored["climates"] |= report.climates
        scene[STORED] = json.dumps(stored, separators=(",", ":"))


def weather_names(scene: Scene) -> list[str]:
    return [OWN_WEATHER, *sorted(_stored(scene)["weathers"], key=str.casefold)]


def find_weather(scene: Scene, name: str) -> Weather | None:
    """The stored weather of this name. None stands for our own sky."""
    weathers = _stored(scene)["weathers"]
    if not (found := weathers.get(weather_named(name, weathers))):
        return None
    found["colors"] = {time: SkyColors(*row) for time, row in found["colors"].items()}
    found["air"] = {time: AirColors(*row) for time, row in found.get("air", {}).items()}
    found["fog"] = tuple(Fog(*row) for row in found.get("fog", ()))
    return Weather(**found)


def shown_weather(scene: Scene) -> Weather | None:
    """The game's weather that the scene's sky shows, if any."""
    name = scene.world.get(WEATHER) if scene.world else None
    return find_weather(scene, name) if name in weather_names(scene) else None


def climate_of(scene: Scene) -> Climate:
    """The climate of the imported world that shows."""
    climates = _stored(scene)["climates"]
    worlds = (surface.get(tags.WORLD) for surface in (SceneWater.of(scene).surfaces if climates else ()))
    return next((Climate(*climates[world]) for world in worlds if world in climates), Climate())
