"""Riders Republic's four materials, by their rendered pixels."""

import json

import bpy
import numpy as np
import pytest
from builders import riders_bodies as bodies
from builders.riders import InstallBuilder, mesh_range, sheet
from support.rendering import camera_above, glowing, mean_color, plain_world, render, set_inputs, square

from water_import.blender import import_water
from water_import.blender.data.images import image_for
from water_import.blender.materials import look_node, material_for, shading_of
from water_import.blender.materials.riders_patterns import pattern_of
from water_import.decode import read_water
from water_import.decode.anvil import dds_file
from water_import.model import ImportOptions, Selection, Texture
from water_import.model.looks.riders_republic import LakeLook, RiverLook, SkirtLook, WaterfallLook

#: The published water types, the codes that an atlas stores for them, and opacity at 0.5, 1 and 2 m.
LAKES = {
    (4, 0.5, 5): ((81, 18, 90), (0.261, 0.454, 0.701)),
    (20, 4, 4): ((180, 51, 81), (0.559, 0.806, 0.962)),
    (1, 8, 0): ((40, 72, 0), (0.451, 0.699, 0.909)),
}
RIVER_OPACITY = (0.341, 0.565, 0.811)
DEPTHS = (0.5, 1, 2)


def over_a_glowing_bed():
    plain_world(0)
    square("Bed", z=-3, side=1000, material=glowing(1))
    return camera_above()


def rendered_opacity():
    return 1 - render(4, 256).mean(axis=(0, 1)).max()


def import_install(install, folder, **options):
    import_water(install.write(folder), ImportOptions(ground=False, sky=False, **options))
    return next(obj for obj in bpy.data.objects if "water_kind" in obj)


def sky_in(material, **attributes):
    """Water that mirrors a sky which brightens along X, so that its pixels show the ripples' slopes."""
    plain_world(0)
    nodes, links = bpy.context.scene.world.node_tree.nodes, bpy.context.scene.world.node_tree.links
    direction, shade = nodes.new("ShaderNodeTexCoord"), nodes.new("ShaderNodeVectorMath")
    shade.operation = "MULTIPLY_ADD"
    shade.inputs[1].default_value, shade.inputs[2].default_value = (50, 50, 0), (50, 50, 0)
    links.new(direction.outputs["Generated"], shade.inputs[0])
    links.new(shade.outputs[0], next(node for node in nodes if node.type == "BACKGROUND").inputs[0])
    set_inputs(material, {"Brightness": 0})
    return square("Water", material=material, depth=50, **attributes)


def frame(number, size=48, samples=48):
    bpy.context.scene.render.fps = 20
    bpy.context.scene.frame_set(number)
    return render(size, samples)


