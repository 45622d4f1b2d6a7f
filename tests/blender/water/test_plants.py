"""The scatter: our own plants, the artist's collection, and the games' grass."""

import json

import bpy
import numpy as np
import pytest
from builders.creation_grass import grass
from support.creation import CELL
from support.meadow import GRASS, write_meadow
from support.rendering import camera_towards, link, square
from support.scene import as_user, census, helpers, reopen, select

from water_import.blender import ImportOptions, import_water, query_water
from water_import.blender.bodies.drawn.terrain import grid_mesh
from water_import.blender.data.compat import get_modifier_input, set_modifier_input
from water_import.blender.data.meshes import write_attribute
from water_import.blender.upkeep import catch_up
from water_import.cli import main

SLOPE = 0.1


def places(name=""):
    """Of the instances of the plants that have this in their name."""
    owners = {obj for obj in helpers("plants") if name in obj.name}
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    found = [
        i.matrix_world.translation[:] for i in instances if i.is_instance and i.parent.original in owners
    ]
    return np.reshape(found, (-1, 3))


def as_set(points):
    return set(map(tuple, points.round(3).tolist()))


def modifier(name):
    return next(obj for obj in helpers("plants") if name in obj.name).modifiers[0]


@pytest.fixture
def bank(operators):
    """The artist's own ground, 60 m wide, which rises eastwards out of their own water at x = 0."""
    ground = link("Bank", grid_mesh("Bank", 60, np.tile(np.linspace(-30, 30, 31) * SLOPE, (31, 1))))
    select(square("Pond", side=80))
    operators.water.apply_look(look="Mountain Lake")
    camera_towards((0, 0, 2), (0, 1, 0))
    select(ground)
    return ground


def test_each_kind_stands_on_the_ground_at_its_own_height_above_the_water(bank):
    bpy.ops.water.scatter()
    for name, lowest, highest in (("Grass", 0.08, 3), ("Reeds", -0.5, 0.2), ("Pebbles", -0.7, 0.9)):
        x, _, z = places(name).T
        assert len(z) > 100
        assert lowest - 1e-3 < z.min() < z.max() < highest + 1e-3
        np.testing.assert_allclose(z, x * SLOPE, atol=1e-3)
    bpy.data.objects["Pond"].location.z = 1
    catch_up(bpy.context.scene)
    assert 0.5 < np.median(places("Reeds")[:, 2]) < 1.2


def test_nothing_grows_on_a_cliff_on_snow_or_where_a_vertex_group_forbids_it(bank):
    x, y, z = np.array([vertex.co for vertex in bank.data.vertices]).T
    write_attribute(bank.data, "ground_color", np.where(y[:, None] > 9, 0.8, [0.06, 0.1, 0.03, 1]))
    bank.data.vertices.foreach_set("co", np.column_stack([x, y, z + (x - 20).clip(0) * 2]).ravel())
    bank.vertex_groups.new(name="Grass").add(np.flatnonzero(y > -11).tolist(), 1, "REPLACE")
    bpy.ops.water.scatter()
    x, y, _ = places("Grass").T
    assert 19 < x.max() <= 20
    assert (-12 < y.min() < -9) & (7 < y.max() < 10)
    assert places()[:, 1].max() < 10


def test_they_thin_with_distance_and_keep_their_places_when_the_camera_moves(bank):
    camera = bpy.context.scene.camera
    camera.location = (20, -25, 3)
    bpy.ops.water.scatter()
    set_modifier_input(modifier("Grass"), "Patches", 0.0)

    def around(points, y):
        return points[(abs(points[:, :2] - (20, y)) < 4).all(axis=1)]

    before = places("Grass")
    assert len(around(before, -25)) == pytest.approx(4 * 64, rel=0.1)
    assert len(around(before, 20)) == pytest.approx(4 * 64 / (1 + (45 / 20) ** 2), rel=0.3)
    camera.location.y = 20
    bpy.context.view_layer.update()
    after = places("Grass")
    assert len(around(after, 20)) > 4 * len(around(before, 20))
    assert as_set(around(before, 20)) <= as_set(after)


def test_a_moving_camera_has_them_along_its_path_and_no_frame_strews_them_again(bank):
    scene, camera = bpy.context.scene, bpy.context.scene.camera
    for frame, y in ((250, 25), (1, -25)):
        camera.location = (20, y, 3)
        camera.keyframe_insert("location", frame=frame)
    bpy.ops.water.scatter()
    assert (len(bpy.data.scenes), scene.frame_current, camera.location.y) == (1, 1, -25)
    first = places("Grass")
    counts = [(abs(first[:, :2] - (20, y)) < 4).all(axis=1).sum() for y in (-25, 0, 25)]
    assert min(counts) > 100
    updated = []

    def note(_, depsgraph):
        updated.extend(update.id.name for update in depsgraph.updates)

    bpy.app.handlers.frame_change_post.append(note)
    scene.frame_set(120)
    bpy.app.handlers.frame_change_post.remove(note)
    assert "Camera" in updated
    assert not {obj.name for obj in helpers("plants")}.intersection(updated)
    assert as_set(places("Grass")) == as_set(first)


