"""A load order as a source of water."""

import math
from collections.abc import Callable, Iterator, Sequence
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
from ...model.place import plain
from ...model.source import within
from ...model.text import one_line
from ...model.weather import Climate, weather_named
from .distance import read_distance
from .files.folders import asset_path
from .files.plugin import Plugin
from .files.records import Fields
from .install.assets import Assets
from .install.library import Library
from .install.load_order import LoadOrder
from .install.strings import Names
from .scenery import Scenery
from .scenery.grass import sow_grass
from .water.budget import Budget
from .water.climates import Climates, room_of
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

    def asset_finder(self) -> Callable[[str], Path | None]:
        return self._order.data.file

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
        """The places of the last read, and one for each interior at the middle of its first body."""
        indoors = {
            world.name: world for world in (self._last_read[1] if self._last_read else ()) if world.interior
        }
        firsts = {body.world: body for body in reversed(bodies) if body.world in indoors}
        return self._places + [_interior_place(indoors[name], body.middle) for name, body in firsts.items()]

    def find_places(self, selection: Selection) -> Steps[list[Place]]:
        """List the places of the chosen worlds. Those of worlds that the chosen plugins touch come first."""
        outdoors, indoors = self._outdoors, self._visited((yield from self._indoors()))
        chosen = {world.name for world in selection.chosen_worlds([*outdoors.values(), *indoors.values()])}
        context, places = self._context(Selection(default_height=selection.default_height)), []
        asked = _named(outdoors, chosen)
        for worldspace in sorted(asked, key=lambda one: not one.is_touched):
            outer = self._worldspaces.outer_world(worldspace)
            if outer is worldspace:
                places += yield from self._places_with_cities(context, worldspace)
            elif outer not in asked:
                for one in (worldspace, outer):
                    found = yield from self._places_of(context, one)
                    places += [replace(place, world=asked[worldspace].name) for place in found]
        yield from find_placed_water(context, list(indoors := _named(indoors, chosen)), _READING_CELLS)
        return places + [_interior_place(world) for one, world in indoors.items() if any(one.holds.values())]

    def _places_of(self, context: Context, world: Worldspace) -> Steps[list[Place]]:
        exterior = Exterior(context, self._worldspaces, world, self._current(world))
        yield from exterior.survey(_READING_CELLS)
        return (yield from exterior.places(self._names, _READING_CELLS))

    def _places_with_cities(self, context: Context, outer: Worldspace) -> Steps[list[Place]]:
        """A world's places and those of its walled cities. A marker that has a city's name leads inside."""
        inner: list[Place] = []
        city_named: dict[str, str] = {}
        for city in self._cities_in(outer):
            world, found = self._outdoors[city], (yield from self._places_of(context, city))
            inner += [replace(one, world=self._outdoors[outer].name, inner_world=world.name) for one in found]
            for name in (
                world.name,
                world.display_name,
                *(one.name for one in found if one.kind == "marker"),
            ):
                city_named.setdefault(plain(name), world.name)
        own = yield from self._places_of(context, outer)
        return [
            replace(one, inner_world=city_named.get(plain(one.name), "")) if one.kind == "marker" else one
            for one in own
        ] + inner

    def _cities_in(self, outer: Worldspace) -> list[Worldspace]:
        return [
            one for one in self._outdoors if one is not outer and self._worldspaces.outer_world(one) is outer
        ]

    def _current(self, world: Worldspace) -> CurrentWorld:
        return CurrentWorld(world.key, self._outdoors[world].name)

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
            Library(self._assets, selection.texture_size, is_again=bool(selection.imported)),
        )

    def _list(self) -> Steps[list[World]]:
        context = self._context(Selection(worlds=tuple(world.name for world in self._outdoors.values())))
        listing = []
        for worldspace, world in self._outdoors.items():
            exterior = Exterior(context, self._worldspaces, worldspace, self._current(worldspace))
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

    def _exteriors(self, context: Context, chosen: dict[Worldspace, World]) -> Steps[list[Exterior]]:
        """The outdoor worlds to read.

        A city comes as a part of its outer world if it is named, or if the scene already has it so.
        """
        selection, cities = context.selection, {}
        is_named = bool(selection.worlds) and selection.whole_worlds
        for world in chosen:
            is_inner = is_named or self._outdoors[world].name in selection.imported
            outer = self._worldspaces.outer_world(world) if is_inner else world
            cities[outer] = [
                city
                for city in self._cities_in(outer)
                if (is_named and city in chosen) or self._outdoors[city].name in selection.imported
            ]
        exteriors = []
        for outer, inner in cities.items():
            exteriors.append(
                exterior := Exterior(context, self._worldspaces, outer, self._current(outer), inner)
            )
            if outer not in chosen and not exterior.box:
                yield from exterior.keep_to([city for city in inner if city in chosen], _READING_CELLS)
        return exteriors

    def _list_places(self, context: Context, exteriors: list[Exterior]) -> Steps[None]:
        """Note the places that have water.

        The markers of a city that was not read stand on the map of its outer world.
        """
        read = {world for one in exteriors for world in (one.world, *one.inner_worlds)}
        everywhere, self._places = replace(context, selection=Selection()), []
        for exterior in exteriors:
            markers = []
            for city in self._cities_in(exterior.world):
                if exterior.is_whole and city not in read:
                    found = yield from self._places_of(everywhere, city)
                    markers += [
                        replace(one, world=exterior.current.name) for one in found if one.kind == "marker"
                    ]
            self._places += exterior.places_with_water(self._names, markers)

    def _read_worlds(self, context: Context, scenery: Scenery) -> Iterator[Body | Helper | Progress]:
        selection, shapes = context.selection, Shapes(context)
        outdoors, indoors = yield from self._choose(selection)
        exteriors = yield from self._exteriors(context, outdoors)
        for exterior in exteriors:
            yield from exterior.survey(_READING_CELLS)
            seen = yield from exterior.read_children(_READING_CELLS)
            yield from scenery.choose_outdoors(exterior, seen, _READING_CELLS)
            seen.tables.clear()
        context.budget.claim_bodies(sum(one.gets_plane(self._order.profile, selection) for one in indoors))
        yield from _read_exteriors(exteriors, shapes, scenery)
        listing, self.report.areas = [], {}
        for exterior in exteriors:
            cities = [self._outdoors[city] for city in exterior.inner_worlds]
            listing += [_holding(self._outdoors[exterior.world], exterior.holds), *cities]
            if exterior.areas:
                self.report.areas |= dict.fromkeys(
                    (exterior.current.name, *(one.name for one in cities)), exterior.areas
                )
        yield from within(self._list_places(context, exteriors), _EXTERIORS_READ, _EXTERIORS_READ)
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
                self.report.weathers.append(room := room_of(context, interior, world.name))
                self.report.climates.setdefault(world.name, Climate(room.name))
                yield current.progress(1, "reading the interior")
                listing.append(_holding(world, interior.holds))
        self._last_read = selection, listing


