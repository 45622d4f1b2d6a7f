from pathlib import Path

import bpy
import numpy as np
import pytest
from builders.falls import hanging_sheet
from support.rendering import camera_above, camera_towards, link, plain_world, render, square
from support.rivers import river
from support.scene import as_user, helpers, select

import water_import
from water_import.blender.data.compat import set_modifier_input
from water_import.blender.data.meshes import build_mesh
from water_import.blender.materials import material_for
from water_import.blender.upkeep import catch_up, editing
from water_import.model.looks.presets import DEFAULT_LOOK
from water_import.model.tags import FORMAT_VERSION

COVE = Path(water_import.__file__).parent / "samples" / "DemoCove.esp"
#: Of a sheet 12 m high and 6 m wide, which carries 0.9 m³/s a metre.
SIZE = (0.9**2 * 12**2 / 9.81) ** 0.2


def sheet(**shape):
    obj = link("Fall", build_mesh("Fall", hanging_sheet(**shape)))
    obj["water_kind"], obj["water_format"] = "waterfall", FORMAT_VERSION
    return obj


def settle():
    bpy.context.view_layer.update()
    with editing():
        pass


@pytest.fixture
def fall(operators):
    camera_towards((25, 0, 4), (-1, 0, 0), lens=40)
    square("Pool", material=material_for(DEFAULT_LOOK), depth=3.0)["water_kind"] = "surface"
    obj = sheet(leap=0.5)
    settle()
    return obj


def clouds(frame=None):
    """The places of the drops and of the puffs of mist."""
    if frame is not None:
        bpy.context.scene.frame_set(frame)
    found = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.type == "POINTCLOUD":
            values = instance.object.data.attributes["position"].data
            values.foreach_get("vector", places := np.empty(len(values) * 3, np.float32))
            found["spray_density" in instance.object.data.attributes] = places.reshape(-1, 3)
    return [found[is_mist] for is_mist in sorted(found)]


def test_drops_leap_from_the_foot_and_stay_under_1_9_sizes(fall):
    drops = np.vstack([clouds(frame)[0] for frame in (5, 17, 29)])
    leaping = drops[drops[:, 0] > 2]
    assert len(leaping) > 100
    assert 0.8 * SIZE < leaping[:, 2].max() < 1.9 * SIZE
    assert drops[:, 2].min() > -0.01
    # Those that fall with the sheet make it thick.
    assert np.ptp(drops[drops[:, 2] > 2 * SIZE, 0]) > 0.5


def test_it_repeats_after_a_loop_and_does_not_jump_between_frames(fall, empty_scene):
    empty_scene.frame_end = 100
    bpy.ops.water.make_loop()
    first = clouds(3)
    for one, other in zip(first, clouds(103), strict=True):
        assert np.abs(one - other).max() < 1e-3
    assert not np.array_equal(first[1], clouds(40)[1])
    steps = np.linalg.norm(clouds(101)[1] - clouds(100)[1], axis=1)
    assert np.median(steps) < 0.1


def test_a_drawn_fall_gets_it_where_its_water_lands_and_loses_it_with_the_fall(operators):
    body = river([(-30, 0, 10), (0, 0, 10), (0.5, 0, 0), (30, 0, 0)])
    (spray,) = helpers("spray")
    surface = body.mesh(["falling"])
    hanging = surface.positions[surface.attributes["falling"][:, 1] > 0]
    assert spray.data.vertices[0].co[:] == pytest.approx(hanging[hanging[:, 2] < 0.5].mean(axis=0), abs=0.6)
    body.water_inputs.change(falls=False)
    settle()
    assert not helpers("spray")


def test_it_follows_a_fall_that_is_moved_and_keeps_the_artists_amounts(fall):
    (spray,) = helpers("spray")
    set_modifier_input(spray.modifiers[0], "Mist", 0.0)
    fall.location.y = 10
    settle()
    (drops,) = clouds()
    assert drops[:, 1].mean() == pytest.approx(10, abs=1)


def test_once_deleted_it_stays_away_until_it_is_asked_for(fall):
    bpy.data.objects.remove(helpers("spray")[0])
    fall.location.y = 10
    settle()
    assert not helpers("spray")
    select(fall)
    bpy.ops.water.set_spray()
    assert len(helpers("spray")) == 1
    bpy.ops.water.set_spray(on=False)
    assert not helpers("spray")


def test_an_undo_puts_it_back_with_its_fall(fall):
    select(fall)
    bpy.ops.ed.undo_push()
    as_user(bpy.ops.transform.translate, value=(0, 10, 0))
    catch_up(bpy.context.scene)
    assert clouds()[0][:, 1].mean() == pytest.approx(10, abs=1)
    bpy.ops.ed.undo()
    catch_up(bpy.context.scene)
    assert len(helpers("spray")) == 1
    assert clouds()[0][:, 1].mean() == pytest.approx(0, abs=1)


def test_hundreds_of_falls_spend_their_drops_near_the_camera(fall):
    alone = len(clouds()[0])
    for number in range(200):
        sheet(at=(-200 - 40 * (number // 10), 40 * (number % 10)))
    settle()
    drops, puffs = clouds()
    assert len(puffs) > 200 * 10
    assert len(drops) < 2 * alone
    assert (drops[:, 0] > -50).sum() > 0.9 * alone


def test_the_pool_is_white_and_the_rock_dark_without_hiding_the_light(fall):
    cliff = square("Cliff", side=60)
    cliff.rotation_euler.y, cliff.location.x, cliff["water_ground"] = np.pi / 2, -0.3, True
    plain_world()
    settle()
    (spray,) = helpers("spray")

    def gain_by_spray():
        pictures = []
        for spray.hide_render in (False, True):
            pictures.append(render(24, 8).mean(axis=2))
        return pictures[0] / pictures[1]

    gain = gain_by_spray()
    assert gain[13:16, [7, 16]].mean() < 0.8
    assert gain[20:, [0, -1]].mean() == pytest.approx(1, abs=0.1)
    camera_above(x=2.5, z=30, width=3)
    assert gain_by_spray().mean() > 1.3


def test_importing_again_leaves_one_spray_as_it_was(operators):
    operators.import_scene.game_water(filepath=str(COVE), place="Demo Cove", scenery=False, horizon=False)
    (spray,) = helpers("spray")
    data = spray.data
    operators.import_scene.game_water(filepath=str(COVE), place="Demo Cove", scenery=False, horizon=False)
    assert [obj.data for obj in helpers("spray")] == [data]
    assert data.vertices[0].co.z == pytest.approx(0, abs=0.01)


def test_the_falls_of_an_older_file_stay_plain(operators):
    sheet()["water_format"] = 2
    settle()
    assert not helpers("spray")
