"""Interiors. Each is a world of its own, whose water is nearly always placed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ....geometry.splitting import Pieces
from ....model import Array, Body, DamagedDataError, Mesh, Progress, Selection, Steps
from ....model.mesh import translation
from ..files.plugin import Plugin
from ..files.records import DELETED, Fields
from ..install.load_order import LoadOrder
from ..profiles import GameProfile
from .cells import GROUP, UNIT, Velocity, fields_of, read_current, read_interiors
from .context import Context, CurrentWorld
from .flow import current_of, flow_field
from .overlaps import cut_out
from .placed import placed_bodies
from .placed_shapes import PlacedShape, Shapes, rectangle
from .references import Reference

#: How far a plane reaches past the outermost references, whose walls stand about them, in game units.
_PLANE_MARGIN = 512


@dataclass(eq=False)
class Interior:
    key: int
    plugin: Plugin
    is_touched: bool
    #: Its editor id, display name and lighting.
    names: Fields
    has_water: bool
    height: float
    water_type: int
    current: Velocity
    #: Its groups of children.
    groups: Array
    water: list[Reference] = field(default_factory=list)

    @property
    def is_flagged(self) -> bool:
        return self.has_water and self.height != -math.inf

    def gets_plane(self, profile: GameProfile, selection: Selection) -> bool:
        """Whether the interior gets a plane of water.

        Where the game shows no plane, flagged interiors are dry or have placed water.
        """
        is_shown = profile.shows_interior_planes and self.height not in (0, math.inf)
        return (
            self.is_flagged and selection.wants_kind("interior") and (is_shown or selection.interior_planes)
        )

    @property
    def holds(self) -> dict[str, int]:
        return {"interior": int(self.is_flagged), "placed": len(self.water)}


def find_interiors(order: LoadOrder, progress: Progress) -> Steps[list[Interior]]:
    found = yield from read_interiors(order, progress)
    groups = found.groups[np.argsort(found.groups["cell"], kind="stable")]
    cells = found.cells[~found.cells["is_deleted"]]
    spans = (groups["cell"].searchsorted(cells["key"] + step).tolist() for step in (0, 1))
    interiors = []
    for cell, first, last in zip(cells, *spans, strict=True):
        fields = fields_of(order, cell)
        interiors.append(
            Interior(
                key=int(cell["key"]),
                plugin=order.plugins[cell["position"]],
                is_touched=bool(cell["is_touched"]),
                names={tag: fields.get(tag, b"") for tag in (b"EDID", b"FULL", b"XCLL", b"LTMP")},
                has_water=bool(cell["has_water"]),
                height=float(cell["height"]),
                water_type=int(cell["water"]),
                current=read_current(fields),
                groups=groups[first:last],
            )
        )
        yield progress
    return interiors


def find_placed_water(context: Context, interiors: list[Interior], progress: Progress) -> Steps[None]:
    groups = np.frombuffer(b"".join(interior.groups.tobytes() for interior in interiors), GROUP)
    groups = groups[np.argsort(groups["position"], kind="stable")]
    children = yield from context.references.read(groups, progress, land=False, water=True)
    by_key = {interior.key: interior for interior in interiors}
    for reference in children.water:
        by_key[reference.cell].water.append(reference)


def pack_in_cells(order: LoadOrder) -> set[int]:
    """Fallout 4's editor keeps its prefabs in interiors that no player visits."""
    cells = {}
    for plugin in order.plugins:
        for key, flags, offset, _ in plugin.top_records(b"PKIN"):
            try:
                cells[key] = 0 if flags & DELETED else plugin.linked(plugin.fields(offset), b"CNAM")
            except DamagedDataError as error:
                plugin.skip(error, offset)
    return set(cells.values())


def read_interior(
    context: Context, world: CurrentWorld, interior: Interior, shapes: Shapes
) -> Iterator[Body | Progress]:
    ponds = yield from shapes.ponds(interior.water, world.progress(0, "reading meshes"))
    yield from placed_bodies(context, world, ponds)
    if interior.gets_plane(context.order.profile, context.selection):
        yield from _plane(context, world, interior, ponds)
    elif interior.is_flagged and context.selection.wants_kind("interior"):
        context.report.counts["interiors flagged Has Water but given no plane (see --interior-planes)"] += 1


def _plane(
    context: Context, world: CurrentWorld, interior: Interior, ponds: list[PlacedShape]
) -> Iterator[Body | Progress]:
    height = interior.height if math.isfinite(interior.height) else 0.0
    positions = context.references.positions(interior.groups)[:, :2]
    positions = positions if len(positions) else np.zeros((1, 2))
    low, high = (positions.min(axis=0) - _PLANE_MARGIN) * UNIT, (positions.max(axis=0) + _PLANE_MARGIN) * UNIT
    origin = np.r_[(low + high) / 2, height * UNIT]
    square = rectangle(low - origin[:2], high - origin[:2], 0)
    covers = [pond for pond in ponds if pond.lies_at(origin[2])]
    whole = Pieces.whole(square.positions, square.triangles)
    pieces = yield from cut_out(context, whole, origin, covers, world.progress(1, "cutting overlaps"))
    if not len(pieces.triangles) or not context.selection.touches_region(np.array([low, high])):
        return
    points, triangles, _ = pieces.only(np.arange(len(pieces.triangles)))
    look = context.waters.look(interior.water_type or context.waters.default)
    label = context.order.keys.label(interior.key)
    yield Body(
        id=f"{context.order.game}:interior:{label.casefold()}",
        name=f"{look.name} ({world.name})",
        kind="interior",
        world=world.name,
        matrix=translation(origin),
        mesh=Mesh(
            points, triangles, {"flow": flow_field(np.array(current_of(look, interior.current)), points)}
        ),
        look=look,
        facts={
            "height": height,
            "water_type": look.facts["form_id"],
            "form_id": label,
            "plugin": interior.plugin.name,
        },
    )
