"""Rivers, waterfalls and skirts: from an entity's Visual, through its LODSelector, to placed meshes."""

from collections.abc import Iterator

import numpy as np

from ...geometry.contour import used_vertices
from ...model import Array, Body, DamagedDataError, Look, Mesh, Selection
from ...model.mesh import translation
from .entity import MAX_COORDINATE, Entity, Visual
from .flow import flow_matrix
from .install import Entry, Install, Named
from .materials import Materials
from .meshes import StoredMesh, colors_of, positions_of, shown_levels, uv_of

KINDS = ("river", "waterfall", "skirt")
MAX_INSTANCED_TRIANGLES = 2_000_000

#: A mesh this far from its own origin holds world coordinates, and is given a nearer one.
_FAR_FROM_ORIGIN = 256.0


class Rivers:
    def __init__(self, install: Install, selection: Selection) -> None:
        self._install = install
        self._selection = selection
        self.materials = Materials(install)
        self._flow_matrix = flow_matrix(selection)
        #: Whether some mesh that was read has a coarser level of detail.
        self.could_be_coarser = False

    def bodies(self, entity: Entity, entry: Entry, named: Named) -> Iterator[Body]:
        """One body for each look that the entity's meshes are drawn with, whatever the selection's kinds."""
        for number, visual in enumerate(entity.visuals):
            visual_id = f"{named['id']}:{number}" if number else named["id"]
            for level, stored in self._levels(visual, entry):
                parts = self._by_look(stored, visual.replacements_at(level), named["name"])
                for (kind, look), triangles in parts.items():
                    matrix, mesh = self._placed(entity, visual, stored, triangles, kind)
                    yield Body(
                        id=visual_id if len(parts) == 1 else f"{visual_id}:{look.id.partition(':')[2]}",
                        name=named["name"],
                        world=named["world"],
                        facts=named["facts"],
                        kind=kind,
                        look=look,
                        matrix=matrix,
                        mesh=mesh,
                        lod=level if self._selection.all_lods else None,
                    )

    def _levels(self, visual: Visual, entry: Entry) -> Iterator[tuple[int, StoredMesh]]:
        """Every level of detail, or the nearest to the one asked for that can be read."""
        all_lods = self._selection.all_lods
        for level in shown_levels(self._install, visual.shown, 0 if all_lods else self._selection.lod, entry):
            self.could_be_coarser |= not level.is_coarsest
            yield level.number, level.mesh
            if not all_lods:
                return

    def _by_look(
        self, stored: StoredMesh, replacements: dict[int, int], name: str
    ) -> dict[tuple[str, Look], Array]:
        runs: dict[tuple[str, Look], list[Array]] = {}
        for material, triangles in stored.ranges:
            if len(triangles):
                drawn_as = self.materials.kind_and_look(replacements.get(material) or material, name)
                runs.setdefault(drawn_as, []).append(triangles)
        return {key: np.concatenate(parts) if len(parts) > 1 else parts[0] for key, parts in runs.items()}

    def _placed(
        self, entity: Entity, visual: Visual, stored: StoredMesh, triangles: Array, kind: str
    ) -> tuple[Array, Mesh]:
        vertices = stored.vertices
        if len(stored.ranges) > 1:
            used, triangles = used_vertices(triangles, len(vertices))
            vertices = vertices[used]
        positions = positions_of(vertices, stored.unit)
        matrix = entity.matrix(1.0 if visual.instances else entity.scale)
        if visual.instances:
            copies = len(visual.instances) // 64
            positions, triangles = instanced(positions, triangles, visual.instances)
            vertices = np.tile(vertices, copies)
            self._install.count_unpacked(positions.nbytes + vertices.nbytes + triangles.nbytes)
        if max(map(abs, positions[0].tolist())) > _FAR_FROM_ORIGIN:
            centre = np.rint(positions.mean(axis=0))
            positions, matrix = positions - centre, matrix @ translation(centre)
        uv = uv_of(vertices)
        attributes = {"color": colors_of(vertices)}
        if kind == "river":
            # A river's UV is no texture coordinate, and its v is not flipped.
            attributes["flow"] = (2 * uv - 1) @ self._flow_matrix
        else:
            attributes["uv"] = uv
            alpha = attributes["color"][:, 3]
            # Alpha that varies is taken for a fade. Alpha that does not must not hide the sheet.
            if alpha.min() < alpha.max():
                attributes["fade"] = 1 - alpha / alpha.max()
        if kind == "waterfall":
            attributes["fall"] = _fall_in_uv(positions @ matrix[2, :3], uv)
        return matrix, Mesh(positions, triangles, attributes)


def instanced(positions: Array, triangles: Array, instances: bytes) -> tuple[Array, Array]:
    """A mesh once for each stored matrix."""
    matrices = np.frombuffer(instances, "<f4").reshape(-1, 4, 4)[:, :, :3]
    if len(matrices) * max(len(triangles), len(positions)) > MAX_INSTANCED_TRIANGLES:
        raise DamagedDataError(
            f"its instances make more than the limit of {MAX_INSTANCED_TRIANGLES} triangles"
        )
    if not (np.abs(matrices) < MAX_COORDINATE).all():
        raise DamagedDataError("an instance's placement is not a number, or lies far outside the map")
    mirrored = np.linalg.det(matrices[:, :3].astype(np.float64))[:, None, None] < 0
    firsts = len(positions) * np.arange(len(matrices))[:, None, None]
    placed = positions @ matrices[:, :3] + matrices[:, 3:]
    return placed.reshape(-1, 3), (np.where(mirrored, triangles[:, ::-1], triangles) + firsts).reshape(-1, 3)


def _fall_in_uv(heights: Array, uv: Array) -> Array:
    """The UV axis that leads downhill, for each vertex. Which one does is not published."""
    centred = uv - uv.mean(axis=0)
    drop = (heights.mean() - heights) @ centred / (np.linalg.norm(centred, axis=0) + 1e-6)
    fall = np.zeros_like(uv)
    axis = int(abs(drop[1]) >= abs(drop[0]))
    fall[:, axis] = 1 if drop[axis] >= 0 else -1
    return fall
