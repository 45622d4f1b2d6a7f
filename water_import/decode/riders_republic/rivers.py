"""Rivers, waterfalls and skirts: from entities' Visuals, through their LODSelectors, to placed meshes.

The game has thousands of small ones. So they are first only found, as pieces, and then the vertices of many
pieces are decoded in one pass.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from ...geometry.contour import used_vertices
from ...model import Array, Body, DamagedDataError, Look, Mesh, Selection
from ...model.mesh import translation
from ..anvil.models import touch
from .entity import Entity, Visual, instance_matrices
from .flow import flow_matrix
from .install import Entry, Install, Named
from .materials import Materials
from .meshes import VERTEX, Level, colors_of, positions_of, shown_levels, uv_of

KINDS = ("river", "waterfall", "skirt")
MAX_INSTANCED_TRIANGLES = 2_000_000

#: A mesh this far from its own origin holds world coordinates, and is given a nearer one.
_FAR_FROM_ORIGIN = 256.0


class Piece(NamedTuple):
    """What one look draws of one mesh. Its vertices are as stored, and there is at least one."""

    id: str
    named: Named
    kind: str
    look: Look
    lod: int | None
    matrix: Array
    vertices: Array
    unit: float
    triangles: Array
    #: Of a mesh that is drawn several times, whose vertices are repeated to match.
    positions: Array | None


class Rivers:
    def __init__(self, install: Install, selection: Selection) -> None:
        self._install = install
        self._selection = selection
        self.materials = Materials(install)
        self._flow_matrix = flow_matrix(selection)
        #: Whether some mesh that was read has a coarser level of detail.
        self.could_be_coarser = False

    def pieces(self, entity: Entity, entry: Entry, named: Named) -> Iterator[Piece]:
        """A piece for each look that the entity's meshes are drawn with, whatever the selection's kinds."""
        all_lods = self._selection.all_lods
        for number, visual in enumerate(entity.visuals):
            visual_id = f"{named['id']}:{number}" if number else named["id"]
            levels = shown_levels(self._install, visual.shown, 0 if all_lods else self._selection.lod, entry)
            for level in islice(levels, None if all_lods else 1):
                self.could_be_coarser |= not level.is_coarsest
                parts = self._by_look(level, visual, named["name"])
                for (kind, look), triangles in parts.items():
                    key = visual_id if len(parts) == 1 else f"{visual_id}:{look.id.partition(':')[2]}"
                    vertices, triangles, positions = self._drawn(level, triangles, visual)
                    matrix = entity.matrix(1.0 if visual.instances else entity.scale)
                    lod, unit = level.number if all_lods else None, level.mesh.unit
                    yield Piece(key, named, kind, look, lod, matrix, vertices, unit, triangles, positions)

    def _by_look(self, level: Level, visual: Visual, name: str) -> dict[tuple[str, Look], Array]:
        runs: dict[tuple[str, Look], list[Array]] = {}
        replacements = visual.replacements_at(level.number)
        for material, triangles in level.mesh.ranges:
            if len(triangles):
                drawn_as = self.materials.kind_and_look(replacements.get(material) or material, name)
                runs.setdefault(drawn_as, []).append(triangles)
        return {key: np.concatenate(parts) if len(parts) > 1 else parts[0] for key, parts in runs.items()}

    def _drawn(self, level: Level, triangles: Array, visual: Visual) -> tuple[Array, Array, Array | None]:
        """The vertices, triangles and any positions of a piece."""
        vertices = level.mesh.vertices
        if len(level.mesh.ranges) > 1:
            used, triangles = used_vertices(triangles, len(vertices))
            vertices = vertices[used]
        if not visual.instances:
            return vertices, triangles, None
        positions, triangles = instanced(positions_of(vertices, level.mesh.unit), triangles, visual.instances)
        vertices = np.tile(vertices, len(positions) // len(vertices))
        self._install.count_unpacked(positions.nbytes + vertices.nbytes + triangles.nbytes)
        return vertices, triangles, positions

    def bodies(self, pieces: Sequence[Piece]) -> Iterator[tuple[int, Body]]:
        """The bodies of those pieces that reach into the selection's region, each with its piece's number."""
        if not pieces:
            return
        counts = np.array([len(piece.vertices) for piece in pieces])
        starts = np.append([0], counts.cumsum())
        spans = [slice(*ends) for ends in pairwise(starts.tolist())]
        stored = np.frombuffer(b"".join([piece.vertices.view("V24").tobytes() for piece in pieces]), VERTEX)
        positions = positions_of(
            stored, np.array([piece.unit for piece in pieces], np.float32).repeat(counts)
        )
        for piece, span in zip(pieces, spans, strict=True):
            if piece.positions is not None:
                positions[span] = piece.positions
        matrices = np.array([piece.matrix for piece in pieces])
        for number in np.flatnonzero(np.abs(positions[starts[:-1]]).max(axis=1) > _FAR_FROM_ORIGIN).tolist():
            centre = np.rint(positions[spans[number]].mean(axis=0))
            positions[spans[number]] -= centre
            matrices[number] = matrices[number] @ translation(centre)
        bounds, region = _bounds(positions, counts, matrices), self._selection.region
        chosen = np.flatnonzero(touch(bounds, [region])).tolist() if region else range(len(pieces))
        if not chosen:
            return
        uv, colors = uv_of(stored), colors_of(stored)
        # A river's UV is no texture coordinate, and its v is not flipped.
        flow = (2 * uv - 1) @ self._flow_matrix
        for number in chosen:
            piece, span, matrix = pieces[number], spans[number], matrices[number]
            attributes = {"color": colors[span]}
            if piece.kind == "river":
                attributes["flow"] = flow[span]
            else:
                attributes |= _sheet_attributes(
                    piece.kind, positions[span] @ matrix[2, :3], uv[span], colors[span]
                )
            body = Body(
                id=piece.id,
                name=piece.named["name"],
                world=piece.named["world"],
                facts=piece.named["facts"],
                kind=piece.kind,
                look=piece.look,
                matrix=matrix,
                mesh=Mesh(positions[span], piece.triangles, attributes),
                lod=piece.lod,
            )
            # This fills the cache of the property, which would work them out again.
            vars(body)["bounds"] = bounds[number]
            yield number, body


def _bounds(positions: Array, counts: Array, matrices: Array) -> Array:
    """The lowest and highest corner (n, 2, 3) of each run of positions, under that run's matrix."""
    starts, columns = counts.cumsum() - counts, np.ascontiguousarray(positions.T)
    bounds = np.empty((len(counts), 2, 3))
    for axis in range(3):
        along = (matrices[:, axis, :3].T.astype(np.float32).repeat(counts, axis=1) * columns).sum(axis=0)
        bounds[:, 0, axis] = np.minimum.reduceat(along, starts)
        bounds[:, 1, axis] = np.maximum.reduceat(along, starts)
    return bounds + matrices[:, None, :3, 3]


