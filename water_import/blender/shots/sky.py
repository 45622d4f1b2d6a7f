"""A sky for water to reflect, at any time of day. Under Blender's grey default, water is nearly black."""

from contextlib import suppress

import bpy
import numpy as np
from bpy.types import ID, Node, Object, Scene, World

from ...model import Array, tags
from ...model.weather import OWN_WEATHER, SIDES, Weather
from ..data.colors import working_color
from ..data.compat import node_tree_of
from ..data.cycles import set_cycles
from ..data.drivers import drive
from ..data.objects import is_local
from ..data.stamps import edits_of, sign
from ..nodes import Graph, Socket
from ..nodes.modifiers import nodes_of
from . import air
from .daylight import OWN, air_of, daylight_of, is_indoors, overcast
from .exposure import ambient_lamps, expose
from .rain import set_rain
from .site import Site
from .sky_nodes import COLORS, SKY
from .sun import (
    LENGTH,
    MOON,
    PHASE,
    PHASES,
    SOFT_SUN,
    SUN,
    Clouds,
    find_own,
    fix_sun,
    follow_day,
    in_order,
    light_scene,
    own_sun,
    set_climate,
    sun_variables,
)
from .underwater import DAYLIGHT, follow_diver
from .weather import WEATHER, climate_of, find_weather, shown_weather, weather_names

#: On our world: the weather that was usual for the place.
_USUAL = "water_usual_weather"
#: The start-up scene's lamp as place, power and color, and its world as color and strength.
_DEFAULT_LIGHT = (4.0762, 1.0055, 5.9039, 1000, 1, 1, 1)
_DEFAULT_WORLD = (0.050876, 0.050876, 0.050876, 1)
#: The parts of our sky's stamp that a new one takes over.
_CARRIED_OVER = {">GROUP:Clouds", ">GROUP:Strength"}


def own_world(scene: Scene) -> World | None:
    return scene.world if scene.world and scene.world.get(tags.HELPER) == "sky" else None


def sky_node(scene: Scene) -> Node | None:
    """The node that draws our sky. None under another world, and indoors."""
    world = own_world(scene)
    return next(iter(nodes_of(world.node_tree, SKY)), None) if world and world.node_tree else None


def add_sky(
    scene: Scene,
    weather: str = "",
    haze: float | None = None,
    mist: float | None = None,
    rain: float | None = None,
) -> Object:
    """Give the scene our sky, air and sun, and return the sun. The world it had stays in the file, unchanged.

    Doing it again reuses them. Without a `weather` it keeps the one that was chosen, or takes the place's.
    """
    climate, world = climate_of(scene), _free_world(scene)
    is_edited = world is not None and not edits_of(world) <= _CARRIED_OVER
    is_same_place = world is not None and world.get(_USUAL) == climate.weather
    keeps_weather = is_same_place or (is_edited and not _changes_room(scene, climate.weather))
    if not weather and keeps_weather and world.get(WEATHER) in weather_names(scene):
        weather = world[WEATHER]
    found = find_weather(scene, weather or climate.weather)
    sun, name = own_sun(scene), found.name if found else OWN_WEATHER
    set_climate(sun, climate)
    if not own_world(scene):
        if scene.world and is_local(scene.world):
            scene.world.use_fake_user = True
        # AgX, the default, turns water grey. A studio's configuration has neither, and keeps its own view.
        with suppress(TypeError):
            scene.view_settings.view_transform = "Khronos PBR Neutral"
    # A sky of an earlier release has no air, and keeps its look until the artist asks for some.
    is_clear = world is not None and not air.has_air(world)
    air.set_amounts(scene, haze, mist, usual_haze=0.0 if is_clear else 1.0)
    world = scene.world = world or _new_world()
    follow_diver(scene)
    is_whole = (sky_node(scene) or is_indoors(found)) and sun_of(world) == sun
    is_new_weather = world.get(WEATHER) != name
    if not is_whole or is_new_weather or (is_clear and (haze or mist or rain)):
        if is_edited:
            _set_aside(world)
        _apply_weather(scene, sun, found)
    elif not all(find_own(scene, role) for role in (SOFT_SUN, MOON)):
        light_scene(scene, sun, daylight_of(found), _clouds_of(scene))
    set_rain(scene, rain, sky_node(scene), found, is_new_weather)
    world[_USUAL] = climate.weather
    return sun


