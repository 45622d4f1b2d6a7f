"""Collision as convex hulls, and the navigation sheet."""

import uuid
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ....model import Mesh, WaterError, tags
from ...data.compat import get_modifier_input, set_modifier_input
from ...data.objects import is_local, remove_objects
from ...data.properties import store_facts
from ...nodes.modifiers import add_modifier, modifier_of
from ...water.bakes import Record
from ...water.scene import exclusion_collection
from .authoring import add_child
from .body import DrawnBody
from .nodes.navigation import EXCLUDED

COLLISION, HULL, SHEET = tags.COLLISION, tags.HULL, tags.NAVIGATION
NAVIGATION_DEFAULTS = {"nav_area": "Water", "nav_cost": 1.0}


def hull_name(mesh_name: str, number: int) -> str:
    """The name by which Unreal takes a mesh for another's convex collision."""
    return f"UCX_{mesh_name}_{number:02d}"


def hull_id(body: DrawnBody, number: int) -> str:
    """The same on every rebuild and every machine, since it comes from the name alone."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"water-import:{body.name}/{hull_name(body.name, number)}"))


def collision_of(body: DrawnBody) -> Object | None:
    return next(iter(body.helpers(COLLISION)), None)


def collision_is_stale(body: DrawnBody) -> bool:
    root = collision_of(body)
    return root is not None and Record(root).is_wrong(bpy.context.scene, body.collision_fingerprint())


def _helper(parent: Object, name: str, role: str, mesh: Mesh | None = None) -> Object:
    helper = add_child(parent, name, mesh)
    helper[tags.HELPER] = role
    helper.display_type, helper.hide_render = "WIRE", True
    return helper


def build_collision(body: DrawnBody) -> list[bpy.types.Object]:
    """Make or remake the hulls, as children of one object. They stay solid if they were."""
    # All is read first: once an object has come or gone, a reading has Blender go over the whole scene.
    meshes, fingerprint = body.hulls(), body.collision_fingerprint()
    # Physics wants no scale or shear, so the curve's is undone.
    upright = body.curve_matrix.inverted_safe() @ Matrix.Translation(body.origin.tolist())
    root = collision_of(body) or _helper(body.handle, f"{body.name} Collision", COLLISION)
    remove_objects(body.helpers(HULL))
    root.matrix_parent_inverse = upright
    Record(root).write(bpy.context.scene, fingerprint)
    pieces = [_helper(root, hull_name(body.name, n), HULL, mesh) for n, mesh in enumerate(meshes)]
    for number, piece in enumerate(pieces):
        piece[tags.HELPER_ID] = hull_id(body, number)
        piece.hide_select = True
    if root.rigid_body:
        set_solid(body, True)
    return pieces


def set_solid(body: DrawnBody, solid: bool) -> None:
    """Make the hulls one passive rigid body, on which things rest as on ice."""
    scene = bpy.context.scene
    if scene.rigidbody_world is None:
        bpy.ops.rigidbody.world_add()
    world = scene.rigidbody_world
    world.collection = world.collection or bpy.data.collections.new("RigidBodyWorld")
    root = collision_of(body)
    for obj in (root, *body.helpers(HULL)):
        with bpy.context.temp_override(object=obj, active_object=obj):
            if solid and not obj.rigid_body:
                bpy.ops.rigidbody.object_add(type="PASSIVE")
                obj.rigid_body.collision_shape = "COMPOUND" if obj == root else "CONVEX_HULL"
                obj.rigid_body.use_margin, obj.rigid_body.collision_margin = True, 0.0
                obj.rigid_body.kinematic = True
            elif obj.rigid_body and not solid:
                bpy.ops.rigidbody.object_remove()


def navigation_of(body: DrawnBody) -> Object | None:
    return next(iter(body.helpers(SHEET)), None)


def build_navigation(body: DrawnBody) -> bpy.types.Object:
    """A live sheet at the rest level, which waves never move. Its custom properties give its area class."""
    body.check()
    sheet = navigation_of(body)
    if sheet is None:
        sheet = _helper(body.handle, f"{body.name} Navigation", SHEET)
        add_modifier(sheet, body.navigation_group.name, body.navigation_group.tree(), body.curve_input)
    _follow_exclusions(sheet)
    store_facts(sheet, navigation_facts(body))
    return sheet


def _follow_exclusions(sheet: bpy.types.Object) -> None:
    volumes, modifier = exclusion_collection(bpy.context.scene), modifier_of(sheet, EXCLUDED)
    if volumes and not modifier:
        add_modifier(sheet, "Exclusions", EXCLUDED.tree(), {"Exclusions": volumes})
    elif modifier and get_modifier_input(modifier, "Exclusions") != volumes:
        set_modifier_input(modifier, "Exclusions", volumes)


def navigation_facts(body: DrawnBody) -> dict[str, Any]:
    sheet: Object | dict[str, Any] = navigation_of(body) or {}
    facts = {name: sheet.get(name, default) for name, default in NAVIGATION_DEFAULTS.items()}
    return facts | {"nav_offset_z": 0.0 - body.max_wave_height / body.units_per_metre}


def follow_shape(body: DrawnBody) -> bool:
    """Bring the hulls and the sheet up to date. True if the hulls were made anew."""
    sheet = navigation_of(body)
    if sheet and is_local(sheet):
        _follow_exclusions(sheet)
    if sheet and any(sheet.get(name) != value for name, value in navigation_facts(body).items()):
        store_facts(sheet, navigation_facts(body))
    # A tangled curve keeps its last good hulls, and the panel says why.
    with suppress(WaterError):
        return collision_is_stale(body) and bool(build_collision(body))
    return False
