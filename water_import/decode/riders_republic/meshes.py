"""LODSelector, Mesh and MeshShape bodies."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...model import Array, DamagedDataError, Mesh
from ..anvil import class_id
from ..anvil.models import Vertices
from ..binary import Reader
from .entity import MAX_COORDINATE
from .install import Entry, Install

MAX_RANGES = 4096
LOD_LEVELS = 5

#: The commonest kind of vertex, as which all kinds are held.
VERTEX = np.dtype(
    [
        ("xyz", "<i2", 3),
        ("w", "<i2"),
        ("normal", "u1", 4),
        ("tangent", "u1", 4),
        ("color", "<u4"),
        ("uv", "<u4"),
    ]
)

_MESH, _IMPOSTOR = class_id("Mesh"), 0xDFCD6E51
_LOD_DESCRIPTOR = 0xA360319A
_COMPILED_MESH = 0xFC9E1595
_RANGED_DATA = 0xC351EE43
_MESH_DATA = 0x0645ABB5
_MATERIAL_ITEM = 0x0B1D34C1
_RANGED, _INLINE = 0, 3
_STATIC_KINDS = {2: 24, 3: 28}
_PROXY_KIND = 11
_SPLIT_KINDS = (0, 1)
_SHAPE_VERTICES, _SHAPE_FACES = 0x1EEF, 0x1EF0
_UV_STEP, _COLOR_STEP = np.float32(16 / 32767), np.float32(1 / 255)

_u32 = struct.Struct("<I").unpack_from
_level = struct.Struct("<8xI2xQ21xI").unpack_from
_layout = struct.Struct("<IB8xI").unpack_from
_ranged_head = struct.Struct("<21xBII33xI").unpack_from
_range = struct.Struct("<16xII").unpack_from
_material_item = struct.Struct("<8xI8xQ").unpack_from


class StoredMesh(NamedTuple):
    """A mesh whose indices are absolute and checked, with its vertices still as stored."""

    vertices: Array
    #: Metres for one step of a coordinate times w.
    unit: float
    has_normals: bool
    #: Each range's material id and triangles.
    ranges: list[tuple[int, Array]]

    def decoded(self) -> Vertices:
        stored = self.vertices
        normals = stored["normal"][:, :3] - np.float32(127) if self.has_normals else None
        return Vertices(positions_of(stored, self.unit), normals, colors_of(stored), [uv_of(stored)])


class Level(NamedTuple):
    """One level of detail of what a Visual shows."""

    number: int
    entry: Entry
    mesh: StoredMesh
    is_coarsest: bool


def positions_of(vertices: Array, unit: float | Array) -> Array:
    # w is signed and differs from vertex to vertex; the product does not fit 16 bits.
    factors = vertices["w"] * np.asarray(unit, np.float32)
    return vertices["xyz"] * factors[:, None]


def uv_of(vertices: Array) -> Array:
    # Copying the pair as one word is several times quicker.
    return np.maximum(vertices["uv"][:, None].copy().view("<i2"), -32767) * _UV_STEP


def colors_of(vertices: Array) -> Array:
    return vertices["color"][:, None].copy().view(np.uint8) * _COLOR_STEP


def shown_levels(install: Install, shown: int, wanted: int, user: Entry) -> Iterator[Level]:
    """The meshes of a LODSelector, or a lone Mesh, that can be read: the nearest to level `wanted` first."""
    entry = install.find(shown)
    if not shown or (entry and entry.type == _MESH):
        targets = [shown]
    else:
        targets = install.load(shown, "LODSelector", read_selector, user, entry) or []
    numbers = [number for number, target in enumerate(targets) if target]
    for number in sorted(numbers, key=lambda number: abs(number - wanted)) if wanted else numbers:
        entry = install.find(targets[number])
        if entry and entry.type == _IMPOSTOR:
            continue
        if (mesh := install.load(targets[number], "Mesh", read_mesh, user, entry)) and entry:
            yield Level(number, entry, mesh, number == numbers[-1])


def read_selector(body: bytes) -> list[int]:
    """What each level shows, the finest first; 0 where it is unused."""
    shown, streamed = _selector_parts(body)
    for level, target in enumerate(streamed):
        shown[level] = shown[level] or target
    return shown


def read_dependencies(body: bytes) -> tuple[int, ...]:
    """A selector's finest meshes. Their references are null, and they are listed apart."""
    return _selector_parts(body)[1]


def _selector_parts(body: bytes) -> tuple[list[int], tuple[int, ...]]:
    at, shown = 12, []
    for _ in range(LOD_LEVELS):
        mark, target, bones = _level(body, at)
        if mark != _LOD_DESCRIPTOR:
            raise DamagedDataError("a level of detail is not where it belongs")
        shown.append(target)
        at += 48 + 4 * bones
    return shown, struct.unpack_from("<" + "xQ" * min(_u32(body, at)[0], LOD_LEVELS), body, at + 4)


def read_mesh(body: bytes) -> StoredMesh:
    at = 61 + 81 * _u32(body, 16)[0]
    mark, layout, data_class = _layout(body, at)
    if mark != _COMPILED_MESH or (layout, data_class) not in ((_RANGED, _RANGED_DATA), (_INLINE, _MESH_DATA)):
        raise DamagedDataError("the mesh is of neither known layout")
    return _read_ranged(body, at) if layout == _RANGED else _read_inline(body, at + 5)


