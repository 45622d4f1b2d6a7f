"""Writes meshes that keep their geometry in unusual places. Each holds `TRIANGLE`."""

import struct

import numpy as np

from .creation_assets import ORIGINAL, SPECIAL_EDITION
from .creation_scenery import ShadedNif

TRIANGLE = np.array([(0, 0, -9), (9, 0, 0), (0, 0, 9)])


def only_in_partition(is_stripped=False):
    """Of the original Skyrim. A bone lifts it by 50, and the partition lists its points backwards."""
    nif = ShadedNif(ORIGINAL)
    bones = nif.node(), nif.node(translation=(0, 0, 50))
    part = struct.pack("<I5HH", 1, 3, 1, 1, is_stripped, 4, 1) + struct.pack("<B3H", 1, 2, 1, 0)
    part += struct.pack("<B12f", 1, *(1, 0, 0, 0) * 3) + (struct.pack("<H", 3) if is_stripped else b"")
    part += struct.pack("<B3HB12x2x", 1, 2, 1, 0, 1)
    skin = nif.skin(*((bone, (0, 0, 0), []) for bone in bones), partition=nif.add("NiSkinPartition", part))
    data = struct.pack("<4xH2xB9f7x17x6xH4xB2x", 3, 1, *TRIANGLE.ravel(), 1, 0)
    links = struct.pack("<iiI5xii", nif.add("NiTriShapeData", data), skin, 0, nif.lit("stone.dds"), -1)
    nif.node(*bones, nif.add("NiTriShape", nif.start() + links))
    return bytes(nif)


def dynamic(is_skinned=False):
    """Its packed vertices hold only UVs, and any weights."""
    nif = ShadedNif(SPECIAL_EDITION)
    bone, skin, layout = nif.node(), -1, 1 | 0x2 << 44
    packed = bytes(12) + struct.pack("<3H", 0, 1, 2)
    if is_skinned:
        packed, layout = b"", 4 | 1 << 28 | 0x42 << 44
        vertices = struct.pack("<4x4e4x", 1, 0, 0, 0) * 3
        part = struct.pack("<5HH4x10x3H", 3, 1, 1, 0, 4, 0, 0, 1, 2)
        partition = nif.add("NiSkinPartition", struct.pack("<IIIQ", 1, 48, 16, layout) + vertices + part)
        skin = nif.skin((bone, (0, 0, 0), []), partition=partition)
    head = struct.pack("<16x3iQHHI", skin, nif.lit("stone.dds"), -1, layout, 1, 3, len(packed))
    points = struct.pack("<4xI", 48) + np.pad(TRIANGLE, ((0, 0), (0, 1))).astype("<f4").tobytes()
    nif.node(bone, nif.add("BSDynamicTriShape", nif.start() + head + packed + points))
    return bytes(nif)
