import bpy
import numpy as np
import pytest
from builders.afloat import add_boat, add_object, add_water, key_places, place_at, select, shown_vertices
from builders.waters import box, sheet
from support.bakes import stale_objects, stale_wakes
from support.lakes import circle, lake
from support.rendering import glowing
from support.scene import census

from water_import.blender import query_water
from water_import.blender.data.objects import world_mesh
from water_import.blender.simulation.wake_store import FRAMES_KEPT, wakes_in
from water_import.blender.simulation.wakes import WakeBake
from water_import.blender.ui import simulation as buttons
from water_import.blender.upkeep import editing
from water_import.geometry.raster import bilinear
from water_import.simulate.wakes import solving

WITH_WAVES = ("waves", "waves later", "lake with waves")


@pytest.fixture(autouse=True)
def small(bake_operators, empty_scene):
    empty_scene.render.fps, empty_scene.frame_end = 10, 21
    empty_scene.water_wakes.resolution, empty_scene.water_wakes.lead_in = 128, 4


def launch(y=0.0, z=0.2, unit=1.0):
    places = {1: np.array([-3, y, z]) * unit, 21: np.array([3, y, z]) * unit}
    return key_places(add_boat(size=np.array([4, 2, 1]) * unit), places)


def bake(*objects):
    select(*objects)
    assert bpy.ops.water.bake_wakes() == {"FINISHED"}


def heights(water, frame, subframe=0.0):
    bpy.context.scene.frame_set(frame, subframe=subframe)
    return shown_vertices(water)


@pytest.mark.slow
def test_reopened_without_the_add_on_frames_in_any_order_match_the_solver(tmp_path, monkeypatch):
    solved, encode = [], solving.encode_frame
    monkeypatch.setattr(solving, "encode_frame", lambda *given: solved.append(given) or encode(*given))
    add_water(sheet((-3250, -3250), (3250, 3250)))
    bake(launch())
    cell = wakes_in(bpy.context.scene)[0].record["cell"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "wake.blend"))
    buttons.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "wake.blend"), use_scripts=False)
        water = bpy.data.objects["Water"]
        for frame in (19, 1, 21, 7):
            points, (height, foam, corner) = heights(water, frame), solved[frame - 1]
            cells = points[:, :2] / cell - corner
            assert np.abs(points[:, 2]).max() > 0.05
            assert points[:, 2] == pytest.approx(bilinear(height, *cells.T), abs=1e-3)
            assert world_mesh(water, ["foam"]).attributes["foam"] == pytest.approx(
                bilinear(foam, *cells.T), abs=0.01
            )
            assert np.abs(points[np.abs(points).max(axis=1) > 30, 2]).max() < 1e-5
        assert heights(water, 7, 0.25) == pytest.approx(
            0.75 * heights(water, 7) + 0.25 * heights(water, 8), abs=1e-4
        )
    finally:
        buttons.register()


@pytest.mark.parametrize(
    "kind", ["plain", "scaled", "lake", *(pytest.param(k, marks=pytest.mark.slow) for k in WITH_WAVES)]
)
def test_the_query_gives_the_surface_that_is_shown(empty_scene, kind):
    unit = 100.0 if kind == "scaled" else 1.0
    if "lake" in kind:
        water = lake(circle(30, count=24), level=0.0).surface
    else:
        water = add_water(sheet((-20 * unit,) * 2, (20 * unit,) * 2), water_scale=unit)
        water.rotation_euler.z, water.scale = 0.4, (1, 2, 3)
    if kind.endswith("waves"):
        select(water)
        bpy.ops.water.add_waves(preset="LAKE")
    before = len(heights(water, 1))
    bake(launch(unit=unit))
    if kind == "waves later":
        select(water)
        bpy.ops.water.add_waves(preset="LAKE")
    points = heights(water, 15, 0.5)
    assert len(points) > before + 1000
    points = points[np.abs(points[:, :2]).max(axis=1) < 8 * unit]
    assert np.ptp(points[:, 2]) > 0.1 * unit
    assert query_water(points).location[:, 2] == pytest.approx(points[:, 2], abs=2e-3 * unit)


@pytest.mark.slow
def test_a_wake_rocks_a_moored_dinghy_but_not_its_own_boat_and_nothing_is_stale(empty_scene):
    add_water()
    boat, dinghy = launch(), add_boat((-4, 2.6, 0), (1.5, 0.8, 0.3), density=300)
    select(boat, dinghy)
    bpy.ops.water.bake_floating()

    def bobbing():
        return np.array([[place_at(obj, frame)[2] for frame in range(12, 22)] for obj in (boat, dinghy)])

    calm = bobbing()
    bake(boat, dinghy)
    own, felt = np.abs(bobbing() - calm).max(axis=1)
    assert own < 0.005 < 0.015 < felt
    assert not stale_objects(empty_scene) + stale_wakes(empty_scene)
    bpy.ops.water.clear(what="WAKES")
    assert bobbing()[1] == pytest.approx(calm[1], abs=1e-4)


