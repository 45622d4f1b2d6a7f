"""Shaun White Skateboarding's objects and version 26 forges. Bytes of unknown meaning hold filler."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import lzo2a
from .anvil import BLOCK_MAGIC, crc
from .waters import sheet

CHUNK_SIZE = 32768
HARBOUR_TINT = (41 / 255, 60 / 255, 71 / 255, 1.0)
HARBOUR_ORIGIN = (-296.95, 2.44, -10.999994)
GLOBAL_CELL = "Cell05460_DataBlock"
FILLER = b"\xa5"


def u32(*values):
    return struct.pack(f"<{len(values)}I", *values)


@dataclass(frozen=True)
class Item:
    """An object with its header."""

    id: int
    data: bytes


def item(class_name, object_id, name, fields):
    body = b"\1" + u32(object_id, crc(class_name)) + fields
    encoded = name.encode()
    return Item(object_id, u32(crc(class_name), len(body), len(encoded)) + encoded + b"\0" + body)


def animation(object_id):
    """One of the two classes whose header is longer than it says."""
    return Item(object_id, u32(crc("Animation"), 40, 4) + b"Walk\1\2\0\0" + u32(2) + FILLER * (24 + 40))


def visual(target, kind=0xFF, managed=1):
    head = bytes([0, managed]) + u32(77, crc("Visual"), 78, 0x3C6C77C8)
    return head + bytes([kind]) + u32(target) + b"\3" + FILLER * 44


def unknown_component(content=FILLER * 31):
    return b"\0\1" + u32(79, crc("Unknown"), 80, 0x3C6C77C8) + content


def entity(object_id, name, *components, origin=(0, 0, 0), axes=None, hierarchy=b"\3"):
    """A component is its bytes, or the id that a Visual draws. `axes` holds local X, Y and Z as rows."""
    rows = np.eye(4, dtype="<f4")
    rows[3, :3] = origin
    if axes is not None:
        rows[:3, :3] = axes
    parts = b"".join(part if isinstance(part, bytes) else visual(part) for part in components)
    fields = rows.tobytes() + hierarchy + u32(len(components)) + parts + FILLER * 100
    return item("Entity", object_id, name, fields)


def selector(object_id, *targets):
    slots = (*targets, 0, 0, 0, 0, 0)[:5]
    distances = (60, 15, 200, 30, 5)
    stored = (
        struct.pack("<3IfB", 90, crc("LODDescriptor"), *slot, 1)
        for slot in zip(slots, distances, strict=True)
    )
    return item("LODSelector", object_id, "Selector", FILLER * 5 + b"".join(stored) + FILLER)


def grid(width=4.0, length=2.0, z=0.0, cuts=1):
    """Positions and upward triangles of a rectangle with one corner on the origin."""
    return sheet((0, 0), (width, length), z, (cuts, cuts))


def mesh(
    object_id,
    name,
    *ranges,
    flags=0,
    stride=28,
    uv_at=20,
    morphs=0,
    bones=0,
    sub_mesh=b"",
    uvs=None,
    more=None,
):
    """Each range is a material id, positions and triangles. UVs are a quarter of X and Y unless given.

    `more` maps offsets within a vertex to arrays, of bytes or of floats, that are stored there.
    """
    positions = np.concatenate([points for _, points, _ in ranges]).astype("<f4")
    vertices = np.full((len(positions), stride), FILLER[0], np.uint8)
    vertices[:, :12] = positions.view(np.uint8)
    uvs = np.ascontiguousarray(positions[:, :2] / 4 if uvs is None else uvs, "<f4")
    vertices[:, uv_at : uv_at + 8] = uvs.view(np.uint8)
    for at, values in (more or {}).items():
        stored = np.ascontiguousarray(values).view(np.uint8)
        vertices[:, at : at + stored.shape[-1]] = stored
    indices, rows, first_vertex = b"", b"", 0
    for _, points, triangles in ranges:
        rows += u32(4, first_vertex, len(points), len(indices) // 2, len(triangles), 0xDEADBEEF)
        indices += (np.asarray(triangles) + first_vertex).astype("<u2").tobytes()
        first_vertex += len(points)
    shadow_row = u32(4, 0, first_vertex, 0, len(indices) // 6, 0)
    streams = vertices.tobytes() + FILLER * (vertices.size * morphs)
    materials = [material_id for material_id, _, _ in ranges]
    layout = (morphs, stride, vertices.size, stride * (morphs + 1), len(streams), len(indices), 0, flags)
    payload = streams + indices + rows + shadow_row
    compiled = u32(16, *layout, len(ranges), 1, len(payload)) + payload + FILLER * (40 * len(ranges))
    skeleton = u32(bones) + (u32(5, crc("MeshBone"), 0) + FILLER * 64) * bones
    lead = bytes(5) + u32(bool(sub_mesh)) + sub_mesh + skeleton + b"\0\1" + bytes(9)
    return mesh_of_compiled(object_id, name, compiled, materials, lead)


def mesh_of_compiled(object_id, name, compiled, materials, lead=bytes(14) + b"\1" + bytes(9)):
    fields = (
        lead + u32(crc("CompiledMesh"), len(compiled)) + compiled + u32(16, 32, len(materials), *materials)
    )
    return item("Mesh", object_id, name, fields)


def raw_sub_mesh(material_id, index_bytes, nested=True):
    """An authoring copy, which a reader only has to get past."""
    runs = u32(0, len(index_bytes) // 2) + index_bytes + u32(*[0] * 15) + u32(0, 0, 0)
    inner = raw_sub_mesh(material_id, index_bytes, nested=False) if nested else b"\3"
    return b"\0\1" + u32(6, crc("SubMesh")) + runs + b"\0" + u32(material_id) + b"\1\1" + inner + u32(0)


def slot(spec, scale=(1, 1), offset=(0, 0), rotation=0, edges=(0, 0)):
    return struct.pack("<I5f2I", spec, *scale, *offset, rotation, *edges)


def material(object_id, name, water=True, tint=HARBOUR_TINT, surface=0, cube=0, size=647, more=None, **slots):
    """`slots` are `diffuse`, `normal` and `specular`, each a spec's id or a whole `slot`.

    `more` maps offsets to the bytes that are stored there.
    """
    body = bytearray(size)
    body[91] = water
    struct.pack_into("<I", body, 71, surface)
    struct.pack_into("<2f", body, 110, 0.75, 50)
    struct.pack_into("<4f", body, 168, *tint)
    struct.pack_into("<f", body, 265, 1)
    struct.pack_into("<I", body, 537, cube)
    for role, at in (("diffuse", 192), ("normal", 233), ("specular", 277)):
        given = slots.get(role, 0)
        body[at : at + 32] = given if isinstance(given, bytes) else slot(given)
    for at, stored in (more or {}).items():
        body[at : at + len(stored)] = stored
    return item("SKGenericMaterial", object_id, name, bytes(body[9:]))


def f32(*values):
    return struct.pack(f"<{len(values)}f", *values)


def sky_light(object_id, direction=(0.46, 0.27, 0.85), color=(249, 241, 222), intensity=2.5, ambient=70):
    fields = f32(*direction) + FILLER * 12 + f32(intensity) + FILLER * 37 + f32(*[ambient / 255] * 3, 0.2)
    fields += FILLER * 38 + f32(*np.divide(color, 255), 1) + FILLER * 56
    return item("SkyLight", object_id, "Sky", fields)


def collision_surface(object_id, name):
    return item("SWCollisionMaterial", object_id, name, FILLER * 179)


def spec(object_id, texture_id):
    return item("TextureMapSpec", object_id, "Spec", FILLER * 19 + u32(texture_id))


def texture(object_id, name, code, width, height, pixels, cube=False, srgb=False, mips=0):
    shape, sampling = u32(width, height, 1), u32(0, 0, 0, 1, 1, 1)
    head = shape + u32(code, 1 + cube, srgb, mips) + sampling + u32(0) + bytes(11)
    tail = u32(2, 32) + shape + u32(max(mips, 1), code, 1 + cube, srgb) + sampling
    compiled = b"\0" + u32(81, crc("CompiledTextureMap"), len(pixels)) + pixels
    return item("TextureMap", object_id, name, head + compiled + tail)


def flat_block(red, green, blue, alpha=None):
    """A BC1 block of one 5:6:5 color, or with `alpha` a BC3 block."""
    color = struct.pack("<2HI", red << 11 | green << 5 | blue, 0, 0)
    return color if alpha is None else bytes([alpha]) + bytes(7) + color


def maps(first_id):
    """A normal map, a specular map and a cube with mips. Their specs are `first_id` and the next two ids."""
    faces = ((31, 0, 0), (0, 63, 31), (0, 63, 0), (31, 0, 31), (31, 63, 31), (0, 0, 0))
    cube = b"".join(flat_block(*face) * 4 + FILLER * 24 for face in faces)
    return [
        *(spec(first_id + place, first_id + 3 + place) for place in range(3)),
        texture(first_id + 3, "Ripples", 12, 8, 4, flat_block(31, 32, 0, 200) + flat_block(31, 16, 0, 128)),
        texture(first_id + 4, "Shine", 2, 4, 4, flat_block(31, 63, 31), srgb=True),
        texture(first_id + 5, "Sky", 2, 8, 8, cube, cube=True, srgb=True, mips=4),
    ]


def harbour(first_id=0x9000_0000):
    """WaterPort as published, on a mesh of ours: entity, mesh, material, then its maps."""
    slots = {"normal": first_id + 3, "specular": first_id + 4, "cube": first_id + 5}
    return [
        entity(first_id, "WaterPort", first_id + 1, origin=HARBOUR_ORIGIN),
        mesh(first_id + 1, "WaterPort_Mesh", (first_id + 2, *grid(400, 600, cuts=8))),
        material(first_id + 2, "Gen_GFX_WaterPort_Mat", **slots),
        *maps(first_id + 3),
    ]


def block(data, chunk_size=CHUNK_SIZE, raw=False):
    table, chunks = [], []
    for start in range(0, max(len(data), 1), chunk_size):
        plain = data[start : start + chunk_size]
        stored = plain if raw else min(plain, lzo2a.compress(plain), key=len)
        table.append(struct.pack("<2H", len(plain), len(stored)))
        chunks.append(u32(zlib.adler32(stored, 0)) + stored)
    head = BLOCK_MAGIC + struct.pack("<HB3H", 1, 2, 32768, 32768, len(chunks))
    return head + b"".join(table + chunks)


def entry(name, items, **packing):
    """A name, an id and a payload. `packing` is for `block`."""
    directory = struct.pack("<H", len(items)) + b"".join(u32(each.id, len(each.data)) for each in items)
    payload = block(directory, **packing) + block(b"".join(each.data for each in items), **packing)
    return name, items[0].id, payload


def cell(name, items, **packing):
    """Its root lists no member, since a reader must not go by that list."""
    root = item("GridCellDataBlock", crc(name), name, u32(0, 0) + bytes(5))
    return entry(name, [root, *items], **packing)


def write_forge(path, entries, capacity=512, padded=True):
    """`entries` may be a generator, so a large level is never all in memory."""
    index_at = 1134
    names_at = index_at + 16 * capacity
    index, names = b"", b""
    with Path(path).open("wb") as file:
        file.write(FILLER * (names_at + 188 * capacity))
        for name, entry_id, payload in entries:
            file.write(FILLER * (-file.tell() % 2048) * padded)
            size, encoded = len(payload), name.encode()
            index += struct.pack("<qIi", file.tell(), entry_id, size)
            names += struct.pack("<iQ4xI24x128s16x", size, entry_id ^ 0x5A5A5A5A5A, 0, encoded)
            file.write(struct.pack("<8s383sIi41x", b"FILEDATA", encoded, entry_id, size) + payload)
        file.write(bytes(-file.tell() % 32768) * padded)
        count = len(index) // 16
        file.seek(0)
        file.write(struct.pack("<9siQ3i1013x", b"scimitar", 26, 1046, 16, 1, 0))
        file.write(struct.pack("<4iq2iq", count, 1, 0, 0, -1, capacity, 1, 1086))
        file.write(struct.pack("<2i2q2i2q", count, 1, index_at, -1, 0, capacity - 1, names_at, 0) + index)
        file.seek(names_at)
        file.write(names)
    return Path(path)


def write_level(folder, entries, name="01", world_id=0x47AF3893, roots=(), **layout):
    def all_entries():
        yield "GlobalMetaFile", 0x10, FILLER * 255
        yield entry(name, [item("World", world_id, name, FILLER * 50), *roots])
        yield from entries

    return write_forge(Path(folder) / f"DataPC_{name}.forge", all_entries(), **layout)
