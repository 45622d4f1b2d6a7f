"""A bake that contradicts the scene is baked again or stops, and one that does not goes on playing."""

import bpy
import numpy as np
import pytest
from builders import stored_scene
from builders.afloat import (
    add_boat,
    add_ground,
    add_object,
    add_water,
    key_places,
    place_at,
    select,
    shown_vertices,
)
from builders.waters import sheet
from mathutils import Matrix
from support.bakes import stale_flows, stale_objects

from water_import.blender import query_water
from water_import.blender.data.meshes import read_attribute, write_attribute
from water_import.blender.simulation import bake_upkeep
from water_import.blender.simulation.sources import add_source
from water_import.blender.simulation.staleness import records_in
from water_import.blender.simulation.wave_nodes import wave_modifier
from water_import.blender.upkeep import catch_up


@pytest.fixture
def afloat(empty_scene):
    empty_scene.frame_end = 36
    select(water := add_water(sheet((-8, -8), (8, 8))))
    bpy.ops.water.add_waves(preset="SEA")
    select(boat := add_boat(size=(1, 1, 0.3)))
    bpy.ops.water.bake_floating()
    return water, boat


def heights(boat):
    """Of the boat, of the water that is drawn under it, and of the query there, at a few frames."""
    rows = []
    for frame in range(20, 37, 4):
        place, shown = place_at(boat, frame), shown_vertices(bpy.data.objects["Water"])
        under = shown[np.linalg.norm((shown - place)[:, :2], axis=1).argmin()]
        rows.append((place[2], under[2], query_water(under).location[0, 2]))
    return np.transpose(rows)


CHANGES = {
    "slower": lambda scene, water: setattr(scene.render, "fps", 10),
    "faster": lambda scene, water: setattr(scene.render, "fps", 40),
    "stretched": lambda scene, water: setattr(scene.render, "frame_map_new", 40),
    "level": lambda scene, water: setattr(water.location, "z", 0.4),
    "mesh": lambda scene, water: (water.data.transform(Matrix.Translation((0, 0, 0.4))), water.data.update()),
    "waves": lambda scene, water: setattr(wave_modifier(water).node_group.water_waves, "seed", 5),
}


@pytest.mark.parametrize("change", CHANGES)
def test_in_a_script_a_boat_stays_on_its_waves(empty_scene, afloat, change):
    water, boat = afloat
    before = heights(boat)[0]
    CHANGES[change](empty_scene, water)
    own, drawn, queried = heights(boat)
    assert np.abs(own - before).max() > 0.1
    assert queried == pytest.approx(drawn, abs=1e-3)
    assert not stale_objects(empty_scene)
    bpy.ops.water.bake_floating()
    assert heights(boat)[0] == pytest.approx(own, abs=1e-4)


def test_a_boat_that_cannot_be_baked_unasked_rests_until_its_water_is_back(empty_scene, afloat, monkeypatch):
    water, boat = afloat
    monkeypatch.setattr(bake_upkeep, "_bake_again", lambda *_: None)
    before = place_at(boat, 30)
    water.location.z = 2
    assert place_at(boat, 31).tolist() == [0, 0, 0]
    assert bake_upkeep.is_stale(boat)
    water.location.z = 0
    assert place_at(boat, 30) == pytest.approx(before)
    assert not bake_upkeep.is_stale(boat)


def test_what_does_not_contradict_a_boat_leaves_its_keys_alone(empty_scene, afloat):
    water, boat = afloat
    before = place_at(boat, 30)
    add_ground(sheet((50, 50), (60, 60), 1))
    catch_up(empty_scene)
    assert not bake_upkeep.is_stale(boat)
    boat.water_float.density, add_object("Lamp").parent = 900, boat
    for hidden in ("hide_viewport", "hide_render"):
        setattr(water, hidden, True)
        catch_up(empty_scene)
        assert bake_upkeep.is_stale(boat)
        assert place_at(boat, 30) == pytest.approx(before)
        setattr(water, hidden, False)


def test_a_wake_stops_when_its_boat_goes_elsewhere_and_returns_with_it(empty_scene):
    empty_scene.frame_end, empty_scene.water_wakes.resolution, empty_scene.water_wakes.lead_in = 10, 64, 2
    water = add_water()
    select(boat := key_places(add_boat(), {1: (0, 0, 0), 10: (2, 0, 0)}))
    bpy.ops.water.bake_wakes()

    def height():
        empty_scene.frame_set(8)
        return np.ptp(shown_vertices(water)[:, 2])

    before = height()
    boat.delta_location.y = 20
    assert height() == 0
    boat.delta_location.y = 0
    assert height() == before > 0.05
    bpy.ops.object.delete()
    bpy.context.view_layer.update()
    assert np.ptp(shown_vertices(water)[:, 2]) == 0


def test_a_flow_follows_paint_survives_a_small_change_and_stops_at_a_large_one(empty_scene):
    water = add_water(sheet((-10, -10), (10, 10), cells=(10, 10)), depth=2.0)
    add_source((0, 0, 0), 5.0)
    empty_scene.water_flow.resolution, empty_scene.water_flow.lead_in = 24, 2
    select(water)
    bpy.ops.water.bake_flow()

    def speed():
        return query_water((3, 0, 0)).velocity[0, 0]

    before = speed()
    write_attribute(water.data, "mine", read_attribute(water.data, "position")[:, 0])
    water.data.attributes["depth"].data[0].value = 1.0
    water.data.update()
    assert speed() == pytest.approx(before, abs=1e-5) != 0
    assert stale_flows(empty_scene) == [water]
    shown = water.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    x = read_attribute(shown, "position")[:, 0]
    assert read_attribute(shown, "mine")[np.abs(x) < 7] == pytest.approx(x[np.abs(x) < 7], abs=0.6)
    water.location.z = 1
    assert speed() == 0
    water.location.z = 0
    assert speed() == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize("version", [1, 2])
def test_no_bake_of_an_untouched_older_file_is_out_of_date(version):
    bpy.ops.wm.open_mainfile(filepath=str(stored_scene.FOLDER / f"format-{version}.blend"), use_scripts=False)
    scene = bpy.context.scene
    for frame in (5, 20):
        scene.frame_set(frame)
        catch_up(scene)
    assert len(records_in(scene)) >= 3
    assert [record.name for record in records_in(scene) if record.is_stale()] == []
    assert all(record.is_sampled() for record in records_in(scene))
