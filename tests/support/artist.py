"""An artist's edits. Each returns a question that tells whether the edit is still to be seen in the scene.

The questions know nothing of how the add-on keeps track. They look for the edit's own, unique value.
"""

import bmesh
import bpy
import numpy as np

from .scene import select


def shown(*types):
    objects = bpy.context.scene.objects
    return [obj for obj in objects if obj.type in types and obj.visible_get() and not obj.hide_render]


def _array(items, field, width):
    values = np.empty(len(items) * width, np.float32)
    items.foreach_get(field, values)
    return values.reshape(-1, width)


def _points(obj):
    matrix = np.array(obj.matrix_world)
    return _array(obj.data.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3]


def _has(values, wanted):
    return bool((np.abs(values - wanted).max(axis=1) < 2e-4).any())


def sculpt(obj, mark):
    obj.data.vertices[0].co.z += mark / 10
    obj.data.update()
    point = _points(obj)[0]
    return lambda obj: obj.type == "MESH" and _has(_points(obj), point)


def cut_a_hole(obj, mark):
    editable = bmesh.new()
    editable.from_mesh(obj.data)
    # In a corner, where no probe for water lies.
    face = min(editable.faces, key=lambda face: sum(face.calc_center_median().xy))
    middle = bmesh.ops.poke(editable, faces=[face])
    bmesh.ops.delete(
        editable,
        geom=[min(middle["faces"], key=lambda f: sum(f.calc_center_median().xy))],
        context="FACES_ONLY",
    )
    editable.to_mesh(obj.data)
    editable.free()
    point, count = _points(obj)[-1], len(obj.data.polygons)
    return lambda obj: obj.type == "MESH" and len(obj.data.polygons) == count and _has(_points(obj), point)


def paint(obj, mark):
    """Over an attribute that the import gave, if there is one."""
    given = (
        layer.name for layer in obj.data.attributes if layer.data_type == "FLOAT" and layer.domain == "POINT"
    )
    name = next(given, None) or obj.data.attributes.new("Mine", "FLOAT", "POINT").name
    obj.data.attributes[name].data[0].value = mark

    def is_painted(obj):
        return (
            obj.type == "MESH"
            and name in obj.data.attributes
            and _has(_array(obj.data.attributes[name].data, "value", 1), mark)
        )

    return is_painted


def unwrap(obj, mark):
    name = (obj.data.uv_layers.active or obj.data.uv_layers.new(name="Mine")).name
    obj.data.uv_layers[name].uv[0].vector = (mark, mark)
    return lambda obj: (
        obj.type == "MESH"
        and name in obj.data.uv_layers
        and _has(_array(obj.data.uv_layers[name].uv, "vector", 2), mark)
    )


def weigh(obj, mark):
    obj.vertex_groups.new(name=f"Group {mark}").add([0], 1, "REPLACE")
    return lambda obj: f"Group {mark}" in obj.vertex_groups and any(v.groups for v in obj.data.vertices)


def add_shape_key(obj, mark):
    obj.shape_key_add(name=f"Shape {mark}")
    return lambda obj: (
        getattr(obj.data, "shape_keys", None) and f"Shape {mark}" in obj.data.shape_keys.key_blocks
    )


def _materials(obj):
    return [slot.material for slot in obj.material_slots if slot.material]


def assign_material(obj, mark):
    obj.active_material = obj.active_material.copy()
    obj.active_material.name = f"Material {mark}"
    return lambda obj: any(material.name == f"Material {mark}" for material in _materials(obj))


def edit_material(obj, mark):
    obj.active_material.node_tree.nodes.new("ShaderNodeValue").name = f"Node {mark}"
    return lambda obj: any(f"Node {mark}" in material.node_tree.nodes for material in _materials(obj))


def dim(obj, mark):
    obj.data.energy = mark
    return lambda obj: obj.type == "LIGHT" and abs(obj.data.energy - mark) < 1e-5


def lift(obj, mark):
    obj.location.z += mark / 10
    place = np.array(obj.location)
    return lambda obj: np.allclose(obj.location, place, atol=1e-4)


def apply_transform(obj, mark):
    select(obj)
    bpy.ops.object.transform_apply(isolate_users=True)
    point = _points(obj)[0]
    return lambda obj: obj.type == "MESH" and not any(obj.location) and _has(_points(obj), point)


def rename(obj, mark):
    obj.name = f"Object {mark}"
    return lambda obj: obj.name == f"Object {mark}"


def key(obj, mark):
    obj.keyframe_insert("color", frame=1)
    obj.animation_data.action.name = f"Action {mark}"
    return lambda obj: (
        obj.animation_data and getattr(obj.animation_data.action, "name", "") == f"Action {mark}"
    )


def add_modifier(obj, mark):
    obj.modifiers.new(f"Modifier {mark}", "TRIANGULATE")
    return lambda obj: f"Modifier {mark}" in obj.modifiers


def add_child(obj, mark):
    child = bpy.data.objects.new(f"Child {mark}", None)
    bpy.context.scene.collection.objects.link(child)
    child.parent = obj
    return lambda obj: any(child.name == f"Child {mark}" for child in obj.children)


def duplicate(obj, mark):
    select(obj)
    bpy.ops.object.duplicate(linked=mark > 0.5)
    bpy.context.object.location.y -= 1000 * (1 + mark)
    bpy.context.view_layer.update()
    return rename(bpy.context.object, mark)


ON_OBJECTS = [lift, rename, key, add_child, duplicate]
ON_MESHES = [sculpt, cut_a_hole, paint, unwrap, weigh, add_shape_key, apply_transform]
ON_MESHES += [assign_material, edit_material, add_modifier, *ON_OBJECTS]
ON_LAMPS = [dim, dim, *ON_OBJECTS]
