"""Decide what objects an import makes, before any is made."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...decode.contents import Contents
from ...model import KINDS, Array, Body, Ground, Helper, Look, Mesh
from ...model.mesh import joined, translation
from ...model.scenery import Prop, Waterfall
from ..water.claims import Claim, triangle_middles
from ..water.identity import key_for

SWATCH_WORLD = "Water Types"
#: Follows the id of a piece that is cut round an object which already has that id.
REST = ":rest-"
_SWATCH_METRES = 4.0
_SWATCH_GAP = 1.0


@dataclass(frozen=True, eq=False)
class Piece:
    """One object. If it has several looks, `look_of_triangle` picks among them."""

    placed: Body | Helper
    looks: tuple[Look, ...]
    look_of_triangle: Array | None = None
    #: Only if it stands for squares of the world, or for several bodies.
    claim: Claim | None = None

    @property
    def lod(self) -> int | None:
        return self.placed.lod if isinstance(self.placed, Body) else None

    @property
    def key(self) -> str:
        return key_for(self.placed.id, self.lod)

    @property
    def layer(self) -> str:
        return self.placed.kind if isinstance(self.placed, Body) else self.placed.role

    @cached_property
    def whole_claim(self) -> Claim:
        """The piece's claim. One that has none claims only its own key."""
        return self.claim or Claim(members={self.key: len(self.placed.mesh.triangles)})

    def without(self, taken: Claim) -> "Piece | None":
        """What is left of it beside another claim, if anything."""
        mesh, rest = self.placed.mesh, self.whole_claim.less(taken)
        if not rest:
            return None
        if len(rest) == len(self.whole_claim):
            return self
        stays = ~self.whole_claim.faces_in(taken, triangle_middles(mesh, self.placed.matrix))
        used, corners = np.unique(mesh.triangles[stays], return_inverse=True)
        attributes = {name: values[used] for name, values in mesh.attributes.items()}
        uv = None if mesh.corner_uv is None else mesh.corner_uv[stays.repeat(3)]
        placed = replace(self.placed, mesh=Mesh(mesh.positions[used], corners.reshape(-1, 3), attributes, uv))
        slots = None if self.look_of_triangle is None else self.look_of_triangle[stays]
        return Piece(placed, self.looks, slots, rest)


def plan_pieces(contents: Contents, join: bool) -> list[Piece]:
    bodies = contents.report.bodies
    pieces = _joined_by_kind(contents.report.game, bodies) if join else [_alone(body) for body in bodies]
    pieces += [_alone(helper) for helper in contents.helpers]
    used = {look.id for piece in pieces for look in piece.looks}
    pieces = [_with_squares(piece) if piece.placed.grid else piece for piece in pieces]
    return pieces + _swatches([look for look in contents.report.looks if look.id not in used])


def _with_squares(piece: Piece) -> Piece:
    placed, is_joined = piece.placed, piece.claim is not None
    return replace(
        piece, claim=Claim.of_mesh(piece.layer, placed.grid, placed.mesh, placed.matrix, is_joined)
    )


def _alone(placed: Body | Helper) -> Piece:
    if isinstance(placed, Ground) and placed.paint:
        return Piece(placed, (), placed.paint.set_of_triangle)
    if isinstance(placed, Prop | Waterfall):
        return Piece(placed, placed.model.looks, placed.model.look_of_triangle)
    return Piece(placed, (placed.look,) if placed.look else ())


def _joined_by_kind(game: str, bodies: Sequence[Body]) -> list[Piece]:
    groups = defaultdict(list)
    for body in bodies:
        groups[body.world, body.kind, body.lod].append(body)
    pieces: list[Piece] = []
    for (world, kind, _), group in groups.items():
        if kind == "spline":
            pieces += map(_alone, group)
            continue
        origin = np.mean([body.bounds.mean(axis=0) for body in group], axis=0)
        parts = list(map(_alone, group))
        looks = {look.id: look for part in parts for look in part.looks}
        slots = {key: slot for slot, key in enumerate(looks)}
        whole = replace(
            group[0],
            id=f"{game}:{world}:all:{kind}",
            name=f"{world} {KINDS[kind]}",
            matrix=translation(origin),
            mesh=joined(
                [body.mesh for body in group], [translation(-origin) @ body.matrix for body in group]
            ),
            facts={"bodies": len(group)},
        )
        members = {part.key: len(part.placed.mesh.triangles) for part in parts}
        look_of_triangle = np.concatenate([_slots(part, slots) for part in parts])
        claim = Claim(kind, members=members, is_joined=True)
        pieces.append(Piece(whole, tuple(looks.values()), look_of_triangle, claim))
    return pieces


def _slots(piece: Piece, slots: dict[str, int]) -> Array:
    own = np.array([slots[look.id] for look in piece.looks], np.int32)
    is_plain = piece.look_of_triangle is None
    return own.repeat(len(piece.placed.mesh.triangles)) if is_plain else own[piece.look_of_triangle]


def _swatches(looks: Sequence[Look]) -> list[Piece]:
    """A square for each look that no water uses, in a grid."""
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * _SWATCH_METRES / 2
    square = Mesh(corners, np.array([(0, 1, 2), (0, 2, 3)]))
    columns = math.ceil(math.sqrt(len(looks)))
    step = _SWATCH_METRES + _SWATCH_GAP
    return [
        _alone(
            Helper(
                id=f"{look.id}:swatch",
                name=f"{look.name} Swatch",
                world=SWATCH_WORLD,
                role="swatch",
                matrix=translation((index % columns * step, -(index // columns) * step, 0)),
                mesh=square,
                look=look,
            )
        )
        for index, look in enumerate(sorted(looks, key=lambda look: look.name))
    ]
