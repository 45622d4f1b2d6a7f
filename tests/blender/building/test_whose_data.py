"""An import replaces only what is as it wrote it, remembers deletions, and never doubles or hides water."""

import re

import bpy
import numpy as np
import pytest
from builders import creation, stored_scene
from support import plugins
from support.plugins import CELL, LEVEL
from support.rivers import hits
from support.scene import area, bounds, census, helpers, reopen, select, waters

from water_import.blender import ImportOptions, import_water, upkeep
from water_import.blender.data.stamps import is_untouched
from water_import.blender.importing import has_kept_edits
from water_import.blender.materials import look_node


@pytest.fixture
def coast(tmp_path, operators):
    """Imports four cells of sea in a row, and a pond of one cell north of them."""

    def load(cells=None, *, bed=0.0, damaged=None, **options):
        world = creation.World(0x900, "Coast", heights=(0.0, 704.0), water_type=0x800)
        for x in range(4):
            world.add(0x1000 + 2 * x, (x, 0), creation.land(0x1001 + 2 * x, np.full((33, 33), bed)))
        world.add(0x3000, (0, 2), height=100.0)
        data = creation.plugin("fallout4", creation.water(0x800, "Sea", creation.fallout4_visual()), world)
        if damaged:
            starts = (found.start() for found in re.finditer(b"CELL", data))
            start = next(at for at in starts if data[at + 12 : at + 15] == damaged.to_bytes(3, "little"))
            data = data[: start + 24] + b"\xff" * 8 + data[start + 32 :]
        path = creation.write(tmp_path / "Coast.esp", data)
        box = cells and (cells[0], 0, cells[1], 0)
        report = import_water(
            path, ImportOptions(**{"horizon": False, "sky": False, "cells": box, **options})
        )
        report.warnings = [warning for warning in report.warnings if "noise textures" not in warning.cause]
        return report

    return load


def cells_of(objects):
    return round(area(*objects) / CELL**2, 2)


def sea():
    return max(waters(), key=area)


def pond():
    return min(waters(), key=area)


def test_sculpted_ground_stays_and_the_rest_of_a_new_area_is_added(coast):
    coast((0, 1))
    (ground,) = helpers("ground")
    ground.data.vertices[0].co.z += 0.01
    sculpted = ground.data
    for _ in range(2):
        report = coast((1, 3), bed=8.0)
        assert [warning.place for warning in report.warnings] == [ground.name]
        (rest,) = set(helpers("ground")) - {ground}
        assert (ground.data, cells_of([ground]), cells_of(waters())) == (sculpted, 2, 4)
        assert bounds(rest)[:, 0] == pytest.approx((2 * CELL, 4 * CELL), abs=1e-3)


@pytest.mark.parametrize("into", ["sea", "pond", "the artist's mesh"])
@pytest.mark.parametrize("again", [{}, {"join": True}, {"cells": (1, 2)}])
def test_water_joined_with_ctrl_j_is_never_doubled(coast, into, again):
    coast()
    bpy.ops.mesh.primitive_plane_add(size=0.1)
    target = {"sea": sea(), "pond": pond()}.get(into, bpy.context.object)
    select(*waters(), target)
    bpy.ops.object.join()
    for step in (lambda: coast(**again), bpy.ops.water.take_game_version, coast):
        step()
        assert cells_of({*waters(), *bpy.context.scene.objects} - set(helpers("ground"))) == 5


def test_a_deletion_outlasts_saving_and_the_button_takes_it_back(coast, tmp_path):
    coast()
    name = pond().name
    bpy.data.objects.remove(pond())
    reopen(tmp_path / "saved.blend")
    (warning,) = coast(bed=8.0).warnings
    assert (cells_of(waters()), name in warning.cause) == (4, True)
    bpy.ops.water.take_game_version()
    assert (cells_of(waters()), has_kept_edits(bpy.context.scene)) == (5, False)


def test_after_deleting_everything_an_import_starts_afresh(coast):
    coast()
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.delete()
    assert not coast().warnings
    assert (cells_of(waters()), cells_of(helpers("ground"))) == (5, 4)


