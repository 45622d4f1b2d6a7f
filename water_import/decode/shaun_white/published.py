"""What is published about the real game, and an install compared with it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...model import CheckRow, DamagedDataError
from .archive import Archive
from .index import LevelIndex
from .install import level_name
from .records import Material
from .sorting import OMNI_LIGHTS, SPOT_LIGHTS, TREES
from .survey import START_ENTITY


class Level(NamedTuple):
    title: str
    cells: int
    #: 0, here and below, where no figure is published.
    world_id: int = 0
    size: int = 0
    materials: int = 0
    #: Parts of the names of its water materials.
    water: tuple[str, ...] = ()


_LEVELS = {
    "01": Level(
        "The Midtown Quarter", 253, 0x47AF3893, 658_210_816, 1012, ("WaterPort", "WaterPool", "WaterToxic01")
    ),
    "02": Level("The Downtown Quarter", 300, 0x47AF38BE, 713_326_592, 1014),
    "03": Level("The Rising Island", 209, 0x47AF38E9, 484_114_432, 721, ("Water_Ocean", "Water_PirateShip")),
    "04": Level("The Ministry Quarter", 222, 0x47AF3914, 564_920_320, 852, ("ReservoireWater01",)),
    "05": Level("The Prison Quarter", 112, 0x817B7E55, 204_537_856, 270),
    "06": Level("", 389, 0x47AF396A, 347_865_088, 371),
    "04_stronghold": Level("The Ministry Quarter: Stronghold", 34, 0x8B56B7D1, 78_249_984),
    "sw": Level("Shaun World", 8, 0x954D44AF, 52_953_088),
    "02_multi": Level("Conformity Square Rooftops", 5, 0x84798472, 65_765_376),
    "03_multi": Level("Rising Island Park", 20, 0x8CC64B8E, 148_832_256),
    "04_multi": Level("Restricted Area Complex", 6, 0x8F9A90C4, 115_310_592),
    "05_multi": Level("SkateLab", 4, 0x89FC9A5A, 47_054_848),
    "01_a_fym": Level("", 6),
    "01_b_fym": Level("", 5),
    "02_fym": Level("", 3),
    "03_fym": Level("", 5),
    "04_fym": Level("", 3),
    "03_robot_01": Level("", 8),
    "03_robot_02": Level("", 7),
    "04_robot_01": Level("", 7),
    "04_robot_02": Level("", 6),
    "05_robot_01": Level("", 6),
    "customization": Level("", 6),
}
_UNKNOWN = Level("", 0)
_LEVEL_01_CENSUS = {"objects": 45_032, "entities": 6861, "material objects": 3843}
_LEVEL_01_SCENERY = {
    "entities with a Visual": 5797,
    "Visuals of a mesh in their own cell": 3587,
    "Visuals of a selector in their own cell": 200,
    "Visuals that point elsewhere": 3021,
    "ranges of the scenery's meshes": 4646,
    OMNI_LIGHTS: 110,
    SPOT_LIGHTS: 79,
    TREES: 36,
    "OutOfBound placements": 6,
    "FPP_Blocker entities": 30,
    "GFX_ entities with a mesh": 26,
}
_LEVEL_01_MORE_THAN = {
    "placements of scenery": 3000,
    "distinct meshes of scenery": 1500,
    "textures of scenery": 500,
}
#: Each level's two-sided materials, and the grey of its ambient light.
_LOOKS = {"01": (76, 70), "02": (72, 70), "03": (49, 70), "04": (61, 90), "05": (40, 70), "06": (46, 50)}
_BOOTSTRAP = "Graphic Bootstrap"
_NONE = "none"


def published_level(path: Path) -> Level:
    return _LEVELS.get(level_name(path).lower(), _UNKNOWN)


def install_rows(forges: Sequence[Archive], water_ids: set[int]) -> Iterator[CheckRow]:
    levels = [forge for forge in forges if forge.cells]
    present = {level_name(level.path).lower() for level in levels}
    yield CheckRow("readable data forges", "33", str(len(forges)))
    yield CheckRow("known levels", str(len(_LEVELS)), str(len(_LEVELS.keys() & present)))
    yield CheckRow("cells in all levels", "1624", str(sum(len(level.cells) for level in levels)))
    yield CheckRow("water materials of levels 01 to 06", "6", str(len(water_ids)))
    yield from (_bootstrap_row(forge) for forge in forges if _BOOTSTRAP in forge.entry_names)


def _bootstrap_row(archive: Archive) -> CheckRow:
    """The one entry whose blocks are published. Unpacking it tries LZO2A on the game's own data."""
    try:
        objects = archive.blocks(archive.entry_names.index(_BOOTSTRAP))[1]
        found = f"{len(objects.read())} bytes in {len(objects.chunks())} chunks"
    except DamagedDataError as error:
        found = error.cause
    return CheckRow(_BOOTSTRAP, "512822 bytes in 16 chunks", found)


