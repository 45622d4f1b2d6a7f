"""Where a camera stands and looks. Lengths are metres."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model import Array

LENS_MM = 30.0


@dataclass(frozen=True)
class Viewpoint:
    location: Array
    direction: Array
    lens: float = LENS_MM


@dataclass(frozen=True)
class Staging:
    """A prepared shot, as the demo has them."""

    view: Viewpoint
    #: How the waves of the largest water differ from the Sea preset. Without any, it has no waves.
    sea: Mapping[str, Any]


def open_view(low: Array, high: Array) -> Viewpoint:
    """A view of a box that needs no search: from outside if it is small, else from within it."""
    back = min(float(np.linalg.norm(high - low)) * 0.85, 60.0)
    direction = np.array([0.35, 0.94, -0.45 if back < 60 else -0.12])
    return Viewpoint((low + high) / 2 - direction * back, direction)
