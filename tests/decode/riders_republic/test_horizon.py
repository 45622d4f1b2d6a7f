"""Distant land and water, and the decoding of many tiles at once."""

import numpy as np
import pytest
from builders import riders_bodies as bodies
from builders.riders_terrain import terrain_chunk

from water_import.decode.riders_republic import lockstep
from water_import.decode.riders_republic.heights import read_heights, unpack_together
from water_import.geometry.columns import ColumnIndex
from water_import.model import finish

MAP = (-8192, -8192, 8192, 8192)


def hills(x, y):
    return 300 + 200 * np.sin(x / 2500) * np.cos(y / 3000)


def layers_at(pieces, points):
    """How many of the pieces' faces lie under each point, and the height of one."""
    counts, heights = np.zeros(len(points), int), np.full(len(points), np.nan)
    for piece in pieces:
        positions, triangles = piece.world_positions, piece.mesh.triangles
        hits = ColumnIndex(positions, triangles).hits(points, slack=0)
        counts += np.bincount(hits.point, minlength=len(points))
        heights[hits.point] = hits.interpolated(positions[triangles[hits.triangle], 2])
    return counts, heights


def test_land_reaches_the_maps_edge_once_also_after_a_second_area_and_past_a_damaged_tile(install, load):
    install.lake([(96, 96, 320, 64)])
    install.lake([(640, 96, 370, 64)])
    nodes = install.terrain(hills, MAP, [0, 1], lambda x, y: (60, 120, 40))
    install.resource(nodes[1, 0, 0]).body = b"broken"
    report, (west, _) = load(ground=True, horizon=True, region=(100, 100, 110, 110), ground_spacing=128)
    report, (east, land) = load(
        ground=True, horizon=True, region=(650, 100, 660, 110), ground_spacing=128, imported=report.areas
    )
    random = np.random.default_rng(0)
    points = np.vstack([random.uniform(-8190, 8190, (500, 2)), random.uniform(-300, 1200, (500, 2))])
    counts, heights = layers_at([land], points)
    near = layers_at([west, east], points)[0] > 0
    assert (land.role, land.picture is not None, len(report.skipped)) == ("horizon", True, 1)
    assert (counts == np.where(near, 0, 1)).all()
    error = np.abs(heights - hills(*points.T))[~near]
    assert (error < 0.7 + np.hypot(*points.T)[~near] / 800).all()


def test_distant_water_is_the_games_own_less_what_was_imported(install, load):
    install.lake([(96, 96, 320, 64)])
    corners = np.array([(0, 0, 320), (64, 0, 320), (0, 64, 320)])
    positions = np.vstack([corners + np.array([96, 96, 0]), corners + np.array([2000, 0, 0])])
    fake = bodies.fake_water((0, 0, 0), (2100, 200, 400), positions, range(6))
    install.entity("WaterVisualEntity_Fake_0_0", [fake])
    install.terrain(hills, MAP, [0])
    choice = {"ground": True, "region": (100, 100, 110, 110)}
    (water,) = (helper for helper in load(horizon=True, **choice)[1] if helper.look)
    assert (water.role, water.bounds[:, 0].tolist()) == ("horizon", [2000, 2064])
    assert [helper.role for helper in load(**choice)[1]] == ["ground"]


def test_tiles_decoded_side_by_side_come_back_to_the_step_and_damaged_ones_are_left(monkeypatch):
    monkeypatch.setattr(lockstep, "FEWEST", 2)
    step, random = 5000 * 2.0**-20, np.random.default_rng(1)
    tiles = [random.integers(0, most, (132, 132)) * step for most in (1, 2, 5)]
    tiles[0][50:52] = 4900 // step * step
    chunks = [terrain_chunk(heights, 8) for heights in tiles]
    damaged = [
        bytes(9) + bodies.blob(bytes(4) + stream) for stream in (b"", b"\x43\x80", b"\x7f" + b"\xff" * 9999)
    ]
    lengths = finish(unpack_together([*damaged, *chunks]))
    assert [found is None for found in lengths] == [True] * 3 + [False] * 3
    for chunk, heights, found in zip(chunks, tiles, lengths[3:], strict=True):
        assert read_heights(chunk, 8, found) == pytest.approx(heights[2:131, 2:131], abs=1e-3)


def test_distant_land_fills_in_where_the_fine_tiles_end(install, load):
    install.lake([(96, 96, 320, 64)])
    install.terrain(hills, MAP, [0])
    install.terrain(hills, (0, 0, 256, 256), [6])
    points = np.random.default_rng(0).uniform(-300, 500, (500, 2))
    assert (layers_at(load(ground=True, horizon=True)[1], points)[0] == 1).all()
