"""The one object that holds the spray, mist, boil and wet rock of a scene's falls, and follows them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import NodesModifier, Object, Scene
from mathutils import Matrix

from ...geometry.boxes import overlap, placed_boxes
from ...model import Array, Mesh, tags
from ...model.attributes import DEPTH
from ...model.mesh import joined
from ...simulate.falls import Fall, Pools, wet_rock, whole_falls
from ..data.checksums import checksum
from ..data.compat import get_modifier_input
from ..data.cycles import set_cycles
from ..data.meshes import fill_mesh
from ..data.objects import is_local, new_object, rendered, require_local, stacked
from ..data.stamps import amending, sign
from ..data.timeline import loop_seconds
from ..materials import spray as materials
from ..materials.fall import renew_fall_materials
from ..nodes.modifiers import add_modifier, ensure_input, modifier_of
from ..water import SceneWater, WaterBody, bodies_in, door, units_per_metre, with_role
from ..water.census import notable
from ..water.changes import note_change, revision
from ..water.ledger import before_undo
from ..water.solids import instances_of, is_animated
from . import spray_nodes as nodes
from .motion import is_carried
from .wake_nodes import wake_modifiers
from .wave_nodes import REST, wave_modifier

ROLE = "spray"
#: On a scene that has been given the object. If that is gone, the artist has deleted it.
_GIVEN = "water_spray_given"
#: So many falls, those that look largest from the camera, get a boil and wet rock. The first get a fine one.
_MOST_DETAILED, _MOST_FINE = 32, 4
#: In sizes of a fall.
_FINE_CELL, _COARSE_CELL = 1 / 8, 1 / 3
#: With Cycles' own 8, mist is black.
_TRANSPARENT_BOUNCES = 64


@dataclass
class _Memory:
    #: What the scene was like when its spray was last found right.
    state: tuple[object, ...] = ()


_memory = _Memory()


def spray_of(scene: Scene) -> Object | None:
    return next((obj for obj in with_role(notable(scene), ROLE) if spray_modifier(obj)), None)


def spray_modifier(obj: Object) -> NodesModifier | None:
    return modifier_of(obj, nodes.SPRAY)


def has_spray(body: WaterBody) -> bool:
    """Whether its falls, if it has any, get spray."""
    return bool(body.surface.get(tags.SPRAY, True)) and not _is_deleted(bpy.context.scene)


def _is_deleted(scene: Scene) -> bool:
    return _GIVEN in scene and spray_of(scene) is None


def set_spray(bodies: Sequence[WaterBody], is_on: bool) -> None:
    """Switch the spray of these waters' falls. Switching it on brings back an object that was deleted."""
    require_local(*(body.surface for body in bodies))
    for body in bodies:
        body.surface[tags.SPRAY] = is_on
    if is_on:
        if _is_deleted(bpy.context.scene):
            del bpy.context.scene[_GIVEN]
        renew_fall_materials(slot.material for body in bodies for slot in body.surface.material_slots)
    note_change()


def follow_falls(scene: Scene, bodies: Sequence[WaterBody]) -> None:
    """Make, renew or remove the scene's spray. One that the artist has reshaped or deleted is left so."""
    if scene != bpy.context.scene:
        return
    obj = spray_of(scene)
    if _is_deleted(scene) or (obj and not (is_local(obj) and obj.mode == "OBJECT")):
        return
    bpy.context.evaluated_depsgraph_get()
    if _memory.state != _state_of(scene):
        _follow(scene, obj, bodies)
        bpy.context.evaluated_depsgraph_get()
        _memory.state = _state_of(scene)


def _viewpoint(scene: Scene) -> tuple[float, ...] | None:
    """Where a camera stands still. The frames of a moving one must all show the same."""
    camera = scene.camera
    return camera.matrix_world.translation[:] if camera and not is_carried(camera) else None


def _state_of(scene: Scene) -> tuple[object, ...]:
    # Hiding an object is no change of it.
    return (
        revision(),
        scene.session_uid,
        len(bpy.context.visible_objects),
        loop_seconds(scene),
        _viewpoint(scene),
    )