def test_they_follow_a_lake_that_is_edited_and_are_no_solid(operators):
    operators.water.add_terrain(size=100, height=3, cells=80)
    operators.water.add_lake(radius=15)
    curve, probes = bpy.context.object, np.mgrid[-20:21, -20:21, -1:0].reshape(3, -1).T.astype(float)
    depths = query_water(probes, depth=True).depth
    operators.water.scatter()
    np.testing.assert_array_equal(query_water(probes, depth=True).depth, depths)
    before = np.hypot(*places("Reeds")[:, :2].T).mean()
    for point in curve.data.splines[0].bezier_points:
        point.co.xy, point.handle_left.xy, point.handle_right.xy = (
            one.xy * 1.6 for one in (point.co, point.handle_left, point.handle_right)
        )
    assert np.hypot(*places("Reeds")[:, :2].T).mean() > before * 1.3
    assert not query_water(places("Grass")).inside.any()


def test_the_artists_collection_keeps_its_sizes_and_a_wrong_one_is_refused(bank):
    ferns = bpy.data.collections.new("Ferns")
    with pytest.raises(RuntimeError, match=r"Ferns.*nothing"):
        bpy.ops.water.scatter(collection="Ferns")
    with pytest.raises(RuntimeError, match="no collection named"):
        bpy.ops.water.scatter(collection="Firs")
    ferns.objects.link(fern := square("Fern", z=50, side=0.2))
    fern.scale = (3, 3, 3)
    ferns.objects.link(bank)
    with pytest.raises(RuntimeError, match="holds Bank"):
        bpy.ops.water.scatter(collection="Ferns")
    ferns.objects.unlink(bank)
    bpy.context.view_layer.update()
    for _ in range(2):
        bpy.ops.water.scatter(collection="Ferns")
    assert len(helpers("plants")) == 1
    x, _, z = places().T
    np.testing.assert_allclose(z, x * SLOPE, atol=1e-3)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    assert 2 < np.median([one.matrix_world.to_scale().x for one in instances if one.is_instance]) < 3.5


def test_again_adds_nothing_and_removing_spares_what_the_artist_changed(bank, tmp_path):
    bpy.ops.water.scatter()
    set_modifier_input(modifier("Reeds"), "Highest", 1.0)
    modifier("Pebbles").id_data.data.vertices[0].co.z += 0.1
    before, count = census(), len(places("Grass"))
    bpy.ops.water.scatter(amount=0.5)
    assert census() == before
    assert len(places("Grass")) == pytest.approx(count / 2, rel=0.1)
    bpy.ops.water.remove_plants()
    reopen(tmp_path / "plants.blend")
    assert {obj.name for obj in helpers("plants")} == {"Bank Reeds", "Bank Pebbles"}
    assert places("Reeds")[:, 2].max() > 0.8


def test_they_go_with_their_ground_and_come_back_with_an_undo(bank):
    bpy.ops.ed.undo_push()
    as_user(bpy.ops.water.scatter)
    count = len(places())
    as_user(bpy.ops.object.delete)
    assert not len(places())
    bpy.ops.ed.undo()
    assert len(places()) == count > 0
    bpy.ops.ed.undo()
    assert not helpers("plants")


@pytest.mark.parametrize("scale", [1, 10])
def test_a_games_grass_grows_by_its_rule_at_any_scale(tmp_path, scale):
    camera_towards(np.array((0.75, 0.75, 0.05)) * CELL * scale, (0, 1, 0))
    path = write_meadow(tmp_path, grass(GRASS, "Tall"), grass(GRASS + 1, "Weed", rule=2, distance=70))
    import_water(path, ImportOptions(horizon=False, sky=False, scale=scale))
    tall, weed = places("Tall") / scale, places("Weed") / scale
    assert tall[:, 2].min() > -0.02
    assert -1.2 < weed[:, 2].max() < -0.98
    assert min(tall[:, 1].min(), weed[:, 1].min()) > CELL * 0.4
    # Half of the bins of 70 units, which is a metre, have one.
    assert (abs(tall[:, :2] - CELL * 0.75) < 5).all(axis=1).sum() == pytest.approx(50, rel=0.2)


def test_importing_again_follows_the_game_and_keeps_the_artists_amount(tmp_path):
    options = ImportOptions(horizon=False, sky=False)
    import_water(write_meadow(tmp_path, grass(GRASS, "Tall"), grass(GRASS + 1, "Short")), options)
    set_modifier_input(modifier("Tall"), "Amount", 2.0)
    import_water(write_meadow(tmp_path, grass(GRASS, "Tall", percent=25), cells=2), options)
    assert [obj.name for obj in helpers("plants")] == ["Tall"]
    values = [get_modifier_input(modifier("Tall"), name) for name in ("Amount", "Density")]
    assert values == pytest.approx([2, 0.25], rel=0.01)
    assert places()[:, 1].max() > CELL * 1.5


def test_an_export_has_them_only_when_asked(tmp_path):
    source = write_meadow(tmp_path, grass(GRASS, "Tall"))

    def exported(name, *flags):
        path = tmp_path / f"{name}.glb"
        assert main(["convert", str(source), "-o", str(path), "--add-plants", "--no-horizon", *flags]) == 0
        data = path.read_bytes()
        scene = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
        return {material["name"].partition(".")[0] for material in scene["materials"]}, len(scene["nodes"])

    (plain, few), (planted, many) = exported("plain"), exported("planted", "--include", "plants")
    assert "Pebbles" in planted - plain
    assert few < 10 < many
