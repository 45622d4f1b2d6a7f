"""The files state neither the speed of full flow nor its axes, so both are settings."""

import numpy as np

from ...model import Array, Selection

_AXES = {
    "xy": ((1, 0), (0, 1)),
    "reversed": ((-1, 0), (0, -1)),
    "flip-x": ((-1, 0), (0, 1)),
    "flip-y": ((1, 0), (0, -1)),
    "swapped": ((0, 1), (1, 0)),
}


def flow_matrix(selection: Selection) -> Array:
    """Stored flow (n, 2) times this is metres a second along world X and Y."""
    return np.array(_AXES[selection.flow_axes or "xy"], np.float32) * np.float32(selection.flow_speed)
