"""Terrain tiles, the ground made of them, and depth."""

import numpy as np
import pytest
from builders import riders_bodies as bodies
from builders.riders import mesh_range, sheet, value_at
from builders.riders_terrain import color_blob, terrain_chunk, tile_samples

from water_import.decode.riders_republic import terrain
from water_import.decode.riders_republic.heights import read_heights
from water_import.model import DamagedDataError, WaterError


def ramp(x, y):
    return 40 + 0.05 * x + 0.01 * y


def trough(x, y):
    """A bed 2 m under 50 along y = 128, which rises through that level 6 m to either side."""
    return 48 + np.minimum(np.abs(y - 128), 12) / 3


def add_river(install, z=50, **shape):
    install.river([mesh_range(install.river_material(), sheet(**shape))], at=(128, 128, z))


@pytest.mark.parametrize("level", [0, 8])
def test_rough_heights_come_back_to_the_step(level):
    step = 5000 * 2.0 ** (8 - level - 20)
    heights = np.random.default_rng(level).integers(0, 4000, (132, 132)) * step
    heights[40:60] = 4900 // step * step
    assert read_heights(terrain_chunk(heights, level), level) == pytest.approx(
        heights[2:131, 2:131], abs=1e-3
    )


def test_the_published_point_lies_at_its_sample():
    x, y = tile_samples(8, 146, 73)
    assert (x[98, 42], y[98, 42]) == (-3500, 1200)


@pytest.mark.parametrize("stream", [b"", b"\x43\x80", b"\x7f" + b"\xff" * 999, b"\x7f\x7f" + b"\xff" * 9999])
def test_a_bad_stream_is_refused(stream):
    with pytest.raises(DamagedDataError):
        read_heights(bytes(9) + bodies.blob(bodies.u32(4 + len(stream)) + stream), 8)


def test_ground_is_one_welded_sheet_with_depth_and_height_above_the_water(install, load):
    install.lake([(224, 96, 55, 64)])
    install.terrain(ramp, (0, 0, 512, 256), [6])
    report, (ground,) = load(ground=True)
    (lake,) = report.bodies
    points = ground.world_positions
    assert ground.bounds[:, :2].tolist() == [[32, 0], [480, 256]]
    assert len(points) == 225 * 129
    assert points[:, 2] == pytest.approx(ramp(*points.T[:2]), abs=0.01)
    assert ground.mesh.attributes["above_water"] == pytest.approx(points[:, 2] - 55, abs=1e-3)
    assert lake.mesh.attributes["depth"] == pytest.approx(55 - ramp(*lake.world_positions.T[:2]), abs=0.01)


def test_each_bank_is_measured_from_its_own_water(install, load):
    install.lake([(32, 96, 55, 32)])
    install.lake([(192, 96, 70, 32)])
    install.terrain(ramp, (0, 0, 256, 256), [6])
    (ground,) = load(ground=True)[1]
    for x, level in ((68, 55), (188, 70)):
        above = value_at(ground, ground.mesh.attributes["above_water"], (x, 110))
        assert above == pytest.approx(ramp(x, 110) - level, abs=0.1)


def test_without_ground_no_tile_is_read_and_depth_is_unknown(install, load):
    add_river(install)
    install.resource(install.terrain(trough, (0, 0, 256, 256), [6])[6, 32, 32]).body = b"broken"
    report, helpers = load()
    assert ("depth" in report.bodies[0].mesh.attributes, helpers, report.skipped) == (False, [], [])


def test_a_damaged_or_unlisted_tile_is_a_hole_of_unknown_depth(install, load):
    install.lake([(224, 224, 60, 64)])
    install.resource(install.terrain(ramp, (0, 0, 512, 256), [6])[6, 32, 33]).body = b"broken"
    report, (ground,) = load(ground=True)
    x, y, _ = report.bodies[0].world_positions.T
    assert (np.isfinite(report.bodies[0].mesh.attributes["depth"]) == ((x < 256) & (y < 256))).all()
    assert (ground.bounds[1, :2].tolist(), len(report.skipped)) == ([256, 256], 1)


