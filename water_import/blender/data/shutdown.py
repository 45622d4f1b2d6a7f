"""Let a program that uses the bpy module end normally.

That module shuts Blender down when the last reference to it goes. If one is left, the process crashes or
hangs (4.2 to 4.5). Handlers and registered classes, ours and those of Blender's own exporters, keep their
modules' globals alive, and `bpy` is one of those.
"""

import atexit
import sys

import bpy


def release_bpy_at_exit() -> None:
    if not bpy.app.binary_path:
        atexit.register(_hold_modules)


def _hold_modules() -> None:
    # Python empties the modules that outlive `sys.modules`, and does so after every exit function.
    vars(sys)["_water_import_modules"] = [
        module
        for name, module in sys.modules.copy().items()
        if name.partition(".")[0] not in sys.stdlib_module_names and name not in ("bpy", "_bpy")
    ]
