"""An install's forges as one store of resources, with patches laid over their bases."""

import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypedDict, TypeVar

import numpy as np

from ...model import DamagedDataError, Progress, Report, Steps, WaterError
from ..anvil import RIDERS_VERSION, Block, BlockFormat, Forge, class_id, forges_beside

GAME = "riders-republic"
WORLD = "USNAT"
WORLD_FORGE = "DataPC_MAD_USNAT"
SHARED_FORGE = "DataPC"

#: The game stores 6,338.
MAX_WATER_ENTITIES = 100_000
#: For each stage of an import: the entities, the lakes' atlases, and the ground.
MAX_UNPACKED = 1_500_000_000

ENTITY = class_id("Entity")
#: The start of each family's entity names. The first that fits decides.
FAMILIES = {
    "distant": "WaterVisualEntity_Fake_",
    "lake": "WaterVisualEntity_",
    "river": "River_Mesh_generation",
}

#: PC build 25394987: each forge's bytes and entries, and what its absence costs.
PUBLISHED_FORGES = {
    f"{WORLD_FORGE}.forge": (15_650_919_308, 767_463, "it holds the lakes, the terrain and many rivers"),
    f"{WORLD_FORGE}_patch_01.forge": (1_331_014_794, 320_777, "the water is read as it was before the patch"),
    f"{SHARED_FORGE}.forge": (7_123_931_172, 163_356, "stand-ins replace its materials and textures"),
    f"{SHARED_FORGE}_patch_01.forge": (937_196_599, 49_363, "shared materials are read as before the patch"),
}
#: A forge smaller than this is a demo or a test, not another build of the game.
_SMALLEST_BUILD = 512 << 20
_LONGEST_HEAD = 1 << 16
_RECORD_HEAD = struct.Struct("<III")
_RECORD_ID = struct.Struct("<Q")

_Parsed = TypeVar("_Parsed")


class TooMuchError(WaterError):
    """Past a limit on the size of an import. Whoever can make do with less catches it."""


class Named(TypedDict):
    """What a body or a helper is known by."""

    id: str
    name: str
    world: str
    facts: dict[str, object]


class Entry(NamedTuple):
    forge: Forge
    row: int

    @property
    def id(self) -> int:
        return self.forge.index.item(self.row)[1]

    @property
    def name(self) -> str:
        return self.forge.name(self.row)

    @property
    def type(self) -> int:
        return self.forge.type_of(self.row)


@dataclass(frozen=True)
class WaterEntity:
    """An entity whose name marks it as water, with every stored copy, the newest first."""

    id: int
    name: str
    family: str
    copies: list[Entry]