def _follow(scene: Scene, obj: Object | None, bodies: Sequence[WaterBody]) -> None:
    sheets = (other for other in notable(scene) if other.get(tags.KIND) == "waterfall")
    surfaces = sorted(rendered({*sheets, *(body.surface for body in bodies)}), key=lambda one: one.name_full)
    sources = bodies_in(surface for surface in surfaces if surface.get(tags.SPRAY, True))
    unit = sources[0].units_per_metre if sources else units_per_metre()
    pieces = [fall for body in sources if body.is_veil for fall in body.falls(unit)]
    falls = [fall for body in sources if not body.is_veil for fall in body.falls(unit)] + whole_falls(pieces)
    if not falls and obj:
        _take_away(obj)
        obj = spray_of(scene)
    if not falls and not obj:
        return
    mesh, moving = _mesh_of(scene, falls, unit)
    if obj is None:
        obj = _new_spray(scene, mesh)
    elif obj.data.get(tags.MADE_FROM) != _checksum(mesh) and not door.data_edits(obj):
        _refill(obj.data, mesh)
    if not np.allclose(np.array(obj.matrix_world), np.diag([unit, unit, unit, 1])):
        with amending(obj):
            obj.matrix_world = Matrix.Scale(unit, 4)
    modifier, waters = spray_modifier(obj), [*moving, *[None] * len(nodes.WATER_INPUTS)]
    inputs = {nodes.LOOP_INPUT: np.float32(loop_seconds(scene)).item()}
    for name, value in (inputs | dict(zip(nodes.WATER_INPUTS, waters, strict=False))).items():
        ensure_input(modifier, name, value)


def _take_away(obj: Object) -> None:
    """Remove the spray, unless it holds work of the artist's, such as other amounts."""
    modifier, scenes = spray_modifier(obj), obj.users_scene
    amounts = {get_modifier_input(modifier, name) for name in (nodes.SPRAY_INPUT, nodes.MIST_INPUT)}
    if amounts == {1} and not door.remove([obj]):
        for scene in scenes:
            scene.pop(_GIVEN, None)


def _refill(data: bpy.types.Mesh, mesh: Mesh) -> None:
    """Filling the same datablock anew leaves nothing for an undo to trip over."""
    data.clear_geometry()
    _fill(data, mesh)
    sign(data)


def _checksum(mesh: Mesh) -> str:
    return str(checksum(mesh.positions, mesh.triangles, *mesh.attributes.values()))


def _fill(data: bpy.types.Mesh, mesh: Mesh) -> None:
    fill_mesh(data, mesh)
    is_rock = ~mesh.attributes[materials.OUTWARD][mesh.triangles].any(axis=(1, 2))
    data.polygons.foreach_set("material_index", np.asarray(is_rock, np.int32))
    data.shade_smooth()
    data[tags.MADE_FROM] = _checksum(mesh)


def _new_spray(scene: Scene, mesh: Mesh) -> Object:
    data = bpy.data.meshes.new("Spray")
    data.materials.append(materials.boil_material())
    data.materials.append(materials.wet_rock_material())
    _fill(data, mesh)
    obj = new_object("Spray", data, scene.collection)
    obj[tags.HELPER], obj[tags.FORMAT] = ROLE, tags.FORMAT_VERSION
    obj.hide_select, obj.visible_shadow, obj.visible_diffuse = True, False, False
    inputs = {
        nodes.DROPS_MATERIAL: materials.drops_material(),
        nodes.MIST_MATERIAL: materials.mist_material(),
    }
    add_modifier(obj, "Spray", nodes.SPRAY.tree(), inputs)
    sign(obj, obj.data)
    scene[_GIVEN] = True
    bounces = getattr(getattr(scene, "cycles", None), "transparent_max_bounces", 0)
    set_cycles(scene, transparent_max_bounces=max(bounces, _TRANSPARENT_BOUNCES))
    before_undo(_take_away, obj)
    return obj


