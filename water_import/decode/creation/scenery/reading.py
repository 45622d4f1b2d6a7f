"""Choose the references of each world, then place their models."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....geometry.tiles import TileIndex
from ....model import Array, Body, Helper, Mesh, Progress, Steps
from ....model.scenery import Model, Prop, Waterfall
from ...scenery_limits import warn_of_too_much_scenery
from ..water.budget import too_much
from ..water.cell_records import Records
from ..water.cells import CELL_UNITS, UNIT
from ..water.context import Context, CurrentWorld
from ..water.exteriors import Exterior
from ..water.interiors import Interior
from ..water.locator import Seen
from ..water.placed_shapes import placement
from .bases import Base, Retexturing
from .lamps import ambient_lamps, placed_lamp
from .models import Models, Parts, Variant, read_shapes
from .moving_water import may_be_water
from .placements import Area, Placement, Placements, TooManyError

#: Each waterfall has a mesh of its own, for its flow.
MAX_WATERFALL_TRIANGLES = 8_000_000

#: Places the models that were read, given by their paths.
_Placer = Callable[[Mapping[str, Model]], Iterable[Prop]]


class Scenery:
    """Serves one read. All worlds are chosen first, so that too much is known before anything is built."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._placements = Placements(context, self._wants)
        self._chosen: list[tuple[str, Placement]] = []
        self._interiors: dict[str, Interior] = {}
        self._waterfall_triangles = 0
        self._water_meshes: dict[str, bool] = {}
        self._others: list[tuple[Sequence[str], _Placer]] = []

    @property
    def context(self) -> Context:
        """The read's context. Its selection has no scenery once that has turned out to be too much."""
        return self._context

    def _wants(self, base: Base) -> bool:
        if base.key in self._context.references.activators and not self._is_more_than_water(base.model):
            return False
        if self._context.selection.scenery:
            return bool(base.model or base.parts or base.light or base.decal or base.left_out)
        return may_be_water(base)

    def _is_more_than_water(self, path: str) -> bool:
        """Whether placed water's mesh holds other shapes too. Its faults are reported with the water."""
        if path not in self._water_meshes:
            self._water_meshes[path] = bool(
                path and self._context.library.load(path, read_shapes, is_needed=False)
            )
        return self._water_meshes[path]

    def choose_outdoors(self, exterior: Exterior, seen: Seen, progress: Progress) -> Steps[None]:
        is_chosen = np.array([plugin.chosen for plugin in self._context.order.plugins])

        def area(records: Records, positions: Array, reach: Array) -> Array:
            is_wanted = is_chosen[records.positions] | exterior.is_whole
            is_wanted |= TileIndex(exterior.cells["grid"]).find(positions // CELL_UNITS) >= 0
            if exterior.box:
                low, high = (np.reshape(exterior.box, (2, 2)) + np.array([[0], [1]])) * float(CELL_UNITS)
                outside = np.maximum(np.maximum(low - positions, positions - high), 0)
                is_wanted &= (np.hypot(*outside.T) <= reach) & (low < high).all()
            return is_wanted & ~exterior.cities.stand_ins(records.cells, positions // CELL_UNITS)

        yield from self._choose(exterior.current.name, seen, area, exterior.cells["key"], progress)

    def choose_indoors(self, interior: Interior, world: CurrentWorld) -> Steps[None]:
        """Choose an interior's scenery.

        Most interiors that are flagged to have water are dry, and are passed over unless named.
        """
        selection = self._context.selection
        if interior.water or interior.gets_plane(self._context.order.profile, selection) or selection.worlds:
            if selection.scenery:
                self._interiors[world.name] = interior
            progress, references = world.progress(1, "reading references"), self._context.references
            children = yield from references.read(interior.groups, progress, land=False, water=False)
            yield from self._choose(world.name, children.seen, None, np.array([interior.key]), progress)

    def _choose(
        self, world: str, seen: Seen, area: Area | None, whole_cells: Array, progress: Progress
    ) -> Steps[None]:
        selection, counts = self._context.selection, self._context.report.counts
        if not (seen.tables and (selection.scenery or selection.wants_kind("waterfall"))):
            return
        try:
            placements = yield from self._placements.read(seen, area, whole_cells, progress)
        except TooManyError:
            self._do_without_scenery()
            yield from self._choose(world, seen, area, whole_cells, progress)
            return
        self._chosen += [(world, one) for one in placements]
        if selection.scenery and (actors := self._placements.count_actors(seen, area)):
            counts["people and creatures left out"] += actors

    def _do_without_scenery(self) -> None:
        context = self._context
        if not context.selection.scenery:
            raise too_much("too many waterfalls and other moving objects")
        warn_of_too_much_scenery(context.report)
        self._context = replace(context, selection=replace(context.selection, scenery=False))
        self._placements = Placements(self._context, self._wants)
        self._chosen = [(world, one) for world, one in self._chosen if self._wants(one.base)]
        self._interiors.clear()

    def add_models(self, paths: Sequence[str], place: _Placer) -> None:
        """Have `build` also read meshes that no reference places."""
        self._others.append((paths, place))

    def build(self, start: float) -> Iterator[Body | Helper | Progress]:
        """Yield the chosen scenery, waterfalls and lamps.

        `start` is the share of the read's progress that lies behind.
        """
        variants = {
            _variant(one, base)
            for _, one in self._chosen
            for base in [part for part, _ in one.base.parts] or [one.base]
            if base.model and self._wants(base)
        }
        variants |= {(path, Retexturing()) for paths, _ in self._others for path in paths}
        ordered = sorted(variants, key=lambda variant: (variant[0], repr(variant[1])))
        maker = Models(self._context)
        models = yield from maker.build(ordered, Progress(start, "Reading meshes"))
        for at, (world, one) in enumerate(self._chosen):
            yield from self._place(world, one, models, maker)
            if not at % 64:
                yield Progress(1 - (1 - start) * (1 - at / len(self._chosen)) / 4, "Placing scenery")
        for paths, place in self._others:
            yield from place({path: still for path in paths if (still := models[path, Retexturing()].still)})
        for world, interior in self._interiors.items():
            yield from ambient_lamps(self._context, interior, world)

    def _place(
        self, world: str, one: Placement, models: dict[Variant, Parts], maker: Models
    ) -> Iterator[Body | Helper]:
        game, keys = self._context.order.game, self._context.order.keys
        for base, place, suffix in _expanded(one):
            if base.left_out:
                self._context.report.counts[f"{base.left_out} left out"] += 1
                continue
            parts = models.get(_variant(one, base), Parts())
            matrix = place
            if base.decal:
                width, height = np.multiply(base.decal, one.stretch) * UNIT
                parts, matrix = Parts(maker.decal(base.key)), matrix @ np.diag([width, 1, height, 1])
                if not parts.still:
                    self._context.report.counts["decals left out, for want of a texture"] += 1
            label = keys.id(one.key) + suffix
            placed: dict[str, Any] = {
                "name": f"{base.name} {one.key & 0xFFFFFF:06X}{suffix}",
                "world": world,
                "matrix": matrix,
                "facts": {
                    "form_id": keys.label(one.key),
                    "plugin": one.plugin.name,
                    "model": base.model or None,
                },
            }
            if parts.still:
                yield Prop(id=f"{game}:scenery:{label}", mesh=parts.still.mesh, model=parts.still, **placed)
            if parts.water and parts.velocities is not None:
                yield from self._waterfall(
                    parts.water, parts.velocities, id=f"{game}:waterfall:{label}", **placed
                )
            if base.light and self._context.selection.scenery:
                yield from placed_lamp(base.light, one.light, id=f"{game}:lamp:{label}", **placed)

    def _waterfall(self, model: Model, velocities: Array, **placed: Any) -> Iterator[Waterfall]:
        flow = (velocities @ placed["matrix"][:2, :3].T).clip(-1e3, 1e3).astype(np.float32)
        mesh = Mesh(model.mesh.positions, model.mesh.triangles, {**model.mesh.attributes, "flow": flow})
        waterfall = Waterfall(mesh=mesh, look=model.looks[0], model=model, **placed)
        selection = self._context.selection
        if selection.region and not selection.touches_region(waterfall.bounds):
            return
        self._waterfall_triangles += max(len(mesh.triangles), len(mesh.positions))
        if self._waterfall_triangles <= MAX_WATERFALL_TRIANGLES:
            yield waterfall
        else:
            self._context.report.warn(
                f"the waterfalls have reached their limit of {MAX_WATERFALL_TRIANGLES:,} triangles, so the "
                "rest are left out; choose less with --place, --cells or --world"
            )


def _variant(one: Placement, base: Base) -> Variant:
    """The mesh and the retexturing that a placement draws.

    A collection's swap comes before the reference's.
    """
    collections = () if base is one.base else one.base.retexturing.swaps
    return base.model, base.retexturing.swapped(*collections, one.swap)


def _expanded(one: Placement) -> Iterator[tuple[Base, Array, str]]:
    """What a reference places, where, and what tells it from the other parts of its collection."""
    matrix = placement(one.place[:3], one.place[3:6], one.place[6])
    if not one.base.parts:
        yield one.base, matrix, ""
    rows = ((base, row) for base, rows in one.base.parts for row in rows.tolist())
    for number, (base, row) in enumerate(rows, 1):
        yield base, matrix @ placement(row[:3], row[3:6], row[6]), f"-{number}"