@pytest.mark.slow
def test_baking_again_replaces_a_wake_another_adds_and_clearing_leaves_nothing(empty_scene):
    water, first, second = add_water(), launch(), launch(50)
    bake(first)
    bpy.ops.water.clear(what="WAKES")
    before = census(), len(bpy.data.images), len(bpy.data.node_groups)
    for boat in (first, second, first):
        bake(boat)
    assert [wake.makers for wake in wakes_in(empty_scene)] == [[second], [first]]
    assert not stale_wakes(empty_scene)
    points = heights(water, 9)
    assert min(np.ptp(points[np.abs(points[:, 1] - y) < 9, 2]) for y in (0, 50)) > 0.1
    for _ in range(2):
        bpy.ops.water.clear(what="WAKES")
    assert (census(), len(bpy.data.images), len(bpy.data.node_groups)) == before
    assert not water.modifiers


CHANGES = {
    "keys": lambda water, boat: key_places(boat, {21: (3, 2, 0)}),
    "strength": lambda water, boat: setattr(boat.water_wake, "strength", 2),
    "water": lambda water, boat: setattr(water.location, "z", 0.3),
    "deleted": lambda water, boat: bpy.ops.object.delete(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_wake_goes_stale_when_its_inputs_change_but_not_as_it_plays(empty_scene, change):
    water, boat = add_water(), launch()
    bake(boat)
    empty_scene.frame_set(7)
    assert not stale_wakes(empty_scene)
    CHANGES[change](water, boat)
    assert len(stale_wakes(empty_scene)) == 1


def test_edits_to_the_water_and_its_material_show_under_a_wake():
    water = add_water()
    bake(launch())
    water.data.materials.append(material := glowing(1))
    for _ in range(2):
        shown = water.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert (len(shown.data.vertices) > 1000, shown.data.materials[0].original) == (True, material)
    water.data.vertices[0].co.x = -120
    assert shown_vertices(water)[:, 0].min() == -120


@pytest.mark.slow
def test_a_cancelled_bake_leaves_the_last_one(empty_scene):
    water, boat = add_water(), launch()
    bake(boat)
    before = heights(water, 5), census(), len(bpy.data.images)
    boat.water_wake.strength = 2

    def steps():
        with editing():
            yield from WakeBake([boat]).run()

    for stage in ("Reading the animation", "Making wakes", "Storing the wake"):
        running = steps()
        next(progress for progress in running if progress.text == stage and progress.fraction > 0.5)
        running.close()
        assert (empty_scene.frame_current, census(), len(bpy.data.images)) == (5, *before[1:])
        assert np.array_equal(shown_vertices(water), before[0])


def test_a_pier_in_a_current_leaves_foam_downstream_only():
    water = add_water(flow=(2, 0))
    select(pier := add_object("Pier", box((1, 1, 6))))
    bpy.ops.water.mark_ground()
    bake(pier)
    mesh = world_mesh(water, ["foam"])
    x, foam = mesh.positions[:, 0], mesh.attributes["foam"]
    assert foam[x > 1.2].max() > 0.2
    assert foam[x < -1.2].max(initial=0) < 0.01


def test_a_dropped_rock_throws_drops_that_fly_and_vanish(empty_scene):
    add_water(depth=4.0)
    select(rock := add_boat((0, 0, 3), (0.6, 0.6, 0.6), density=2500))
    empty_scene.frame_end = 30
    bpy.ops.water.bake_floating()
    bake(rock)

    def drops(frame):
        empty_scene.frame_set(frame)
        for instance in bpy.context.evaluated_depsgraph_get().object_instances:
            if instance.object.type == "POINTCLOUD":
                return np.array([(point.co.z, point.radius) for point in instance.object.data.points]).T
        return None

    before, flying, after = map(drops, (5, 12, 30))
    assert before.shape == flying.shape
    assert (before[1].max(), after[1].max()) == (0, 0)
    assert flying[0, flying[1] > 0].max() > 0.4
    bpy.ops.water.clear(what="WAKES")
    assert len(empty_scene.objects) == 2


@pytest.mark.slow
def test_scrubbing_keeps_only_a_few_pictures_in_memory(empty_scene):
    empty_scene.frame_end = 3 * FRAMES_KEPT
    add_water()
    bake(launch())
    held = []
    for frame in range(1, 3 * FRAMES_KEPT):
        empty_scene.frame_set(frame)
        held.append(sum(image.has_data for image in bpy.data.images))
    assert 2 < max(held) <= FRAMES_KEPT + 2


def test_the_estimate_comes_first_and_what_cannot_be_baked_gets_a_message(empty_scene):
    add_water()
    boat, flat, dry = launch(), add_object("Leaf", sheet((0, 0), (1, 1), -0.1)), launch(z=9)
    guess = WakeBake([boat]).estimate()
    assert (guess.wakes, 0 < guess.seconds < 60, 0.1 < guess.megabytes < 5) == (1, True, True)
    for obj, message in ((flat, "Leaf: it is flat"), (dry, "never touches water")):
        with pytest.raises(RuntimeError, match=message):
            bake(obj)
    empty_scene.water_wakes.resolution, empty_scene.frame_end = 2048, 400
    key_places(boat, {400: (90, 0, 0.2)})
    with pytest.raises(RuntimeError, match="312 frames at most; shorten"):
        bake(boat)
    assert not bpy.data.images
