"""The Blender extension's door. Everything behind it loads on first use."""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "ImportOptions": "model",
    "Report": "model",
    "Selection": "model",
    "WaterError": "model",
    "open_source": "decode",
    "read_water": "decode",
    "import_water": "blender",
    "query_water": "blender",
}
_commands: list[Any] = []


def _package(name: str) -> Any:
    return import_module(f".water_import.{name}", __name__)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(name)
    return getattr(_package(_PUBLIC[name]), name)


def register() -> None:
    import bpy

    _package("blender").register()
    _commands.append(bpy.utils.register_cli_command("water_import", lambda argv: _package("cli").main(argv)))


def unregister() -> None:
    import bpy

    bpy.utils.unregister_cli_command(_commands.pop())
    _package("blender").unregister()
