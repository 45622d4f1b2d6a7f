"""The import options as an operator's properties, and back."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import bpy
from bpy import props
from bpy.types import Operator, UILayout

from ...decode.games import GAME_OPTIONS, GAME_TITLES, OPTIONS, reads
from ...model import KINDS, ImportOptions, Setting, WaterError
from ..building.remembering import WorldMemory
from ..building.survey import region_around_cursor, region_of_objects
from . import preferences

_NONE = "NONE"
_OPEN_GROUPS = ("Transform", "Geometry")
_TITLES = GAME_TITLES | {
    "pynifly": "PyNifly",
    "pynifly-blender": "PyNifly, Blender Orientation",
    "niftools": "Niftools",
    "xy": "As Stored",
}
#: What is chosen belongs to one source, so it is in no preset and is not remembered.
_FORGOTTEN: Any = {"SKIP_SAVE"}
_AREAS = (
    ("ALL", "Everywhere", "All the water of the worlds"),
    ("REGION", "Region", "A rectangle in the game's metres, as on the map"),
    ("CELLS", "Cell Range", "A range of Fallout 4 or Skyrim cells"),
    ("CURSOR", "Around the 3D Cursor", "A square around the 3D cursor"),
    ("SELECTED", "Selected Objects", "The bounds of the selected objects"),
    ("PLACE", "Around a Place", "A square around a map marker, a named cell or a body of water"),
)


def _property(name: str, option: Setting) -> Any:
    default = option.default
    shown: dict[str, Any] = {"name": option.label, "description": option.help}
    if (option.panel == "Choose" and name != "radius") or name in ("game", "profile", "masters"):
        shown["options"] = _FORGOTTEN
    low, high = option.limits
    if name == "kinds":
        items = [(kind, title.removesuffix(" Water"), "") for kind, title in KINDS.items()]
        return props.EnumProperty(items=items, **shown | {"options": _FORGOTTEN | {"ENUM_FLAG"}})
    if option.choices:
        items = [(choice, _TITLES.get(choice, choice.title()), "") for choice in option.choices]
        return props.EnumProperty(items=items if default else [(_NONE, "None", ""), *items], **shown)
    if name == "region":
        return props.FloatVectorProperty(
            size=4, default=(-250, -250, 250, 250), step=1000, precision=0, **shown
        )
    if name == "cells":
        return props.IntVectorProperty(size=4, default=(-4, -4, 4, 4), **shown)
    if default == ():
        shown["description"] += ". Separate several with ;"
    if isinstance(default, str | tuple):
        return props.StringProperty(default=str(default or ""), **shown)
    if isinstance(default, bool):
        return props.BoolProperty(default=default, **shown)
    if isinstance(default, int):
        return props.IntProperty(default=default, min=int(low), max=int(high), **shown)
    return props.FloatProperty(default=default or 0.0, min=low, max=high, **shown)


class OptionProperties:
    """Mix into an operator."""

    __annotations__ = {name: _property(name, option) for name, option in OPTIONS.items()} | {
        "area": props.EnumProperty(name="Area", items=_AREAS, options=_FORGOTTEN),
        "use_default_height": props.BoolProperty(name="Use Default Height"),
    }


def options_of(operator: Operator, with_area: bool = True) -> ImportOptions:
    values = {name: _value(getattr(operator, name), option) for name, option in OPTIONS.items()}
    values |= {
        "region": None,
        "cells": None,
        "place": "",
        "cache": values["cache"] or preferences.cache_folder(),
    }
    if not (operator.use_default_height or _given_by_script(operator, "default_height")):
        values["default_height"] = None
    # What the dialog shows is what the artist gets.
    stated = frozenset(
        name for name in OPTIONS if operator.options.is_invoke or _given_by_script(operator, name)
    )
    options = ImportOptions(
        **values, game_folders=tuple(preferences.chosen_folders().values()), stated=stated
    )
    return _with_area(operator, options) if with_area else options


def _value(shown: Any, option: Setting) -> Any:
    if option.choices:
        return "" if shown == _NONE else shown
    if option.default == ():
        texts = filter(None, map(str.strip, shown.split(";")))
        return tuple(map(bpy.path.abspath, texts) if option.metavar == "FILE" else texts)
    return bpy.path.abspath(shown) if option.metavar in ("FILE", "FOLDER") and shown else shown


def _given_by_script(operator: Operator, name: str) -> bool:
    """A script need not also set the switch that the dialog has for this property."""
    return not operator.options.is_invoke and operator.properties.is_property_set(name, ghost=False)


def _with_area(operator: Operator, options: ImportOptions) -> ImportOptions:
    scene = bpy.context.scene
    if operator.area == "PLACE" and not operator.place.strip():
        raise WaterError("choose a place from the list, or type its name")
    if operator.area == "PLACE" or (_given_by_script(operator, "place") and operator.place):
        return replace(options, place=operator.place)
    if operator.area == "CELLS" or _given_by_script(operator, "cells"):
        return replace(options, cells=_box(operator.cells))
    if operator.area == "REGION" or _given_by_script(operator, "region"):
        return replace(options, region=_box(operator.region))
    if operator.area not in ("CURSOR", "SELECTED"):
        return options
    lined_up = WorldMemory(scene).complete(options, options.worlds or None)
    if operator.area == "CURSOR":
        return replace(options, region=region_around_cursor(scene, lined_up, operator.radius))
    return replace(options, region=region_of_objects(scene, lined_up, bpy.context.selected_objects))


def show_remembered(operator: Operator, game: str, worlds: Collection[str]) -> None:
    """Set the dialog's options to those with which these worlds were imported."""
    for name, value in WorldMemory(bpy.context.scene, game).values(worlds).items():
        setattr(operator, name, (value or _NONE) if OPTIONS[name].choices else value)