class Install:
    """The game's forges. Whatever cannot be read is reported here, and comes back as None."""

    def __init__(self, path: Path, report: Report) -> None:
        self.report = report
        #: Bytes decoded by the stage under way.
        self.unpacked = 0
        self._format = BlockFormat(2, 5, "I", _zstandard_decoder())
        self._water: list[WaterEntity] | None = None
        files = forges_beside(path)
        errors: list[WaterError] = []
        world, shared = _search_order(files, WORLD_FORGE), _search_order(files, SHARED_FORGE)
        #: Those that cannot be read too, since mending one changes the water.
        self.paths = world + shared
        self.world_forges = _open_all(world, errors)
        if not self.world_forges:
            raise _why_not(path, files, errors)
        self.forges = self.world_forges + _open_all(shared, errors)
        self.folder = self.forges[0].path.parent
        for error in errors:
            report.skip(error)
        for name, (_, _, loss) in PUBLISHED_FORGES.items():
            if name.lower() not in files:
                report.warn(f"the file is missing; {loss}", self.folder / name)
        for forge in self.forges:
            self._check_size(forge)

    def _check_size(self, forge: Forge) -> None:
        size = len(forge.data)
        published = {name.lower(): known for name, (known, _, _) in PUBLISHED_FORGES.items()}
        if forge.is_cut_off:
            self.report.warn(f"the file is cut off at byte {size}, and entries are lost", forge.path)
        elif size >= _SMALLEST_BUILD and size != published.get(forge.path.name.lower()):
            self.report.warn(
                "the file is of another build than 25394987, whose layout is published", forge.path
            )

    def close(self) -> None:
        for forge in self.forges:
            forge.close()

    def find_water(self) -> Steps[list[WaterEntity]]:
        """Every water entity once, in the order of the files."""
        if self._water is None:
            found: dict[int, WaterEntity] = {}
            candidates = 0
            starts = np.frombuffer(b"".join(name[:8].encode() for name in FAMILIES.values()), "<u8")
            for forge in self.world_forges:
                yield Progress(0.0, f"Searching {forge.path.name}")
                rows = np.flatnonzero(forge.types == ENTITY)
                rows = rows[(forge.name_starts(rows) == starts[:, None]).any(axis=0)]
                if (candidates := candidates + len(rows)) > MAX_WATER_ENTITIES:
                    cause = f"more than the limit of {MAX_WATER_ENTITIES:,} entities are named as water"
                    raise WaterError(cause, forge.path)
                for row in rows.tolist():
                    _add_if_water(found, Entry(forge, row))
            self._water = list(found.values())
        return self._water

    def entries_of_type(self, resource_type: int, forges: Sequence[Forge] = ()) -> list[Entry]:
        """The entries of one class in these forges, or else in those of the world."""
        return [
            Entry(forge, row)
            for forge in forges or self.world_forges
            for row in np.flatnonzero(forge.types == resource_type).tolist()
        ]

    @contextmanager
    def with_world(self, base: str) -> Iterator["Install"]:
        """The install with another world's forges in the place of the open world's, and searched first."""
        other = copy(self)
        opened = _open_all(_search_order(forges_beside(self.folder), base), [])
        # The open world's import does not depend on what is read here.
        other.report = Report()
        other.world_forges, other.forges = opened, opened + self.forges
        try:
            yield other
        finally:
            for forge in opened:
                forge.close()

    def find(self, resource_id: int, first_forge: int = 0) -> Entry | None:
        """The newest entry of an id. A forge is indexed only once a search reaches it."""
        if not resource_id:
            return None
        for forge in self.forges[first_forge:]:
            if (row := forge.row_of(resource_id)) is not None:
                return Entry(forge, row)
        return None

    def load(
        self,
        resource_id: int,
        class_name: str,
        parse: Callable[[bytes], _Parsed],
        user: Entry,
        found: Entry | None = None,
    ) -> _Parsed | None:
        """The resource that `user` refers to. `found` is its entry, if that has been looked up already."""
        newest = found or self.find(resource_id)
        if newest is None:
            self.skip(user, f"its {class_name} {resource_id:#x} is in none of the forges")
        elif newest.type != class_id(class_name):
            self.skip(user, f"its {class_name} {resource_id:#x} is something else, named {newest.name}")
        else:
            return self.read(newest, parse)
        return None

    def read(self, newest: Entry, parse: Callable[[bytes], _Parsed]) -> _Parsed | None:
        """An entry's body, parsed. If it is damaged, an older copy takes its place."""
        try:
            return self._parse(newest, parse)
        except DamagedDataError as error:
            cause = error.cause
        older: Entry | None = newest
        while older and (older := self.find(newest.id, self.forges.index(older.forge) + 1)):
            if older.type == newest.type:
                try:
                    parsed = self._parse(older, parse)
                except DamagedDataError as error:
                    self.skip(older, error.cause)
                else:
                    self.skip(newest, f"{cause}; the copy in {older.forge.path.name} is used in its place")
                    return parsed
        self.skip(newest, cause)
        return None

    def count_unpacked(self, size: int) -> None:
        self.unpacked += size
        if self.unpacked > MAX_UNPACKED:
            cause = f"the entries needed unpack to more than the limit of {MAX_UNPACKED:,} bytes"
            raise TooMuchError(cause, self.folder)

    def skip(self, entry: Entry, cause: str) -> None:
        self.report.skip(DamagedDataError(cause, entry.forge.path, entry.forge.place(entry.row)))

    def warn(self, entry: Entry, cause: str) -> None:
        self.report.warn(cause, entry.forge.path, entry.forge.place(entry.row))

    def _parse(self, entry: Entry, parse: Callable[[bytes], _Parsed]) -> _Parsed:
        forge, row = entry
        start, end = forge.span(row)
        metadata = Block(forge.data, start, end, self._format)
        block = Block(forge.data, metadata.end, end, self._format)
        self.count_unpacked(block.size)
        chunks = block.decoded_chunks()
        try:
            return parse(_body_of(chunks, block.size, entry.id))
        except (struct.error, IndexError):
            # The parsers of the most numerous resources index their bytes directly, for speed.
            raise DamagedDataError("its data ends early") from None


