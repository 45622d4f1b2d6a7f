"""The land and the water beyond what is imported, out to the map's edge."""

from collections.abc import Sequence

import numpy as np

from ...model import Array, Ground, Helper, Progress, Steps
from ...model.mesh import joined, translation
from ...model.report import Area
from ..anvil.models import touch
from ..distance import Distance, TileData
from ..distance import Tile as Square
from . import lakes
from .areas import BLOCK_SIDE, WORLD_CORNER, WORLD_SIDE
from .heights import TILE_CELLS
from .install import GAME, WORLD, Install, WaterEntity
from .tiles import Node, Tiles
from .water_components import Water

_MAP = (WORLD_CORNER, WORLD_CORNER, WORLD_CORNER + WORLD_SIDE, WORLD_CORNER + WORLD_SIDE)
#: Metres between the samples of the nearest distant land. Round many areas, that would be too many tiles.
_FINEST_SPACING, _SPACING_AMONG_MANY, _FEW_AREAS = 4.0, 16.0, 4


class Horizon:
    def __init__(self, tiles: Tiles, near: Sequence[Area], near_spacing: float) -> None:
        self._tiles, self.near = tiles, near
        spacing = max(near_spacing, _FINEST_SPACING if len(near) <= _FEW_AREAS else _SPACING_AMONG_MANY)
        self._distance = Distance(_MAP, min(spacing, BLOCK_SIDE) * TILE_CELLS, near)

    @property
    def nodes(self) -> list[Node]:
        """The tiles that it will need, so that they can be decoded together with the near ground's."""
        return [found[0] for found in map(self._listed_over, self._distance.tiles) if found]

    def land(self, near_ground: Sequence[Ground]) -> Steps[list[Helper]]:
        progress = Progress(0.5, "Shaping distant land")
        # A coarser tile stands in for one that is damaged.
        for _ in self._tiles.decode(node.above(1) for node in self.nodes if not self._tiles[node]):
            yield progress
        land = yield from self._distance.land(self._read, near_ground, progress)
        return [land.helper(id=f"{GAME}:horizon:land", world=WORLD)] if land else []

    def _listed_over(self, square: Square) -> list[Node]:
        """Its own node and the coarser ones that hold it, as far as they are stored."""
        own = _node_of(square)
        return [node for node in map(own.above, range(own.level + 1)) if self._tiles.chunk_of(node)]

    def _read(self, square: Square) -> TileData | None:
        own = _node_of(square)
        for node in self._listed_over(square):
            if tile := self._tiles[node]:
                if node == own:
                    return TileData(*tile)
                colors = None if tile.colors is None else _part(tile.colors, node, own).astype(np.uint8)
                return TileData(_part(tile.heights, node, own), colors)
        return None


def _node_of(square: Square) -> Node:
    return Node.at(int(WORLD_SIDE / square.side).bit_length() - 1, square.west, square.south)


def _part(samples: Array, whole: Node, part: Node) -> Array:
    """A finer node's samples, interpolated from those of one that holds it."""
    times = 1 << part.level - whole.level
    for index in (part.row, part.column):
        places = (index % times * TILE_CELLS + np.arange(TILE_CELLS + 1)) / times
        before = np.minimum(places.astype(np.intp), TILE_CELLS - 1)
        shares = (places - before).reshape(-1, *[1] * (samples.ndim - 1))
        samples = (samples[before] * (1 - shares) + samples[before + 1] * shares).swapaxes(0, 1)
    return samples


def distant_water(install: Install, entities: Sequence[WaterEntity], near: Sequence[Area]) -> list[Helper]:
    """The game's own stand-ins, less their triangles that reach into the near areas."""
    meshes = []
    for water in entities:
        entity = install.read(water.copies[0], Water) if water.family == "distant" else None
        if entity is None:
            continue
        for fake in entity.fake_water:
            corners = fake.positions[fake.triangles, :2]
            is_near = touch(np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1), near)
            if mesh := lakes.facing_up(fake.positions, fake.triangles[~is_near]):
                meshes.append(mesh)
    if not meshes:
        return []
    return [
        Helper(
            id=f"{GAME}:horizon:water",
            name=f"{WORLD} Distant Lakes",
            role="horizon",
            world=WORLD,
            matrix=translation(0),
            mesh=joined(meshes),
            look=lakes.DEFAULT_LOOK,
        )
    ]
