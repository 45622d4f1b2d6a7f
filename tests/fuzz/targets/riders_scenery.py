"""Riders Republic's scenery. An input is a byte that may ask for the check, then each resource's body."""

from dataclasses import replace
from functools import cache

import numpy as np
from builders import riders_bodies as bodies
from builders import riders_scenery as rs
from builders.anvil import write_forge
from builders.riders import BASE, SHARED

from water_import.decode import open_source

from .. import imported

CHECK, BETWEEN = b"\1", b"<|>"


@cache
def a_bit_of_everything():
    install = rs.SceneryBuilder()
    mip = install.add("CompiledMip", "Mip", bodies.compiled_mip(bytes(32)))
    texture = install.add("TextureMap", "Bark", bodies.texture_map(8, 8, 2, bytes(8), [mip]))
    defaults = [
        (1, rs.SCALAR, 4, bodies.f32(0.5)),
        (2, rs.VECTOR, 3, bodies.f32(1, 1, 1, 1)),
        (3, rs.TEXTURE, 76, bodies.texture_property(0, texture)[16:]),
        (4, rs.TRANSFORM, 9, bodies.uv_property(0)[16:]),
    ]
    own = [
        bodies.float_property(rs.VERTEX_TINT, 1),
        bodies.uv_property(rs.UV),
        bodies.vector_property(2, (1, 0, 0)),
    ]
    materials = [
        install.surface("Wood", "MAD_Tex1", own, {0: texture, 7: install.flat((9, 9, 9))}),
        install.surface("Rock", "MAD_Tex1_Rocks", own, body=rs.template(defaults)),
        install.surface("Odd", "MAD_New", body=rs.template(defaults, ["Albedo"])),
    ]
    stored = bodies.vertices(np.eye(3), (0.5, 0.5))
    mesh = install.add("Mesh", "Mesh", bodies.ranged_mesh([(one, stored, [(0, 1, 2)]) for one in materials]))
    instance = {"instances": [np.eye(4)], "replacements": [materials[:2]]}
    trees = install.place("TREE_Pine", mesh, (5, 5, 0), instance, [rs.LIGHT], grid=None, actions=[1], reach=3)
    group = install.group("Jetty", [bodies.visual(mesh)], (9, 9, 0), [trees])
    block = install.add("GridCellDataBlock", "Cell", rs.cell_block([group, trees]))
    install.add("GridPartition", rs.SHORT, rs.partition({3: block}, levels=2))
    return [replace(one, payload=one.stored()) for one in install.forges[BASE] + install.forges[SHARED]]


def seeds():
    stored = BETWEEN.join(resource.body for resource in a_bit_of_everything())
    return [b"\0" + stored, CHECK + stored]


def run(data, folder):
    resources = [
        resource if body == resource.body else replace(resource, body=body, payload=None)
        for resource, body in zip(a_bit_of_everything(), data[1:].split(BETWEEN), strict=False)
    ]
    path = write_forge(folder / BASE, resources)
    if data.startswith(CHECK):
        with open_source(path) as source:
            source.check()
    for prop in imported(path, region=(0, 0, 50, 50), ground=False).helpers:
        assert all(np.isfinite(values).all() for values in prop.mesh.attributes.values())
