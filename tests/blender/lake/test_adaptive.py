import bpy
import numpy as np
import pytest
from support.lakes import BOW_TIE, LEVEL, area, circle, lake, mesh_of, square, terrain

from water_import.blender.bodies.lake.adaptive import (
    LeafSizes,
    bake_adaptive,
    bake_is_stale,
    clear_adaptive,
    is_baked,
)
from water_import.geometry.rings import border_rings, signed_area
from water_import.model import WaterError
from water_import.model.mesh import triangle_areas


def add_camera(scene, *path):
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    for frame, location in enumerate(path, 1):
        scene.camera.location = location
        scene.camera.keyframe_insert("location", frame=frame)
    scene.frame_end = len(path)


def outlines(surface):
    mesh = mesh_of(surface)
    return [signed_area(ring) for ring in border_rings(mesh.positions[:, :2].astype(float), mesh.triangles)]


def test_an_aligned_square_has_16_leaves_whose_boxes_reach_the_crests(empty_scene):
    water = lake(square(96), dilation=0)
    water.surface["water_max_wave_height"] = 0.7
    boxes = bake_adaptive(empty_scene, LeafSizes(shore=24))
    assert len(boxes) == 16
    assert boxes[:, :, 2] == pytest.approx(np.tile([LEVEL - 5, LEVEL + 0.7], (16, 1)))
    assert len(mesh_of(water.surface).positions) == 25
    assert outlines(water.surface) == pytest.approx([96**2])


def test_the_surface_is_finer_along_the_cameras_path_and_has_no_cracks(empty_scene):
    water = lake(circle(400, count=90), square(60, (0, 200)), on=[terrain(size=900, cells=90)], dilation=0)
    add_camera(empty_scene, (-200, 0, LEVEL + 2), (200, 0, LEVEL + 2))
    bake_adaptive(empty_scene, LeafSizes(shore=12, finest=1.5))
    mesh = mesh_of(water.surface, "depth", "fade")
    centres, areas = (
        mesh.positions[mesh.triangles].mean(axis=1),
        triangle_areas(mesh.positions, mesh.triangles),
    )
    near = [
        areas[np.hypot(*(centres[:, :2] - point).T).argmin()] for point in ((-200, 0), (200, 0), (0, -250))
    ]
    assert near == pytest.approx([1.5**2 / 2, 1.5**2 / 2, 24**2 / 2])
    assert sorted(outlines(water.surface)) == pytest.approx([-3600, signed_area(water.rings()[0])], rel=1e-5)
    assert np.median(mesh.attributes["depth"]) == pytest.approx(5)
    assert empty_scene.frame_current == 1


def test_overlapping_lakes_share_their_border(empty_scene):
    a, b = (
        lake(square(100), name="A", dilation=0),
        lake(square(100, (50, 0)), name="B", dilation=0, priority=1),
    )
    bake_adaptive(empty_scene, LeafSizes(shore=12))
    assert (area(a.surface), area(b.surface)) == pytest.approx((5000, 10_000))
    sides = [mesh_of(water.surface).positions for water in (a, b)]
    assert sorted(sides[0][sides[0][:, 0] == 0, 1]) == sorted(sides[1][sides[1][:, 0] == 0, 1])
    assert [water.surface.active_material.name for water in (a, b)] == ["A", "B"]


def test_a_lake_that_is_wholly_covered_bakes_to_nothing(empty_scene):
    lake(square(100), name="A", dilation=0)
    hidden = lake(square(10), name="B", dilation=0)
    bake_adaptive(empty_scene, LeafSizes(shore=24))
    assert area(hidden.surface) == 0


def test_a_bake_goes_stale_and_can_be_cleared(empty_scene):
    water = lake(square(40))
    bake_adaptive(empty_scene)
    assert area(water.surface) == pytest.approx(40**2 + 160 * 20.48 + np.pi * 20.48**2, rel=5e-4)
    assert not bake_is_stale(water)
    water.water_inputs.change(dilation=0.0)
    assert bake_is_stale(water)
    clear_adaptive(empty_scene)
    assert area(water.surface) == pytest.approx(1600, rel=0.01)
    lake(BOW_TIE)
    with pytest.raises(WaterError, match="crosses itself"):
        bake_adaptive(empty_scene)
    assert not is_baked(water)
