import bpy
import numpy as np
import pytest
from builders import creation
from support import plugins
from support.plugins import CELL, LEVEL, UNIT
from support.scene import area, bounds, census, helpers, waters
from support.system import held_files

from water_import.blender import ImportOptions, WaterError, import_water
from water_import.blender.building import slots
from water_import.blender.data.objects import world_mesh
from water_import.blender.importing import import_steps
from water_import.blender.materials import look_node

BAY_BOUNDS = np.array([(2 * CELL, CELL, LEVEL), (5 * CELL, 3 * CELL, LEVEL)])


def load(path, **options):
    return import_water(path, ImportOptions(**options))


def test_water_arrives_in_its_true_place_with_depth_and_flow(bay):
    load(bay)
    (water,) = waters("Bay")
    assert bounds(water) == pytest.approx(BAY_BOUNDS, abs=1e-3)
    assert (BAY_BOUNDS[0] <= np.add(water.location, 1e-3)).all()
    assert (water["water_kind"], water.name[:8]) == ("cell", "BayWater")
    mesh = world_mesh(water, ["depth", "flow", "shore_distance"])
    west_of_shore = 4.5 * CELL - mesh.positions[:, 0]
    assert mesh.attributes["depth"] == pytest.approx(west_of_shore / 16, abs=0.02)
    near = np.abs(west_of_shore) < 10
    assert mesh.attributes["shore_distance"][near] == pytest.approx(west_of_shore[near], abs=0.3)
    assert (mesh.attributes["flow"][:, 0] > 0).all()
    assert all(polygon.normal.z > 0.99 for polygon in water.data.polygons)


def test_each_world_has_a_collection_and_only_the_largest_shows(bay):
    load(bay)
    assert {world.name for world in bpy.context.scene.collection.children} == {"Bay", "Pond"}
    assert "Bay Cell Water" in bpy.data.collections["Bay"].children
    assert waters("Bay")[0].visible_get()
    assert not waters("Pond")[0].visible_get()
    assert bpy.data.collections["Pond"].hide_render


def test_water_types_alone_give_a_swatch_each(tmp_path):
    types = [creation.water(0x800 + n, f"Type{n}", creation.skyrim_visual()) for n in range(3)]
    load(creation.write(tmp_path / "Types.esp", creation.plugin("skyrim", *types)))
    shown = [swatch.active_material.name for swatch in helpers("swatch") if swatch.visible_get()]
    assert sorted(shown) == ["Type0", "Type1", "Type2"]
    assert len({tuple(swatch.location) for swatch in helpers("swatch")}) == 3


@pytest.mark.parametrize(
    ("options", "unit_scale", "factors"),
    [
        ({"scale": 2}, 1, (2, 2, 2)),
        ({}, 0.01, (100, 100, 100)),
        ({"match": "pynifly"}, 0.01, np.full(3, 1 / UNIT)),
        ({"match": "pynifly-blender"}, 1, np.array([-0.1, -0.1, 0.1]) / UNIT),
    ],
)
def test_scale_presets_and_the_scenes_unit(bay, empty_scene, options, unit_scale, factors):
    empty_scene.unit_settings.scale_length = unit_scale
    load(bay, **options)
    (water,) = waters("Bay")
    assert bounds(water) == pytest.approx(np.sort(BAY_BOUNDS * factors, axis=0), rel=1e-5)
    assert np.sign(world_mesh(water, ["flow"]).attributes["flow"][0, 0]) == np.sign(factors[0])


def test_move_to_origin_keeps_one_offset_for_the_scene(bay, tmp_path):
    early, late = (plugins.bay(tmp_path / f"{x}.esp", corner=(x, 1), pond=False) for x in (8, 14))
    load(early)
    first = set(waters())
    load(bay, move_to_origin=True, worlds=["Bay"])
    (centred,) = set(waters()) - first
    assert bounds(centred).mean(axis=0) == pytest.approx(0, abs=0.5)
    load(late)
    wests = sorted(bounds(water)[0, 0] for water in waters())
    assert np.diff(wests) == pytest.approx(6 * CELL, abs=1e-3)


def test_joining_makes_one_object_that_keeps_each_look(tmp_path):
    world = creation.World(0x900, "Lakes").add(1 << 12, (0, 0), water_type=0x800)
    world.add(1 << 13, (3, 0), height=70.0, water_type=0x801)
    types = [
        creation.water(0x800 + n, name, creation.skyrim_visual()) for n, name in enumerate(("West", "East"))
    ]
    load(creation.write(tmp_path / "Two.esp", creation.plugin("skyrim", *types, world)), join=True)
    (joined,) = waters()
    assert area(joined) == pytest.approx(2 * CELL**2)
    for polygon in joined.data.polygons:
        east = (joined.matrix_world @ polygon.center).x > 2 * CELL
        assert joined.data.materials[polygon.material_index].name == ("East" if east else "West")


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("sculpted", [False, True])
def test_joined_and_separate_water_take_each_others_place(first, sculpted):
    rivers = {"kinds": ["river"], "ground": False, "scenery": False, "horizon": False, "sky": False}
    load(plugins.VALLEY, join=first, **rivers)
    one = waters()[0]
    one.data.vertices[0].co.z += 0.01 * sculpted
    before, count = area(*waters()), len(waters())
    warnings = load(plugins.VALLEY, join=not first, **rivers).warnings
    assert area(*waters()) == pytest.approx(before, rel=1e-4)
    assert [warning.place for warning in warnings] == ([one.name] if sculpted else [])
    assert (len(waters()) == count) == (first and sculpted)