def shift_between(before, after):
    """How many pixels a pattern moved along X and Y."""
    spectra = [np.fft.fft2(image - image.mean()) for image in (before, after)]
    peak = np.unravel_index(np.fft.ifft2(spectra[1] * spectra[0].conj()).real.argmax(), before.shape)
    return [(int(along) + len(before) // 2) % len(before) - len(before) // 2 for along in peak[::-1]]


def stripes(**channels):
    """A texture of 16 rows whose first 4 hold the given channels, the others 0."""
    pixels = np.zeros((16, 16, 4), np.uint8)
    pixels[:4] = [channels.get(name, 0) for name in "rgba"]
    return Texture("Stripes", pixels)


def unit_square(material, **attributes):
    water = square("Sheet", side=4, material=material, **attributes)
    corners = np.array([water.data.vertices[loop.vertex_index].co[:2] for loop in water.data.loops]) / 4 + 0.5
    water.data.uv_layers.new().uv.foreach_set("vector", corners.ravel())
    camera_above()


@pytest.mark.parametrize(
    ("look", "published"),
    [
        (RiverLook(id="river", name="River"), RIVER_OPACITY),
        *((LakeLook(id="lake", name="Lake", water_type=kind), table) for kind, (_, table) in LAKES.items()),
    ],
)
def test_rendered_opacity_is_the_published_one(look, published):
    camera = over_a_glowing_bed()
    for number, depth in enumerate(DEPTHS):
        square("Water", side=10, material=material_for(look), depth=depth).location.x = 20 * number
    for number, opacity in enumerate(published):
        camera.location.x = 20 * number
        assert rendered_opacity() == pytest.approx(opacity, abs=0.01)
    assert shading_of(look).color_at(np.array(DEPTHS))[:, 3] == pytest.approx(published, abs=0.001)


def test_a_lakes_type_varies_by_texel_and_coverage_cuts_raw_patches(tmp_path):
    # From south to north: the three types, a type of zeros, and no water. The image is flagged sRGB.
    codes = np.array([*([*code, 255] for code, _ in LAKES.values()), [0, 0, 0, 255], [180, 51, 81, 0]])

    def paint(x, y):
        return (
            (127, 127, 0, 0 * x),
            np.moveaxis(codes[(y // 13).astype(int)], -1, 0),
            (127, 127, 0, 80 + 0 * x),
        )

    install = InstallBuilder()
    install.lake([(0, 0, 0, 64)], paint, texels=65)
    lake = import_install(install, tmp_path, raw_patches=True, assumed_depth=1)
    set_inputs(lake.active_material, {"Organics": 4, "Sediment": 0.5, "Algae": 5})
    camera = over_a_glowing_bed()
    for row, opacity in enumerate([0.454, 0.806, 0.699, 0.454, 0]):
        camera.location[:2] = 20, 6 + 13 * row
        assert rendered_opacity() == pytest.approx(opacity, abs=0.01)


@pytest.mark.parametrize(
    ("look", "hue"),
    [
        (LakeLook(id="lake", name="Lake"), (0.445, 1, 0.224)),
        (LakeLook(id="lake", name="Lake", water_type=(20, 4, 4)), (0.557, 1, 0.131)),
        (RiverLook(id="river", name="River"), (0.276, 1, 0.922)),
    ],
)
def test_the_hue_at_one_metre(look, hue):
    plain_world(0)
    camera_above()
    square("Water", material=(material := material_for(look)), depth=1)
    set_inputs(material, {"Unlit": True})
    for color in (mean_color(), shading_of(look).color_at(np.ones(1))[0, :3]):
        assert color / color.max() == pytest.approx(hue, abs=0.005)


def test_flow_clouds_a_lake():
    over_a_glowing_bed()
    square("Water", material=material_for(LakeLook(id="lake", name="Lake")), depth=1, flow=(2, 0))
    assert rendered_opacity() == pytest.approx(1 - np.exp(-(0.60429 + 1.5 * 0.132271)), abs=0.02)


@pytest.mark.parametrize("look", [RiverLook(id="river", name="River"), LakeLook(id="lake", name="Lake")])
def test_ripples_move_with_the_flow_and_keep_their_contrast(look):
    sky_in(material_for(look), flow=(2, -1))
    camera_above(width=4.8)
    images = [frame(number)[..., 0] for number in (1200, 1202, 1205, 1210)]
    assert shift_between(*images[:2]) == [2, -1]
    contrasts = [image.std() for image in images]
    assert max(contrasts) < 1.15 * min(contrasts)


def test_a_rivers_ripples_follow_the_world_and_not_the_object():
    water = sky_in(material_for(RiverLook(id="river", name="River")), flow=(1, 0))
    camera_above()
    before = frame(1, 16)
    water.location.x, water.rotation_euler.z = 7.3, 1.0
    assert frame(1, 16) == pytest.approx(before, abs=0.1 * float(before.std()))


def test_the_local_profile_lines_ripples_up():
    profile = Texture("Profile", np.full((1, 1, 4), (254, 127, 255, 48), np.uint8))
    material = material_for(LakeLook(id="lake", name="Lake", textures={"profile": profile}))
    sky_in(material)
    camera_above(width=8)
    along_x, along_y = frame(1, 32, 256)[..., :2].std(axis=(0, 1))
    assert along_x > 1.8 * along_y
    look_node(material).inputs["Use Profile"].default_value = 0
    along_x, along_y = frame(1, 32, 256)[..., :2].std(axis=(0, 1))
    assert along_x < 1.3 * along_y


def test_river_foam_takes_its_pattern_from_the_games_texture():
    plain_world(1)
    camera_above(width=8)
    material = material_for(RiverLook(id="river", name="River", textures={"foam": stripes(g=60)}))
    set_inputs(material, {"Game Foam": 1})
    square("Water", material=material, depth=50, foam=0.5)
    square("Bed", z=-1, material=glowing(0))
    image = render(32, 32)[..., 0]
    assert np.ptp(image) > 0.3
    assert np.abs(np.diff(image, axis=0)).mean() > 1.5 * np.abs(np.diff(image, axis=1)).mean()


def test_a_waterfall_shows_its_tint_without_light():
    plain_world(0)
    unit_square(material := material_for(WaterfallLook(id="fall", name="Fall")))
    set_inputs(material, {"Whiteness": 0, "Opacity": 1})
    camera_above(width=2)
    assert mean_color() == pytest.approx((0.204, 0.302, 0.322), abs=0.002)


@pytest.mark.parametrize("fall", [(0, -1), (1, 0)])
def test_a_waterfall_runs_down_its_uv(fall):
    plain_world(0)
    noise = np.random.default_rng(0).integers(0, 255, (16, 16, 4), np.uint8)
    look = WaterfallLook(id="fall", name="Fall", textures={"height": Texture("Height", noise)})
    unit_square(material := material_for(look), fall=fall)
    set_inputs(material, {"Streaks": 0})
    before, after = (frame(number, 50, 8)[..., 0] for number in (0, 2))
    assert shift_between(before, after) == [3 * fall[0], 3 * fall[1]]


@pytest.mark.parametrize(("contrast", "fade", "alpha"), [(3, 0, 0.6), (1, 0, 0.2), (3, 0.5, 0.3)])
def test_a_skirts_alpha_is_the_foams_times_its_contrast(contrast, fade, alpha):
    stored = stripes(a=51).content[..., 3]
    foam = Texture("Foam", dds_file("BC3", 16, 16, bodies.white_bc3(stored)))
    material = material_for(SkirtLook(id="skirt", name="Skirt", contrast=contrast, textures={"foam": foam}))
    set_inputs(material, {"Color": (0, 0, 0, 1), "Speed": 0})
    plain_world(1)
    unit_square(material, fade=fade)
    # The first stored rows lie at v = 0, which is the picture's bottom.
    rows = 1 - render(16, 32).mean(axis=(1, 2))
    assert (rows[2], rows[13]) == pytest.approx((alpha, 0), abs=0.02)


def test_a_texture_that_blender_cannot_read_or_that_is_flat_gives_no_pattern():
    assert pattern_of(Texture("Broken", b"DDS junk")) is None
    assert pattern_of(stripes()) is None


def test_lakes_share_one_group_and_the_four_kinds_have_their_own(tmp_path):
    install = InstallBuilder()
    for number in range(2):
        install.lake(
            [(64 * number, 0, 0, 16)], lambda x, y: [(x, y, 9, 255)] * 3, f"WaterVisualEntity_{number}"
        )
    for material in (install.river_material(), install.waterfall_material(), install.skirt_material()):
        install.river([mesh_range(material, sheet())], "River_Mesh_generation_[20,26]_" + "PACK_" * 15)
    import_install(install, tmp_path)
    groups = {obj["water_kind"]: look_node(obj.active_material).node_tree for obj in bpy.data.objects}
    assert (len(bpy.data.objects), len(bpy.data.materials), len(set(groups.values()))) == (5, 5, 4)
    assert groups["lake"].users == 2


def test_the_samples_textures_decode_to_its_texels(samples):
    stated = json.loads((samples / "riders-republic" / "expected.json").read_text())["materials"]
    looks = read_water(samples / "riders-republic", Selection(ground=False)).report.looks
    textures = {texture.name: texture for look in looks for texture in look.textures.values()}
    for wanted in (texture for material in stated.values() for texture in material["textures"].values()):
        image = image_for(textures[wanted["name"]])
        pixels = np.array(image.pixels).reshape(wanted["height"], wanted["width"], 4)[::-1] * 255
        for texel in wanted["texels"]:
            assert pixels[texel["row"], texel["column"]] == pytest.approx(texel["rgba"], abs=2.01)
