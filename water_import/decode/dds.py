"""DDS files: writing a header, telling whether Blender can open one, dropping mip levels, reading pixels."""

import struct
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..model import Array, DamagedDataError
from .binary import Reader
from .block_compression import decode_pixels

#: Of a file that is read, and of bare pixels that are given a header.
MAX_SIDE = 8192
MAX_STORED_SIDE = 16384

#: Each codec's DXGI number, the side of its blocks in texels and their size in bytes.
_FORMATS = {
    "BGRA": (87, 1, 4),
    "BC1": (71, 4, 8),
    "BC2": (74, 4, 16),
    "BC3": (77, 4, 16),
    "BC4": (80, 4, 8),
    "BC5": (83, 4, 16),
    "BC7": (98, 4, 16),
    "R8": (61, 1, 1),
}
#: The block-compressed DXGI formats that are read.
_CODECS = {71: "BC1", 72: "BC1", 74: "BC2", 75: "BC2", 77: "BC3", 78: "BC3", 83: "BC5", 98: "BC7", 99: "BC7"}
_FOUR_CC = {b"DXT1": 71, b"DXT3": 74, b"DXT5": 77, b"ATI2": 83, b"BC5U": 83}
_RGBA, _BGRA = (0xFF, 0xFF00, 0xFF0000, 0xFF000000), (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
_CHANNEL_MASKS = {28: _RGBA, 29: _RGBA, 87: _BGRA, 88: (*_BGRA[:3], 0), 91: _BGRA}


@dataclass(frozen=True)
class _Layout:
    width: int
    height: int
    start: int
    codec: str
    #: For uncompressed pixels: their size in bytes and the bits of red, green, blue and alpha.
    pixel_size: int
    masks: tuple[int, ...] = ()

    def level_size(self, level: int) -> int:
        width, height = max(self.width >> level, 1), max(self.height >> level, 1)
        return level_size(self.codec, width, height) if self.codec else width * height * self.pixel_size


def level_size(codec: str, width: int, height: int) -> int:
    """The bytes of one image or mip level."""
    if not (0 < width <= MAX_STORED_SIDE and 0 < height <= MAX_STORED_SIDE):
        raise DamagedDataError(
            f"a texture claims {width} x {height} texels; the limit is {MAX_STORED_SIDE} a side"
        )
    _, side, size = _FORMATS[codec]
    return -(-width // side) * -(-height // side) * size


def dds_header(width: int, height: int, mips: int, dxgi_format: int) -> bytes:
    surface = struct.pack("<4s7I44x", b"DDS ", 124, 0x21007, height, width, 0, 0, mips)
    return surface + struct.pack("<II4s20xI16x5I", 32, 4, b"DX10", 0x401008, dxgi_format, 3, 0, 1, 0)


def dds_file(codec: str, width: int, height: int, pixels: bytes | memoryview) -> bytes:
    """The first level of `pixels` as a DDS file. Blender shows its first stored row at v = 1."""
    size = level_size(codec, width, height)
    if len(pixels) < size:
        raise DamagedDataError(f"a {width} x {height} {codec} texture needs {size} bytes, not {len(pixels)}")
    return dds_header(width, height, 1, _FORMATS[codec][0]) + pixels[:size]


def check_dds(data: bytes) -> bytes:
    """The file, if it holds a whole picture in a format that Blender opens."""
    _layout(data)
    return data


def dds_size(data: bytes) -> tuple[int, int]:
    """The width and the height of a file that has been checked."""
    height, width = struct.unpack_from("<II", data, 12)
    return width, height


def levels_above(width: int, height: int, largest: int) -> int:
    """How many of a picture's first mip levels have a side of more than `largest`."""
    return (max(width, height) // (largest + 1)).bit_length()


def capped_dds(data: bytes, largest: int) -> bytes:
    """The file without its mip levels that have a side of more than `largest`, if it holds smaller ones."""
    layout = _layout(data)
    stated = min(int.from_bytes(data[28:32], "little"), max(layout.width, layout.height).bit_length())
    ends = list(accumulate(map(layout.level_size, range(max(stated, 1))), initial=layout.start))
    levels = bisect_right(ends, len(data)) - 1
    cut = min(levels_above(layout.width, layout.height, largest), levels - 1)
    if not cut and levels == stated:
        return data
    header = bytearray(data[: layout.start])
    height, width = max(layout.height >> cut, 1), max(layout.width >> cut, 1)
    pitch = width * layout.pixel_size or layout.level_size(cut)
    struct.pack_into("<5I", header, 12, height, width, pitch, 0, levels - cut)
    return b"".join([header, memoryview(data)[ends[cut] : ends[levels]]])


def dds_pixels(data: bytes, longest: int = MAX_SIDE) -> Array:
    """A picture as RGBA bytes (rows, columns, 4), the top row first. One without alpha is opaque."""
    layout = _layout(data)
    if max(layout.width, layout.height) > longest:
        raise DamagedDataError(f"it is larger than the limit of {longest} pixels a side")
    data = data[layout.start : layout.start + layout.level_size(0)]
    if layout.codec:
        return decode_pixels(layout.codec, layout.width, layout.height, data)
    stored = np.frombuffer(data, np.uint8).reshape(layout.height, layout.width, -1)
    pixels = np.full((layout.height, layout.width, 4), 255, np.uint8)
    for channel, mask in enumerate(layout.masks):
        if mask:
            pixels[..., channel] = stored[..., _RGBA.index(mask)]
    return pixels


def _layout(data: bytes) -> _Layout:
    reader = Reader(data)
    if len(data) < 128 or reader.unpack("4sI") != (b"DDS ", 124):
        raise DamagedDataError("this is not a DDS file")
    height, width, flags, four_cc, bits, *masks, shape = reader.unpack("4xII60xI4s5I4xI12x")
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE) or shape:
        raise DamagedDataError(f"it is not one flat picture of 1 to {MAX_SIDE} pixels a side")
    dxgi_format, name = 0, f"{bits} bits a pixel"
    if flags & 0x4:
        dxgi_format = reader.unpack("I16x")[0] if four_cc == b"DX10" else _FOUR_CC.get(four_cc, 0)
        name = f"DXGI {dxgi_format}" if four_cc == b"DX10" else ascii(four_cc.decode("latin-1"))
        bits, masks = 32, list(_CHANNEL_MASKS.get(dxgi_format, (0, 0, 0, 0)))
    codec = _CODECS.get(dxgi_format, "")
    if codec or (bits in (24, 32) and all(masks[:3]) and set(masks) <= {0, *_RGBA[: bits // 8]}):
        layout = _Layout(width, height, reader.offset, codec, 0 if codec else bits // 8, tuple(masks))
    else:
        raise DamagedDataError(f"its pixel format ({name}) is not supported")
    if reader.remaining < (size := layout.level_size(0)):
        raise DamagedDataError(f"it holds {reader.remaining} of the {size} bytes of its picture")
    return layout
