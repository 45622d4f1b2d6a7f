"""BA2 and BSA archives. Only their tables are read until a file is asked for, and no handle is kept."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ....model import DamagedDataError
from ...binary import Reader
from ...dds import dds_header, levels_above
from ...lz4 import unpack_frame
from .folders import folded_path
from .records import inflate

MAX_ASSET_SIZE = 128 << 20
MAX_TABLE_SIZE = 128 << 20
MAX_FILES = 1 << 20

#: Is told a file's size before it is unpacked, and may refuse it.
Claim = Callable[[int], None]


def check_size(size: int) -> None:
    _within(size, MAX_ASSET_SIZE, "bytes")


def open_archive(path: Path, encoding: str = "cp1252") -> "Archive":
    with path.open("rb") as file:
        header = file.read(36)
    if header.startswith(b"BTDX"):
        return Ba2(path, Reader(header, 4), encoding)
    if header.startswith(b"BSA\0"):
        return Bsa(path, Reader(header, 4), encoding)
    raise DamagedDataError("this is not a BA2 or BSA archive")


class Archive(ABC):
    def __init__(self, path: Path, encoding: str) -> None:
        self.path = path
        self.encoding = encoding
        self.size = path.stat().st_size

    @abstractmethod
    def may_hold(self, folder: str) -> bool:
        """False if no file lies in this folder. Most of a game's archives hold no water."""

    @abstractmethod
    def holds(self, path: str) -> bool: ...

    @abstractmethod
    def read(self, path: str, claim: Claim = check_size, largest: int = 0) -> bytes | None:
        """The file at a folded path, if the archive holds it.

        A texture may come without mip levels that have a side of more than `largest`.
        """

    def _name(self, raw: bytes) -> str:
        return folded_path(raw.rstrip(b"\0").decode(self.encoding, "replace"))

    def _range(self, offset: int, size: int, limit: int = MAX_ASSET_SIZE) -> bytes:
        if not 0 <= size <= self.size - offset:
            raise DamagedDataError(f"{size} bytes at byte {offset} lie past the archive's end")
        with self.path.open("rb") as file:
            file.seek(offset)
            return file.read(_within(size, limit, "bytes"))


def _within(count: int, limit: int, what: str) -> int:
    if count > limit:
        raise DamagedDataError(f"{count} {what} are past the limit of {limit}")
    return count


class Ba2(Archive):
    def __init__(self, path: Path, header: Reader, encoding: str) -> None:
        super().__init__(path, encoding)
        version, self.kind, count, self._names_at = header.unpack("I4sIQ")
        if version not in (1, 7, 8) or self.kind not in (b"GNRL", b"DX10"):
            kind = self.kind.decode("latin-1")
            raise DamagedDataError(f"BA2 version {version}, type {kind!a}, is not Fallout 4's for PC")
        self.count = _within(count, MAX_FILES, "files")
        self._names = b""
        if self._names_at:
            self._names = self._range(self._names_at, self.size - self._names_at, MAX_TABLE_SIZE)

    def may_hold(self, folder: str) -> bool:
        return not (self._names_at and folder.isascii()) or folder.encode() in self._folded_names

    def holds(self, path: str) -> bool:
        return self._find(path) is not None

    def read(self, path: str, claim: Claim = check_size, largest: int = 0) -> bytes | None:
        index = self._find(path)
        if index is None:
            return None
        entry = Reader(self._table, self._entry_offsets[index] + 13)
        (chunk_count,) = entry.unpack("B2x")
        if self.kind == b"GNRL":
            header, chunks = b"", [entry.unpack("QII")]
        else:
            height, width, mips, dxgi_format = entry.unpack("HHBB2x")
            listed = [entry.unpack("QIIH6x") for _ in range(chunk_count)]
            spare = min(levels_above(width, height, largest), mips - 1) if largest else 0
            first = max((level for *_, level in listed if level <= spare), default=0)
            header = dds_header(max(width >> first, 1), max(height >> first, 1), mips - first, dxgi_format)
            chunks = [chunk[:3] for chunk in listed if chunk[3] >= first]
        claim(sum(max(packed, size) for _, packed, size in chunks))
        return header + b"".join(
            inflate(self._range(offset, packed), size) if packed else self._range(offset, size)
            for offset, packed, size in chunks
        )

    def _find(self, path: str) -> int | None:
        folder, _, name = path.rpartition("/")
        if not self._names_at:
            stem, _, extension = name.rpartition(".")
            suffix = extension.encode("cp1252", "replace")[:4].ljust(4, b"\0")
            return self._by_hash.get(self._hash(stem) + suffix + self._hash(folder.replace("/", "\\")))
        return self._by_name.get(path)

    @cached_property
    def _folded_names(self) -> bytes:
        return self._names.lower().replace(b"\\", b"/")

    @cached_property
    def _by_name(self) -> dict[str, int]:
        names = Reader(self._names)
        return {self._name(names.take(names.u16())): index for index in range(self.count)}

    @cached_property
    def _by_hash(self) -> dict[bytes, int]:
        return {self._table[offset : offset + 12]: index for index, offset in enumerate(self._entry_offsets)}

    @cached_property
    def _table(self) -> bytes:
        # A texture's entry has at most a chunk for each of its mip levels.
        longest = 36 if self.kind == b"GNRL" else 24 + 24 * 16
        return self._range(24, min(self.count * longest, self.size - 24, MAX_TABLE_SIZE), MAX_TABLE_SIZE)

    @cached_property
    def _entry_offsets(self) -> range | list[int]:
        if self.kind == b"GNRL":
            return range(0, 36 * self.count, 36)
        table, offsets = Reader(self._table), []
        for _ in range(self.count):
            offsets.append(table.skip(24))
            table.skip(24 * self._table[offsets[-1] + 13])
        return offsets

    def _hash(self, name: str) -> bytes:
        checksum = zlib.crc32(name.encode(self.encoding, "replace"), 0xFFFFFFFF)
        return (checksum ^ 0xFFFFFFFF).to_bytes(4, "little")


