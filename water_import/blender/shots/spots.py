"""Where a camera should stand to frame a subject, by one score. Lengths are the scene's metres."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geometry.boxes import overlap, point_boxes
from ...geometry.viewpoint import LENS_MM, Viewpoint, open_view
from ...model import Array, Progress, Steps, UsageError
from ..data.objects import world_bounds
from ..water.roles import with_role
from .landscape import Landscape
from .sight import UP, Hits, Kind, Sight
from .subjects import Subject, subjects_in

_BEARINGS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_COLUMNS, _ROWS = 24, 14
#: The subject should lie within this share of the frame.
_INNER_FRAME = 0.85
#: Of each stance, so many of those that see the most of a subject have their whole picture scored.
_MOST_SCORED = 40
#: Spots look in directions that are at least this far apart.
_APART = np.radians(45)
#: A further spot is offered only if it scores this share of the best one.
_FAIR_SHARE = 0.02
_EYE_HEIGHT, _LEAST_DIVING_DEPTH = 1.6, 0.7
_DIVING_LENS, _INDOOR_LENS = 17.0, 20.0


@dataclass(frozen=True)
class _Stance:
    #: From the subject, in its radii.
    distances: tuple[float, ...]
    #: The height, as a share of that distance, and the most that it may be.
    rise: float
    highest: float
    #: Degrees by which the camera looks above the middle of the subject.
    tilt: float
    liking: float = 1.0


_LOW = _Stance((1.3, 1.7, 2.2, 2.8, 3.6, 4.6, 6.5), 0.04, 8.0, -4.0)
#: For small water, and for what land hides from below.
_RAISED = _Stance((2.2, 3.0, 4.0), 0.3, np.inf, 2.0, 0.3)
_AERIAL = _Stance((2.6, 3.4, 4.6), 0.36, np.inf, 6.0)
_STEEP = _Stance((1.5, 2.2), 1.2, np.inf, 0.0, 0.3)
_DIVING = _Stance((1.5, 2.2, 3.2, 4.4), 0.0, 0.0, 10.0)
_STANCES = {"shore": (_LOW, _RAISED), "aerial": (_AERIAL, _STEEP), "underwater": (_DIVING,)}


class _Cameras(NamedTuple):
    eyes: Array
    directions: Array
    #: From 0 to 1: how well each kind of place suits the view, whatever is seen from it.
    liking: Array
    lens: float

    def only(self, rows: Array) -> "_Cameras":
        return _Cameras(self.eyes[rows], self.directions[rows], self.liking[rows], self.lens)


def spots_in(land: Landscape, view: str) -> Steps[list[Viewpoint]]:
    """The best first, and each looking another way. There is always one."""
    if with_role(land.waters, "swatch") and view != "underwater" and not len(land.chosen.triangles):
        return [open_view(*(world_bounds(land.waters) / land.unit))]
    scored: list[tuple[float, Viewpoint]] = []
    subjects = list(subjects_in(land, view))
    for number, subject in enumerate(subjects):
        for cameras in _cameras_for(land, subject, view):
            yield Progress(number / len(subjects), "Finding a view")
            cameras, scores = _scored(land, subject, cameras, view)
            spots = (
                Viewpoint(*pose, cameras.lens) for pose in zip(cameras.eyes, cameras.directions, strict=True)
            )
            scored += zip(scores.tolist(), spots, strict=True)
    if not scored and view == "underwater":
        raise UsageError("no water here is deep enough for a camera; it needs about a metre")
    if not scored:
        return [open_view(land.focus - 5, land.focus + 5)]
    scored.sort(key=lambda pair: -pair[0])
    found: list[Viewpoint] = []
    for score, spot in scored:
        if score >= _FAIR_SHARE * scored[0][0] and all(
            _turn_between(spot, other) >= _APART for other in found
        ):
            found.append(spot)
    return found


def _turn_between(first: Viewpoint, second: Viewpoint) -> float:
    return abs(np.angle(complex(*first.direction[:2]) / complex(*second.direction[:2])))


def _scored(land: Landscape, subject: Subject, cameras: _Cameras, view: str) -> tuple[_Cameras, Array]:
    """The one score, for the cameras that see the most of the subject.

    A good picture shows all of its subject, and large. It has water and an unbroken skyline, and neither a
    gap in the world nor anything close before the lens.
    """
    seen = _seen(land, subject, cameras)
    order = np.argsort(-np.round(seen, 1) * cameras.liking, kind="stable")[
        : _MOST_SCORED * (1 + land.is_indoors)
    ]
    cameras, seen = cameras.only(order), seen[order]
    rays = frame_rays(cameras.directions, cameras.lens)
    hits = land.sight.cast(cameras.eyes[:, None], rays)
    is_empty = hits.among(Kind.NOTHING)
    if view == "underwater":
        is_gap: Array = hits.is_back & hits.is_solid
    elif land.is_indoors:
        # The games show fog where a room is open, as round floating islands, so that is only half a fault.
        is_gap = hits.is_back + is_empty / 2
    else:
        is_gap = (hits.is_back & hits.among(Kind.WATER, Kind.LAND)) | (is_empty & (rays[..., 2] < -0.02))
    room = np.clip(
        0.15 * np.linalg.norm(subject.middle - cameras.eyes, axis=1, keepdims=True),
        0.4,
        2.5 if land.is_indoors else 12,
    )
    is_subject = subject.is_hit(hits)
    cover, water = is_subject.mean(axis=1), hits.among(Kind.WATER, Kind.FALL).mean(axis=1)
    is_close = hits.is_solid & (hits.distance < room)
    # Each factor stops short of 0, so that the least bad of bad pictures still wins.
    scores = (
        _factor(seen**2, least=1e-4)
        * _factor(np.sqrt(cover / subject.cover), least=0.01)
        * _factor(cover / subject.cover / 2.5, least=0.85)
        * _factor(water / 0.3, least=0.5 if land.is_indoors else 0.1)
        * _factor(1 - hits.is_solid[:, :_COLUMNS].mean(axis=1) * 2, least=1.0 if land.is_indoors else 0.6)
        * _factor(1 - is_gap.mean(axis=1), least=0.1) ** 6
        * _factor(1 - is_close.mean(axis=1), least=0.1) ** 6
    )
    return cameras, scores * cameras.liking * subject.worth


def _factor(amount: Array, least: float) -> Array:
    """From `least` for none to 1 for an amount of 1 or more."""
    return least + (1 - least) * amount.clip(0, 1)


def _axes(directions: Array) -> tuple[Array, Array, Array]:
    """Each camera's forward, right and up."""
    forward = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    right = np.cross(forward, UP)
    right /= np.linalg.norm(right, axis=1, keepdims=True)
    return forward, right, np.cross(right, forward)


