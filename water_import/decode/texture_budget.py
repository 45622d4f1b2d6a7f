"""How large the textures of one import may be, counted as Blender holds them."""

from collections.abc import Sequence

from .dds import levels_above

MAX_HELD_BYTES = 4 << 30
#: Textures are never made smaller than this to fit.
SMALLEST_SIDE = 64

#: Four bytes once Blender has unpacked it, and about one in the file that stays packed beside that.
_BYTES_A_PIXEL = 5


def held_bytes(width: int, height: int) -> int:
    return width * height * _BYTES_A_PIXEL


def fitting_side(sizes: Sequence[tuple[int, int]], largest: int, taken: int = 0) -> int:
    """The longest side, up to `largest`, at which textures of these sizes fit beside `taken` bytes."""

    def total(side: int) -> int:
        return sum(held_bytes(*size) >> 2 * levels_above(*size, side) for size in sizes)

    while largest > SMALLEST_SIDE and taken + total(largest) > MAX_HELD_BYTES:
        largest = max(largest // 2, SMALLEST_SIDE)
    return largest


def lowered_warning(side: int) -> str:
    return (
        f"the textures would take more than {MAX_HELD_BYTES / 2**30:g} GB in Blender, so all are cut to "
        f"{side} pixels; for sharper ones, choose a smaller area"
    )
