"""Pixels as a PNG file, for where there is no Blender or where its own writer is too slow."""

import struct
import zlib

import numpy as np

from ..model import Array

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}
_FROM_ROW_ABOVE = 2


def encode_png(pixels: Array, level: int = 6, smooth: bool = False) -> bytes:
    """Grey (rows, columns), RGB or RGBA pixels of uint8 or uint16, bottom row first.

    A `smooth` picture packs better as the differences between its rows.
    """
    height, width, channels = np.atleast_3d(pixels).shape
    # Each row starts with the number of its filter.
    rows = np.zeros((height, 1 + width * channels * pixels.itemsize), np.uint8)
    rows[:, 1:].view(pixels.dtype.newbyteorder(">"))[:] = pixels[::-1].reshape(height, -1)
    if smooth:
        rows[1:] -= rows[:-1].copy()
        rows[:, 0] = _FROM_ROW_ABOVE
    header = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, _COLOR_TYPES[channels], 0, 0, 0)
    parts = [b"\x89PNG\r\n\x1a\n"]
    for tag, data in ((b"IHDR", header), (b"IDAT", zlib.compress(rows.data, level)), (b"IEND", b"")):
        parts += struct.pack(">I", len(data)), tag, data, struct.pack(">I", zlib.crc32(data, zlib.crc32(tag)))
    return b"".join(parts)


def decode_png(data: bytes) -> Array:
    """The pixels of what `encode_png` made of `smooth` 8-bit RGB. It reads no other PNG."""
    width, height, _, length = struct.unpack_from(">II9sI", data, 16)
    rows = np.frombuffer(zlib.decompress(data[41 : 41 + length]), np.uint8).reshape(height, -1)
    return np.cumsum(rows[:, 1:], axis=0, dtype=np.uint8)[::-1].reshape(height, width, 3)
