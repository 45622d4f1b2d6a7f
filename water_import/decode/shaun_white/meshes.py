"""A Mesh object's material list, and the triangles that one material draws."""

import struct
from dataclasses import dataclass

import numpy as np

from ...geometry.contour import used_vertices
from ...model import Array, DamagedDataError, Mesh
from ..anvil import class_id
from ..anvil.models import Vertices
from .archive import Record, Stored
from .placing import MAX_REACH

MAX_RANGES = 4096
#: Sixteen-bit indices keep real meshes far below this.
MAX_TRIANGLES = 500_000

_COMPILED_MESH = struct.pack("<I", class_id("CompiledMesh"))
_HEADER = struct.Struct("<4x3I8xI4x3I4x")
_TRIANGLE_LIST = 4
#: Flag 2 stores a skin too, but on ordinary objects.
_SKINNED, _SKIN, _SECOND_UV, _COLOR = 1, 3, 4, 64
_LARGEST_UV = 1e9


def read_material_ids(stored: Stored | Record) -> tuple[int, ...]:
    """Each range's material. The list ends the object, so the vertices before it stay packed."""
    for most in (4, 64, MAX_RANGES):
        words = min(most + 3, stored.size // 4)
        tail = struct.unpack(f"<{words}I", stored.read(stored.size - 4 * words, 4 * words))
        for start in range(words, 2, -1):
            if tail[start - 3 : start] == (16, 32, words - start):
                return tail[start:]
    raise DamagedDataError("a mesh does not end in a list of materials")


@dataclass(frozen=True)
class CompiledMesh:
    #: A row of bytes for each vertex.
    stored: Array
    flags: int
    uv_at: int
    has_second_uv: bool
    indices: Array
    #: One row per material: primitive type, first vertex, vertex count, first index, triangle count.
    ranges: Array
    material_ids: tuple[int, ...]

    @property
    def is_skinned(self) -> bool:
        return bool(self.flags & _SKINNED)

    @property
    def size(self) -> int:
        return max(int(self.ranges[:, 4].clip(max=len(self.indices) // 3).sum()), len(self.stored))

    def triangles_of(self, material_id: int) -> Array:
        ranges = self.ranges[np.array(self.material_ids) == material_id]
        if ranges[:, 4].sum() > MAX_TRIANGLES:
            raise DamagedDataError(f"a mesh claims more triangles than the limit of {MAX_TRIANGLES}")
        runs = [self.indices[:0]]
        for primitive, _, _, first, count in ranges.tolist():
            if primitive != _TRIANGLE_LIST:
                raise DamagedDataError(f"a range is of primitive type {primitive}, not a triangle list")
            if first + 3 * count > len(self.indices):
                raise DamagedDataError(f"a range runs past the mesh's {len(self.indices)} indices")
            runs.append(self.indices[first : first + 3 * count])
        corners = np.concatenate(runs).astype(np.int32)
        if len(corners) and corners.max() >= len(self.stored):
            raise DamagedDataError(f"a triangle names a vertex beyond the {len(self.stored)} stored")
        return corners.reshape(-1, 3)

    def part(self, material_id: int) -> Mesh:
        """The triangles of one material's ranges, with only the vertices they use."""
        used, triangles = used_vertices(self.triangles_of(material_id), len(self.stored))
        uvs = self._uvs(self.uv_at)[used]
        uvs[:, 1] = 1 - uvs[:, 1]
        return Mesh(self._floats(0, 3)[used], triangles, {"uv": uvs})

    def vertices(self) -> Vertices:
        positions = self._floats(0, 3)
        if not (np.abs(positions) < MAX_REACH).all():
            raise DamagedDataError("a vertex position is not a finite number, or lies far outside the level")
        colors: Array = np.ones((len(positions), 4), np.float32)
        if self.flags & _COLOR:
            # The four bytes before the UVs are blue, green, red and alpha.
            colors = self.stored[:, self.uv_at - np.array([2, 3, 4, 1])] / np.float32(255)
        uv_sets = [self._uvs(self.uv_at)]
        if self.has_second_uv:
            uv_sets.append(self._uvs(self.stored.shape[1] - 8 - (8 if self.flags & _SKIN else 0)))
        return Vertices(positions, self.stored[:, 12:15] - np.float32(127.5), colors, uv_sets)

    def _floats(self, at: int, count: int) -> Array:
        return self.stored[:, at : at + 4 * count].copy().view("<f4")

    def _uvs(self, at: int) -> Array:
        uvs = self._floats(at, 2)
        uvs[~(np.abs(uvs) < _LARGEST_UV)] = 0
        return uvs


def read_mesh(body: bytes, material_ids: tuple[int, ...]) -> CompiledMesh:
    data = _compiled_data(body, len(body) - 12 - 4 * len(material_ids))
    morphs, stride, stream_size, index_size, flags, range_count, _ = _HEADER.unpack_from(data)
    indices_at = _HEADER.size + stream_size * (morphs + 1)
    ranges_at = indices_at + index_size
    if range_count != len(material_ids):
        raise DamagedDataError(f"a mesh has {range_count} ranges but {len(material_ids)} materials")
    if ranges_at + 24 * range_count > len(data):
        raise DamagedDataError("a mesh's vertices, indices and ranges do not fit in it")
    uv_at = _uv_offset(stride, flags, morphs)
    vertices = np.frombuffer(data, np.uint8, stream_size // stride * stride, _HEADER.size).reshape(-1, stride)
    return CompiledMesh(
        stored=vertices,
        flags=flags,
        uv_at=uv_at,
        has_second_uv=bool(flags & _SECOND_UV) and not morphs,
        indices=np.frombuffer(data, "<u2", index_size // 2, indices_at),
        ranges=np.frombuffer(data, "<u4", 6 * range_count, ranges_at).reshape(-1, 6)[:, :5].astype(np.int64),
        material_ids=material_ids,
    )


def _compiled_data(body: bytes, end: int) -> bytes:
    """Bones and raw sub-meshes come first. The data is the block whose length leads to the material list."""
    at = -1
    while (at := body.find(_COMPILED_MESH, at + 1, max(end - _HEADER.size - 4, 0))) >= 0:
        if at + 8 + struct.unpack_from("<I", body, at + 4)[0] == end:
            return body[at + 8 : end]
    raise DamagedDataError("a mesh holds no compiled data")


def _uv_offset(stride: int, flags: int, morphs: int) -> int:
    color = 4 if flags & _COLOR else 0
    second_uv = 8 if flags & _SECOND_UV and not morphs else 0
    spare = stride - 24 - color - second_uv - (8 if flags & _SKIN else 0)
    if spare not in (0, 4, 8):
        raise DamagedDataError(f"vertices of {stride} bytes with flags {flags} are of no known layout")
    return 16 + min(spare, 4) + color
