"""A plausible terrain to start from."""

import numpy as np

from ..model import Mesh
from .contour import grid_triangles

#: In cycles across the terrain: larger forms than this are left out.
_LARGEST_HILLS = 3.5


def hills(size: float, height: float, cells: int, seed: int) -> Mesh:
    """A square of rolling ground, about `height` from its hollow at the origin up to the hills around it."""
    count = cells + 1
    frequency = np.hypot(np.fft.fftfreq(count, 1 / count)[:, None], np.fft.rfftfreq(count, 1 / count))
    white = np.fft.rfft2(np.random.default_rng(seed).standard_normal((count, count)))
    relief = np.fft.irfft2(white * (frequency**2 + _LARGEST_HILLS**2) ** -1.4, (count, count))
    relief = (relief - relief.mean()) / relief.std()

    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, count)] * 2)
    rim = np.clip((np.hypot(x, y) / size - 0.1) / 0.36, 0, 1)
    rim = rim * rim * (3 - 2 * rim)
    z = height * (0.55 * rim + (0.04 + 0.2 * rim) * relief)
    z -= z[cells // 2, cells // 2]
    lower_left = np.arange(count * count).reshape(count, count)[:-1, :-1].ravel()
    return Mesh(np.stack([x, y, z], axis=2).reshape(-1, 3), grid_triangles(lower_left, count))
