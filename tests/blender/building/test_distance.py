"""The distance in a scene: how it is drawn, what meets it, and a second area."""

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from mathutils import Vector
from support.creation import CELL, new_world, write_master
from support.rendering import camera_above, mean_color, plain_world

from water_import.blender import import_water
from water_import.blender.water.roles import is_passable, is_water
from water_import.model import ImportOptions


@pytest.fixture
def coast(tmp_path):
    """Eight by four cells. The two in the west are sea, and the others a plain 8 m above it."""
    heights = np.tile(np.clip(80 * (np.arange(257) - 60), -800, 560), (129, 1))
    return write_master(tmp_path, new_world(0.0).add_terrain(0x1000, (0, 0), heights))


def surfaces_under(x, y):
    found, height, graph = [], 99.0, bpy.context.evaluated_depsgraph_get()
    while (hit := bpy.context.scene.ray_cast(graph, (x * CELL, y * CELL, height), (0, 0, -1)))[0]:
        found.append(hit[4])
        height = hit[1].z - 1e-3
    return found


def test_distant_land_shows_the_games_picture_with_north_at_the_top(coast, tmp_path):
    picture = np.full((8, 8, 4), (0, 0, 200, 255))
    picture[:4] = 200, 0, 0, 255
    build.write(tmp_path / "textures/terrain/wilds/wilds.4.4.0.dds", assets.dds(picture))
    import_water(coast, ImportOptions(cells=(1, 1, 2, 2), sky=False))
    (land,) = (obj for obj in surfaces_under(6.1, 3.2) if not is_water(obj))
    assert (land["water_helper"], is_passable(land)) == ("horizon", True)
    plain_world(1.0)
    for north, brightest in ((3.2, 0), (0.8, 2)):
        camera_above(6 * CELL, north * CELL, 20)
        color = mean_color()
        assert (color.argmax(), color.min() < 0.05) == (brightest, True)


def test_a_second_area_leaves_no_gap_and_nothing_doubled(coast):
    for cells in ((1, 1, 2, 1), (1, 2, 3, 2)):
        import_water(coast, ImportOptions(cells=cells, sky=False))
    lands = [obj for obj in bpy.context.scene.objects if "above_water" in obj.data.attributes]
    waters = [obj for obj in bpy.context.scene.objects if is_water(obj)]
    for y in (0.51, 1.51, 2.51, 3.51):
        for objects, xs in ((lands, (2.3, 3.3, 6.3)), (waters, (-3.3, 0.3, 1.3))):
            for x in xs:
                starts = [obj.matrix_world.inverted() @ Vector((x * CELL, y * CELL, 99)) for obj in objects]
                assert (
                    sum(obj.ray_cast(at, (0, 0, -1))[0] for obj, at in zip(objects, starts, strict=True)) == 1
                )
