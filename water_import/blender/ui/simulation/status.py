"""Shows which bakes upkeep has found stale."""

import bpy
from bpy.types import Scene

from ...simulation.staleness import records_in


def check(scene: Scene) -> None:
    """Redraw the panels of a scene that has bakes."""
    if records_in(scene):
        for window in bpy.context.window_manager.windows:
            for area in window.screen.areas:
                for region in area.regions:
                    if region.type == "UI":
                        region.tag_redraw()
