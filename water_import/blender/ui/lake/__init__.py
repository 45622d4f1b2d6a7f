"""Spline lakes in the Add menu and the sidebar."""

from typing import Any

import bpy

from . import adding, baking, drawing, editing, menu, panels, watch

_CLASSES: tuple[Any, ...] = (
    *adding.CLASSES,
    *drawing.CLASSES,
    *editing.CLASSES,
    *baking.CLASSES,
    *menu.CLASSES,
    *panels.CLASSES,
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.VIEW3D_MT_add.append(menu.draw_in_add_menu)
    watch.start()


def unregister() -> None:
    watch.stop()
    bpy.types.VIEW3D_MT_add.remove(menu.draw_in_add_menu)
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
