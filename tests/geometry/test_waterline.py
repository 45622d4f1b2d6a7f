import numpy as np
import pytest

from water_import.geometry.splitting import Pieces
from water_import.geometry.waterline import Waterline


def island(radius):
    turns = np.linspace(0, 2 * np.pi, 400)
    ring = radius * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    return Waterline(np.stack([ring[:-1], ring[1:]], axis=1), 100.0)


def test_the_way_to_a_round_island_is_along_its_radius():
    points = np.random.default_rng(0).uniform(-200, 200, (20_000, 3))
    radii = np.hypot(*points[:, :2].T)
    ways, gaps = island(40).ways_from(points), np.abs(radii - 40)
    assert np.isnan(ways[gaps > 101]).all()
    near = gaps < 99
    assert np.linalg.norm(ways[near], axis=1) == pytest.approx(gaps[near], abs=0.1, rel=0.05)
    assert np.hypot(*(points + ways)[near, :2].T) == pytest.approx(40, abs=0.01)


def test_without_a_line_nothing_is_near():
    assert np.isnan(Waterline(np.zeros((0, 2, 3)), 100.0).ways_from(np.zeros((3, 3)))).all()


def test_a_coarse_mesh_gets_vertices_along_the_line():
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * 500.0
    points = island(40).refined_near(Pieces.whole(corners, np.array([(0, 1, 2), (0, 2, 3)]))).points
    assert (np.abs(np.hypot(*points[:, :2].T) - 40) < 2).sum() > 2 * np.pi * 40 / 2
    assert len(points) < 10_000
