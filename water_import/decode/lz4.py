"""LZ4: frames, as Skyrim Special Edition's archives hold them, and bare blocks.

The `lz4` package is twenty times as fast, but the repository's own zip has to work without it. Our decoder
also takes over whatever the package refuses, since it can name the cause.
"""

from contextlib import suppress

from ..model import DamagedDataError
from .binary import Reader

try:
    import lz4.block
    import lz4.frame

    HAS_PACKAGE = True
except ImportError:
    HAS_PACKAGE = False

_MAGIC = b"\x04\x22\x4d\x18"
_STORED = 0x80000000


def unpack_frame(packed: bytes, size: int) -> bytes:
    """Unpack a frame that must give exactly `size` bytes."""
    if HAS_PACKAGE:
        with suppress(RuntimeError):
            unpacker = lz4.frame.LZ4FrameDecompressor()
            if len(data := unpacker.decompress(packed, max_length=size + 1)) == size and unpacker.eof:
                return data
    reader = Reader(packed)
    if reader.take(4) != _MAGIC:
        raise DamagedDataError("its compressed data is not an LZ4 frame")
    flags = reader.u8()
    reader.skip(2 + (8 if flags & 0x08 else 0) + (4 if flags & 0x01 else 0))
    output = bytearray()
    while (length := reader.u32()) and len(output) <= size:
        block = reader.take(length & ~_STORED)
        if length & _STORED:
            output += block
        else:
            _append_block(block, output, size)
        reader.skip(4 if flags & 0x10 else 0)
    return _whole(output, size)


def unpack_block(packed: bytes, size: int) -> bytes:
    """Unpack a block without a frame, which must give exactly `size` bytes."""
    if HAS_PACKAGE:
        with suppress(lz4.block.LZ4BlockError):
            if len(data := lz4.block.decompress(packed, uncompressed_size=size)) == size:
                return data
    output = bytearray()
    _append_block(packed, output, size)
    return _whole(output, size)


def _whole(output: bytearray, size: int) -> bytes:
    if len(output) != size:
        raise DamagedDataError(f"its compressed data does not unpack to the stated {size} bytes")
    return bytes(output)


def _append_block(block: bytes, output: bytearray, size: int) -> None:
    try:
        _append_sequences(block, output, size)
    except IndexError:
        raise DamagedDataError("an LZ4 block is cut short") from None


def _append_sequences(block: bytes, output: bytearray, size: int) -> None:
    at = 0
    while True:
        token = block[at]
        at += 1
        literals, length = token >> 4, token & 15
        if literals == 15:
            literals, at = _extended(block, at)
        output += block[at : at + literals]
        at += literals
        if at == len(block):
            return
        distance = block[at] | block[at + 1] << 8
        at += 2
        if length == 15:
            length, at = _extended(block, at)
        length += 4
        start = len(output) - distance
        if start < 0 or not distance or len(output) + length > size:
            raise DamagedDataError("an LZ4 match reaches outside the data")
        if length <= distance:
            output += output[start : start + length]
        else:
            output += (output[start:] * (length // distance + 1))[:length]


def _extended(block: bytes, at: int) -> tuple[int, int]:
    length = 15
    while block[at] == 255:
        length += 255
        at += 1
    return length + block[at], at + 1
