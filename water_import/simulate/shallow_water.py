"""The shallow-water equations on a grid: finite volumes, hydrostatic reconstruction and the HLL flux."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..model import Array
from . import GRAVITY

#: Cells with less water than this, in metres, have no velocity.
DRY = 1e-4
_COURANT = 0.45
#: The grid is worked through in strips of about this many cells, whose arrays fit the processor's cache.
_STRIP = 16_384
#: Rows of ghost cells on each side.
_RIM = 2
_INNER = (..., slice(_RIM, -_RIM), slice(_RIM, -_RIM))
_G = np.float32(GRAVITY)


@dataclass(frozen=True, eq=False)
class Spring:
    """Adds `rate` m³/s, moving at `velocity`, evenly over the (rows, columns) `cells`. Below 0 it drains."""

    cells: tuple[Array, Array]
    rate: float
    velocity: tuple[float, float] = (0.0, 0.0)
    #: Times, and the share of `rate` that flows at each, from -1 to 1.
    schedule: tuple[ArrayLike, ArrayLike] = ((0.0,), (1.0,))


class ShallowWater:
    """Rows run along Y and columns along X.

    Cells marked in `held` keep the water that they start with. `feed` is what each cell gains or loses, in
    metres a second; what it gains moves at the velocity that the cell starts with.
    """

    def __init__(
        self,
        bed: Array,
        depth: Array,
        cell: float,
        *,
        velocity: Array | None = None,
        second_order: bool = False,
        manning: float = 0.03,
        open_borders: bool = False,
        springs: tuple[Spring, ...] = (),
        held: Array | None = None,
        feed: Array | None = None,
    ) -> None:
        self.cell, self.time = cell, 0.0
        self._second_order, self._manning, self._open, self._springs = (
            second_order,
            manning,
            open_borders,
            springs,
        )
        # Heights are kept from the water's own level, where single precision is finest.
        datum = np.median((bed + depth)[depth > 0]) if (depth > 0).any() else bed.min()
        self._bed = np.pad((bed - datum).astype(np.float32), _RIM, "symmetric")
        self._state, self._next, self._spare = np.zeros((3, 3, *self._bed.shape), np.float32)
        self._state[0][_INNER] = depth
        if velocity is not None:
            self._state[1:][_INNER] = np.moveaxis(velocity, -1, 0) * depth
        self._held = (slice(None), *np.nonzero(np.zeros_like(bed, bool) if held is None else held))
        self._held_state = self._state[_INNER][self._held]
        self._fed: Any = (slice(None), *np.nonzero(np.zeros_like(bed) if feed is None else feed))
        self._feed = np.zeros(0, np.float32) if feed is None else feed[self._fed[1:]].astype(np.float32)
        self._fed_water = np.vstack([np.ones_like(self._feed), _velocities(self._state[_INNER][self._fed])])
        self._fastest = _fastest(self._state)

    @property
    def depth(self) -> Array:
        return self._state[0][_INNER]

    @property
    def discharge(self) -> Array:
        """Depth times velocity, as (2, rows, columns)."""
        return self._state[1:][_INNER]

    @property
    def velocity(self) -> Array:
        """The current in each cell, as (rows, columns, 2)."""
        return np.moveaxis(_velocities(self._state[_INNER]), 0, -1)

    def longest_step(self) -> float:
        step = _COURANT * self.cell / max(self._fastest, 1e-6)
        for spring in self._springs:
            # On dry ground the limit is set by the water that the step itself will pour.
            rise = max(spring.rate, 1e-12) / (len(spring.cells[0]) * self.cell**2)
            step = min(step, (_COURANT * self.cell / (2 * np.sqrt(GRAVITY * rise))) ** (2 / 3))
        return float(step)

    def step(self, until: float = np.inf) -> None:
        """Take one stable step, ending no later than the time `until`."""
        step = min(self.longest_step(), until - self.time)
        if self._second_order:
            self._sweep(self._state, self._spare, step, last=False)
        self._sweep(self._spare if self._second_order else self._state, self._next, step, last=True)
        self._state, self._next = self._next, self._state
        for spring in self._springs:
            self._pour(spring, step)
        if len(self._feed):
            self._top_up(step)
        self._state[_INNER][self._held] = self._held_state
        self._fastest = max(self._fastest, _fastest(self._held_state))
        self.time = min(self.time + step, until)

    def _sweep(self, source: Array, target: Array, step: float, last: bool) -> None:
        """One Euler step. The `last` of a step also averages for Heun's method and applies friction."""
        self._fill_rim(source)
        height, width = self._bed.shape
        strips = max(round(height * width / _STRIP), 1)
        edges = np.unique(np.linspace(_RIM, height - _RIM, strips + 1).astype(int)) * width
        flat_source, flat_target, flat_start = (
            state.reshape(3, -1) for state in (source, target, self._state)
        )
        self._fastest = 0.0
        for start, end in pairwise(edges):
            wide = slice(start - _RIM * width, end + _RIM * width)
            new = _outflow(flat_source[:, wide], self._bed.ravel()[wide], width, self._second_order)
            new *= np.float32(-step / self.cell)
            new += flat_source[:, start:end]
            if last and self._second_order:
                new += flat_start[:, start:end]
                new *= 0.5
            np.maximum(new[0], 0, out=new[0])
            if last:
                _apply_friction(new, self._manning, step)
                self._fastest = max(self._fastest, _fastest(new.reshape(3, -1, width)[..., _RIM:-_RIM]))
            flat_target[:, start:end] = new

    def _fill_rim(self, state: Array) -> None:
        """A wall mirrors the flow. An open border lets it out, and is a wall to flow that would come in."""
        for across, grid in ((2, state), (1, state.swapaxes(1, 2))):
            for rim, inner, outward in (
                (slice(0, 2), slice(3, 1, -1), -1),
                (slice(-2, None), slice(-3, -5, -1), 1),
            ):
                grid[:, rim] = grid[:, inner]
                grid[across, rim] = outward * np.abs(grid[across, rim]) if self._open else -grid[across, rim]

    def _top_up(self, step: float) -> None:
        water, rise = self._state[_INNER][self._fed], self._feed * np.float32(step)
        water *= np.clip(1 + rise / np.maximum(water[0], DRY), 0, 1)
        water += np.maximum(rise, 0) * self._fed_water
        self._state[_INNER][self._fed] = water
        self._fastest = max(self._fastest, _fastest(water))

    def _pour(self, spring: Spring, step: float) -> None:
        cells, inner = (slice(None), *spring.cells), self._state[_INNER]
        water = inner[cells]
        times, shares = map(np.asarray, spring.schedule)
        rate = spring.rate * float(np.interp(self.time + step / 2, times, shares))
        rise = rate * step / (len(spring.cells[0]) * self.cell**2)
        if rise >= 0:
            water += rise * np.array([1, *spring.velocity], np.float32)[:, None]
        else:
            water *= max(1 + rise / max(float(water[0].mean()), 1e-12), 0)
        inner[cells] = water
        self._fastest = max(self._fastest, _fastest(water))


