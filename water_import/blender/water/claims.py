"""What part of a game's world an imported object stands for, whatever the artist does to it afterwards.

Cell water and ground are accounted for in the world's fixed squares, so two imports may cut them differently.
Other water is accounted for by its key, and water that was joined by kind by the keys of its members.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...model import Array, Mesh
from .identity import LEVEL

#: On an object that stands for squares or for several bodies: its `Claim` as text.
CLAIM = "water_claim"

#: A square's number is its row times this, plus its column, with both counted from the middle of the range.
_ROW = 1 << 31
_MIDDLE = 1 << 30
#: Rounding may put the middle of a sliver across a line, so one this near, in squares, claims neither side.
_MARGIN = 3e-4


@dataclass(frozen=True, eq=False)
class Claim:
    #: The kind of water or the helper's role. Squares of different layers do not meet.
    layer: str = ""
    #: The side of a square in the game's metres, or 0 for a claim by keys.
    grid: float = 0.0
    #: Sorted numbers of squares.
    squares: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    #: For each body's key, how many faces it has. They follow each other in the mesh.
    members: Mapping[str, int] = field(default_factory=dict)
    is_joined: bool = False

    @classmethod
    def of_mesh(cls, layer: str, grid: float, mesh: Mesh, matrix: Array, is_joined: bool = False) -> Self:
        """The squares that a mesh lies in, once `matrix` has put it in the game's world."""
        middles = triangle_middles(mesh, matrix / grid)
        corners = np.floor(middles)
        is_sure = (np.abs(middles - corners - 0.5) < 0.5 - _MARGIN).all(axis=0)
        # Neighbouring triangles mostly share a square, which saves sorting millions of them.
        is_sure[1:] &= (corners[:, 1:] != corners[:, :-1]).any(axis=0) | ~is_sure[:-1]
        return cls(layer, grid, np.unique(_numbered(corners[:, is_sure])), is_joined=is_joined)

    @classmethod
    def parse(cls, text: str) -> Self:
        stored = json.loads(text)
        runs = [np.arange(first, end, dtype=np.int64) for first, end in stored.pop("squares")]
        return cls(**stored, squares=np.concatenate([np.zeros(0, np.int64), *runs]))

    def __str__(self) -> str:
        runs = np.split(self.squares, np.flatnonzero(np.diff(self.squares) > 1) + 1)
        squares = [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return json.dumps({**values, "squares": squares}, separators=(",", ":"))

    def __len__(self) -> int:
        return len(self.squares) + len(self.members)

    @property
    def middles(self) -> Array:
        """Of its squares, as a row of X and a row of Y in the game's metres."""
        return (np.array(np.divmod(self.squares, _ROW)[::-1]) - _MIDDLE + 0.5) * self.grid

    def squares_of(self, points: Array) -> Array:
        """The numbers of the squares that points lie in. They are given as a row of X and a row of Y."""
        return _numbered(np.floor(points / self.grid))

    def holds(self, points: Array) -> Array:
        return np.isin(self.squares_of(points), self.squares)

    def less(self, other: "Claim") -> Self:
        members = {key: count for key, count in self.members.items() if not other.has_member(key)}
        squares = self.squares[~other.holds(self.middles)] if self.grid and other.grid else self.squares
        return replace(self, squares=squares, members=members)

    def meets(self, other: "Claim") -> bool:
        return len(self.less(other)) < len(self) or len(other.less(self)) < len(other)

    def has_member(self, key: str) -> bool:
        """Whether the claim holds a body.

        A body that has no level of detail stands for all of its levels, and any of those for it.
        """
        body, has_level, _ = key.partition(LEVEL)
        if key in self.members or body in self.members:
            return True
        return not has_level and body in self.bodies

    @cached_property
    def bodies(self) -> set[str]:
        """The ids of its members."""
        return {key.partition(LEVEL)[0] for key in self.members}

    def faces_in(self, other: "Claim", middles: Array) -> Array:
        """Which faces of this claim's mesh belong to the other claim. `middles` are those of the faces."""
        if self.grid:
            return other.holds(middles)
        return np.repeat([other.has_member(key) for key in self.members], list(self.members.values()))


def triangle_middles(mesh: Mesh, matrix: Array) -> Array:
    """A row of X and a row of Y, after the first two rows of `matrix`."""
    thirds = (matrix[:2, :3] / 3).astype(np.float32) @ mesh.positions.T
    first, second, third = (thirds.take(corners, axis=1) for corners in mesh.triangles.T)
    return first + second + third + matrix[:2, 3:].astype(np.float32)


def _numbered(corners: Array) -> Array:
    columns, rows = corners.astype(np.int64) + _MIDDLE
    return rows * _ROW + columns
