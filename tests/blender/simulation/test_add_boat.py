"""Add > Water > Boat."""

import bmesh
import bpy
import numpy as np
import pytest
from builders.afloat import add_water, place_at

from water_import.blender.simulation import dry_hulls


def test_the_boat_rights_itself_and_floats_at_its_origin():
    add_water()
    bpy.context.scene.frame_end, bpy.context.scene.cursor.location = 96, (2, 1, 0.1)
    bpy.ops.water.add_boat()
    boat = bpy.context.object
    assert boat.location[:] == pytest.approx((2, 1, 0.1))
    assert dry_hulls.is_dry(boat)
    boat.rotation_euler.x = 0.3
    bpy.ops.water.bake_floating()
    assert place_at(boat, 96)[2] == pytest.approx(0, abs=0.02)
    assert np.degrees(np.arccos(boat.matrix_world[2][2])) < 2


def test_the_boat_is_of_closed_timbers_and_as_large_in_any_unit():
    bpy.context.scene.unit_settings.scale_length = 0.01
    bpy.ops.water.add_boat()
    assert bpy.context.object.dimensions[:2] == pytest.approx((420, 150), abs=10)
    shape = bmesh.new()
    shape.from_mesh(bpy.context.object.data)
    assert all(edge.is_contiguous for edge in shape.edges)
    turned = [face.normal.copy() for face in shape.faces]
    bmesh.ops.recalc_face_normals(shape, faces=shape.faces[:])
    assert all(face.normal.dot(normal) > 0 for face, normal in zip(shape.faces, turned, strict=True))


def test_a_boat_past_the_limit_of_dry_hulls_is_still_added(monkeypatch):
    monkeypatch.setattr(dry_hulls, "MOST_HULLS", 1)
    assert bpy.ops.water.add_boat() == bpy.ops.water.add_boat() == {"FINISHED"}
    assert sorted(map(dry_hulls.is_dry, bpy.context.scene.objects)) == [False, True]
    assert len(bpy.data.materials) == 1
