"""The exports of one drawn body and its terrain."""

import json
import zlib
from dataclasses import replace

import bpy
import numpy as np
import pytest
from support.edits import add_exclusion
from support.lakes import LEVEL, area, circle, lake, square, terrain

from water_import.blender.bodies.drawn.physics import build_navigation
from water_import.blender.export.engines import export_collision
from water_import.blender.export.navigation import lone_sheet
from water_import.blender.upkeep import catch_up
from water_import.model import finish
from water_import.model.lake import REFERENCE, Layer


@pytest.fixture(autouse=True)
def empty_scene(file_with_groups):
    bpy.ops.wm.open_mainfile(filepath=file_with_groups, load_ui=False)
    return bpy.context.scene


def grey(path):
    data = path.read_bytes()
    rows = np.frombuffer(zlib.decompress(data[41:-16]), np.uint8).reshape(int.from_bytes(data[20:24]), -1)
    return rows[:, 1:].copy().view(f">u{data[24] // 8}")


def test_a_landscape_has_unreals_sizes_and_lies_where_the_terrain_does(operators, tmp_path):
    ground = terrain(lambda x, y: LEVEL + 4 + x / 20 + y / 10, 80, 40)
    ground.scale.y, ground.location = 0.4, (100, 50, 0)
    water = lake(circle(4, count=16), on=[ground], settings=replace(REFERENCE, layers=(Layer(name="mud"),)))
    water.handle.location.xy = (110, 45)
    bpy.ops.water.export_heightmap(filepath=str(tmp_path / "old.png"), pixels=500)
    assert (grey(tmp_path / "old.png").shape, grey(tmp_path / "old_mud.png").itemsize) == ((200, 500), 2)
    bpy.ops.water.export_heightmap(filepath=str(tmp_path / "land.png"), pixels=500, for_unreal=True)
    heights, mud = grey(tmp_path / "land.png"), grey(tmp_path / "land_mud.png")
    facts = json.loads((tmp_path / "land.png.json").read_text())
    assert (heights.shape, heights.itemsize, mud.shape, mud.itemsize) == ((253, 505), 2, (253, 505), 1)
    assert (facts["unreal_section_quads"], facts["unreal_components"]) == (63, [4, 2])

    def vertex(column, row):
        # A landscape's vertex is a unit from the next, and its height is -256 to 256 units.
        local = column, row, (int(heights[row, column]) - 32768) / 128
        return np.multiply(local, facts["unreal_scale"]) + facts["unreal_location"]

    assert vertex(0, 0) == pytest.approx([6000, -6600, (LEVEL + 6) * 100], abs=0.5)
    assert vertex(504, 0) == pytest.approx([14000, -6600, (LEVEL + 10) * 100], abs=0.5)
    assert vertex(252, 126)[:2] == pytest.approx(facts["unreal_centre"][:2])
    assert (heights[-1] == heights[201]).all()
    assert facts["unreal_water"] == {"Lake": pytest.approx([11000, -4500, LEVEL * 100])}
    column, row = np.rint((np.subtract((11000, -4500), vertex(0, 0)[:2])) / facts["unreal_scale"][0]).astype(
        int
    )
    assert (mud[row, column], mud[0, 0]) == (255, 0)


def test_unreal_is_told_where_a_lake_lies(tmp_path):
    water = lake(square(10), name="Pond_col")
    water.handle.location.xy = (2, 5)
    export_collision(water, tmp_path / "pond.fbx")
    assert json.loads((tmp_path / "pond.fbx.json").read_text())["unreal_location"] == [200, -500, LEVEL * 100]


def test_the_navigation_sheet_leaves_out_exclusion_volumes(empty_scene):
    water = lake(square(20))
    water.handle.location.x = 30
    sheet = build_navigation(water)
    for centre in ((30, 0, LEVEL), (40, 0, LEVEL), (25, 5, LEVEL + 9)):
        volume = add_exclusion(empty_scene, centre, (4, 4, 4))
    catch_up(empty_scene)
    objects = set(bpy.data.objects)
    assert [area(sheet), area(finish(lone_sheet(water)))] == pytest.approx([400 - 16 - 8] * 2)
    assert set(bpy.data.objects) == objects
    volume.location.z = LEVEL
    assert area(sheet) == pytest.approx(400 - 16 - 8 - 16)
