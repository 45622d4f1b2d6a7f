"""Where new courses go: along a drawn stroke, or down the likeliest valley."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ....geometry.curves import (
    automatic_handles,
    bezier_points,
    fitted,
    interpolated,
    lengths_along,
    resampled,
    ribbon,
)
from ....geometry.rings import distance_to, segments_of, winding
from ....model import Array, WaterError
from ....model.mesh import transformed
from ....model.river import Course
from ...data.objects import make_single_user
from ...data.timeline import switched_off
from ...water import units_per_metre
from ..drawn.terrain import ground_heights
from ..lake import lakes_in
from .authoring import metres_per_radius, set_course
from .river import River

#: In metres: how far under the ground a course is laid, and how closely it follows the ground's height.
_SUNK, _HEIGHT_TOLERANCE = 0.3, 0.25
_HEADINGS, _STEPS = 360, 32


def smooth_path(points: Array) -> Array:
    return np.vstack([*bezier_points(points, *automatic_handles(points, closed=False))[:-1, :-1], points[-1]])


def _on_ground(path: Array, terrains: Sequence[Object], metre: float) -> Array:
    """Lay a path just under the ground.

    Where there is no ground the path keeps its own heights, and in a lake it lies at the level.
    """
    path = path.copy()
    heights = ground_heights(terrains, path[:, :2]) - _SUNK * metre
    if (known := ~np.isnan(heights)).any():
        path[:, 2] = np.interp(np.arange(len(path)), np.flatnonzero(known), heights[known])
    for lake in lakes_in(bpy.context.scene):
        if len(shore := segments_of(lake.rings())):
            path[(winding(path[:, :2], shore) > 0) & (path[:, 2] < lake.level), 2] = lake.level
    return path


def _few_points(path: Array, width: float, metre: float) -> Array:
    path[:, 2] = np.minimum.accumulate(path[:, 2])
    return fitted(path, np.array([width / 8, width / 8, _HEIGHT_TOLERANCE * metre]))


def _plan_steps(path: Array, step: float) -> Array:
    """Further columns are carried along."""
    along = lengths_along(path[:, :2])
    return interpolated(resampled(along[:, None], step)[:, 0], along, path)


def course_along(
    stroke: Array, terrains: Sequence[Object], width: float, depth: float, seed: int = 0
) -> Course:
    """A few points just under the ground, from the higher end. The width wanders a little."""
    metre = units_per_metre()
    if len(stroke) < 2 or np.ptp(stroke[:, :2], axis=0).max() < width * metre / 4:
        raise WaterError("a river needs two points that lie apart")
    path = _on_ground(_plan_steps(stroke, min(width / 8, 1) * metre), terrains, metre)
    path = path[::-1] if path[-1, 2] > path[0, 2] else path
    kept = _few_points(path, width * metre, metre)
    turns = lengths_along(path[:, :2])[kept, None] / (width * metre) * (0.55, 1.3)
    wander = np.sin(turns + np.random.default_rng(seed).uniform(0, 6, 2)) @ (0.14, 0.08)
    return Course(path[kept], width * metre * (1 + wander - wander.mean()), np.full(len(kept), depth))


def lay_on_ground(river: River) -> None:
    """Give a river new points that follow its terrain. Its way seen from above and its sizes stay."""
    river.check()
    metre, curve = river.units_per_metre, river.handle
    if not river.terrains:
        raise WaterError("has no terrain; use Carve Terrain first", place=river.name)
    unevenness = river.channel.unevenness
    river.water_inputs.change(unevenness=0.0)
    try:
        with switched_off(river.carving_modifiers):
            line = river.valid_line()
            path = _on_ground(line.points, river.terrains, metre)
    finally:
        river.water_inputs.change(unevenness=unevenness)
    kept = _few_points(path, line.widths.min(), metre)
    widths = line.drawn_widths[kept] / (metres_per_radius(river) * metre)
    local = transformed(path[kept], np.linalg.pinv(np.array(river.curve_matrix)))
    make_single_user(curve)
    set_course(curve.data, Course(local, widths, line.drawn_depths[kept]))


def valley_to(mouth: Array, length: float, width: float, terrains: Sequence[Object], seed: int) -> Array:
    """A winding stroke (n, 3) that comes over the lowest ground to a point. All lengths are the scene's."""
    random = np.random.default_rng(seed)
    radii, angles = np.linspace(0, length, _STEPS + 1), np.linspace(0, 2 * np.pi, _HEADINGS, endpoint=False)
    places = mouth[:2] + radii[:, None, None] * np.column_stack([-np.sin(angles), np.cos(angles)])
    heights = ground_heights(terrains, places.reshape(-1, 2)).reshape(places.shape[:2])
    heights = np.nan_to_num(
        heights, nan=np.nan_to_num(heights, nan=-1e9).max(initial=mouth[2]) + length / 100
    )
    # The cheapest way outwards, ring by ring. Height costs, and so do turning aside and going down again.
    turn = abs((angles[:, None] - angles + np.pi) % (2 * np.pi) - np.pi)
    costs, choices = np.zeros(_HEADINGS), []
    for ring in range(1, _STEPS + 1):
        aside = (turn * max(radii[ring], length / 4)) ** 2 / radii[1] * 0.1
        options = costs + aside + np.maximum(heights[ring - 1] - heights[ring][:, None], 0) * 6
        choices.append(options.argmin(axis=1))
        costs = options.min(axis=1) + heights[ring]
    way = [int(costs.argmin())]
    for choice in reversed(choices):
        way.append(choice[way[-1]])
    plan = places[np.arange(_STEPS, -1, -1), way]
    plan[1:-1] = (plan[:-2] + 2 * plan[1:-1] + plan[2:]) / 4
    # Where the ground leaves it free, it swings wider.
    swing = (
        width
        * (0.4 if terrains else 1.2)
        * np.sin(radii / max(width * 1.6, radii[1] * 1.5) + random.uniform(0, 6))
    )
    stroke = np.column_stack([plan, mouth[2] + radii[::-1] / 100])
    stroke = ribbon(stroke, swing * 2)[:, 0]
    return _ending_in_lake(smooth_path(stroke), width)


def _ending_in_lake(stroke: Array, width: float) -> Array:
    for lake in lakes_in(bpy.context.scene):
        shore, plan = segments_of(lake.rings()), stroke[:, :2]
        if (
            len(shore)
            and (well_inside := (winding(plan, shore) > 0) & (distance_to(plan, shore) > width * 1.5)).any()
        ):
            stroke = stroke[: well_inside.argmax() + 1] if well_inside.argmax() > 16 else stroke
    return stroke
