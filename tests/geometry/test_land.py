import numpy as np
import pytest

from water_import.geometry.columns import ColumnIndex
from water_import.geometry.land import mesh_land, tiles_around
from water_import.geometry.rings import border_edges
from water_import.model.mesh import triangle_areas

WORLD = np.array([(-100, -60), (412, 452)])
NEAR = np.array([[(28, 68), (50, 84)]])


def hills(x, y):
    return 30 * np.sin(x / 31) * np.cos(y / 43) + 2 * np.sin(x / 3.1 + y / 4.7)


@pytest.fixture(scope="module")
def tiles():
    return tiles_around(NEAR, WORLD, cells=16)


def meshed(tiles, **options):
    tolerances = 0.05 + tiles.distances(NEAR) / 100
    return mesh_land(tiles, hills(*tiles.places()), tolerances, tiles.cells_in(NEAR), **options), tolerances


def outline_length(land):
    return np.linalg.norm(np.diff(land.positions[border_edges(land.triangles), :2], axis=1), axis=2).sum()


def test_tiles_cover_the_world_once_and_grow_with_distance(tiles):
    assert ((tiles.steps * 16) ** 2).sum() == 512**2
    assert set(tiles.steps[tiles.cells_in(NEAR).any(axis=(1, 2))]) == {1}
    assert tiles.steps.max() >= 8


def test_every_sample_is_within_the_tolerance_of_its_place(tiles):
    land, tolerances = meshed(tiles)
    x, y = np.broadcast_arrays(*tiles.places())
    inner = np.s_[:, 1:-1, 1:-1]
    points = np.column_stack([x[inner].ravel(), y[inner].ravel()])
    hits = ColumnIndex(land.positions, land.triangles).hits(points)
    found = hits.interpolated(land.positions[land.triangles[hits.triangle], 2])
    assert (
        np.abs(found - hills(*points[hits.point].T)) <= tolerances[inner].ravel()[hits.point] + 1e-4
    ).all()
    assert land.coarsening == 1
    assert len(land.triangles) < 0.8 * 2 * 16**2 * len(tiles.steps)
    assert np.column_stack([x.ravel(), y.ravel()])[land.samples] == pytest.approx(land.positions[:, :2])


@pytest.mark.parametrize("budget", [1_000_000, 6000])
def test_the_only_open_edges_are_those_of_the_world_and_the_hole(tiles, budget):
    land, _ = meshed(tiles, most_triangles=budget)
    assert outline_length(land) == pytest.approx(4 * 512 + 2 * (22 + 16))
    assert triangle_areas(land.positions * (1, 1, 0), land.triangles).sum() == 512**2 - 22 * 16
    assert len(land.triangles) <= budget
    assert (land.coarsening > 1) == (budget == 6000)


def test_every_sample_on_the_rim_of_a_hole_is_a_vertex(tiles):
    land = mesh_land(tiles, 0.0 * hills(*tiles.places()), 1.0, tiles.cells_in(NEAR))
    (west, south), (east, north) = NEAR[0]
    rim = {(x, y) for x in range(west, east + 1) for y in (south, north)}
    rim |= {(x, y) for x in (west, east) for y in range(south, north + 1)}
    assert rim <= set(map(tuple, land.positions[:, :2].tolist()))


def test_tiles_that_disagree_at_their_borders_leave_no_crack(tiles):
    heights = hills(*tiles.places()) + np.random.default_rng(1).normal(0, 3, len(tiles.steps))[:, None, None]
    assert outline_length(mesh_land(tiles, heights, 0.01)) == pytest.approx(4 * 512)
