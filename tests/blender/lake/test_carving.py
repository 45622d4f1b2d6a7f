import json
import math
import zlib
from dataclasses import replace

import bpy
import numpy as np
import pytest
from builders import unreal
from support.lakes import LEVEL, U_SHAPE, circle, heights, lake, mesh_of, square, terrain, value_at

from water_import.blender.bodies.drawn.layers import add_layer, remove_layer
from water_import.blender.bodies.drawn.terrain import apply_carving, carve, pause_carving, release
from water_import.blender.bodies.lake.exact import dilated
from water_import.blender.bodies.lake.settings import use_shape_preset
from water_import.blender.export.heightmaps import export_maps
from water_import.decode import read_water
from water_import.geometry.rings import distance_to, segments_of, winding
from water_import.model import WaterError
from water_import.model.lake import NATURAL, REFERENCE, UNREAL_LAKE, Layer


def carved(ground_height=LEVEL, radius=50.0, **bank):
    ground = terrain(ground_height)
    water = lake(circle(radius), on=[ground])
    water.bank_inputs.change(**bank)
    return ground, water


def hilly(x, y):
    return LEVEL + 9 * np.sin(x / 17) * np.cos(y / 23) + x / 15


def plain_image(value):
    image = bpy.data.images.new("Texture", 2, 2, alpha=True, is_data=True)
    image.pixels = [value, 0.5, 0.5, 1.0] * 4
    return image


def test_the_basin_on_flat_ground():
    ground, _ = carved(radius=50.56)
    assert value_at(ground, 0, 0) == pytest.approx(LEVEL - 5)
    assert value_at(ground, 48, 0) == pytest.approx(LEVEL - 2.5, abs=0.005)


def test_the_dug_volume():
    ground, _ = carved()
    assert (LEVEL - heights(ground)).sum() == pytest.approx(35_372, rel=0.01)


def test_the_default_elevation_curve_is_smoothstep():
    along = np.linspace(0, 1, 50)
    depths = lake(square(10)).channel_depth(along * 5.12)
    assert depths == pytest.approx(5 * along**2 * (3 - 2 * along), abs=0.02)


def test_an_edited_elevation_curve_shapes_the_bed():
    ground, water = carved(radius=50.56)
    mapping = water.elevation_curve.mapping
    mapping.curves[0].points[3].location.y = 0.3
    mapping.update()
    water.curve_modifier.node_group.update_tag()
    assert value_at(ground, 48, 0) == pytest.approx(LEVEL - 1.5, abs=0.01)


def test_the_bank_by_angle():
    ground, _ = carved(LEVEL + 10)
    mesh = mesh_of(ground)
    assert value_at(ground, 54, 0) == pytest.approx(LEVEL + 4, abs=1e-3)
    assert (mesh.positions[np.hypot(*mesh.positions[:, :2].T) > 60.01, 2] == LEVEL + 10).all()


def test_the_bank_by_width():
    ground, _ = carved(LEVEL + 10, radius=49.88, falloff="Width")
    assert value_at(ground, 55, 0) == pytest.approx(LEVEL + 5, abs=1e-3)


def test_min_never_raises_and_max_never_lowers():
    ground, water = carved(hilly)
    before = np.array([vertex.co.z for vertex in ground.data.vertices], np.float32)
    change = heights(ground) - before
    assert change.min() < -5
    assert change.max() > 1
    for blend, kept in (("Min", np.minimum), ("Max", np.maximum)):
        water.bank_inputs.change(blend=blend)
        assert heights(ground) - before == pytest.approx(kept(change, 0), abs=1e-5)


def test_additive_lowers_a_slope_and_keeps_it():
    ground, _ = carved(lambda x, y: 20 + x / 4, blend="Additive")
    assert [value_at(ground, x, 0) for x in (0, 8, 60)] == pytest.approx([15, 17, 35])


def test_sharp_terraces_are_multiples_of_their_spacing():
    ground, water = carved(LEVEL + 24, terrace=1.0)
    mesh = mesh_of(ground)
    radius = np.hypot(*mesh.positions[:, :2].T)
    steps = mesh.positions[radius < 67, 2] / 2.56
    assert np.quantile(abs(steps - steps.round()), 0.999) < 1e-4
    assert len(set(steps.round())) > 6
    assert (mesh.positions[radius > 74.01, 2] == LEVEL + 24).all()
    water.bank_inputs.change(terrace_mask_start=2.0, terrace_mask_length=4.0)
    assert value_at(ground, 0, 0) == pytest.approx(LEVEL - 5)
    assert value_at(ground, 54, 0) == pytest.approx((7 + 7.68) / 2, abs=1e-3)


