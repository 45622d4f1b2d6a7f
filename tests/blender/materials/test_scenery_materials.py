"""Scenery's materials as datablocks: copies of one another, and the artist's once they are made."""

import math
from dataclasses import replace

import bpy
import numpy as np
import pytest
from builders import creation_assets as assets
from support import rendering

from water_import.blender.materials.ground import ground_material
from water_import.blender.materials.scenery import SceneryMaterials, is_solid, stored_values
from water_import.model import Texture
from water_import.model.looks.scenery import Material, SceneryLook


def look_of(key, color=(255, 255, 255), **values):
    textures = {"color": Texture(key, assets.plain_dds(*color), is_color=True)}
    return SceneryLook(id=key, name=key, textures=textures, material=Material(**values))


def seen(material):
    rendering.plain_world()
    rendering.camera_above()
    square = rendering.square("Square", material=material)
    color = rendering.mean_color()
    bpy.data.objects.remove(square)
    return color


def test_a_copy_shows_its_own_look_and_leaves_the_first_alone():
    materials = SceneryMaterials()
    looks = look_of("a", (255, 0, 0), glow=(0, 0, 1.0)), look_of("b", (0, 255, 0), glow=(0, 0, 3.0))
    first, second = map(materials.of, looks)
    np.testing.assert_allclose([seen(first), seen(second)], [(1, 0, 1), (0, 1, 3)], atol=0.02)
    assert (second.name, stored_values(second), len(bpy.data.materials)) == ("b", looks[1].material, 2)


def test_a_plain_look_has_no_node_for_what_it_lacks():
    nodes = SceneryMaterials().of(look_of("a")).node_tree.nodes
    own = [node.type for node in nodes if "water_air" not in node]
    assert sorted(own) == ["BSDF_PRINCIPLED", "GROUP", "OUTPUT_MATERIAL", "TEX_IMAGE"]


def test_mist_is_not_solid_and_the_artists_own_material_is():
    materials = SceneryMaterials()
    made = materials.of(look_of("rock")), materials.of(look_of("mist", is_effect=True, blend="blend"))
    assert list(map(is_solid, (*made, bpy.data.materials.new("Own"), None))) == [True, False, True, True]


@pytest.mark.parametrize(("degrees", "color"), [(0, (0, 0, 1)), (20, (0, 0, 1)), (80, (1, 0, 0))])
def test_snow_lies_on_what_faces_up_however_the_object_is_turned(degrees, color):
    look = look_of("a", (255, 0, 0), cover_color=(0, 0, 1.0), cover_from=0.4, cover_raggedness=0.35)
    rendering.plain_world()
    rendering.camera_above(z=100, width=1)
    rendering.square("Rock", material=SceneryMaterials().of(look)).rotation_euler.x = math.radians(degrees)
    np.testing.assert_allclose(rendering.mean_color(), color, atol=0.03)


def test_the_artists_nodes_stay_while_a_deleted_picture_and_group_come_back():
    look = look_of("a", (0, 255, 0))
    material = SceneryMaterials().of(look)
    nodes = material.node_tree.nodes
    empty = nodes.new("ShaderNodeTexImage").name
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Emission Color"].default_value, shader.inputs["Emission Strength"].default_value = (
        (1, 0, 0, 1),
        1,
    )
    bpy.data.batch_remove([*bpy.data.images, bpy.data.node_groups["Water Wet Band"]])
    again = SceneryMaterials()
    again.update(look)
    assert (again.of(look), nodes[empty].image, len(bpy.data.materials)) == (material, None, 1)
    np.testing.assert_allclose(seen(material), (1, 1, 0), atol=0.02)


def test_an_empty_image_node_does_not_cost_the_ground_its_edits():
    name = ground_material().node_tree.nodes.new("ShaderNodeTexImage").name
    assert name in ground_material().node_tree.nodes


def test_a_material_that_was_saved_before_ids_had_a_tail_is_kept():
    earlier = SceneryMaterials().of(look_of("skyrim:material:1"))
    assert SceneryMaterials().of(replace(look_of("a"), id="skyrim:material:1+2")) == earlier
