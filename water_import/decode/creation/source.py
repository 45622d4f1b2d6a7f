"""A load order as a source of water."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ...model import (
    Array,
    Body,
    Helper,
    Look,
    Place,
    Progress,
    Report,
    Selection,
    Source,
    Steps,
    World,
    finish,
)
from ...model.looks.creation import CreationLook
from ...model.text import one_line
from ...model.weather import Climate, weather_named
from .files.folders import asset_path
from .files.plugin import Plugin
from .files.records import Fields
from .install.assets import Assets
from .install.library import Library
from .install.load_order import LoadOrder
from .install.strings import Names
from .scenery import Scenery
from .water.budget import Budget
from .water.climates import Climates
from .water.context import Context, CurrentWorld
from .water.exteriors import Exterior
from .water.flow import flow_map_folder
from .water.interiors import Interior, find_interiors, find_placed_water, pack_in_cells, read_interior
from .water.placed_shapes import Shapes
from .water.references import References
from .water.water_types import Waters
from .water.worldspaces import Worldspace, Worldspaces

_READING_CELLS = Progress(0.0, "Reading cells")
#: The shares of the progress bar at which the worldspaces begin and end.
_SURVEYED, _EXTERIORS_READ = 0.1, 0.95
#: With scenery, the water takes only this much of the bar.
_WATER_READ = 0.3

_Item = TypeVar("_Item", Worldspace, Interior)


class CreationSource(Source):
    def __init__(self, order: LoadOrder, selection: Selection, report: Report) -> None:
        self.game = order.game
        self.report = report
        self.missing_files = order.missing_masters
        self._order = order
        self._assets = Assets(order, report)
        self._names = Names(self._assets, selection)
        self._references = References(order)
        self._listing: list[World] | None = None
        self._last_read: tuple[Selection, list[World]] | None = None
        self._places: list[Place] = []
        self._dry_land: dict[str, Array] = {}
        self._owners_of_names: dict[str, int] = {}

    def close(self) -> None:
        self._order.close()

    def files(self) -> list[Path]:
        """The plugins in load order, then the lists that gave it, the archives and water's loose assets."""
        order = self._order
        paths = self._waters.texture_paths()
        paths.update(asset_path(base.model, "meshes") for base in self._references.activators.values())
        for folder in (flow_map_folder(plugin.name) for plugin in order.plugins):
            paths.update(f"{folder}/{name}" for name in order.data.listing(folder))
        return [*(plugin.path for plugin in order.plugins), *order.lists, *self._assets.files(paths)]

    def worlds(self) -> list[World]:
        """Every worldspace of the load order, and every interior that has water or is flagged to."""
        if self._listing is None:
            self._listing = finish(self._list())
        return list(self._listing)

    def worlds_in(self, selection: Selection) -> list[World]:
        """The worlds that a read of this selection went through, with what it found in them."""
        if self._last_read and self._last_read[0] == selection:
            return list(self._last_read[1])
        return selection.chosen_worlds(self.worlds())

    def places_at(self, bodies: Sequence[Body]) -> list[Place]:
        """An interior's place is the middle of its first body."""
        indoors = {
            world.name: world for world in (self._last_read[1] if self._last_read else ()) if world.interior
        }
        firsts = {body.world: body for body in reversed(bodies) if body.world in indoors}
        return self._places + [_interior_place(indoors[name], body.middle) for name, body in firsts.items()]

    def find_places(self, selection: Selection) -> Steps[list[Place]]:
        """Those of the worlds that the chosen plugins touch come first."""
        outdoors, indoors = self._outdoors, self._visited((yield from self._indoors()))
        chosen = {world.name for world in selection.chosen_worlds([*outdoors.values(), *indoors.values()])}
        context, places = self._context(Selection(default_height=selection.default_height)), []
        for worldspace in sorted(_named(outdoors, chosen), key=lambda one: not one.is_touched):
            current = CurrentWorld(worldspace.key, outdoors[worldspace].name)
            exterior = Exterior(context, self._worldspaces, worldspace, current)
            yield from exterior.survey(_READING_CELLS)
            places += yield from exterior.places(self._names, _READING_CELLS)
        yield from find_placed_water(context, list(indoors := _named(indoors, chosen)), _READING_CELLS)
        return places + [_interior_place(world) for one, world in indoors.items() if any(one.holds.values())]

    def dry_land(self, world: str) -> Array | None:
        return self._dry_land.get(world)

    def read(self, selection: Selection) -> Iterator[Body | Helper | Look | Progress]:
        context, self._assets.bytes_read = self._context(selection), 0
        used: dict[str, CreationLook] = {}
        scenery, share = Scenery(context), _WATER_READ if selection.scenery else 1.0
        for item in self._read_worlds(context, scenery):
            if isinstance(item, Body | Helper) and isinstance(item.look, CreationLook):
                used[item.look.id] = item.look
            yield replace(item, fraction=item.fraction * share) if isinstance(item, Progress) else item
        yield from scenery.build(share)
        context.library.report_missing()
        is_narrowed = selection.worlds or selection.cells or selection.region or selection.kinds
        # Someone who picks a corner of the game has not asked for a swatch of every water in it.
        for key in () if self._order.is_install and is_narrowed else self._waters.chosen():
            look = self._waters.look(key)
            if look.id not in used and "stand_in" not in look.facts and selection.wants_name(look.name):
                used[look.id] = look
                yield look
            yield Progress(1.0, "Reading water types")
        self._waters.warn_of_procedural_ripples(list(used.values()))

    @cached_property
    def _waters(self) -> Waters:
        return Waters(self._assets, self._names)

    @cached_property
    def _worldspaces(self) -> Worldspaces:
        return Worldspaces(self._order)

    @cached_property
    def _outdoors(self) -> dict[Worldspace, World]:
        live = (world for world in self._worldspaces.by_key.values() if not world.is_deleted)
        return {
            world: self._world(world.key, world.editor_id, world.values.plugin, world.values.fields)
            for world in live
        }

    def _indoors(self) -> Steps[dict[Interior, World]]:
        # A worldspace has the first claim to a name.
        self._outdoors  # noqa: B018
        worlds = {}
        for interior in (yield from find_interiors(self._order, _READING_CELLS)):
            world = self._world(
                interior.key, interior.plugin.text(interior.names[b"EDID"]), interior.plugin, interior.names
            )
            worlds[interior] = replace(world, interior=True, touched=interior.is_touched)
        return worlds

    def _world(self, key: int, editor_id: str, plugin: Plugin | None, fields: Fields) -> World:
        name = editor_id = one_line(editor_id)
        if not name or self._owners_of_names.setdefault(name.casefold(), key) != key:
            name = one_line(f"{editor_id} {self._order.keys.label(key)}").strip()
        return World(name, one_line(self._names.display_name(plugin, fields)) if plugin else "")

    def _context(self, selection: Selection) -> Context:
        return Context(
            self._order,
            self._assets,
            self._waters,
            self._references,
            selection,
            self.report,
            Budget.whole(),
            Library(self._assets, selection.texture_size),
        )

    def _list(self) -> Steps[list[World]]:
        context = self._context(Selection(worlds=tuple(world.name for world in self._outdoors.values())))
        listing = []
        for worldspace, world in self._outdoors.items():
            exterior = Exterior(
                context, self._worldspaces, worldspace, CurrentWorld(worldspace.key, world.name)
            )
            yield from exterior.survey(_READING_CELLS)
            holds = yield from exterior.count(_READING_CELLS)
            listing.append(replace(_holding(world, holds), touched=worldspace.is_touched))
        indoors = self._visited((yield from self._indoors()))
        yield from find_placed_water(context, list(indoors), _READING_CELLS)
        return listing + [
            _holding(world, one.holds) for one, world in indoors.items() if any(one.holds.values())
        ]

    def _visited(self, indoors: dict[Interior, World]) -> dict[Interior, World]:
        templates = pack_in_cells(self._order)
        return {one: world for one, world in indoors.items() if one.key not in templates}

    def _choose(self, selection: Selection) -> Steps[tuple[dict[Worldspace, World], dict[Interior, World]]]:
        outdoors = self._outdoors
        if not selection.worlds:
            indoors = (
                {} if selection.cells or selection.region else self._visited((yield from self._indoors()))
            )
            touched = {one: world for one, world in indoors.items() if one.is_touched}
            return {one: world for one, world in outdoors.items() if one.is_touched}, touched
        names = {world.name.casefold() for world in outdoors.values()}
        is_outdoors = all(name.strip().casefold() in names for name in selection.worlds)
        indoors = {} if is_outdoors else (yield from self._indoors())
        chosen = {world.name for world in selection.chosen_worlds([*outdoors.values(), *indoors.values()])}
        return _named(outdoors, chosen), _named(indoors, chosen)

    def _read_weather(self, context: Context, exteriors: list[Exterior], indoors: list[str]) -> None:
        climates, typed = Climates(context), context.selection.weather.strip()
        self.report.weathers = list(climates.weathers.values())
        found = {
            one.current.name: climates.at(self._worldspaces.climate(one.world), one.cells)
            for one in exteriors
        }
        if typed:
            name = weather_named(typed, (weather.name for weather in self.report.weathers))
            found = {
                world: found.get(world, Climate())._replace(weather=name) for world in (*found, *indoors)
            }
        self.report.climates = found

    def _read_worlds(self, context: Context, scenery: Scenery) -> Iterator[Body | Helper | Progress]:
        selection, shapes = context.selection, Shapes(context)
        outdoors, indoors = yield from self._choose(selection)
        exteriors = []
        for worldspace, world in outdoors.items():
            exteriors.append(
                Exterior(context, self._worldspaces, worldspace, CurrentWorld(worldspace.key, world.name))
            )
            yield from exteriors[-1].survey(_READING_CELLS)
            seen = yield from exteriors[-1].read_children(_READING_CELLS)
            yield from scenery.choose_outdoors(exteriors[-1], seen, _READING_CELLS)
            seen.tables.clear()
        context.budget.claim_bodies(sum(one.gets_plane(self._order.profile, selection) for one in indoors))
        yield from _read_exteriors(exteriors, shapes)
        listing = [_holding(outdoors[one.world], one.holds) for one in exteriors]
        self._places = [place for one in exteriors for place in one.places_with_water(self._names)]
        self._dry_land = {one.current.name: one.dry_land() for one in exteriors}
        self._read_weather(context, exteriors, [world.name for world in indoors.values()])

        if selection.wants_kind("placed") or selection.wants_kind("waterfall"):
            yield from find_placed_water(
                context, list(indoors), Progress(_EXTERIORS_READ, "Reading interiors")
            )
        for interior, world in indoors.items():
            if any(interior.holds.values()) or selection.worlds:
                current = CurrentWorld(interior.key, world.name, _EXTERIORS_READ, _EXTERIORS_READ)
                yield from read_interior(context, current, interior, shapes)
                yield from scenery.choose_indoors(interior, current)
                yield current.progress(1, "reading the interior")
                listing.append(_holding(world, interior.holds))
        self._last_read = selection, listing


