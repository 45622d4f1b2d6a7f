"""The vertices and triangles of a NIF's shapes, and the pose that bones give a skinned one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ....model import Array, DamagedDataError
from ...binary import Reader
from .nif_blocks import Blocks, links

MAX_BONES = 256

_SKINS = ("NiSkinInstance", "BSDismemberSkinInstance")
_POSITION, _UV, _NORMAL, _COLOR, _SKIN, _FULL_PRECISION = 0x1, 0x2, 0x8, 0x20, 0x40, 0x400
_WEIGHT = np.dtype([("vertex", "<u2"), ("weight", "<f4")])


@dataclass
class Geometry:
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    triangles: Array = field(default_factory=lambda: np.zeros((0, 3), np.uint16))
    attributes: dict[str, Array] = field(default_factory=dict)
    #: Four bones for each point and their weights, where the points themselves hold them.
    skin: tuple[Array, Array] | None = None


@dataclass(frozen=True)
class _Part:
    """One part of a skin partition. An array that it does not store is empty."""

    bones: Array
    #: For each of its points, the shape's point that it is, its weights and the places in `bones` they go by.
    points: Array
    weights: Array
    weighted: Array
    triangles: Array


def packed_geometry(blocks: Blocks, shape: Reader, skin: int, is_dynamic: bool) -> Geometry:
    """Read a shape of the Special Edition or Fallout 4.

    A skinned one of the first keeps it in its partition.
    """
    layout, triangles, count, size = shape.unpack("QIHI" if blocks.is_fallout else "QHHI")
    geometry = Geometry()
    if size:
        geometry = _vertices(shape, count, layout, blocks.is_fallout)
        geometry.triangles = shape.array("<u2", 3 * triangles).reshape(-1, 3)
    if not len(geometry.triangles) and (partition := _partition(blocks, skin)):
        geometry = _packed_partition(partition, geometry)
    if is_dynamic:
        # Its points end the block, as four floats each.
        count = len(geometry.points) or count
        shape.skip(shape.remaining - 16 * count)
        geometry.points = shape.array("<f4", 4 * count).reshape(-1, 4)[:, :3].astype(np.float64)
    return geometry


def _vertices(block: Reader, count: int, layout: int, is_fallout: bool) -> Geometry:
    stride, present = (layout & 15) * 4, layout >> 44
    vertices = block.array(np.uint8, count * stride).reshape(count, stride)

    def column(offset: int, dtype: str, width: int) -> Array:
        end = offset + np.dtype(dtype).itemsize * width
        if end > stride:
            raise DamagedDataError(f"a vertex of {stride} bytes cannot hold what its layout lists")
        return vertices[:, offset:end].copy().view(dtype)

    def offset(shift: int) -> int:
        return (layout >> shift & 15) * 4

    is_half = is_fallout and not present & _FULL_PRECISION
    geometry = Geometry(np.zeros((count, 3)))
    if present & _POSITION:
        geometry.points = column(0, "<f2" if is_half else "<f4", 3).astype(np.float64)
    if present & _UV:
        geometry.attributes["uv"] = column(offset(8), "<f2", 2)
    if present & _NORMAL:
        geometry.attributes["normal"] = column(offset(16), "u1", 3) / 127.5 - 1
    if present & _COLOR:
        geometry.attributes["color"] = column(offset(24), "u1", 4) / np.float32(255)
    if present & _SKIN:
        geometry.skin = column(offset(28) + 8, "u1", 4), column(offset(28), "<f2", 4)
    return geometry


def _partition(blocks: Blocks, skin: int) -> Reader | None:
    instance = blocks.open(skin, *_SKINS)
    return instance and blocks.open(instance.unpack("4xi")[0], "NiSkinPartition")


def _count_of_parts(block: Reader) -> int:
    if (count := block.u32()) > MAX_BONES:
        raise DamagedDataError(f"its skin has {count} parts, of at most {MAX_BONES}")
    return count


def _part(block: Reader) -> _Part:
    points, triangles, bones, strips, weights = block.unpack("5H")

    def optional(dtype: str, rows: int, width: int) -> Array:
        stored = rows if block.u8() else 0
        return block.array(dtype, stored * width).reshape(stored, width)

    listed, mapped = block.array("<u2", bones), optional("<u2", points, 1).ravel()
    shares = optional("<f4", points, weights)
    faces = _strips(block, strips) if strips else optional("<u2", triangles, 3)
    part = _Part(listed, mapped, shares, optional("u1", points, weights), faces)
    block.skip(2)
    return part


def _packed_partition(block: Reader, own: Geometry) -> Geometry:
    """Read the geometry of a skin partition. If that holds no vertices, it takes those of `own`."""
    parts, (size, stride, layout) = _count_of_parts(block), block.unpack("IIQ")
    if size and (not stride or stride != (layout & 15) * 4):
        raise DamagedDataError("its skin partition is damaged")
    geometry = _vertices(block, size // stride, layout, is_fallout=False) if size else own
    found = [Geometry().triangles]
    for _ in range(parts):
        (triangles,) = Reader(block.data, block.offset, block.end).unpack("2xH")
        _part(block)
        block.skip(8)
        found.append(block.array("<u2", 3 * triangles).reshape(-1, 3))
    geometry.triangles = np.concatenate(found)
    return geometry


def linked_geometry(blocks: Blocks, link: int, skin: int) -> Geometry:
    """Read a shape of the original Skyrim.

    A skinned one may keep triangles and weights only in its partition.
    """
    geometry, partition = _shape_data(blocks, link), _partition(blocks, skin)
    if partition is None or not len(geometry.points):
        return geometry
    if blocks.has_packed_partitions:
        return geometry if len(geometry.triangles) else _packed_partition(partition, geometry)
    parts = [_part(partition) for _ in range(_count_of_parts(partition))]
    try:
        if parts and not len(geometry.triangles):
            geometry.triangles = np.concatenate(
                [part.points[part.triangles] if len(part.points) else part.triangles for part in parts]
            )
        if parts and all(len(part.points) == len(part.weights) == len(part.weighted) > 0 for part in parts):
            geometry.skin = _weights_of(parts, len(geometry.points))
    except IndexError:
        raise DamagedDataError("its skin partition names a vertex or a bone that it does not have") from None
    return geometry


def _weights_of(parts: list[_Part], count: int) -> tuple[Array, Array]:
    bones, weights = np.zeros((count, 4), np.uint16), np.zeros((count, 4), np.float32)
    for part in parts:
        width = min(part.weights.shape[1], 4)
        bones[part.points, :width] = part.bones[part.weighted[:, :width]]
        weights[part.points, :width] = part.weights[:, :width]
    return bones, weights


def _shape_data(blocks: Blocks, link: int) -> Geometry:
    block = blocks.open(link, "NiTriShapeData", "NiTriStripsData")
    if block is None:
        return Geometry()
    count, has_points = block.unpack("4xH2xB")
    if not has_points:
        return Geometry()
    geometry = Geometry(block.array("<f4", 3 * count).reshape(-1, 3).astype(np.float64))
    flags, has_normals = block.unpack("H4xB")
    if has_normals:
        geometry.attributes["normal"] = block.array("<f4", 3 * count).reshape(-1, 3)
        block.skip(24 * count * bool(flags & 0x1000))
    if block.unpack("16xB")[0]:
        geometry.attributes["color"] = block.array("<f4", 4 * count).reshape(-1, 4).clip(0, 1)
    if flags & 1:
        geometry.attributes["uv"] = block.array("<f4", 2 * count).reshape(-1, 2)
    (triangles,) = block.unpack("6xH")
    if blocks.types[link] == "NiTriStripsData":
        geometry.triangles = _strips(block, block.u16())
    elif block.unpack("4xB")[0]:
        geometry.triangles = block.array("<u2", 3 * triangles).reshape(-1, 3)
    return geometry


def _strips(block: Reader, count: int) -> Array:
    lengths = block.array("<u2", count).astype(np.int64)
    if not block.u8():
        return Geometry().triangles
    corners = block.array("<u2", int(lengths.sum()))
    places = np.arange(len(corners)) - (lengths.cumsum() - lengths).repeat(lengths)
    ends = np.flatnonzero(places >= 2)
    is_odd = places[ends] % 2
    return true_triangles(corners[np.column_stack([ends - 2 + is_odd, ends - 1 - is_odd, ends])])


def true_triangles(triangles: Array) -> Array:
    """Those with three different corners. Strips are stitched with others, which Blender must not get."""
    first, second, third = triangles.T
    return triangles[(first != second) & (second != third) & (third != first)]


def posed(blocks: Blocks, skin: int, geometry: Geometry, nodes: Mapping[int, Array], own: Array) -> Array:
    """The shape's `own` matrix, or one for each point if it is skinned: its points are not where it rests."""
    instance = blocks.open(skin, *_SKINS)
    data = instance and blocks.open(instance.unpack("i8x")[0], "NiSkinData")
    if not (instance and data):
        return own
    bones = links(instance)
    count, has_weights = data.unpack("52xIB")
    if not 0 < count == len(bones) <= MAX_BONES:
        raise DamagedDataError(f"its skin lists {len(bones)} bones and holds {count}, of at most {MAX_BONES}")
    poses, matrices = np.tile(np.eye(4), (count, 1, 1)), np.zeros((len(geometry.points), 4, 4))
    for pose, bone in zip(poses, bones, strict=True):
        *values, scale, listed = data.unpack("13f16xH")
        pose[:3, :3], pose[:3, 3] = np.reshape(values[:9], (3, 3)) * scale, values[9:]
        pose[:] = nodes.get(bone, np.eye(4)) @ pose
        weights = data.array(_WEIGHT, listed * bool(has_weights))
        if geometry.skin is None:
            weights = weights[weights["vertex"] < len(matrices)]
            matrices[weights["vertex"]] += weights["weight"][:, None, None] * pose
    if geometry.skin:
        numbers, weights = geometry.skin
        matrices = np.einsum("nk,nkij->nij", weights.astype(float), poses.take(numbers, axis=0, mode="clip"))
    matrices[matrices[:, 3, 3] == 0] = own
    return matrices
