import bpy
import numpy as np
import pytest
from builders.afloat import add_water
from builders.waters import sheet

from water_import.blender.data.meshes import read_attribute, write_attribute
from water_import.blender.upkeep import stop_watching
from water_import.blender.water import WaterBody, sheets
from water_import.blender.water.stack import Stage
from water_import.geometry.splitting import Pieces, refined


def shown(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def lay(water, stage, longest):
    source = sheets.surface_below(water, stage)
    whole = Pieces.whole(source.mesh.positions, source.mesh.triangles)
    pieces = refined(whole, lambda _, lengths: lengths > longest)
    sheets.lay(water, stage, source, pieces, {"depth": np.full(len(pieces.points), longest)}, "recipe")


@pytest.fixture
def water():
    # Upkeep would remove these sheets, for which the scene gives no reason.
    stop_watching()
    water = add_water(sheet((0, 0), (8, 8), cells=(2, 2)), depth=9.0)
    water.vertex_groups.new(name="East").add(
        [v.index for v in water.data.vertices if v.co.x > 7], 1, "REPLACE"
    )
    lay(water, Stage.SOLIDS, 3.0)
    lay(water, Stage.FINE, 1.0)
    return water


def test_sheets_lie_in_order_on_an_unchanged_mesh_and_carry_its_weights(water):
    assert [modifier.name for modifier in water.modifiers] == ["Shallows", "Fine Mesh"]
    assert read_attribute(water.data, "depth").tolist() == [9] * 9
    assert set(read_attribute(shown(water).data, "depth")) == {1}
    for vertex in shown(water).data.vertices:
        assert sum(g.weight for g in vertex.groups) == pytest.approx(max(vertex.co.x / 4 - 1, 0), abs=0.01)
    assert sheets.is_current(water, Stage.SOLIDS, "recipe")
    assert sheets.is_current(water, Stage.FINE, "recipe")
    assert not sheets.is_current(water, Stage.FINE, "another recipe")


EDITS = {
    "moved vertex": lambda water: setattr(water.data.vertices[4].co, "z", 0.5),
    "foam": lambda water: write_attribute(water.data, "foam", np.ones(9)),
    "paint": lambda water: water.data.color_attributes.new("Mine", "FLOAT_COLOR", "POINT"),
    "weights": lambda water: water.vertex_groups[0].add([0], 0.5, "REPLACE"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_shows_at_once_and_outdates_the_sheets(empty_scene, water, edit):
    EDITS[edit](water)
    water.data.update()
    sheets.follow_edits(empty_scene, [WaterBody.of(water)])
    assert len(shown(water).data.vertices) == 9
    assert not sheets.is_current(water, Stage.SOLIDS, "recipe")
    assert not sheets.is_current(water, Stage.FINE, "recipe")


def test_removing_sheets_leaves_nothing(water):
    for stage in (Stage.SOLIDS, Stage.FINE):
        sheets.remove(water, stage)
    assert (list(bpy.data.objects), list(bpy.data.meshes), list(water.modifiers)) == (
        [water],
        [water.data],
        [],
    )
