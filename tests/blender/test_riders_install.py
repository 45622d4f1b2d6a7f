"""A Riders Republic install as objects."""

import bpy
import numpy as np
import pytest
from builders import riders_bodies as bodies
from builders.riders import RIVER_NAME, InstallBuilder, mesh_range

from water_import.blender import import_water
from water_import.model import ImportOptions

WEST, EAST = (0, 0, 150, 256), (250, 0, 512, 256)


@pytest.fixture(scope="module")
def two_lakes(tmp_path_factory):
    """Their ground reaches from x = 0 to 320, and from 96 to 512."""
    install = InstallBuilder()
    install.lake([(96, 96, 50, 32)], name="WaterVisualEntity_West")
    install.lake([(288, 96, 50, 32)], name="WaterVisualEntity_East")
    install.terrain(lambda x, y: 48 + 0 * x, (0, 0, 512, 256), [4, 5])
    return install.write(tmp_path_factory.mktemp("lakes"))


def ground_area():
    ground = [obj for obj in bpy.data.objects if obj.get("water_helper") == "ground"]
    return sum(face.area for obj in ground for face in obj.data.polygons)


@pytest.mark.parametrize(
    "imports", [[(WEST, 4), (EAST, 4)], [(WEST, 4), (EAST, 8), (WEST, 4)], [(None, 8), (EAST, 4)]]
)
def test_the_ground_of_overlapping_imports_lies_there_once(two_lakes, imports):
    for region, spacing in imports:
        import_water(two_lakes, ImportOptions(region=region, ground_spacing=spacing))
    assert ground_area() == pytest.approx(512 * 320)
    assert sum("water_kind" in obj for obj in bpy.data.objects) == 2


def test_names_that_differ_only_past_blenders_length_stay_apart_and_are_found_again(tmp_path):
    install = InstallBuilder()
    water = install.river_material()
    for ending in "AB":
        install.river([mesh_range(water)], RIVER_NAME + "_Long" * 12 + ending)
    for _ in range(2):
        import_water(install.write(tmp_path), ImportOptions(ground=False, sky=False))
    assert [obj.name.startswith(RIVER_NAME) for obj in bpy.data.objects] == [True, True]


def test_fake_water_arrives_hidden(tmp_path):
    install = InstallBuilder()
    install.lake([(0, 0, 5, 16)])
    fake = bodies.fake_water((0, 0, 0), (9, 9, 9), np.eye(3), [0, 1, 2])
    install.entity("WaterVisualEntity_Fake_0_0", [fake])
    import_water(install.write(tmp_path), ImportOptions(ground=False, sky=False))
    assert {obj["water_kind"]: obj.visible_get() for obj in bpy.data.objects} == {
        "lake": True,
        "distant": False,
    }
