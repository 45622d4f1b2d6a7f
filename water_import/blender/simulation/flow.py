"""Bake shallow-water flow over the scene's ground."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import bpy
import numpy as np
from bpy.types import Object

from ...model import Array, Progress, Steps, UsageError, tags
from ...simulate.flow_grid import WET, FlowGrid
from ...simulate.shallow_water import ShallowWater, Spring
from ..data.objects import rendered, require_local, world_bounds
from ..data.timeline import frame_rate, frame_span, frames_of, go_to, returning
from ..data.transaction import all_or_nothing
from ..water import SceneWater, bodies_in, sheets, stack, units_per_metre
from ..water.stack import Stage
from .baking import Outcome
from .flow_sheets import Sheets
from .flow_store import RUN, clear_flow, show_flow
from .reading import current_water
from .shapes import forward_of
from .sources import RATE, SPEED, has_keyed_rate, number_of, sources_in
from .staleness import FlowRecord, baked_objects

#: Cells times stored frames. The nodes count them in single precision, which is exact up to here.
MOST_STORED = 2**24


@dataclass(frozen=True)
class Estimate:
    columns: int
    rows: int
    cell: float
    seconds: float
    megabytes: float


class FlowBake:
    """One run, set up from the scene. The selected water gives the area; all water in it takes part."""

    def __init__(self, selected: Sequence[Object]) -> None:
        scene = bpy.context.scene
        self.scene, self.settings = scene, scene.water_flow
        self.warnings: list[str] = []
        without = baked_objects(self.scene)
        self.bodies = SceneWater.of(self.scene, without).surfaces
        chosen = rendered(selected) or [b for b in self.bodies if tags.KIND in b]
        if not chosen:
            raise UsageError("the scene has no visible water; the flow needs a body to take its look from")
        require_local(*chosen)
        if carried := [obj for obj in chosen if obj not in self.bodies]:
            cause = "it rides on a baked object, and flow is computed for water that stays in place"
            raise UsageError(cause, place=carried[0].name)
        for body in bodies_in(chosen):
            body.check()
        self.unit = units_per_metre(chosen[0])
        with stack.below(self.bodies, Stage.FLOW):
            self.water = current_water(without, self.unit).water
            low, high = self._area(chosen)
        self.grid = FlowGrid.over(
            self.water, low, high, self.settings.resolution, self.settings.assumed_depth
        )
        frames = frames_of(self.scene) if self.settings.animated else np.zeros(1)
        states = ceil((len(frames) - 1) / self.settings.frame_step) + 1
        self.times = self.settings.lead_in + np.arange(states) * self.settings.frame_step / frame_rate(
            self.scene
        )
        self.springs = tuple(filter(None, map(self._spring, *self._rates())))
        self._check()

    def _area(self, chosen: Sequence[Object]) -> Array:
        if area := self.settings.area:
            reach = np.abs(np.array(area.matrix_world.to_3x3())).sum(axis=1) * area.empty_display_size
            box = np.array(area.matrix_world.translation) + np.array([-reach, reach])
            box = (box if area.type == "EMPTY" else world_bounds([area]))[:, :2] / self.unit
        else:
            names = {obj.name for obj in chosen}
            plans = [body.positions[:, :2] for body in self.water.surfaces.bodies if body.name in names]
            plans += [
                np.array([obj.matrix_world.translation.xy]) / self.unit for obj in sources_in(self.scene)
            ]
            plan = np.vstack(plans)
            box = np.array([plan.min(axis=0), plan.max(axis=0)]) if len(plan) else np.zeros((2, 2))
            box += np.array([[-0.04], [0.04]]) * (box[1] - box[0]).max()
        if (box[1] - box[0]).min() <= 0 or not self.water.surfaces.index.covers.any():
            raise UsageError("the water or the Area has no extent seen from above")
        return box

    def _rates(self) -> tuple[list[Object], Array]:
        """The sources, and the rate of each at the stored frames."""
        sources = sources_in(self.scene)
        if not any(map(has_keyed_rate, sources)):
            return sources, np.array([[number_of(source, RATE)] for source in sources])
        rates = []
        with stack.below(self.bodies, Stage.FLOW), returning(self.scene):
            for state in range(len(self.times)):
                go_to(self.scene, frame_span(self.scene)[0] + state * self.settings.frame_step)
                rates.append([number_of(source, RATE) for source in sources])
        return sources, np.transpose(rates)

    def _spring(self, source: Object, rates: Array) -> Spring | None:
        radius = source.empty_display_size * max(map(abs, source.matrix_world.to_scale().xy)) / self.unit
        rate = float(abs(rates).max() if rates.max() > 0 else rates.min())
        x, y, _ = forward_of(source, "X") * number_of(source, SPEED)
        spring = self.grid.spring(np.array(source.matrix_world.translation) / self.unit, radius, rate, (x, y))
        if spring is None:
            self.warnings.append(f"{source.name} lies outside the Area and was left out")
            return None
        return replace(spring, schedule=(self.times[: len(rates)], rates / (rate or 1)))

    def _check(self) -> None:
        if not (self.grid.depth > WET).any() and not any(spring.rate > 0 for spring in self.springs):
            raise UsageError(
                "no cell holds water: move the Area over some, raise the Resolution or add a source"
            )
        if self.grid.bed.size * len(self.times) > MOST_STORED:
            raise UsageError(
                f"{len(self.times)} frames of {self.grid.bed.size:,} cells are more than the {MOST_STORED:,} "
                "that can be stored; lower the Resolution or raise the Frame Step"
            )
        if self.grid.guessed.any():
            self.warnings.append(
                f"Where no ground is known, the bed was taken as {self.settings.assumed_depth:g} m down"
            )

    def _solver(self) -> ShallowWater:
        settings, grid = self.settings, self.grid
        is_open = settings.borders == "OPEN"
        return ShallowWater(
            grid.bed,
            grid.depth,
            grid.cell,
            velocity=grid.velocity,
            second_order=settings.quality == "FINAL",
            manning=settings.manning,
            open_borders=is_open,
            springs=self.springs,
            held=grid.wet_border() if is_open else None,
            feed=grid.feed() if is_open else None,
        )

    def estimate(self) -> Estimate:
        """From the time that a few real steps take on this machine."""
        solver, steps = self._solver(), 3
        start = time.perf_counter()
        for _ in range(steps):
            solver.step(self.times[-1])
        seconds = (time.perf_counter() - start) / steps * self.times[-1] / solver.longest_step()
        megabytes = (self.grid.depth > WET).sum() * (16 * len(self.times) + 200) / 1e6
        rows, columns = self.grid.bed.shape
        return Estimate(columns, rows, self.grid.cell, seconds, megabytes)

    def run(self) -> Steps[Outcome]:
        """Bake the flow. Nothing is changed until all is computed."""
        solver, states, start = self._solver(), [], time.perf_counter()
        for until in self.times:
            while solver.time < until:
                solver.step(until)
                done = solver.time / self.times[-1]
                yield Progress(done, f"Flowing, {(time.perf_counter() - start) * (1 / done - 1):.0f} s left")
            states.append(self.grid.state(solver))
        if max(state[..., 2].max() for state in states) <= WET:
            raise UsageError("all the water has run off; add a source, or close the Borders")
        surfaces = Sheets(self.grid, states, self.water.surfaces, self.unit)
        yield from surfaces.add_foam()
        owners = {self.bodies[number]: number for number in np.unique(surfaces.owner)}
        require_local(*owners)
        built: list[tuple[Object, Object, Object | None]] = []
        with all_or_nothing():
            for obj, source in zip(owners, sheets.surfaces_below(list(owners), Stage.FLOW), strict=True):
                yield Progress(len(built) / len(owners), "Building surfaces")
                built.append((obj, *surfaces.build(owners[obj], obj, source)))
        self._show(built)
        rows, columns = self.grid.bed.shape
        summary = (
            f"Baked {self.times[-1]:.0f} s of flow on {columns} x {rows} cells of {self.grid.cell:.2g} m"
        )
        return Outcome(summary, self.warnings)

    def _show(self, built: Sequence[tuple[Object, Object, Object | None]]) -> None:
        bodies, run = [obj for obj, *_ in built], uuid.uuid4().hex
        clear_flow(bodies)
        timing = {"First Frame": frame_span(self.scene)[0], "Frame Step": self.settings.frame_step}
        for obj, sheet, states in built:
            sheet[RUN] = run
            show_flow(obj, sheet, states, timing)
        FlowRecord(self.scene, bodies).write()
