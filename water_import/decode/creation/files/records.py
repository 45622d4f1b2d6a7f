"""The container of a plugin: groups, records and their fields."""

import mmap
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from ....model import Array, DamagedDataError, Report, WaterError
from ....model.text import one_line
from ...binary import map_file

HEADER_SIZE = 24
DELETED = 0x20
DISABLED = 0x800
IGNORED = 0x1000
PARTIAL = 0x4000
COMPRESSED = 0x40000

MAX_RECORD_SIZE = 64 << 20
#: Past this size a record may unpack to no more than `_MAX_RATIO` times what it takes in the file.
_ALWAYS_UNPACKED = 16 << 10
_MAX_RATIO = 100
#: A mapping holds a file handle, and a load order can have more small plugins than a process has handles.
_SMALLEST_MAPPED = 256 << 10
#: With fewer groups left than this, a plain loop hops faster than array steps do.
_FEWEST_IN_STEP = 48
_BYTES_A_SEARCH = 1 << 20

MOST_FIELDS = 256
MAX_DAMAGED = 5000
#: Longer names and paths are cut.
MAX_TEXT = 512

#: The parts of a record's first 34 bytes that tell most references apart.
START = np.dtype(
    {
        "names": ["tag", "size", "flags", "form", "field", "word"],
        "formats": ["<u4"] * 6,
        "offsets": [0, 4, 8, 12, 24, 30],
    }
)

_HEADER = struct.Struct("<4sIII")
_TAG_AND_SIZE = struct.Struct("<4sI")
_FIELD = struct.Struct("<4sH")

#: Tag; a record's flags or a group's label; a record's form id or a group's type; header offset; end.
Entry = tuple[bytes, int, int, int, int]
Fields = dict[bytes, bytes]


_GROUP = int.from_bytes(b"GRUP", "little")


def tag_number(tag: bytes) -> int:
    return int.from_bytes(tag, "little")


def text(field: bytes, codec: str = "cp1252") -> str:
    return field[:MAX_TEXT].partition(b"\0")[0].decode(codec, "replace")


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


def sliding(data: bytes | mmap.mmap, dtype: str) -> Array:
    """A view with one item beginning at every byte."""
    return np.ndarray((max(len(data) - np.dtype(dtype).itemsize + 1, 0),), dtype, data, strides=(1,))


def field_headers(words: Array, at: Array) -> tuple[Array, Array, Array]:
    """The tag, the size and the start of the data of the fields that begin at these bytes."""
    tags, sizes, at = words[at], words[at + 2] >> 16, at + 6
    oversized = tags == tag_number(b"XXXX")
    if oversized.any():
        sizes[oversized], tags[oversized] = words[at[oversized]], words[at[oversized] + 4]
        at[oversized] += 10
    return tags, sizes, at


def locate_fields(
    words: Array, starts: Array, ends: Array, tags: Sequence[bytes], first_only: bool
) -> tuple[dict[bytes, Array], Array]:
    """For each tag the start and the size (2, records) of that field, and which records are broken.

    All records are walked at once. With `first_only`, each is left at the first field that is wanted.
    """
    places = {tag: np.zeros((2, len(starts)), np.int64) for tag in tags}
    broken = np.zeros(len(starts), bool)
    rows = np.flatnonzero(starts < ends)
    at, ends = starts[rows], ends[rows]
    for _ in range(MOST_FIELDS):
        if not len(rows):
            break
        found, sizes, at = field_headers(words, at)
        going_on = at + sizes < ends
        broken[rows[at + sizes > ends]] = True
        for tag, place in places.items():
            hits = found == tag_number(tag)
            place[:, rows[hits]] = at[hits], sizes[hits]
            going_on &= ~(hits & first_only)
        rows, at, ends = rows[going_on], (at + sizes)[going_on], ends[going_on]
    broken[rows] = True
    for place in places.values():
        place[:, broken] = 0
    return places, broken