class Bsa(Archive):
    _NAMED, _COMPRESSED, _EMBEDDED_NAMES, _XBOX = 0x3, 0x4, 0x100, 0x240
    _INVERTED, _SIZE = 0x40000000, 0x3FFFFFFF

    def __init__(self, path: Path, header: Reader, encoding: str) -> None:
        super().__init__(path, encoding)
        self.version, _, self.flags, folders, files, folder_text, file_text = header.unpack("7I")
        if self.version not in (104, 105) or self.flags & self._XBOX:
            raise DamagedDataError(f"BSA version {self.version} is not Skyrim's for PC")
        if self.flags & self._NAMED != self._NAMED:
            raise DamagedDataError("it holds no file names")
        _within(max(folders, files), MAX_FILES, "files")
        record = "8xI4x" if self.version == 104 else "8xI12x"
        size = folders * (17 if self.version == 104 else 25) + folder_text + 16 * files + file_text
        table = Reader(self._range(36, size, MAX_TABLE_SIZE))
        counts = [table.unpack(record)[0] for _ in range(folders)]
        #: Each folder's first file, and its files' records.
        self._folders: dict[str, tuple[int, bytes]] = {}
        first = 0
        for count in counts:
            name = self._name(table.take(table.u8()))
            self._folders[name] = first, table.take(16 * count)
            first += count
        self._file_names = table.take(table.remaining).split(b"\0", files)
        self._listings: dict[str, dict[str, int]] = {}

    def may_hold(self, folder: str) -> bool:
        return folder in self._folders

    def holds(self, path: str) -> bool:
        return self._find(path) is not None

    def _find(self, path: str) -> tuple[int, int] | None:
        """A file's stored size with its flags, and its offset."""
        folder, _, name = path.rpartition("/")
        first, records = self._folders.get(folder, (0, b""))
        if folder not in self._listings:
            names = self._file_names[first : first + len(records) // 16]
            self._listings[folder] = {self._name(raw): index for index, raw in enumerate(names)}
        index = self._listings[folder].get(name)
        return None if index is None else Reader(records, 16 * index + 8).unpack("II")

    def read(self, path: str, claim: Claim = check_size, largest: int = 0) -> bytes | None:
        if not (found := self._find(path)):
            return None
        size, offset = found
        stored = Reader(self._range(offset, size & self._SIZE))
        claim(stored.remaining)
        if self.flags & self._EMBEDDED_NAMES:
            stored.skip(stored.u8())
        if bool(self.flags & self._COMPRESSED) == bool(size & self._INVERTED):
            return stored.take(stored.remaining)
        claim(unpacked_size := stored.u32())
        unpack = inflate if self.version == 104 else unpack_frame
        return unpack(stored.take(stored.remaining), unpacked_size)
