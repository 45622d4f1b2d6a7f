"""A group from the cache is that of its recipe, whatever the file holds or befalls the cache."""

import bpy
import pytest

from water_import.blender.data.images import image_for
from water_import.blender.materials.shared.tiles import wind_tile
from water_import.blender.nodes import NodeGroup
from water_import.decode.cache import default_folder


@pytest.fixture
def recipes(request):
    built = []

    def inner(graph):
        built.append("inner")
        graph.node("ShaderNodeTexImage", image=image_for(wind_tile()))
        graph.output("Half", graph.input("Whole") * 0.5)

    def outer(graph):
        built.append("outer")
        graph.output("Result", graph.call(part, 8.0).out + 1)

    part = NodeGroup(f"Inner {request.node.name}"[:50], inner)
    return part, NodeGroup(f"Outer {request.node.name}"[:50], outer), built


def factor_within(outer):
    (inner,) = (node.node_tree for node in outer.nodes if node.type == "GROUP")
    return next(node for node in inner.nodes if node.type == "MATH").inputs[1]


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def test_a_second_file_builds_nothing_and_shows_no_trace_of_the_cache(recipes):
    _, outer, built = recipes
    outer.tree()
    new_file()
    assert factor_within(outer.tree()).default_value == 0.5
    assert built == ["outer", "inner"]
    blocks = [*bpy.data.node_groups, *bpy.data.images]
    assert (len(blocks), len(bpy.data.libraries), bpy.utils.blend_paths(packed=False)) == (3, 0, [])
    assert not any(block.library or block.use_fake_user for block in blocks)
    assert tuple(bpy.data.images[0].size) == (512, 512)


def test_an_edited_inner_group_is_used_in_its_file_and_reaches_no_other(recipes):
    inner, outer, _ = recipes
    next(node for node in inner.tree().nodes if node.type == "MATH").inputs[1].default_value = 0.25
    assert factor_within(outer.tree()).default_value == 0.25
    assert (len(bpy.data.node_groups), len(bpy.data.images)) == (2, 1)
    new_file()
    assert factor_within(outer.tree()).default_value == 0.5


def test_among_many_objects_a_small_group_is_built_and_shares_the_files_parts(recipes):
    inner, outer, built = recipes
    outer.tree()
    new_file()
    own = inner.tree()
    for _ in range(1000):
        bpy.data.objects.new("Thing", None)
    built.clear()
    assert factor_within(outer.tree()).id_data == own
    assert built == ["outer"]


def test_a_damaged_cache_only_costs_time(recipes):
    _, outer, built = recipes
    before = set(default_folder().iterdir())
    outer.tree()
    for path in set(default_folder().iterdir()) - before:
        path.write_bytes(path.read_bytes()[:-200])
    new_file()
    assert factor_within(outer.tree()).default_value == 0.5
    assert built == ["outer", "inner"] * 2
