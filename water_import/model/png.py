"""Pixels as a PNG file, for where there is no Blender or where its own writer is too slow."""

import struct
import zlib

import numpy as np

from .mesh import Array

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}


def encode_png(pixels: Array, level: int = 6) -> bytes:
    """Grey (rows, columns), RGB or RGBA pixels of uint8 or uint16, bottom row first."""
    height, width, channels = np.atleast_3d(pixels).shape
    stored = np.ascontiguousarray(pixels[::-1], pixels.dtype.newbyteorder(">")).view(np.uint8)
    rows = np.pad(stored.reshape(height, -1), ((0, 0), (1, 0)))
    header = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, _COLOR_TYPES[channels], 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), level), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
