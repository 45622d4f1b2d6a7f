"""An install beside the published census of PC build 25394987. No row holds a path."""

from collections import Counter
from contextlib import suppress

import numpy as np

from ...model import Body, CheckRow, DamagedDataError, Selection, finish
from ..anvil import class_id
from . import lakes, rivers
from .colors import read_colors
from .heights import height_range_error
from .install import PUBLISHED_FORGES, WORLD_FORGE, Entry, Install, WaterEntity
from .lake_surface import patch_sides
from .reading import Reading
from .scenery_census import scenery_rows
from .tiles import Node, Tiles
from .water_components import Water

_BASE = f"{WORLD_FORGE}.forge".lower()
_KNOWN_LAKE = "WaterVisualEntity_001_008"
_PATCH_LEVELS = (3, 4, 5, 6)
_ENTRIES_BY_TYPE = {"WaterMesh": 1, "FakeWaterMesh": 2, "TerrainNodeLayer": 1, "TNLChunk": 87381}
#: Decoding them all would take most of an hour.
_TILES_CHECKED_PER_LEVEL = 12


def take_census(install: Install) -> list[CheckRow]:
    install.unpacked = 0
    entities = finish(install.find_water())
    families: dict[str, list[WaterEntity]] = {"lake": [], "distant": [], "river": []}
    for entity in entities:
        families[entity.family].append(entity)
    rows = [
        *_forge_rows(install),
        *_lake_rows(install, families["lake"]),
        *_fake_water_rows(install, families["distant"]),
        *_river_rows(install, families["river"]),
    ]
    for name, count in _ENTRIES_BY_TYPE.items():
        rows.append(_row(f"{name} entries", count, len(install.entries_of_type(class_id(name)))))
    rows += _terrain_rows(install)
    install.unpacked = 0
    rows += [_row(*row) for row in scenery_rows(install)]
    return [*rows, _row("Damaged records", 0, len(install.report.skipped))]


def _row(item: str, expected: object, found: object) -> CheckRow:
    def text(value: object) -> str:
        return " / ".join(map(text, value)) if isinstance(value, tuple | list) else str(value)

    return CheckRow(item, text(expected), text(found))


def _forge_rows(install: Install) -> list[CheckRow]:
    opened = {forge.path.name.lower(): (len(forge.data), forge.count) for forge in install.forges}
    return [
        _row(f"{name}: bytes / entries", (size, count), opened.get(name.lower(), "missing or unreadable"))
        for name, (size, count, _) in PUBLISHED_FORGES.items()
    ]


def _base_and_patch(entities: list[WaterEntity]) -> tuple[int, int]:
    in_base = [copy.forge.path.name.lower() == _BASE for entity in entities for copy in entity.copies]
    return sum(in_base), len(in_base) - sum(in_base)


def _parsed(install: Install, entries: list[Entry]) -> list[tuple[Entry, Water]]:
    return [(entry, entity) for entry in entries if (entity := install.read(entry, Water))]


def _lake_rows(install: Install, entities: list[WaterEntity]) -> list[CheckRow]:
    classes: Counter[int] = Counter()
    levels: Counter[int] = Counter()
    area = 0
    known: object = "missing"
    for entry, entity in _parsed(install, [entity.copies[0] for entity in entities]):
        for lake in entity.lakes:
            own_levels = Counter(lake.patches["level"].tolist())
            levels += own_levels
            area += int((patch_sides(lake.patches) ** 2).sum())
            texels = lakes.texels_of(lakes.load_atlases(install, lake, entry, ["profile"]))
            if "profile" in texels:
                classes[lakes.shading_class(texels["profile"])] += 1
            if entry.name == _KNOWN_LAKE:
                heights = [f"{z:g}" for z in np.unique(lake.patches["corner"][:, 2])[:4]]
                known = [*(own_levels[level] for level in _PATCH_LEVELS), *heights]
    return [
        _row("Lake entities, base / patch", (36, 0), _base_and_patch(entities)),
        _row("Lakes with atlases", 35, classes.total()),
        _row("Atlases of class 6 / class 10 / no water", (20, 13, 2), [classes[key] for key in (6, 10, 0)]),
        _row("Lake patches", 2062, levels.total()),
        _row("Patches of 64 / 32 / 16 / 8 m", (485, 635, 625, 317), [levels[key] for key in _PATCH_LEVELS]),
        _row("Area of the patches, square metres", 2817088, area),
        _row(f"{_KNOWN_LAKE}: patches by size / level", (29, 41, 34, 16, 781), known),
    ]


