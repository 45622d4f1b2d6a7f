"""Pass a surface's waves, flow and wakes on to those that take its place."""

from collections.abc import Sequence

from bpy.types import Object

from ..water import stack
from .flow_store import hand_over_flow


def carry_motion(original: Object, surfaces: Sequence[Object]) -> None:
    """A flow is one sheet, so only water that stays in one piece keeps it."""
    stack.hand_over([original], surfaces)
    if len(surfaces) == 1:
        hand_over_flow(original, surfaces[0])