def follow_place(scene: Scene) -> None:
    """After other water has come into view: go indoors or out, and fit the air to its scale."""
    if not (world := own_world(scene)) or not is_local(world):
        return
    if _changes_room(scene, climate_of(scene).weather):
        add_sky(scene)
    elif air.has_air(world):
        site, weather = Site.of(scene), shown_weather(scene)
        air.fit_to(scene, site, weather)
        expose(scene, site, weather)


def _changes_room(scene: Scene, usual: str) -> bool:
    """Whether the place's usual weather is another than before, and one of the two is an interior's."""
    before = scene.world.get(_USUAL, OWN_WEATHER) if scene.world else OWN_WEATHER
    names = {before, usual}.intersection(weather_names(scene))
    return before != usual and any(is_indoors(find_weather(scene, name)) for name in names)


def _apply_weather(scene: Scene, sun: Object, weather: Weather | None) -> None:
    """Build the scene's world anew, and tie the lamps, the air and the exposure to it."""
    world, old, site = scene.world, sky_node(scene), Site.of(scene)
    name, daylight = weather.name if weather else OWN_WEATHER, daylight_of(weather)
    is_same = old is not None and world.get(WEATHER, OWN_WEATHER) == name
    grey_from = 0.5 + overcast(weather) / 2
    values = {
        "Clouds": old.inputs["Clouds"].default_value if is_same else grey_from,
        "Strength": old.inputs["Strength"].default_value if old else 1.0,
        "Grey From": grey_from,
        "Wind": weather.wind if weather else None,
    }
    tree = node_tree_of(world)
    tree.animation_data_clear()
    tree.nodes.clear()
    graph = Graph(tree)
    if is_indoors(weather):
        _build_room(graph, weather, is_lit=bool(ambient_lamps(scene)))
    else:
        _build_sky(graph, sun, weather, site, values)
    graph.finish()
    if not is_same:
        fix_sun(sun, weather.sun if weather else (), site.turn)
    world[WEATHER], world[DAYLIGHT] = name, 1.0
    follow_day(world, f'["{DAYLIGHT}"]', sun, daylight.brightness)
    light_scene(scene, sun, daylight, _clouds_of(scene))
    air.fill(world, sun, weather, _clouds_of(scene), _input_of(scene, "Strength"))
    air.fit_to(scene, site, weather)
    air.reach_own_materials()
    expose(scene, site, weather)
    sign(world)


def _input_of(scene: Scene, name: str) -> tuple[ID, str] | None:
    """Where a driver finds an input of the sky."""
    node = sky_node(scene)
    return node and (scene.world, f"node_tree.{node.inputs[name].path_from_id('default_value')}")


def _clouds_of(scene: Scene) -> Clouds | None:
    """Where drivers find the clouds that dim the sun.

    None where nothing dims the sun: indoors, and under the sky of an earlier release.
    """
    node = sky_node(scene)
    if node is None or "Grey From" not in node.inputs:
        return None
    return Clouds(_input_of(scene, "Clouds"), node.inputs["Grey From"].default_value)


def _set_aside(world: World) -> None:
    """Keep the artist's version of our sky in the file, as a world of their own."""
    copy = world.copy()
    copy.name, copy.use_fake_user = f"{world.name} Edited", True
    del copy[tags.HELPER]


def sun_of(world: World) -> ID | None:
    """The sun whose rotation drives this sky."""
    animations = world.node_tree.animation_data if world.node_tree else None, world.animation_data
    curves = (curve for animation in filter(None, animations) for curve in animation.drivers)
    targets = (variable.targets[0].id for curve in curves for variable in curve.driver.variables)
    return next((target for target in targets if target and target.get(tags.HELPER) == SUN), None)


