"""Noise textures, flow maps and string tables. Whatever they hold, the water must arrive."""

from functools import cache

import numpy as np
from builders import creation as build
from builders import creation_assets as assets
from support.creation import new_world, write_master

from water_import.decode.dds import dds_header

from .. import imported

PLACES = "textures/ripples.dds", "textures/water/skyrim.esm/flow.0.0.dds", "strings/skyrim_english.strings"


def seeds():
    plain = assets.plain_dds(200, 60, alpha=0, side=2)
    return [
        plain,
        plain[:80] + b"\4\0\0\0DXT5" + plain[88:],
        dds_header(4, 4, 1, 83) + bytes(16),
        dds_header(2, 1, 1, 28) + bytes(8),
        assets.string_table({7: "Wilds", 9: "Café"}),
    ]


@cache
def master_in(folder):
    flows = build.sub("FNAM", b"\x08")
    river = build.water(0x905, "River", build.skyrim_visual(), flows, name=9, textures=["ripples.dds"])
    world = new_world(name=7).add(0x900, (0, 0), water_type=0x905)
    return write_master(folder, river, world, game="skyrim", flags=build.LOCALIZED)


def run(data, folder):
    for place in PLACES:
        build.write(folder / place, data)
    (river,) = imported(master_in(folder), horizon=False, worlds="Wilds").report.bodies
    assert np.isfinite(river.mesh.attributes["flow"]).all()
