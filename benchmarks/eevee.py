"""EEVEE's first frame of each built-in look and of a join, beside plain glass.

    python -m benchmarks.eevee [NAME ...]

Needs `bpy`. EEVEE's own shaders are compiled beforehand, and Mesa's cache on disk holds none of the looks.
"""

import os
import sys
import tempfile

from .timing import run_and_exit, show, timed

PIXELS = 128
JOIN = "Join"


def compare(names):
    import bpy

    from tests.support import rendering
    from water_import.blender.materials import material_for
    from water_import.blender.materials.air_wiring import remove_air
    from water_import.blender.materials.join import join_material
    from water_import.blender.materials.library import built_material
    from water_import.decode.games import LOOK_PRESETS
    from water_import.storage.streams import muted

    bpy.ops.wm.read_homefile(use_empty=True)
    rendering.plain_world(0.5)
    rendering.camera_towards((0, -8, 4), (0, 2, -1))
    rendering.link("Sun", bpy.data.lights.new("Sun", "SUN"))
    rendering.square("Bed", z=-1)
    water = rendering.square("Water", material=rendering.glowing(1.0), depth=1.0, join=0.5)

    def first_frame(material):
        water.data.materials[0] = material
        with muted():
            return timed(rendering.render, PIXELS, 1, rendering.EEVEE)[0]

    def plain(kind):
        material = built_material(
            kind, lambda graph: graph.node("ShaderNodeOutputMaterial", graph.node(kind).out)
        )
        remove_air(material)
        return material

    def material_of(name):
        if name == JOIN:
            return join_material(material_of("Mountain River"), material_of("Mountain Lake"))
        return material_for(LOOK_PRESETS[name])

    first_frame(plain("ShaderNodeBsdfDiffuse"))
    glass = first_frame(plain("ShaderNodeBsdfGlass"))
    # The other lakes share Mountain Lake's shader.
    for name in names or ("Mountain Lake", "Mountain River", "Fallout 4 Lake", "Skyrim Water", JOIN):
        show(name, first_frame(material_of(name)), "plain glass", glass, 3)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MESA_SHADER_CACHE_DIR"] = folder
        compare(sys.argv[1:])


if __name__ == "__main__":
    run_and_exit(main)
