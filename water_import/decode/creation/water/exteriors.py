"""Read a worldspace: choose its cells, then build their water, placed water and ground."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....geometry.tiles import SPAN, TileIndex
from ....model import Array, Body, Ground, Helper, Place, Progress, Steps
from ....model.report import Area
from ..files.tables import Stored, last_of_each, rows_of
from ..install.strings import Names
from . import detail
from .boxes import MARGIN, area_of, box_around, boxes_of, selected_box, widened
from .cell_table import CellTable, assumed_beds, water_levels
from .cells import CELL, CELL_METRES, GROUP, CellSet, in_box, read_exteriors
from .cities import Cities
from .coarse_ground import under_its_water
from .context import Context, CurrentWorld
from .flow import FlowMaps, follows_flow_maps
from .ground import build_ground
from .land import Land, read_land
from .locator import Seen
from .placed import placed_bodies
from .placed_shapes import PlacedShape, Shapes, cells_under
from .places import map_markers, named_cells, named_water, near_water
from .references import Children, Reference
from .surfaces import cell_bodies
from .worldspaces import Worldspace, Worldspaces

_NEAR = np.indices((2 * MARGIN + 1,) * 2).reshape(2, -1).T - MARGIN
#: How many cells of the country come with a city that was chosen without an area.
_OUTSKIRTS = 2


@dataclass(frozen=True)
class Near:
    """What an area holds in full detail, and the distance has to meet."""

    sheet: CellTable
    water_divisions: Array
    ponds: list[PlacedShape]
    ground: Ground | None = None


class Exterior:
    """One worldspace within one read. `survey` comes first, so that worlds can share a budget by size."""

    def __init__(
        self,
        context: Context,
        worlds: Worldspaces,
        world: Worldspace,
        current: CurrentWorld,
        inner_worlds: Sequence[Worldspace] = (),
    ) -> None:
        """The `inner_worlds` are walled cities, which take the place of its cells where they lie."""
        self.context = context
        self.worlds = worlds
        self.world = world
        self.current = current
        self.inner_worlds = inner_worlds
        self.cities = Cities()
        self.box = selected_box(context.selection)
        self.defaults = worlds.defaults(world)
        if self.defaults.water_height is None:
            self.defaults = replace(self.defaults, water_height=context.selection.default_height)
        is_defined = worlds.has_origin(world) and world.versions[0][0].chosen
        is_asked = bool(context.selection.worlds) and context.selection.whole_worlds
        #: Whether all its cells are wanted, or only those that the chosen plugins touch.
        self.is_whole = is_asked or is_defined or context.order.is_install
        self.found = CellSet(np.zeros(0, CELL), np.zeros(0, GROUP))
        #: The cells to import.
        self.cells = self.found.cells
        self.holds: dict[str, int] = {}
        #: Once read: the rectangles that it fills.
        self.areas: list[Area] = []
        #: Once read: its wet cells, those known to be dry, its placed water and its markers.
        self._wet: list[Array] = []
        self._dry = np.zeros((0, 2))
        self._placed: list[Reference] = []
        self._markers: list[Stored] = []
        self._children: Children

    def keep_to(self, cities: Sequence[Worldspace], progress: Progress) -> Steps[None]:
        """Choose the area of some cities and their outskirts. It comes before `survey`."""
        grids = []
        for city in cities:
            grids.append(
                (yield from read_exteriors(self.context.order, city, None, progress)).exteriors()["grid"]
            )
        self.box = widened(box_around(np.vstack(grids)), _OUTSKIRTS)

    def survey(self, progress: Progress) -> Steps[None]:
        order, box = self.context.order, widened(self.box)
        self.found = yield from read_exteriors(order, self.world, box, progress)
        for city in self.inner_worlds:
            cells, defaults = (
                (yield from read_exteriors(order, city, box, progress)),
                self.worlds.defaults(city),
            )
            has_own_land = defaults.land_key == city.key
            self.found = self.cities.lay_over(
                self.found, cells, defaults, has_own_land, self.context.references
            )
        shown = self.found.exteriors()
        self.cells = shown.compress((shown["is_touched"] | self.is_whole) & in_box(self.box, shown["grid"]))

    def count(self, progress: Progress) -> Steps[dict[str, int]]:
        """How many cells have water and how many references place some, whether or not it is buried."""
        levels, unknown, _ = water_levels(self.cells, self.defaults.water_height)
        groups = self.found.children_of(np.ones(len(self.found.cells), bool))
        children = yield from self.context.references.read(groups, progress, land=False, water=True)
        return {"cell": int((~np.isnan(levels)).sum()) + unknown, "placed": len(children.water)}

    def places(self, names: Names, progress: Progress) -> Steps[list[Place]]:
        """Every named place, wet or dry. It needs only the survey."""
        groups = self.found.children_of(np.ones(len(self.found.cells), bool))
        children = yield from self.context.references.read(groups, progress, land=False, water=True)
        return self._landmarks(children.markers, names) + named_water(children.water, self.current.name)

    def places_with_water(self, names: Names, others: Sequence[Place]) -> list[Place]:
        """The named places in what was read that have its water within their radius, and such `others`."""
        if not self._wet:
            return []
        near = near_water(
            [*self._landmarks(self._markers, names), *others],
            np.vstack(self._wet),
            self.context.selection.radius,
        )
        inside = (one for one in near if in_box(self.box, np.array([one.position[:2]]) // CELL_METRES)[0])
        return [*inside, *named_water(self._placed, self.current.name)]

    def dry_land(self) -> Array:
        return np.hstack([self._dry, self._dry + 1]) * CELL_METRES

    def _landmarks(self, markers: list[Stored], names: Names) -> list[Place]:
        order, world, cells = self.context.order, self.current.name, self.found.exteriors()
        levels, _, _ = water_levels(cells, self.defaults.water_height)
        return [
            *map_markers(markers, names, world),
            *named_cells(order, names, cells, levels, world),
        ]

    def read(
        self, shapes: Shapes, lent: dict[int, Array], share: float
    ) -> Generator[Body | Helper | Progress, None, Near | None]:
        """Spend at most `share` of the vertices left. `lent` keeps the terrain of parents once read.

        Returns what the distance must meet, if the world is there to give one.
        """
        context, world, selection = self.context, self.current, self.context.selection
        children = self._children
        lands = yield from self._lands(children, lent)
        ponds = yield from self._ponds(children, shapes)
        maps = FlowMaps(context.assets, context.order.keys.owner(self.world.key))
        if ponds:
            context.budget.claim_cells_reached(len(reached := cells_under(ponds)))
            land = yield from self._land(np.unique(reached, axis=0), lands, 0.1, 0.1)
            ponds = yield from self._unburied(ponds, land)
            self._placed = [pond.reference for pond in ponds]
            self._wet.append(cells_under(ponds))
            yield from placed_bodies(context, world, ponds, land=land, maps=maps, share=share)
        if not len(self.cells) or not (ponds or selection.wants_kind("cell") or self._keeps_its_land()):
            return None
        sheet = yield from self._sheet(lands)
        if not (ponds or sheet.has_water.any() or self._keeps_its_land()):
            return None
        chosen = yield from self._detail(sheet, ponds, maps, context.budget.cell_vertices * share)
        context.budget.cell_vertices -= chosen.vertices
        has_bodies, ground = bool(ponds), None
        lowered = under_its_water(sheet, chosen.ground, ponds)
        # Unless the ground has a spacing of its own, the water has its vertices, and takes their depth.
        sheet = sheet if selection.ground and selection.ground_spacing else lowered
        if selection.wants_kind("cell"):
            self._wet.append(sheet.grid[sheet.has_water & ~sheet.land.covers(sheet.levels)])
            for item in cell_bodies(context, world, sheet, chosen.water, ponds, maps):
                has_bodies |= isinstance(item, Body)
                yield item
        if selection.ground and (has_bodies or self._keeps_its_land()) and sheet.land.known.any():
            ground = yield from build_ground(context, world, lowered, chosen.ground, ponds)
            yield ground
        if not self.worlds.has_origin(self.world):
            return None
        if ground or (not selection.names and selection.wants_kind("cell")):
            boxes = [self.box or box_around(sheet.grid)] if self.is_whole else boxes_of(sheet.grid)
            self.areas = [area_of(box) for box in boxes]
        return Near(sheet, chosen.water, ponds, ground)

    def outline(self, shapes: Shapes | None, progress: Progress) -> Steps[Near]:
        """Survey and read it without building anything. Without `shapes` it has no placed water."""
        context = self.context
        yield from self.survey(progress)
        children = yield from context.references.read(self._groups(), progress, land=True, water=bool(shapes))
        children.seen.tables.clear()
        sheet = yield from self._sheet((yield from self._lands(children, {})))
        if not shapes:
            return Near(sheet, np.ones(len(sheet.grid), np.int64), [])
        ponds = yield from self._ponds(children, shapes)
        maps = FlowMaps(context.assets, context.order.keys.owner(self.world.key))
        chosen = yield from self._detail(sheet, ponds, maps, context.budget.cell_vertices)
        return Near(sheet, chosen.water, ponds)

    def _keeps_its_land(self) -> bool:
        """Whether the area gives its ground even if all its water is buried. A search by name gives none."""
        selection = self.context.selection
        return bool(self.box and (selection.worlds or any(self.holds.values())) and not selection.names)

    def _groups(self) -> Array:
        """The children of the chosen cells, of those about them and of the persistent cell."""
        cells = self.found.cells
        is_near = in_box(widened(self.box), cells["grid"])
        if not self.is_whole:
            is_near &= (
                TileIndex((self.cells["grid"][:, None] + _NEAR).reshape(-1, 2)).find(cells["grid"]) >= 0
            )
        return self.found.children_of(is_near | ~cells["has_grid"])

    def read_children(self, progress: Progress) -> Steps[Seen]:
        """Read the cells' references and terrain, and return what was seen, from which scenery is chosen.

        Call it between `survey` and `read`.
        """
        wants_placed = self.context.selection.wants_kind("placed")
        found = yield from self.context.references.read(
            self._groups(), progress, land=True, water=wants_placed
        )
        self._children, self._markers = found, found.markers
        return found.seen

    def _lands(self, children: Children, lent: dict[int, Array]) -> Steps[Array]:
        """The terrain records: the parent's, in a world that shows its parent's land."""
        lands = _on_grid(self.found, children)
        parent = self.worlds.by_key.get(self.defaults.land_key)
        if parent and parent is not self.world and len(grid := self.cells["grid"]):
            if parent.key not in lent:
                lent[parent.key] = yield from self._lands_of(parent)
            box = widened(box_around(grid))
            lands = np.vstack([lands, lent[parent.key][in_box(box, lent[parent.key][:, :2])]])
        return lands[last_of_each(lands[:, :2] @ (1, 1 << 20))]

    def _lands_of(self, parent: Worldspace) -> Steps[Array]:
        box, progress = widened(self.box), self.current.progress(0.1, "reading the parent's terrain")
        found = yield from read_exteriors(self.context.order, parent, box, progress)
        groups = found.children_of(found.cells["has_grid"] & in_box(box, found.cells["grid"]))
        children = yield from self.context.references.read(groups, progress, land=True, water=False)
        return _on_grid(found, children)

    def _land(self, grid: Array, lands: Array, start: float, end: float) -> Steps[Land]:
        def progress(done: float) -> Progress:
            return self.current.progress(start + (end - start) * done, "reading terrain")

        records = np.vstack([lands[:, 2:], (-1, -1)])[TileIndex(lands[:, :2]).find(grid)]
        shown = self.found.exteriors()
        hidden = np.append(shown["hidden"], np.zeros(1, np.uint8))[TileIndex(shown["grid"]).find(grid)]
        return read_land(self.context.order, grid, records, hidden, progress)

    def _ponds(self, children: Children, shapes: Shapes) -> Steps[list[PlacedShape]]:
        homes = np.array([reference.grid for reference in children.water]).reshape(-1, 2)
        is_touched = TileIndex(self.cells["grid"]).find(homes) >= 0
        references = [
            reference
            for reference, touched, near in zip(
                children.water, is_touched, in_box(widened(self.box), homes), strict=True
            )
            if near and (self.is_whole or touched or reference.plugin.chosen)
        ]
        ponds = yield from shapes.ponds(references, self.current.progress(0.1, "reading meshes"))
        if self.context.selection.cells:
            low, high = np.reshape(self.context.selection.cells, (2, 2)) * CELL_METRES
            high += CELL_METRES
            ponds = [
                p
                for p in ponds
                if (p.bounds[1, :2] > low + 1e-3).all() and (p.bounds[0, :2] < high - 1e-3).all()
            ]
        if self.inner_worlds:
            ponds = [
                one
                for one in ponds
                if not self.cities.stand_ins(np.array(one.reference.cell), one.cells).all()
            ]
        self.holds["placed"] = len(ponds)
        return ponds

    def _unburied(self, ponds: list[PlacedShape], land: Land) -> Steps[list[PlacedShape]]:
        kept = []
        for pond in ponds:
            if self.context.selection.keep_buried or not land.buries(pond.cells, pond.bounds):
                kept.append(pond)
            else:
                self.context.report.counts["buried references left out (see --keep-buried)"] += 1
            yield self.current.progress(0.1, "reading terrain")
        return kept

    def _sheet(self, lands: Array) -> Steps[CellTable]:
        context, cells = self.context, self.cells
        levels, unknown, hidden = water_levels(cells, self.defaults.water_height)
        self.holds["cell"] = int((~np.isnan(levels)).sum()) + unknown
        if unknown:
            master = context.order.keys.owner(self.defaults.land_key)
            context.report.warn(
                f"its default water height lies in {master}, which is missing, so the cells that use it are "
                f"left out ({unknown}); give the height in game units with --default-height",
                place=self.current.name,
            )
        land = yield from self._land(cells["grid"].copy(), lands, 0.1, 0.7)
        buried = land.covers(levels) & (not context.selection.keep_buried)
        levels[buried] = np.nan
        is_unknown = cells["has_water"] & np.isposinf(cells["height"]) & bool(unknown)
        self._dry = cells["grid"][np.isnan(levels) & ~is_unknown]
        tallies = {
            "cells whose water is marked invisible": hidden,
            "buried cells left out (see --keep-buried)": int(buried.sum()),
        }
        context.report.counts.update({what: count for what, count in tallies.items() if count})
        default_water = self.defaults.water or context.waters.default
        waters = np.where(cells["water"] != 0, cells["water"], default_water)
        is_complete = cells["has_origin"] & self.worlds.has_origin(
            self.worlds.by_key.get(self.defaults.land_key, self.world)
        )
        is_cut = np.full(len(cells), not self.is_whole)
        if self.box:
            is_cut |= (np.tile(land.grid, 2) == self.box).any(axis=1)
        return CellTable(
            cells, land, levels, waters, assumed_beds(levels, land, is_complete, self.defaults), is_cut
        )

    def _detail(
        self, sheet: CellTable, ponds: list[PlacedShape], maps: FlowMaps, budget: float
    ) -> Steps[detail.Detail]:
        opaque, rivers, under_ponds = np.zeros(len(sheet.cells)), *np.zeros((2, len(sheet.cells)), bool)
        progress = self.current.progress(0.72, "reading textures")
        for key in np.unique(sheet.waters[sheet.has_water]).tolist():
            look, rows = (
                self.context.waters.look(key),
                np.flatnonzero((sheet.waters == key) & sheet.has_water),
            )
            opaque[rows] = detail.opaque_depth(look)
            yield progress
            for row in rows.tolist() if follows_flow_maps(look) else ():
                rivers[row] = maps.of_cell(*sheet.grid[row].tolist()) is not None
                yield progress
        under_ponds[sheet.land.index.rows(cells_under(ponds))] = True
        chosen = detail.choose_detail(sheet, opaque, rivers, under_ponds, budget, self.context.selection)
        if chosen.shore < SPAN and sheet.land.known.any():
            spacing = CELL_METRES / chosen.shore
            self.context.report.warn(
                f"to keep so large an area light, its shores have a vertex every {spacing:.1f} m; "
                f"choose less with --cells or --world for the game's {CELL_METRES / SPAN:.1f} m",
                place=self.current.name,
            )
        return chosen


def _on_grid(found: CellSet, children: Children) -> Array:
    """Terrain records, the winning one last, as rows of x, y, the plugin's position and the offset."""
    rows = rows_of(found.cells["key"], children.lands[:, 0])
    order = np.lexsort((children.lands[:, 1], np.append(found.cells["land_rank"], [0])[rows]))
    lands, rows = children.lands[order], rows[order]
    is_placed = np.append(found.cells["has_grid"], False)[rows]
    return np.column_stack([found.cells["grid"][rows[is_placed]], lands[is_placed, 1:]])
