"""The checksummed, compressed blocks that an entry's payload is made of."""

import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ...model import DamagedDataError
from ..binary import Buffer

BLOCK_MAGIC = 0x1004FA9957FBAA33
MAX_BLOCK_SIZE = 64 << 20
MAX_CHUNKS = 65535
_CHECKSUM_SIZE = 4


@dataclass(frozen=True)
class BlockFormat:
    """How one game frames and compresses its blocks."""

    version: int
    algorithm: int
    #: The `struct` code of the chunk count and of each size.
    size_code: str
    #: Takes a chunk's stored bytes and its decoded size; raises DamagedDataError.
    decompress: Callable[[bytes, int], bytes | bytearray]

    @cached_property
    def header(self) -> struct.Struct:
        return struct.Struct("<QHB4x" + self.size_code)


class Block:
    """A block at `start` in `data`, ending by `limit`. Making one reads only its chunk table.

    `size` is its decoded length, and `end` is where the next block starts.
    """

    __slots__ = ("_chunks_at", "_data", "_format", "_sizes", "end", "size")

    def __init__(self, data: Buffer, start: int, limit: int, block_format: BlockFormat) -> None:
        header = block_format.header
        table_at = start + header.size
        if table_at > limit:
            raise DamagedDataError("the entry ends inside a block's header")
        magic, version, algorithm, count = header.unpack_from(data, start)
        if magic != BLOCK_MAGIC:
            raise DamagedDataError(f"no data block begins at byte {start}")
        if version != block_format.version or algorithm != block_format.algorithm:
            raise DamagedDataError(f"a block of version {version} and compression {algorithm} is not known")
        table = f"<{2 * count}{block_format.size_code}"
        self._chunks_at = table_at + struct.calcsize(table)
        if count > MAX_CHUNKS or self._chunks_at > limit:
            raise DamagedDataError(f"a block claims {count} chunks, which do not fit in the entry")
        self._data, self._format = data, block_format
        self._sizes = struct.unpack_from(table, data, table_at)
        self.size: int = sum(self._sizes[::2])
        self.end: int = self._chunks_at + sum(self._sizes[1::2]) + _CHECKSUM_SIZE * count
        if self.end > limit:
            raise DamagedDataError("a block's chunks run past the end of the entry")
        if self.size > MAX_BLOCK_SIZE:
            raise DamagedDataError(f"a block claims {self.size} bytes, over the limit of {MAX_BLOCK_SIZE}")

    def read(self) -> bytes:
        """The whole block, decoded."""
        return b"".join(self.decoded_chunks())

    def decoded_chunks(self) -> list[bytes]:
        if len(self._sizes) == 2:
            return [self._decode(self._chunks_at, *self._sizes)]
        return [self._decode(*chunk) for chunk in self.chunks()]

    def chunks(self) -> list[tuple[int, int, int]]:
        """Each chunk's place in the data, its decoded size and its stored size. Equal sizes mean raw."""
        chunks, at, sizes = [], self._chunks_at, self._sizes
        for first in range(0, len(sizes), 2):
            chunks.append((at, sizes[first], sizes[first + 1]))
            at += _CHECKSUM_SIZE + sizes[first + 1]
        return chunks

    def stored(self, at: int, stored_size: int) -> bytes:
        """A chunk's bytes as they are stored, if they pass their checksum."""
        stored = bytes(self._data[at + _CHECKSUM_SIZE : at + _CHECKSUM_SIZE + stored_size])
        # The engine starts Adler-32 from 0, not from the standard's 1.
        if zlib.adler32(stored, 0) != struct.unpack_from("<I", self._data, at)[0]:
            raise DamagedDataError(f"the chunk at byte {at} fails its checksum")
        return stored

    def _decode(self, at: int, size: int, stored_size: int) -> bytes:
        stored = self.stored(at, stored_size)
        if stored_size == size:
            return stored
        chunk = bytes(self._format.decompress(stored, size))
        if len(chunk) != size:
            raise DamagedDataError(f"the chunk at byte {at} decodes to {len(chunk)} bytes, not {size}")
        return chunk