def _sheet_attributes(kind: str, heights: Array, uv: Array, colors: Array) -> dict[str, Array]:
    attributes, alpha = {"uv": uv}, colors[:, 3]
    # Alpha that varies is taken for a fade. Alpha that does not must not hide the sheet.
    if alpha.min() < alpha.max():
        attributes["fade"] = 1 - alpha / alpha.max()
    if kind == "waterfall":
        attributes["fall"] = _fall_in_uv(heights, uv)
    return attributes


def instanced(positions: Array, triangles: Array, instances: bytes) -> tuple[Array, Array]:
    """A mesh once for each stored matrix."""
    if len(instances) // 64 * max(len(triangles), len(positions)) > MAX_INSTANCED_TRIANGLES:
        raise DamagedDataError(
            f"its instances make more than the limit of {MAX_INSTANCED_TRIANGLES} triangles"
        )
    matrices = instance_matrices(instances)
    mirrored = np.linalg.det(matrices)[:, None, None] < 0
    firsts = len(positions) * np.arange(len(matrices))[:, None, None]
    placed = positions @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
    return placed.reshape(-1, 3), (np.where(mirrored, triangles[:, ::-1], triangles) + firsts).reshape(-1, 3)


def _fall_in_uv(heights: Array, uv: Array) -> Array:
    """The UV axis that leads downhill, for each vertex. Which one does is not published."""
    centred = uv - uv.mean(axis=0)
    drop = (heights.mean() - heights) @ centred / (np.linalg.norm(centred, axis=0) + 1e-6)
    fall = np.zeros_like(uv)
    axis = int(abs(drop[1]) >= abs(drop[0]))
    fall[:, axis] = 1 if drop[axis] >= 0 else -1
    return fall
