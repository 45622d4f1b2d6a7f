"""The stamp notices every edit and nothing else, and the door lets only untouched things through."""

import bpy
import pytest
from support.scene import reopen, select

from water_import.blender.data.compat import node_tree_of
from water_import.blender.data.stamps import Signer, amending, edits_of, is_as_written, is_untouched, sign
from water_import.blender.water import door


@pytest.fixture
def plane():
    bpy.ops.mesh.primitive_grid_add()
    obj = bpy.context.object
    obj.data.color_attributes.new("Color", "FLOAT_COLOR", "POINT")
    obj.data.materials.append(material := bpy.data.materials.new("Ours"))
    material["water_helper"] = "ours"
    node_tree_of(material)
    sign(obj, obj.data, material)
    return obj


def other():
    bpy.ops.object.empty_add()
    return bpy.context.object


def principled(obj):
    return obj.active_material.node_tree.nodes["Principled BSDF"]


def in_edit_mode(obj, *operators):
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    for operator in operators:
        operator()
    bpy.ops.object.mode_set(mode="OBJECT")


EDITS = {
    "sculpt": lambda o: setattr(o.data.vertices[3], "co", (0, 0, 1e-4)),
    "flip": lambda o: o.data.flip_normals(),
    "paint": lambda o: setattr(o.data.attributes["Color"].data[5], "color", (1, 0, 0, 1)),
    "unwrap": lambda o: setattr(o.data.uv_layers[0].uv[0], "vector", (9, 9)),
    "text attribute": lambda o: o.data.attributes.new("Mine", "STRING", "FACE"),
    "seam": lambda o: in_edit_mode(o, bpy.ops.mesh.mark_seam),
    "smooth": lambda o: o.data.shade_smooth(),
    "normals": lambda o: o.data.normals_split_custom_set_from_vertices([(1, 0, 0)] * len(o.data.vertices)),
    "material index": lambda o: setattr(o.data.polygons[0], "material_index", 1),
    "slot": lambda o: o.data.materials.append(None),
    "object's slot": lambda o: setattr(o.material_slots[0], "link", "OBJECT"),
    "shape key": lambda o: o.shape_key_add(),
    "vertex group": lambda o: o.vertex_groups.new(),
    "move": lambda o: setattr(o, "location", (0, 0, -1)),
    "delta": lambda o: setattr(o, "delta_scale", (2, 1, 1)),
    "rename": lambda o: setattr(o, "name", "Mine"),
    "hide": lambda o: setattr(o, "hide_render", True),
    "ray visibility": lambda o: setattr(o, "visible_shadow", False),
    "add-on's setting": lambda o: setattr(o.cycles, "use_motion_blur", False),
    "property": lambda o: o.id_properties_ensure().update({"mine": 1}),
    "key": lambda o: o.keyframe_insert("location"),
    "driver": lambda o: o.driver_add("scale", 0),
    "modifier": lambda o: o.modifiers.new("Mine", "SUBSURF"),
    "particles": lambda o: o.modifiers.new("Mine", "PARTICLE_SYSTEM"),
    "constraint": lambda o: o.constraints.new("COPY_LOCATION"),
    "parent": lambda o: setattr(o, "parent", other()),
    "child": lambda o: setattr(other(), "parent", o),
    "target": lambda o: setattr(other().constraints.new("TRACK_TO"), "target", o),
    "material's input": lambda o: setattr(principled(o).inputs["Roughness"], "default_value", 0.1),
    "material's node": lambda o: o.active_material.node_tree.nodes.new("ShaderNodeTexNoise"),
    "material's link": lambda o: o.active_material.node_tree.links.clear(),
    "material's setting": lambda o: setattr(o.active_material, "pass_index", 3),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_of_any_kind_keeps_an_object_from_removal(plane, edit):
    EDITS[edit](plane)
    assert door.remove([plane]) == {plane}
    assert plane.users


def test_looking_around_saving_and_undoing_are_no_edits(operators, plane, tmp_path):
    assert plane.cycles.use_motion_blur
    assert plane.water_float.density
    bpy.ops.ed.undo_push()
    in_edit_mode(plane, bpy.ops.mesh.hide)
    plane.active_material.name = "Renamed"
    principled(plane).location.x += 100
    bpy.ops.ed.undo_push()
    bpy.data.objects["Grid"].data.vertices[0].co.z = 1
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    reopen(tmp_path / "saved.blend")
    assert door.remove([bpy.data.objects["Grid"]]) == set()
    assert not bpy.data.objects


@pytest.mark.parametrize(("setting", "value"), [("energy", 3), ("color", (1, 0, 0)), ("type", "SPOT")])
def test_a_changed_lamp_may_not_be_replaced(setting, value):
    bpy.ops.object.light_add()
    lamp = bpy.context.object
    sign(lamp, lamp.data)
    sign(second := bpy.data.lights.new("Second", "POINT"))
    door.swap_data({lamp: second})
    assert (is_as_written(lamp), list(bpy.data.lights)) == (True, [second])
    setattr(lamp.data, setting, value)
    assert door.data_edits(lamp)


def test_our_own_change_is_no_edit_and_hides_none(plane):
    plane.name = "Mine"
    with amending(plane):
        plane.location.x, plane.hide_render = 5, True
    assert edits_of(plane) == {"name"}


def test_objects_that_are_signed_in_bulk_are_untouched(operators, plane):
    signer = Signer()
    for index in range(3):
        obj = bpy.data.objects.new(f"Copy {index}", plane.data)
        obj.location.x = obj.rotation_euler.y = index
        signer.sign(obj, "rock")
        assert is_untouched(obj)


def test_what_a_driver_writes_is_no_edit(plane, empty_scene):
    material, roughness = plane.active_material, principled(plane).inputs["Roughness"]
    roughness.driver_add("default_value").driver.expression = "frame / 100"
    sign(material)
    empty_scene.frame_set(20)
    assert roughness.default_value == pytest.approx(0.2)
    assert is_untouched(material)
