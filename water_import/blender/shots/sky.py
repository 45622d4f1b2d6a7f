"""A sky for water to reflect, at any time of day. Under Blender's grey default, water is nearly black."""

import math
from contextlib import suppress

import bpy
import numpy as np
from bpy.types import ID, Object, Scene, World

from ...model import tags
from ...model.weather import OWN_WEATHER
from ..data.colors import working_color
from ..data.compat import node_tree_of
from ..data.cycles import set_cycles
from ..data.drivers import drive
from ..data.objects import is_local
from ..data.stamps import edits_of, sign
from ..nodes import Graph, Socket, node_group
from ..nodes.modifiers import nodes_of
from .daylight import OWN, Daylight, daylight_of, overcast
from .sun import (
    LENGTH,
    MOON,
    PHASE,
    PHASES,
    SOFT_SUN,
    SUN,
    find_own,
    follow_day,
    in_order,
    light_scene,
    own_sun,
    set_climate,
    sun_variables,
)
from .underwater import DAYLIGHT, follow_diver
from .weather import climate_of, find_weather, weather_names

#: On our world: the weather that it shows, and the one that was usual for the place.
WEATHER, _USUAL = "water_weather", "water_usual_weather"
_COLORS = ("zenith", "middle", "horizon", "glow", "cloud", "disc")
#: The start-up scene's lamp as place, power and color, and its world as color and strength.
_DEFAULT_LIGHT = (4.0762, 1.0055, 5.9039, 1000, 1, 1, 1)
_DEFAULT_WORLD = (0.050876, 0.050876, 0.050876, 1)
#: The parts of our sky's stamp that a new one takes over, or that drivers write.
_CARRIED_OVER = {">Clouds", ">Strength", ">Value"}
_GROUND_ALBEDO = 0.07


def _clouds(graph: Graph, direction: Socket, amount: Socket) -> tuple[Socket, Socket]:
    """How much of the sky they cover, and the shade of their thick parts."""
    overhead = direction * (1, 1, 0) / (direction.z.max(0.0) + 0.12) + (3.1, 7.4, 0)
    inputs = {"Vector": overhead, "Scale": 0.75, "Detail": 5.0, "Roughness": 0.56}
    noise = graph.node("ShaderNodeTexNoise", inputs, noise_dimensions="2D")["Fac"] + (amount - 0.5) * 0.6
    cover = graph.smoothstep(0.52, 0.66, noise) * graph.smoothstep(0.01, 0.09, direction.z)
    # Near water reflects the high sky, where clouds would come out as grey blotches.
    cover *= graph.smoothstep(0.4, 0.2, direction.z)
    return cover, graph.mix(1.0, (0.64, 0.69, 0.78), graph.smoothstep(0.62, 0.8, noise))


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


@node_group("Water Sky", version=2)
def SKY(graph: Graph) -> None:
    """A gradient with clouds, the sun's glow and disc, and by night stars and a moon opposite the sun."""
    cloudiness = graph.input("Clouds", default=0.5, min_value=0, max_value=1, subtype="FACTOR")
    strength = graph.input("Strength", default=1.0, min_value=0)
    sun = graph.input("Sun Direction", "Vector").normalize()
    zenith, middle, horizon, glow, cloud, disc = (graph.input(name.title(), "Color") for name in _COLORS)
    direction, path = graph.node("ShaderNodeTexCoord")["Generated"], graph.node("ShaderNodeLightPath")

    up = direction.z.max(0.0)
    sunward = ((direction * (1, 1, 0)).normalize().dot((sun * (1, 1, 0)).normalize()) * 0.5 + 0.5) ** 4
    low, twilight = sunward * (up * -8).exp(), glow.x.min(1.0)
    base = graph.mix(graph.mix(middle, zenith, (up - 0.25) / 0.75), horizon, (up * -9).exp())
    color = base * (1 - low * twilight * 0.6) + glow * low
    color += sunward * (up * -4).exp() * glow.x * (0.096, 0.12, 0.06)
    night = graph.smoothstep(-0.08, -0.25, sun.z) * graph.smoothstep(1.0, 0.7, cloudiness)
    color += _stars(graph, direction) * (night * path["Is Camera Ray"])
    cover, shade = _clouds(graph, direction, cloudiness)
    color = graph.mix(color, cloud * shade * graph.mix(1.0, sunward * 0.8 + 0.4, twilight), cover)
    lights = disc * _disc(graph, direction, sun, 60, 1.2)
    lights += _disc(graph, direction, -sun, 40, 0.25) * night * (0.75, 0.85, 1)

    def background(color: Socket, haze: Socket) -> Socket:
        below = graph.smoothstep(-0.002, -0.04, direction.z) * (1 - haze)
        return graph.node("ShaderNodeBackground", color * graph.mix(1.0, _GROUND_ALBEDO, below), strength).out

    # Haze goes on below the horizon, but not where it is seen through water, which it would turn milky.
    # EEVEE cannot tell the two apart, so there it keeps to angles at which water is a mirror.
    seen = color + lights * (1 - cover * 0.9)
    graph.output("Background", background(seen, graph.smoothstep(-0.2, -0.04, direction.z)))
    is_direct = path["Is Camera Ray"] * (path["Transparent Depth"] < 0.5)
    is_view = path["Is Camera Ray"].max(path["Is Glossy Ray"]).max(path["Is Singular Ray"])
    # Without more light from the sky, land in twilight is black.
    lighting = color * (graph.smoothstep(0.3, 0.0, sun.z) + night * 2 + 1)
    haze = is_direct * graph.smoothstep(-0.6, -0.15, direction.z)
    graph.output("Cycles Background", background(graph.mix(lighting, seen, is_view), haze))


