"""A Riders Republic install as objects."""

import bpy
import numpy as np
import pytest
from builders import riders_bodies as bodies
from builders.anvil_shapes import box
from builders.riders import RIVER_NAME, InstallBuilder, mesh_range, sheet
from builders.riders_scenery import SceneryBuilder

from water_import.blender import import_water
from water_import.blender.data.meshes import read_object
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


def test_scattered_rocks_stay_instances_and_give_a_falling_river_depth_and_foam(tmp_path):
    install = SceneryBuilder()
    install.river([mesh_range(install.river_material(), sheet(40, 10, 21, 6, fall=0.01))], at=(50, 50, 20))
    rocks = [bodies.placement(at) for at in ((-10, 0, -1), (10, 0, -2.7))]
    install.place(
        "ROCK_Instances", install.mesh((install.surface(), box())), (50, 50, 20), {"instances": rocks}
    )
    folder = install.write(tmp_path)
    for _ in range(2):
        import_water(folder, ImportOptions(ground=False, sky=False))
    depsgraph = bpy.context.evaluated_depsgraph_get()
    assert (len(bpy.context.scene.objects), sum(one.is_instance for one in depsgraph.object_instances)) == (
        2,
        2,
    )
    river = read_object(bpy.data.objects[RIVER_NAME], depsgraph, ["foam", "depth"])

    def at(name, x, y):
        return river.attributes[name][np.abs(river.positions[:, :2] - (x, y)).sum(axis=1).argmin()]

    assert (at("foam", -11.2, 0) > 0.3, at("foam", -18, 4)) == (True, 0)
    assert at("depth", 10, 0) == pytest.approx(0.6, abs=0.05)