def test_an_install_without_terrain_says_so(install, load):
    add_river(install)
    report, helpers = load(ground=True)
    assert (len(report.bodies), helpers, "no terrain" in report.warnings[0].cause) == (1, [], True)


@pytest.mark.parametrize(("asked", "spacing"), [(0, 2), (0.5, 2), (5, 4), (500, 128)])
def test_the_nearest_stored_spacing_is_taken(install, load, asked, spacing):
    install.lake([(96, 96, 60, 64)])
    install.terrain(ramp, (0, 0, 256, 256), [0, 5, 6])
    assert load(ground=True, ground_spacing=asked)[1][0].facts["spacing"] == spacing


def test_a_large_selection_gets_coarser_ground_and_too_fine_a_one_is_refused(install, load, monkeypatch):
    add_river(install)
    install.terrain(trough, (0, 0, 256, 256), [4, 6])
    monkeypatch.setattr(terrain, "VERTEX_BUDGET", 1000)
    monkeypatch.setattr(terrain, "MAX_VERTICES", 2000)
    report, (ground,) = load(ground=True)
    assert (ground.facts["spacing"], len(ground.mesh.positions) < 1000) == (8, True)
    assert report.counts["bodies whose depth the ground cannot tell"] == 1
    assert "depth" not in report.bodies[0].mesh.attributes
    with pytest.raises(WaterError, match="choose a region or a wider ground spacing"):
        load(ground=True, ground_spacing=2)


def test_buried_water_is_left_out_unless_kept(install, load):
    add_river(install, z=45)
    install.terrain(trough, (0, 0, 256, 256), [6])
    report, _ = load(ground=True)
    assert (report.bodies, report.counts["buried bodies left out"]) == ([], 1)
    assert load(ground=True, keep_buried=True)[0].bodies[0].mesh.attributes["depth"].max() == pytest.approx(
        -3, abs=0.02
    )


def test_a_river_whose_vertices_all_lie_under_its_banks_stays_in_sight(install, only_body):
    add_river(install, width=14, rows=2)
    install.terrain(trough, (0, 0, 256, 256), [6])
    assert "depth" not in only_body(ground=True).mesh.attributes


def creek_bed(x, y):
    """3 m wide and 0.5 m under 50, along y = 130, between two rows of the 4 m ground."""
    return np.minimum(49.5 + np.abs(y - 130) ** 2 / 4.5, 50.8) + 0 * x


