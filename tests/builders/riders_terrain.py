"""Encode Riders Republic's terrain tiles."""

import re

import numpy as np

from water_import.decode.riders_republic.arithmetic import LESS_PROBABLE_RANGE, STATE_AFTER_MISS

from .riders_bodies import JUNK, bc1_blocks, blob, counted, f32, u32, u64


def tile_side(level):
    return 16384 / 2**level


def tile_samples(level, row, column):
    """The world's x and y of a tile's 132 x 132 samples, which have a border of two."""
    steps = (np.arange(132) - 2) * tile_side(level) / 128
    return np.meshgrid(-8192 + column * tile_side(level) + steps, -8192 + row * tile_side(level) + steps)


def _arithmetic_code(lengths):
    states, likely = [0] * 16, [0] * 16
    span, low, doublings, whole, total = 510, 0, 0, 0, 10
    for length in lengths:
        for place in range(length + 1):
            context = min(place, 15)
            state = states[context]
            share = LESS_PROBABLE_RANGE[state][span >> 6 & 3]
            span -= share
            if (place < length) == likely[context]:
                states[context] = min(state + 1, 62)
            else:
                low, span = low + span, share
                likely[context] ^= state == 0
                states[context] = STATE_AFTER_MISS[state]
            while span < 256:
                span, low, doublings = span * 2, low * 2, doublings + 1
        # Folding `low` into the long number only now and then keeps the encoder quick.
        if doublings > 512:
            whole, total, low, doublings = (whole << doublings) + low, total + doublings, 0, 0
    whole, total = (whole << doublings) + low, total + doublings
    return (whole << -total % 8).to_bytes((total + 7) // 8, "big")


def lz4_block(data):
    """Literals, and one match for each long run of a repeated word."""

    def sequence(literals, match=0):
        def more(length):
            return b"\xff" * ((length - 15) // 255) + bytes([(length - 15) % 255]) if length >= 15 else b""

        token = min(len(literals), 15) << 4 | min(max(match - 4, 0), 15)
        return bytes([token]) + more(len(literals)) + literals + (b"\4\0" + more(match - 4)) * bool(match)

    packed, at = b"", 0
    for run in re.finditer(rb"(?s)(....)(\1{64,})", data[:-12]):
        packed += sequence(data[at : run.end(1)], len(run[2]))
        at = run.end()
    return packed + sequence(data[at:])


def color_blob(colors):
    """sRGB bytes (132, 132, 3) as BC1 in two planes."""
    blocks = bc1_blocks(np.broadcast_to(colors, (132, 132, 3)))
    return lz4_block(blocks[:, :4].tobytes() + blocks[:, 4:].tobytes())


def terrain_chunk(heights, level, colors=b""):
    """`colors` is the stored blob."""
    values = np.rint(heights / (5000 * 2.0 ** (8 - level - 20))).astype(np.int64)
    stated = f32(*np.array([values.min(), values.max()]) * 2.0 ** (-12 - level))
    values = np.diff(np.diff(values, axis=1, prepend=0), axis=0, prepend=0)
    values[0] = np.diff(values[0], prepend=0)
    values[:, 0] = np.diff(values[:, 0], prepend=0)
    codes = np.where(values > 0, 2 * values - 1, -2 * values).ravel() + 1
    lengths = np.frexp(codes)[1] - 1
    places = np.arange(lengths.max())[::-1]
    bits = (codes[:, None] >> places & 1)[places < lengths[:, None]]
    first = _arithmetic_code(lengths.tolist())
    coded = u32(4 + len(first)) + first + np.packbits(bits.astype(np.uint8)).tobytes() + JUNK * 8
    rest = (
        b"\xed\xfe"
        + (b"\x14\x9c" if level == 8 else b"\x14\x1c")
        + blob(coded)
        + blob(colors)
        + blob(b"") * 7
    )
    return b"\1" + blob(rest + stated + bytes(32) + blob(b"") * (level == 8))


def terrain_layer(nodes):
    """`nodes` maps (level, row, column) to a TNLChunk's id."""
    items = [
        JUNK * 12 + u32((4**level - 1) // 3 + row * 2**level + column) + b"\0" + u64(chunk)
        for (level, row, column), chunk in nodes.items()
    ]
    return b"\1" + counted(items[::-1]) + u32(len(items))
