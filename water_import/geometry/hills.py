"""A plausible terrain to start from."""

import numpy as np

from ..model import Array
from .easing import smoothstep

#: In cycles across the terrain: larger forms than this are left out.
_LARGEST_HILLS = 3.5


def _relief(count: int, seed: int, largest: float, falloff: float = 1.4) -> Array:
    """Noise of zero mean and unit spread, without forms of fewer than `largest` cycles."""
    frequency = np.hypot(np.fft.fftfreq(count, 1 / count)[:, None], np.fft.rfftfreq(count, 1 / count))
    white = np.fft.rfft2(np.random.default_rng(seed).standard_normal((count, count)))
    relief = np.fft.irfft2(white * (frequency**2 + largest**2) ** -falloff, (count, count))
    return (relief - relief.mean()) / relief.std()


def hills(count: int, seed: int) -> Array:
    """Heights (count, count) of rolling ground: 0 in a hollow at the middle, about 1 on the hills."""
    relief = _relief(count, seed, _LARGEST_HILLS)
    x, y = np.meshgrid(*[np.linspace(-0.5, 0.5, count)] * 2)
    rim = smoothstep(0.1, 0.46, np.hypot(x, y))
    heights = 0.55 * rim + (0.04 + 0.2 * rim) * relief
    return heights - heights[count // 2, count // 2]


def valley(count: int, seed: int) -> Array:
    """Heights of a hollow at the middle, and of a valley that climbs from it towards +Y and over a cliff."""
    x, y = np.meshgrid(*[np.linspace(-0.5, 0.5, count)] * 2)
    broad, crags = _relief(count, seed, 5), _relief(count, seed + 1, 14, 1.25)
    aside = abs(x - 0.022 * np.sin(y * 40 + 0.9 + seed * 2.4) * smoothstep(0.12, 0.2, y))
    # The cliff curves round to face the stream.
    cliff = smoothstep(0.312, 0.321, y + np.minimum(aside * aside * 5, 0.03) + 0.003 * crags)
    floor = (
        np.interp(y, (0.16, 0.225, 0.24, 0.28, 0.33, 0.5), (0, 0.004, 0.008, 0.115, 0.12, 0.22)) + 0.3 * cliff
    )
    off_floor = np.minimum(np.hypot(x, y) - 0.165, np.hypot(aside, np.minimum(y, 0)) - 0.012)
    side = smoothstep(0.0, 0.22, off_floor)
    peaks = side * (1.45 - 0.38 * np.sqrt(broad**2 + 0.02) + 0.5 * smoothstep(0, 0.4, y))
    return (
        floor
        + peaks
        + np.maximum(off_floor, 0) * 1.2
        + crags * (0.003 + 0.085 * side**0.7 + 0.1 * cliff * (1 - cliff))
    )
