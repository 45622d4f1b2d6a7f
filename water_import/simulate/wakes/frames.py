"""A baked wake: one small picture a frame, which the nodes and the query both read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import floor
from typing import NamedTuple

import numpy as np

from ...geometry.raster import bilinear
from ...model import Array
from ...storage.png import decode_png, encode_png

#: Red and green are the high and the low byte of the height in millimetres plus this. Blue is foam.
#: Calm water lies in the middle of the low byte, so that small waves leave the high one alone.
ZERO = 32_896


class WakeFrame(NamedTuple):
    #: The column and the row of its first pixel. The middle of pixel (0, 0) is the world's origin.
    corner: tuple[int, int]
    png: bytes


def encode_frame(height: Array, foam: Array, corner: Array) -> WakeFrame:
    """Store a frame's height and foam as a PNG.

    It is cropped to what is not calm, within a calm border that the nodes extend to all other water.
    """
    millimetres = np.rint(np.clip(height, -30, 30) * 1000).astype(np.int16)
    froth = (foam * 255 + 0.5).astype(np.uint8)
    used = (millimetres | froth) != 0
    rows, columns = (np.flatnonzero(used.any(axis=axis)) for axis in (1, 0))
    first, last = ((rows[0], columns[0]), (rows[-1], columns[-1])) if len(rows) else ((0, 0), (0, 0))
    crop = np.s_[first[0] : last[0] + 1, first[1] : last[1] + 1]
    stored = np.pad(millimetres[crop], 1).view(np.uint16) + np.uint16(ZERO)
    pixels = np.empty((*stored.shape, 3), np.uint8)
    pixels[..., 0], pixels[..., 1], pixels[..., 2] = stored >> 8, stored & 0xFF, np.pad(froth[crop], 1)
    return WakeFrame(
        (int(corner[0] + first[1] - 1), int(corner[1] + first[0] - 1)), encode_png(pixels, 4, smooth=True)
    )


def decode_frame(frame: WakeFrame) -> tuple[Array, Array]:
    """The height in metres, and the foam."""
    pixels = decode_png(frame.png).astype(np.float32)
    return (pixels[..., 0] * 256 + pixels[..., 1] - ZERO) / 1000, pixels[..., 2] / 255


@dataclass(frozen=True, eq=False, kw_only=True)
class Wake:
    """Before its first frame and after its last it holds still."""

    frames: Sequence[WakeFrame]
    cell: float
    #: The first frame's time, and the time from one to the next.
    start: float
    step: float
    #: The names of the bodies that it lies on, and of the objects that made it.
    bodies: Collection[str]
    makers: Sequence[str]
    #: The lengths of the water that asks, for each of the wake's metres.
    scale: float = 1.0
    #: Tells one bake from another.
    run: str = ""
    _recent: dict[int, Array] = field(default_factory=dict, init=False)

    def _heights(self, index: int, cells: Array) -> Array:
        if index not in self._recent:
            if len(self._recent) > 2:
                del self._recent[next(iter(self._recent))]
            self._recent[index] = decode_frame(self.frames[index])[0]
        return bilinear(self._recent[index], *(cells - self.frames[index].corner).T)

    def at(self, plan: Array, time: float) -> tuple[Array, Array, Array]:
        """The height, the slope, and how fast the height grows."""
        if not len(plan):
            return np.zeros(0), np.zeros((0, 2)), np.zeros(0)
        last, wanted = len(self.frames) - 1, (time - self.start) / self.step
        place = min(max(wanted, 0), last)
        index = min(floor(place + 1e-6), last)
        stencil = np.array([(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])
        cells = (plan / (self.cell * self.scale) + stencil[:, None]).reshape(-1, 2)
        before, after = (self._heights(i, cells).reshape(5, -1) for i in (index, min(index + 1, last)))
        now = before + (after - before) * (place - index)
        slope = np.column_stack([now[1] - now[2], now[3] - now[4]]) / self.cell
        return (
            now[0] * self.scale,
            slope,
            (after[0] - before[0]) * (self.scale / self.step * (wanted > -1e-6)),
        )