class RecordFile:
    """A plugin's bytes. Damage to the structure is reported, and the reading goes on after it."""

    def __init__(self, path: Path, report: Report) -> None:
        self.path = path
        self.report = report
        self._damaged: set[int] = set()
        mapped = map_file(path)
        self.data: bytes | mmap.mmap = mapped
        if len(mapped) < _SMALLEST_MAPPED:
            with mapped:
                self.data = mapped[:]
        self._words = sliding(self.data, "<u4")

    def close(self) -> None:
        self._words = np.zeros(0, "<u4")
        if isinstance(self.data, mmap.mmap):
            # An interrupted read can leave a view in its traceback; the mapping then goes when that does.
            with suppress(BufferError):
                self.data.close()
        self.data = b""

    def starts_of(self, records: Array) -> Array:
        """Each record's first bytes, to be viewed as `START`."""
        last = len(self.data) - START.itemsize
        starts = sliding(self.data, f"V{START.itemsize}")[np.minimum(records, last)]
        for row in (records > last).nonzero()[0].tolist():
            starts[row] = self.data[records[row] :].ljust(START.itemsize, b"\0")
        return starts

    def header(self, offset: int) -> tuple[bytes, int, int, int]:
        """A record's tag, data size, flags and form id."""
        return _HEADER.unpack_from(self.data, offset)

    def skip(self, error: DamagedDataError, offset: int) -> None:
        tag, _, _, form = self.header(offset)
        self._report(error, offset, f"{one_line(text(tag))} {form:08X} at byte {offset}")

    def forms_like(self, tag: bytes) -> Array:
        """The form id of every record with a tag, and of any other bytes that look like one.

        A search for the tag is many times quicker than hopping, and rules most plugins out.
        """
        found = [np.zeros(0, np.uint32)]
        last = len(self.data) - HEADER_SIZE + 1
        for start in range(0, last, _BYTES_A_SEARCH):
            piece = np.frombuffer(self.data, np.uint8, min(_BYTES_A_SEARCH, last - start), start)
            places = (piece == tag[0]).nonzero()[0] + start
            found.append(self._words[places[self._words[places] == tag_number(tag)] + 12])
        return np.concatenate(found)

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
        return split_fields(
            self.payload(offset), MOST_FIELDS + 1 + _TAG_AND_SIZE.unpack_from(self.data, offset)[1], last
        )

    def fields(self, offset: int) -> Fields:
        return dict(self.field_list(offset))

    def records_within(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """The offset of every record at any depth in the ranges, and the index of its range.

        All ranges are hopped at once, one array step for each record of the longest.
        """
        offsets, owners = [], []
        at, ranges = starts, np.arange(len(starts))
        while len(at) >= _FEWEST_IN_STEP:
            going_on = at + HEADER_SIZE <= ends
            if not going_on.all():
                self._report_breaks(at[~going_on & (at != ends)])
                at, ends, ranges = at[going_on], ends[going_on], ranges[going_on]
            tags = self._words[at]
            is_record = tags != _GROUP
            following = at + self._words[at + 4] * is_record + HEADER_SIZE
            broken = (following > ends) | (tags == 0)
            if broken.any():
                self._report_breaks(at[broken])
                following[broken], is_record[broken] = ends[broken], False
            offsets.append(at[is_record])
            owners.append(ranges[is_record])
            at = following
        rest = [self._hop(start, end) for start, end in zip(at.tolist(), ends.tolist(), strict=True)]
        offsets.append(np.fromiter(chain.from_iterable(rest), np.int64))
        owners.append(ranges.repeat(np.fromiter(map(len, rest), np.int64)))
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
        unusual = np.ones(len(records), bool)
        if len(records) >= _FEWEST_IN_STEP:
            ends = records + HEADER_SIZE + self._words[records + 4]
            # The walk reads a little past a damaged field, so the file's last record is left out of it.
            rows = np.flatnonzero((self._words[records + 8] & COMPRESSED == 0) & (ends + 16 < len(self.data)))
            places, broken = locate_fields(
                self._words, records[rows] + HEADER_SIZE, ends[rows], [tag], first_only=True
            )
            starts, sizes = places[tag]
            is_whole = sizes >= 4 * count
            found[rows[is_whole]] = self._words[starts[is_whole, None] + 4 * np.arange(count)]
            unusual[rows] = broken | ((sizes > 0) & ~is_whole)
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
        self._report(DamagedDataError(cause), offset, f"byte {offset}")

    def _report(self, error: DamagedDataError, offset: int, place: str) -> None:
        self._damaged.add(offset)
        if len(self._damaged) > MAX_DAMAGED:
            raise WaterError(
                f"more than {MAX_DAMAGED:,} of its records are damaged, so it cannot be used; "
                f"the last is {place}: {error.cause}",
                self.path,
            )
        self.report.skip(error, self.path, place)