def _read_ranged(body: bytes, at: int) -> StoredMesh:
    kind, stride, position_stride, count = _ranged_head(body, at)
    starts = [_range(body, at + 67 + 24 * number) for number in _range_numbers(count)]
    (primary, positions, _, indices), at = _blobs(body, at + 67 + 24 * count)
    # Culling boxes, then a second description whose counts and index width can be stale, then copies.
    at += 4 + _u32(body, at)[0]
    _, at = _blobs(body, at + 22 + 36 * _u32(body, at + 18)[0])
    materials, scale = _read_materials(body, at, count)
    vertices, unit = _vertices(kind, primary, stride, positions, position_stride, scale)
    words = np.frombuffer(indices, "<u2", len(indices) // 2).astype(np.int32)
    ends = [first for first, _ in starts[1:]] + [len(words)]
    ranges = [
        (material, _triangles(words, first, end, base, len(vertices)))
        for material, (first, base), end in zip(materials, starts, ends, strict=True)
    ]
    return StoredMesh(vertices, unit, kind in _STATIC_KINDS, ranges)


def _read_inline(body: bytes, at: int) -> StoredMesh:
    wide, kind, stride, position_stride, count = struct.unpack_from("<12x4B2xI", body, at)
    spans = [struct.unpack_from("<24xII", body, at + 22 + 36 * number) for number in _range_numbers(count)]
    (primary, positions, _, indices), at = _blobs(body, at + 22 + 36 * count)
    materials, scale = _read_materials(body, at, count)
    vertices, unit = _vertices(kind, primary, stride, positions, position_stride, scale)
    width = 4 if wide else 2
    words = np.frombuffer(indices, f"<u{width}", len(indices) // width).astype(np.int64)
    if sum(triangles for _, triangles in spans) * 3 > len(words):
        raise DamagedDataError(f"its ranges claim more than its {len(words)} indices")
    ranges = [
        (material, _triangles(words, first, first + 3 * triangles, 0, len(vertices)).astype(np.int32))
        for material, (first, triangles) in zip(materials, spans, strict=True)
    ]
    return StoredMesh(vertices, unit, kind in _STATIC_KINDS, ranges)


def _range_numbers(count: int) -> range:
    if not 0 < count <= MAX_RANGES:
        raise DamagedDataError(f"the mesh claims {count} ranges; the limit is {MAX_RANGES}")
    return range(count)


def _blobs(body: bytes, at: int) -> tuple[list[bytes], int]:
    blobs = []
    for _ in range(4):
        start = at + 4
        at = start + _u32(body, at)[0]
        blobs.append(body[start:at])
    return blobs, at


def _read_materials(body: bytes, at: int, count: int) -> tuple[list[int], float]:
    items = [_material_item(body, at + 4 + 28 * number) for number in range(count)]
    if _u32(body, at)[0] != count or any(mark != _MATERIAL_ITEM for mark, _ in items):
        raise DamagedDataError(f"the mesh does not list a material for each of its {count} ranges")
    return [material for _, material in items], struct.unpack_from("<f", body, at + 8 + 28 * count)[0]


def _triangles(words: Array, first: int, end: int, base: int, vertex_count: int) -> Array:
    if not first <= end <= len(words) or (end - first) % 3:
        raise DamagedDataError(f"indices {first} to {end} of {len(words)} are not a run of triangles")
    run = words[first:end]
    if base > vertex_count or (len(run) and int(run.max()) + base >= vertex_count):
        raise DamagedDataError(f"a triangle names a vertex beyond the {vertex_count} stored")
    return (run + base if base else run).reshape(-1, 3)


def _vertices(
    kind: int, primary: bytes, stride: int, positions: bytes, position_stride: int, scale: float
) -> tuple[Array, float]:
    if _STATIC_KINDS.get(kind) == stride:
        return np.ndarray(_count(primary, stride), VERTEX, primary, strides=(stride,)), 1 / 32768
    if (kind, stride) == (_PROXY_KIND, 16):
        words, vertices = _words(primary, stride), np.zeros(_count(primary, stride), VERTEX)
        vertices["xyz"], vertices["w"] = words[:, :3], words[:, 3]
        vertices["color"], vertices["uv"] = 0xFFFFFFFF, words.view("<u4")[:, 3]
        return vertices, 1 / 32768
    if kind in _SPLIT_KINDS and stride in (12, 24) and position_stride == 12 and abs(scale) < 32768:
        shading, places = _words(primary, stride).view("<u4"), _words(positions, position_stride)
        if len(shading) == len(places):
            vertices = np.zeros(len(places), VERTEX)
            vertices["xyz"], vertices["w"] = places[:, :3], 1
            vertices["color"], vertices["uv"] = shading.T[:2]
            return vertices, scale / 32767
    raise DamagedDataError(f"its vertices, of kind {kind} and {stride} bytes, are in no known format")


def _count(blob: bytes, stride: int) -> int:
    if len(blob) % stride:
        raise DamagedDataError(f"{len(blob)} bytes are no whole number of {stride}-byte vertices")
    return len(blob) // stride


def _words(blob: bytes, stride: int) -> Array:
    return np.ndarray((_count(blob, stride), stride // 2), "<i2", blob)


def read_shape(body: bytes) -> Mesh:
    reader = Reader(body, 9, 9 + _u32(body, 5)[0])
    sections = {}
    for _ in range(64):
        if not reader.remaining:
            break
        kind, size = reader.unpack("H2xi")
        sections[kind] = reader.take(size - 8)
    vertices, faces = sections.get(_SHAPE_VERTICES, b""), sections.get(_SHAPE_FACES, b"")
    if not faces or len(vertices) % 12 or len(faces) % 6:
        raise DamagedDataError("the collision shape lacks whole vertices or faces")
    positions = np.frombuffer(vertices, "<f4").reshape(-1, 3)
    if not (np.abs(positions) < MAX_COORDINATE).all():
        raise DamagedDataError("a vertex of the collision shape is not a number, or lies far outside the map")
    return Mesh(positions, np.frombuffer(faces, "<u2").reshape(-1, 3))
