"""Whatever Blender draws can be ground, or a boat."""

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders.afloat import add_boat, add_object, add_water, place_at, select
from builders.waters import box, sheet
from support.scene import helpers
from support.scenery import MIDDLE, ROCK, write_shore

from water_import.blender import import_water, query_water, upkeep
from water_import.blender.data.objects import world_mesh
from water_import.blender.nodes import Graph
from water_import.blender.water.solids import solids_of

#: Of the cell that `write_shore` makes, in metres.
CENTRE = 29.2608


def depths(*points):
    return query_water([(x, y, 0) for x, y in points], depth=True).depth


def collection_of(*objects):
    kit = bpy.data.collections.new("Kit")
    for obj in objects:
        bpy.context.scene.collection.objects.unlink(obj)
        kit.objects.link(obj)
    return kit


def instance_of(kit, location=(0, 0, 0), **properties):
    holder = add_object("Instance", **properties)
    holder.instance_type, holder.instance_collection, holder.location = "COLLECTION", kit, location
    return holder


def scattered(places, **properties):
    """Cubes of 2 m that nodes instance on points."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    graph = Graph(tree)
    cube = graph.node("GeometryNodeMeshCube", (2, 2, 2)).out
    graph.output(
        "Out", graph.node("GeometryNodeInstanceOnPoints", graph.input("In", "Geometry"), None, cube).out
    )
    obj = add_object("Scatter", (np.array(places), np.zeros((0, 3))), **properties)
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    return obj


def test_a_linked_asset_within_another_is_ground_without_its_cutters_and_plants(tmp_path):
    add_water(depth=9.0)
    cutter = add_object("Cutter", box((2, 2, 1), (5, 0, -1)))
    cutter.hide_render = True
    weed = add_object("Weed", box((2, 2, 1), (10, 0, -1)), water_helper="plants")
    kit = collection_of(instance_of(collection_of(add_object("Slab", box((2, 2, 2))), cutter, weed)))
    bpy.data.libraries.write(str(tmp_path / "kit.blend"), {kit})
    with bpy.data.libraries.load(str(tmp_path / "kit.blend"), link=True) as (_, linked):
        linked.collections = [kit.name]
    pier = instance_of(linked.collections[0], (20, 0, -3), water_ground=True)
    assert depths((20, 0), (25, 0), (30, 0), (0, 0)) == pytest.approx([2, 9, 9, 9])
    pier.location.y = 8
    assert depths((20, 0), (20, 8)) == pytest.approx([9, 2])


def test_rocks_that_nodes_scatter_give_depth():
    add_water(depth=9.0)
    scattered([(0, 0, -2), (10, 0, -4), (20, 0, 0)], water_ground=True)
    assert depths((0, 0), (10, 0), (20, 0), (5, 0)) == pytest.approx([1, 3, 0, 9])


def test_scenery_that_nodes_scatter_has_foam_on_a_sloping_river():
    river = add_water(sheet((-50, -5), (50, 5), lambda x, y: x / 10, cells=(10, 1)), depth=3.0)
    scattered([(-30, 0, -3), (30, 0, 0)], water_helper="scenery")
    upkeep.catch_up(bpy.context.scene)
    mesh = world_mesh(river, ["foam"])
    white = mesh.positions[mesh.attributes["foam"] > 0.3]
    assert (len(white) > 10, np.abs(white[:, 0] + 30).max() < 3) == (True, True)


def test_a_curve_with_thickness_and_a_modifier_count_as_drawn():
    bpy.ops.curve.primitive_bezier_circle_add(radius=5, location=(0, 0, -3))
    pipe, row = bpy.context.object, add_object("Row", box((2, 2, 2), (20, 0, 0)))
    pipe.data.bevel_depth = 1
    row.modifiers.new("Array", "ARRAY").count = 3
    tops = solids_of([pipe, row]).top(np.array([(5.0, 0), (0, 0), (24, 0), (26, 0)]))
    assert tops == pytest.approx([-2, np.nan, 1, np.nan], abs=0.01, nan_ok=True)


def test_the_distance_and_plants_are_not_met():
    add_water(depth=9.0)
    add_object("Far", sheet(z=-1), water_helper="horizon", water_distant="land")
    scattered([(0, 0, -2)], water_helper="plants")
    assert depths((0, 0)) == pytest.approx([9])


@pytest.mark.parametrize("kind", ["collection", "nodes"])
def test_a_boat_that_is_instanced_floats(empty_scene, kind):
    add_water(depth=9.0)
    boat = (
        instance_of(collection_of(add_boat()))
        if kind == "collection"
        else scattered([(-2, -2, 0), (2, 2, 0), (2, -2, 0), (-2, 2, 0)])
    )
    boat.location, empty_scene.frame_end = (5, 5, 0.4), 150
    select(boat)
    bpy.ops.water.bake_floating()
    assert place_at(boat, 150) == pytest.approx((5, 5, 0), abs=0.06)


def test_scenery_stops_a_boat_and_counts_only_while_it_shows(empty_scene, tmp_path):
    import_water([write_shore(tmp_path, [build.reference(0xA00, ROCK, MIDDLE, scale=4.0)])])
    (rock,), goal = helpers("scenery"), add_object("Goal")
    goal.location, empty_scene.frame_end = (55, CENTRE, 0), 150
    boat = add_boat((19, CENTRE, 0), target=goal)
    select(boat)
    bpy.ops.water.bake_floating()
    nearest = min(np.abs(place_at(boat, frame)[:2] - CENTRE).max() for frame in range(1, 151, 5))
    assert 4.5 < nearest < 6.5
    assert depths((CENTRE, CENTRE)) == pytest.approx([0])
    rock.location.z -= 5
    assert depths((CENTRE, CENTRE)) == pytest.approx([1], abs=0.01)
    rock.hide_set(True)
    assert depths((CENTRE, CENTRE)) == pytest.approx([4], abs=0.01)


def test_faces_of_mist_and_leaves_are_not_solid():
    positions, triangles = sheet((0, 0), (4, 2), cells=(2, 1))
    tree = add_object("Tree", (positions, triangles))
    tree.data.materials.append(None)
    tree.data.materials.append(mist := bpy.data.materials.new("Mist"))
    mist["is_effect"], mist["blend"] = True, "blend"
    tree.data.polygons.foreach_set("material_index", [0, 0, 1, 1])
    assert solids_of([tree]).top(np.array([(1.0, 1), (3, 1)])) == pytest.approx([0, np.nan], nan_ok=True)