@pytest.mark.parametrize("only_selected", [False, True])
def test_the_button_takes_the_games_version(coast, only_selected):
    coast()
    water, (ground,) = sea(), helpers("ground")
    water.location.z += 3
    look_node(water.active_material).inputs["Clarity"].default_value = 9
    for obj in (water, ground):
        obj.data.vertices[0].co.z += 20
    assert {warning.place for warning in coast(bed=70.0).warnings} == {water.name, ground.name}
    select(water)
    bpy.ops.water.take_game_version(only_selected=only_selected)
    assert bounds(water)[:, 2] == pytest.approx(LEVEL, abs=1e-4)
    assert look_node(water.active_material).inputs["Clarity"].default_value == 1
    assert np.ptp(bounds(ground)[:, 2]) == pytest.approx(20 * only_selected, abs=1e-3)


def test_the_artists_material_goes_on_in_the_games_new_mesh(coast):
    coast()
    water = sea()
    water.data.materials[0] = own = bpy.data.materials.new("Own")
    for bed in (352.0, 0.0):
        assert not coast(bed=bed).warnings
        assert water.active_material == own
        assert water.data.attributes["depth"].data[0].value == pytest.approx(
            LEVEL * (1 - bed / 704), abs=0.01
        )


@pytest.mark.parametrize(
    "hide", [lambda obj: obj.hide_set(True), lambda obj: setattr(obj, "hide_render", True)]
)
def test_new_water_shows_beside_water_that_the_artist_has_hidden(coast, hide):
    coast((0, 1))
    hide(sea())
    coast((0, 3))
    assert cells_of(obj for obj in waters() if obj.visible_get() and not obj.hide_render) == 2


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("cell", [0x1000, 0x1002, 0x1006, 0x3000])
def test_a_damaged_import_deletes_no_water_that_it_failed_to_read(coast, cell, join):
    coast(join=join)
    report = coast(damaged=cell, join=join)
    assert report.skipped
    assert any("damaged record" in warning.cause for warning in report.warnings)
    assert (cells_of(waters()), cells_of(helpers("ground"))) == (5, 4)


def test_joining_a_second_area_keeps_the_first(coast):
    for cells in ((0, 0), (2, 3), (0, 2), (0, 2)):
        coast(cells, join=True)
    assert cells_of(waters()) == 4


def test_a_linked_scene_shares_the_memory_of_a_deletion(coast, empty_scene):
    coast((0, 1))
    bpy.ops.scene.new(type="LINK_COPY")
    coast()
    bpy.data.objects.remove(pond())
    bpy.context.window.scene = empty_scene
    coast()
    assert cells_of(waters()) == 4