def test_white_displacement_of_height_two_adds_one():
    ground, water = carved(displacement=2.0)
    assert value_at(ground, 0, 0) == pytest.approx(LEVEL - 5)
    water.bank_inputs.owner.inputs["Texture"].default_value = plain_image(1.0)
    assert value_at(ground, 0, 0) == pytest.approx(LEVEL - 4)
    assert value_at(ground, 53, 0) == LEVEL
    water.bank_inputs.change(displacement_channel="Green")
    assert value_at(ground, 0, 0) == pytest.approx(LEVEL - 5, abs=0.01)


def test_effects_at_zero_change_nothing():
    ground, water = carved(hilly)
    plain = heights(ground)
    water.bank_inputs.owner.inputs["Texture"].default_value = plain_image(1.0)
    water.bank_inputs.change(blur=True, blur_radius=0, curl_1_tiling=5.0, terrace_spacing=1.0)
    assert heights(ground) == pytest.approx(plain, abs=1e-5)
    water.bank_inputs.change(blur=False, terrace=1.0, terrace_smoothness=1.0)
    assert heights(ground) == pytest.approx(plain, abs=1e-4)


@pytest.mark.parametrize("octave", ["curl_1", "curl_2"])
def test_curl_bends_the_shore_by_no_more_than_its_amount(octave):
    ground, _ = carved(LEVEL + 20, **{octave: 3.0})
    mesh = mesh_of(ground)
    outside = np.hypot(*mesh.positions[:, :2].T) - 50
    on_bank = (outside > 4) & (outside < 16)
    shift = abs(mesh.positions[on_bank, 2] - LEVEL - outside[on_bank])
    assert 1 < shift.max() <= 3.01


def test_blur_rounds_a_corner_and_leaves_a_straight_shore():
    ground = terrain()
    water = lake(square(60), on=[ground])
    corner, side = value_at(ground, 27, 27), value_at(ground, 27, 0)
    water.bank_inputs.change(blur=True)
    assert value_at(ground, 27, 27) > corner + 0.3
    assert value_at(ground, 27, 0) == pytest.approx(side, abs=1e-4)


def test_smooth_blending_rounds_both_creases():
    ground, _ = carved(LEVEL + 10, edge_offset=5.0, inner_smoothing=3.0, outer_smoothing=1.8)
    # At a crease, the cubic smooth minimum strays by a sixth of its distance.
    assert value_at(ground, 55, 0) == pytest.approx(LEVEL + 0.5, abs=1e-3)
    assert value_at(ground, 65, 0) == pytest.approx(LEVEL + 9.7, abs=1e-3)
    assert value_at(ground, 60, 0) == pytest.approx(LEVEL + 5, abs=1e-3)


def carved_in_numpy(water, points):
    """The documented formulas, on every vertex."""
    bank, segments, ground = water.settings.bank, segments_of(dilated(water.rings(), 0)), points[:, 2]
    inside = np.where(winding(points[:, :2], segments) > 0, 1, -1) * (-1 if bank.invert else 1)
    distance = distance_to(points[:, :2], segments) * inside
    level, before = (0, 0 * ground) if bank.blend == "Additive" else (LEVEL, ground)
    target = level + bank.z_offset - water.channel_depth(distance) * water.basin.use_channel
    outside = np.maximum(0, -distance - bank.edge_offset)
    rise, along = outside * math.tan(bank.angle), np.clip(outside / bank.width, 0, 1)
    blended = target + (before - target) * along**2 * (3 - 2 * along)
    brush = np.clip(before, target - rise, target + rise) if bank.falloff == "Angle" else blended
    modes = {"Min": np.minimum(ground, brush), "Max": np.maximum(ground, brush), "Additive": ground + brush}
    return modes.get(bank.blend, brush)


