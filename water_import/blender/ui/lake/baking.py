"""Operators that bake a lake."""

from typing import Any

import bpy
from bpy.props import FloatProperty
from bpy.types import Context

from ...bodies.lake import adaptive
from ...data.objects import leave_edit_mode
from ..drawn.base import Action


def _leaf(name: str, default: float, text: str) -> Any:
    return FloatProperty(name=f"{name} (m)", description=text, default=default, min=0.05, max=10_000)


class WATER_OT_bake_adaptive(Action, bpy.types.Operator):
    """Replace every lake's live grid by one quadtree that is finer near the camera's path"""

    bl_idname = "water.bake_adaptive"
    bl_label = "Bake Adaptive Surface"

    leaf: _leaf("Open Water", adaptive.LeafSizes.leaf, "Width of the largest leaves")
    shore: _leaf("Shore", adaptive.LeafSizes.shore, "Width of the leaves along the shore")
    finest: _leaf("Camera", adaptive.LeafSizes.finest, "Width of the leaves next to the camera")

    def run(self, context: Context) -> None:
        leave_edit_mode()
        leaves = adaptive.bake_adaptive(context.scene, adaptive.LeafSizes(self.leaf, self.shore, self.finest))
        self.report({"INFO"}, f"Leaves: {len(leaves):,}")


CLASSES = (WATER_OT_bake_adaptive,)
