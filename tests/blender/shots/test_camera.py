import itertools
from pathlib import Path

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from support.plugins import CELL, LEVEL
from support.rendering import (
    EEVEE,
    camera_towards,
    glowing,
    plain_world,
    render,
    set_inputs,
    square,
    world_of,
)
from support.scene import bounds, helpers, select, waters

import water_import
from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.data.objects import world_mesh
from water_import.blender.shots import search
from water_import.blender.shots.asked import remember_asked
from water_import.blender.water import is_water
from water_import.model import Report, Selection, World


def eye():
    bpy.context.view_layer.update()
    return np.array(bpy.context.scene.camera.matrix_world.translation)


def box(location, half_size, role=None):
    bpy.ops.mesh.primitive_cube_add(location=location, scale=half_size)
    if role:
        bpy.context.object["water_helper"] = role
    return bpy.context.object


def is_in_frame(point):
    scene = bpy.context.scene
    bpy.context.view_layer.update()
    x, y, ahead = world_to_camera_view(scene, scene.camera, point)
    return 0 < x < 1 and 0 < y < 1 and ahead > 0


@pytest.mark.parametrize("scale", [1, 70])
def test_each_view_has_its_height(operators, bay, scale):
    import_water(bay, ImportOptions(scale=scale, horizon=False))
    operators.water.add_sky_and_camera(view="aerial")
    assert eye()[2] / scale > LEVEL + 20
    assert not helpers("fog")
    operators.water.add_sky_and_camera(view="underwater")
    x, _, z = eye() / scale
    assert LEVEL - (4.5 * CELL - x) / 16 + 0.4 < z < LEVEL - 0.4
    assert helpers("fog")[0].parent == waters("Bay")[0]


def test_water_too_shallow_to_dive_in_is_refused(operators, pool):
    square("Bed", z=-0.3, side=500)
    with pytest.raises(RuntimeError, match="deep enough"):
        operators.water.add_sky_and_camera(view="underwater")
    assert not helpers("sun")


def test_next_spot_gives_other_views_and_keeps_the_time(operators, bay, empty_scene):
    import_water(bay, ImportOptions(horizon=False))
    operators.water.add_sky_and_camera(view="underwater", time=16)
    spots = [np.array(empty_scene.camera.matrix_world)]
    for _ in range(2):
        operators.water.next_spot()
        assert eye()[2] < LEVEL
        spots.append(np.array(empty_scene.camera.matrix_world))
    assert all(np.abs(first - second).max() > 0.5 for first, second in itertools.combinations(spots, 2))
    assert helpers("sun")[0].water_hour == pytest.approx(16)


def test_next_spot_searches_again_only_when_the_land_has_changed(operators, monkeypatch):
    operators.water.add_terrain(cells=60)
    ground = bpy.context.object
    operators.water.add_lake()
    operators.water.add_sky_and_camera()
    searches, spots_in = [], search.spots_in
    monkeypatch.setattr(search, "spots_in", lambda *given: searches.append(given) or spots_in(*given))
    operators.water.next_spot()
    assert not searches
    # A dent leaves the terrain's bounds as they are.
    ground.data.vertices[200].co.z -= 0.01
    operators.water.next_spot()
    assert len(searches) == 1
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.view_layer.objects.active = ground
    bpy.ops.object.mode_set(mode="EDIT")
    assert operators.water.next_spot() == {"FINISHED"}
    assert len(searches) == 2


def test_the_camera_prefers_scenery_and_is_never_inside_it(operators, bay):
    import_water(bay, ImportOptions(horizon=False))
    operators.water.add_sky_and_camera()
    first = eye()
    north = 1.3 * CELL if first[1] > 2 * CELL else 2.7 * CELL
    house = box((4.5 * CELL, north, LEVEL + 4), (5, 5, 4), "scenery")
    operators.water.add_sky_and_camera()
    assert is_in_frame(house.location)
    rock = box(eye(), (3, 3, 3), "scenery")
    operators.water.add_sky_and_camera()
    assert np.abs(eye() - rock.location).max() > 3


def share_in_frame(objects):
    return np.mean([is_in_frame(Vector(bounds(obj).mean(axis=0))) for obj in objects])


def first_hits(rays):
    """The object that Blender's own ray from the camera meets first, for each direction."""
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    return [scene.ray_cast(depsgraph, eye(), Vector(ray).normalized())[4] for ray in rays]


