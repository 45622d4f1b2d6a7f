"""Writes Fallout 4 and Skyrim plugins, following docs/formats/creation-engine.md and not the decoder."""

import struct
import zlib
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

MASTER, DELETED, LOCALIZED, PERSISTENT, DISABLED = 0x1, 0x20, 0x80, 0x400, 0x800
IGNORED, PARTIAL, COMPRESSED = 0x1000, 0x4000, 0x40000
DEFAULT_HEIGHT = struct.unpack("<f", b"\xff\xff\x7f\x7f")[0]
HEADERS = {"fallout4": (1.0, 131), "skyrim": (1.7, 44), "original": (0.94, 43), "ambiguous": (0.94, 0)}


def sub(tag, data=b""):
    """A field. Text gets its terminator, and a field too long for 16 bits its XXXX."""
    data = data.encode("cp1252") + b"\0" if isinstance(data, str) else data
    if len(data) > 0xFFFF:
        return struct.pack("<4sHI4sH", b"XXXX", 4, len(data), tag.encode(), 0) + data
    return struct.pack("<4sH", tag.encode(), len(data)) + data


def packed(tag, layout, *values):
    """A field of numbers; nothing if the first is None."""
    return b"" if values[0] is None else sub(tag, struct.pack("<" + layout, *values))


def named(editor_id, name=None):
    display = packed("FULL", "I", name) if isinstance(name, int) else sub("FULL", name) if name else b""
    return (sub("EDID", editor_id) if editor_id else b"") + display


def record(tag, form, *fields, flags=0, form_version=44):
    data = b"".join(fields)
    if flags & COMPRESSED:
        data = struct.pack("<I", len(data)) + zlib.compress(data)
    return stored_record(tag, form, data, flags, form_version)


def stored_record(tag, form, data, flags=0, form_version=44):
    """A record around any bytes, taken as they are."""
    return struct.pack("<4sIIIIHH", tag.encode(), len(data), flags, form, 0, form_version, 0) + data


def group(label, group_type, *children):
    label = label.encode() if isinstance(label, str) else label
    label = struct.pack("<I", label) if isinstance(label, int) else label
    data = b"".join(children)
    return struct.pack("<4sI4si8x", b"GRUP", 24 + len(data), label, group_type) + data


def water(
    form, editor_id, visual=b"", *more, name=None, velocity=(None,), spin=(None,), textures=(), flags=0
):
    paths = [sub(f"NAM{index + 2}", path) for index, path in enumerate(textures)]
    motion = packed("NAM0", "3f", *velocity) + packed("NAM1", "3f", *spin)
    return record(
        "WATR", form, named(editor_id, name), sub("DNAM", visual), motion, *paths, *more, flags=flags
    )


def fallout4_visual(
    *,
    depth=1413.0,
    shallow=(58, 53, 33),
    deep=(43, 51, 50),
    color_range=(1.0, 0.86985),
    alpha=(0.0, 1.0),
    alpha_range=(1.0, 0.891995),
    underwater=((43, 51, 50), 1.0, -6400.0, 1600.0),
    normals=(0.4022, 1.0, 0.997394),
    reflection=(0.2935, 0.058, 0.996331),
    sky=(119, 140, 157),
    sun=(1021.0, 4.859, 10000.0, 3.627),
    wind=((270.0, 210.0, 225.0), (0.019, 0.013, 0.096)),
    amplitudes=(0.9, 0.8, 0.7),
    tiles=(2572.0, 1232.0, 399.0),
    silt=(1.0, (106, 82, 64), (53, 49, 36)),
):
    """A DNAM of 201 bytes. The defaults hold ExtLakeWater's published values."""
    return struct.pack(
        "<f4B4B6f4B3f11f4B7f15ff4B4BB",
        *(
            depth,
            *shallow,
            0,
            *deep,
            0,
            *color_range,
            *alpha,
            *alpha_range,
            *underwater[0],
            0,
            *underwater[1:],
        ),
        *(*normals, *reflection, 0.4, 0.6, 0.985, 10.0, 0.05, *sky, 0, *sun, 4000.0, 1.5, 211.0),
        *(*wind[0], *wind[1], *amplitudes, *tiles, 2434.0, 4067.0, 3324.0),
        *(silt[0], *silt[1], 0, *silt[2], 0, 1),
    )


def skyrim_visual(*, fog_far=150.0):
    """A DNAM of 232 bytes, with the Special Edition's DefaultWater's values."""
    return struct.pack(
        "<16x3f4x2f3Bx3Bx3Bx44x7f8xf4x5f4x17f",
        *(1021.0, 0.8, 0.1, -10.0, fog_far, 38, 39, 24, 5, 14, 18, 119, 140, 157),
        *(4007.0, 270.0, 210.0, 225.0, 0.019, 0.013, 0.096, 0.7, 0.9, -500.0, 1600.0, 40.0, 543.0),
        *(10000.0, 1.0, 1920.0, 6703.0, 488.0, 0.6957, 0.6304, 0.4746, 0.34, 2.89, 4.65),
        *(0.3, 0.95, 0.1, 0.9, 3521.0, 1.0),
    )


def activator(form, editor_id, water_type, model="Water\\Water1024.nif", bounds=(-512, -512, 0, 512, 512, 0)):
    fields = packed("OBND", "6h", *bounds), sub("MODL", model), packed("WNAM", "I", water_type)
    return record("ACTI", form, named(editor_id), *fields)


