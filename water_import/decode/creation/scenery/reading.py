"""Choose the references of each world, then place their models."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ....geometry.tiles import TileIndex
from ....model import Array, Body, Helper, Mesh, Progress, Steps
from ....model.scenery import Model, Prop, Waterfall
from ..water.cells import CELL_UNITS
from ..water.context import Context, CurrentWorld
from ..water.exteriors import Exterior
from ..water.interiors import Interior
from ..water.locator import Seen
from ..water.placed_shapes import placement
from .bases import Base
from .lamps import ambient_lamps, placed_lamp
from .models import Models, Parts, Variant
from .moving_water import may_be_water
from .placements import Area, Placement, Placements

#: Each waterfall has a mesh of its own, for its flow.
MAX_WATERFALL_TRIANGLES = 8_000_000


class Scenery:
    """Serves one read. All worlds are chosen first, so that too much is refused before anything is built."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._placements = Placements(context, self._wants)
        self._chosen: list[tuple[str, Placement]] = []
        self._interiors: dict[str, Interior] = {}
        self._waterfall_triangles = 0

    def _wants(self, base: Base) -> bool:
        if self._context.selection.scenery:
            return bool(base.model or base.parts or base.light)
        return may_be_water(base)

    def choose_outdoors(self, exterior: Exterior, seen: Seen, progress: Progress) -> Steps[None]:
        def area(positions: Array, reach: Array, is_chosen: Array) -> Array:
            is_wanted = is_chosen | exterior.is_whole
            is_wanted |= TileIndex(exterior.cells["grid"]).find(positions // CELL_UNITS) >= 0
            if exterior.box:
                low, high = (np.reshape(exterior.box, (2, 2)) + np.array([[0], [1]])) * float(CELL_UNITS)
                outside = np.maximum(np.maximum(low - positions, positions - high), 0)
                is_wanted &= (np.hypot(*outside.T) <= reach) & (low < high).all()
            return is_wanted

        yield from self._choose(exterior.current.name, seen, area, progress)

    def choose_indoors(self, interior: Interior, world: CurrentWorld) -> Steps[None]:
        """Most interiors that are flagged to have water are dry, and are passed over unless named."""
        selection = self._context.selection
        if interior.water or interior.gets_plane(self._context.order.profile, selection) or selection.worlds:
            if selection.scenery:
                self._interiors[world.name] = interior
            progress, references = world.progress(1, "reading references"), self._context.references
            children = yield from references.read(interior.groups, progress, land=False, water=False)
            yield from self._choose(world.name, children.seen, None, progress)

    def _choose(self, world: str, seen: Seen, area: Area | None, progress: Progress) -> Steps[None]:
        selection = self._context.selection
        if selection.scenery or selection.wants_kind("waterfall"):
            placements = yield from self._placements.read(seen, area, progress)
            self._chosen += [(world, one) for one in placements]

    def build(self, start: float) -> Iterator[Body | Helper | Progress]:
        """`start` is the share of the read's progress that lies behind."""
        variants = {
            _variant(one, base)
            for _, one in self._chosen
            for base in [part for part, _ in one.base.parts] or [one.base]
            if base.model and self._wants(base)
        }
        ordered = sorted(variants, key=lambda variant: (variant[0], repr(variant[1])))
        models = yield from Models(self._context).build(ordered, Progress(start, "Reading meshes"))
        for at, (world, one) in enumerate(self._chosen):
            yield from self._place(world, one, models)
            if not at % 64:
                yield Progress(1 - (1 - start) * (1 - at / len(self._chosen)) / 4, "Placing scenery")
        for world, interior in self._interiors.items():
            yield from ambient_lamps(self._context, interior, world)

    def _place(self, world: str, one: Placement, models: dict[Variant, Parts]) -> Iterator[Body | Helper]:
        game, keys = self._context.order.game, self._context.order.keys
        for base, matrix, suffix in _expanded(one):
            parts = models.get(_variant(one, base), Parts())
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
    """A collection's swap applies to its parts, before the reference's."""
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
