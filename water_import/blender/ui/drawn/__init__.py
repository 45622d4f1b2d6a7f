"""The Add > Water menu, and what lakes and rivers share in the sidebar."""

import bpy

from ..registering import registration
from . import editing, menu

register, unregister = registration(
    (*editing.CLASSES, *menu.CLASSES), menus={bpy.types.VIEW3D_MT_add: menu.draw_in_add_menu}
)