def heading():
    bpy.context.view_layer.update()
    return (bpy.context.scene.camera.matrix_world.to_3x3() @ Vector((0, 0, -1))).xy


def test_the_selection_is_framed_large_from_sides_that_differ(operators, bay):
    import_water(bay, ImportOptions(horizon=False))
    box((4.5 * CELL, 2 * CELL, LEVEL + 10), (10, 10, 10), "scenery")
    boat = box((2 * CELL, 2 * CELL, LEVEL), (4, 1.5, 1))
    select(boat)
    operators.water.frame_selection()
    headings = []
    for _ in range(4):
        assert all(is_in_frame(boat.matrix_world @ Vector((x, 0, 1))) for x in (-0.9, 0.9))
        assert np.linalg.norm(eye() - boat.location) < 20
        headings.append(heading())
        operators.water.next_spot()
    assert min(first.angle(second) for first, second in itertools.combinations(headings, 2)) > np.radians(44)


def test_a_selection_without_faces_is_refused(operators, pool):
    bpy.ops.object.empty_add()
    with pytest.raises(RuntimeError, match="no faces to frame"):
        operators.water.frame_selection()


def test_water_that_is_selected_is_framed_rather_than_a_larger_one(operators, pool):
    pond = pool.copy()
    pond.location.x, pond.scale = 900, (0.05, 0.05, 1)
    bpy.context.scene.collection.objects.link(pond)
    select(pond)
    operators.water.frame_selection()
    assert is_in_frame(pond.location)
    assert np.linalg.norm(eye() - pond.location) < 60


@pytest.mark.slow
def test_the_coves_waterfall_is_seen_and_another_place_when_that_is_asked_for(operators):
    cove = Path(water_import.__file__).parent / "samples" / "DemoCove.esp"
    import_water(cove, ImportOptions(place="Demo Cove"))
    operators.water.add_sky_and_camera()
    falls = [obj for obj in waters() if obj["water_kind"] == "waterfall"]
    points = world_mesh(max(falls, key=lambda obj: obj.dimensions.z)).positions
    points = points[points[:, 2] > points[:, 2].min() + 1]
    seen = [
        hit in falls and is_in_frame(Vector(at))
        for at, hit in zip(points, first_hits(points - eye()), strict=True)
    ]
    assert np.mean(seen) > 0.8
    report = import_water(cove, ImportOptions(place="South Isle", radius=400))
    operators.water.add_sky_and_camera()
    isle = next(place for place in report.places if place.name == "South Isle")
    assert is_in_frame(Vector(isle.position))


@pytest.mark.slow
def test_sanctus_is_in_the_frame_with_its_water(operators, samples, empty_scene):
    import_water(samples / "creation-atmosphere/northern-sea/SeaofGhosts.esp", ImportOptions(place="Sanctus"))
    operators.water.add_sky_and_camera()
    assert share_in_frame(helpers("scenery")) >= 150 / 169
    camera = empty_scene.camera
    _, right, left, top = (
        camera.matrix_world.to_3x3() @ corner for corner in camera.data.view_frame(scene=empty_scene)
    )
    rays = [
        left + (right - left) * x + (top - left) * y
        for x in np.linspace(0, 1, 16)
        for y in np.linspace(0, 1, 12)
    ]
    assert np.mean([is_water(hit) for hit in first_hits(rays)]) >= 0.3


def test_an_interior_gets_a_camera_inside_it_that_sees_its_things(operators, pool, empty_scene):
    """A small pool, in a closet beside the hall that holds the furniture."""
    pool.scale, pool.location, pool["water_world"] = (0.005, 0.005, 1), (-14, 0, 0), "Hall"
    for middle, half_size in (((0, 0, 2), (10, 6, 2)), ((-14, 0, 1), (2, 2, 2))):
        box(middle, half_size, "scenery").data.flip_normals()
    crates = [box((x, y, 0.5), (0.5, 0.5, 0.5), "scenery") for x in (2, 5, 8) for y in (-4, -1, 1, 4)]
    remember_asked(empty_scene, Selection(), Selection(), Report(worlds=[World("Hall", interior=True)]))
    for view in ("shore", "aerial"):
        operators.water.add_sky_and_camera(view=view)
        assert (np.abs(eye() - (0, 0, 2)) < (10, 6, 2)).all()
        assert share_in_frame(crates) > 0.7


