"""The bounds-checked reader that every game's decoder uses."""

import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..model import Array, DamagedDataError, WaterError

Buffer = bytes | bytearray | memoryview | mmap.mmap


def map_file(path: Path) -> mmap.mmap:
    """Map a game file read-only. The caller closes it."""
    try:
        with path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except ValueError:
        raise DamagedDataError("the file is empty", path) from None
    except OSError as error:
        raise WaterError(f"cannot be read ({error.strerror})", path) from None


class Reader:
    """A little-endian cursor. What it returns is copied, so a mapped file can always be closed."""

    __slots__ = ("data", "end", "offset")

    def __init__(self, data: Buffer, offset: int = 0, end: int | None = None) -> None:
        self.data = data
        self.offset = offset
        self.end = len(data) if end is None else min(end, len(data))

    @property
    def remaining(self) -> int:
        return self.end - self.offset

    def skip(self, size: int) -> int:
        """Move past `size` bytes and return where they start."""
        start = self.offset
        if size < 0 or start < 0 or start + size > self.end:
            left = max(self.remaining, 0)
            raise DamagedDataError(f"needs {size} bytes, but {left} are left", place=f"byte {start}")
        self.offset = start + size
        return start

    def take(self, size: int) -> bytes:
        start = self.skip(size)
        return bytes(self.data[start : self.offset])

    def unpack(self, layout: str) -> tuple[Any, ...]:
        """Read a `struct` layout, given without a byte order."""
        layout = "<" + layout
        return struct.unpack_from(layout, self.data, self.skip(struct.calcsize(layout)))

    def array(self, dtype: DTypeLike, count: int) -> Array:
        item = np.dtype(dtype)
        return np.frombuffer(self.take(item.itemsize * count), item)

    def u8(self) -> int:
        return self.data[self.skip(1)]

    def u16(self) -> int:
        return self.unpack("H")[0]

    def u32(self) -> int:
        return self.unpack("I")[0]

    def i32(self) -> int:
        return self.unpack("i")[0]
