import math
from pathlib import Path

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from support.plugins import CELL, LEVEL, UNIT, VALLEY
from support.rendering import (
    EEVEE,
    camera_above,
    glowing,
    mean_color,
    plain_world,
    render,
    set_inputs,
    square,
)
from support.scene import area, bounds, census, helpers, select, waters

from water_import.blender import ImportOptions, import_water
from water_import.blender.data.objects import world_mesh
from water_import.blender.materials import look_node
from water_import.blender.shots import sky


def test_the_camera_stands_over_water_and_sees_the_shore(operators, bay, empty_scene):
    own = empty_scene.world = bpy.data.worlds.new("Mine")
    import_water(bay)
    assert empty_scene.world == own
    operators.water.add_sky_and_camera()
    before = census()
    operators.water.add_sky_and_camera()
    assert census() == before
    assert empty_scene.world != own
    assert own.use_fake_user

    bpy.context.view_layer.update()
    camera = empty_scene.camera
    assert camera.location.x < 4.5 * CELL
    assert LEVEL + 1 < camera.location.z < LEVEL + 10
    shore = [Vector((4.5 * CELL, y, LEVEL)) for y in np.linspace(CELL, 3 * CELL, 50)]
    seen = [world_to_camera_view(empty_scene, camera, point) for point in shore]
    assert sum(0 < x < 1 and 0 < y < 1 and z > 0 for x, y, z in seen) >= 5
    assert camera.data.clip_end > np.linalg.norm(np.ptp(bounds(*helpers("horizon")), axis=0)) / 2


def test_sky_and_camera_need_water(operators):
    with pytest.raises(RuntimeError, match="no visible water"):
        operators.water.add_sky_and_camera()


def measured(water, x, y):
    mesh = world_mesh(water, ["depth", "foam"])
    nearest = np.linalg.norm(mesh.positions[:, :2] - (x, y), axis=1).argmin()
    assert math.dist(mesh.positions[nearest, :2], (x, y)) < 8
    return mesh.positions[nearest, 0], *(mesh.attributes[name][nearest] for name in ("depth", "foam"))


def box(location, half_size):
    bpy.ops.mesh.primitive_cube_add(location=location, scale=half_size)
    return bpy.context.object


def test_measure_depth_sees_rocks_and_quays_but_not_bridges(operators, bay):
    import_water(bay)
    (water,) = waters("Bay")
    x, y = 2.5 * CELL, 2 * CELL
    quay = box((x, y, LEVEL - 9), (3, 3, 10))
    reef = box((x + 20, y, LEVEL - 11), (3, 3, 10))
    bridge = box((x, y + 20, LEVEL + 3), (6, 6, 0.5))
    select(quay, reef, bridge, water)
    operators.water.measure_depth()

    assert area(water) == pytest.approx(6 * CELL**2, rel=1e-4)
    assert measured(water, x, y)[1] == pytest.approx(-1, abs=1e-3)
    assert measured(water, x + 20, y)[1:] == pytest.approx((1, 0), abs=1e-3)
    assert measured(water, x + 3.3, y)[2] > 0.4
    at, depth, foam = measured(water, x, y + 20)
    assert (depth, foam) == pytest.approx(((4.5 * CELL - at) / 16, 0), abs=0.02)

    quay.location.y -= 30
    operators.water.measure_depth()
    at, depth, foam = measured(water, x, y)
    assert (depth, foam) == pytest.approx(((4.5 * CELL - at) / 16, 0), abs=0.02)


def test_measure_depth_that_finds_nothing_changes_nothing(operators, bay):
    import_water(bay)
    select(box((-500, 0, 0), (1, 1, 1)), *waters("Bay"))
    before = census()
    with pytest.raises(RuntimeError, match="lies under this water"):
        operators.water.measure_depth()
    assert census() == before


def test_apply_look_copies_the_active_look_or_takes_a_preset(operators, bay):
    import_water(bay, ImportOptions(move_to_origin=True))
    (water,), puddle = waters("Bay"), square("Puddle")
    select(puddle, water)
    operators.water.apply_look()
    assert puddle.active_material == water.active_material
    assert puddle in waters()
    assert tuple(puddle["water_offset"]) == tuple(water["water_offset"])
    select(puddle)
    operators.water.apply_look(look="Swamp")
    assert puddle.active_material.name == "Swamp"


def test_a_lakes_look_goes_to_another_mesh_without_its_atlases(operators):
    import_water(VALLEY, ImportOptions(ground=False, kinds=["lake"]))
    (lake,), puddle = waters(), square("Puddle")
    select(puddle, lake)
    operators.water.apply_look()
    assert any(socket.is_linked for socket in look_node(lake.active_material).inputs)
    assert not any(socket.is_linked for socket in look_node(puddle.active_material).inputs)
    assert look_node(puddle.active_material).node_tree == look_node(lake.active_material).node_tree


