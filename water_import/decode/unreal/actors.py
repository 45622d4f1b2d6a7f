"""Actors and their components, and where those lie in the level."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model import Array, DamagedDataError
from ...model.mesh import translation
from .t3d import MOST_NESTING, Block, Struct

PLACEMENT = (
    *("RelativeLocation", "RelativeRotation", "RelativeScale3D", "AttachParent"),
    *("bAbsoluteLocation", "bAbsoluteRotation", "bAbsoluteScale"),
)


@dataclass(frozen=True)
class Actor:
    block: Block
    #: By lower-case name. The text declares each with its class, and then defines it with its values.
    components: dict[str, Block]

    @property
    def label(self) -> str:
        label = self.block.values("ActorLabel").text("ActorLabel")
        return "".join(filter(str.isprintable, label or self.block.name))[:200] or "Lake"

    @property
    def splines(self) -> list[Block]:
        return [component for component in self.components.values() if "splinecurves" in component.lines]

    def is_a(self, pattern: str) -> bool:
        """Whether the class of the actor, or of a component, has this in its name."""
        return any(re.search(pattern, name, re.IGNORECASE) for name in self._classes)

    @cached_property
    def _classes(self) -> set[str]:
        return {block.class_name for block in (self.block, *self.components.values())}


def actors_in(block: Block) -> Iterator[Actor]:
    """Components that were copied without their actor count as one."""
    components: dict[str, Block] = {}
    for child in block.children:
        if child.kind != "object":
            yield from actors_in(child)
        elif (first := components.setdefault(child.name.lower(), child)) is not child:
            first.lines |= child.lines
            first.line = child.line
    if components or block.kind == "actor":
        yield Actor(block, components)


def world_matrix(component: Block, actor: Actor, actors: dict[str, Actor]) -> tuple[Array, str]:
    """A component's placement in Unreal's axes and centimetres, and the name of any missing parent."""
    chain = []
    for _ in range(MOST_NESTING):
        chain.append(component.values(*PLACEMENT))
        reference = chain[-1].text("AttachParent", "None")
        *owners, name = re.split(r"[.:']", reference.replace('"', "").strip("'"))
        if name.lower() == "none":
            return _composed(chain), ""
        actor = actors.get(owners[-1].lower(), actor) if owners else actor
        parent = actor.components.get(name.lower())
        # A full path names its actor, which may not have been copied.
        if parent is None or (":" in reference and owners[-1].lower() not in actors):
            return _composed(chain), name
        component = parent
    raise DamagedDataError("its components are attached to each other in a circle")


def _composed(chain: list[Struct]) -> Array:
    """A child's transform in the world.

    Unreal hands down place, turn and scale apart, so a child may refuse each, and nothing is sheared.
    """
    place, turn, scale = np.zeros(3), np.eye(3), np.ones(3)
    for values in reversed(chain):
        own_place, own_turn = np.array(values.triple("RelativeLocation")), _turn(values)
        own_scale = np.array(values.triple("RelativeScale3D", default=1.0))
        # Under a mirrored parent a child turns the other way.
        mirror = np.diag(np.copysign(1, scale))
        place = own_place if values.flag("bAbsoluteLocation") else place + turn @ (scale * own_place)
        turn = own_turn if values.flag("bAbsoluteRotation") else turn @ mirror @ own_turn @ mirror
        scale = own_scale if values.flag("bAbsoluteScale") else scale * own_scale
    matrix = translation(place)
    matrix[:3, :3] = turn * scale
    return matrix


def _turn(values: Struct) -> Array:
    angles = np.radians(values.triple("RelativeRotation", ("Yaw", "Pitch", "Roll")))
    matrix = np.eye(3)
    # Yaw turns X towards Y, pitch X towards Z, and roll Z towards Y.
    for angle, (start, towards) in zip(angles, ((0, 1), (0, 2), (2, 1)), strict=True):
        turn = np.eye(3)
        turn[start, start] = turn[towards, towards] = np.cos(angle)
        turn[towards, start], turn[start, towards] = np.sin(angle), -np.sin(angle)
        matrix = matrix @ turn
    return matrix
