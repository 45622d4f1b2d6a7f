"""Cycles is an add-on, and its settings exist only while it is switched on."""

from typing import Any

import bpy
from bpy.types import ID

from ...model import UsageError


def set_cycles(block: ID, **settings: Any) -> None:
    """Set a datablock's Cycles settings. Those that Blender does not have just now are left out."""
    own = getattr(block, "cycles", None)
    for name, value in settings.items():
        if hasattr(own, name):
            setattr(own, name, value)


def require_cycles(purpose: str) -> None:
    """Raise an error if Cycles is off. `purpose` names what needs it, such as "a preview"."""
    if not hasattr(bpy.context.scene, "cycles"):
        raise UsageError(f"{purpose} needs Cycles; switch it on under Edit > Preferences > Add-ons")
