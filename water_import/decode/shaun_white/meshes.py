"""A Mesh object's material list, and the triangles that one material draws."""

import struct
from dataclasses import dataclass

import numpy as np

from ...model import Array, DamagedDataError, Mesh
from ..anvil import class_id
from .archive import Stored

MAX_RANGES = 4096
#: Sixteen-bit indices keep real meshes far below this.
MAX_TRIANGLES = 500_000

_COMPILED_MESH = struct.pack("<I", class_id("CompiledMesh"))
_HEADER = struct.Struct("<4x3I8xI4x3I4x")
_TRIANGLE_LIST = 4
_SKIN, _SECOND_UV, _COLOR = 3, 4, 64


def read_material_ids(stored: Stored) -> tuple[int, ...]:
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
    positions: Array
    uvs: Array
    indices: Array
    #: One row per material: primitive type, first vertex, vertex count, first index, triangle count.
    ranges: Array
    material_ids: tuple[int, ...]

    def part(self, material_id: int) -> Mesh:
        """The triangles of one material's ranges, with only the vertices they use."""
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
        used, corners = np.unique(np.concatenate(runs), return_inverse=True)
        if len(used) and used[-1] >= len(self.positions):
            raise DamagedDataError(f"a triangle names a vertex beyond the {len(self.positions)} stored")
        uvs = self.uvs[used]
        uvs[~np.isfinite(uvs)] = 0
        uvs[:, 1] = 1 - uvs[:, 1]
        return Mesh(self.positions[used], corners.reshape(-1, 3), {"uv": uvs})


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
        positions=vertices[:, :12].copy().view("<f4"),
        uvs=vertices[:, uv_at : uv_at + 8].copy().view("<f4"),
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
