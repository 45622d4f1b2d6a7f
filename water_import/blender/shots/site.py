"""What the air and the exposure need to know of the place that a scene shows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from bpy.types import Object, Scene

from ...model import Array, tags
from ...model.attributes import ABOVE_WATER
from ...model.looks.ground import GROUND_COLOR
from ..data.meshes import read_attribute
from ..data.objects import corners_of, rendered
from ..water import GameFrame
from ..water.roles import is_ground, is_water

#: So many objects of a kind tell enough of the place.
_MOST_LOOKED_AT = 32
#: Ground is snow where each channel of its color is above this.
_SNOW = 0.4


@dataclass(frozen=True)
class Site:
    #: The scene's units in a metre, and the angle by which the game's axes are turned.
    unit: float
    turn: float = 0.0
    #: The height of the largest water, in the scene's units.
    level: float = 0.0
    #: Metres from the lowest land to the highest, the distant included.
    relief: float = 0.0
    #: The share of the dry ground that is snow.
    snow: float = 0.0

    @classmethod
    def of(cls, scene: Scene) -> Self:
        unit = 1 / scene.unit_settings.scale_length
        ours = [obj for obj in scene.objects if obj.type == "MESH"]
        if not (waters := rendered(filter(is_water, ours))):
            return cls(unit)
        water = max(waters, key=lambda obj: obj.dimensions.x * obj.dimensions.y)
        unit, ground = water.get(tags.SCALE, unit), rendered(filter(is_ground, ours))
        land = [*ground, *rendered(obj for obj in ours if obj.get(tags.DISTANT) == "land")]
        colors = np.concatenate([np.zeros((0, 3)), *map(_dry_colors, some_of(ground))])
        return cls(
            unit,
            GameFrame.of(water).turn,
            level=float(_corner_heights(water).mean()),
            relief=float(np.ptp([*map(_corner_heights, land)])) / unit if land else 0.0,
            snow=float((colors.min(axis=1) > _SNOW).mean()) if len(colors) else 0.0,
        )


def some_of(objects: list[Object]) -> list[Object]:
    return objects[:: len(objects) // _MOST_LOOKED_AT + 1]


def _corner_heights(obj: Object) -> Array:
    return corners_of(obj)[:, 2]


def _dry_colors(ground: Object) -> Array:
    colors, heights = (read_attribute(ground.data, name) for name in (GROUND_COLOR, ABOVE_WATER))
    if colors is None:
        return np.zeros((0, 3))
    return colors[:, :3] if heights is None else colors[heights >= 0, :3]
