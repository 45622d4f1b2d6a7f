"""The container of a plugin: groups, records and their fields."""

import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...model import Array, DamagedDataError, Report
from ..binary import map_file

HEADER_SIZE = 24
DELETED = 0x20
DISABLED = 0x800
IGNORED = 0x1000
PARTIAL = 0x4000
COMPRESSED = 0x40000

MAX_RECORD_SIZE = 64 << 20
#: Past this size a record may unpack to no more than `_MAX_RATIO` times what it takes in the file.
_ALWAYS_UNPACKED = 64 << 10
_MAX_RATIO = 100
#: A mapping holds a file handle, and a load order can have more small plugins than a process has handles.
_SMALLEST_MAPPED = 256 << 10
#: With fewer groups left than this, a plain loop hops faster than array steps do.
_FEWEST_IN_STEP = 48

_HEADER = struct.Struct("<4sIII")
_TAG_AND_SIZE = struct.Struct("<4sI")
_FIELD = struct.Struct("<4sH")

#: Tag; a record's flags or a group's label; a record's form id or a group's type; header offset; end.
Entry = tuple[bytes, int, int, int, int]
Fields = dict[bytes, bytes]


def tag_number(tag: bytes) -> int:
    return int.from_bytes(tag, "little")


def text(field: bytes, codec: str = "cp1252") -> str:
    return field.partition(b"\0")[0].decode(codec, "replace")


def numbers(fields: Fields, tag: bytes, layout: str, default: tuple = ()) -> tuple:
    """The leading values of a field, or `default` if the record lacks it."""
    field = fields.get(tag)
    if not field:
        return default
    try:
        return struct.unpack_from(layout, field)
    except struct.error:
        needed = struct.calcsize(layout)
        raise DamagedDataError(f"its {tag.decode()} holds {len(field)} bytes of {needed}") from None


def inflate(packed: bytes, size: int) -> bytes:
    """Unpack a zlib stream that must give exactly `size` bytes."""
    stream = zlib.decompressobj()
    try:
        data = stream.decompress(packed, size + 1)
    except zlib.error as error:
        raise DamagedDataError(f"its compressed data is damaged ({error})") from None
    if len(data) != size:
        raise DamagedDataError(f"its compressed data does not unpack to the stated {size} bytes")
    return data


def split_fields(data: bytes, most: int, last: bytes = b"") -> list[tuple[bytes, bytes]]:
    """A record's fields in order, up to the first one tagged `last`."""
    fields = []
    offset, end, unpack = 0, len(data), _FIELD.unpack_from
    try:
        for _ in range(most):
            if offset >= end:
                break
            tag, size = unpack(data, offset)
            if tag == b"XXXX":
                size, tag = struct.unpack_from("<I4s", data, offset + 6)
                offset += 10
            offset += 6 + size
            fields.append((tag, data[offset - size : offset]))
            if tag == last:
                break
        else:
            raise DamagedDataError(f"it holds more than {most} fields")
    except struct.error:
        raise DamagedDataError("it ends inside a field's header") from None
    if offset > end:
        raise DamagedDataError(f"its {text(tag)!a} field runs past its end")
    return fields


