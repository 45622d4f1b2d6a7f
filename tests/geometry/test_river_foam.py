import numpy as np
import pytest
from builders.riders import sheet

from water_import.geometry.river_foam import foam_amounts


def channel(start=0.0):
    """Vertices a metre apart, 40 m along +X from `start`, with a flow of 2 m/s."""
    positions, triangles = sheet(40, 8, 41, 9, at=(start + 20, 0, 0))
    return positions, triangles, np.tile(np.float32([2, 0]), (len(positions), 1))


def at(positions, amounts, x, y=0):
    return amounts[(positions[:, 0] == x) & (positions[:, 1] == y)].max()


def test_gentle_water_and_its_banks_have_none():
    positions, triangles, flow = channel()
    positions[:, 2] = -0.02 * positions[:, 0]
    assert not foam_amounts(positions, triangles, flow, 3 - np.abs(positions[:, 1])).any()


def test_a_rapid_foams_and_its_foam_decays_in_three_seconds_downstream():
    positions, triangles, flow = channel()
    positions[:, 2] = -0.2 * np.clip(positions[:, 0] - 10, 0, 4)
    amounts = foam_amounts(positions, triangles, flow, None)
    found = [at(positions, amounts, x) for x in (8, 12, 20, 26)]
    assert found == pytest.approx([0, 0.6, 0.6 / np.e, 0.6 / np.e**2], abs=1e-3)
    assert not foam_amounts(positions, triangles, flow * 0, None).any()


def test_a_boulder_has_a_wake():
    positions, triangles, flow = channel()
    depth = np.minimum(np.hypot(positions[:, 0] - 10, positions[:, 1]) - 1, 1)
    amounts = foam_amounts(positions, triangles, flow, depth)
    assert [at(positions, amounts, *place) for place in ((12, 0), (18, 0), (18, 3), (5, 0))] == pytest.approx(
        [1, 1 / np.e, 0, 0], abs=1e-3
    )


def test_foam_crosses_into_the_next_piece():
    (upper, triangles, flow), (lower, _, _) = channel(), channel(40)
    upper[:, 2] = 0.2 * np.clip(38 - upper[:, 0], 0, 4)
    positions = np.concatenate([upper, lower])
    both = np.concatenate([triangles, triangles + len(upper)])
    amounts = foam_amounts(positions, both, np.tile(flow, (2, 1)), None)
    assert at(positions, amounts, 44) == pytest.approx(0.6 / np.e, abs=1e-3)
