"""What stands about the water: models that many placements share, and lamps."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .body import Body, Helper
from .looks.scenery import SceneryLook
from .mesh import Array, Mesh

#: The attribute that holds vertex colours which are no tint. It is in users' files: never rename it.
VERTEX_DATA = "vertex_data"
#: On a placement that stands in water: that water's height, in the game's metres. It is wet up to there.
WET_LEVEL = "water_wet_level"


@dataclass(frozen=True, eq=False)
class Model:
    """A mesh with its looks. Its attributes are `uv`, and may be `normal` and a linear `Color`.

    `Color` is always a tint and an opacity, and white where it has no effect. Vertex colours that a game
    uses as data, such as layers' weights or a palette's row, are in the vector `VERTEX_DATA`.
    """

    name: str
    mesh: Mesh
    looks: tuple[SceneryLook, ...]
    look_of_triangle: Array

    @cached_property
    def solid(self) -> Mesh:
        """The triangles that stop water and bodies, without attributes."""
        is_solid = np.array([look.material.is_solid for look in self.looks], bool)
        return Mesh(self.mesh.positions, self.mesh.triangles[is_solid[self.look_of_triangle]])


@dataclass(frozen=True, eq=False, kw_only=True)
class Waterfall(Body):
    """Moving water that a model draws, in layers. `look` is that of its first layer."""

    kind: str = "waterfall"
    model: Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Prop(Helper):
    """One placement of a model, whose mesh it shares."""

    role: str = "scenery"
    model: Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Lamp(Helper):
    """A lamp, which shines along its local -Z. Its mesh is only the point where it stands."""

    role: str = "lamp"
    mesh: Mesh = field(default=Mesh(np.zeros((1, 3)), np.zeros((0, 3))))
    #: Linear, and 1 lights a white surface fully: at half the radius, or everywhere for ambient light.
    color: tuple[float, ...]
    #: How far it reaches, in metres. 0 for ambient light, which comes from one side and casts no shadow.
    radius: float = 0.0
    #: The full angle of a spot, in radians; 0 for a lamp that shines all round.
    cone: float = 0.0
