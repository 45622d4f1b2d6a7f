import json
import uuid

import bpy
import numpy as np
import pytest
from support.lakes import BOW_TIE, LEVEL, U_SHAPE, area, circle, lake, mesh_of, square

from water_import.blender.bodies.drawn.physics import (
    build_collision,
    build_navigation,
    collision_is_stale,
    collision_of,
    set_solid,
)
from water_import.blender.export.engines import export_collision, export_navigation
from water_import.blender.upkeep import catch_up
from water_import.geometry.rings import cross
from water_import.model import WaterError


def volume(mesh):
    a, b, c = mesh.positions.astype(float)[mesh.triangles.T]
    return (a * np.cross(b, c)).sum() / 6


@pytest.mark.parametrize(
    ("rings", "water_area"),
    [
        ([U_SHAPE], 7800),
        ([square(100), square(20)], 9600),
        ([circle(count=200)], 250_000 * np.sin(np.pi / 100)),
    ],
)
def test_hulls_are_convex_and_fill_the_water(rings, water_area):
    pieces = lake(*rings, collision_offset=0.5).hulls()
    assert sum(map(volume, pieces)) == pytest.approx(water_area * 5.5, rel=1e-6)
    assert len(pieces) <= max(sum(map(len, rings)) / 2, 4)
    for piece in pieces:
        corners = piece.positions[: len(piece.positions) // 2, :2].astype(float)
        sides = np.roll(corners, -1, axis=0) - corners
        assert len(corners) <= 32
        assert cross(sides, np.roll(sides, -1, axis=0)).min() > -1e-4
        assert set(piece.positions[:, 2]) == {-5, 0.5}


def test_rebuilds_give_the_same_hulls_and_ids_wherever_the_shore_starts():
    water = lake(U_SHAPE)

    def built():
        return [
            (obj.name, obj["water_helper_id"], mesh_of(obj).positions.tolist())
            for obj in build_collision(water)
        ]

    first = built()
    water.handle.data.splines[0].points.foreach_set(
        "co", np.pad(np.roll(U_SHAPE[::-1], 3, 0), ((0, 0), (0, 2))).ravel()
    )
    water.handle.data.update_tag()
    assert built() == first
    assert first[0][:2] == (
        "UCX_Lake_00",
        str(uuid.uuid5(uuid.NAMESPACE_URL, "water-import:Lake/UCX_Lake_00")),
    )
    assert collision_of(water).rigid_body is None
    assert "UCX_Lake_00" in bpy.context.scene.objects


def test_hulls_follow_an_edit_but_not_a_tangle(empty_scene):
    water = lake(square(20))
    build_collision(water)
    water.handle.location.x = 30
    assert not collision_is_stale(water)
    water.handle.scale = (2, 1, 7)
    assert collision_is_stale(water)
    catch_up(empty_scene)
    corners = mesh_of(water.helpers("hull")[0]).positions
    assert np.array([corners.min(axis=0), corners.max(axis=0)]) == pytest.approx(water.bounds())
    water.handle.data.splines[0].points[0].co.xy = (30, 0)
    catch_up(empty_scene)
    assert collision_is_stale(water)
    assert len(water.helpers("hull")) == 1


def test_a_cube_rests_on_an_arm_and_falls_through_the_bay(empty_scene):
    water = lake(U_SHAPE)
    build_collision(water)
    set_solid(water, True)
    build_collision(water)
    cubes = []
    for x in (10, 50):
        bpy.ops.mesh.primitive_cube_add(size=1, location=(x, 60, LEVEL + 1))
        bpy.ops.rigidbody.object_add()
        cubes.append(bpy.context.object)
    for frame in range(1, 50):
        empty_scene.frame_set(frame)
    assert cubes[0].matrix_world.translation.z == pytest.approx(LEVEL + 0.5, abs=0.02)
    assert cubes[1].matrix_world.translation.z < LEVEL - 10
    set_solid(water, False)
    assert not any(obj.rigid_body for obj in water.handle.children_recursive)


def test_bounds_and_navigation_allow_for_the_highest_wave():
    water = lake(square(100), square(20), collision_offset=0.4)
    water.surface["water_max_wave_height"] = 0.4
    water.surface.modifiers.new("Waves", "DISPLACE")
    assert water.bounds() == pytest.approx(np.array([[-50, -50, LEVEL - 5], [50, 50, LEVEL + 0.4]]))
    sheet = build_navigation(water)
    assert mesh_of(sheet).positions[:, 2] == pytest.approx(LEVEL)
    assert area(sheet) == pytest.approx(9600)
    assert [sheet[name] for name in ("nav_area", "nav_cost", "nav_offset_z")] == ["Water", 1, -0.4]


def test_a_tangled_shore_refuses_bakes_and_leaves_the_old_export(tmp_path):
    water, path = lake(BOW_TIE), tmp_path / "lake.fbx"
    path.write_text("old")
    for refused in (build_collision, build_navigation, lambda water: export_collision(water, path)):
        with pytest.raises(WaterError, match="crosses itself"):
            refused(water)
    assert (path.read_text(), len(bpy.data.objects)) == ("old", 2)


def test_unreal_gets_the_sheet_with_its_area_and_the_lowered_hulls(tmp_path, empty_scene):
    water = lake(square(20), dilation=0)
    build_collision(water)
    build_navigation(water)["nav_area"] = "Swim"
    water.surface["water_max_wave_height"] = 0.4
    names = set(bpy.data.objects.keys())
    export_navigation(water, tmp_path / "nav.fbx", as_hulls=True)
    assert json.loads((tmp_path / "nav.fbx.json").read_text())["nav_area"] == "Swim"
    assert (set(bpy.data.objects.keys()), list(bpy.data.scenes)) == (names, [empty_scene])
    top = water.hulls()[0].positions[:, 2].max()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "nav.fbx"))
    sheet, hull = (bpy.data.objects[name] for name in ("Lake_Navigation", "UCX_Lake_Navigation_00"))
    assert (area(sheet), sheet["nav_area"], sheet["nav_offset_z"]) == pytest.approx((400, "Swim", -0.4))
    assert mesh_of(hull).positions[:, 2].max() == pytest.approx(top - 0.4, abs=1e-5)


def test_an_unreal_export_has_its_names_and_true_size(tmp_path, empty_scene):
    empty_scene.unit_settings.scale_length = 0.01
    water = lake(square(4000), dilation=0)
    build_collision(water)
    export_collision(water, tmp_path / "lake.fbx")
    with pytest.raises(WaterError, match="must end in"):
        export_collision(water, tmp_path / "lake.obj")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "lake.fbx"))
    assert set(bpy.data.objects.keys()) == {"Lake", "UCX_Lake_00"}
    assert volume(mesh_of(bpy.data.objects["UCX_Lake_00"])) == pytest.approx(40 * 40 * 5, rel=1e-5)
