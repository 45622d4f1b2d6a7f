"""Shows what the active object's pontoons met at the current frame."""

import bpy
import numpy as np

from ...data.timeline import current_frame
from ...simulation.pontoons import pontoon_record

_COLORS = {
    "immersion": (0.2, 0.6, 1.0, 1.0),
    "normal": (1.0, 1.0, 1.0, 1.0),
    "velocity": (1.0, 0.6, 0.1, 1.0),
}
_handles: list[object] = []


def register() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")


def _draw() -> None:
    context = bpy.context
    obj = context.active_object
    if not (obj and obj.select_get() and context.space_data.overlay.show_overlays):
        return
    wet = [row for row in pontoon_record(obj, round(current_frame(context.scene))) if row["body"]]
    if not wet:
        return
    # Only a window has a graphics context.
    import gpu
    from gpu_extras.batch import batch_for_shader

    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    for name, color in _COLORS.items():
        ways = [(0, 0, -row[name]) if name == "immersion" else row[name] for row in wet]
        ends = [(row["surface"], row["surface"] + way) for row, way in zip(wet, ways, strict=True)]
        shader.uniform_float("color", color)
        batch_for_shader(shader, "LINES", {"pos": np.reshape(ends, (-1, 3)).tolist()}).draw(shader)