def current_field(current):
    """`current` is a linear velocity and an angular one."""
    return sub("XWCU", struct.pack("<3f4x3f20x", *current[0], *current[1])) if current else b""


def reference(
    form,
    base,
    position=(0, 0, 0),
    rotation=(0, 0, 0),
    *,
    scale=None,
    parent=(None,),
    current=None,
    first=b"",
    flags=0,
):
    fields = packed("NAME", "I", base), packed("XSCL", "f", scale), packed("XESP", "IB3x", *parent)
    where = packed("DATA", "6f", *position, *rotation)
    return record("REFR", form, first, *fields, current_field(current), where, flags=flags)


def marker(form, name, position, *, editor_id="", flags=PERSISTENT):
    """A map marker."""
    fields = named(editor_id), packed("NAME", "I", 0x10), sub("XMRK"), named("", name)
    return record("REFR", form, *fields, packed("DATA", "6f", *position, 0, 0, 0), flags=flags)


def height_field(heights):
    """VHGT for 33 x 33 heights in game units, southern row first. They must differ by multiples of 8."""
    heights = np.broadcast_to(np.asarray(heights, float), (33, 33)) / 8
    steps = np.diff(heights, axis=1, prepend=0)
    steps[:, 0] = np.diff(heights[:, 0], prepend=heights[0, 0])
    assert (steps == steps.astype(np.int8)).all()
    return sub("VHGT", struct.pack("<f", heights[0, 0]) + steps.astype(np.int8).tobytes() + bytes(3))


def land(form, heights, flags=COMPRESSED):
    return record("LAND", form, packed("DATA", "I", 1), height_field(heights), flags=flags)


def cell(
    form,
    grid=None,
    *children,
    editor_id="",
    name=None,
    height=DEFAULT_HEIGHT,
    water_type=None,
    has_water=True,
    current=None,
    hidden=0,
    extra=b"",
    flags=COMPRESSED,
):
    """A cell followed by its children: an exterior one, or with no grid an interior."""
    fields = [
        named(editor_id, name),
        packed("DATA", "H", 2 * has_water + (grid is None)),
        packed("XCLC", "2iI", *(grid or (None,)), hidden),
        packed("XCLW", "f", height),
        packed("XCWT", "I", water_type),
        current_field(current),
        extra,
    ]
    own = record("CELL", form, *fields[: 1 if flags & (PARTIAL | DELETED) else None], flags=flags)
    return own + (group(form, 6, group(form, 8 if flags & PERSISTENT else 9, *children)) if children else b"")


@dataclass
class World:
    form: int
    editor_id: str
    name: str | int | None = None
    #: The default heights of land and water.
    heights: tuple = (-2048.0, 0.0)
    water_type: int | None = None
    parent: int | None = None
    inherits: int | None = None
    flags: int = 0
    extra: bytes = b""
    cells: list = field(default_factory=list)
    persistent: bytes = b""

    def add(self, form, grid, *children, **values):
        self.cells.append((grid, cell(form, grid, *children, **values)))
        return self

    def add_persistent(self, form, *children):
        self.persistent = cell(form, (0, 0), *children, flags=PERSISTENT)
        return self

    def add_terrain(self, first_form, corner, heights, **values):
        """Cells from `corner` to the north-east, under heights of shape (32 rows + 1, 32 columns + 1)."""
        for index, (y, x) in enumerate(np.ndindex(*(np.array(heights.shape) // 32))):
            form, own = first_form + 2 * index, heights[32 * y : 32 * y + 33, 32 * x : 32 * x + 33]
            self.add(form, (corner[0] + x, corner[1] + y), land(form + 1, own), **values)
        return self

    def __bytes__(self):
        fields = [named(self.editor_id, self.name), self.extra, packed("WNAM", "I", self.parent)]
        fields += [packed("PNAM", "H", self.inherits), packed("NAM2", "I", self.water_type)]
        fields += [packed("DNAM", "2f", *(self.heights or (None,)))]
        blocks = defaultdict(lambda: defaultdict(list))
        for (x, y), data in self.cells:
            blocks[struct.pack("<2h", y // 32, x // 32)][struct.pack("<2h", y // 8, x // 8)].append(data)
        groups = [
            group(label, 4, *(group(inner, 5, *cells) for inner, cells in block.items()))
            for label, block in blocks.items()
        ]
        own = record("WRLD", self.form, *fields[: 1 if self.flags & PARTIAL else None], flags=self.flags)
        return own + (group(self.form, 1, self.persistent, *groups) if groups or self.persistent else b"")


def plugin(game, *contents, masters=(), flags=0, header=None):
    """A whole file. `contents` are worlds, interior cells, ready groups and any other records."""
    version, form_version = header or HEADERS[game]
    listed = [sub("MAST", name) + sub("DATA", bytes(8)) for name in masters]
    head = record(
        "TES4", 0, packed("HEDR", "fII", version, 0, 0x800), *listed, flags=flags, form_version=form_version
    )
    by_tag = defaultdict(list)
    for data in map(bytes, contents):
        by_tag[data[:4]].append(data)
    if b"CELL" in by_tag:
        by_tag[b"CELL"] = [group(0, 2, group(0, 3, *by_tag[b"CELL"]))]
    ready = by_tag.pop(b"GRUP", [])
    return b"".join([head, *ready, *(group(tag, 0, *records) for tag, records in by_tag.items())])


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path
