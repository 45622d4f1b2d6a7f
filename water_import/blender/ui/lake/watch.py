"""Once the artist pauses, catch up on what the nodes cannot see."""

from typing import Any

import bpy

from ...lake.follow import catch_up
from ...lake.upkeep import has_had_lakes

_PAUSE_SECONDS = 0.4


def _when_idle() -> float | None:
    context: Any = bpy.context
    windows = context.window_manager.windows
    dragging = any(
        op.bl_idname.startswith(("TRANSFORM", "WATER")) for w in windows for op in w.modal_operators if op
    )
    if dragging or context.mode != "OBJECT" or bpy.app.is_job_running("RENDER"):
        return _PAUSE_SECONDS
    catch_up(context.scene)
    return None


@bpy.app.handlers.persistent
def _on_change(scene: Any, depsgraph: Any) -> None:
    if has_had_lakes(scene) and not bpy.app.timers.is_registered(_when_idle):
        bpy.app.timers.register(_when_idle, first_interval=_PAUSE_SECONDS)


def start() -> None:
    bpy.app.handlers.depsgraph_update_post.append(_on_change)


def stop() -> None:
    bpy.app.handlers.depsgraph_update_post.remove(_on_change)
    if bpy.app.timers.is_registered(_when_idle):
        bpy.app.timers.unregister(_when_idle)