def covered(body, grounds):
    """How many of a body's triangles have ground over their middles."""
    middles = body.world_positions[body.mesh.triangles].mean(axis=1)[:: len(body.mesh.triangles) // 40 + 1]
    found = [
        (value_at(one, one.world_positions[:, 2], point), point[2]) for one in grounds for point in middles
    ]
    heights = [(ground, water) for ground, water in found if ground is not None]
    assert len(heights) >= len(middles)
    return sum(ground >= water for ground, water in heights)


@pytest.mark.parametrize("width", [3, 12], ids=["cut to its banks", "running far under them"])
def test_coarse_ground_is_lowered_under_a_creek_and_the_finest_is_left_alone(install, load, width):
    shape = sheet(length=60, width=width, rows=4 * width + 1)
    install.river([mesh_range(install.river_material(), shape)], at=(160, 130, 50))
    install.terrain(creek_bed, (128, 64, 192, 192), [5, 8])
    report, grounds = load(ground=True, ground_spacing=4)
    assert "depth" not in report.bodies[0].mesh.attributes
    assert (covered(report.bodies[0], grounds), report.warnings) == (0, [])
    points = grounds[0].world_positions
    assert points[np.abs(points[:, 1] - 130) > width / 2 + 4, 2] == pytest.approx(50.8, abs=0.03)
    report, (ground,) = load(ground=True, ground_spacing=0.5)
    assert np.nanmax(report.bodies[0].mesh.attributes["depth"]) == pytest.approx(0.5, abs=0.01)
    assert ground.world_positions[:, 2] == pytest.approx(creek_bed(*ground.world_positions.T[:2]), abs=0.01)


@pytest.mark.parametrize("level", [3, 5])
@pytest.mark.parametrize("material", ["river_material", "waterfall_material"])
def test_a_falling_creek_that_crosses_tiles_at_a_slant_is_uncovered(install, load, level, material):
    shape = sheet(length=200, width=2, columns=3, rows=2, fall=0.1)
    install.river([mesh_range(getattr(install, material)(), shape)], at=(3, -2, 50), degrees=35)
    install.terrain(lambda x, y: 62 + 0 * x, (-128, -128, 128, 128), [level])
    report, grounds = load(ground=True)
    assert covered(report.bodies[0], grounds) == 0


def test_a_pond_and_a_lakes_narrow_arm_are_uncovered_but_not_its_shore(install, load):
    install.lake([(320, 320, 50, 8)], name="WaterVisualEntity_Pond")
    install.lake([(64, 64, 50, 128), *((192 + 8 * step, 130, 50, 8) for step in range(8))])
    install.terrain(lambda x, y: np.where((x < 170) & (y < 170), 47, 50.5), (0, 0, 512, 512), [4])
    report, (ground,) = load(ground=True)
    heights = ground.world_positions[:, 2]
    assert len(report.bodies) == 2
    assert max(value_at(ground, heights, point) for point in ((324, 324), (240, 134))) < 49.9
    assert value_at(ground, heights, (100, 186)) == pytest.approx(50.5, abs=0.1)
    assert value_at(report.bodies[1], report.bodies[1].mesh.attributes["depth"], (240, 134)) > 0.1


def test_a_river_in_a_gorge_that_only_the_finest_ground_shows_is_not_taken_for_buried(install, load):
    install.river([mesh_range(install.river_material(), sheet(width=10, rows=11))], at=(160, 162, 50))
    install.terrain(lambda x, y: np.where(np.abs(y - 162) < 1.6, 49, 60), (128, 128, 192, 192), [5, 8])
    report, grounds = load(ground=True, ground_spacing=4)
    assert covered(report.bodies[0], grounds) == 0


def test_each_vertex_has_its_own_texel_in_linear_light(install, load):
    def red_spot(x, y):
        return np.where(((x == 260) & (y == 102))[..., None], (255, 0, 0), (132, 130, 132))

    install.lake([(224, 96, 55, 64)])
    install.terrain(ramp, (0, 0, 512, 256), [6], red_spot)
    (ground,) = load(ground=True)[1]
    colors = ground.mesh.attributes["ground_color"]
    is_red = colors[:, 0] > 0.5
    assert ground.world_positions[is_red, :2].tolist() == [[260, 102]]
    assert colors[is_red][0] == pytest.approx([1, 0, 0, 1], abs=1e-3)
    assert np.abs(colors[~is_red] - (0.2307, 0.2232, 0.2307, 1)).max() < 1e-3


@pytest.mark.parametrize(
    "blob", [b"\x10a", b"\x1fa\5\0", color_blob((9, 9, 9))[:-3], color_blob((9, 9, 9)) * 2], ids=len
)
def test_damaged_colors_cost_a_tile_only_its_colors(install, load, blob):
    install.lake([(224, 96, 55, 64)])
    nodes = install.terrain(ramp, (0, 0, 512, 256), [6], lambda x, y: (90, 90, 90))
    install.resource(nodes[6, 32, 33]).body = terrain_chunk(ramp(*tile_samples(6, 32, 33)), 6, blob)
    report, (ground,) = load(ground=True)
    red, _, blue, _ = ground.mesh.attributes["ground_color"].T
    assert ((red > blue) == (ground.world_positions[:, 0] > 256)).all()
    assert (ground.bounds[1, 0], ["colours" in notice.cause for notice in report.skipped]) == (480, [True])
