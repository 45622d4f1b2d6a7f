"""Our own icon, and the dialog's map, which Blender can show only as an icon."""

from pathlib import Path
from typing import Any

import bpy.utils.previews
import numpy as np

from ...model import Array

_PACKAGE = Path(__file__).parents[2]
_previews: Any = None


def water() -> int:
    return _previews["water"].icon_id


def picture(pixels: Array) -> int:
    """The icon of RGB uint8 pixels. It lasts until the next call."""
    if "picture" in _previews:
        del _previews["picture"]
    preview = _previews.new("picture")
    preview.image_size = pixels.shape[1::-1]
    opaque = np.pad(pixels, ((0, 0), (0, 0), (0, 1)), constant_values=255)
    preview.image_pixels.foreach_set(opaque.view(np.int32).ravel())
    return preview.icon_id


def register() -> None:
    global _previews
    _previews = bpy.utils.previews.new()
    # A wheel carries the icons inside the package, the extension beside it.
    folder = _PACKAGE / "icons" if (_PACKAGE / "icons").is_dir() else _PACKAGE.parent / "icons"
    _previews.load("water", str(folder / "water.png"), "IMAGE")


def unregister() -> None:
    bpy.utils.previews.remove(_previews)
