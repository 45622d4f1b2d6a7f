"""The only package that needs Blender."""

from ..model import ImportOptions, Report, WaterError
from .data.shutdown import release_bpy_at_exit
from .importing import import_water
from .upkeep import query_water

__all__ = ["ImportOptions", "Report", "WaterError", "import_water", "query_water", "register", "unregister"]

release_bpy_at_exit()


def register() -> None:
    """Add the operators, menus and panels."""
    from . import ui

    ui.register()


def unregister() -> None:
    from . import ui

    ui.unregister()
