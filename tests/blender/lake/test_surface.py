import bpy
import numpy as np
import pytest
from support.edits import add_exclusion, lake_from_curve
from support.lakes import BOW_TIE, LEVEL, U_SHAPE, area, circle, lake, mesh_of, square, terrain, value_at

from water_import.blender.bodies.drawn.terrain import set_terrains
from water_import.blender.bodies.lake import Lake
from water_import.blender.bodies.lake.exact import dilated, exact_surface, filled
from water_import.blender.upkeep import catch_up
from water_import.blender.water.scene import exclusion_volumes
from water_import.geometry.rings import cross, distance_to, segments_of, signed_area
from water_import.model import WaterError
from water_import.model.lake import NATURAL


def upward_areas(mesh):
    a, b, c = (mesh.positions[mesh.triangles[:, corner], :2].astype(float) for corner in range(3))
    return cross(b - a, c - a) / 2


def test_two_points_build_nothing():
    ground = terrain(cells=20)
    water = lake([(0, 0), (10, 0)], on=[ground])
    assert len(mesh_of(water.surface).triangles) == 0
    assert water.rings() == []
    assert (mesh_of(ground).positions[:, 2] == LEVEL).all()
    assert not mesh_of(ground, "mud").attributes.get("mud", np.zeros(1)).any()
    with pytest.raises(WaterError, match="three points"):
        water.valid_rings()


def test_a_bow_tie_reports_and_marks_its_crossing():
    water = lake(BOW_TIE)
    assert water.crossings().tolist() == [[5, 5]]
    with pytest.raises(WaterError, match=r"crosses itself at \(5, 5\)"):
        water.valid_rings()
    # The sign's ring has 4% of the shore's diagonal for its radius.
    from_crossing = np.hypot(*(mesh_of(water.handle).positions[:, :2] - 5).T)
    assert np.isclose(from_crossing, 0.04 * np.hypot(10, 10), atol=1e-4).sum() >= 24


def test_a_sound_shore_carries_no_sign():
    assert len(mesh_of(lake(square(100), square(20)).handle).positions) == 8


@pytest.mark.parametrize("add", ["primitive_bezier_circle_add", "primitive_nurbs_circle_add"])
def test_any_closed_curve_is_flattened_to_a_tenth_of_a_metre(add):
    getattr(bpy.ops.curve, add)(radius=1, location=(7, 0, LEVEL))
    curve = bpy.context.object
    curve.scale = (50, 50, 50)
    curve.data.splines[0].resolution_u = 256
    true_ring = lake_from_curve(curve).rings()[0]
    curve.data.splines[0].resolution_u = 2
    ring = Lake.of(curve).rings()[0]
    assert 0.005 < distance_to(true_ring, segments_of([ring])).max() <= 0.1


def test_the_heights_of_points_and_their_direction_do_not_matter():
    water = lake(square(100)[::-1], dilation=0)
    water.handle.data.dimensions = "3D"
    water.handle.data.splines[0].points[1].co.z = 30
    mesh = mesh_of(water.surface)
    assert (mesh.positions[:, 2] == LEVEL).all()
    assert upward_areas(mesh).sum() == pytest.approx(10_000)
    assert signed_area(water.rings()[0]) == pytest.approx(10_000)


@pytest.mark.parametrize(
    ("rings", "dilation", "expected"),
    [
        ([square(100), square(20)], 0, 9_600),
        ([square(100), square(20), square(20, (10, 10))], 0, 9_300),
        ([square(100), square(20, (50, 0))], 0, 9_800),
        ([circle()], 40.96, 15_605.6),
        ([square(100)], 40.96, 19_509.7),
    ],
)
def test_areas_on_the_exact_and_the_live_path(rings, dilation, expected):
    water = lake(*rings, dilation=dilation)
    assert area(exact_surface(water.rings(), dilation / 2)) == pytest.approx(expected, rel=5e-4)
    live = upward_areas(mesh_of(water.surface))
    assert live.sum() == pytest.approx(expected, rel=0.01)
    assert live.min() > -0.02


def test_a_dilated_u_closes_its_mouth_around_one_hole():
    areas = sorted(map(signed_area, dilated([U_SHAPE], 20.48)))
    assert len(areas) == 2
    assert areas[0] < 0 < areas[1]


def test_an_island_narrower_than_the_skirt_is_covered():
    assert len(dilated([square(100), square(20)[::-1]], 20.48)) == 1


def test_the_exact_fill_is_delaunay_within_its_constraints():
    points, triangles = filled(segments_of([np.array([(0, 0), (10, -1), (20, 0), (10, 1)], float)]))
    assert all({(10, -1), (10, 1)} <= set(map(tuple, points[triangle])) for triangle in triangles)


def test_the_attributes_that_materials_read():
    water = lake(circle())
    mesh = mesh_of(water.surface, "shore_distance", "depth", "depth_known", "fade", "flow", "Color")
    inside = 50 - np.hypot(*mesh.positions[:, :2].T)
    assert mesh.attributes["shore_distance"] == pytest.approx(inside, abs=0.003)
    assert mesh.attributes["fade"] == pytest.approx(np.clip(-inside / 20.48, 0, 1), abs=1e-3)
    assert mesh.attributes["Color"][:, 3] == pytest.approx(1 - mesh.attributes["fade"])
    assert mesh.attributes["depth"][inside > 5.2] == pytest.approx(5)
    assert (mesh.attributes["depth"][inside < -0.01] < 0).all()
    assert (mesh.attributes["depth_known"] == 1).all()
    assert not mesh.attributes["flow"].any()
    data = water.surface.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    corner = data.loops[0].vertex_index
    assert data.uv_layers["UVMap"].uv[0].vector[:] == pytest.approx(
        mesh.positions[corner, :2] / 100 + 0.5, abs=1e-5
    )


