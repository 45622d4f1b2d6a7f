"""The files in which the games ship a world's far view (LOD), each for a square tile of cells."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ....model import Array
from ....model.report import Area
from ...binary import Reader
from ...dds import capped_dds, dds_pixels
from ...distance import Tile, resized
from ..files.folders import folded
from ..install.assets import Assets
from ..water.cells import CELL_METRES

#: The sides of the smallest and the largest tiles, in cells.
FINEST, COARSEST = 4, 32
_PICTURE_SIDE = 256


@dataclass(frozen=True)
class TileFiles:
    assets: Assets
    #: The world's editor id, folded, and a cell at which tiles of every size have a corner.
    world: str
    origin: tuple[int, ...]
    _pictures: dict[str, Array | None] = field(default_factory=dict)

    @classmethod
    def of(cls, assets: Assets, editor_id: str) -> "TileFiles":
        world = folded(editor_id)
        return cls(assets, world, assets.load(f"lodsettings/{world}.lod", _origin) or (0, 0))

    def corner_below(self, cell: ArrayLike, side: int = COARSEST) -> list[int]:
        """The corner of the tile that holds a cell."""
        return np.subtract(cell, np.subtract(cell, self.origin) % side).tolist()

    def stem(self, west: int, south: int, side: int) -> str:
        return f"{self.world}.{side}.{west}.{south}"

    def picture(self, tile: Tile) -> Array | None:
        """The land's colours as sRGB bytes, the southern row first."""
        x, y, own = in_cells(tile)
        for west, south, side in self._holding(tile):
            path = f"textures/terrain/{self.world}/{self.stem(west, south, side)}.dds"
            if path not in self._pictures:
                self._pictures[path] = self.assets.load(path, _picture)
            if (whole := self._pictures[path]) is not None:
                pixels = _PICTURE_SIDE // side
                return whole[(y - south) * pixels :, (x - west) * pixels :][: own * pixels, : own * pixels]
        return None

    def objects(self, tiles: Iterable[Tile]) -> dict[str, list[Area]]:
        """The mesh files that hold the tiles' objects, each with the parts to take of it; none for all."""
        found: dict[str, list[Area]] = {}
        for tile in tiles:
            paths = [
                f"meshes/terrain/{self.world}/objects/{self.stem(*one)}.bto" for one in self._holding(tile)
            ]
            if path := next(filter(self.assets.holds, paths), ""):
                parts = found.setdefault(path, [])
                if path != paths[0]:
                    parts.append((tile.west, tile.south, tile.west + tile.side, tile.south + tile.side))
        return found

    def _holding(self, tile: Tile) -> Iterator[tuple[int, int, int]]:
        """The tile, and then the ever larger ones around it. They stand in where its own file is missing."""
        *cell, side = in_cells(tile)
        while side <= COARSEST:
            west, south = self.corner_below(cell, side)
            yield west, south, side
            side *= 2


def in_cells(tile: Tile) -> tuple[int, int, int]:
    west, south, side = (round(value / CELL_METRES) for value in tile)
    return west, south, side


def _origin(data: bytes) -> tuple[int, ...]:
    return Reader(data).unpack("2h")


def _picture(data: bytes) -> Array:
    return resized(dds_pixels(capped_dds(data, _PICTURE_SIDE))[::-1, :, :3], _PICTURE_SIDE)
