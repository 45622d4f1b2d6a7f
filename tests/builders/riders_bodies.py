"""The bodies of Riders Republic's resources, byte by byte. Bytes of unknown meaning hold `JUNK`."""

import struct

import numpy as np

from .anvil import crc

JUNK = b"\xa5"
FLAGS = b"\0\1\0\0"
NULL = b"\3"


def u32(*values):
    return struct.pack(f"<{len(values)}I", *values)


def u64(value):
    return struct.pack("<Q", value)


def f32(*values):
    return struct.pack(f"<{len(values)}f", *values)


def obj(kind):
    return JUNK * 8 + u32(kind)


def reference(target):
    return b"\1\1" + u64(target) if target else NULL + bytes(9)


def blob(data):
    return u32(len(data)) + data


def counted(items):
    return u32(len(items)) + b"".join(items)


def matrix_bytes(matrix):
    return np.asarray(matrix, "<f4").T.tobytes()


def placement(location, degrees=0.0):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.eye(4)
    matrix[:2, :2], matrix[:3, 3] = [[cos, -sin], [sin, cos]], location
    return matrix


VOLUME = obj(0x4AEC3476) + bytes(28)
VISUAL_TAIL = (
    u32(1, 0)
    + NULL
    + bytes(8)
    + obj(0xBFF5DF99)
    + u32(0)
    + b"".join(map(obj, (0xD74FA591, 0x9FAF160F, 0x605001B7, 0xF54C16B8, 0xF977AE02)))
    + bytes(16)
    + f32(1, 1, 1, 1)
)


def component(kind, body):
    return b"\4" + obj(kind) + body


def entity(
    components, matrix, scale=1.0, hierarchy=False, ending=None, layers=0, actions=(), flag=None, reach=0
):
    """`ending` is the two runs of bytes of the long ending. `flag` is the number of one that is set."""
    head = b"\0" + obj(0x788BAA0D) + JUNK * 64 + obj(0x709FB9D4) + JUNK * 13 if hierarchy else NULL
    bounds = obj(0x4AEC3476) + f32(*[-reach] * 3, *[reach] * 3) + u32(0)
    trailer = bytes(number == flag for number in range(39)) + f32(1) + u32(0xFFFFFFFF) + f32(scale) + bounds
    records = [obj(0xE31593E1) + b"\0" + u64(77) + u32(action) for action in (*[1] * layers, *actions)]
    trailer += obj(0x60121A9E) + bytes(13) + obj(0xDB1D406E) + counted(records) + u32(0)
    trailer += b"\0" + obj(0x7313743E) + u32(9) + b"".join(map(blob, ending)) if ending else NULL
    return b"\1" + head + matrix_bytes(matrix) + counted(components) + trailer


def mesh_instance(instances=(), replacements=(), is_fake=False):
    swaps = [
        b"\0" + obj(0x995BFBF5) + b"\2" + u64(5) + b"\0" + u64(old) + b"\1\4" + u64(new)
        for old, new in replacements
    ]
    data = counted([matrix_bytes(matrix) for matrix in instances]) + VOLUME
    data += NULL + bytes([is_fake]) + bytes(6) + obj(0x4368101B)
    data += b"\2" + u32(0, 31) + JUNK * 8 + counted(swaps) + counted([VOLUME] * len(instances))
    return b"\0" + obj(0x536E963B) + data


IMPOSTOR_INSTANCE = b"\0" + obj(0xB3F06BC3) + u32(0) + VOLUME + JUNK * 10


def visual(shown, slots=None, instance=NULL):
    """With `slots`, which is five of them, it shows a LODSelector; else a Mesh with that `instance`."""
    if slots:
        instance = b"\0" + obj(0x01437462) + u32(0) + VOLUME + b"\3\1" + u64(shown) + b"".join(slots)
    return component(0xEC658D29, FLAGS + reference(shown) + instance + VISUAL_TAIL)


