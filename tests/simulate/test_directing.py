import numpy as np
import pytest
from builders.waters import box, placements, sheet, surface, water

from water_import.model import finish
from water_import.simulate.buoyancy import Floater, float_objects
from water_import.simulate.collisions import Mooring
from water_import.simulate.directing import Voyage
from water_import.simulate.hulls import voxel_hull
from water_import.simulate.routes import Anchor
from water_import.simulate.waves import WaveSettings, generate_waves

FPS = 20
HULL = voxel_hull(*box((4, 2, 1)), 32)
ANGLES = np.linspace(0, 2 * np.pi, 257)
CIRCLE = 20 * np.column_stack([np.sin(ANGLES), -np.cos(ANGLES), 0 * ANGLES])
EAST = np.array([(0, 0, 0), (90, 0, 0.0)])


def times(seconds):
    return np.arange(seconds * FPS + 1) / FPS


def boat(position=(0, 0, 0), **details):
    return Floater(hull=HULL, position=np.array(position, float), rotation=np.eye(3), **details)


def floated(scene, seconds, *floaters):
    return finish(float_objects(floaters, lambda time: scene, times(seconds)))


def at_rest(place, seconds):
    return Anchor(np.tile(np.array(place, float), (len(times(seconds)), 1)))


def test_an_animated_boat_keeps_its_track_and_heading_and_rides_the_waves():
    t = times(5)
    track = placements(np.column_stack([4 * t - 10, np.sin(t), 0 * t + 2]), 0.3 * t)
    sea = water(surface(flow=(0, 2), waves=generate_waves(WaveSettings(count=1, scale=0.6))))
    (result,) = floated(sea, 5, boat(track[0, :3, 3], track=track))
    assert result.position[:, :2] == pytest.approx(track[:, :2, 3], abs=1e-3)
    assert np.arctan2(result.rotation[:, 1, 0], result.rotation[:, 0, 0]) == pytest.approx(0.3 * t, abs=1e-4)
    levels = [
        sea.query(place[None], time).location[0, 2] for place, time in zip(result.position, t, strict=True)
    ]
    assert np.ptp(levels) > 0.4
    assert result.position[:, 2] == pytest.approx(levels, abs=0.1)


@pytest.mark.parametrize("lean", [1.0, -0.3])
def test_at_5_m_per_s_on_a_20_m_circle_it_stays_within_20_cm_and_banks(lean):
    course = Voyage(goal=CIRCLE, speed=5.0, running_start=True)
    (result,) = floated(water(surface()), 6, boat((0, -20, 0), course=course, lean=lean, bow_lift=0.0))
    assert np.abs(np.linalg.norm(result.position[:, :2], axis=1) - 20).max() < 0.2
    assert np.linalg.norm(result.position[-1] - result.position[-2]) * FPS == pytest.approx(5, rel=0.01)
    # The port side is inside the turn.
    assert np.degrees(np.arcsin(-result.rotation[-FPS, 2, 1])) == pytest.approx(7.26 * lean, abs=0.15)


def test_the_bow_lifts_at_planing_speed_only():
    slow, fast = (
        boat((0, y, 0), course=Voyage(goal=np.add(EAST, (0, y, 0)), speed=speed))
        for y, speed in ((0, 1), (9, 6))
    )
    lifts = [
        np.degrees(np.arcsin(result.rotation[-1, 2, 0]))
        for result in floated(water(surface()), 5, slow, fast)
    ]
    assert lifts == pytest.approx([0, 4], abs=0.1)


@pytest.mark.parametrize("flow", [(-3, 0), (0, 2), (4, 0)], ids=["against", "across", "overtaken"])
def test_line_and_speed_are_kept_in_a_current(flow):
    (result,) = floated(water(surface(flow=flow)), 5, boat(course=Voyage(goal=EAST, speed=2.0)))
    assert np.abs(result.position[:, 1]).max() < 0.1
    assert result.position[-1, 0] - result.position[-1 - FPS, 0] == pytest.approx(2, rel=0.02)
    bow = result.rotation[-1, :, 0]
    assert np.arctan2(bow[1], bow[0]) == pytest.approx(-np.pi / 4 * (flow[1] > 0), abs=0.02)