def _velocities(state: Array) -> Array:
    return state[1:] * ((state[0] > DRY) / np.maximum(state[0], DRY))


def _fastest(state: Array) -> float:
    speeds = np.abs(_velocities(state))
    return float((speeds[0] + speeds[1] + 2 * np.sqrt(_G * state[0])).max(initial=0))


def _apply_friction(state: Array, manning: float, step: float) -> None:
    """Manning's law, taken implicitly so that it can stop thin water but never turn it round."""
    kept = (state[0] > DRY).astype(np.float32)
    if manning:
        depth = np.maximum(state[0], DRY)
        drag = np.sqrt(state[1] ** 2 + state[2] ** 2) * np.exp(np.log(depth) * np.float32(-7 / 3))
        kept /= 0.5 + np.sqrt(0.25 + drag * np.float32(GRAVITY * manning**2 * step))
    state[1:] *= kept


def _outflow(state: Array, bed: Array, width: int, second_order: bool) -> Array:
    """What leaves each cell of a strip that has its rim rows. Rows lie end to end, so slices are quick."""
    values = np.empty((4, state.shape[1]), np.float32)
    values[0], values[1], values[2:] = state[0], state[0] + bed, _velocities(state)
    margin = _RIM * width - _RIM
    mass, along, across = _outflow_along(values[:, margin:-margin], 1, 2, second_order)
    mass_y, along_y, across_y = _outflow_along(values, width, 3, second_order)
    outflow = np.empty((3, len(mass)), np.float32)
    for row, parts in enumerate(((mass, mass_y), (along, across_y), (across, along_y))):
        np.add(*parts, out=outflow[row])
    return outflow


def _outflow_along(values: Array, stride: int, speed: int, second_order: bool) -> tuple[Array, Array, Array]:
    """The loss of mass, and of momentum along and across one axis, whose neighbours lie `stride` apart.

    The rows of `values` are depth, level and the two velocities; row `speed` is the one along this axis.
    """
    low = high = values[:, stride:-stride]
    if second_order:
        change = values[:, stride:] - values[:, :-stride]
        before, after = change[:, :-stride], change[:, stride:]
        # Minmod: the median of the two changes and 0.
        half = np.maximum(np.minimum(before, after), np.minimum(np.maximum(before, after), 0))
        half *= 0.5
        low, high = low - half, high + half
    left, right = high[:, :-stride], low[:, stride:]
    sill = np.maximum(left[1] - left[0], right[1] - right[0])
    depths = np.maximum(left[1] - sill, 0), np.maximum(right[1] - sill, 0)
    mass, push_left, push_right = _hll(*depths, left[speed], right[speed])
    carried = np.maximum(mass, 0) * left[5 - speed] + np.minimum(mass, 0) * right[5 - speed]
    along = push_left[stride:] - push_right[:-stride]
    if second_order:
        along += 2 * _G * values[0, 2 * stride : -2 * stride] * half[1, stride:-stride]
    return mass[stride:] - mass[:-stride], along, carried[stride:] - carried[:-stride]


def _hll(left: Array, right: Array, left_speed: Array, right_speed: Array) -> tuple[Array, Array, Array]:
    """The mass flux through faces, and the momentum flux less the pressure of the left and the right side.

    Leaving out each side's own pressure makes the terms of still water exactly 0.
    """
    left_wave, right_wave = np.sqrt(_G * left), np.sqrt(_G * right)
    slow = np.minimum(np.minimum(left_speed - left_wave, right_speed - right_wave), 0)
    fast = np.maximum(np.maximum(left_speed + left_wave, right_speed + right_wave), 0)
    share = fast / (fast - slow + np.float32(1e-12))
    left_flow, right_flow = left * left_speed, right * right_speed
    rise, gain = right - left, right_flow - left_flow
    mass = right_flow + share * (slow * rise - gain)
    pressure = _G / 2 * rise * (left + right)
    right_carry = right_flow * right_speed
    push_right = right_carry + share * (slow * gain + left_flow * left_speed - right_carry - pressure)
    return mass, push_right + pressure, push_right
