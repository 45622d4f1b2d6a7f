import bpy
import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from support.creation import CELL, UNIT, new_world, write_master
from support.scene import helpers
from support.scenery import FALL, MIDDLE, ROCK, write_shore

from water_import.blender import import_water
from water_import.blender.bodies import measuring
from water_import.blender.data.objects import world_mesh
from water_import.blender.importing import import_steps
from water_import.blender.water import is_water, sheets, with_role
from water_import.decode.creation.install.library import Library
from water_import.model import ImportOptions, WaterError

LAMP = 0x820


def shore(folder, rocks=3, lift=0, **files):
    references = [build.reference(0x910 + at, ROCK, (500 * at + 500, 2048, lift)) for at in range(rocks)]
    references += [build.reference(0x920, FALL, MIDDLE), build.reference(0x921, LAMP, (0, 0, 700))]
    return write_shore(folder, references, scenery.light(LAMP, "Lamp", 280, (255, 255, 255)), **files)


def bring(path, **options):
    return import_water(path, ImportOptions(horizon=False, sky=False, **options))


def rocks():
    return sorted(
        (o for o in with_role(bpy.data.objects, "scenery") if o.name.startswith("Rock")), key=lambda o: o.name
    )


def counts():
    kinds = "objects", "meshes", "lights", "materials", "images", "collections", "node_groups"
    return {kind: len(getattr(bpy.data, kind)) for kind in kinds}


def test_each_placement_is_an_object_and_they_share_a_mesh(tmp_path, empty_scene):
    bring(shore(tmp_path))
    assert [rock.name for rock in rocks()] == ["Rock 000910", "Rock 000911", "Rock 000912"]
    (data,) = {rock.data for rock in rocks()}
    assert (data.name, [material.name for material in data.materials]) == ("rock", ["stone"])
    np.testing.assert_allclose(rocks()[1].matrix_world.translation, (1000 * UNIT, 2048 * UNIT, 0), atol=1e-4)
    np.testing.assert_allclose(data.corner_normals[0].vector, np.full(3, -(3**-0.5)), atol=0.01)
    assert all(image.packed_file for image in bpy.data.images)
    assert empty_scene.cycles.transparent_max_bounces == 64


def test_the_outliner_has_the_world_first_and_its_water_before_the_rest(tmp_path, empty_scene):
    bring(shore(tmp_path))
    world, swatches = empty_scene.collection.children
    assert [child.name.removeprefix("Wilds ") for child in world.children] == [
        "Cell Water",
        "Waterfalls",
        "Ground",
        "Scenery",
        "Lamps",
    ]
    assert (swatches.name, len(swatches.objects), len(swatches.all_objects)) == ("Water Types", 0, 1)


def test_importing_again_keeps_edits_and_shares_with_what_is_new(tmp_path):
    bring(shore(tmp_path))
    first, second, third = rocks()
    first.location.z += 5
    second.data = second.data.copy()
    second.data.materials[0] = own = bpy.data.materials.new("Own")
    bpy.data.objects.remove(third)
    bpy.data.lights[0].energy = 7
    before = counts()
    bring(shore(tmp_path, rocks=4, lift=70))
    assert counts() == before | {"objects": before["objects"] + 1}
    assert [rock.location.z for rock in rocks()] == pytest.approx([5, 70 * UNIT, 70 * UNIT])
    assert [rock.data == first.data for rock in rocks()] == [True, False, True]
    assert (second.active_material, bpy.data.lights[0].energy) == (own, 7)


def test_a_changed_model_reaches_every_placement_but_one_with_its_own_material(tmp_path):
    bring(shore(tmp_path))
    first, second, third = rocks()
    first.data = first.data.copy()
    first.data.materials[0] = bpy.data.materials.new("Own")
    before = counts()
    bring(shore(tmp_path, files={"meshes/rock.nif": scenery.box_nif(high=(70, 70, 210))}))
    assert [rock.dimensions.z for rock in rocks()] == pytest.approx(np.array([140, 280, 280]) * UNIT)
    assert [rock.active_material.name for rock in rocks()] == ["Own", "stone", "stone"]
    assert (second.data, counts()) == (third.data, before)