def _read_exteriors(
    exteriors: list[Exterior], shapes: Shapes, scenery: Scenery
) -> Iterator[Body | Helper | Progress]:
    """Read the outdoor worlds, the smallest first, so that the vertices that those leave go to the large."""
    exteriors = sorted(exteriors, key=lambda exterior: len(exterior.cells))
    weights = [math.sqrt(len(exterior.cells) + 1) for exterior in exteriors]
    start, left = _SURVEYED, sum(weights)
    lent: dict[int, Array] = {}
    per_cell = (_EXTERIORS_READ - _SURVEYED) / max(sum(len(exterior.cells) for exterior in exteriors), 1)
    for exterior, weight in zip(exteriors, weights, strict=True):
        end = min(start + per_cell * len(exterior.cells), _EXTERIORS_READ)
        exterior.context, exterior.current = scenery.context, replace(exterior.current, start=start, end=end)
        if near := (yield from exterior.read(shapes, lent, weight / left)):
            if near.ground and exterior.world.values.has_grass:
                sow_grass(scenery, exterior.world.key, near.ground)
            yield from read_distance(exterior, near, scenery)
        start, left = end, left - weight


def _interior_place(world: World, position: tuple[float, ...] = (0.0, 0.0, 0.0)) -> Place:
    return Place(world.display_name or world.name, world.name, position, "interior", world.name)


def _named(worlds: dict[_Item, World], names: set[str]) -> dict[_Item, World]:
    return {item: world for item, world in worlds.items() if world.name in names}


def _holding(world: World, holds: dict[str, int]) -> World:
    return replace(world, holds={kind: count for kind, count in sorted(holds.items()) if count})
