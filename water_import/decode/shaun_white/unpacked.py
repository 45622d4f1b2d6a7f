"""Many objects of a level unpacked together, and kept on disk so that the next import need not."""

import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from ...model import DamagedDataError, Report, WaterError
from ..binary import Reader
from ..cache import CachedIndex
from .archive import Stored, Work

#: Of one level. All of the largest unpacks to about 1 GB, and its scenery is a small part of that.
MAX_UNPACKED = 1_500_000_000

_BYTES_A_BATCH = 32 << 20
_CHUNK_SIZE = 32 << 10
_BYTES_PER_STEP = 1 << 18

_Key = TypeVar("_Key", bound=Hashable)
_Parsed = TypeVar("_Parsed")


class Span(NamedTuple):
    """Some bytes of one copy of an object."""

    stored: Stored
    start: int
    size: int

    @property
    def key(self) -> tuple[int, ...]:
        return zlib.crc32(self.stored.archive.path.name.encode()), self.stored.number, self.start, self.size


def heads(copies: Sequence[Stored], most: int = MAX_UNPACKED) -> list[Span]:
    """Each copy whole, or its first bytes."""
    return [Span(copy, 0, min(copy.size, most)) for copy in copies]


class Unpacked:
    def __init__(self, cached: CachedIndex, report: Report) -> None:
        self._cached, self._report = cached, report
        self._known = _read_spans(cached.load_bytes(MAX_UNPACKED))
        self._has_grown = False
        self._size = 0

    def parse(
        self, wanted: Mapping[_Key, Sequence[Span]], parse: Callable[[Span, bytes], _Parsed]
    ) -> Work[dict[_Key, _Parsed]]:
        """What `parse` makes of the first sound span of each key. The damaged ones are reported."""
        parsed, done = {}, 0
        for batch in self._batches(wanted):
            missing = [wanted[key][0] for key in batch if wanted[key][0].key not in self._known]
            if missing:
                archive = missing[0].stored.archive
                ranges = ((one.row, one.offset + start, size) for one, start, size in missing)
                yield from archive.read_ahead(end for where in ranges for end in archive.chunk_ends(*where))
            for key in batch:
                yield (done := done + 1) / len(wanted)
                for span in wanted[key]:
                    try:
                        parsed[key] = parse(span, (yield from self._bytes(span)))
                        break
                    except DamagedDataError as error:
                        span.stored.skip(error, self._report)
        return parsed

    def _batches(self, wanted: Mapping[_Key, Sequence[Span]]) -> list[list[_Key]]:
        """The keys in the order of the files, in runs that each lie in one forge."""
        firsts = {key: spans[0] for key, spans in wanted.items() if spans}
        self._size += sum(span.size for span in firsts.values())
        if self._size > MAX_UNPACKED:
            raise WaterError(f"it unpacks to more than the limit of {MAX_UNPACKED:,} bytes")
        ordered = sorted(firsts, key=lambda key: firsts[key].key)
        ends = np.cumsum([firsts[key].size + _CHUNK_SIZE for key in ordered], dtype=np.int64).tolist()
        batch_of = {
            key: (firsts[key].stored.archive, end // _BYTES_A_BATCH)
            for key, end in zip(ordered, ends, strict=True)
        }
        return [list(batch) for _, batch in groupby(ordered, batch_of.get)]

    def _bytes(self, span: Span) -> Work[bytes]:
        if span.key not in self._known:
            parts, end = [], span.start + span.size
            for at in range(span.start, end, _BYTES_PER_STEP):
                parts.append(span.stored.read(at, min(_BYTES_PER_STEP, end - at)))
                yield None
            self._known[span.key], self._has_grown = b"".join(parts), True
        return self._known[span.key]

    def keep(self) -> None:
        """Store what was unpacked for the next import."""
        if self._has_grown:
            keys = np.array(list(self._known), "<u4").tobytes()
            count = len(self._known).to_bytes(4, "little")
            self._cached.store_bytes(b"".join([count, keys, *self._known.values()]))


def _read_spans(data: bytes) -> dict[tuple[int, ...], bytes]:
    reader = Reader(data)
    with suppress(DamagedDataError):
        keys = reader.array("<u4", 4 * reader.u32()).reshape(-1, 4).tolist()
        return {(*place, size): reader.take(size) for *place, size in keys}
    return {}
