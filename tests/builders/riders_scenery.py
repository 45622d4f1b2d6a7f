"""Scenery for a Riders Republic install: grids, groups, templates, materials and models."""

from collections import defaultdict

import numpy as np

from . import riders_bodies as bodies
from .anvil_shapes import box
from .riders import BASE, SHARED, InstallBuilder
from .riders_bodies import JUNK, NULL, counted, obj, reference, u32, u64

SMALL, SHORT, LONG = "GRN_Template_TerrainWorldSmall", "ShortRange", "LongRange"
COLOR, NORMAL, UV = 0xE4B6CC48, 0x443BF980, 0x7091389B
HUE, SATURATION, LUMINOSITY, VERTEX_TINT = 0xEE581D0E, 0x6577AE58, 0xFD62B19F, 0x95DD8185
ALPHA_TEST, TWO_SIDED = 74, 75
TEXTURE, SCALAR, VECTOR, TRANSFORM = (0, 3), (1, 0), (1, 2), (3, 6)
LIGHT = bodies.component(0xEC658D29, bodies.FLAGS + reference(9) + b"\0" + obj(0x554C614C) + JUNK * 311)


def cell_number(x, y, level, levels=8):
    finest = 2 ** (levels - 1)
    across = finest >> level
    column, row = (int((along + 8192) * across // 16384) for along in (x, y))
    return sum((finest >> below) ** 2 for below in range(level)) + row * across + column


def partition(blocks, levels=8):
    """`blocks` maps the numbers of cells to their blocks' ids."""
    head = obj(0x3435AD40) + b"\0"
    cells = [head + u64(blocks.get(number, 0)) for number in range((4**levels - 1) // 3)]
    return b"\1" + u32(levels) + counted(cells) + JUNK * 4


def cell_block(ids):
    return b"\1" + counted([reference(one) for one in ids]) + u32(len(ids)) + JUNK * 8


def group_ending(members):
    return counted([reference(one) for one in members]) + counted([JUNK * 9]) + u32(2)


def template(bindings=(), labels=()):
    """A binding is a key, a kind, a register or row, and perhaps the payload of a default."""
    operators, records = b"", b""
    for number, (key, kind, place, *default) in enumerate(bindings):
        link = 0x7700_0000_1100 + number
        records += u32(0x92D220DD, key, *((place - 75, 0) if kind == TEXTURE else (0, place)), *kind)
        records += reference(link if default else 0)
        if default:
            operator, lead = {
                SCALAR: (0xA4755364, JUNK * 27),
                VECTOR: (0x649730E3, JUNK * 27),
                TRANSFORM: (0xEADF9820, JUNK * 42 + NULL),
                TEXTURE: (0x5EF9EA65, JUNK * 182 + b"\2" + JUNK * 8),
            }[kind]
            operators += u64(link) + u32(operator) + lead + default[0]
    texts = (bodies.blob(b"Group") + b"\0" + bodies.blob(label.encode()) + b"\0" + u32(0) for label in labels)
    return (
        b"\1"
        + records
        + operators
        + b"".join(bytes(8) + u32(0xD933DB50) + JUNK * 13 + text for text in texts)
    )


class SceneryBuilder(InstallBuilder):
    def __init__(self):
        super().__init__()
        #: By grid and cell, the ids listed.
        self.cells = defaultdict(lambda: defaultdict(list))

    def flat(self, rgba, **how):
        return self.texture("Flat", np.full((4, 4, 4), (*rgba, 255)[:4]), **how)

    def surface(self, name="Planks", shader="MAD_Tex1", properties=(), slots=None, body=b"\1", **state):
        """A Material. `body` is its template's."""
        template_id = self.add("MaterialTemplate", shader, body, SHARED)
        texture_set = self.add("TextureSet", f"{name}_Set", bodies.texture_set(slots)) if slots else 0
        stored = bodies.material(template_id, properties, texture_set, **{"blend": 0, **state})
        return self.add("Material", name, stored)

    def mesh(self, *ranges, name="Crate_LOD0", tile=1.0, colors=255):
        """Each range is a Material and a `Solid`."""
        stored = [
            (
                material,
                bodies.vertices(one.positions, one.uvs(tile), colors, normals=one.normals),
                one.triangles,
            )
            for material, one in ranges
        ]
        return self.add("Mesh", name, bodies.ranged_mesh(stored))

    def crate(self, material=None):
        """A mesh of 2 m a side that stands on its origin."""
        return self.mesh((material or self.surface(), box()))

    def list_in(self, entity, at, grid=SHORT, level=0):
        self.cells[grid][cell_number(*at[:2], level)].append(entity)
        return entity

    def place(self, name, shown, at, instance=None, more=(), grid=SHORT, level=0, **how):
        """An Entity that shows a mesh, listed where it stands unless `grid` is None."""
        visual = bodies.visual(shown, instance=bodies.mesh_instance(**(instance or {})))
        entity = self.entity(name, [*more, visual], at, **how)
        return self.list_in(entity, at, grid, level) if grid else entity

    def group(self, name, components, at, members=(), id=None, **how):
        body = bodies.entity(components, bodies.placement(at), **how) + group_ending(members)
        return self.add("EntityGroup", name, body, id=id)

    def write_grids(self, forge=BASE):
        for grid, cells in self.cells.items():
            blocks = {
                number: self.add("GridCellDataBlock", f"Cell{number:05}_DataBlock", cell_block(ids), forge)
                for number, ids in cells.items()
            }
            self.add("GridPartition", f"MAD_USNAT - {grid}", partition(blocks), forge)
        self.cells.clear()

    def write(self, folder, **how):
        self.write_grids()
        return super().write(folder, **how)
