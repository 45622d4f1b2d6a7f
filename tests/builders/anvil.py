"""Write version 27 forges."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np
import zstandard

CHUNK_SIZE = 262_144
BLOCK_MAGIC = bytes.fromhex("33AAFB5799FA0410")

_INDEX_ROW = np.dtype([("offset", "<i8"), ("id", "<u8"), ("size", "<i4")])
_NAME_ROW = np.dtype(
    {
        "names": ["size", "hash", "type", "name"],
        "formats": ["<i4", "<u8", "<u4", "S128"],
        "offsets": [0, 4, 16, 44],
        "itemsize": 192,
    }
)
_compress = zstandard.ZstdCompressor(level=3).compress


def crc(name):
    return zlib.crc32(name.encode())


def framed(chunks, algorithm=5):
    """A block of chunks, each given as its decoded size and its stored bytes."""
    head = BLOCK_MAGIC + struct.pack("<HBHHI", 2, algorithm, 0, 32772, len(chunks))
    table = b"".join(struct.pack("<II", size, len(stored)) for size, stored in chunks)
    return (
        head + table + b"".join(struct.pack("<I", zlib.adler32(stored, 0)) + stored for _, stored in chunks)
    )


def block(data, chunk_size=CHUNK_SIZE, compress=_compress):
    """Chunks that compression does not shorten are stored raw."""
    pieces = [data[start : start + chunk_size] for start in range(0, len(data), chunk_size)]
    return framed([(len(piece), min(piece, compress(piece), key=len)) for piece in pieces])


@dataclass
class Resource:
    id: int
    type: str
    name: str
    body: bytes
    #: Stored in place of the blocks that the body would give.
    payload: bytes | None = None

    def record(self, after_name=b"\0"):
        name, kind = self.name.encode(), crc(self.type)
        head = struct.pack("<III", kind, 12 + len(self.body), len(name)) + name + after_name
        return head + struct.pack("<QI", self.id, kind) + self.body

    def stored(self, **how):
        return block(bytes(range(16))) + block(self.record(), **how) if self.payload is None else self.payload


def write_forge(path, resources, fillers=0, gap=0, **how):
    """`fillers` entries of other things lie among the resources. `gap` is a hole before the payloads."""
    count = len(resources) + fillers + 2
    random = np.random.default_rng(count)
    index, names = np.zeros(count + 1, _INDEX_ROW), np.zeros(count + 1, _NAME_ROW)
    index_at = 1142
    names_at = index_at + index.nbytes
    tables_end = names_at + names.nbytes

    # Fillers and the two meta entries all point at bytes that are no blocks, so that reading one fails.
    junk = b"not a block " * 8
    index["offset"], index["size"] = tables_end, len(junk)
    index["id"] = 3_000_000_000_000 + random.permutation(count + 1) * 7919 + count * 10_000_000
    kinds = np.arange(count + 1) % 4
    names["type"] = np.array([crc("Entity"), crc("Entity"), crc("Mesh"), crc("Animation")])[kinds]
    names["name"] = np.array([b"MAD_VEG_Pine_A", b"MAD_PRP_Rock_B", b"MAD_PRP_Rock_B_LOD0", b"Cell"], "S16")[
        kinds
    ]
    index["id"][0] = 16
    names["type"][[0, count - 1]] = 0
    names["name"][[0, count - 1]] = b"GlobalMetaFile", b"PrefetchingFileInfos"

    payloads = [resource.stored(**how) for resource in resources]
    rows = 1 + np.sort(random.choice(count - 2, len(resources), replace=False))
    sizes = np.array([len(payload) for payload in payloads], np.int64)
    index["offset"][rows] = tables_end + len(junk) + gap + sizes.cumsum() - sizes
    index["size"][rows] = sizes
    index["id"][rows] = np.array([resource.id for resource in resources], np.uint64)
    names["type"][rows] = [crc(resource.type) for resource in resources]
    names["name"][rows] = [resource.name.encode() for resource in resources]
    names["size"] = index["size"]
    # The name row's number is no id. Here it is the next row's, to mislead a reader that takes it for one.
    names["hash"] = np.roll(index["id"], -1)

    with path.open("wb") as file:
        file.write(struct.pack("<9siQqi", b"scimitar", 27, 1050, 16, 1).ljust(1050, b"\0"))
        file.write(struct.pack("<5iqiiq", count, 2, 0, 0, 0, -1, count + 1, 1, 1094))
        file.write(struct.pack("<iiqqiiqq", count, 2, index_at, -1, 0, count, names_at, tables_end))
        index.tofile(file)
        names.tofile(file)
        file.write(junk)
        file.seek(gap, 1)
        file.writelines(payloads)
    return path
