"""Where the game's world lies in the scene."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...model import Array, ImportOptions, tags
from ...model.options import MATCHES


def units_per_metre(obj: Object | None = None) -> float:
    """An object's own scale, or else the scene's. Node inputs that need it are copies of this."""
    default = 1 / bpy.context.scene.unit_settings.scale_length
    return obj.get(tags.SCALE, default) if obj else default


@dataclass(frozen=True)
class GameFrame:
    """A point of the game, less `offset` (metres), is turned about Z and then scaled."""

    scale: float = 1.0
    turn: float = 0.0
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)

    @classmethod
    def for_import(cls, scene: Scene, options: ImportOptions) -> Self:
        units, degrees = MATCHES.get(options.match, (1 / scene.unit_settings.scale_length, 0))
        return cls(units * options.scale, math.radians(degrees), cls.of(scene).offset)

    @classmethod
    def of(cls, block: ID) -> Self:
        """The frame of an object, or that of a scene's last import."""
        offset = tuple(block.get(tags.OFFSET, cls.offset))
        return cls(block.get(tags.SCALE, cls.scale), block.get(tags.TURN, cls.turn), offset)

    @cached_property
    def matrix(self) -> Array:
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        matrix = np.eye(4)
        matrix[:3, :3] = self.scale * np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]).round(12)
        matrix[:3, 3] = -matrix[:3, :3] @ self.offset
        matrix.flags.writeable = False
        return matrix

    @cached_property
    def properties(self) -> dict[str, object]:
        """The custom properties by which an object stores it."""
        return {tags.SCALE: self.scale, tags.TURN: self.turn, tags.OFFSET: self.offset}

    def store(self, obj: Object) -> None:
        obj.id_properties_ensure().update(self.properties)


def imported_matrix(obj: Object) -> Array:
    """Where the last import put an object. What it has beyond that is the artist's."""
    return np.reshape(obj[tags.MATRIX], (4, 4))


def game_matrix_of(obj: Object) -> Array:
    """From an object's mesh, as it was imported, to the game's world."""
    return np.linalg.inv(GameFrame.of(obj).matrix) @ imported_matrix(obj)
