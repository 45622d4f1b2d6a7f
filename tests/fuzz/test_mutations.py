"""A quick, seeded share of the fuzzing."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz import TARGETS, target
from water_import.model import WaterError

LIES = [
    b"\xff" * 4,
    b"\xff\xff\xff\x7f",
    b"\0\0\xc0\x7f",
    b"\0\0\x80\x7f",
    b"\0" * 4,
    b"../",
    b'"\n',
    b"1e999",
]


@st.composite
def mutations(draw, seeds):
    data = draw(st.sampled_from(seeds))
    random = draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        at = random.randrange(len(data) + 1)
        change = draw(st.sampled_from(LIES) | st.binary(min_size=1, max_size=2) | st.none())
        data = data[:at] if change is None else data[:at] + change + data[at + len(change) :]
    return data


@pytest.mark.parametrize("name", TARGETS)
def test_damage_ends_in_a_result_or_a_refusal(name, tmp_path):
    parser = target(name)
    seeds = parser.seeds()
    for seed in seeds:
        parser.run(seed, tmp_path)

    @given(mutations(seeds))
    def read(data):
        with suppress(WaterError):
            parser.run(data, tmp_path)

    read()
