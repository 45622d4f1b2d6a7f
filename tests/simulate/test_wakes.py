import numpy as np
import pytest
from builders.waters import box, open_boat, placements, sheet, surface, water

from water_import.geometry.raster import bilinear
from water_import.geometry.splitting import Pieces
from water_import.model import finish
from water_import.simulate.dry_hull import dry_map
from water_import.simulate.wakes.detail import refine_for_wakes
from water_import.simulate.wakes.foam import Foam
from water_import.simulate.wakes.frames import Wake, decode_frame, encode_frame
from water_import.simulate.wakes.makers import Drafts, Maker, Passage, Patch
from water_import.simulate.wakes.ripples import Ripples
from water_import.simulate.wakes.shores import Shores
from water_import.simulate.wakes.solving import solve_wake
from water_import.simulate.wakes.windows import WakeSettings, plan_windows

DEEP, STILL = 1e4, np.zeros(2)
SEA = water(surface(name="Sea"))
SMALL = WakeSettings(resolution=128)


def gaussian(size, cell, x, y, deviation=0.5):
    along = np.arange(size) * cell
    return np.exp(-np.add.outer((along - y) ** 2, (along - x) ** 2) / (2 * deviation**2))


def crossings(values, cell):
    index = np.flatnonzero(values[:-1] * values[1:] < 0)
    return (index + values[index] / (values[index] - values[index + 1])) * cell


def passages(scene, seconds, *makers):
    return finish(Passage.of_each(list(makers), lambda time: scene, np.arange(seconds * 12 + 1) / 12))


def moving(velocity, seconds, start=(0, 0, 0.15), mesh=None, **details):
    positions, triangles = mesh or open_boat()
    places = np.outer(np.arange(seconds * 12 + 1) / 12, velocity) + start
    return Maker(positions=positions, triangles=triangles, matrices=placements(places), **details)


def solved(scene, seconds, maker, lead_in=16.0, settings=SMALL):
    (window,) = plan_windows(passages(scene, seconds, maker), settings)
    result = finish(solve_wake(window, lambda time: scene, lead_in))
    return result, Wake(
        frames=result.frames,
        cell=window.cell,
        start=0,
        step=1 / 12,
        bodies=result.bodies,
        makers=[maker.name],
    )


@pytest.mark.slow
def test_a_steady_wake_has_kelvins_wavelength_and_angle_and_nothing_ahead():
    ripples = Ripples(512, 0.25)
    ripples.lead_in([(gaussian(512, 0.25, 100, 64), np.array([3.0, 0]))], 32, 1 / 24, DEEP, STILL, None)
    for frame in range(24):
        ripples.advance(1 / 24, DEEP, STILL)
        ripples.state += gaussian(512, 0.25, 100 + (frame + 1) / 8, 64) - gaussian(
            512, 0.25, 100 + frame / 8, 64
        )
    height, source = ripples.state.real, 412
    assert 2 * np.diff(crossings(height[256, source - 160 : source - 30], 0.25)).mean() == pytest.approx(
        5.764, rel=0.01
    )
    astern = np.arange(80, 221)
    edges = []
    for envelope in np.abs(ripples.state[256:, source - astern]).T:
        peak = envelope.argmax()
        edges.append(peak + crossings(envelope[peak:] - 0.66 * envelope[peak], 1)[0])
    assert np.degrees(np.arctan(np.polyfit(astern, edges, 1)[0])) == pytest.approx(19.47, abs=0.5)
    assert np.abs(height[:, source + 32 :]).max() < 0.01 * np.abs(height).max()


def test_rings_from_a_drop_have_the_wavelength_of_deep_water():
    ripples = Ripples(256, 0.1)
    ripples.state += gaussian(256, 0.1, 12.8, 12.8, 0.2)
    for _ in range(24):
        ripples.advance(0.25, DEEP, STILL)
    phase = np.unwrap(np.angle(ripples.state[128, 128 + 38 : 128 + 43]))
    assert 2 * np.pi * 0.4 / abs(phase[-1] - phase[0]) == pytest.approx(1.147, rel=0.03)


