"""Which objects share a window of waves, how fine it is, and where it lies at each frame."""

from dataclasses import dataclass
from math import exp, tau

import numpy as np

from ...geometry.easing import smoothstep
from ...model import Array
from ...model.settings import setting
from .. import GRAVITY
from .makers import Passage

_CELLS_A_HULL, _CELLS_A_WAVE = 30, 12
_FINEST_CELL = 0.04
#: As shares of the side: how far the window trails its leader, and how far from its middle a hull may be.
_TRAILING, _INNER = 0.28, 0.36
#: Seconds that the window takes to swing round behind a turning boat.
_SWING = 3.0
#: An object is drawn with at least this many cells along it.
_LEAST_CELLS = 4


@dataclass(frozen=True)
class WakeSettings:
    resolution: int = setting(
        512,
        "",
        "Resolution",
        "Cells along the side of the square in which a wake lives. More make it longer",
        limits=(64, 2048),
        soft_max=1024,
    )
    detail: float = setting(
        1.0, "", "Detail", "More makes the cells smaller, and so the wake finer and shorter", limits=(0.25, 4)
    )
    lead_in: float = setting(
        16.0,
        "",
        "Lead-in",
        "Seconds for which a moving object has been under way at the first frame",
        limits=(0, 60),
    )
    vertex_budget: int = setting(
        400_000,
        "",
        "Vertex Budget",
        "About how many vertices may be added to the water",
        limits=(1000, 4_000_000),
        soft_max=1_000_000,
    )


@dataclass(frozen=True, eq=False)
class Window:
    """The first passage leads. `corners` holds the column and row of the first cell at each frame."""

    passages: list[Passage]
    size: int
    cell: float
    corners: Array

    def can_take(self, other: Passage) -> bool:
        """Whether another object can share this window.

        An object cannot feel its own window's waves, so it shares none with what should rock it.
        """
        if any(other.disturbs(member) or member.disturbs(other) for member in self.passages):
            return False
        middles = (self.corners + self.size / 2) * self.cell
        reach = np.abs(other.maker.centres[:, :2] - middles)[other.is_wet].max() + other.maker.length / 2
        levels = np.abs(other.level - self.passages[0].level)
        return (
            reach < _INNER * self.size * self.cell
            and other.maker.length >= _LEAST_CELLS * self.cell
            and not (levels > 2).any()
        )


def plan_windows(passages: list[Passage], settings: WakeSettings) -> list[Window]:
    """Sort the objects into windows, which they share where they can. What stays dry gets none."""
    windows: list[Window] = []
    for passage in sorted(passages, key=lambda passage: -passage.maker.length):
        if not passage.is_wet.any():
            continue
        if window := next((window for window in windows if window.can_take(passage)), None):
            window.passages.append(passage)
        else:
            windows.append(_window_of(passage, settings))
    return windows


def _window_of(leader: Passage, settings: WakeSettings) -> Window:
    length, speed = leader.maker.length, leader.usual_speed
    # Rings round something that only bobs die within a few lengths.
    size = settings.resolution // (1 if leader.is_under_way else 2) // 16 * 16
    cell = length / _CELLS_A_HULL
    if leader.is_under_way:
        cell = min(cell, tau * speed**2 / GRAVITY / _CELLS_A_WAVE)
    cell = max(max(cell, _FINEST_CELL) / settings.detail, 4 * length / size)
    side = size * cell
    through = leader.through * leader.is_wet[:, None]
    speeds = np.linalg.norm(through, axis=1, keepdims=True)
    astern = (
        -through
        / (speeds + 1e-9)
        * smoothstep(0.1, 0.6, speeds)
        * min(_TRAILING * side, _INNER * side - length / 2)
    )
    for frame, step in enumerate(np.diff(leader.times), 1):
        astern[frame] += (astern[frame - 1] - astern[frame]) * exp(-step / _SWING)
    # Out of the water the leader leaves its ripples where they are.
    wet = np.flatnonzero(leader.is_wet)
    latest = wet[np.maximum(np.searchsorted(wet, np.arange(len(astern)), "right") - 1, 0)]
    middles = (leader.maker.centres[:, :2] + astern)[latest]
    return Window([leader], size, cell, np.rint(middles / cell).astype(np.int64) - size // 2)
