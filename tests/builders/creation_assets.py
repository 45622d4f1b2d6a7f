"""Writes the archives, textures, meshes and string tables of Fallout 4 and Skyrim."""

import struct
import zlib

import numpy as np

ORIGINAL, SPECIAL_EDITION, FALLOUT4 = 83, 100, 130


def dds(pixels):
    """RGBA bytes (rows, columns, 4), the top row first, as a BGRA file with the old header."""
    pixels = np.asarray(pixels, np.uint8)
    height, width, _ = pixels.shape
    head = struct.pack("<4s7I44x", b"DDS ", 124, 0x100F, height, width, 4 * width, 0, 0)
    head += struct.pack("<8II16x", 32, 0x41, 0, 32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000, 0x1000)
    return head + pixels[..., [2, 1, 0, 3]].tobytes()


def mipped_dds(levels, width, height, four_cc=b"DXT1"):
    """A compressed file from the bytes of its mip levels."""
    head = struct.pack("<4s7I44x", b"DDS ", 124, 0xA1007, height, width, len(levels[0]), 0, len(levels))
    return head + struct.pack("<II4s20xI16x", 32, 4, four_cc, 0x401008) + b"".join(levels)


def plain_dds(red=128, green=128, blue=255, alpha=255, side=8):
    return dds(np.full((side, side, 4), (red, green, blue, alpha)))


def string_table(strings, codec="cp1252"):
    entries, data = b"", b""
    for string_id, string in strings.items():
        entries += struct.pack("<II", string_id, len(data))
        data += string.encode(codec) + b"\0"
    return struct.pack("<II", len(strings), len(data)) + entries + data


def _ba2_key(path):
    folder, _, name = path.lower().replace("/", "\\").rpartition("\\")
    stem, _, extension = name.rpartition(".")
    hashes = [zlib.crc32(part.encode(), 0xFFFFFFFF) ^ 0xFFFFFFFF for part in (stem, folder)]
    return struct.pack("<I4sI", hashes[0], extension.encode(), hashes[1])


def ba2(files, *, version=1, compress=True, names=True):
    """Each file is its bytes, or in an archive of textures (width, height, DXGI format, *mip levels)."""
    textures = isinstance(next(iter(files.values())), tuple)
    entries, data, end = [], [], 24 + sum(24 * (len(one) - 2) if textures else 36 for one in files.values())
    stored = {}
    for path, content in files.items():
        chunks = content[3:] if textures else [content]
        entries.append(_ba2_key(path) + struct.pack("<xBH", len(chunks), 24 if textures else 16))
        if textures:
            entries.append(struct.pack("<HHBBBB", content[1], content[0], len(chunks), content[2], 0, 8))
        for level, plain in enumerate(chunks):
            # As in the games' archives, equal chunks are stored once.
            if plain not in stored:
                data.append(zlib.compress(plain) if compress else plain)
                stored[plain] = struct.pack("<QII", end, len(data[-1]) * compress, len(plain))
                end += len(data[-1])
            entries.append(stored[plain])
            entries.append(struct.pack("<HH", level, level) * textures + struct.pack("<I", 0xBAADF00D))
    table = b"".join(struct.pack("<H", len(path)) + path.encode() for path in files) * names
    kind = b"DX10" if textures else b"GNRL"
    head = struct.pack("<4sI4sIQ", b"BTDX", version, kind, len(files), end * names)
    return b"".join([head, *entries, *data, table])


def lz4_frame(*blocks, stored=False):
    sized = b"".join(struct.pack("<I", len(block) | stored << 31) + block for block in blocks)
    return b"\x04\x22\x4d\x18\x40\x70\xdf" + sized + bytes(4)


def bsa(files, *, version=105, compress=True, by_default=True, embed_names=False, pack=None):
    """Without a function to `pack` them, the Special Edition's files lie in stored LZ4 blocks."""
    folders = {}
    for path, content in files.items():
        folder, _, name = path.replace("/", "\\").encode().rpartition(b"\\")
        if compress:
            if pack:
                stream = pack(content)
            else:
                stream = lz4_frame(content, stored=True) if version == 105 else zlib.compress(content)
            content = struct.pack("<I", len(content)) + stream
        folders.setdefault(folder, {})[name] = (bytes([len(path)]) + path.encode()) * embed_names + content
    names = b"".join(name + b"\0" for folder in folders.values() for name in folder)
    folder_text = sum(len(folder) + 1 for folder in folders)
    records = b"".join(
        struct.pack("<8xI12x" if version == 105 else "<8xI4x", len(one)) for one in folders.values()
    )
    start = 36 + len(records) + len(folders) + folder_text + 16 * len(files) + len(names)
    data = bytearray()
    for folder, contents in folders.items():
        records += bytes([len(folder) + 1]) + folder + b"\0"
        for content in contents.values():
            records += struct.pack("<8xII", len(content) | (compress != by_default) << 30, start + len(data))
            data += content
    flags = 0x3 | 0x4 * by_default | 0x100 * embed_names
    head = struct.pack(
        "<4s8I", b"BSA\0", version, 36, flags, len(folders), len(files), folder_text, len(names), 0
    )
    return head + records + names + data