def own_world(scene: Scene) -> World | None:
    return scene.world if scene.world and scene.world.get(tags.HELPER) == "sky" else None


def sky_node(scene: Scene) -> bpy.types.Node | None:
    world = own_world(scene)
    return next(iter(nodes_of(world.node_tree, SKY)), None) if world and world.node_tree else None


def add_sky(scene: Scene, weather: str = "") -> Object:
    """Give the scene our sky and our sun, and return that. The world it had stays in the file, unchanged.

    Doing it again reuses both. Without a `weather` it keeps the one that was chosen, or takes the place's.
    """
    climate, world = climate_of(scene), _free_world(scene)
    is_edited = world is not None and not edits_of(world) <= _CARRIED_OVER
    is_same_place = world is not None and world.get(_USUAL) == climate.weather
    if not weather and (is_same_place or is_edited) and world.get(WEATHER) in weather_names(scene):
        weather = world[WEATHER]
    found = find_weather(scene, weather or climate.weather)
    sun, daylight, name = own_sun(scene), daylight_of(found), found.name if found else OWN_WEATHER
    set_climate(sun, climate)
    if not own_world(scene):
        if scene.world and is_local(scene.world):
            scene.world.use_fake_user = True
        # AgX, the default, turns water grey. A studio's configuration has neither, and keeps its own view.
        with suppress(TypeError):
            scene.view_settings.view_transform = "Khronos PBR Neutral"
    world = scene.world = world or _new_world()
    old = sky_node(scene)
    is_stale = old is None or world.get(WEATHER) != name or sun_of(world) != sun
    if is_stale or not all(find_own(scene, role) for role in (SOFT_SUN, MOON)):
        light_scene(scene, sun, daylight)
    follow_diver(scene)
    if is_stale:
        if is_edited:
            _set_aside(world)
        kept = {"Strength": old.inputs["Strength"].default_value} if old else {}
        is_same = old and world.get(WEATHER, OWN_WEATHER) == name
        kept["Clouds"] = old.inputs["Clouds"].default_value if old and is_same else 0.5 + overcast(found) / 2
        _build_world(world, sun, daylight, kept)
        world[WEATHER], world[DAYLIGHT] = name, 1.0
        follow_day(world, f'["{DAYLIGHT}"]', sun, daylight.brightness)
        sign(world)
    world[_USUAL] = climate.weather
    return sun


def _set_aside(world: World) -> None:
    """Keep the artist's version of our sky in the file, as a world of their own."""
    copy = world.copy()
    copy.name, copy.use_fake_user = f"{world.name} Edited", True
    del copy[tags.HELPER]


def sun_of(world: World) -> ID | None:
    """The sun whose rotation drives this sky."""
    animation = world.node_tree and world.node_tree.animation_data
    targets = (
        v.targets[0].id for curve in (animation.drivers if animation else ()) for v in curve.driver.variables
    )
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


def _build_world(world: World, sun: Object, daylight: Daylight, values: dict[str, float]) -> None:
    """Each color is a ramp through the day, which the artist may edit."""
    tree = node_tree_of(world)
    tree.animation_data_clear()
    tree.nodes.clear()
    graph = Graph(tree)

    def driven(label: str, expression: str) -> Socket:
        value = graph.node("ShaderNodeValue", label=label).out
        drive(value.output, "default_value", expression, sun_variables(sun))
        return value

    phase = driven("Time of Day", PHASE)
    inputs = {
        "Sun Direction": graph.vector(
            *(driven(f"Sun {axis.upper()}", f"{axis} / {LENGTH}") for axis in "xyz")
        )
    }
    for name in _COLORS:
        ramp = graph.node("ShaderNodeValToRGB", phase, label=name.title())
        stops = ramp.node.color_ramp.elements
        for position in in_order(PHASES)[1:-1]:
            stops.new(position)
        for stop, color in zip(stops, in_order(getattr(daylight, name)), strict=True):
            stop.color = (*color, 1)
        inputs[name.title()] = ramp.out
    sky = graph.call(SKY, values, inputs)
    everywhere = graph.node("ShaderNodeOutputWorld", sky["Background"])
    graph.node("ShaderNodeOutputWorld", sky["Cycles Background"], target="CYCLES")
    everywhere.node.is_active_output = True
    graph.finish()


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
