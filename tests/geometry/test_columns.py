import numpy as np
import pytest
from builders.waters import disc, sheet
from hypothesis import given
from hypothesis import strategies as st

from water_import.geometry.columns import ColumnIndex
from water_import.geometry.nearest import SegmentTree


def hits_by_brute_force(corners, points):
    edges = np.roll(corners, -1, axis=1) - corners
    to = points[:, None, None] - corners
    sides = edges[..., 0] * to[..., 1] - edges[..., 1] * to[..., 0]
    return set(zip(*np.nonzero((sides > 0).all(axis=2) | (sides < 0).all(axis=2)), strict=True))


@given(st.integers(0, 10_000), st.integers(1, 300))
def test_hits_are_those_of_a_search_through_every_triangle(seed, count):
    random = np.random.default_rng(seed)
    sizes = 10 ** random.uniform(-2, 3, (count, 1, 1))
    corners = random.normal(size=(count, 1, 3)) * sizes + random.normal(size=(count, 3, 3)) * sizes
    points = np.vstack([corners.mean(axis=1), random.normal(size=(50, 3)) * 2000])
    index = ColumnIndex(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
    # It builds its grids only once it has been asked a few times.
    hits, *_, later = (index.hits(points) for _ in range(4))
    assert set(zip(later.point, later.triangle, strict=True)) == hits_by_brute_force(corners, points)
    assert set(zip(hits.point, hits.triangle, strict=True)) == hits_by_brute_force(corners, points)
    assert (np.diff([hits.point, later.point]) >= 0).all()
    rebuilt = np.einsum("ij,ijk->ik", hits.weights, corners[hits.triangle])
    assert rebuilt[:, :2] == pytest.approx(points[hits.point, :2], abs=1e-6)


def test_a_fan_of_slivers_has_no_gaps():
    points = np.random.default_rng(0).uniform(-30, 30, (2000, 3))
    assert ColumnIndex(*disc(50, sides=5000)).hits(points).point.tolist() == list(range(2000))


def test_every_vertex_is_on_its_mesh():
    positions, triangles = sheet(cells=(9, 7))
    assert set(ColumnIndex(positions, triangles).hits(positions).point) == set(range(80))


def test_an_upright_triangle_is_never_hit():
    wall = ColumnIndex(np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1.0]]), np.array([[0, 1, 2]]))
    assert not len(wall.hits(np.array([[0.2, 0, 0]])).point)


@given(st.integers(0, 10_000), st.integers(1, 200))
def test_the_nearest_segment_is_that_of_a_search_through_all(seed, count):
    random = np.random.default_rng(seed)
    starts, points = random.uniform(-50, 50, (count, 3)), random.uniform(-80, 80, (40, 3))
    spans = random.normal(size=(count, 3)) * random.choice([0, 1, 30], (count, 1))
    dense = starts + np.linspace(0, 1, 201)[:, None, None] * spans
    expected = np.linalg.norm(dense.reshape(-1, 3) - points[:, None], axis=2).min(axis=1)
    _, places = SegmentTree(starts, starts + spans).nearest(points)
    found = np.linalg.norm(places - points, axis=1)
    assert (found <= expected + 1e-9).all()
    assert found == pytest.approx(expected, abs=0.1)
