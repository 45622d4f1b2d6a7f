"""From a place's name to the area around it."""

from dataclasses import replace
from typing import TypeVar

from ..model import Place, Progress, Selection, Source, Steps, WaterError
from ..model.place import nearest_names, places_named
from ..model.source import within

_Chosen = TypeVar("_Chosen", bound=Selection)


def around_place(source: Source, selection: _Chosen) -> Steps[_Chosen]:
    """The selection with a world and a region in place of its place, if it names one."""
    if not selection.place.strip():
        return selection
    yield Progress(0, "Finding the place")
    places = yield from within(source.find_places(selection), 0, 0)
    # The search has counted what the import will count again.
    source.report.counts.clear()
    if not (found := places_named(selection.place, places)):
        raise _no_such_place(selection, places)
    place, *others = found
    if elsewhere := dict.fromkeys(one.world for one in others if one.world != place.world):
        source.report.warn(
            f"{place.name} is taken from {place.world}; for the one in {', '.join(list(elsewhere)[:5])}, "
            "also give --world"
        )
    region = None if place.kind == "interior" else place.square(selection.radius)
    worlds = (place.world, place.inner_world) if place.inner_world else (place.world,)
    return replace(selection, place="", worlds=worlds, region=region)


def _no_such_place(selection: Selection, places: list[Place]) -> WaterError:
    where = f" in {', '.join(selection.worlds)}" if selection.worlds else ""
    cause = f"there is no place named {selection.place!r}{where}"
    if names := nearest_names(selection.place, places):
        return WaterError(f"{cause}; the nearest names are: {', '.join(names)}")
    return WaterError(f"{cause}, nor any other named place; choose an area with --region")
