"""What is worth a picture: the selection, a place's buildings, a waterfall, a room, or a stretch of shore."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model import Array
from .landscape import Landscape, places_on
from .sight import UP, Hits, Kind

_POINTS = 48
#: How many metres from its marker a place reaches, its worth, and the share of a picture that it should fill.
#: Masts and columns that stand far apart never fill much.
_PLACE_REACHES = ((150.0, 1.0, 0.025), (50.0, 0.8, 0.06), (18.0, 0.65, 0.1))
#: The most metres that one object's size counts for.
_LARGEST_OBJECT = 30.0
_FALL_REACH, _LANDMARK_REACH, _ROOM_REACH = 20.0, 110.0, 20.0
_MOST_SHORES = 5
#: In metres. From the air, water that is no further across than this is shown whole.
_WHOLE_WATER = 220.0
#: In metres: the depth of the bed that a diver looks at.
_BEST_BED = 2.5
_SOLID = (Kind.LAND, Kind.SCENERY)


@dataclass(frozen=True, eq=False)
class Subject:
    """Points that a picture should show. What is of these `kinds`, and lies about them, is the subject."""

    points: Array
    kinds: tuple[Kind, ...]
    #: From 0 to 1.
    worth: float = 1.0
    #: The share of a picture that it should fill.
    cover: float = 0.1

    @cached_property
    def middle(self) -> Array:
        return self.points.mean(axis=0)

    @cached_property
    def radius(self) -> float:
        return max(float(np.percentile(np.linalg.norm(self.points - self.middle, axis=1), 90)), 0.5)

    def is_hit(self, hits: Hits) -> Array:
        offsets = np.linalg.norm(hits.place[..., :2] - self.middle[:2], axis=-1)
        return hits.among(*self.kinds) & (offsets < 2 * self.radius)


def subjects_in(land: Landscape, view: str) -> list[Subject]:
    """What a picture could show.

    Their worth ranks them, so that what was asked for wins wherever it can be seen.
    """
    if len(land.chosen.triangles):
        return [_selection(land, view)]
    if view == "underwater":
        return list(_beds(land)) or _open_water(land, 5.0)
    if land.is_indoors:
        return [_room(land)]
    found = [*_buildings(land), *_landmark(land), *_fall(land), *_shores(land, view)]
    if view == "aerial" and 0 < land.water_size < _WHOLE_WATER:
        found.append(
            Subject(land.wet_places[:_POINTS], (Kind.WATER,), 0.6 * _by_the_marker(land, land.focus))
        )
    return found + _open_water(land, 25.0 if view == "shore" else 90.0)


def _distances(places: Array, centre: Array) -> Array:
    return np.linalg.norm(places[..., :2] - centre[:2], axis=-1)


def _by_the_marker(land: Landscape, place: Array) -> float:
    """What lies far from the place that was asked for is worth little."""
    if land.marker is None or land.is_about_water:
        return 1.0
    return max(float(np.exp(-((_distances(place, land.marker) / _PLACE_REACHES[0][0]) ** 2))), 0.02)


def _selection(land: Landscape, view: str) -> Subject:
    """The selected objects as a subject. A boat is framed by what shows of it."""
    points = places_on(land.chosen, 8 * _POINTS)
    is_sunk = land.sight.cast(points + UP * 0.01, UP).among(Kind.WATER) & (view != "underwater")
    return Subject((points if is_sunk.all() else points[~is_sunk])[:_POINTS], (Kind.CHOSEN,))


def _drawn_by(weights: Array) -> Array:
    """`_POINTS` rows, each as often as its weight deserves."""
    total = np.cumsum(weights)
    return total.searchsorted((np.arange(_POINTS) + 0.5) / _POINTS * total[-1])


def _crowned(points: Array, tops: Array) -> Array:
    """The points, with the highest top added a few times, since a picture that cuts off a roof is spoilt."""
    return np.vstack([points, tops[[tops[:, 2].argmax()] * (_POINTS // 8)]])


def _buildings(land: Landscape) -> Iterator[Subject]:
    """The scenery round the marker or the focus, as a whole and then ever more closely."""
    low, high = land.scenery.boxes.swapaxes(0, 1)
    if not len(low) or not len(land.wet_places):
        return
    low = np.maximum(low, (-np.inf, -np.inf, land.focus[2]))
    # A floe or a floor is no sight, however wide it is.
    sizes = np.minimum(np.linalg.norm(high - low, axis=1), 3 * (high - low)[:, 2]).clip(0, _LARGEST_OBJECT)
    points, centre = low + (high - low) * (0.5, 0.5, 0.75), land.focus
    tops = low + (high - low) * (0.5, 0.5, 1)
    for reach, worth, cover in _PLACE_REACHES:
        weights = sizes * np.exp(-((_distances(points, centre) / reach) ** 2))
        if weights.sum() < 1:
            return
        rows = _drawn_by(weights)
        # One object alone would be one point, so the points are spread a little over their objects.
        spread = np.random.default_rng(0).uniform(-0.25, 0.25, (_POINTS, 3)) * (high - low)[rows]
        share = min(weights.sum() / (15 if land.marker is None else 60), 1) * (
            0.4 if land.is_about_water else 1.0
        )
        yield Subject(_crowned(points[rows] + spread, tops[rows]), (Kind.SCENERY,), worth * share, cover)
        nearness = np.exp(-((np.linalg.norm(points[rows, None] - points[rows], axis=2) / (reach / 3)) ** 2))
        centre = points[rows[nearness.sum(axis=1).argmax()]]


def _fall(land: Landscape) -> Iterator[Subject]:
    places = places_on(land.falls, 40 * _POINTS)
    if len(places):
        nearest = places[_distances(places, land.focus).argmin()]
        points = places[_distances(places, nearest) < _FALL_REACH][:_POINTS]
        # It outdoes any building, if it is as high as one.
        worth = 2.5 * min(np.ptp(points[:, 2]) / 4, 1)
        yield Subject(points, (Kind.FALL,), worth * _by_the_marker(land, nearest), cover=0.025)


def _landmark(land: Landscape) -> Iterator[Subject]:
    """The land round the marker with all that stands on it, such as a whole island."""
    if land.marker is not None and not land.is_about_water:
        hits = land.sight.top(land.marker + _disc(6 * _POINTS) * _LANDMARK_REACH)
        if len(dry := hits.place[hits.is_solid]) > 2:
            yield Subject(_crowned(dry[_drawn_by(np.ones(len(dry)))], dry) + UP, _SOLID, 0.7)


def _disc(count: int) -> Array:
    """Offsets that fill a level circle of radius 1 evenly, in a sunflower's spiral."""
    turns = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return (
        np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
        * np.sqrt((np.arange(count) + 0.5) / count)[:, None]
    )


