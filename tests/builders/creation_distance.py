"""Writes the files of a world's far view, following docs/formats/creation-engine.md."""

import struct

from .creation_assets import SPECIAL_EDITION
from .creation_scenery import ShadedNif, box


def settings(x, y, span=64):
    return struct.pack("<2h3i", x, y, span, 4, 32)


def objects(corner, side, *boxes, texture="stone.dds"):
    """A tile of boxes, each given by its lowest and highest point in the world's units."""
    nif, origin = ShadedNif(SPECIAL_EDITION), (4096 * corner[0], 4096 * corner[1], 0)
    shapes = [
        nif.shape((points - origin) / side, triangles, nif.lit(texture), translation=origin, scale=side)
        for points, triangles in (box(*one) for one in boxes)
    ]
    nif.node(*shapes, kind="NiNode")
    return bytes(nif)


def tree_kinds(*kinds):
    """Each is its width, its height and the four numbers of its picture's corners."""
    return struct.pack("<i", len(kinds)) + b"".join(
        struct.pack("<i6f4x", at, *one) for at, one in enumerate(kinds)
    )


def trees(kind, *places):
    """Each is a position, a turn and a scale."""
    return struct.pack("<3i", 1, kind, len(places)) + b"".join(struct.pack("<5f12x", *one) for one in places)