def _mesh_of(scene: Scene, falls: list[Fall], unit: float) -> tuple[Mesh, list[Object]]:
    """In metres: a loose vertex for each fall, the boils and the wet rock. Also the waters that move."""
    if (eye := _viewpoint(scene)) is not None:
        falls = sorted(
            falls, key=lambda fall: (np.linalg.norm(fall.foot - np.divide(eye, unit)) + 50) / fall.size
        )
    else:
        falls = sorted(falls, key=lambda fall: -fall.size)
    parts = SceneWater.of(scene)
    reaches = np.reshape([fall.bounds for fall in falls[:_MOST_DETAILED]], (-1, 2, 3))
    waters = _within(reaches * unit, (body.surface for body in parts.bodies if not body.is_veil))
    pools = Pools([_still_water(body, unit) for body in bodies_in(waters)])
    falls[:_MOST_DETAILED] = map(pools.landed, falls[:_MOST_DETAILED])
    solids = instances_of((obj for obj in parts.solids if not is_animated(obj)), unit)
    moves = np.array([*(bool(wave_modifier(obj) or wake_modifiers(obj)) for obj in waters), False])

    pieces, ridden = [_feet(sorted(falls, key=lambda fall: fall.foot.tolist()))], set()
    for rank, fall in enumerate(falls[:_MOST_DETAILED]):
        boil = pools.boil(fall, _FINE_CELL if rank < _MOST_FINE else _COARSE_CELL)
        owners = boil.attributes["owner"].astype(int)
        ridden |= {waters[number] for number in np.unique(owners[moves[owners]])}
        values = {
            # No vertex of a boil has the zero of the other parts.
            materials.OUTWARD: boil.attributes["outward"] + (0, 0, 1e-4),
            materials.AFLOAT: boil.attributes["afloat"],
            materials.SIZE: np.full(len(owners), fall.size),
            nodes.RIDES: moves[owners],
        }
        pieces.append(Mesh(boil.positions, boil.triangles, values))
        if solid := solids.solid(np.flatnonzero(overlap(solids.boxes, fall.bounds))):
            rock = wet_rock(fall, solid.positions, solid.triangles)
            pieces.append(Mesh(rock.positions, rock.triangles, {materials.WET: rock.attributes["wet"]}))
    return joined(pieces), sorted(ridden, key=lambda obj: obj.name_full)


def _within(boxes: Array, objects: Iterable[Object]) -> list[Object]:
    """The objects whose bounds meet any of the boxes."""
    objects = list(objects)
    corners = np.reshape([(obj.bound_box[0][:], obj.bound_box[6][:]) for obj in objects], (-1, 2, 3))
    bounds = placed_boxes(corners, stacked(obj.matrix_world for obj in objects))
    return [objects[row] for row in np.flatnonzero(overlap(bounds[:, None], boxes).any(axis=1))]


def _still_water(body: WaterBody, unit: float) -> Mesh:
    mesh = body.mesh((DEPTH, REST))
    rest = mesh.attributes.get(REST)
    return replace(
        mesh, positions=mesh.positions / unit if rest is None else rest * body.units_per_metre / unit
    )


def _feet(falls: Sequence[Fall]) -> Mesh:
    paths = np.reshape([fall.path() for fall in falls], (-1, 2, 3))
    values = {
        materials.SIZE: np.array([fall.size for fall in falls]),
        materials.OUTWARD: np.zeros((len(falls), 3)),
        nodes.WIDTH: np.array([fall.width for fall in falls]),
        nodes.BREAK_UP: np.array([fall.break_up for fall in falls]),
        nodes.DOWNSTREAM: np.reshape([fall.downstream for fall in falls], (-1, 3)),
        nodes.START: paths[:, 0],
        nodes.BEND: paths[:, 1],
    }
    return Mesh(np.reshape([fall.foot for fall in falls], (-1, 3)), np.zeros((0, 3)), values)
