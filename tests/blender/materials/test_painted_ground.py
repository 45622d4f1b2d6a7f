"""The game's colours on the ground: rendered, imported again and exported."""

from operator import attrgetter

import bpy
import numpy as np
import pytest
from builders import creation as build
from builders.creation_assets import dds, plain_dds
from builders.creation_ground import land_texture, painted_land
from builders.riders import InstallBuilder
from support.creation import CELL, UNIT, new_world, write_master
from support.rendering import EEVEE, camera_above, link, mean_color, plain_world, render

from water_import.blender import import_water
from water_import.blender.data.colors import rec709_color
from water_import.blender.materials.ground import ground_material
from water_import.cli import main
from water_import.model import ImportOptions

TILE = CELL / 12
#: In linear light: the sRGB bytes 128 and 188.
DARK, HALF = 0.2159, 0.5029
#: The first row is the picture's top, and lies in the south.
QUARTERS = np.array([[(255, 0, 0, 255), (0, 255, 0, 255)], [(0, 0, 255, 255), (128, 128, 128, 255)]])


def write_cells(folder, *paints, textures=(), heights=2000):
    """Painted cells from the origin eastwards, beside one of sea. Texture n is the LTEX 0xA00 + 2n."""
    records = []
    for number, (color, normal) in enumerate(textures):
        for name, content in ((f"{number}.dds", color), (f"{number}_n.dds", normal)):
            if content:
                build.write(folder / "Textures" / name, content)
        records += land_texture(0xA00 + 2 * number, f"L{number}", f"{number}.dds", f"{number}_n.dds")
    world = new_world().add(0x8F0, (0, -1))
    for x, paint in enumerate(paints):
        world.add(0x900 + 2 * x, (x, 0), painted_land(0x901 + 2 * x, heights, **paint))
    return write_master(folder, *records, world)


def the_ground():
    (ground,) = [obj for obj in bpy.context.scene.objects if obj.get("water_helper") == "ground"]
    return ground


def imported(path, grain=0.0, **options):
    """The ground alone, under a white sky, so that it shows its own colour."""
    import_water(path, ImportOptions(**{"scenery": True, "horizon": False, **options}))
    ground = the_ground()
    for obj in bpy.context.scene.objects:
        obj.hide_render = obj != ground
    for node in (node for material in ground.data.materials for node in material.node_tree.nodes):
        if "Grain" in node.inputs:
            node.inputs["Grain"].default_value = grain
    plain_world()
    return ground


def color_at(x, y, width=0.3, **settings):
    camera_above(x, y, z=5000, width=width)
    return np.array(rec709_color(mean_color(**settings)))


@pytest.mark.parametrize("options", [{}, {"scale": 10.0, "move_to_origin": True}])
def test_a_texture_repeats_over_the_games_world_with_its_rows_running_north(tmp_path, options):
    texture = dds(QUARTERS.repeat(16, axis=0).repeat(16, axis=1))
    ground = imported(write_cells(tmp_path, {"shares": {0xA00: 1}}, textures=[(texture, None)]), **options)
    corner = np.array(ground.matrix_world @ type(ground.location)(ground.bound_box[0]))[:2]
    for place, color in [((3.25, 5.25), (1, 0, 0)), ((7.75, 2.25), (0, 1, 0)), ((1.25, 8.75), (0, 0, 1))]:
        seen = color_at(*corner + np.multiply(place, TILE * options.get("scale", 1)))
        assert seen == pytest.approx(color, abs=0.02)


@pytest.mark.parametrize("engine", ["CYCLES", pytest.param(EEVEE, marks=pytest.mark.slow)])
def test_a_full_set_of_layers_is_mixed_by_shares_and_tinted(tmp_path, engine):
    textures = [(plain_dds(255 * (n < 2), 255 * (n == 2), n), plain_dds(alpha=n)) for n in range(8)]
    paint = {"shares": {0xA00 + 2 * n: 1 / 8 for n in range(8)}, "colors": (255, 188, 255)}
    ground = imported(write_cells(tmp_path, paint, textures=textures))
    assert sum(node.type == "TEX_IMAGE" for node in ground.data.materials[0].node_tree.nodes) == 16
    assert color_at(20, 20, engine=engine) == pytest.approx([2 / 8, HALF / 8, 0], abs=0.012)


@pytest.mark.parametrize(("normal", "axis", "sign"), [((200, 128, 230), 1, 1), ((128, 200, 230), 0, -1)])
def test_a_normal_maps_red_leans_east_and_its_green_north(tmp_path, normal, axis, sign):
    imported(
        write_cells(
            tmp_path, {"shares": {0xA00: 1}}, textures=[(plain_dds(188, 188, 188), plain_dds(*normal))]
        )
    )
    plain_world(0.0)
    sun = link("Sun", bpy.data.lights.new("Sun", "SUN"))
    light = []
    for turn in (sign, -sign):
        sun.rotation_euler[axis] = turn * np.pi / 4
        light.append(color_at(20, 20)[0])
    assert light[0] > 2 * light[1] > 0