def sized(text):
    return struct.pack("<I", len(text)) + text.encode()


class Nif:
    """Blocks are added children first; the last one added is the root."""

    def __init__(self, edition):
        self.edition = edition
        self.blocks = []
        self.strings = ["Water"]

    def add(self, kind, data):
        self.blocks.append((kind, data))
        return len(self.blocks) - 1

    def head(self, name="", controller=-1):
        self.strings += [name] * bool(name)
        return struct.pack("<iIii", len(self.strings) - 1 if name else -1, 1, -1, controller)

    def start(
        self, name="", translation=(0, 0, 0), rotation=(1, 0, 0, 0, 1, 0, 0, 0, 1), scale=1.0, hidden=False
    ):
        return self.head(name) + struct.pack("<I13fi", 14 | hidden, *translation, *rotation, scale, -1)

    def node(self, *children, kind="BSFadeNode", active=0, **placement):
        links = struct.pack(f"<I{len(children)}i", len(children), *children)
        links += bytes(4 * (self.edition < FALLOUT4)) + struct.pack("<HI", 3, active) * (
            kind == "NiSwitchNode"
        )
        return self.add(kind, self.start(**placement) + links)

    def shape(
        self,
        points,
        triangles,
        shader="BSWaterShaderProperty",
        full_precision=False,
        *,
        alpha=-1,
        skin=-1,
        uv=(0, 0),
        normals=(0, 0, 1),
        colors=(1, 1, 1, 1),
        **placement,
    ):
        """`shader` is a block, or the type of an empty one."""
        points, faces = np.array(points, "<f4"), np.array(triangles, "<u2").tobytes()
        shader, count = self.add(shader, bytes(36)) if isinstance(shader, str) else shader, len(points)
        uv, normals, colors = (
            np.broadcast_to(one, (count, np.shape(one)[-1])) for one in (uv, normals, colors)
        )
        if self.edition == ORIGINAL:
            data = struct.pack("<iH2xB", 0, count, 1) + points.tobytes() + struct.pack("<HIB", 0x1001, 0, 1)
            data += normals.astype("<f4").tobytes() + bytes(24 * count + 16)
            data += b"\1" + colors.astype("<f4").tobytes() + uv.astype("<f4").tobytes()
            data += struct.pack("<HiHIB", 0, -1, len(triangles), 3 * len(triangles), 1) + faces + bytes(2)
            links = struct.pack("<iiIiBii", self.add("NiTriShapeData", data), skin, 0, -1, 0, shader, alpha)
            return self.add("NiTriShape", self.start(**placement) + links)
        number = "<f4" if full_precision or self.edition == SPECIAL_EDITION else "<f2"
        # A position and a normal are each followed by a number that is none of theirs.
        columns = [
            np.column_stack([points, np.full(count, 7)]).astype(number),
            uv.astype("<f2"),
            np.column_stack([(normals + 1) * 127.5, np.full(count, 7)]).round().astype("u1"),
            (colors * 255).round().astype("u1"),
        ]
        vertices = np.hstack([np.ascontiguousarray(one).view("u1") for one in columns]).tobytes()
        at = columns[0].itemsize
        layout = at + 3 | at << 8 | at + 1 << 16 | at + 2 << 24 | (0x2B | 0x400 * full_precision) << 44
        counts = "IH" if self.edition >= FALLOUT4 else "HH"
        head = struct.pack(
            f"<16x3iQ{counts}I", skin, shader, alpha, layout, len(triangles), count, len(vertices + faces)
        )
        return self.add("BSTriShape", self.start(**placement) + head + vertices + faces)

    def __bytes__(self):
        kinds, count = list(dict.fromkeys(kind for kind, _ in self.blocks)), len(self.blocks)
        data = b"Gamebryo File Format, Version 20.2.0.7\n" + struct.pack(
            "<IBIII", 0x14020007, 1, 12, count, self.edition
        )
        data += (
            b"\1\0" + bytes(4 * (self.edition > FALLOUT4)) + b"\1\0" * (3 if self.edition == FALLOUT4 else 2)
        )
        data += struct.pack("<H", len(kinds)) + b"".join(map(sized, kinds))
        data += struct.pack(f"<{count}H", *(kinds.index(kind) for kind, _ in self.blocks))
        data += struct.pack(f"<{count}I", *(len(block) for _, block in self.blocks))
        data += struct.pack("<II", len(self.strings), max(map(len, self.strings)))
        data += b"".join(map(sized, self.strings)) + bytes(4)
        return data + b"".join(block for _, block in self.blocks) + struct.pack("<Ii", 1, count - 1)


def wedge_nif(edition=FALLOUT4):
    """One water triangle with legs of 400 and 200 units."""
    nif = Nif(edition)
    nif.node(nif.shape([(0, 0, 0), (400, 0, 0), (0, 200, 0)], [(0, 1, 2)]))
    return bytes(nif)
