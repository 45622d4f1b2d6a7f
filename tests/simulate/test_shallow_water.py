import numpy as np
import pytest

from water_import.simulate.shallow_water import ShallowWater, Spring

both_orders = pytest.mark.parametrize("second_order", [False, True])


def run(solver, seconds):
    while solver.time < seconds:
        solver.step(seconds)
    return solver


def bumps(rows, columns):
    y, x = np.mgrid[:rows, :columns]
    return np.sin(x / 3) * np.cos(y / 5) * 1.5 - 0.5 + np.random.default_rng(0).uniform(-0.2, 0.2, x.shape)


def volume(solver):
    return solver.depth.sum(dtype=np.float64) * solver.cell**2


@both_orders
@pytest.mark.parametrize("level", [0, 1500.3])
def test_still_water_stays_still_over_a_bumpy_and_partly_dry_bed(second_order, level):
    bed = bumps(40, 48)
    solver = ShallowWater(bed + level, np.maximum(-bed, 0), 1.0, second_order=second_order, manning=0)
    start = volume(solver)
    assert 0.1 < (solver.depth == 0).mean() < 0.5
    for _ in range(300):
        solver.step()
        assert np.abs(solver.discharge).max() < 1e-5
    assert volume(solver) == pytest.approx(start, rel=1e-6)


@both_orders
def test_a_flood_over_dry_ground_keeps_its_volume(second_order):
    bed = bumps(40, 48)
    depth = np.maximum(2 - bed, 0) * (np.arange(48) < 12)
    solver = ShallowWater(bed, depth, 1.0, second_order=second_order)
    for _ in range(300):
        solver.step()
    assert solver.depth[:, 30:].max() > 0.1
    assert solver.depth.min() >= 0
    assert volume(solver) == pytest.approx(depth.sum(), rel=1e-6)


@pytest.mark.parametrize(("second_order", "bound"), [(False, 0.012), (True, 0.004)])
@pytest.mark.parametrize("along_y", [False, True])
def test_a_dam_break_matches_ritters_solution(second_order, bound, along_y):
    x = (np.arange(400) - 199.5) * 0.25
    depth = np.tile(x < 0, (2, 1)).astype(float)
    depth = depth.T if along_y else depth
    solver = run(ShallowWater(np.zeros_like(depth), depth, 0.25, second_order=second_order, manning=0), 5)
    found = solver.depth[:, 0] if along_y else solver.depth[0]
    wave = np.sqrt(9.81)
    ritter = np.clip((2 * wave - x / 5) / 3, 0, wave) ** 2 / 9.81
    assert np.abs(found - ritter).sum() / ritter.sum() < bound
    assert found[199:201].mean() == pytest.approx(4 / 9, rel=0.03)


@both_orders
def test_a_round_splash_stays_symmetric_across_the_strips(second_order):
    y, x = np.mgrid[-110:111, -110:111]
    depth = 1 + np.exp(-(x**2 + y**2) / 2000)
    solver = run(ShallowWater(np.zeros_like(depth), depth, 1.0, second_order=second_order), 1)
    assert np.abs(solver.depth - depth).max() > 0.01
    assert np.abs(solver.depth - solver.depth.T).max() < 1e-5


def test_a_fed_channel_runs_at_mannings_normal_depth():
    bed = np.tile(-0.01 * np.arange(150.0), (2, 1))
    source = Spring((np.array([0, 1]), np.array([0, 0])), rate=2.0)
    solver = run(
        ShallowWater(bed, 0 * bed, 1.0, second_order=True, open_borders=True, springs=(source,)), 150
    )
    assert solver.depth[0, 60] == pytest.approx((1.0 * 0.03 / np.sqrt(0.01)) ** 0.6, rel=0.02)
    assert solver.velocity[0, 60] * solver.depth[0, 60] == pytest.approx((1, 0), abs=0.02)


def test_sources_add_their_rate_and_a_drain_takes_no_more_than_there_is():
    flat = np.zeros((10, 10))
    source, drain = Spring((np.array([2]), np.array([2])), 3.0), Spring((np.array([7]), np.array([7])), -1.0)
    assert volume(run(ShallowWater(flat, flat + 1, 2.0, springs=(source, drain)), 10)) == pytest.approx(420)
    emptied = run(ShallowWater(flat, flat + 0.01, 2.0, springs=(drain,)), 60)
    assert 0 < volume(emptied) < 4


def test_held_cells_fill_a_basin_to_their_level():
    flat, held = np.zeros((2, 10)), np.tile(np.arange(10) == 0, (2, 1))
    assert run(ShallowWater(flat, held * 0.5, 1.0, held=held, manning=0.1), 150).depth == pytest.approx(
        flat + 0.5, abs=0.01
    )
