"""The scene's haze and mist: the properties that the materials' air reads, and which materials have it."""

import bpy
import numpy as np
from bpy.types import Material, Object, Scene, World

from ...model import Array, tags
from ...model.settings import declared_settings
from ...model.shot import ShotSettings
from ...model.weather import Weather
from ..data.checksums import checksum
from ..data.drivers import Variable, drive
from ..data.objects import is_local, rendered
from ..data.stamps import amending
from ..materials.air_wiring import HAS_AIR, add_air, remove_air
from ..materials.library import LOOK
from ..materials.shared import air
from ..materials.shared.air import HAZE, MIST, MIST_LEVEL
from ..simulation.reading import query_water
from ..water.roles import MESH_LIKE
from .daylight import air_of, daylight_of
from .site import Site
from .sky_nodes import PASSING
from .sun import LENGTH, PHASES, Clouds, follow_day, follow_day_in_color, map_day, sun_variables

#: The sky's colors that the air takes, by the labels of their ramps.
_SKY_COLORS = {"Middle": air.MIDDLE, "Horizon": air.HORIZON, "Glow": air.GLOW}
#: On our world: the checksum of those ramps when the air last took their colors.
_RAMPS = "water_air_ramps"
#: Our own haze reaches further among mountains: once more for each of these metres of height, up to a limit.
_RELIEF_METRES, _MOST_REACH = 250.0, 4.0


def has_air(world: World | None) -> bool:
    return world is not None and air.LAW in world


def set_amounts(scene: Scene, haze: float | None, mist: float | None, usual_haze: float = 1.0) -> None:
    """Set the scene's haze and mist.

    None leaves an amount as it is. A scene that has none yet starts with `usual_haze` and no mist.
    """
    declared = declared_settings(ShotSettings)
    for tag, one, value, usual in (
        (HAZE, declared["haze"], haze, usual_haze),
        (MIST, declared["mist"], mist, 0),
    ):
        scene[tag] = float(scene.get(tag, usual) if value is None else value)
        low, high = one.limits
        scene.id_properties_ui(tag).update(
            min=low, max=high, soft_max=one.soft_max or high, description=one.help
        )
    _wake_drivers(scene)


def _wake_drivers(scene: Scene) -> None:
    """Have the drivers read properties that are new or have changed. They look only when they are tagged."""
    groups = (tree for tree in bpy.data.node_groups if air.AIR.made(tree) or air.WEATHER_TINT.made(tree))
    for block in filter(None, (scene, scene.world, *groups)):
        block.update_tag()


def lay_mist_under(scene: Scene, camera: Object) -> None:
    """Lay the mist on the water that is nearest to a camera."""
    if has_air(scene.world) and (found := query_water([camera.location[:]])).valid[0]:
        _lay_mist(scene, found.location[0, 2])


def _lay_mist(scene: Scene, level: float) -> None:
    scene[MIST_LEVEL] = float(level)
    scene.id_properties_ui(MIST_LEVEL).update(
        subtype="DISTANCE", description="The height at which the mist lies"
    )
    _wake_drivers(scene)


def fit_to(scene: Scene, site: Site, weather: Weather | None) -> None:
    """Give the air the scale of the place. Mist that shows stays where it lies."""
    reach = 1.0 if weather and weather.fog else min(max(site.relief / _RELIEF_METRES, 1.0), _MOST_REACH)
    world, level = scene.world, scene.get(MIST_LEVEL, site.level) if scene.get(MIST) else site.level
    # Waking the drivers updates every material.
    if (world.get(air.UNIT), world.get(air.REACH), scene.get(MIST_LEVEL)) != (site.unit, reach, level):
        world[air.UNIT], world[air.REACH] = float(site.unit), reach
        _lay_mist(scene, level)


def fill(
    world: World, sun: Object, weather: Weather | None, clouds: Clouds | None, strength: Variable | None
) -> None:
    """Have the world's properties follow the sun, the clouds and the sky's strength."""
    daylight, found = daylight_of(weather), air_of(weather)
    colors = {tag: getattr(daylight, label.lower()) for label, tag in _SKY_COLORS.items()}
    colors |= {air.NEAR_FOG: found.near_fog, air.FAR_FOG: found.far_fog, air.WATER_TINT: found.water}
    for tag, values in (colors | {air.LAW: found.law[..., :3]}).items():
        if values is not None:
            follow_day_in_color(world, tag, sun, values)
        elif tag in world:
            world.driver_remove(f'["{tag}"]')
            del world[tag]
    world[air.MOST], world[air.FROM_SKY] = 0.0, float(found.far_fog is None)
    follow_day(world, f'["{air.MOST}"]', sun, found.law[..., 3])
    world[air.SUN_DIRECTION] = [0.0, 0.0, 1.0]
    for index, axis in enumerate("xyz"):
        drive(world, f'["{air.SUN_DIRECTION}"]', f"{axis} / {LENGTH}", sun_variables(sun), index)
    for tag, expression, variables in (
        (air.IS_ON, "1 - dived", {"dived": (sun, f'["{tags.SUBMERGED}"]')}),
        (air.DULLNESS, clouds.dullness, {"clouds": clouds.amount}) if clouds else (air.DULLNESS, "0", {}),
        (air.STRENGTH, "strength", {"strength": strength}) if strength else (air.STRENGTH, "1", {}),
    ):
        world[tag] = 1.0
        drive(world, f'["{tag}"]', expression, variables)
    world[PASSING] = [0.0, 0.0, 0.0]
    _drive_drift(world)
    _drive_mist_overhead(world, sun)
    world[_RAMPS] = str(checksum(*_ramp_colors(world).values()))


