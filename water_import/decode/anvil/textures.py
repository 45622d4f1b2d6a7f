"""Stored pixels: the formats that both games share."""

import numpy as np

from ...model import Array

#: The format codes that mean the same in both games.
COMMON_CODECS = {0: "BGRA", 2: "BC1", 3: "BC1", 4: "BC2", 5: "BC3"}


def rgba_of_bgra(width: int, height: int, pixels: bytes | memoryview) -> Array:
    stored = np.frombuffer(pixels, np.uint8, 4 * width * height).reshape(height, width, 4)
    rgba = stored.copy()
    rgba[..., 0], rgba[..., 2] = stored[..., 2], stored[..., 0]
    return rgba
