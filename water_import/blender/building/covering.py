"""Water of the artist's that lies where the game's would, though nothing on the record says so.

It may be a lake that was made editable, a duplicate, or a mesh that imported water was joined to.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...model import Array, Body
from ...model.mesh import transformed
from ..data.objects import world_bounds
from ..water import GameFrame, WaterBody
from ..water.claims import Claim
from .pieces import Piece

#: Water this near, in metres, is at the same level.
_SAME_LEVEL = 0.05
_SAMPLES = 16


class Cover:
    def __init__(self, waters: Iterable[Object]) -> None:
        self._waters = {obj: world_bounds([obj]) for obj in waters if obj.visible_get()}

    def of(self, piece: Piece, frame: GameFrame) -> Claim:
        """The squares or members of a piece that this water already covers."""
        placed, claim = piece.placed, piece.whole_claim
        if not isinstance(placed, Body) or not self._waters:
            return Claim()
        middles = placed.world_positions[placed.mesh.triangles].mean(axis=1)
        points = transformed(middles, frame.matrix)
        if claim.grid:
            squares, firsts = np.unique(claim.squares_of(middles.T[:2]), return_index=True)
            return replace(claim, squares=squares[self._covers(points[firsts], frame)])
        parts = np.split(points, np.cumsum(list(claim.members.values()))[:-1])
        shares = (self._covers(part[:: len(part) // _SAMPLES + 1], frame).mean() for part in parts)
        members = zip(claim.members.items(), shares, strict=True)
        return replace(claim, members={key: count for (key, count), share in members if share >= 0.5})

    def _covers(self, points: Array, frame: GameFrame) -> Array:
        covered = np.zeros(len(points), bool)
        for obj, (low, high) in self._waters.items():
            reach = _SAME_LEVEL * frame.scale + WaterBody.of(obj).max_wave_height
            near = np.flatnonzero(((points >= low - reach) & (points <= high + reach)).all(axis=1) & ~covered)
            matrix = np.array(obj.matrix_world)
            for row, own in zip(near, transformed(points[near], np.linalg.pinv(matrix)), strict=True):
                is_found, nearest, *_ = obj.closest_point_on_mesh(own)
                gap = np.linalg.norm(transformed(np.array(nearest), matrix) - points[row])
                covered[row] = is_found and gap <= reach
        return covered
