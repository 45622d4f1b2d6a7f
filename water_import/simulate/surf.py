"""Surf: waves that turn towards the shore, slow down, rise and break. Lengths are metres.

`blender/materials/surf.py` has the same laws as nodes.
"""

from dataclasses import dataclass
from math import sqrt, tau
from typing import NamedTuple

import numpy as np

from ..geometry.easing import smoothstep
from ..model import Array
from . import GRAVITY

#: Breakers travel as over a beach of the first slope, and no bed counts as steeper than the second.
BEACH_SLOPE, STEEPEST_BED = 0.045, 0.08
#: The share of a period in which a breaker's front passes, and between how many cells of a mesh it shows.
FRONT, FRONT_CELLS = 0.16, (1.5, 3.0)
#: Bend the fronts: each is a wave vector and the periods by which it shifts them.
BENDS = (((0.041, 0.026), 0.2), ((-0.047, 0.075), 0.14), ((0.21, -0.17), 0.045), ((0.3, 0.39), 0.025))
#: Make some breakers higher than others: each is a wave vector, a multiple of the beat, and an amplitude.
SETS = (((0.093, -0.061), 1, 0.25), ((0.083, 0.171), -2, 0.18))
#: The peak of a breaker's profile is about 1 with this factor, and its mean is the second.
PROFILE_GAIN, PROFILE_MEAN = 1.45, 0.25
_BEATS_A_WAVE = 0.38


class Shore(NamedTuple):
    """For each vertex of a water: its distance from the waterline, depth, cell and share of the surf."""

    distance: Array
    depth: Array
    cell: Array
    share: Array

    def at(self, vertices: Array) -> "Shore":
        return Shore(*(values[vertices] for values in self))


@dataclass(frozen=True)
class Surf:
    #: Of a breaker, from trough to crest.
    height: float
    #: Breakers a second, and sets of them a second.
    frequency: float
    beat: float
    #: The length of a metre in the places that it is asked about, and in its answers.
    metre: float = 1.0

    @classmethod
    def of(cls, height: float, frequency: float, loop: float = 0.0) -> "Surf":
        """Surf of this height and frequency.

        `loop` is the seconds after which it must repeat, as `frequency` already does, or 0.
        """
        beat = float(frequency) * _BEATS_A_WAVE
        return cls(height, float(frequency), round(beat * loop) / loop if loop else beat)

    @property
    def run_up(self) -> float:
        """How high the swash climbs, by Hunt's formula."""
        return BEACH_SLOPE / self.frequency * sqrt(GRAVITY * self.height / tau)

    def lift(self, plan: Array, shore: Shore, time: float) -> Array:
        """How far it raises vertices at these places."""
        plan, distance = plan / self.metre, np.maximum(shore.distance, 0)
        speed = np.sqrt(GRAVITY * BEACH_SLOPE * distance)
        arrival = time + speed * (2 / (GRAVITY * BEACH_SLOPE))
        phase = (self.frequency * arrival + sum(np.sin(plan @ way) * shift for way, shift in BENDS)) % 1
        sets = (np.sin(plan @ way + tau * times * self.beat * arrival) * share for way, times, share in SETS)
        profile = smoothstep(0, FRONT, phase) * (1 - phase) ** 3 * PROFILE_GAIN
        depth = np.clip(shore.depth, 0, STEEPEST_BED * distance)
        height = np.minimum(self.height, 0.7 * depth) * smoothstep(5 * self.height, 1.5 * self.height, depth)
        cells = FRONT * speed / self.frequency / np.maximum(shore.cell, 1e-9)
        shown = np.interp(cells, FRONT_CELLS, (0, 1)) * shore.share * self.metre
        return height * (profile * (1 + sum(sets)) - PROFILE_MEAN) * shown
