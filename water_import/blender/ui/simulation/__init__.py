"""Waves, floating, wakes, swimming and flow in the sidebar."""

import bpy

from ...simulation import reading, settings
from . import operators, overlay, panels

_CLASSES = (*operators.CLASSES, *panels.CLASSES)


def register() -> None:
    settings.register()
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    overlay.register()


def unregister() -> None:
    overlay.unregister()
    reading.forget()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
    settings.unregister()