def test_an_applied_transform_survives_and_is_not_passed_on(tmp_path):
    bring(shore(tmp_path))
    first = rocks()[0]
    first.data = first.data.copy()
    first.data.transform(first.matrix_basis)
    first.matrix_basis.identity()
    bring(shore(tmp_path, rocks=4, lift=70))
    middles = [np.mean([rock.matrix_world @ v.co for v in rock.data.vertices], axis=0) for rock in rocks()]
    np.testing.assert_allclose(
        middles, [np.array([500 * at, 2048, 70 * (at > 1)]) * UNIT for at in range(1, 5)], atol=1e-3
    )


def test_what_the_game_dropped_goes_unless_the_artist_has_touched_it(tmp_path):
    bring(shore(tmp_path))
    rocks()[1].location.x += 1
    bring(shore(tmp_path, rocks=1))
    assert [rock.name for rock in rocks()] == ["Rock 000910", "Rock 000911"]


def test_a_larger_texture_size_takes_effect_and_a_texture_found_later_too(tmp_path):
    bring(shore(tmp_path, files={"textures/stone.dds": None}))
    levels = [bytes(size) for size in (128, 32, 8)]
    path = shore(tmp_path, files={"textures/stone.dds": assets.mipped_dds(levels, 16, 16)})
    for size in (8, 16):
        bring(path, texture_size=size)
        (node,) = (node for node in rocks()[0].active_material.node_tree.nodes if node.type == "TEX_IMAGE")
        assert node.image.size[:] == (size, size)


def test_move_to_origin_and_a_new_scale_take_scenery_and_lamps_along(tmp_path):
    path = shore(tmp_path)
    bring(path)
    energy = bpy.data.lights[0].energy
    bring(path, move_to_origin=True, scale=2.0)
    (lamp,) = with_role(bpy.data.objects, "lamp")
    np.testing.assert_allclose(
        rocks()[0].location, 2 * (np.array([500, 2048, 0]) * UNIT - (29, 29, 0)), atol=1e-3
    )
    np.testing.assert_allclose(lamp.location, (-58, -58, 1400 * UNIT), atol=1e-3)
    assert (lamp.data.energy, len(bpy.data.lights)) == (pytest.approx(4 * energy), 1)


def test_cancelling_at_the_last_step_leaves_nothing(tmp_path):
    path, before = shore(tmp_path), counts()
    steps = import_steps(path, ImportOptions(scenery=True))
    while not bpy.data.lights or not bpy.data.images:
        next(steps)
    steps.close()
    assert counts() == before


def test_the_operator_is_one_undo_step(tmp_path, operators):
    path = str(shore(tmp_path))
    operators.ed.undo_push()
    operators.import_scene.game_water(filepath=path, scenery=False)
    operators.ed.undo_push()
    before = counts()
    assert not rocks()
    operators.import_scene.game_water(filepath=path, scenery=True)
    operators.ed.undo_push()
    assert len(rocks()) == 3
    operators.ed.undo()
    assert counts() == before


@pytest.mark.parametrize("join", [False, True])
def test_a_waterfall_has_a_material_for_each_layer(tmp_path, join):
    import_water(shore(tmp_path), ImportOptions(join=join))
    (fall,) = (obj for obj in bpy.data.objects if obj.get("water_kind") == "waterfall")
    speeds = [fall.material_slots[face.material_index].material["scroll"][1] for face in fall.data.polygons]
    assert speeds == [-0.5, -0.5, -0.25, -0.25]


def test_the_water_foams_at_the_rocks(tmp_path):
    bring(shore(tmp_path))
    (sea,) = (obj for obj in bpy.data.objects if obj.get("water_kind") == "cell")
    assert world_mesh(sea, ["foam"]).attributes["foam"].max() > 0.5