def rigid_body(shape, guidance=False):
    body = bytes(4) + u32(1, 0) + b"\1\0" + u32(1) + obj(0x1C4B22AA) + obj(0x228F402A) + obj(0x43EF99C2)
    body += b"\1\1" + obj(0xA2FFD626) + bytes(80) + u64(1) + bytes(184) + (obj(0xF5EBC0BE) + bytes(192)) * 2
    body += reference(shape) + f32(10, 0.1, 0.1, 1) + bytes(5) + reference(0) + bytes(9) + obj(0x87BD5866)
    body += bytes(16) + (b"\5" + u64(9) if guidance else NULL) + u32(0) + obj(0x18D528B6) + u32(0)
    return component(0xC177D702, body)


def _water_prefix(kind, matrices):
    instances = counted([matrix_bytes(np.eye(4))] * matrices)
    return FLAGS + reference(42) + b"\0" + obj(kind) + instances + VOLUME + JUNK * 10 + VISUAL_TAIL


def lake(patches, atlases=(0, 0, 0), matrices=0):
    """Each patch is its lowest corner, its atlas rectangle and its level."""
    records = [
        b"\0" + obj(0x6FBE4670) + f32(*corner) + JUNK * 4 + f32(*rectangle) + u32(level)
        for corner, rectangle, level in patches
    ]
    tree = obj(0x92DB01AE) + JUNK * 33 + counted([JUNK * 61] * 3) + JUNK
    body = _water_prefix(0xC15B678F, matrices) + tree + counted(records) + b"".join(map(reference, atlases))
    return component(0x996DF94F, body)


def fake_water(low, high, positions=(), indices=()):
    corners = [np.add(low, high) / 2, low, high]
    vertices = np.column_stack([np.reshape(positions, (-1, 3)), np.ones(len(positions))]).astype("<f2")
    body = _water_prefix(0xC3457872, 0) + b"".join(f32(*corner, 1) for corner in corners) + JUNK * 4
    body += u32(len(vertices)) + JUNK * 4 + vertices.tobytes()
    return component(0x961F3B5D, body + u32(np.size(indices)) + JUNK * 4 + np.array(indices, "<u2").tobytes())


def selector(meshes, streamed=0):
    """The first `streamed` meshes are dependencies, and have null references."""
    shown = ([0] * streamed + list(meshes[streamed:]) + [0] * 5)[:5]
    levels = [obj(0xA360319A) + reference(mesh) + f32(20, 0, 1) + u32(0) + b"\1" + bytes(9) for mesh in shown]
    dependencies = counted([b"\0" + u64(mesh) for mesh in meshes[:streamed]]) + counted([u32(1)] * streamed)
    return b"\1" + bytes(11) + b"".join(levels) + dependencies + b"\0\0\0\0\1\0"


def vertices(positions, uv, colors=255, stride=24, normals=(0, 0, 1)):
    """The factor w differs from vertex to vertex, and is negative on every other one."""
    positions = np.asarray(positions, float)
    count = np.arange(len(positions))
    factors = (int(np.abs(positions).max()) + 1 + count % 3) * (1 - count % 2 * 2)
    stored = np.zeros((len(positions), stride), np.uint8)
    words = stored.view("<i2")
    words[:, :3], words[:, 3] = np.rint(positions * 32768 / factors[:, None]), factors
    stored[:, 8:16], stored[:, 16:20] = (127, 127, 254, 0, 254, 127, 127, 0), colors
    stored[:, 8:11] = np.rint(127 + 127 * np.asarray(normals))
    words[:, 10:12] = np.rint(np.asarray(uv) * 32767 / 16)
    return stored.tobytes()


def _mesh_head(layout, bones):
    return b"\1" + bytes(15) + counted([JUNK * 81] * bones) + bytes(41) + u32(0xFC9E1595) + bytes([layout])


def _mesh_data(primitives, wide, kind, stride):
    records = [
        obj(0xA57387EF) + u32(base, 0, count, first, faces, 1) for base, count, first, faces in primitives
    ]
    return obj(0x0645ABB5) + bytes([wide, kind, stride, 0, 0, 4]) + counted(records)