def _free_world(scene: Scene) -> World | None:
    """A world of ours that no other scene's sun controls."""
    for world in filter(None, (scene.world, *bpy.data.worlds)):
        if world.get(tags.HELPER) == "sky" and is_local(world):
            sun = sun_of(world)
            is_shared = any(other.world == world for other in bpy.data.scenes if other != scene)
            if (sun and sun == find_own(scene, SUN)) or not is_shared:
                return world
    return None


def _new_world() -> World:
    world = bpy.data.worlds.new("Water Sky")
    world.color = working_color(OWN.middle[0, -1].tolist())
    set_cycles(world, sampling_method="MANUAL", sample_map_resolution=128)
    world[tags.HELPER] = "sky"
    return world


def _build_room(graph: Graph, room: Weather, is_lit: bool) -> None:
    """The fog's color, as the games show it. Where no lamps give the ambient light, the world does."""
    color, ambient = daylight_of(room).horizon[0, 0], air_of(room).ambient[:, 0, 0].mean(axis=0)
    shown = color if is_lit else np.maximum(color, ambient.clip(0.05))
    graph.node("ShaderNodeOutputWorld", graph.node("ShaderNodeBackground", shown.tolist()).out)


def _build_sky(
    graph: Graph, sun: Object, weather: Weather | None, site: Site, values: dict[str, float]
) -> None:
    """Build our world's nodes. Each color is a ramp through the day, which the artist may edit."""

    def driven(label: str, expression: str) -> Socket:
        value = graph.node("ShaderNodeValue", label=label).out
        drive(value.output, "default_value", expression, sun_variables(sun))
        return value

    def ramp(label: str, colors: Array) -> Socket:
        node = graph.node("ShaderNodeValToRGB", phase, label=label)
        stops = node.node.color_ramp.elements
        for position in in_order(PHASES)[1:-1]:
            stops.new(position)
        for stop, color in zip(stops, in_order(colors), strict=True):
            stop.color = (*color, 1)
        return node.out

    phase, daylight = driven("Time of Day", PHASE), daylight_of(weather)
    inputs = {name.title(): ramp(name.title(), getattr(daylight, name)) for name in COLORS}
    axes = (driven(f"Sun {axis.upper()}", f"{axis} / {LENGTH}") for axis in "xyz")
    inputs["Sun Direction"] = graph.vector(*axes)
    if (ambient := air_of(weather).ambient) is not None:
        direction = graph.node("ShaderNodeTexCoord")["Generated"].turned(-site.turn)
        first, *others = (
            ramp(f"Ambient {side}", colors) * direction.dot(towards).max(0.0) ** 2
            for (side, towards), colors in zip(SIDES.items(), ambient, strict=True)
        )
        inputs["Ambient"] = sum(others, first)
    sky = graph.call(SKY, values, inputs)
    everywhere = graph.node("ShaderNodeOutputWorld", sky["Background"])
    graph.node("ShaderNodeOutputWorld", sky["Cycles Background"], target="CYCLES")
    everywhere.node.is_active_output = True


def has_default_lighting(scene: Scene) -> bool:
    """Whether the world and the lights are those that Blender starts with, or there are none."""
    lights = [obj for obj in scene.objects if obj.type == "LIGHT" and tags.MATRIX not in obj]
    for obj in lights:
        found = (*obj.matrix_world.translation, obj.data.energy, *obj.data.color)
        if (
            obj.data.type != "POINT"
            or obj.animation_data
            or not np.allclose(found, _DEFAULT_LIGHT, atol=1e-3)
        ):
            return False
    nodes = scene.world.node_tree.nodes if scene.world and scene.world.node_tree else ()
    settings = [
        (*n.inputs[0].default_value[:3], n.inputs[1].default_value) for n in nodes if n.type == "BACKGROUND"
    ]
    is_grey = len(nodes) == 2 and len(settings) == 1 and np.allclose(settings, _DEFAULT_WORLD, atol=1e-4)
    return len(lights) < 2 and (scene.world is None or is_grey)
