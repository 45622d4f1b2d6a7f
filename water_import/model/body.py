"""The placed things that a source yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .look import Look, Texture
from .looks.ground import GroundPaint
from .mesh import Array, Mesh, transformed, triangle_areas
from .text import keep_to_one_line

#: Each kind of water, with the name of its collection.
KINDS = {
    "cell": "Cell Water",
    "interior": "Interior Water",
    "placed": "Placed Water",
    "lake": "Lakes",
    "river": "Rivers",
    "waterfall": "Waterfalls",
    "skirt": "Skirts",
    "distant": "Distant Water",
    "surface": "Water Surfaces",
    "spline": "Spline Lakes",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Placed:
    """A mesh in a game's world. `id` is stable between runs and starts with the game's key."""

    id: str
    name: str
    world: str
    #: Float64 4 x 4, from the mesh's coordinates to the game's world in metres.
    matrix: Array
    mesh: Mesh
    #: Plain values for custom properties. Ids are strings, since Blender's integers have 32 bits.
    facts: Mapping[str, Any] = field(default_factory=dict)
    #: If a selection can cut this up, the side in metres of the world's squares that it is cut along. No
    #: triangle spans two. A later import then replaces it square by square, so that nothing lies there twice.
    grid: float = 0.0

    def __post_init__(self) -> None:
        keep_to_one_line(self, "id", "name", "world")

    @property
    def world_positions(self) -> Array:
        return transformed(self.mesh.positions, self.matrix)

    @cached_property
    def bounds(self) -> Array:
        """The lowest and the highest corner in the game's world."""
        # An axis at a time is much quicker than along rows of three.
        return np.transpose([(axis.min(), axis.max()) for axis in self.world_positions.T])

    @cached_property
    def area(self) -> float:
        return float(triangle_areas(self.world_positions, self.mesh.triangles).sum())


@dataclass(frozen=True, eq=False, kw_only=True)
class Body(Placed):
    """A water surface of at least one triangle, facing up."""

    kind: str
    look: Look
    #: Set only when every level of detail is asked for. The levels of one body share its id.
    lod: int | None = None

    @property
    def middle(self) -> tuple[float, ...]:
        """Its middle in the game's world. A winding river or a lake in parts has it on its own water."""
        if self.kind not in ("lake", "river"):
            return tuple(self.bounds.mean(axis=0).tolist())
        points = self.mesh.positions[:: len(self.mesh.positions) // 4096 + 1]
        # Products are several times quicker than sums along rows of three.
        mean = np.full(len(points), 1 / len(points), np.float32) @ points
        nearest = points[(np.abs(points - mean) @ np.ones(3, np.float32)).argmin()]
        return tuple(transformed(nearest, self.matrix).tolist())


@dataclass(frozen=True, eq=False, kw_only=True)
class Helper(Placed):
    """Not water of the game's. `role` is `ground`, `horizon`, `collision`, `box` or `swatch`."""

    role: str
    look: Look | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Ground(Helper):
    """Terrain. Its `above_water` attribute is the height in metres over the nearest water's level."""

    role: str = "ground"
    #: Its textures, if its mesh has the game's colours.
    paint: GroundPaint | None = None
    #: Distant land has its colours in a picture instead, which its `uv` attribute places.
    picture: Texture | None = None
