import numpy as np
import pytest
from builders.waters import box, sheet, surface, water
from hypothesis import given, settings
from hypothesis import strategies as st

from water_import.geometry.boxes import box_around, point_boxes
from water_import.model import Mesh
from water_import.model.mesh import translation
from water_import.simulate.solids import Instances, Solid, Solids


def placed(shape, matrices, is_props=False, reads=None):
    mesh = Mesh(*shape)

    def reader(number):
        return lambda: (reads is None or reads.append(number), mesh)[1]

    boxes = np.array([box_around(mesh.positions)] * len(matrices), float)
    return Instances([reader(number) for number in range(len(matrices))], boxes, np.array(matrices), is_props)


def without_bottom(shape):
    positions, triangles = shape
    return positions, triangles[positions[triangles, 2].max(axis=1) > positions[:, 2].min()]


def beds(solids, *points):
    return solids.bed(np.array(points, float)).height.tolist()


def test_a_point_in_a_rock_is_buried_but_a_hull_keeps_its_floor():
    solids = Solids([Solid(*sheet(z=-4)), Solid(*box((2, 2, 8), (0, 0, -1)))])
    assert beds(solids, (0, 0, 0), (3, 0, 0), (0, 0, 5)) == pytest.approx([3, -4, 3])
    assert solids.floor(np.zeros((1, 3))).height == pytest.approx([-4])


def test_rocks_that_overlap_or_are_mirrored_or_open_below_still_bury():
    mirrored = translation((10, 0, 0)) @ np.diag([-1.0, 1, 1, 1])
    rocks = placed(without_bottom(box((2, 2, 2))), [np.eye(4), translation((0.5, 0, 0.5)), mirrored], True)
    solids = Solids([Solid(*sheet(z=-4)), rocks])
    assert beds(solids, (0.2, 0, 0), (10, 0, 0), (5, 0, 0)) == pytest.approx([1, 1, -4])


def test_a_roof_a_bridge_and_a_room_of_the_scenery_bury_nothing():
    positions, triangles = box((8, 8, 6))
    parts = (
        sheet((-2, -2), (2, 2), 3),
        box((4, 4, 1), (20, 0, 3)),
        (positions + np.array([40, 0, 0]), triangles[:, ::-1]),
    )
    solids = Solids(placed(part, [np.eye(4)], True) for part in parts)
    assert beds(solids, (0, 0, 0), (20, 0, 0), (40, 0, 0)) == pytest.approx([np.nan, np.nan, -3], nan_ok=True)


def test_a_lake_in_a_cave_lies_on_the_caves_floor():
    solids = Solids([Solid(*sheet(z=lambda x, y: 30 + x)), Solid(*sheet((-5, -5), (5, 5), -2))])
    assert beds(solids, (0, 0, 0), (10, 0, 0)) == pytest.approx([-2, 40])


def test_volumes_that_overlap_each_keep_their_inside():
    volumes = Solids([placed(box((2, 2, 2)), [np.eye(4), translation((0.5, 0, 0))])])
    assert volumes.contain(np.array([(0.2, 0, 0), (1.3, 0, 0), (2, 0, 0)])).tolist() == [True, True, False]


def test_only_what_lies_round_a_question_is_read_and_indexed():
    reads, terrain = [], Solid(*sheet((0, -500), (1000, 500), -9, cells=(100, 100)))
    rocks = placed(box((2, 2, 2)), [translation((x, 0, -3)) for x in range(0, 1000, 50)], True, reads)
    solids = Solids([terrain, rocks])
    assert beds(solids, (100, 0, 0)) == pytest.approx([-2])
    assert set(reads) == {2}
    assert len(terrain.index.nearby) < 100
    assert beds(solids, (900, 0, 0), (925, 0, 0), (100, 0, 0)) == pytest.approx([-2, -9, -2])


def test_triangles_that_no_question_has_come_near_have_their_values():
    positions, triangles = sheet(z=lambda x, y: x / 10, cells=(60, 60))
    surfaces = water(surface((positions, triangles), depth=3.0)).surfaces
    for some in (np.array([5]), np.arange(len(triangles))):
        middles = positions[triangles[some]].mean(axis=1)
        _, fields, slope = surfaces.still_water(some, middles[:, :2])
        assert fields.level == pytest.approx(middles[:, 2])
        assert (fields.depth, slope[:, 0]) == (pytest.approx(3), pytest.approx(0.1))


def test_a_deck_has_a_rim_only_where_it_ends():
    deck = Solids([Solid(*sheet((0, 0), (1000, 1000), 1, cells=(80, 80)))])
    for x, is_at_rim in ((500, False), (520, False), (560, False), (999, True)):
        found = list(deck.walls_within(point_boxes(np.array([(x, 500.0, 1)]), 3)))
        assert bool(found) == is_at_rim
    assert found[0][1][..., 0] == pytest.approx(1000)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_answers_do_not_depend_on_what_was_asked_before(seed):
    """A sea of 2 km with a square island, on a bed that is a known plane."""
    random = np.random.default_rng(seed)
    positions, triangles = sheet((-1000, -1000), (1000, 1000), cells=(60, 60))
    triangles = triangles[np.abs(positions[triangles, :2].mean(axis=1)).max(axis=1) > 200]
    bed = sheet((-1000, -1000), (1000, 1000), lambda x, y: x / 100 - 20, cells=(70, 50))
    sea = water(surface((positions, triangles)), ground=[bed])
    for _ in range(6):
        points = (random.uniform(-1, 1, 3) * random.choice([190, 1300]) + random.normal(size=(3, 3))) * (
            1,
            1,
            0,
        )
        expected = points.clip(-1000, 1000)
        for point in expected[:, :2]:
            axis = np.abs(point).argmax()
            point[axis] = np.copysign(max(abs(point[axis]), 200), point[axis])
        sample = sea.query(points, depth=True)
        assert sample.location == pytest.approx(expected, abs=1e-6)
        assert sample.depth == pytest.approx(20 - expected[:, 0] / 100)
