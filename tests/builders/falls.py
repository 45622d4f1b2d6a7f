"""Sheets of falling water, as a game would draw them."""

import numpy as np

from water_import.geometry.contour import grid_triangles
from water_import.model import Mesh


def hanging_sheet(top=12.0, bottom=0.0, width=6.0, leap=3.0, at=(0, 0), bend=2):
    """It leaves its lip along +X, and falls on a parabola or, with a `bend` of 1, down a slope."""
    across, share = np.meshgrid(np.linspace(0.5, -0.5, 3) * width, np.linspace(0, 1, 13))
    points = np.dstack([share * leap + at[0], across + at[1], top - (top - bottom) * share**bend])
    return Mesh(points.reshape(-1, 3), grid_triangles(np.arange(39).reshape(13, 3)[:-1, :-1], 3))
