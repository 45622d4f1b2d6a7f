"""A terrain tile's heights: residuals whose lengths are coded with H.264's binary arithmetic coder."""

from collections.abc import Sequence

import numpy as np

from ...model import Array, DamagedDataError, Steps
from ..binary import Reader
from .arithmetic import code_lengths
from .lockstep import code_lengths_of_all

#: Cells along a tile's side. It stores one more sample than that, and a border.
TILE_CELLS = 128
STORED_SIDE = 132
INSIDE = slice(2, 2 + TILE_CELLS + 1)

_SAMPLES = STORED_SIDE**2
_BLOBS = 9
_FULL_HEIGHT = 5000


def unpack_together(bodies: Sequence[bytes]) -> Steps[list[Array | None]]:
    """For each TNLChunk, the `lengths` that `read_heights` would otherwise decode by itself."""
    streams = [body[17 : 13 + int.from_bytes(body[9:13], "little")] for body in bodies]
    return code_lengths_of_all(streams, _SAMPLES)


def read_heights(body: bytes, level: int, lengths: Array | None = None) -> Array:
    """A TNLChunk's 129 x 129 heights in metres, rows along Y."""
    heights = _decoded(body, lengths)[INSIDE, INSIDE] * _step(level)
    if np.abs(heights).max() > 20000:
        raise DamagedDataError("its heights lie far outside the game's range of 5000 m")
    return heights.astype(np.float32)


def height_range_error(body: bytes, level: int) -> float:
    """By how many metres the decoded heights miss the least and the greatest that the tile states."""
    reader = Reader(body, 9)
    for _ in range(_BLOBS):
        reader.skip(reader.u32())
    stated, values = np.array(reader.unpack("2f")) * _FULL_HEIGHT, _decoded(body)
    error = float(np.abs(np.array([values.min(), values.max()]) * _step(level) - stated).max())
    # The stated range is rounded, by up to a step. Written so that NaN is a miss.
    return 0.0 if error <= 2 * _step(level) else error


def _step(level: int) -> float:
    return _FULL_HEIGHT * 2.0 ** (-12 - level)


def _decoded(body: bytes, lengths: Array | None = None) -> Array:
    """All stored samples, in steps."""
    reader = Reader(body, 9)
    blob = reader.take(reader.u32())
    lengths = (code_lengths(blob[4:], _SAMPLES) if lengths is None else lengths).astype(np.int64)
    codes = (1 << lengths) - 1 + _bit_fields(blob[Reader(blob).u32() :], lengths)
    values = np.where(codes & 1, (codes + 1) >> 1, -(codes >> 1)).reshape(STORED_SIDE, STORED_SIDE)
    values[:, 0] = values[:, 0].cumsum()
    values[0] = values[0].cumsum()
    return values.cumsum(axis=0).cumsum(axis=1)


def _bit_fields(stream: bytes, lengths: Array) -> Array:
    """Consecutive numbers of the given lengths in bits, the most significant bit first."""
    ends = lengths.cumsum()
    size = (int(ends[-1]) + 7) // 8
    if size > len(stream):
        raise DamagedDataError("its heights end early")
    starts = ends - lengths
    windows = np.ndarray(size + 1, ">i8", stream[:size] + bytes(8), 0, (1,))[starts >> 3].astype(np.int64)
    return windows >> np.minimum(64 - (starts & 7) - lengths, 63) & (1 << lengths) - 1
