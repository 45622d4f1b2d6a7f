"""The dialog's left part: the game, searchable lists of its worlds and places, and a map."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty
from bpy.types import Operator

from ...decode.games import OPTIONS
from ...model import ImportOptions, Place, WaterError
from ...model.options import METRES_PER_CREATION_UNIT
from ...model.place import places_named, plain
from ...model.summary import holdings, world_title
from ..building.survey import MAP_PIXELS, Region, Survey
from . import icons
from .options import options_of, show_remembered
from .registering import registration
from .report import draw_wrapped

_CELL_METRES = 4096 * METRES_PER_CREATION_UNIT
#: The height of all that the dialog shows above and below the map.
_ROUND_MAP_PIXELS = 220
_PLACE_ROWS = 13
_UI_UNIT_PIXELS = 20
_PLACE_ICONS: dict[str, Any] = {
    "marker": "PINNED",
    "cell": "MESH_GRID",
    "interior": "HOME",
    "body": "MOD_FLUIDSIM",
}


class WaterWorldItem(bpy.types.PropertyGroup):
    world: StringProperty()
    holds: StringProperty()
    interior: BoolProperty()
    touched: BoolProperty()
    chosen: BoolProperty(name="Import", description="With no world ticked, all are imported")


class WaterPlaceItem(bpy.types.PropertyGroup):
    kind: StringProperty()


def _place_clicked(listing: "WaterWorldList", context: bpy.types.Context) -> None:
    listing.is_place_new = True


class WaterWorldList(bpy.types.PropertyGroup):
    worlds: CollectionProperty(type=WaterWorldItem)
    highlighted: IntProperty(name="World on the Map")
    places: CollectionProperty(type=WaterPlaceItem)
    place: IntProperty(name="Import the Area Around This Place", update=_place_clicked)
    is_place_new: BoolProperty()
    search: StringProperty(name="Search", description="Find a world or a place", options={"TEXTEDIT_UPDATE"})


class WATER_UL_worlds(bpy.types.UIList):
    """Shows worlds or places."""

    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        data: WaterWorldList,
        item: WaterWorldItem | WaterPlaceItem,
        icon: int,
        active_data: WaterWorldList,
        active_property: str,
        index: int = 0,
        flag: int = 0,
    ) -> None:
        if isinstance(item, WaterPlaceItem):
            layout.label(text=item.name, icon=_PLACE_ICONS[item.kind], translate=False)
            return
        layout.prop(item, "chosen", text="")
        row = layout.split(factor=0.62)
        row.active = item.touched
        row.label(text=item.name, icon="HOME" if item.interior else "WORLD", translate=False)
        row.label(text=item.holds, translate=False)

    def filter_items(self, context: bpy.types.Context, data: WaterWorldList, name: str) -> Any:
        wanted = plain(data.search.strip())
        shown = (not wanted or wanted in plain(item.name) for item in getattr(data, name))
        return [self.bitflag_filter_item * is_shown for is_shown in shown], []

    def draw_filter(self, context: bpy.types.Context, layout: bpy.types.UILayout) -> None:
        """The search field is always shown, above the list."""


class WorldChooser:
    """One dialog's survey. It draws the map in slices from a timer, so `close` it with the dialog."""

    #: The one whose dialog is open, or has made way for the large map.
    current: ClassVar["WorldChooser | None"] = None

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        self.survey: Survey | None = None
        #: What the survey, the map and its icon were made for.
        self._surveyed: object = None
        self._mapped: object = None
        self._drawn: object = None
        self._popup: bpy.types.Region | None = None
        self._icon = 0
        self._listed: object = None
        #: The worlds whose remembered options the dialog shows.
        self._remembered: list[str] = []
        #: The dialog's values as last drawn, with which it opens again after the large map.
        self.settings: dict[str, object] = {}
        self.region: Region | None = None
        self.is_waiting = False
        WorldChooser.current = self
        self._timer = self._tick
        bpy.app.timers.register(self._timer)

    def close(self) -> None:
        if WorldChooser.current is self:
            WorldChooser.current = None
        if bpy.app.timers.is_registered(self._timer):
            bpy.app.timers.unregister(self._timer)
        if self.survey:
            self.survey.stop()

    def chosen(self) -> list[str]:
        return [item.world for item in _listing().worlds if item.chosen]

    def choose_mapped_world(self) -> None:
        """A place or a dragged area lies in one world."""
        for item in _listing().worlds:
            item.chosen = bool(self.survey and item.world == self.survey.world)

    def wait(self) -> None:
        """Outlive the dialog, whose region must not be touched once it has closed."""
        self.is_waiting, self._popup = True, None

    def _tick(self) -> float:
        if self.survey and self.survey.advance() and self._popup:
            self._popup.tag_refresh_ui()
        return 0.02

    def refresh(self, options: ImportOptions) -> Survey:
        """Open the source again if an option that tells how has changed."""
        opening = [getattr(options, name) for name, option in OPTIONS.items() if option.reopens]
        if self.survey is None or opening != self._surveyed:
            if self.survey:
                self.survey.stop()
            self.survey, self._surveyed, self._mapped = Survey(self.paths, options), opening, None
            _fill_listing(self.survey)
        return self.survey

    def draw(self, layout: bpy.types.UILayout, operator: Operator, context: bpy.types.Context) -> None:
        self._popup = None if self.is_waiting else context.region_popup
        options = options_of(operator, with_area=False)
        survey, listing = self.refresh(options), _listing()
        if survey.error:
            draw_wrapped(layout.box().column(align=True), survey.error, 60, "ERROR")
            return
        if (worlds := self.chosen() or [world.name for world in survey.worlds]) != self._remembered:
            self._remembered = worlds
            show_remembered(operator, survey.game, worlds)
        if survey.missing_files:
            _draw_missing(layout.box(), survey.missing_files, operator)
        halves = layout.split(factor=0.42)
        layout, beside = halves.column(), halves.column()
        row = layout.row()
        row.label(text=survey.title, icon_value=icons.water())
        row.prop(listing, "search", text="", icon="VIEWZOOM", placeholder="World or place")
        layout.template_list(
            "WATER_UL_worlds", "", listing, "worlds", listing, "highlighted", rows=4, maxrows=4
        )
        if not all(world.touched for world in survey.worlds):
            layout.prop(operator, "whole_worlds")
        if not listing.worlds:
            layout.label(text="No world with water", icon="INFO")
            return
        self._keep_mapped(survey, listing.worlds[listing.highlighted], options)
        self._draw_places(layout, survey, operator)
        self.region, self.settings = _region_of(operator, survey), _values_of(operator)
        self._draw_map(beside, survey)

    def _draw_places(self, layout: bpy.types.UILayout, survey: Survey, operator: Operator) -> None:
        listing = _listing()
        if listing.is_place_new and 0 <= listing.place < len(listing.places):
            operator.area, operator.place = "PLACE", listing.places[listing.place].name
            self.choose_mapped_world()
        if self._listed is not survey.places:
            self._listed = survey.places
            listing.places.clear()
            for place in survey.places:
                item = listing.places.add()
                item.name, item.kind = place.name, place.kind
        chosen = _place_of(operator, survey)
        listing.place, listing.is_place_new = survey.places.index(chosen) if chosen else -1, False
        if not survey.places:
            # As high as the list, so that the dialog keeps its size when that arrives.
            box = layout.box()
            box.ui_units_y = _PLACE_ROWS + 1.1
            box.label(text="No named places" if survey.map else "Places come with the map", icon="INFO")
            return
        layout.template_list(
            "WATER_UL_worlds",
            "places",
            listing,
            "places",
            listing,
            "place",
            rows=_PLACE_ROWS,
            maxrows=_PLACE_ROWS,
        )

    def _keep_mapped(self, survey: Survey, item: WaterWorldItem, options: ImportOptions) -> None:
        whole = options.whole_worlds and (item.chosen or not item.touched)
        shown = (
            item.world,
            whole,
            options.kinds,
            options.names,
            options.default_height,
            options.keep_buried,
        )
        if shown != self._mapped:
            self._mapped = shown
            survey.start_map(item.world, replace(options, whole_worlds=whole))

    def _draw_map(self, layout: bpy.types.UILayout, survey: Survey) -> None:
        # In a low window the map shrinks, so that the Import button stays in view.
        room = bpy.context.window.height / (bpy.context.preferences.system.ui_scale or 1) - _ROUND_MAP_PIXELS
        box, units = layout.box(), min(max(room, 120), MAP_PIXELS) / _UI_UNIT_PIXELS
        if survey.map is None:
            box.ui_units_y = units + 1.75
            box.label(text=survey.map_note, icon="TIME")
            return
        drawn = (survey.map, self.region)
        if drawn != self._drawn:
            self._drawn, self._icon = drawn, icons.picture(survey.map.picture(self.region))
        box.template_icon(self._icon, scale=units)
        box.operator_context = "INVOKE_DEFAULT"
        box.operator("water.drag_area", icon="SELECT_SET")