def _box(corners: Any) -> Any:
    """Two corners, whichever way round they were typed."""
    west, south, east, north = corners
    return min(west, east), min(south, north), max(west, east), max(south, north)


def draw_options(layout: UILayout, operator: Operator, game: str) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    layout.prop(operator, "area")
    if operator.area in ("REGION", "CELLS"):
        column = layout.column(align=True)
        for index, text in enumerate(("West", "South", "East", "North")):
            column.prop(operator, operator.area.lower(), index=index, text=text)
    if operator.area == "PLACE":
        layout.prop(operator, "place")
    if operator.area in ("CURSOR", "PLACE"):
        layout.prop(operator, "radius")
    layout.prop(operator, "names")
    layout.prop_menu_enum(
        operator, "kinds", text=", ".join(KINDS[k] for k in sorted(operator.kinds)) or "All Kinds"
    )

    groups = shown_options(game, options_of(operator, with_area=False))
    # It changes the result too much to be folded away.
    if "scenery" in (names := groups.get(OPTIONS["scenery"].panel, [])):
        names.remove("scenery")
        layout.prop(operator, "scenery")
    for group, names in groups.items():
        header, body = layout.panel(
            f"water_import_{group}", default_closed=group not in _OPEN_GROUPS and bool(game)
        )
        header.label(text=group)
        for name in names if body else ():
            _draw_option(body, operator, name, OPTIONS[name])


def shown_options(game: str, options: ImportOptions) -> dict[str, list[str]]:
    """The panels' options. One of another game shows only while it is set, so that it can be cleared."""
    groups: dict[str, list[str]] = {"Transform": [], "Geometry": [], "Look": []}
    for name, option in OPTIONS.items():
        # A source that cannot be opened may need the options that tell how.
        applies = reads(game, name) if game else option.reopens or name not in GAME_OPTIONS
        if option.panel not in ("Choose", "Files") and (applies or getattr(options, name) != option.default):
            groups.setdefault(option.panel, []).append(name)
    return groups


def _draw_option(layout: UILayout, operator: Operator, name: str, option: Setting) -> None:
    if name != "default_height":
        layout.prop(operator, name)
        return
    row = layout.row(heading=option.label)
    row.prop(operator, "use_default_height", text="")
    height = row.row()
    height.active = operator.use_default_height
    height.prop(operator, name, text="")
