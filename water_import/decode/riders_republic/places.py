"""Seven areas, as those who described the game's files named them. Its own names are not published."""

import numpy as np

from ...model import Place, Selection
from .install import WORLD

_AREAS = {
    "cityschool": (-3584, 1152, -3456, 1280),
    "mammothpark": (-4608, 1536, -4352, 1792),
    "eaglepark": (-5120, -768, -4352, -256),
    "xgames": (-7808, -1536, -6784, -1024),
    "thedeck": (-7680, -5888, -6912, -5248),
    "skatebowls": (-7552, -5504, -7168, -5120),
    "area52": (2304, -7552, 3072, -6784),
}


def named_areas(selection: Selection) -> list[Place]:
    """The published areas that reach into the selection's region, as places at their middles and height 0."""
    boxes = {name: np.reshape(area, (2, 2)) for name, area in _AREAS.items()}
    return [
        Place(name, WORLD, (*box.mean(axis=0).tolist(), 0.0), "marker")
        for name, box in boxes.items()
        if selection.touches_region(box)
    ]