class RecordFile:
    """A plugin's bytes. Damage to the structure is reported, and the reading goes on after it."""

    def __init__(self, path: Path, report: Report) -> None:
        self.path = path
        self.report = report
        mapped = map_file(path)
        self.data: bytes | mmap.mmap = mapped
        if len(mapped) < _SMALLEST_MAPPED:
            with mapped:
                self.data = mapped[:]
        # A 32-bit number at every byte. Nothing else may hold this view, or the file could not be closed.
        self._words: Array = np.ndarray((max(len(self.data) - 3, 0),), "<u4", self.data, strides=(1,))

    def close(self) -> None:
        self._words = np.zeros(0, "<u4")
        if isinstance(self.data, mmap.mmap):
            self.data.close()
        self.data = b""

    def words(self, offsets: Array) -> Array:
        return self._words[offsets].astype(np.int64)

    def header(self, offset: int) -> tuple[bytes, int, int, int]:
        """A record's tag, data size, flags and form id."""
        return _HEADER.unpack_from(self.data, offset)

    def skip(self, error: DamagedDataError, offset: int) -> None:
        tag, _, _, form = self.header(offset)
        self.report.skip(error, self.path, f"{text(tag)} {form:08X} at byte {offset}")

    def entries(self, offset: int, end: int) -> Iterator[Entry]:
        """The records and groups that lie side by side in a range, less the records flagged Ignored."""
        data, unpack = self.data, _HEADER.unpack_from
        while offset + HEADER_SIZE <= end:
            tag, size, flags, form = unpack(data, offset)
            if tag == b"GRUP":
                if size < HEADER_SIZE:
                    break
                if offset + size > end:
                    self._report_break(offset, "a group is cut short")
                    size = end - offset
                yield tag, flags, form, offset, offset + size
                offset += size
            else:
                following = offset + HEADER_SIZE + size
                if following > end or not tag.isupper():
                    break
                if not flags & IGNORED:
                    yield tag, flags, form, offset, following
                offset = following
        if offset != end:
            self._report_break(offset)

    def groups(self, offset: int, end: int, group_type: int) -> Iterator[tuple[int, int, int]]:
        """The label and the range of the contents of each group of one type in a range."""
        for tag, label, found_type, start, stop in self.entries(offset, end):
            if tag == b"GRUP" and found_type == group_type:
                yield label, start + HEADER_SIZE, stop

    def payload(self, offset: int) -> bytes:
        _, stored, flags, _ = _HEADER.unpack_from(self.data, offset)
        start = offset + HEADER_SIZE
        if stored > MAX_RECORD_SIZE:
            raise DamagedDataError(f"it takes {stored} bytes, past the limit for a record")
        if not (flags & COMPRESSED and stored):
            return self.data[start : start + stored]
        size = int.from_bytes(self.data[start : start + 4], "little")
        if size > _ALWAYS_UNPACKED and size > min(stored * _MAX_RATIO, MAX_RECORD_SIZE):
            raise DamagedDataError(f"it claims to unpack from {stored} to {size} bytes, past the limit")
        return inflate(self.data[start + 4 : start + stored], size)

    def field_list(self, offset: int, last: bytes = b"") -> list[tuple[bytes, bytes]]:
        # Tying the count to the stored size keeps the work in proportion to the file.
        return split_fields(self.payload(offset), 256 + _TAG_AND_SIZE.unpack_from(self.data, offset)[1], last)

    def fields(self, offset: int) -> Fields:
        return dict(self.field_list(offset))

    def records_within(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """The offset of every record at any depth in the ranges, and the index of its range.

        All ranges are hopped at once, one array step for each record of the longest.
        """
        offsets, owners = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        at, ranges = starts, np.arange(len(starts))
        while len(at) >= _FEWEST_IN_STEP:
            room = ends - at - HEADER_SIZE
            self._report_breaks(at[(room < 0) & (at != ends)])
            at, ends, ranges, room = (array[room >= 0] for array in (at, ends, ranges, room))
            is_record = self._words[at] != tag_number(b"GRUP")
            sizes = self._words[at + 4] * is_record
            fits = (sizes <= room) & (self._words[at] != 0)
            self._report_breaks(at[~fits])
            offsets.append(at[is_record & fits])
            owners.append(ranges[is_record & fits])
            at = np.where(fits, at + sizes + HEADER_SIZE, ends)
        rest = [self._hop(start, end) for start, end in zip(at.tolist(), ends.tolist(), strict=True)]
        offsets.append(np.array([offset for found in rest for offset in found], np.int64))
        owners.append(np.repeat(ranges, [len(found) for found in rest]) if rest else ranges)
        return np.concatenate(offsets), np.concatenate(owners)

    def _hop(self, offset: int, end: int) -> list[int]:
        found = []
        data, unpack, last = self.data, _TAG_AND_SIZE.unpack_from, end - HEADER_SIZE
        while offset <= last:
            tag, size = unpack(data, offset)
            if tag != b"GRUP":
                if offset + size > last or tag == b"\0\0\0\0":
                    break
                found.append(offset)
                offset += size
            offset += HEADER_SIZE
        if offset != end:
            self._report_break(offset)
        return found

    def leading_words(self, records: Array, tag: bytes, count: int = 1) -> Array:
        """The first 32-bit words of one field in each of many records; zeros where it is absent."""
        found = np.zeros((len(records), count), np.uint32)
        unusual = self._words[records + 8] & COMPRESSED != 0
        at = records + HEADER_SIZE
        ends = at + self._words[records + 4]
        pending = np.flatnonzero(~unusual)
        # A field that lies deep in its record is left to the plain reader below.
        for _ in range(16):
            pending = pending[at[pending] + 6 + 4 * count <= ends[pending]]
            if not len(pending):
                break
            here = at[pending]
            tags, sizes = self._words[here], self._words[here + 2] >> 16
            matches = (tags == tag_number(tag)) & (sizes >= 4 * count)
            found[pending[matches]] = self._words[here[matches, None] + 6 + 4 * np.arange(count)]
            oversized = tags == tag_number(b"XXXX")
            unusual[pending[oversized]] = True
            at[pending] = here + 6 + sizes
            pending = pending[~matches & ~oversized]
        unusual[pending] = True
        for index in np.flatnonzero(unusual).tolist():
            try:
                fields = dict(self.field_list(int(records[index]), last=tag))
                found[index] = numbers(fields, tag, f"<{count}I", (0,))
            except DamagedDataError as error:
                self.skip(error, int(records[index]))
        return found

    def _report_breaks(self, offsets: Array) -> None:
        for offset in offsets.tolist():
            self._report_break(offset)

    def _report_break(self, offset: int, cause: str = "") -> None:
        cause = cause or "a header is damaged or cut short, so the rest of its group is left out"
        self.report.skip(DamagedDataError(cause), self.path, f"byte {offset}")