def table_rows(archive: Archive) -> Iterator[CheckRow]:
    """What a level's tables show, without a search."""
    level, label = published_level(archive.path), f"level {level_name(archive.path)}:"
    if level.cells:
        yield CheckRow(f"{label} cells", str(level.cells), str(len(archive.cells)))
    if level.size:
        yield CheckRow(f"{label} bytes", str(level.size), str(len(archive.forge.data)))
        roots = archive.table[archive.table[:, 1] == 1, 0]
        yield CheckRow(
            f"{label} world id", f"{level.world_id:08X}", f"{roots[0]:08X}" if len(roots) else _NONE
        )
    yield CheckRow(f"{label} damaged entries", "0", str(len(archive.faults)))


def search_rows(archive: Archive, index: LevelIndex) -> Iterator[CheckRow]:
    name = level_name(archive.path)
    level, label = published_level(archive.path), f"level {name}:"
    yield CheckRow(f"{label} damaged objects", "0", str(len(index.skipped)))
    yield CheckRow(f"{label} distinct materials", str(level.materials), str(index.census.distinct_materials))
    for part in level.water:
        found = any(material.flagged and part in material.name for material in index.materials)
        yield CheckRow(f"{label} water material {part}", "flagged", "flagged" if found else _NONE)
    yield from (CheckRow(f"{label} {item}", *rest) for item, *rest in _scenery(name, index))
    if name == "01":
        for (item, count), counted in zip(_LEVEL_01_CENSUS.items(), index.census, strict=False):
            yield CheckRow(f"{label} {item} in cells", str(count), str(counted))
        yield CheckRow(f"{label} {START_ENTITY}", "158.87, -64.89, -4.00", _point(index.census.start))
        for item, expected, found_text in _harbour(archive, index):
            yield CheckRow(f"{label} WaterPort {item}", expected, found_text)


def _scenery(name: str, index: LevelIndex) -> Iterator[tuple[str, str, str]]:
    figures = Counter(dict([*index.census.others, *index.left_out]))
    figures["placements of scenery"] = len(index.scenery)
    two_sided, ambient = _LOOKS[name]
    yield "two-sided materials", str(two_sided), str(figures["two-sided materials"])
    yield "ambient light", str(ambient), f"{255 * index.suns[0].ambient[0]:.0f}" if index.suns else _NONE
    if name == "01":
        for item, least in _LEVEL_01_MORE_THAN.items():
            yield item, f"over {least}", f"over {least}" if figures[item] > least else str(figures[item])
        for item, count in _LEVEL_01_SCENERY.items():
            yield item, str(count), str(figures[item])
        sun = index.suns[0].color if index.suns else ()
        yield "colour of the sun", "249, 241, 222", ", ".join(f"{255 * value:.0f}" for value in sun) or _NONE


def _harbour(archive: Archive, index: LevelIndex) -> Iterator[tuple[str, str, str]]:
    ports = {item.id: item for item in index.materials if item.flagged and "WaterPort" in item.name}
    uses = [item for item in index.placements if not ports.keys().isdisjoint(item.lods[0].wet)]
    here = [port.address.number for port in ports.values() if port.address.forge == archive.path.name]
    try:
        tint = Material(archive.object(here[0]).open()).tint[:3] if here else ()
    except DamagedDataError:
        tint = ()
    yield "tint", "41, 60, 71", ", ".join(str(round(255 * value)) for value in tint) or _NONE
    yield "placements", "1", str(len(uses))
    yield "cell", "Cell05460_DataBlock", uses[0].cells[0] if uses else _NONE
    yield "origin", "-296.95, 2.44, -11.00", _point(uses[0].rows[12:15] if uses else ())


def _point(values: Sequence[float]) -> str:
    return ", ".join(f"{value:.2f}" for value in values) or _NONE
