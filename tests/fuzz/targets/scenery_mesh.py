"""Shaded, scrolling and skinned meshes, placed across the sea's level so that they meet the water too."""

import struct
from functools import cache

from builders import creation as build
from builders import creation_assets as assets
from builders import creation_scenery as scenery
from builders import creation_skins as skins
from support.scenery import FALL, MIDDLE, write_shore

from water_import.decode.creation.scenery.models import read_shapes

from .. import imported


def skinned():
    nif = scenery.ShadedNif(assets.ORIGINAL)
    bone = nif.node(translation=(0, 0, -100))
    skin = nif.skin((bone, (0, 0, 0), [(vertex, 1) for vertex in range(4)]))
    leaves = scenery.sheet(nif, nif.lit("stone.dds", "", "VERTEXCOLORS"), skin=skin)
    nif.node(bone, nif.node(leaves, kind="NiSwitchNode"))
    return bytes(nif)


def partitioned():
    nif = scenery.ShadedNif(assets.SPECIAL_EDITION)
    bone, layout = nif.node(), 7 | 4 << 28 | 0x41 << 44
    vertices = b"".join(struct.pack("<4f4e4x", x, 0, z, 0, 1, 0, 0, 0) for x, z in ((0, -9), (9, 0), (0, 9)))
    part = struct.pack("<5HH4x10x3H", 3, 1, 1, 0, 4, 0, 0, 1, 2)
    partition = nif.add(
        "NiSkinPartition", struct.pack("<IIIQ", 1, len(vertices), 28, layout) + vertices + part
    )
    shape = struct.pack(
        "<16x3iQ8x", nif.skin((bone, (0, 0, 0), []), partition=partition), nif.lit(), -1, layout
    )
    nif.node(bone, nif.add("BSTriShape", nif.start() + shape))
    return bytes(nif)


def stripped_and_sequenced():
    nif = scenery.ShadedNif(assets.ORIGINAL)
    shader = nif.effect("water.dds", scroll=(1,))
    nif.add("NiControllerSequence", struct.pack("<iI4xii21x8xIf8x", 0, 1, 1, 2, 0, 1))
    kind, controller = nif.blocks[2]
    nif.blocks[2] = kind, controller[:26] + struct.pack("<iI", nif.add("NiBlendFloatInterpolator", b""), 6)
    data = struct.pack(
        "<4xH2xB12f7x17x6xHHHB4H", 4, 1, 0, 0, 0, 9, 0, 0, 0, 9, 0, 9, 9, 0, 2, 1, 4, 1, 0, 1, 2, 3
    )
    links = struct.pack("<iiI5xii", nif.add("NiTriStripsData", data), -1, 0, shader, -1)
    nif.node(nif.add("NiTriStrips", nif.start() + links))
    return bytes(nif)


def layered():
    """A glowing wall, a decal and mist in one plane, under nodes of unusual types."""
    nif = scenery.ShadedNif(assets.SPECIAL_EDITION)
    wall = nif.lit("stone.dds", "", "SPECULAR", "EMIT_ENABLED", glow=(1, 1, 1, 1))
    shaders = wall, nif.lit("stone.dds", "", "DECAL"), nif.effect("stone.dds", "SOFT_EFFECT")
    sheets = [scenery.sheet(nif, shader, alpha=nif.alpha(scenery.CUT_OUT)) for shader in shaders]
    stage = nif.node(*sheets, kind="BSDamageStage")
    nif.blocks[stage] = "BSDamageStage", nif.blocks[stage][1] + bytes(3)
    nif.node(nif.node(stage, kind="BSUnknown"))
    return bytes(nif)


def seeds():
    editions = assets.ORIGINAL, assets.SPECIAL_EDITION, assets.FALLOUT4, 139
    meshes = [scenery.waterfall_nif(edition=one) for one in editions]
    meshes += [skinned(), partitioned(), stripped_and_sequenced(), layered()]
    meshes += [skins.only_in_partition(), skins.only_in_partition(True), skins.dynamic(), skins.dynamic(True)]
    assert all(map(read_shapes, meshes))
    return meshes


@cache
def master_in(folder):
    return write_shore(folder, [build.reference(0x910, FALL, MIDDLE, (0.3, 0.2, 0))])


def run(data, folder):
    read_shapes(data)
    master = master_in(folder)
    build.write(folder / "meshes/effects/waterfall.nif", data)
    assert imported(master, scenery=True, horizon=False, ground=False).report.bodies