def test_importing_again_makes_no_twins(bay):
    load(bay)
    before = census()
    load(bay)
    assert census() == before
    assert not any(".00" in name for names in before.values() for name in names)


def test_importing_again_updates_and_keeps_the_artists_edits(bay):
    load(bay)
    (water,), (pond,) = waters("Bay"), waters("Pond")
    water.name = "Harbour"
    water.location.z += 3
    water.modifiers.new("Mine", "SMOOTH").iterations = 0
    inputs = look_node(water.active_material).inputs
    inputs["Clarity"].default_value = inputs["Fresnel Amount"].default_value = 0.5
    pond.data.materials[0] = bpy.data.materials.new("Mine")
    pond.data.vertices[0].co.z = 9

    plugins.bay(bay, depth=99.0, reflection=(0.3, 0.9, 1.0))
    load(bay, cells=None, ground_spacing=8, clarity=7, foam=1)
    assert set(waters()) == {water, pond}
    assert bounds(water) == pytest.approx(BAY_BOUNDS + np.array([0, 0, 3]), abs=1e-3)
    assert (water.name, water.modifiers[0].name, pond.active_material.name) == ("Harbour", "Mine", "Mine")
    assert pond.data.vertices[0].co.z == 9
    kept = [inputs[name].default_value for name in ("Clarity", "Fresnel Amount", "Depth Amount", "Foam")]
    assert kept == [0.5, 0.5, 99, 1]


@pytest.mark.parametrize("ranges", [((2, 1, 3, 2), (3, 1, 4, 2)), (None, (2, 1, 2, 1)), ((3, 1, 3, 1), None)])
def test_overlapping_imports_leave_each_cell_once(bay, ranges):
    for cells in ranges:
        load(bay, cells=cells, worlds=["Bay"], horizon=False)
    assert area(*waters()) == pytest.approx(6 * CELL**2, rel=1e-4)
    assert area(*helpers("ground")) == pytest.approx(6 * CELL**2, rel=0.01)


def test_a_wider_import_carries_on_the_object_of_a_narrower_one(bay):
    load(bay, cells=(3, 1, 3, 1), worlds=["Bay"])
    (water,) = waters()
    water.location.z += 1
    load(bay, worlds=["Bay"])
    assert waters() == [water]
    assert bounds(water) == pytest.approx(BAY_BOUNDS + np.array([0, 0, 1]), abs=1e-3)


def test_the_same_ids_in_two_games_do_not_collide(bay, tmp_path):
    load(bay)
    load(plugins.bay(tmp_path / "skyrim" / "Bay.esp", "skyrim"))
    assert len({water["water_id"] for water in waters()}) == 4
    assert len({water.active_material for water in waters()}) == 4


def test_cancelling_at_any_step_leaves_nothing(bay):
    before = census()
    count = len(list(zip(range(1000), import_steps(bay, ImportOptions()), strict=False)))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    for stop in range(1, count + 1):
        steps = import_steps(bay, ImportOptions())
        for _ in range(stop):
            next(steps)
        steps.close()
        assert census() == before


def test_a_failure_while_building_leaves_nothing(bay, monkeypatch):
    def fail(_):
        raise MemoryError

    before = census()
    monkeypatch.setattr(slots, "ground_materials", fail)
    with pytest.raises(MemoryError):
        load(bay)
    assert census() == before


def test_a_bad_file_is_named_and_changes_nothing(tmp_path):
    before = census()
    with pytest.raises(WaterError, match=r"Cut\.esp"):
        load(creation.write(tmp_path / "Cut.esp", b"TES4\xff\xff"))
    assert census() == before


def test_importing_from_edit_mode(bay):
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.object.mode_set(mode="EDIT")
    load(bay)
    assert len(waters()) == 2
    assert len(bpy.data.objects["Cube"].data.vertices) == 8


def test_no_game_file_stays_open(bay):
    load(bay)
    assert not held_files(bay.parent)


def test_every_real_plugin_becomes_the_objects_that_it_reports(samples):
    paths = [p for game in ("fallout4", "skyrim") for p in (samples / "creation-engine" / game).glob("*.es?")]
    assert len(paths) == 20
    for path in paths:
        bpy.data.batch_remove(list(bpy.data.objects))
        report = load(path, game=path.parent.name, ground_spacing=30)
        assert sorted(obj["water_id"] for obj in waters()) == sorted(body.id for body in report.bodies)
        assert all(look_node(obj.active_material) for obj in waters())
