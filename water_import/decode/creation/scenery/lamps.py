"""Placed lamps, and the ambient light of an interior."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....model import Array
from ....model.looks.creation import GAMMA
from ....model.scenery import Lamp
from ....model.weather import SIDES
from ..water.cells import UNIT
from ..water.climates import room_of
from ..water.context import Context
from ..water.interiors import Interior
from .bases import Light


def placed_lamp(light: Light, added: Sequence[float], matrix: Array, **placed: Any) -> Iterator[Lamp]:
    """Yield the lamp that a reference places, unless that takes its radius or brightness down to 0."""
    radius, brightness = light.radius + added[0], light.brightness + added[2]
    if radius > 0 and brightness > 0:
        # A spot shines along its +X, and a reference's scale does not change a lamp.
        matrix = matrix @ _facing((-1, 0, 0))
        matrix[:3, :3] /= np.linalg.norm(matrix[:3, 0])
        cone = 0.0 if light.cone is None else math.radians(min(max(light.cone + added[1], 1), 180))
        # The games' light falls off as 1 - (distance / radius) ^ 2.
        color = _linear(light.color, 0.75 * brightness)
        yield Lamp(matrix=matrix, color=color, radius=radius * UNIT, cone=cone, **placed)


def ambient_lamps(context: Context, interior: Interior, world: str) -> Iterator[Lamp]:
    """A lamp for each of six sides. A world's light would not get through the walls."""
    room = room_of(context, interior, world)
    colors = {side: _linear(color, 1) for side, color in zip(SIDES, room.air["day"].ambient, strict=True)}
    # The axes of the directional light's turn are not known, so it comes from above.
    colors["Above"] = tuple(np.add(colors["Above"], _linear(room.colors["day"].sunlight, 1)).tolist())
    for side in (side for side, color in colors.items() if any(color)):
        yield Lamp(
            id=f"{context.order.game}:ambient:{context.order.keys.id(interior.key)}:{side.lower()}",
            name=f"{world} Ambient {side}",
            world=world,
            matrix=_facing(SIDES[side]),
            color=colors[side],
        )


def _linear(color: Sequence[int], brightness: float) -> tuple[float, ...]:
    return tuple((byte / 255) ** GAMMA * brightness for byte in color)


def _facing(z: Sequence[int]) -> Array:
    matrix, x = np.eye(4), np.abs(np.roll(z, 1))
    matrix[:3, :3] = np.column_stack([x, np.cross(z, x), z])
    return matrix
