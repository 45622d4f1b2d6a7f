"""The demo valley that ships with the package."""

import numpy as np
import pytest
from builders import riders_valley
from builders.riders import imported, value_at
from builders.riders_valley import FOLDER, ORIGIN, centre


@pytest.fixture(scope="module")
def shipped():
    return imported(FOLDER, ground=True)


def test_it_is_small_and_imports_cleanly(shipped):
    report, (ground,) = shipped
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 620_000
    assert (report.warnings, report.skipped, ground.facts["spacing"]) == ([], [], 0.5)
    assert {body.kind for body in report.bodies} == {"river", "waterfall", "skirt", "lake"}


def test_a_boat_finds_deep_water_that_runs_downhill_to_the_lake(shipped):
    waters = [body for body in shipped[0].bodies if body.kind in ("river", "lake")]
    heights = []
    for y in np.arange(110.0, -16, -2):
        place = ORIGIN[:2] + np.array([centre(y) + 1, y])
        found = [
            (
                value_at(body, body.world_positions[:, 2], place),
                value_at(body, body.mesh.attributes["depth"], place),
                flow,
            )
            for body in waters
            if (flow := value_at(body, body.mesh.attributes["flow"], place)) is not None
        ]
        height, depth, flow = max(found, key=lambda water: water[0])
        assert (depth > 0.4, flow[1] < -0.4) == (True, True), y
        heights.append(height)
    assert np.diff(heights).max() < 1e-3
    assert heights[-1] == pytest.approx(ORIGIN[2])
    assert not value_at(waters[-1], waters[-1].mesh.attributes["flow"], ORIGIN - (0, 36, 0)).any()


@pytest.mark.slow
def test_its_builder_writes_the_same(shipped, tmp_path):
    # Compared once decoded, since compressed bytes and the last bit of a sine differ between libraries.
    report, helpers = imported(riders_valley.valley().write(tmp_path), ground=True)
    for built, kept in zip(report.bodies + helpers, shipped[0].bodies + shipped[1], strict=True):
        assert (built.id, built.name) == (kept.id, kept.name)
        np.testing.assert_array_equal(built.mesh.triangles, kept.mesh.triangles)
        np.testing.assert_allclose(built.world_positions, kept.world_positions, atol=0.006)
        for name, values in kept.mesh.attributes.items():
            np.testing.assert_allclose(built.mesh.attributes[name], values, atol=0.03)
    for built, kept in zip(report.looks, shipped[0].looks, strict=True):
        for role, texture in kept.textures.items():
            ours, theirs = (
                np.frombuffer(bytes(found.content), np.uint8) for found in (built.textures[role], texture)
            )
            assert (ours != theirs).mean() < 1e-3