@pytest.mark.parametrize("engine", ["CYCLES", pytest.param(EEVEE, marks=pytest.mark.slow)])
def test_fog_shows_from_below_and_not_from_above(operators, bay, engine):
    import_water(bay, ImportOptions(ground=False, horizon=False, assumed_depth=0.1))
    (water,) = waters("Bay")
    set_inputs(water.active_material, {"Ripple Strength": 0})
    plain_world(0.0)
    # A larger lamp would light the fog, and that would add to what is left of it.
    square("Lamp", side=1.5, material=glowing(1.0)).location = (3 * CELL, 2 * CELL, LEVEL - 7)
    camera = camera_above(3 * CELL, 2 * CELL, LEVEL + 2)
    camera.data.type, camera.data.lens, camera.data.clip_end = "PERSP", 300, 30
    above = mean_color(engine=engine, samples=4)
    select(water)
    operators.water.toggle_underwater()
    assert mean_color(engine=engine, samples=4) == pytest.approx(above, abs=0.03)

    camera.location.z = LEVEL - 1
    # The look's strongest channel loses 0.7 of the fog's rate over the 6 m.
    left = math.exp(-0.7 * 6 * 2 / (1600 * UNIT))
    assert mean_color(engine=engine, samples=16).max() == pytest.approx(left, abs=0.06)
    operators.water.toggle_underwater()
    assert not helpers("fog")


def test_the_mask_pass_is_one_on_water_and_zero_on_land(operators, bay, empty_scene):
    import_water(bay, ImportOptions(clarity=50))
    empty_scene.render.engine = "CYCLES"
    operators.water.add_mask_pass()
    camera_above(4.5 * CELL, 2 * CELL, 50, width=20)
    if bpy.app.version >= (5, 0):
        tree = empty_scene.compositing_node_group = bpy.data.node_groups.new("Mask", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        output = tree.nodes.new("NodeGroupOutput")
    else:
        empty_scene.use_nodes = True
        tree = empty_scene.node_tree
        output = next(node for node in tree.nodes if node.type == "COMPOSITE")
    empty_scene.render.compositor_device = "CPU"
    tree.links.new(tree.nodes.new("CompositorNodeRLayers").outputs["WaterMask"], output.inputs[0])
    mask = render()[..., 0]
    assert mask[:, :3] == pytest.approx(1, abs=0.01)
    assert mask[:, 5:] == pytest.approx(0, abs=0.01)


def test_switching_lod_shows_each_body_once(operators, samples):
    report = import_water(
        samples / "riders-republic", ImportOptions(ground=False, all_lods=True, kinds=["river"])
    )
    for lod in (0, 1, 9):
        operators.water.switch_lod(lod=lod)
        shown = [(obj["water_id"], obj["water_lod"]) for obj in waters() if obj.visible_get()]
        nearest = {}
        for body in sorted(report.bodies, key=lambda body: -abs(body.lod - lod)):
            nearest[body.id] = body.lod
        assert sorted(shown) == sorted(nearest.items())


def test_show_world_switches_worlds(operators, bay):
    import_water(bay)
    operators.water.show_world(world="Pond")
    assert [obj for obj in waters() if obj.visible_get()] == waters("Pond")


def test_looks_are_saved_as_assets_with_previews(operators, bay, tmp_path):
    import_water(bay, ImportOptions(worlds=["Bay"], names=["BayWater"]))
    before, path = census(), tmp_path / "library" / "Looks.blend"
    operators.water.save_looks(filepath=str(path))
    assert census() | {"images": 0} == before | {"images": 0}
    assert not bpy.data.materials["BayWater"].asset_data
    assert path.parent in [
        Path(library.path) for library in bpy.context.preferences.filepaths.asset_libraries
    ]

    bpy.ops.wm.open_mainfile(filepath=str(path))
    asset = bpy.data.materials["BayWater"]
    assert asset.asset_data.catalog_id in path.with_name("blender_assets.cats.txt").read_text()
    pixels = np.array(asset.preview.image_pixels_float).reshape(128, 128, 4)
    beach, water = pixels[:64, :15].mean(axis=(0, 1)), pixels[:64, -15:].mean(axis=(0, 1))
    assert beach[0] / beach[2] > 1.2 * water[0] / water[2]


def test_add_sky_and_camera_again_keeps_what_the_artist_has_changed(operators, bay, empty_scene):
    import_water(bay, ImportOptions(horizon=False, ground=False))
    operators.water.add_sky_and_camera()
    camera, before = empty_scene.camera, census()
    empty_scene.frame_set(5)
    operators.water.set_time(time="DAWN")
    operators.water.add_sky_and_camera(view="aerial")
    assert census() == before
    camera.location, empty_scene.view_settings.view_transform = (1, 2, 3), "Standard"
    operators.water.add_sky_and_camera()
    assert (camera.location[:], empty_scene.view_settings.view_transform) == ((1, 2, 3), "Standard")
    assert empty_scene.camera != camera
    assert {
        area.spaces.active.shading.type for area in bpy.context.screen.areas if area.type == "VIEW_3D"
    } == {"MATERIAL"}


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_sky_that_the_artist_edited_stays_in_the_file_when_ours_is_built_anew(empty_scene, is_edited):
    sun = sky.add_sky(empty_scene)
    sun.rotation_euler.x, sky.sky_node(empty_scene).inputs["Clouds"].default_value = 1.2, 0.9
    bpy.context.view_layer.update()
    if is_edited:
        ramp = next(node for node in empty_scene.world.node_tree.nodes if node.label == "Zenith")
        ramp.color_ramp.elements[0].color = (1, 0, 0, 1)
    bpy.data.objects.remove(sun)
    sky.add_sky(empty_scene)
    assert ("Water Sky Edited" in bpy.data.worlds) == is_edited


def test_fog_that_the_artist_has_resized_stays_so(operators, bay):
    import_water(bay, ImportOptions(horizon=False, ground=False))
    operators.water.add_sky_and_camera(view="underwater")
    (box,) = helpers("fog")
    box.scale.x = 7
    operators.water.add_sky_and_camera(view="underwater")
    assert [fog.scale.x for fog in helpers("fog")] == [7]