@pytest.mark.parametrize(
    ("basin", "bank"),
    [
        ({}, {}),
        ({"channel_offset": 2.0, "ramp_width": 9.0}, {"angle": 0.2, "edge_offset": 3.0, "z_offset": -0.7}),
        ({"use_channel": False}, {"falloff": "Width", "width": 25.0, "blend": "Min"}),
        ({"channel_offset": -3.0}, {"blend": "Additive", "z_offset": 2.0}),
        ({}, {"invert": True, "blend": "Max"}),
    ],
)
def test_the_nodes_match_numpy_on_a_turned_and_scaled_terrain(basin, bank):
    ground = terrain(hilly, size=300, cells=120)
    ground.location, ground.rotation_euler, ground.scale = (40, 55, 1), (0.05, 0, 0.7), (1.2, 0.9, 1.5)
    points = mesh_of(ground).positions.astype(float)
    water = lake(U_SHAPE, square(12, (50, 15)), square(12, (55, 18)), on=[ground], **basin)
    water.bank_inputs.change(**bank)
    after = mesh_of(ground).positions
    assert abs(after[:, 2] - carved_in_numpy(water, points)).max() < 1e-3
    assert abs(after[:, :2] - points[:, :2]).max() < 1e-3


def test_the_natural_preset_at_a_fixed_angle_has_a_beach_a_gentle_bank_and_dry_islands():
    ground = terrain(lambda x, y: np.where(np.hypot(x, y) > 45, LEVEL + 12, LEVEL - 4))
    water = lake(circle(), circle(15), on=[ground], settings=NATURAL)
    water.bank_inputs.change(falloff="Angle")
    uneven = mesh_of(ground).positions
    water.bank_inputs.change(unevenness=0.0)
    change, outside = abs(uneven[:, 2] - heights(ground)), np.hypot(*uneven[:, :2].T) - 50
    assert 0.5 < change.max() <= 4 * math.tan(math.radians(15)) + 1e-3
    assert not change[(outside < 0) & (outside > -34.9)].any()
    assert (uneven[outside > 0.01, 2] > LEVEL).all()
    assert value_at(ground, 30, 0) == pytest.approx(LEVEL - 5)
    assert LEVEL < value_at(ground, 52, 0) < LEVEL + 0.4
    assert value_at(ground, 71, 0) - value_at(ground, 70, 0) == pytest.approx(
        math.tan(math.radians(15)), abs=1e-3
    )
    assert value_at(ground, 0, 0) > LEVEL + 2


def test_a_preset_leaves_the_surface_and_other_layers():
    water = lake(square(10), cell=0.5, settings=NATURAL)
    add_layer(water, Layer(name="reeds"))
    use_shape_preset(water, UNREAL_LAKE)
    settings = water.settings
    assert (settings.basin.ramp_width, settings.bank.edge_offset, settings.basin.cell) == (20, 5, 0.5)
    assert [layer.name for layer in settings.layers] == ["sand", "turf", "mud", "reeds"]


def test_layers():
    ground, water = carved(radius=49.44)
    assert [value_at(ground, x, 0, "mud") for x in (0, 52, 55)] == pytest.approx([1, 0.5, 0], abs=1e-3)
    add_layer(water, Layer(name="mud", opacity=-0.25))
    add_layer(water, Layer(name="grass", edge_offset=10.56, falloff=20.0))
    assert value_at(ground, 0, 0, "mud") == pytest.approx(0.75)
    assert [value_at(ground, x, 0, "grass") for x in (60, 75)] == pytest.approx([1, 0.25], abs=1e-3)
    assert value_at(ground, 80, 80, "grass") == 0
    remove_layer(water, 2)
    water.layer_inputs[1].owner.inputs["Texture"].default_value = plain_image(1.0)
    assert [value_at(ground, x, 0, "mud") for x in (0, 52, 55)] == pytest.approx([1, 0.75, 0], abs=1e-3)
    water.bank_inputs.owner.inputs["Texture"].default_value = plain_image(1.0)
    water.bank_inputs.change(weightmap_influence=-0.5)
    assert value_at(ground, 52, 0, "sand") == pytest.approx(0.25, abs=1e-3)


def test_the_ground_learns_its_height_over_the_water():
    ground, _ = carved(LEVEL + 30, edge_offset=3.0, beach_height=0.6)
    assert [value_at(ground, x, 0, "above_water") for x in (0, 52)] == pytest.approx([-5, 0.4], abs=1e-3)
    assert [value_at(ground, x, x, "above_water_known") for x in (0, 80)] == [1, 0]
    assert value_at(ground, 80, 80, "above_water") == 5


@pytest.mark.parametrize("order", [1, -1])
def test_neighbouring_lakes_keep_their_beds_whichever_is_carved_first(order):
    ground = terrain()
    for centre, level in [((-35, 0), LEVEL), ((35, 0), LEVEL + 6)][::order]:
        lake(circle(25, centre), on=[ground], level=level, settings=NATURAL)
    assert [value_at(ground, x, 0) for x in (-35, -16, 16, 35)] == pytest.approx(
        LEVEL + np.array([-5, -5, 1, 1]), abs=1e-3
    )
    assert [value_at(ground, x, 0) for x in (-10, 10)] == pytest.approx([LEVEL, LEVEL + 6], abs=0.03)
    assert [value_at(ground, x, 0, "above_water") for x in (-16, 16)] == pytest.approx([-5, -5], abs=1e-3)


