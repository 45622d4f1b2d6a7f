import bpy
import numpy as np
import pytest
from builders.afloat import add_water
from builders.waters import sheet
from support.edits import lake_from_curve
from support.lakes import area, circle, lake, terrain, value_at
from support.rendering import camera_above, plain_world, render, set_inputs
from support.rivers import carried, hits, river, value
from support.scene import as_user, census, select

from water_import.blender import query_water
from water_import.blender.bodies.lake.authoring import new_shore
from water_import.blender.bodies.looks import apply_look
from water_import.blender.bodies.river.joining import joined_water
from water_import.blender.upkeep import catch_up
from water_import.model.lake import NATURAL, Spline

INTO_LAKE = [(-70, 0, 1.2), (-15, 0, 0.4)]


def grid(centre, radius):
    steps = np.linspace(-radius, radius, 81)
    return np.stack(np.meshgrid(steps, steps), axis=2).reshape(-1, 2) + centre


def assert_one_surface(surfaces, plan, wet):
    """No ray meets water twice, and each of the `wet` ones meets it."""
    counts = np.bincount(
        np.concatenate([hits(surface, plan)[0] for surface in surfaces]), minlength=len(plan)
    )
    assert counts.max() == 1
    assert counts[wet].min() == 1


def steps_at_seam(first, second, path, *attributes):
    """The height and the attributes of the two surfaces, where a dense path passes from one to the other."""
    one, other = hits(first, path, *attributes), hits(second, path, *attributes)
    (i,), (j,) = np.nonzero(abs(one[0][:, None] - other[0]) == 1)
    return [np.abs(mine[i] - theirs[j]).max() for mine, theirs in zip(one[1:], other[1:], strict=True)]


def along_x(start, end, y=0.3):
    return np.column_stack([x := np.arange(start, end, 0.004), np.full_like(x, y)])


def pond(on=(), **basin):
    return lake(circle(30, count=90), on=on, level=0, settings=NATURAL, **basin)


@pytest.mark.parametrize(("aside", "dilation"), [(0, 40.96), (20, 0)], ids=["square on", "oblique"])
def test_a_river_runs_into_a_lake_without_a_gap_a_double_surface_or_a_step(aside, dilation):
    ground = terrain(lambda x, y: 0.8 - x / 60)
    still = pond([ground], dilation=dilation)
    water = river([(-70, aside, 1.2), (-10, aside, 0.4)], on=[ground])
    assert joined_water(water) == [still.surface]
    plan = grid((-28, aside), 14)
    wet = (np.hypot(*plan.T) < 29.5) | ((abs(plan[:, 1] - aside) < 4) & (plan[:, 0] < -10))
    assert_one_surface([water.surface, still.surface], plan, wet)
    level, flow, depth = steps_at_seam(
        water.surface, still.surface, along_x(-40, 0, aside + 0.3), "flow", "depth"
    )
    assert level < 1e-3
    assert flow < 0.06
    assert depth < 0.3
    assert np.diff(water.line().points[:, 2]).max() < 1e-5
    assert abs(np.diff(water.line().points[:, 2])).max() < 0.06
    # The lake's beach does not dam the river, and the river's berm does not stand in the lake.
    assert (hits(ground, along_x(-45, 0, aside)[::100])[1] < hits(ground, [(-45, aside + 5.5)])[1] - 1).all()
    assert value_at(ground, -10, aside - 5) < -4
    assert query_water(plan[wet] @ np.eye(2, 3)).inside.all()


def test_the_current_spreads_into_the_lake_and_the_order_of_carving_does_not_matter():
    ground = terrain(1.0)
    water = river(INTO_LAKE, on=[ground])
    still = pond([ground])
    assert [value_at(ground, x, 0) for x in (-33, -10)] == pytest.approx([-1.5, -5], abs=0.05)
    seam = water.line().points[water.line().points[:, 2] < 1e-4, 0].min()
    speeds = [value(still.surface, seam + x, 0, "flow")[0] for x in (16, 32)]
    assert speeds == pytest.approx([1.28, 1.28 * (16 / 32) ** 0.5], rel=0.04)
    assert abs(value(still.surface, 0, 25, "flow")).max() < 0.01