def test_under_2_percent_crosses_a_6_m_spit_and_little_comes_back_from_its_beach():
    spit = water(surface(), ground=[sheet((32, -99), (38, 99), 1)])
    loss = Shores(256, 0.25).loss(spit, np.array([0, 0]), np.zeros(3))
    heights = {}
    for name, shore in (("open", None), ("spit", loss)):
        ripples, seen = Ripples(256, 0.25), []
        ripples.state += gaussian(256, 0.25, 22, 32, 1.0)
        for _ in range(100):
            ripples.advance(1 / 8, DEEP, STILL, shore)
            seen.append(ripples.state.real[128, [100, 160]])
        heights[name] = np.array(seen)
    assert np.abs(heights["spit"][:, 1]).max() < 0.02 * np.abs(heights["open"][:, 0]).max()
    assert np.abs(heights["open"][:, 1]).max() > 0.1 * np.abs(heights["open"][:, 0]).max()
    assert np.abs(heights["spit"] - heights["open"])[:, 0].max() < 0.1 * np.abs(heights["open"][:, 0]).max()


def test_without_diffusion_a_trail_falls_to_1_over_e_in_8_u_metres():
    foam = Foam(128, 0.25, diffusion=0)
    for _ in range(120):
        foam.advance(1 / 12, np.array([3.0, 0]))
        foam.add(Patch(np.array([5, 60]), np.ones((4, 1))), np.zeros(2, int))
    assert foam.amount[61, 5 + 24 * 4] == pytest.approx(1 / np.e, rel=0.01)


def test_a_draft_map_holds_the_submerged_volume():
    (passage,) = passages(SEA, 1, moving((9, 0, 0), 1, (0.03, 0.07, 0.4), box((6, 2, 1))))
    assert Drafts(passage, 0.2).at(0).values.sum() * 0.2**2 == pytest.approx(6 * 2 * 0.1, rel=0.02)


def test_a_moored_boat_in_a_river_has_the_wake_of_a_moving_one():
    _, under_way = solved(SEA, 1, moving((3, 0, 0), 1, (-3, 0, 0.15)))
    _, moored = solved(water(surface(flow=(-3, 0))), 1, moving((0, 0, 0), 1))
    line = np.column_stack([np.linspace(-9, 3, 60), np.full(60, 1.5)])
    expected = under_way.at(line, 1.0)[0]
    assert np.ptp(expected) > 0.1
    assert moored.at(line, 1.0)[0] == pytest.approx(expected, abs=0.1 * np.ptp(expected))


def test_the_lead_in_gives_the_first_frame_a_steady_wake_and_a_trail():
    result, wake = solved(SEA, 2, moving((3, 0, 0), 2), settings=WakeSettings(resolution=256))
    line = np.column_stack([np.linspace(-8, 3, 60), np.zeros(60)])
    first, last = wake.at(line, 0.0)[0], wake.at(np.add(line, (6, 0)), 2.0)[0]
    assert first == pytest.approx(last, abs=0.1 * np.ptp(last))
    foam = bilinear(
        decode_frame(result.frames[0])[1],
        *(np.array([(-8, 0), (-8, 5), (8, 0)]) / wake.cell - result.frames[0].corner).T,
    )
    assert foam[0] > 0.4
    assert foam[1:].max() == 0


def test_a_dropped_rock_throws_a_splash_and_a_lowered_one_does_not():
    rock = box((0.6, 0.6, 0.6))
    dropped, wake = solved(SEA, 1, moving((0, 0, -6), 1, (2, 3, 1), rock))
    lowered, _ = solved(SEA, 1, moving((0, 0, -0.8), 1, (2, 3, 0.5), rock))
    assert len(lowered.drops.birth) == 0
    assert len(dropped.drops.birth) > 1000
    # Its bottom meets the water after 0.7 m.
    assert dropped.drops.birth.min() == pytest.approx(0.7 / 6, abs=1 / 12)
    assert np.abs(dropped.drops.position - (2, 3, 0)).max() < 0.6
    assert (dropped.drops.velocity[:, 2] > 0).all()
    assert np.abs(wake.at(np.array([(2.6, 3), (2.8, 3), (3, 3)]), 1.0)[0]).max() > 0.005