def _drive_drift(world: World) -> None:
    """Add the drivers that move the clouds.

    In a loop the clouds go once round a circle, at the same speed.
    """
    variables = {"fps": "render.fps", "base": "render.fps_base", "loop": f'["{tags.LOOP_FRAMES}"]'}
    radius, angle = "loop / (2 * pi)", "2 * pi * frame / loop"
    ways = f"sin({angle}) * {radius} if loop else frame", f"(1 - cos({angle})) * {radius} if loop else 0"
    for index, frames in enumerate(ways):
        drive(world, f'["{PASSING}"]', f"({frames}) * base / fps", variables, index)


def _drive_mist_overhead(world: World, sun: Object) -> None:
    variables: dict[str, Variable] = {
        "mist": f'["{MIST}"]',
        "level": f'["{MIST_LEVEL}"]',
        "eye": "camera.matrix_world[3][2]",
        "unit": (world, f'["{air.UNIT}"]'),
        "dived": (sun, f'["{tags.SUBMERGED}"]'),
    }
    height = f"max(eye - level, 0) / max(unit * {air.MIST_HEIGHT}, 1e-9)"
    expression = f"mist * (1 - dived) * {air.MIST_DENSITY * air.MIST_HEIGHT} * exp(-min({height}, 50))"
    drive(world, f'["{PASSING}"]', expression, variables, 2)


def _ramp_colors(world: World) -> dict[str, Array]:
    ramps = (node for node in world.node_tree.nodes if node.type == "VALTORGB" and node.label in _SKY_COLORS)
    return {
        _SKY_COLORS[node.label]: np.array(
            [[node.color_ramp.evaluate(at)[:3] for at in half] for half in PHASES]
        )
        for node in ramps
    }


def follow_ramps(scene: Scene, *_: object) -> None:
    """Give the haze the colors that the artist has given the sky, so that the horizon keeps no edge."""
    world = scene.world
    if not (has_air(world) and is_local(world) and world.node_tree and world.animation_data):
        return
    colors = _ramp_colors(world)
    if world.get(_RAMPS) != (state := str(checksum(*colors.values()))):
        world[_RAMPS] = state
        for curve in world.animation_data.drivers:
            if (tag := curve.data_path.strip('["]')) in colors:
                map_day(curve, colors[tag][..., curve.array_index])
        world.update_tag()


def _is_ours(material: Material) -> bool:
    return LOOK in material or tags.HELPER in material


def _can_change(material: Material) -> bool:
    has_nodes = material.node_tree is not None and (bpy.app.version >= (5, 0) or material.use_nodes)
    return has_nodes and is_local(material)


def reach_own_materials() -> None:
    """Give the air to the materials of earlier releases. Today's are made with it."""
    for material in bpy.data.materials:
        if HAS_AIR not in material and _is_ours(material) and _can_change(material):
            with amending(material):
                add_air(material)


def _artists_materials(scene: Scene) -> tuple[set[Material], list[str]]:
    """The artist's materials that are drawn, instances included, and the names of objects without one."""
    shown = rendered(obj for obj in scene.objects if tags.HELPER not in obj)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    instanced = {one.object.original for one in depsgraph.object_instances if one.is_instance}
    evaluated = (obj.evaluated_get(depsgraph) for obj in shown)
    slots = (slot for obj in (*evaluated, *instanced, *scene.objects) for slot in obj.material_slots)
    materials = {slot.material.original for slot in slots if slot.material}
    bare = [
        obj.name
        for obj in shown
        if obj.type in MESH_LIKE
        and not any(slot.material for slot in obj.evaluated_get(depsgraph).material_slots)
    ]
    return {material for material in materials if not _is_ours(material)}, bare


def add_to_artists(scene: Scene) -> tuple[int, list[str]]:
    """Give the air to the artist's materials. Returns how many have it, and the names of what stays clear."""
    materials, bare = _artists_materials(scene)
    reached = {one for one in materials if _can_change(one) and _has_surface(one) and add_air(one)}
    return len(reached), sorted([*(material.name for material in materials - reached), *bare])


def _has_surface(material: Material) -> bool:
    return any(
        node.type == "OUTPUT_MATERIAL" and node.inputs[0].is_linked for node in material.node_tree.nodes
    )


def take_from_artists() -> int:
    """Take the air out of the artist's materials, and return how many had it."""
    materials = [
        one for one in bpy.data.materials if HAS_AIR in one and not _is_ours(one) and _can_change(one)
    ]
    for material in materials:
        remove_air(material)
    return len(materials)
