"""Waves, floating, wakes, swimming and flow in the sidebar."""

from ...simulation import reading, settings
from ..registering import registration
from . import operators, overlay, panels, spray

_register_classes, _unregister_classes = registration([*operators.CLASSES, *panels.CLASSES, *spray.CLASSES])


def register() -> None:
    settings.register()
    _register_classes()
    overlay.register()


def unregister() -> None:
    overlay.unregister()
    reading.forget()
    _unregister_classes()
    settings.unregister()
