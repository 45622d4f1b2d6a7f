"""The objects in one version 26 forge, each read without unpacking its neighbours."""

import struct
from bisect import bisect_right
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ...model import Array, DamagedDataError, Report
from ..anvil import SHAUN_WHITE_VERSION, Block, BlockFormat, Forge
from ..binary import Reader
from .lockstep import unpack_starts
from .lzo2a import Stream

#: A level has about 400 entries and 50,000 objects.
MAX_ENTRIES = 20_000
MAX_OBJECTS = 1_000_000
MAX_NAME = 1024
CHANGED = "changed while it was being read; import again"

_BLOCKS = BlockFormat(1, 2, "H", lambda stored, size: Stream(stored, size).read(0, size))
_HEADER = struct.Struct("<III")
_CHUNKS_KEPT = 256
_BYTES_PER_STEP = 1 << 18

_Result = TypeVar("_Result")
#: Long work. It yields the share done, or None where it cannot tell.
Work = Generator[float | None, None, _Result]


def share_of(work: Work[_Result], start: float, end: float) -> Work[_Result]:
    """Some work as the part of longer work that runs from the share `start` to `end`."""
    while True:
        try:
            share = next(work)
        except StopIteration as done:
            return done.value
        yield None if share is None else start + share * (end - start)


class _Entry:
    """The block that holds an entry's objects."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.chunks = block.chunks()
        self.starts = [0, *accumulate(size for _, size, _ in self.chunks)]

    def chunk_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1


class Archive:
    """Opening reads only the forge's tables. Run `list_objects` before asking for any."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._chunk = lru_cache(_CHUNKS_KEPT)(self._open_chunk)
        #: By their places, the chunks that the last `read_ahead` began.
        self._ahead: dict[int, Stream] = {}
        self.forge = Forge(path, SHAUN_WHITE_VERSION)
        if self.forge.count > MAX_ENTRIES:
            self.close()
            raise DamagedDataError(f"claims {self.forge.count} entries; the limit is {MAX_ENTRIES}", path)
        self.entry_names = [self.forge.name(row) for row in range(self.forge.count)]
        self.cells = {row for row, name in enumerate(self.entry_names) if name.endswith("_DataBlock")}
        #: One row per object: its id, its entry's row, its offset in that entry and its size.
        self.table: Array = np.zeros((0, 4), np.int64)
        self.listed = False
        #: The entries that could not be listed.
        self.faults: list[DamagedDataError] = []
        #: Where each chunk of objects lies that was unpacked, wholly or in part.
        self.unpacked: set[int] = set()
        self._entries: dict[int, _Entry] = {}
        self._by_id = self._sorted_ids = self.table[:, 0]

    def list_objects(self) -> Work[None]:
        """Read every entry's directory."""
        if self.listed:
            return
        tables, faults, count, stored = [self.table], [], 0, 0
        for row, name in enumerate(self.entry_names):
            yield None
            if name == "GlobalMetaFile":
                continue
            try:
                tables.append(self._directory(row))
                count += len(tables[-1])
                stored += self._entries[row].block.end - self.forge.span(row)[0]
            except DamagedDataError as error:
                faults.append(DamagedDataError(error.cause, self.path, self.forge.place(row)))
            if count > MAX_OBJECTS:
                raise DamagedDataError(f"lists more objects than the limit of {MAX_OBJECTS}", self.path)
            if stored > len(self.forge.data):
                raise DamagedDataError("its table lists the same bytes over and over", self.path)
        self.table, self.faults, self.listed = np.concatenate(tables), faults, True
        self._by_id = np.argsort(self.table[:, 0], kind="stable")
        self._sorted_ids = self.table[self._by_id, 0]

    def blocks(self, row: int) -> tuple[Block, Block]:
        """An entry's directory and its objects."""
        start, end = self.forge.span(row)
        directory = Block(self.forge.data, start, end, _BLOCKS)
        return directory, Block(self.forge.data, directory.end, end, _BLOCKS)

    def _directory(self, row: int) -> Array:
        directory, objects = self.blocks(row)
        if directory.size > 2 + 8 * 0xFFFF:
            raise DamagedDataError(f"its directory claims {directory.size} bytes")
        reader = Reader(directory.read())
        ids, sizes = reader.array("<u4", 2 * reader.u16()).astype(np.int64).reshape(-1, 2).T
        if reader.remaining or sizes.sum() != objects.size:
            raise DamagedDataError(f"its directory does not account for its {objects.size} bytes of objects")
        self._entries[row] = _Entry(objects)
        return np.column_stack([ids, np.full_like(ids, row), np.cumsum(sizes) - sizes, sizes])

    @property
    def digest(self) -> str:
        """A digest that changes with the place or the size of any entry or object."""
        return sha256(self.forge.index.tobytes() + self.table.tobytes()).hexdigest()

    def object(self, number: int) -> "Stored":
        if number >= len(self.table):
            raise DamagedDataError(CHANGED, self.path)
        return Stored(self, number, *self.table[number].tolist())

    def copies(self, object_id: int) -> list["Stored"]:
        """Every object of this id, in table order."""
        first, last = self._sorted_ids.searchsorted((object_id, object_id + 1)).tolist()
        return [self.object(number) for number in self._by_id[first:last].tolist()]

    def first_chunks(self) -> Array:
        """For each object, a number that it shares with those that begin in the same chunk."""
        rows, offsets = self.table[:, 1], self.table[:, 2]
        starts = [(row << 32) + np.array(entry.starts) for row, entry in sorted(self._entries.items())]
        return np.searchsorted(np.concatenate([[0], *starts]), (rows << 32) + offsets, side="right")

    def chunk_ends(self, row: int, start: int, size: int) -> list[tuple[int, int]]:
        """For `read_ahead`: the last of these bytes in each chunk that holds some."""
        entry, last = self._entries[row], start + size - 1
        borders = entry.starts[entry.chunk_at(start) + 1 : entry.chunk_at(last) + 1]
        return [*((row, border - 1) for border in borders), (row, last)]

    def read_ahead(self, places: Iterable[tuple[int, int]]) -> Work[None]:
        """Unpack many chunks together, each up to an entry's row and an offset, for the reads to come."""
        chunks, self._ahead = {}, {}
        for row, offset in places:
            entry = self._entries[row]
            number = entry.chunk_at(offset)
            for at, size, stored_size in entry.chunks[number : number + 1]:
                # Damage is reported when it is read.
                with suppress(DamagedDataError):
                    if size != stored_size:
                        goal = offset - entry.starts[number] + _HEADER.size
                        chunks[at] = entry.block.stored(at, stored_size), size, goal
        self.unpacked.update(chunks)
        self._ahead = dict(zip(chunks, (yield from unpack_starts(list(chunks.values()))), strict=True))

    def read(self, row: int, start: int, end: int) -> bytes:
        """Bytes of an entry's objects. Only the chunks they touch are unpacked, and only that far."""
        entry, parts = self._entries[row], []
        try:
            while start < end:
                number = entry.chunk_at(start)
                base, stop = entry.starts[number], min(end, entry.starts[number + 1])
                chunk = self._chunk(entry.block, *entry.chunks[number])
                first, last = start - base, stop - base
                parts.append(chunk[first:last] if isinstance(chunk, bytes) else chunk.read(first, last))
                start = stop
        except DamagedDataError as error:
            raise DamagedDataError(error.cause, self.path, self.forge.place(row)) from None
        return b"".join(parts)

    def _open_chunk(self, block: Block, at: int, size: int, stored_size: int) -> Stream | bytes:
        if at in self._ahead:
            return self._ahead.pop(at)
        stored = block.stored(at, stored_size)
        self.unpacked.add(at)
        return stored if stored_size == size else Stream(stored, size)

    def close(self) -> None:
        self._chunk.cache_clear()
        self._ahead.clear()
        self.forge.close()