def _draw_missing(layout: bpy.types.UILayout, masters: Sequence[str], operator: Operator) -> None:
    names = ", ".join(masters[:3]) + (f" and {len(masters) - 3} more" if len(masters) > 3 else "")
    text = f"Not found: {names}. Water, land and scenery will be missing unless you give the game's folder."
    draw_wrapped(layout.column(align=True), text, 110, "ERROR")
    layout.prop(operator, "data", placeholder="Paste the path of the game's folder")


def _listing() -> WaterWorldList:
    return bpy.context.window_manager.water_import_worlds  # type: ignore[attr-defined]


def _fill_listing(survey: Survey) -> None:
    listing = _listing()
    listing.worlds.clear()
    listing.highlighted, listing.search = 0, ""
    for world in survey.worlds:
        item = listing.worlds.add()
        item.name, item.world, item.holds = world_title(world), world.name, holdings(world)
        item.interior, item.touched = world.interior, world.touched


def _values_of(operator: Operator) -> dict[str, object]:
    """Copies, which outlive the operator."""
    values = operator.as_keywords()
    values |= {name: tuple(values[name]) for name in ("region", "cells")}
    return values | {"files": [{"name": file.name} for file in operator.files]}


def _place_of(operator: Operator, survey: Survey) -> Place | None:
    is_named = operator.area == "PLACE" and operator.place.strip()
    return next(iter(places_named(operator.place, survey.places)), None) if is_named else None


def _region_of(operator: Operator, survey: Survey) -> Region | None:
    if place := _place_of(operator, survey):
        return None if place.kind == "interior" else place.square(operator.radius)
    try:
        options = options_of(operator)
    except WaterError:
        return None
    if options.cells:
        west, south, east, north = (cell * _CELL_METRES for cell in options.cells)
        return west, south, east + _CELL_METRES, north + _CELL_METRES
    return options.region


register, unregister = registration(
    (WaterWorldItem, WaterPlaceItem, WaterWorldList, WATER_UL_worlds),
    properties={
        (bpy.types.WindowManager, "water_import_worlds"): bpy.props.PointerProperty(
            type=WaterWorldList, options={"SKIP_SAVE"}
        )
    },
)
