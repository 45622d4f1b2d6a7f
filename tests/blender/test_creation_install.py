"""From an installed Fallout 4 or Skyrim to the scene."""

import struct

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders import creation_assets as assets
from support import rendering, scene
from support.creation import CELL, POND, UNIT, island, new_world, write_master, write_mod

from water_import.blender import import_water
from water_import.blender.data.compat import node_tree_of
from water_import.model import ImportOptions

RIPPLES = "Textures/Water/DefaultWater.dds"
#: One BC5 block whose red is 200 and green 60 throughout.
BC5 = (4, 4, 83, struct.pack("<BB6xBB6x", 200, 200, 60, 60))


def write_game(folder, game="fallout4"):
    write_master(folder / "Data", new_world().add(0x900, (0, 0)), game=game)
    return folder


def images_in(tree):
    for node in tree.nodes:
        if node.type == "TEX_IMAGE":
            yield node.image
        elif node.type == "GROUP":
            yield from images_in(node.node_tree)


def games_ripples():
    (water,) = scene.waters()
    images = set(images_in(node_tree_of(water.active_material)))
    return [image for image in images if image.name.startswith("defaultwater")]


@pytest.mark.parametrize(
    ("game", "name", "data"),
    [
        ("fallout4", "Fallout4 - Textures1.ba2", assets.ba2({RIPPLES: BC5}, version=8)),
        ("skyrim", "Skyrim - Textures0.bsa", assets.bsa({RIPPLES: assets.plain_dds(200, 60)})),
        ("skyrim", "TEXTURES/water/DEFAULTWATER.dds", assets.plain_dds(200, 60)),
    ],
    ids=["ba2", "bsa", "loose"],
)
def test_the_games_ripples_reach_the_material(tmp_path, game, name, data):
    build.write(write_game(tmp_path, game) / "Data" / name, data)
    assert not import_water(tmp_path).warnings
    (image,) = games_ripples()
    assert image.packed_file
    np.testing.assert_allclose(image.pixels[:2], (200 / 255, 60 / 255), atol=0.005)


def test_the_games_ripples_tilt_the_reflection(tmp_path):
    """Normals that lean east mirror the eastern sky."""
    brightness = []
    for red in (230, 26):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        build.write(write_game(tmp_path, "skyrim") / "Data" / RIPPLES, assets.plain_dds(red))
        import_water(tmp_path, ImportOptions(horizon=False, sky=False))
        rendering.plain_world(0.0)
        rendering.camera_above(CELL / 2, CELL / 2, 450 * UNIT + 5)
        rendering.square("Eastern Sky", z=20, side=200, material=rendering.glowing(50.0)).location.x = 135
        brightness.append(rendering.mean_color().mean())
    assert brightness[0] > 1.5 * brightness[1]


@pytest.mark.parametrize(
    ("name", "data"),
    [(RIPPLES, assets.plain_dds()[:150]), ("Fallout4 - Textures1.ba2", assets.ba2({RIPPLES: BC5})[:60])],
    ids=["texture", "archive"],
)
def test_damaged_ripples_fall_back_on_procedural_ones(tmp_path, name, data):
    damaged = build.write(write_game(tmp_path) / "Data" / name, data)
    report = import_water(tmp_path)
    assert [notice.file for notice in report.warnings] == [str(damaged), ""]
    assert not games_ripples()
    assert scene.area(*scene.waters()) == pytest.approx(CELL**2)


def test_objects_and_materials_say_which_plugin_won(tmp_path, private_home):
    data = write_game(tmp_path) / "Data"
    pond = build.reference(0x1000900, POND, (100, 200, 900), scale=2)
    write_mod(data / "Pond.esp", new_world().add(0x900, (0, 0), pond))
    write_mod(data / "Clear.esp", build.water(0x18, "Sea", build.fallout4_visual(depth=9000)))
    build.write(private_home / "Fallout4/plugins.txt", "*Pond.esp\r\n*Clear.esp\r\n")
    import_water(tmp_path)
    by_kind = {water["water_kind"]: water for water in scene.waters()}
    assert (by_kind["cell"]["plugin"], by_kind["cell"].active_material["plugin"]) == ("Pond.esp", "Clear.esp")
    corners = np.array([(-924, -824, 900), (1124, 1224, 900)]) * UNIT
    np.testing.assert_allclose(scene.bounds(by_kind["placed"]), corners, atol=1e-3)


def test_overlapping_ranges_leave_each_cell_once(tmp_path):
    write_master(tmp_path, new_world().add_terrain(0x1000, (0, 0), island(4, 2, peak=400)))
    for cells, wanted in (((0, 0, 2, 1), 6), ((1, 0, 3, 1), 8), ((0, 0, 0, 0), 8), (None, 8)):
        import_water(tmp_path, ImportOptions(cells=cells))
        assert scene.area(*scene.waters()) == pytest.approx(wanted * CELL**2, rel=1e-4)