@pytest.mark.parametrize("reshaped", [False, True])
@pytest.mark.parametrize("second", [(0, 0, 1, 0), (2, 0, 2, 0), None])
def test_the_horizon_never_lies_on_other_water(tmp_path, second, reshaped):
    world = new_world(0.0)
    for x in range(4):
        world.add(0x900 + 2 * x, (x, 0), build.land(0x901 + 2 * x, np.full((33, 33), -400)))
    path = write_master(tmp_path, world)
    import_water(path, ImportOptions(cells=(0, 0, 0, 0), sky=False))
    (horizon,) = filter(is_water, with_role(bpy.data.objects, "horizon"))
    horizon.data.vertices[0].co.z += 0.01 * reshaped
    import_water(path, ImportOptions(cells=second))
    for x in range(-1, 5):
        spot = np.array([x + 0.4, 0.3, 0]) * CELL
        hits = [
            o.ray_cast(spot - o.location + (0, 0, 1), (0, 0, -1))[0] for o in bpy.data.objects if is_water(o)
        ]
        assert sum(hits) == 1, x


def test_damage_that_leaves_no_water_fails_though_scenery_remains(tmp_path):
    references = [build.reference(0x910, ROCK, MIDDLE), build.reference(0x920, FALL, MIDDLE)]
    damaged = {"meshes/effects/waterfall.nif": scenery.waterfall_nif()[:200]}
    with pytest.raises(WaterError, match="no water remains"):
        bring(write_shore(tmp_path, references, files=damaged, bed=800), cells=(0, 0, 0, 0))


def test_a_dry_place_arrives_when_only_its_scenery_is_damaged(tmp_path):
    path = write_shore(tmp_path, [build.reference(0x910, ROCK, MIDDLE)], bed=800)
    for mesh in tmp_path.rglob("*.nif"):
        mesh.write_bytes(mesh.read_bytes()[:200])
    report = bring(path, cells=(0, 0, 0, 0))
    assert (len(report.skipped), report.bodies, len(helpers("ground"))) == (1, [], 1)


def test_importing_again_unpacks_only_a_texture_that_has_changed_or_is_missing(tmp_path, monkeypatch):
    path, read, load = shore(tmp_path), [], Library.load
    monkeypatch.setattr(Library, "load", lambda *given, **more: read.append(given[1]) or load(*given, **more))

    def stone_again():
        read.clear()
        bring(path)
        (node,) = (node for node in rocks()[0].active_material.node_tree.nodes if node.type == "TEX_IMAGE")
        return node.image, "textures/stone.dds" in read

    red, is_read = stone_again()
    assert is_read
    assert stone_again() == (red, False)
    bpy.data.images.remove(red)
    assert stone_again()[0].pixels[:3] == pytest.approx(np.divide((200, 30, 30), 255), abs=0.03)
    (stone,) = (file for file in tmp_path.rglob("*") if file.name.lower() == "stone.dds")
    stone.write_bytes(assets.plain_dds(30, 30, 200))
    assert stone_again()[0].pixels[:3] == pytest.approx(np.divide((30, 30, 200), 255), abs=0.03)


def test_a_large_import_gives_its_water_the_same_foam_as_a_small_one(tmp_path, monkeypatch):
    path, shown, expected = shore(tmp_path), [], []
    reserve = sheets.reserve
    monkeypatch.setattr(sheets, "reserve", lambda *given: expected.append(given) or reserve(*given))
    for many in (1000, 1):
        monkeypatch.setattr(measuring, "_MANY_OBJECTS", many)
        bpy.ops.wm.read_homefile(use_empty=True)
        bring(path)
        (sea,) = (obj for obj in bpy.data.objects if obj.modifiers and is_water(obj))
        shown.append((world_mesh(sea, ["foam"]).attributes["foam"], counts()))
    (small, few), (large, as_many) = shown
    assert (len(expected), few) == (1, as_many)
    assert small.max() > 0.1
    np.testing.assert_array_equal(small, large)
