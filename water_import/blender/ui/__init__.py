"""Operators, panels, menus and preferences."""

from importlib import import_module

from bpy.types import Scene

from ..upkeep import stop_watching, watch
from .drawn.panels import note_warnings
from .simulation import status

_MODULES = (
    "icons",
    "preferences",
    "report",
    "worlds",
    "import_dialog",
    "tools",
    "sidebar",
    "shots",
    "rain",
    "drawn",
    "lake",
    "river",
    "simulation",
    "plants",
    "clearing",
    "export",
)


def _refresh_panels(scene: Scene) -> None:
    """Look up what the panels show and is too slow to find at every redraw."""
    note_warnings()
    status.check(scene)


def register() -> None:
    for name in _MODULES:
        import_module(f".{name}", __package__).register()
    watch(_refresh_panels)


def unregister() -> None:
    stop_watching()
    for name in reversed(_MODULES):
        import_module(f".{name}", __package__).unregister()
