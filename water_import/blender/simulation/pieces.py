"""Which objects are pieces of one water, such as a sea and its horizon."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from bpy.types import Object

from ...model import Array, tags
from ..data.meshes import read_attribute
from ..data.objects import world_bounds, world_points
from ..water import WaterBody

#: In metres. Pieces this near each other touch, and levels this near are the same.
_NEAR = 0.02
#: The kinds of water that a game lays over a whole world at one level.
_SEAS = ("cell", "distant", None)


def _touches(boxes: Array, box: Array, slack: float) -> Array:
    return ((boxes[:, 0] <= box[1] + slack) & (boxes[:, 1] >= box[0] - slack)).all(axis=1)


def _reached(start: Iterable[int], count: int, neighbours_of: Callable[[int], Array]) -> Array:
    """The indices that a chain of neighbours leads to."""
    waiting, is_reached = list(start), np.zeros(count, bool)
    is_reached[waiting] = True
    while waiting and not is_reached.all():
        new = neighbours_of(waiting.pop()) & ~is_reached
        is_reached |= new
        waiting += np.flatnonzero(new).tolist()
    return np.flatnonzero(is_reached)


def with_touching(chosen: Sequence[Object], bodies: Sequence[WaterBody]) -> list[Object]:
    """The chosen surfaces of `bodies`, and those that may be joined to them by seams."""
    boxes, wanted = np.array([_still_bounds(body) for body in bodies]), set(chosen)
    start = (number for number, body in enumerate(bodies) if body.surface in wanted)
    slack = _NEAR * bodies[0].units_per_metre
    found = _reached(start, len(bodies), lambda number: _touches(boxes, boxes[number], slack))
    return [bodies[number].surface for number in found]


def with_other_pieces(chosen: Iterable[Object], bodies: Sequence[WaterBody]) -> list[Object]:
    """The chosen surfaces, and the level meshes among `bodies` that belong to the same water.

    Pieces of one water lie at one level, and touch or are the sea of one imported world.
    """
    wanted = dict.fromkeys(chosen)
    bodies = [body for body in bodies if (body.own_meshes and not body.is_veil) or body.surface in wanted]
    if not bodies:
        return list(wanted)
    boxes, slack = np.array([_still_bounds(body) for body in bodies]), _NEAR * bodies[0].units_per_metre
    is_level = boxes[:, 1, 2] - boxes[:, 0, 2] < slack
    worlds = np.array([f"{b.surface.get(tags.GAME, '')}{b.surface.get(tags.WORLD, '')}" for b in bodies])
    is_sea = np.array([body.surface.get(tags.KIND) in _SEAS for body in bodies]) & (worlds != "")

    def neighbours_of(number: int) -> Array:
        same_world = worlds == worlds[number]
        near = _touches(boxes, boxes[number], slack) & (same_world | (worlds == "") | (worlds[number] == ""))
        same_level = is_level & (np.abs(boxes[:, :, 2] - boxes[number, :, 2]).min(axis=1) < slack)
        return same_level & (near | (same_world & is_sea & is_sea[number]))

    start = (number for number, body in enumerate(bodies) if body.surface in wanted)
    return list(
        wanted | dict.fromkeys(bodies[n].surface for n in _reached(start, len(bodies), neighbours_of))
    )


def _still_bounds(body: WaterBody) -> Array:
    """The lowest and the highest corner, without waves."""
    if not body.own_meshes:
        box = world_bounds([body.surface])
        box[:, 2] = body.level
        return box
    positions = read_attribute(body.surface.data, "position")
    if positions is None or not len(positions):
        return np.full((2, 3), np.nan)
    points = world_points(body.surface, positions)
    return np.array([points.min(axis=0), points.max(axis=0)])
