"""A greedy LZO2A compressor, quick enough to pack a whole level."""

import numpy as np

MAX_DISTANCE = 8191


def compress(plain):
    data = np.frombuffer(plain, np.uint8)
    starts, lengths, distances = _copies(plain, data)
    # The end token is a far copy of length 3 from distance 0.
    starts, lengths, distances = np.r_[starts, len(data)], np.r_[lengths, 3], np.r_[distances, 0]
    starts, lengths, distances = (column.astype(np.int64) for column in (starts, lengths, distances))
    near = (lengths <= 5) & (distances <= 256) & (distances > 0)
    long = lengths > 9
    zeros = np.where(long, (lengths - 10) // 255, 0)

    # Every plain byte gets a slot, which holds a literal, a copy's token, or nothing if a copy covers it.
    covered = np.zeros(len(data) + 4, np.int64)
    covered[starts] += 1
    covered[starts + lengths] -= 1
    literal = np.cumsum(covered)[: len(data) + 1] == 0
    bit_counts, byte_counts = literal.astype(np.int64), literal.astype(np.int64)
    bit_counts[starts] = np.where(near, 4, 2)
    byte_counts[starts] = np.where(near, 1, 2 + long + zeros)
    bit_ends, byte_ends = np.cumsum(bit_counts), np.cumsum(byte_counts)
    first_bits, first_bytes = bit_ends - bit_counts, byte_ends - byte_counts

    bits = np.zeros(bit_ends[-1], np.uint8)
    at = first_bits[starts]
    bits[at] = 1
    bits[at[~near] + 1] = 1
    bits[at[near] + 2] = (lengths[near] - 2) & 1
    bits[at[near] + 3] = (lengths[near] - 2) >> 1

    body = np.zeros(byte_ends[-1], np.uint8)
    body[first_bytes[literal]] = data[literal[:-1]]
    at = first_bytes[starts]
    body[at] = np.where(near, distances - 1, (distances & 31) + np.where(long, 0, (lengths - 2) << 5))
    body[at[~near] + 1] = distances[~near] >> 5
    body[(at + 2 + zeros)[long]] = (lengths - 9 - 255 * zeros)[long]

    # A control byte stands before the data of the token that first wants one of its bits.
    wanted_by = np.searchsorted(bit_ends, np.arange(0, len(bits), 8), side="right")
    return np.insert(body, first_bytes[wanted_by], np.packbits(bits, bitorder="little")).tobytes()


def _copies(plain, data):
    """Starts, lengths and distances of the copies, each from the last place with the same three bytes."""
    wide = data.astype(np.int64)
    keys = (wide[:-2] | wide[1:-1] << 8 | wide[2:] << 16) << 32 | np.arange(len(wide[2:]))
    keys.sort()
    places = keys & 0xFFFFFFFF
    gaps = np.diff(keys)
    distance_at = np.zeros(len(data), np.int64)
    distance_at[places[1:]] = np.where(gaps <= MAX_DISTANCE, gaps, 0)
    next_match = (distance_at > 0).tobytes().find

    copies = []
    size = len(plain)
    start = next_match(1)
    while start >= 0:
        distance = distance_at.item(start)
        end = start + 3
        while plain[end : end + 16] == plain[end - distance : end - distance + 16]:
            end += 16
        while end < size and plain[end] == plain[end - distance]:
            end += 1
        copies.append((start, end - start, distance))
        start = next_match(1, end)
    return np.array(copies, np.int64).reshape(-1, 3).T
