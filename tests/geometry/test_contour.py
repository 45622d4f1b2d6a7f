import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from water_import.geometry.contour import cut_triangles, grid_triangles


@given(st.lists(st.booleans(), min_size=9, max_size=9))
def test_the_inside_and_the_outside_tile_the_mesh_and_face_up(flags):
    points = np.array([(x, y, 0.0) for y in range(3) for x in range(3)])
    area = 0
    for inside in (np.array(flags), ~np.array(flags)):
        triangles, edges = cut_triangles(grid_triangles(np.array([0, 1, 3, 4]), 3), inside)
        assert (inside[edges] == [True, False]).all()
        first, second, third = np.concatenate([points, points[edges].mean(axis=1)])[triangles.T]
        areas = np.cross(second - first, third - first)[:, 2] / 2
        assert (areas > 0).all()
        area += areas.sum()
    assert area == 4