def test_overlapping_lakes_leave_no_dam_between_them():
    ground = terrain()
    for x in (-20, 20):
        lake(circle(30, (x, 0)), on=[ground], settings=NATURAL)
    mesh = mesh_of(ground)
    on_axis = (mesh.positions[:, 1] == 0) & (abs(mesh.positions[:, 0]) < 44)
    assert mesh.positions[on_axis, 2] == pytest.approx(LEVEL - 5, abs=0.01)


def test_carving_can_be_paused_released_and_applied():
    ground = terrain(cells=40)
    ground.vertex_groups.new(name="mud")
    water = lake(circle(), on=[ground])
    centre = len(ground.data.vertices) // 2
    pause_carving(water, True)
    assert value_at(ground, 0, 0) == LEVEL
    release(water, ground)
    assert not ground.modifiers
    assert water.terrains == []
    carve(water, [ground])
    carve(water, [ground])
    assert len(ground.modifiers) == 1
    assert ground.data.vertices[centre].co.z == LEVEL
    apply_carving(water)
    assert not ground.modifiers
    assert ground.data.vertices[centre].co.z == pytest.approx(LEVEL - 5)
    assert ground.vertex_groups["mud"].weight(centre) == 1
    assert not {"lake_near", "lake_distance"} & set(ground.data.attributes.keys())


def test_apply_refuses_to_skip_the_artists_own_modifier():
    ground = terrain(cells=10)
    ground.modifiers.new("Mine", "SUBSURF")
    with pytest.raises(WaterError, match="first apply its modifier 'Mine'"):
        apply_carving(lake(circle(), on=[ground]))
    assert len(ground.modifiers) == 2


def grey_pixels(path):
    data = path.read_bytes()
    width, height = np.frombuffer(data[16:24], ">u4")
    assert data[24:26] == bytes([16, 0])
    rows = np.frombuffer(zlib.decompressobj().decompress(data[41:]), np.uint8).reshape(height, 1 + 2 * width)
    return rows[:, 1:].copy().view(">u2")


def test_heightmap_and_weightmaps_have_sixteen_bits_and_north_at_the_top(tmp_path):
    ground = terrain(lambda x, y: LEVEL + y / 16)
    water = lake(circle(30), on=[ground], settings=replace(REFERENCE, layers=(Layer(name="../mud"),)))
    expected = heights(ground).reshape(161, 161)[::-1]
    pause_carving(water, True)
    export_maps(ground, tmp_path / "valley.png")
    written = sorted(tmp_path.glob("*.png"))
    assert [path.name for path in written] == ["valley.png", "valley_mud.png"]
    facts = json.loads((tmp_path / "valley.png.json").read_text())
    assert (facts["spacing"], facts["height_range"]) == pytest.approx((1, 10))
    assert facts["unreal_scale"] == pytest.approx([100, 100, 1000 / 512])
    metres = grey_pixels(written[0]) / 65535 * facts["height_range"] + facts["lowest_corner"][2]
    assert abs(metres - expected).max() < 1e-3
    assert grey_pixels(written[1])[[80, 0], [80, 0]].tolist() == [65535, 0]
    assert grey_pixels(export_maps(ground, tmp_path / "small.png", 33).path).shape == (33, 33)
    with pytest.raises(WaterError, match="cannot be written"):
        export_maps(ground, tmp_path / "valley.png" / "valley.png")


def test_an_unreal_lake_that_does_not_affect_the_landscape_carves_nothing(tmp_path):
    lines = ["CurveSettings=(ChannelDepth=500)", "WaterHeightmapSettings=(FalloffSettings=(ZOffset=90))"]
    changes = []
    for affects in (False, True):
        path = tmp_path / f"{affects}.t3d"
        path.write_text(unreal.level(unreal.actor(root=[*lines, f"bAffectsLandscape={affects}"])))
        ground = terrain(hilly)
        before = heights(ground)
        lake(circle(50), on=[ground], settings=read_water(path).report.bodies[0].settings)
        changes.append(np.abs(heights(ground) - before).max())
    assert changes[0] < 1e-3 < 5 < changes[1]
