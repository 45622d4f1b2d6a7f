"""Gerstner waves: a table of them, and the surface that they make."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import radians, tau
from typing import NamedTuple

import numpy as np

from ..model import Array, UsageError
from ..model.settings import setting
from . import GRAVITY
from .surf import Surf

#: A wave shorter than the first number of mesh cells is not in the mesh; from the second on it is whole.
FADE_CELLS = (8.0, 10.0)
#: The crests fold over when the sum of wavenumber x sideways shift reaches 1.
_MOST_PINCH = 0.6
_FALLOFF = "How quickly it changes from the longest wave to the shortest"
_UNSTRETCHED = np.array([1, 0, 1], np.float32)


@dataclass(frozen=True)
class WaveSettings:
    """What the table is generated from. Angles are radians, anticlockwise from +X."""

    count: int = setting(16, "", "Waves", "How many waves are added together", limits=(1, 64))
    seed: int = setting(0, "", "Seed", "Another number gives other waves", limits=(0, 2**31 - 1))
    randomness: float = setting(
        0.0, "", "Randomness", "Unevenness in the steps between sizes", limits=(0, 1e9), soft_max=2
    )
    min_wavelength: float = setting(5.21, "", "Shortest", "Wavelength in metres", limits=(0.05, 5000))
    max_wavelength: float = setting(60.0, "", "Longest", "Wavelength in metres", limits=(0.05, 5000))
    wavelength_falloff: float = setting(2.0, "", "Falloff", _FALLOFF, limits=(0, 20))
    min_amplitude: float = setting(
        0.04, "", "Lowest", "Amplitude in metres, before Wave Scale", limits=(0, 100)
    )
    max_amplitude: float = setting(
        0.8, "", "Highest", "Amplitude in metres, before Wave Scale", limits=(0, 100)
    )
    amplitude_falloff: float = setting(2.0, "", "Falloff", _FALLOFF, limits=(0, 20))
    wind: float = setting(0.0, "", "Wind", "The way the longest wave runs, from the scene's +X", unit="ANGLE")
    spread: float = setting(
        radians(1325),
        "",
        "Spread",
        "How far the other waves may turn from the wind",
        unit="ANGLE",
        limits=(0, 1e9),
    )
    large_steepness: float = setting(
        0.2, "", "Steepness Large", "How sharp long waves may get", limits=(0, 1)
    )
    small_steepness: float = setting(0.4, "", "Small", "How sharp short waves may get", limits=(0, 1))
    steepness_falloff: float = setting(1.0, "", "Falloff", _FALLOFF, limits=(0, 20))
    scale: float = setting(
        0.1,
        "",
        "Wave Scale",
        "Multiplies every height. At 1 the defaults are an ocean",
        limits=(0, 1e9),
        soft_max=1,
    )
    mask_depth: float = setting(
        20.48, "", "Mask Depth", "In metres. Waves die down in shallower water; 0 keeps them", limits=(0, 1e9)
    )
    wind_speed: float = setting(
        0.0,
        "",
        "Wind Speed",
        "In metres a second. Whitecaps begin at about 5, and 20 is a gale",
        limits=(0, 35),
    )
    surf: float = setting(
        0.0, "", "Surf", "Multiplies the height of the breakers at the shore. 0 has none", limits=(0, 4)
    )


class Motion(NamedTuple):
    """What waves do to points of the still surface."""

    #: (n, 3)
    displacement: Array
    velocity: Array
    #: (n, 3): the derivatives of the displaced x by x, of x by y (which is y by x) and of y by y.
    stretch: Array
    #: (n, 2): the derivatives of the height by the still x and y.
    rise: Array

    def unstretched(self, vectors: Array) -> Array:
        """Divide (n, 2) vectors by the stretch."""
        (xx, xy, yy), (x, y) = self.stretch.T, vectors.T
        return np.column_stack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)[:, None]


@dataclass(frozen=True, eq=False)
class Waves:
    """One row a wave. Its angle at p and t is `vector` . p + `phase` - 2 pi `frequency` t."""

    vector: Array
    amplitude: Array
    #: How far the water swings sideways.
    shift: Array
    phase: Array
    frequency: Array
    #: Waves keep 86% of their height in water this deep. 0 turns damping off.
    mask_depth: float
    surf: Surf | None = None

    @cached_property
    def wavenumber(self) -> Array:
        return np.linalg.norm(self.vector, axis=1)

    @property
    def wavelength(self) -> Array:
        return tau / self.wavenumber

    @property
    def height(self) -> float:
        """How high a crest can rise over the still level."""
        return float(self.amplitude.sum())

    def scaled(self, factor: float) -> "Waves":
        """The same motion with every length multiplied."""
        lengths = {name: getattr(self, name) * factor for name in ("amplitude", "shift", "mask_depth")}
        surf = self.surf and replace(self.surf, metre=self.surf.metre * factor)
        return replace(self, vector=self.vector / factor, surf=surf, **lengths)

    def looped(self, seconds: float) -> "Waves":
        """Each wave at the speed nearest its own that repeats in this time, or with 0 at its own."""
        frequency = _frequency(self.wavenumber)
        if seconds:
            frequency = np.maximum(np.rint(frequency * seconds), 1) / seconds
        surf = self.surf and Surf.of(self.surf.height, frequency[self.wavenumber.argmin()], seconds)
        return replace(self, frequency=frequency, surf=surf)

    def damping(self, depth: Array) -> Array:
        """The share of the waves that is left at each depth. An unknown depth, NaN, leaves all."""
        if self.mask_depth <= 0:
            return np.ones(len(depth))
        return np.where(np.isnan(depth), 1, -np.expm1(-2 * np.maximum(depth, 0) / self.mask_depth))

    def angles(self, plan: Array, time: float) -> Array:
        """Each wave's angle at each point, wrapped so that single precision holds it."""
        # Rounded as Geometry Nodes rounds it, so that the two still agree after hours.
        elapsed = self.frequency.astype(np.float32) * np.float32(time)
        turns = plan @ (self.vector.T / tau) + (self.phase / tau - elapsed % 1)
        return (turns - np.rint(turns)).astype(np.float32) * np.float32(tau)

    def motion(self, angles: Array, offset: Array, damping: Array, cell: Array) -> Motion:
        """The motion at `offset` from the points of `angles`, on a mesh with cells of size `cell`."""
        single = np.float32
        angles = angles + offset.astype(single) @ self.vector.T.astype(single)
        cells = self.wavelength.astype(single) / np.maximum(cell, 1e-9).astype(single)[:, None]
        gain = np.clip((cells - FADE_CELLS[0]) / (FADE_CELLS[1] - FADE_CELLS[0]), 0, 1)
        gain *= damping.astype(single)[:, None]
        by_sine, by_cosine = self._factors
        sums = (gain * np.sin(angles)) @ by_sine + (gain * np.cos(angles)) @ by_cosine
        return Motion(sums[:, :3], sums[:, 3:6], sums[:, 6:9] + _UNSTRETCHED, sums[:, 9:])

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        """What each wave's sine and cosine add to the eleven columns of a `Motion`."""
        swing = self.vector * (self.shift / self.wavenumber)[:, None]
        speed = tau * self.frequency
        by_sine, by_cosine = np.zeros((2, len(self.shift), 11), np.float32)
        by_sine[:, :2], by_cosine[:, 2] = -swing, self.amplitude
        by_cosine[:, 3:5], by_sine[:, 5] = swing * speed[:, None], self.amplitude * speed
        by_cosine[:, 6:9] = -swing[:, [0, 0, 1]] * self.vector[:, [0, 1, 1]]
        by_sine[:, 9:] = -self.vector * self.amplitude[:, None]
        return by_sine, by_cosine


