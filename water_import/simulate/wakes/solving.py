"""Run one window of waves through the frames."""

from dataclasses import dataclass
from math import ceil, exp, hypot

import numpy as np

from ...geometry.easing import smoothstep
from ...model import Array, Progress, Steps
from ..surroundings import WaterAt
from .detail import WakeDetail
from .foam import LIFETIME, Foam, hull_foam
from .frames import WakeFrame, encode_frame
from .makers import Drafts, Patch
from .ripples import Ripples, border_share, shifted
from .shores import Shores
from .splashes import Drops, splash
from .windows import Window

#: The blurred draft holds no wave shorter than this many cells, so a hull may move as far in one step.
CELLS_A_STEP = 2
#: A move that would need more steps than this is a cut to another place, and leaves no wake.
_MOST_STEPS = 16
_DETAIL_EVERY = 3


@dataclass(frozen=True, eq=False)
class SolvedWake:
    frames: list[WakeFrame]
    detail: WakeDetail
    drops: Drops
    #: The names of the bodies that it lies on.
    bodies: set[str]


def steps_of(window: Window) -> Array:
    """How many steps lead from each frame to the next. 0 marks a cut."""
    moves = np.zeros(len(window.corners) - 1)
    for passage in window.passages:
        drift = passage.current[1:] * np.diff(passage.times)[:, None]
        move = np.linalg.norm(np.diff(passage.maker.centres[:, :2], axis=0) - drift, axis=1)
        moves = np.maximum(moves, move * (passage.is_wet[1:] | passage.is_wet[:-1]))
    steps = np.maximum(np.ceil(moves / (CELLS_A_STEP * window.cell)), 1).astype(int)
    return np.where(steps > _MOST_STEPS, 0, steps)


def solve_wake(window: Window, water_at: WaterAt, lead_in: float) -> Steps[SolvedWake]:
    solver, times = _Solver(window), window.passages[0].times
    detail, frames = WakeDetail.covering(window), []
    share = 1 - smoothstep(0.0, 1.0, border_share(window.size))
    fade = np.outer(share, share).astype(np.float32)
    for frame, steps in enumerate([0, *steps_of(window).tolist()]):
        solver.move_to(frame, water_at)
        if frame:
            solver.advance(frame, steps)
        else:
            solver.lead_in(lead_in)
        height = solver.ripples.state.real * fade
        slope = _slope(height, window.cell)
        solver.add_foam(frame, height, slope)
        foam = solver.foam.amount * fade
        frames.append(encode_frame(height, foam, solver.corner))
        if frame % _DETAIL_EVERY == 0:
            detail.add(solver.corner, height, slope, foam)
        yield Progress((frame + 1) / len(times), "Making wakes")
    return SolvedWake(
        frames, detail, Drops.joined([splash(drafts) for drafts in solver.drafts]), solver.shores.bodies
    )


def _slope(height: Array, cell: float) -> Array:
    slope = np.zeros_like(height)
    slope[1:-1, 1:-1] = np.sqrt(
        (height[2:, 1:-1] - height[:-2, 1:-1]) ** 2 + (height[1:-1, 2:] - height[1:-1, :-2]) ** 2
    )
    return slope / np.float32(2 * cell)


class _Solver:
    def __init__(self, window: Window) -> None:
        self.window, self.leader = window, window.passages[0]
        self.ripples, self.foam = Ripples(window.size, window.cell), Foam(window.size, window.cell)
        self.shores = Shores(window.size, window.cell)
        self.drafts = [Drafts(passage, window.cell) for passage in window.passages]
        self.latest = [drafts.at(0) for drafts in self.drafts]
        self.corner = window.corners[0]
        self.loss: Array | None = None
        self._surface_frame = int(self.leader.is_wet.argmax())

    def move_to(self, frame: int, water_at: WaterAt) -> None:
        move, self.corner = self.window.corners[frame] - self.corner, self.window.corners[frame]
        self.ripples.state, self.foam.amount = (
            shifted(grid, *move) for grid in (self.ripples.state, self.foam.amount)
        )
        if self.leader.is_wet[frame]:
            self._surface_frame = frame
        at = self._surface_frame
        place = np.append(self.leader.maker.centres[at, :2], self.leader.level[at])
        self.loss = self.shores.loss(water_at(self.leader.times[frame]), self.corner, place)

    def _press(self, grid: Array, patch: Patch | None, strength: float) -> None:
        if patch:
            there, values = patch.within(grid, self.corner)
            there += values * strength

    def _water(self) -> tuple[float, Array]:
        return float(self.leader.depth[self._surface_frame]), self.leader.current[self._surface_frame]

    def advance(self, frame: int, steps: int) -> None:
        length, (depth, current) = self.leader.times[frame] - self.leader.times[frame - 1], self._water()
        self.foam.advance(length, current)
        if not steps:
            self.ripples.advance(length, depth, current, self.loss)
            self.latest = [drafts.at(frame) for drafts in self.drafts]
        for step in range(steps):
            self.ripples.advance(length / steps, depth, current, self.loss)
            for row, drafts in enumerate(self.drafts):
                # The water that the hull pressed on has moved downstream since.
                old = (
                    drafts.at(frame - 1 + step / steps, current * length / steps)
                    if current.any()
                    else self.latest[row]
                )
                self.latest[row] = drafts.at(frame - 1 + (step + 1) / steps)
                self._press(self.ripples.state, self.latest[row], drafts.passage.maker.strength)
                self._press(self.ripples.state, old, -drafts.passage.maker.strength)

    def _hull_foam(self, row: int, frame: int) -> Patch | None:
        passage, draft = self.window.passages[row], self.latest[row]
        return draft and hull_foam(
            draft, passage.through[frame], -passage.velocity[frame, 2], self.window.cell
        )

    def add_foam(self, frame: int, height: Array, slope: Array) -> None:
        for row, passage in enumerate(self.window.passages):
            if patch := self._hull_foam(row, frame):
                self.foam.add(patch, self.corner, passage.maker.foam)
        self.foam.whiten(height, slope, self.leader.maker.foam)

    def lead_in(self, seconds: float) -> None:
        """Give what is under way at the first frame the wake and the trail that it would have."""
        size, cell, (depth, current) = self.window.size, self.window.cell, self._water()
        maps: dict[tuple[float, ...], Array] = {}
        for row, passage in enumerate(self.window.passages):
            speed, trail = float(np.linalg.norm(passage.through[0])), self._hull_foam(row, 0)
            if trail is None or speed < 0.2 or not steps_of(self.window)[0]:
                continue
            # It cannot have come from further away than the window reaches.
            seconds = min(seconds, 0.65 * size * cell / max(speed, hypot(*passage.velocity[0, :2])))
            draft = maps.setdefault(tuple(passage.velocity[0, :2].round(2)), np.zeros((size, size)))
            self._press(draft, self.latest[row], passage.maker.strength)
            values = trail.values
            for age in np.linspace(0, seconds, ceil(seconds * speed / cell) + 1):
                moved = trail.corner - np.rint(passage.through[0] * age / cell).astype(np.int64)
                self.foam.add(
                    Patch(moved, values), self.corner, passage.maker.foam * exp(-1.5 * age / LIFETIME)
                )
        if maps and seconds:
            step = (self.leader.times[1] - self.leader.times[0]) / steps_of(self.window)[0]
            moving = [(draft, np.array(velocity)) for velocity, draft in maps.items()]
            self.ripples.lead_in(moving, seconds, step, depth, current, self.loss)
