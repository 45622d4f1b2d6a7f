"""Waves in a square window, moved by their exact dispersion in Fourier space.

The state is one complex grid. Its real part is the height, and a change of draft is added to it.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import log, tau

import numpy as np

from ...model import Array
from .. import GRAVITY

#: Per second: what all waves lose, and what each loses for its wavenumber squared.
_DAMPING, _VISCOSITY = 0.02, 0.0007
#: The share of the side in which waves are absorbed, lest they wrap round, and their loss at the rim.
BORDER, _BORDER_LOSS = 1 / 8, 3.0
#: Depths are rounded to powers of this, so that the costly part of a step is rarely made anew.
_DEPTH_STEP = 1.2
_SHALLOWEST = 0.3
#: In seconds.
_LEAD_IN_STEP, _LEAD_IN_RAMP = 0.5, 3.0


def border_share(size: int) -> Array:
    """Along one side: 0 within, and rising to 1 at the rim."""
    from_rim = np.minimum(np.arange(size), np.arange(size)[::-1]) / (size * BORDER)
    return np.maximum(1 - from_rim, 0).astype(np.float32)


def shifted(grid: Array, columns: int, rows: int) -> Array:
    """The grid as seen from a window that has moved by whole cells. What enters is zero."""
    if not (columns or rows):
        return grid
    moved, size = np.zeros_like(grid), len(grid)
    if max(abs(columns), abs(rows)) < size:

        def kept(by: int) -> slice:
            return slice(max(by, 0), size + min(by, 0))

        moved[kept(-rows), kept(-columns)] = grid[kept(rows), kept(columns)]
    return moved


def _wavenumbers(size: int, cell: float) -> Array:
    return np.fft.fftfreq(size, cell) * tau


@lru_cache(maxsize=4)
def _in_still_water(size: int, cell: float, depth: float, step: float) -> Array:
    squares = np.add.outer(*[_wavenumbers(size, cell) ** 2] * 2).astype(np.float32)
    k = np.sqrt(squares)
    angle = np.sqrt(GRAVITY * k * np.tanh(k * min(depth, 1e4))) * step
    return (np.exp(-step * (_DAMPING + _VISCOSITY * squares)) * (np.cos(angle) - 1j * np.sin(angle))).astype(
        np.complex64
    )


def _spectrum(grid: Array) -> Array:
    """A grid's Fourier transform, with rows along X. Leaving it so turned spares numpy two copies a step."""
    return np.fft.fft(np.fft.fft(grid).T)


def _grid(spectrum: Array) -> Array:
    return np.fft.ifft(np.fft.ifft(spectrum).T).astype(np.complex64, order="C")


class Ripples:
    """Rows run along Y."""

    def __init__(self, size: int, cell: float) -> None:
        self.size, self.cell = size, cell
        self.state = np.zeros((size, size), np.complex64)
        share = border_share(size)
        self._border_loss = _BORDER_LOSS * np.maximum.outer(share, share) ** 2
        self._kept: tuple[float, Array] = (0.0, share)

    def _translation(self, move: Array) -> Array:
        """What moves a spectrum's picture by `move` metres."""
        x, y = np.exp(-1j * np.outer(move, _wavenumbers(self.size, self.cell))).astype(np.complex64)
        return np.outer(x, y)

    def _propagator(self, step: float, depth: float, current: Array) -> Array:
        rounded = _DEPTH_STEP ** round(log(np.clip(depth, _SHALLOWEST, self.size * self.cell), _DEPTH_STEP))
        still = _in_still_water(self.size, self.cell, rounded, round(step, 7))
        return still * self._translation(current * step) if current.any() else still

    def _absorb(self, step: float, shore_loss: Array | None) -> None:
        if abs(self._kept[0] - step) > 1e-7:
            self._kept = step, np.exp(-self._border_loss * np.float32(step))
        self.state *= self._kept[1]
        if shore_loss is not None:
            self.state *= np.exp(shore_loss * np.float32(-step))

    def advance(self, step: float, depth: float, current: Array, shore_loss: Array | None = None) -> None:
        """Move the ripples on by one step.

        `shore_loss` is per second, for each cell. Add the step's change of draft to `state` afterwards.
        """
        spectrum = _spectrum(self.state)
        spectrum *= self._propagator(step, depth, current)
        self.state = _grid(spectrum)
        self._absorb(step, shore_loss)

    def lead_in(
        self,
        drafts: Sequence[tuple[Array, Array]],
        seconds: float,
        step: float,
        depth: float,
        current: Array,
        shore_loss: Array | None,
    ) -> None:
        """Start as if each draft map had come to its place at a steady velocity, which is given with it.

        In Fourier space the steps of such a motion are a geometric series, so many are taken as one.
        """
        count = max(round(_LEAD_IN_STEP / step), 1)
        stretches = int(seconds / (count * step))
        one = self._propagator(step, depth, current).astype(complex)
        many = one**count
        gains, moves = [], []
        for draft, velocity in drafts:
            move = self._translation(velocity * step)
            moves.append(self._translation(velocity * step * count))
            change = _spectrum(draft) * (move - self._translation(current * step))
            start = self._translation(-velocity * step * count * stretches)
            gains.append(change * start * (moves[-1] - many) / (move - one))
        for stretch in range(stretches):
            spectrum = _spectrum(self.state) * many
            for gain, move in zip(gains, moves, strict=True):
                spectrum += gain * min((stretch + 0.5) * count * step / min(_LEAD_IN_RAMP, seconds / 2), 1)
                gain *= move
            self.state = _grid(spectrum)
            self._absorb(count * step, shore_loss)
