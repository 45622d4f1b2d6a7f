"""The scene's rain: its one amount, the streaks round the camera, and the clouds that it brings."""

import bpy
from bpy.types import Node, Object, Scene

from ...model import tags
from ...model.settings import declared_settings
from ...model.shot import ShotSettings
from ...model.weather import Weather
from ..data.animation import curves_of
from ..data.compat import set_modifier_input
from ..data.cycles import set_cycles
from ..data.objects import new_object
from ..data.stamps import sign
from ..materials.rain import (
    AMOUNT,
    LONG_LOOP,
    RAIN,
    STREAK,
    dry,
    keep_rain_out,
    let_rain_in,
    rain_value,
    streak_material,
)
from ..materials.shared import air
from ..materials.shared.space import scene_value
from ..nodes import Graph, Operand, Socket, node_group
from ..nodes import geometry as nodes
from ..nodes.modifiers import add_modifier, modifier_of
from ..water import door, units_per_metre
from ..water.ledger import before_undo
from .sun import find_own

#: The amount that a game's rainy weather sets, and the Add Rain button.
USUAL_RAIN = 0.7
#: On a scene: set while its rain is that of the weather, and ends with it.
_FROM_WEATHER = "water_rain_from_weather"
#: On our world: its Clouds before the rain covered the sky.
_CLOUDS_BEFORE = "water_clouds_before_rain"
_UNIT_INPUT, _PLACE = "Units per Metre", "streak_place"

#: Drops fill three boxes round the camera. Each has half its side and its streaks' length, in metres.
_BOXES, _LENGTHS = (3.0, 10.0, 32.0), (0.2, 0.35, 0.75)
#: Of each twelve drops, so many lie in the first box, and in the first two.
_IN_BOXES = (1, 4)
_MOST_DROPS = 48_000
#: A drop falls so many metres a second for about so many seconds, and then starts again elsewhere.
_SPEED, _LIFE = 7.0, 1.0
#: A streak's width over its distance, times the lens in millimetres: about a pixel of a small picture.
_WIDTH = 0.05


def _is_in_view(offset: Socket, rotation: Socket) -> Socket:
    """Whether it lies in a cone round all that the camera shows. Only a perspective camera has one."""
    graph, names = offset.graph, ("type", "lens", "sensor_width", "shift_x", "shift_y")
    tangent = "sensor_width * (0.8 + abs(shift_x) + abs(shift_y)) / max(lens, 1)"
    paths = {name: f"camera.data.{name}" for name in names}
    cosine = scene_value(graph, "View", f"cos(atan({tangent})) if type == 0 else -2", **paths)
    ahead = graph.node("FunctionNodeRotateVector", (0, 0, -1), rotation).out
    return offset.normalize().dot(ahead) > cosine


@node_group("Water Rain Streaks", geometry=True)
def STREAKS(graph: Graph) -> None:
    """Falling drops round the camera. They keep their places in the world while it moves through them."""
    own = graph.input("Geometry", "Geometry")
    slant = graph.input(
        "Slant", "Vector", (0.14, 0.06, 0), description="How far the wind takes them sideways"
    )
    unit = graph.input(_UNIT_INPUT, default=1.0)
    rain = rain_value(graph)
    frames = scene_value(graph, "Loop", "loop", loop=f'["{tags.LOOP_FRAMES}"]')
    rate = scene_value(graph, "Frame Rate", "fps / base", fps="render.fps", base="render.fps_base")
    lens = scene_value(graph, "Lens", "max(lens, 20)", lens="camera.data.lens")
    camera = nodes.object_info(graph.node("GeometryNodeInputActiveCamera").out)
    eye = camera["Location"] / unit

    square = graph.node("GeometryNodeMeshGrid", 2.0, 2.0, 2, 2).out
    drops = graph.node("GeometryNodeDuplicateElements", square, {"Amount": rain * _MOST_DROPS}, domain="FACE")
    number, corner = drops["Duplicate Index"], nodes.position(graph)
    place_in_row = graph.math("MODULO", number, 12)
    box = (place_in_row > _IN_BOXES[0] - 0.5) + (place_in_row > _IN_BOXES[1] - 0.5)
    half, length = nodes.pick(box, _BOXES), nodes.pick(box, _LENGTHS)

    def chances(cycle: Operand) -> Socket:
        key = graph.vector(number, cycle)
        return graph.node("ShaderNodeTexWhiteNoise", key, noise_dimensions="2D")["Color"]

    own_chances = chances(-1.0)
    span = nodes.switch(frames, LONG_LOOP, frames / rate)
    cycles = (span / _LIFE + 0.5).floor().max(1.0)
    time = (graph.node("GeometryNodeInputSceneTime")["Seconds"] / span).fract()
    clock, downwind = time * cycles + own_chances.y, nodes.flat(slant) - (0, 0, 1)
    fallen = downwind * (clock.fract() * span / cycles * _SPEED * (own_chances.x * 0.4 + 0.8))
    place = chances(graph.math("FLOORED_MODULO", clock.floor(), cycles)) + (fallen - eye) / (half * 2)
    offset = (place.fract() * 2 - 1) * half

    way, distance = downwind.normalize(), offset.length()
    across = graph.node("ShaderNodeVectorMath", way, offset, operation="CROSS_PRODUCT").out.normalize()
    point = eye + offset + across * (corner.x * distance * _WIDTH / 2 / lens) + way * (corner.y * length / 2)
    # Each fades out before it leaves its box, and before it would cover the lens.
    fade = graph.smoothstep(1.0, 0.8, distance / half) * graph.smoothstep(0.15, 0.3, distance / half)
    opacity = fade * (own_chances.z**2 * 0.3 + 0.1)
    mesh = nodes.stored(drops.out, STREAK, graph.vector(corner.x, corner.y, opacity))
    mesh = nodes.stored(mesh, _PLACE, point * unit)
    mesh = nodes.only(mesh, (fade > 0.0) * _is_in_view(offset, camera["Rotation"]))
    point = nodes.attribute(graph, _PLACE, "FLOAT_VECTOR")
    mesh = nodes.moved(mesh, nodes.placed(point, nodes.inverse(nodes.own_transform(graph))))
    graph.output("Geometry", nodes.with_slots_of(own, nodes.without(mesh, _PLACE)))