def test_one_river_runs_through_a_lake_and_follows_its_level():
    still, water = pond(), river([(-70, 0, 1), (0, 0, 0), (70, 0, -1.5)])
    plan = grid((0, 0), 45)
    assert_one_surface([water.surface, still.surface], plan, abs(plan[:, 1]) < 4)
    for level in (0, 0.4):
        still.handle.location.z = level
        assert value(water.surface, -31, 0) == pytest.approx(level, abs=1e-3)
        assert value(water.surface, 31, 0) == pytest.approx(level, abs=1e-3)
    assert max(steps_at_seam(water.surface, still.surface, along_x(0, 40), "depth")) < 0.05
    assert value(water.surface, 65, 0) == pytest.approx(-1.5 * 65 / 70, abs=0.02)


def test_no_face_of_a_lake_goes_missing_wherever_a_river_through_it_ends():
    still, water = pond(), river([(-70, 0, 1), (0, 0, 0), (70, 0, -1.5)])
    first, _, last = water.handle.data.splines[0].bezier_points
    plan = np.mgrid[-45:45:0.3, -4:4:0.3].reshape(2, -1).T
    for end in np.arange(50, 75, 0.8):
        first.co.x, last.co.x = -end, end
        assert_one_surface([water.surface, still.surface], plan, np.ones(len(plan), bool))
        mesh = still.surface.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        # Euler's formula gives 1 for a disc, and one less for each hole.
        assert len(mesh.vertices) - len(mesh.edges) + len(mesh.polygons) == 1, end


def test_below_a_confluence_a_river_carries_both():
    ground = terrain(lambda x, y: 1.3 - x / 100 + abs(y) / 100)
    main = river([(-70, 0, 1.7), (75, 0, 0.25)], on=[ground], cell=0.5)
    side = river([(-60, 40, 2), (-30, 1, 1.5)], width=4, depth=1, speed=2, on=[ground], name="Side")
    river([(-75, 20, 2.3), (-48, 24, 2)], width=2, depth=0.75, speed=1, on=[ground], name="Brook")
    assert carried(main.surface, -60) == pytest.approx(10.24, rel=0.03)
    assert carried(main.surface, 40) == pytest.approx(10.24 + 16 / 3 + 1, rel=0.03)
    plan = grid((-32, 3), 10)
    off_side = abs((plan - (-30, 1)) @ (39, 30)) / np.hypot(39, 30)
    assert_one_surface(
        [main.surface, side.surface], plan, (abs(plan[:, 1]) < 4) | ((off_side < 2) & (plan[:, 1] > 0))
    )
    path = np.linspace((-39, 12.7), (-27, -2.9), 5000)
    level, flow = steps_at_seam(side.surface, main.surface, path, "flow")
    assert level < 1e-3
    assert flow < 0.1
    assert hits(ground, path[::50])[1].max() < 0.8


@pytest.mark.parametrize("has_depth", [True, False])
def test_a_games_sheet_is_split_reversibly_where_it_runs_on_under_the_river(operators, has_depth):
    positions, triangles = sheet((-100, -60), (60, 60), cells=(8, 3))
    sea = add_water((positions, triangles), "Sea", depth=(positions[:, 0] + 30) / 10 if has_depth else None)
    water = river([(-90, 0, 3), (-30, 0, -0.1), (0, 0, -0.5)])
    assert joined_water(water) == [sea]
    plan = grid((-30, 0), 20)
    assert_one_surface([water.surface, sea], plan, np.ones(len(plan), bool))
    assert max(steps_at_seam(water.surface, sea, along_x(-45, 0), "depth")) < 0.02
    assert steps_at_seam(water.surface, sea, along_x(-45, 0))[0] < 1e-3
    assert value(water.surface, -85, 0) > 2.5
    select(water.handle)
    operators.water.remove_lake()
    assert not sea.modifiers
    assert area(sea) == pytest.approx(160 * 120)


def test_the_waves_of_both_die_away_towards_the_seam(operators):
    still, water = pond(cell=1.0), river(INTO_LAKE)
    for body in (still, water):
        select(body.surface)
        operators.water.add_waves(preset="LAKE")
    bpy.context.scene.frame_set(30)
    assert steps_at_seam(water.surface, still.surface, along_x(-35, -15))[0] < 1e-3
    for surface, path in ((still.surface, along_x(-24, 25)[::50]), (water.surface, along_x(-70, -31)[::50])):
        number, shown = hits(surface, path)
        assert query_water(path[number] @ np.eye(2, 3)).location[:, 2] == pytest.approx(shown, abs=0.01)
        assert np.diff(shown).max() > 0.004


@pytest.mark.parametrize(("height", "joins"), [(9, True), (11, False), (-11, False)])
def test_a_river_that_ends_far_above_or_below_a_lake_does_not_join_it(height, joins):
    still, water = pond(), river([(-70, 0, height + 0.5), (-15, 0, height)])
    assert joined_water(water) == [still.surface] * joins


