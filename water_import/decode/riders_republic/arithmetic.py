"""H.264's binary arithmetic decoder, as the terrain uses it: for the lengths of its heights' codes."""

import numpy as np

from ...model import Array, DamagedDataError

LONGEST_CODE = 31
CONTEXTS = 16
FULL_SPAN = 510

# fmt: off
#: ITU-T H.264 table 9-44: the less probable bit's share of the range, by state and by quarter of the range.
LESS_PROBABLE_RANGE = (
    (128, 176, 208, 240), (128, 167, 197, 227), (128, 158, 187, 216), (123, 150, 178, 205),
    (116, 142, 169, 195), (111, 135, 160, 185), (105, 128, 152, 175), (100, 122, 144, 166),
    (95, 116, 137, 158), (90, 110, 130, 150), (85, 104, 123, 142), (81, 99, 117, 135),
    (77, 94, 111, 128), (73, 89, 105, 122), (69, 85, 100, 116), (66, 80, 95, 110),
    (62, 76, 90, 104), (59, 72, 86, 99), (56, 69, 81, 94), (53, 65, 77, 89),
    (51, 62, 73, 85), (48, 59, 69, 80), (46, 56, 66, 76), (43, 53, 63, 72),
    (41, 50, 59, 69), (39, 48, 56, 65), (37, 45, 54, 62), (35, 43, 51, 59),
    (33, 41, 48, 56), (32, 39, 46, 53), (30, 37, 43, 50), (29, 35, 41, 48),
    (27, 33, 39, 45), (26, 31, 37, 43), (24, 30, 35, 41), (23, 28, 33, 39),
    (22, 27, 32, 37), (21, 26, 30, 35), (20, 24, 29, 33), (19, 23, 27, 31),
    (18, 22, 26, 30), (17, 21, 25, 28), (16, 20, 23, 27), (15, 19, 22, 25),
    (14, 18, 21, 24), (14, 17, 20, 23), (13, 16, 19, 22), (12, 15, 18, 21),
    (12, 14, 17, 20), (11, 14, 16, 19), (11, 13, 15, 18), (10, 12, 15, 17),
    (10, 12, 14, 16), (9, 11, 13, 15), (9, 11, 12, 14), (8, 10, 12, 14),
    (8, 9, 11, 13), (7, 9, 11, 12), (7, 9, 10, 12), (7, 8, 10, 11),
    (6, 8, 9, 11), (6, 7, 9, 10), (6, 7, 8, 9), (2, 2, 2, 2),
)
#: Table 9-45: the state that follows a less probable bit.
STATE_AFTER_MISS = (
    0, 0, 1, 2, 2, 4, 4, 5, 6, 7, 8, 9, 9, 11, 11, 12, 13, 13, 15, 15, 16, 16, 18, 18, 19, 19, 21, 21,
    22, 22, 23, 24, 24, 25, 26, 26, 27, 27, 28, 29, 29, 30, 30, 30, 31, 32, 32, 33, 33, 33, 34, 34, 35,
    35, 35, 36, 36, 36, 37, 37, 37, 38, 38, 63,
)
# fmt: on

# A context is 2 * state + its more probable bit. These tables answer by context, and by the whole range.
_SHARE = [[row[span >> 6 & 3] for span in range(512)] for row in LESS_PROBABLE_RANGE for _ in (0, 1)]
AFTER_HIT = [2 * min(state + 1, 62) + bit for state in range(64) for bit in (0, 1)]
AFTER_MISS = [
    2 * after + (bit ^ (not state)) for state, after in enumerate(STATE_AFTER_MISS) for bit in (0, 1)
]
_CONTEXT_AT = [min(length, CONTEXTS - 1) for length in range(LONGEST_CODE + 1)]


def code_lengths(stream: bytes, count: int) -> Array:
    """Each sample's count of ones before a zero. Every decision depends on the last, so this is a loop."""
    most_bytes = count * (LONGEST_CODE + 1)
    next_bit = iter(np.unpackbits(np.frombuffer(stream[:most_bytes], np.uint8)).tobytes()[10:]).__next__
    span, offset = FULL_SPAN, int.from_bytes(stream[:2], "big") >> 6 & 511
    contexts = [0] * CONTEXTS
    shares, after_hit, after_miss, context_at = _SHARE, AFTER_HIT, AFTER_MISS, _CONTEXT_AT
    lengths = bytearray(count)
    if offset >= span:
        raise DamagedDataError("its heights do not begin like an arithmetic code")
    try:
        for sample in range(count):
            for length, slot in enumerate(context_at):
                context = contexts[slot]
                share = shares[context][span]
                span -= share
                if offset < span:
                    contexts[slot] = after_hit[context]
                else:
                    offset -= span
                    span = share
                    contexts[slot] = after_miss[context]
                    context += 1
                while span < 256:
                    span += span
                    offset += offset + next_bit()
                if not context & 1:
                    lengths[sample] = length
                    break
            else:
                raise DamagedDataError(f"a height's code is longer than {LONGEST_CODE} bits")
    except StopIteration:
        raise DamagedDataError("its heights end early") from None
    return np.frombuffer(lengths, np.uint8)
