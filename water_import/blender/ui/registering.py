"""The one way in which a module of the interface makes itself known to Blender."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import bpy


def registration(
    classes: Sequence[type],
    menus: Mapping[Any, Callable[..., None]] | None = None,
    properties: Mapping[tuple[type, str], object] | None = None,
) -> tuple[Callable[[], None], Callable[[], None]]:
    """Make a module's `register` and `unregister`.

    `menus` gives the function that draws our entry in each of Blender's menus. `properties` gives what we add
    to Blender's types, by type and name.
    """
    register_classes, unregister_classes = bpy.utils.register_classes_factory(classes)
    entries, added = menus or {}, properties or {}

    def register() -> None:
        register_classes()
        for (owner, name), value in added.items():
            setattr(owner, name, value)
        for menu, draw in entries.items():
            menu.append(draw)

    def unregister() -> None:
        for menu, draw in entries.items():
            menu.remove(draw)
        for owner, name in added:
            delattr(owner, name)
        unregister_classes()

    return register, unregister
