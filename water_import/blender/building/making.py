"""The meshes and lamps of pieces, each with the checksum by which a later import sees that it has changed."""

from collections.abc import Iterable
from functools import cache
from itertools import compress

import bmesh
import numpy as np
from bpy.types import Light, Mesh, Object
from mathutils import Matrix

from ...geometry.shore import estimate_shore_distance
from ...model import Array, tags
from ...model.attributes import COLOR, DEPTH, FLOW, SHORE_DISTANCE
from ...model.mesh import transformed
from ...model.scatter import Scatter
from ...model.scenery import Lamp, Model, Prop
from ..data.checksums import checksum
from ..data.meshes import build_mesh
from ..data.objects import is_local
from ..data.stamps import Signer, edits_of, sign
from ..water import GameFrame
from ..water.claims import Claim
from .lamps import build_light, lamp_checksum
from .pieces import Piece
from .scatter import build_points
from .slots import Materials, fill_slots

Data = Mesh | Light


class DataMaker:
    """What it makes is signed, and used by nothing yet. `models` are the scene's scenery meshes."""

    def __init__(self, materials: Materials, models: Iterable[Mesh]) -> None:
        self._materials = materials
        #: `edits_of`, for data as it was before the import. Many placements share a mesh.
        self.edits_of = cache(edits_of)
        self._earlier: dict[str, list[Mesh]] = {}
        for data in filter(is_local, models):
            self._earlier.setdefault(data.get(tags.MESH_CHECKSUM), []).append(data)
        self._model_checksums: dict[Model, str] = {}
        self._models: dict[str, Mesh] = {}
        self._signer = Signer()

    def checksum(self, piece: Piece, frame: GameFrame, shift: Array | None = None) -> str:
        """The checksum of the data that a piece would get.

        `shift` leads from the piece's coordinates to those of an object that keeps another origin.
        """
        placed = piece.placed
        if isinstance(placed, Scatter):
            return f"{checksum(self._model_checksum(placed.model), placed.instances):08x}"
        if isinstance(placed, Prop):
            return self._model_checksum(placed.model)
        if isinstance(placed, Lamp):
            return lamp_checksum(placed)
        mesh, origin = placed.mesh, [] if shift is None else [shift.round(3) + 0.0]
        return (
            f"{checksum(frame.turn, mesh.positions, mesh.triangles, *mesh.attributes.values(), *origin):08x}"
        )

    def make(self, piece: Piece, name: str, frame: GameFrame, shift: Array | None = None) -> Data:
        placed = piece.placed
        data: Data
        if isinstance(placed, Scatter):
            self.model(piece)
            data = build_points(name, placed.instances)
        elif isinstance(placed, Prop):
            return self.model(piece)
        elif isinstance(placed, Lamp):
            data = build_light(name, placed, frame.scale)
        else:
            data = self._mesh(piece, name, _attributes(piece, frame))
            if shift is not None:
                data.transform(Matrix(shift.tolist()))
                if np.linalg.det(shift) < 0:
                    data.flip_normals()
        data[tags.MESH_CHECKSUM] = self.checksum(piece, frame, shift)
        if isinstance(data, Mesh):
            self._signer.sign_mesh(data)
        else:
            sign(data)
        return data

    def model(self, piece: Piece) -> Mesh:
        """The mesh that all placements of a prop's model share, unless the artist has changed theirs."""
        assert isinstance(piece.placed, Prop)
        model = piece.placed.model
        imported = self._model_checksum(model)
        if imported not in self._models:
            wanted = self._materials.of(piece)
            earlier = (data for data in self._earlier.get(imported, ()) if not self.edits_of(data))
            data = next((data for data in earlier if not self._materials.theirs(data, wanted)), None)
            if data is None:
                data = self._mesh(piece, model.name, dict(model.mesh.attributes))
                data[tags.MESH_CHECKSUM] = imported
                self._signer.sign_mesh(data)
            self._models[imported] = data
        return self._models[imported]

    def _model_checksum(self, model: Model) -> str:
        if model not in self._model_checksums:
            mesh, looks = model.mesh, [look.id for look in model.looks]
            # Two ways of texturing a model are two meshes.
            parts = mesh.positions, mesh.triangles, *mesh.attributes.values(), looks, model.look_of_triangle
            self._model_checksums[model] = f"{checksum(*parts):08x}"
        return self._model_checksums[model]

    def _mesh(self, piece: Piece, name: str, attributes: dict[str, Array]) -> Mesh:
        data = build_mesh(name, piece.placed.mesh, attributes)
        if COLOR in attributes:
            data.color_attributes.render_color_index = data.color_attributes.active_color_index = 0
        if piece.look_of_triangle is not None and piece.look_of_triangle.any():
            slots = data.attributes.new("material_index", "INT", "FACE")
            slots.data.foreach_set("value", np.ascontiguousarray(piece.look_of_triangle, np.int32))
        fill_slots(data, self._materials.of(piece))
        return data


def _attributes(piece: Piece, frame: GameFrame) -> dict[str, Array]:
    placed = piece.placed
    attributes = dict(placed.mesh.attributes)
    if DEPTH in attributes and SHORE_DISTANCE not in attributes:
        points, triangles = placed.world_positions, placed.mesh.triangles
        attributes[SHORE_DISTANCE] = estimate_shore_distance(points, triangles, attributes[DEPTH])
    if FLOW in attributes and frame.turn:
        flow = np.pad(attributes[FLOW][:, :2], ((0, 0), (0, 1)))
        attributes[FLOW] = transformed(flow, GameFrame(turn=frame.turn).matrix)
    return attributes


def cut_mesh(obj: Object, claim: Claim, rest: Claim, to_game: Array) -> Mesh:
    """A copy of an object's mesh with only the faces of `rest`, which is a part of its claim."""
    data = obj.data.copy()
    middles = np.empty((len(data.polygons), 3), np.float32)
    data.polygons.foreach_get("center", middles.ravel())
    leaves = claim.faces_in(claim.less(rest), transformed(middles, to_game).T[:2])
    editable = bmesh.new()
    editable.from_mesh(data)
    bmesh.ops.delete(editable, geom=list(compress(editable.faces, leaves)), context="FACES")
    editable.to_mesh(data)
    editable.free()
    data[tags.MESH_CHECKSUM] = f"{checksum(data.get(tags.MESH_CHECKSUM), str(rest)):08x}"
    if not edits_of(obj.data):
        sign(data)
    return data
