"""Fog under the surface that shows only to a camera inside it, so the view from above stays as it is."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Material, Object, Scene
from mathutils import Matrix

from ...model import Array, Mesh, tags
from ...model.attributes import DEPTH
from ...model.tags import SUBMERGED
from ..data.cycles import set_cycles
from ..data.drivers import Variable, drive
from ..data.meshes import build_mesh
from ..data.objects import collection_of, focus_of, new_object, remove_objects, world_bounds
from ..data.stamps import PLACE, UNSIGNED, amending, edits_of, sign
from ..materials.library import LOOK, UNDERWATER, helper_material, look_node
from ..materials.shared.space import object_scale
from ..nodes import Graph, node_group
from ..water import WaterBody, bodies_in, door
from ..water.census import notable
from ..water.roles import with_role
from .sun import SUN, find_own

#: On a world: how bright the day is. The fog's own glow follows it.
DAYLIGHT = "water_daylight"
_ASSUMED_DEPTH_METRES = 20.0
#: Two surfaces in one plane render black.
_GAP_METRES = 0.02
#: Water that slopes more than this has no one level for a box to reach.
_LEVEL_WITHIN_METRES = 0.5
#: A greater loss per metre than this shows a diver nothing.
_MOST_LOSS = 0.15
BOX = Mesh(
    np.array([(x, y, z) for z in (-1, 1) for y in (-1, 1) for x in (-1, 1)]),
    np.array(
        [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)],
    )[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
)


@node_group("Water Underwater Fog", version=2)
def UNDERWATER_FOG(graph: Graph) -> None:
    """Lit fog that is there only while the camera is inside the object's box."""
    color = graph.input("Color", "Color").max(1e-6)
    loss = graph.input("Density", min_value=0, description="Loss per metre")
    clarity = graph.input("Clarity", default=1.0, min_value=0.01)
    shafts = graph.input("Shafts", default=1.0, min_value=0, description="Multiplies the scattered sunlight")
    glow = graph.input("Glow", default=1.0, min_value=0, description="Multiplies the water's own color")
    settings = {"vector_type": "POINT", "convert_from": "CAMERA", "convert_to": "OBJECT"}
    camera = abs(graph.node("ShaderNodeVectorTransform", (0, 0, 0), **settings).out)
    inside = camera.x.max(camera.y).max(camera.z) < 1.0

    hue = color / color.x.max(color.y).max(color.z)
    rate = loss / clarity.sqrt() * inside / object_scale(graph)
    absorbed, scattered = (1 - hue) * 1.4 + 0.5, shafts * 0.2
    absorption = graph.node("ShaderNodeVolumeAbsorption", 1 - absorbed / 1.9, rate * 1.9).out
    inputs = {"Color": hue * 0.4 + 0.6, "Density": rate * scattered, "Anisotropy": 0.7}
    scatter = graph.node("ShaderNodeVolumeScatter", inputs).out
    # A glow that is brighter overhead stands for light that has scattered many times.
    day = graph.node("ShaderNodeAttribute", attribute_type="VIEW_LAYER", attribute_name=DAYLIGHT)
    overhead = (graph.node("ShaderNodeNewGeometry")["Incoming"].z * -1.6).exp()
    strength = rate * overhead * glow * graph.mix(1.0, day["Fac"], day["Alpha"]) * 0.22
    emission = graph.node("ShaderNodeEmission", (hue * 0.95 + 0.05) * (absorbed + scattered), strength).out
    lit = graph.node("ShaderNodeAddShader", absorption, scatter).out
    graph.output("Volume", graph.node("ShaderNodeAddShader", lit, emission).out)


def add_underwater_fog(objects: Sequence[Object], near: Array | None = None) -> list[Object]:
    """Give each level water a box of fog. Sloping water gets one only at the level `near` a point."""
    boxes: list[Object] = []
    for body in bodies_in(obj for obj in objects if tags.KIND in obj):
        if body.materials and (matrix := _box_matrix(body, near)) is not None:
            kept = door.remove(with_role(body.surface.children, tags.FOG))
            boxes += kept or [_new_box(body, matrix)]
    if boxes:
        follow_diver(bpy.context.scene)
    return boxes


