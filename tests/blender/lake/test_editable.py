from pathlib import Path

import bpy
import numpy as np
import pytest
from builders.unreal import actor, level, spline_line
from support.edits import make_editable, paste_lakes
from support.lakes import LEVEL, area, circle, heights, mesh_of, square, terrain

import water_import
from water_import.blender import ImportOptions, import_water
from water_import.blender.bodies.drawn.terrain import carve
from water_import.blender.bodies.lake import lakes_in
from water_import.blender.bodies.lake.exact import filled
from water_import.blender.data.meshes import build_mesh
from water_import.blender.materials import look_node, material_for
from water_import.geometry.rings import distance_to, segments_of, signed_area
from water_import.model import Mesh, Report, Texture, WaterError
from water_import.model.looks.presets import DEFAULT_LOOK
from water_import.model.looks.riders_republic import LakeLook


def imported(*rings, slope=0.0, height=LEVEL, look=DEFAULT_LOOK):
    """Unwelded triangles, as games store them."""
    points, triangles = filled(segments_of(rings))
    corners = points[triangles].reshape(-1, 2)
    mesh = Mesh(np.column_stack([corners, corners[:, 0] * slope]), np.arange(len(corners)).reshape(-1, 3))
    obj = bpy.data.objects.new("Sheet", build_mesh("Sheet", mesh))
    obj.location.z, obj["water_kind"] = height, "lake"
    obj.data.materials.append(material_for(look))
    bpy.context.scene.collection.objects.link(obj)
    return obj


def test_area_islands_level_and_look_are_kept():
    sheet = imported(circle(count=2000), square(10, (20, 0))[::-1], circle(6, (-15, 5))[::-1])
    expected = area(sheet)
    (water,) = make_editable([sheet], Report())
    rings = water.rings()
    assert len(rings) == 3
    assert len(rings[0]) <= 128
    assert sum(map(signed_area, rings)) == pytest.approx(expected, rel=0.01)
    assert area(water.surface) == pytest.approx(expected, rel=0.01)
    assert (water.level, water.surface.active_material) == (LEVEL, sheet.active_material)
    assert not sheet.users_scene


def test_coplanar_pieces_join_and_other_levels_stay_apart():
    pieces = [imported(square(40)), imported(square(20, (30, 3))), imported(square(20, (-20, 0)))]
    pieces[1].scale.y = -1
    lakes = make_editable([*pieces, imported(square(10), height=9)], Report())
    assert [(signed_area(water.rings()[0]), len(water.rings()[0]), water.level) for water in lakes] == [
        (2200, 12, LEVEL),
        (100, 4, 9),
    ]


def test_a_pond_on_an_island_is_a_lake_of_its_own():
    sheet = imported(square(100), square(60)[::-1], square(30), square(5)[::-1])
    assert [[signed_area(ring) for ring in water.rings()] for water in make_editable([sheet], Report())] == [
        [10_000, -3600],
        [900, -25],
    ]


def test_a_sheet_that_runs_under_its_terrain_can_follow_the_contour():
    ground = terrain(lambda x, y: LEVEL - 4 + np.hypot(x, y) / 10, cells=80)
    (water,) = make_editable([imported(square(120))], Report(), follow_terrain=True)
    assert signed_area(water.rings()[0]) == pytest.approx(np.pi * 40**2, rel=0.01)
    assert water.terrains == [ground]
    assert not ground.modifiers


def test_a_ragged_shore_becomes_a_few_smooth_points_and_a_pool_keeps_its_corners():
    angles = np.linspace(0, 2 * np.pi, 160, endpoint=False)
    radii = (
        50
        + 9 * np.sin(angles * 2)
        + 5 * np.cos(angles * 3)
        + np.random.default_rng(0).uniform(-0.4, 0.4, 160)
    )
    ring = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    pond, pool = make_editable([imported(ring), imported(square(10, (100, 0)))], Report())
    points = pond.handle.data.splines[0].bezier_points
    assert 4 < len(points) <= 20
    assert {point.handle_left_type for point in points} == {"AUTO"}
    assert signed_area(pond.rings()[0]) == pytest.approx(signed_area(ring), rel=0.003)
    assert distance_to(ring, segments_of(pond.rings())).max() < 1.5
    assert len(pool.handle.data.splines[0].points) == 4


