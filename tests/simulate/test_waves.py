import numpy as np
import pytest
from builders.waters import sheet, surface, water
from hypothesis import given
from hypothesis import strategies as st

from water_import.model import UsageError
from water_import.simulate.waves import WaveSettings, generate_waves


def gerstner(waves, still, time, damping=1.0):
    """The textbook sum, in double precision."""
    angle = still[:, :2] @ waves.vector.T - np.sqrt(9.81 * waves.wavenumber) * time + waves.phase
    sideways = -(np.sin(angle) * waves.shift / waves.wavenumber) @ waves.vector
    return still + np.column_stack([sideways, np.cos(angle) @ waves.amplitude]) * np.reshape(damping, (-1, 1))


def test_the_default_table_is_unreals_ocean_at_a_tenth():
    waves = generate_waves(WaveSettings())
    assert len(waves.amplitude) == 16
    assert waves.height == pytest.approx(0.508, abs=5e-4)
    assert waves.vector[0] == pytest.approx((2 * np.pi / 60, 0))
    assert 1 / waves.frequency[0] == pytest.approx(6.199, abs=5e-4)
    assert waves.wavelength[8] == pytest.approx(5.21 + (60 - 5.21) / 4)


@given(st.integers(0, 1000), st.floats(0, 20), st.floats(0, 3))
def test_crests_never_fold_over(seed, scale, randomness):
    waves = generate_waves(WaveSettings(seed=seed, scale=scale, randomness=randomness))
    assert waves.wavenumber @ waves.shift <= 0.6 + 1e-9


def test_waves_stay_within_the_spread_of_the_wind():
    x, y = generate_waves(WaveSettings(wind=1.0, spread=0.2)).vector.T
    assert 0.1 < np.abs(np.arctan2(y, x) - 1).max() <= 0.2


def test_a_table_without_waves_is_refused():
    with pytest.raises(UsageError, match="at least 1"):
        generate_waves(WaveSettings(count=0))


def test_shallows_damp_the_waves_unless_the_mask_is_off():
    depths = np.array([-1, 0, 10.24, np.nan])
    assert generate_waves(WaveSettings()).damping(depths) == pytest.approx([0, 0, 1 - 1 / np.e, 1])
    assert generate_waves(WaveSettings(mask_depth=0)).damping(depths) == pytest.approx([1] * 4)


@pytest.mark.parametrize(("scale", "time"), [(0.1, 10), (1, 10), (0.1, 3600)])
def test_the_query_finds_the_displaced_vertices_over_a_shelving_bed(scale, time):
    waves = generate_waves(WaveSettings(scale=scale))
    still, triangles = sheet((0, 0), (60, 60), 3.0, (30, 30))
    depth = still[:, 0] / 2
    moved = gerstner(waves, still, time, 1 - np.exp(-2 * depth / 20.48))
    sample = water(surface((still, triangles), depth=depth, waves=waves)).query(moved, time, depth=True)
    assert np.abs(moved - still).max() > 1.5 * scale
    assert sample.inside.all()
    assert np.abs(sample.location - moved).max() < 1e-3


def test_normal_and_velocity_are_the_surfaces_derivatives():
    waves = generate_waves(WaveSettings(scale=1))
    still = np.random.default_rng(0).uniform(-50, 50, (200, 3)) * (1, 1, 0)
    moved = gerstner(waves, still, 7)
    sample = water(surface(waves=waves)).query(moved, 7)
    normal = np.cross(*(gerstner(waves, still + step, 7) - moved for step in np.eye(3)[:2] * 1e-5))
    assert sample.normal == pytest.approx(normal / np.linalg.norm(normal, axis=1)[:, None], abs=1e-3)
    assert sample.velocity == pytest.approx((gerstner(waves, still, 7 + 1e-5) - moved) / 1e-5, abs=2e-3)


@pytest.mark.parametrize(("cell", "height"), [(1.0, 0.5), (2.01, 0.0)])
def test_a_wave_under_eight_cells_long_leaves_the_query(cell, height):
    waves = generate_waves(WaveSettings(count=1, max_wavelength=16, max_amplitude=0.5, scale=1))
    line = np.linspace((0, 0, 0), (16, 0, 0), 500)
    levels = water(surface(waves=waves, cell=np.full(4, cell))).query(line).location[:, 2]
    assert levels.max() == pytest.approx(height, abs=1e-3)
