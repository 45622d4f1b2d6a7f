"""Questions that tests ask of the scene."""

import bpy
import numpy as np

from water_import.blender import upkeep
from water_import.blender.data.objects import world_mesh
from water_import.model.mesh import triangle_areas


def waters(world=None):
    found = [obj for obj in bpy.context.scene.objects if "water_kind" in obj]
    return [obj for obj in found if world in (None, obj.get("water_world"))]


def helpers(role):
    return [obj for obj in bpy.context.scene.objects if obj.get("water_helper") == role]


def bounds(*objects):
    points = np.concatenate([world_mesh(obj).positions for obj in objects])
    return np.array([points.min(axis=0), points.max(axis=0)])


def area(*objects):
    return sum(triangle_areas(mesh.positions, mesh.triangles).sum() for mesh in map(world_mesh, objects))


def census():
    kinds = ("scenes", "objects", "meshes", "materials", "collections", "node_groups", "images", "worlds")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def select(*objects):
    """Select these, the last one active."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1]


def snapshot():
    """All that an operator which refuses must leave as it was."""
    bpy.context.view_layer.update()

    def state(obj):
        slots = [slot.material and slot.material.name_full for slot in obj.material_slots]
        size = len(obj.data.vertices) if obj.type == "MESH" else 0
        modifiers = [(modifier.name, modifier.show_viewport) for modifier in obj.modifiers]
        shown = obj.hide_render, obj.visible_get(), bool(obj.animation_data)
        # Blender makes an empty group of settings as soon as one is read.
        names = sorted(name for name in obj.keys() if name not in obj.bl_rna.properties)  # noqa: SIM118
        return np.round(obj.matrix_world, 4).tolist(), names, modifiers, slots, size, shown

    return census(), {obj.name_full: state(obj) for obj in bpy.context.scene.objects}


def as_user(operator, **properties):
    """Call an operator as the window does: an undo step at its end, and only then the change handler."""
    upkeep.stop_watching()
    operator(**properties)
    bpy.ops.ed.undo_push()
    upkeep.watch()
    for collection in (bpy.context.scene.collection, *bpy.context.scene.collection.children_recursive):
        collection.update_tag()
    bpy.context.view_layer.update()


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
    bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False)
