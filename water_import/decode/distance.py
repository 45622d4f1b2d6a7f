"""The land beyond what is imported, for any game: one light mesh with its colours in one picture."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.contour import used_vertices
from ..geometry.land import Tiles, mesh_land, tiles_around
from ..geometry.rings import border_edges
from ..model import Array, Ground, Mesh, Progress, Steps, Texture, tags
from ..model.attributes import ABOVE_WATER
from ..model.color import srgb_of
from ..model.looks.ground import EARTH
from ..model.mesh import translation
from ..model.report import Area
from .dds import dds_file

TILE_CELLS = 128
MOST_TRIANGLES = 1_000_000
#: Distant water is opaque, so land deeper than this many metres is never seen.
UNSEEN_DEPTH = 8.0

#: A pixel of a picture 1920 wide, through a 30 mm lens, for each metre of distance.
_PIXEL = 1 / 1600
#: The camera is taken to stand at least this far inside an area's edge, or else at its middle.
_CAMERA_INSET = 250.0
_SKIRT = 5.0
_FOR_SKIRTS = 50_000
_LARGEST_SLOT, _LARGEST_PICTURE = 256, 4096
_ON_LINE = 0.02


class Tile(NamedTuple):
    """A square of the world, in metres."""

    west: float
    south: float
    side: float


class TileData(NamedTuple):
    """The southern row comes first."""

    #: (129, 129) metres; NaN where there is no land.
    heights: Array
    #: A square picture of any size, as sRGB bytes (n, n, 3).
    colors: Array | None = None
    #: The height of the sea, for all samples or for each; NaN where none lies.
    sea: Array | float = math.nan


@dataclass(frozen=True)
class DistantLand:
    #: About `origin`, a point of the world.
    mesh: Mesh
    origin: Array
    picture: Texture | None

    def helper(self, *, id: str, world: str) -> Ground:
        return Ground(
            id=id,
            name=f"{world} Distant Land",
            role="horizon",
            world=world,
            matrix=translation(self.origin),
            mesh=self.mesh,
            picture=self.picture,
            facts={tags.DISTANT: "land"},
        )


def in_areas(points: Array, areas: Sequence[Area], margin: float = 0.0) -> Array:
    """Which points lie in one of the areas, as seen from above."""
    x, y = points[..., 0], points[..., 1]
    inside = np.zeros(x.shape, bool)
    for west, south, east, north in areas:
        inside |= (x > west - margin) & (x < east + margin) & (y > south - margin) & (y < north + margin)
    return inside


class Distance:
    """The tiles of a world outside the `near` areas, each as large as its distance allows.

    Tiles are counted from the world's south-west corner. The areas' edges must lie on their samples.
    """

    def __init__(
        self, world: Area, finest_side: float, near: Sequence[Area], largest_side: float = 0.0
    ) -> None:
        self.near = near
        self._corner, self._spacing = np.array(world[:2], float), finest_side / TILE_CELLS
        self._holes = self._places(near)
        sizes = np.diff(self._holes, axis=1)
        self._cameras = self._holes + np.minimum(sizes / 2, _CAMERA_INSET / self._spacing) * [[1], [-1]]
        largest_step = round(largest_side / finest_side)
        grid = tiles_around(self._cameras, self._places([world])[0], TILE_CELLS, largest_step=largest_step)
        gaps = np.abs(
            grid.corners + grid.steps[:, None] * TILE_CELLS / 2 - self._cameras.mean(axis=1)[:, None]
        )
        nearest_first = np.argsort(gaps.max(axis=2).min(axis=0), kind="stable")
        is_hole = np.asarray(grid.cells_in(self._holes).all(axis=(1, 2)))
        self._grid = _only(grid, nearest_first[~is_hole[nearest_first]])
        corners = (self._corner + self._grid.corners * self._spacing).tolist()
        #: The nearest first.
        self.tiles = [
            Tile(west, south, step * finest_side)
            for (west, south), step in zip(corners, self._grid.steps.tolist(), strict=True)
        ]

    def _places(self, areas: Sequence[Area]) -> Array:
        return np.rint((np.reshape(areas, (-1, 2, 2)) - self._corner) / self._spacing).astype(np.int64)

    def land(
        self, read_tile: Callable[[Tile], TileData | None], near_ground: Sequence[Ground], progress: Progress
    ) -> Steps[DistantLand | None]:
        """Build the distant land.

        Its mesh also holds the skirts that hang from both sides of the seam with the near ground.
        """
        found = {}
        for number, tile in enumerate(self.tiles):
            if (data := read_tile(tile)) and is_seen(data.heights, data.sea).any():
                found[number] = data
            yield progress
        if not found:
            return None
        grid = _only(self._grid, np.array(list(found)))
        heights = np.array([data.heights for data in found.values()], np.float32)
        seas = np.array([np.broadcast_to(data.sea, heights.shape[1:]) for data in found.values()], np.float32)
        points, triangles, tiles, sea = self._mesh(grid, heights, seas)
        yield progress
        is_shown = is_seen(points[:, 2], sea)[triangles].any(axis=1)
        if not is_shown.any():
            return None
        triangles, tiles = triangles[is_shown], tiles[is_shown]

        sides = [(points, triangles), *((one.world_positions, one.mesh.triangles) for one in near_ground)]
        skirts, skirt_tiles, skirt_sea = self._skirts(
            grid, seas, np.concatenate([self._seam(*one) for one in sides])
        )
        quads = len(points) + 4 * np.arange(len(skirts))[:, None] + [0, 2, 1, 1, 2, 3]
        points, sea = np.vstack([points, skirts.reshape(-1, 3)]), np.r_[sea, skirt_sea.repeat(4)]
        triangles, tiles = np.vstack([triangles, quads.reshape(-1, 3)]), np.r_[tiles, skirt_tiles.repeat(2)]

        picture = uv = None
        if any(data.colors is not None for data in found.values()):
            within = self._within(grid, tiles[:, None], points[triangles])
            picture, uv = _atlas([data.colors for data in found.values()], tiles, within)
        used, triangles = used_vertices(triangles, len(points))
        origin = np.r_[np.round(self._corner + self._cameras[0].mean(axis=0) * self._spacing), 0]
        attributes = {ABOVE_WATER: (points[:, 2] - sea)[used].astype(np.float32)}
        return DistantLand(Mesh(points[used] - origin, triangles, attributes, uv), origin, picture)

    def _mesh(self, grid: Tiles, heights: Array, seas: Array) -> tuple[Array, Array, Array, Array]:
        """Points of the world, triangles, each triangle's tile and the sea's height at each point."""
        is_missing = np.isnan(heights)
        holes = is_missing[:, 1:] | is_missing[:, :-1]
        holes = holes[..., 1:] | holes[..., :-1] | grid.cells_in(self._holes)
        # A flat bed needs no triangles, and unlike one that is ignored it cannot bridge two islands.
        heights = np.fmax(np.where(is_missing, np.nanmin(heights), heights), seas - 1.5 * UNSEEN_DEPTH)
        tolerances = np.maximum(grid.distances(self._cameras) * self._spacing, _CAMERA_INSET) * _PIXEL
        tolerances[grid.distances(self._holes) == 0] = 1e-3
        land = mesh_land(grid, heights, tolerances, holes, MOST_TRIANGLES - _FOR_SKIRTS)
        points = np.column_stack([self._corner + land.positions[:, :2] * self._spacing, land.positions[:, 2]])
        return points, land.triangles, land.tiles, seas.take(land.samples)

    def _seam(self, points: Array, triangles: Array) -> Array:
        """A mesh's open edges (k, 2, 3) that run along the outline of the near areas."""
        nudges = _ON_LINE * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])

        def on_outline(places: Array) -> Array:
            inside = in_areas(places[:, None, :2] + nudges, self.near)
            return np.asarray(inside.any(axis=1) & ~inside.all(axis=1))

        is_on = on_outline(points)
        edges = border_edges(triangles[is_on[triangles].sum(axis=1) > 1])
        ends = points[edges[is_on[edges].all(axis=1)]]
        return ends[on_outline(ends.mean(axis=1))]

    def _skirts(self, grid: Tiles, seas: Array, edges: Array) -> tuple[Array, Array, Array]:
        """For each edge that is seen beside a tile: its quad's corners, that tile and the sea's height."""
        within = self._within(grid, np.arange(len(grid.steps))[:, None], edges.mean(axis=1))
        is_beside = (np.abs(within - 0.5) < 0.501).all(axis=2)
        tiles = is_beside.argmax(axis=0)
        column, row = np.rint(within[tiles, np.arange(len(edges))].clip(0, 1) * TILE_CELLS).astype(np.intp).T
        sea = seas[tiles, row, column]
        kept = is_beside.any(axis=0) & is_seen(edges[..., 2].max(axis=1), sea)
        return np.concatenate([edges, edges - (0, 0, _SKIRT)], axis=1)[kept], tiles[kept], sea[kept]

    def _within(self, grid: Tiles, tiles: Array, points: Array) -> Array:
        """Where points lie in tiles, from 0 to 1."""
        places = (points[..., :2] - self._corner) / self._spacing
        return (places - grid.corners[tiles]) / (grid.steps[tiles, None] * TILE_CELLS)


