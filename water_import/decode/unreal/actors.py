"""Actors and their components, and where those lie in the level."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...model import Array, DamagedDataError
from .t3d import MOST_NESTING, Block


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

    def is_a(self, word: str) -> bool:
        """Whether the class of the actor, or of a component, has this word in its name."""
        return any(
            word.lower() in block.class_name.lower() for block in (self.block, *self.components.values())
        )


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
    matrix = np.eye(4)
    for _ in range(MOST_NESTING):
        matrix = _relative_matrix(component) @ matrix
        reference = component.values("AttachParent").text("AttachParent", "None")
        *owners, name = re.split(r"[.:']", reference.replace('"', "").strip("'"))
        if name.lower() == "none":
            return matrix, ""
        actor = actors.get(owners[-1].lower(), actor) if owners else actor
        parent = actor.components.get(name.lower())
        # A full path names its actor, which may not have been copied.
        if parent is None or (":" in reference and owners[-1].lower() not in actors):
            return matrix, name
        component = parent
    raise DamagedDataError("its components are attached to each other in a circle")


def _relative_matrix(component: Block) -> Array:
    values = component.values("RelativeLocation", "RelativeRotation", "RelativeScale3D")
    angles = np.radians(values.triple("RelativeRotation", ("Pitch", "Yaw", "Roll")))
    matrix = np.eye(4)
    # Yaw turns X towards Y, pitch X towards Z, and roll Z towards Y.
    for angle, (start, towards) in zip(angles[[1, 0, 2]], ((0, 1), (0, 2), (2, 1)), strict=True):
        turn = np.eye(4)
        turn[start, start] = turn[towards, towards] = np.cos(angle)
        turn[towards, start], turn[start, towards] = np.sin(angle), -np.sin(angle)
        matrix = matrix @ turn
    matrix[:3, :3] *= values.triple("RelativeScale3D", default=1.0)
    matrix[:3, 3] = values.triple("RelativeLocation")
    return matrix
