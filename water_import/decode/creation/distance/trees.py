"""Skyrim's distant trees, each as two crossed pictures."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ....model import Array, DamagedDataError, Mesh, Progress, Steps
from ....model.looks.scenery import Material, SceneryLook
from ....model.report import Area
from ....model.scenery import Model
from ...binary import Reader
from ...distance import Tile, in_areas
from ..water.cells import UNIT
from ..water.context import Context
from .tile_files import FINEST, TileFiles, in_cells

MAX_TREES = 100_000
#: Larger tiles lie beyond 2 km, where the game draws no trees either.
_LARGEST_TILE = 8

_KIND = np.dtype([("number", "<i4"), ("size", "<f4", 2), ("uv", "<f4", (2, 2)), ("unused", "V4")])
_TREE = np.dtype([("position", "<f4", 3), ("turn", "<f4"), ("scale", "<f4"), ("unused", "V12")])
#: A picture's corners, across and up.
_CARD = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def read_trees(
    context: Context, files: TileFiles, tiles: Sequence[Tile], near: Sequence[Area], progress: Progress
) -> Steps[Model | None]:
    """All trees outside the near areas as one model, in the world's metres."""
    folder = f"meshes/terrain/{files.world}/trees"
    kinds = context.assets.load(f"{folder}/{files.world}.lst", _kinds)
    path = f"textures/terrain/{files.world}/trees/{files.world}treelod.dds"
    if kinds is None or not len(kinds):
        return None
    found = [(np.zeros(0, np.int64), np.zeros(0, _TREE))]
    for west, south, side in map(in_cells, tiles):
        if side <= _LARGEST_TILE:
            for x, y in product(range(0, side, FINEST), repeat=2):
                found += (
                    context.assets.load(f"{folder}/{files.stem(west + x, south + y, FINEST)}.btt", _groups)
                    or []
                )
            yield progress
    numbers, trees = map(np.concatenate, zip(*found, strict=True))
    rows = np.minimum(kinds["number"].searchsorted(numbers), len(kinds) - 1)
    kept = np.flatnonzero((kinds["number"][rows] == numbers) & ~in_areas(trees["position"] * UNIT, near))
    if len(kept) > MAX_TREES:
        context.report.counts["distant trees left out"] += len(kept) - MAX_TREES
    if not len(kept := kept[:MAX_TREES]) or not (texture := context.library.textures.of(path)):
        return None
    material = Material(color_map=path, threshold=128, two_sided=True, is_tree=True)
    look = SceneryLook(
        id=f"{context.order.game}:material:{files.world} trees",
        name="Distant Trees",
        textures={"color": texture},
        material=material,
    )
    mesh = _cards(kinds[rows[kept]], trees[kept])
    return Model("Distant Trees", mesh, (look,), np.zeros(len(mesh.triangles), np.int32))


def _cards(kinds: Array, trees: Array) -> Mesh:
    width, height = (kinds["size"] * trees["scale"][:, None]).T[..., None, None]
    turns = trees["turn"][:, None, None] + np.array([[0], [np.pi / 2]])
    across = width * (_CARD[:, 0] - 0.5)
    offsets = np.broadcast_arrays(across * np.cos(turns), across * np.sin(turns), height * _CARD[:, 1])
    points = (np.stack(offsets, axis=-1) + trees["position"][:, None, None]) * UNIT
    # The first corner is the picture's top left, and V runs down.
    (left, top), (right, bottom) = kinds["uv"].transpose(1, 2, 0)[..., None]
    uv = np.dstack([left + (right - left) * _CARD[:, 0], 1 - (bottom + (top - bottom) * _CARD[:, 1])])
    quads = 4 * np.arange(2 * len(trees))[:, None] + [0, 1, 2, 0, 2, 3]
    uv = uv.repeat(2, axis=0).reshape(-1, 2).astype(np.float32)
    return Mesh(points.reshape(-1, 3), quads.reshape(-1, 3), {"uv": uv})


def _kinds(data: bytes) -> Array:
    reader = Reader(data)
    kinds = _checked(reader.array(_KIND, reader.u32()), "size", "uv")
    return kinds[np.argsort(kinds["number"], kind="stable")]


def _groups(data: bytes) -> list[tuple[Array, Array]]:
    """Each group's trees, with the number of their kind."""
    reader, groups = Reader(data), []
    for _ in range(reader.u32()):
        kind, count = reader.unpack("iI")
        trees = _checked(reader.array(_TREE, count), "position", "turn", "scale")
        groups.append((np.full(count, kind, np.int64), trees))
    return groups


def _checked(records: Array, *names: str) -> Array:
    with np.errstate(invalid="ignore"):
        if not all((np.abs(records[name]) < 1e8).all() for name in names):
            raise DamagedDataError("a tree's place or size is out of range or not a finite number")
    return records