def set_rain(
    scene: Scene, amount: float | None, sky: Node | None, weather: Weather | None, is_new_weather: bool
) -> None:
    """Set how hard it rains in a scene.

    Without an `amount`, a new weather sets its own, unless the artist has chosen one before.
    """
    if is_new_weather:
        scene.world.pop(_CLOUDS_BEFORE, None)
    elif amount is None:
        return
    is_rainy = weather is not None and weather.kind == "rain"
    is_weathers = scene.pop(_FROM_WEATHER, False) and scene.get(RAIN) == USUAL_RAIN
    if amount is None and (is_weathers or RAIN not in scene) and not _is_keyed(scene):
        amount = USUAL_RAIN if is_rainy else 0.0
        if is_rainy:
            scene[_FROM_WEATHER] = True
    if amount is not None:
        _store(scene, amount)
    if RAIN in scene:
        _add_streaks(scene)
    elif streaks := find_own(scene, tags.RAIN):
        door.remove([streaks])
    if sky:
        _cover_sky(scene, sky, is_covered=RAIN in scene and not is_rainy)


def _is_keyed(scene: Scene) -> bool:
    curves = (*curves_of(scene), *(scene.animation_data.drivers if scene.animation_data else ()))
    return any(curve.data_path == f'["{RAIN}"]' for curve in curves)


def _store(scene: Scene, amount: float) -> None:
    if amount or _is_keyed(scene):
        scene[RAIN] = float(amount)
        scene.id_properties_ui(RAIN).update(
            min=0, max=1, description=declared_settings(ShotSettings)["rain"].help
        )
    else:
        scene.pop(RAIN, None)
    # A driver looks for the property only when it is tagged itself.
    for block in (scene, *(tree for tree in bpy.data.node_groups if STREAKS.made(tree) or AMOUNT.made(tree))):
        block.update_tag()


def _add_streaks(scene: Scene) -> None:
    streaks = find_own(scene, tags.RAIN) or _new_streaks(scene)
    if modifier := modifier_of(streaks, STREAKS):
        set_modifier_input(modifier, _UNIT_INPUT, scene.world.get(air.UNIT, units_per_metre()))


def _new_streaks(scene: Scene) -> Object:
    data = bpy.data.meshes.new("Water Rain")
    data.vertices.add(1)
    data.materials.append(streak_material())
    obj = new_object(data.name, data, scene.collection)
    obj[tags.HELPER], obj[tags.FORMAT], obj.hide_select = tags.RAIN, tags.FORMAT_VERSION, True
    obj.visible_shadow = obj.visible_diffuse = obj.visible_glossy = False
    obj.visible_transmission = obj.visible_volume_scatter = False
    # Streaks are blurred already, and one that starts again at the top would smear across the picture.
    set_cycles(obj, use_motion_blur=False)
    add_modifier(obj, "Streaks", STREAKS.tree(), {})
    sign(obj, data)
    return obj


def _cover_sky(scene: Scene, sky: Node, is_covered: bool) -> None:
    """Rain does not fall from a blue sky. Clouds that the artist sets afterwards stay."""
    world, clouds = scene.world, sky.inputs["Clouds"]
    if is_covered and _CLOUDS_BEFORE not in world:
        world[_CLOUDS_BEFORE], clouds.default_value = clouds.default_value, 1.0
    elif not is_covered and (before := world.pop(_CLOUDS_BEFORE, None)) is not None:
        clouds.default_value = before if clouds.default_value == 1 else clouds.default_value


def follow_rain(*_: object) -> None:
    """Materials hold rain's nodes only while some scene has rain, or keys for it."""
    if any(scene.get(RAIN) or _is_keyed(scene) for scene in bpy.data.scenes):
        for tree in let_rain_in():
            before_undo(dry, tree)
    else:
        keep_rain_out()