def test_each_cell_is_drawn_with_a_set_that_holds_its_texture(tmp_path):
    halves = [
        np.where(np.arange(32)[:, None, None] < 16, (255, n, 0, 255), (0, n, 255, 255)) for n in range(10)
    ]
    textures = [(dds(one.repeat(32, axis=1)), None) for one in halves]
    paints = [{"shares": {0xA00 + 2 * n: 1}} for n in range(10)]
    assert len(imported(write_cells(tmp_path, *paints, textures=textures)).data.materials) == 2
    for x in range(10):
        assert color_at((x + 0.5) * CELL, 6.25 * TILE, size=4, samples=4) == pytest.approx(
            [1, 0, 0], abs=0.03
        )


def test_the_shore_is_dark_where_it_is_wet(tmp_path):
    heights = 450 + 8 * (np.arange(33)[:, None] - 4)
    imported(
        write_cells(
            tmp_path, {"shares": {0xA00: 1}}, textures=[(plain_dds(188, 188, 188), None)], heights=heights
        )
    )
    under, wet, dry = (color_at(20, (4 + rise / 8 / UNIT) * CELL / 32)[0] for rise in (-0.3, 0.08, 1.0))
    assert (dry, under) == pytest.approx((HALF, HALF / 2), abs=0.01)
    assert under < wet < 0.6 * dry


def test_importing_again_changes_our_materials_and_spares_the_artists(tmp_path):
    textures = [(plain_dds(n), None) for n in range(10)]
    path = write_cells(tmp_path, *({"shares": {0xA00 + 2 * n: 1}} for n in range(10)), textures=textures)

    def materials(scenery):
        import_water(path, ImportOptions(scenery=scenery, horizon=False))
        return list(the_ground().data.materials)

    assert [one.name for one in materials(False)] == ["Painted Ground"]
    painted = materials(True)
    assert (len(painted), ground_material() in painted) == (2, False)
    bpy.data.images.remove(bpy.data.images["3.dds"])
    assert (materials(True), "3.dds" in bpy.data.images) == (painted, True)
    assert [one.name for one in materials(False)] == ["Painted Ground"]
    materials(True)
    for own in (bpy.data.materials.new("Mine"), ground_material().copy()):
        the_ground().data.materials[0] = own
        import_water(path, ImportOptions(scenery=True, horizon=False))
        assert list(the_ground().data.materials) == [own, painted[1]]


def write_riders(folder):
    """Level ground that is red south of y = 128 and grey north of it."""
    install = InstallBuilder()
    install.lake([(96, 96, 60, 16)])
    install.terrain(
        lambda x, y: np.where(np.hypot(x - 104, y - 104) < 16, 58, 70),
        (0, 0, 256, 256),
        [6],
        lambda x, y: np.where(y[..., None] < 128, (255, 0, 0), (132, 130, 132)),
    )
    return install.write(folder)


def test_riders_ground_has_the_games_color_and_our_grain_keeps_its_mean(tmp_path):
    imported(write_riders(tmp_path), scenery=False)
    assert color_at(200, 60) == pytest.approx([1, 0, 0], abs=0.01)
    imported(tmp_path, scenery=False, grain=1.0)
    camera_above(128, 190, z=5000, width=100)
    pixels = render(size=32)
    assert pixels.mean(axis=(0, 1)) == pytest.approx([0.2307, 0.2232, 0.2307], rel=0.1)
    assert pixels[..., 0].std() > 0.01


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
@pytest.mark.parametrize("extension", ["glb", "usdc", "fbx", "obj"])
def test_an_export_carries_the_colors(tmp_path, extension):
    colors = np.where(np.arange(33)[:, None, None] < 16, (255, 255, 255), (128, 255, 255))
    textures = [(plain_dds(255, 0, 0), None), (plain_dds(0, 0, 188), None)]
    path = write_cells(
        tmp_path, {"shares": {0xA00: 1}, "colors": colors}, {"shares": {0xA02: 1}}, textures=textures
    )
    out = tmp_path / "out" / f"cells.{extension}"
    assert main(["convert", str(path), "--scenery", "--no-horizon", "-o", str(out)]) == 0
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    operators = {
        "glb": "import_scene.gltf",
        "usdc": "wm.usd_import",
        "fbx": "import_scene.fbx",
        "obj": "wm.obj_import",
    }
    attrgetter(operators[extension])(bpy.ops)(filepath=str(out))
    plain_world()
    for place, color in [((30, 10), (1, 0, 0)), ((30, 50), (DARK, 0, 0)), ((90, 30), (0, 0, HALF))]:
        assert color_at(*place) == pytest.approx(color, abs=0.05)