def _material_list(materials, scale):
    items = [obj(0x0B1D34C1) + u32(1) + bytes(4) + u64(material) for material in materials]
    links = [obj(0x9F1640AF) + b"\1\1" + u64(material) + b"\0" + u64(material) for material in materials]
    return counted(items) + u32(31) + f32(scale) + counted(links) + bytes(22) + u32(33)


def _spans(ranges, stride):
    """Each range's vertex base, vertex count, first index and triangle count."""
    base = first = 0
    for _, stored, triangles in ranges:
        yield base, len(stored) // stride, first, len(triangles)
        base, first = base + len(stored) // stride, first + 3 * len(triangles)


def ranged_mesh(ranges, kind=2, stride=24, bones=0, stale=False, copies=False, places=b"", scale=1.0):
    """Each range is a material id, stored vertices, and triangles over those vertices."""
    spans = list(_spans(ranges, stride))
    primary = b"".join(stored for _, stored, _ in ranges)
    indices = np.concatenate([triangles for *_, triangles in ranges]).astype("<u2").tobytes()
    body = (
        _mesh_head(0, bones) + obj(0xC351EE43) + u32(2) + bytes([kind]) + u32(stride, 12 * bool(places), 0, 0)
    )
    body += bytes(25) + counted([obj(0x07B19A87) + u32(1, first, base) for base, _, first, _ in spans])
    body += blob(primary) + blob(places) + blob(b"") + blob(indices) + blob(bytes(32 * len(ranges)))
    body += _mesh_data([(7, 8845, 3, 9999)] * len(spans) if stale else spans, stale, kind, stride)
    body += blob(primary * copies) + bytes(8) + blob(indices * copies)
    return body + _material_list([material for material, *_ in ranges], scale)


def inline_mesh(ranges, wide=False):
    spans = list(_spans(ranges, 24))
    indices = np.concatenate([np.add(part[2], span[0]) for part, span in zip(ranges, spans, strict=True)])
    body = _mesh_head(3, 0) + _mesh_data(spans, wide, 2, 24) + blob(b"".join(part[1] for part in ranges))
    body += bytes(8) + blob(indices.astype("<u4" if wide else "<u2").tobytes())
    return body + _material_list([material for material, *_ in ranges], 1.0)


def _property(label, kind, sort, payload):
    """A label may be given as its key."""
    return struct.pack("<IIHIH", crc(label) if isinstance(label, str) else label, kind, 0, sort, 0) + payload


def float_property(label, value):
    return _property(label, 0, 10, f32(value))


def vector_property(label, color):
    return _property(label, 0, 13, f32(*color, 1))


def uv_property(label, scale=(1, 1), offset=(0, 0), rotation=0):
    return _property(
        label, 0xC52E2125, 19, obj(0xC52E2125) + f32(*scale, *offset, 7, 7, rotation, 7) + JUNK * 3
    )


def texture_property(label, texture, method=0, slot=0, texture_set=0):
    payload = obj(0x7D08460D) + b"\0" + u32(method, slot, 0) + reference(texture_set) + reference(texture)
    return _property(label, 0x7D08460D, 19, payload)


def other_properties():
    """One of each kind that water has no use for."""
    kinds = (0, 7, 4), (0, 13, 16), (0xC52E2125, 19, 47), (0xECE5D96C, 19, 36), (0xBC0F16F5, 19, 45)
    return [_property(f"Other {size}", kind, sort, JUNK * size) for kind, sort, size in kinds]


UNKNOWN_PROPERTY = _property("Unknown", 0x12345678, 19, JUNK * 11)


def material(template, properties=(), texture_set=0, blend=4, threshold=0, flags=()):
    """`flags` are the offsets of those that are set."""
    head = b"\1" + reference(template) + reference(texture_set) + obj(0xDF5D6C0E) + bytes(8) + u32(blend, 0)
    state = bytes([threshold, *(offset in flags for offset in range(50, 85))])
    return head + state + NULL + bytes(17) + u32(0x92B95F74) + bytes(16) + counted(properties)