def _body_of(chunks: list[bytes], record_size: int, resource_id: int) -> bytes:
    """A record's body, once its header is checked.

    The header is cut off before the chunks are joined, which spares copying a large body twice.
    """
    if len(chunks) > 1 and len(chunks[0]) < _LONGEST_HEAD:
        chunks = [b"".join(chunks)]
    first = chunks[0]
    _, size, name_length = _RECORD_HEAD.unpack_from(first)
    start = _RECORD_HEAD.size + name_length
    start += 8 + 12 * struct.unpack_from("<I", first, start + 4)[0] if first[start] else 1
    if start + size != record_size:
        raise DamagedDataError(f"its record claims {size} bytes but holds {record_size - start}")
    if _RECORD_ID.unpack_from(first, start)[0] != resource_id:
        raise DamagedDataError("its record has another id than the forge's index")
    return b"".join([first[start + 12 :], *chunks[1:]])


def _add_if_water(found: dict[int, WaterEntity], entry: Entry) -> None:
    name = entry.name
    for family, start in FAMILIES.items():
        if name.startswith(start):
            entity_id = entry.id
            if entity_id in found:
                found[entity_id].copies.append(entry)
            else:
                found[entity_id] = WaterEntity(entity_id, name, family, [entry])
            return


def _search_order(files: dict[str, Path], base: str) -> list[Path]:
    """A forge's patches, the highest number first, then the forge itself."""
    pattern = re.compile(rf"{base.lower()}(?:_patch_([0-9]+))?\.forge")
    ranked = [
        (int(found[1] or -1), path) for name, path in files.items() if (found := pattern.fullmatch(name))
    ]
    return [path for _, path in sorted(ranked, reverse=True)]


def _open_all(paths: list[Path], errors: list[WaterError]) -> list[Forge]:
    forges = []
    for path in paths:
        try:
            forges.append(Forge(path, RIDERS_VERSION))
        except WaterError as error:
            errors.append(error)
    return forges


def _why_not(path: Path, files: dict[str, Path], errors: list[WaterError]) -> WaterError:
    """The most specific reason that there is no world to read."""
    if path.is_file():
        _open_and_close(path, errors)
    elif not errors and len(files) == 1:
        _open_and_close(next(iter(files.values())), errors)
    if errors:
        return errors[-1]
    cause = f"Riders Republic keeps its water in {WORLD_FORGE}.forge, which this folder does not hold"
    return WaterError(cause, path if path.is_dir() else path.parent)


def _open_and_close(path: Path, errors: list[WaterError]) -> None:
    for forge in _open_all([path], errors):
        forge.close()


def _zstandard_decoder() -> Callable[[bytes, int], bytes]:
    try:
        import zstandard
    except ImportError:
        cause = "reading Riders Republic needs Python's zstandard module, which blender.org's builds include"
        raise WaterError(cause) from None
    decompress = zstandard.ZstdDecompressor().decompress

    def decode(stored: bytes, size: int) -> bytes:
        try:
            # A frame that states its own size would be given that much memory, whatever the limit.
            if zstandard.frame_content_size(stored) not in (size, -1):
                raise DamagedDataError("a compressed chunk states another size than its block does")
            return decompress(stored, size)
        except zstandard.ZstdError as error:
            raise DamagedDataError(f"a chunk cannot be decompressed ({error})") from None

    return decode