def test_water_under_the_land_does_not_take_the_camera_there(operators, pool):
    square("Land", z=340, side=3000)
    operators.water.add_sky_and_camera()
    assert eye()[2] > 340


def test_in_a_room_the_camera_stays_in_the_room(operators, pool):
    pool.scale = (0.05, 0.05, 1)
    box((0, 0, 1), (10, 10, 3), "scenery").data.flip_normals()
    operators.water.add_sky_and_camera()
    assert (np.abs(eye() - (0, 0, 2)) < (10, 10, 2)).all()


@pytest.mark.slow
def test_real_water_far_under_its_land(operators, samples):
    plugin = samples / "creation-scenery/loose/plugins/vFFP_Mahzahdnil.esp"
    import_water(plugin, ImportOptions(worlds=["vMYC_MahzahdnilWorld"]))
    operators.water.add_sky_and_camera()
    for ground in helpers("ground"):
        assert not ground.ray_cast(eye() - ground.location, (0, 0, 1))[0]
    # Its two ponds lie side by side at -18 and -16 m, and the upper must not be seen from below.
    assert eye()[2] > -16 or bpy.context.scene.camera.matrix_world[0][2] > 0


@pytest.mark.slow
def test_a_new_lake_mirrors_its_hills(operators, empty_scene):
    operators.water.add_terrain()
    terrain = bpy.context.object
    operators.water.add_lake()
    operators.water.add_sky_and_camera()
    (lake,), camera = waters(), empty_scene.camera
    assert 1.4 < eye()[2] - query_water(eye()).location[0, 2] < 2.6
    for lamp in (obj for obj in empty_scene.objects if obj.type == "LIGHT"):
        lamp.hide_render = True
    # Only what is reflected shines: land in red, and sky in blue.
    empty_scene.cycles.filter_width = 0.01
    terrain.active_material = glowing((1, 0, 0))
    tree = terrain.active_material.node_tree
    emission = next(node for node in tree.nodes if node.type == "EMISSION")
    tree.links.new(tree.nodes.new("ShaderNodeLightPath").outputs["Is Glossy Ray"], emission.inputs[1])
    world_of(lambda graph, _: graph.vector(z=graph.node("ShaderNodeLightPath")["Is Glossy Ray"]))
    camera.data.sensor_fit = "HORIZONTAL"
    rippled = render(96, samples=8)[21:75]
    mirror = lake.active_material.node_tree
    glossy = mirror.nodes.new("ShaderNodeBsdfAnisotropic")
    glossy.inputs["Roughness"].default_value = 0.001
    mirror.links.new(glossy.outputs[0], mirror.get_output_node("CYCLES").inputs[0])
    perfect = render(96, samples=1)[21:75]
    land, water = perfect[..., 0] > 0.5, perfect.max(axis=-1) > 0.5
    assert land.sum() >= 0.1 * water.sum()
    red, _, blue = rippled[land].sum(axis=0)
    assert red >= 0.9 * (red + blue)


@pytest.mark.slow
def test_after_add_sky_eevee_reflects_objects_and_keeps_the_shallows_tint(operators, pool, empty_scene):
    pool.data.attributes["depth"].data.foreach_set("value", [1.0] * 4)
    set_inputs(pool.active_material, {"Caustics": 0, "Tint": (0.3, 1, 0.6, 1)})
    square("Bed", z=-1, side=400, material=glowing(0.5))
    box((0, 12, 5), (40, 1, 5)).data.materials.append(glowing((4, 0, 0)))
    operators.water.add_sky_and_camera()
    bpy.data.batch_remove([obj for obj in empty_scene.objects if obj.type == "LIGHT"])
    plain_world(0.0)
    camera_towards((0, 0, 1), (0, 1, -0.5), 12)
    cycles, eevee = (
        render(48, samples, engine)[:, 16:32] for samples, engine in ((32, "CYCLES"), (2, EEVEE))
    )
    shallows, reflection = slice(4, 12), slice(26, 30)
    assert eevee[shallows].mean(axis=(0, 1)) == pytest.approx(cycles[shallows].mean(axis=(0, 1)), abs=0.08)
    assert eevee[shallows, :, 0].mean() < 0.6 * eevee[shallows, :, 1].mean()
    # The red wall. EEVEE traces only what is on the screen, so its reflection is fainter.
    assert eevee[reflection, :, 0].mean() > 0.4 * cycles[reflection, :, 0].mean() > 0.4
