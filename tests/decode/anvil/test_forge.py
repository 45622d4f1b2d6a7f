import struct
import zlib

import pytest
from builders.anvil import Resource, block, framed, write_forge
from hypothesis import given
from hypothesis import strategies as st

from water_import.decode.anvil import (
    Block,
    BlockFormat,
    Forge,
    class_id,
    dds_file,
    forge_version,
    forges_beside,
)
from water_import.model import DamagedDataError

DEFLATE = BlockFormat(2, 5, "I", lambda stored, size: zlib.decompress(stored))


@pytest.fixture
def path(tmp_path):
    return write_forge(tmp_path / "Test.forge", [Resource(2**63 + 1, "Mesh", "Stand_LOD0", b"body")])


def patched(path, at, layout, value):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, at, value)
    path.write_bytes(data)
    return path


def read_block(data):
    return Block(data, 0, len(data), DEFLATE).read()


def test_class_ids_are_the_published_ones():
    assert (class_id("Mesh"), class_id("Contrast Vertex")) == (0x415D9568, 0xEC384563)


def test_rows_pair_by_position_and_ids_stay_exact(path):
    with Forge(path, 27) as forge:
        assert [forge.name(row) for row in range(forge.count)] == [
            "GlobalMetaFile",
            "Stand_LOD0",
            "PrefetchingFileInfos",
        ]
        assert forge.index["id"][:2].tolist() == [16, 2**63 + 1]
        assert forge.types.tolist() == [0, 0x415D9568, 0]
        assert not forge.is_cut_off
    assert forge.data.closed


def test_offsets_beyond_four_gibibytes(tmp_path):
    resource = Resource(5, "Mesh", "Far", b"body")
    with Forge(write_forge(tmp_path / "Far.forge", [resource], gap=5 << 30), 27) as forge:
        start, end = forge.span(1)
        assert start > 5 << 30
        assert forge.data[start:end] == resource.stored()


def test_forges_are_found_in_any_letter_case(path):
    other = path.rename(path.with_name("DATAPC.FORGE"))
    path.with_name("notes.txt").touch()
    assert forges_beside(other) == forges_beside(other.parent) == {"datapc.forge": other}
    assert (forge_version(other), forge_version(path.with_name("notes.txt"))) == (27, None)


@pytest.mark.parametrize(
    ("at", "layout", "value", "message"),
    [
        (0, "<B", 0, "not a forge"),
        (9, "<i", 29, "version 29"),
        (13, "<q", 1 << 40, "cut off"),
        (1050, "<i", 2**31 - 1, "claim 2147483647"),
        (1082, "<i", 2, "chain of file sets"),
        (1110, "<q", 9000, "chain of file sets"),
        (1126, "<q", -5, "cut off"),
    ],
)
def test_bad_headers_are_named(path, at, layout, value, message):
    with pytest.raises(DamagedDataError, match=f"Test.forge.*{message}"):
        Forge(patched(path, at, layout, value), 27)


@pytest.mark.parametrize(
    ("size", "message"), [(0, "empty"), (5, "cut off"), (1100, "cut off"), (1500, "cut off")]
)
def test_a_short_file_is_named(path, size, message):
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(DamagedDataError, match=f"Test.forge.*{message}"):
        Forge(path, 27)


def test_the_checksum_starts_from_zero():
    stored = framed([(3, b"abc")])
    assert stored[-7:-3] == (0x024A0126).to_bytes(4, "little")
    assert read_block(stored) == b"abc"
    with pytest.raises(DamagedDataError, match="checksum"):
        read_block(stored[:-7] + (0x024D0127).to_bytes(4, "little") + b"abc")


@given(st.lists(st.one_of(st.binary(min_size=1, max_size=64), st.just(bytes(64))), min_size=1, max_size=6))
def test_raw_and_compressed_chunks_join(parts):
    data = b"".join(parts)
    stored = block(data, 64, zlib.compress)
    assert read_block(stored) == data
    assert Block(stored + b"next", 0, len(stored) + 4, DEFLATE).end == len(stored)


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (framed([(3, b"abc")], algorithm=0), "compression 0"),
        (framed([(2**30, b"abc")]), "over the limit"),
        (framed([(50, zlib.compress(bytes(49)))]), "49 bytes, not 50"),
        (framed([(3, b"abc")])[:-1], "past the end"),
        (framed([(3, b"abc")])[:15] + b"\xff" * 16, "chunks"),
        (bytes(40), "no data block"),
    ],
)
def test_bad_blocks_are_named(stored, message):
    with pytest.raises(DamagedDataError, match=message):
        read_block(stored)


def test_a_dds_file_holds_the_first_level_only():
    file = dds_file("BC7", 6, 3, bytes(range(64)))
    assert file[148:] == bytes(range(32))
    assert struct.unpack_from("<2I", file, 12) + struct.unpack_from("<I", file, 128) == (3, 6, 98)
    with pytest.raises(DamagedDataError, match="needs 32 bytes"):
        dds_file("BC7", 6, 3, bytes(31))