class Stored(NamedTuple):
    """One copy of an object."""

    archive: Archive
    number: int
    id: int
    row: int
    offset: int
    size: int

    def read(self, start: int, size: int) -> bytes:
        if start < 0 or start + size > self.size:
            raise DamagedDataError(f"needs bytes {start} to {start + size} of an object of {self.size}")
        return self.archive.read(self.row, self.offset + start, self.offset + start + size)

    def class_id(self) -> int:
        return int.from_bytes(self.read(0, 4), "little")

    def open(self, held: bytes = b"") -> "Record":
        """Read the object's header. `held` is the object's first bytes, if those have been read already."""
        class_id, body_size, name_size = _HEADER.unpack(self.read_unless(held, 0, _HEADER.size))
        start = _HEADER.size + name_size + 1
        if name_size > MAX_NAME or start + body_size != self.size:
            raise DamagedDataError(
                f"claims a name of {name_size} bytes and a body of {body_size}, in {self.size} bytes"
            )
        name = self.read_unless(held, _HEADER.size, name_size).partition(b"\0")[0].decode(errors="replace")
        return Record(self, class_id, name or f"{self.id:08X}", start, body_size, held)

    def read_unless(self, held: bytes, start: int, size: int) -> bytes:
        return held[start : start + size] if start + size <= len(held) else self.read(start, size)

    @property
    def place(self) -> str:
        return f"{self.archive.entry_names[self.row]}, object {self.id:08X}"

    def skip(self, error: DamagedDataError, report: Report) -> None:
        # A bad chunk names its own place, and so is reported once for all the objects in it.
        report.skip(error, self.archive.path, "" if error.file else self.place)


@dataclass(frozen=True)
class Record:
    """An object whose header has been read. Offsets count from the start of its body."""

    stored: Stored
    class_id: int
    name: str
    start: int
    size: int
    held: bytes

    def read(self, start: int, size: int) -> bytes:
        if start < 0 or start + size > self.size:
            raise DamagedDataError(f"{self.name} needs bytes {start} to {start + size} of its {self.size}")
        return self.stored.read_unless(self.held, self.start + start, size)

    def fetch(self, start: int, size: int) -> Work[bytes]:
        """`read`, for what may be large."""
        parts = []
        for at in range(start, start + size, _BYTES_PER_STEP):
            parts.append(self.read(at, min(_BYTES_PER_STEP, start + size - at)))
            yield None
        return b"".join(parts)