def is_seen(heights: Array, sea: Array | float) -> Array:
    """Which heights are land that the sea does not hide."""
    return np.where(np.isnan(sea), ~np.isnan(heights), heights >= sea - UNSEEN_DEPTH)


def resized(picture: Array, side: int) -> Array:
    """A square picture at another size, by the nearest pixel."""
    rows, columns = (np.rint(np.linspace(0, size - 1, side)).astype(np.intp) for size in picture.shape[:2])
    return picture.take(rows, axis=0).take(columns, axis=1)


def _only(grid: Tiles, rows: Array) -> Tiles:
    return Tiles(grid.corners[rows], grid.steps[rows], grid.cells)


def _atlas(pictures: Sequence[Array | None], tiles: Array, within: Array) -> tuple[Texture, Array]:
    """The tiles' pictures side by side, and the UVs of triangles' corners in that."""
    shown, slots = np.unique(tiles, return_inverse=True)
    across = math.ceil(math.sqrt(len(shown)))
    side = min(
        max(len(one) for one in pictures if one is not None), _LARGEST_SLOT, _LARGEST_PICTURE // across
    )
    pixels = np.full((across, side, across, side, 4), 255, np.uint8)
    for slot, tile in enumerate(shown.tolist()):
        picture = pictures[tile]
        colors = np.rint(srgb_of(EARTH) * 255) if picture is None else resized(picture, side)
        pixels[slot // across, :, slot % across, :, 2::-1] = colors
    # Staying half a pixel inside a slot keeps its neighbours from bleeding in.
    corners = np.column_stack([slots % across, slots // across])[:, None] * side
    uv = (corners + 0.5 + within.clip(0, 1) * (side - 1)) / (across * side)
    file = dds_file("BGRA", across * side, across * side, pixels[::-1, ::-1].tobytes())
    return Texture("Distant Land.dds", file, is_color=True), uv.reshape(-1, 2).astype(np.float32)