def _fake_water_rows(install: Install, entities: list[WaterEntity]) -> list[CheckRow]:
    copies = [copy for entity in entities for copy in entity.copies]
    meshes = sum(
        bool(len(fake.positions)) for _, entity in _parsed(install, copies) for fake in entity.fake_water
    )
    return [
        _row("FakeWater entities, stored / distinct", (512, 256), (len(copies), len(entities))),
        _row("Stored FakeWater with a mesh", 70, meshes),
    ]


def _river_rows(install: Install, entities: list[WaterEntity]) -> list[CheckRow]:
    reading = Reading(install, Selection(kinds=rivers.KINDS, ground=False, scenery=False)).run(entities)
    bodies = [body for body in reading if isinstance(body, Body)]
    flowing = [body for body in bodies if body.kind == "river"]
    downhill = sum(_fall_along_flow(body) for body in flowing)
    return [
        _row("River entities, base / patch", (2905, 2885), _base_and_patch(entities)),
        _row(
            "River entities that give no mesh", 0, len(entities) - len({b.facts["entity_id"] for b in bodies})
        ),
        _row("Materials on rivers", 1, len({body.look.id for body in flowing})),
        _row(
            "Most rivers flow",
            "downhill",
            "downhill" if downhill > 0 else "uphill" if downhill else "neither",
        ),
    ]


def _terrain_rows(install: Install) -> list[CheckRow]:
    """Tiles spread over each level, decoded and held against the range of heights that they state."""
    stored = Tiles.of(install)
    tiles = [_checked_tile(stored, node) for node in _spread_nodes(stored)] if stored else []
    errors, expected = [tile[0] for tile in tiles if tile], len(tiles) or "some"
    misses = [error for error in errors if error]
    found = f"{errors.count(0)}" + (f", and up to {max(misses):.3g} m off" if misses else "")
    return [
        _row("Terrain tiles that decode to their stored height range", expected, found),
        _row("Terrain tiles whose colours unpack", expected, sum(tile[1] for tile in tiles if tile)),
    ]


def _spread_nodes(tiles: Tiles) -> list[Node]:
    nodes: list[Node] = []
    for level, chunks in tiles.levels.items():
        for part in filter(len, np.array_split(np.argwhere(chunks), _TILES_CHECKED_PER_LEVEL)):
            # The middles of equal parts would all lie in one column of the map.
            nodes.append(Node(level, *part[len(part) * len(nodes) * 5 // 13 % len(part)].tolist()))
    return nodes


def _checked_tile(tiles: Tiles, node: Node) -> tuple[float, bool] | None:
    """By how much its heights miss their stated range, and whether it has colours. None if it is damaged."""

    def check(body: bytes) -> tuple[float, bool]:
        has_colors = False
        with suppress(DamagedDataError):
            has_colors = read_colors(body) is not None
        return height_range_error(body, node.level), has_colors

    return tiles.read(node, check)


def _fall_along_flow(body: Body) -> int:
    """1 if the surface mostly falls in the direction of flow, -1 if it rises."""
    points, (start, end) = body.world_positions, body.mesh.triangles[:, :2].T
    edges = points[end] - points[start]
    fall = -(edges[:, :2] * body.mesh.attributes["flow"][start]).sum(axis=1) @ edges[:, 2]
    return int(np.sign(fall))