def generate_waves(settings: WaveSettings) -> Waves:
    """Generate the waves, from the longest, which follows the wind, down to the shortest."""
    if settings.count < 1 or min(settings.min_wavelength, settings.max_wavelength) <= 0:
        raise UsageError("waves need a count of at least 1 and wavelengths above 0")
    jitter, turn, phase = np.random.default_rng(settings.seed).uniform(-1, 1, (settings.count, 3)).T
    rank = np.arange(settings.count) / settings.count
    size = np.clip(1 - rank + jitter * settings.randomness / settings.count, 0, 1)
    length = _between(settings.min_wavelength, settings.max_wavelength, size**settings.wavelength_falloff)
    amplitude = _between(settings.min_amplitude, settings.max_amplitude, size**settings.amplitude_falloff)
    amplitude *= settings.scale
    steepness = _between(settings.large_steepness, settings.small_steepness, rank**settings.steepness_falloff)
    heading = settings.wind + np.where(rank > 0, turn * settings.spread, 0)
    wavenumber = tau / length
    shift = np.minimum(amplitude, steepness / wavenumber)
    # From trough to crest, of the one wave that has the energy of them all.
    breakers = 2 * float(np.linalg.norm(amplitude)) * settings.surf
    return Waves(
        vector=np.column_stack([np.cos(heading), np.sin(heading)]) * wavenumber[:, None],
        amplitude=amplitude,
        shift=shift * _MOST_PINCH / max(float(wavenumber @ shift), _MOST_PINCH),
        phase=phase * np.pi,
        frequency=_frequency(wavenumber),
        mask_depth=settings.mask_depth,
        surf=Surf.of(breakers, _frequency(wavenumber).min()) if breakers > 0 else None,
    )


def _frequency(wavenumber: Array) -> Array:
    return np.sqrt(GRAVITY * wavenumber) / tau


def _between(start: float, end: float, share: Array) -> Array:
    return start + (end - start) * share
