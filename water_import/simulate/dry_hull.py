"""The inside of a hull as a picture, by which a shader keeps the water out of it."""

from typing import NamedTuple

import numpy as np

from ..model import Array, UsageError
from .hulls import dry_columns
from .solids import Solid

#: Pixels along the hull and across it.
_LONG, _SHORT = 512, 256
#: In metres. Water is kept this far above the underside, lest a gap show outside the hull.
#: More would show as a wet line inside a hull that has no thickness.
_OVERLAP = 0.001


class DryMap(NamedTuple):
    """Red is the lowest dry height and green the highest, in 16 bits over the box from `low` to `high`."""

    pixels: Array
    low: Array
    high: Array


def dry_map(positions: Array, triangles: Array) -> DryMap:
    """Draw the dry inside of an upright hull, as seen from above. An open one is dry up to its rim."""
    solid = Solid(positions, triangles)
    low, high = solid.bounds
    size = high - low
    if size.min() <= 1e-6 * size.max():
        raise UsageError("the mesh is flat, so it has no inside to keep dry")
    shape = (_LONG, _SHORT) if size[0] >= size[1] else (_SHORT, _LONG)
    axes = (low[axis] + (np.arange(shape[axis]) + 0.5) * size[axis] / shape[axis] for axis in (0, 1))
    bottom, top = dry_columns(solid, *np.meshgrid(*axes, indexing="ij"))
    # An open stem or a low transom would let the water in along the keel, so the sides alone decide.
    across = int(size[0] >= size[1])
    from_one_side = np.maximum.accumulate(top, across)
    top = np.minimum(from_one_side, np.flip(np.maximum.accumulate(np.flip(top, across), across), across))
    bottom += min(_OVERLAP, size[2] / 50)
    is_dry = top > bottom
    pixels = np.zeros((*shape, 3), np.uint16)
    pixels[is_dry, :2] = np.rint((np.column_stack([bottom[is_dry], top[is_dry]]) - low[2]) / size[2] * 65535)
    return DryMap(pixels.swapaxes(0, 1), low, high)
