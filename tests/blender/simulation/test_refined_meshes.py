"""Formats 1 and 2 replaced a water's mesh with one that was refined for its waves."""

import bmesh
import bpy
import numpy as np
import pytest
from builders.afloat import add_water, select, shown_vertices
from builders.waters import sheet

from water_import.blender.data.meshes import read_attribute
from water_import.blender.upkeep import catch_up
from water_import.blender.water import sheets
from water_import.blender.water.stack import Stage


@pytest.fixture
def water():
    """As format 2 stored it."""
    water = add_water(sheet((0, 0), (20, 20)), depth=[1, 9, 1, 9])
    select(water)
    bpy.ops.water.add_waves()
    plain, refined = water.data, sheets.sheet_of(water, Stage.FINE).data.copy()
    sheets.remove(water, Stage.FINE)
    refined["water_plain_mesh"], refined["water_refined_vertices"] = plain, len(refined.vertices)
    water.data = refined
    del water.modifiers["Waves"].node_group["water_wave_grading"]
    return water


def upgraded(water):
    before = shown_vertices(water)
    water["water_format"] = 2
    catch_up(bpy.context.scene)
    assert np.array_equal(shown_vertices(water), before)
    assert "water_plain_mesh" not in water.data
    return water


def test_an_untouched_one_becomes_a_sheet_over_the_plain_mesh(water):
    assert len(upgraded(water).data.vertices) == 4


def delete_a_face(data):
    editable = bmesh.new()
    editable.from_mesh(data)
    editable.faces.ensure_lookup_table()
    editable.faces.remove(editable.faces[50])
    editable.to_mesh(data)


EDITS = {
    "sculpted": lambda data: setattr(data.vertices[70].co, "z", 0.05),
    "painted": lambda data: setattr(data.attributes["depth"].data[70], "value", 0.0),
    "cut": delete_a_face,
    "unwrapped": lambda data: data.uv_layers.new(),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_one_stays_the_artists_mesh(water, edit):
    EDITS[edit](data := water.data)
    data.update()
    positions = read_attribute(data, "position")
    upgraded(water)
    bpy.ops.water.refine_waves()
    bpy.ops.water.remove_waves()
    assert water.data == data
    assert np.array_equal(shown_vertices(water), positions)