def texture_set(slots):
    return b"\1" + b"".join(reference(slots.get(slot, 0)) for slot in range(19)) + bytes(13)


def texture_map(width, height, texture_format, pixels, external=(), srgb=False):
    """`pixels` are the levels that follow the `external` ones."""
    mips = len(external) + 1
    body = b"\1" + u32(width, height, 1, 1, texture_format, 1, srgb, mips) + JUNK * 14
    body += counted([b"\0" + u64(mip) for mip in external]) + b"\0" + obj(0x13237FE9)
    return body + u32(1, width, height, 1, 1, mips, texture_format, 1, srgb) + JUNK * 16 + blob(pixels)


def compiled_mip(pixels, level=0):
    return b"\1" + blob(pixels) + b"\0" + u64(1) + u32(level)


def bgra(rgba):
    return np.asarray(rgba, np.uint8)[..., [2, 1, 0, 3]].tobytes()


def bc1_blocks(colors):
    """RGB bytes (rows, columns, 3) as (blocks, 8) bytes, between each block's darkest and brightest texel."""
    rows, columns, _ = colors.shape
    texels = colors.reshape(rows // 4, 4, columns // 4, 4, 3).swapaxes(1, 2).reshape(-1, 16, 3).astype(float)
    light, every, most = texels.sum(axis=2), np.arange(len(texels)), np.array([31, 63, 31])
    ends = np.rint(np.array([texels[every, light.argmax(1)], texels[every, light.argmin(1)]]) * most / 255)
    words = (ends @ (2048, 32, 1)).astype(np.uint64)
    ends, words = np.where((words[0] < words[1])[:, None], ends[::-1], ends), np.sort(words, axis=0)[::-1]
    first, span = ends[0] * 255 / most, (ends[1] - ends[0]) * 255 / most
    along = ((texels - first[:, None]) * span[:, None]).sum(axis=2) / np.maximum((span**2).sum(1), 1)[:, None]
    indices = np.array([0, 2, 3, 1], np.uint64)[np.rint(3 * along.clip(0, 1)).astype(int)]
    codes = (indices << np.arange(32, 64, 2, dtype=np.uint64)).sum(axis=1)
    return (codes + words[0] + (words[1] << np.uint64(16))).astype("<u8").view(np.uint8).reshape(-1, 8)


def bc4_blocks(values):
    """One channel of bytes, (rows, columns), as (blocks, 8) bytes."""
    rows, columns = values.shape
    blocks = values.reshape(rows // 4, 4, columns // 4, 4).swapaxes(1, 2).reshape(-1, 16).astype(np.int64)
    high, low = blocks.max(axis=1, keepdims=True), blocks.min(axis=1, keepdims=True)
    steps = np.rint((high - blocks) * 7 / np.maximum(high - low, 1)).astype(np.int64)
    codes = np.array([0, 2, 3, 4, 5, 6, 7, 1], np.uint64)[steps] << np.arange(16, 64, 3, dtype=np.uint64)
    ends = (high | low << 8)[:, 0].astype(np.uint64)
    return (codes.sum(axis=1) + ends).astype("<u8").view(np.uint8).reshape(-1, 8)


def white_bc3(alpha):
    blocks = bc4_blocks(alpha)
    return np.hstack([blocks, np.tile(np.uint8([255, 255, 0, 0, 0, 0, 0, 0]), (len(blocks), 1))]).tobytes()


def mesh_shape(positions, triangles):
    parts = {
        0x0201: b"shape\0",
        0x1EEE: u32(len(positions), len(triangles), 0),
        0x1EEF: np.asarray(positions, "<f4").tobytes(),
        0x1EF0: np.asarray(triangles, "<u2").tobytes(),
        0x1EF1: bytes(2 * len(triangles)),
    }
    sections = b"".join(
        struct.pack("<HHi", kind, 0xECD7, 8 + len(data)) + data for kind, data in parts.items()
    )
    return b"\1" + u32(33) + blob(sections) + b"\1\0" + bytes(40)