def _spread_out(subjects: list[Subject]) -> Iterator[Subject]:
    """The best few that do not lie on one another."""
    kept: list[Subject] = []
    for one in sorted(subjects, key=lambda one: -one.worth):
        if all(_distances(one.middle, other.middle) > 1.5 * other.radius for other in kept):
            kept.append(one)
            yield one
            if len(kept) == _MOST_SHORES:
                return


def _shores(land: Landscape, view: str) -> Iterator[Subject]:
    """Stretches of land beside the water, of a size that suits the water. Steep ones are worth more."""
    widest = np.clip(land.water_size * (0.25 if view == "shore" else 0.5), 5, 45 if view == "shore" else 120)
    found: list[Subject] = []
    # A brook needs a smaller stretch than its area suggests.
    for reach in (widest, widest / 3):
        hits = land.sight.top(land.wet_places[:, None] + _disc(24) * reach)
        for place, tops, is_dry in zip(land.wet_places, hits.place, hits.is_solid, strict=True):
            # Land that hangs far over the water, as in a mod's unfinished world, is no shore.
            if 0.25 <= is_dry.mean() <= 0.8 and (heights := tops[is_dry, 2] - place[2]).min() < reach:
                relief = min(heights.max() / reach / 0.5, 1)
                worth = 0.5 * (0.4 + 0.6 * relief) * _by_the_marker(land, place)
                found.append(Subject(tops[is_dry] + UP * 0.02 * reach, _SOLID, worth))
        if found:
            break
    return _spread_out(found)


def _beds(land: Landscape) -> Iterator[Subject]:
    """Patches of the bed. Those that slope, and lie where light still reaches, are worth more."""
    probes = land.wet_places[:, None] + _disc(16) * 5
    hits, found = land.sight.cast(probes - UP * 0.05, -UP), []
    for place, beds, is_bed in zip(land.wet_places, hits.place, hits.is_solid, strict=True):
        if is_bed.mean() > 0.5:
            depths = place[2] - beds[is_bed, 2]
            fit = 1 / (1 + np.log(depths.mean() / _BEST_BED) ** 2) * min(0.5 + np.ptp(depths) / 4, 1)
            found.append(Subject(beds[is_bed] + UP * 0.1, _SOLID, fit * _by_the_marker(land, place)))
    return _spread_out(found)


def _room(land: Landscape) -> Subject:
    """All that an interior holds, its water included, as a subject."""
    boxes = land.scenery.boxes
    weights = np.minimum(np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1), 3) + 1e-6
    furniture = boxes.mean(axis=1)[_drawn_by(weights)] if len(boxes) else land.focus[None]
    # A cave may have a sea far below all that it holds.
    apart = np.linalg.norm(land.wet_places[:, None] - furniture, axis=2).min(axis=1)
    water = land.wet_places[apart < _ROOM_REACH] if len(boxes) else land.wet_places
    return Subject(np.vstack([furniture, water[: _POINTS // 6]]), (*_SOLID, Kind.WATER))


def _open_water(land: Landscape, reach: float) -> list[Subject]:
    """The water itself, for where it has no shore."""
    if not len(land.wet_places):
        return []
    middle = land.wet_places[_distances(land.wet_places, land.wet_places.mean(axis=0)).argmin()]
    points = land.wet_places[:_POINTS] if land.water_size < 2 * reach else middle + _disc(_POINTS) * reach
    return [Subject(points, (Kind.WATER,), 0.01)]