def _read_exteriors(exteriors: list[Exterior], shapes: Shapes) -> Iterator[Body | Helper | Progress]:
    """The smallest first, so that what a small world leaves of its share of vertices goes to the large."""
    exteriors = sorted(exteriors, key=lambda exterior: len(exterior.cells))
    weights = [math.sqrt(len(exterior.cells) + 1) for exterior in exteriors]
    start, left = _SURVEYED, sum(weights)
    lent: dict[int, Array] = {}
    per_cell = (_EXTERIORS_READ - _SURVEYED) / max(sum(len(exterior.cells) for exterior in exteriors), 1)
    for exterior, weight in zip(exteriors, weights, strict=True):
        end = min(start + per_cell * len(exterior.cells), _EXTERIORS_READ)
        exterior.current = replace(exterior.current, start=start, end=end)
        yield from exterior.read(shapes, lent, weight / left)
        start, left = end, left - weight


def _interior_place(world: World, position: tuple[float, ...] = (0.0, 0.0, 0.0)) -> Place:
    return Place(world.display_name or world.name, world.name, position, "interior", world.name)


def _named(worlds: dict[_Item, World], names: set[str]) -> dict[_Item, World]:
    return {item: world for item, world in worlds.items() if world.name in names}


def _holding(world: World, holds: dict[str, int]) -> World:
    return replace(world, holds={kind: count for kind, count in sorted(holds.items()) if count})