def test_a_river_that_passes_over_a_lake_as_on_a_bridge_does_not_join_it():
    pond()
    water = river([(-70, 0, 3.5), (70, 0, 3)])
    assert (joined_water(water), value(water.surface, 0, 0)) == ([], pytest.approx(3.25, abs=0.01))


def test_a_river_carries_the_tributaries_of_its_tributaries():
    main = river([(-70, 0, 1), (75, 0, 0.25)], cell=0.5)
    river([(-30, 70, 2), (-30, 1, 1)], width=3, depth=1, speed=1, name="Side")
    river([(-70, 40, 2.3), (-30.5, 40, 1.7)], width=3, depth=1, speed=3, name="Brook")
    assert carried(main.surface, 40) == pytest.approx(10.24 + 2 + 6, rel=0.03)


@pytest.mark.parametrize("converted", ["Lake", "River"])
def test_a_seam_stays_whole_when_either_side_is_converted_to_a_mesh(operators, converted):
    still, water = pond(), river(INTO_LAKE)
    before = [area(body.surface) for body in (still, water)]
    select(bpy.data.objects[converted])
    operators.object.convert(target="MESH")
    catch_up(bpy.context.scene)
    assert [area(body.surface) for body in (still, water)] == pytest.approx(before, rel=1e-4)
    plan = grid((-28, 0), 14)
    assert_one_surface([water.surface, still.surface], plan, abs(plan[:, 1]) < 4)


def test_a_new_look_and_a_new_join_leave_the_artists_other_materials(operators):
    water = river(INTO_LAKE)
    slots, (spray, spare) = water.surface.data.materials, map(bpy.data.materials.new, ("Spray", "Spare"))
    slots[1] = spray
    slots.append(spare)
    select(pond().surface)
    operators.water.apply_look(look="Mountain Lake")
    select(water.surface)
    operators.water.apply_look(look="Mountain Lake")
    assert list(water.surface.data.materials) == [bpy.data.materials["Mountain Lake"], spray, spare]


def test_a_join_is_undone_when_the_two_part():
    still, water = pond(), river(INTO_LAKE)
    water.handle.location.y = 80
    catch_up(bpy.context.scene)
    assert (joined_water(water), len(still.surface.modifiers)) == ([], 1)
    assert value(water.surface, -15, 80) == pytest.approx(0.4, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("look", ["Mountain Lake", "Swamp"])
def test_the_colour_has_no_step_at_the_seam(look):
    ground = terrain(0.5, size=120, cells=120)
    shore = new_shore("Lake", [Spline(circle(30, count=90))], bpy.context.scene.collection, np.eye(4))
    still, water = lake_from_curve(shore, [ground]), river([(-55, 0, 0.1), (-15, 0, 0)], on=[ground])
    apply_look([still.surface], look)
    catch_up(bpy.context.scene)
    # The join's own material follows these.
    for body in (still, water):
        set_inputs(body.surface.data.materials[0], {"Ripple Strength": 0.0, "Tint": (1.0, 0.7, 1.0, 1.0)})
    path = along_x(-40, 0, 0.3)
    seam = path[hits(water.surface, path)[0].max(), 0]
    plain_world()
    camera_above(seam, 0.3, width=0.1)
    pixels = render(size=8, samples=512)
    before, after = pixels[:, :3].mean(axis=(0, 1)), pixels[:, 5:].mean(axis=(0, 1))
    assert abs(before - after).max() < 0.02 * before.max()
    camera_above(-52, 0.3, width=0.1)
    assert abs(render().mean(axis=(0, 1)) - before).max() > 0.2 * before.max()


def test_undo_takes_back_a_join_that_the_handler_made(operators):
    pond()
    water = river(INTO_LAKE)
    water.handle.location.y = 80
    catch_up(bpy.context.scene)
    select(water.handle)
    operators.ed.undo_push()
    operators.ed.undo_push()
    before = census()
    as_user(operators.object.location_clear)
    catch_up(bpy.context.scene)
    assert len(bpy.data.objects["Lake"].modifiers) == 2
    operators.ed.undo()
    catch_up(bpy.context.scene)
    assert census() == before
    assert len(bpy.data.objects["Lake"].modifiers) == 1
    operators.ed.redo()
    catch_up(bpy.context.scene)
    assert value(bpy.data.objects["River"], -31, 0) == pytest.approx(0, abs=1e-3)
