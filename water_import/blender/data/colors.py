"""Colours in any OpenColorIO configuration. Ours, and the games', are linear Rec. 709."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from bpy.types import Image
from mathutils import Color

from ...model import Array

#: What Blender's, the ACES and the older studio configurations call sRGB.
_SRGB_NAMES = ("sRGB", "sRGB - Texture", "sRGB Encoded Rec.709 (sRGB)", "Utility - sRGB - Texture")


def to_working_space() -> Array | None:
    """The matrix from Rec. 709 to the space that Blender renders in, or None if they are one."""
    return _matrix(
        tuple(Color(primary).from_rec709_linear_to_scene_linear()[:] for primary in np.eye(3).tolist())
    )


@lru_cache(1)
def _matrix(primaries: tuple[tuple[float, ...], ...]) -> Array | None:
    matrix = np.transpose(primaries)
    return None if np.allclose(matrix, np.eye(3), atol=2e-3) else matrix / matrix.sum(axis=1, keepdims=True)


def working_color(color: Sequence[float]) -> tuple[float, ...]:
    """Convert a linear Rec. 709 colour to the space that Blender renders in. Any alpha stays as it is."""
    matrix = to_working_space()
    return tuple(color) if matrix is None else (*(matrix @ color[:3]).tolist(), *color[3:])


def rec709_color(color: Sequence[float]) -> tuple[float, ...]:
    matrix = to_working_space()
    return tuple(color) if matrix is None else tuple(np.linalg.solve(matrix, color).tolist())


def set_color_space(image: Image, is_color: bool) -> None:
    settings = image.colorspace_settings
    settings.is_data = not is_color
    offered = settings.bl_rna.properties["name"].enum_items  # type: ignore[attr-defined]
    for name in _SRGB_NAMES if is_color else ():
        if name in offered:
            settings.name = name  # type: ignore[assignment]