def refit_fog(bodies: Sequence[WaterBody]) -> None:
    """Fit the boxes to water whose mesh has changed, unless the artist has placed them."""
    fogs = {box.parent: box for box in with_role(bpy.context.scene.objects, tags.FOG)}
    for body in (body for body in bodies if body.surface in fogs):
        box = fogs[body.surface]
        if edits_of(box).isdisjoint((PLACE, UNSIGNED)) and (
            matrix := _box_matrix(body, focus_of(bpy.context.scene))
        ):
            with amending(box):
                box.matrix_world = matrix


def remove_fog(box: Object) -> None:
    remove_objects([box])
    follow_diver(bpy.context.scene)


def fog_of(water: Object) -> Object | None:
    return next(iter(with_role(water.children, tags.FOG)), None)


def follow_diver(scene: Scene) -> None:
    """Have our sun know, at every frame, whether the camera is inside the fog that is now nearest to it."""
    if (sun := find_own(scene, SUN)) is None:
        return
    sun.driver_remove(f'["{SUBMERGED}"]')
    sun[SUBMERGED] = 0.0
    sun.update_tag()
    # Fog that the lamps do not shine through needs no sun of its own.
    if not (boxes := [box for box in with_role(notable(scene), tags.FOG) if box.visible_shadow]):
        return
    bpy.context.view_layer.update()
    eye = focus_of(scene)
    box = min(boxes, key=lambda box: np.linalg.norm(eye - eye.clip(*world_bounds([box]))))
    variables: dict[str, Variable] = {}
    for index, axis in enumerate("xyz"):
        variables[axis] = f"camera.matrix_world[3][{index}]"
        variables[f"at_{axis}"] = box, f"matrix_world[3][{index}]"
        variables[f"half_{axis}"] = box, f"matrix_world[{index}][{index}]"
    inside = " and ".join(f"abs({axis} - at_{axis}) < abs(half_{axis})" for axis in "xyz")
    drive(sun, f'["{SUBMERGED}"]', inside, variables)


def _box_matrix(body: WaterBody, near: Array | None) -> Matrix | None:
    mesh, unit = body.mesh([DEPTH]), body.units_per_metre
    if not len(mesh.positions):
        return None
    low, high = mesh.positions.min(axis=0), mesh.positions.max(axis=0)
    level = np.median(mesh.positions[:, 2])
    if high[2] - low[2] > _LEVEL_WITHIN_METRES * unit + 2 * body.max_wave_height:
        if near is None:
            return None
        level = mesh.positions[np.linalg.norm(mesh.positions - near, axis=1).argmin(), 2]
    depths = mesh.attributes.get(DEPTH, np.array([np.nan]))
    high[2] = level - _GAP_METRES * unit
    low[2] = level - (np.nan_to_num(depths, nan=_ASSUMED_DEPTH_METRES).max(initial=0) + 1) * unit
    return Matrix.LocRotScale(((low + high) / 2).tolist(), None, ((high - low) / 2).tolist())


def _new_box(body: WaterBody, matrix: Matrix) -> Object:
    name = f"{body.name} Fog"
    box = new_object(name, build_mesh(name, BOX), collection_of(body.surface))
    box.data.materials.append(_fog_material(body.materials[0]))
    box.parent = body.surface
    box.matrix_world = matrix
    box.display_type = "WIRE"
    box.hide_select = True
    box[tags.HELPER] = tags.FOG
    box[tags.SCALE] = body.units_per_metre
    sign(box, box.data)
    return box


def _fog_material(look: Material) -> Material:
    def build(graph: Graph) -> None:
        *color, loss = look[UNDERWATER]
        fog = graph.call(UNDERWATER_FOG, color, min(loss, _MOST_LOSS))
        if (water := look_node(look)) and "Clarity" in water.inputs:
            path = f'node_tree.{water.path_from_id()}.inputs["Clarity"].default_value'
            drive(fog.node.inputs["Clarity"], "default_value", "clarity or 1", {"clarity": (look, path)})
        graph.node("ShaderNodeOutputMaterial", {"Volume": fog.out})

    material = helper_material(f"{tags.FOG}/{look[LOOK]}/{look.name_full}", f"{look.name} Fog", build)
    # Blender 5 has no such setting, and finds out by itself that a volume is even.
    set_cycles(material, volume_sampling="DISTANCE", homogeneous_volume=True)
    return material