def _half_frame(lens: float) -> tuple[float, float]:
    """The tangents of half the width and of half the height of a frame of 16 by 9."""
    return 18 / lens, 18 / lens * 9 / 16


def frame_rays(directions: Array, lens: float) -> Array:
    """For each camera, rays (n, k, 3) through a coarse grid of its picture."""
    (forward, right, up), (wide, high) = _axes(directions), _half_frame(lens)
    across, down = np.meshgrid(np.linspace(-wide, wide, _COLUMNS), np.linspace(high, -high, _ROWS))
    return forward[:, None] + across.reshape(-1, 1) * right[:, None] + down.reshape(-1, 1) * up[:, None]


def _seen(land: Landscape, subject: Subject, cameras: _Cameras) -> Array:
    """The share of the subject's points that are well in the frame, and that nothing else hides."""
    offsets = subject.points - cameras.eyes[:, None]
    ahead, across, over = (np.einsum("ijk,ik->ij", offsets, axis) for axis in _axes(cameras.directions))
    wide, high = _half_frame(cameras.lens)
    is_seen = (np.abs(across) < _INNER_FRAME * wide * ahead) & (np.abs(over) < _INNER_FRAME * high * ahead)
    hits = land.sight.cast(cameras.eyes[np.nonzero(is_seen)[0]], offsets[is_seen])
    distances = np.linalg.norm(offsets[is_seen], axis=1)
    if land.is_indoors and Kind.CHOSEN not in subject.kinds:
        # A room's walls are part of it, but what lies behind one is not seen.
        is_seen[is_seen] = hits.distance > distances - 1.5
    else:
        is_seen[is_seen] = (hits.distance > 0.97 * distances) | subject.is_hit(hits)
    return is_seen.mean(axis=1)


def _cameras_for(land: Landscape, subject: Subject, view: str) -> Iterator[_Cameras]:
    """Cameras to try for a subject. None of them is under the land or inside an object."""
    if land.is_indoors and view != "underwater":
        groups = [_in_the_room(land, subject)]
    else:
        groups = [_round_about(land, subject, stance) for stance in _STANCES[view]]
    for cameras in groups:
        overhead = land.sight.cast(cameras.eyes, UP)
        is_free = ~(overhead.is_solid & (overhead.is_back | (overhead.distance < 0.2)))
        if is_free.any():
            yield cameras.only(np.flatnonzero(is_free))


