import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from water_import.geometry.raster import Raster
from water_import.geometry.shore import estimate_shore_distance

SQUARE = np.array([(0, 1, 2), (0, 2, 3)])


def corners(low, high):
    return np.array([(low, low, 0), (high, low, 0), (high, high, 0), (low, high, 0)], float)


@given(st.floats(-5, 5), st.floats(-5, 5), st.booleans())
def test_a_plane_is_drawn_exactly_whichever_way_it_winds(east, north, clockwise):
    raster, points = Raster.covering((0, 0), (8, 4), 16), corners(-3, 20)
    raster.draw(points, SQUARE[:, :: -1 if clockwise else 1], points @ (east, north, 0))
    centres = raster.centres(*np.indices((8, 16)))
    assert raster.values == pytest.approx(centres @ (east, north), abs=1e-4)


def test_the_highest_value_wins_and_the_rest_stays_empty():
    raster = Raster.covering((0, 0), (10, 10), 10)
    points = np.concatenate([corners(0, 4), corners(2, 6), corners(50, 60)])
    raster.draw(
        points, np.concatenate([SQUARE, SQUARE + 4, SQUARE + 8, [(0, 0, 0)]]), np.repeat([2, 1, 3], 4)
    )
    assert [(raster.values == value).sum() for value in (1, 2, 3)] == [12, 16, 0]
    assert np.isnan(raster.values).sum() == 72


def test_shore_distance_on_an_even_slope():
    points = corners(-5, 15)
    assert estimate_shore_distance(points, SQUARE, points[:, 0] * 0.25) == pytest.approx(points[:, 0])
