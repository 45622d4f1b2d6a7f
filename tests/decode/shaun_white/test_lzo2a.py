import json
import random

import pytest
from builders.lzo2a import compress
from hypothesis import given
from hypothesis import strategies as st

from water_import.decode.shaun_white.lzo2a import Stream
from water_import.model import DamagedDataError

EVERY_TOKEN = bytes.fromhex("04 61 62 01 63 64 B0 65 66 67 68 86 00 7A 07 01 00 03 20 00")
EVERY_TOKEN_PLAIN = b"ababcdefghcdefgh" + b"z" * 13

pieces = st.lists(st.tuples(st.binary(min_size=1, max_size=12), st.integers(1, 300)), max_size=8)
repetitive = pieces.map(lambda runs: b"".join(piece * count for piece, count in runs))


def unpack(stored, size):
    return Stream(stored, size).read(0, size)


def test_streams_packed_by_liblzo2(samples):
    vectors = json.loads((samples.parent / "formats" / "lzo2a-vectors.json").read_text())
    assert len(vectors) == 12
    for vector in vectors:
        plain = bytes.fromhex(vector["plain"])
        assert unpack(bytes.fromhex(vector["compressed"]), len(plain)) == plain, vector["name"]


def test_published_streams():
    assert unpack(EVERY_TOKEN, 29) == EVERY_TOKEN_PLAIN
    assert unpack(bytes.fromhex("1E 78 01 00 00 01 20 00"), 266) == b"x" * 266


@given(repetitive, st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), max_size=5))
def test_reads_in_any_order_give_the_plain_bytes(plain, spans):
    stream = Stream(compress(plain), len(plain))
    for start, end in (sorted(int(share * len(plain)) for share in span) for span in [*spans, (0, 1)]):
        assert stream.read(start, end) == plain[start:end]


def test_reading_the_start_leaves_the_rest_packed():
    stream = Stream(EVERY_TOKEN[:8], 29)
    assert stream.read(0, 4) == b"abab"
    for _ in range(2):
        with pytest.raises(DamagedDataError, match="cut short"):
            stream.read(0, 8)
    assert stream.read(2, 6) == b"abcd"


@pytest.mark.parametrize(
    ("stored", "size", "cause"),
    [
        (EVERY_TOKEN[:-1], 29, "cut short"),
        (EVERY_TOKEN + b"\0", 29, "follow the end"),
        (EVERY_TOKEN, 30, "29 bytes, not the 30"),
        (EVERY_TOKEN, 5, "more than the 5"),
        (bytes.fromhex("02 41 01"), 3, "before the chunk"),
        (bytes.fromhex("1E 78 00 00 01 20 00"), 11, "long LZO2A copy"),
        (bytes.fromhex("1E 78 01 00") + bytes(60_000) + bytes.fromhex("01 20 00"), 32768, "long LZO2A copy"),
    ],
    ids=range(7),
)
def test_damage_is_named(stored, size, cause):
    with pytest.raises(DamagedDataError, match=cause):
        unpack(stored, size)


def test_flipped_bytes_give_the_stated_size_or_an_error():
    chance = random.Random(1)
    plain = bytes(chance.choices(b"abc", k=400)) + bytes(600)
    packed, refused = compress(plain), 0
    for _ in range(1000):
        stored = bytearray(packed)
        stored[chance.randrange(len(stored))] = chance.randrange(256)
        try:
            assert len(unpack(bytes(stored), len(plain))) == len(plain)
        except DamagedDataError:
            refused += 1
    assert refused > 100
