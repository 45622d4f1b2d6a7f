"""What a bake of wakes will take."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from ...model import UsageError
from .solving import CELLS_A_STEP
from .windows import WakeSettings, Window

#: Cells times frames, over all windows: 5,000 frames of one boat at the default resolution.
MOST_CELLS = 5000 * 512**2
#: Measured on a 6 m boat: a frame's time as a multiple of a step's FFTs, and its bytes for each cell.
_FFTS_A_FRAME, _BYTES_A_CELL = 2.0, 0.35
_MESH_BYTES_A_CELL = 60
#: A step's pair of FFTs on one core of a desktop computer.
_FFT_SECONDS_A_CELL = 3e-8


class Estimate(NamedTuple):
    wakes: int
    seconds: float
    megabytes: float


def require_affordable(windows: Sequence[Window], frames: int) -> None:
    cells = sum(window.size**2 for window in windows)
    if cells * frames > MOST_CELLS:
        raise UsageError(
            f"these wakes can be baked for {MOST_CELLS // cells:,} frames at most; shorten the scene's frame "
            "range, select fewer objects, or lower Resolution"
        )


def estimate(windows: Sequence[Window], frames: int, frame_length: float, settings: WakeSettings) -> Estimate:
    """Estimate a bake's seconds on a usual computer, and its megabytes."""
    seconds = size = 0.0
    for window in windows:
        steps = ceil(window.passages[0].usual_speed * frame_length / (CELLS_A_STEP * window.cell) + 1e-9)
        transforms = frames * (steps + _FFTS_A_FRAME) + 8 * settings.lead_in
        seconds += _FFT_SECONDS_A_CELL * window.size**2 * transforms
        size += window.size**2 * (frames * _BYTES_A_CELL + _MESH_BYTES_A_CELL)
    return Estimate(len(windows), seconds, size / 1e6)