def test_carving_an_imported_lake_keeps_its_bed_and_its_hills():
    def bowl(x, y):
        inward = np.clip((40 - np.hypot(x, y)) / 20, 0, 1)
        return 2.0 - 8 * inward**2 * (3 - 2 * inward) + np.maximum(np.hypot(x, y) - 40, 0) * 0.6

    ground = terrain(bowl)
    before = heights(ground)
    (water,) = make_editable([imported(circle(40, count=90), height=2.0)], Report())
    assert (water.basin.depth, water.basin.ramp_width) == pytest.approx((8, 20), rel=0.1)
    carve(water, [ground])
    change = abs(heights(ground) - before)
    assert change.max() < 1
    assert not change[before > 2 + 3].any()


def test_sloping_water_that_is_no_stream_stays_a_mesh():
    river, report = imported(square(40), slope=0.02), Report()
    with pytest.raises(WaterError, match="no stream, so it stays a mesh"):
        make_editable([river], report)
    assert len(make_editable([river, imported(square(5))], report)) == 1
    assert river.visible_get()


def test_a_look_with_atlases_gives_way_to_their_mean():
    texels = np.array([[(255, 51, 0, 255), (9, 9, 9, 0)]], np.uint8)
    sheet = imported(
        square(10), look=LakeLook(id="test", name="Atlas", textures={"params": Texture("p", texels)})
    )
    node = look_node(make_editable([sheet], Report())[0].surface.active_material)
    assert [node.inputs[name].default_value for name in ("Organics", "Sediment", "Algae")] == pytest.approx(
        [40, 4, 0]
    )
    assert node.inputs["Params"].links[0].from_node.type == "ATTRIBUTE"
    assert look_node(sheet.active_material).inputs["Params"].is_linked


def water_of_kind(kind):
    return [obj for obj in bpy.context.scene.objects if obj.get("water_kind") == kind]


@pytest.mark.slow
def test_the_demo_coves_sea_becomes_editable():
    import_water(Path(water_import.__file__).parent / "samples" / "DemoCove.esp")
    sea = max(water_of_kind("cell"), key=area)
    expected = area(sea)
    assert sum(area(water.surface) for water in make_editable([sea], Report())) == pytest.approx(
        expected, rel=0.01
    )


def test_an_imported_t3d_is_a_live_lake_and_is_imported_once(tmp_path, empty_scene):
    root = ["RelativeLocation=(X=1000,Z=200)", "CurveSettings=(ChannelDepth=300)", "ShapeDilation=0"]
    (tmp_path / "Map.t3d").write_text(level(actor(root=root)))
    for _ in range(2):
        import_water(tmp_path / "Map.t3d", ImportOptions(scale=2))
    (water,) = lakes_in(empty_scene)
    assert (water.name, water.basin.depth) == ("Tarn", 3)
    assert water.bounds() == pytest.approx(np.array([[20, -80, -2], [100, 0, 4]]))
    assert area(water.surface) == pytest.approx(6400, rel=0.01)
    assert mesh_of(water.surface, "depth").attributes["depth"].max() == pytest.approx(3)


def test_pasted_text_keeps_its_handles_and_other_text_changes_nothing(empty_scene):
    for text in ("", "a shopping list", level(actor(kind="WaterBodyOcean"))):
        with pytest.raises(WaterError, match="Clipboard"):
            paste_lakes(text, empty_scene.collection, Report())
    assert not bpy.data.objects
    spline = spline_line([(0, 0, 0), (100, 200, 0), (-500, 900, 0)], [(0, 0, 0), (300, 0, 0), (0, 0, 0)])
    (water,) = paste_lakes(level(actor(spline)), empty_scene.collection, Report())
    point = water.handle.data.splines[0].bezier_points[1]
    assert (point.co[:], point.handle_right[:]) == ((1, -2, 0), (2, -2, 0))