def test_it_stops_at_the_end_of_a_line_and_two_lengths_short_of_an_object():
    line, target = Voyage(goal=EAST / 9), Voyage(goal=at_rest((18, 20, 0), 9))
    first, second = floated(water(surface()), 9, boat(course=line), boat((0, 20, 0), course=target))
    assert (first.position[-1, 0], second.position[-1, 0]) == pytest.approx((10, 10), abs=0.2)


@pytest.mark.slow
def test_a_boat_that_faces_away_comes_round_within_its_turn_radius():
    course = Voyage(goal=-EAST, speed=5.0, turn_radius=5.0)
    (result,) = floated(water(surface()), 14, boat(course=course))
    assert np.abs(result.position[:, 1]).max() == pytest.approx(10, abs=1)
    assert result.position[-1, 0] < -30
    assert abs(result.position[-1, 1]) < 0.3


def test_a_moored_boat_drifts_to_the_end_of_its_line():
    (result,) = floated(water(surface(flow=(-1.5, 0))), 7, boat(mooring=Mooring(at_rest((4, 0, 0), 7), 5.0)))
    # The line is made fast at the bow, 2 m ahead of the origin.
    assert result.position[-1] == pytest.approx((4 - 5 - 2, 0, 0), abs=0.05)
    assert result.position[:, 0].min() > -3.05


def test_a_boat_tows_another():
    stern = Anchor(np.tile((-2.0, 0, 0), (len(times(5)), 1)), body=0)
    tug, towed = floated(
        water(surface()),
        5,
        boat(course=Voyage(goal=EAST, speed=2.0)),
        boat((-7, 0, 0), mooring=Mooring(stern)),
    )
    assert tug.position[-1, 0] > 8
    assert tug.position[-1, 0] - towed.position[-1, 0] == pytest.approx(7, abs=0.2)


@pytest.mark.parametrize("how", ["thrust", "track"])
def test_a_boat_pushes_another_and_does_not_pass_through(how):
    driven = {"thrust": 8.0, "track": placements(np.outer(times(4), (4, 0, 0)))}
    pushing, pushed = floated(water(surface()), 4, boat(**{how: driven[how]}), boat((6, 0, 0)))
    assert np.linalg.norm(pushed.position - pushing.position, axis=1).min() > 2.9
    assert (pushed.position - pushing.position)[: 3 * FPS // 2, 0].min() > 3.95
    assert pushed.position[-1, 0] > 8


@pytest.mark.parametrize(
    "dock",
    [
        box((4, 20, 3), (8, 0, -1.2)),
        box((4, 20, 9), (8, 0, 1)),
        box((0.4, 0.4, 6), (6.2, 0, 0)),
        sheet((6, -9), (9, 9), 0.3),
    ],
    ids=["low", "high", "pile", "deck"],
)
def test_a_dock_stops_a_boat_without_lifting_it(dock):
    (result,) = floated(water(surface(), ground=[dock]), 2, boat(thrust=10.0))
    assert result.position[:, 0].max() == pytest.approx(4, abs=0.06)
    assert np.abs(result.position[:, 2]).max() < 0.05


def test_a_boat_passes_under_a_bridge():
    (result,) = floated(water(surface(), ground=[box((4, 20, 1), (5, 0, 3))]), 3, boat(thrust=10.0))
    assert result.position[-1, 0] > 11
    assert np.abs(result.position[:, 2]).max() < 0.05


def test_a_boat_floats_on_over_a_submerged_exclusion_volume():
    scene = water(surface(), ground=[sheet(z=-5)], exclusions=[box((20, 20, 4), (0, 0, -2.1))])
    assert floated(scene, 2, boat())[0].position[-1, 2] == pytest.approx(0, abs=0.01)