def test_objects_share_a_window_unless_one_should_rock_the_other_and_dry_ones_have_none():
    def crate(x, z=0.0):
        return moving((0, 0, 0), 1, (x, 9, z), box((2, 2, 1)), is_afloat=True)

    makers = (
        moving((3, 0, 0), 1),
        moving((3, 0, 0), 1, (0, 5, 0), is_afloat=True),
        crate(0),
        crate(3),
        crate(70),
        crate(0, 4),
    )
    assert [len(window.passages) for window in plan_windows(passages(SEA, 1, *makers), WakeSettings())] == [
        1,
        1,
        2,
        1,
    ]


def test_all_but_its_maker_feel_a_wake():
    _, wake = solved(SEA, 1, moving((3, 0, 0), 1, name="Launch"))
    sea, points = water(surface(name="Sea")), np.array([(-2, 1, 0.0)] * 2)
    sea.wakes = [wake]
    levels = sea.query(points, 0.5, askers=np.array(["Launch", "Dinghy"])).location[:, 2]
    assert levels[0] == 0
    assert abs(levels[1]) > 0.01


def test_a_frame_is_stored_within_half_a_millimetre_inside_a_calm_border():
    height, foam = np.zeros((2, 40, 50), np.float32)
    height[10:20, 5:30], foam[12, 7] = np.random.default_rng(0).uniform(-3, 3, (10, 25)), 1
    frame = encode_frame(height, foam, np.array([-100, 7]))
    assert frame.corner == (-96, 16)
    assert np.array(decode_frame(frame)) == pytest.approx(np.array([height, foam])[:, 9:21, 4:31], abs=5.1e-4)


def test_a_6_km_sea_is_refined_at_the_wake_within_a_budget():
    result, wake = solved(SEA, 1, moving((3, 0, 0), 1))
    sea = Pieces.whole(*sheet((-3250, -3250), (3250, 3250)))
    fine, coarse = (
        refine_for_wakes(sea, [result.detail], np.zeros((1, 3)), budget) for budget in (400_000, 2000)
    )
    astern = fine.points[np.abs(fine.points[:, :2] - (-4, 0)).max(axis=1) < 2]
    assert len(astern) >= (4 / wake.cell) ** 2 * 0.8
    assert len(coarse.points) < 5000 < len(fine.points) < 40_000


def test_an_open_hull_is_dry_from_its_underside_to_its_rim():
    pixels, low, high = dry_map(*box((4, 2, 1), lid=False))
    assert pixels.shape == (256, 512, 3)
    assert low[2] + pixels[128, 256, :2] / 65535 * (high - low)[2] == pytest.approx((-0.499, 0.5), abs=1e-4)


@pytest.mark.parametrize("depth", [0.5, 2.0, DEEP])
def test_a_ripple_has_the_period_of_its_length_and_depth(depth):
    """Airy's law for a wave of 16 m, which is twice as slow in knee-deep water as in the open sea."""
    k, ripples = 2 * np.pi / 16, Ripples(128, 0.5)
    ripples.state += np.cos(k * 0.5 * np.arange(128))
    ripples.advance(0.1, depth, STILL)
    assert -np.angle(ripples.state[64, 64]) / 0.1 == pytest.approx(
        np.sqrt(9.81 * k * np.tanh(k * depth)), rel=0.03
    )


def test_a_wake_slopes_as_its_heights_do():
    x, y = np.meshgrid(*[np.arange(20) * 0.5] * 2)
    frame = encode_frame(0.1 + 0.04 * x - 0.02 * y, np.zeros_like(x), np.zeros(2))
    wake = Wake(frames=[frame], cell=0.5, start=0, step=1, bodies=(), makers=())
    height, slope, _ = wake.at(np.array([[4.0, 3.0]]), 0)
    assert (height[0], *slope[0]) == pytest.approx((0.2, 0.04, -0.02), abs=2e-3)