@pytest.mark.parametrize("kind", ["small", "grid", "turned grid", "irregular", "second of two"])
def test_depth_is_measured_on_any_terrain(kind):
    ground = terrain(lambda x, y: x / 10 - y / 20 - 9, size=240, cells=4 if kind == "small" else 90)
    if kind == "irregular":
        ground.data.vertices[0].co = (-150, -140, -17)
    turn = 0.5 * (kind == "turned grid")
    ground.rotation_euler.z = turn
    water = lake(circle())
    far = terrain(size=10, cells=2)
    far.location.x = 1000
    set_terrains(water, [far, ground] if kind == "second of two" else [ground])
    mesh = mesh_of(water.surface, "depth")
    x, y, _ = mesh.positions.T
    x, y = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    assert mesh.attributes["depth"] == pytest.approx(LEVEL + 9 - x / 10 + y / 20, abs=2e-3)


def test_the_skirt_does_not_hang_over_ground_that_falls_away():
    water = lake(circle(), on=[terrain(LEVEL - 10)], settings=NATURAL)
    mesh = mesh_of(water.surface, "depth", "shore_distance")
    assert not ((mesh.attributes["shore_distance"] < -1) & (mesh.attributes["depth"] > 0)).any()
    assert area(mesh) > np.pi * 51**2
    water.bank_inputs.change(z_offset=-1.0)
    assert area(water.surface) == pytest.approx(15_605.6, rel=0.01)


def test_moving_a_point_or_the_lake_updates_surface_and_basin():
    ground = terrain()
    water = lake(square(40), on=[ground], dilation=0)
    assert value_at(ground, 30, 30) == LEVEL
    water.handle.data.splines[0].points[2].co.xy = (60, 60)
    assert area(water.surface) == pytest.approx(3200, rel=0.01)
    assert value_at(ground, 30, 30) == pytest.approx(LEVEL - 5)
    water.handle.location = (-60, 0, 1)
    water.handle.scale = (1, 0.5, 3)
    assert area(water.surface) == pytest.approx(1600, rel=0.01)
    assert mesh_of(water.surface).positions[:, 2] == pytest.approx(1)
    assert value_at(ground, -60, 0) == pytest.approx(-4)


def shown_materials(water):
    data = water.surface.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return {data.materials[face.material_index].name for face in data.polygons}


def test_the_surface_shows_the_material_in_its_slot():
    water = lake(square(10))
    water.surface.active_material = bpy.data.materials.new("Mine")
    assert shown_materials(water) == {"Mine"}


@pytest.mark.parametrize(("priority", "winner"), [(0, "A"), (1, "B"), (-1, "A")])
def test_of_two_overlapping_squares_the_winner_has_the_shared_part(priority, winner):
    b = lake(square(100, (50, 0)), name="B", dilation=0, priority=priority, level=LEVEL + 0.005)
    a = lake(square(100), name="A", dilation=0)
    assert {water.name: area(water.surface) for water in (a, b)} == pytest.approx(
        {"A": 5000, "B": 5000} | {winner: 10_000}
    )
    assert shown_materials(a if winner == "A" else b) == {winner}
    assert min((a, b), key=lambda body: body.precedence).name == winner
    assert b.priority == priority


def test_a_tie_follows_a_new_name_and_other_levels_do_not_cut():
    a, b = lake(square(100), name="A", dilation=0), lake(square(100, (50, 0)), name="B", dilation=0)
    a.surface.name = "C"
    catch_up(bpy.context.scene)
    assert (area(a.surface), area(b.surface)) == pytest.approx((5000, 10_000))
    b.handle.location.z += 0.02
    assert area(a.surface) == pytest.approx(10_000)


@pytest.mark.parametrize("shape", [square(100), circle()])
def test_dilated_lakes_cover_their_union_once(shape):
    lakes = [lake(shape, name="A"), lake(shape + np.array([50, 0]), name="B")]
    union = sum(map(signed_area, dilated([shape, shape + np.array([50, 0])], 20.48)))
    assert sum(area(water.surface) for water in lakes) == pytest.approx(union, rel=0.005)
    assert value_at(lakes[1].surface, 60, 0, "fade") == 0


def test_an_exclusion_volume_cuts_exactly_its_section(empty_scene):
    water = lake(square(100), dilation=0)
    dock = add_exclusion(empty_scene, (3.3, 1.1, LEVEL), (7, 1.5, 0.5))
    add_exclusion(empty_scene, (-20, 0, LEVEL + 5), (8, 8, 8))
    add_exclusion(empty_scene, (500, 0, LEVEL), (8, 8, 8))
    assert dock in exclusion_volumes(empty_scene)
    mesh = mesh_of(water.surface, "depth")
    assert upward_areas(mesh).sum() == pytest.approx(10_000 - 10.5, abs=0.01)
    assert mesh.positions[:, 2] == pytest.approx(LEVEL)
    assert mesh.attributes["depth"][np.hypot(*mesh.positions[:, :2].T) < 20] == pytest.approx(5)
    water.water_inputs.change(cut_exclusions=False)
    assert area(water.surface) == pytest.approx(10_000)


def test_lengths_follow_the_scenes_unit_scale(empty_scene):
    empty_scene.unit_settings.scale_length = 0.01
    ground = terrain(0, size=16_000)
    water = lake(circle(5000), on=[ground], level=0)
    assert value_at(ground, 0, 0) == pytest.approx(-500)
    assert value_at(ground, 0, 0, "above_water") == pytest.approx(-5)
    assert area(water.surface) == pytest.approx(15_605.6e4, rel=0.01)
    assert value_at(water.surface, 0, 0, "depth") == pytest.approx(5)
    assert water.basin.depth == pytest.approx(5)
