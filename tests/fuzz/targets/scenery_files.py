"""Material files, and textures as they are cut to size."""

import struct

from builders import creation_assets as assets
from builders import creation_scenery as scenery

from water_import.decode.creation.files.materials import read_material_file
from water_import.decode.dds import capped_dds, check_dds


def seeds():
    lit = scenery.bgsm("a_d.dds", "a_n.dds", threshold=90)
    effect = b"BGEM" + lit[4:63] + assets.sized("a.dds\0") * 5 + struct.pack("<6B8f9x", *[1] * 14)
    glowing = scenery.bgsm("a_d.dds", glow=(1, 1, 1, 2), glow_map="a_g.dds", specular_map="a_s.dds")
    return [lit, glowing, effect, assets.mipped_dds([bytes(size) for size in (128, 32, 8, 8, 8)], 16, 16)]


def run(data, folder):
    if data.startswith(b"DDS"):
        check_dds(capped_dds(data, 4))
    else:
        read_material_file(data)