def _round_about(land: Landscape, subject: Subject, stance: _Stance) -> _Cameras:
    """Cameras on rings round the subject. They are shuffled, so that any few make a fair sample."""
    # From the air, a place is shown with its surroundings.
    is_wide = stance is _AERIAL and Kind.CHOSEN not in subject.kinds
    radius = max(subject.radius, min(land.water_size / 8, 35) if is_wide else 0)
    bearings, distances = (
        grid.ravel() for grid in np.meshgrid(_BEARINGS, np.multiply(stance.distances, radius))
    )
    feet = (
        subject.middle
        + np.column_stack([np.cos(bearings), np.sin(bearings), 0 * bearings]) * distances[:, None]
    )
    top = land.sight.top(feet)
    if stance is _DIVING:
        eyes, liking = _dived(land.sight, top)
    else:
        base = subject.points[:, 2].min()
        floor = np.where(top.among(Kind.NOTHING), min(base, land.focus[2]), top.place[:, 2])
        height = np.clip(stance.rise * distances, min(_EYE_HEIGHT, subject.radius), stance.highest)
        # A low camera stands on what is there, and a high one only keeps clear of it.
        z = floor + height if stance is _LOW else np.maximum(base + height, floor + height / 3)
        eyes = np.column_stack([feet[:, :2], z])
        # The distant sea is too plain for a foreground.
        is_afloat = top.among(Kind.WATER) & overlap(point_boxes(feet[:, :2]), land.water_box)
        liking = stance.liking * np.where(is_afloat | (stance is not _LOW), 1.0, 0.35)
    lens = _DIVING_LENS if stance is _DIVING else LENS_MM
    cameras = _Cameras(eyes, _aimed(eyes, subject, stance.tilt, lens), liking, lens)
    return cameras.only(np.random.default_rng(0).permutation(np.flatnonzero(liking)))


def _dived(sight: Sight, top: Hits) -> tuple[Array, Array]:
    """Eyes under these places, and 1 where that is in water that is deep enough."""
    depths = sight.cast(top.place - UP * 0.05, -UP).distance + 0.05
    is_fit = top.among(Kind.WATER) & (depths >= _LEAST_DIVING_DEPTH)
    return top.place - UP * np.minimum(0.6 * depths, 2.0)[:, None], is_fit * 1.0


def _aimed(eyes: Array, subject: Subject, tilt: float, lens: float) -> Array:
    """Directions towards the middle of the subject's spread, tilted as far as keeps it in the frame."""
    offsets, towards = subject.points - eyes[:, None], subject.middle - eyes
    plan, bearing = offsets[..., 0] + 1j * offsets[..., 1], np.arctan2(towards[:, 1], towards[:, 0])
    left, right = np.percentile(np.angle(plan * np.exp(-1j * bearing)[:, None]), (2, 98), axis=1)
    bottom, top = np.percentile(np.arctan2(offsets[..., 2], np.abs(plan)), (2, 98), axis=1)
    slack = np.maximum(0.62 * np.arctan(_half_frame(lens)[1]) - (top - bottom) / 2, 0)
    pitch = ((top + bottom) / 2 + np.clip(np.radians(tilt), -slack, slack)).clip(-1.4, 1.4)
    return _direction(bearing + (left + right) / 2, pitch)


def _direction(bearing: Array, pitch: Array) -> Array:
    return np.column_stack([np.cos(bearing), np.sin(bearing), np.tan(pitch)])


def _in_the_room(land: Landscape, subject: Subject) -> _Cameras:
    """Cameras that stand on the floors and the water among the room's things, and look every way."""
    random = np.random.default_rng(0)
    among = np.vstack([subject.points, land.wet_places[:24]])
    starts = (
        among[random.integers(len(among), size=160)] + random.normal(size=(160, 3)) * (3, 3, 0) + UP * 0.5
    )
    floor = land.sight.cast(starts, -UP)
    eyes = (floor.place + UP * _EYE_HEIGHT)[~floor.among(Kind.NOTHING) & ~floor.is_back]
    # A mod's room may lack the floor that its game has.
    eyes = eyes[:80] if len(eyes) else starts[:80] + UP
    if Kind.CHOSEN in subject.kinds:
        return _Cameras(eyes, _aimed(eyes, subject, 0.0, _INDOOR_LENS), np.ones(len(eyes)), _INDOOR_LENS)
    bearings = np.resize(_BEARINGS[::2], 12 * len(eyes))
    directions = _direction(bearings, np.full(len(bearings), np.radians(-6)))
    return _Cameras(eyes.repeat(12, axis=0), directions, np.ones(len(bearings)), _INDOOR_LENS)
