"""Many tiles' arithmetic codes decoded side by side: one array step takes a decision from each.

Each decision depends on the last, so one code cannot be decoded with arrays. Whatever is wrong or unusual
here is left for the plain decoder in `arithmetic` to meet.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...model import Array, Progress, Steps
from .arithmetic import AFTER_HIT, AFTER_MISS, CONTEXTS, FULL_SPAN, LESS_PROBABLE_RANGE, LONGEST_CODE

#: With fewer codes than this, their own loops are quicker.
FEWEST = 64

#: The stream's next bits wait below the offset. A decision takes at most six of them.
_WAITING, _STEPS_A_REFILL = 48, 8
_STEPS_A_CHECK = 512


@cache
def _tables() -> tuple[Array, ...]:
    """By 512 x context + 2 x (span - 256) + 1 for a miss: the limit of a hit, and what follows."""
    context, span, is_miss = np.mgrid[:128, 256:512, :2].reshape(3, -1)
    share = np.array(LESS_PROBABLE_RANGE)[context >> 1, span >> 6 & 3]
    left = np.where(is_miss, share, span - share)
    shift = 9 - np.frexp(left)[1]
    after = np.where(is_miss, np.take(AFTER_MISS, context), np.take(AFTER_HIT, context))
    limit = (span - share).astype(np.uint64) << np.uint64(_WAITING)
    indices = 2 * ((left << shift) - 256), 512 * after, context & 1 ^ is_miss
    return limit, shift.astype(np.uint64), *(table.astype(np.intp) for table in indices)


class _Decoders:
    def __init__(self, streams: Sequence[bytes]) -> None:
        count, data = len(streams), b"".join(streams) + bytes(8)
        self._words = np.ndarray(len(data) - 7, ">u8", data, strides=(1,))
        sizes = np.array([8 * len(stream) for stream in streams], np.uint64)
        self.ends = sizes.cumsum()
        #: In bits. The first of a stream is skipped, and the next nine are the offset.
        self.places = self.ends - sizes + np.uint64(1)
        self._offsets = self._next_bits() >> np.uint64(_WAITING - 9) << np.uint64(_WAITING)
        self.begin_well = self._offsets >> np.uint64(_WAITING) < FULL_SPAN
        self.places += np.uint64(9)
        self._spans = np.full(count, 2 * (FULL_SPAN - 256), np.intp)
        # Each context has two places, so that adding a decision to its place finds the next one's.
        lane, slot, decision = np.indices((count, CONTEXTS, 2), np.intp).reshape(3, -1)
        self._next_slots = 2 * (CONTEXTS * lane + np.minimum(slot + 1, CONTEXTS - 1) * decision)
        self._slots = 2 * CONTEXTS * np.arange(count, dtype=np.intp)
        self._contexts = np.zeros(len(lane), np.intp)

    def _next_bits(self) -> Array:
        at = np.minimum(self.places >> np.uint64(3), len(self._words) - 1).astype(np.intp)
        return self._words[at].astype(np.uint64) << (self.places & np.uint64(7)) >> np.uint64(64 - _WAITING)

    def decisions(self) -> Array:
        """The next of each code, (steps, codes)."""
        limits, shifts, next_spans, next_contexts, outcomes = _tables()
        offsets, places, spans, slots = self._offsets, self.places, self._spans, self._slots
        contexts, next_slots = self._contexts, self._next_slots
        made = np.empty((_STEPS_A_CHECK, len(slots)), np.intp)
        for step, decided in enumerate(made):
            if not step % _STEPS_A_REFILL:
                offsets = offsets >> np.uint64(_WAITING) << np.uint64(_WAITING) | self._next_bits()
            keys = contexts[slots] + spans
            limit = limits[keys]
            keys += offsets >= limit
            shift = shifts[keys]
            # Below the limit, the difference wraps round to a huge number.
            offsets = np.minimum(offsets, offsets - limit) << shift
            places += shift
            spans, contexts[slots] = next_spans[keys], next_contexts[keys]
            slots = next_slots[slots + outcomes.take(keys, out=decided, mode="clip")]
        self._offsets, self._spans, self._slots = offsets, spans, slots
        return made.astype(bool)


def code_lengths_of_all(streams: Sequence[bytes], count: int) -> Steps[list[Array | None]]:
    """Each stream's first `count` lengths, or None where in doubt."""
    if len(streams) < FEWEST:
        return [None] * len(streams)
    decoders, blocks = _Decoders(streams), []
    is_sound, found = decoders.begin_well, np.zeros(len(streams), np.int64)
    while (is_running := is_sound & (found < count)).any():
        yield Progress(float(found[is_running].min()) / count, "Decoding terrain")
        blocks.append(decoders.decisions())
        zeros = _STEPS_A_CHECK - blocks[-1].sum(axis=0)
        found += zeros
        has_strayed = (decoders.places > decoders.ends) | (zeros < _STEPS_A_CHECK // (LONGEST_CODE + 1))
        is_sound = is_sound & ~(is_running & has_strayed)
    lanes = np.concatenate([block.T for block in blocks], axis=1) if blocks else is_sound[:, None]
    return [_lengths(lane, count) if is_sound[number] else None for number, lane in enumerate(lanes)]


def _lengths(decisions: Array, count: int) -> Array | None:
    lengths = np.diff(np.flatnonzero(~decisions)[:count], prepend=-1) - 1
    return lengths.astype(np.uint8) if lengths.max() <= LONGEST_CODE else None