def test_water_linked_from_another_file_is_not_imported_on_top_of(coast, tmp_path):
    coast((0, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, wanted):
        wanted.collections = ["Coast"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    coast()
    assert (cells_of(waters()), cells_of(helpers("ground"))) == (5, 4)


def test_all_levels_of_detail_take_the_place_of_one_and_the_reverse():
    rivers = {"kinds": ["river"], "ground": False, "scenery": False, "horizon": False, "sky": False}
    shown = []
    for all_lods in (False, True, False):
        import_water(plugins.VALLEY, ImportOptions(all_lods=all_lods, **rivers))
        shown.append(area(*(obj for obj in waters() if obj.visible_get())))
    assert shown == pytest.approx([shown[0]] * 3, rel=1e-4)


def test_a_hidden_world_shows_once_it_is_asked_for(bay):
    for worlds in ([], ["Pond"]):
        import_water(bay, ImportOptions(worlds=worlds, horizon=False, sky=False))
    assert waters("Pond")[0].visible_get()


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_releases_file_tells_its_edits_and_remembers_deletions(operators, tmp_path, version):
    def opened(edit):
        upkeep.stop_watching()
        bpy.ops.wm.open_mainfile(filepath=str(stored_scene.FOLDER / f"format-{version}.blend"))
        edit(bpy.data.objects["Bay Ground"].data)
        upkeep.watch()
        upkeep.catch_up(bpy.context.scene, rebuild=False)
        return bpy.data.objects["Bay Ground"]

    assert not is_untouched(
        opened(lambda data: setattr(data.attributes["above_water"].data[9], "value", 5)).data
    )
    assert not is_untouched(opened(lambda data: data.shade_flat()).data)
    ground = opened(lambda data: None)
    assert is_untouched(ground.data)
    count = len(ground.data.vertices)
    bpy.data.objects.remove(waters("Pond")[0])
    before = census()["objects"]
    import_water(plugins.bay(tmp_path / "Bay.esp"), ImportOptions(horizon=False, ground_spacing=20))
    assert (census()["objects"], len(ground.data.vertices) < count) == (before, True)


def test_a_baked_flow_outlasts_an_overlapping_area_and_never_lies_on_other_water(coast, empty_scene):
    coast((0, 1))
    empty_scene.water_flow.resolution, empty_scene.water_flow.lead_in = 8, 0.1
    select(baked := sea())
    bpy.ops.water.bake_flow()
    before = cells_of([baked])
    coast((1, 3))
    assert (cells_of([baked]), cells_of(set(waters()) - {baked})) == (before, 2)
    assert [item.show_viewport for item in baked.modifiers] == [True]
    bpy.ops.water.take_game_version()
    along = np.column_stack([np.arange(0.37, 4 * CELL, 1.0), np.full(int(4 * CELL), CELL / 2 + 0.11)])
    layers = np.concatenate([hits(obj, along)[0] for obj in waters()])
    assert np.bincount(layers).tolist() == [1] * len(along)
    assert all(obj.modifiers for obj in waters())


@pytest.mark.parametrize("second", [(1, 3), (0, 3), (1, 1)])
def test_a_lake_stays_carved_into_ground_that_another_area_replaces(coast, empty_scene, second):
    coast((0, 1), bed=1400.0, keep_buried=True)
    select(*helpers("ground"))
    empty_scene.cursor.location = (CELL, CELL / 2, 20)
    bpy.ops.water.add_lake(radius=20)

    def beds():
        graph, found = bpy.context.evaluated_depsgraph_get(), []
        for x in (CELL - 5, CELL + 5):
            for ground in (obj.evaluated_get(graph) for obj in helpers("ground")):
                is_hit, point, *_ = ground.ray_cast(
                    np.subtract((x, CELL / 2, 99), ground.location), (0, 0, -1)
                )
                found += [point.z + ground.location.z] if is_hit else []
        return found

    before = beds()
    assert max(before) < 19
    coast(second, bed=1400.0, keep_buried=True)
    assert beds() == pytest.approx(before, abs=0.1)


def test_importing_into_an_excluded_collection_doubles_nothing(coast):
    coast((0, 1))
    sea().name = "Mine"
    layer = bpy.context.view_layer.layer_collection.children["Coast"]
    layer.exclude = True
    coast((1, 3))
    layer.exclude = False
    assert cells_of(waters()) == 4


@pytest.mark.parametrize("unwrapped", [False, True])
def test_an_earlier_releases_waterfall_is_ours_only_while_its_checksum_holds(operators, unwrapped):
    upkeep.stop_watching()
    bpy.ops.wm.open_mainfile(filepath=str(stored_scene.FOLDER / "format-2.blend"))
    fall = next(obj for obj in waters("USNAT") if obj["water_kind"] == "waterfall")
    fall.data.uv_layers[0].uv[0].vector.x += unwrapped
    upkeep.catch_up(bpy.context.scene, rebuild=False)
    assert is_untouched(fall.data) != unwrapped


@pytest.mark.parametrize("level", ["world", "kind"])
@pytest.mark.parametrize("how", ["eye", "exclude", "hide_viewport", "hide_render"])
def test_new_water_shows_beside_a_collection_that_the_artist_has_hidden(coast, level, how):
    coast((0, 0))
    old, layer = sea(), bpy.context.view_layer.layer_collection.children["Coast"]
    layer = layer if level == "world" else layer.children["Coast Cell Water"]
    setattr(
        layer if how in ("eye", "exclude") else layer.collection, how.replace("eye", "hide_viewport"), True
    )
    coast((3, 3))
    (new,) = set(waters()) - {old}
    holders = [c for c in bpy.data.collections if new.name in c.all_objects]
    assert (new.visible_get(), any(c.hide_render for c in holders)) == (True, False)
    assert not old.visible_get() or how == "hide_render"
